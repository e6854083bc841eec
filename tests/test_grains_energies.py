"""Coarsening with orientations and stored energy."""

import ctypes
import itertools
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation

import vicinal
from vicinal import coarsen, grow, nucleate

SYMMETRIES = {"cubic": "O", "hexagonal": "D6", "tetragonal": "D4", "orthorhombic": "D2"}
SYMMETRIES["none"] = "C1"


@pytest.fixture(scope="module")
def library():
    library = ctypes.CDLL(str(Path(vicinal._core.__file__)))
    library.vicinal_disorientation.restype = ctypes.c_double
    return library


def disorientations(library, a, b, symmetry):
    number = list(SYMMETRIES).index(symmetry)
    pairs = zip(np.ascontiguousarray(a), np.ascontiguousarray(b), strict=True)
    return np.array([library.vicinal_disorientation(p.ctypes, q.ctypes, number) for p, q in pairs])


def drawn(library, count, seed):
    found = np.empty((count, 4))
    for label, row in enumerate(found):
        library.vicinal_random_orientation(ctypes.c_uint64(seed), label, row.ctypes)
    return found


def quaternions(rotations):
    return np.roll(rotations.as_quat(), 1, -1)


def textured(count, degrees, seed=1):
    """Orientations that scatter about one."""
    turns = np.random.default_rng(seed).normal(0, np.radians(degrees), (count, 3))
    return quaternions(Rotation.from_rotvec([0.3, 0.5, 0.7]) * Rotation.from_rotvec(turns))


def angles(a, b, symmetry="cubic"):
    """Disorientations in degrees, by trying each of SciPy's symmetries."""
    turn = Rotation.from_quat(np.roll(a, -1, -1)).inv() * Rotation.from_quat(np.roll(b, -1, -1))
    group = Rotation.create_group(SYMMETRIES[symmetry]).as_quat()
    return np.degrees(2 * np.arccos(np.abs(turn.as_quat() @ group.T).max(-1).clip(0, 1)))


@pytest.mark.parametrize("symmetry", SYMMETRIES)
def test_disorientations_equal_damasks(library, symmetry):
    damask = pytest.importorskip("damask")
    q = np.vstack([drawn(library, 400, 1), textured(100, 3), textured(40, 0.01)])
    family = "triclinic" if symmetry == "none" else symmetry
    a, b = (damask.Orientation(q[i::2] * np.sign(q[i::2, :1]), family=family) for i in (0, 1))
    expected = np.degrees(2 * np.arccos(a.disorientation(b).as_quaternion()[:, 0]))
    assert_allclose(disorientations(library, q[::2], q[1::2], symmetry), expected, atol=1e-4)


def test_euler_angles_equal_damasks(library):
    damask = pytest.importorskip("damask")
    found = np.empty(4)
    for degrees in np.random.default_rng(1).random((50, 3)) * [360, 180, 360]:
        library.vicinal_euler_orientation(degrees.ctypes, found.ctypes)
        expected = damask.Rotation.from_Euler_angles(degrees, degrees=True).as_quaternion()
        assert_allclose(found * np.sign(found[0]), expected, atol=1e-12)


def test_random_orientations_follow_mackenzies_distribution(library):
    q = drawn(library, 20001, 7)
    assert_allclose(q.T @ q / len(q), np.eye(4) / 4, atol=0.006)
    found = disorientations(library, q[1:], q[:-1], "cubic")
    # Up to 60°, the density is that of all rotations, less the caps that the symmetries cut off.
    theta = np.radians(np.arange(0.005, 60, 0.01))
    caps = [3 * (1 - (2**0.5 - 1) / np.tan(theta / 2)), 4 * (1 - 3**-0.5 / np.tan(theta / 2))]
    shares = np.cumsum(24 / np.pi * (1 - np.cos(theta)) * (1 - np.maximum(caps, 0).sum(0)))
    below = np.searchsorted(np.sort(found), np.degrees(theta)) / len(found)
    assert_allclose(below, shares * np.radians(0.01), atol=0.012)
    assert found.mean() == pytest.approx(40.74, abs=0.25)
    assert 61 < found.max() < 62.8


