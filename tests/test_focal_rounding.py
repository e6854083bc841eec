"""Results in integer types, percentiles that are cells, and the value beyond a border."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage

from vicinal import circle, focal, gaussian, rectangle

RNG = np.random.default_rng(9)
A = RNG.integers(0, 256, (23, 37), np.uint8)


@pytest.mark.parametrize("dtype", ["same", "i1", "u2", "i4", "i8"])
@pytest.mark.parametrize("stat", ["sum", "mean", "median", "std", "max", "count"])
def test_a_result_is_rounded_to_even_and_saturates(device, stat, dtype):
    kind = np.dtype(A.dtype if dtype == "same" else dtype)
    exact = focal(A, stat, rectangle(3, 3), dtype="float64")
    expected = np.clip(np.rint(exact), np.iinfo(kind).min, np.iinfo(kind).max).astype(kind)
    assert_array_equal(
        focal(A, stat, rectangle(3, 3), dtype=dtype, device=device), expected, strict=True
    )


def test_a_blur_keeps_its_type(device):
    expected = np.rint(focal(A, "mean", gaussian(1.5), dtype="float64")).astype("u1")
    assert_array_equal(
        focal(A, "mean", gaussian(1.5), dtype="same", device=device), expected, strict=True
    )


def test_no_rounded_cell_becomes_missing(device):
    a = np.uint8([[4, 6, 4, 6, 5, 5, 9]])
    found = focal(a, "mean", rectangle(1, 3), dtype="i2", nodata=5, device=device)
    assert found.tolist() == [[5, 5, 5, 5, None, None, 9]]


@pytest.mark.parametrize("dtype", ["u1", "i2", "f4", "i8"])
@pytest.mark.parametrize("percent", [0, 10, 50, 75, 99.9, 100])
def test_a_percentile_may_be_a_cell_as_in_scipy(device, dtype, percent):
    a, footprint = A.astype(dtype), np.array([[1, 1, 0], [1, 1, 1], [0, 1, 0]], bool)
    found = focal(a, f"p{percent}", footprint, interpolate=False, border="reflect", device=device)
    assert_array_equal(
        found, ndimage.percentile_filter(a, percent, footprint=footprint), strict=True
    )


@pytest.mark.parametrize("dtype", ["u1", "f8"])
@pytest.mark.parametrize("stat", ["sum", "mean", "min", "median", "var"])
def test_the_value_beyond_a_constant_border(device, stat, dtype):
    a = A.astype(dtype)
    expected = focal(np.pad(a, 3, constant_values=77), stat, circle(3))[3:-3, 3:-3]
    assert_array_equal(
        focal(a, stat, circle(3), border="constant", cval=77, device=device), expected
    )


def test_a_value_that_cannot_apply_is_refused():
    with pytest.raises(ValueError, match="cval"):
        focal(A, "max", circle(1), cval=3)
    with pytest.raises(ValueError, match="cval"):
        focal(A, "max", circle(1), border="constant", cval=300)


def test_the_command(run):
    np.save("in.npy", A)
    run("focal in.npy a.npy --stat mean --size 3x3 --dtype same --border constant --cval 9")
    blurred = ndimage.uniform_filter(A * 1.0, 3, mode="constant", cval=9)
    assert_array_equal(np.load("a.npy"), np.rint(blurred).astype("u1"), strict=True)
    run("focal in.npy b.npy --stat p30 --size 5x5 --no-interpolate --border reflect")
    assert_array_equal(np.load("b.npy"), ndimage.percentile_filter(A, 30, 5), strict=True)
