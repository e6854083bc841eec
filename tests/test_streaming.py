"""Files cut to fit --memory give the bits of one call in memory."""

import json
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.io import wavfile

import vicinal

pytestmark = pytest.mark.filterwarnings("ignore:Dataset has no geotransform")

BORDERS = ["shrink", "constant", "nearest", "reflect", "mirror", "wrap"]
LAYOUTS = {
    "striped": {},
    "one strip": {"blockysize": 10**6, "compress": "lzw"},
    "tiled": {"tiled": True, "blockxsize": 128, "blockysize": 64, "compress": "deflate"},
}


def noise(shape, dtype=np.float32, seed=0):
    return (np.random.default_rng(seed).random(shape) * 200).astype(dtype)


def with_voids(seed=0):
    """Land with seas of NoData, some of which meet the rim."""
    rng = np.random.default_rng(seed)
    a = noise((700, 2600), np.uint8, seed)
    a[:300, :900] = a[250:, 1500:] = 255
    a[rng.integers(700, size=4), rng.integers(2600, size=4)] = 7
    return a


def interlaced(gray):
    """A PNG in Adam7's passes, which Pillow cannot write."""

    def chunk(content):
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    passes = np.s_[::8, ::8], np.s_[::8, 4::8], np.s_[4::8, ::4], np.s_[::4, 2::4]
    passes += np.s_[2::4, ::2], np.s_[::2, 1::2], np.s_[1::2]
    rows = b"".join(b"\0" + row.tobytes() for part in passes for row in gray[part])
    head = struct.pack(">4s2I5B", b"IHDR", *gray.shape[::-1], 8, 0, 0, 0, 1)
    return (
        b"\x89PNG\r\n\x1a\n" + chunk(head) + chunk(b"IDAT" + zlib.compress(rows)) + chunk(b"IEND")
    )


def save_tiff(rasterio, name, a, **options):
    shape = {"height": a.shape[0], "width": a.shape[1], "count": 1, "dtype": a.dtype}
    with rasterio.open(name, "w", driver="GTiff", **shape, **options) as raster:
        raster.write(a, 1)


def load_tiff(rasterio, name):
    with rasterio.open(name) as raster:
        return raster.read().squeeze()


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("order", "CF")
def test_panels_and_strips_at_every_border(run, border, order):
    a = noise((2, 90, 1500))
    np.save("in.npy", np.asarray(a, order=order))
    run(f"focal in.npy out.npy --stat mean --radius 9 --border {border} --memory 200K")
    assert np.array_equal(
        np.load("out.npy"), vicinal.focal(a, "mean", vicinal.circle(9), border=border)
    )


@pytest.mark.parametrize("seed", range(12))
def test_any_budget_gives_the_same_bits(run, seed):
    rng = np.random.default_rng(seed)
    a = noise(rng.integers(1, [400, 3000]), np.int16, seed)
    radius = int(rng.choice([1, 4, 30, 200]))
    memory = int(rng.choice([1, 100, 1000]))
    threshold = 100 * radius**2
    np.save("in.npy", a)
    flags = f"--radius {radius} --threshold {threshold} --memory {memory}K"
    run(f"habitat in.npy out.npy {flags}" + " --wrap-x" * (seed % 2))
    expected = vicinal.habitat(a, radius, threshold, wrap_x=bool(seed % 2))
    assert np.array_equal(np.load("out.npy"), expected)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_any_block_layout(run, rasterio, layout):
    a = with_voids()
    save_tiff(rasterio, "in.tif", a, nodata=255, **LAYOUTS[layout])
    run("focal in.tif out.tif --stat sum,count --radius 6 --memory 2M --verify")
    expected = vicinal.focal(a, "sum", vicinal.circle(6), nodata=255)
    assert np.array_equal(load_tiff(rasterio, "out.tif")[0], expected, equal_nan=True)


