"""Distances and areas are true on the ground, and a globe has no east or west edge."""

import itertools
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import vicinal
from vicinal import circle, focal

pyproj = pytest.importorskip("pyproj")
xr = pytest.importorskip("xarray")

GEOD = pyproj.Geod(ellps="WGS84")
RNG = np.random.default_rng(8)
WORLD = {"latitude": 85, "cell_size": 10}


def placed(cells, system, longitude, latitude, step):
    """A DataArray around a point, and the longitudes and latitudes of its cells."""
    change = pyproj.Transformer.from_crs(4326, system, always_xy=True)
    x0, y0 = change.transform(longitude, latitude)
    y, x = ((np.arange(n) - n // 2) * step for n in cells.shape)
    mapping = ((), 0, {"spatial_ref": pyproj.CRS(system).to_wkt()})
    a = xr.DataArray(cells, {"y": y0 - y, "x": x0 + x, "spatial_ref": mapping}, ("y", "x"), "v")
    return a, change.transform(*np.meshgrid(a.x, a.y), direction="INVERSE")


def within(lon, lat, at, radius):
    return GEOD.inv(np.full(lon.shape, lon[at]), np.full(lon.shape, lat[at]), lon, lat)[2] <= radius


@pytest.mark.parametrize("system", [3857, 3395, 4087, 6933])
def test_each_row_of_a_cylindrical_projection_gets_its_true_window(run, rasterio, system):
    cells = RNG.integers(0, 99, (81, 81))
    a, (lon, lat) = placed(cells, system, 10, 60, 30)
    found = focal(a, "sum", circle("500m"))
    for at in ((40, 40), (3, 70), (80, 0)):
        assert found[at] == cells[within(lon, lat, at, 500)].sum()
    own = focal(cells, "sum", circle("500m"), cell_size=30)
    assert_array_equal(focal(a, "sum", circle("500m"), distance="map"), own)
    pytest.importorskip("rioxarray")
    a.astype("i4").rio.to_raster("in.tif")
    run("focal in.tif true.npy --stat sum --radius 500m")
    run("focal in.tif map.npy --stat sum --radius 500m --distance map")
    assert_array_equal([np.load("true.npy"), np.load("map.npy")], [found, own])


def test_a_projections_meters_serve_within_5_percent_and_are_refused_beyond():
    cells = RNG.integers(0, 99, (41, 41))
    own = focal(cells, "sum", circle("500m"), cell_size=30)
    for system, latitude in ((32632, 60), (3857, 5)):
        a, _ = placed(cells, system, 10, latitude, 30)
        assert_array_equal(focal(a, "sum", circle("500m")), own)
    far, _ = placed(cells, 3413, 10, 40, 30)
    with pytest.raises(ValueError, match='distance="map"'):
        focal(far, "sum", circle("500m"))


def test_a_wedge_needs_north(run, rasterio):
    place = rasterio.Affine(30, 0, 5e5, 0, -30, 5e6) * rasterio.Affine.rotation(30)
    with rasterio.open("in.tif", "w", "GTiff", 9, 9, 1, 32633, place, "uint8") as file:
        file.write(np.ones((1, 9, 9), "u1"))
    assert "rotated" in run("focal in.tif out.tif --stat sum --wedge 2,80,100", status=2).stderr


def cell_areas(latitudes, step):
    """On the ellipsoid, from the projection that keeps areas."""
    change = pyproj.Transformer.from_crs(4326, 6933, always_xy=True)
    north, south = (np.clip(latitudes + side * step / 2, -90, 90) for side in (1, -1))
    return change.transform(north * 0, north)[1] - change.transform(south * 0, south)[1]


def test_cells_count_by_their_area(device):
    lon, lat = np.meshgrid(np.arange(5, 360, 10.0), np.arange(85, -90, -10.0))
    a = np.where(RNG.random(lon.shape) < 0.1, np.nan, RNG.integers(0, 4, lon.shape))
    options = {**WORLD, "device": device, "fill": True}
    stats = ["mean", "var", "std", "fraction", "sum"]
    found = focal(a, stats, circle("3000km"), classes=[1, 2], **options)
    plain = focal(a, "mean", circle("3000km"), weight="cells", **options)
    marks = vicinal.habitat(a, "3000km", "45%", classes=[1, 2], **WORLD, device=device)
    for at in itertools.product(range(18), (0, 20)):
        inside = within(lon, lat, at, 3e6) & ~np.isnan(a)
        values, weights = a[inside], cell_areas(lat[inside], 10)
        mean = np.average(values, weights=weights)
        var = np.average((values - mean) ** 2, weights=weights)
        share = np.average(np.isin(values, [1, 2]), weights=weights)
        expected = [mean, var, var**0.5, share, values.sum()]
        assert_allclose([found[stat][at] for stat in stats], expected, rtol=1e-5)
        assert_allclose(plain[at], values.mean())
        assert np.isnan(a[at]) or marks[at] == (a[at] in (1, 2) and share >= 0.45)


def test_the_mean_beside_a_polar_cap(tuned):
    latitudes = np.arange(89.5, -90, -1)
    a = np.repeat((latitudes > 80)[:, None], 360, axis=1)
    options = {"latitude": latitudes, "cell_size": 1, "device": tuned}
    lon, lat = np.meshgrid(np.arange(360.0), latitudes[:30])
    inside = within(lon, lat, (9, 0), 1e6)
    expected = np.average(a[:30][inside], weights=cell_areas(lat[inside], 1))
    assert_allclose(focal(a, "mean", circle("1000km"), **options)[9], expected, rtol=1e-6)
    assert focal(a, "mean", circle("1000km"), weight="cells", **options)[9, 0] > expected + 0.2


def test_a_constant_stays_what_it_is(device):
    a = np.full((18, 36), 0.1, "f4")
    found = focal(a, ["mean", "std"], circle("3000km"), **WORLD, device=device)
    assert_array_equal(found["mean"], a)
    assert not found["std"].any()


RULE = "return at(1, -2) / 2 + at(0, 1) / 2;"
JOINED = {
    "sobel": vicinal.sobel,
    "gradient": lambda a, **options: vicinal.gradient(a, **options).gx,
    "canny": lambda a, **options: vicinal.canny(a, 60, 200, **options),
    "apply": lambda a, **options: vicinal.apply(a, RULE, 2, dtype="f4", **options),
    "focal": lambda a, **options: focal(a, "median", circle(2), **options),
}


@pytest.mark.parametrize("repeats", [0, 1])
@pytest.mark.parametrize("call", JOINED)
def test_every_operation_joins_east_and_west(device, call, repeats):
    cells = RNG.integers(0, 256, (18, 36), np.uint8)
    coords = {"lat": np.arange(85, -90, -10), "lon": np.arange(36 + repeats) * 10 - 180}
    a = xr.DataArray(np.tile(cells, 2)[:, : 36 + repeats], coords)
    expected = JOINED[call](np.tile(cells, 5))[:, 72 : 108 + repeats]
    assert_array_equal(JOINED[call](a, device=device), expected)


def test_a_file_of_the_globe_is_joined_too(run, rasterio):
    cells = RNG.integers(0, 256, (18, 36), np.uint8)
    place = rasterio.Affine(10, 0, -180, 0, -10, 90)
    with rasterio.open("in.tif", "w", "GTiff", 36, 18, 1, 4326, place, "uint8") as file:
        file.write(cells, 1)
    lines = {"sobel": "", "canny": "--low 60 --high 200"}
    lines["apply"] = "--radius 2 --dtype float32 --rule rule.c"
    Path("rule.c").write_text(RULE)
    for call, flags in lines.items():
        run(f"{call} in.tif {call}.npy {flags}")
        assert_array_equal(np.load(f"{call}.npy"), JOINED[call](np.tile(cells, 5))[:, 72:108])


def test_grains_cross_the_date_line(device):
    nuclei = vicinal.nucleate((18, 36), 7)
    a = xr.DataArray(nuclei, {"lat": np.arange(85, -90, -10), "lon": np.arange(36) * 10}, name="v")
    expected = vicinal.grow(np.tile(nuclei, 3))[:, 36:72]
    assert_array_equal(vicinal.grow(a, device=device), expected)
    assert_array_equal(vicinal.grow(a, callback=len, device=device), expected)
    assert_array_equal(vicinal.grow(a, wrap_x=False, device=device), vicinal.grow(nuclei))
    with pytest.raises(ValueError, match="on the last axis"):
        vicinal.grow(a.T)


def test_grains_cross_it_in_a_file(run, rasterio):
    nuclei = vicinal.nucleate((18, 36), 7)
    place = rasterio.Affine(10, 0, -180, 0, -10, 90)
    with rasterio.open("in.tif", "w", "GTiff", 36, 18, 1, 4326, place, "uint32") as file:
        file.write(nuclei, 1)
    run("grow joined.npy --from in.tif --stats joined.csv")
    run("grow apart.npy --from in.tif --no-wrap-x")
    assert_array_equal(np.load("joined.npy"), vicinal.grow(np.tile(nuclei, 3))[:, 36:72])
    assert_array_equal(np.load("apart.npy"), vicinal.grow(nuclei))
