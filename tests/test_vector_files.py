"""Features through GDAL's formats, GeoJSON and CSV, read back by GeoPandas."""

import json
import os
import socket
import zipfile
from pathlib import Path

import numpy as np
import pytest

geopandas = pytest.importorskip("geopandas")
shapely = pytest.importorskip("shapely")
pd = pytest.importorskip("pandas")

pytestmark = pytest.mark.usefixtures("rasterio")

FRAME = "POLYGON ((0 0, 5 0, 9 0, 9 9, 0 9, 0 0), (2 2, 2 4, 4 4, 4 2, 2 2))"
SHAPES = [
    FRAME,
    "MULTIPOLYGON (((20 0, 29 0, 29 9, 20 0)))",
    "MULTIPOLYGON (((30 0, 39 0, 39 9, 30 0)),((40 0, 49 0, 49 9, 40 0),(45 1, 48 4, 48 1, 45 1)))",
    "LINESTRING Z (0 20 1, 1 20 2, 2 20 3, 2 25 4.5)",
    "MULTIPOINT ((1 30), (2 31))",
    "POINT (7 30)",
    "GEOMETRYCOLLECTION (POINT (0 40), MULTILINESTRING ((1 40, 2 41), (3 40, 4 41)))",
    "POLYGON EMPTY",
    None,
]


def frame(shapes, crs=32612, **columns):
    return geopandas.GeoDataFrame(columns, geometry=shapely.from_wkt(shapes), crs=crs)


def thinned(text):
    return text and text.replace("5 0, ", "", text == FRAME).replace("1 20 2, ", "")


@pytest.mark.parametrize("names", ["a.gpkg b.gpkg", "a.gpkg b.geojson", "a.geojson b.gpkg"])
def test_all_of_a_feature_passes_through(run, names):
    source, target = names.split()
    count = len(SHAPES)
    frame(
        SHAPES,
        code=["007", "Süd", None] * 3,
        count=pd.array([2**53 + 1, -1, 0] * 3, "Int64"),
        share=[1.0, None, 1e-300] * 3,
        is_wet=[True, False, True] * 3,
        seen=pd.to_datetime(["2020-01-02 03:04:05.250"] * count, utc=True),
        area=np.arange(count) + 0.5,
        geom=np.arange(count, dtype="i4"),
    ).to_file(source, **({"GEOMETRY_NAME": "shape"} if source == "a.gpkg" else {}))
    assert "warning" not in run(f"simplify {names}").stderr
    options = {"DATE_AS_STRING": "YES"} if source == "a.geojson" else {}  # text stays text
    before, after = geopandas.read_file(source, **options), geopandas.read_file(target)
    pd.testing.assert_frame_equal(
        pd.DataFrame(before.drop(columns="geometry")), pd.DataFrame(after.drop(columns="geometry"))
    )
    assert after.crs == before.crs
    expected = shapely.force_2d(shapely.from_wkt(list(map(thinned, SHAPES))))
    assert list(shapely.force_2d(after.geometry.values)) == list(expected)
    assert after.geometry[3].wkt == thinned(SHAPES[3])


def test_a_shapefile_names_what_it_cannot_hold(run):
    seen = pd.to_datetime(["2020-01-02 03:04:05"] * 3)
    frame(SHAPES[:3], a_very_long_name=["é", "2", "3"], seen=seen).to_file("a.gpkg")
    told = run("simplify a.gpkg b.shp").stderr
    assert "a_very_long_name (now a_very_lon)" in told
    assert "types of the fields seen" in told
    found = geopandas.read_file("b.shp")
    assert found.iloc[0, :2].tolist() == ["é", "2020-01-02T03:04:05"]
    assert found.crs.to_epsg() == 32612
    assert shapely.equals(found.geometry.values, shapely.from_wkt(SHAPES[:3])).all()
    with zipfile.ZipFile("b.zip", "w") as archive:
        for part in Path().glob("b.[sdpc]*"):
            archive.write(part)
    run("simplify b.zip c.fgb")
    assert geopandas.read_file("c.fgb").iloc[0, 0] == "é"
    frame(SHAPES[:4]).to_file("mixed.gpkg")
    assert "LineString" in run("simplify mixed.gpkg d.shp", status=2).stderr
    frame(SHAPES[:1], depth=[-3.4e38]).to_file("deep.gpkg")
    assert "-3.4e+38 in the field depth" in run("simplify deep.gpkg d.shp", status=2).stderr


