"""Data is read as it is meant: named axes, pairing, scale, direction and float16."""

import itertools
import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import vicinal

xr = pytest.importorskip("xarray")

RNG = np.random.default_rng(3)
CELLS = RNG.integers(0, 200, (3, 12, 17)).astype(np.float32)
MAP = xr.DataArray(
    CELLS, {"time": [1, 2, 3], "lat": 60 - np.arange(12.0), "lon": np.arange(17.0)}, name="v"
)
CALLS = {
    "rectangle": lambda a: vicinal.focal(a, "mean", vicinal.rectangle(1, 5)),
    "gradient": lambda a: vicinal.gradient(a, channel_axis=None).gx,
    "canny": lambda a: vicinal.canny(a, 100, 300, channel_axis=None),
    "rule": lambda a: vicinal.apply(a, "return at(1, 0) + col + rand01();", 1, seed=1),
}
ORDERS = list(itertools.permutations(MAP.dims))


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize("order", ORDERS, ids="-".join)
@pytest.mark.parametrize("call", [*CALLS, "globe"])
def test_y_and_x_are_found_wherever_they_stand(call, order, lazy):
    a = MAP.transpose(*order).copy()
    if lazy:
        pytest.importorskip("dask")
        a = a.chunk({"time": 2, "lat": 5, "lon": 7})
    if call == "globe":
        window = vicinal.circle("250km")
        found = vicinal.focal(a, "sum", window)
        expected = vicinal.focal(CELLS, "sum", window, cell_size=1, latitude=60)
    else:
        found, expected = CALLS[call](a), CALLS[call](CELLS)
    assert found.dims == order
    assert_array_equal(found.transpose(*MAP.dims), expected)


@pytest.mark.parametrize(
    ("across", "down"),
    [
        ({"axis": "X"}, {"axis": "Y"}),
        ({"standard_name": "projection_x_coordinate"}, {}),
        ({"units": "degrees_east"}, {"units": "degrees_north"}),
    ],
)
def test_attributes_come_before_names(across, down):
    coords = {"row": ("row", np.arange(17), across), "j": ("j", np.arange(12), down)}
    found = CALLS["rectangle"](xr.DataArray(CELLS[0].T, coords))
    assert_array_equal(found.T, CALLS["rectangle"](CELLS[0]))


@pytest.mark.parametrize("dims", [("time", "x"), ("x", "time"), ("time", "y"), ("y", "time")])
def test_time_is_no_space(dims):
    a = xr.DataArray(CELLS[0], dims=dims)
    lines = a.transpose("time", ...).values[:, None]
    expected = vicinal.focal(lines, "sum", vicinal.circle(1))[:, 0]
    assert_array_equal(vicinal.focal(a, "sum", vicinal.circle(1)).transpose("time", ...), expected)


def test_a_series_runs_along_its_time():
    found = vicinal.focal(xr.DataArray([1, 2, 4], dims="time"), "sum", vicinal.circle(1))
    assert found.values.tolist() == [3, 7, 6]


@pytest.mark.parametrize("more", [{}, {"member": 2}])
def test_contours_lie_in_y_and_x(more):
    a = MAP.expand_dims(more)
    expected = vicinal.find_contours(a.values, threshold=150, outline="cells", channel_axis=None)
    turned = a.transpose("lon", "lat", ...)
    found = vicinal.find_contours(turned, threshold=150, channel_axis=None)
    assert_array_equal(found.points, expected.points)
    assert_array_equal(found.layer, expected.layer)


@pytest.mark.parametrize(
    ("dims", "shape", "axis"),
    [
        (("time", "element"), (40, 8), 0),
        (("time", "element"), (8, 40), 1),
        (("time", "depth", "line"), (40, 8, 9), 1),
        (("sample", "line"), (8, 40), 0),
    ],
)
def test_signals(dims, shape, axis):
    x = RNG.normal(size=shape)
    found = vicinal.envelope(xr.DataArray(x, dims=dims))
    assert_array_equal(found, vicinal.envelope(x, axis=axis))


