"""Paths in Python: the work streams from file to file, as the command's does."""

import json
import locale
import os
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import vicinal

RNG = np.random.default_rng(5)
CELLS = RNG.integers(0, 200, (70, 90)).astype(np.float32)
LINES = RNG.normal(size=(12, 300)).astype(np.float32)
LABELS = vicinal.grow(vicinal.nucleate((40, 50), 9), seed=1)
NUCLEI = vicinal.nucleate((40, 50), 9)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("name", "cells", "arguments", "options"),
    [
        ("habitat", CELLS, (4, 4000), {}),
        ("habitat", CELLS, (vicinal.annulus(1, 3), "50%"), {"classes": [1, "5-99"]}),
        ("focal", CELLS, ("p30", vicinal.wedge(4, 0, 90)), {"min_valid": 2, "nodata": 7}),
        ("focal", CELLS, ("mean", np.outer([1, 2, 1], [1, 2, 1])), {"dtype": np.float64}),
        ("focal", CELLS, ("max", vicinal.circle("90m")), {"cell_size": (30, 20), "wrap_x": True}),
        ("sobel", CELLS, (), {"norm": "l2", "border": "wrap"}),
        ("canny", CELLS, (100, 300), {"sigma": 1}),
        ("apply", CELLS, ("return k * at(0, 1) + rand01();", 1), {"params": {"k": 2}, "seed": 3}),
        ("hilbert", LINES, (), {}),
        ("envelope", LINES.T, (), {"axis": 0, "taps": 101, "band": (0.1, 0.4), "fs": 1}),
        ("demodulate", LINES, (2, 8), {"decimation": 2}),
        ("bmode", LINES, (), {"gain": np.arange(300) / 30}),
        ("scan_convert", LINES, (0.1,), {"angle": 60}),
        ("grow", NUCLEI, (5,), {"seed": 2, "neighborhood": "round"}),
        ("coarsen", LABELS, (3,), {"seed": 2}),
    ],
)
def test_a_path_gives_what_the_array_does(name, cells, arguments, options):
    function = getattr(vicinal, name)
    np.save("in.npy", cells)
    summary = function(
        Path("in.npy"),
        *arguments,
        out="out.npy",
        memory="9M" if name == "scan_convert" else "200K",
        **options,
    )
    assert_array_equal(np.load("out.npy"), function(cells, *arguments, **options), strict=True)
    assert (summary["command"], summary["output"], summary["warnings"]) == (name, "out.npy", [])


def test_several_results_are_bands():
    np.save("in.npy", CELLS)
    vicinal.gradient("in.npy", out="gradient.npy")
    assert_array_equal(np.load("gradient.npy"), vicinal.gradient(CELLS))
    vicinal.focal("in.npy", ["min", "mean"], vicinal.circle(2), out="stats.npy")
    expected = vicinal.focal(CELLS, ["min", "mean"], vicinal.circle(2))
    assert_array_equal(np.load("stats.npy"), list(expected.values()))


def test_a_rule_s_inputs_may_be_paths():
    np.save("a.npy", CELLS)
    np.save("b.npy", CELLS[::-1])
    rule, nodata = "return a(0, 1) - b(1, 0);", {"a": 5, "b": 9}
    vicinal.apply({"a": "a.npy", "b": Path("b.npy")}, rule, 1, nodata=nodata, out="out.npy")
    expected = vicinal.apply({"a": CELLS, "b": CELLS[::-1]}, rule, 1, nodata=nodata)
    assert_array_equal(np.load("out.npy"), expected)


def test_grains(pillow):
    assert vicinal.nucleate((40, 50), 9, out="nuclei.npy")["grains"] == 9
    assert_array_equal(np.load("nuclei.npy"), NUCLEI)
    masked = np.ma.masked_equal(LABELS, 4)
    np.save("labels.npy", LABELS)
    summary = vicinal.grain_stats("labels.npy", out="stats.csv", nodata=4)
    table, expected = (
        np.genfromtxt("stats.csv", delimiter=",", names=True),
        vicinal.grain_stats(masked),
    )
    assert summary["kernel"] == vicinal.last_call().kernel != ""
    assert_array_equal(table["size"], expected["size"])
    assert_array_equal(table["centroid_x"], expected["centroid"][:, 1])
    vicinal.color_grains("labels.npy", out="colors.png", boundaries=True, nodata=4)
    assert_array_equal(pillow.open("colors.png"), vicinal.color_grains(masked, boundaries=True))


def test_a_window_is_a_path_only_beside_other_paths():
    with pytest.raises(TypeError, match=r"window must be circle\(r\).*'10km'"):
        vicinal.focal(CELLS, "sum", "10km")


def test_contours():
    np.save("in.npy", CELLS)
    traced = vicinal.find_contours(CELLS, threshold=150)
    assert vicinal.find_contours("in.npy", threshold=150, out="all.csv")["contours"] == len(traced)
    found = vicinal.simplify("all.csv", 1.5, out="fewer.csv")
    assert found["points"] == len(vicinal.simplify(traced, 1.5).points) < found["input_points"]
    assert vicinal.evolve("all.csv", points=4, out="four.csv")["points"] == len(
        vicinal.evolve(traced, points=4).points
    )


def test_the_options_of_files(rasterio):
    np.save("in.npy", [CELLS, -CELLS])
    vicinal.sobel("in.npy", out="out.tif", band=2, co={"COMPRESS": "LZW"})
    with rasterio.open("out.tif") as file:
        assert (file.count, file.compression.name) == (1, "lzw")
    with pytest.raises(ValueError, match="pass overwrite to"):
        vicinal.sobel("in.npy", out="out.tif")
    assert vicinal.sobel("in.npy", out="out.tif", overwrite=True)["bands"] == 2


