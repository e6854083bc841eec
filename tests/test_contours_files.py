"""The commands contours, simplify and evolve, and their files."""

import csv
import json
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage

import vicinal

BLOBS = ndimage.gaussian_filter(np.random.default_rng(3).normal(size=(70, 90)), 1.6) > 0.02
NESTED = np.pad(np.pad(np.pad(np.ones((2, 3), "u1"), 1), 2, constant_values=1), ((1, 6), (2, 1)))
SQUARE = [[0, 0], [2, 0], [4, 0], [4, 4], [0, 4]]
CORNERS = [[0, 0], [4, 0], [4, 4], [0, 4]]
FREDERICK = "rasters/nlcd_2016_frederick_md.tif"


@pytest.fixture
def json_c(formats):
    if "output only" in formats:
        pytest.skip("this build has no json-c")


def load(path):
    return json.loads(Path(path).read_text(), parse_constant=pytest.fail)


def read_table(path):
    found = {}
    with open(path, newline="") as file:
        for row in csv.DictReader(file):
            found.setdefault(row["contour"], []).append([float(row["x"]), float(row["y"])])
    return found


def write_table(path, contours):
    rows = [f"{label},{x!r},{y!r}\n" for label, points in contours.items() for x, y in points]
    Path(path).write_text("contour,x,y\n" + "".join(rows))


def polygons(path):
    geometry = pytest.importorskip("shapely.geometry")
    return [(f["properties"], geometry.shape(f["geometry"])) for f in load(path)["features"]]


def assert_sound(properties, polygon, is_planar=True):
    assert polygon.is_valid
    assert polygon.exterior.is_ccw
    assert not any(ring.is_ccw for ring in polygon.interiors)
    if is_planar:
        assert properties["area"] == pytest.approx(polygon.area)
        assert properties["perimeter"] == pytest.approx(polygon.length)


def test_contours_equal_opencv(run, device):
    cv2 = pytest.importorskip("cv2")
    np.save("in.npy", BLOBS)
    done = run(f"contours in.npy out.CSV --device {device} --verify --json")
    expected = cv2.findContours(BLOBS.astype("u1"), cv2.RETR_TREE, cv2.CHAIN_APPROX_SIMPLE)[0]
    assert sorted(read_table("out.CSV").values()) == sorted(c[:, 0].tolist() for c in expected)
    summary = json.loads(done.stdout)
    assert (summary["contours"], summary["points"]) == (len(expected), sum(map(len, expected)))
    assert summary["device"].startswith(device)
    assert "." not in Path("out.CSV").read_text()


def test_simplifying_every_step_gives_the_corners(run, device):
    np.save("in.npy", BLOBS)
    run("contours in.npy steps.csv --approx none")
    run("contours in.npy corners.csv")
    run(f"simplify steps.csv out.csv --device {device} --verify")
    assert Path("out.csv").read_text() == Path("corners.csv").read_text()


def test_evolve_drops_the_dent_first(run, device):
    write_table("in.csv", {"lake": [[0, 0], [5, 0.25], [10, 0], [10, 9], [0, 9]]})
    run(f"evolve in.csv out.csv --points 4 --keep-simple --device {device} --verify")
    assert read_table("out.csv") == {"lake": [[0, 0], [10, 0], [10, 9], [0, 9]]}


def test_flags_of_simplify(run):
    write_table("in.csv", {7: [[2, 0], [4, 0], [4, 4], [4, 6], [4, 4], [0, 4], [0, 0], [1, 0]]})
    counts = {"--spikes drop": 4, "--keep-ends --spikes drop": 6, "--min-points 8": 8}
    for flags, count in counts.items():
        run(f"simplify in.csv out.csv --overwrite {flags}")
        assert len(read_table("out.csv")["7"]) == count
    write_table("in.csv", {7: [[0, 0], [10, 0], [5, 0]]})
    run("simplify in.csv out.json --open --tolerance 1")
    line = {"type": "LineString", "coordinates": [[0, 0], [10, 0], [5, 0]]}
    assert load("out.json")["features"] == [
        {"type": "Feature", "properties": {"id": 7, "length": 15}, "geometry": line}
    ]


