"""Distances, against SciPy's transform and pyproj's geodesics."""

import numpy as np
import pytest
from scipy import ndimage

import vicinal


def targets(seed, shape, density):
    cells = np.random.default_rng(seed).random(shape) < density
    cells.flat[seed] = True
    return cells


@pytest.mark.parametrize("shape", [(700,), (130, 257), (600, 3), (3, 1700), (30, 40, 50)])
@pytest.mark.parametrize("density", [0, 0.002, 0.5])
def test_equal_cells_give_the_rounded_root_of_an_integer(tuned, shape, density):
    cells = targets(1, shape, density)
    expected = ndimage.distance_transform_edt(~cells)
    found = vicinal.distance(cells, device=tuned)
    assert found.dtype == np.float32
    assert np.array_equal(found, expected.astype(np.float32))
    found = vicinal.distance(~cells, invert=True, cell_size=30, dtype="float64", device=tuned)
    assert np.array_equal(found, np.sqrt(np.rint(expected**2) * 900))


@pytest.mark.parametrize("sides", [(10, 30), (0.7, 0.31), (2.5, 1, 0.3), (1, 2, 3), (1, 1000)])
def test_unequal_cells_equal_scipy_s(device, sides):
    cells = targets(2, (9, 25, 31)[-len(sides) :], 0.01)
    found = vicinal.distance(cells, cell_size=sides, dtype="float64", device=device)
    assert np.allclose(found, ndimage.distance_transform_edt(~cells, sides), 1e-14, 0)


@pytest.mark.parametrize("limit", [np.inf, 2060])
def test_far_targets_are_found_along_wide_cells(tuned, limit):
    cells = np.zeros((2, 300), bool)
    cells[0, 0] = cells[1, 299] = True
    for width in range(8, 128):
        exact = ndimage.distance_transform_edt(~cells, (1, width))
        options = {"cell_size": (1, width), "max_distance": limit, "dtype": "float64"}
        found = vicinal.distance(cells, device=tuned, **options)
        assert np.array_equal(found, np.where(exact <= limit, exact, np.inf)), width


@pytest.mark.parametrize("sides", [(1, 1), (30, 40), (1, 1, 1), (2, 1, 1)])
def test_a_tie_goes_to_the_first_column_then_row_then_layer(device, sides):
    shape = (7, 20, 23)[-len(sides) :]
    cells = targets(3, shape, 0.02) * np.arange(1, np.prod(shape) + 1).reshape(shape)
    places = np.argwhere(cells.T)[:, ::-1]
    offsets = np.moveaxis(np.indices(shape), 0, -1)[..., None, :] - places
    winners = places[((offsets * sides) ** 2).sum(-1).argmin(-1)]
    _, nearest = vicinal.distance(cells, cell_size=sides, nearest=True, device=device)
    assert np.array_equal(nearest, cells[tuple(np.moveaxis(winners, -1, 0))])


def test_missing_cells_and_the_limit(device):
    cells = np.array([[41, 0, 0, 9, 0, 7, 0, 42]], np.uint8)
    options = {"classes": "41-43", "nodata": 9, "cell_size": 30, "device": device}
    found, nearest = vicinal.distance(cells, max_distance="60m", nearest=True, **options)
    assert np.array_equal(found, [[0, 30, 60, np.nan, np.inf, 60, 30, 0]], equal_nan=True)
    assert nearest.filled(0).tolist() == [[41, 41, 41, 0, 0, 42, 42, 42]]
    found, nearest = vicinal.distance(np.zeros((3, 4), np.int8), nearest=True, device=device)
    assert np.isposinf(found).all()
    assert nearest.mask.all()


@pytest.mark.parametrize("limit", [0, 5, 7.5, 300])
def test_the_limit_only_cuts_off(tuned, limit):
    cells = targets(4, (90, 700), 0.0003)
    exact = ndimage.distance_transform_edt(~cells)
    found = vicinal.distance(cells, max_distance=limit, dtype="float64", device=tuned)
    assert np.array_equal(found, np.where(exact <= limit, exact, np.inf))


@pytest.mark.parametrize(
    ("north", "step", "shape", "density"),
    [
        (87.5, 5, (36, 72), 0.004),  # the whole globe
        (90, 5, (37, 72), 0.002),  # with rows on the poles
        (80, 5, (30, 70), 0.002),  # nearly all longitudes, so that the way round the back is short
        (89.9, 0.01, (40, 50), 0.005),
        (47, 0.0003, (40, 50), 0.005),
        (10, 0.1, (40, 50), 0.002),
    ],
)
def test_a_globe_has_pyproj_s_geodesics(device, geod, north, step, shape, density):
    cells = targets(5, shape, density)
    lat, lon = np.meshgrid(
        north - step * np.arange(shape[0]), step * np.arange(shape[1]), indexing="ij"
    )
    ends = np.broadcast_arrays(lon[..., None], lat[..., None], lon[cells], lat[cells])
    expected = geod.inv(*ends)[2].min(-1)
    found = vicinal.distance(cells, cell_size=step, latitude=north, dtype="float64", device=device)
    assert np.allclose(found, expected, 1e-9, 2e-4)


def test_a_data_array_is_measured_in_meters_and_a_repeated_meridian_counts_once(geod):
    xarray = pytest.importorskip("xarray")
    lat, lon = np.arange(-60.0, 61, 10), np.arange(-180.0, 181, 10)
    cells = xarray.DataArray(np.zeros((13, 37)), {"lat": lat, "lon": lon}, ("lat", "lon"))
    cells[9, -2] = 1
    found = vicinal.distance(cells.T, dtype="float64")
    assert found.dims == ("lon", "lat")
    assert found.sel(lat=0, lon=-170) == pytest.approx(geod.inv(170, 30, -170, 0)[2], rel=1e-9)
    assert np.array_equal(found[0], found[-1])
    with pytest.raises(ValueError, match="goes around the globe"):
        vicinal.distance(cells, cell_size=1)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"max_distance": "1km"}, "size of a cell"),
        ({"max_distance": -1}, "0 or more"),
        ({"cell_size": (1, 2, 3)}, "a height and a width"),
        ({"cell_size": 0}, "positive"),
        ({"cell_size": (1e-9, 1)}, "differ too much"),
        ({"cell_size": 30, "latitude": 0}, "past a pole"),
    ],
)
def test_what_cannot_be_measured_is_refused(options, words):
    with pytest.raises(ValueError, match=words):
        vicinal.distance(np.ones((5, 5)), **options)


def test_verify_samples_the_results():
    vicinal.distance(targets(6, (2, 60, 70), 0.01), volume=False, nearest=True, verify=True)
    assert vicinal.last_call().verified > 100