@pytest.mark.parametrize(
    ("a", "options", "error", "words"),
    [
        ("in.npy", {}, TypeError, "out and all other inputs must be paths"),
        (CELLS, {"out": "out.npy"}, TypeError, "a path if the input is one"),
        (CELLS, {"overwrite": True}, TypeError, "unexpected keyword argument 'overwrite'"),
        ("in.npy", {"out": "out.npy", "overwite": True}, TypeError, "overwite"),
        ("in.npy", {"out": "out.npy", "result_nodata": "x"}, ValueError, "^result_nodata must"),
        ("none.npy", {"out": "out.npy"}, ValueError, "cannot read none.npy"),
        ("cut.npy", {"out": "out.npy"}, OSError, "truncated"),
    ],
)
def test_mistakes_write_nothing(a, options, error, words):
    np.save("in.npy", CELLS)
    Path("cut.npy").write_bytes(Path("in.npy").read_bytes()[:999])
    with pytest.raises(error, match=words):
        vicinal.sobel(a, **options)
    assert sorted(os.listdir()) == ["cut.npy", "in.npy"]


def test_a_warning_blames_the_caller():
    np.save("in.npy", CELLS)
    with pytest.warns(vicinal.DataWarning, match="no pixel is an edge") as caught:
        summary = vicinal.sobel("in.npy", threshold=1e6, out="out.npy")
    assert (caught[0].filename, [str(caught[0].message)]) == (__file__, summary["warnings"])


def test_an_exception_cancels_the_job():
    np.save("in.npy", CELLS)

    def stop(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        vicinal.sobel("in.npy", out="out.npy", progress=stop)
    assert os.listdir() == ["in.npy"]


@pytest.mark.parametrize("extension", ["tif", "nc", "dat"])
def test_threads_run_jobs_at_once(rasterio, extension):
    np.save("in.npy", CELLS)
    names = [f"{i}.{extension}" for i in range(8)]
    threads = [
        threading.Thread(target=vicinal.sobel, args=("in.npy",), kwargs={"out": n}) for n in names
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    for name in names:
        with rasterio.open(name) as file:
            assert file.read(1).sum() == vicinal.sobel(CELLS).sum()
    assert not any(os.getcwd().encode() in path.read_bytes() for path in Path().iterdir())


def test_the_program_s_locale_does_not_matter():
    earlier = locale.setlocale(locale.LC_ALL)
    try:
        locale.setlocale(locale.LC_ALL, "de_DE.UTF-8")
    except locale.Error:
        pytest.skip("the locale de_DE.UTF-8 is not installed")
    try:
        Path("in.csv").write_text("0.5,1.5\n2.5,3.5\n")
        vicinal.focal("in.csv", "max", vicinal.circle("0.5"), out="out.csv")
        assert locale.localeconv()["decimal_point"] == ","
    finally:
        locale.setlocale(locale.LC_ALL, earlier)
    assert Path("out.csv").read_text() == "0.5,1.5\n2.5,3.5\n"


def in_a_new_process(code, **environment):
    np.save("in.npy", CELLS)
    words = [sys.executable, "-c", f"import ctypes, ctypes.util, json, vicinal\n{code}"]
    done = subprocess.run(words, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_gdal_is_left_as_it_was_found(rasterio):
    found = in_a_new_process("""
gdal = ctypes.CDLL(ctypes.util.find_library("gdal"))
gdal.GDALGetCacheMax64.restype = ctypes.c_int64
gdal.GDALSetCacheMax64(ctypes.c_int64(123456789))
heard = []
kind = ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.c_int, ctypes.c_char_p)
handler = kind(lambda level, number, text: heard.append(text.decode()))
gdal.CPLSetErrorHandler(handler)
vicinal.sobel("in.npy", out="a.tif")
vicinal.sobel("a.tif", out="b.csv")
vicinal.sobel("b.csv", out="c.tif")
gdal.CPLError(2, 1, b"mine")
option = gdal.CPLGetConfigOption(b"OGR_CURRENT_DATE", None)
print(json.dumps([gdal.GDALGetCacheMax64(), heard, option]))
""")
    assert found == [123456789, ["mine"], 0]


def test_the_gdal_of_a_wheel_serves(rasterio, data):
    libraries = list(Path(rasterio.__path__[0]).with_name("rasterio.libs").glob("libgdal*"))
    if not libraries:
        pytest.skip("rasterio is not installed from a wheel")
    call = f"vicinal.habitat('{data}/rasters/nlcd2011.tif', '200m', '50%', classes=[42], out='%s')"
    code = f"import rasterio\nprint(json.dumps({call.replace('%s', 'wheel.tif')}))"
    found = in_a_new_process(code, VICINAL_GDAL=str(libraries[0]))
    assert found["habitat_cells"] == eval(call.replace("%s", "own.tif"))["habitat_cells"] > 0
    with rasterio.open("wheel.tif") as wheel, rasterio.open("own.tif") as own:
        assert (wheel.crs, wheel.transform) == (own.crs, own.transform)


def test_without_gdal_the_other_formats_serve(run, rasterio):
    np.save("in.npy", CELLS)
    lacking = os.environ | {"VICINAL_GDAL": "no-such-library"}
    run("sobel in.npy out.csv", env=lacking)
    run("sobel out.csv out.npy", env=lacking)
    assert "VICINAL_GDAL" in run("sobel in.npy out.tif", env=lacking, status=2).stderr
