"""Each real raster gives one answer through the command, a Python path, xarray and Dask."""

import json
import warnings
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import vicinal

rioxarray = pytest.importorskip("rioxarray")
xr = pytest.importorskip("xarray")
pytest.importorskip("dask")
pytest.importorskip("netCDF4")

# The file, its variable, and a ground distance of a few cells.
RASTERS = [
    ("rasters/bl_mrbl_ng_jul2004_rgb_720x360.tif", None, "200km"),
    ("rasters/clc2018_v2020_20u1.tif", None, "350m"),
    ("rasters/gpw_v411_2020_count_2020.tif", None, "3km"),
    ("rasters/gpw_v411_2020_density_2020.tif", None, "3km"),
    ("rasters/gpw_v411_2020_land_area_2020.tif", None, "3km"),
    ("rasters/lf_elev_220_mt_hood_utm.tif", None, "100m"),
    ("rasters/lkwd_ssurgo_nlcd_eco_clip.img", None, "100m"),
    ("rasters/nlcd2011.tif", None, "100m"),
    ("rasters/nlcd_2016_frederick_md.tif", None, "100m"),
    ("rasters/reduced.nc", "sst", "700km"),
    ("rasters/south-up.tif", None, "4"),
    ("rasters/sr_b4_20200829.tif", None, "100m"),
    ("rasters/storml_elev.tif", None, "100m"),
    ("rasters/west_bijou_gully.asc", None, "10m"),
    ("netcdf/bcsd_obs_1999.nc", "tas", "40km"),
    ("netcdf/lcc_km.nc", None, "10km"),
    ("netcdf/3B42_Daily.19991231.7.test.nc", None, "1"),
    ("netcdf/c201923412.out1_4.nc", "wvh", "3"),
    ("netcdf/test_find_crs.nc", "blue", "3"),
]
# The command's words, and the same call in Python.
CALLS = {
    "count": (
        "focal --stat count --radius {}",
        lambda r: (vicinal.focal, "count", vicinal.circle(r)),
    ),
    "mean": (
        "focal --stat mean --wedge {},20,160 --as-values",
        lambda r: (vicinal.focal, "mean", vicinal.wedge(r, 20, 160)),
    ),
    "max": ("focal --stat max --radius {}", lambda r: (vicinal.focal, "max", vicinal.circle(r))),
    "habitat": (
        "habitat --radius {} --threshold 300 --as-values",
        lambda r: (vicinal.habitat, r, 300),
    ),
}


def test_every_raster_is_listed(data):
    found = [*data.glob("rasters/*"), *data.glob("netcdf/*")]
    names = {
        path.relative_to(data).as_posix()
        for path in found
        if path.suffix in (".tif", ".nc", ".img", ".asc")
    }
    assert names == {name for name, _, _ in RASTERS}


def recording(work):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = work()
    return result, [str(w.message) for w in caught if w.category is vicinal.DataWarning]


def missing_as_nan(a):
    return a.where(a != a.rio.nodata).astype(float).values


def open_variable(path, name):
    """With its values as they are stored."""
    found = xr.load_dataset(path, decode_coords="all", decode_times=False, mask_and_scale=False)
    a = found[name or next(name for name, a in found.data_vars.items() if a.ndim > 1)]
    if a.attrs.pop("_Unsigned", None):
        a = a.astype(f"u{a.dtype.itemsize}")
        a.attrs["_FillValue"] = np.array(a.attrs["_FillValue"]).astype(a.dtype)[()]
    return a


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize(("name", "variable", "distance"), RASTERS)
def test_the_front_ends_agree(run, rasterio, data, name, variable, distance, call, monkeypatch):
    monkeypatch.setenv("AAIGRID_DATATYPE", "Float64")  # so that rasterio keeps every digit too
    path, (line, make) = data / name, CALLS[call]
    function, *arguments = make(distance)
    options = {"as_values": True} if call in ("habitat", "mean") else {}
    options |= {"distance": "map"} if name.endswith(".asc") else {}
    line = f"{line.format(distance)} @0 out.tif --json" + " --distance map" * name.endswith(".asc")
    line += f" --variable {variable}" * bool(variable)
    told = json.loads(run(line, path).stdout)["warnings"]
    Path("out.tif").rename("command.tif")
    _, found = recording(
        lambda: function(path, *arguments, out="out.tif", variable=variable, **options)
    )
    assert found == told
    assert Path("command.tif").read_bytes() == Path("out.tif").read_bytes()

    if path.suffix == ".nc":
        told = json.loads(run(line.replace("out.tif", "out.nc"), path).stdout)["warnings"]
        a, written = (open_variable(each, variable) for each in (path, "out.nc"))
    else:
        a, written = map(rioxarray.open_rasterio, (path, "command.tif"))
    sides = (37, 101) if a.size < 1e5 else (300, 411)
    for held in (a.load(), a.chunk(dict(zip(a.dims[-2:], sides, strict=True)))):
        result, found = recording(lambda: function(held, *arguments, **options).compute())  # noqa: B023
        assert found == [text.replace(str(path), "a") for text in told]
        assert result.dtype == written.dtype
        assert_array_equal(missing_as_nan(result), missing_as_nan(written))
        xr.testing.assert_equal(result.coords.to_dataset(), a.coords.to_dataset())
        if path.suffix != ".nc":
            assert result.rio.transform().almost_equals(written.rio.transform())
            assert result.rio.crs == written.rio.crs


@pytest.mark.parametrize("system", ["none", "in meters"])
def test_an_axis_s_own_units_win(run, rasterio, system):
    attributes = [{"units": "km", "standard_name": f"projection_{k}_coordinate"} for k in "yx"]
    coords = {k: (k, 400 + np.arange(31.0) * 2, at) for k, at in zip("yx", attributes, strict=True)}
    a = xr.DataArray(np.ones((31, 31), "f4"), coords, ("y", "x"), name="v")
    a = a if system == "none" else a.rio.write_crs(32618)
    a.to_netcdf("in.nc", engine="scipy")
    run("focal in.nc out.npy --stat count --radius 10km")
    assert (
        np.load("out.npy")[15, 15]
        == vicinal.focal(a, "count", vicinal.circle("10km"))[15, 15]
        == 81
    )
