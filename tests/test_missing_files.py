"""Missing cells stay missing through every format, or the command is refused."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage

pytestmark = pytest.mark.filterwarnings("ignore:Dataset has no geotransform")

A = np.random.default_rng(0).integers(0, 9, (40, 50)).astype("u1")
HOLES = A == 7
NEAR = ndimage.binary_dilation(HOLES, np.ones((3, 3)))
SILENT = ["npy", "mha", "mat", "raw"]
COPY = "--stat max --radius 0"


@pytest.fixture
def need(request, formats):
    def require(extension):
        if extension == "mat" and "MATLAB" not in formats:
            pytest.skip("this build has no libmatio")
        if extension not in [*SILENT, "vti", "csv", "pgm", "ppm"]:
            request.getfixturevalue("pillow" if extension == "png" else "rasterio")

    return require


@pytest.fixture
def read(run):
    """A file's first band as Vicinal reads it, with NaN where it is missing."""

    def read_back(name, flags=""):
        run(f"focal {name} back.npy --stat sum --radius 0 --band 1 --as-values --overwrite {flags}")
        return np.load("back.npy")

    np.save("in.npy", A)
    return read_back


@pytest.mark.parametrize("extension", [*SILENT, "pgm"])
@pytest.mark.parametrize(
    "line", ["habitat in.npy {} --radius 1 --threshold 9", f"focal in.npy {{}} {COPY}"]
)
def test_integers_with_missing_cells_are_refused_where_they_cannot_be_stated(
    run, read, need, line, extension
):
    need(extension)
    line = line.format(f"out.{extension}")
    message = run(f"{line} --nodata 7", status=2).stderr
    assert "--result-nodata" in message
    assert "--dtype float32" in message
    assert os.listdir() == ["in.npy"]
    run(f"{line} --nodata 99")
    if extension != "raw":
        assert not np.isnan(read(f"out.{extension}")).any()


@pytest.mark.parametrize(
    "extension", ["csv", "png", "ppm", "tif", "asc", "nc", "img", "bmp", "gif"]
)
def test_a_habitat_map_keeps_its_missing_cells(run, read, need, extension):
    need(extension)
    run(f"habitat in.npy out.{extension} --radius 1 --threshold 9 --nodata 7")
    assert_array_equal(np.isnan(read(f"out.{extension}")), HOLES)


@pytest.mark.parametrize("extension", ["npy", "mha", "mat", "vti", "csv", "tif", "asc", "nc"])
def test_floats_hold_nan(run, read, need, extension):
    need(extension)
    np.save("in.npy", np.where(HOLES, -9999, A.astype("f4")))
    run(f"focal in.npy out.{extension} {COPY} --nodata -9999")
    assert_array_equal(read(f"out.{extension}", "--nodata none"), np.where(HOLES, np.nan, A))


@pytest.mark.parametrize("extension", ["png", "pgm", "ppm", "bmp"])
def test_a_scaled_picture_keeps_its_missing_cells(run, read, need, extension):
    need(extension)
    run(f"sobel in.npy out.{extension} --nodata 7")
    assert_array_equal(np.isnan(read(f"out.{extension}")), NEAR)
    run(f"sobel out.{extension} again.npy --norm l2")
    assert_array_equal(np.isnan(np.load("again.npy")), ndimage.maximum_filter(NEAR, 3))
    run(f"sobel in.npy chosen.{extension} --nodata 7 --result-nodata 128")
    assert_array_equal(read(f"chosen.{extension}", "--nodata none") == 128, NEAR)
    assert "0 to 255" in run(f"sobel in.npy no.{extension} --result-nodata 999", status=2).stderr


def test_a_jpeg_keeps_its_missing_cells_in_a_mask(run, read, rasterio):
    run("sobel in.npy out.jpg --nodata 7")
    assert_array_equal(np.isnan(read("out.jpg")), NEAR)


def test_a_format_of_gdal_without_nodata(run, read, rasterio):
    line = f"focal in.npy out.xyz {COPY} --nodata 7"
    assert "--result-nodata" in run(line, status=2).stderr
    assert "--nodata 99" in run(f"{line} --result-nodata 99 --quiet").stderr
    assert_array_equal(np.isnan(read("out.xyz", "--nodata 99")), HOLES)


