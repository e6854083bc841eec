"""Files as people save them. A sum at radius 0 is the input itself."""

import struct
from pathlib import Path

import numpy as np
import oracle
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat
from scipy.signal import hilbert

import vicinal

A = np.random.default_rng(0).integers(0, 200, (7, 11))
TABLE = [[1.5, -2, 3], [4, np.nan, 6e3]]


@pytest.fixture
def read(run):
    def read_back(path, flags=""):
        run(f"focal @0 out.npy --stat sum --radius 0 --as-values --overwrite {flags}", path)
        return np.load("out.npy")

    return read_back


@pytest.mark.parametrize("dtype", [*oracle.TYPES, ">i4", ">f8"])
@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("shape", [(5,), (0, 4), (2, 3, 4, 5)])
def test_npy(read, dtype, order, shape):
    a = np.arange(np.prod(shape)).reshape(shape).astype(dtype, order=order)
    with open("no_extension", "wb") as file:
        np.lib.format.write_array(file, a, (2, 0) if order == "F" else None)
    found = read("no_extension")
    assert found.shape == shape
    assert_array_equal(found, a)


@pytest.mark.parametrize(
    "text",
    [
        "1.5,-2,3\n4,nan,6e3",
        "1.5, -2, 3\r\n\r\n4, , 6000\r\n",
        "\ufeffa,b,c\r1.5,-2,3\r4,NA,6000\r",
        "1,5;−2;3\n4;NaN;6000\n;;\n",
        "sep=;\n1,5;-2;3;\n4;#N/A;6000;\n",
        "1,5\t-2\t3\n4\t\t6000,0\n",
        "# a comment\n  1.5  -2 3 \n  4 NaN   6000\n",
        '"1,5","-2","3"\n"4","","6000"\n',
        "Site 4,,\n,,\na,b,c\nm,m,m\n1.5,-2,3\n4,#DIV/0!,6000\n",
        ",0,1,2\n0,1.5,-2,3\n1,4,,6000\n",
        '"","V1","V2","V3"\n"a",1.5,-2,3\n"b",4,NA,6000\n',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_text_tables(read, text, encoding):
    Path("in.txt").write_bytes(text.encode(encoding))
    assert_array_equal(read("in.txt"), TABLE)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("#VALUE!,2\n3,4\n", [[np.nan, 2], [3, 4]]),
        ("a,b\n1,\n3,\n", [[1, np.nan], [3, np.nan]]),
        (",a,b\n0,1,2\n1,,\n", [[1, 2], [np.nan, np.nan]]),
    ],
)
def test_missing_values_keep_their_rows_and_columns(read, text, expected):
    Path("in.csv").write_text(text)
    assert_array_equal(read("in.csv"), expected, strict=True)


def test_three_columns_are_a_grid_and_not_points(read):
    grid = [[0, 0, 1], [1, 0, 2], [0, 1, 3], [1, 1, 4]]
    np.savetxt("in.csv", grid, "%d", ",")
    assert_array_equal(read("in.csv"), grid)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_csv_output_loses_no_bit(run, dtype):
    a = np.random.default_rng(1).lognormal(0, 9, (9, 9)).astype(dtype)
    a[2, 2] = np.nan
    np.save("in.npy", a)
    run("focal in.npy OUT.CSV --stat sum --radius 0")
    assert_array_equal(np.loadtxt("OUT.CSV", dtype, delimiter=","), a)


def plain(a):
    return "\n".join(" ".join(map(str, row)) for row in a).encode()


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"P5 11 7 255\n" + A.astype("u1").tobytes(), A),
        (b"P5\r\n11 7\r\n255\r\n" + A.astype("u1").tobytes(), A),
        (b"P5\n# made by hand\n11 # wide\n7\n65535\n" + (A * 300).astype(">u2").tobytes(), A * 300),
        (b"P2\n11 7\n999\n" + plain(A), A),
        (b"P6 11 7 255\n" + np.dstack([A, A * 0, A * 0]).astype("u1").tobytes(), [A, A * 0, A * 0]),
        (b"P4 11 7\n" + np.packbits(A % 2, 1).tobytes(), A % 2),
        (b"P1 11 7\n" + plain(A % 2).replace(b" ", b""), A % 2),
    ],
    ids=range(7),
)
def test_pnm(read, content, expected):
    Path("in.pnm").write_bytes(content)
    assert_array_equal(read("in.pnm"), expected)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "empty"),
        (b"1,2,3\n4,5\n", "line 2"),
        (b"1,2\n3,x\n", "'x' is not a number"),
        (b"only,names\n", "no numbers"),
        (b"P5 100000 100000 255\nabc", "truncated"),
        (b"P2 2 1 9\n1 10", "sample 2"),
        (b"\x93NUMPY\x01\x00" + struct.pack("<H", 900) + b"{'descr'", "header"),
        (b"\x00\x01\x02 what is this", "cannot read"),
    ],
    ids=range(8),
)
def test_damaged_files_are_named(run, content, words):
    Path("in.dat").write_bytes(content)
    message = run("focal in.dat out.npy --stat sum --radius 0", status=1).stderr
    assert words in message
    assert "in.dat" in message


