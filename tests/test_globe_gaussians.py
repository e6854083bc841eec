"""Large Gaussians on a globe, which are summed by power sums along the circles of latitude."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from test_globe import noise, ways

import vicinal
from vicinal import focal, gaussian

GRIDS = {
    "world": (np.arange(89, -90, -2), np.arange(0, 360, 5)),
    "odd world, with the poles": (np.arange(-90, 91, 2), np.arange(0, 360, 8)),
    "region": (np.arange(75, 20, -1), np.arange(0, 100, 2)),
}
WORLD = {"latitude": 89, "cell_size": (2, 5)}
WINDOW = gaussian("800km")


def by_powers(*arguments, **options):
    found = focal(*arguments, **options)
    assert options.get("device") == "reference" or "focal_power_sums" in vicinal.last_call().kernel
    return found


def weights_from(geod, latitude, longitude, grid, km):
    distance = ways(geod, latitude, longitude, *grid)[1] / (1000 * km)
    return np.exp(-(distance**2) / 2) * (distance <= 4)


@pytest.mark.parametrize("km", [700, 2300])
@pytest.mark.parametrize("grid", GRIDS)
def test_sums_and_means_with_holes_follow_pyproj(geod, tuned, grid, km):
    latitudes, longitudes = GRIDS[grid]
    a = noise(len(latitudes), len(longitudes)) * 1.0
    a[10:40:3, 5:25] = np.nan
    place = {"latitude": latitudes, "cell_size": (abs(np.diff(latitudes)[0]), longitudes[1])}
    options = {"weight": "cells", "fill": True, "device": tuned, "verify": True, **place}
    found = by_powers(a, ["sum", "mean"], gaussian(f"{km}km"), **options)
    for y, latitude in enumerate(latitudes):
        x = 7 * y % len(longitudes)
        weights = weights_from(geod, latitude, longitudes[x], GRIDS[grid], km)[~np.isnan(a)]
        assert_allclose(found["sum"][y, x], a[~np.isnan(a)] @ weights, rtol=1e-10)
        assert_allclose(found["mean"][y, x], np.average(a[~np.isnan(a)], None, weights), rtol=1e-10)


@pytest.mark.parametrize("y", [0, 9, 14, 44])
def test_each_weight_is_right_to_the_edge(geod, y):
    a = np.zeros((90, 72))
    a[y, 3] = 1
    expected = weights_from(geod, 89 - 2 * y, 15, GRIDS["world"], 800)
    assert_allclose(by_powers(a, "sum", WINDOW, **WORLD), expected, rtol=1e-8)


def test_a_huge_or_infinite_cell_affects_only_the_windows_that_hold_it(geod, tuned):
    a = noise(90, 72) * 1.0
    clean = by_powers(a, "mean", WINDOW, **WORLD, device=tuned)
    spots = {
        (20, 5): np.inf,
        (25, 9): -np.inf,
        (60, 30): 1e30,
        (80, 60): -1.7e308,
        (80, 61): -1.7e308,
    }
    for spot, value in spots.items():
        a[spot] = value
    found = by_powers(a, "mean", WINDOW, **WORLD, device=tuned, verify=True)
    held = [weights_from(geod, 89 - 2 * y, 5 * x, GRIDS["world"], 800) > 0 for y, x in spots]
    assert_array_equal(found == clean, ~np.any(held, 0))
    assert_array_equal(found == np.inf, held[0] & ~held[1])
    assert_array_equal(found == -np.inf, held[1] & ~held[0])
    assert_array_equal(np.isnan(found), held[0] & held[1])


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"border": "skip"},
        {"border": "reflect", "dtype": "same"},
        {"border": "constant", "cval": 2.5},
        {"min_valid": "70%", "nodata": 3, "dtype": "same"},
        {"wrap_x": True, "nodata": 3, "fill": True, "dtype": "float32"},
    ],
    ids=str,
)
def test_options_give_the_references_bits_however_the_work_is_cut(options, tuned):
    a = (noise(2, 50, 37) % 9).astype("int16")
    place = {"latitude": 70, "cell_size": (1, 3), **options}
    expected = by_powers(a, "mean", gaussian("350km"), **place, device="reference")
    for memory in (None, "100k"):
        found = by_powers(a, "mean", gaussian("350km"), **place, device=tuned, memory=memory)
        assert found.tobytes() == expected.tobytes()


@pytest.mark.parametrize("option", [{"border": "skip"}, {"min_valid": "90%"}], ids=str)
def test_the_results_that_exist_are_those_of_the_windows_circle(option):
    a, place = noise(60, 80) % 20, {"latitude": 70, "cell_size": 1, "nodata": 3, **option}
    found = by_powers(a, "mean", gaussian("350km"), **place)
    assert_array_equal(
        np.isnan(found), np.isnan(focal(a, "mean", vicinal.circle("1400km"), **place))
    )
    assert 0 < np.isnan(found).mean() < 1


def test_a_fraction_is_the_mean_of_its_classes(tuned):
    a = (noise(90, 72) % 5).astype("uint8")
    a[:45] = 1
    found = by_powers(a, "fraction", WINDOW, classes=[1, 2], dtype="float64", **WORLD, device=tuned)
    assert_array_equal(found, by_powers(np.isin(a, [1, 2]), "mean", WINDOW, **WORLD))
    assert (found[:25] == 1).all()


def test_dask_chunks_give_the_same_bits():
    xr, da = pytest.importorskip("xarray"), pytest.importorskip("dask.array")
    coords = dict(zip(("lat", "lon"), GRIDS["world"], strict=True))
    whole = xr.DataArray(noise(90, 72), coords, tuple(coords))
    chunked = whole.copy(data=da.from_array(whole.data, (25, 30)))
    assert_array_equal(focal(chunked, "mean", WINDOW), by_powers(whole, "mean", WINDOW))
