"""NetCDF, HDF5 and Zarr are read by their own variables, axes and attributes."""

import itertools
import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import vicinal

xr = pytest.importorskip("xarray")
netcdf = pytest.importorskip("netCDF4")
h5py = pytest.importorskip("h5py")
pytestmark = pytest.mark.usefixtures("rasterio")

RNG = np.random.default_rng(4)
TIMES = np.array(["2020-01-31", "2020-02-29", "2020-03-31"], "datetime64[ns]")
CUBE = xr.DataArray(
    RNG.normal(280, 9, (3, 12, 17)).astype("f4"),
    {
        "time": TIMES,
        "lat": ("lat", 40 + np.arange(12.0), {"units": "degrees_north"}),
        "lon": ("lon", np.arange(17.0), {"units": "degrees_east"}),
    },
    name="tas",
    attrs={"units": "K", "long_name": "<Temperatur> & °"},
)
MEAN = "--stat mean --size 1x5"
COPY = "--stat max --size 1"


def mean(a):
    return vicinal.focal(a, "mean", vicinal.rectangle(1, 5))


@pytest.mark.parametrize("kind", ["NETCDF4", "NETCDF3_64BIT"])
@pytest.mark.parametrize("order", list(itertools.permutations(CUBE.dims)), ids="-".join)
def test_netcdf_in_gives_the_same_netcdf_out(run, order, kind):
    a = CUBE.transpose(*order)
    a.to_dataset().assign_attrs(title="Run 7").to_netcdf("in.nc", format=kind)
    assert "warning" not in run(f"focal in.nc out.nc {MEAN}").stderr
    expected = mean(CUBE.values).transpose([CUBE.dims.index(name) for name in order])
    found = xr.load_dataset("out.nc")
    xr.testing.assert_identical(found.tas, a.copy(data=expected))
    assert found.title == "Run 7"


@pytest.mark.parametrize("order", [("time", "lat", "lon"), ("lon", "lat", "time")])
def test_a_map_has_north_at_its_top(run, rasterio, order):
    CUBE.transpose(*order).to_netcdf("in.nc")
    told = json.loads(run(f"focal in.nc out.tif {MEAN} --json").stdout)["warnings"]
    assert told == ["out.tif cannot hold the input's coordinate time, as .nc would"]
    with rasterio.open("out.tif") as file:
        assert file.transform == rasterio.Affine(1, 0, -0.5, 0, -1, 51.5)
        assert_array_equal(file.read(), mean(CUBE.values)[:, ::-1])


def test_five_axes_and_labels_of_text(run):
    a = CUBE.expand_dims(member=["a", "long name"], level=[850, 500]).transpose(..., "member")
    a = a.assign_coords(height=2.0, season=("time", ["DJF", "DJF", "MAM"]))
    a.to_netcdf("in.nc")
    run(f"focal in.nc out.nc {MEAN}")
    xr.testing.assert_identical(xr.load_dataarray("out.nc"), a.copy(data=mean(a)))


def test_several_results_are_variables_and_a_band_keeps_its_time(run):
    CUBE.to_netcdf("in.nc")
    for _ in range(2):
        run("focal in.nc out.nc --stat mean,count --size 1x5 --band 2 --overwrite")
    found = xr.load_dataset("out.nc")
    assert list(found.data_vars) == ["tas_mean", "tas_count"]
    assert_array_equal(found.time, TIMES[1:2])
    assert_array_equal(found.tas_mean.astype("f4"), mean(CUBE.values[1:2]))
    assert "units" not in found.tas_count.attrs


def test_bounds_and_coordinates_of_two_axes_are_kept(run):
    latitude, longitude = np.meshgrid(np.arange(17) / 7, np.arange(12) ** 1.1)
    coords = {"lat": (("j", "i"), latitude), "lon": (("j", "i"), longitude)}
    coords["time"] = ("time", [1.0, 2, 4], {"bounds": "spans"})
    spans = (("time", "side"), np.arange(6.0).reshape(3, 2))
    given = xr.Dataset({"v": (("time", "j", "i"), CUBE.values), "spans": spans}, coords)
    given.to_netcdf("in.nc")
    run(f"focal in.nc out.nc {COPY}")
    xr.testing.assert_identical(xr.load_dataset("out.nc"), given)
    assert "--cell-size" in run("focal in.nc x.nc --stat max --radius 90km", status=2).stderr