@pytest.mark.filterwarnings("ignore:Dataset has no geotransform")
def test_real_pngs_read_as_gdal_reads_them(read, data, rasterio, pillow):
    paths = sorted((data / "images").glob("*.png"))
    assert len(paths) > 10
    for path in paths:
        with rasterio.open(path) as file:
            cells = file.read(file.count)
            expected = np.where(cells == file.nodata, np.nan, cells)
            has_opacity = file.count % 2 == 0
            colors = file.read(masked=has_opacity)[: file.count - has_opacity].astype(float)
        if file.count > 1:
            assert_array_equal(read(path), np.ma.filled(colors, np.nan).squeeze(), path.name)
        assert_array_equal(read(path, f"--band {file.count}"), expected, path.name)


def test_a_habitat_picture_has_three_clear_colors(run, pillow):
    np.save("in.npy", np.array([[1, 1, 0, np.nan]]))
    run("habitat in.npy out.PNG --radius 1 --threshold 2")
    picture = pillow.open("out.PNG")
    assert np.asarray(picture).tolist() == [[1, 1, 0, 255]]
    habitat, _, other, hole = np.asarray(picture.convert("LA"))[0].tolist()
    assert other[0] - habitat[0] > 100
    assert (habitat[1], other[1], hole[1]) == (255, 255, 0)
    run("habitat out.PNG again.csv --radius 0 --threshold 1")
    assert Path("again.csv").read_text() == "1,1,0,nan\n"


@pytest.mark.parametrize("name", ["out.png", "out.pgm", "out.ppm"])
def test_other_pictures_are_stretched_and_say_so(run, pillow, name):
    np.save("in.npy", np.linspace(1000, 1001, 12)[None])
    done = run(f"focal in.npy {name} --stat mean --radius 0")
    assert "scaled from 1000 (dark) to 1001" in done.stderr
    lightness = np.asarray(pillow.open(name).convert("RGBA").convert("L"), int)[0]
    assert (np.diff(lightness) > 8).all()


def test_a_batch_is_worked_layer_by_layer(run):
    a = np.random.default_rng(2).random((3, 20, 30))
    np.save("in.npy", a)
    run("habitat in.npy out.npy --radius 3 --threshold 14")
    assert_array_equal(np.load("out.npy"), vicinal.habitat(a, 3, 14))


@pytest.mark.parametrize(
    ("dtype", "cells"), [("i8", [2**62 + 1, -(2**63) + 1]), ("u8", [2**64 - 3])]
)
def test_a_table_keeps_every_digit_of_wide_integers(run, dtype, cells):
    np.save("in.npy", np.array([cells], dtype))
    run("focal in.npy out.csv --stat max --radius 0")
    assert Path("out.csv").read_text() == ",".join(map(str, cells)) + "\n"


def test_a_small_array_beside_a_struct_of_data_must_be_named(run, read, formats):
    if "MATLAB" not in formats:
        pytest.skip("this build has no libmatio")
    savemat("in.mat", {"a": A, "settings": {"band": [1, 2]}})
    assert_array_equal(read("in.mat"), A)
    savemat("in.mat", {"band": [1, 2], "data": {"a": A}}, do_compression=True)
    assert "one of band, data.a" in run("focal in.mat o.npy --stat sum --size 1", status=2).stderr
    assert_array_equal(read("in.mat", "--variable band"), [[1, 2]])


def test_a_complex_table_stays_complex(run):
    np.save("in.npy", A.astype(float))
    run("hilbert in.npy z.csv")
    run("envelope z.csv out.npy")
    assert_allclose(np.load("out.npy"), abs(hilbert(A)), rtol=1e-12)
    assert np.loadtxt("z.csv", delimiter=",").shape == (7, 22)


def test_metaimage_keeps_its_origin(run):
    head = "NDims = 2\nOffset = 12.5 -19\nDimSize = 11 7\nElementType = MET_UCHAR\n"
    Path("in.mha").write_bytes(
        f"{head}ElementDataFile = LOCAL\n".encode() + A.astype("u1").tobytes()
    )
    run("sobel in.mha out.mha")
    assert b"\nOffset = 12.5 -19\n" in Path("out.mha").read_bytes()
