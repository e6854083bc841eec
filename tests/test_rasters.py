"""Georeferenced files, held against rasterio and NumPy."""

import json
import os
from pathlib import Path

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import vicinal

GLOBAL = ("bl_mrbl", "reduced")
RASTERS = [
    "nlcd2011.tif",
    "nlcd_2016_frederick_md.tif",
    "lf_elev_220_mt_hood_utm.tif",
    "bl_mrbl_ng_jul2004_rgb_720x360.tif",
    "south-up.tif",
    "sr_b4_20200829.tif",
    "storml_elev.tif",
    *[f"reduced.nc:{name}" for name in ("sst", "anom", "err", "ice")],
    *[f"gpw_v411_2020_{name}_2020.tif" for name in ("count", "density", "land_area")],
    "clc2018_v2020_20u1.tif",
    "west_bijou_gully.asc",
    "lkwd_ssurgo_nlcd_eco_clip.img",
]


def write(rasterio, name, a, *, crs="EPSG:32612", step=30, **options):
    transform = rasterio.Affine(step, 0, 5e5, 0, -step, 4e6)
    profile = {"crs": crs, "transform": transform, "dtype": a.dtype, **options}
    with rasterio.open(name, "w", "GTiff", a.shape[1], a.shape[0], 1, **profile) as file:
        file.write(a, 1)


@pytest.mark.parametrize("name", RASTERS)
def test_real_rasters_match_numpy_and_keep_their_place(run, rasterio, data, name, monkeypatch):
    monkeypatch.setenv("AAIGRID_DATATYPE", "Float64")  # so that rasterio keeps every digit too
    filename, _, variable = name.partition(":")
    path = data / "rasters" / filename
    source = rasterio.open(f'NETCDF:"{path}":{variable}' if variable else path)
    band = source.count
    stored = source.read(band)
    valid = stored == stored
    if source.nodata is not None:
        valid &= stored != stored.dtype.type(source.nodata)
    scale, offset = source.scales[-1], source.offsets[-1]
    a = stored * np.float64(scale) + offset if (scale, offset) != (1, 0) else stored
    wrap_x = name.startswith(GLOBAL)
    disc = oracle.disc(2)
    wide = np.longdouble if a.dtype.kind == "f" else np.int64
    sums = oracle.loop_sums(np.where(valid, a, 0).astype(wide), disc, wrap_x)
    level = float(np.median(sums[valid & (a > 0)])) + 1e-4

    flags = f"--radius 2 --band {band}" + f" --variable {variable}" * bool(variable)
    as_values = " --as-values" * name.startswith("nlcd")
    run(f"habitat @0 habitat.tif --threshold {level!r} {flags}{as_values}", path)
    run(f"focal @0 sum.tif --stat sum {flags}{as_values}", path)
    with rasterio.open("habitat.tif") as marks, rasterio.open("sum.tif") as totals:
        assert_array_equal(marks.read(1), oracle.habitat(a, valid, disc, level, wrap_x=wrap_x))
        expected = np.where(valid, sums, np.nan).astype("f4" if a.dtype == "f4" else "f8")
        assert_allclose(totals.read(1), expected, rtol=1e-15, atol=1e-16, strict=True)
        assert marks.nodata == 255
        assert np.isnan(totals.nodata)
        for result in (marks, totals):
            assert result.transform.almost_equals(source.transform, 1e-9)
            if source.driver == "netCDF":  # its axes alone say that it is geographic
                assert result.crs.to_epsg() == 4326
            else:
                assert (result.crs and result.crs.to_dict()) == (
                    source.crs and source.crs.to_dict()
                )
            assert result.tags().get("AREA_OR_POINT", "Area") == source.tags().get(
                "AREA_OR_POINT", "Area"
            )
            assert (result.profile["tiled"], result.profile["compress"]) == (True, "deflate")


def test_forest_within_500_m(run, rasterio, data):
    path = data / "rasters/nlcd2011.tif"
    done = run("habitat @0 out.tif --classes 41,42,43 --radius 500m --threshold 50% --json", path)
    with rasterio.open(path) as source:
        forest = np.isin(source.read(1), [41, 42, 43])
        disc = oracle.disc(500, source.res[1], source.res[0])
    expected = oracle.habitat(forest, forest | True, disc, 50, percent=True)
    assert_array_equal(rasterio.open("out.tif").read(1), expected)
    assert json.loads(done.stdout)["kernel"] == "rolling_integers"
    assert done.stderr == ""