def test_forest_patches_are_valid_and_cover_their_cells(run, data, rasterio):
    run("contours @0 out.geojson --classes 41,42,43", data / FREDERICK)
    with rasterio.open(data / FREDERICK) as source:
        forest = np.isin(source.read(1), [41, 42, 43])
        patches = polygons("out.geojson")
        burned = pytest.importorskip("rasterio.features").rasterize(
            [polygon for _, polygon in patches], forest.shape, transform=source.transform
        )
        assert rasterio.CRS.from_wkt(load("out.geojson")["crs"]["properties"]["name"]) == source.crs
    for patch in patches:
        assert_sound(*patch)
    assert sum(polygon.area for _, polygon in patches) == forest.sum() * 900
    assert sum(properties["cells"] for properties, _ in patches) == forest.sum()
    assert len(patches) == ndimage.label(forest)[1]
    assert_array_equal(burned, forest)
    assert "--classes" in run("contours @0 all.csv", data / FREDERICK, status=2).stderr


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:32610", "+proj=laea +lat_0=12 +lon_0=34"])
@pytest.mark.parametrize("steps", [(0.1, 0, 0, -0.1), (0.1, 0, 0, 0.1), (0.3, 0.1, 0.1, -0.3)])
def test_map_coordinates(run, rasterio, crs, steps):
    transform = rasterio.Affine(*steps[:2], 11, *steps[2:], 47)
    profile = {"width": NESTED.shape[1], "height": NESTED.shape[0], "count": 1, "dtype": "uint8"}
    with rasterio.open("in.tif", "w", crs=crs, transform=transform, **profile) as file:
        file.write(NESTED, 1)
    for outline, shift in ("cells", 0), ("pixels", 0.5):
        run(f"contours in.tif {outline}.json --outline {outline}")
        patches = polygons(f"{outline}.json")
        assert_sound(*patches[0], is_planar=crs != "EPSG:4326")
        start = np.reshape(transform, (3, 3))[:2] @ (2 + shift, 1 + shift, 1)
        assert patches[0][1].exterior.coords[0] == pytest.approx(start)
    if not shutil.which("ogrinfo"):
        pytest.skip("there is no ogrinfo")
    told = subprocess.check_output(["ogrinfo", "-al", "-so", "cells.json"], text=True)
    assert rasterio.CRS.from_wkt(re.search(r"WKT:\n(.*)\nData axis", told, re.S)[1]) == crs


@pytest.mark.parametrize("name", ["map.tif", "map.png", "map.npy", "map.csv"])
@pytest.mark.parametrize("invert", [False, True])
def test_nodata_of_a_habitat_map_is_no_patch(run, request, name, invert):
    if name in ("map.tif", "map.png"):
        request.getfixturevalue("rasterio" if name == "map.tif" else "pillow")
    cover = BLOBS.astype("f4")
    cover[20:40, 30:] = np.nan
    np.save("in.npy", cover)
    line = f"habitat in.npy {name} --radius 2 --threshold 7 --json"
    is_unstated = name == "map.npy"
    summary = json.loads(run(line + " --result-nodata 255" * is_unstated).stdout)
    line = f"contours {name} out.json --outline cells" + " --invert" * invert
    if is_unstated:
        assert "--nodata 255" in run(line, status=2).stderr
    run(line + " --nodata 255" * is_unstated)
    cells = sum(f["properties"]["cells"] for f in load("out.json")["features"])
    assert cells == abs(summary["valid_cells"] * invert - summary["habitat_cells"])


def test_holes_and_islands_in_each_mode(run):
    np.save("in.npy", NESTED)
    found = {}
    for mode in "tree", "list", "external":
        run(f"contours in.npy {mode}.json --mode {mode} --outline cells")
        found[mode] = [(p.get("parent", "absent"), g.area) for p, g in polygons(f"{mode}.json")]
    assert found["tree"] == [(None, NESTED.sum() - 6), (0, 6)]
    assert found["list"] == [("absent", NESTED.sum() - 6), ("absent", 6)]
    assert found["external"] == [("absent", 72)]


def test_short_contours_and_layers(run):
    batch = np.zeros((3, 5, 6), ">i2")
    batch[0, 1, 2] = batch[2, 3, 1:5] = 300
    np.save("in.npy", batch)
    assert (
        "2 contours of one or two points" in run("contours in.npy out.json --outline pixels").stderr
    )
    assert [(f["properties"]["layer"], f["geometry"]) for f in load("out.json")["features"]] == [
        (0, {"type": "Point", "coordinates": [2, 1]}),
        (2, {"type": "LineString", "coordinates": [[1, 3], [4, 3]]}),
    ]
    run("contours in.npy a.csv --classes 300")
    run("simplify a.csv b.csv")
    assert Path("b.csv").read_text() == "contour,x,y,layer\n0,2,1,0\n1,1,3,2\n1,4,3,2\n"


