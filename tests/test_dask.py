"""Dask arrays give the bits of one call in memory, however they are chunked."""

import pickle

import numpy as np
import pytest

import vicinal
from vicinal import annulus, circle, exponential, gaussian, rectangle, wedge

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")

BORDERS = ["constant", "nearest", "reflect", "mirror", "wrap", "skip"]
STATS = ["sum", "mean", "count", "var", "std", "min", "max", "range", "median", "p90", "majority"]
STATS += ["minority", "variety", "fraction", "shannon", "edge_density"]
NOISY_RULE = "return at(-RADIUS, 1) + 2 * at(0, -RADIUS) + row * 1000 + col + step + rand01();"


@pytest.fixture(autouse=True)
def _one_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture
def rng():
    return np.random.default_rng(7)


def chunked(a, rng, most=4):
    """Cut at random places, which may coincide or lie at an end and so leave empty chunks."""
    cuts = [np.sort(rng.integers(0, side + 1, rng.integers(most))) for side in a.shape]
    chunks = [np.diff([0, *at, side]).tolist() for at, side in zip(cuts, a.shape, strict=True)]
    return da.from_array(a, tuple(map(tuple, chunks)), asarray=False)


def raster(rng, shape=None):
    """Small whole numbers with holes, as an integer, float or masked array; and its NoData."""
    shape = shape or (*rng.integers(1, 4, rng.integers(3)), *rng.integers(1, 30, 2))
    a, holes = rng.integers(0, 6, shape), rng.random(shape) < 0.1
    return [
        (a.astype("uint8"), 5),
        (a.astype(">i2"), 0),
        (np.where(holes, np.nan, a * rng.lognormal(0, 3, shape)).astype("float32"), None),
        (np.ma.MaskedArray(a.astype("int32"), holes), None),
        (np.ma.MaskedArray(a / 3, holes), None),
    ][rng.integers(5)]


def assert_same(lazy, expected):
    if isinstance(expected, dict | tuple):
        assert type(lazy) is type(expected)
        assert len(lazy) == len(expected)
        for key in expected if isinstance(expected, dict) else range(len(expected)):
            assert_same(lazy[key], expected[key])
        return
    assert isinstance(lazy, da.Array)
    assert (lazy.shape, lazy.dtype) == (expected.shape, expected.dtype)
    # Whether an integer result has missing cells, and so a mask, shows only when it is computed.
    assert type(lazy._meta) is type(expected) or np.ma.is_masked(expected)
    found = lazy.compute()
    assert type(found) is type(expected)
    np.testing.assert_array_equal(np.ma.getmaskarray(found), np.ma.getmaskarray(expected))
    np.testing.assert_array_equal(np.ma.getdata(found), np.ma.getdata(expected), strict=True)


def check(rng, operation, a, *arguments, **keywords):
    lazy = chunked(a, rng)
    found = operation(lazy, *arguments, **keywords)
    assert_same(found, operation(a, *arguments, **keywords))
    if getattr(found, "shape", None) == a.shape:
        assert found.chunks == lazy.chunks


def test_habitat(rng):
    for _ in range(40):
        a, nodata = raster(rng)
        options = {"nodata": nodata, "wrap_x": rng.random() < 0.5, "channel_axis": None}
        options["classes"] = [1, 2] if rng.random() < 0.3 else None
        radius = rng.choice([0, 1, 2.5, 7, 40])
        check(rng, vicinal.habitat, a, radius, ["40%", 3 * radius][rng.integers(2)], **options)


@pytest.mark.parametrize("border", ["shrink", *BORDERS])
def test_focal(rng, border):
    rng = np.random.default_rng(list(border.encode()))
    footprint = rng.random((5, 9)) < 0.5
    for stat in STATS:
        windows = [circle(3), circle(17), annulus(1, 4), wedge(5, 10, 80), rectangle(1, 7)]
        windows += [footprint]
        if stat in STATS[:3]:
            windows = [*windows[:2], gaussian(1.3), exponential(0.7), rng.random((7, 3))]
        a, nodata = raster(rng)
        check(
            rng,
            vicinal.focal,
            a,
            stat,
            windows[rng.integers(len(windows))],
            channel_axis=None,
            nodata=nodata,
            border=border,
            wrap_x=rng.random() < 0.3,
            fill=rng.random() < 0.5,
            min_valid=[1, 3, "50%"][rng.integers(3)],
            cell_size=[None, (0.7, 1.1)][rng.integers(2)],
            classes=[1, 3] if stat in ("fraction", "edge_density") else None,
        )