def test_a_mosaic_with_a_gap(run, rasterio):
    a = noise((600, 1800), np.uint8)
    a[300:, 600:1200] = 255
    sources = ""
    for y, x in [(0, 0), (0, 600), (0, 1200), (300, 0), (300, 1200)]:
        save_tiff(rasterio, f"{y}-{x}.tif", a[y : y + 300, x : x + 600], nodata=255)
        sources += f"""<SimpleSource><SourceFilename relativeToVRT="1">{y}-{x}.tif</SourceFilename>
            <SrcRect xOff="0" yOff="0" xSize="600" ySize="300"/>
            <DstRect xOff="{x}" yOff="{y}" xSize="600" ySize="300"/></SimpleSource>"""
    Path("in.vrt").write_text(
        f"""<VRTDataset rasterXSize="1800" rasterYSize="600"><VRTRasterBand dataType="Byte">
        <NoDataValue>255</NoDataValue>{sources}</VRTRasterBand></VRTDataset>"""
    )
    run("habitat in.vrt out.tif --radius 10 --threshold 31000 --memory 500K")
    assert np.array_equal(load_tiff(rasterio, "out.tif"), vicinal.habitat(a, 10, 31000, nodata=255))


def test_a_globe_in_panels(run, rasterio):
    a = noise((300, 1440), np.uint8)
    a[100:, 200:1100] = 255
    place = {"crs": "EPSG:4326", "transform": rasterio.Affine(0.25, 0, -180, 0, -0.25, 70)}
    save_tiff(rasterio, "in.tif", a, nodata=255, **place)
    for name, memory in [("whole", "1G"), ("cut", "300K")]:
        run(f"focal in.tif {name}.npy --stat mean --radius 120km --fill --memory {memory} --verify")
    assert np.array_equal(np.load("cut.npy"), np.load("whole.npy"), equal_nan=True)


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("stat", ["sum", "max", "count"])
def test_seas_of_nodata(run, border, stat):
    a = with_voids(len(border))
    np.save("in.npy", a)
    flags = f"--stat {stat} --radius 3 --border {border} --nodata 255 --fill --dtype float64"
    run(f"focal in.npy out.npy {flags}")
    expected = vicinal.focal(a, stat, vicinal.circle(3), border=border, nodata=255, fill=True)
    assert_array_equal(np.load("out.npy"), np.ma.filled(expected.astype(float), np.nan))


def test_nodata_costs_no_work(run):
    """The reference would take a quarter of an hour for these cells."""
    np.save("in.npy", np.full((2000, 4000), np.nan, np.float32))
    run("focal in.npy out.npy --stat sum --radius 100 --fill --device reference", timeout=60)
    assert np.isnan(np.load("out.npy")).all()


@pytest.mark.parametrize("rule", ["return at(-2,1) != at(1,-2);", "return row + col + rand01();"])
def test_a_rule_in_panels(run, rule):
    a = np.where(with_voids() == 255, np.nan, with_voids()).astype(np.float32)
    np.save("in.npy", a)
    Path("rule.c").write_text(rule)
    seed = " --seed 3" * ("rand01" in rule)
    run("apply in.npy out.npy --rule rule.c --radius 2 --border wrap --memory 1M" + seed)
    expected = vicinal.apply(a, rule, 2, border="wrap", seed=3)
    assert np.array_equal(np.load("out.npy"), expected, equal_nan=True)