def test_nothing_and_everything_are_warned_of(run):
    np.save("in.npy", NESTED + 3)
    assert re.search("every .* from 3 to 4", run("contours in.npy all.csv").stderr)
    assert "no cell" in run("contours in.npy a.json --classes 9").stderr
    assert "no cell" in run("contours in.npy a.csv --threshold 4").stderr
    run("evolve a.csv b.json --points 5")
    assert load("a.json")["features"] == load("b.json")["features"] == []


def test_numbers_keep_their_bits(run):
    rng = np.random.default_rng(0)
    wide = rng.normal(size=20000) * 10.0 ** rng.integers(-8, 19, 20000)
    short = rng.integers(-(10**7), 10**7, 5000) / 10.0 ** rng.integers(0, 9, 5000)
    powers = 2.0 ** np.arange(-30, 70)
    edges = [powers, np.nextafter(powers, 0), [-0.0, 5e-324, 2**31 - 1, -(2**31)]]
    points = np.concatenate([wide, short, *edges]).reshape(-1, 2)
    write_table("in.csv", {0: points.tolist()})
    run("simplify in.csv out.json --open --min-points 99999")
    found = load("out.json")["features"][0]["geometry"]["coordinates"]
    assert np.array(found, float).tobytes() == points.tobytes()


DOCUMENT = """{"name": "Käse − \u00a0 𝄞 \\u00e9\\/", "features": [
 {"geometry": {"coordinates": [[[0,0,1.50],[2,0,2],[4,0,3],[4,4,4e0],[0,4,5],[0,0,1.50]]],
   "type": "Polygon", "bbox": [0, 0, 4, 4]},
  "id": 123456789012345678901234567890, "type": "Feature",
  "properties": {"a": 1.10, "b": -0, "c": 1E400, "bbox": 1, "coordinates": [[1, 1], [1, 1]]}},
 {"bbox": [9, 9, 9, 9], "type": "Feature", "geometry": {"type": "Point", "coordinates": [9.0, 9]}},
 {"type": "Feature", "properties": null, "geometry": null},
 {"bbox": [0, 0, 4, 4], "type": "Feature", "geometry": {"type": "GeometryCollection",
  "geometries": [
  {"type": "LineString", "coordinates": [[2,0],[3,0],[4,0],[4,4],[0,0]]},
  {"type": "MultiLineString", "coordinates": [[], [[1,1],[2,2]]]},
  {"type": "MultiPolygon", "coordinates": [[[[0,0],[9,0],[9,9],[0,0]], [[5,1],[7,1],[7,3],[5,1]]],
    [[[2,0],[4,0],[4,4],[0,4],[0,0]]]]},
  {"type": "Polygon", "coordinates": []}]}}],
 "crs": {"type": "name", "properties": {"name": "EPSG:5070"}}, "type": "FeatureCollection"}
"""


