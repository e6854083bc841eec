"""What a rule does with missing cells, and with values that its result cannot hold."""

import json
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage

import vicinal

MEAN = "return (at(0,-1) + at(0,0) + at(0,1)) / 3;"
CROSS = "return max(max(at(-1,0), at(1,0)), max(max(at(0,-1), at(0,1)), at(0,0)));"
NDVI = "return (nir(0,0) - red(0,0)) / (double)(nir(0,0) + red(0,0));"


def holed(dtype, shape=(70, 300), share=0.003):
    rng = np.random.default_rng(3)
    return np.ma.array(rng.integers(1, 100, shape).astype(dtype), mask=rng.random(shape) < share)


def test_a_fraction_is_not_cut_in_silence(device):
    bands = {"red": np.full((9, 80), 1000, "u2"), "nir": np.full((9, 80), 1000, "u2")}
    bands["nir"][4, 70] = 3000
    with pytest.raises(ValueError, match=r"0\.5 at row 4, col 70.*uint16.*dtype"):
        vicinal.apply(bands, NDVI, 0, device=device)
    assert vicinal.apply(bands, NDVI, 0, dtype="float32", device=device)[4, 70] == 0.5
    assert not vicinal.apply(bands, NDVI, 0, dtype="uint16", device=device).any()


@pytest.mark.parametrize(("dtype", "value"), [("u1", 200), ("i2", -20000), ("i4", 2**30)])
def test_a_sum_that_overflows_is_refused(device, dtype, value):
    a = np.ones((40, 200), dtype)
    twice = "return 2LL * at(0,0);"
    assert_array_equal(vicinal.apply(a, twice, 0, device=device), 2 * a, strict=True)
    a[33, 150] = value
    with pytest.raises(ValueError, match=f"{2 * value} at row 33, col 150"):
        vicinal.apply(a, twice, 0, device=device)


def test_no_valid_result_becomes_nodata(device):
    a = np.full((3, 70), 200, "u1")
    with pytest.raises(ValueError, match="would become the NoData 255"):
        vicinal.apply(a, "return at(0,0) + at(0,1);", 1, nodata=255, dtype="uint8", device=device)
    found = vicinal.apply(a, "return at(0,0) + at(0,1);", 1, nodata=255, dtype="u2", device=device)
    assert (found == 400).all()


@pytest.mark.parametrize("dtype", ["u1", "i2", "f4"])
@pytest.mark.parametrize("stated_by", ["mask", "nodata"])
@pytest.mark.parametrize("steps", [1, 6])
def test_a_missing_cell_spreads_to_the_results_that_read_it(device, dtype, stated_by, steps):
    a = holed(dtype)
    cross = ndimage.generate_binary_structure(2, 1)
    expected = a.data
    for _ in range(steps):
        expected = ndimage.maximum_filter(expected, footprint=cross, mode="nearest")
    holes = ndimage.binary_dilation(a.mask, cross, iterations=steps)
    given, nodata = (a, None) if stated_by == "mask" else (a.filled(120), 120)
    options = {"steps": steps, "nodata": nodata, "device": device}
    if steps > 1:
        with pytest.raises(ValueError, match='missing="spread"'):
            vicinal.apply(given, CROSS, 1, **options)
        options["missing"] = "spread"
    found = np.ma.masked_invalid(vicinal.apply(given, CROSS, 1, **options))
    assert found.dtype == dtype
    assert_array_equal(found.mask, holes)
    assert_array_equal(found.data[~holes], expected[~holes])


def test_only_the_cells_that_are_read_count(device):
    a = np.int16([[3, 6, 9, -9999, 6, 6]])
    found = vicinal.apply(a, MEAN, 1, nodata=-9999, device=device)
    assert found.tolist() == [[4, 6, None, None, None, 6]]
    found = vicinal.apply(a, "return at(0,0) > 5 ? 1 : at(0,1);", 1, nodata=-9999, device=device)
    assert found.tolist() == [[6, 1, 1, None, 1, 1]]


def test_a_missing_cell_is_no_divisor(device):
    a = np.int32([[4, 0, 2] * 40])
    found = vicinal.apply(a, "return 100 / at(0,0);", 0, nodata=0, device=device)
    assert found.tolist() == [[25, None, 50] * 40]


def test_a_rule_that_tests_cells_gets_them_as_stored(device):
    a = np.int16([[3, -9999, 6]])
    options = {"nodata": -9999, "device": device}
    assert vicinal.apply(a, "return valid(0,0) ? at(0,0) : 7;", 0, **options).tolist() == [
        [3, 7, 6]
    ]
    found = vicinal.apply(a, "return at(0,0) > 4 ? NODATA : 1;", 0, **options)
    assert found.tolist() == [[1, 1, None]]
    found = vicinal.apply(a, "return at(0,0) + 1;", 0, missing="raw", **options)
    assert found.tolist() == [[4, -9998, 7]]
    found = vicinal.apply(a, "/* valid */ return at(0,0) + 1;", 0, **options)
    assert found.tolist() == [[4, None, 7]]


def test_a_hole_in_a_further_input_reaches_the_result(device):
    layers = {"a": np.uint8([[1, 255, 3]]), "b": np.float32([[1, 0, np.nan]])}
    found = vicinal.apply(layers, "return a(0,0) + b(0,0);", 0, device=device)
    assert found.tolist() == [[2, 255, None]]