def test_chunks_of_one_cell_and_a_single_axis(rng):
    a = rng.random((9, 11))
    for border in ("shrink", "wrap", "mirror"):
        for cells in (a, a[0]):
            found = vicinal.focal(da.from_array(cells, 1), "sum", circle(3), border=border)
            assert_same(found, vicinal.focal(cells, "sum", circle(3), border=border))


def test_a_list_of_statistics_gives_a_dict(rng):
    a, nodata = raster(rng, (2, 20, 30))
    check(rng, vicinal.focal, a, ["max", "mean", "count"], circle(2), nodata=nodata)
    check(rng, vicinal.focal, a, ["mean"], circle(2), nodata=nodata, dtype="float32")


@pytest.mark.parametrize(
    ("latitude", "cell_size", "shape"),
    [(87.5, 5, (36, 72)), (90, (4, 5), (30, 68)), (70, (1, 2), (40, 50)), (-50, 1, (40, 30))],
)
def test_geodesic_windows(rng, latitude, cell_size, shape):
    a = rng.random(shape)
    place = {"latitude": latitude, "cell_size": cell_size}
    for window in (circle("400km"), circle("1500km"), annulus("300km", "900km"), rectangle(3, 5)):
        for options in ({}, {"wrap_x": False}, {"wrap_x": True}, {"border": "reflect"}):
            check(rng, vicinal.focal, a, "sum", window, **place, **options)
    check(rng, vicinal.focal, a, "mean", gaussian("150km"), **place)
    check(rng, vicinal.habitat, a, "700km", "50%", **place)


@pytest.mark.parametrize("border", BORDERS)
def test_edges(rng, border):
    for _ in range(5):
        a, nodata = raster(rng)
        options = {"border": border, "nodata": nodata, "channel_axis": None}
        check(rng, vicinal.gradient, a, kernel="scharr", **options)
        check(rng, vicinal.sobel, a, norm="l2", **options)
        check(rng, vicinal.sobel, a, threshold=6, **options)


@pytest.mark.parametrize(
    ("shape", "axis"),
    [((20, 30, 3), -1), ((4, 20, 30), 0), ((2, 9, 1, 8), 2), ((2, 2, 9, 8, 3), 4)],
)
def test_color(rng, shape, axis):
    a = rng.integers(0, 256, shape, np.uint8)
    for image in (a, np.ma.MaskedArray(a, rng.random(shape) < 0.02)):
        check(rng, vicinal.sobel, image, channel_axis=axis, border="wrap")
        check(rng, vicinal.canny, image, 100, 300, channel_axis=axis)


def test_a_chunk_of_three_columns_is_not_color(rng):
    a = rng.random((2, 8, 6))
    assert_same(vicinal.sobel(da.from_array(a, 2)), vicinal.sobel(a))


@pytest.mark.parametrize("border", BORDERS)
def test_filtered_signals(rng, border):
    for shape in [(90,), (9, 40), (30, 9, 12), (3, 20, 2, 15)]:
        x = rng.normal(0, 100, shape).astype(rng.choice(["int16", "float32", "float64"]))
        for axis in range(-len(shape), 0):
            options = {"taps": rng.choice([3, 11, 63]), "axis": axis, "border": border}
            cells = np.ma.masked_greater(x, 250) if rng.random() < 0.3 else x
            check(rng, [vicinal.hilbert, vicinal.envelope][rng.integers(2)], cells, **options)
        step = rng.integers(1, 5)
        check(rng, vicinal.demodulate, x, 2, 10, decimation=step, **options | {"taps": 63})
        check(rng, vicinal.envelope, x + 1j * x[::-1], **options)
        check(rng, vicinal.bmode, x, reference=300, gain=rng.random(shape[-1]), **options)


@pytest.mark.parametrize("axis", [0, 1])
def test_signals_by_fft(rng, axis):
    x = rng.normal(size=(48, 50))
    for operation in (vicinal.hilbert, vicinal.envelope):
        found = operation(chunked(x, rng), axis=axis)
        np.testing.assert_allclose(found.compute(), operation(x, axis=axis), rtol=0, atol=1e-12)


def test_bmode_is_relative_to_the_peak_of_all_chunks(rng):
    x = (rng.normal(size=(3, 12, 60)) * np.logspace(0, 3, 12)[:, None]).astype("float32")
    x[0, 3, 5], x[1, 4, 7] = np.nan, np.inf
    for cells in (x, x.astype("float64"), x + 1j, np.ma.masked_greater(x, 2000), np.zeros_like(x)):
        for axis in (-1, 1, 0):
            check(rng, vicinal.bmode, cells, taps=15, gain=20, axis=axis)
    check(rng, vicinal.bmode, x[:, :0], taps=15)


