"""Whatever goes wrong, the old files stay as they were."""

import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

A = np.random.default_rng(0).random((900, 800), np.float32)
FOCAL = "--stat sum --radius 1 --overwrite"


def snapshot():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.fixture
def named(request, run):
    """Makes sure that the build has the format of a file name, and writes in.npy."""
    np.save("in.npy", A)

    def require(name):
        needs = {"npy": None, "csv": None, "pgm": None, "png": "pillow"}
        if fixture := needs.get(name.split(".")[1], "rasterio"):
            request.getfixturevalue(fixture)

    return require


def test_an_existing_output_needs_overwrite(run, named):
    Path("out.npy").write_text("old")
    assert "--overwrite" in run("focal in.npy out.npy --stat sum --radius 1", status=2).stderr
    assert Path("out.npy").read_text() == "old"


def test_overwriting_keeps_links_and_permissions(run, named):
    Path("real.npy").touch(0o600)
    os.symlink("real.npy", "out.npy")
    run(f"focal in.npy out.npy {FOCAL}")
    assert np.load("real.npy").shape == A.shape
    assert os.stat("real.npy").st_mode & 0o777 == 0o600


def test_overwriting_drops_the_old_statistics(run, named):
    named("out.tif")
    Path("out.tif").touch()
    Path("out.tif.aux.xml").write_text("<PAMDataset/>")
    run(f"focal in.npy out.tif {FOCAL}")
    assert sorted(os.listdir()) == ["in.npy", "out.tif"]


@pytest.mark.parametrize("output", ["in.npy", "./in.npy", "soft.npy", "hard.npy"])
def test_the_input_is_never_replaced(run, named, output):
    os.symlink("in.npy", "soft.npy")
    os.link("in.npy", "hard.npy")
    before = snapshot()
    assert "is the input" in run(f"focal in.npy {output} {FOCAL}", status=2).stderr
    assert snapshot() == before


def test_a_window_file_is_never_replaced(run, named):
    Path("window.csv").write_text("1,1,1\n")
    run("focal in.npy window.csv --stat sum --window window.csv --overwrite", status=2)
    assert Path("window.csv").read_text() == "1,1,1\n"


@pytest.mark.parametrize(
    "name", ["cut.npy", "cut.pgm", "cut.png", "cut.tif", "cut.asc", "cut.dat", "cut.nc"]
)
@pytest.mark.parametrize("share", [0.0001, 0.7])
def test_a_truncated_input(run, named, name, share):
    named(name)
    run(f"focal in.npy {name} {FOCAL}")
    os.truncate(name, int(os.path.getsize(name) * share))
    Path("out.npy").write_text("old")
    before = snapshot()
    assert name in run(f"focal {name} out.npy {FOCAL}", status=1).stderr
    assert snapshot() == before


@pytest.mark.parametrize("kind", ["npy", "csv", "pgm", "png", "tif", "asc", "img"])
@pytest.mark.parametrize("missing", [1000, 200_000])
def test_a_full_disk(run, named, kind, missing):
    name = f"out.{kind}"
    named(name)
    run(f"focal in.npy {name} {FOCAL}")
    room = os.path.getsize(name) - missing
    Path(name).write_text("old")
    before = snapshot()
    done = run(
        f"focal in.npy {name} {FOCAL}",
        status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert f"cannot write {name}" in done.stderr
    assert snapshot() == before


def start_slowly(command, name):
    """Gives a run that is writing `name`, and will be for minutes."""
    line = f"focal in.npy {name} --stat sum --radius 300 --device reference --overwrite"
    process = subprocess.Popen([command, *line.split()], stderr=subprocess.PIPE)
    while not list(Path().glob(".vicinal*/files/*")) and process.poll() is None:
        time.sleep(0.01)
    return process


@pytest.mark.parametrize("name", ["out.npy", "out.tif"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c(command, named, name, number):
    named(name)
    Path(name).write_text("old")
    before = snapshot()
    with start_slowly(command, name) as process:
        process.send_signal(number)
        assert b"interrupted" in process.communicate(timeout=30)[1]
    assert process.returncode == -number
    assert snapshot() == before


@pytest.mark.parametrize("name", ["out.npy", "out.tif"])
def test_a_killed_run_leaves_the_old_file_and_the_next_one_clears_up(command, run, named, name):
    named(name)
    Path(name).write_text("old")
    with start_slowly(command, name) as process:
        process.kill()
    (left,) = set(os.listdir()) - {"in.npy", name}
    assert left.startswith(".vicinal-unfinished-")
    assert Path(name).read_text() == "old"
    run(f"focal in.npy {name} {FOCAL}")
    assert sorted(os.listdir()) == ["in.npy", name]


def test_a_second_run_leaves_a_live_one_alone(command, named):
    with start_slowly(command, "out.npy") as process:
        (its,) = Path().glob(".vicinal*/files/*")
        done = subprocess.run([command, *f"focal in.npy out.npy {FOCAL}".split()])
        is_kept = its.exists()
        process.terminate()
    assert done.returncode == 0
    assert is_kept
    assert np.load("out.npy").shape == A.shape


@pytest.mark.parametrize(("stream", "status"), [("stdout", 1), ("stderr", 0)])
def test_a_closed_pipe_does_not_spoil_the_output(command, run, named, stream, status):
    run(f"focal in.npy whole.npy {FOCAL}")
    reading, writing = os.pipe()
    os.close(reading)
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, stream: writing}
    line = f"focal in.npy out.npy {FOCAL}" + " --json" * (stream == "stdout")
    done = subprocess.run([command, *line.split()], text=True, **streams)
    os.close(writing)
    assert done.returncode == status
    assert stream == "stderr" or done.stderr == "vicinal: cannot write to stdout: Broken pipe\n"
    assert Path("out.npy").read_bytes() == Path("whole.npy").read_bytes()
    assert sorted(os.listdir()) == ["in.npy", "out.npy", "whole.npy"]


@pytest.mark.parametrize(
    "line",
    [
        f"focal bad.tif out.tif {FOCAL}",
        f"focal bad.vrt out.tif {FOCAL} --memory 1M",
        "sobel bad.tif out.tif --overwrite",
        "envelope bad.tif out.npy --memory 1M",
    ],
)
@pytest.mark.filterwarnings("ignore:Dataset has no geotransform")
def test_an_unreadable_block(run, named, rasterio, line):
    run(f"focal in.npy bad.tif {FOCAL}")
    pytest.importorskip("rasterio.shutil").copy("bad.tif", "bad.vrt", driver="VRT")
    with rasterio.open("bad.tif") as raster:
        offset = int(raster.get_tag_item("BLOCK_OFFSET_1_2", "TIFF", bidx=1))
    with open("bad.tif", "r+b") as file:
        file.seek(offset)
        file.write(bytes(2000))
    Path("out.tif").write_text("old")
    before = snapshot()
    assert "damaged file bad." in run(line, status=1).stderr
    assert snapshot() == before


@pytest.mark.parametrize("name", ["out.npy", "out.csv", "out.tif"])
def test_a_disk_that_fills_while_panels_are_written(run, named, name):
    named(name)
    np.save("in.npy", A.reshape(20, -1))
    before = snapshot()
    done = run(
        f"focal in.npy {name} {FOCAL} --memory 100K",
        status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6)),
    )
    assert f"cannot write {name}" in done.stderr
    assert snapshot() == before
