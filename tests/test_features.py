"""Features from rasters: the commands, and the same from Python."""

import contextlib
import json
import pickle
import sqlite3
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage

import vicinal

geopandas = pytest.importorskip("geopandas")
rioxarray = pytest.importorskip("rioxarray")
shapely = pytest.importorskip("shapely")

HILLS = ndimage.gaussian_filter(np.random.default_rng(5).normal(size=(40, 50)), 1.2)
COVER = np.digitize(HILLS, [-0.15, 0, 0.2]).astype("u1")
PLACES = {
    "EPSG:32612": (30, 0, 400000.1, 0, -30, 4e6),
    "EPSG:4326": (0.001, 0, 11.3, 0, -0.001, 47.1),
    "EPSG:3857": (100, 0, 1e6, 0, -100, 8e6),
    "EPSG:2263": (100, 0, 1e6, 0, -100, 2e5),
    "EPSG:3031": (5e3, 0, -1e5, 0, -5e3, 6e6),
}


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(rasterio, cells, crs, steps=None):
    place = {"crs": crs, "transform": rasterio.Affine(*(steps or PLACES[crs]))}
    bands = cells.reshape(-1, *cells.shape[-2:])
    sides = (*cells.shape[:-3:-1], len(bands))
    with rasterio.open("in.tif", "w", "GTiff", *sides, dtype=cells.dtype, **place) as file:
        file.write(bands)
    with rioxarray.open_rasterio("in.tif") as opened:
        return opened.load()


@pytest.mark.parametrize("crs", PLACES)
def test_measures_are_on_the_ground(run, rasterio, geod, crs):
    save(rasterio, COVER, crs)
    run("polygonize in.tif a.gpkg --connectivity 8")
    tolerance = "0.002 --distance map" if crs == "EPSG:4326" else 2 * PLACES[crs][0]
    run(f"simplify a.gpkg b.geojson --tolerance {tolerance}")
    before, after = geopandas.read_file("a.gpkg"), geopandas.read_file("b.geojson")
    assert after.is_valid.all()
    assert before["cells"].tolist() == after["cells"].tolist()
    assert before.groupby("value")["cells"].sum().tolist() == np.bincount(COVER.ravel()).tolist()
    for table in before, after:
        dense = table.segmentize(PLACES[crs][0] / 4).to_crs(4326)
        area = [abs(geod.geometry_area_perimeter(g)[0]) for g in dense]
        length = [geod.geometry_length(g.boundary) for g in dense]
        slack = 2e-3 if crs in ("EPSG:32612", "EPSG:2263") else 1e-3 if crs == "EPSG:3031" else 1e-4
        assert table["area"].tolist() == pytest.approx(area, slack)
        assert table["perimeter"].tolist() == pytest.approx(length, slack)


def test_the_whole_earth(run, rasterio):
    save(rasterio, np.ones((2, 4), "u1"), "EPSG:4326", (90, 0, -180, 0, -90, 90))
    run("polygonize in.tif a.geojson")
    assert geopandas.read_file("a.geojson")["area"][0] == pytest.approx(510065621724088, 1e-9)


@pytest.mark.parametrize(
    ("line", "find"),
    [
        ("contours", vicinal.find_contours),
        ("contours --classes 1,2", lambda a: vicinal.find_contours(a, classes=[1, 2])),
        ("contours --outline pixels", lambda a: vicinal.find_contours(a, outline="pixels")),
        ("polygonize --connectivity 8", lambda a: vicinal.polygonize(a, connectivity=8)),
        ("isolines --levels 0.5,1.5", lambda a: vicinal.isolines(a, [0.5, 1.5])),
    ],
)
@pytest.mark.parametrize(("crs", "bands"), [("EPSG:4326", 1), ("EPSG:3857", 2)])
def test_a_placed_array_gives_what_the_command_gives(run, rasterio, line, find, crs, bands):
    found = find(save(rasterio, np.stack([COVER, COVER[::-1]][:bands]), crs))
    run(f"{line} in.tif command.geojson")
    pickle.loads(pickle.dumps(found[:].numpy())).to_file("python.geojson")
    assert Path("python.geojson").read_text() == Path("command.geojson").read_text()
    assert found.__geo_interface__ == json.loads(Path("command.geojson").read_text())


@pytest.mark.parametrize(
    ("line", "find"),
    [
        ("contours --threshold 90", lambda a, **k: vicinal.find_contours(a, threshold=90, **k)),
        ("isolines --levels 90.5", lambda a, **k: vicinal.isolines(a, 90.5, **k)),
    ],
)
def test_a_placed_array_in_color_gives_what_the_command_gives(run, rasterio, line, find):
    a = save(rasterio, np.stack([COVER, COVER[::-1], COVER[:, ::-1]]) * 80, "EPSG:32612")
    run(f"{line} in.tif command.geojson")
    expected = json.loads(Path("command.geojson").read_text())
    assert len(expected["features"]) > 3
    assert find(a, channel_axis="band").__geo_interface__ == expected


