"""Work that needs its whole input says at once how much memory that takes."""

import re
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage

SIDE = 4000
LINES = [
    "canny in.npy out.npy --low 10 --high 40",
    "contours in.npy out.csv --threshold 127",
    "coarsen in.npy out.npy --sweeps 1 --zero grain",
    f"grow out.npy --size {SIDE}x{SIDE} --nuclei 3000",
    "apply in.npy out.npy --rule rule.c --radius 1 --steps 1000",
    "envelope in.npy out.npy --dtype uint8 --offset 12000128",
    "simplify points.csv out.csv --tolerance 1",
    "evolve points.csv out.csv --points 50",
]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("budget")
    rng = np.random.default_rng(0)
    cells = ndimage.zoom(rng.integers(0, 256, (20, 20), np.uint8), SIDE / 20, order=1)
    np.save(folder / "in.npy", cells)
    points = enumerate(rng.integers(0, 9999, (500_000, 2)).tolist())
    lines = "".join(f"{i // 100},{x},{y}\n" for i, (x, y) in points)
    (folder / "points.csv").write_text(f"contour,x,y\n{lines}")
    (folder / "rule.c").write_text("return at(0,1);")
    return folder


@pytest.mark.parametrize("line", LINES, ids=lambda line: line.split()[0])
def test_the_amount_that_is_named_is_about_right(run, peak_megabytes, inputs, line):
    for path in inputs.iterdir():
        Path(path.name).symlink_to(path)
    message = run(f"{line} --memory 1M", status=2).stderr
    named = int(re.search(r"raise --memory to (\d+)M", message)[1])
    if line.startswith("apply"):
        run(line.replace("1000", "2") + " --overwrite")  # the compiler's memory is not ours
    taken = peak_megabytes(f"{line} --memory {named}M --threads 2 --overwrite")
    assert named / 2 < taken < named * 1.25 + 4


@pytest.mark.parametrize("line", LINES[:3], ids=lambda line: line.split()[0])
def test_more_than_the_machine_has(run, line):
    np.lib.format.open_memmap("in.npy", "w+", np.uint8, (2_000_000, 4_000_000)).flush()
    message = run(line, status=1).stderr
    Path("in.npy").unlink()
    assert int(re.search(r"out of memory: \w+ needs (\d+)M", message)[1]) > 8e12 / 2**20
