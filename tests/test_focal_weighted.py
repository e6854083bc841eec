import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from vicinal import exponential, focal, gaussian

BINOMIAL = np.outer([1, 2, 1], [1, 2, 1])
LAPLACIAN = np.array([[0, 1, 0], [1, -4, 1], [0, 1, 0]])
BORDERS = ["constant", "nearest", "reflect", "mirror", "wrap"]


def noise(shape, dtype=np.float64):
    return (np.random.default_rng(3).random(shape) * 100).astype(dtype)


def test_mean_leaves_out_invalid_cells(device):
    a = [[1, np.nan, 1], [1, 0, 1], [1, 1, 1]]
    found = focal(a, "mean", BINOMIAL, device=device)
    assert found[1, 1] == 10 / 14
    assert np.isnan(found[0, 1])
    assert focal(a, "mean", BINOMIAL, fill=True, device=device)[0, 1] == 6 / 8


def test_laplacian(device):
    y, x = np.mgrid[:6, :7]
    found = focal(x * x + y * y, "sum", LAPLACIAN, border="skip", device=device)
    assert_array_equal(found, np.pad(np.full((4, 5), 4.0), 1, constant_values=np.nan))


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.float64])
def test_negative_weights_mirror_the_border(device, dtype):
    assert not focal(np.full((5, 6), 100, dtype), "sum", LAPLACIAN, device=device).any()
    a = noise((19, 70), np.uint8).astype(dtype)
    expected = ndimage.laplace(a, float, mode="mirror")
    assert_array_equal(focal(a, "sum", LAPLACIAN, device=device), expected)
    assert focal(a, "count", LAPLACIAN, device=device)[0, 0] == 3


@pytest.mark.parametrize(("border", "mode"), [(None, "mirror"), ("shrink", "constant")])
@pytest.mark.parametrize("stat", ["sum", "mean"])
def test_negative_weights_need_all_their_cells(device, stat, border, mode):
    weights = np.array([[-1, 0, 0], [0, 0, 0], [0, 2, 3]])
    a = noise((70, 150)).round()
    a[a < 3] = np.nan
    expected = ndimage.correlate(a, weights, mode=mode, cval=np.nan) / (4 if stat == "mean" else 1)
    options = {"border": border, "min_valid": 0, "device": device}
    assert_array_equal(focal(a, stat, weights, fill=True, **options), expected)
    assert_array_equal(focal(a, stat, weights, **options), expected + 0 * a)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_weight_of_zero_is_no_cell(device, dtype):
    a = np.ones((7, 7), dtype)
    a[3, 3] = np.inf
    found = focal(a, "sum", LAPLACIAN, border="nearest", device=device)
    assert_array_equal(
        found, np.pad([[0, np.inf, 0], [np.inf, -np.inf, np.inf], [0, np.inf, 0]], 2)
    )
    counted = focal(np.ones((3, 3), dtype), "sum", LAPLACIAN, border="shrink", device=device)
    assert_array_equal(np.isnan(counted), np.pad([[False]], 1, constant_values=True))


def test_infinity_stays_within_a_gaussian(device):
    a = np.ones((21, 21), np.float32)
    a[10, 10] = np.inf
    expected = np.pad(np.full((9, 9), np.inf), 6, constant_values=1)
    assert_array_equal(focal(a, "mean", gaussian(1), device=device), expected)


def test_wrapped_cell_counts_once_at_its_nearest_offset(device):
    weights = np.array([[1e6, 1000, 100, 1, 10, 0, 1e5]])
    found = focal([[1.0, 0, 0, 0]], "sum", weights, wrap_x=True, device=device)
    assert_array_equal(found, [[1, 100, 1000, 10]])


def test_weights_beyond_float32(device):
    found = focal(np.float32([1, 3]), "mean", np.full((1, 3), 1e-60), device=device)
    assert_array_equal(found, [2, 2])


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize(("dtype", "rtol"), [(np.float32, 1e-6), (np.int16, 1e-14)])
def test_equals_scipy(device, border, dtype, rtol):
    a = noise((19, 70), dtype)
    weights = noise((5, 11))
    assert_allclose(
        focal(a, "sum", weights, border=border, device=device),
        ndimage.correlate(a, weights, float, mode=border),
        rtol=rtol,
    )
    assert_allclose(
        focal(a, "mean", gaussian(1.5), border=border, device=device),
        ndimage.gaussian_filter(a, 1.5, output=float, mode=border),
        rtol=rtol,
    )


@pytest.mark.parametrize("sigma", [5, 70])
def test_gaussian_over_holes(tuned, sigma):
    a = noise((130, 300))
    valid = a > 10
    sums, weights = (
        ndimage.gaussian_filter(part, sigma, mode="constant") for part in (a * valid, valid * 1.0)
    )
    found = focal(np.where(valid, a, np.nan), "mean", gaussian(sigma), fill=True, device=tuned)
    assert_allclose(found, sums / weights, rtol=1e-13)


@pytest.mark.parametrize("scale", [2, 60])
def test_exponential_of_one_cell(tuned, scale):
    a = np.zeros((90, 400))
    a[40, 30] = 1
    distance = np.hypot(*np.ogrid[-40:50, -30:370])
    expected = np.exp(-distance / scale) * (distance <= 8 * scale)
    if scale > 2:
        a, expected = a[35:45], expected[35:45]
    assert_allclose(focal(a, "sum", exponential(scale), device=tuned), expected, rtol=1e-14)
