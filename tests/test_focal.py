import math
from fractions import Fraction

import numpy as np
import oracle
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage, signal

import vicinal
from vicinal import circle, focal, rectangle

THREE = rectangle(3, 3)


def test_sum_of_ones_shrinks_at_the_edges(device):
    assert_array_equal(
        focal(np.ones((3, 3)), "sum", THREE, device=device), [[4, 6, 4], [6, 9, 6], [4, 6, 4]]
    )


def test_mean_of_ones_is_one(device):
    assert (focal(np.ones((17, 17)), "mean", rectangle(15, 15), device=device) == 1).all()


def test_window_far_larger_than_the_raster(device):
    assert (focal([[1, 2], [3, 10]], "sum", circle(167), device=device) == 16).all()
    assert (focal([[1, 2], [3, 10]], "sum", circle(1e6), device=device) == 16).all()


def test_fill(device):
    a = [1, np.nan, 3]
    assert_array_equal(focal(a, "mean", THREE, fill=True, device=device), [1, 2, 3])
    assert_array_equal(focal(a, "mean", THREE, device=device), a)
    assert_array_equal(focal(a, "count", THREE, device=device), [1, 0, 1])


@pytest.mark.parametrize(
    ("radius", "cell_size", "cells"),
    [
        (15, None, 709),
        (20, None, 1257),
        (500, (30, 30), 877),
        ("500m", 30, 877),
        ("0.5 km", 30, 877),
        ("100ft", 30.48, 5),
        (0.3, (0.1, 0.1), 29),
        (4, (1, 2), 25),
        (0, None, 1),
    ],
)
def test_cells_in_a_circle(device, radius, cell_size, cells):
    counts = focal(np.ones((43, 43)), "count", circle(radius), cell_size=cell_size, device=device)
    assert counts.dtype == np.uint32
    assert counts[21, 21] == cells


def test_cell_size_is_height_then_width(device):
    spot = np.zeros((11, 11))
    spot[5, 5] = 1
    sums = focal(spot, "sum", circle(4), cell_size=(1, 2), device=device)
    assert (sums[:, 5].sum(), sums[5].sum()) == (9, 5)


@pytest.mark.parametrize("dtype", oracle.TYPES[1:9])
def test_integers_near_their_limits_do_not_wrap(device, dtype):
    limits = np.iinfo(dtype)
    choices = np.array([limits.max, limits.max - 1, limits.min, limits.min + 1], dtype)
    a = np.random.default_rng(0).choice(choices, (12, 15), p=[0.4, 0.4, 0.1, 0.1])
    expected = oracle.exact_sums(a, oracle.disc(2)).astype(float)
    assert_array_equal(focal(a, "sum", circle(2), device=device), expected)


def awkward_floats(kind, rng, shape):
    signs = rng.choice([-1.0, 1.0], shape)
    return {
        "full precision": rng.random(shape),
        "two limbs": rng.normal(size=shape),
        "three limbs": signs * rng.lognormal(0, 7, shape),
        "whole range": signs * np.ldexp(rng.random(shape), rng.integers(-1070, 1000, shape)),
        "cancelling": rng.choice([1e30, -1e30, 1e-30, 1.0, 0.0], shape),
        "subnormal": signs * rng.integers(0, 1000, shape) * 5e-324,
        "ties": signs * rng.choice([1.0, 2.0**-53, 2.0**-24, 2.0**-80, 2.0**-106, 0], shape),
    }[kind]


KINDS = ["full precision", "two limbs", "three limbs", "cancelling", "subnormal", "ties"]


@pytest.mark.parametrize("kind", [*KINDS, "whole range"])
@pytest.mark.parametrize("radius", [1, 4])
def test_float64_sums_are_fsum(device, kind, radius):
    a = awkward_floats(kind, np.random.default_rng(radius), (30, 70))
    found = focal(a, "sum", circle(radius), device=device)
    assert_array_equal(found, oracle.fsums(a, oracle.disc(radius)))


@pytest.mark.parametrize("kind", KINDS)
def test_float32_sums_are_rounded_once(device, kind):
    a = awkward_floats(kind, np.random.default_rng(3), (14, 40)).astype(np.float32)
    expected = np.vectorize(oracle.to_float32)(oracle.exact_sums(a, oracle.disc(1)))
    found = focal(a, "sum", circle(1), device=device)
    assert found.dtype == np.float32
    assert_array_equal(found, expected)


@pytest.mark.parametrize("kind", [*KINDS, "whole range"])
def test_means_are_within_an_ulp(device, kind):
    a = awkward_floats(kind, np.random.default_rng(4), (12, 30))
    counts = oracle.loop_sums(np.ones(a.shape, int), oracle.disc(2)).astype(object)
    exact = oracle.exact_sums(a, oracle.disc(2)) / counts
    found = focal(a, "mean", circle(2), device=device)
    for mean, truth in zip(found.flat, exact.flat, strict=True):
        assert abs(Fraction(mean) - truth) <= Fraction(math.ulp(float(truth)))


