"""`vicinal apply`."""

import json
from pathlib import Path

import numpy as np
import pytest
from test_rules import EXAMPLES, MIX, example, noise

import vicinal


@pytest.mark.parametrize("border", ["nearest", "wrap", "skip"])
@pytest.mark.parametrize("steps", [1, 9, 400])
def test_strips_give_the_bits_of_one_call(run, border, steps):
    a = noise((2, 700, 300))
    np.save("in.npy", a)
    np.save("soil.npy", a[1].astype(">f4"))
    source = MIX.replace("+ step", "+ step + (rand01() < p) + (int)soil(1, 0) + cover(0, 0)")
    Path("rule.c").write_text(source)
    line = (
        f"apply in.npy out.npy --rule rule.c --radius 1 --steps {steps} --border {border} --seed 5 "
        "--param p=0.3 --layer soil=soil.npy --name cover --first-step 2 --json"
    )
    summary = json.loads(run(line + (" --memory 1M --verify" if steps < 99 else "")).stdout)
    assert summary["verified"] > 0 or steps > 99
    layers = {"cover": a, "soil": np.broadcast_to(a[1].astype("f4"), a.shape)}
    options = {"steps": steps, "border": border, "seed": 5, "first_step": 2, "params": {"p": 0.3}}
    assert np.array_equal(np.load("out.npy"), vicinal.apply(layers, source, 1, **options))


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.c")), ids=lambda path: path.stem)
def test_each_example_runs_by_its_own_line(run, path):
    line = path.read_text().splitlines()[1].removeprefix("// vicinal ")
    shape = (5, 30, 80) if "--volume" in line else (30, 80)
    for name in ("in.npy", "u.npy", "v.npy"):
        np.save(name, noise(shape) // 100 * ("--updates" not in line))
    run(line.replace(".tif", ".npy").replace(".png", ".npy").replace(path.name, "@0"), path)
    assert np.load("out.npy").shape == ((2, *shape) if "--updates" in line else shape)


def test_slope_of_a_real_raster_keeps_its_place_and_its_holes(run, data, rasterio):
    path = data / "rasters/lf_elev_220_mt_hood_utm.tif"
    run(
        "apply @0 out.tif --rule @1 --radius 1 --param cell=30 --dtype float32",
        path,
        EXAMPLES / "slope.c",
    )
    with rasterio.open(path) as dem, rasterio.open("out.tif") as slope:
        options = {"params": {"cell": 30}, "nodata": dem.nodata, "dtype": "float32"}
        expected = vicinal.apply(dem.read(1), example("slope"), 1, **options)
        assert np.array_equal(slope.read(1), expected, equal_nan=True)
        assert (slope.crs, slope.transform) == (dem.crs, dem.transform)
        assert np.isnan(slope.nodata)
        assert 0 < np.isnan(expected).sum() < expected.size / 2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_rule_as_editors_save_it(run, encoding, end):
    np.save("in.npy", np.array([[1, 2]], np.int32))
    Path("rule.c").write_bytes(f"// größe{end}int x = at(0, 1);{end}return -x;".encode(encoding))
    run("apply in.npy out.npy --rule rule.c --radius 0x1")
    assert np.load("out.npy").tolist() == [[-2, -2]]


@pytest.mark.parametrize(
    ("source", "flags", "words"),
    [
        ("int a;\nint b;\nint c = ;\nreturn 1;", "", "line 3"),
        ("return at(2,0);", "", "at(2, 0)"),
        ("at(0, 0);", "", "no return"),
        ("return 1;", "--param 2t=1", "'2t' is not a C identifier"),
        ("return 1;", "--param t", "NAME=NUMBER"),
        ("return 1;", "--param t=high", "high"),
        ("return 1;", "--radius 1.5", "--radius"),
        ("return 1;", "--seed -1", "--seed"),
        ("return 1;", "--dtype complex64", "complex"),
        ("return 1;", "--layer b=small.npy", "small.npy"),
        ("return 1;", "--layer b=out.npy", "input"),
        ("return 1;", "--steps 1000 --memory 10K", "--memory"),
    ],
)
def test_mistakes_leave_the_old_file(run, source, flags, words):
    for name, shape in (("in", (90, 90)), ("out", (90, 90)), ("small", (2, 2))):
        np.save(name, noise(shape))
    Path("rule.c").write_text(source)
    flags += " --radius 1" * ("--radius" not in flags)
    done = run(f"apply in.npy out.npy --overwrite --rule rule.c {flags}", status=2)
    assert words in done.stderr
    assert np.array_equal(np.load("out.npy"), noise((90, 90)))


def test_without_a_compiler_only_rules_fail(run):
    np.save("in.npy", noise((5, 5)))
    Path("rule.c").write_text("return 1;")
    bare = {"env": {"PATH": "/nowhere"}}
    line = "apply in.npy out.npy --rule rule.c --radius 0 --device cpu"
    assert "C compiler" in run(line, status=1, **bare).stderr
    assert "apply was not tested" in run("selftest --device cpu --cases 1", **bare).stderr
