"""Arrays within MATLAB's structs and cells, and what a MetaImage's header passes on."""

from pathlib import Path

import numpy as np
import pytest
import scipy.io
from numpy.testing import assert_array_equal

RF = np.random.default_rng(1).integers(-999, 999, (6, 4)).astype("i2")
COPY = "focal in.mat out.npy --stat max --size 1"


@pytest.fixture
def save(run, formats):
    if "MATLAB" not in formats:
        pytest.skip("this build has no libmatio")
    return lambda variables, **options: scipy.io.savemat("in.mat", variables, **options)


def cell(*items):
    made = np.empty(len(items), object)
    for n, item in enumerate(items):
        made[n] = item
    return made


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize(
    ("variables", "name"),
    [
        ({"RcvData": cell(RF), "fs": 31.25e6}, None),
        ({"data": {"rf": RF, "fs": 1.0, "probe": "L7"}}, None),
        ({"rf": RF, "param": {"delays": np.ones(4)}}, None),
        ({"data": {"rf": RF, "t": np.ones(6)}}, "data.rf"),
        ({"frames": cell(RF + 1, RF)}, "frames{2}"),
        ({"a": {"b": cell({"rf": RF})}, "ab": RF + 1}, "a"),
        ({"s": np.array([(RF + 1,), (RF,)], [("rf", object)])}, "s(2).rf"),
    ],
)
def test_paths(run, save, variables, name, packed):
    save(variables, do_compression=packed)
    run(COPY + (f" --variable {name}" if name else ""))
    assert_array_equal(np.load("out.npy"), RF, strict=True)


def test_complex_numbers_in_a_struct(run, save):
    save({"data": {"iq": RF * (3 + 4j)}})
    run("envelope in.mat out.npy --axis 0")
    assert_array_equal(np.load("out.npy"), 5.0 * abs(RF))


@pytest.mark.parametrize("flags", ["", "--variable frames", "--variable other"])
def test_candidates_are_listed(run, save, flags):
    save({"frames": cell(RF, RF), "t": np.ones(3)})
    assert "one of frames{1}, frames{2}, t" in run(f"{COPY} {flags}", status=2).stderr


@pytest.mark.usefixtures("save")
def test_the_workspace_of_a_function_is_no_data(run):
    path = Path(scipy.io.__file__).with_name("matlab") / "tests/data/parabola.mat"
    if not path.exists():
        pytest.skip("this SciPy comes without its test files")
    assert "no numeric array" in run("sobel @0 out.npy", path, status=1).stderr


@pytest.mark.parametrize("line", ["envelope", "sobel", "focal --stat max --size 3"])
@pytest.mark.parametrize(
    "place",
    [
        ["NDims = 2", "DimSize = 4 6", "TransformMatrix = 0 1 -1 0", "Offset = 12.5 -19"],
        ["NDims = 3", "DimSize = 4 6 1", "TransformMatrix = 1 0 0 0 0 1 0 -1 0", "Offset = 1 2 3"],
    ],
)
def test_a_metaimage_stays_in_its_place(run, line, place):
    head = "\n".join([*place, "ElementType = MET_SHORT", "ElementDataFile = LOCAL\n"])
    Path("in.mha").write_bytes(head.encode() + RF.astype("<i2").tobytes())
    run(f"{line} in.mha out.mha")
    written = Path("out.mha").read_bytes().partition(b"LOCAL")[0].decode().splitlines()
    assert set(place) <= set(written)
