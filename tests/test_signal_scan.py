"""Scan conversion, against SciPy's interpolation, exact means over boxes, and geometry."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from vicinal import scan_convert, scan_grid


def test_coarse_samples_are_interpolated(device):
    image = np.random.default_rng(1).random((2, 11, 41))
    found = scan_convert(image, 0.05, line_spacing=0.2, device=device)
    assert found.shape == (2, 41, 41)
    rows, cols = np.mgrid[:41, :41]
    assert_allclose(found[1], ndimage.map_coordinates(image[1], [cols / 4, rows], order=1))
    same = scan_convert(image[0].T, 0.05, line_spacing=0.2, axis=0, device=device)
    assert_array_equal(same, found[0])


def shares(centers, width, count):
    """Of each box, the part that lies in each unit cell."""
    overlaps = np.diff(
        np.clip(np.arange(count + 1) - 0.5 - centers[:, None], -width / 2, width / 2)
    )
    return overlaps / overlaps.sum(axis=1, keepdims=True)


@pytest.mark.parametrize(("line_spacing", "pixel"), [(1, 3), (1, 2), (7, 2.6), (0.3, 0.8), (2, 50)])
def test_a_pixel_is_the_mean_of_what_lies_under_it(device, line_spacing, pixel):
    image = np.random.default_rng(1).integers(0, 256, (31, 100), "u1")
    probe = {"line_spacing": line_spacing, "pixel": pixel}
    grid = scan_grid(image.shape, 1, **probe)
    down = shares(grid.depth, max(pixel, 1), 100)
    aside = shares(grid.lateral / line_spacing + 15, max(pixel / line_spacing, 1), 31)
    expected = down @ image.T @ aside.T
    assert_allclose(scan_convert(image / 1, 1, device=device, **probe), expected, rtol=1e-9)
    assert_allclose(scan_convert(image, 1, device=device, **probe), expected, atol=0.500001)
    assert (scan_convert(np.full((31, 100), 0.1), 1, device=device, **probe) == 0.1).all()


@pytest.mark.parametrize("probe", [{"line_spacing": 0.3}, {"angle": 20, "radius": 60}])
def test_an_echo_keeps_its_strength_as_it_moves(tuned, probe):
    frames = np.zeros((8, 128, 2048), "f4")
    frames[range(8), :, range(700, 708)] = 1
    pictures = scan_convert(frames, 0.01925, device=tuned, **probe)
    pixel = scan_grid(frames.shape, 0.01925, **probe).pixel
    assert_allclose(np.nansum(pictures[:, :, pictures.shape[2] // 2], 1), 0.01925 / pixel, 1e-4)


@pytest.mark.parametrize(("angle", "radius"), [(90, 0), (60, 40), (270, 5)])
def test_a_sector(device, angle, radius):
    lines, samples = np.mgrid[:17, :101].astype(float)
    probe = {"angle": angle, "radius": radius, "pixel": 1}
    line, sample = scan_convert(np.stack([lines, samples]), 1, device=device, **probe)
    grid = scan_grid(lines.shape, 1, **probe)
    x, z = np.meshgrid(grid.lateral, grid.depth)
    half, inside = math.radians(angle / 2), ~np.isnan(line)
    coarse = inside & (np.hypot(x, z) * half / 8 > 1)
    assert_allclose(line[coarse], (np.arctan2(x, z)[coarse] / half + 1) * 8, atol=1e-5)
    assert_allclose(sample[inside], np.hypot(x, z)[inside] - radius, atol=1e-5)
    assert_allclose(inside.sum(), half * ((radius + 100) ** 2 - radius**2), rtol=0.02)


def test_lines_that_crowd_near_the_apex_are_averaged(device):
    stripes = np.tile(np.arange(512.0)[:, None] % 2, 40)
    assert np.nanmax(abs(scan_convert(stripes, 1, angle=90, device=device) - 0.5)) < 0.1


@pytest.mark.parametrize(
    ("dtype", "fill", "outside"),
    [("f4", None, np.nan), ("f8", -1, -1), ("u1", None, 0), ("u1", 255, 255)],
)
def test_the_fill(device, dtype, fill, outside):
    picture = scan_convert(np.full((9, 30), 7, dtype), 1, angle=60, fill=fill, device=device)
    assert_array_equal(picture[0, 0], outside)
    assert_array_equal(np.unique(picture), np.unique([7, outside]))


@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_missing_samples_stay_missing(device, dtype):
    image = np.array([[1, 0, 1], [1, 99, 1], [1, 1, 1]], dtype)
    masked = np.ma.masked_equal(image, 99)
    assert scan_convert(masked, 1, line_spacing=1, device=device).tolist() == masked.T.tolist()
    found = scan_convert(image, 1, line_spacing=1, nodata=99, fill=5, device=device)
    assert_array_equal(found, np.where(image == 99, 5 if dtype == "u1" else np.nan, image).T)


def test_a_data_array_has_its_place_as_coordinates():
    xr = pytest.importorskip("xarray")
    lines = xr.DataArray(np.ones((2, 5, 9)), dims=("frame", "line", "sample"))
    for same in (lines, lines.chunk()):
        picture = scan_convert(same, 0.5, line_spacing=1)
        assert picture.dims == ("frame", "depth", "lateral")
        assert_allclose(picture.depth, np.linspace(0, 4, 9))
        assert_allclose(picture.lateral, np.linspace(-2, 2, 9))


@pytest.mark.parametrize("dtype", ["uint8", "float32", "float64"])
def test_frames_keep_their_bits_as_the_probe_changes(dtype):
    """The CPU keeps a map of the pixels from one frame to the next, if the budget allows."""
    frames = (np.random.default_rng(5).random((3, 64, 600)) * 255).astype(dtype)
    sector = {"angle": 80, "pixel": 2.7}
    changes = [{}, {}, {"angle": 81}, {"radius": 0.5}, {"pixel": 1}, {"pixel": 14}, {"angle": 360}]
    for change in [*changes, {"memory": "1M"}, {"fill": 9}, {"nodata": 7}]:
        probe = {"sample_spacing": 1} | sector | change
        expected = scan_convert(frames, **probe, device="reference")
        found = scan_convert(frames, **probe, device="cpu")
        assert_array_equal(found, expected)