def test_uneven_latitudes_get_true_windows_and_uneven_meters_are_refused(run):
    geod = pytest.importorskip("pyproj").Geod(ellps="WGS84")
    latitudes = np.degrees(np.arcsin(np.linspace(0.3, 0.95, 12)))
    CUBE[0].assign_coords(lat=latitudes).to_netcdf("in.nc")
    run("focal in.nc out.nc --stat count --radius 600km")
    lon, lat = np.meshgrid(CUBE.lon, latitudes)
    expected = [(geod.inv(lon * 0 + 8, lat * 0 + at, lon, lat)[2] <= 6e5).sum() for at in latitudes]
    assert xr.load_dataarray("out.nc")[:, 8].values.tolist() == expected
    meters = {k: (k, np.arange(n) ** 1.5, {"units": "m"}) for k, n in (("y", 12), ("x", 17))}
    xr.DataArray(CUBE.values[0], meters, name="v").to_netcdf("meters.nc")
    assert "even" in run("focal meters.nc x.nc --stat count --radius 9m", status=2).stderr


@pytest.mark.parametrize("kind", ["NETCDF4", "NETCDF3_CLASSIC"])
@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", "i4", "f4", "f8"])
def test_every_type_comes_back(run, kind, dtype):
    limits = np.iinfo(dtype) if dtype[0] != "f" else np.finfo(dtype)
    a = np.array([[limits.min, 5, 7], [limits.max, 0, 1]], dtype)
    is_marked = dtype[0] == "u" and kind != "NETCDF4"
    stored = a.view(dtype.replace("u", "i")) if is_marked else a
    with netcdf.Dataset("in.nc", "w", format=kind) as file:
        axes = [file.createDimension(*each).name for each in zip("yx", a.shape, strict=True)]
        file.createVariable("v", stored.dtype, axes, fill_value=7)[:] = stored
        if is_marked:
            file["v"]._Unsigned = "true"
    run(f"focal in.nc out.nc {COPY}")
    assert_array_equal(xr.load_dataarray("out.nc"), np.where(a == 7, np.nan, a))
    run("focal out.nc back.npy --stat sum --size 1 --dtype float64")
    assert_array_equal(np.load("back.npy"), np.where(a == 7, np.nan, a))


@pytest.mark.parametrize(
    ("attributes", "missing"),
    [
        ({"missing_value": np.int16([3, 9])}, [3, 9]),
        ({"_FillValue": np.int16(1), "missing_value": np.int16(2)}, [1, 2]),
        ({"valid_range": np.int16([2, 8])}, [0, 1, 9]),
        ({"valid_min": np.int16(1), "valid_max": np.int16(7)}, [0, 8, 9]),
        ({"valid_range": np.int16([2, 8]), "scale_factor": 0.5, "add_offset": 10.0}, [0, 1, 9]),
        ({"valid_range": [11.0, 13.5], "scale_factor": 0.5, "add_offset": 10.0}, [0, 1, 8, 9]),
    ],
)
@pytest.mark.filterwarnings("ignore:variable 'v' has multiple")
def test_all_of_the_missing_values_of_cf(run, attributes, missing):
    a = np.arange(10, dtype="i2").reshape(2, 5)
    with netcdf.Dataset("in.nc", "w") as file:
        axes = [file.createDimension(*each).name for each in zip("yx", a.shape, strict=True)]
        made = file.createVariable("v", "i2", axes, fill_value=attributes.get("_FillValue"))
        made[:] = a
        made.setncatts({key: value for key, value in attributes.items() if key[0] != "_"})
    values = a * attributes.get("scale_factor", 1) + attributes.get("add_offset", 0)
    expected = np.where(np.isin(a, missing), np.nan, values)
    run("focal in.nc out.npy --stat mean --size 1")
    assert_array_equal(np.load("out.npy"), expected)
    for unpacks in (True, False):
        held = xr.load_dataarray("in.nc", mask_and_scale=unpacks)
        assert_array_equal(vicinal.focal(held, "mean", vicinal.circle(0)), expected)
    run("focal in.nc all.npy --stat mean --size 1 --nodata none")
    assert_array_equal(np.load("all.npy"), values)


def test_a_range_in_packed_units_needs_its_encoding():
    a = xr.DataArray([[1.5, 2.5]], attrs={"valid_range": np.int16([0, 100])})
    with pytest.raises(ValueError, match=r"encoding .* is gone"):
        mean(a)


def test_flags_are_classes(run):
    names = {"flag_values": np.int8([1, 2]), "flag_meanings": "forest water"}
    a = xr.DataArray(np.int8([[1, 2, 2]]), dims=("y", "x"), name="cover", attrs=names)
    a.to_netcdf("in.nc")
    assert "--as-values" in run(f"focal in.nc out.nc {MEAN}", status=2).stderr
    with pytest.raises(ValueError, match="as_values"):
        mean(a)
    run("focal in.nc out.nc --stat majority --size 1x5")
    assert xr.load_dataarray("out.nc").flag_meanings == "forest water"