def test_whole_lines_keep_to_the_chunk_size(rng):
    x = rng.normal(size=(40, 1000))
    with dask.config.set({"array.chunk-size": "80kB"}):
        found = vicinal.bmode(da.from_array(x, (40, 100)), taps=7, reference=3)
    assert found.chunksize == (10, 100)
    assert_same(found, vicinal.bmode(x, taps=7, reference=3))


@pytest.mark.parametrize("border", ["nearest", "wrap", "skip"])
def test_rules_know_their_place(rng, border):
    for shape in [(25,), (20, 30), (4, 9, 11), (3, 2, 4, 7, 8)]:
        for steps in (0, 1, 3, 50):
            a = rng.random(shape)
            check(rng, vicinal.apply, a, NOISY_RULE, 2, border=border, steps=steps, seed=5)


def test_a_rule_of_several_inputs(rng):
    rule = "return b_valid(1, 0) && valid(0, 0) ? at(0, 1) + b(1, 0) + c(-1, 0) * k : NODATA;"
    a, b, c = rng.integers(0, 9, (3, 2, 2, 15, 17), np.int16)
    a = np.ma.masked_equal(a, 2)
    options = {"nodata": {"b": 3}, "result_nodata": -1, "params": {"k": 2}}
    found = vicinal.apply({"a": a, "b": chunked(b, rng), "c": chunked(c, rng)}, rule, 1, **options)
    assert_same(found, vicinal.apply({"a": a, "b": b, "c": c}, rule, 1, **options))


def test_a_fresh_seed_is_drawn_once():
    lazy = da.zeros((8, 8), chunks=4)
    first, second = (vicinal.apply(lazy, "return rand01();", 0, seed=None) for _ in range(2))
    assert_same(first, first.compute())
    assert len(np.unique([first.compute(), second.compute()])) == 128


def test_operations_on_the_whole_input(rng):
    image = rng.integers(0, 256, (30, 40), np.uint8)
    labels = vicinal.nucleate((30, 40), 9)
    grown = vicinal.grow(labels)
    check(rng, vicinal.canny, image, 200, 500, sigma=1)
    check(rng, vicinal.grow, labels, 4, neighborhood="round", seed=1)
    check(rng, vicinal.coarsen, grown, 2, seed=1)
    check(rng, vicinal.color_grains, grown)
    check(rng, vicinal.scan_convert, image, 0.1, angle=60, axis=0)
    sizes = vicinal.grain_stats(chunked(grown, rng))["size"]
    np.testing.assert_array_equal(sizes, vicinal.grain_stats(grown)["size"], strict=True)
    masked = np.ma.masked_greater(image, 200)
    points = vicinal.find_contours(chunked(masked, rng), threshold=99).points
    np.testing.assert_array_equal(points, vicinal.find_contours(masked, threshold=99).points)


def test_a_callback_sees_the_run_at_once(rng):
    labels, seen = vicinal.nucleate((30, 40), 2), []
    found = vicinal.grow(chunked(labels, rng), 3, callback=seen.append)
    assert len(seen) == 3
    assert_same(found, vicinal.grow(labels, 3))


@pytest.mark.parametrize("shape", [(0,), (0, 5), (5, 0), (0, 4, 5), (2, 0, 4, 5)])
def test_empty_arrays(rng, shape):
    a = np.zeros(shape, np.float32)
    check(rng, vicinal.focal, a, "mean", circle(2), border="wrap")
    check(rng, vicinal.sobel, a)
    check(rng, vicinal.envelope, a, taps=5)
    check(rng, vicinal.demodulate, a, 1, 4, decimation=2)
    check(rng, vicinal.apply, a, NOISY_RULE, 2)


def test_masked_chunks_in_an_array_that_does_not_declare_them(rng):
    a = np.ma.masked_less(rng.random((12, 12)), 0.1)
    a.mask[:6] = False
    lazy = da.from_array(a, 6, asarray=False).map_blocks(
        lambda chunk: chunk if chunk.mask.any() else chunk.data, meta=np.empty((0, 0))
    )
    found = np.ma.filled(vicinal.focal(lazy, "sum", circle(2)).compute(), np.nan)
    np.testing.assert_array_equal(found, vicinal.focal(a, "sum", circle(2)).filled())


