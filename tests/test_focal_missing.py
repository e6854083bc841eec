"""Missing results stay missing, and no valid result is taken for one."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage
from test_focal_files import STATS
from test_rasters import write

from vicinal import annulus, circle, focal, gaussian, rectangle

SQUARE = rectangle(3, 3)
A = np.random.default_rng(0).integers(1, 9, (40, 300)).astype("u1")
RIM = np.pad(np.zeros((38, 298), bool), 1, constant_values=True)
HOLES = np.random.default_rng(1).random(A.shape) < 0.1
WITH_ZEROS = np.where(HOLES, 0, A)
# Holes are left out of a minimum, and the border's zeros are not.
LEAST = ndimage.minimum_filter(np.where(HOLES, 255, A), 3, mode="constant")
ALL_BYTES = np.resize(np.arange(256, dtype="u1"), A.shape)


def missing(result):
    return np.ma.getmaskarray(np.ma.masked_invalid(result))


def assert_cells(found, expected, is_missing):
    assert_array_equal(missing(found), is_missing)
    assert_array_equal(np.ma.getdata(found)[~is_missing], expected[~is_missing])


@pytest.mark.parametrize("dtype", ["u1", "f4", "i8"])
@pytest.mark.parametrize("stat", STATS)
def test_skipped_cells_are_missing(device, stat, dtype):
    a = A.astype(dtype)
    options = {"classes": [1, 2] if stat == "fraction" else None, "device": device}
    found = focal(a, stat, SQUARE, border="skip", **options)
    expected = focal(a, stat, SQUARE, **options)
    assert found.dtype == expected.dtype
    assert_cells(found, expected, RIM)


def test_skipped_cells_under_weights_and_large_windows(tuned):
    for window, reach in ((gaussian(1), 4), (circle(15), 15), (rectangle(41, 3), 150)):
        inner = np.zeros(A.shape, bool)
        inner[reach:-reach, reach:-reach] = True
        found = focal(np.full(A.shape, 512.0), "mean", window, border="skip", device=tuned)
        assert_array_equal(found, np.where(inner, 512, np.nan))


def test_the_zero_of_a_constant_border_is_not_nodata(device):
    found = focal(WITH_ZEROS, "min", SQUARE, nodata=0, border="constant", device=device)
    assert_cells(found, LEAST, HOLES)
    floats = focal(WITH_ZEROS * 1.0, "min", SQUARE, nodata=0, border="constant", device=device)
    assert_array_equal(floats, np.where(HOLES, np.nan, LEAST))


def test_a_count_of_zero_is_not_nodata(device):
    a = np.array([[1, np.nan, np.nan, 1, 1]])
    found = focal(a, "count", annulus(0, 1), min_valid=0, device=device)
    assert found.tolist() == [[0, None, None, 1, 1]]
    filled = focal(a, "count", rectangle(1, 1), min_valid=0, fill=True, device=device)
    assert filled.tolist() == [[1, 0, 0, 1, 1]]


def test_a_plain_out_cannot_hold_an_unmarked_result(device):
    with pytest.raises(ValueError, match="dtype"):
        focal(A, "max", SQUARE, border="skip", out=np.empty_like(A), device=device)
    out = np.ma.empty_like(A)
    focal(A, "max", SQUARE, border="skip", out=out, device=device)
    assert_cells(out, ndimage.maximum_filter(A, 3), RIM)


def test_a_data_array_gets_a_spare_value():
    xarray = pytest.importorskip("xarray")
    labeled = xarray.DataArray(WITH_ZEROS, attrs={"_FillValue": 0})
    found = focal(labeled, "min", SQUARE, border="constant")
    assert (found.dtype, found.attrs["_FillValue"]) == ("u1", 255)
    assert_array_equal(found, np.where(HOLES, 255, LEAST))
    signed = focal(xarray.DataArray(np.int8([[-128, -127, 5]])), "max", SQUARE, border="skip")
    assert signed.attrs["_FillValue"] == -126
    full = focal(xarray.DataArray(ALL_BYTES), "max", SQUARE, border="skip")
    assert full.dtype == "f4"
    assert_cells(full.values, ndimage.maximum_filter(ALL_BYTES, 3), RIM)
    with pytest.raises(ValueError, match="dtype"):
        focal(xarray.DataArray(ALL_BYTES), "max", SQUARE, border="skip", dtype="u1")


def test_dask_chunks_are_masked():
    array = pytest.importorskip("dask.array")
    lazy = array.from_array(WITH_ZEROS, (15, 100))
    assert_cells(focal(lazy, "min", SQUARE, nodata=0, border="constant").compute(), LEAST, HOLES)
    assert_cells(
        focal(lazy, "max", SQUARE, border="skip").compute(),
        ndimage.maximum_filter(WITH_ZEROS, 3),
        RIM,
    )


@pytest.mark.parametrize("place", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_a_tensor_gets_a_spare_value(place):
    torch = pytest.importorskip("torch")
    a = torch.from_numpy(np.where(A == 8, 255, A).astype("u1")).to(place)
    found = focal(a, "max", SQUARE, border="skip")
    assert (found.dtype, found.nodata) == (torch.uint8, 254)
    assert_array_equal(found.cpu().numpy() == 254, RIM)


@pytest.mark.gpu
@pytest.mark.parametrize("dtype", ["u1", "i2", "u8"])
def test_a_gpu_array_gets_a_spare_value(dtype):
    cupy = pytest.importorskip("cupy")
    limits = np.iinfo(dtype)
    limit, step = (limits.min, 1) if limits.min else (limits.max, -1)
    a = np.stack([WITH_ZEROS, WITH_ZEROS]).astype(dtype)
    a[1, -1, -1] = limit
    found = focal(cupy.asarray(a), "min", SQUARE, nodata=0, border="constant")
    assert found.nodata == limit + step
    assert_cells(np.ma.masked_equal(found.get()[0], found.nodata), LEAST, HOLES)


def read(rasterio, path):
    with rasterio.open(path) as file:
        return file.read(masked=True)


@pytest.mark.parametrize("stat", ["mean", "max", "count", "min,max", "max,count"])
def test_the_command_marks_skipped_cells(run, rasterio, stat):
    write(rasterio, "in.tif", A)
    run(f"focal in.tif out.tif --stat {stat} --size 3x3 --border skip --memory 40K")
    for name, band in zip(stat.split(","), read(rasterio, "out.tif"), strict=True):
        assert_cells(band, focal(A, name, SQUARE), RIM)


@pytest.mark.parametrize("dtype", ["u1", "i2", "f4"])
@pytest.mark.parametrize("stat", ["min", "min,max", "min,mean"])
def test_the_command_keeps_the_borders_zeros_valid(run, rasterio, stat, dtype):
    write(rasterio, "in.tif", WITH_ZEROS.astype(dtype), nodata=0)
    run(f"focal in.tif out.tif --stat {stat} --size 3x3 --border constant")
    assert_cells(read(rasterio, "out.tif")[0], LEAST, HOLES)


def test_the_command_keeps_counts_of_zero_valid(run, rasterio):
    write(rasterio, "in.tif", np.uint8([[1, 0, 0, 1, 1]]), nodata=0)
    run("focal in.tif out.tif --stat variety,count --annulus 0,1 --min-valid 0")
    assert read(rasterio, "out.tif")[:, 0].tolist() == [
        [None, None, None, 1, 1],
        [0, None, None, 1, 1],
    ]


def test_the_command_writes_floats_if_no_integer_is_spare(run, rasterio):
    write(rasterio, "in.tif", ALL_BYTES)
    line = "focal in.tif out.tif --stat max --size 3x3 --border skip"
    assert "--dtype float32" in run(f"{line} --dtype uint8", status=2).stderr
    run(line)
    assert_cells(read(rasterio, "out.tif")[0], ndimage.maximum_filter(ALL_BYTES, 3), RIM)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32"])
@pytest.mark.parametrize("window", [SQUARE, circle(4)])
def test_an_empty_window_has_no_mean_even_if_no_valid_cell_is_asked_for(window, dtype, device):
    cells = np.full((40, 90), 7, dtype)
    cells[10:30, 20:70] = 99
    found = focal(
        cells, "mean", window, nodata=99, min_valid=0, fill=True, dtype="int16", device=device
    )
    assert (np.ma.getdata(found)[15:25, 25:65] == 99).all()
    assert (found[:11] == 7).all()
