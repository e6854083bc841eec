"""Results too large for a cache are stored past it on the CPU, a whole cache line at a time."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage

from vicinal import circle, focal, gaussian, rectangle

COLS = 2053  # each row starts elsewhere in a cache line
BYTES = 33 << 20
REACH = 4

pytestmark = pytest.mark.parametrize("device", ["avx2", "avx512"], indirect=True)


def raster(dtype, result_type):
    rows = BYTES // (COLS * np.dtype(result_type).itemsize)
    return np.random.default_rng(0).integers(0, 200, (rows, COLS), np.uint8).astype(dtype)


def in_halves(a, *arguments, **options):
    """Each half's results are few enough to go through the cache."""
    middle = len(a) // 2
    top = focal(a[: middle + REACH], *arguments, **options)[:middle]
    bottom = focal(a[middle - REACH :], *arguments, **options)[REACH:]
    return np.concatenate([top, bottom])


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.float64])
def test_maximum_equals_scipys(device, dtype):
    a = raster(dtype, dtype)
    assert_array_equal(
        focal(a, "max", rectangle(5, 9), border="nearest", device=device),
        ndimage.maximum_filter(a, (5, 9), mode="nearest"),
    )


@pytest.mark.parametrize("border", ["shrink", "skip"])
@pytest.mark.parametrize(
    ("stat", "window", "dtype"),
    [
        ("min", circle(REACH), np.float32),
        ("range", circle(REACH), np.float32),
        ("sum", circle(REACH), np.float32),
        ("mean", circle(REACH), np.uint8),
        ("std", circle(REACH), np.float32),
        ("fraction", circle(REACH), np.uint8),
        ("mean", gaussian(1), np.float32),
        ("mean", gaussian(1), np.float64),
    ],
)
def test_whole_equals_its_halves(device, stat, window, dtype, border):
    options = {"nodata": 7, "border": border, "device": device}
    options |= {"classes": range(8, 58)} if stat == "fraction" else {}
    result_type = focal(np.ones((9, 9), dtype), stat, window, **options).dtype
    a = raster(dtype, result_type)
    a[100:-100][a[100:-100] == 7] = 8  # leaves most tiles without NoData
    assert_array_equal(focal(a, stat, window, **options), in_halves(a, stat, window, **options))


@pytest.mark.parametrize("offset", [1, 4, 63])
def test_bytes_around_an_unaligned_result_stay(device, offset):
    a = raster(np.float32, np.float32)
    memory = np.full((len(a), 4 * COLS + 64), 0xA5, np.uint8)
    out = memory[:, offset : offset + 4 * COLS].view(np.float32)
    focal(a, "sum", circle(REACH), out=out, device=device)
    assert_array_equal(out, in_halves(a, "sum", circle(REACH), device=device))
    assert (memory[:, :offset] == 0xA5).all()
    assert (memory[:, offset + 4 * COLS :] == 0xA5).all()
