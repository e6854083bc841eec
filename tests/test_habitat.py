import math

import numpy as np
import oracle
import pytest
from numpy.testing import assert_array_equal

from vicinal import circle, focal, habitat


def test_709_tenths_reach_70_9(device):
    a = np.full((31, 31), 0.1, np.float32)
    assert np.cumsum(a.flat[:709])[-1] < 70.9
    assert np.argwhere(habitat(a, 15, 70.9, device=device)).tolist() == [[15, 15]]


def test_nodata_above_the_data_is_not_habitat(device):
    a = np.array([[1, 32767, 1]], np.int16)
    assert_array_equal(habitat(a, 1, 2, nodata=32767, device=device), [[0, 255, 0]])


def test_the_center_must_be_positive_and_negatives_do_not_count(device):
    a = [5, 0, 5, -100, 5, np.nan, 1e-320, 5, -np.inf]
    assert_array_equal(habitat(a, 1, 5, device=device), [1, 0, 1, 0, 1, 255, 1, 1, 0])


@pytest.mark.parametrize(
    ("threshold", "expected"), [(0, [1, 0, 0, 1]), (-3, [1, 0, 0, 1]), (np.inf, [0, 0, 0, 1])]
)
def test_extreme_thresholds(device, threshold, expected):
    assert_array_equal(habitat([1e-300, 0, 0, np.inf], 1, threshold, device=device), expected)


def test_a_percentage_is_of_the_valid_cells(device):
    a = np.zeros((10, 11))
    a[:, 10] = np.nan
    a[0, :7] = 1  # 7 of 100, though 0.07 * 100 > 7
    assert habitat(a, 50, "7%", device=device)[0, :7].all()
    assert not habitat(a, 50, "7.001%", device=device)[0, :7].any()


@pytest.mark.parametrize("dtype", oracle.TYPES)
@pytest.mark.parametrize("threshold", [60, "150%", "30%"])
def test_every_type_matches_numpy(device, dtype, threshold):
    a = np.random.default_rng(1).integers(0, 5, (40, 300)).astype(dtype)
    valid = a != 3
    level = float(str(threshold).rstrip("%"))
    expected = oracle.habitat(a, valid, oracle.disc(4), level, percent=threshold != 60)
    assert_array_equal(habitat(a, 4, threshold, nodata=3, device=device), expected)


@pytest.mark.parametrize("dtype", ["u1", "i2", "i8", "f4"])
@pytest.mark.parametrize("classes", [[41, 42, 43, 0, 200], [41, *range(0, 99, 2)]])
@pytest.mark.parametrize("wrap_x", [False, True])
def test_classes(device, dtype, classes, wrap_x):
    a = np.random.default_rng(2).choice([0, 11, 41, 42, 71, 95, 99], (40, 90)).astype(dtype)
    listed = np.isin(a, list(classes))
    expected = oracle.habitat(listed, a != 99, oracle.disc(5), 50, percent=True, wrap_x=wrap_x)
    found = habitat(a, 5, "50%", classes=classes, nodata=99, wrap_x=wrap_x, device=device)
    assert_array_equal(found, expected)
    assert 0.05 < (expected == 1).mean() < 0.5


def test_classes_keep_all_64_bits(device):
    a = np.array([2**62, 2**62 + 1], np.int64)
    assert_array_equal(habitat(a, 0, 1, classes=[2**62 + 1], device=device), [0, 1])


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_threshold_on_the_sum_and_an_ulp_above_it(device, dtype):
    a = np.random.default_rng(3).lognormal(0, 3, (25, 60)).astype(dtype)
    sums = oracle.fsums(a, oracle.disc(6))
    for level in sums[[0, 12, 20], [0, 30, 59]]:
        for threshold in (level, math.nextafter(level, math.inf)):
            assert_array_equal(habitat(a, 6, threshold, device=device), sums >= threshold)


