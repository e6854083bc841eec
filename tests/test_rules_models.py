"""Rules with several updated fields, helpers and array parameters."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from test_rules import BORDERS, example, noise
from test_rules_volumes import neighbors, with_rim

import vicinal

RATES = {"feed": 0.035, "kill": 0.06}

# Three fields of three types, beside an input that stays.
FIRE = """
    next_fuel = fuel(0, 0) - 0.25f * (state(0, 1) == 1) + 0.5f * wind(-1, 0);
    if (fuel(1, -1) > 90) return;
    next_state = (state(-1, 0) + state(0, 1) + age(1, 1)) % 3;
    next_age += 1;"""
FIRE_FIELDS = ["age", "state", "fuel"]

HELPERS = """
    #define AROUND(a) (a(-1, 0) + a(0, 1))
    static const int primes[] = {2, 3, 5};
    static double lerp(double a, double b, double t) { return a + (b - a) * t; }
    inline double norm(double x, double y) { return sqrt(x * x + y * y); }
    static int gcd(int a, int b) {
        while (b) { const int rest = a % b; a = b; b = rest; }
        return a;
    }"""


def substances(shape):
    rng = np.random.default_rng(3)
    return {"u": rng.random(shape, np.float32), "v": rng.random(shape, np.float32) / 4}


def reacted(u, v, border, steps):
    def laplacian(a):
        at = neighbors(a, 1, border)
        return at(-1, 0) + at(1, 0) + at(0, -1) + at(0, 1) - 4 * a

    feed, loss = np.float32(RATES["feed"]), np.float32(RATES["feed"] + RATES["kill"])
    for _ in range(steps):
        reaction = u * v * v
        u, v = (
            with_rim(u + (np.float32(0.16) * laplacian(u) - reaction + feed * (1 - u)), 1, border),
            with_rim(v + (np.float32(0.08) * laplacian(v) + reaction - loss * v), 1, border),
        )
    return {"u": u, "v": v}


def react(a, **options):
    return vicinal.apply(a, example("gray_scott"), 1, updates=["u", "v"], params=RATES, **options)


def forest(shape):
    types = {"wind": np.int8, "fuel": np.float32, "state": np.uint8, "age": np.int64}
    return {k: noise(shape, dtype, n) for n, (k, dtype) in enumerate(types.items())}


def burnt(a, border, steps):
    for _ in range(steps):
        wind, fuel, state, age = (neighbors(cells, 1, border) for cells in a.values())
        goes_on = fuel(1, -1) <= 90
        found = {
            "fuel": a["fuel"] - 0.25 * (state(0, 1) == 1) + 0.5 * wind(-1, 0),
            "state": np.where(goes_on, (age(1, 1) + state(-1, 0) + state(0, 1)) % 3, a["state"]),
            "age": a["age"] + goes_on,
        }
        a = a | {k: with_rim(cells.astype(a[k].dtype), 1, border) for k, cells in found.items()}
    return {name: a[name] for name in FIRE_FIELDS}


def assert_same_fields(found, expected):
    assert list(found) == list(expected)
    for name, cells in expected.items():
        assert_array_equal(np.asarray(found[name]), cells, name, strict=True)


@pytest.mark.parametrize("border", BORDERS)
def test_gray_scott_equals_numpy(device, border):
    for shape, steps in [((1, 5), 3), ((40, 70), 1), ((90, 301), 23)]:
        a = substances(shape)
        found = react(a, border=border, steps=steps, device=device)
        assert_same_fields(found, reacted(**a, border=border, steps=steps))


@pytest.mark.parametrize("border", ["mirror", "wrap", "skip"])
@pytest.mark.parametrize("options", [{}, {"memory": "300K"}, {"verify": True}])
def test_fields_of_several_types(tuned, border, options):
    a = forest((30, 50) if "verify" in options else (200, 330))
    for steps in (0, 1, 35):
        found = vicinal.apply(
            a, FIRE, 1, updates=FIRE_FIELDS, border=border, steps=steps, device=tuned, **options
        )
        assert_same_fields(found, burnt(a, border, steps))


def test_fields_in_a_volume(device):
    a = substances((11, 20, 70))
    source = "next_u = v(-1, 0, 1); next_v = u(1, 1, 0) + layer;"
    found = vicinal.apply(a, source, 1, updates=["u", "v"], volume=True, steps=7, device=device)
    layer = np.arange(11, dtype=np.float32)[:, None, None]
    for _ in range(7):
        u, v = (neighbors(cells, 1, "nearest") for cells in a.values())
        a = {"u": v(-1, 0, 1), "v": u(1, 1, 0) + layer}
    assert_same_fields(found, a)


@pytest.mark.gpu
@pytest.mark.parametrize("options", [{}, {"verify": True}, {"device": "cpu"}])
def test_fields_stay_on_the_gpu(options):
    import cupy

    a = forest((60, 150))
    moved = {name: cupy.asarray(cells) for name, cells in a.items()}
    found = vicinal.apply(moved, FIRE, 1, updates=FIRE_FIELDS, steps=9, **options)
    assert_same_fields({k: cells.get() for k, cells in found.items()}, burnt(a, "nearest", 9))


def test_dtype_and_out(device):
    a = {"a": np.array([1, 2, 3], np.uint8), "b": np.array([4.0, 5, 6])}
    source, options = "next_b = a(0, 0) * 100.5;", {"updates": ["b", "a"], "device": device}
    found = vicinal.apply(a, source, 0, dtype="uint8", steps=2, **options)
    assert_same_fields(found, {"b": np.uint8([100, 201, 255]), "a": a["a"]})
    out = {"a": np.zeros(3, np.uint8), "b": np.zeros(3)}
    found = vicinal.apply(a, source, 0, out=out, **options)
    assert found["b"] is out["b"]
    assert_same_fields(out, {"a": a["a"], "b": a["a"] * 100.5})


def test_missing_cells_of_fields(device):
    a = {"n": np.ma.masked_equal([1, 2, -1, 4, 5], -1), "x": np.array([np.nan, 1, 2, 3, 4])}
    options = {"updates": ["n", "x"], "device": device}
    found = vicinal.apply(a, "next_x = col;", 1, steps=3, **options)
    assert found["n"].tolist() == [1, 2, None, 4, 5]
    assert found["x"].tolist() == [0, 1, 2, 3, 4]
    found = vicinal.apply(a, "next_x = n(0, 1);", 1, **options)
    assert found["n"].tolist() == [1, None, None, 4, 5]
    assert_array_equal(found["x"], [2, np.nan, 4, 5, 5])
    source = "next_n = n_valid(0, -1) ? n(0, -1) : NODATA; if (!x_valid(0, 0)) next_x = 9;"
    found = vicinal.apply(a, source, 1, steps=2, **options)
    assert found["n"].tolist() == [1, 1, 1, 2, None]
    assert found["x"].tolist() == [9, 1, 2, 3, 4]
    with pytest.raises(ValueError, match="each step would widen the hole"):
        vicinal.apply(a, "next_x = n(0, 1);", 1, steps=2, **options)


def test_nodata_of_each_field_passes_through_the_steps(device):
    a = {"n": np.int16([1, -9, 3, 4]), "x": np.float32([5, 6, -1, 8])}
    source = "next_n = n(0, -1); next_x = x_valid(0, 0) ? x(0, -1) : x(0, 0);"
    options = {"nodata": {"n": -9, "x": -1}, "steps": 2, "device": device}
    found = vicinal.apply(a, source, 1, updates=["n", "x"], **options)
    assert found["n"].tolist() == [1, 1, 1, None]
    assert_array_equal(found["x"], [5, 5, np.nan, np.nan])


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (
            "next_b = col == 7 ? 0.5 : 1;",
            "sets next_b to 0.5 at row .*, col 7, which uint8 .*dtype",
        ),
        ("next_a = 1e17;", r"sets next_a to 1e\+17 .* below 2\^53"),
        ("return a(0, 0);", "line 1: a rule with updates returns no value"),
        ("next_c = 1;", "line 1: .*next_c"),
        ("next_a = a(0, 0) == NODATA;", "NODATA can only be assigned"),
    ],
)
def test_mistakes_with_updates(device, source, message):
    a = {"a": noise((20, 40), np.int64), "b": noise((20, 40))}
    with pytest.raises(ValueError, match=message):
        vicinal.apply(a, source, 0, updates=["a", "b"], device=device)


def test_updates_must_name_inputs():
    a = substances((3, 3))
    for updates, message in [(["w"], "'w', which is not"), (["u", "u"], "twice"), ([], "at least")]:
        with pytest.raises(ValueError, match=message):
            vicinal.apply(a, "", 0, updates=updates)
    with pytest.raises(ValueError, match="'next_u' is taken twice"):
        vicinal.apply(a, "", 0, updates=["u"], params={"next_u": 1})
    with pytest.raises(TypeError, match="must be a dict"):
        vicinal.apply(a["u"], "", 0, updates=["u"])
    with pytest.raises(TypeError, match="out must be a dict"):
        vicinal.apply(a, "", 0, updates=["u"], out=a["v"])


def test_fields_as_data_arrays_and_chunks():
    xr, da = pytest.importorskip("xarray"), pytest.importorskip("dask.array")
    a = substances((50, 60))
    expected = reacted(**a, border="wrap", steps=4)
    lazy = {
        k: xr.DataArray(da.from_array(cells, 20), dims=("y", "x"), name=k) for k, cells in a.items()
    }
    found = react(lazy, border="wrap", steps=4)
    assert [(cells.name, cells.dims) for cells in found.values()] == [(k, ("y", "x")) for k in a]
    assert_same_fields(found, expected)


def test_fields_are_the_bands_of_a_file(run):
    a = substances((300, 400))
    for name, cells in a.items():
        np.save(name, cells)
    expected = list(reacted(**a, border="nearest", steps=3).values())
    react({"u": "u.npy", "v": "v.npy"}, steps=3, out="out.npy", memory="1M")
    assert_array_equal(np.load("out.npy"), expected)
    np.save("v.npy", a["v"].astype(float))
    Path("rule.c").write_text("next_u = 1;")
    line = "apply u.npy two.npy --rule rule.c --radius 0 --name u --layer v=v.npy --updates u,v"
    assert "pass --dtype" in run(line, status=2).stderr


def helped(device):
    a = noise((20, 70), np.float64)
    source = "return lerp(AROUND(at), norm(3, 4), 0.5) + gcd(at(0, 0), 12) * primes[col % 3];"
    at = neighbors(a, 1, "nearest")
    expected = (at(-1, 0) + at(0, 1) + 5) / 2 + np.gcd(a.astype(int), 12) * np.resize([2, 3, 5], 70)
    assert_array_equal(vicinal.apply(a, source, 1, helpers=HELPERS, device=device), expected)


def test_helpers(device):
    helped(device)


@pytest.mark.skipif(not shutil.which("clang"), reason="needs Clang")
def test_clang_takes_helpers_fields_and_volumes(monkeypatch):
    monkeypatch.setenv("VICINAL_CC", "clang")
    helped("cpu")
    test_fields_in_a_volume("cpu")
    test_array_parameters("cpu")
    test_missing_cells_of_fields("cpu")


def test_nan_and_infinity_are_constants(device):
    helpers = "static const double ends[] = {-HUGE_VAL, INFINITY, NAN};"
    found = vicinal.apply(np.zeros(3), "return ends[col];", 0, helpers=helpers, device=device)
    assert_array_equal(found, [-np.inf, np.inf, np.nan])


def test_a_macro_of_the_helpers_counts_as_part_of_the_rule(device):
    a = np.ma.masked_equal([1, 2, 3], 2)
    found = vicinal.apply(a, "return NEXT;", 1, helpers="#define NEXT at(0, 1)", device=device)
    assert found.tolist() == [None, 3, 3]


@pytest.mark.parametrize(
    ("helpers", "message"),
    [
        ("static int f(int x) {\n return y; }", "helpers, line 2: .*y"),
        ("static int f(int x) { return x;", "helpers, line 1: this '{' is never closed"),
        ("static int f(int x) { return at(0, x); }", "helpers, line 1: a helper cannot call at"),
    ],
)
def test_mistakes_in_helpers(device, helpers, message):
    with pytest.raises(ValueError, match=message):
        vicinal.apply([1, 2], "return f(0);", 0, helpers=helpers, device=device)


def test_a_division_by_zero_in_a_helper_names_its_line():
    helpers = "\nstatic int f(int x) { return 7 / x; }"
    with pytest.raises(ValueError, match="helpers, line 2: an integer is divided by zero"):
        vicinal.apply([1, 0], "return f(at(0, 0));", 0, helpers=helpers, device="cpu")


def test_an_endless_helper_can_be_cancelled():
    def stop(_):
        raise KeyboardInterrupt

    helpers = "static double f(double x) { while (x > 0) x += 1; return x; }"
    options = {"helpers": helpers, "device": "cpu"}
    vicinal.apply([0.0], "return f(at(0, 0));", 0, **options)
    with pytest.raises(KeyboardInterrupt):
        vicinal.apply([1.0], "return f(at(0, 0));", 0, progress=stop, **options)


def test_array_parameters(device):
    a = noise((20, 70), np.float64)
    for seed in (1, 2):
        w, table = noise((3, 3), np.int16, seed), noise(200, np.float32, seed)
        source = """
            double sum = table(at(0, 0));
            for (int i = 0; i < 3; i++)
                for (int j = 0; j < 3; j++) sum += w(i, j) * at(i - 1, j - 1);
            return sum;"""
        found = vicinal.apply(a, source, 1, params={"w": w.T, "table": list(table)}, device=device)
        at = neighbors(a, 1, "nearest")
        assert_array_equal(
            found,
            table[a.astype(int)] + sum(w[j, i] * at(i - 1, j - 1) for i, j in np.ndindex(3, 3)),
        )


def test_an_array_by_layer(device):
    a, w = noise((7, 20, 40), np.float64), np.array([1.0, 2, 3])
    source = "return at(-1,0,0) * w(layer % 3);"
    found = vicinal.apply(a, source, 1, volume=True, params={"w": w}, device=device)
    assert_array_equal(found, neighbors(a, 1, "nearest")(-1, 0, 0) * np.resize(w, 7)[:, None, None])


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (
            "return w(col == 9 ? 3 : 0);",
            r"line 1: the index of w\(3\) is out of range for its 3 values, at .*col 9",
        ),
        (
            "\nreturn m(0, row == 4 ? -1 : 0);",
            r"line 2: the index of m\(0, -1\) .* 1 x 2 values, at row 4",
        ),
        ("int i = 0; while (w(i) > 0) i++; return i;", r"the index of w\(3\)"),
        ("return m(0);", "line 1"),
        ("return w(0, 0);", "line 1"),
    ],
)
def test_an_index_out_of_range_is_named(device, source, message):
    params = {"w": [1, 2, 3], "m": [[1, 2]]}
    with pytest.raises(ValueError, match=message):
        vicinal.apply(noise((20, 40)), source, 0, params=params, steps=2, device=device)


@pytest.mark.parametrize("value", [[], np.zeros((0, 2)), np.zeros((1, 1, 1)), [1j], ["a"]])
def test_an_array_that_is_no_parameter(value):
    with pytest.raises((TypeError, ValueError), match="'w'"):
        vicinal.apply([1], "return 1;", 0, params={"w": value})


def test_arrays_and_helpers_beside_files(run):
    a, m = noise((4, 6), np.float64), np.array([[1, 2, 3], [4, 5, 6]])
    np.save("in.npy", a)
    Path("m.csv").write_text("1,2,3\n4,5,6\n")
    Path("w.csv").write_text("7\n8\n")
    Path("rule.c").write_text("return twice(at(0, 0)) + w(row % 2) * m(row % 2, col % 3);")
    Path("helpers.c").write_text("static double twice(double x) { return 2 * x; }")
    expected = 2 * a + np.tile([[7], [8]] * m, (2, 2))
    line = "apply in.npy out.npy --rule rule.c --radius 0 --helpers-file helpers.c "
    for flags in ("--param w=7,8 --param m=1,2,3;4,5,6", "--array w=w.csv --array m=m.csv"):
        run(line + flags)
        assert_array_equal(np.load("out.npy"), expected)
        Path("out.npy").unlink()
    assert "one length" in run(line + "--param w=7,8 --param m=1,2;3", status=2).stderr
    options = {"helpers": Path("helpers.c").read_text(), "params": {"w": [7, 8], "m": m}}
    vicinal.apply("in.npy", Path("rule.c").read_text(), 0, out="out.npy", **options)
    assert_array_equal(np.load("out.npy"), expected)


@pytest.mark.parametrize(("values", "row"), [("1.5\n\n2.25", 2), ('""\n2.25', 1)])
def test_a_gap_in_an_arrays_text_is_refused(run, values, row):
    np.save("in.npy", np.ones((4, 4)))
    Path("w.csv").write_text(f"weight\n{values}\n3.125\n")
    Path("rule.c").write_text("return w(1);")
    line = "apply in.npy out.npy --rule rule.c --radius 0 --array w=w.csv"
    assert f"no value in row {row}" in run(line, status=2).stderr
