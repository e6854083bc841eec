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


@pytest.mark.parametrize("name", ["out.npy", "out.tif"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c(command, named, name, number):
    named(name)
    Path(name).write_text("old")
    before = snapshot()
    line = f"focal in.npy {name} --stat sum --radius 300 --device reference --overwrite"
    with subprocess.Popen([command, *line.split()], stderr=subprocess.PIPE) as process:
        while not list(Path().glob(".vicinal*/files/*")) and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(number)
        assert b"interrupted" in process.communicate(timeout=30)[1]
    assert process.returncode == -number
    assert snapshot() == before
