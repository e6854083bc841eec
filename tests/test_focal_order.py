"""Quantiles, modes, variety and Shannon's index, against NumPy, SciPy and OpenCV."""

import functools

import cv2
import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage, signal, stats

from vicinal import circle, focal, last_call, rectangle

SQUARE = rectangle(3, 3)
STATS = ["median", "p90", "p2.5", "majority", "minority", "variety", "shannon"]


def disc(radius):
    y, x = np.ogrid[-radius : radius + 1, -radius : radius + 1]
    return y * y + x * x <= radius * radius


def by_numpy(cells):
    values, counts = np.unique(cells, return_counts=True)
    quantiles = np.percentile(cells, [50, 90, 2.5])
    modes = values[[counts.argmax(), counts.argmin()]]
    return [*quantiles, *modes, len(values), stats.entropy(counts)]


KINDS = {
    "classes": lambda rng, shape: rng.choice([11, 41, 42, 90], shape).astype("u1"),
    "bytes": lambda rng, shape: rng.integers(-128, 128, shape).astype("i1"),
    "heights": lambda rng, shape: rng.normal(0, 9, shape).cumsum(1).astype("i2"),
    "float classes": lambda rng, shape: rng.choice([-0.0, 0.0, 0.1, 3.0], shape),
    "floats": lambda rng, shape: rng.normal(size=shape).astype("f4"),
    "doubles": lambda rng, shape: rng.normal(size=shape),
}


@functools.cache
def case(kind, radius):
    rng = np.random.default_rng(radius)
    a = np.ma.MaskedArray(KINDS[kind](rng, (19, 37)), rng.random((19, 37)) < 0.1)
    padded = np.pad(a.astype(float).filled(np.nan), radius, constant_values=np.nan)
    windows = sliding_window_view(padded, (2 * radius + 1,) * 2)[..., disc(radius)]
    return a, np.array([by_numpy(w[~np.isnan(w)]) for w in windows[~a.mask]])


@pytest.mark.parametrize("radius", [1, 3, 5, 9])
@pytest.mark.parametrize("kind", KINDS)
def test_every_statistic_equals_numpy(kind, radius, device):
    a, expected = case(kind, radius)
    found = focal(a, STATS, circle(radius), dtype="float64", device=device)
    for i, stat in enumerate(STATS):
        assert_array_equal(found[stat].mask, a.mask)
        assert_allclose(found[stat].compressed(), expected[:, i], 1e-13, 1e-13, err_msg=stat)


def test_small_cases(device):
    def center(cells, stat, window=SQUARE, **options):
        cells = np.array(cells)
        return focal(cells, stat, window, device=device, **options)[
            cells.shape[0] // 2, cells.shape[1] // 2
        ]

    assert center([[1, 2], [3, 10]], "median") == 2.5
    assert center([[5, 5, 2], [2, 9, 7], [8, 1, 6]], "majority") == 2
    assert center([[5, 5, 2], [2, 9, 7], [1, 1, 8]], "minority") == 7
    assert center(np.arange(49).reshape(7, 7), "variety", rectangle(7, 7)) == 49
    assert center(np.ones((3, 3)), "shannon") == 0
    assert center([[0.0, -0.0, 1.0]], "variety") == 2
    assert center([[np.inf, np.inf, 1.0]], "median") == np.inf
    assert center([[2**63 - 1, 2**63 - 1, 2**63 - 2]], "minority") == 2**63 - 2
    assert center([[True, False, True]], "majority")
    assert center(np.uint32([[2**32 - 1, 7, 2**32 - 1]]), "majority") == 2**32 - 1


def test_an_integer_mode_is_masked_where_it_has_no_result(device):
    a = np.arange(12, dtype=np.int16).reshape(3, 4)
    assert focal(a, "majority", SQUARE, min_valid=4, device=device).dtype == np.int16
    assert focal(a, "majority", SQUARE, min_valid=5, nodata=-9, device=device).data[0, 0] == -9
    found = focal(a, "majority", SQUARE, min_valid=5, device=device)
    assert np.argwhere(found.mask).tolist() == [[0, 0], [0, 3], [2, 0], [2, 3]]


@pytest.mark.parametrize("side", [3, 5, 15, 41, 201])
@pytest.mark.parametrize("smoothing", [0, 3])
def test_median_of_bytes_equals_opencv(side, smoothing, tuned):
    noise = ndimage.gaussian_filter(np.random.default_rng(side).normal(size=(300, 400)), smoothing)
    a = (noise * (60 / noise.std()) + 128).clip(0, 255).astype(np.uint8)
    found = focal(a, "median", rectangle(side, side), border="nearest", device=tuned)
    assert_array_equal(found, cv2.medianBlur(a, side))


@pytest.mark.parametrize("border", ["reflect", "mirror", "wrap", "constant"])
@pytest.mark.parametrize(
    ("radius", "kernel"),
    [(2, "order_network"), (4, None), (5, None), (6, None), (7, None), (8, None)],
)
def test_median_of_floats_equals_scipy(radius, kernel, border, tuned):
    a = np.random.default_rng(0).lognormal(0, 3, (111, 171)).astype(np.float32)
    found = focal(a, "median", circle(radius), border=border, device=tuned)
    assert kernel in (None, last_call().kernel)
    assert_array_equal(found, ndimage.median_filter(a, footprint=disc(radius), mode=border))


@pytest.mark.parametrize("dtype", ["u1", "i2", "f4", "f8"])
@pytest.mark.parametrize("stat", STATS[1:])
def test_large_tiles_agree_with_the_reference(stat, dtype, tuned):
    rng = np.random.default_rng(1)
    a = rng.normal(0, 30, (2, 300, 330)).cumsum(2).astype(dtype.replace("u1", "i2")).astype(dtype)
    a[0, :150] = a[0, :150] // 32
    focal(a, stat, circle(20), nodata=3, fill=True, device=tuned, verify=True)
    assert last_call().verified > 500


@pytest.mark.parametrize("classes", [[0, 1, 2, 3, 4], [2, 2, 2, 2, 2, 2, 2, 2, 2, 0, 1, 3, 4]])
def test_windows_of_more_cells_than_16_bits_count(classes, tuned):
    a = np.random.default_rng(2).choice(np.uint8(classes), (420, 450))
    window = disc(180).astype(float)
    counts = np.rint([signal.fftconvolve(a == value, window, "same") for value in range(4)])
    up_to = counts.cumsum(0)
    middles = [(up_to <= rank((up_to[-1] - 1) / 2)).sum(0) for rank in (np.floor, np.ceil)]
    expected = {
        "majority": counts.argmax(0),
        "minority": counts.argmin(0),
        "median": np.mean(middles, 0),
        "shannon": stats.entropy(counts),
    }
    for stat, right in expected.items():
        found = focal(a, stat, circle(180), nodata=4, fill=True, device=tuned)
        assert_allclose(found, right, rtol=1e-5, err_msg=stat)