@pytest.mark.parametrize(
    "other",
    [
        MAP.T,
        MAP.sortby("lat"),
        MAP.isel(lon=RNG.permutation(17)),
        MAP.rename(lat="y").assign_coords(lon=MAP.lon + 1e-6),
    ],
)
def test_inputs_are_paired_by_their_coordinates(other):
    assert not vicinal.apply({"a": MAP, "b": other}, "return a(0, 0) - b(0, 0);", 0).any()


@pytest.mark.parametrize("other", [MAP.assign_coords(lon=MAP.lon + 1), MAP[:, :, 1:]])
def test_inputs_that_cover_other_cells_are_refused(other):
    with pytest.raises(ValueError, match=r"b does not cover .* lon differs"):
        vicinal.apply({"a": MAP, "b": other}, "return b(0, 0);", 0)


@pytest.mark.parametrize("lazy", [False, True])
def test_packed_values(lazy):
    attrs = {"scale_factor": 0.5, "add_offset": -2, "_FillValue": 9, "units": "K"}
    a = xr.DataArray(np.int16([[4, 9, 8]]), dims=("y", "x"), attrs=attrs)
    if lazy:
        pytest.importorskip("dask")
        a = a.chunk(2)
    found = vicinal.focal(a, "max", vicinal.circle(0))
    assert_array_equal(found, [[0, np.nan, 2]])
    assert "scale_factor" not in found.attrs
    stored = vicinal.focal(a, "max", vicinal.circle(0), unscaled=True)
    assert (stored.values.tolist(), stored.attrs) == ([[4, 9, 8]], attrs)
    both = vicinal.apply({"a": a, "b": a.assign_attrs(add_offset=1)}, "return b(0,0) - a(0,0);", 0)
    assert_array_equal(both, [[3, np.nan, 3]])


def write_raster(rasterio, name, cells, steps=(30, -30), scale=1):
    transform = rasterio.Affine(steps[0], 0, 5e5, 0, steps[1], 5e6)
    rows, cols = cells.shape
    with rasterio.open(name, "w", "GTiff", cols, rows, 1, 32633, transform, cells.dtype) as file:
        file.write(cells, 1)
        file.scales = [scale]


def test_a_files_scale_is_named_and_can_be_left_out(run, rasterio):
    write_raster(rasterio, "in.tif", np.int16([[700, 500]]), scale=0.001)
    assert "a scale of 0.001" in run("focal in.tif a.npy --stat max --size 1").stderr
    assert json.loads(run("focal in.tif b.npy --stat max --size 1 --json").stdout)["scale"] == 0.001
    assert_allclose(np.load("a.npy"), [[0.7, 0.5]])
    assert "scale" not in run("focal in.tif c.npy --stat max --size 1 --unscaled").stderr
    assert_array_equal(np.load("c.npy"), np.int16([[700, 500]]), strict=True)


@pytest.mark.parametrize(("east", "south"), itertools.product([1, -1], repeat=2))
def test_a_window_file_has_north_at_its_top(run, rasterio, east, south):
    write_raster(rasterio, "in.tif", CELLS[0, ::south, ::east], (30 * east, -30 * south))
    Path("w.csv").write_text("0,0,1\n0,0,0\n0,0,0\n")
    run("focal in.tif out.npy --stat sum --window w.csv --memory 1K")
    assert_array_equal(np.load("out.npy")[::south, ::east][1:, :-1], CELLS[0, :-1, 1:])


@pytest.mark.parametrize("dtype", ["<f2", ">f2"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_every_float16(run, dtype, order):
    a = np.arange(2**16, dtype="u2").view("f2").reshape(128, -1).astype(dtype, order=order)
    np.save("in.npy", a)
    run("focal in.npy out.npy --stat max --size 1")
    assert_array_equal(np.load("out.npy"), a.astype("f4"), strict=True)
    for held in (a, xr.DataArray(a)):
        found = np.asarray(vicinal.focal(held, "max", vicinal.circle(0)))
        assert_array_equal(found, a.astype("f4"), strict=True)
