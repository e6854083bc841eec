"""Polygons from file to file in strips, which must be those of one call."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage

import vicinal


def cover(seed, shape):
    noise = np.random.default_rng(seed).random(shape)
    smooth = ndimage.gaussian_filter(noise, seed % 3 * 0.7, axes=(-2, -1))
    return np.searchsorted(np.quantile(smooth, [0.6, 0.8, 0.9]), smooth).astype("u1")


@pytest.mark.parametrize("ways", [4, 8])
@pytest.mark.parametrize("memory", ["24K", "100K", "64M"])
def test_strips_give_the_file_of_one_call(run, ways, memory):
    for seed, options in enumerate(({}, {"background": 1}, {"classes": "0,2"}, {"nodata": 0})):
        a = cover(seed, (2, 90, 70) if seed == 2 else (150, 70)).astype("u1" if seed % 2 else "f8")
        np.save("in.npy", a)
        flags = "".join(f" --{name} {value}" for name, value in options.items())
        run(f"polygonize in.npy a.json --overwrite --connectivity {ways} --memory {memory}{flags}")
        vicinal.polygonize(a, connectivity=ways, **options).to_file("b.geojson", overwrite=True)
        assert Path("a.json").read_bytes() == Path("b.geojson").read_bytes()


@pytest.mark.parametrize("suffix", ["gpkg", "shp", "csv", "svg"])
def test_every_format_takes_several_batches(run, rasterio, suffix):
    geopandas = pytest.importorskip("geopandas")
    a = cover(1, (120, 60))
    a[:20] = 3  # so that the first batch has no multipolygon
    np.save("in.npy", a)
    run(f"polygonize in.npy a.{suffix} --connectivity 8 --memory 40K")
    vicinal.polygonize(a, connectivity=8).to_file(f"b.{suffix}")
    if suffix == "gpkg":
        assert geopandas.read_file("a.gpkg").equals(geopandas.read_file("b.gpkg"))
    else:
        assert Path(f"a.{suffix}").read_bytes() == Path(f"b.{suffix}").read_bytes()


def test_a_raster_without_regions_gives_an_empty_file(run):
    np.save("in.npy", np.zeros((300, 70), "u1"))
    run("polygonize in.npy a.geojson --background 0 --memory 24K")
    assert json.loads(Path("a.geojson").read_text())["features"] == []


def test_a_row_beyond_the_budget_is_refused(run):
    np.save("in.npy", np.zeros((3, 50_000), "u1"))
    assert "raise --memory" in run("polygonize in.npy a.csv --memory 1M", status=2).stderr


def test_memory_stays_within_the_budget(peak_megabytes):
    y, x = np.ogrid[:6000, :4000]
    np.save("in.npy", (y // 24 % 2 * 2 + (x + y // 7) // 30 % 2).astype("u1"))
    assert peak_megabytes("polygonize in.npy a.csv --memory 16M") < 24
