"""The command's options, messages and summary."""

import json
import os
import pty
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import vicinal

A = np.random.default_rng(0).integers(0, 9, (70, 90)).astype(np.int16)


@pytest.fixture(autouse=True)
def _input(run):
    np.save("in.npy", A)


@pytest.mark.parametrize(
    "name", ["habitat", "focal", "contours", "simplify", "evolve", "info", "selftest"]
)
def test_help_has_an_example(run, name):
    assert f"Example:\n  vicinal {name} " in run(f"{name} --help").stdout
    assert f"  vicinal {name} " in run("--help").stdout


def test_info(run, monkeypatch):
    monkeypatch.setenv("VICINAL_ISA", "scalar")
    info = json.loads(run("info --json").stdout)
    assert (info["version"], info["isa"]) == (vicinal.__version__, "scalar")
    assert info["gpus"] == vicinal.info().gpus


def test_selftest(run):
    assert "0 failed" in run("selftest --device cpu --seed 5 --cases 150 --operation label").stdout


def test_habitat_and_its_summary(run, device):
    line = "habitat in.npy out.npy --radius 4 --threshold=40% --classes 1,2,3 --nodata 8"
    done = run(f"{line} --result-nodata 255 --wrap-x --device {device} --verify --json")
    expected = vicinal.habitat(A, 4, "40%", classes=[1, 2, 3], nodata=8, wrap_x=True)
    assert_array_equal(np.load("out.npy"), expected)
    summary = json.loads(done.stdout)
    assert summary["device"].startswith(device)
    assert summary["window_cells"] == 49
    assert "pass --nodata 255 when you read it" in done.stderr
    assert summary["habitat_cells"] == (expected == 1).sum()
    assert summary["nodata_cells"] == (A == 8).sum()
    assert summary["verified"] > 1000


@pytest.mark.parametrize("border", ["shrink", "constant", "reflect", "mirror", "wrap", "skip"])
@pytest.mark.parametrize("size", [15, 67, 201])
def test_strips_give_the_bits_of_one_call(run, border, size):
    run(f"focal in.npy out.npy --stat mean --size {size}x5 --border {border} --memory 40K")
    expected = vicinal.focal(A, "mean", vicinal.rectangle(size, 5), border=border)
    assert_array_equal(np.load("out.npy"), expected)


def test_several_statistics_and_radii(run, device):
    line = "focal in.npy out.npy --stat sum,count --radius 2,60m --cell-size 20,30 --fill"
    run(f"{line} --nodata 0 --min-valid 50% --device {device}")
    options = {"nodata": 0, "min_valid": "50%", "fill": True, "cell_size": (20, 30), "dtype": "f8"}
    expected = [
        vicinal.focal(A, stat, vicinal.circle(radius), **options)
        for radius in (2, 60)
        for stat in ("sum", "count")
    ]
    assert_array_equal(np.load("out.npy"), expected)


def test_a_footprint_from_a_file(run, tmp_path):
    (tmp_path / "window.txt").write_text("1 1 0\n0 1 0\n0 0 0\n")
    run("focal in.npy out.npy --stat sum --window window.txt --dtype float32")
    expected = vicinal.focal(A, "sum", [[1, 1, 0], [0, 1, 0], [0, 0, 0]], dtype="f4")
    assert_array_equal(np.load("out.npy"), expected, strict=True)


def test_a_list_that_is_given_twice_grows(run):
    np.save("in.npy", np.random.default_rng(0).choice(np.uint8([11, 41, 42, 43, 81]), (20, 30)))
    run("focal in.npy once.npy --stat fraction,max --classes 41,42,43,81 --radius 1,2")
    twice = "--stat fraction --classes 41-43 --radius 1 --stat max --classes 81 --radius 2"
    run(f"focal in.npy twice.npy {twice}")
    assert np.load("twice.npy").shape == (4, 20, 30)
    assert np.array_equal(np.load("twice.npy"), np.load("once.npy"))


