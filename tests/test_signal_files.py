"""The signal commands, and the files that hold lines."""

import json
import zlib

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import io
from scipy.io import wavfile

import vicinal

pytestmark = pytest.mark.filterwarnings("ignore:.*outside the passband")

RNG = np.random.default_rng(0)
LINES = (np.cos(1.3 * np.arange(300)) * RNG.uniform(500, 900, (3, 300))).astype("i2")
ENVELOPE = vicinal.envelope(LINES, taps=31)


@pytest.fixture
def needs(formats):
    def check(name):
        if name not in formats:
            pytest.skip(f"this build has no {name}")

    return check


def metaimage(element_type="MET_SHORT", sides="300 3", more="", data="LOCAL"):
    entries = f"NDims = 2\nDimSize = {sides}\n{more}ElementType = {element_type}\n"
    return f"ObjectType = Image\n{entries}ElementDataFile = {data}\n".encode()


TEXTS = {
    "clean": lambda text: text,
    "semicolons": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "blanks": lambda text: text.replace(",", "  "),
    "header": lambda text: ",".join(f"s{i}" for i in range(300)) + "\n" + text,
    "mark and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "blank rows": lambda text: "\n" + text.replace("\n", "\n\n"),
}


@pytest.mark.parametrize("variant", TEXTS)
def test_text_as_people_save_it(run, tmp_path, variant):
    text = "".join(",".join(map(str, line / 8)) + "\n" for line in LINES)
    (tmp_path / "rf.txt").write_bytes(TEXTS[variant](text).encode())
    run("hilbert rf.txt out.csv --taps 31")
    assert_array_equal(
        np.loadtxt("out.csv", delimiter=",").view(complex), vicinal.hilbert(LINES / 8, taps=31)
    )


@pytest.mark.parametrize(("title", "sign"), [("", "."), ("volts\n", "."), ("", ","), ("U\n", ",")])
def test_one_column_is_one_line(run, tmp_path, title, sign):
    line = LINES[0] / 8
    (tmp_path / "rf.csv").write_text(
        title + "".join(f"{value:g}\n" for value in line).replace(".", sign)
    )
    run("envelope rf.csv out.csv")
    run("envelope rf.csv out.npy")
    assert_array_equal(np.load("out.npy"), vicinal.envelope(line))
    assert (tmp_path / "out.csv").read_text().count("\n") == 300


def test_raw_samples(run, tmp_path):
    (tmp_path / "rf.bin").write_bytes(b"header" + LINES.astype(">i2").tobytes())
    done = run("envelope rf.bin out.raw --taps 31 --dtype int16be --shape -1x300 --offset 6")
    assert "--dtype float32 --shape 3x300" in done.stderr
    assert_array_equal(np.fromfile("out.raw", "f4").reshape(3, 300), ENVELOPE)
    assert "1806 bytes" in run("envelope rf.bin x.npy --dtype int16 --shape 3,300", status=2).stderr
    assert "--shape and --dtype" in run("envelope rf.bin x.npy", status=2).stderr


def test_metaimage(run, tmp_path, formats):
    files = {"plain.mha": metaimage() + LINES.tobytes()}
    files["big.mha"] = (
        metaimage(more="ElementByteOrderMSB = True\n") + LINES.astype(">i2").tobytes()
    )
    files["apart.mhd"] = metaimage(more="HeaderSize = -1\n", data="c d.raw").replace(b"\n", b"\r\n")
    if "PNG" in formats:  # and so zlib
        files["packed.mha"] = metaimage(more="CompressedData = True\n") + zlib.compress(LINES)
    (tmp_path / "c d.raw").write_bytes(b"junk" + LINES.tobytes())
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
        run(f"hilbert {name} iq.mha --taps 31 --overwrite")
        run("envelope iq.mha out.npy --overwrite")
        assert_array_equal(np.load("out.npy"), ENVELOPE)
    assert "is the input" in run("envelope apart.mhd @0 --overwrite", "c d.raw", status=2).stderr
    for name in files.keys() - {"apart.mhd"}:
        (tmp_path / name).write_bytes(files[name][:-9])
        assert "truncated" in run(f"envelope {name} x.npy", status=1).stderr


