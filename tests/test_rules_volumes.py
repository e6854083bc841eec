"""Rules in volumes."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage
from test_rules import BORDERS, PADS, example, noise

import vicinal

MIX = (
    "return (at(-1,-1,0) + 2*at(1,0,1) + 3*at(0,1,-1) + 5*at(1,1,1) + 11*layer + row + 7*col"
    " + step) % 251;"
)


def neighbors(a, radius, border):
    """`at` for all cells at once."""
    radii = np.broadcast_to(radius, a.ndim)
    padded = np.pad(a, [(r, r) for r in radii], PADS.get(border, "constant"))
    return lambda *offsets: padded[
        tuple(slice(r + d, r + d + n) for r, d, n in zip(radii, offsets, a.shape, strict=True))
    ]


def with_rim(a, radius, border):
    """What the skip border leaves of a step's results."""
    for axis, r in enumerate(np.broadcast_to(radius, a.ndim)):
        if border == "skip" and r:
            along = np.moveaxis(a, axis, 0)
            along[:r] = along[-r:] = 0
    return a


def mixed(a, border, steps):
    layer, row, col = np.indices(a.shape)
    for step in range(steps):
        at = neighbors(a.astype(int), 1, border)
        near = at(-1, -1, 0) + 2 * at(1, 0, 1) + 3 * at(0, 1, -1) + 5 * at(1, 1, 1)
        a = with_rim(((near + 11 * layer + row + 7 * col + step) % 251).astype(a.dtype), 1, border)
    return a


def heated(a, border, steps):
    for _ in range(steps):
        at = neighbors(a, 1, border)
        around = (
            at(-1, 0, 0) + at(1, 0, 0) + at(0, -1, 0) + at(0, 1, 0) + at(0, 0, -1) + at(0, 0, 1)
        )
        a = with_rim(a + np.float32(0.1) * (around - 6 * a), 1, border)
    return a


def heat(a, **options):
    return vicinal.apply(a, example("heat3d"), 1, volume=True, params={"k": 0.1}, **options)


@pytest.mark.parametrize("border", BORDERS)
def test_borders_steps_and_places_follow_numpy(device, border):
    for shape in [(1, 1, 1), (2, 1, 40), (9, 3, 2), (1, 20, 40), (2, 17, 33), (13, 35, 141)]:
        for steps in (1, 2, 9):
            a = noise(shape)
            found = vicinal.apply(a, MIX, 1, volume=True, border=border, steps=steps, device=device)
            assert np.array_equal(found, mixed(a, border, steps)), (shape, steps)


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("memory", [None, "1M"])
def test_heat_over_many_tiles_equals_numpy(tuned, border, memory):
    a = noise((70, 100, 150), np.float32)
    for steps in (1, 7):
        found = heat(a, border=border, steps=steps, memory=memory, device=tuned)
        assert np.array_equal(found, heated(a, border, steps))


@pytest.mark.parametrize("border", ["reflect", "mirror", "wrap", "constant"])
@pytest.mark.parametrize("radius", [(2, 0, 1), (0, 1, 1), (5, 1, 2)])
def test_unequal_radii_and_an_input_that_stays(tuned, border, radius):
    z, y, x = radius
    source = f"return (at({-z}, {y}, 0) + at({z}, 0, {x}) + rock({z}, {-y}, {-x})) % 199;"
    for layers in (3, 50):
        a, rock = noise((layers, 20, 40), np.int16), noise((layers, 20, 40), seed=2)
        options = {"border": border, "steps": 9, "device": tuned, "memory": "100K"}
        found = vicinal.apply({"a": a, "rock": rock}, source, radius, volume=True, **options)
        for _ in range(9):
            at = neighbors(a, radius, border)
            a = (at(-z, y, 0) + at(z, 0, x) + neighbors(rock, radius, border)(z, -y, -x)) % 199
        assert_array_equal(found, a)


def test_loops_over_a_window_equal_scipy(device):
    a = noise((9, 20, 40), np.float64)
    source = """
        double most = at(0, 0, 0);
        for (int dz = -n; dz <= n; dz++)
            for (int dy = -n; dy <= n; dy++)
                for (int dx = -n; dx <= n; dx++) most = max(most, at(dz, dy, dx) - dz);
        return most;"""
    found = vicinal.apply(a, source, 2, volume=True, params={"n": 2}, device=device)
    heights = np.broadcast_to(np.arange(-2.0, 3)[:, None, None], (5, 5, 5))
    assert_array_equal(found, ndimage.grey_dilation(a, structure=heights, mode="nearest"))


def test_any_layout_and_a_batch_of_volumes(device):
    a = noise((2, 6, 18, 40))
    expected = np.array([mixed(volume, "nearest", 3) for volume in a])
    for cells in (a, np.asfortranarray(a), a[:, ::-1].copy()[:, ::-1]):
        found = vicinal.apply(cells, MIX, 1, volume=True, steps=3, device=device)
        assert_array_equal(found, expected)


def test_random_numbers_are_those_of_a_batch(device):
    a, options = np.zeros((2, 3, 18, 40)), {"seed": 4, "device": device}
    found = vicinal.apply(a, "return rand01();", 0, volume=True, **options)
    assert_array_equal(found, vicinal.apply(a, "return rand01();", 0, **options))


