"""DataArrays keep their labels, and tell their NoData and their cells' size."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import vicinal
from vicinal import circle, focal, habitat, wedge

xr = pytest.importorskip("xarray")
rioxarray = pytest.importorskip("rioxarray")
Affine = pytest.importorskip("affine").Affine

pytestmark = pytest.mark.filterwarnings("ignore::PendingDeprecationWarning:rioxarray")

CELLS = np.random.default_rng(5).integers(0, 9, (2, 24, 36)).astype("int16")


@pytest.fixture(params=["memory", "dask"])
def hold(request):
    """Each way to hold a DataArray's cells."""
    if request.param == "memory":
        return lambda a: a
    pytest.importorskip("dask.array")
    return lambda a: a.chunk(dict.fromkeys(a.dims, 13))


def on_map(crs="EPSG:32612", steps=(-30, 20), corner=(4.1e6, 5e5), cells=CELLS):
    y, x = (
        start + step * (np.arange(count) + 0.5)
        for start, step, count in zip(corner, steps, cells.shape[1:], strict=True)
    )
    a = xr.DataArray(cells, {"band": [1, 2], "y": y, "x": x}, name="cover", attrs={"units": "t"})
    if crs is None:
        return a
    transform = Affine(steps[1], 0, corner[1], 0, steps[0], corner[0])
    return a.rio.write_crs(crs).rio.write_transform(transform).rio.write_nodata(8)


def test_labels_and_nodata_are_kept(hold):
    a = hold(on_map().assign_coords(height=("y", np.arange(24)), year=2020))
    found = {**focal(a, ["max", "mean", "count"], circle(2)), "habitat": habitat(a, 2, 50)}
    found |= {"gx": vicinal.gradient(a).gx, "canny": vicinal.canny(a, 5, 20)}
    expected = focal(CELLS, ["max", "mean", "count"], circle(2), nodata=8)
    expected |= {"habitat": habitat(CELLS, 2, 50, nodata=8)}
    expected |= {"gx": vicinal.gradient(CELLS, nodata=8).gx}
    expected |= {"canny": vicinal.canny(CELLS, 5, 20, nodata=8)}
    marks = {"max": 8, "mean": np.nan, "count": 0, "habitat": 255, "gx": -(2**31), "canny": None}
    for key, result in found.items():
        assert_array_equal(result.values, np.asarray(expected[key]), strict=True)
        assert (result.dims, result.name, result.chunks) == (a.dims, "cover", a.chunks)
        xr.testing.assert_identical(result.coords.to_dataset(), a.coords.to_dataset())
        assert (result.rio.crs, result.rio.transform()) == (a.rio.crs, a.rio.transform())
        np.testing.assert_equal(result.rio.nodata, marks[key])
        assert ("units" in result.attrs) == (key in ("max", "mean"))
    assert a.attrs == {"units": "t", "_FillValue": 8}


@pytest.mark.parametrize("key", ["_FillValue", "missing_value", "fill_value", "nodata"])
def test_nodata_attributes(key):
    a = xr.DataArray(CELLS, attrs={key: 3})
    assert_array_equal(habitat(a, 2, 50), habitat(CELLS, 2, 50, nodata=3))
    assert_array_equal(
        habitat(a, 2, 50, nodata=4), habitat(np.ma.masked_equal(CELLS, 3), 2, 50, nodata=4)
    )
    assert focal(a, "min", circle(1), dtype="float32").attrs.keys() == {"_FillValue"}


def test_nodata_that_was_set_or_decoded():
    a = xr.DataArray(CELLS).rio.set_nodata(3)
    assert_array_equal(habitat(a, 2, 50), habitat(CELLS, 2, 50, nodata=3))
    a = xr.DataArray(CELLS)
    assert_array_equal(habitat(a, 2, 50), habitat(CELLS, 2, 50))
    a.attrs["_FillValue"] = 0
    assert_array_equal(habitat(a, 2, 50), habitat(CELLS, 2, 50, nodata=0))
    decoded = xr.DataArray(np.where(CELLS == 8, np.nan, CELLS))
    decoded.encoding["_FillValue"] = 3
    assert_array_equal(habitat(decoded, 2, 50), habitat(CELLS, 2, 50, nodata=8))


