"""The commands grow and coarsen, their files and their window."""

import json
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from vicinal import coarsen, color_grains, grain_stats, grow, nucleate

START = "--size 60x80 --nuclei 12 --seed 5"


def grains(steps=None):
    return grow(nucleate((60, 80), 12, seed=5), steps)


def test_the_command_equals_python(run, device):
    options = {"rule": "first", "neighborhood": "round", "boundary": "periodic", "seed": 9}
    flags = " ".join(f"--{name} {value}" for name, value in options.items())
    flags += f" --device {device} --verify"
    run(f"grow a.npy --size 9x30x40 --nuclei 5 --nucleation-rate 1e-3 --steps 6 {flags}")
    grown = grow(nucleate((9, 30, 40), 5, seed=9), 6, nucleation_rate=1e-3, **options)
    assert_array_equal(np.load("a.npy"), grown)
    run(f"grow b.npy --from a.npy --first-step 6 {flags}")
    grown = grow(grown, first_step=6, **options)
    assert_array_equal(np.load("b.npy"), grown)
    run(f"coarsen b.npy c.npy --sweeps 4 --kT 0.7 --seed 2 --device {device}")
    assert_array_equal(np.load("c.npy"), coarsen(grown, 4, kT=0.7, seed=2))


def test_a_fresh_seed_is_printed_and_repeats_the_run(run):
    line = "--size 40x40 --nuclei 9 --neighborhood round"
    seed = re.search(r"seed (\d+)", run(f"grow a.npy {line}").stderr)[1]
    summary = json.loads(run(f"grow b.npy {line} --seed {seed} --json").stdout)
    assert_array_equal(np.load("a.npy"), np.load("b.npy"))
    assert (summary["seed"], summary["grains"], summary["filled"]) == (int(seed), 9, 1)
    assert json.loads(run(f"grow c.npy {line} --json").stdout)["seed"] != int(seed)


@pytest.mark.parametrize("name", ["a.png", "a.ppm", "a.BMP", "a.gif"])
@pytest.mark.parametrize("lines", [False, True])
def test_pictures(run, pillow, rasterio, name, lines):
    run(f"grow {name} {START} --steps 9" + " --boundaries" * lines)
    assert_array_equal(pillow.open(name).convert("RGBA"), color_grains(grains(9), boundaries=lines))


def test_a_volume_is_drawn_as_a_slice(run, pillow):
    assert "layer 4" in run("grow a.png --size 9x20x30 --nuclei 9 --seed 1").stderr
    run("grow b.png --size 9x20x30 --nuclei 9 --seed 1 --slice 0")
    pixels = color_grains(grow(nucleate((9, 20, 30), 9, seed=1)))
    assert_array_equal(pillow.open("a.png").convert("RGBA"), pixels[4])
    assert_array_equal(pillow.open("b.png").convert("RGBA"), pixels[0])


