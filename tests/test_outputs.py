"""An output is described by nothing old, destroys nothing else, and holds nothing of its run."""

import gzip
import os
import shutil
import socket
import sqlite3
import subprocess
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

pytestmark = pytest.mark.filterwarnings("ignore:Dataset has no geotransform")

A = np.random.default_rng(0).integers(0, 200, (40, 50)).astype("u1")
COPY = "--stat max --radius 0"
WORLD = "30\n0\n0\n-30\n764015\n3999985\n"


def snapshot():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.fixture
def place(run, rasterio):
    """Writes in.tif, which has this transform, and in.npy, which has none."""
    transform = rasterio.Affine(30, 0, 5e5, 0, -30, 4e6)
    for name, crs in (("in.tif", "EPSG:32612"), ("east.tif", "EPSG:32618")):
        with rasterio.open(name, "w", "GTiff", 50, 40, 1, crs, transform, "uint8") as file:
            file.write(A, 1)
    np.save("in.npy", A)
    return transform


@pytest.mark.parametrize("old", ["out.wld", "out.pgw", "out.pngw", "out.PGW"])
@pytest.mark.parametrize("has_main", [True, False])
def test_an_old_world_file_goes(run, rasterio, place, old, has_main):
    Path(old).write_text(WORLD)
    if has_main:
        Path("out.png").touch()
    else:
        assert old in run(f"focal in.tif out.png {COPY}", status=2).stderr
    run(f"focal in.tif out.png {COPY} --overwrite")
    assert not Path(old).exists()
    with rasterio.open("out.png") as file:
        assert file.transform == place


@pytest.mark.parametrize("ending", [".ovr", ".aux.xml", ".msk", ".aux", ".vat.dbf", ".OVR"])
def test_the_sidecars_of_a_deleted_file_go(run, place, ending):
    shutil.copy("in.tif", f"out.tif{ending}")
    run(f"focal in.tif out.tif {COPY}")
    assert [path.name for path in Path().glob("out*")] == ["out.tif"]


def test_old_overviews_in_an_aux_file_go(run, rasterio, place):
    run(f"focal in.tif out.tif {COPY}")
    with rasterio.Env(USE_RRD=True, TIFF_USE_OVR=True), rasterio.open("out.tif", "r+") as file:
        file.build_overviews([2])
    assert Path("out.aux").exists()
    run("focal in.tif out.tif --stat min --radius 1 --overwrite")
    assert [path.name for path in Path().glob("out*")] == ["out.tif"]


def test_an_old_projection_goes(run, rasterio, place):
    run(f"focal in.tif out.asc {COPY}")
    run(f"focal in.npy out.asc {COPY} --overwrite")
    with rasterio.open("out.asc") as file:
        assert file.crs is None


@pytest.mark.parametrize("source", ["in.npy", "east.tif"])
def test_a_sidecar_of_another_file_stays(run, place, source):
    run(f"focal in.tif out.bil {COPY}")
    before = snapshot()
    assert "out.bil" in run(f"focal {source} out.asc {COPY} --overwrite", status=2).stderr
    assert snapshot() == before
    for name in ("out.tif", "out.npy", "out.png"):  # which do not read a .prj
        run(f"focal {source} {name} {COPY}")
        run(f"focal {source} {name} {COPY} --overwrite")
    assert before.items() <= snapshot().items()


def test_the_inputs_world_file_serves_both(run, rasterio, pillow, place):
    pillow.fromarray(A).save("map.bmp")
    Path("map.wld").write_text(WORLD)
    run("sobel map.bmp map.png")
    assert "map.wld" in run("sobel in.tif map.png --overwrite", status=2).stderr
    with rasterio.open("map.bmp") as source, rasterio.open("map.png") as result:
        assert source.transform.c == result.transform.c == 764000


def test_other_tables_are_not_destroyed(run, place):
    line = f"focal in.tif out.gpkg {COPY} --overwrite"
    run(line)
    run(line)
    before = snapshot()
    for flags in ("--co RASTER_TABLE=b", "--co RASTER_TABLE=b --co APPEND_SUBDATASET=YES"):
        run(f"{line} {flags}", status=2)
    assert snapshot() == before
    with closing(sqlite3.connect("out.gpkg")) as database:
        database.execute("CREATE TABLE roads (name TEXT)")
    assert "roads" in run(line, status=2).stderr


def test_other_variables_are_not_destroyed(run, place, data):
    run("focal in.tif out.nc --stat min,max --radius 1")
    run("focal in.tif out.nc --stat mean --radius 1 --overwrite")
    shutil.copyfile(data / "rasters/reduced.nc", "out.nc")
    assert "4 variables" in run(f"focal in.tif out.nc {COPY} --overwrite", status=2).stderr