def test_m_survives_where_it_can(run):
    Path("a.csv").write_text("contour,x,y,z,m\n0,0,0,1,5\n0,1,0,2,6\n0,2,0,3,7\n0,2,2,4,8\n")
    run("simplify a.csv b.shp --open")
    run("simplify b.shp c.gpkg")
    run("simplify c.gpkg d.csv")
    rows = pd.read_csv("d.csv")
    assert rows[["z", "m", "closed"]].values.tolist() == [[1, 5, 0], [3, 7, 0], [4, 8, 0]]
    assert "M of the points" in run("simplify c.gpkg e.geojson").stderr


def test_layers_and_old_files_are_protected(run):
    for name in "roads", "fields":
        frame(SHAPES[:1]).to_file("two.gpkg", layer=name)
    assert "roads" in run("simplify two.gpkg a.gpkg", status=2).stderr
    run("simplify two.gpkg a.gpkg --layer fields")
    assert geopandas.list_layers("a.gpkg").name.tolist() == ["fields"]
    assert "destroy" in run("simplify a.gpkg two.gpkg --overwrite", status=2).stderr
    frame(SHAPES[:1]).to_file("b.gpkg")
    run("simplify a.gpkg b.gpkg --overwrite")
    assert "destroy" in run("simplify two.gpkg b.gpkg --layer roads --overwrite", status=2).stderr
    run("simplify a.gpkg a.shp")
    assert "input" in run("simplify a.dbf a.shp --overwrite", status=2).stderr
    Path("a.qix").write_text("an index")
    Path("plain.csv").write_text("0,0\n1,0\n1,1\n")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert "--overwrite" in run("simplify plain.csv a.shp", status=2).stderr
    assert before == {path: path.read_bytes() for path in Path().iterdir()}
    run("simplify plain.csv a.shp --overwrite")
    assert not {"a.qix", "a.prj"} & set(os.listdir())


def test_a_vrt_and_a_cut_file_are_refused(run):
    frame(SHAPES[:3]).to_file("a.shp")
    source = "<SrcDataSource>a.shp</SrcDataSource>"
    Path("a.vrt").write_text(
        f'<OGRVRTDataSource><OGRVRTLayer name="a">{source}</OGRVRTLayer></OGRVRTDataSource>'
    )
    assert "local vector file" in run("simplify a.vrt b.gpkg", status=2).stderr
    os.truncate("a.shp", 300)
    assert "cannot read" in run("simplify a.shp b.gpkg", status=1).stderr


def test_a_table_keeps_holes_lines_and_fields(run):
    shapes = [SHAPES[i] for i in (0, 2, 3, 4)]
    frame(shapes, code=["007", "12", None, 'a,"b"\nc'], x=[1.5, 2, 3, 4]).to_file("a.geojson")
    told = run("simplify a.geojson b.csv").stderr
    assert "reference system" in told
    run("simplify b.csv c.geojson")
    assert [
        shapely.geometry.shape(f["geometry"]).wkt
        for f in json.loads(Path("c.geojson").read_text())["features"]
    ] == [shapely.from_wkt(thinned(text)).wkt for text in shapes]
    found = geopandas.read_file("c.geojson")
    assert found.code.fillna("none").tolist() == ["007", "12", "none", 'a,"b"\nc']
    assert found.field_x.tolist() == [1.5, 2, 3, 4]