def test_a_paletted_input_without_classes_is_refused(run, rasterio, data):
    path = data / "rasters/nlcd2011.tif"
    assert "--classes" in run("habitat @0 out.tif --radius 2 --threshold 9", path, status=2).stderr


@pytest.mark.parametrize(("crs", "step"), [("EPSG:32612", 30), ("EPSG:2263", 30 / 0.3048006096)])
def test_ground_radii_follow_the_files_units(run, rasterio, crs, step):
    write(rasterio, "in.tif", np.ones((40, 40), "u1"), crs=crs, step=step)
    run("focal in.tif out.tif --stat count --radius 500m")
    assert rasterio.open("out.tif").read(1)[20, 20] == 877


def test_a_file_of_several_variables_lists_them(run, rasterio, data):
    line = "habitat @0 out.tif --radius 2 --threshold 1"
    assert "sst, anom, err, ice" in run(line, data / "rasters/reduced.nc", status=2).stderr


@pytest.mark.parametrize(
    ("dtype", "hole", "nodata"), [("i1", -128, -128), ("f4", np.finfo("f4").min, -3.40282e38)]
)
def test_awkward_nodata(run, rasterio, dtype, hole, nodata):
    write(rasterio, "in.tif", np.array([[-5, hole, 7]], dtype), nodata=nodata)
    run("focal in.tif out.npy --stat sum --size 3x3")
    assert_array_equal(np.load("out.npy"), [[-5, np.nan, 7]])


def test_a_mask_band(run, rasterio):
    a = np.random.default_rng(0).integers(1, 9, (600, 50)).astype("u1")
    write(rasterio, "in.tif", a)
    with rasterio.open("in.tif", "r+") as file:
        file.write_mask(a != 3)
    run("habitat in.tif out.npy --radius 5 --threshold 330 --memory 100K --result-nodata 255")
    assert_array_equal(np.load("out.npy"), vicinal.habitat(a, 5, 330, nodata=3))


@pytest.mark.parametrize(
    "target",
    ["out.IMG", "out.asc", "out.nc", "out.png", "out.tif --format COG", "out.tif --co TILED=NO"],
)
def test_other_formats_keep_values_and_place(run, rasterio, target):
    a = np.random.default_rng(1).integers(0, 9, (300, 70)).astype("i2")
    write(rasterio, "in.tif", a, nodata=8)
    run(f"habitat in.tif {target} --radius 90m --threshold 95")
    with rasterio.open(target.split()[0]) as result, rasterio.open("in.tif") as source:
        assert_array_equal(result.read(1), vicinal.habitat(a, 3, 95, nodata=8))
        assert result.transform.almost_equals(source.transform)
        assert result.crs.to_epsg() == 32612
    run(f"focal {target.split()[0]} again.tif --stat count --radius 30m")
    assert rasterio.open("again.tif").read(1).max() == 5


def test_bands_are_named(run, rasterio):
    write(rasterio, "in.tif", np.ones((600, 9), "f4"))
    run("focal in.tif out.tif --stat sum,mean --radius 1,60m")
    with rasterio.open("out.tif") as result:
        assert result.descriptions == ("sum_r1", "mean_r1", "sum_r60m", "mean_r60m")
        assert result.read()[:, 300, 4].tolist() == [5, 1, 13, 1]


@pytest.mark.parametrize(
    "flags",
    [
        "--co COMPRES=LZW",
        "--co COMPRESS",
        "--format NOPE",
        "--co JPEG_QUALITY=50",
        "--co TILED=NO --co tiled=YES",
        "--co A=1 --format GS7BG",
    ],
)
def test_bad_creation_options(run, rasterio, flags):
    write(rasterio, "in.tif", np.ones((3, 3), "u1"))
    assert (
        flags.split()[0] in run(f"focal in.tif o.tif --stat sum --size 3 {flags}", status=2).stderr
    )
    assert os.listdir() == ["in.tif"]


