"""What lies past a limit, or claims more than its file holds, is refused at little cost."""

import base64
import functools
import os
import re
import resource
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest

# A child's peak starts at its parent's, so a small process stands between.
MEASURE = """
import os, resource, sys
resource.setrlimit(resource.RLIMIT_CPU, (6, 6))
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""
FOCAL = "focal in out.npy --stat sum --radius 1"
ENVELOPE = "envelope in out.npy"
NOISE = np.random.default_rng(0).bytes(400_000)


@pytest.fixture
def refuse(command, tmp_path, monkeypatch):
    """Runs the command, which must fail with these words, in little CPU time and 100 MB."""
    monkeypatch.chdir(tmp_path)

    def run_command(line, words):
        arguments = [sys.executable, "-S", "-c", MEASURE, command, *line.split()]
        done = subprocess.run(arguments, capture_output=True, text=True, check=True)
        status, seconds, kilobytes = map(float, done.stdout.split()[-3:])
        assert status in (1, 2), done.stderr
        assert seconds < 3, done.stderr
        assert kilobytes < 100_000, done.stderr
        assert len(done.stderr.splitlines()) == 1
        assert words in done.stderr
        assert not list(Path().glob("*out*"))

    return run_command


def npy(shape, descr="<f8", fortran=False, cells=NOISE):
    text = f"{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': {shape}}}\n".encode()
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(text)) + text + cells


def deflated_zeros(megabytes):
    """A zlib stream that lacks its end."""
    packer = zlib.compressobj()
    first, next_one = (
        packer.compress(bytes(1 << 20)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2)
    )
    return first + next_one * (megabytes - 1)


def png(cols, rows, stream, depth=8, interlace=0, end=True):
    head = struct.pack(">2I5B", cols, rows, depth, 0, 0, 0, interlace)
    chunks = [b"IHDR" + head, b"IDAT" + stream, *[b"IEND"] * end]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


def metaimage(sides, cells, more=""):
    head = f"NDims = 2\nDimSize = {sides}\nElementType = MET_UCHAR\n{more}\n"
    return f"{head}ElementDataFile = LOCAL\n".encode() + cells


def vti(side, data, form="binary", more=""):
    return (
        f'<VTKFile type="ImageData" byte_order="LittleEndian" {more}>'
        f'<ImageData WholeExtent="0 {side} 0 {side} 0 1"><CellData>'
        f'<DataArray type="UInt8" Name="a" format="{form}">{data}</DataArray></CellData>'
    ).encode()


def vti_blocks(side, count):
    block = zlib.compress(bytes(1 << 20))
    head = struct.pack(f"<{3 + count}I", count, 1 << 20, 0, *[len(block)] * count)
    data = (base64.b64encode(head) + base64.b64encode(block * count)).decode()
    return vti(side, data, more='compressor="vtkZLibDataCompressor"')


def vti_block(side, stream):
    data = base64.b64encode(struct.pack("<4I", 1, side**2, 0, len(stream)) + stream).decode()
    return vti(side, data, more='compressor="vtkZLibDataCompressor"')


def wav(length):
    form = struct.pack("<I2H2I2H", 16, 1, 1, 8000, 16000, 2, 16)
    size = struct.pack("<I", length)
    return b"RIFF" + size + b"WAVEfmt " + form + b"data" + size + NOISE


def mat(rows, cols, stored, claimed, cells=NOISE, packed=False):
    """Doubles, of which `stored` is the type in the file: 2 for bytes, or 9 for doubles."""
    body = struct.pack("<10I", 6, 8, 6, 0, 5, 8, rows, cols, 1 | 1 << 16, ord("a"))
    body += struct.pack("<2I", stored, claimed) + cells
    element = struct.pack("<2I", 14, 48 + claimed if packed else len(body)) + body
    if packed:
        element = zlib.compress(element)
        element = struct.pack("<2I", 15, len(element)) + element
    return b"MATLAB 5.0 MAT-file".ljust(124) + b"\x00\x01IM" + element


PACKED = "CompressedData = True"
CLAIMS = {
    "npy": lambda: npy((30000, 30000)),
    "npy in Fortran's order": lambda: npy((30000, 30000), fortran=True),
    "npy past 64 bits": lambda: npy((2**32, 2**32, 2**32)),
    "npy past 32 bits": lambda: npy((2**32 + 5, 1)),
    "PGM": lambda: b"P5 30000 30000 255\n" + NOISE,
    "PPM past 64 bits": lambda: b"P6 %d %d 65535\n" % (2**70, 2**62) + NOISE,
    "PBM": lambda: b"P4 %d 1\n" % (2**32 + 8) + NOISE,
    "plain PGM": lambda: b"P2 30000 30000 9\n" + b"1 " * 1000,
    "PNG": lambda: png(30000, 30000, zlib.compress(bytes(1000))),
    "PNG of one row": lambda: png(2**31 - 1, 1, zlib.compress(NOISE), depth=1),
    "PNG interlaced": lambda: png(20000, 20000, deflated_zeros(8) + NOISE, interlace=1),
    "PNG cut short": lambda: png(15000, 15000, deflated_zeros(220))[:-9000],
    "PNG with too few rows": lambda: png(15000, 15000, deflated_zeros(150) + NOISE),
    "MetaImage": lambda: metaimage("30000 30000", NOISE),
    "MetaImage past its end": lambda: metaimage("2 2", NOISE, f"HeaderSize = {2**63 - 1}"),
    "MetaImage packed": lambda: metaimage("20000 20000", zlib.compress(NOISE), PACKED),
    "MetaImage cut short": lambda: metaimage("12500 12500", deflated_zeros(148), PACKED),
    "VTK": lambda: vti(20000, base64.b64encode(NOISE).decode()),
    "VTK as text": lambda: vti(4000, "1 " * 100_000, "ascii"),
    "VTK packed": lambda: vti_blocks(13000, 150),
    "VTK in one block": lambda: vti_block(13000, deflated_zeros(160) + NOISE),
    "VTK past 64 bits": lambda: vti(1e30, "AAAA"),
    "WAV": lambda: wav(2_000_000_000),
    "MATLAB": lambda: mat(15000, 15000, 9, len(NOISE)),
    "MATLAB twice": lambda: mat(15000, 15000, 9, 8 * 15000**2),
    "MATLAB as bytes": lambda: mat(15000, 15000, 2, 15000**2),
    "MATLAB by a little": lambda: mat(300, 300, 9, len(NOISE)),
    "MATLAB packed by a little": lambda: mat(300, 300, 9, 8 * 300**2, packed=True),
    "MATLAB packed zeros": lambda: mat(4000, 4000, 2, 4000**2, bytes(15_000_000) + NOISE, True),
    "MATLAB packed": lambda: mat(15000, 15000, 9, 8 * 15000**2, packed=True),
    "MATLAB packed bytes": lambda: mat(15000, 15000, 2, 15000**2, packed=True),
}


def need(formats, kind):
    """A build with libpng has zlib."""
    library = "PNG" if kind in ("MetaImage", "VTK") else kind
    if library in ("PNG", "WAV", "MATLAB") and library not in formats:
        pytest.skip(f"this build has no {library}")


@pytest.mark.parametrize("name", CLAIMS)
def test_a_header_that_claims_too_much(refuse, formats, name):
    kind = name.split()[0]
    need(formats, kind)
    Path("in").write_bytes(CLAIMS[name]())
    refuse(ENVELOPE if kind in ("WAV", "MATLAB") else FOCAL, "truncated")


@pytest.mark.parametrize("shape", [(2**50, 0), (0, 2**50), (2**50, 0, 3), (2**12, 2**12, 0)])
def test_huge_sides_of_an_empty_array(refuse, shape):
    Path("in").write_bytes(npy(shape, cells=b""))
    refuse(ENVELOPE, "4194304")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (f"{ENVELOPE} --dtype int16 --shape 100000x100000", "ask for 20000000000"),
        (f"{ENVELOPE} --dtype int16 --shape {2**62}x{2**62}x-1", "ask for"),
        (f"{ENVELOPE} --dtype int16 --shape {2**64}", "--shape must be"),
        (f"{ENVELOPE} --dtype int16 --offset {2**63 - 1}", "0 bytes"),
        (f"{ENVELOPE} --dtype int16 --shape {'1x' * 32}-1", "--shape must be"),
        (f"{ENVELOPE} --taps 65537", "65535"),
        ("focal in out.npy --stat sum --radius 10000001", "10000000"),
        ("focal in out.npy --stat sum --radius 1e400", "finite"),
        ("focal in out.npy --stat sum --radius 30000 --border wrap", "2147483647"),
        ("focal in out.npy --stat sum --radius 10000000 --border wrap", "2147483647"),
        ("focal in out.npy --stat sum --gaussian 1e9", "10000000"),
        ("focal in out.npy --stat sum --size 20000003x1", "20000001"),
        (f"focal in out.npy --stat sum --size {2**64 + 3}x3", "20000001"),
        ("focal in out.npy --stat median --size 40001x40001 --border wrap", "30000"),
        (f"focal in out.npy --stat sum --radius {'1,' * 64}1", "64"),
        ("focal in out.npy --stat sum --radius 1 --threads 4097", "4096"),
        ("window --radius 100000", "too many"),
        ("focal in out.npy --stat sum --wedge 10000000,10,20 --border wrap", "2147483647"),
        ("canny in out.npy --low 1 --high 2 --sigma 501", "500"),
        ("grow out.npy --size 1x2000000000 --nuclei 1", "2^30"),
        ("grow out.npy --size 500000x500000x5000 --nuclei 1", "memory"),
        ("grow out.npy --size 9x9 --nuclei 82", "81"),
        (f"coarsen in out.npy --sweeps {2**56 + 1}", "2^56"),
        ("apply in out.npy --rule rule.c --radius 2048", "16777216"),
        (f"apply in out.npy --rule rule.c --radius 1 --steps {2**48 + 1}", "2^48"),
        (
            "apply in out.npy --rule rule.c --radius 1"
            + "".join(f" --param p{i}=1" for i in range(65)),
            "64",
        ),
    ],
    ids=lambda value: value[:70],
)
def test_options_past_a_limit(refuse, line, words):
    Path("in").write_bytes(npy((9, 9), "|u1", cells=bytes(81)))
    Path("rule.c").write_text("return 1;")
    refuse(line, words)


def sparse(content, size):
    Path("in").write_bytes(content)
    os.truncate("in", len(content) + size)


@pytest.mark.parametrize(
    ("kind", "head"),
    [
        ("PGM", b"P5 30000 30000 255\n"),
        ("PNG", png(30000, 30000, b"")[:33] + struct.pack(">I", 2**30) + b"IDAT"),
        ("MetaImage", metaimage("30000 30000", b"", f"{PACKED}\nCompressedDataSize = {2**30}")),
        ("VTK", vti(30000, "\0").split(b"\0")[0] + b"A" * 600),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_large_download_that_broke_off(refuse, formats, kind, head):
    need(formats, kind)
    sparse(head, 400_000_000)
    refuse(FOCAL, "not well-formed" if kind == "VTK" else "truncated")


def test_offsets_past_32_bits(run):
    samples = np.arange(8, dtype="<i2").reshape(2, 4)
    sparse(b"", 2**32 + 2)
    with open("in", "ab") as file:
        file.write(samples.tobytes())
    head = f"NDims = 2\nDimSize = 4 2\nElementType = MET_SHORT\nHeaderSize = {2**32 + 2}\n"
    Path("in.mhd").write_text(head + "ElementDataFile = in\n")
    run("focal in.mhd a.npy --stat sum --radius 0")
    run(f"hilbert in b.npy --taps 3 --dtype int16le --shape 2x-1 --offset {2**32 + 2}")
    assert np.load("a.npy").tolist() == np.load("b.npy").real.tolist() == samples.tolist()


def whole_zeros(megabytes):
    """A zlib stream with its end."""
    check_sum = (megabytes << 20) % 65521 << 16 | 1
    return deflated_zeros(megabytes) + b"\x03\x00" + struct.pack(">I", check_sum)


SIDES = (2**14, 2**15)  # 512M of bytes
WHOLE = {
    "PBM": lambda: sparse(b"P4 %d %d\n" % SIDES, 2**26),
    "PNG": lambda: sparse(png(SIDES[0] - 1, SIDES[1], whole_zeros(512)), 0),
    "CSV": lambda: sparse(b"1,2\n" * 200, 2**29 - 1000),
    "CSV of short cells": lambda: sparse((b"1" + b"," * 2047 + b"\n") * (2**15 * 8 // 9), 0),
    "MetaImage": lambda: sparse(metaimage("16384 32768", whole_zeros(512), PACKED), 0),
    "MATLAB": lambda: sparse(mat(2**13, 2**13, 2, 2**26, bytes(2**26), packed=True), 0),
}


@pytest.mark.parametrize("name", WHOLE)
def test_a_file_that_is_read_whole_says_what_it_needs(run, formats, name):
    need(formats, name.split()[0])
    WHOLE[name]()
    limit = functools.partial(resource.setrlimit, resource.RLIMIT_DATA, (300 << 20, 300 << 20))
    message = run(f"{ENVELOPE} --memory 4G", status=1, preexec_fn=limit).stderr
    assert re.search("out of memory: in is read whole, .* 51[23]M", message)


def test_a_large_picture_that_packs_well_is_read(run, formats):
    need(formats, "PNG")
    Path("in").write_bytes(png(2**13 - 1, 40 * 2**7, whole_zeros(40)))
    run("habitat in out.npy --radius 0 --threshold 1")
    result = np.load("out.npy")
    assert result.shape == (5120, 8191)
    assert not result.any()


@pytest.mark.parametrize(
    ("shape", "words"),
    [((6000, 6001), "odd"), ((3, 5001, 5001), "at most"), ((1, 20000003), "20000001")],
)
def test_a_raster_is_not_read_as_a_window(refuse, shape, words):
    sparse(npy(shape, cells=b""), 8 * int(np.prod(shape)))
    refuse("window --window in", words)


def test_a_window_file_that_claims_too_much(refuse):
    Path("in").write_text("2000000000 2000000000\n1 1 1\n")
    refuse("window --window in", "3 columns and 1 rows")


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("return 1;" + " " * 2**20, "1048576"),
        ("return" + "(" * 201, "200"),
        ("for " * 250_000, "no return"),
    ],
    ids=["long", "deep", "loops"],
)
def test_rules_past_a_limit(refuse, rule, words):
    np.save("in.npy", np.zeros((3, 3)))
    Path("rule.c").write_text(rule)
    refuse("apply in.npy out.npy --rule rule.c --radius 1", words)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"type": "GeometryCollection", "geometries": [' * 100_000, "nested"),
        ('{"type": "Feature", "properties": ' + "[" * 1_000_000, "nesting"),
    ],
    ids=["collections", "properties"],
)
def test_geojson_nested_too_deeply(refuse, formats, text, words):
    if "output only" in formats:
        pytest.skip("this build has no json-c")
    Path("in").write_text(text)
    refuse("simplify in out.csv", words)