def unreadable(shape=(20, 20), dtype="float32"):
    def fail(chunk):
        raise AssertionError("a chunk was computed")

    return da.zeros(shape, chunks=5).map_blocks(fail, meta=np.empty((0,) * len(shape), dtype))


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda a: vicinal.habitat(a, -1, 3), ValueError, "radius"),
        (lambda a: vicinal.habitat(a, "5km", 3), ValueError, "cell_size"),
        (lambda a: vicinal.habitat(a, 1, "half"), ValueError, "threshold"),
        (lambda a: vicinal.habitat(a, 1, 3, device="tpu"), ValueError, "device"),
        (lambda a: vicinal.habitat(a, 1, 3, threads=0), ValueError, "threads"),
        (lambda a: vicinal.habitat(a, 1, 3, out=np.empty((20, 20), "u1")), ValueError, "out"),
        (lambda a: vicinal.habitat(a, 1, 3, progress=print), ValueError, "progress"),
        (lambda a: vicinal.habitat(a, "9km", 3, latitude=-80, cell_size=1), ValueError, "row 19"),
        (lambda a: vicinal.habitat(a[a[:, 0] > 0], 1, 3), ValueError, "unknown size"),
        (lambda a: vicinal.habitat(a.astype("complex64"), 1, 3), TypeError, "complex64"),
        (lambda a: vicinal.habitat(a.sum(), 1, 3), ValueError, "at least one axis"),
        (lambda a: vicinal.focal(a, "mode", circle(1)), ValueError, "stat"),
        (lambda a: vicinal.focal(a, [], circle(1)), ValueError, "stat"),
        (lambda a: vicinal.focal(a, "max", gaussian(1)), ValueError, "weights"),
        (lambda a: vicinal.focal(a, "sum", circle(1), border="none"), ValueError, "border"),
        (lambda a: vicinal.focal(a, "count", circle(20), dtype="c8"), TypeError, "dtype"),
        (lambda a: vicinal.sobel(a.reshape(20, 5, 4)), ValueError, "channel_axis"),
        (lambda a: vicinal.sobel(a, kernel="roberts"), ValueError, "kernel"),
        (lambda a: vicinal.canny(a, 1, 2, sigma=-1), ValueError, "sigma"),
        (lambda a: vicinal.hilbert(a, taps=4), ValueError, "taps"),
        (lambda a: vicinal.hilbert(a, taps="5"), TypeError, "taps"),
        (lambda a: vicinal.envelope(a, axis=2), ValueError, "axis"),
        (lambda a: vicinal.demodulate(a, 1, 4, decimation=0), ValueError, "decimation"),
        (lambda a: vicinal.bmode(a, gain=[1, 2]), ValueError, "gain"),
        (lambda a: vicinal.grow(a.astype("u4"), rule="last"), ValueError, "rule"),
        (lambda a: vicinal.apply(a, "return at(0, 0) +;", 0), ValueError, "line 1"),
        (lambda a: vicinal.apply(a, "return nothing;", (0, 1)), ValueError, "nothing"),
        (lambda a: vicinal.apply(a, "return 1;", 1.5), TypeError, "radius"),
        (lambda a: vicinal.apply({"a": a, "b": a[1:]}, "return 1;", 1), ValueError, "b must"),
    ],
)
def test_bad_use_is_refused_when_the_graph_is_built(call, kind, words):
    with pytest.raises(kind, match=words):
        call(unreadable())


def test_building_a_graph_computes_nothing_and_needs_no_gpu():
    a = unreadable(dtype="int32")
    results = [
        vicinal.habitat(a=a, radius=3, threshold=1, device="cuda"),
        vicinal.bmode(a),
        vicinal.canny(a, 1, 2),
        vicinal.apply(a, "return 6 / at(0, 0);", 0),
    ]
    for result in results:
        with pytest.raises(AssertionError, match="a chunk was computed"):
            result.compute()


def test_graphs_pickle_and_are_named_by_their_arguments(rng):
    a = rng.integers(0, 4, (20, 20))
    lazy, classes = da.from_array(a, 7), [1, 2]
    calls = [(circle(2), classes), (circle(2), iter(classes)), (circle(3), classes), (circle(2), 1)]
    found = [vicinal.focal(lazy, "fraction", w, classes=listed) for w, listed in calls]
    classes.append(3)
    assert found[0].name == found[1].name
    assert len({result.name for result in found}) == 3
    expected = vicinal.focal(a, "fraction", circle(2), classes=[1, 2])
    assert_same(pickle.loads(pickle.dumps(found[0])), expected)


def test_a_chunk_reads_only_its_neighbors(rng):
    a, read = rng.random((50, 50)), []

    def note(chunk, block_id=None):
        read.append(block_id)
        return chunk

    lazy = da.from_array(a, 10).map_blocks(note, meta=a[:0, :0])
    found = vicinal.focal(lazy, "max", circle(3), wrap_x=True)
    assert_same(found[:10, :10], vicinal.focal(a, "max", circle(3), wrap_x=True)[:10, :10])
    assert sorted(read) == [(row, col) for row in (0, 1) for col in (0, 1, 4)]
