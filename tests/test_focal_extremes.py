import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage

from vicinal import circle, focal, rectangle

THREE = rectangle(3, 3)
TYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "i8", "f4", "f8"]


def disc(radius):
    y, x = np.mgrid[-radius : radius + 1, -radius : radius + 1]
    return x * x + y * y <= radius * radius


def noise(shape, dtype):
    return np.random.default_rng(1).normal(0, 1e6, shape).astype("i8").astype(dtype)


@pytest.mark.parametrize("dtype", TYPES)
def test_equals_scipy(device, dtype):
    a = noise((23, 41), dtype)
    high = ndimage.maximum_filter(a, footprint=disc(4), mode="mirror")
    low = ndimage.minimum_filter(a, footprint=disc(4), mode="mirror")
    found = focal(a, ["min", "max", "range"], circle(4), border="mirror", device=device)
    assert found["min"].dtype == found["max"].dtype == a.dtype
    assert_array_equal(found["max"], high)
    assert_array_equal(found["min"], low)
    assert_array_equal(found["range"], high.astype("f8") - low)


@pytest.mark.parametrize("window", [disc(20), disc(90), np.ones((301, 171), bool)])
@pytest.mark.parametrize("dtype", ["u1", "f4", "f8"])
def test_large_windows_equal_opencv(tuned, window, dtype):
    cv2 = pytest.importorskip("cv2")
    a = noise((330, 270), dtype)
    for memory in (None, "64K"):
        found = focal(a, "max", window, memory=memory, device=tuned)
        assert_array_equal(found, cv2.dilate(a, window.view("u1")))


def test_values_stay_themselves(device):
    assert focal(np.int32([16777217, 3]), "max", THREE, device=device)[1] == 16777217
    assert focal(np.uint64([2**64 - 1, 2**64 - 2]), "min", THREE, device=device)[0] == 2**64 - 2
    assert (focal(np.ones((5, 5)), "min", circle(2), device=device) == 1).all()
    assert not np.signbit(focal([-0.0, -0.0], "min", THREE, device=device)).any()


def test_invalid_cells_are_left_out(device):
    a = np.int16([-32768, 9, 9, 9, 4, 7])
    assert_array_equal(focal(a, "max", THREE, nodata=9, device=device), [-32768, 9, 9, 9, 7, 7])
    assert_array_equal(
        focal(a, "max", THREE, nodata=9, fill=True, device=device), [-32768, -32768, 9, 4, 7, 7]
    )
    assert_array_equal(
        focal(a, "min", THREE, nodata=9, min_valid=2, device=device), [9, 9, 9, 9, 4, 4]
    )


def test_a_missing_integer_is_masked(device):
    found = focal(np.uint8([1, 2, 3]), "max", THREE, min_valid=3, device=device)
    assert found.tolist() == [None, 3, None]


@pytest.mark.parametrize("dtype", ["int64", "uint64"])
def test_long_integers_round_to_floats_as_in_numpy(tuned, dtype):
    rng = np.random.default_rng(0)
    a = rng.integers(0, 1 << 64, (40, 90), np.uint64).astype(dtype)
    a >>= rng.integers(0, 16, a.shape).astype(dtype)
    assert_array_equal(
        focal(a, "median", rectangle(1, 1), dtype="f8", device=tuned), a.astype("f8")
    )
