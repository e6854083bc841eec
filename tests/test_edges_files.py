"""The commands gradient, sobel and canny, and images as their input and output."""

import json
import struct
import zlib

import cv2
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage

import vicinal

PICTURE = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 256, (61, 83), "u1"), (0, 0), 1)
EDGES = cv2.Canny(PICTURE, 40, 120)
CANNY = "--low 40 --high 120"
ADAM7 = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2)]


def save_interlaced(path, a):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    passes = [a[y::dy, x::dx] for y, x, dy, dx in [*ADAM7, (1, 0, 2, 1)]]
    rows = b"".join(b"\0" + row.tobytes() for part in passes for row in part)
    header = b"IHDR" + struct.pack(">IIBBBBB", *a.shape[::-1], 8, 0, 0, 0, 1)
    chunks = (header, b"IDAT" + zlib.compress(rows), b"IEND")
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks)))


def read(path):
    return cv2.imread(str(path), cv2.IMREAD_UNCHANGED)


def test_one_picture_in_every_form(run, pillow, tmp_path):
    gray = pillow.fromarray(PICTURE)
    gray.save("gray.png", transparency=int(PICTURE[9, 9]))
    gray.convert("RGB").save("rgb.png")
    gray.convert("RGB").save("rgb.ppm")
    pillow.fromarray(np.dstack([PICTURE] * 3 + [EDGES])).save("rgba.png")
    pillow.fromarray(np.dstack([PICTURE, EDGES])).save("alpha.png")
    shuffled = np.random.default_rng(1).permutation(256).astype("u1")
    indexed = pillow.fromarray(np.argsort(shuffled).astype("u1")[PICTURE])
    indexed.putpalette(np.repeat(shuffled, 3).tobytes())
    indexed.save("palette.png")
    save_interlaced(tmp_path / "interlaced.png", PICTURE)
    header = b"P5\n# one\n83 # two\n61\n# three\n255\n"
    (tmp_path / "comments.pgm").write_bytes(header + PICTURE.tobytes())
    np.savetxt("plain.pgm", PICTURE, "%d", header="P2\n# plain\n83 61\n255", comments="")
    np.savetxt("table.csv", PICTURE, "%d", ",")
    for path in list(tmp_path.iterdir()):
        done = run(f"canny @0 out.png {CANNY} --overwrite --verify", path)
        assert_array_equal(read("out.png"), EDGES, path.name)
        assert len(done.stderr.splitlines()) == 1


@pytest.mark.usefixtures("pillow")
def test_real_images_equal_opencv(run, data):
    for path in data.glob("images/*.png"):
        a = read(path)
        a = cv2.cvtColor(a[..., :3].copy(), cv2.COLOR_BGR2GRAY) if a.ndim == 3 else a
        run("gradient @0 out.npy --overwrite", path)
        expected = [cv2.Sobel(a, cv2.CV_64F, *order) for order in ((1, 0), (0, 1))]
        assert_array_equal(np.load("out.npy"), expected, path.name)


@pytest.mark.parametrize("name", ["a.jpg", "a.tif", "a.bmp"])
@pytest.mark.usefixtures("rasterio")
def test_color_through_gdal(run, pillow, name):
    pillow.fromarray(np.dstack([PICTURE, PICTURE[::-1], EDGES])).save(name, subsampling=0)
    run(f"canny {name} out.npy {CANNY}")
    gray = cv2.cvtColor(read(name), cv2.COLOR_BGR2GRAY)
    assert np.mean(np.load("out.npy") != cv2.Canny(gray, 40, 120)) <= 0.01 * (name == "a.jpg")
    run(f"sobel {name} green.npy --band 2")
    assert np.corrcoef(np.load("green.npy").flat, vicinal.sobel(PICTURE[::-1]).flat)[0, 1] > 0.7


def test_few_levels_are_scaled(run, tmp_path):
    (tmp_path / "a.pbm").write_text("P1 4 1 1 1 0 0")
    (tmp_path / "a.pgm").write_text("P2 4 1 15 0 0 15 15")
    for name in ("a.pbm", "a.pgm"):
        run(f"gradient {name} out.npy --overwrite")
        assert np.load("out.npy")[0].tolist() == [[0, 1020, 1020, 0]]


@pytest.mark.parametrize("name", ["out.pgm", "out.pbm", "out.PPM"])
def test_an_edge_map_is_black_and_white(run, name):
    np.save("a.npy", PICTURE)
    summary = json.loads(run(f"canny a.npy {name} {CANNY} --json").stdout)
    assert_array_equal(cv2.imread(name, cv2.IMREAD_GRAYSCALE), EDGES)
    assert summary["edge_pixels"] == np.count_nonzero(EDGES)


@pytest.mark.parametrize("name", ["out.pgm", "out.png", "out.bmp", "out.jpg"])
@pytest.mark.usefixtures("pillow", "rasterio")
def test_a_magnitude_in_8_bits_is_scaled(run, name):
    np.save("a.npy", PICTURE)
    magnitude = vicinal.sobel(PICTURE, border="constant")
    assert (
        f"scaled from 0 (dark) to {magnitude.max()}"
        in run(f"sobel a.npy {name} --border constant").stderr
    )
    error = abs(cv2.imread(name, cv2.IMREAD_GRAYSCALE) - magnitude / magnitude.max() * 255)
    assert error.mean() < 10 if name == "out.jpg" else error.max() < 0.501


