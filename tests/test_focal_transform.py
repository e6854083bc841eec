"""Windows with long outlines, which the CPU sums by a number-theoretic transform."""

import math

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage

import vicinal
from vicinal import focal

SHAPE = (300, 500)
SCATTERED = np.random.default_rng(1).random((45, 61)) < 0.5
SPOTS = [(0, 0), (0, 499), (1, 250), (150, 3), (171, 310), (299, 0), (299, 499)]


def transformed(call, *arguments, **options):
    found = call(*arguments, **options, device="cpu")
    assert "window_transform" in vicinal.last_call().kernel
    return found


def window_of(cells, y, x, window=SCATTERED):
    rows, cols = window.shape
    padded = np.pad(cells, ((rows // 2,) * 2, (cols // 2,) * 2), "reflect")
    return padded[y : y + rows, x : x + cols][window]


@pytest.mark.parametrize("memory", [None, "3M"])
@pytest.mark.parametrize("dtype", ["int16", "uint16", "int32", "uint32"])
def test_sums_of_integers_equal_scipys(dtype, memory):
    limits = np.iinfo(dtype)
    cells = np.random.default_rng(2).integers(limits.min, limits.max, SHAPE, dtype, endpoint=True)
    cells[100:200], cells[200:] = limits.max, limits.min
    expected = ndimage.correlate(cells.astype(float), SCATTERED, mode="wrap")
    options = {"border": "wrap", "memory": memory, "threads": 2}
    assert_array_equal(transformed(focal, cells, "sum", SCATTERED, **options), expected)


@pytest.mark.parametrize("bits", [17, 18, 19, 36, 38])
def test_the_greatest_change_from_row_to_row(bits):
    """Every cell that enters is the greatest, and every one that leaves is the least."""
    comb = np.tile(np.arange(45)[:, None] % 2 == 0, (1, 61)) & SCATTERED
    cells = np.where(np.indices(SHAPE)[0] % 2, 2**bits - 1, -(2**bits))
    expected = ndimage.correlate(cells.astype(float), comb, mode="mirror")
    assert_array_equal(transformed(focal, cells, "sum", comb, border="mirror"), expected)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_sums_of_floats_are_exact(dtype):
    rng = np.random.default_rng(3)
    cells = (rng.lognormal(0, 3, SHAPE) * rng.choice([-1, 1], SHAPE)).astype(dtype)
    cells[171, 311] = np.nan
    options = {"border": "mirror", "dtype": "float64", "verify": True}
    found = transformed(focal, cells, "sum", SCATTERED, **options)
    for y, x in SPOTS:
        assert found[y, x] == math.fsum(np.nan_to_num(window_of(cells, y, x)))


@pytest.mark.parametrize("stat", ["mean", "count", "std", "edge_density"])
def test_statistics_with_missing_cells_equal_the_reference(stat):
    cells = np.random.default_rng(4).integers(0, 4, (90, 150), np.int32)
    options = {"nodata": 3, "min_valid": "30%"}
    expected = focal(cells, stat, SCATTERED, device="reference", **options)
    assert_array_equal(transformed(focal, cells, stat, SCATTERED, **options), expected)


def test_a_large_circle_over_several_tiles():
    cells = np.random.default_rng(5).integers(-500, 9000, (1500, 2500), np.int16)
    disc = np.hypot(*np.ogrid[-250:251, -250:251]) <= 250
    found = transformed(focal, cells, "sum", vicinal.circle(250), border="mirror", threads=2)
    for y, x in SPOTS:
        assert found[5 * y, 5 * x] == window_of(cells, 5 * y, 5 * x, disc).sum()