@pytest.mark.parametrize("name", ["MouseLiverRF", "EyeRoundOverChuck_5.0MHz_20V"])
@pytest.mark.usefixtures("pillow")
def test_real_scans(run, data, name):
    x = np.load(data / f"rf/{name}.npy")
    expected = vicinal.bmode(x, taps=63, fs=1, band=(0.1, 0.35), gain=12)
    flags = "--taps 63 --fs 1 --band 0.1,0.35 --gain 12 --verify"
    assert "warning" not in run(f"bmode @0 out.npy {flags}", data / f"rf/{name}.mha").stderr
    assert_array_equal(np.load("out.npy"), expected)
    run(f"bmode @0 out.png {flags}", data / f"rf/{name}.mha")
    first = expected[0] if x.ndim == 3 else expected
    assert_array_equal(cv2.imread("out.png", cv2.IMREAD_UNCHANGED), first.T)


@pytest.mark.usefixtures("pillow")
def test_true_proportions_from_the_file(run, data):
    run("bmode @0 out.png --scan-convert --frame 3", data / "rf/MouseLiverRF.mha")
    levels = vicinal.bmode(np.load(data / "rf/MouseLiverRF.npy"))[2]
    found = cv2.imread("out.png", cv2.IMREAD_UNCHANGED)
    assert_array_equal(found, vicinal.scan_convert(levels, 0.0128417, line_spacing=0.1))
    assert_allclose(found.shape[0] / found.shape[1], 1535 * 0.0128417 / 12.7, rtol=0.003)


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_a_picture_has_depth_running_down(run, axis):
    x = RNG.normal(size=(20, 30, 40))
    np.save("rf.npy", np.asfortranarray(x))
    np.savetxt("gain.txt", np.arange(x.shape[axis]))
    run(f"bmode rf.npy out.pgm --axis {axis} --frame 2 --gain gain.txt --taps 9 --quiet")
    levels = vicinal.bmode(x, axis=axis, gain=np.arange(x.shape[axis]), taps=9)
    expected = [levels[:, :, 1], levels[1], levels[1].T][axis]
    assert_array_equal(cv2.imread("out.pgm", cv2.IMREAD_UNCHANGED), expected)


def test_a_sector_by_the_sampling_rate(run):
    np.save("rf.npy", LINES)
    run("bmode rf.npy out.npy --fs 20e6 --angle 60 --radius 3")
    expected = vicinal.scan_convert(vicinal.bmode(LINES), 1540 / 40e3, angle=60, radius=3)
    assert_array_equal(np.load("out.npy"), expected)


@pytest.mark.parametrize("dtype", ["i2", "i4", "f4", "f8"])
def test_wav(run, needs, tmp_path, dtype):
    needs("WAV")
    lines = LINES.astype(dtype)
    wavfile.write("rf.wav", 48000, lines.T)
    run("demodulate rf.wav iq.npy --fc 9000 --band 4000,15000 --decimation 3 --taps 31")
    expected = vicinal.demodulate(lines, 9000, 48000, band=(4000, 15000), decimation=3, taps=31)
    assert_array_equal(np.load("iq.npy"), expected)
    run("envelope rf.wav out.wav --taps 31")
    rate, found = wavfile.read("out.wav")
    assert rate == 48000
    assert_array_equal(
        found.T * {"i2": 2**15, "i4": 2**31}.get(dtype, 1), vicinal.envelope(lines, taps=31)
    )
    (tmp_path / "cut.wav").write_bytes((tmp_path / "rf.wav").read_bytes()[:-500])
    assert "truncated" in run("envelope cut.wav x.npy", status=1).stderr


