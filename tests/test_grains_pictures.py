"""Pictures as the input of grow and coarsen: each is read as it is meant, or refused."""

import os

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage

from vicinal import color_grains, grow, nucleate

START = "--size 60x80 --nuclei 12 --seed 5"


def grains(steps=None):
    return grow(nucleate((60, 80), 12, seed=5), steps)


def assert_same_grains(found, expected):
    """Their labels may differ, but not their empty cells."""
    pairs = np.unique([np.ravel(found), np.ravel(expected)], axis=1)
    assert pairs.shape[1] == len(np.unique(found)) == len(np.unique(expected))
    assert_array_equal(found == 0, expected == 0)


def assert_in_doubt(run, line):
    before = os.listdir()
    assert "--as " in run(line, status=2).stderr
    assert os.listdir() == before


def lines_between(labels, width=1):
    lines = ndimage.maximum_filter(labels, 2) != ndimage.minimum_filter(labels, 2)
    return ndimage.maximum_filter(lines, width)


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA"])
@pytest.mark.parametrize("paper", [0, 255])
def test_each_spot_of_a_black_and_white_picture_is_a_nucleus(run, pillow, mode, paper):
    spots = np.zeros((9, 9), np.uint8)
    spots[[0, 1, 5, 8], [0, 1, 5, 8]] = 1, 1, 2, 3
    pillow.fromarray(np.where(spots, 255 - paper, paper).astype(np.uint8)).convert(mode).save(
        "n.png"
    )
    run("grow a.npy --from n.png")
    assert_array_equal(np.load("a.npy"), grow(spots))


@pytest.mark.parametrize(
    ("name", "paper", "inks", "blur"),
    [
        ("n.jpg", 255, [0, 0, 0], 0),
        ("n.png", 255, [0, 0, 0], 1),
        ("n.png", 255, [0, 80, 160], 0),
        ("n.png", (255, 255, 255), [(255, 0, 0), (0, 0, 255), (0, 0, 0)], 0),
        ("n.png", (0, 0, 0), [(255, 0, 0)] * 3, 0),
        ("n.png", (0, 0), [(0, 255)] * 3, 0),
    ],
)
def test_three_drawn_dots_are_three_grains(run, pillow, rasterio, name, paper, inks, blur):
    cells = np.full((100, 100, *np.shape(paper)), paper, np.uint8)
    for at, ink in zip((10, 45, 80), inks, strict=True):
        cells[at : at + 6, at : at + 6] = ink
    pillow.fromarray(ndimage.gaussian_filter(cells, blur)).save(name)
    run(f"grow a.npy --from {name}")
    assert np.unique(np.load("a.npy")).tolist() == [1, 2, 3]
    assert np.load("a.npy")[[12, 47, 82], [12, 47, 82]].tolist() == [1, 2, 3]


def test_nuclei_from_gray_levels_and_colors(run, pillow):
    start = nucleate((60, 80), 12, seed=5)
    pillow.fromarray((start * 1000).astype(np.uint16)).save("gray.png")
    run("grow a.npy --from gray.png")
    assert_array_equal(np.load("a.npy"), grains() * 1000)
    run(f"grow start.png {START} --steps 0")
    run("grow b.npy --from start.png")
    start[start > 0] = np.arange(1, 13)
    assert_array_equal(np.load("b.npy"), grow(start))


@pytest.mark.parametrize("side", [1, 2, 6])
@pytest.mark.parametrize("order", [(1, 2, 3, 200), (1, 200, 2, 3), (1, 255, 2, 3)])
def test_touching_marks_on_black_are_never_one_grain(run, pillow, side, order):
    marks = np.pad(np.kron([order], np.ones((side, side))), 20).astype(np.uint8)
    pillow.fromarray(marks).save("n.png")
    if side == 1:
        assert_in_doubt(run, "grow a.npy --from n.png")
    run("grow a.npy --from n.png" + " --as labels" * (side == 1))
    assert_array_equal(np.load("a.npy"), grow(marks))
    run("grow b.npy --from n.png --as nuclei")
    assert (np.load("b.npy") == 1).all()


@pytest.mark.parametrize(
    ("paper", "inks"),
    [
        (0, [1, 1, 1]),
        (0, [128, 128, 9]),
        (255, [0, 0, 240]),
        ((255,) * 3, [(255, 0, 0), (255, 0, 0), (0, 0, 255)]),
    ],
)
def test_spots_that_share_a_color_are_in_doubt(run, pillow, paper, inks):
    cells = np.full((40, 40, *np.shape(paper)), paper, np.uint8)
    spots = np.zeros((40, 40), int)
    for number, ink in enumerate(inks, 1):
        at = slice(9 * number, 9 * number + 3)
        cells[at, at], spots[at, at] = ink, number
    pillow.fromarray(cells).save("n.png")
    assert_in_doubt(run, "grow a.npy --from n.png")
    run("grow a.npy --from n.png --as nuclei --steps 0")
    assert_array_equal(np.load("a.npy"), spots)
    run("grow b.npy --from n.png --as labels --steps 0")
    assert len(np.unique(np.load("b.npy"))) == 1 + len(set(inks))