def test_the_orientations_of_a_seed_never_change(library):
    assert drawn(library, 3, 1)[2].tolist() == [
        -0.6114327712642887,
        -0.5627292250235837,
        -0.47120965861793657,
        0.29571480036277603,
    ]
    start = nucleate((40, 50), 2000, seed=1)
    end = coarsen(start, 30, orientations="random", stored_energy=np.arange(2001) % 3 / 4, seed=1)
    assert int(end.sum()) == 1996258


@pytest.mark.parametrize("symmetry", SYMMETRIES)
@pytest.mark.parametrize("degrees", [0.01, 0.5, 4, 11, 14.9, 16])
def test_a_boundary_has_read_and_shockleys_energy(device, symmetry, degrees):
    """A lone cell vanishes at kT = 0 unless its grain stores less by 8 boundaries' energy."""
    labels = np.pad([[2]], 1, constant_values=1)
    first = Rotation.from_rotvec([0.3, 0.5, 0.7])
    twin = Rotation.create_group(SYMMETRIES[symmetry])[-1]
    second = first * Rotation.from_rotvec(np.array([2, 3, 6]) / 7 * degrees, degrees=True) * twin
    q = [np.zeros(4), quaternions(first), -quaternions(second)]
    t = min(degrees / 15, 1)
    options = {"orientations": q, "symmetry": symmetry, "kT": 0, "boundary": "frozen", "seed": 1}
    for excess, label in (-1e-4, 1), (1e-4, 2):
        h = [np.nan, 8 * t * (1 - np.log(t)) + excess, 0]
        assert coarsen(labels, 20, stored_energy=h, device=device, **options)[1, 1] == label


@pytest.mark.parametrize("shape", [(61, 150), (12, 17, 45)])
@pytest.mark.parametrize("kT", [0, 0.5, 3])
def test_high_angles_and_equal_stored_energies_change_nothing(device, shape, kT):
    labels = 1 + nucleate(shape, np.prod(shape)) % 9
    apart = quaternions(Rotation.from_rotvec(np.outer(np.arange(10) / 2, [0, 0, 1])))
    options = {"kT": kT, "seed": 3, "boundary": "periodic", "device": device}
    found = coarsen(
        labels, 9, orientations=apart, symmetry="none", stored_energy=[2] * 10, **options
    )
    assert_array_equal(found, coarsen(labels, 9, **options))


@pytest.mark.parametrize(
    ("shape", "boundary"), list(itertools.product([(91, 301), (13, 21, 71)], ["open", "periodic"]))
)
def test_every_path_equals_the_reference(device, shape, boundary):
    rng = np.random.default_rng(2)
    labels = np.ma.array(grow(nucleate(shape, 900)) - 1, mask=rng.random(shape) < 0.02)
    options = {"orientations": textured(900, 6), "stored_energy": rng.random(900), "seed": 4}
    options |= {"boundary": boundary, "zero": "inert", "kT": 0.8}
    expected = coarsen(labels, 8, device="reference", **options)
    early = coarsen(labels, 3, device=device, **options)
    found = coarsen(early, 5, first_step=3, device=device, **options)
    assert_array_equal(found.data, expected.data)
    assert_array_equal(found.mask, labels.mask)
    assert_array_equal(found.data == 0, labels.filled(1) == 0)


def test_random_orientations_are_those_of_the_seed(library, device):
    labels = nucleate((60, 70), 4200)
    expected = coarsen(labels, 20, orientations=drawn(library, 4201, 5), seed=5)
    assert_array_equal(coarsen(labels, 20, orientations="random", seed=5, device=device), expected)
    assert (expected != coarsen(labels, 20, seed=5)).any()


def test_other_kinds_of_arrays_give_the_same():
    xarray, dask = pytest.importorskip("xarray"), pytest.importorskip("dask.array")
    labels, q, h = grow(nucleate((30, 40), 50)), textured(51, 5), np.arange(51) % 2
    expected = coarsen(labels, 6, orientations=q, stored_energy=h, seed=1)
    options = {
        "orientations": np.asfortranarray(q),
        "stored_energy": xarray.DataArray(h),
        "seed": 1,
    }
    assert_array_equal(coarsen(xarray.DataArray(labels), 6, **options), expected)
    assert_array_equal(coarsen(dask.from_array(labels, 20), 6, **options), expected)
    assert_array_equal(coarsen(labels, 6, callback=lambda _: None, every=4, **options), expected)


