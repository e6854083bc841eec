"""Text as spreadsheets and Windows save it, and names on their way from an input to an output."""

import csv
import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

READ = "focal in out.npy --stat sum --radius 0"
HEADER = """ObjectType = Image
NDims = 2
DimSize = 3 2
ElementSpacing = 0.5 2.5
ElementType = MET_SHORT
ElementByteOrderMSB = True
ElementDataFile = cells/a.raw
"""
CELLS = [[1, 2, 3], [4, 5, 6]]
MARKED = ["utf-8-sig", "utf-16"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('"3,000.25",1\n"1,234,567",2.5\n', [[3000.25, 1], [1234567, 2.5]]),
        ("3.000,25;1\n12\u00a0345;2,5\n", [[3000.25, 1], [12345, 2.5]]),
        ("3'000.25;1\n", [[3000.25, 1]]),
        ('"1,250",1\n"0,125",2\n', [[1.25, 1], [0.125, 2]]),
        ("1,250;2,500\n", [[1.25, 2.5]]),
        ('volts\n"1,200.5"\n3\n', [[1200.5], [3]]),
        ('"depth\n(m)","width\n(m)"\n1,2\n', [[1, 2]]),
        (',a,b\n"x;\ny",1,2\n', [[1, 2]]),
    ],
)
def test_tables_from_spreadsheets(run, text, expected):
    Path("in").write_text(text, "utf-8", newline="\r\n")
    run(READ)
    assert np.load("out.npy").tolist() == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('950,1\n"3,000",2\n', "line 2: '3,000' leaves the decimal sign in doubt"),
        ('"1,200"\n950\n', "line 1: '1,200' leaves"),
        ("1.5\t2\n3,000\t4\n", "line 2: '3,000' leaves"),
        ("1,5;2\n3.000;4\n", "line 2: '3.000' leaves"),
        ("1,2\n3,4\nEnd of data\n", "line 3: 'End of data'"),
    ],
)
def test_doubtful_tables_are_refused(run, text, words):
    Path("in").write_text(text)
    assert words in run(READ, status=1).stderr


@pytest.mark.parametrize(
    "text",
    [
        "time,volts\n2024-01-31 12:00:00,3\n2024-01-31 12:00:01,5\n",
        ",,volts\n0,0.1,3\n1,0.2,5\n",
        ",time,volts\n0,0.1,3\n1,0.2,5\n",
        "12:00:00;3\n12:00:01;5\n",
        "time,volts,remark\n0.1,3,checked\n0.2,5,\n",
        "Model,DPO\nLength,2\ntime,volts\n0.1,3\nlater,5\n",
    ],
)
def test_words_beside_the_column_of_a_signal(run, text):
    Path("in").write_text(text)
    run("hilbert in out.npy --taps 3 --column 2")
    assert np.load("out.npy").real.tolist() == [3, 5]


@pytest.mark.parametrize(
    ("text", "header"), [("volts\n1.5V\n3\n5\n", 2), ("\uff11\uff12\n3\n5\n", 1)]
)
def test_what_may_be_a_lost_value_is_refused(run, text, header):
    Path("in").write_text(text)
    assert f"line {header} may be" in run("hilbert in out.npy --taps 3", status=2).stderr
    run(f"hilbert in out.npy --taps 3 --header {header}")
    assert np.load("out.npy").real.tolist() == [3, 5]


def test_a_title_may_hold_a_number(run):
    Path("in").write_text('Report of 2024\n""\nch1\n3\n5\n\n')
    assert ", line" not in run("hilbert in out.npy --taps 3").stderr
    assert np.load("out.npy").real.tolist() == [3, 5]


def test_a_gap_below_a_title_of_several_words(run):
    Path("in").write_text('Gains by depth\n""\ngain\n3\n5\n')
    run(READ)
    assert np.load("out.npy").tolist() == [[3], [5]]


@pytest.mark.parametrize("units", ["-,-", "px,px", "(cells),[cells]"])
def test_names_above_a_line_of_units(run, units):
    Path("in").write_text(f"y,x\n{units}\n0,2\n")
    run("grow out.npy --size 2x3 --from in --steps 0")
    assert np.load("out.npy").tolist() == [[0, 0, 1], [0, 0, 0]]


