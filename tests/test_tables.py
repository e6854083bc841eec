"""Tables as pandas, R, Fortran and spreadsheets write them: read rightly, or refused."""

from pathlib import Path

import numpy as np
import pytest
from numpy import nan
from numpy.testing import assert_array_equal

import vicinal

GRID = "focal in out.npy --stat max --radius 0"
SIGNAL = "hilbert in out.npy --taps 3"
ESRI = "ncols 3\nnrows 2\nxllcorner 500\nyllcorner 500\ncellsize 10\nNODATA_value "
GRASS = "north: 520\nsouth: 500\neast: 530\nwest: 500\nrows: 2\ncols: 3\n"


@pytest.mark.parametrize(
    ("text", "flags", "expected"),
    [
        ("10,20\n30,40\n50,06\n", "", [[10, 20], [30, 40], [50, 6]]),
        ("10,20\n50,06\n", "--decimal comma", [[10.2], [50.06]]),
        ("depth\n10,20\n50,06\n", "", [[10.2], [50.06]]),
        ("1,234\t5\n", "--decimal comma", [[1.234, 5]]),
        ("1,234\t5\n", "--decimal .", [[1234, 5]]),
        ("1,234\t2,5\n", "", [[1.234, 2.5]]),
        ("1,234.5\t2,500\n", "--decimal point", [[1234.5, 2500]]),
        ("1.234;5,5\n", "--decimal ,", [[1234, 5.5]]),
        ("1|2\n3|4\n", "--delimiter |", [[1, 2], [3, 4]]),
        ("1,5 2,5\n", "--delimiter space", [[1.5, 2.5]]),
        ("0,1,2\n7,8,9\n", "--header yes", [[7, 8, 9]]),
        ("0,1,2\n7,8,9\n", "--header no", [[0, 1, 2], [7, 8, 9]]),
        ("Site 4\n\n# years\n2019,2020\n7,8\n", "--header 2", [[7, 8]]),
        (",2001,2002\n0,1.5,1\n1,7,3\n", "--header yes", [[1.5, 1], [7, 3]]),
        ("?,?\n1,2\n", "", [[nan, nan], [1, 2]]),
        ("0,1,2\n3,4,5\n", "", [[0, 1, 2], [3, 4, 5]]),
        ("0.0,1.0,2.0\n7,8,9\n", "", [[0, 1, 2], [7, 8, 9]]),
        (",0.0,1.0\n7,8,9\n", "", [[nan, 0, 1], [7, 8, 9]]),
        ('"V1" "V2"\n"1" 1.5 2\n"2" 3 NA\n', "", [[1.5, 2], [3, nan]]),
        ('"V1"\t"V2"\n"a"\t1.5\t2\n"b"\t3\t4\n', "", [[1.5, 2], [3, 4]]),
        ('"1" 1.5 2\n"2" 3 4\n', "", [[1.5, 2], [3, 4]]),
        ("V1 V2\n1 1.5 2\n2 3 4\n", "", [[1.5, 2], [3, 4]]),
        ("* * *\n1 * 3\n", "", [[nan, nan, nan], [1, nan, 3]]),
        ("--\n3\n\n5\n\n", "", [[nan], [3], [nan], [5]]),
        ("volts\n-\n3\n-\n", "", [[3], [nan]]),
        ("3\r\r\n5\r\r\n", "", [[3], [5]]),
        ("1.0D+00 -2.5d-01\n", "", [[1, -0.25]]),
        (",,\n,5,\n,,\n", "", [[nan] * 3, [nan, 5, nan], [nan] * 3]),
        ("1,2,\n3,4,\n,,\n", "", [[1, 2], [3, 4]]),
    ],
)
def test_grids(run, text, flags, expected):
    Path("in").write_bytes(text.encode())
    run(f"{GRID} {flags}")
    assert_array_equal(np.load("out.npy"), np.array(expected, float), strict=True)


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("1,234\t5\n", GRID, "--decimal comma or --decimal point"),
        ("1,234 5,678\n", GRID, "--decimal comma"),
        ("1,234\n950\n", SIGNAL, "--decimal comma"),
        ("1,5\n2,5\n", f"{SIGNAL} --axis 0", "--delimiter comma"),
        ("0,1,2\n7,8,9\n", GRID, "line 1: 0, 1, ... may be a heading or a row: pass --header yes"),
        ("0,1\n0.5,8.0\n", GRID, "--header no"),
        (",2001,2002\n0,1.5,1\n1,7,3\n", GRID, "--header yes"),
        ("1,2\n3,4\n5\n", GRID, "line 3: 1 values"),
        ("a,b\n1,2\n", f"{GRID} --header no", "'a' is not a number"),
        ("1.5;2\n", f"{GRID} --decimal comma", "'1.5' is not a number"),
        ("", "window --radius 1 --unscaled", "--unscaled has no effect"),
        ("1,2\n", f"{GRID} --decimal x", "--decimal must be"),
        ("1,2\n", f"{GRID} --delimiter 1", "--delimiter must be"),
        ("1,2\n", f"{GRID} --header some", "--header must be"),
        ("P2 1 1 9 1\n", f"{GRID} --header 1", "--header does not apply"),
        ("", "grow out.npy --size 2x2 --nuclei 1 --decimal comma", "--decimal needs a file"),
    ],
)
def test_what_is_in_doubt_is_refused(run, text, line, words):
    Path("in").write_text(text)
    status = 1 if "not a number" in words or "values" in words or "1,234" in text else 2
    assert words in run(line, status=status).stderr
    assert not Path("out.npy").exists()