@pytest.mark.gpu
def test_arrays_on_a_gpu_give_the_same():
    cupy = pytest.importorskip("cupy")
    labels, q, h = grow(nucleate((300, 400), 500)), textured(501, 5), np.arange(501) % 2
    on_gpu = {"orientations": cupy.asarray(q), "stored_energy": cupy.asarray(h)}
    found = coarsen(cupy.asarray(labels), 9, seed=1, **on_gpu)
    expected = coarsen(labels, 9, seed=1, orientations=q, stored_energy=h, device="cpu")
    assert_array_equal(found.get(), expected)


UNIT = [1, 0, 0, 0]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"orientations": [UNIT] * 3}, "orientations has no entry for the label 3"),
        ({"orientations": np.zeros((0, 4))}, "no entry for the label 3"),
        ({"stored_energy": [0, 1, 2]}, "stored_energy has no entry for the label 3"),
        ({"orientations": [UNIT, [1, 1, 0, 0], UNIT, UNIT]}, "label 1 has a length of 1.41"),
        ({"orientations": [UNIT] * 3 + [[np.nan, 0, 0, 0]]}, "finite, but that of the label 3"),
        ({"stored_energy": [0, np.inf, 0, 0]}, "inf for the label 1"),
        ({"stored_energy": np.ma.masked_equal([0, 0, 0, 7], 7)}, "nan for the label 3"),
        ({"stored_energy": [0, 1e10, 0, 0]}, "at most 1e9"),
        ({"orientations": np.zeros((4, 3))}, r"\(w, x, y, z\)"),
        ({"orientations": UNIT}, "shape"),
        ({"stored_energy": [[1.0]]}, "shape"),
        ({"orientations": "table.csv"}, "or 'random'"),
        ({"orientations": "random", "symmetry": "fcc"}, "hexagonal"),
    ],
)
def test_bad_entries_are_refused(device, options, words):
    with pytest.raises(ValueError, match=words):
        coarsen(np.array([[1, 3], [3, 1]]), 1, device=device, **options)


def test_only_grains_need_entries(device):
    labels = np.array([[0, 1, 99], [3, 3, 1]])
    options = {"orientations": [[0] * 4, UNIT, [np.nan] * 4, UNIT], "nodata": 99, "device": device}
    assert coarsen(labels, 5, zero="inert", **options).mask[0, 2]
    with pytest.raises(ValueError, match="label 0 has a length of 0"):
        coarsen(labels, 5, zero="grain", **options)
    assert not coarsen(labels * 0, 5, zero="inert", stored_energy=[], device=device).any()
    with pytest.raises(ValueError, match="too large for random"):
        coarsen(labels * 4e7, 1, zero="inert", orientations="random", device=device)


def test_low_angle_boundaries_become_more_common():
    def share(state):
        right = np.roll(state, 1, 1)
        return (angles(q[state[state != right]], q[right[state != right]]) < 15).mean()

    q = quaternions(Rotation.random(400 * 400 + 1, random_state=1))
    start = nucleate((400, 400), 400 * 400)
    options = {"boundary": "periodic", "seed": 1}
    shares = [share(coarsen(start, n, orientations=q, **options)) for n in (0, 10, 200)]
    assert shares[0] == pytest.approx(0.0228, abs=0.002)
    assert shares[0] < shares[1] < shares[2]
    assert shares[2] > 1.5 * share(coarsen(start, 200, **options))


def test_site_saturated_recrystallization_has_an_avrami_exponent_of_two():
    shape, count = (1000, 1000), 150
    nuclei = grow(nucleate(shape, count, seed=1), 1, boundary="periodic")
    labels = np.where(nuclei, nuclei, count + grow(nucleate(shape, 3000), boundary="periodic"))
    h = np.where(np.arange(count + 3001) > count, 3.0, 0)
    shares = []
    options = {"stored_energy": h, "boundary": "periodic", "seed": 1, "every": 10}
    coarsen(labels, 250, callback=lambda a: shares.append((a <= count).mean()), **options)
    shares, time = np.array(shares), np.arange(10, 251, 10)
    fits = (shares > 0.05) & (shares < 0.95)
    assert shares[-1] > 0.9
    slope = np.polyfit(np.log(time[fits]), np.log(-np.log1p(-shares[fits])), 1)[0]
    assert slope == pytest.approx(2, abs=0.15)