def test_a_placed_array_of_four_axes_is_outlined_along_its_cells(rasterio):
    a = save(rasterio, COVER, "EPSG:32612").expand_dims(time=[1, 2])
    features = vicinal.find_contours(a).__geo_interface__["features"]
    assert sum(f["properties"]["area"] for f in features) == 2 * 900 * np.count_nonzero(COVER)


@pytest.mark.parametrize("dtype", ["u1", "f4"])
@pytest.mark.parametrize(
    ("line", "options", "words"),
    [
        ("contours", {"threshold": 3}, "no cell is foreground at a .* from 0 to 3"),
        ("contours", {"threshold": -1}, "every valid cell is foreground"),
        ("contours --invert", {"threshold": -1}, "no cell is foreground"),
        ("contours", {"classes": 9}, "none is of these"),
        ("isolines", {"levels": 7}, "there is no line"),
    ],
)
def test_a_placed_array_gets_the_command_s_warnings(run, rasterio, line, options, words, dtype):
    a = save(rasterio, COVER.astype(dtype), "EPSG:32612")
    ((name, value),) = options.items()
    told = json.loads(run(f"{line} in.tif a.geojson --{name}={value} --json").stdout)["warnings"]
    find = vicinal.isolines if line == "isolines" else vicinal.find_contours
    with pytest.warns(vicinal.DataWarning, match=words) as caught:
        find(a, **options, **({"invert": True} if "invert" in line else {}))
    assert [str(w.message) for w in caught] == [
        text.replace("in.tif", "a").replace("--", "") for text in told
    ]


@pytest.mark.parametrize("dtype", ["u1", "i2"])
def test_a_placed_array_gets_the_command_s_refusals(rasterio, dtype):
    cells = np.ones((700, 500), dtype)
    cells[0, 0], cells[-1, -1] = 0, 255
    a = save(rasterio, cells, "EPSG:32612")
    with pytest.raises(ValueError, match="only 0, 1 and 255"):
        vicinal.find_contours(a)
    assert vicinal.find_contours(a, nodata=255).area.tolist() == [cells.size - 2]
    assert vicinal.find_contours(a, threshold=0).area.sum() == cells.size - 1
    a[0, -1, -1] = 2
    with pytest.raises(ValueError, match="its values are classes"):
        vicinal.find_contours(a.assign_attrs(flag_meanings="water forest field"))


def test_isolines_run_through_the_centers_of_cells(run, rasterio):
    save(rasterio, np.pad(np.float32([[2]]), 1), "EPSG:32612", (10, 0, 0, 0, -10, 30))
    run("isolines in.tif a.shp --levels 1")
    (line,) = geopandas.read_file("a.shp").itertuples()
    assert (line.value, line.geometry.is_closed, line.geometry.bounds) == (
        1,
        True,
        (10, 10, 20, 20),
    )


def test_a_batch_keeps_its_place_and_its_cells(run, rasterio):
    found = vicinal.polygonize(save(rasterio, COVER, "EPSG:32612"))
    simple = vicinal.simplify(found, "45m")
    assert simple == vicinal.simplify(found, 1.5)
    assert simple.transform == (400000.1, 30, 0, 4e6, 0, -30)
    chosen = simple[simple.value == 3]
    table = geopandas.GeoDataFrame.from_features(chosen, crs=chosen.crs)
    assert table.crs.to_epsg() == 32612
    assert table["cells"].sum() == (COVER == 3).sum()
    assert table["area"].tolist() == pytest.approx(table.area.tolist())
    chosen.to_file("a.gpkg")
    with pytest.raises(ValueError, match="overwrite"):
        chosen.to_file("a.gpkg")
    with pytest.warns(vicinal.DataWarning, match="reference system"):
        chosen.to_file("a.csv")
    with pytest.raises(ValueError, match="needs units"):
        vicinal.simplify(vicinal.polygonize(COVER), "45m")


def test_batches_without_a_place():
    square = [[0, 0], [2, 0], [2, 2], [0, 2]]
    (feature,) = vicinal.Contours.from_list([square]).__geo_interface__["features"]
    assert feature["properties"] == {"id": 0, "area": 4, "perimeter": 8}
    assert vicinal.Contours.from_list([]).__geo_interface__["features"] == []
    with pytest.raises(ValueError, match="tree"):
        vicinal.find_contours(np.pad([[0]], 1, constant_values=1), mode="list").to_file("a.json")