def test_no_edges_names_the_largest_magnitude(run):
    a = np.zeros((3000, 900), np.uint8)
    a[2500:] = 10
    np.save("a.npy", a)
    for line in ("sobel a.npy 1.npy --threshold 40", f"canny a.npy 2.npy {CANNY}"):
        assert "largest magnitude is 40\n" in run(line).stderr
    assert "largest" not in run("sobel a.npy 3.npy --threshold 39").stderr


@pytest.mark.parametrize("border", ["mirror", "wrap", "skip"])
def test_strips_equal_one_call(run, border):
    a = np.tile(PICTURE, (2, 30, 12))
    np.save("a.npy", a)
    run(f"gradient a.npy g.npy --border {border} --kernel scharr --memory 1M")
    assert_array_equal(
        np.load("g.npy").swapaxes(0, 1), vicinal.gradient(a, border=border, kernel="scharr")
    )
    run(f"sobel a.npy m.npy --border {border} --norm l2 --memory 1M")
    assert_array_equal(np.load("m.npy"), vicinal.sobel(a, border=border, norm="l2"))
    run(f"canny a.npy c.npy --border {border} --sigma 1 {CANNY}")
    assert_array_equal(np.load("c.npy"), vicinal.canny(a, 40, 120, border=border, sigma=1))


@pytest.mark.parametrize(("axis", "dtype"), [(-1, "u1"), (3, ">u2"), (1, "f4"), (None, "u1")])
def test_channels_of_an_array(run, axis, dtype):
    a = np.random.default_rng(2).integers(0, 256, (2, 3, 300, 4)).astype(dtype)
    np.save("a.npy", a)
    assert "--channel-axis" in run("sobel a.npy out.npy", status=2).stderr
    run(f"sobel a.npy out.npy --channel-axis {axis}")
    assert_array_equal(np.load("out.npy"), vicinal.sobel(a, channel_axis=axis))


def test_next_to_nodata_a_raster_has_nodata(run, rasterio, data):
    path = data / "rasters/lf_elev_220_mt_hood_utm.tif"
    run("gradient @0 out.tif", path)
    with rasterio.open(path) as source, rasterio.open("out.tif") as result:
        a, found = source.read(1, masked=True), result.read(masked=True)
        assert (result.crs, result.transform) == (source.crs, source.transform)
        assert result.descriptions == ("gx", "gy")
    near = ndimage.binary_dilation(a.mask, np.ones((3, 3)))
    assert_array_equal(found.mask, [near, near])
    assert_array_equal(found.data[0][~near], cv2.Sobel(a.data, cv2.CV_64F, 1, 0)[~near])


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("canny a.npy out.npy --low 4", "--high is missing"),
        ("canny a.npy out.npy --low nan --high 3", "--low"),
        ("canny a.npy out.npy --low 1 --high 3 --sigma -1", "sigma"),
        ("canny a.npy out.npy --low 1 --high 3 --memory 1K", "--memory to 1M"),
        ("sobel a.npy out.npy --threshold 7x", "--threshold"),
        ("sobel a.npy out.npy --border shrink", "border"),
        ("sobel a.npy out.npy --channel-axis -1", "--channel-axis"),
        ("sobel a.npy out.npy --threshold 7 --result-nodata 9", "edge map"),
        ("sobel a.npy out.pbm", "black and white"),
        ("gradient a.npy out.pgm", "one band"),
    ],
)
def test_bad_use(run, tmp_path, line, words):
    np.save("a.npy", PICTURE)
    assert words in run(line, status=2).stderr
    assert not list(tmp_path.glob("out*"))


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.usefixtures("rasterio")
def test_a_photograph_is_turned_upright(run, pillow, orientation):
    exif = pillow.Exif()
    exif[0x112] = orientation
    pillow.fromarray(PICTURE).save("a.jpg", exif=exif)
    run("gradient a.jpg out.npy")
    expected = vicinal.gradient(cv2.imread("a.jpg", cv2.IMREAD_GRAYSCALE))
    assert abs(np.load("out.npy") - expected).max() <= 8


@pytest.mark.filterwarnings("ignore:Dataset has no geotransform")
def test_steps_in_other_formats(run, pillow, rasterio):
    step = np.repeat([[0], [0], [1], [1], [1]], 4, axis=1).astype("u1")
    indexed = pillow.fromarray(step)
    indexed.putpalette([0, 0, 0, 255, 255, 255])
    indexed.save("a.gif", transparency=0)
    with rasterio.open("4.tif", "w", "GTiff", 4, 5, 1, dtype="uint8", nbits=4) as file:
        file.write(step * 15, 1)
    with rasterio.open("32.tif", "w", "GTiff", 4, 5, 1, dtype="int32") as file:
        file.write(step * 255, 1)
    for name in ("a.gif", "4.tif", "32.tif"):
        for output in ("out.tif", "out.asc"):
            done = run(f"sobel {name} {output} --overwrite")
            assert "warning" not in done.stderr
            with rasterio.open(output) as file:
                assert file.read(1)[:, 0].tolist() == [0, 1020, 1020, 0, 0]


def test_every_band_of_a_raster_gets_its_edges(run, rasterio, data):
    path = data / "netcdf/bcsd_obs_1999.nc"
    assert "band" not in run("sobel @0 all.tif --variable tas", path).stderr
    run("sobel @0 may.npy --variable tas --band 5", path)
    with rasterio.open("all.tif") as result:
        assert result.count == 12
        assert_array_equal(result.read(5), np.load("may.npy")[::-1])  # its latitudes rise
    assert "--band" in run("sobel @0 all.csv --variable tas", path, status=2).stderr
