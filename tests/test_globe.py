"""Geodesic windows on grids of longitude and latitude, held against pyproj."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import vicinal
from vicinal import circle, focal


def ways(geod, latitude, longitude, latitudes, longitudes):
    """The azimuth and distance from one point to each cell."""
    lon, lat = np.meshgrid(longitudes, latitudes)
    here = np.ones(lon.shape)
    azimuth, _, distance = geod.inv(longitude * here, latitude * here, lon, lat)
    return azimuth, distance


def sums(geod, a, latitudes, longitudes, weigh):
    """Cell by cell, with weights that are a function of azimuth and distance."""
    result = np.zeros(a.shape)
    for (y, lat), (x, lon) in itertools.product(enumerate(latitudes), enumerate(longitudes)):
        result[y, x] = (a * weigh(*ways(geod, lat, lon, latitudes, longitudes))).sum()
    return result


def noise(*shape):
    return np.random.default_rng(0).integers(1, 2**30, shape)


def test_each_row_of_a_half_degree_world_holds_what_pyproj_puts_within_500_km(geod, tuned):
    latitudes, longitudes = 89.75 - np.arange(360) / 2, np.arange(720) / 2
    a = noise(360, 720)
    found = focal(
        a, ["sum", "count"], circle("500km"), latitude=latitudes, cell_size=0.5, device=tuned
    )
    for y, latitude in enumerate(latitudes):
        near = slice(max(y - 10, 0), y + 11)
        inside = ways(geod, latitude, 0, latitudes[near], longitudes)[1] <= 500e3
        assert (found["count"][y] == inside.sum()).all()
        for x in (0, 333, 719):
            assert found["sum"][y, x] == a[near][np.roll(inside, x, 1)].sum()


GRIDS = {
    "world": (np.arange(82.5, -90, -15), np.arange(0, 360, 15)),
    "south up, with the poles": (np.arange(-90, 91, 18), np.arange(0, 360, 24)),
    "most of a polar cap": (np.arange(88, 50, -4), np.arange(0, 330, 14)),
    "first column repeated": (np.arange(80, -1, -20), np.arange(0, 361, 20)),
    "region": (np.arange(70, 40, -3), np.arange(0, 50, 4)),
}
WINDOWS = {
    "circle": (circle("2500km"), lambda _, d: d <= 2500e3),
    "most of the globe": (circle("19000km"), lambda _, d: d <= 19000e3),
    "all of it": (circle("30000km"), lambda _, d: d >= 0),
    "annulus": (vicinal.annulus("900km", "3100km"), lambda _, d: (d > 900e3) & (d <= 3100e3)),
    "wedge": (
        vicinal.wedge("3000km", 20, 131),
        lambda az, d: (d <= 3000e3) & ((d < 1e-6) | ((90 - az - 20) % 360 <= 111)),
    ),
    "gaussian": (
        vicinal.gaussian("700km"),
        lambda _, d: np.exp(-((d / 700e3) ** 2) / 2) * (d <= 2800e3),
    ),
    "exponential": (vicinal.exponential("400km"), lambda _, d: np.exp(-d / 400e3) * (d <= 3200e3)),
}


@pytest.mark.parametrize("window", WINDOWS)
@pytest.mark.parametrize("grid", GRIDS)
def test_every_window_on_every_kind_of_grid(geod, device, grid, window):
    latitudes, longitudes = GRIDS[grid]
    shape, weigh = WINDOWS[window]
    a = noise(len(latitudes), len(longitudes))
    place = {"latitude": latitudes, "cell_size": (abs(np.diff(latitudes)[0]), longitudes[1])}
    once = longitudes < 360
    a[:, ~once] = a[:, : (~once).sum()]
    found = focal(a, "sum", shape, **place, min_valid=0, device=device, verify=True)
    assert_allclose(found, sums(geod, a * once, latitudes, longitudes, weigh), rtol=1e-10)


@pytest.mark.parametrize("window", ["gaussian", "exponential"])
def test_weights_on_a_half_degree_world_follow_pyproj_up_to_the_poles(geod, window):
    latitudes, longitudes = 89.75 - np.arange(360) / 2, np.arange(720) / 2
    shape, weigh = WINDOWS[window]
    a = noise(360, 720)
    found = focal(a, "sum", shape, latitude=latitudes, cell_size=0.5, min_valid=0)
    for y, x in [(0, 0), (7, 400), (45, 719), (60, 3), (179, 333), (300, 9), (359, 100)]:
        weights = weigh(*ways(geod, latitudes[y], longitudes[x], latitudes, longitudes))
        assert_allclose(found[y, x], (a * weights).sum(), rtol=1e-10)


def test_rows_that_share_a_window_on_a_fine_grid(geod, tuned):
    step = 1 / 1200
    latitudes, longitudes = 61 - np.arange(700) * step, np.arange(61) * step
    a = noise(2, 700, 61)
    found = focal(a, "sum", circle("1km"), latitude=61, cell_size=step, device=tuned)
    for y, latitude in enumerate(latitudes):
        near = slice(max(y - 12, 0), y + 13)
        inside = ways(geod, latitude, longitudes[30], latitudes[near], longitudes)[1] <= 1000
        assert_array_equal(found[:, y, 30], (a[:, near] * inside).sum((1, 2)))


def test_shares_and_skipping_follow_each_rows_window(device):
    ones = np.ones((40, 60))
    options = {"latitude": 80, "cell_size": 1, "device": device}
    window = circle("300km")
    counts = focal(ones, "count", window, **options)
    fits = counts == focal(ones, "count", window, border="nearest", **options)
    assert len(set(fits.sum(1))) > 5
    assert_array_equal(focal(ones, "count", window, min_valid="100%", **options), counts * fits)
    assert_array_equal(focal(ones, "count", window, border="skip", **options), counts * fits)


@pytest.mark.parametrize("option", [{"min_valid": "100%"}, {"border": "skip"}])
def test_a_whole_world_has_no_edge(device, option):
    options = {"latitude": 85, "cell_size": 10, "device": device, **option}
    assert focal(np.ones((18, 36)), "count", circle("2000km"), **options).all()


def test_habitat(device):
    a = noise(18, 36) % 2
    options = {"latitude": 85, "cell_size": 10, "device": device}
    found = focal(a, ["sum", "count"], circle("2000km"), **options)
    expected = a & (2 * found["sum"] >= found["count"])
    assert_array_equal(vicinal.habitat(a, "2000km", "50%", weight="cells", **options), expected)


def test_the_edges_of_a_global_row_are_joined():
    row, window, place = [1, 2, 4, 8], vicinal.rectangle(1, 3), {"latitude": 0, "cell_size": 90}
    assert focal(row, "sum", window, **place).tolist() == [11, 7, 14, 13]
    assert focal(row, "sum", circle("11000km"), **place).tolist() == [11, 7, 14, 13]
    assert focal(row, "sum", circle("11000km"), **place, wrap_x=False).tolist() == [3, 7, 14, 12]


def test_progress_rises_and_can_cancel():
    seen = []

    def watch(done):
        seen.append(done)
        if len(seen) == 4:
            raise KeyError

    place = {"latitude": 89.95, "cell_size": 0.1, "device": "reference", "verify": True}
    with pytest.raises(KeyError):
        focal(np.ones((1800, 3600), "u1"), "sum", circle("30km"), **place, progress=watch)
    assert seen == sorted(seen)
    assert seen[-1] < 1


def test_coordinates_of_a_data_array():
    a, latitudes = noise(18, 36), np.arange(-85, 90, 10)
    xr = pytest.importorskip("xarray")
    coords = {
        "y": ("y", latitudes, {"units": "degrees_north"}),
        "lon": (np.arange(36) * 10 + 180) % 360,
    }
    found = focal(xr.DataArray(a, coords, ("y", "lon")), "sum", circle("2000km"))
    assert_array_equal(found, focal(a, "sum", circle("2000km"), latitude=latitudes, cell_size=10))


@pytest.mark.parametrize(
    ("radius", "place", "words"),
    [
        ("1km", {"latitude": 0}, "cell_size"),
        ("1km", {"latitude": 0, "cell_size": 300}, "cell_size"),
        ("1km", {"latitude": 91, "cell_size": 1}, "latitude"),
        ("1km", {"latitude": -89, "cell_size": 1}, "latitude"),
        ("1km", {"latitude": [1, 2], "cell_size": 1}, "each of the 3 rows"),
        ("1km", {"latitude": [1, 2, 4], "cell_size": 1}, "rise or fall"),
        (2, {"latitude": 0, "cell_size": 1}, "unit"),
    ],
)
def test_bad_places(radius, place, words):
    with pytest.raises(ValueError, match=words):
        focal(np.ones((3, 3)), "sum", circle(radius), **place)