@pytest.mark.parametrize("encoding", MARKED)
def test_plain_pnm_from_notepad(run, encoding):
    Path("in").write_text("P2\n# drawn\n3 2\n9\n1 2 3\n4 5 6", encoding, newline="\r\n")
    run(READ)
    assert np.load("out.npy").tolist() == CELLS


@pytest.fixture
def _cells(run):
    Path("cells").mkdir()
    Path("cells/a.raw").write_bytes(np.array(CELLS, ">i2").tobytes())


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n"),
        ("\n", "\r"),
        ("0.5 2.5", "0,5\t2,5"),
        ("cells/a.raw", '"cells\\a.raw"'),
        ("ElementByteOrderMSB", "elementbyteordermsb"),
        ("NDims", f"Comment = {'x' * 4085}ElementDataFile = b\nNDims"),
    ],
    ids=range(6),
)
@pytest.mark.parametrize("encoding", ["utf-8", *MARKED])
@pytest.mark.usefixtures("_cells")
def test_metaimage_headers(run, old, new, encoding):
    Path("in").write_bytes(HEADER.replace(old, new).encode(encoding))
    run("hilbert in out.mha --taps 3")
    head, _, cells = Path("out.mha").read_bytes().partition(b"LOCAL\n")
    assert b"ElementSpacing = 0.5 2.5\n" in head
    assert np.frombuffer(cells, "c8").real.reshape(2, 3).tolist() == CELLS


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("3 2", "3,2", "line 3: DimSize cannot be '3,2'"),
        ("3 2", "3 1.5", "DimSize cannot be"),
        ("3 2", "6", "NDims is 2, but DimSize lists 1"),
        ("0.5 2.5", "1,2", "the spacing lists 1"),
        ("0.5 2.5", "0.5, 2.5", "ElementSpacing cannot be"),
        ("True", "Yes", "ElementByteOrderMSB cannot be 'Yes'"),
        ("MET_SHORT", "MET_HALF", "ElementType cannot be 'MET_HALF'"),
    ],
)
@pytest.mark.usefixtures("_cells")
def test_doubtful_metaimage_headers_are_refused(run, old, new, words):
    Path("in").write_text(HEADER.replace(old, new))
    assert words in run(READ, status=1).stderr


def write_contours(labels):
    with open("in.csv", "w", newline="", encoding="utf-8", errors="surrogateescape") as file:
        rows = [[label, x, x * x, "a\nnote"] for label in labels for x in range(3)]
        csv.writer(file).writerows([["contour", "x", "y", "note"], *rows])


def labels_in_json():
    features = json.loads(Path("out.json").read_bytes().decode())["features"]
    return [feature["properties"]["id"] for feature in features]


def test_labels_stay_text(run):
    plain = ['"},{"a\\', "</svg><script>&", "a,b;c", "Süd 𝛑", "-5", "'s-Hertogenbosch"]
    formulas = ["=SUM(A1,B1)", "+A1", "-2+3", "@A1"]
    write_contours(plain + formulas)
    run("simplify in.csv out.csv")
    with open("out.csv", newline="", encoding="utf-8") as file:
        written = [row["contour"] for row in csv.DictReader(file)][::3]
    assert written == plain + [f"'{label}" for label in formulas]
    run("simplify out.csv out.json")
    assert labels_in_json() == plain + formulas
    run("simplify in.csv out.svg")
    tags = {element.tag.split("}")[1] for element in ElementTree.parse("out.svg").iter()}
    assert tags == {"svg", "style", "path"}


def test_bytes_that_are_not_utf8_become_latin1_in_json(run):
    labels = [b"S\xfcd", b"\xe0\x80\xa2", b"\xed\xa0\x80", b"\xf0\x80\x80\xa2", b"\xf4\x90\x80\x80"]
    write_contours([label.decode(errors="surrogateescape") for label in labels])
    run("simplify in.csv out.json")
    assert labels_in_json() == [label.decode("latin-1") for label in labels]


def test_a_row_of_totals_is_warned_of(run):
    Path("in.csv").write_text("contour,x,y\na,0,0\na,2,0\na,2,3\nTotal,4,3\n")
    assert "looks like a total" in run("simplify in.csv out.csv").stderr
