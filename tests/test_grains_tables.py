"""The commands' tables of orientations, their time series, and collections for ParaView."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation

from vicinal import coarsen, grain_stats, grow, label, nucleate

COUNT = 30
LABELS = grow(nucleate((30, 40), COUNT, seed=1))
DEGREES = 40 + np.random.default_rng(1).normal(0, 5, (COUNT + 1, 3))
Q = np.roll(Rotation.from_euler("ZXZ", DEGREES, degrees=True).as_quat(), 1, 1)
H = np.arange(COUNT + 1) % 3 / 2
RUN = "--sweeps 10 --seed 2"


@pytest.fixture(autouse=True)
def start(run):
    np.save("a.npy", LABELS)


def write(name, heading, values, first=1, separator=",", decimal="."):
    rows = [[first + i, *np.ravel(row).tolist()] for i, row in enumerate(values[1:])]
    lines = [separator.join(map(str, row)).replace(".", decimal) for row in reversed(rows)]
    Path(name).write_text("\n".join([heading, *lines, ""]), encoding="utf-8")


def read(name):
    return np.genfromtxt(name, delimiter=",", names=True)


@pytest.mark.parametrize(
    ("heading", "values", "flags"),
    [
        ("label,qw,qx,qy,qz", Q, ""),
        ("# id,qw,qx,qy,qz", Q, ""),
        (f"{COUNT}\nFeature_ID,qw,qx,qy,qz", Q, ""),
        ("Grain ID,x,y,z,w", np.roll(Q, -1, 1), ""),
        ("id,x,y,z,q0,q1,q2,q3", np.hstack([DEGREES, Q]), ""),
        ("label,phi1,Phi,phi2", DEGREES, "--euler-unit degrees"),
        ("label,φ1 [°],Φ [°],φ2 [°]", DEGREES, ""),
        ("label,phi1_rad,PHI_rad,phi2_rad", np.radians(DEGREES), ""),
        ("Feature_ID,AvgEulerAngles_0,AvgEulerAngles_1,AvgEulerAngles_2", np.radians(DEGREES), ""),
    ],
)
def test_a_table_gives_what_the_array_does(run, heading, values, flags):
    write("q.csv", heading, values)
    run(f"coarsen a.npy b.npy {RUN} --orientations q.csv --symmetry hexagonal {flags}")
    expected = coarsen(LABELS, 10, seed=2, orientations=Q, symmetry="hexagonal")
    assert_array_equal(np.load("b.npy"), expected)


def test_a_further_table_below_a_counted_one_is_left_out(run):
    write("q.csv", f"{COUNT}\nFeature_ID,qw,qx,qy,qz", Q)
    with Path("q.csv").open("a") as file:
        file.write(f"{COUNT}\nFeature_ID,NumNeighbors,NeighborList\n1,2,5,7\n2,1,9\n")
    run(f"coarsen a.npy b.npy {RUN} --orientations q.csv")
    assert_array_equal(np.load("b.npy"), coarsen(LABELS, 10, seed=2, orientations=Q))


def test_all_ways_to_give_both_agree(run, device):
    expected = coarsen(LABELS, 10, seed=2, orientations=Q, stored_energy=H)
    write("t.csv", "label;qw;qx;qy;qz;Stored energy", np.column_stack([Q, H]), 1, ";", ",")
    np.save("q.npy", Q)
    np.save("h.npy", H.astype(np.float32))
    run(f"coarsen a.npy b.npy {RUN} --orientations t.csv --stored-energy t.csv --device {device}")
    run(f"coarsen a.npy c.npy {RUN} --orientations q.npy --stored-energy h.npy")
    coarsen("a.npy", 10, seed=2, orientations=Q, stored_energy=Path("t.csv"), out="d.npy")
    for name in "bcd":
        assert_array_equal(np.load(f"{name}.npy"), expected)
    assert "unused" in run(f"coarsen a.npy e.npy {RUN} --orientations t.csv").stderr


def test_the_stats_of_random_orientations_continue_a_run(run):
    run("coarsen a.npy b.npy --sweeps 4 --seed 2 --orientations random --stats s.csv")
    run("coarsen b.npy c.npy --sweeps 6 --first-step 4 --seed 2 --orientations s.csv")
    assert_array_equal(np.load("c.npy"), coarsen(LABELS, 10, seed=2, orientations="random"))


def test_materials_count_from_zero(run):
    run("coarsen a.npy a.vti --sweeps 0")
    write("h.csv", "material,stored_energy", H, 0)
    run(f"coarsen a.vti b.npy {RUN} --stored-energy h.csv")
    assert_array_equal(np.load("b.npy").squeeze(), coarsen(LABELS, 10, seed=2, stored_energy=H))
    write("h.csv", "grain,stored_energy", H, 0)
    done = run(f"coarsen a.vti c.npy {RUN} --stored-energy h.csv", status=2)
    assert "name it material" in done.stderr


@pytest.mark.parametrize(
    ("table", "flags", "words"),
    [
        ("label,phi1,Phi,phi2\n1,0,0,0", "", "--euler-unit degrees"),
        ("label,phi1,Phi,phi2\n1,90,0,0", "--euler-unit radians", "more than a full turn"),
        ("label,phi1 (deg),Phi,phi2\n1,0,0,0", "--euler-unit radians", "contradicts"),
        ("label,qw,qx,qy,qz\n1,1,0,0,0", "--euler-unit radians", "has quaternions"),
        ("label,qw,qx,qy,qz\n1,1,0,0,0", "", "no row for the label 2"),
        ("label,qw,qx,qy,qz\n1,1,0,0,0\n2,2,0,0,0", "", "label 2 has a length of 2"),
        ("label,qw,qx,qy,qz\n1,1,0,0,0\n2,1,,0,0", "", "'qx' of label 2 is empty"),
        ("label,qw,qx,qy,qz\n1,1,0,0,0\n1,0,1,0,0", "", "different rows for label 1"),
        ("label,qw,qx,qy,qz\n1.5,1,0,0,0", "", "whole number"),
        ("label,qw,qx,qy,qz,qz\n1,1,0,0,0,0", "", "two columns"),
        ("qw,qx,qy,qz\n1,0,0,0", "", "named label"),
        ("1,1,0,0,0\n2,1,0,0,0", "", "named qw"),
        ("label,qw,qx,qy,qz\n1,1,0,0,0\n2,1,0,0,0", "--stored-energy q.csv", "stored_energy"),
        ("label,qw,qx,qy,qz\n1,1,0,0,0\n2,1,0,0,0", "--stats q.csv --overwrite", "is the input"),
    ],
)
def test_a_bad_table_is_refused(run, table, flags, words):
    np.save("a.npy", [[1, 2], [2, 1]])
    Path("q.csv").write_text(table)
    assert words in run(f"coarsen a.npy b.npy {RUN} --orientations q.csv {flags}", status=2).stderr
    assert not Path("b.npy").exists()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--symmetry cubic", "--symmetry needs --orientations"),
        ("--orientations random --euler-unit degrees", "--euler-unit needs a table"),
        ("--orientations a.npy", "shape (labels, 4)"),
        ("--stats s.csv --series s.csv", "another file than --series"),
        ("--animate b.pvd --boundaries", "--boundaries needs a picture"),
    ],
)
def test_bad_flags_are_refused(run, flags, words):
    assert words in run(f"coarsen a.npy b.npy {RUN} {flags}", status=2).stderr


@pytest.mark.parametrize("shape", [(30, 40), (9, 10, 11)])
def test_a_series_is_in_the_units_of_the_spacing(run, shape):
    labels, name = grow(nucleate(shape, COUNT, seed=1)), ["area", "volume"][len(shape) - 2]
    np.save("a.npy", labels)
    np.save("h.npy", H)
    run("coarsen a.npy a.vti --sweeps 0 --cell-size 2e-6")
    flags = f"{RUN} --stored-energy h.npy --every 4 --first-step 100"
    run(f"coarsen a.vti b.npy {flags} --stats s.csv")
    run(f"coarsen a.npy c.npy {flags} --series t.csv --stats final.csv --cell-size 2e-6")
    assert Path("s.csv").read_text() == Path("t.csv").read_text()
    assert read("s.csv")["sweep"].tolist() == [100, 104, 108, 110]
    for row in read("s.csv"):
        state = coarsen(labels, int(row["sweep"]) - 100, seed=2, first_step=100, stored_energy=H)
        stats = grain_stats(label(state, volume=state.ndim == 3))
        sizes = stats["size"] * 2e-6 ** len(shape)
        diameters = (2 * len(shape) / np.pi * sizes) ** (1 / len(shape))
        assert (row["grains"], row["filled"]) == (len(sizes), 1)
        found = [row[f"mean_{n}"] for n in (name, "diameter", "neighbors", "stored_energy")]
        assert_allclose(found, [x.mean() for x in (sizes, diameters, stats["neighbors"], H[state])])
    assert_array_equal(np.load("b.npy").squeeze(), state)
    final = read("final.csv")
    assert_array_equal(final["stored_energy"], H[final["label"].astype(int)])


def test_a_series_of_growth_ends_full(run):
    done = run("grow b.npy --size 40x40 --nuclei 5 --seed 1 --stats s.csv --every 5")
    assert "in cells" in done.stderr
    assert read("s.csv")[[0, -1]][["filled", "mean_area"]].tolist() == [(5 / 1600, 1), (1, 320)]


def test_beside_a_gif_stats_lists_the_final_grains(run, formats):
    if "GIF" not in formats:
        pytest.skip("this build has no giflib")
    done = run(f"coarsen a.npy b.npy {RUN} --animate b.gif --every 4 --stats s.csv")
    assert "--series" in done.stderr
    assert read("s.csv").dtype.names[0] == "label"


def test_vtk_reads_a_collection(run):
    reading = pytest.importorskip("vtkmodules.vtkIOXML")
    support = pytest.importorskip("vtkmodules.util.numpy_support")
    labels = grow(nucleate((5, 6, 7), 9))
    np.save("a.npy", np.where(labels == 3, np.nan, labels))
    name = Path("""<é> & "it's".pvd""")
    run(f"coarsen a.npy b.tif {RUN} --every 4 --cell-size 0.5 --animate @0", name)
    frames = ElementTree.parse(name).findall("Collection/DataSet")
    assert [frame.get("timestep") for frame in frames] == ["0", "4", "8", "10"]
    for frame in frames:
        reader = reading.vtkXMLImageDataReader()
        reader.SetFileName(frame.get("file"))
        reader.Update()
        image = reader.GetOutput()
        assert (image.GetDimensions(), image.GetSpacing()) == ((8, 7, 6), (0.5,) * 3)
        state = coarsen(labels, int(frame.get("timestep")), seed=2, nodata=3)
        found = support.vtk_to_numpy(image.GetCellData().GetArray("material"))
        assert_array_equal(found, (state.astype(int) - 1).filled(-2).ravel())


def test_a_collection_replaces_nothing_unasked_and_appears_whole(run):
    def names():
        return sorted(path.name for path in Path().iterdir())

    line = "--sweeps 2 --animate r.pvd"
    Path("r_000001.vti").write_text("mine")
    assert "--overwrite" in run(f"coarsen a.npy b.npy {line}", status=2).stderr
    assert "as a frame" in run(f"coarsen a.npy r_000002.vti {line} --overwrite", status=2).stderr
    np.save("big.npy", [[1, 2**32 - 2]])
    assert "cannot hold" in run(f"coarsen big.npy b.npy {line} --overwrite", status=2).stderr
    assert names() == ["a.npy", "big.npy", "r_000001.vti"]
    assert Path("r_000001.vti").read_text() == "mine"
    run(f"coarsen a.npy b.vti {line} --overwrite")
    assert names()[3:] == ["r.pvd", "r_000000.vti", "r_000001.vti", "r_000002.vti"]
    assert Path("r_000002.vti").read_bytes() == Path("b.vti").read_bytes()
    assert "input" in run(f"coarsen r_000002.vti c.npy {line} --overwrite", status=2).stderr