@pytest.mark.parametrize("line", ["simplify", "evolve --points 4"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_all_but_the_dropped_points_survives(run, json_c, line, encoding):
    Path("in.txt").write_text(DOCUMENT, encoding, newline="\r\n")
    run(f"{line} in.txt out.geojson --no-keep-topology")
    expected = DOCUMENT
    for old, new in [
        ("[2,0,2],", ""),
        ("[3,0],", ""),
        ("[[5,1],[7,1],[7,3],", "[[5,1],[7,3],[7,1],"),
        (",\n    [[[2,0],[4,0],[4,4],[0,4],[0,0]]]", ",[[[4,0],[4,4],[0,4],[0,0],[4,0]]]"),
        ("]], [[5", "]],[[5"),
        ("[[], [[", "[[],[["),
        (', "bbox": [0, 0, 4, 4]', ""),
        ('"bbox": [0, 0, 4, 4],', ""),
    ]:
        expected = expected.replace(old, new)
    assert Path("out.geojson").read_text("utf-8") == expected
    assert len(load("out.geojson")["features"]) == 4


def test_a_ring_that_collapses_keeps_a_triangle(run, json_c):
    np.save("in.npy", BLOBS)
    run("contours in.npy in.json --outline cells --mode external")
    done = run("simplify in.json out.json --tolerance 1000 --no-keep-topology --json")
    before, after = polygons("in.json"), polygons("out.json")
    assert json.loads(done.stdout)["collapsed_rings"] == len(before) == len(after)
    assert f"{len(before)} rings" in done.stderr
    assert all(len(g.exterior.coords) == 4 and g.is_valid for _, g in after)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"type": "LineString",\n "coordinates": [[0, 0], [1', "line 2.*truncated"),
        ('{"type": "Feature", "geometry": null', "truncated"),
        ('{"type": "Point", "coordinates": [0, 0]}\n}', "line 2, column 1: more text"),
        ('{"type": "Point", "coordinates": [0, 0],}', "column 41"),
        ('{"features": [{"type": "Point", "coordinates": [0, NaN]}]}', "feature 1.*NaN"),
        ('{"type": "Point", "coordinates": [0, "1"]}', 'number, not "1"'),
        ('{"type": "Polygon", "coordinates": [[0, 0], [1, 1]]}', "Polygon must be"),
        ('{"type": "LineString", "coordinates": [[[0, 0], [1, 1]]]}', "LineString must be"),
        ('{"type": "Topology"}', "Topology"),
        ('{"type": "FeatureCollection"}', "lacks its features"),
        ("[[0, 0], [1, 1]]", "GeoJSON object"),
        ('{"geometries": [' * 99, "too deeply"),
        ('{"properties": ' + "[" * 9999, "too deep"),
    ],
    ids=lambda text: text[:40],
)
def test_damaged_geojson(run, json_c, text, words):
    Path("in.json").write_text(text)
    assert re.search(words, run("simplify in.json out.json", status=1).stderr)


def test_a_build_without_json_c_names_it(run, formats):
    if "output only" not in formats:
        pytest.skip("this build has json-c")
    Path("in.json").write_text("{}")
    assert "libjson-c-dev" in run("simplify in.json out.json", status=1).stderr


@pytest.mark.parametrize(
    ("head", "row", "label"),
    [
        ("", "{x},{y}", "0"),
        ("", "007 {x} {y}", "007"),
        ("Outline\n\nX (mm);Y (mm)\n", "{x},0;{y},00", "0"),
        ("sep=;\nY;note;Contour;x;;\n", '{y};"a;b";Süd;{x};;', "Süd"),
        (",blob,x,y,contour\n", '9,1,{x},{y},"a ""b""; c, d"', 'a "b"; c, d'),
        ("blob\tx\ty\n", "#1\t{x}\t{y}", "#1"),
        ("x;y\nmm;mm\n", "0.00{x},0;0 00{y}", "0"),
        ("# x y\n", "{x}e0 {y}", "0"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_tables_as_people_save_them(run, head, row, label, encoding):
    rows = "\n".join(row.format(x=x, y=y) for x, y in SQUARE)
    Path("in.dat").write_text(head + rows, encoding, newline="\r\n")
    run("simplify in.dat out.csv")
    assert read_table("out.csv") == {label: CORNERS}
    run("simplify out.csv out.json")
    assert str(load("out.json")["features"][0]["properties"]["id"]) == label


@pytest.mark.parametrize(
    ("line", "rows", "status", "words"),
    [
        ("simplify in.csv old.csv --tolerance -1", "", 2, "tolerance"),
        ("simplify in.csv old.csv --tolerance nan", "", 2, "tolerance"),
        ("simplify in.csv old.csv --spikes cut", "", 2, "spikes"),
        ("simplify in.csv old.csv", "a,1,nan", 1, "line 3: y .*nan"),
        ("simplify in.csv old.csv", "a,1", 1, "line 3: y"),
        ("simplify in.csv old.csv", "a,1,5,2,5", 1, "line 3: 5 values"),
        ("simplify in.csv old.csv", 'a,"1,500",2', 1, "line 3: .*decimal sign"),
        ("simplify in.csv old.csv", 'a,1.500,"2,5"', 1, "line 3: .*decimal sign"),
        ("simplify in.csv old.csv", "b,1,1\na,2,2", 1, "'a' are apart"),
        ("simplify in.csv old.csv --tolerance 1", "far,1e300,0", 2, "contour 'far'"),
        ("evolve in.csv old.csv", "", 2, "points"),
        ("evolve in.csv old.csv --points 2", "", 2, "points"),
        ("evolve in.csv in.csv --points 3", "", 2, "is the input"),
        ("evolve in.npy old.csv --points 3", "", 2, "vicinal contours"),
        ("evolve old.csv new.csv --points 3", "", 2, "columns named"),
        ("contours in.npy out.tif", "", 2, r"\.geojson.*\.svg"),
        ("contours in.npy old.csv --mode all", "", 2, "mode"),
        (
            "contours in.npy old.csv --classes 1 --threshold 1",
            "",
            2,
            "either --threshold or --classes",
        ),
        ("contours in.npy old.csv --memory 1K", "", 2, "--memory"),
    ],
)
def test_a_refusal_leaves_all_as_it_was(run, line, rows, status, words):
    np.save("in.npy", BLOBS)
    Path("in.csv").write_text(f"contour,x,y\na,0,0\n{rows}")
    Path("old.csv").write_text("old")
    assert re.search(words, run(f"{line} --overwrite", status=status).stderr)
    assert sorted(os.listdir()) == ["in.csv", "in.npy", "old.csv"]
    assert Path("old.csv").read_text() == "old"


def read_drawing(path):
    root = ElementTree.parse(path).getroot()
    left, top, width, height = map(float, root.get("viewBox").split())
    paths = [path.get("d") for path in root.iter("{http://www.w3.org/2000/svg}path")]
    points = np.array(re.findall(r"([-\d.]+),([-\d.]+)", " ".join(paths)), float)
    assert root.get("fill-rule") == "evenodd"
    assert (points > (left, top)).all()
    assert (points < (left + width, top + height)).all()
    return paths


def test_svg(run):
    np.save("in.npy", NESTED)
    run("contours in.npy a.svg --outline cells")
    assert [path.count("Z") for path in read_drawing("a.svg")] == [2, 1]
    Path("in.csv").write_text("lon,lat\n10,50\n12,50\n10,53\n")
    run("simplify in.csv b.svg")
    run("simplify in.csv c.svg --y-axis down --open")
    assert read_drawing("b.svg") + read_drawing("c.svg") == ["M0,3L2,3 0,0Z", "M10,50L12,50 10,53"]


def test_an_image_stays_upright_through_geojson(run, json_c):
    np.save("in.npy", NESTED)
    run("contours in.npy a.svg --outline cells")
    run("contours in.npy a.json")
    run("simplify a.json b.svg")
    first_points = [[path.split("L")[0] for path in read_drawing(f"{n}.svg")] for n in "ab"]
    assert first_points[0] == first_points[1]


def test_overlays(run, pillow):
    cv2 = pytest.importorskip("cv2")
    gray = np.where(BLOBS, 200, 30).astype("u1")
    pillow.fromarray(gray).convert("RGB").save("in.png")
    run("contours in.png out.png --threshold 100")
    traced = cv2.findContours(BLOBS.astype("u1"), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    drawn = cv2.drawContours(np.zeros_like(gray), traced, -1, 1) > 0
    pixels = np.array(pillow.open("out.png"))
    assert_array_equal(np.ptp(pixels, axis=2) > 0, drawn)
    assert_array_equal(pixels[~drawn][:, 0], gray[~drawn])
    write_table("in.csv", {0: [[1e6, 0], [1e6 + 0.5, 0], [1e6, 0.25]]})
    run("evolve in.csv fit.png --points 3")
    rows, cols = np.nonzero(np.array(pillow.open("fit.png")).min(axis=2) < 255)
    assert np.ptp(cols) == pytest.approx(2 * np.ptp(rows), abs=2)
    assert np.ptp(cols) > 900


def test_ctrl_c_while_writing(run, command):
    np.save("in.npy", np.random.default_rng(0).random((2500, 2500), "f4") < 0.4)
    line = "contours in.npy out.json --outline cells --device cpu"
    with subprocess.Popen([command, *line.split()], stderr=subprocess.DEVNULL) as process:
        while not any(p.stat().st_size for p in Path().glob(".vicinal*/files/out.json")):
            assert process.poll() is None
            time.sleep(0.002)
        process.send_signal(signal.SIGINT)
        assert process.wait(5) == -signal.SIGINT
    assert os.listdir() == ["in.npy"]


@pytest.mark.parametrize(
    ("line", "options"),
    [
        ("simplify --tolerance 1.5", {"tolerance": 1.5}),
        ("simplify --tolerance 1 --keep-ends", {"tolerance": 1, "keep_ends": True}),
        ("evolve --points 7 --keep-simple", {"points": 7, "keep_simple": True}),
        ("evolve --relevance 0.01", {"relevance": 0.01}),
    ],
)
def test_the_commands_equal_python(run, line, options):
    np.save("in.npy", BLOBS)
    run("contours in.npy in.csv --approx none")
    run(f"{line} in.csv out.csv")
    thin = getattr(vicinal, line.split()[0])
    expected = thin(vicinal.find_contours(BLOBS, approx="none"), **options)
    assert list(read_table("out.csv").values()) == [c.tolist() for c in expected]


def test_three_unnamed_columns_of_fractions_are_not_taken_for_labels(run, tmp_path):
    (tmp_path / "xyz.csv").write_text("0.5,1,7\n1.5,2,7\n2.5,0,7\n")
    assert "name" in run("simplify xyz.csv out.csv", status=2).stderr