@pytest.mark.parametrize("value", [0.1, -1 / 3, 1.7e308, 5e-324, 1e-305, np.float32(0.1)])
def test_a_constant_has_itself_as_mean(device, value):
    assert (focal(np.full((20, 25), value), "mean", circle(7), device=device) == value).all()


def test_infinities_and_giants_stay_in_their_windows(device):
    a = np.full(13, 0.1)
    a[[1, 3, 9]] = np.inf, -np.inf, 1e30
    usual = math.fsum([0.1] * 3)
    expected = [np.inf, np.inf, np.nan, -np.inf, -np.inf, *[usual] * 3, *[1e30] * 3, usual, 0.2]
    assert_array_equal(focal(a, "sum", THREE, device=device), expected)
    assert focal([1.7e308] * 2, "sum", THREE, device=device)[0] == np.inf


def test_negative_zero_is_read_as_zero(device):
    assert not np.signbit(focal([-0.0, -0.0], "sum", THREE, device=device)).any()
    assert np.isnan(focal([-0.0, 1], "sum", THREE, nodata=0, device=device)[0])


@pytest.mark.parametrize("border", ["constant", "nearest", "reflect", "mirror", "wrap"])
@pytest.mark.parametrize("shape", [(1, 1), (4, 5), (37, 150)])
def test_borders_and_footprints_match_scipy(device, border, shape):
    rng = np.random.default_rng(5)
    a = rng.integers(-99, 99, shape).astype(np.int16)
    footprint = rng.random((7, 9)) < 0.6
    expected = ndimage.correlate(a.astype(float), footprint.astype(float), mode=border)
    assert_array_equal(focal(a, "sum", footprint, border=border, device=device), expected)
    means = focal(a, "mean", footprint, border=border, device=device)
    assert_array_equal(means, expected / footprint.sum())


def test_skip_gives_no_result_where_the_window_does_not_fit(device):
    expected = np.full((4, 7), np.nan)
    expected[1:-1, 2:-2] = 15
    found = focal(np.ones((4, 7)), "sum", rectangle(3, 5), border="skip", device=device)
    assert_array_equal(found, expected)


def test_wrap_x_counts_a_cell_once(device):
    row = [[1, 2, 4, 8]]
    assert_array_equal(focal(row, "sum", THREE, wrap_x=True, device=device), [[11, 7, 14, 13]])
    assert (focal(row, "sum", circle(9), wrap_x=True, device=device) == 15).all()
    ends = np.array([[1, 0, 0, 0, 1]], bool)
    assert_array_equal(focal(row, "sum", ends, wrap_x=True, device=device), [[4, 8, 1, 2]])


@pytest.mark.parametrize(("min_valid", "least"), [(1, 1), (7, 7), ("50%", 7), ("100%", 13)])
@pytest.mark.parametrize("fill", [False, True])
def test_min_valid(device, min_valid, least, fill):
    a = np.random.default_rng(6).choice([-9, 1, 2, 5], (20, 40))
    valid = a != -9
    counts = oracle.loop_sums(valid.astype(int), oracle.disc(2))
    kept = (counts >= least) & (valid | fill)
    options = {"nodata": -9, "min_valid": min_valid, "fill": fill, "device": device}
    found = focal(a, ["sum", "count"], circle(2), **options)
    assert_array_equal(found["count"], np.where(kept, counts, 0))
    sums = oracle.loop_sums(a * valid, oracle.disc(2))
    assert_array_equal(found["sum"], np.where(kept, sums, np.nan))


def test_a_window_that_meets_no_cell_gives_nodata(device):
    corners = np.zeros((9, 9), bool)
    corners[0, 0] = True
    assert np.isnan(focal(np.ones((2, 2)), "sum", corners, device=device)).all()


@pytest.mark.parametrize(
    ("dtype", "cells", "nodata", "invalid"),
    [
        ("i8", [2**63 - 1, 2**63 - 2], 2**63 - 1, [True, False]),
        ("u8", [2**64 - 1, 2**64 - 2], 2**64 - 1, [True, False]),
        ("u1", [241, 255], -9999, [False, False]),
        ("u1", [255, 1], -1, [False, False]),
        ("i1", [-128, 1], -128.0, [True, False]),
        ("i2", [1, 2], 1.5, [False, False]),
        ("f4", [0.1, 0.2], 0.1, [True, False]),
        ("f4", [np.finfo("f4").min, 1], -3.4028235e38, [True, False]),
    ],
)
def test_nodata_is_compared_in_the_arrays_type(device, dtype, cells, nodata, invalid):
    counts = focal(np.array(cells, dtype), "count", circle(0), nodata=nodata, device=device)
    assert_array_equal(counts == 0, invalid)


