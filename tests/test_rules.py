"""What rules compute, on every path. Each program costs a compilation, so tests share them."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage

import vicinal

EXAMPLES = Path(__file__).parent.parent / "examples" / "rules"
BORDERS = ["nearest", "constant", "reflect", "mirror", "wrap", "skip"]
PADS = {"nearest": "edge", "reflect": "symmetric", "mirror": "reflect", "wrap": "wrap"}

MIX = "return (at(-1,-1) + 2*at(0,1) + 3*at(1,0) + 5*at(1,-1) + row + 7*col + step) % 251;"
SLOW = "double x = at(0, 0); for (int i = 0; i < n; i++) x = x * 0.999 + 1; return x;"


def example(name):
    return (EXAMPLES / f"{name}.c").read_text()


def march(a, update, radius, border, steps, first_step=0):
    """`update(at, step)` in NumPy."""
    rows, cols = a.shape
    for step in range(first_step, first_step + steps):
        padded = np.pad(a, radius, PADS.get(border, "constant"))

        def at(dy, dx, padded=padded):
            return padded[radius + dy : radius + dy + rows, radius + dx : radius + dx + cols]

        a = update(at, step).astype(a.dtype)
        if border == "skip":
            a[:radius] = a[-radius:] = a[:, :radius] = a[:, -radius:] = 0
    return a


def mix(at, step):
    row, col = np.indices(at(0, 0).shape)
    near = [at(*offset).astype(int) for offset in ((-1, -1), (0, 1), (1, 0), (1, -1))]
    return (near[0] + 2 * near[1] + 3 * near[2] + 5 * near[3] + row + 7 * col + step) % 251


def noise(shape, dtype=np.uint8, seed=1):
    return np.random.default_rng(seed).integers(0, 200, shape).astype(dtype)


@pytest.mark.parametrize("border", BORDERS)
def test_borders_steps_and_places_follow_numpy(device, border):
    for shape in [(1, 1), (1, 70), (70, 1), (2, 3), (17, 33), (150, 301)]:
        for steps in (1, 2, 15):
            a = noise(shape)
            found = vicinal.apply(a, MIX, 1, border=border, steps=steps, device=device)
            assert np.array_equal(found, march(a, mix, 1, border, steps)), (shape, steps)


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("memory", [None, "200K"])
def test_many_tiles_and_passes(tuned, border, memory):
    a = noise((330, 4500))
    for steps in (1, 27):
        found = vicinal.apply(a, MIX, 1, border=border, steps=steps, memory=memory, device=tuned)
        assert np.array_equal(found, march(a, mix, 1, border, steps))


def test_any_layout_and_a_batch(device):
    a = noise((2, 3, 40, 140))
    expected = np.array([[march(x, mix, 1, "nearest", 3) for x in row] for row in a])
    assert np.array_equal(vicinal.apply(a, MIX, 1, steps=3, device=device), expected)
    spaced = np.zeros((280, 80), np.uint8).T[::-2, ::2]
    spaced[...] = a[0, 0]
    out = np.zeros((140, 41), np.uint8).T
    vicinal.apply(spaced, MIX, 1, steps=3, out=out[1:], device=device)
    assert np.array_equal(out[1:], expected[0, 0])
    assert not out[0].any()
    assert vicinal.apply(np.zeros((0, 4), np.uint8), MIX, 1, device=device).shape == (0, 4)


def test_a_run_continues(device):
    a = noise((40, 50))
    half = vicinal.apply(a, MIX, 1, steps=4, device=device)
    rest = vicinal.apply(half, MIX, 1, steps=5, first_step=4, device=device)
    assert np.array_equal(rest, march(a, mix, 1, "nearest", 9))
    assert np.array_equal(vicinal.apply(a, MIX, 1, steps=0, device=device), a)


@pytest.mark.parametrize("steps", [1, 5, 80])
def test_verify_compares_with_the_reference(tuned, steps):
    a = noise((2, 90, 130))
    found = vicinal.apply(a, MIX, 1, steps=steps, border="wrap", verify=True, device=tuned)
    assert vicinal.last_call().verified >= 16
    assert np.array_equal(found[1], march(a[1], mix, 1, "wrap", steps))


def test_verify_catches_a_rule_that_differs():
    racing = "static int calls; return ++calls;"
    with pytest.raises(vicinal.Error, match="verify failed"):
        vicinal.apply(np.zeros((99, 99), np.int32), racing, 0, verify=True, device="cpu", threads=1)


def test_a_glider_is_home_after_64_steps(device):
    grid = np.zeros((16, 16), np.uint8)
    grid[[0, 1, 2, 2, 2], [1, 2, 0, 1, 2]] = 1
    options = {"border": "wrap", "device": device}
    moved = vicinal.apply(grid, example("life"), 1, steps=4, **options)
    assert np.array_equal(moved, np.roll(grid, (1, 1), (0, 1)))
    assert np.array_equal(vicinal.apply(grid, example("life"), 1, steps=64, **options), grid)


def test_life_on_bools(device):
    def life(at, _):
        count = sum(at(dy, dx).astype(int) for dy in (-1, 0, 1) for dx in (-1, 0, 1)) - at(0, 0)
        return (count == 3) | ((count == 2) & at(0, 0))

    a = noise((100, 260)) > 130
    found = vicinal.apply(a, example("life"), 1, steps=20, border="wrap", device=device)
    assert found.dtype == bool
    assert np.array_equal(found, march(a, life, 1, "wrap", 20))


@pytest.mark.parametrize("dtype", ["float32", "float64", ">f4"])
def test_heat_has_numpys_bits(device, dtype):
    a = np.random.default_rng(2).random((130, 270)).astype(dtype)
    k = np.float32(0.2)

    def heat(at, _):
        return at(0, 0) + k * (at(-1, 0) + at(1, 0) + at(0, -1) + at(0, 1) - 4 * at(0, 0))

    found = vicinal.apply(a, example("heat"), 1, steps=25, params={"k": 0.2}, device=device)
    assert np.array_equal(found, march(a, heat, 1, "nearest", 25))


def test_the_habitat_rule_is_the_built_in(device):
    rng = np.random.default_rng(1)
    a = rng.random((70, 150), np.float32) * (rng.random((70, 150)) < 0.5)
    a[rng.random(a.shape) < 0.02] = -9999
    a[5, 5] = np.nan
    options = {"nodata": -9999, "device": device}
    found = vicinal.apply(
        a, example("habitat"), 7, params={"threshold": 36}, dtype="u1", border="constant", **options
    )
    assert np.array_equal(found, vicinal.habitat(a, 7, 36, **options))
    assert set(np.unique(found)) == {0, 1, 255}


def test_the_sobel_rule_is_the_built_in(device):
    a = ndimage.gaussian_filter(noise((140, 1333)), 1.5)
    for threshold in (40, 55.5):
        options = {"params": {"threshold": threshold}, "border": "mirror", "device": device}
        found = vicinal.apply(a, example("sobel"), 1, **options)
        assert np.array_equal(found, vicinal.sobel(a, threshold=threshold))
        assert 0.05 < found.mean() / 255 < 0.95


def test_the_hilbert_rule_is_the_built_in(device):
    x = np.random.default_rng(3).normal(size=(5, 700))
    for lines in (x, x[0]):
        found = vicinal.apply(lines, example("hilbert"), (0, 31), border="constant", device=device)
        assert np.array_equal(found, vicinal.hilbert(lines, taps=63, beta=0).imag)


def test_the_growth_rule_is_the_built_in(device):
    seeds = vicinal.nucleate((90, 200), 25, seed=4)
    for steps in (3, 60):
        found = vicinal.apply(
            seeds, example("growth"), 1, steps=steps, border="constant", device=device
        )
        assert np.array_equal(found, vicinal.grow(seeds, steps, rule="first"))


def test_slope_follows_scipy(device):
    dem = noise((60, 90), np.int16) * 9
    dem[20, 30] = -32768
    options = {"params": {"cell": 30}, "nodata": -32768, "dtype": "float32", "device": device}
    found = vicinal.apply(dem, example("slope"), 1, **options)
    east, south = (ndimage.sobel(dem.astype(float), axis, mode="nearest") for axis in (1, 0))
    expected = 100 * np.sqrt(east * east + south * south) / 240
    expected[19:22, 29:32] = np.nan
    assert np.array_equal(found, expected.astype(np.float32), equal_nan=True)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint16", "int32", "uint64", "int64", "float32"])
def test_results_saturate(device, dtype):
    reals = [np.nan, np.inf, -np.inf, 1e300, -1e300, 2.9, -2.9, 0, 127.5, 2.0**31, 2.0**63, 2.0**64]
    source = """
        if (row == 0) return at(0, 0);
        if (row == 1) return (float)at(0, 0);
        if (row == 2) return col ? INT64_MIN : INT64_MAX;
        return col ? 0U : UINT64_MAX;"""
    a = np.resize(reals, (16, 36))
    found = vicinal.apply(a, source, 0, dtype=dtype, device=device)
    with np.errstate(over="ignore"):
        given = [a[0].tolist(), a[1].astype(np.float32).tolist()]
        given += [[2**63 - 1] + [-(2**63)] * 35, [2**64 - 1] + [0] * 35]
        if dtype in ("bool", "float32"):
            expected = np.array(given, float).astype(dtype)
        else:
            low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
            clipped = [[0 if x != x else int(min(max(x, low), high)) for x in r] for r in given]
            expected = np.array(clipped, dtype)
    is_missing = np.isnan(np.array(given, float))
    assert_array_equal(np.ma.getmaskarray(np.ma.array(found, mask=found != found))[:4], is_missing)
    assert_array_equal(np.asarray(found)[:4][~is_missing], expected[~is_missing])


def test_the_type_may_change_at_the_first_step(device):
    a = noise((50, 140))
    source = "return (at(0, -1) + at(1, 0)) * 0.375f;"
    found = vicinal.apply(a, source, 1, dtype="float32", steps=12, device=device)

    def update(at, _):
        return (at(0, -1) + at(1, 0)) * np.float32(0.375)

    assert np.array_equal(found, march(a.astype(np.float32), update, 1, "nearest", 12))


def test_layers_are_read_by_name(device):
    cover, slope = noise((60, 150)), noise((60, 150), np.float64, 2) / 8
    slope[3, 4] = -1
    source = (
        "return slope_valid(0, 1) ? cover(-1, 0) / 2 + (slope(0, 1) < class) + at(0, 0) / 4 : 9;"
    )
    layers = {"cover": cover, "slope": np.asfortranarray(slope)}
    options = {"params": {"class": 11}, "nodata": {"slope": -1}, "border": "wrap"}
    beside = np.roll(slope, -1, 1)

    def update(at, _):
        return np.where(beside == -1, 9, at(-1, 0) // 2 + (beside < 11) + at(0, 0) // 4)

    for steps in (1, 14):
        found = vicinal.apply(layers, source, 1, steps=steps, device=device, **options)
        assert np.array_equal(found, march(cover, update, 1, "wrap", steps))


def test_a_mask_holds_for_the_first_step_and_nodata_after_it(device):
    a = np.ma.masked_array(noise((20, 40), np.float32), False)
    a[:, 10:15] = np.ma.masked
    fill = "if (valid(0, 0)) return at(0, 0); if (valid(0, -1)) return at(0, -1); return NODATA;"
    found = vicinal.apply(a, fill, 1, steps=3, device=device)
    assert np.array_equal(found.mask.any(0).nonzero()[0], [13, 14])
    assert np.array_equal(found[:, 10:13], a[:, [9, 9, 9]])


def test_random_numbers_are_fixed_by_seed_step_cell_and_draw(device):
    def mixed(z):
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
        return z ^ z >> 31

    def draw(seed, layer, step, row, col, number):
        golden = 0x9E3779B97F4A7C15
        state = mixed((mixed((seed + golden) % 2**64) + 0x72756C65 + (layer << 32)) % 2**64)
        for count in (step, row, col, number):
            state = mixed((state + count * golden) % 2**64)
        return (state >> 11) / 2**53

    source = "const double first = rand01(); return col % 2 ? rand01() : first;"
    found = vicinal.apply(np.zeros((2, 100, 200)), source, 0, seed=7, steps=3, device=device)
    for layer, row, col in [(0, 0, 0), (0, 99, 1), (1, 50, 198), (1, 3, 199)]:
        assert found[layer, row, col] == draw(7, layer, 2, row, col, 1 + col % 2)
    assert len(np.unique(found)) == found.size
    assert abs(found.mean() - 0.5) < 0.01
    assert abs(found.var() - 1 / 12) < 0.003


def test_arithmetic_is_that_of_c_in_double(device):
    """No contraction, no float overloads, and no rounding that a vectorizer drops."""
    a = np.random.default_rng(5).random((20, 64)).astype(np.float32) + 1
    source = """
        const float x = at(0, 0);
        const float pair[2] = {x * third, x * x * third};
        return row % 4 == 0 ? sqrt(x) : row % 4 == 1 ? x * x - x
             : row % 4 == 2 ? fma(x, x, -x) : (double)pair[0] + pair[1];"""
    found = vicinal.apply(a, source, 0, dtype="f8", params={"third": 1 / 3}, device=device)
    x = a.astype(float)
    pair = [(y * (1 / 3)).astype(np.float32).astype(float) for y in (x, (a * a).astype(float))]
    for row, expected in enumerate([np.sqrt(x), a * a - a, x * x - x, pair[0] + pair[1]]):
        assert np.array_equal(found[row::4], expected[row::4])


def test_c_as_people_write_it(device):
    source = (
        "\ufeff#include <math.h>\r\n"
        "#define SQUARE(x) \\\r\n ((x) * (x))\r\n"
        "#define GIVE(x) return x\r\n"
        "/* größe; return ( */ static const int weights[] = {1, 2, 4}; // return }\r\n"
        "int new = 0, step = ';' - 58;\r\n"
        "for (unsigned i = 0; i < 3; i += step) new += weights[i] * at(0, i - 1);\r\n"
        "switch (new % 2) { case 0: GIVE(max(new, 300)); default: break; }\r\n"
        "return min(abs(-SQUARE(new)), 5e5) + floor(exp(0));"
    )
    a = noise((5, 40), np.int32)
    new = ndimage.correlate(a, [[1, 2, 4]], mode="nearest")
    expected = np.where(new % 2, np.minimum(new**2, 500000) + 1, np.maximum(new, 300))
    assert np.array_equal(vicinal.apply(a, source, 1, device=device), expected)


def test_a_radius_beyond_the_grid(device):
    a = noise((20, 33))
    for border in BORDERS:
        found = vicinal.apply(a, "return at(-70, 45);", 70, border=border, steps=2, device=device)
        assert np.array_equal(found, march(a, lambda at, _: at(-70, 45), 70, border, 2))


def test_long_work_can_be_cancelled(device):
    def stop(_):
        raise KeyboardInterrupt

    a = np.ones((2000, 2000))
    assert vicinal.apply(a[:2], SLOW, 0, params={"n": 1}, device=device)[0, 0] == 1.999
    with pytest.raises(KeyboardInterrupt):
        vicinal.apply(a, SLOW, 0, params={"n": 1e6}, steps=1000, progress=stop, device=device)


@pytest.mark.parametrize(
    ("name", "dtype", "options", "on_cpu", "on_gpu"),
    [
        ("sobel", np.uint8, {"border": "mirror", "params": {"threshold": 9}}, "rows", "tiles"),
        ("heat", np.float32, {"params": {"k": 0.2}}, "rows", "tiles"),
        ("heat", np.float32, {"steps": 100, "params": {"k": 0.2}}, "fused", "fused"),
        ("life", np.uint8, {"steps": 100, "border": "wrap"}, "fused", "fused"),
    ],
)
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_the_benchmark_takes_the_fast_methods(device, name, dtype, options, on_cpu, on_gpu):
    vicinal.apply(noise((200, 1500), dtype) % 2, example(name), 1, device=device, **options)
    assert vicinal.last_call().kernel == f"rule_{on_cpu if device == 'cpu' else on_gpu}"


@pytest.mark.parametrize(
    ("source", "methods"),
    [
        ("return at(0, 1) > 9 ? at(1, 0) : 0;", "rule_rows+rule_watching"),
        ("const int w[] = {1, 2}; return w[col % 2] * at(1, 0);", "rule_careful+rule_rows"),
    ],
)
def test_the_slower_loops_near_missing_cells_are_named(source, methods):
    a = noise((40, 70), np.float32)
    vicinal.apply(a, source, 1, device="cpu")
    assert vicinal.last_call().kernel == "rule_rows"
    a[20, 30] = np.nan
    vicinal.apply(a, source, 1, device="cpu")
    assert vicinal.last_call().kernel == methods


@pytest.mark.gpu
def test_arrays_on_the_gpu_stay_there():
    cupy = pytest.importorskip("cupy")
    a = noise((300, 700))
    held = cupy.asarray(a)
    for view in (lambda x: x, lambda x: x[1:, 3:], lambda x: x.T, lambda x: x[::-1, ::2]):
        for options in ({}, {"verify": True}, {"device": "cpu"}):
            found = vicinal.apply({"a": view(held), "b": view(held)}, MIX, 1, steps=40, **options)
            assert isinstance(found, cupy.ndarray)
            assert np.array_equal(found.get(), march(view(a), mix, 1, "nearest", 40))
    vicinal.apply(held, MIX, 1, steps=40)
    assert vicinal.last_call().kernel == "rule_fused"
    assert vicinal.last_call().launches < 10
    with pytest.raises(ValueError, match="lie where it lies"):
        vicinal.apply({"a": held, "b": a}, MIX, 1)


@pytest.mark.gpu
@pytest.mark.parametrize("border", BORDERS)
def test_tiles_grow_taller_where_there_are_plenty(monkeypatch, border):
    cupy = pytest.importorskip("cupy")
    monkeypatch.setenv("VICINAL_GPU_CAP", "cores=128")
    source = "const int near = at(-1, 1) + 3 * at(1, 0); return (near + row + 7 * col) % 251;"

    def update(at, _):
        row, col = np.indices(at(0, 0).shape)
        return (at(-1, 1) + 3.0 * at(1, 0) + row + 7 * col) % 251

    for shape in [(rows, cols) for rows in (65, 321, 530, 1000) for cols in (640, 651)]:
        a = noise(shape)
        found = vicinal.apply(cupy.asarray(a), source, 1, border=border)
        assert vicinal.last_call().kernel == "rule_tiles"
        assert np.array_equal(found.get(), march(a, update, 1, border, 1)), shape


@pytest.mark.gpu
@pytest.mark.alone
def test_a_costly_rule_is_cut_into_more_launches(monkeypatch):
    monkeypatch.setenv("VICINAL_GPU_CAP", "cores=384")
    launches = []
    for n in (1, 20000):
        vicinal.apply(np.ones((800, 800)), SLOW, 0, params={"n": n}, device="cuda")
        launches.append(vicinal.last_call().launches)
    assert launches[1] > 3 * launches[0]
