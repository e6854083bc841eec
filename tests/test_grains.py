"""Nuclei, growth, coarsening and statistics against NumPy, SciPy and fixed values."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import vicinal
from vicinal import coarsen, color_grains, grain_stats, grow, nucleate

RING = [(-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1)]
CUBE = [d for d in itertools.product((-1, 0, 1), repeat=3) if any(d)]
BOUNDARIES = ["open", "periodic", "frozen"]


def shifted(a, offset, boundary):
    padded = np.pad(a, 1, "wrap" if boundary == "periodic" else "constant")
    return padded[tuple(slice(1 + d, 1 + d + n) for d, n in zip(offset, a.shape, strict=True))]


def numpy_step(a, rule, neighborhood, boundary):
    """Negative cells are inert."""
    offsets = [
        d for d in (RING, CUBE)[a.ndim - 2] if neighborhood == "moore" or np.abs(d).sum() == 1
    ]
    near = np.array([shifted(a, d, boundary) for d in offsets])
    votes = (near > 0) * ((near[:, None] == near).sum(1) if rule == "majority" else 1)
    after = np.where(a != 0, a, np.take_along_axis(near, votes.argmax(0)[None], 0)[0].clip(0))
    inner = np.pad(np.ones(np.subtract(a.shape, 2), bool), 1)
    return np.where(inner | (boundary != "frozen"), after, a)


def one_nucleus(*shape):
    a = np.zeros(shape, np.uint32)
    a[tuple(n // 2 for n in shape)] = 1
    return a


@pytest.mark.parametrize("boundary", BOUNDARIES)
@pytest.mark.parametrize("neighborhood", ["moore", "von_neumann"])
@pytest.mark.parametrize("rule", ["majority", "first"])
@pytest.mark.parametrize(("shape", "count"), [((97, 135), 14), ((70, 67), 300), ((9, 35, 34), 20)])
def test_growth_equals_a_numpy_sweep(device, shape, count, rule, neighborhood, boundary):
    start = expected = nucleate(shape, count, seed=3)
    for _ in range(19 if len(shape) == 2 else 5):
        expected = numpy_step(expected, rule, neighborhood, boundary)
    options = {"rule": rule, "neighborhood": neighborhood, "boundary": boundary, "device": device}
    assert_array_equal(grow(start, 19 if len(shape) == 2 else 5, **options), expected)


@pytest.mark.parametrize("boundary", BOUNDARIES)
@pytest.mark.parametrize("neighborhood", ["moore", "von_neumann"])
@pytest.mark.parametrize(("shape", "steps"), [((97, 135), 35), ((70, 67), 2), ((9, 35, 34), 5)])
def test_growth_among_missing_cells_equals_a_numpy_sweep(
    device, shape, steps, neighborhood, boundary
):
    pores = ndimage.gaussian_filter(np.random.default_rng(1).normal(size=shape), 1) > 0.1
    start = expected = np.where(pores, -1, nucleate(shape, 20, seed=3).astype(int))
    for _ in range(steps):
        expected = numpy_step(expected, "majority", neighborhood, boundary)
    found = grow(
        start, steps, neighborhood=neighborhood, boundary=boundary, nodata=-1, device=device
    )
    assert_array_equal(found.astype(int).filled(-1), expected)


@pytest.mark.parametrize("n", [0, 1, 2, 16, 17, 40])
def test_one_nucleus_grows_a_square_or_a_diamond(device, n):
    a = one_nucleus(101, 101)
    assert grow(a, n, device=device).sum() == (2 * n + 1) ** 2
    assert grow(a, n, neighborhood="von_neumann", device=device).sum() == 2 * n * n + 2 * n + 1


def test_first_and_majority_differ(device):
    a = [[1, 0, 0], [0, 0, 2], [0, 2, 0]]
    assert grow(a, 1, rule="first", device=device)[1, 1] == 1
    assert grow(a, 1, device=device)[1, 1] == 2


def test_an_axis_of_length_one_is_no_axis(device):
    line = grow([[1, 0, 0, 2, 0, 0]], boundary="periodic", device=device)
    assert line.tolist() == [[1, 1, 2, 2, 2, 1]]
    assert grow([1, 0, 0, 0], boundary="frozen", device=device).tolist() == [1, 1, 1, 0]
    a = nucleate((45, 45), 9)
    for axis, boundary in itertools.product(range(3), BOUNDARIES):
        common = {"boundary": boundary, "seed": 1, "device": device}
        options = {"neighborhood": "round", "nucleation_rate": 1e-3, **common}
        grown = grow(np.expand_dims(a, axis), **options)
        assert_array_equal(grown.squeeze(), grow(a, **options))
        assert_array_equal(
            coarsen(grown, 3, zero="grain", **common).squeeze(),
            coarsen(grown.squeeze(), 3, zero="grain", **common),
        )
        assert_array_equal(nucleate(grown.shape, 9, device=device).squeeze(), a)


@pytest.mark.parametrize("threads", [1, 2, 7])
@pytest.mark.parametrize("boundary", ["open", "periodic"])
def test_no_cell_is_left_and_each_takes_a_nearest_nucleus(tuned, threads, boundary):
    a = nucleate((700, 901), 60, seed=threads)
    a[300:340, 500:540] = nucleate((40, 40), 100) * 100  # too many grains for a leap
    grown = grow(a, boundary=boundary, threads=threads, device=tuned)
    assert grown.all()
    assert_array_equal(grown, grow(a, boundary=boundary, threads=1, device="cpu"))
    if boundary == "open":
        nearest = ndimage.distance_transform_cdt(a == 0, "chessboard")
        for label in (1, 30, 60):
            own = ndimage.distance_transform_cdt(a != label, "chessboard")
            assert_array_equal(own[grown == label], nearest[grown == label])


def test_nothing_to_grow_ends_at_once(device):
    seen = []
    for a in (np.zeros((50, 50), int), np.ones((5, 5), int), np.zeros((0, 4), int)):
        assert_array_equal(grow(a, callback=seen.append, device=device), a)
    assert not grow(
        np.zeros((2, 9), int), boundary="frozen", nucleation_rate=1, device=device
    ).any()
    assert not seen


def test_a_frozen_corner_reaches_in_by_chance(device):
    a = np.zeros((3, 3), int)
    a[0, 0] = 5
    assert grow(a, neighborhood="round", boundary="frozen", seed=2, device=device)[1, 1] == 5
    assert grow(a, neighborhood="von_neumann", boundary="frozen", device=device)[1, 1] == 0


@pytest.mark.parametrize("shape", [(90, 70), (20, 33, 35)])
def test_a_run_can_be_continued(device, shape):
    a = nucleate(shape, 4)
    options = {"neighborhood": "round", "nucleation_rate": 2e-4, "seed": 7, "device": device}
    whole = grow(a, 20, **options)
    assert_array_equal(grow(grow(a, 10, **options), 10, first_step=10, **options), whole)
    options = {"seed": 7, "boundary": "periodic", "zero": "grain", "device": device}
    half = coarsen(whole, 3, **options)
    assert_array_equal(coarsen(half, 3, first_step=3, **options), coarsen(whole, 6, **options))


def test_new_grains_are_numbered_by_step_and_raster_order(device):
    state = nucleate((150, 170), 3) * 10
    for step in range(4):
        after = grow(state, 1, nucleation_rate=0.01, seed=1, first_step=step, device=device)
        born = after[after > state.max()]
        assert_array_equal(born, state.max() + 1 + np.arange(len(born)))
        assert len(born) == pytest.approx(0.01 * (after == 0).sum(), rel=0.3)
        assert_array_equal(np.where(after > state.max(), 0, after), grow(state, 1))
        state = after
    full = grow(np.zeros((3, 5000), int), nucleation_rate=1, device=device)
    assert_array_equal(full.ravel(), 1 + np.arange(15000))
    with pytest.raises(ValueError, match="no room"):
        grow([2**32 - 2, 0, 0, 0, 0], nucleation_rate=1, device=device)


def test_the_callback_sees_the_state(device):
    a = one_nucleus(21, 21)
    seen = []
    last = grow(a, callback=lambda state, step: seen.append((step, state)), every=4, device=device)
    assert [(step, state.sum()) for step, state in seen] == [(4, 81), (8, 289), (10, 441)]
    assert last.all()
    assert (
        grow(
            a,
            callback=lambda state, unused=0: state.all() or np.bool_(unused),
            every=2,
            device=device,
        ).sum()
        == 25
    )
    states = []
    b = nucleate((30, 30), 900)
    last = coarsen(b, 5, seed=1, callback=states.append, every=2, device=device)
    assert len(states) == 3
    assert_array_equal(last, coarsen(b, 5, seed=1))


def test_the_random_numbers_of_seed_zero_are_pinned(device):
    common = {"seed": 0, "device": device}
    a = nucleate((1000, 1000), 4, device=device)
    assert [int(np.flatnonzero(a == n)[0]) for n in (1, 2, 3, 4)] == [373406, 410120, 48020, 649518]
    born = grow(np.zeros((100, 100), int), 1, nucleation_rate=1e-3, **common)
    assert np.flatnonzero(born).tolist() == [
        482,
        1751,
        1977,
        2614,
        3297,
        3932,
        3984,
        5024,
        5767,
        5822,
        5856,
        6482,
        7544,
        8686,
        8808,
        9670,
        9909,
    ]
    sizes = [grow(one_nucleus(*[41] * n), 15, neighborhood="round", **common).sum() for n in (2, 3)]
    assert sizes == [693, 11290]
    for shape, expected in [
        ((4, 4), [4, 4, 2, 7, 4, 8, 2, 2, 14, 14, 2, 15, 14, 13, 15, 15]),
        ((2, 2, 4), [0, 8, 2, 3, 4, 8, 6, 7, 8, 9, 3, 3, 0, 13, 15, 15]),
    ]:
        cells = np.arange(16).reshape(shape)
        assert coarsen(cells, 2, kT=1, zero="grain", **common).ravel().tolist() == expected


@pytest.mark.parametrize(("shape", "count"), [((7,), 7), ((40, 50), 0), ((9, 8, 7), 300)])
def test_nuclei_are_distinct(device, shape, count):
    a = nucleate(shape, count, seed=5, device=device)
    assert a.dtype == np.uint32
    assert_array_equal(np.sort(a[a > 0]), np.arange(1, count + 1))


def test_nuclei_are_uniform_and_seeds_matter():
    counts = sum((nucleate((5, 7), 3, seed=seed) > 0).astype(int) for seed in range(3500))
    assert ((counts - 300) ** 2 / 300).sum() < 65  # χ² with 34 degrees of freedom
    assert (nucleate((99, 99), 9, seed=None) != nucleate((99, 99), 9, seed=None)).any()


@pytest.mark.parametrize("boundary", BOUNDARIES)
@pytest.mark.parametrize("shape", [(301, 203), (128, 256), (3, 3), (2, 77), (19, 21, 45), (301,)])
def test_coarsening_is_the_same_on_every_path(tuned, shape, boundary):
    a = grow(nucleate(shape, np.prod(shape) // 30 + 3))
    for threads in (1, 5):
        after = coarsen(
            a,
            12,
            kT=0.8,
            boundary=boundary,
            zero="inert",
            seed=4,
            threads=threads,
            device=tuned,
            verify=True,
        )
        assert vicinal.last_call().verified == a.size
    if boundary == "frozen":
        inner = tuple(slice(1, -1) for _ in shape)
        after[inner] = a[inner]
        assert_array_equal(after, a)


def test_at_zero_temperature_the_energy_never_rises(device):
    def energy(a):
        return sum((a != shifted(a, d, "periodic")).sum() for d in RING)

    energies = []
    a = nucleate((41, 41), 41 * 41) % 5 + 1
    coarsen(
        a,
        15,
        kT=0,
        boundary="periodic",
        seed=1,
        callback=lambda a: energies.append(energy(a)),
        device=device,
    )
    assert (np.diff(energies) <= 0).all()
    assert energies[-1] < energy(a) / 2


@pytest.mark.parametrize("boundary", ["open", "periodic"])
@pytest.mark.parametrize(
    ("shape", "count"), [((130, 150), 40), ((20, 25, 40), 50), ((200, 300), 40000)]
)
def test_statistics_equal_scipy(device, shape, count, boundary):
    a = grow(nucleate(shape, count), 9) * np.uint32(100003)
    stats = grain_stats(a, boundary=boundary, device=device)
    labels, sizes = np.unique(a[a > 0], return_counts=True)
    assert_array_equal(stats["label"], labels)
    assert_array_equal(stats["size"], sizes)
    ranks = np.searchsorted(labels, a) + (a > 0)
    assert_allclose(stats["centroid"], ndimage.center_of_mass(a > 0, ranks, range(1, count + 1)))
    faces = np.concatenate([np.eye(a.ndim, dtype=int), -np.eye(a.ndim, dtype=int)])
    pairs = np.concatenate([[ranks.ravel(), shifted(ranks, d, boundary).ravel()] for d in faces], 1)
    pairs = np.unique(pairs[:, pairs.all(0) & (pairs[0] != pairs[1])], axis=1)
    assert_array_equal(stats["neighbors"], np.bincount(pairs[0], minlength=count + 1)[1:])


@pytest.mark.parametrize("shape", [(200, 300), (10, 12), (30, 1, 40), (20, 30, 40)])
@pytest.mark.parametrize("share", [0.2, 0.8])
def test_a_grain_across_the_edge_has_its_centroid_inside(device, shape, share):
    sides = np.maximum(np.multiply(shape, share).astype(int), 1)
    a = np.ones(shape, np.uint8)
    a[tuple(slice(n) for n in sides)] = 2
    a = np.roll(a, -(sides // 3 + 1), range(a.ndim))
    found = grain_stats(a, boundary="periodic", device=device)["centroid"][1]
    assert_allclose(found, ((sides - 1) / 2 - (sides // 3 + 1)) % shape)


def centroid_by_the_widest_gap(places, side):
    covered = np.unique(places)
    cut = covered[np.diff(covered, prepend=covered[-1] - side).argmax()]
    return np.where(places < cut, places + side, places).mean() % side


def test_a_narrow_gap_decides_the_centroid(device):
    a = np.ones((4, 1024))
    a[:, 260:280] = 2
    found = grain_stats(a, boundary="periodic", device=device)["centroid"]
    assert found.tolist() == [[1.5, 781.5], [1.5, 269.5]]


@pytest.mark.parametrize("shape", [(3, 1000), (129, 65), (70, 3, 200), (1, 70000), (300, 300)])
@pytest.mark.parametrize("count", [2, 30, 3000])
def test_each_axis_is_cut_in_the_widest_gap_of_any_size(device, shape, count):
    a = np.random.default_rng(count).integers(1, count + 1, shape)
    for axis, side in enumerate(shape):
        a[(slice(None),) * axis + (slice(side // 3, side // 3 + side // 100),)] = count + 1
    found = grain_stats(a, boundary="periodic", device=device)["centroid"]
    expected = [
        list(map(centroid_by_the_widest_gap, places, shape))
        for places in ndimage.value_indices(a).values()
    ]
    assert_allclose(found, expected, atol=1e-9)


def test_colors(device):
    a = grow(nucleate((60, 70), 100), 3)
    pixels = color_grains(a, device=device)
    assert pixels.shape == (60, 70, 4)
    assert (pixels[a == 0] == 255).all()
    colors = np.unique(pixels.reshape(-1, 4), axis=0).astype(float)
    apart = np.linalg.norm(colors[:, None] - colors, axis=2)
    assert len(colors) == 101
    assert apart[apart > 0].min() > 20
    lines = color_grains([[1, 1, 2, 0], [3, 1, 2, 2]], boundaries=True, device=device)
    assert (lines[..., 0] == 0).tolist() == [[True, True, False, False], [True, True, False, False]]


@pytest.mark.parametrize("dtype", ["u1", "i1", ">i2", "u4", ">u4", "i8", "u8", "f4", "f8"])
def test_any_type_and_layout(device, dtype):
    a = nucleate((50, 66), 12)
    given = np.asfortranarray(a[::-1], dtype)[::-1]
    out = np.zeros((66, 100), np.uint32).T[::2]
    assert grow(given, out=out, device=device) is out
    assert_array_equal(out, grow(a))
    assert_array_equal(given, a)
    assert_array_equal(grain_stats(given, device=device)["label"], np.arange(1, 13))


def test_in_place_masked_and_verified(device):
    a = nucleate((50, 66), 12)
    expected = grow(np.where(a == 3, 0, a))
    assert_array_equal(grow(np.ma.masked_equal(a, 3), missing_as=0, device=device), expected)
    a[a == 3] = 0
    assert_array_equal(grow(a, out=a, verify=True, device=device), expected)
    assert len(grain_stats(a, verify=True, device=device)["size"]) == 11


@pytest.mark.parametrize("bad", [-1, 2**32, 0.5, np.inf])
def test_a_cell_that_is_no_label_is_named(device, bad):
    a = np.zeros((40, 50), type(bad))
    a[33, 7] = a[35, 1] = bad
    for call in (grow, grain_stats, lambda a, device: coarsen(a, 1, device=device)):
        with pytest.raises(ValueError, match=r"labels .* row 33, column 7"):
            call(a, device=device)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda a: grow(a, -1), ValueError, "steps"),
        (lambda a: grow(a, 1.5), TypeError, "steps"),
        (lambda a: grow(a, rule="last"), ValueError, "rule"),
        (lambda a: grow(a, neighborhood="hex"), ValueError, "neighborhood"),
        (lambda a: grow(a, boundary="wrap"), ValueError, "boundary"),
        (lambda a: grow(a, nucleation_rate=2), ValueError, "nucleation_rate"),
        (lambda a: grow(a, seed=-1), ValueError, "seed"),
        (lambda a: grow(a, first_step=-1), ValueError, "first_step"),
        (lambda a: grow(a, callback=1), TypeError, "callback"),
        (lambda a: grow(a, callback=print, every=0), ValueError, "every"),
        (lambda a: grow(a, out=a[::-1]), ValueError, "out"),
        (lambda a: grow(a[None, None]), ValueError, "labels"),
        (lambda a: grow(a, every=2), ValueError, "every .* callback"),
        (lambda a: grow(a, first_step=2), ValueError, "first_step .* seed"),
        (lambda a: grow(a, missing_as=-1), ValueError, "missing_as"),
        (lambda a: coarsen(a + 1, 1, first_step=2), ValueError, "first_step .* seed"),
        (lambda a: coarsen(a, 1, zero="pore"), ValueError, "zero"),
        (lambda a: coarsen(a, 1, zero="grain", nodata=0), ValueError, 'nodata="none"'),
        (lambda a: coarsen(a, -1), ValueError, "sweeps"),
        (lambda a: coarsen(a, 1, kT=np.nan), ValueError, "kT"),
        (lambda a: nucleate((3, 3), 10), ValueError, "count"),
        (lambda a: nucleate((3, -3), 1), ValueError, "shape"),
    ],
)
def test_bad_arguments_are_named(call, error, words):
    with pytest.raises(error, match=words):
        call(np.zeros((4, 4), np.uint32))


@pytest.mark.parametrize(
    "call",
    [lambda a, **k: coarsen(a + 1, 10**9, **k), lambda a, **k: grow(a, nucleation_rate=1e-30, **k)],
)
def test_an_endless_run_can_be_cancelled(device, call):
    def stop(done):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        call(np.zeros((99, 99), int), progress=stop, device=device)


@pytest.mark.gpu
@pytest.mark.parametrize("library", ["cupy", "torch"])
def test_the_state_stays_on_the_device(library):
    module = pytest.importorskip(library)
    a = nucleate((500, 700), 30)
    state = module.asarray(a) if library == "cupy" else module.asarray(a, device="cuda")
    seen = []
    assert grow(state, out=state, callback=seen.append, every=50) is state
    results = [
        coarsen(state, 5, seed=1),
        color_grains(state),
        grain_stats(state)["centroid"],
        seen[0],
    ]
    expected = [
        coarsen(grow(a), 5, seed=1),
        color_grains(grow(a)),
        grain_stats(grow(a))["centroid"],
        grow(a, 50),
    ]
    for result, same in zip(results, expected, strict=True):
        assert result.device == state.device
        assert_array_equal(result.get() if library == "cupy" else result.cpu().numpy(), same)
    assert nucleate(a.shape, 30, out=state).tolist() == a.tolist()
    assert grow(state.T, 20).tolist() == grow(a.T, 20).tolist()
    assert grow(state, 20, device="cpu").tolist() == grow(a, 20).tolist()


@pytest.mark.gpu
def test_a_lattice_too_large_for_the_gpu_says_what_it_needs(monkeypatch):
    monkeypatch.setenv("VICINAL_GPU_CAP", "memory=16M")
    with pytest.raises(MemoryError, match=r"need 3\d MB"):
        grow(nucleate((3000, 3000), 9), device="cuda")


def test_the_benchmarks_take_their_fast_methods(tuned):
    def methods(call, *arguments, **options):
        call(*arguments, device=tuned, **options)
        return vicinal.last_call().kernel

    nuclei = nucleate((300, 300), 9)
    grown = grow(nuclei, boundary="periodic")
    assert methods(grow, nuclei) == "grow_leaps"
    assert methods(grow, nuclei, rule="first", boundary="frozen") == "grow_leaps"
    assert methods(grow, nuclei, neighborhood="round", seed=1) == "grow_steps"
    assert methods(grow, nucleate((300, 300), 9000), 8) == "grow_steps"
    potts = "potts_rows+potts_vectors" if tuned == "cpu" else "potts_restless"
    assert methods(coarsen, grown, 2, seed=1) == potts
    assert methods(grain_stats, grown, boundary="periodic") == "object_census+object_gaps"