@pytest.mark.parametrize("radius", [20, 60, 300])
def test_large_windows_match_running_sums(tuned, radius):
    a = np.random.default_rng(radius).integers(-(2**40), 2**40, (330, 700))
    footprint = oracle.disc(radius)
    running = np.pad(oracle.padded(a, footprint).cumsum(1), ((0, 0), (1, 0)))
    expected = np.zeros_like(a)
    for dy in np.flatnonzero(footprint.any(1)):
        first, last = np.flatnonzero(footprint[dy])[[0, -1]]
        rows = running[dy : dy + 330]
        expected += rows[:, last + 1 : last + 701] - rows[:, first : first + 700]
    assert_array_equal(focal(a, "sum", circle(radius), device=tuned), expected)


def test_threads_and_memory_do_not_change_the_bits():
    a = np.random.default_rng(7).lognormal(0, 3, (400, 900))
    expected = focal(a, "mean", circle(11), threads=1)
    for options in [{"threads": 7}, {"memory": "200K"}, {"memory": 1, "verify": True}]:
        assert_array_equal(focal(a, "mean", circle(11), **options), expected)
    assert vicinal.last_call().verified > 1000


def test_dtype():
    a = np.ones((3, 3), np.float32)
    assert focal(a, "sum", THREE, dtype="float64").dtype == np.float64
    assert focal(a, "count", THREE, dtype=np.uint8).dtype == np.uint8
    assert focal(a, "sum", THREE, dtype=np.int32)[1].tolist() == [6, 9, 6]
    many = focal(a, "count", circle(20), dtype=np.uint8, border="wrap")
    assert (many == 255).all()


@pytest.mark.parametrize(
    ("make", "error", "words"),
    [
        (lambda: rectangle(4, 3), ValueError, "even side"),
        (lambda: focal([1], "sum", np.ones((3, 2), bool)), ValueError, "even side"),
        (lambda: focal([1], "sum", np.zeros((3, 3), bool)), ValueError, "window holds no cell"),
        (lambda: focal([1], "sum", np.ones(3, bool)), ValueError, "window must have 2 or 3 axes"),
        (lambda: focal([1], "max", np.full((3, 3), 0.5)), ValueError, "weights"),
        (lambda: focal([1], "sum", 3), TypeError, "window"),
        (lambda: rectangle(3.0, 3), TypeError, "rows"),
        (lambda: circle(-1), ValueError, "radius"),
        (lambda: circle(math.nan), ValueError, "radius"),
        (lambda: circle("5 parsecs"), ValueError, "radius"),
        (lambda: focal([1], "sum", circle("5m")), ValueError, "cell_size"),
        (lambda: focal([1], "sum", circle(1), cell_size=(1, 0)), ValueError, "cell_size"),
        (lambda: focal([1], "sum", circle(1e9)), ValueError, "radius"),
        (lambda: focal([1], "sum", circle(1e5), border="wrap"), ValueError, "limit"),
        (lambda: focal([1], "total", THREE), ValueError, "stat must be sum, mean, count, var"),
        (lambda: focal([1], "sum", THREE, border="edge"), ValueError, "border"),
        (lambda: focal([1], "sum", THREE, min_valid=0.5), ValueError, "min_valid"),
        (lambda: focal([1], "sum", THREE, min_valid="150%"), ValueError, "min_valid"),
        (lambda: focal([1], "sum", THREE, nodata="few"), ValueError, "nodata"),
    ],
)
def test_bad_arguments_are_named(make, error, words):
    with pytest.raises(error, match=words):
        make()


@pytest.mark.parametrize("radius", [3, 20, 100])
@pytest.mark.parametrize(("least", "most"), [(0, 1), (-1, 1), (-4, 0), (0, 16)])
def test_float32_sums_at_the_limits_of_32_bit_changes(tuned, radius, least, most):
    """Stripes of the two ends of the range make each change as large as it can be."""
    units = np.where(np.arange(500) // 230 % 2, least * 2**24, most * 2**24)[:, None].repeat(260, 1)
    units[::50, ::60] = 1
    y, x = np.mgrid[-radius : radius + 1, -radius : radius + 1]
    window = x * x + y * y <= radius * radius
    high, low = (signal.correlate(1.0 * part, window, "same") for part in divmod(units, 2**24))
    exact = high.round() + low.round() / 2**24
    found = focal((units / 2**24).astype("f4"), "sum", window, device=tuned)
    assert_array_equal(found, exact.astype("f4"))
