"""The windows that have methods of their own, on grids of several tiles."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_array_equal
from scipy import ndimage

from vicinal import circle, focal, gaussian, rectangle

TYPES = ["uint8", "int8", "uint16", "int16", "float32"]
FUNCTIONS = {"mean": np.nanmean, "median": np.nanmedian, "min": np.nanmin, "max": np.nanmax}
PADS = {"nearest": "edge", "reflect": "symmetric", "mirror": "reflect", "wrap": "wrap"}


def noise(shape, dtype, seed=0):
    """Over the whole range of an integer type, but for its greatest value."""
    rng = np.random.default_rng(seed)
    if dtype == "float32":
        return (rng.integers(-(2**20), 2**20, shape) / 64).astype(dtype)
    return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape).astype(dtype)


def same_as_reference(cells, stat, window, path, **options):
    expected = focal(cells, stat, window, device="reference", **options)
    assert focal(cells, stat, window, device=path, **options).tobytes() == expected.tobytes()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("side", [3, 5])
@pytest.mark.parametrize("stat", FUNCTIONS)
def test_small_squares_equal_numpy(stat, side, dtype, tuned):
    cells = noise((19, 2200), dtype)
    hole = np.nan if dtype == "float32" else np.iinfo(dtype).max
    cells[9:12][noise((3, 2200), "uint8", 1) < 80] = hole
    values = np.where(cells == hole, np.nan, cells.astype(float))
    for border in ("shrink", list(PADS)[TYPES.index(dtype) % 4]):
        how = {"mode": PADS[border]} if border in PADS else {"constant_values": np.nan}
        windows = sliding_window_view(np.pad(values, side // 2, **how), (side, side))
        exact = FUNCTIONS[stat](windows, axis=(2, 3))
        expected = np.where(np.isnan(values), hole, exact if dtype == "float32" else exact.round())
        options = {"border": border, "nodata": hole, "device": tuned}
        found = focal(cells, stat, rectangle(side, side), dtype="same", **options)
        assert_array_equal(np.asarray(found), expected.astype(dtype))
        if stat in ("mean", "median"):
            found = focal(cells, stat, rectangle(side, side), dtype="float32", **options)
            assert_array_equal(found, np.where(np.isnan(values), np.nan, exact).astype("float32"))


@pytest.mark.parametrize("window", [rectangle(3, 3), rectangle(5, 5), circle(4), rectangle(9, 15)])
@pytest.mark.parametrize("stat", ["mean", "sum", "median"])
def test_floats_of_any_range_keep_their_bits(stat, window, tuned):
    rng = np.random.default_rng(2)
    cells = rng.standard_normal((150, 700), np.float32)
    cells[40:50] *= 10 ** rng.uniform(-12, 12, (10, 700)).astype("float32")
    cells[90:95] = np.float32(3e38) * rng.choice(np.float32([-1, 1, 1, np.nan]), (5, 700))
    cells[110:118] = rng.choice(np.float32([-0.0, 0, 1e-45, -3e-45, np.nan]), (8, 700))
    cells[130, ::50] = np.inf
    same_as_reference(cells, stat, window, tuned)


@pytest.mark.parametrize("stat", ["mean", "fraction"])
def test_counts_begin_at_a_late_hole(stat, tuned):
    cells = noise((120, 300), "uint8") % 5
    cells[77, 150] = 255
    classes = [1, 2] if stat == "fraction" else None
    same_as_reference(cells, stat, circle(9), tuned, nodata=255, border="wrap", classes=classes)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32"])
@pytest.mark.parametrize("percentile", [0, 37.5, 50, 99, 100])
@pytest.mark.parametrize("window", [circle(7.5), rectangle(13, 17)])
def test_percentiles_at_every_rank(window, percentile, dtype, tuned):
    cells = noise((135, 141), dtype)
    same_as_reference(cells, f"p{percentile}", window, tuned, nodata=7)


@pytest.mark.parametrize("window", [np.ones((127, 3), bool), np.ones((3, 127), bool)])
def test_the_longest_windows_whose_places_are_bytes(window, tuned):
    for dtype in ("uint8", "float32"):
        cells = noise((200, 210), dtype)
        found = focal(cells, "median", rectangle(*window.shape), border="wrap", device=tuned)
        assert_array_equal(found, ndimage.median_filter(cells, footprint=window, mode="wrap"))


@pytest.mark.parametrize("radius", [63, 64])
def test_the_largest_disc_whose_places_are_bytes(radius, tuned):
    focal(noise((260, 270), "float32"), "median", circle(radius), device=tuned, verify=True)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "float32", "float64"])
@pytest.mark.parametrize("channels", [2, 3, 4])
def test_interleaved_channels_equal_their_planes(channels, dtype, tuned):
    pixels = noise((70, 1100, channels), "uint8").astype(dtype)
    jobs = [("mean", rectangle(3, 3)), ("max", circle(3)), ("median", rectangle(5, 5))]
    for stat, window in [*jobs, ("mean", gaussian(1)), ("std", circle(2))]:
        options = {"border": "wrap", "dtype": "same", "device": tuned}
        planes = [
            focal(plane.copy(), stat, window, **options) for plane in pixels.transpose(2, 0, 1)
        ]
        out = np.empty_like(pixels)
        focal(pixels, stat, window, channel_axis=-1, out=out, **options)
        assert_array_equal(out, np.dstack(planes))


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32"])
@pytest.mark.parametrize("channels", [2, 3, 4])
@pytest.mark.parametrize("stat", ["mean", "median", "min"])
def test_small_squares_of_channels_at_every_border(stat, channels, dtype):
    pixels = noise((40, 1030, channels), dtype)
    pixels[20:23][noise((3, 1030, channels), "uint8", 1) < 30] = 100
    if dtype == "float32":
        pixels[30, ::7] *= np.float32(1e-15)
    for i, border in enumerate(["shrink", "skip", "constant", "mirror", "nearest", "shrink"]):
        window = rectangle(3 + i // 3 * 2, 3 + i // 3 * 2)
        kind = "float32" if i == 4 else dtype
        options = {"border": border, "nodata": 100, "dtype": kind, "channel_axis": -1}
        if stat != "min" and kind != "float32":
            options["result_nodata"] = np.iinfo(dtype).max
        found, expected = (
            focal(pixels, stat, window, out=np.empty(pixels.shape, kind), device=path, **options)
            for path in ("cpu", "reference")
        )
        assert_array_equal(found, expected)


@pytest.mark.parametrize("offset", [0, 1, 2, 9])
@pytest.mark.parametrize("window", [rectangle(3, 3), rectangle(9, 9)])
def test_large_pictures_at_any_alignment_equal_their_strips(window, offset):
    """From 6 MB on, the CPU writes results past the cache."""
    pixels = noise((1100, 2001, 3), "uint16")
    room = np.zeros(pixels.size + 64, "uint16")
    out = room[offset:][: pixels.size].reshape(pixels.shape)
    options = {"dtype": "same", "channel_axis": -1, "device": "cpu"}
    focal(pixels, "mean", window, out=out, **options)
    assert_array_equal(out[:550], focal(pixels[:560], "mean", window, **options)[:550])
    assert_array_equal(out[550:], focal(pixels[540:], "mean", window, **options)[10:])
    assert not room[:offset].any()
    assert not room[offset + pixels.size :].any()


@pytest.mark.parametrize("window", [gaussian(1), gaussian(9), np.arange(1.0, 214).reshape(71, 3)])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_weights_meet_holes_and_huge_values_midway(dtype, window):
    cells = noise((260, 40), "float32").astype(dtype)
    cells[[100, 101, 230], [5, 30, 9]] = np.nan
    cells[140:144, 20] = np.finfo(dtype).max
    cells[10, 3] = np.inf
    cells[180:200] *= np.finfo(dtype).tiny
    for least in (1, "100%"):
        options = {"border": "nearest", "min_valid": least}
        expected = focal(cells, "mean", window, device="reference", **options)
        assert_array_equal(focal(cells, "mean", window, device="cpu", **options), expected)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint16"])
def test_weighted_means_beside_holes_round_their_ties_to_even(dtype):
    cells = noise((30, 300), dtype)
    hole = np.iinfo(dtype).max
    cells[noise(cells.shape, "uint8", 1) < 100] = hole
    weights = np.outer([1.0, 2, 1], [1, 2, 1])
    valid = cells != hole
    sums, totals = (
        ndimage.correlate(a.astype(float), weights, mode="constant") for a in (cells * valid, valid)
    )
    expected = np.where(valid, np.round(sums / np.maximum(totals, 1)), hole)
    found = focal(cells, "mean", weights, nodata=hole, dtype="same", device="cpu")
    assert_array_equal(np.asarray(found), expected)
