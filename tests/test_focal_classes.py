"""Lists of classes, and the statistics and thresholds that use them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from test_rasters import write

from vicinal import circle, exponential, focal, gaussian, habitat, rectangle

FOREST = [41, 42, 43]
COVER = np.random.default_rng(0).choice(np.uint8([0, 11, 41, 42, 43, 81]), (50, 200))
IS_FOREST = np.isin(COVER, FOREST)


@pytest.mark.parametrize("classes", ["41-43", "43, 41 - 42", ["41-42", 43], range(41, 44)])
def test_ranges(classes):
    assert_array_equal(focal(COVER, "fraction", circle(0), classes=classes), IS_FOREST)
    assert_array_equal(habitat(COVER, 0, 1, classes=classes), IS_FOREST)


def test_ranges_with_signs_and_exponents():
    a = np.array([-3, -2, -1, -0.5, 0, 1e-3, 1, 2])
    assert habitat(a, 0, 1, classes="-2-1").tolist() == [0, 1, 1, 0, 1, 0, 1, 0]
    assert habitat(a, 0, 1, classes="-3--2,1e-3").tolist() == [1, 1, 0, 0, 0, 1, 0, 0]


@pytest.mark.parametrize(
    ("dtype", "classes", "words"),
    [
        ("u1", [41, 4142], "4142"),
        ("u1", [-1], "-1"),
        ("u1", "250-256", "256"),
        ("i4", [41.5], "41.5"),
        ("?", [2], "2"),
        ("f4", [np.nan], "nan"),
        ("f4", [1e300], "float32"),
        ("f4", [2**24 + 1], "16777217"),
        ("u1", "10-12", "NoData"),
        ("u1", "43-41", "rising"),
        ("u1", "1.5-3", "whole"),
        ("u1", "41,,43", "number"),
        ("u8", "-1-18446744073709551615", "more than"),
        ("u1", [], "from 1"),
    ],
)
def test_a_class_that_no_cell_can_have_is_refused(dtype, classes, words):
    a = COVER.astype(dtype)
    with pytest.raises(ValueError, match=words):
        habitat(a, 1, 1, classes=classes, nodata=11)
    with pytest.raises(ValueError, match=words):
        focal(a, "fraction", circle(1), classes=classes, nodata=11)


@pytest.mark.parametrize("stat", ["mean", ["majority", "shannon"]])
def test_classes_that_no_statistic_uses_are_refused(stat):
    with pytest.raises(ValueError, match="only to fraction and edge_density"):
        focal(COVER, stat, circle(1), classes=FOREST)


def test_edges_between_the_classes_and_the_rest(device):
    row = np.uint8([[41, 42, 43, 81, 11]])
    stats = ["edge_density", "variety"]
    found = focal(row, stats, rectangle(1, 9), classes=FOREST, device=device)
    assert (found["edge_density"][0, 0], found["variety"][0, 0]) == (1 / 4, 5)


@pytest.mark.parametrize("dtype", ["u1", "i4", "f8"])
@pytest.mark.parametrize("border", ["shrink", "constant", "wrap"])
def test_edges_of_classes_are_those_of_their_map(device, dtype, border):
    options = {"nodata": 11, "border": border, "device": device}
    two = np.where(COVER == 11, 11, IS_FOREST)
    assert_array_equal(
        focal(COVER.astype(dtype), "edge_density", circle(3), classes=FOREST, **options),
        focal(two, "edge_density", circle(3), **options),
    )


@pytest.mark.parametrize("dtype", ["u1", "i8"])
def test_a_fraction_with_weights(device, dtype):
    listed, valid = (
        ndimage.gaussian_filter(part * 1.0, 1.5, mode="constant")
        for part in (IS_FOREST, COVER != 11)
    )
    a = COVER.astype(dtype)
    found = focal(a, "fraction", gaussian(1.5), classes=FOREST, nodata=11, device=device)
    assert found.dtype == np.float32
    assert_allclose(found, np.where(COVER == 11, np.nan, listed / valid), rtol=2e-6)


def test_a_fraction_under_wide_weights(tuned):
    options = {"border": "constant", "device": tuned}
    assert_array_equal(
        focal(COVER[:9], "fraction", exponential(25), classes=FOREST, **options),
        focal(IS_FOREST[:9], "mean", exponential(25), dtype="f4", **options),
    )
    with pytest.raises(ValueError, match="negative"):
        focal(COVER, "fraction", [[1, -1, 1]], classes=FOREST)


def test_a_threshold_of_part_of_a_cell_is_refused():
    with pytest.raises(ValueError, match="50%"):
        habitat(COVER, 2, 0.5, classes=FOREST)
    with pytest.raises(ValueError, match="25%"):
        habitat(IS_FOREST, 2, 0.25)
    assert_array_equal(habitat(IS_FOREST * 0.5, 0, 0.5), IS_FOREST)
    assert_array_equal(habitat(IS_FOREST, 2, "0.5%"), IS_FOREST)


def test_the_command_agrees(run, rasterio):
    write(rasterio, "in.tif", COVER, nodata=11)
    run("focal in.tif out.npy --stat fraction,edge_density --classes 41-43 --radius 3")
    expected = focal(COVER, ["fraction", "edge_density"], circle(3), classes=FOREST, nodata=11)
    assert_array_equal(np.load("out.npy"), list(expected.values()))
    for flags, words in (
        ("--classes 41-43 --threshold 0.5", "50%"),
        ("--classes 4142 --threshold 1", "4142"),
        ("--classes 11 --threshold 1", "NoData"),
        ("--classes 81 --nodata 81 --threshold 1", "NoData"),
        ("--classes 81 --as-values --threshold 1", "not both"),
    ):
        assert words in run(f"habitat in.tif no.tif --radius 2 {flags}", status=2).stderr


def test_the_codes_of_classes_are_not_summed(run, rasterio):
    write(rasterio, "in.tif", COVER)
    with rasterio.open("in.tif", "r+") as file:
        file.write_colormap(1, {41: (0, 120, 0, 255)})
    line = "habitat in.tif marks.tif --radius 1 --threshold 200"
    assert "--classes" in run(line, status=2).stderr
    run(f"{line} --as-values")
    run("habitat marks.tif cores.tif --radius 1 --threshold 100%")
    with rasterio.open("cores.tif") as file:
        assert_array_equal(file.read(1), habitat(habitat(COVER, 1, 200), 1, "100%"))


def test_habitat_takes_every_time_step(run, rasterio, data):
    path = data / "netcdf/bcsd_obs_1999.nc"
    run("habitat @0 out.tif --variable tas --radius 2 --threshold 150", path)
    with rasterio.open(f'NETCDF:"{path}":tas') as source, rasterio.open("out.tif") as marks:
        assert marks.count == 12
        assert_array_equal(marks.read(), habitat(source.read(masked=True), 2, 150).data)
