"""Labels, filled holes and the sieve, against scikit-image, SciPy and GDAL."""

import numpy as np
import pytest
from scipy import ndimage, sparse

import vicinal

FOREST = [41, 42, 43]
WAYS = {2: (4, 8), 3: (6, 18, 26)}


def spiral(side):
    cells = np.zeros((side, side), bool)
    y, x, dy, dx = 0, 0, 0, 1
    for length in [side - 1, *(n for n in range(side - 1, 0, -2) for _ in range(2))]:
        for _ in range(length):
            cells[y, x] = True
            y, x = y + dy, x + dx
        dy, dx = dx, -dy
    return cells


def comb(side):
    cells = np.zeros((side, side), bool)
    cells[:, ::2] = cells[-1] = True
    return cells


SHAPES = {
    "spiral": spiral,
    "comb": comb,
    "comb on its side": lambda side: comb(side).T,
    "checkerboard": lambda side: np.indices((side, side)).sum(0) % 2 == 0,
    "full": lambda side: np.ones((side, side), bool),
    "empty": lambda side: np.zeros((side, side), bool),
    "noise": lambda side: np.random.default_rng(1).random((side, side)) < 0.5,
}


def structure(axes, connectivity):
    return ndimage.generate_binary_structure(axes, WAYS[axes].index(connectivity) + 1)