def test_an_animation_has_the_start_every_frame_and_the_end(run, pillow, formats):
    if "GIF" not in formats:
        pytest.skip("this build has no giflib")
    steps = json.loads(run(f"grow a.npy {START} --animate a.gif --every 4 --json").stdout)["steps"]
    assert grains(steps).all()
    assert not grains(steps - 1).all()
    with pillow.open("a.gif") as gif:
        assert (gif.n_frames, gif.info["loop"]) == (1 + -(-steps // 4), 0)
        for frame in range(gif.n_frames):
            gif.seek(frame)
            assert_array_equal(gif.convert("RGBA"), color_grains(grains(4 * frame)))
    run("coarsen a.npy b.npy --sweeps 5 --seed 1 --animate b.gif --every 2")
    assert_array_equal(np.load("b.npy"), coarsen(grains(), 5, seed=1))


def test_statistics_are_a_table_that_gives_nuclei(run):
    run(f"grow a.npy {START} --boundary periodic --stats a.csv")
    table = np.genfromtxt("a.csv", delimiter=",", names=True)
    stats = grain_stats(np.load("a.npy"), boundary="periodic")
    for name in ("label", "size", "neighbors"):
        assert_array_equal(table[name], stats[name])
    assert_array_equal(np.c_[table["centroid_y"], table["centroid_x"]], stats["centroid"])
    run("grow b.npy --size 60x80 --from a.csv --steps 0")
    assert_allclose(grain_stats(np.load("b.npy"))["centroid"], stats["centroid"], atol=1)


@pytest.mark.parametrize("shape", [(10, 11), (10, 12), (10, 13), (5, 6, 7)])
def test_vtk_and_damask_read_the_vti_back(run, shape):
    image_io = pytest.importorskip("vtkmodules.vtkIOXML")
    support = pytest.importorskip("vtkmodules.util.numpy_support")
    damask = pytest.importorskip("damask")
    run(f"grow a.vti --size {'x'.join(map(str, shape))} --nuclei 6 --seed 1 --cell-size 2e-6")
    labels = grow(nucleate(shape, 6, seed=1))
    reader = image_io.vtkXMLImageDataReader()
    reader.SetFileName("a.vti")
    reader.Update()
    material = support.vtk_to_numpy(reader.GetOutput().GetCellData().GetArray("material"))
    assert material.dtype == np.int32
    assert_array_equal(material, labels.ravel() - 1)
    grid = damask.GeomGrid.load("a.vti")
    assert_array_equal(grid.material.squeeze().T, labels - 1)
    assert_allclose(grid.size, 2e-6 * grid.cells)

    grid.origin = [1, 2, 3e-3]
    grid.save("damask.vti")
    run("coarsen damask.vti moved.vti --sweeps 0")
    assert damask.GeomGrid.load("moved.vti") == grid
    writer = image_io.vtkXMLImageDataWriter()
    writer.SetInputData(reader.GetOutput())
    for mode in ("Ascii", "Appended"):
        getattr(writer, f"SetDataModeTo{mode}")()
        writer.SetFileName(f"{mode}.vti")
        writer.Write()
    for name in ("a.vti", "damask.vti", "Ascii.vti", "Appended.vti"):
        run(f"coarsen {name} b.npy --sweeps 0 --overwrite")
        assert_array_equal(np.load("b.npy"), labels)


def test_a_cut_vti_is_refused_and_empty_cells_are_kept(run):
    assert "material -1" in run(f"grow a.vti {START} --steps 2").stderr
    run("grow b.npy --from a.vti")
    assert_array_equal(np.load("b.npy"), grains())
    text = Path("a.vti").read_text()
    Path("cut.vti").write_text(text[:2000] + text[-200:])
    assert "truncated" in run("grow c.npy --from cut.vti", status=1).stderr


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n3,1\n0,4\n",
        "3,1\n0,4\n",
        "\ufeffRow;Col\r\n1;3,2\r\n3,9;0\r\n;\r\n",
        ",y,x,label\n0,1,3,1\n1,4,0,2\n",
        "0 4 2\n3 1 1\n",
        'Nuclei\n\n"name x","X","Y"\nbig one,3,1\n7,0,4\n',
    ],
)
def test_nuclei_from_coordinates(run, text):
    Path("n.csv").write_text(text, newline="")
    run("grow a.npy --size 5x4 --from n.csv --steps 0")
    expected = np.zeros((5, 4))
    expected[1, 3], expected[4, 0] = 1, 2
    assert_array_equal(np.load("a.npy"), expected)


def test_a_volume_in_a_tiff(run, rasterio):
    run("grow a.tif --size 4x5x6 --nuclei 7 --seed 1")
    run("coarsen a.tif a.npy --sweeps 0")
    assert_array_equal(np.load("a.npy"), grow(nucleate((4, 5, 6), 7, seed=1)))


def test_a_narrow_grid_is_told_from_coordinates_by_as(run):
    Path("n.csv").write_text("3,1\n0,4\n")
    run("grow a.npy --from n.csv --as labels")
    assert_array_equal(np.load("a.npy"), grow([[3, 1], [0, 4]]))


