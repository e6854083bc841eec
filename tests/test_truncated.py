"""Files that lack only their last few bytes, and that their libraries would read as whole."""

import os
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
from scipy.io import netcdf_file, wavfile

pytestmark = pytest.mark.filterwarnings("ignore:Dataset has no geotransform")

SUM = "--stat sum --size 1 --overwrite"


def check(run, line, name, lost):
    run(line)
    os.truncate(name, os.path.getsize(name) - lost)
    assert "truncated" in run(line, status=1).stderr


def test_a_real_netcdf_file(run, rasterio, data):
    shutil.copyfile(data / "rasters/reduced.nc", "in.nc")
    check(run, f"focal in.nc out.tif --variable ice {SUM}", "in.nc", 1)


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize(("records", "names"), [(3, "a"), (None, "a"), (None, "ab")])
def test_netcdf_with_and_without_records_and_padding(run, rasterio, version, records, names):
    with netcdf_file("in.nc", "w", version=version) as file:
        for name, length in (("t", records), ("y", 3), ("x", 5)):
            file.createDimension(name, length)
        for name in names:
            file.createVariable(name, "i2", ("t", "y", "x"))[:] = np.ones((3, 3, 5))
    check(run, f"focal in.nc out.npy --variable a {SUM}", "in.nc", 3)


@pytest.mark.parametrize("dtype", ["i2", "f4", "f8"])
def test_wav(run, formats, dtype):
    if "WAV" not in formats:
        pytest.skip("this build has no libsndfile")
    wavfile.write("in.wav", 8000, np.arange(100).astype(dtype))
    whole = Path("in.wav").read_bytes()
    check(run, "envelope in.wav out.npy --overwrite", "in.wav", 2)
    at = whole.index(b"data") + 4  # a recorder that could not seek
    Path("in.wav").write_bytes(whole[:at] + struct.pack("<I", 0xFFFFFFFF) + whole[at + 4 :])
    run("envelope in.wav out.npy --overwrite")
    assert np.load("out.npy").size == 100


def test_a_geotiff_whose_tags_come_last(run, rasterio):
    transform = rasterio.Affine(30, 0, 5e5, 0, -30, 4e6)
    with rasterio.open("in.tif", "w", "GTiff", 9, 9, 1, None, transform, "int16") as file:
        file.write(np.ones((1, 9, 9), "i2"))
    with rasterio.open("in.tif", "r+") as file:
        file.nodata = -9999
    check(run, f"focal in.tif out.tif {SUM}", "in.tif", 8)


def test_a_geopackage(run, rasterio):
    transform = rasterio.Affine(30, 0, 5e5, 0, -30, 4e6)
    with rasterio.open("in.gpkg", "w", "GPKG", 9, 9, 1, "EPSG:32612", transform, "int16") as file:
        file.write(np.ones((1, 9, 9), "i2"))
    check(run, f"focal in.gpkg out.tif {SUM}", "in.gpkg", 8)