@pytest.mark.usefixtures("rasterio")
def test_a_formats_own_nodata_takes_no_valid_cell(run, read):
    a = A.astype("i2")
    a[3, 3] = -32767
    np.save("in.npy", a)
    line = f"focal in.npy o.sdat {COPY}"
    assert "--result-nodata" in run(line, status=2).stderr
    run(f"{line} --result-nodata -5")
    run(f"focal in.npy o.nc {COPY}")
    assert_array_equal(read("o.nc"), a)
    assert_array_equal(read("o.sdat"), a)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_float_dtype_gives_nan(run, read, dtype):
    gx, gy = (ndimage.sobel(A.astype(dtype), axis, mode="mirror") for axis in (1, 0))
    for name, expected in (("gradient", [gx, gy]), ("sobel", abs(gx) + abs(gy))):
        assert "--dtype" in run(f"{name} in.npy {name}.npy --nodata 7", status=2).stderr
        done = run(f"{name} in.npy {name}.npy --nodata 7 --dtype {dtype} --json")
        assert json.loads(done.stdout)["dtype"] == dtype
        assert_array_equal(np.load(f"{name}.npy"), np.where(NEAR, np.nan, expected), strict=True)
    assert "float32 or float64" in run("sobel in.npy no.npy --dtype int8", status=2).stderr


def test_float32_must_hold_the_integers(run):
    np.save("in.npy", np.array([[0, 2**24 + 1, 0, 0]], "i4"))
    assert "float64" in run("sobel in.npy out.npy --dtype float32", status=2).stderr


def test_the_user_chooses_the_value(run, read):
    done = run(f"focal in.npy out.npy {COPY} --nodata 7 --result-nodata 200 --quiet")
    assert "--nodata 200" in done.stderr
    assert_array_equal(np.load("out.npy"), np.where(HOLES, 200, A), strict=True)
    run("focal in.npy out.csv --stat sum --radius 0 --nodata 7 --result-nodata -1")
    assert_array_equal(np.loadtxt("out.csv", delimiter=","), np.where(HOLES, -1.0, A))
    for value, words in (("1", "valid cell"), ("256", "uint8"), ("nan", "uint8")):
        line = f"habitat in.npy no.npy --radius 0 --threshold 1 --result-nodata {value}"
        assert words in run(line, status=2).stderr
    assert not Path("no.npy").exists()


@pytest.mark.parametrize("name", ["out.tif", "out.png"])
def test_a_chosen_value_is_stated(run, read, rasterio, pillow, name):
    line = f"habitat in.npy {name} --radius 0 --threshold 1 --nodata 7 --result-nodata 9 --quiet"
    assert run(line).stderr == ""
    with rasterio.open(name) as file:
        assert file.nodata == 9
        assert_array_equal(file.read(1), np.where(HOLES, 9, A > 0))


def test_a_clear_color_is_not_taken_for_missing(run, read, pillow):
    picture = pillow.fromarray(A)
    picture.putpalette(bytes(range(27)))
    picture.save("in.png", transparency=3)
    run(f"focal in.png out.png {COPY} --nodata none")
    assert_array_equal(read("out.png"), A)


@pytest.mark.parametrize(("dtype", "scale"), [("int16", 1), ("float32", 1), ("int16", 0.5)])
def test_nodata_adds_to_the_files_own_and_none_clears_that(read, rasterio, dtype, scale):
    stored = np.where(HOLES, -9999, A.astype(dtype))
    with rasterio.open("in.tif", "w", "GTiff", 50, 40, 1, dtype=dtype, nodata=-9999) as file:
        file.write(stored, 1)
        file.scales = [scale]
    assert_array_equal(read("in.tif", "--nodata 0"), np.where(HOLES | (A == 0), np.nan, A * scale))
    assert_array_equal(read("in.tif", "--nodata none"), stored * scale)


def test_nodata_adds_to_a_mask_and_none_clears_that(read, rasterio):
    with rasterio.open("in.tif", "w", "GTiff", 50, 40, 1, dtype="uint8") as file:
        file.write(A, 1)
        file.write_mask(~HOLES)
    assert_array_equal(np.isnan(read("in.tif", "--nodata 0")), HOLES | (A == 0))
    assert_array_equal(read("in.tif", "--nodata none"), A)


def test_a_color_is_missing_when_all_its_channels_have_either_nodata(run, rasterio):
    a = np.full((3, 1, 12), 50, "u1")
    a[:, 0, 1], a[:, 0, 5], a[:, 0, 10] = 0, 9, (9, 0, 9)
    with rasterio.open("in.tif", "w", "GTiff", 12, 1, 3, dtype="uint8", nodata=0) as file:
        file.write(a)
    run("sobel in.tif out.npy --nodata 9 --norm l2")
    assert np.flatnonzero(np.isnan(np.load("out.npy"))).tolist() == [0, 1, 2, 4, 5, 6]