@pytest.mark.parametrize(
    ("text", "flags", "expected"),
    [
        ("day,amp\nMon,5\nTue,7\n", "--column 2", [5, 7]),
        ("10,05\n30,07\n", "--column 2", [5, 7]),
        ("10,05\n30,07\n", "", [10.05, 30.07]),
        ("1,5\n2,5\n", "--delimiter comma --column 1", [1, 2]),
        ("Length,2\n0.1,5\n0.2,7\n", "--column 2", [5, 7]),
    ],
)
def test_signals(run, text, flags, expected):
    Path("in").write_text(text)
    run(f"{SIGNAL} {flags}")
    assert np.load("out.npy").real.tolist() == expected


@pytest.mark.parametrize("sep", [",", ";", "\t"])
@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize("header", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_pandas_with_missing_rims(tmp_path, sep, index, header, seed):
    pandas = pytest.importorskip("pandas")
    if index and not header:
        pytest.skip("nothing tells such an index from data")
    rng = np.random.default_rng(seed)
    a = np.where(rng.random((6, 7)) < 0.3, nan, rng.normal(size=(6, 7)))
    a = np.pad(a, rng.integers(0, 3, (2, 2)), constant_values=nan)
    pandas.DataFrame(a).to_csv(tmp_path / "in", sep=sep, index=index, header=header)
    stated = {"header": True} if header and not index else {}
    vicinal.focal(tmp_path / "in", "max", vicinal.circle(0), out=tmp_path / "o.npy", **stated)
    assert_array_equal(np.load(tmp_path / "o.npy"), a, strict=True)


@pytest.mark.parametrize("text", ["1,1,\n1,1,\n,,\n", "0,1,2\n1,1,0\n1,1,0\n0,0,0\n"])
def test_a_window_keeps_its_center(run, text):
    Path("w").write_text(text)
    np.save("in.npy", np.pad([[1.0]], 1))
    run("focal in.npy out.npy --stat sum --window w")
    assert np.load("out.npy").tolist() == [[0, 0, 0], [0, 1, 1], [0, 1, 1]]


def test_a_window_with_two_centers_is_refused(run):
    Path("w").write_text("1,,\n,,\n,,\n")
    assert "center in doubt" in run("window --window w", status=2).stderr


def test_dashes_for_the_units_of_contours(run):
    Path("in").write_text("x,y\n-,-\n0,0\n2,0\n2,3\n")
    run("simplify in out.csv")
    assert len(np.loadtxt("out.csv", delimiter=",", skiprows=1)) == 3


def test_contours(run):
    Path("in").write_text("1.000|0\n2.000|0\n2.000|3,5\n")
    run("simplify in out.csv --delimiter | --decimal comma --header no")
    points = np.loadtxt("out.csv", delimiter=",", skiprows=1)[:, 1:]
    assert points.tolist() == [[1000, 0], [2000, 0], [2000, 3.5]]


@pytest.mark.usefixtures("rasterio")
@pytest.mark.parametrize("first", [False, True])
@pytest.mark.parametrize(
    ("head", "word"),
    [
        (f"{ESRI}null\n", "null"),
        (f"{ESRI}-9999\n", "nan"),
        (f"{ESRI}-9999\n", "-9999"),
        (f"{ESRI}nan\n", "NaN"),
        (f"{ESRI}gap\n", "gap"),
        (f"{ESRI}-9999\n", "NA"),
        (GRASS, "*"),
        (f"{GRASS}null: *\n", "*"),
    ],
)
def test_ascii_grids(run, head, word, first):
    cells = [word, 0, 1234567.891] if first else [0, word, 1234567.891]
    Path("in").write_text(head + " ".join(map(str, cells)) + "\n4 5 6\n")
    run(GRID)
    expected = [[nan if cell == word else cell for cell in cells], [4, 5, 6]]
    assert_array_equal(np.load("out.npy"), expected, strict=True)


@pytest.mark.usefixtures("rasterio")
def test_a_typo_in_an_ascii_grid(run):
    Path("in").write_text(f"{ESRI}-9\n1 2 3\n4 five 6\n")
    assert "line 8: 'five' is not a number" in run(GRID, status=1).stderr
