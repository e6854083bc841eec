"""Morphology, against SciPy's with a neutral border."""

import numpy as np
import pytest
from scipy import ndimage

import vicinal

RNG = np.random.default_rng(1)
Y, X = np.mgrid[-7:8, -7:8]
LOPSIDED = RNG.random((5, 7)) < 0.4
LOPSIDED[2, 3] = True
WINDOWS = {
    "circle": (vicinal.circle(7), X**2 + Y**2 <= 49),
    "rectangle": (vicinal.rectangle(3, 15), abs(Y) <= 1),
    "wedge": (vicinal.wedge(7, 0, 90), (X**2 + Y**2 <= 49) & (X >= 0) & (Y <= 0)),
    "ring": (vicinal.annulus(5, 7), (X**2 + Y**2 <= 49) & (X**2 + Y**2 > 25)),
    "lopsided": (LOPSIDED, LOPSIDED),
    "shift": (np.array([[0, 0, 1]]), np.array([[0, 0, 1]], bool)),
}


def expected(cells, footprint, low, high):
    def erode(a):
        return ndimage.grey_erosion(a, footprint=footprint, mode="constant", cval=high)

    def dilate(a):
        return ndimage.grey_dilation(a, footprint=footprint, mode="constant", cval=low)

    return {
        vicinal.erode: erode(cells),
        vicinal.dilate: dilate(cells),
        vicinal.opening: dilate(erode(cells)),
        vicinal.closing: erode(dilate(cells)),
    }


@pytest.mark.parametrize("name", WINDOWS)
def test_gray_images_equal_scipy_s(device, name):
    window, footprint = WINDOWS[name]
    noise = np.random.default_rng(2).normal(0, 100, (30, 70))
    for dtype, low, high in [("int16", -32768, 32767), ("float32", -np.inf, np.inf)]:
        for function, wanted in expected(noise.astype(dtype), footprint, low, high).items():
            found = function(noise.astype(dtype), window, device=device)
            assert (type(found), found.dtype) == (np.ndarray, dtype)
            assert np.array_equal(found, wanted), function


@pytest.mark.parametrize("name", WINDOWS)
def test_masks_equal_scipy_s_binary_operations(tuned, name):
    window, footprint = WINDOWS[name]
    mask = ndimage.gaussian_filter(np.random.default_rng(3).normal(size=(300, 1100)), 9) > 0
    eroded = ndimage.binary_erosion(mask, footprint, border_value=1)
    opened = ndimage.binary_dilation(eroded, footprint)
    assert np.array_equal(vicinal.erode(mask, window, device=tuned), eroded)
    found = vicinal.opening(mask, window, device=tuned)
    assert found.dtype == bool
    assert np.array_equal(found, opened)
    assert np.array_equal(vicinal.opening(mask * np.uint8(255), window, device=tuned), 255 * opened)


@pytest.mark.parametrize("name", ["circle", "ring"])
def test_missing_cells_are_left_out_and_stay_missing(device, name):
    window, footprint = WINDOWS[name]
    rng = np.random.default_rng(4)
    cells = rng.integers(1, 200, (25, 30), np.uint8)
    holes = rng.random(cells.shape) < 0.2
    eroded = expected(np.where(holes, 255, cells), footprint, 0, 255)[vicinal.erode]
    wanted = expected(np.where(holes, 0, eroded), footprint, 0, 255)[vicinal.dilate]
    inputs = [(np.where(holes, 222, cells), 222), (np.ma.array(cells, mask=holes), None)]
    for marked, nodata in inputs:
        found = vicinal.opening(marked, window, nodata=nodata, device=device)
        assert np.array_equal(found.mask, holes)
        assert np.array_equal(found.compressed(), wanted[~holes])
    found = vicinal.opening(np.where(holes, np.nan, cells), window, device=device)
    assert np.array_equal(found, np.where(holes, np.nan, wanted), equal_nan=True)


def test_east_and_west_join(device):
    cells = np.random.default_rng(5).random((20, 40))
    found = vicinal.closing(cells, LOPSIDED, wrap_x=True, device=device)
    wanted = vicinal.closing(np.tile(cells, 3), LOPSIDED)[:, 40:80]
    assert np.array_equal(found, wanted)


def test_weights_are_refused():
    with pytest.raises(ValueError, match="without weights"):
        vicinal.erode(np.ones((5, 5)), np.full((3, 3), 0.5))