def classes_map(seed, shape, count=4):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).random(shape), 1)
    return (noise.argsort(None).argsort().reshape(shape) * count // noise.size).astype(np.uint8)


def joined_labels(cells, rank, wraps):
    """By SciPy's components of the graph of cells, renumbered by their first cells."""
    index = np.arange(cells.size).reshape(cells.shape)
    padded = index
    for axis, is_joined in enumerate(wraps):
        width = [(int(n == axis),) * 2 for n in range(cells.ndim)]
        padded = np.pad(padded, width, "wrap" if is_joined else "edge")
    pairs = []
    for step in np.argwhere(ndimage.generate_binary_structure(cells.ndim, rank)):
        other = padded[tuple(slice(s, s + n) for s, n in zip(step, cells.shape, strict=True))]
        same = cells.ravel()[other] == cells
        pairs.append([index[same], other[same]])
    rows, cols = np.concatenate(pairs, axis=1)
    graph = sparse.coo_array((np.ones(len(rows)), (rows, cols)), (cells.size,) * 2)
    sets = sparse.csgraph.connected_components(graph, directed=False)[1].reshape(cells.shape)
    _, firsts, inverse = np.unique(sets[cells != 0], return_index=True, return_inverse=True)
    labels = np.zeros(cells.shape, int)
    labels[cells != 0] = firsts.argsort().argsort()[inverse] + 1
    return labels


@pytest.mark.parametrize("name", SHAPES)
def test_masks_equal_scipy_s_labels_across_strips(tuned, whole_memory, name):
    mask = SHAPES[name](777)
    for connectivity in WAYS[2]:
        expected = ndimage.label(mask, structure(2, connectivity))[0]
        for cells in (mask, mask * np.uint8(255)):
            found = vicinal.label(cells, connectivity=connectivity, device=tuned, threads=3)
            assert found.dtype == np.uint32
            assert np.array_equal(found, expected)


@pytest.mark.parametrize("shape", [(9000,), (37, 4200), (300, 1), (9, 21, 70), (40, 90, 90)])
def test_values_equal_scikit_image_s_labels(device, whole_memory, shape):
    measure = pytest.importorskip("skimage.measure")
    if device == "reference" and np.prod(shape) > 2e5:
        pytest.skip("too large for the reference")
    cells = classes_map(2, shape)
    for rank, connectivity in enumerate(WAYS.get(len(shape), [None]), 1):
        for dtype, background in [("uint8", 0), ("int16", 2), ("float32", None), ("int64", 0)]:
            expected = measure.label(cells, 9 if background is None else background, False, rank)
            options = {"connectivity": connectivity, "background": background, "device": device}
            assert np.array_equal(vicinal.label(cells.astype(dtype), **options), expected)


@pytest.mark.parametrize("shape", [(30, 70), (1, 9), (2, 2), (6, 7, 8)])
def test_objects_meet_across_joined_edges(device, shape):
    cells = classes_map(3, shape, 3)
    for rank, connectivity in enumerate(WAYS[len(shape)], 1):
        options = {"connectivity": connectivity, "volume": len(shape) == 3, "device": device}
        expected = joined_labels(cells, rank, [True] * len(shape))
        assert np.array_equal(vicinal.label(cells, boundary="periodic", **options), expected)
        expected = joined_labels(cells, rank, [False] * (len(shape) - 1) + [True])
        assert np.array_equal(vicinal.label(cells, wrap_x=True, **options), expected)


def test_classes_join_and_missing_cells_part(device):
    cells = np.array([[1, 2, 9, 2], [0, 0, 0, 3]], np.float32)
    assert vicinal.label(cells, classes="1-2", device=device).tolist() == [[1, 1, 0, 2], [0] * 4]
    cells[0, 1] = np.nan
    found = vicinal.label(cells, background=None, nodata=9, device=device)
    assert found.tolist() == [[1, 0, 0, 2], [3, 3, 3, 4]]
    masked = np.ma.masked_equal([[1, 5, 1]], 5)
    assert vicinal.label(masked, device=device).tolist() == [[1, 0, 2]]


def test_small_objects_go_and_the_rest_are_numbered_again(device):
    mask = classes_map(4, (80, 90)) == 0
    labels = ndimage.label(mask, np.ones((3, 3)))[0]
    expected = ndimage.label(mask & (np.bincount(labels.ravel()) >= 12)[labels], np.ones((3, 3)))[0]
    assert 1 < expected.max() < labels.max()
    assert np.array_equal(vicinal.label(mask, min_size=12, device=device), expected)
    found = vicinal.label(mask, min_size="1.08ha", cell_size=30, device=device)
    assert np.array_equal(found, expected)


def test_three_axes_are_a_volume_unless_they_are_said_to_be_a_batch():
    cells = np.ones((2, 3, 5), bool)
    cells[1, :, 2] = False
    assert vicinal.label(cells).max() == 1
    assert vicinal.label(cells, volume=False).max((1, 2)).tolist() == [1, 2]
    assert vicinal.label(cells[None], volume=True).max() == 1
    assert vicinal.label(np.ones((5, 5, 3)), volume=True).max() == 1


def test_named_axes_are_a_volume_only_along_a_height():
    xarray = pytest.importorskip("xarray")
    cells = np.array([[[1, 1, 1, 1, 1]], [[1, 1, 0, 1, 1]]], np.uint8)
    for first, count in [("z", 1), ("depth", 1), ("time", 2), ("band", 2), ("scenario", 2)]:
        assert vicinal.label(xarray.DataArray(cells, dims=(first, "y", "x"))).max() == count


@pytest.mark.parametrize(
    ("shape", "options", "words"),
    [
        ((5, 5), {"connectivity": 6}, "4 or 8 in a plane"),
        ((5, 5, 5), {"connectivity": 8}, "6, 18 or 26"),
        ((5, 5, 5, 5), {}, "volume=True"),
        ((5, 5, 3), {}, "channel_axis"),
        ((5, 5), {"volume": True}, "three axes"),
        ((5, 5), {"min_size": "5ha"}, "size of a cell"),
        ((5, 5), {"min_size": 900, "cell_size": 30}, "counts cells unless"),
        ((5, 5), {"min_size": "5 furlongs"}, "an area in"),
        ((5, 5), {"min_size": -1}, "0 or more"),
        ((5, 5, 5), {"min_size": "1ha", "cell_size": 1}, "in a volume, count cells"),
        ((5, 5), {"boundary": "frozen"}, "open or periodic"),
    ],
)
def test_what_is_unclear_is_refused(shape, options, words):
    with pytest.raises(ValueError, match=words):
        vicinal.label(np.ones(shape), **options)


@pytest.mark.parametrize("shape", [(300,), (70, 130), (1, 40), (12, 20, 30)])
def test_holes_are_filled_as_by_scipy(device, shape):
    mask = classes_map(5, shape) > 0
    found = vicinal.fill_holes(mask, device=device)
    assert found.dtype == bool
    assert np.array_equal(found, ndimage.binary_fill_holes(mask))
    holes = ndimage.label(found & ~mask)[0]
    small = (np.bincount(holes.ravel()) <= 6)[holes] & (holes > 0)
    assert np.array_equal(vicinal.fill_holes(mask, max_size=6, device=device), mask | small)


def test_missing_cells_stay_missing_in_holes_and_lead_out_of_them(device):
    cells = np.array([[1, 1, 1, 1, 1, 9], [1, 0, 9, 1, 0, 9], [1, 1, 1, 1, 1, 1]], np.uint8)
    found = vicinal.fill_holes(cells, nodata=9, device=device)
    assert found.filled(7)[1].tolist() == [1, 1, 7, 1, 0, 7]


@pytest.mark.parametrize("connectivity", [4, 8])
def test_the_sieve_equals_gdal_s_where_no_sizes_tie(device, connectivity):
    features = pytest.importorskip("rasterio.features")
    rng = np.random.default_rng(6)
    compared = 0
    for _ in range(60):
        coarse = rng.integers(0, 6, (4, 5), dtype=np.uint8)
        cells = coarse.repeat(rng.integers(1, 30, 4), 0).repeat(rng.integers(1, 30, 5), 1)
        regions = vicinal.label(cells, connectivity=connectivity, background=None, nodata=5)
        sizes = np.bincount(regions.ravel())[1:]
        if len(set(sizes)) == len(sizes):
            least = int(np.quantile(sizes, 0.7))
            expected = features.sieve(cells, least, mask=cells != 5, connectivity=connectivity)
            found = vicinal.sieve(cells, least, connectivity=connectivity, nodata=5, device=device)
            assert np.array_equal(np.ma.getdata(found), expected)
            compared += not np.array_equal(expected, cells)
    assert compared > 20


def test_the_sieve_follows_chains_and_leaves_what_reaches_no_large_region(device):
    row = np.array([[1, 2, 2, 3, 3, 3, 4, 4, 4, 4, 0, 5, 6, 6]], np.int16)
    found = vicinal.sieve(row, 4, nodata=0, device=device)
    assert found.dtype == np.int16
    assert found.filled(-1).tolist() == [[4] * 10 + [-1, 5, 6, 6]]
    assert vicinal.sieve([[7, 7, 1, 8, 8]], 2, device=device).tolist() == [[7, 7, 7, 8, 8]]
    masked = vicinal.sieve(np.ma.masked_equal(row, 0), 4, device=device)
    assert masked.filled(-1).tolist() == found.filled(-1).tolist()


def test_the_forest_of_frederick_has_its_patches(tuned, whole_memory, data, pillow):
    cover = np.asarray(pillow.open(data / "rasters/nlcd_2016_frederick_md.tif"))
    for connectivity, count in [(8, 1124), (4, 2220)]:
        found = vicinal.label(cover, classes=FOREST, connectivity=connectivity, device=tuned)
        assert found.max() == count
        expected = ndimage.label(np.isin(cover, FOREST), structure(2, connectivity))[0]
        assert np.array_equal(found, expected)


def test_verify_compares_every_cell():
    vicinal.sieve(classes_map(7, (30, 40)), 5, verify=True)
    assert vicinal.last_call().verified == 1200