def test_a_cropped_file_keeps_its_place_and_its_system(run, rasterio, data):
    rioxarray = pytest.importorskip("rioxarray")
    a = rioxarray.open_rasterio(data / "rasters/storml_elev.tif")[:, 10:60, 20:70].rename("dem")
    a.to_netcdf("in.nc")
    for name in ("out.tif", "out.nc"):
        run(f"focal in.nc {name} --stat max --radius 90m")
        with rasterio.open(name) as file:
            assert file.transform.almost_equals(a.rio.transform())
            assert file.crs == a.rio.crs
            assert_array_equal(file.read(), vicinal.focal(a, "max", vicinal.circle(3)))


@pytest.mark.filterwarnings("ignore:Dataset has no geotransform", "ignore:The given matrix")
@pytest.mark.parametrize("is_placed", [False, True])
def test_what_gdal_wrote_keeps_its_top(run, rasterio, is_placed):
    shutil = pytest.importorskip("rasterio.shutil")
    place = (32633, rasterio.Affine(30, 0, 5e5, 0, -30, 5e6)) if is_placed else (None, None)
    with rasterio.open("in.tif", "w", "GTiff", 17, 12, 1, *place, "float32") as file:
        file.write(CUBE.values[:1])
    shutil.copy("in.tif", "in.nc", driver="netCDF")
    run(f"focal in.nc out.tif {COPY}")
    with rasterio.open("out.tif") as file:
        assert_array_equal(file.read(1), CUBE[0])


@pytest.mark.filterwarnings("ignore:Consolidated")
def test_zarr(run):
    pytest.importorskip("zarr")
    a = CUBE.transpose("lon", "time", "lat").assign_coords(height=2.0)
    a.to_zarr("in.zarr", zarr_format=2)
    run(f"focal in.zarr out.nc {MEAN}")
    assert_array_equal(xr.load_dataarray("out.nc"), mean(a))
    run(f"focal out.nc out.zarr {COPY}")
    xr.testing.assert_equal(xr.open_zarr("out.zarr", consolidated=False).tas, mean(a))


@pytest.mark.parametrize("kind", ["NETCDF4", "NETCDF3_CLASSIC"])
def test_a_lone_word_that_cannot_be_written_is_named(run, kind):
    a = CUBE.assign_coords(season=("time", ["DJF", "DJF", "spring"]))
    a.assign_coords(member="abc").to_netcdf("in.nc", format=kind)
    assert "lacks the coordinate member" in run(f"focal in.nc out.nc {COPY}").stderr
    xr.testing.assert_equal(xr.load_dataarray("out.nc"), a)


def test_a_grid_mapping_is_fetched_from_the_file_or_missed_aloud(run):
    pyproj = pytest.importorskip("pyproj")
    coords = {
        k: (k, at + 100 * np.arange(61), {"units": "m"}) for k, at in (("y", 8.4e6), ("x", 0))
    }
    a = xr.DataArray(np.ones((61, 61)), coords, attrs={"grid_mapping": "crs"})
    xr.Dataset({"v": a, "crs": ((), 0, pyproj.CRS(3395).to_cf())}).to_netcdf("in.nc")
    run("focal in.nc out.npy --stat count --radius 1km --dtype float32")
    found = vicinal.focal(xr.open_dataset("in.nc").v, "count", vicinal.circle("1km"))
    assert_array_equal(found, np.load("out.npy"))
    assert found[30, 30] > 1200
    with pytest.raises(ValueError, match="decode_coords"):
        vicinal.focal(a, "count", vicinal.circle("1km"))


def test_a_data_array_states_what_its_file_does(run):
    with netcdf.Dataset("in.nc", "w") as file:
        axes = [file.createDimension(*each).name for each in (("y", 1), ("x", 3))]
        file.createVariable("unwritten", "f4", axes)[0, :2] = 1
        file.createVariable("bytes", "i1", axes)[:] = [[-56, 1, 2]]
        file["bytes"]._Unsigned = "true"
        file.createVariable("packed", "i2", axes)[:] = 1
        file["packed"].scale_factor = 0.5
    held = xr.load_dataset("in.nc", mask_and_scale=False)
    assert_array_equal(mean(held.unwritten), [[1, 1, np.nan]])
    assert_allclose(mean(held.bytes), 203 / 3)
    with pytest.raises(ValueError, match="mask_and_scale=False"):
        vicinal.focal(xr.load_dataset("in.nc").packed, "max", vicinal.circle(0), unscaled=True)


SQUARE = xr.DataArray(RNG.random((2, 2, 6, 6)), dims=("level", "member", "j", "i"), name="v")
SWATH = SQUARE.assign_coords(lat=SQUARE[0, 0])


