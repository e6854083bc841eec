"""The benchmark's main workloads, at a small size, are computed by their fast methods."""

import os

import numpy as np
import pytest

import vicinal

SHAPE = (384, 1024)
# Whether these run depends on a GPU's shared memory, or on a few sums near the threshold.
INCIDENTAL = {"focal_leftovers", "habitat_retry"}


def cells_of(kind):
    rng = np.random.default_rng(1)
    if kind == "float32":
        return rng.random(SHAPE, np.float32) * (rng.random(SHAPE) < 0.5)
    if kind == "lognormal":
        return rng.lognormal(0, 3, SHAPE).astype(np.float32)
    if kind == "float64":
        return rng.random(SHAPE)
    if kind == "elevation":
        y, x = np.indices(SHAPE)
        return (1500 + 800 * np.sin(y / 90) * np.cos(x / 130)).astype(np.int16)
    return rng.integers(0, 16 if kind == "16 classes" else 256, SHAPE, np.uint8)


@pytest.fixture
def full_size(tuned):
    if tuned == "cuda" and os.environ.get("VICINAL_GPU_CAP"):
        pytest.skip("a small card has too little shared memory for some of the fast methods")
    return tuned


def methods():
    return set(vicinal.last_call().kernel.split("+")) - INCIDENTAL


@pytest.mark.parametrize(
    ("kind", "on_cpu"),
    [
        ("float32", {"habitat_bounds", "habitat_coarse"}),
        ("lognormal", {"habitat_bounds"}),
        ("float64", {"habitat_bounds", "habitat_coarse"}),
        ("uint8", {"habitat_bytes"}),
        ("16 classes", {"rolling_integers"}),
        ("elevation", {"habitat_integers", "habitat_coarse"}),
    ],
)
def test_habitat(kind, on_cpu, full_size):
    cells = cells_of(kind)
    if kind == "16 classes":
        vicinal.habitat(cells, 20, "50%", classes=[1, 2, 3], device=full_size, threads=1)
    else:
        sums = vicinal.focal(cells, "sum", vicinal.circle(20), device="cpu")
        vicinal.habitat(cells, 20, float(np.median(sums).round()), device=full_size, threads=1)
    on_gpu = {"outline_tiles"} if kind == "16 classes" else {"habitat_bounds", "focal_circles"}
    assert methods() == (on_cpu if full_size == "cpu" else on_gpu)


@pytest.mark.parametrize(
    ("stat", "kind", "radius", "on_cpu", "on_gpu"),
    [
        ("sum", "float32", 20, "the level's own", {"outline_tiles"}),
        ("sum", "float32", 100, "focal_floats", {"window_transform"}),
        ("sum", "uint8", 20, "rolling_integers", {"outline_tiles"}),
        ("max", "float32", 20, "focal_extremes", {"focal_extreme_strips"}),
        ("std", "uint8", 20, "focal_moments_packed", {"focal_moments"}),
        ("median", "16 classes", 20, "order_planes", {"order_bins"}),
        ("median", "float32", 20, "order_pivots", {"order_bins"}),
        ("majority", "16 classes", 20, "order_planes", {"order_ranks"}),
        ("median", "float32", 5, "order_network", {"order_quads"}),
    ],
)
def test_focal(stat, kind, radius, on_cpu, on_gpu, full_size):
    if on_cpu == "the level's own":
        on_cpu = "rolling_floats" if vicinal.info().isa == "avx512" else "focal_floats"
    vicinal.focal(cells_of(kind), stat, vicinal.circle(radius), device=full_size, threads=1)
    assert methods() == ({on_cpu} if full_size == "cpu" else on_gpu)


def test_a_gaussian_is_summed_in_two_passes(full_size):
    vicinal.focal(cells_of("float32"), "mean", vicinal.gaussian(5), device=full_size)
    assert methods() == {"focal_separable"}


def test_a_tile_that_falls_back_is_reported():
    cells = np.ones((8, 8))
    cells[0, :4] = [1e300, 1e200, 1e100, 1e-100]
    vicinal.focal(cells, "sum", vicinal.circle(2), device="cpu")
    assert methods() == {"focal_slide"}