def test_missing_cells_spread_across_layers(device):
    a = noise((24, 20, 70), np.float32)
    a[12, 9, 30] = a[0, 0, 0] = np.nan
    assert_array_equal(heat(a, device=device), heated(a, "nearest", 1))
    assert_array_equal(heat(a, steps=5, missing="spread", device=device), heated(a, "nearest", 5))
    masked = np.ma.masked_array(np.nan_to_num(a), np.isnan(a))
    found = heat(masked, steps=5, missing="spread", border="constant", device=device)
    assert_array_equal(np.ma.filled(found, np.nan), heated(a, "constant", 5))
    with pytest.raises(ValueError, match=r"missing cell at row .* of layer .*valid\(dz, dy, dx\)"):
        heat(a, steps=5, device=device)


def test_an_integer_result_is_masked_where_it_reads_a_hole(device):
    a = np.ma.masked_equal(np.arange(3 * 18 * 40).reshape(3, 18, 40), 18 * 40)
    found = vicinal.apply(a, "return at(1, 0, 0);", 1, volume=True, device=device)
    assert np.argwhere(found.mask).tolist() == [[0, 0, 0]]


def test_a_refused_value_in_a_later_step_names_its_cell(device):
    source = "return at(1, 0, 0) + (layer == 17 && row == 30 && col == 61 && step == 4 ? 0.5 : 0);"
    with pytest.raises(ValueError, match="row 30, col 61 of layer 17 in step 4"):
        vicinal.apply(noise((30, 40, 70)), source, 1, volume=True, steps=6, device=device)


def test_zeros_beyond_the_last_layer_are_not_nodata(device):
    a = np.ones((3, 18, 40), np.uint8)
    options = {"nodata": 0, "border": "constant", "volume": True, "device": device}
    found = vicinal.apply(a, "return at(1, 0, 0) + 1;", 1, **options)
    assert found[:, 5, 5].tolist() == [2, 2, 1]


@pytest.mark.parametrize("border", ["mirror", "wrap"])
def test_verify_follows_a_long_run(tuned, border):
    layers = {"a": noise((24, 18, 40)), "b": noise((24, 18, 40), seed=2)}
    source = "return (a(1, 0, -1) + b(-1, 1, 0)) % 200;"
    vicinal.apply(
        layers, source, 1, volume=True, steps=10, border=border, verify=True, device=tuned
    )
    assert vicinal.last_call().verified > 0


def test_no_steps_only_convert():
    a = noise((3, 4, 5))
    assert_array_equal(vicinal.apply(a, MIX, 1, volume=True, steps=0, dtype="f4"), a)


def test_named_axes_are_found():
    xr = pytest.importorskip("xarray")
    a = noise((2, 5, 6, 7))
    labeled = xr.DataArray(a, dims=("time", "z", "y", "x")).transpose("y", "z", "x", "time")
    found = vicinal.apply(labeled, MIX, 1, volume=True)
    assert found.dims == labeled.dims
    assert_array_equal(found.transpose("time", "z", "y", "x")[1], mixed(a[1], "nearest", 1))


@pytest.mark.parametrize("border", ["mirror", "wrap", "skip"])
def test_chunks_give_the_bits_of_one_call(border):
    da = pytest.importorskip("dask.array")
    a = noise((20, 22, 30))
    found = vicinal.apply(da.from_array(a, 7), MIX, 1, volume=True, steps=3, border=border)
    assert_array_equal(found.compute(), mixed(a, border, 3))


def test_mistakes(device):
    a = noise((4, 18, 40))
    options = {"volume": True, "device": device}
    with pytest.raises(
        ValueError, match=r"at\(2, 0, 0\) reads beyond the radius 1x0x0, at .*layer"
    ):
        vicinal.apply(a, "return at(2, 0, 0);", (1, 0, 0), **options)
    with pytest.raises(ValueError, match="rule, line 1"):
        vicinal.apply(a, "return at(0, 0);", 1, **options)
    with pytest.raises(ValueError, match="layers, rows and columns"):
        vicinal.apply(a, MIX, (1, 1), **options)
    with pytest.raises(ValueError, match="a volume needs three axes"):
        vicinal.apply(a[0], MIX, 1, **options)
    with pytest.raises(ValueError, match="'layer' is reserved"):
        vicinal.apply(a, MIX, 1, params={"layer": 1}, **options)


def test_layer_is_a_free_name_on_planes():
    assert vicinal.apply({"layer": [1, 2]}, "return layer(0, 0) + 1;", 0).tolist() == [2, 3]


@pytest.mark.parametrize("border", ["nearest", "wrap"])
@pytest.mark.parametrize("memory", ["", "--memory 1M"])
def test_a_file_gives_the_bits_of_one_call(run, tmp_path, border, memory):
    a = noise((90, 100, 120))
    np.save("in.npy", a)
    (tmp_path / "rule.c").write_text(MIX)
    line = "apply in.npy out.npy --rule rule.c --radius 1x1x1 --volume --steps 2"
    run(f"{line} --border {border} {memory}")
    assert np.array_equal(np.load("out.npy"), mixed(a, border, 2))


def test_a_file_of_one_plane_is_no_volume(run, tmp_path):
    np.save("in.npy", noise((8, 9)))
    (tmp_path / "rule.c").write_text(MIX)
    done = run("apply in.npy out.npy --rule rule.c --radius 1 --volume", status=2)
    assert "a volume" in done.stderr