@pytest.mark.parametrize("is_compressed", [False, True])
def test_matlab(run, needs, tmp_path, is_compressed):
    needs("MATLAB")
    frames = np.dstack([LINES.T, LINES.T // 2])
    io.savemat("rf.mat", {"fs": 4e7, "note": "text", "rf": frames}, do_compression=is_compressed)
    run("hilbert rf.mat iq.mat --axis 0 --taps 31")
    assert_array_equal(io.loadmat("iq.mat")["hilbert"], vicinal.hilbert(frames, axis=0, taps=31))
    run("envelope iq.mat out.npy")
    assert_array_equal(np.load("out.npy")[..., 0].T, ENVELOPE)
    io.savemat("two.mat", {"a": LINES, "b": LINES[:1].T}, do_compression=is_compressed)
    assert "one of a, b" in run("envelope two.mat x.npy", status=2).stderr
    run("envelope two.mat b.mat --variable b --taps 31")
    assert_array_equal(io.loadmat("b.mat")["envelope"], ENVELOPE[:1].T)
    (tmp_path / "cut.mat").write_bytes((tmp_path / "rf.mat").read_bytes()[:-50])
    assert "truncated" in run("envelope cut.mat x.npy", status=1).stderr


def test_energy_outside_the_passband_is_warned_of(run):
    np.save("clean.npy", LINES)
    np.save("offset.npy", LINES + 2048)
    warning = run("envelope offset.npy 1.npy --taps 63 --quiet").stderr
    assert "94% of the input's energy lies outside" in warning
    assert "remove it with band" in warning
    with pytest.warns(RuntimeWarning) as caught:
        vicinal.envelope(LINES + 2048, taps=63)
    assert str(caught[0].message) in warning
    assert run("envelope offset.npy 6.npy --taps 63 --memory 4K").stderr.count("energy") == 1
    assert "check band" in run("envelope clean.npy 2.npy --taps 63 --fs 1 --band .4,.5").stderr
    for line in (
        "envelope clean.npy 3.npy --taps 63",
        "bmode offset.npy 4.npy --taps 63",
        "envelope offset.npy 5.npy",
    ):
        done = run(f"{line} --quiet --json")
        assert not done.stderr
        assert json.loads(done.stdout)["kernel"].startswith("signal")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("hilbert rf.npy out.npy --taps 64", "taps must be odd"),
        ("hilbert iq.npy out.npy", "complex"),
        ("hilbert rf.npy out.pgm", "complex"),
        ("sobel iq.npy out.npy", "complex"),
        ("envelope rf.npy out.npy --fs 10 --band 1,6", "fs/2"),
        ("envelope rf.npy out.npy --band 1", "--band"),
        ("envelope rf.npy out.npy --fs 40e6 --band 2,8", "unit of fs"),
        ("envelope rf.npy out.npy --beta 6", "--beta needs --taps"),
        ("envelope rf.npy out.npy --border constant", "needs --taps"),
        ("envelope rf.npy out.npy --conjugate", "conjugate"),
        ("envelope iq.npy out.npy --taps 31", "taps does not apply"),
        ("envelope rf.npy out.npy --column 2 --axis 1", "--column"),
        ("envelope rf.npy out.npy --decimal comma", "--decimal does not apply"),
        ("bmode rf.npy out.npy --angle 9 --sample-spacing 1 --sound-speed 9", "not both"),
        ("envelope rf.npy out.npy --axis 2", "--axis"),
        ("envelope rf.npy out.npy --shape 3x300", "--dtype"),
        ("demodulate rf.npy out.npy --fc 3", "fs"),
        ("bmode rf.npy out.pgm --frame 2", "--frame"),
        ("bmode rf.npy out.pgm --angle 60", "--sample-spacing"),
        ("bmode rf.npy out.pgm --gain rf.npy", "--gain"),
    ],
)
def test_bad_use(run, tmp_path, line, words):
    np.save("rf.npy", LINES)
    np.save("iq.npy", LINES * 1j)
    assert words in run(line, status=2).stderr
    assert not list(tmp_path.glob("out*"))


HEADS = [
    "x-axis,1\nsecond,Volt\n",
    "Model,MSO54\nSample Interval,1e-8\n\nTIME,CH1\n",
    "X,CH1,Start,Increment,\nSequence,Volt,-3e-6,1e-8\n",
]