@pytest.mark.parametrize(
    "line",
    [
        "habitat in.npy out.npy --radius 1 --threshold 1 --radius 2",
        "focal in.npy out.npy --stat sum --size 3 --size=5",
        "focal in.npy out.npy --stat sum --annulus 1,2 --annulus 3,4",
        "sobel in.npy out.npy --kernel sobel --kernel scharr",
        "envelope in.npy out.npy --band 1,2 --band 3,4",
        "grow out.npy --size 8x8 --nuclei 2 --first-step 1 --first_step 2",
    ],
)
def test_a_value_that_is_given_twice_is_refused(run, line):
    assert "given twice" in run(line, status=2).stderr


HABITAT = "habitat in.npy out.npy --radius 2 --threshold 3"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("", "command"),
        ("habitats", "habitats"),
        ("habitat in.npy", "OUT"),
        ("habitat in.npy out.npy --radius 2", "--threshold"),
        ("habitat in.npy out.npy --radius --threshold 3", "--radius"),
        ("habitat absent.npy out.npy --radius 2 --threshold 3", "absent.npy"),
        ("habitat in.npy absent/out.npy --radius 2 --threshold 3", "absent/out.npy"),
        ("habitat in.npy out.xyzzy --radius 2 --threshold 3", "out.xyzzy"),
        (f"{HABITAT} extra", "extra"),
        (f"{HABITAT} --radious 3", "--radious"),
        ("habitat in.npy out.npy --radius -3 --threshold 3", "radius"),
        ("habitat in.npy out.npy --radius 500m --threshold 3", "--cell-size"),
        (f"{HABITAT} --cell-size 100ft", "--radius needs one too"),
        ("habitat in.npy out.npy --radius 2 --threshold nan", "threshold"),
        (f"{HABITAT} --classes 41,,43", "--classes"),
        (f"{HABITAT} --classes forest", "forest"),
        (f"{HABITAT} --band 2", "--band"),
        (f"{HABITAT} --threads 0", "--threads"),
        (f"{HABITAT} --memory 5X", "--memory"),
        (f"{HABITAT} --device tpu", "device"),
        (f"{HABITAT} --co COMPRESS=LZW", "--co"),
        (f"{HABITAT} --wrap-x --no-wrap-x", "not both"),
        ("focal in.npy out.npy --stat sum --size 3 --classes 1", "--classes"),
        ("focal in.npy out.npy --stat sum --size 3 --cell-size 30", "--cell-size has no effect"),
        ("focal in.npy out.npy --stat sum --size 3 --latitude 30", "--latitude has no effect"),
        ("window --radius 2 --overwrite", "--overwrite has no effect"),
        ("window --radius 2 --variable tas", "--variable has no effect"),
        ("window --radius 2 --like in.npy", "--like has no effect"),
        ("focal in.npy out.npy --stat sum --size 4x4", "even"),
        ("focal in.npy out.npy --stat sum --size 3by3", "--size"),
        ("focal in.npy out.npy --stat sum --size 3x3 --radius 2", "one of"),
        ("focal in.npy out.npy --stat sum --size 3x3 --dtype complex64", "dtype"),
        ("focal in.npy out.csv --stat sum,mean --size 3x3", "one band"),
    ],
)
def test_bad_use_is_one_line_and_status_2(run, line, words):
    assert words in run(line, status=2).stderr
    assert os.listdir() == ["in.npy"]


def test_a_missing_gpu_is_a_failure(run):
    assert "GPU" in run(f"{HABITAT} --device cuda:63", status=1).stderr
    assert os.listdir() == ["in.npy"]


@pytest.mark.parametrize("quiet", [False, True])
def test_a_terminal_gets_a_progress_bar(command, quiet):
    ours, theirs = pty.openpty()
    subprocess.run([command, *HABITAT.split(), *["--quiet"] * quiet], stderr=theirs, check=True)
    os.write(theirs, b"end")
    shown = b""
    while not shown.endswith(b"end"):
        shown += os.read(ours, 4096)
    assert shown == b"end" if quiet else b"....]   0%" in shown