@pytest.mark.parametrize("extension", ["asc", "nc", "img"])
def test_a_copied_format_leaves_no_other_file(run, rasterio, extension):
    write(rasterio, "in.tif", np.ones((9, 9), "f4"))
    os.mkdir("results")
    assert not run(f"focal in.tif results/out.{extension} --stat sum --size 3 --quiet").stderr
    assert sorted(os.listdir()) == ["in.tif", "results"]
    assert all(name.startswith("out.") for name in os.listdir("results"))


def test_a_format_must_keep_the_place(run, rasterio):
    a = np.random.default_rng(2).random((9, 9), np.float32)
    write(rasterio, "up.tif", a, transform=rasterio.Affine(30, 0, 5e5, 0, 30, 4e6))
    write(rasterio, "turned.tif", a, transform=rasterio.Affine(24, 18, 5e5, 18, -24, 4e6))
    for line in ("up.tif out.bil", "up.tif out.rst", "turned.tif out.asc"):
        assert "georeferencing" in run(f"focal {line} --stat sum --size 1", status=2).stderr
    run("focal up.tif out.asc --stat sum --size 1")
    assert_array_equal(rasterio.open("out.asc").read(1), a[::-1])


def test_an_ascii_grid_with_no_valid_cell_is_written_without_a_warning(run, rasterio, tmp_path):
    header = "ncols 2\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 1\nNODATA_value -9\n"
    (tmp_path / "in.asc").write_text(f"{header}-9 -9\n")
    assert run("focal in.asc out.asc --stat mean --size 1 --quiet").stderr == ""
    run("focal out.asc out.npy --stat mean --size 1")
    assert_array_equal(np.load("out.npy"), [[np.nan, np.nan]])


def test_an_ascii_grid_of_large_integers(run, rasterio, tmp_path):
    header = "ncols 2\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 30\n"
    (tmp_path / "in.asc").write_text(f"{header}3000000000 7\n")
    run("focal in.asc out.npy --stat sum --size 1")
    assert np.load("out.npy").tolist() == [[3e9, 7]]


@pytest.mark.parametrize(
    ("dtype", "flags", "nodata"),
    [
        ("uint8", "--nodata 7", 7),
        ("int16", "--result-nodata -9", -9),
        ("float32", "--nodata 7", np.nan),
        ("float64", "--nodata 7 --dtype int32 --result-nodata -1", -1),
    ],
)
@pytest.mark.filterwarnings("ignore:Dataset has no geotransform")
def test_a_rules_nodata_is_the_outputs(run, rasterio, dtype, flags, nodata):
    np.save("in.npy", np.array([[1, 7, 3]], dtype))
    Path("rule.c").write_text("return col == 1 ? NODATA : at(0, 0);")
    run(f"apply in.npy out.tif --rule rule.c --radius 0 {flags}")
    with rasterio.open("out.tif") as file:
        assert_array_equal(file.nodata, nodata)
        assert file.read(1, masked=True).tolist() == [[1, None, 3]]
    assert (
        "from 1 (dark) to 3" in run(f"apply in.npy out.ppm --rule rule.c --radius 0 {flags}").stderr
    )


@pytest.mark.filterwarnings("ignore:Dataset has no geotransform")
def test_a_nodata_rounded_past_the_largest_float(run, rasterio):
    least = np.finfo(np.float32).min
    np.save("in.npy", np.array([[1, least, 3]], np.float32))
    run("focal in.npy out.tif --stat max --radius 0 --nodata -3.403e38")
    with rasterio.open("out.tif") as file:
        assert_array_equal(file.read(1), [[1, np.nan, 3]])
    run("focal in.npy out.npy --stat max,mean --radius 0 --nodata -3.403e38")
    np.testing.assert_array_equal(np.load("out.npy"), [[[1, np.nan, 3]]] * 2)


@pytest.mark.usefixtures("rasterio")
@pytest.mark.parametrize("extension", ["tif", "asc"])
def test_the_nodata_of_64_bit_integers_reads_back(run, extension):
    np.save("in.npy", np.array([[0, 1, 2, 3]], np.uint32))
    run(f"sobel in.npy edges.{extension} --nodata 0")
    run(f"focal edges.{extension} out.npy --stat sum --radius 0")
    assert np.isnan(np.load("out.npy")).tolist() == [[True, True, False, False]]