@pytest.mark.parametrize(
    ("a", "b", "words"),
    [
        (SQUARE, SQUARE.transpose("member", ...), "another place"),
        (SQUARE, SQUARE.transpose(..., "i", "j"), "another place"),
        (SWATH, SWATH.assign_coords(lat=SWATH.lat + 40), "elsewhere"),
    ],
)
def test_layers_are_never_paired_wrongly(run, a, b, words):
    a.to_netcdf("a.nc")
    b.to_netcdf("b.nc")
    Path("rule.c").write_text("return b(0, 0);")
    line = "apply a.nc out.nc --rule rule.c --radius 0 --layer b="
    assert words in run(f"{line}b.nc", status=2).stderr
    run(f"{line}a.nc")


def test_data_arrays_are_paired_as_files_are():
    rule = "return b(0, 0);"
    assert (vicinal.apply({"a": CUBE, "b": CUBE[1]}, rule, 0) == CUBE.values[1]).all()
    with pytest.raises(ValueError, match="lat differs"):
        vicinal.apply({"a": SWATH, "b": SWATH.assign_coords(lat=SWATH.lat + 40)}, rule, 0)
    zones = (SQUARE.assign_attrs(crs=f"EPSG:{code}") for code in (32633, 32634))
    with pytest.raises(ValueError, match="reference system differs"):
        vicinal.apply(dict(zip("ab", zones, strict=True)), rule, 0)


def test_grains_do_not_grow_through_time(run):
    labels = (CUBE > 290).astype("i4")
    labels.to_netcdf("in.nc")
    assert "axis of time" in run("grow out.nc --from in.nc", status=2).stderr
    with pytest.raises(ValueError, match="axis of time"):
        vicinal.grow(labels)


def test_hdf5_of_any_rank_at_any_path(run):
    rf = RNG.normal(size=(2, 1, 3, 5, 64))
    with h5py.File("in.h5", "w") as file:
        file["scan 1/rf"], file["scan 1/table"], file["fs"] = rf, np.ones((2, 3)), 40e6
        file["iq/line"] = rf[0, 0, 0, 0] * (3 + 4j)
    told = run("envelope in.h5 out.npy", status=2).stderr
    assert all(name in told for name in ("scan 1/rf", "scan 1/table", "iq/line"))
    run("envelope in.h5 out.npy --variable @0", "/scan 1/rf")
    assert_array_equal(np.load("out.npy"), vicinal.envelope(rf))
    run("envelope in.h5 iq.npy --variable iq/line")
    assert_allclose(np.load("iq.npy"), 5 * abs(rf[0, 0, 0, 0]))
    run("sobel in.h5 edges.npy --variable rf")
    assert_array_equal(np.load("edges.npy"), vicinal.sobel(rf))


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz(run, save):
    save("in.npz", cube=CUBE.values, iq=np.asfortranarray(CUBE.values * 1j), fs=3.0)
    assert "one of cube, iq" in run(f"focal in.npz out.npy {MEAN}", status=2).stderr
    run(f"focal in.npz out.npy {MEAN} --variable cube")
    assert_array_equal(np.load("out.npy"), mean(CUBE.values))
    run("envelope in.npz iq.npy --variable iq")
    assert_array_equal(np.load("iq.npy"), abs(CUBE.values))


def test_a_signal_runs_along_its_named_axis(run):
    a = xr.DataArray(RNG.normal(size=(64, 6)), {"time": np.arange(64) / 8}, ("time", "element"))
    a.rename("rf").to_netcdf("in.nc")
    run("envelope in.nc out.nc")
    expected = a.copy(data=vicinal.envelope(a.values, axis=0))
    xr.testing.assert_equal(xr.load_dataset("out.nc").rf, expected)


@pytest.mark.parametrize("order", [("time", "y", "x"), ("x", "y", "time")])
@pytest.mark.parametrize("encoding", [{}, {"zlib": True, "complevel": 1}])
def test_a_large_variable_streams_within_its_budget(peak_megabytes, order, encoding):
    cells = np.tile(RNG.integers(0, 99, (2, 100, 5000)).astype("f4"), (1, 40, 1))
    a = xr.DataArray(cells, dims=("time", "y", "x"), name="v").transpose(*order)
    for name, part in (("small.nc", a[:9, :9, :9]), ("in.nc", a)):
        part.to_netcdf(name, encoding={"v": encoding})
    least = peak_megabytes(f"focal small.nc least.nc {MEAN}")
    assert peak_megabytes(f"focal in.nc out.nc {MEAN} --memory 48M") - least < 64
    assert_array_equal(xr.load_dataarray("out.nc"), mean(a))