@pytest.mark.parametrize("width", [1, 3])
@pytest.mark.parametrize(
    ("name", "paper", "ink"),
    [
        ("n.png", 255, 0),
        ("n.png", 0, 255),
        ("n.tif", 200, 30),
        ("n.png", (255, 255, 255), (255, 0, 0)),
        ("n.png", (0, 0, 0, 0), (0, 0, 0, 255)),
        ("n.jpg", 255, 0),
    ],
)
def test_a_drawing_of_boundaries(run, pillow, rasterio, name, paper, ink, width):
    lines = lines_between(grains(), width)
    cells = np.full((60, 80, *np.shape(paper)), paper, np.uint8)
    cells[lines] = ink
    pillow.fromarray(cells).save(name, quality=None if name == "n.tif" else 90)
    regions, count = ndimage.label(~lines)
    assert count >= 12
    assert_in_doubt(run, f"grow a.npy --from {name}")
    assert_in_doubt(run, f"coarsen {name} a.npy --sweeps 0")
    run(f"grow a.npy --from {name} --as boundaries --steps 0")
    assert_array_equal(np.load("a.npy"), regions)
    run(f"coarsen {name} b.npy --sweeps 0 --as boundaries")
    assert_array_equal(np.load("b.npy"), grow(regions))


def test_regions_join_across_periodic_edges_and_arrays_can_be_drawings(run):
    lines = np.zeros((20, 30), np.int64)
    lines[:, [5, 20]] = 1
    np.save("n.npy", lines)
    run("grow a.npy --from n.npy --as boundaries")
    run("grow b.npy --from n.npy --as boundaries --boundary periodic")
    run("grow c.npy --from n.npy --as nuclei")
    assert [np.load(name)[0, [0, 10, 29]].tolist() for name in ("a.npy", "b.npy", "c.npy")] == [
        [1, 2, 3],
        [1, 2, 1],
        [1, 1, 2],
    ]


def test_another_programs_map_of_grains(run, pillow):
    colors = np.random.default_rng(1).integers(60, 255, (13, 3), np.uint8)
    pixels, lines = colors[grains()], lines_between(grains())
    pillow.fromarray(pixels).save("plain.png")
    run("coarsen plain.png a.npy --sweeps 0")
    assert_same_grains(np.load("a.npy"), grains())
    pillow.fromarray(pixels).resize((200, 150), pillow.Resampling.BICUBIC).save("blurred.png")
    assert_in_doubt(run, "coarsen blurred.png b.npy --sweeps 0")
    for level in (0, 250):
        pixels[lines] = level
        pillow.fromarray(pixels).save(f"{level}.png")
        assert_in_doubt(run, f"coarsen {level}.png b.npy --sweeps 0")
    run("coarsen 0.png b.npy --sweeps 0 --as boundaries")
    assert_array_equal(np.load("b.npy"), grow(ndimage.label(~lines)[0]))


@pytest.mark.parametrize(
    "name", ["camera.png", "coins.png", "cell.png", "text.png", "basn2c16.png"]
)
def test_a_photograph_holds_no_labels(run, data, name):
    for line in ("coarsen @0 a.npy --sweeps 0", "grow a.npy --from @0"):
        assert "--as " in run(line, data / "images" / name, status=2).stderr


def test_a_jpeg_of_grains_is_for_viewing_only(run, pillow, rasterio):
    run("grow j.jpg --size 256x256 --nuclei 60 --seed 1")
    expected = color_grains(grow(nucleate((256, 256), 60, seed=1)))[..., :3]
    assert np.median(abs(expected - np.int16(pillow.open("j.jpg")))) < 9
    for line in ("coarsen j.jpg o.npy --sweeps 0", "grow o.npy --from j.jpg"):
        assert "lossy" in run(line, status=2).stderr
        assert "lossy" in run(f"{line} --as labels", status=2).stderr
    pillow.open("j.jpg").save("j.png")
    assert_in_doubt(run, "coarsen j.png o.npy --sweeps 0")
    run("grow k.jpg --size 256x256 --nuclei 60 --seed 1 --steps 6")
    assert_in_doubt(run, "grow o.npy --from k.jpg")


@pytest.mark.parametrize("name", ["a.png", "a.ppm", "a.bmp", "a.gif"])
@pytest.mark.parametrize("steps", [3, 99])
def test_vicinals_own_pictures_come_back(run, rasterio, name, steps):
    run(f"grow {name} {START} --steps {steps}")
    run(f"grow a.npy --from {name}")
    assert_same_grains(np.load("a.npy"), grains())
    run(f"coarsen {name} b.npy --sweeps 0 --zero inert")
    assert_same_grains(np.load("b.npy"), grains(steps))


@pytest.mark.parametrize("steps", [9, 99])
def test_its_black_lines_are_no_grain(run, pillow, steps):
    run(f"grow a.png {START} --steps {steps} --boundaries")
    assert_in_doubt(run, "coarsen a.png a.npy --sweeps 0")
    run("coarsen a.png a.npy --sweeps 0 --as boundaries --zero inert")
    seen = np.array(pillow.open("a.png")).any(2)
    assert_same_grains(np.load("a.npy")[seen], grains(steps)[seen])
    assert_array_equal(np.load("a.npy") == 0, grains(steps) == 0)
    run("grow b.npy --from a.png")
    assert np.unique(np.load("b.npy")).tolist() == list(range(1, 13))


def test_a_gif_whose_colors_repeat_is_refused(run, rasterio):
    run("grow a.gif --size 200x200 --nuclei 300 --seed 1")
    assert "254 colors" in run("coarsen a.gif a.npy --sweeps 0", status=2).stderr


@pytest.mark.parametrize("name", ["a.png", "a.gif"])
def test_a_placed_picture_is_read_by_its_colors(run, rasterio, name):
    place = rasterio.Affine(30, 0, 0, 0, -30, 0)
    with rasterio.open("in.tif", "w", "GTiff", 80, 60, 1, None, place, "uint32") as file:
        file.write(grains(9), 1)
    run(f"grow {name} --from in.tif --steps 0")
    run(f"grow a.npy --from {name}")
    assert_same_grains(np.load("a.npy"), grains())