def test_grain_zero_of_a_spparks_dump_is_kept(run, data, pillow):
    path = data / "grains/SPPARKS_dump.vti"
    cells = re.search(r'RangeMax="19">([^<]*)', path.read_text())[1]
    spins = np.array(cells.split(), int).reshape(16, 16, 16)
    assert "--zero grain" in run("coarsen @0 a.npy --sweeps 0", path, status=2).stderr
    assert "--as labels" in run("grow a.npy --from @0", path, status=2).stderr
    done = run("coarsen @0 a.npy --sweeps 0 --zero grain --stats a.csv --json", path)
    assert [json.loads(done.stdout)[key] for key in ("grains", "filled")] == [20, 1]
    assert_array_equal(np.load("a.npy"), spins)
    table = np.genfromtxt("a.csv", delimiter=",", names=True)
    assert_array_equal(
        np.bincount(table["label"].astype(int), table["size"]), np.bincount(spins.flat)
    )
    run("coarsen @0 a.vti --sweeps 0 --zero grain", path)
    run("coarsen a.vti b.vti --sweeps 0 --zero grain")
    run("coarsen b.vti b.npy --sweeps 0")
    assert_array_equal(np.load("b.npy"), spins + 1)
    run("coarsen @0 a.png --sweeps 0 --zero grain --slice 0", path)
    assert_array_equal(pillow.open("a.png").convert("RGBA"), color_grains(spins[0], zero="grain"))
    run("coarsen a.png c.npy --sweeps 0")
    assert len(np.unique(np.load("c.npy"))) == len(np.unique(spins[0]))


def test_a_raster_keeps_its_place(run, rasterio, data):
    path = data / "rasters/nlcd_2016_frederick_md.tif"
    run("coarsen @0 a.tif --sweeps 2 --seed 1", path)
    with rasterio.open(path) as before, rasterio.open("a.tif") as after:
        assert (after.transform, after.crs) == (before.transform, before.crs)
        assert_array_equal(after.read(1), coarsen(before.read(1), 2, seed=1))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("grow", "OUT is missing"),
        ("grow a.npy", "--size"),
        ("grow a.npy --size 9x9", "--nuclei"),
        ("grow a.npy --size 9 --nuclei 1", "--size"),
        ("grow a.npy --size 9x-1 --nuclei 1", "--size"),
        ("grow a.npy --size 3x3 --nuclei 10", "from 0 to 9"),
        (f"grow a.npy {START} --rule last", "rule"),
        (f"grow a.npy {START} --seed -1", "--seed"),
        (f"grow a.npy {START} --nucleation-rate 3", "nucleation_rate"),
        (f"grow a.npy {START} --slice 1", "--slice"),
        (f"grow a.npy {START} --animate a.mp4", ".gif"),
        (f"grow a.csv {START} --stats ./a.csv", "--stats"),
        (f"grow a.pgm {START}", ".png"),
        ("grow a.png --from none.npy", "no cells"),
        ("grow a.npy --from other.csv --size 9x9", "named x and y"),
        (f"grow a.npy {START} --stats n.csv", "exists"),
        ("grow a.npy --from n.csv", "--size"),
        ("grow a.npy --from n.csv --size 3x3", "nucleus 2: x is 7"),
        ("grow a.npy --from n.csv --size 9x9x9", "x, y and z"),
        ("grow a.npy --from n.csv --size 9x9 --stats n.csv --overwrite", "is the input"),
        ("grow a.npy --from list.csv", "--as labels"),
        (f"grow a.npy {START} --every 2", "--every needs --view or --animate"),
        (f"grow a.npy {START} --paused", "--paused needs --view"),
        ("grow a.npy --size 9x9 --nuclei 2 --first-step 3", "--first-step needs the --seed"),
        (f"grow a.npy {START} --boundaries", "--boundaries needs a picture"),
        (f"grow a.png {START} --slice 0", "--slice needs a volume"),
        ("grow a.npy --size 3x3x3 --nuclei 2 --slice 0", "--slice needs a picture"),
        (f"grow a.npy {START} --cell-size 2", "--cell-size needs a .vti"),
        (f"grow a.npy {START} --variable x", "--variable needs a file"),
        (f"grow a.npy {START} --as labels", "--as needs a file"),
        (f"grow a.npy {START} --nodata 1", "--nodata needs a grid"),
        (f"grow a.gif {START} --dtype float32", "--dtype is for labels"),
        ("grow a.npy --from n.csv --size 9x9 --missing-as 0", "--missing-as needs a grid"),
        ("grow a.npy --from n.csv --size 9x9 --as boundaries", "lists nuclei"),
        ("coarsen bad.npy a.npy --sweeps 1 --as spots", "labels, nuclei or boundaries"),
        ("coarsen bad.npy a.npy --sweeps 1 --first-step 1", "--seed"),
        ("coarsen bad.npy a.npy --sweeps 1 --zero pore", "zero"),
        ("coarsen bad.npy a.npy", "--sweeps"),
        ("coarsen bad.npy a.npy --sweeps 1", "holds -2"),
    ],
)
def test_bad_use_is_named_and_writes_nothing(run, line, words):
    Path("n.csv").write_text("x,y\n1,1\n7,1\n")
    Path("list.csv").write_text("3,1\n0,4\n")
    np.save("bad.npy", [[1, -2]])
    np.save("none.npy", np.zeros((0, 3000, 3000)))
    Path("other.csv").write_text("y_px,x_px\n1,2\n")
    assert words in run(line, status=2).stderr
    assert sorted(os.listdir()) == ["bad.npy", "list.csv", "n.csv", "none.npy", "other.csv"]