@pytest.mark.parametrize("head", HEADS)
def test_a_column_from_an_oscilloscope(run, tmp_path, head):
    rows = "".join(f"{i}e-8,{value / 8}\n" for i, value in enumerate(LINES[0]))
    (tmp_path / "rf.csv").write_text(head + rows)
    assert not run("envelope rf.csv out.npy --column 2 --quiet").stderr
    assert_array_equal(np.load("out.npy"), vicinal.envelope(LINES[0] / 8))


@pytest.mark.parametrize(
    "text",
    ['Scan report\n""\n1.5\n-0.5\n2\n', "Channel 1\n1.5\n-0.5\n2", ",0\n0,1.5\n1,-0.5\n2,2\n"],
)
def test_headings_are_not_samples(run, tmp_path, text):
    (tmp_path / "rf.csv").write_text(text)
    run("hilbert rf.csv out.npy")
    assert np.load("out.npy").real.tolist() == [1.5, -0.5, 2]


def test_missing_samples_are_counted(run, tmp_path):
    (tmp_path / "rf.csv").write_text("1,2,,4\n")
    assert "missing samples (1)" in run("envelope rf.csv out.npy --quiet").stderr


@pytest.mark.parametrize("extension", ["npy", "csv", "wav", "mha", "mat"])
@pytest.mark.parametrize("lines", [LINES, LINES[0] / 1], ids=["three", "one"])
def test_complex_results_stay_complex(run, needs, extension, lines):
    needs({"wav": "WAV", "mat": "MATLAB"}.get(extension, ""))
    np.save("rf.npy", lines)
    run(f"demodulate rf.npy iq.{extension} --fs 48000 --fc 9000 --taps 31")
    run(f"envelope iq.{extension} out.npy")
    expected = vicinal.envelope(lines, taps=31)
    assert_allclose(np.load("out.npy").squeeze(), expected, rtol=1e-6)
    assert "complex" in run(f"hilbert iq.{extension} x.npy", status=2).stderr


def test_raw_complex_results_need_their_type(run):
    np.save("rf.npy", LINES)
    flags = "--dtype complex64 --shape 3x300"
    assert flags in run("hilbert rf.npy iq.raw --taps 31 --quiet").stderr
    assert "--dtype" in run("envelope iq.raw out.npy", status=2).stderr
    run(f"envelope iq.raw out.npy {flags}")
    assert_array_equal(np.load("out.npy"), ENVELOPE)


def test_bmode_of_an_envelope(run):
    e = np.tile([1, 0.1, 0.01, 0.001], (500, 1))
    np.save("e.npy", e)
    assert "--input envelope" in run("bmode e.npy out.npy --memory 4K", status=2).stderr
    run("bmode e.npy out.npy --input envelope --memory 4K")
    assert (np.load("out.npy") == [255, 170, 85, 0]).all()
    e[-1, -1] = -1
    np.save("rf.npy", e)
    run("bmode rf.npy rf-out.npy --memory 4K")
    assert_array_equal(np.load("rf-out.npy"), vicinal.bmode(e))


def test_band_pass_sampling(run, needs, data):
    needs("MATLAB")
    path = data / "rf/PWI_disk.mat"
    flags = "--variable RF --fs 6666666.7 --fc 5e6 --t0 9.95e-6"
    assert "--axis 0" in run(f"demodulate @0 iq.npy {flags}", path, status=2).stderr
    run(f"demodulate @0 iq.npy {flags} --axis 0", path)
    expected = vicinal.demodulate(io.loadmat(path)["RF"], 5e6, 6666666.7, t0=9.95e-6, axis=0)
    assert_allclose(np.load("iq.npy"), expected, atol=1e-5 * abs(expected).max())


@pytest.mark.parametrize("name", ["rf.csv", "rf.mat"])
def test_a_tall_table_must_say_where_its_samples_run(run, needs, name):
    needs("MATLAB" if name == "rf.mat" else "")
    np.savetxt("rf.csv", LINES.T, delimiter=",")
    io.savemat("rf.mat", {"rf": LINES.T / 1})
    message = run(f"envelope {name} out.npy", status=2).stderr
    assert "--axis 0" in message
    assert "--column" in message
    run(f"envelope {name} out.npy --axis 0 --taps 31")
    assert_array_equal(np.load("out.npy").T, vicinal.envelope(LINES / 1, taps=31))