def test_many_sums_on_the_threshold(tuned):
    a = np.full((300, 600), 0.1)
    full = oracle.loop_sums(np.ones(a.shape, int), oracle.disc(9)) == oracle.disc(9).sum()
    level = math.fsum([0.1] * oracle.disc(9).sum())
    assert_array_equal(habitat(a, 9, level, device=tuned), full)
    assert not habitat(a, 9, math.nextafter(level, math.inf), device=tuned).any()


def test_a_weight_that_the_sample_missed(tuned):
    a = np.random.default_rng(4).random((300, 600)).astype(np.float32) / 1000
    a[::37, 11::91] = 400
    expected = oracle.habitat(a, a == a, oracle.disc(8), 400.1)
    assert_array_equal(habitat(a, 8, 400.1, device=tuned), expected)
    assert expected.any()


@pytest.mark.parametrize("radius", [*range(1, 33), 6.5, 16.67, 31.5, 44, 45, 64, 65, 150])
def test_every_radius_decides_as_the_exact_sum(tuned, radius):
    rng = np.random.default_rng(5)
    floats = rng.random((150, 530), np.float32) * (rng.random((150, 530)) < 0.5)
    for a in (floats, (floats * 95).astype(np.uint8), (floats * 255).astype(np.uint8), floats > 0):
        sums = focal(a, "sum", circle(radius), dtype="f8", device="cpu")
        level = float(np.quantile(sums, 0.5, method="lower"))
        assert_array_equal(habitat(a, radius, level, device=tuned), (sums >= level) & (a > 0))


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"threshold": math.nan}, ValueError, "threshold"),
        ({"threshold": "half"}, ValueError, "threshold"),
        ({"threshold": "-5%"}, ValueError, "threshold"),
        ({"threshold": None}, TypeError, "threshold"),
        ({"radius": -1}, ValueError, "radius"),
        ({"radius": None}, TypeError, "radius"),
        ({"classes": []}, ValueError, "classes"),
        ({"classes": "41,forest"}, ValueError, "classes"),
        ({"classes": [41, None]}, TypeError, "classes"),
        ({"cell_size": (1, 2, 3)}, ValueError, "cell_size"),
        ({"device": "gpu"}, ValueError, "device"),
        ({"threads": 0}, ValueError, "threads"),
        ({"memory": "lots"}, ValueError, "memory"),
    ],
)
def test_bad_arguments_are_named(options, error, words):
    with pytest.raises(error, match=words):
        habitat([[1]], **{"radius": 1, "threshold": 1, **options})


@pytest.mark.parametrize("cols", range(9, 41))
def test_a_last_cell_that_float32_cannot_hold(tuned, cols):
    a = np.ones((1, cols))
    a[0, -1] -= 2.0**-40
    assert habitat(a, 1, 2, device=tuned)[0, -3:].tolist() == [1, 1, 0]


def fields():
    rng = np.random.default_rng(5)
    shape = (300, 448)
    missed = rng.random(shape)
    missed[101, 7::50] = 3.9
    return {
        "uniform": rng.random(shape, np.float32),
        "float64": rng.random(shape),
        "larger than the sample": missed,
        "nearly level": 1000 + rng.random(shape, np.float32),
        "int16": rng.integers(-500, 3000, shape).astype(np.int16),
        "uint16 of two values": rng.choice([40001, 65535], shape).astype(np.uint16),
        "small bytes": rng.integers(0, 128, shape).astype(np.uint8),
        "any bytes": rng.integers(0, 256, shape).astype(np.uint8),
    }


@pytest.mark.parametrize("name", fields())
@pytest.mark.parametrize("radius", [10, 20, 45])
def test_sums_near_the_threshold_are_decided_exactly(tuned, name, radius):
    cells = fields()[name]
    sums = focal(cells.clip(0), "sum", circle(radius), dtype=np.float64)
    for threshold in np.quantile(sums, [0.1, 0.7], method="nearest"):
        marks = habitat(cells, radius, float(threshold), device=tuned)
        assert np.array_equal(marks, (sums >= threshold) & (cells > 0))


def test_long_integers_are_summed_before_they_are_rounded(device):
    a = np.full(3, 2**60 + 127)
    assert habitat(a, 1, float(3 * 2**60 + 512), device=device).tolist() == [0, 1, 0]