def test_with_no_display_the_view_names_animate(run):
    environment = {k: v for k, v in os.environ.items() if "DISPLAY" not in k and "SDL" not in k}
    assert "--animate" in run(f"grow a.png {START} --view", status=2, env=environment).stderr
    assert not os.listdir()


class Screen:
    """Xvfb, with the keyboard and the picture of its one window."""

    def __init__(self, folder):
        self.dump = folder / "Xvfb_screen0"
        # A server resets when its last client leaves, and drops one that is just connecting.
        options = "-noreset -displayfd 1 -screen 0 400x300x24 -nolisten tcp"
        line = ["Xvfb", *options.split(), "-fbdir", folder]
        self.server = subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        self.environment = {**os.environ, "DISPLAY": f":{int(self.server.stdout.readline())}"}

    def ask(self, *words):
        line = ["xdotool", "search", "--name", "vicinal", *words]
        return subprocess.run(line, env=self.environment, capture_output=True, text=True).stdout

    def press(self, key):
        self.ask("windowfocus", "--sync")
        subprocess.run(["xdotool", "key", key], env=self.environment, check=True)

    def shot(self):
        """An XWD dump ends in its pixels, as blue, green, red and a spare byte."""
        return np.fromfile(self.dump, np.uint8)[-400 * 300 * 4 :].reshape(300, 400, 4)[..., 2::-1]

    def wait_for(self, title, labels):
        """The window is in the middle, with four pixels to a cell's side."""
        deadline = time.monotonic() + 20
        while True:
            shown = self.ask("getwindowname")
            same = (self.shot()[31:270:4, 41:360:4] == color_grains(labels)[..., :3]).all()
            if same and title in shown:
                return
            assert time.monotonic() < deadline, shown
            time.sleep(0.05)


@pytest.fixture
def view(command, formats, tmp_path, tmp_path_factory):
    if "SDL2" not in formats or not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("the window is tested with SDL2, Xvfb and xdotool")
    screen = Screen(tmp_path_factory.mktemp("screen"))
    started = [screen.server]

    def start(line):
        started.append(
            subprocess.Popen([command, *line.split()], env=screen.environment, cwd=tmp_path)
        )
        return screen, started[-1]

    yield start
    for process in reversed(started):
        process.terminate()
        process.communicate()


def test_the_window_pauses_steps_and_restarts(view, tmp_path):
    screen, process = view(f"grow a.npy {START} --view --paused")
    screen.wait_for("step 0, 0.2% filled, paused", grains(0))
    screen.press("n")
    screen.wait_for("step 1, ", grains(1))
    screen.press("space")
    screen.wait_for("100.0% filled, done", grains())
    screen.press("space")
    screen.press("r")
    screen.wait_for("step 0, ", grains(0))
    screen.press("q")
    assert process.wait(20) == 0
    assert_array_equal(np.load(tmp_path / "a.npy"), grains())


def test_the_window_shows_a_slice_of_a_volume(view, tmp_path):
    screen, process = view("grow a.npy --size 8x60x80 --nuclei 300 --seed 1 --view")
    volume = grow(nucleate((8, 60, 80), 300, seed=1))
    screen.wait_for("layer 4", volume[4])
    screen.press("Up")
    screen.wait_for("layer 5", volume[5])
    process.terminate()
    assert process.wait(20) != 0
    assert not os.listdir(tmp_path)