def test_commas_that_can_be_read_both_ways_are_refused(run, tmp_path):
    (tmp_path / "rf.csv").write_text("1,5\n2,25\n3,5\n")
    assert "--decimal comma" in run("hilbert rf.csv out.npy", status=2).stderr
    run("hilbert rf.csv one.npy --decimal comma")
    assert np.load("one.npy").real.ravel().tolist() == [1.5, 2.25, 3.5]
    run("hilbert rf.csv two.npy --column 2")
    assert np.load("two.npy").real.tolist() == [5, 25, 5]


def test_an_array_of_one_column_is_one_line(run):
    np.save("rf.npy", LINES[:1].T)
    run("envelope rf.npy out.npy --taps 31")
    assert_array_equal(np.load("out.npy"), ENVELOPE[:1].T)


@pytest.mark.filterwarnings("ignore:Dataset has no geotransform")
@pytest.mark.parametrize("way", ["nodata", "mask", "flag"])
@pytest.mark.parametrize("name", ["envelope", "bmode"])
def test_missing_samples_of_a_raster(run, rasterio, way, name):
    x = np.stack([LINES, LINES // 2])
    x[:, 1, 100] = -9999
    profile = {"count": 2, "height": 3, "width": 300, "dtype": "int16"}
    with rasterio.open("rf.tif", "w", nodata=-9999 if way == "nodata" else None, **profile) as file:
        file.write(x)
        if way == "mask":
            file.write_mask(x[0] != -9999)
    call = getattr(vicinal, name)
    flags = "--nodata -9999" if way == "flag" else ""
    run(f"{name} rf.tif out.npy --taps 31 --memory 16K {flags}")
    assert_array_equal(
        np.load("out.npy"), call(np.where(x == -9999, np.nan, x).astype("f4"), taps=31)
    )
    assert "missing samples (2)" in run(f"{name} rf.tif fft.npy {flags}").stderr
    run(f"{name} rf.tif all.npy --nodata none")
    assert_array_equal(np.load("all.npy"), call(x, device="cpu"))


def test_a_picture_says_where_its_pixels_lie(run, rasterio, tmp_path):
    np.save("rf.npy", LINES)
    flags = "--taps 31 --sample-spacing 0.5 --angle 60 --radius 30 --pixel 2"
    probe = {"angle": 60, "radius": 30, "pixel": 2}
    grid = vicinal.scan_grid(LINES.shape, 0.5, **probe)
    summary = json.loads(run(f"envelope rf.npy out.tif {flags} --json").stdout)
    assert summary["pixel"] == 2
    assert summary["origin"] == dict(zip(("depth", "lateral"), grid.origin, strict=True))
    with rasterio.open("out.tif") as file:
        assert_allclose(file.xy(0, 0), (grid.lateral[0], -grid.depth[0]))
        assert_array_equal(file.read(1), vicinal.scan_convert(ENVELOPE, 0.5, **probe))
        assert np.isnan(file.nodata)
    assert "a pixel is 2 mm" in run(f"bmode rf.npy out.mha {flags} --fill 9").stderr
    header, cells = (tmp_path / "out.mha").read_bytes().split(b"LOCAL\n", 1)
    entries = dict(line.split(" = ") for line in header.decode().splitlines())
    assert entries["ElementSpacing"] == "2 2"
    assert_allclose(np.array(entries["Offset"].split(), float), grid.origin[::-1])
    assert cells[0] == 9


def test_a_struct_is_not_passed_over_in_silence(run, needs):
    needs("MATLAB")
    io.savemat("rf.mat", {"data": {"rf": LINES}, "t": np.arange(300.0)})
    assert "one of data.rf, t" in run("envelope rf.mat out.npy", status=2).stderr


def test_a_sample_with_a_remark_is_no_heading(run, tmp_path):
    (tmp_path / "rf.csv").write_text("volts,note\n1.5,checked\n2.5,\n3.5,\n")
    assert "line 2: 'checked'" in run("hilbert rf.csv out.npy --axis 0", status=1).stderr
    run("hilbert rf.csv out.npy --column 1")
    assert np.load("out.npy").shape == (3,)