@pytest.mark.parametrize("name", ["gray.png", "rgba.png", "interlaced.png", "rgb.ppm", "bits.pbm"])
def test_a_large_picture_passes_through_a_nameless_file(run, pillow, monkeypatch, tmp_path, name):
    mode = {"rgba.png": "RGBA", "rgb.ppm": "RGB", "bits.pbm": "1"}.get(name, "L")
    picture = pillow.fromarray(noise((500, 2500, 4), np.uint8)).convert(mode)
    picture.save(name)
    if name == "interlaced.png":
        Path(name).write_bytes(interlaced(np.asarray(picture)))
    (tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", "temporary")
    run(f"sobel {name} whole.npy")
    run(f"sobel {name} out.npy --memory 50K")
    assert Path("out.npy").read_bytes() == Path("whole.npy").read_bytes()
    assert mode != "L" or np.array_equal(np.load("out.npy"), vicinal.sobel(np.asarray(picture)))
    (tmp_path / "temporary").rmdir()
    done = run(f"sobel {name} other.npy --memory 50K", status=int(name != "rgb.ppm"))
    assert name == "rgb.ppm" or f"cannot decode {name} into temporary" in done.stderr


@pytest.mark.parametrize("name", ["out.csv", "out.pgm", "out.png", "out.asc", "out.tif"])
def test_every_output_takes_panels(run, request, name):
    if not name.endswith(("csv", "pgm")):
        request.getfixturevalue("pillow" if name.endswith("png") else "rasterio")
    np.save("in.npy", noise((70, 3000), np.uint8))
    run(f"sobel in.npy whole-{name} --threshold 300")
    run(f"sobel in.npy {name} --threshold 300 --memory 50K")
    if name.endswith("tif"):
        rasterio = request.getfixturevalue("rasterio")
        assert np.array_equal(load_tiff(rasterio, name), load_tiff(rasterio, f"whole-{name}"))
    else:
        assert Path(name).read_bytes() == Path(f"whole-{name}").read_bytes()


@pytest.mark.parametrize("axis", range(4))
@pytest.mark.parametrize("name", ["hilbert", "envelope", "bmode"])
@pytest.mark.parametrize("border", ["reflect", "wrap", "skip"])
def test_lines_in_batches(run, axis, name, border):
    shape = [3, 4, 5, 6]
    shape[axis] = 700
    x = noise(shape, np.int16, axis)
    np.save("in.npy", x)
    memory = 30 if name == "bmode" else 3
    flags = f"--taps 15 --axis {axis} --border {border} --memory {memory}K --verify"
    run(f"{name} in.npy out.npy {flags}")
    expected = getattr(vicinal, name)(x, taps=15, axis=axis, border=border)
    assert np.array_equal(np.load("out.npy"), expected)


def test_the_fft_and_iq_in_batches(run):
    x = noise((500, 40), np.float64)
    np.save("in.npy", x)
    run("demodulate in.npy out.npy --axis 0 --fs 8 --fc 1 --decimation 3 --memory 200K")
    expected = vicinal.demodulate(x, fc=1, fs=8, decimation=3, axis=0)
    assert np.allclose(np.load("out.npy"), expected, rtol=0, atol=1e-10)


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize(
    "rest", ["f.pgm --frame 2", "f.npy --frame 3", "f.npy --frame 2 --angle 60 --sample-spacing 9"]
)
def test_a_frame_from_batches(run, axis, rest):
    np.save("in.npy", (noise((50, 60, 70)) - 20) * np.arange(70))
    run(f"bmode in.npy whole-{rest} --taps 9 --axis {axis}")
    run(f"bmode in.npy {rest} --taps 9 --axis {axis} --memory {2000 if 'angle' in rest else 20}K")
    assert Path(rest[:5]).read_bytes() == Path(f"whole-{rest[:5]}").read_bytes()


def test_a_long_sound_is_cut_within_its_lines(run, formats):
    if "WAV" not in formats:
        pytest.skip("this build has no libsndfile")
    x = noise((400_000, 3), np.int16)
    wavfile.write("in.wav", 8000, x)
    run("envelope in.wav out.wav --taps 31 --memory 100K")
    expected = vicinal.envelope(x, taps=31, axis=0) / np.float32(32768)
    assert np.array_equal(wavfile.read("out.wav")[1], expected)


def test_one_column_of_a_long_table(run):
    x = noise((50_000, 7))
    np.save("in.npy", x)
    summary = json.loads(
        run("envelope in.npy out.npy --taps 9 --column 3 --memory 20K --json").stdout
    )
    assert summary["cols"] == len(x)
    assert np.array_equal(np.load("out.npy"), vicinal.envelope(x[:, 2], taps=9))


@pytest.mark.parametrize(
    ("line", "shape"),
    [
        ("habitat in.npy out.npy --radius 20 --threshold 9", (40, 4_000_000)),
        ("sobel in.npy out.npy --threshold 9", (13_000, 13_000)),
        ("bmode in.npy out.npy --taps 9 --axis 0", (2_000, 80_000)),
        ("envelope in.npy out.npy --taps 9", (40_000_000,)),
    ],
)
def test_memory_stays_within_the_budget(peak_megabytes, line, shape):
    np.lib.format.open_memmap("in.npy", "w+", np.uint8, shape).flush()
    assert peak_megabytes(f"{line} --memory 16M --threads 2") < 20
    Path("out.npy").unlink()