@pytest.mark.parametrize(
    ("head", "row", "areas"),
    [
        ("", "{x} {y}{gap}", [4, 81, 4]),
        ("x,y,group", "{x},{y},{piece}", [4, 81, 4]),
        ("region,x,y,piece", "a,{x},{y},{piece}", [4, 81, 4]),
        (
            '"","long","lat","order","hole","piece","id","group"',
            '"{n}",{x},{y},{order},{hole},"{piece}","a","a.{piece}"',
            [81],
        ),
    ],
)
def test_the_pieces_of_a_table_stay_apart(run, head, row, areas):
    lines = [head]
    for piece, (left, side) in enumerate([(20, 2), (0, 9), (2, 2)]):
        corners = np.array([(0, 0), (side, 0), (side, side), (0, side)]) + left
        for order in [0, 2, 1, 3] if "order" in head else range(4):
            x, y = corners[order]
            facts = {"hole": str(piece == 2).upper(), "gap": "\n" * (order == 3), "n": len(lines)}
            lines.append(row.format(x=x, y=y, piece=piece, order=order, **facts))
    Path("in.csv").write_text("\n".join(lines))
    run("simplify in.csv out.gpkg")
    assert shapely.area(geopandas.read_file("out.gpkg").geometry.values).tolist() == areas


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"id": [0], "area": [84.5], "perimeter": [40]}, 84.5),
        ({"area": [85.5]}, 81),
        ({"id": [0], "cells": [9], "area": [99], "perimeter": [40]}, 81),
        ({"id": [0], "cells": [9], "area": [0.00855], "perimeter": [40]}, 0.00855),
        ({"area": ["north"]}, "north"),
    ],
)
@pytest.mark.parametrize("kind", ["geojson", "gpkg"])
def test_only_a_measure_follows_the_geometry(run, columns, expected, kind):
    frame(["POLYGON ((0 0, 9 0, 9 9, 4.5 10, 0 9, 0 0))"], **columns).to_file(f"a.{kind}")
    run(f"simplify a.{kind} b.{kind} --tolerance 2m")
    assert geopandas.read_file(f"b.{kind}")["area"][0] == expected


@pytest.mark.parametrize("crs", [4326, 3857, 2263])
def test_a_tolerance_is_on_the_ground(run, geod, crs):
    start = (-74, 40.7)
    east = geod.fwd(*start, 90, 1000)[:2]
    middle = geod.fwd(*start, 90, 500)[:2]
    lines = [shapely.LineString([start, geod.fwd(*middle, 0, m)[:2], east]) for m in (44, 46)]
    geopandas.GeoDataFrame(geometry=lines, crs=4326).to_crs(crs).to_file("a.gpkg")
    run("simplify a.gpkg b.gpkg --tolerance 45m")
    assert [len(line.coords) for line in geopandas.read_file("b.gpkg").geometry] == [2, 3]
    run("simplify a.gpkg c.gpkg --tolerance 45", status=2 * (crs == 4326))


@pytest.mark.parametrize(
    ("member", "top", "is_lon_lat"),
    [({}, 50, True), ({}, 91, False), ({"y_axis": "up"}, 50, False)],
)
def test_geojson_without_a_system(run, member, top, is_lon_lat):
    line = {"type": "LineString", "coordinates": [[0, 0], [1, top]]}
    Path("a.json").write_text(json.dumps(line | member))
    run("simplify a.json b.json --tolerance 1", status=2 * is_lon_lat)
    run("simplify a.json c.json --tolerance 1m", status=2 * (not is_lon_lat))
    run("simplify a.json d.json --tolerance 1 --distance map")


def test_what_a_file_names_by_url_is_not_fetched(run):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/system"
        crs = {"type": "name", "properties": {"name": url}}
        Path("a.json").write_text(json.dumps({"type": "Point", "coordinates": [1, 2], "crs": crs}))
        assert "does not know" in run("simplify a.json b.gpkg", timeout=30).stderr
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