def test_neither_library_is_imported_and_rioxarray_is_not_needed():
    code = """if True:
        import sys, vicinal
        vicinal.habitat([[1]], 1, 1)
        assert not {"dask", "xarray"} & set(sys.modules)
        import xarray
        coords = {"y": ("y", [0], {"units": "km"}), "x": ("x", [0, 1, 2], {"units": "km"})}
        a = xarray.DataArray([[1, 7, 1]], coords, attrs={"_FillValue": 7})
        print(vicinal.habitat(a, 2, 2).values.tolist(), "rioxarray" in sys.modules)"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout == "[[1, 255, 1]] False\n"


@pytest.mark.parametrize(
    ("make", "cell_size"),
    [
        (on_map, (30, 20)),
        (lambda: on_map()[:, ::2, ::-3], (60, 60)),
        (lambda: on_map()[:, :1], (30, 20)),
        (lambda: on_map().drop_vars(["y", "x"]), (30, 20)),
        (lambda: on_map("EPSG:2227", (-100, 100)), 100 * 1200 / 3937),
        (
            lambda: on_map().rio.write_transform(Affine(16, 18, 0, 12, -24, 0)),
            (30, 20),
        ),
    ],
)
def test_distances_on_a_map(hold, make, cell_size):
    a = hold(make())
    expected = focal(a.values, "sum", circle("120m"), cell_size=cell_size, nodata=8)
    assert_array_equal(focal(a, "sum", circle("120m")), expected)
    assert_array_equal(focal(a, "sum", circle(3)), focal(a.values, "sum", circle(3), nodata=8))
    given = focal(a, "sum", circle("120m"), cell_size=50)
    assert_array_equal(given, focal(a.values, "sum", circle(2.4), nodata=8))


def test_coordinates_with_no_reference_system():
    a, expected = on_map(None), habitat(CELLS, "90m", 120, cell_size=(30, 20))
    with pytest.raises(ValueError, match='names none: pass distance="map"'):
        habitat(a, "90m", 120)
    assert_array_equal(habitat(a, "90m", 120, distance="map"), expected)
    a = a.assign_coords({name: (a[name] / 1000).assign_attrs(units="km") for name in "yx"})
    assert_array_equal(habitat(a, "91m", 120), habitat(CELLS, "91m", 120, cell_size=(30, 20)))


def test_a_globe_is_geodesic_and_wraps(hold):
    a = hold(on_map("EPSG:4326", (-7.5, 10), (90, -180)))
    place = {"latitude": 86.25, "cell_size": (7.5, 10), "nodata": 8}
    expected = focal(CELLS, "sum", circle("2000km"), **place)
    assert_array_equal(focal(a, "sum", circle("2000km")), expected)
    named = a.drop_vars("spatial_ref").rename(y="lat", x="lon")
    assert_array_equal(focal(named, "sum", circle("2000km")), expected)
    assert_array_equal(habitat(a, 2, 50), habitat(CELLS, 2, 50, nodata=8, wrap_x=True))
    assert_array_equal(habitat(a, 2, 50, wrap_x=False), habitat(CELLS, 2, 50, nodata=8))


@pytest.mark.parametrize(
    ("crs", "steps", "corner", "length"),
    [
        ("EPSG:32612", (-30, 20), (4.1e6, 5e5), "100m"),
        ("EPSG:32612", (30, 20), (4.1e6, 5e5), "100m"),
        ("EPSG:2227", (-30, -20), (2e6, 6e6), "100ft"),
        ("EPSG:4326", (7.5, 10), (-90, 0), "3000km"),
        ("+proj=longlat +R=1737400", (-1, 1), (60, 0), "100km"),
    ],
)
def test_a_file_gives_what_the_command_gives(run, rasterio, hold, crs, steps, corner, length):
    on_map(crs, steps, corner).rio.to_raster("in.tif")
    run(f"focal in.tif out.tif --stat sum --wedge {length},20,130")
    for masked in (False, True):
        with rioxarray.open_rasterio("in.tif", masked=masked) as a, rasterio.open("out.tif") as out:
            assert_array_equal(focal(hold(a), "sum", wedge(length, 20, 130)), out.read())


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: on_map()[:, [0, 1, 5]], "evenly"),
        (lambda: on_map().rio.write_transform(Affine(20, 5, 0, 0, -30, 0)), "sheared"),
        (lambda: on_map(None, (-0.1, 0.1), (50, 10)), "units"),
        (lambda: xr.DataArray(CELLS), "cell_size"),
    ],
)
def test_a_distance_needs_known_cells(make, words):
    with pytest.raises(ValueError, match=words):
        habitat(make(), "100m", 5)


def test_color_drops_its_axis(hold):
    cells = np.concatenate([CELLS, CELLS[:1] // 2])
    cells[2] += 1
    cells[:, 5, 5] = cells[:2, 12, 9] = 0
    a = hold(xr.DataArray(cells, {"band": list("rgb")}, ("band", "y", "x"), attrs={"nodata": 0}))
    found = vicinal.sobel(a, channel_axis="band")
    assert (found.dims, list(found.coords)) == (("y", "x"), [])
    masked = np.ma.array(cells, mask=np.broadcast_to((cells == 0).all(0), cells.shape))
    expected = vicinal.sobel(masked, channel_axis=0)
    assert expected.mask[4:7, 4:7].all()
    assert not expected.mask[12, 9]
    assert_array_equal(found, expected.data)
    assert_array_equal(vicinal.sobel(cells, channel_axis=0, nodata=0).mask, expected.mask)
    a[:, 20:22, 10:12] = 255
    holes = (a.values == 0).all(0) | (a.values == 255).all(0)
    expected = vicinal.sobel(np.ma.array(a.values, mask=[holes] * 3), channel_axis=0)
    assert_array_equal(vicinal.sobel(a, channel_axis="band", nodata=255), expected.data)
    with pytest.raises(ValueError, match="channel_axis is 'color'"):
        vicinal.sobel(a, channel_axis="color")


def test_signals(hold):
    x = hold(xr.DataArray(CELLS[0], {"t": np.arange(24) / 8}, ("t", "line"), attrs={"nodata": 8}))
    holed = np.ma.masked_equal(CELLS[0], 8)
    found = vicinal.demodulate(x, 2, 8, decimation=5, taps=41, axis="t")
    expected = vicinal.demodulate(holed, 2, 8, decimation=5, taps=41, axis=0)
    assert_array_equal(found.values, expected.data, strict=True)
    assert_array_equal(found.t, x.t[::5])
    picture = vicinal.scan_convert(vicinal.envelope(x, taps=3), 1, line_spacing=2)
    assert picture.dims == ("depth", "lateral")
    expected = vicinal.scan_convert(vicinal.envelope(holed, taps=3).data, 1, line_spacing=2)
    assert_array_equal(picture, expected)


def test_a_dataset_is_a_rule_s_inputs(hold):
    a = on_map()
    layers = hold(xr.Dataset({"a": a, "b": a.copy(data=CELLS[::-1]).rio.write_nodata(2)}))
    rule = "return valid(0, 0) && b_valid(0, 1) ? a(0, 0) - b(0, 1) : NODATA;"
    found = vicinal.apply(layers, rule, 1)
    expected = vicinal.apply({"a": CELLS, "b": CELLS[::-1]}, rule, 1, nodata={"a": 8, "b": 2})
    assert_array_equal(found, expected)
    assert (found.rio.nodata, found.rio.crs) == (8, a.rio.crs)


def test_grains_and_contours(hold):
    labels = vicinal.nucleate((24, 36), 5)
    grown = vicinal.grow(hold(xr.DataArray(labels, {"y": np.arange(24)}, ("y", "x"))))
    assert_array_equal(grown, vicinal.grow(labels))
    assert vicinal.color_grains(grown).sizes == {"y": 24, "x": 36, "rgba": 4}
    assert vicinal.grain_stats(grown)["size"].sum() == labels.size
    found = vicinal.find_contours(hold(on_map()), threshold=5)
    plain = vicinal.find_contours(CELLS, threshold=5, nodata=8, outline="cells")
    assert_array_equal(found.points, plain.points)


def test_out_is_returned():
    out = np.empty(CELLS.shape, np.uint8)
    assert habitat(on_map(), 2, 50, out=out) is out
    assert_array_equal(out, habitat(CELLS, 2, 50, nodata=8))