def test_a_nan_among_floats_is_refused_over_several_steps(device):
    a = np.ones((50, 300), "f4")
    assert (vicinal.apply(a, MEAN, 1, steps=9, device=device) == 1).all()
    a[20, 200] = np.nan
    with pytest.raises(ValueError, match="reads a missing cell at row 20"):
        vicinal.apply(a, MEAN, 1, steps=9, device=device)


@pytest.mark.gpu
def test_so_it_is_in_a_gpu_array():
    cupy = pytest.importorskip("cupy")
    a = cupy.ones((50, 300), "f4")
    a[20, 200] = np.nan
    with pytest.raises(ValueError, match="reads a missing cell at row 20"):
        vicinal.apply(a, MEAN, 1, steps=9)
    assert int(cupy.isnan(vicinal.apply(a, MEAN, 1, steps=9, missing="spread")).sum()) == 19


def test_each_call_draws_a_fresh_seed():
    a = np.zeros(50)
    first, second = (vicinal.apply(a, "return rand01();", 0) for _ in range(2))
    assert not np.array_equal(first, second)
    assert_array_equal(*(vicinal.apply(a, "return rand01();", 0, seed=0) for _ in range(2)))


def test_the_command_prints_the_seed_that_it_drew(run):
    np.save("in.npy", np.zeros((4, 50)))
    Path("rule.c").write_text("return rand01();")
    seeds = [
        json.loads(run(f"apply in.npy {name}.npy --rule rule.c --radius 0 --json").stdout)["seed"]
        for name in "ab"
    ]
    assert seeds[0] != seeds[1]
    expected = vicinal.apply(np.zeros((4, 50)), "return rand01();", 0, seed=seeds[1])
    assert_array_equal(np.load("b.npy"), expected)


def test_the_command_states_missing_results(run, rasterio):
    np.save("in.npy", np.int16([[3, 6, 9, -9999, 6, 6]]))
    np.save("other.npy", np.float32([[0, 0, 0, 0, 0, np.nan]]))
    Path("mean.c").write_text(MEAN)
    Path("add.c").write_text("return at(0,0) + other(0,0);")
    run("apply in.npy mean.tif --rule mean.c --radius 1 --nodata -9999")
    run("apply in.npy sum.tif --rule add.c --radius 0 --layer other=other.npy")
    with rasterio.open("mean.tif") as mean, rasterio.open("sum.tif") as total:
        assert mean.read(1, masked=True).tolist() == [[4, 6, None, None, None, 6]]
        assert total.read(1, masked=True).tolist() == [[3, 6, 9, -9999, 6, None]]
    line = "apply in.npy out.tif --rule mean.c --radius 1 --nodata -9999 --steps 2"
    assert "--missing spread" in run(line, status=2).stderr


@pytest.mark.parametrize(
    "flag", ["--seed 1", "--first-step 2", "--param k=1", "--name a", "--layer b=in.npy"]
)
def test_a_flag_that_the_rule_does_not_use_is_refused(run, flag):
    np.save("in.npy", np.ones((3, 3)))
    Path("rule.c").write_text(MEAN)
    done = run(f"apply in.npy out.npy --rule rule.c --radius 1 {flag}", status=2)
    assert f"{flag.split()[0]} has no effect" in done.stderr


@pytest.mark.parametrize(
    "source",
    [
        "return *(volatile int *)(long)(at(0,0) - 1);",
        "volatile char big[1 << 30]; big[at(0,0)] = 1; return big[1];",
        "if (at(0,0)) abort(); return 0;",
    ],
)
@pytest.mark.parametrize("threads", [1, 2])
def test_a_crash_is_blamed_on_the_rule(run, source, threads):
    a = np.ones((600, 900), "i4")
    np.save("in.npy", a)
    Path("rule.c").write_text(source)
    done = run(f"apply in.npy out.npy --rule rule.c --radius 0 --threads {threads}", status=2)
    assert "the rule crashed" in done.stderr
    assert not Path("out.npy").exists()
    with pytest.raises(ValueError, match="the rule crashed"):
        vicinal.apply(a, source, 0, threads=threads, device="cpu")


@pytest.mark.parametrize(
    ("loop", "signals"), [("while (n) {}", 1), ("for (int i = 0; i < n; i *= 2) {}", 2)]
)
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_signals_end_a_rule_that_never_returns(command, tmp_path, loop, signals, number):
    np.save(tmp_path / "in.npy", np.ones((3, 3), "i4"))
    announce = 'long write(int, const void *, unsigned long); write(1, "!", 1);'
    (tmp_path / "rule.c").write_text(f"{announce} volatile int n = at(0,0); {loop} return 0;")
    line = "apply in.npy out.npy --rule rule.c --radius 0 --device cpu"
    with subprocess.Popen([command, *line.split()], cwd=tmp_path, stdout=subprocess.PIPE) as job:
        try:
            assert job.stdout.read(1) == b"!"
            for _ in range(signals):
                job.send_signal(number)
                time.sleep(0.1)
            assert job.wait(20) == -number
        finally:
            job.kill()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.npy", "rule.c"]