RINGS = np.pad(np.pad(np.pad(np.pad([[1]], 1), 1, constant_values=1), 1), 1, constant_values=1)


@pytest.mark.parametrize(("outline", "ways"), [("cells", 4), ("pixels", 8)])
def test_a_hole_has_the_feature_of_its_outer_ring(outline, ways):
    for cells in RINGS, np.stack([COVER > 0, COVER > 1]):
        found = vicinal.find_contours(cells, outline=outline, channel_axis=None)
        labeled = vicinal.find_contours(
            cells, outline=outline, connectivity=ways, channel_axis=None
        )
        assert found.feature.tolist() == labeled.feature.tolist()
        assert found[::-2].feature.tolist() == labeled.feature[::-2].tolist()
    with pytest.raises(ValueError, match="tree"):
        _ = vicinal.find_contours(RINGS, outline=outline, mode="list")[:].feature


@pytest.mark.parametrize(
    "found", [vicinal.find_contours(RINGS, outline="cells"), vicinal.polygonize(RINGS, classes=[1])]
)
def test_a_hole_never_becomes_a_polygon(found):
    def areas(c):
        return [feature["properties"]["area"] for feature in c.__geo_interface__["features"]]

    assert areas(found[found.area > 10]) == [81 - 49, 25]
    assert areas(found[1:][1:]) == areas(found[found.feature > 0]) == [25 - 9, 1]
    with pytest.raises(ValueError, match="contour 0 is a hole whose outer ring"):
        areas(pickle.loads(pickle.dumps(vicinal.simplify(found[1:], 1))))


def test_a_path_obeys_what_equals_a_default(run, rasterio):
    save(rasterio, COVER, "EPSG:32612")
    with rasterio.open("in.tif", "r+") as file:
        file.write_colormap(1, {0: (9, 0, 0), 1: (0, 9, 0), 2: (0, 0, 9), 3: (9, 9, 0)})
    with pytest.raises(ValueError, match="threshold=0"):
        vicinal.find_contours("in.tif", out="python.json")
    vicinal.find_contours("in.tif", threshold=0, outline="pixels", out="python.json")
    run("contours in.tif command.json --threshold 0 --outline pixels")
    assert Path("python.json").read_text() == Path("command.json").read_text()
    with pytest.raises(TypeError, match="to_file"):
        vicinal.polygonize(COVER, out="a.json")


def test_a_closed_line_keeps_a_length(run, rasterio):
    lines = vicinal.isolines(save(rasterio, HILLS, "EPSG:32612"), 0.3)
    lines.to_file("a.gpkg")
    run("simplify a.gpkg b.gpkg --tolerance 200m")
    simple = geopandas.read_file("b.gpkg")
    assert simple.is_valid.all()
    assert simple.is_closed.tolist() == lines.closed.tolist()


@pytest.mark.parametrize("step", [-30, 30])
def test_a_shapefile_is_wound_clockwise(run, rasterio, step):
    found = vicinal.polygonize(save(rasterio, COVER, "EPSG:32612", (30, 0, 4e5, 0, step, 4e6)))
    found.to_file("a.shp")
    table = geopandas.read_file("a.shp")
    assert table.area.tolist() == (900 * table["cells"]).tolist()
    assert not table.exterior.is_ccw.any()


def test_a_large_package_has_a_whole_index(run):
    np.save("in.npy", np.indices((130, 130)).sum(0) % 2)
    run("polygonize in.npy a.gpkg")
    with contextlib.closing(sqlite3.connect("a.gpkg")) as package:
        query = "SELECT count(*), sum(maxx - minx) FROM rtree_a_geom"
        assert package.execute(query).fetchone() == (130 * 130, 130 * 130)


def test_features_and_values_survive_a_table(run):
    np.save("in.npy", COVER)
    for line in "polygonize --connectivity 8", "isolines --interval 1":
        run(f"{line} in.npy a.csv --overwrite")
        run(f"{line} in.npy a.json --overwrite")
        run("simplify a.csv b.json --min-points 9999 --overwrite")
        direct, read = (json.loads(Path(f"{n}.json").read_text())["features"] for n in "ab")
        for feature in direct:
            feature["properties"].pop("cells", None)
        assert read == direct


def test_coins_are_valid_objects(run, data, pillow):
    run("contours @0 a.geojson --threshold 110", data / "images/coins.png")
    features = json.loads(Path("a.geojson").read_text())["features"]
    coins = np.array(pillow.open(data / "images/coins.png")) > 110
    assert len(features) == ndimage.label(coins, np.ones((3, 3)))[1]
    assert all(shapely.geometry.shape(feature["geometry"]).is_valid for feature in features)