def write_vrt(name, source, relative=1):
    Path(name).write_text(
        '<VRTDataset rasterXSize="50" rasterYSize="40"><VRTRasterBand dataType="Byte" band="1">'
        f'<SimpleSource><SourceFilename relativeToVRT="{relative}">{source}</SourceFilename>'
        "</SimpleSource></VRTRasterBand></VRTDataset>"
    )


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("/vsigzip/gz.tif", "gz.tif"),
        ("/vsigzip/{here}/gz.tif", "gz.tif"),
        ("/vsizip/{{zip.tif}}/in.tif", "zip.tif"),
        ("/vsizip/a.zip/in.tif", "a.zip"),
        ("/vsisubfile/0,in.tif", "in.tif"),
        ("GTIFF_DIR:1:in.tif", "in.tif"),
        ("vrt://in.tif?bands=1", "in.tif"),
        ("sub/outer.xml", "in.tif"),
        ("sub/pages.vrt", "in.tif"),
        ("packed.vrt", "gz.tif"),
    ],
)
def test_an_input_behind_another_name_is_never_replaced(run, place, name, target):
    Path("gz.tif").write_bytes(gzip.compress(Path("in.tif").read_bytes()))
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.write("in.tif")
    shutil.copy("a.zip", "zip.tif")
    os.mkdir("sub")
    write_vrt("sub/inner.xml", "../in.tif")
    write_vrt("sub/outer.xml", "inner.xml")
    write_vrt("sub/pages.vrt", "GTIFF_DIR:1:in.tif", 0)
    write_vrt("packed.vrt", "/vsigzip/gz.tif")
    line = f"focal {name.format(here=Path.cwd())} {{}} {COPY} --overwrite --format GTiff"
    assert "is the input" in run(line.replace("{}", target), status=2).stderr
    run(line.replace("{}", "east.tif"))


def test_a_file_named_like_one_in_the_archive_is_no_input(run, place):
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.write("in.tif")
    run(f"focal /vsizip/a.zip/in.tif in.tif {COPY} --overwrite")


@pytest.mark.parametrize("name", ["out.npy", "out.png"])
def test_one_of_two_racing_runs_wins(command, run, rasterio, place, name):
    for _ in range(4):
        lines = [f"focal {source} {name} {COPY}".split() for source in ("in.tif", "east.tif")]
        runs = [subprocess.Popen([command, *line], stderr=subprocess.DEVNULL) for line in lines]
        statuses = [process.wait() for process in runs]
        assert sorted(statuses) == [0, 2]
        if name == "out.png":
            with rasterio.open(name) as file:
                assert file.crs.to_epsg() == (32612, 32618)[statuses.index(0)]
        os.remove(name)


@pytest.mark.parametrize(
    ("name", "bands"), [("o.jp2", 1), ("o.jp2", 3), ("o.webp", 3), ("o.gpkg", 3)]
)
def test_formats_with_a_choice_are_lossless(run, rasterio, place, name, bands):
    a = np.random.default_rng(1).integers(0, 256, (bands, 256, 256), "u1")
    with rasterio.open("in.tif", "w", "GTiff", 256, 256, bands, "EPSG:32612", place, "uint8") as f:
        f.write(a)
    assert run(f"focal in.tif {name} {COPY} --quiet").stderr == ""
    run(f"focal {name} back.npy {COPY} --nodata none")
    assert_array_equal(np.load("back.npy").reshape(a.shape), a)


@pytest.mark.parametrize(
    ("name", "option"), [("o.jpg", "QUALITY=90"), ("o.hf2", "VERTICAL_PRECISION=3")]
)
def test_a_loss_must_be_asked_for(run, place, name, option):
    assert "--co" in run(f"focal in.tif {name} {COPY}", status=2).stderr
    assert "exact values" in run(f"focal in.tif {name} {COPY} --co {option} --quiet").stderr


def test_a_picture_of_a_picture_may_be_a_jpeg(run, pillow, place):
    pillow.fromarray(A).save("photo.jpg")
    run(f"focal photo.jpg max.jpg {COPY}")
    run("canny photo.jpg edges.jpg --low 40 --high 80")
    assert pillow.open("edges.jpg").size == pillow.open("max.jpg").size == (50, 40)


def test_a_bitmap_holds_two_levels(run):
    np.save("in.npy", A)
    assert "black and white" in run(f"focal in.npy out.pbm {COPY}", status=2).stderr


@pytest.mark.parametrize(
    "extension", ["tif", "nc", "gpkg", "dat", "img", "asc", "jp2", "png", "mat", "mha"]
)
def test_an_output_holds_nothing_of_its_run(run, formats, place, tmp_path, extension):
    if extension == "mat" and "MATLAB" not in formats:
        pytest.skip("this build has no libmatio")
    made = []
    for folder, zone in (("first", "UTC"), ("second", "UTC-9")):
        os.mkdir(folder)
        line = "focal in.tif @0 --stat min --radius 1"
        run(line, tmp_path / folder / f"out.{extension}", env={**os.environ, "TZ": zone})
        made.append({path.name: path.read_bytes() for path in Path(folder).iterdir()})
    assert made[0] == made[1]
    assert f"= {socket.gethostname()}\n".encode() not in b"".join(made[0].values())


def test_what_a_format_cannot_hold_is_named(run, place):
    assert "georeferencing" in run(f"focal in.tif out.npy {COPY} --json").stdout
    assert run(f"focal in.npy again.npy {COPY} --quiet").stderr == ""
