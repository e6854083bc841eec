"""Values near the ends of the floats' range, and windows near the end of the memory."""

from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from test_focal_files import STATS

from vicinal import circle, exponential, focal, gaussian, rectangle

ROW = rectangle(1, 3)


@pytest.mark.parametrize(("dtype", "huge"), [("f8", 2.0**1023), ("f4", 2.0**127)])
def test_opposite_huge_values(device, dtype, huge):
    a = np.array([[-huge, huge]], dtype)
    expected = {"median": 0, "p25": -huge / 2, "p75": huge / 2, "mean": 0, "sum": 0, "std": huge}
    found = focal(a, list(expected), ROW, device=device)
    assert {stat: cells[0, 0] for stat, cells in found.items()} == expected
    wide = focal(a, ["range", "var"], ROW, dtype="f8", device=device)
    assert (wide["range"][0, 0], wide["var"][0, 0]) == (2 * huge, huge * huge)


@pytest.mark.parametrize("side", [3, 21])
def test_percentiles_of_huge_values(device, side):
    rng = np.random.default_rng(0)
    a = rng.choice([-1, 1], (side, side - 1)) * rng.uniform(1e308, 1.7e308, (side, side - 1))
    cells = sorted(map(Fraction, a.ravel()))
    low = sum(cell < 0 for cell in cells) - 1
    percent = 100 * (low + 0.9) / (a.size - 1)
    found = focal(a, f"p{percent:.12f}", rectangle(side, side), device=device)[side // 2, side // 2]
    assert found == pytest.approx(float((cells[low] + 9 * cells[low + 1]) / 10), rel=1e-9)


def test_a_percentile_beside_an_infinity(device):
    found = focal([[-np.inf, 1], [1, np.inf], [-np.inf, np.inf]], "median", ROW, device=device)
    assert_array_equal(found[:, 0], [-np.inf, np.inf, np.nan])


@pytest.mark.parametrize(("dtype", "shift"), [("f8", 1023), ("f4", 127)])
@pytest.mark.parametrize("has_holes", [False, True])
def test_weights_on_huge_values(device, dtype, shift, has_holes):
    a = np.random.default_rng(0).uniform(1, 1.2, (20, 150)).astype(dtype)
    a[5, 7] = np.nan if has_holes else 1
    laplacian = [[0, 1, 0], [1, -4, 1], [0, 1, 0]]
    for stat, window in (("mean", gaussian(1)), ("mean", exponential(0.5)), ("sum", laplacian)):
        assert_array_equal(
            focal(np.ldexp(a, shift), stat, window, device=device),
            np.ldexp(focal(a, stat, window, device=device), shift),
        )


def test_wide_weights_on_huge_values(tuned):
    a = np.random.default_rng(0).uniform(1, 1.2, (30, 300))
    found = focal(np.ldexp(a, 1020), "mean", gaussian(70), border="nearest", device=tuned)
    assert_allclose(np.ldexp(found, -1020), ndimage.gaussian_filter(a, 70, mode="nearest"), 1e-13)


@pytest.mark.parametrize("stat", STATS)
def test_a_huge_window_keeps_within_memory_or_is_refused(run, peak_megabytes, stat):
    np.save("in.npy", np.random.default_rng(0).integers(0, 9, (50, 50)).astype("f4"))
    line = f"focal in.npy out.npy --stat {stat} --radius 3000 --border nearest --memory 16M"
    line += " --device cpu" + " --classes 1" * (stat == "fraction")
    if stat in ("median", "p90", "majority", "minority", "variety", "shannon"):
        assert "times as large" in run(line, status=2).stderr
    else:
        assert peak_megabytes(line) < 16


@pytest.mark.parametrize(
    ("stat", "window"),
    [
        ("mean", exponential(400)),
        ("sum", rectangle(1, 10_000_001)),
        ("var", rectangle(1, 10_000_001)),
        ("max", rectangle(10_000_001, 1)),
        ("median", circle(3000)),
    ],
)
def test_the_tables_of_a_huge_window_count(stat, window):
    with pytest.raises(ValueError, match="make memory"):
        focal(np.ones((50, 50)), stat, window, border="wrap", memory="16M", device="cpu")
