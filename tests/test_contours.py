"""Tracing, against OpenCV, SciPy's labels and Shapely."""

import pickle

import cv2
import numpy as np
import pytest
from scipy import ndimage

import vicinal

MODES = {"tree": cv2.RETR_TREE, "list": cv2.RETR_LIST, "external": cv2.RETR_EXTERNAL}


def opencv(mask, mode):
    """Its unsimplified and simple contours and their parents, in raster order of the starts."""
    mask = np.ascontiguousarray(mask != 0).view(np.uint8)
    whole, hierarchy = cv2.findContours(mask, MODES[mode], cv2.CHAIN_APPROX_NONE)
    simple, _ = cv2.findContours(mask, MODES[mode], cv2.CHAIN_APPROX_SIMPLE)
    order = sorted(range(len(whole)), key=lambda i: whole[i][0, 0, ::-1].tolist())
    place = {old: new for new, old in enumerate(order)} | {-1: -1}
    parents = [place[hierarchy[0, i, 3]] for i in order]
    return [whole[i] for i in order], [simple[i] for i in order], parents


def assert_holds(c, arrays):
    assert c.counts.tolist() == [len(a) for a in arrays]
    if arrays:
        assert np.array_equal(c.points, np.concatenate(arrays).reshape(-1, 2))


def assert_like_opencv(mask, device, mode="tree"):
    whole, simple, parents = opencv(mask, mode)
    every = vicinal.find_contours(mask, approx="none", mode=mode, device=device)
    corners = vicinal.find_contours(mask, mode=mode, device=device)
    assert_holds(every, whole)
    assert_holds(corners, simple)
    assert every.parent.tolist() == corners.parent.tolist() == parents
    pruned = vicinal.simplify(every, device=device)
    assert pruned == corners
    assert np.array_equal(pruned.index, corners.index)
    assert np.array_equal(pruned.parent, corners.parent)


def rings(count):
    distance = np.abs(np.arange(-2 * count + 1, 2 * count))
    return np.maximum.outer(distance, distance) % 2 == 1


def spiral(side):
    mask = np.zeros((side, side), bool)
    for i in range(0, side // 2, 2):
        mask[i, max(i - 2, 0) : side - i] = mask[i : side - i, side - 1 - i] = True
        mask[side - 1 - i, i : side - i] = mask[i + 2 : side - i, i] = True
    return mask


def blobs(seed, side=256, sigma=3):
    noise = np.random.default_rng(seed).standard_normal((side, side))
    return ndimage.gaussian_filter(noise, sigma) > 0.01


SHAPES = {
    "empty": np.zeros((5, 70)),
    "full": np.ones((40, 64)),
    "pixel": np.ones((1, 1)),
    "inner pixel": np.pad([[1]], 63),
    "row": np.ones((1, 200)),
    "column": np.ones((200, 1)),
    "diagonal": np.eye(130),
    "checkerboard": np.indices((67, 129)).sum(0) % 2,
    "cross to the border": np.pad(np.ones((90, 1)), ((0, 0), (64, 63)))
    + (np.arange(90) == 32)[:, None],
    "500 rings": rings(500),
    "spiral": spiral(401),
    "blobs": blobs(0),
}


@pytest.mark.parametrize("name", SHAPES)
@pytest.mark.parametrize("mode", MODES)
def test_shapes_equal_opencv(name, mode, device, whole_memory):
    assert_like_opencv(SHAPES[name], device, mode)


def test_random_masks_of_every_density_equal_opencv(device):
    rng = np.random.default_rng(0)
    for i in range(2100 if device != "cuda" else 700):
        shape = rng.integers(1, 140 if i % 50 == 0 else 14, 2)
        assert_like_opencv(rng.random(shape) < rng.random(), device, list(MODES)[i % 3])


def test_a_spiral_of_a_million_points():
    mask = spiral(1001)
    assert len(vicinal.find_contours(mask, approx="none")[0]) > 1_000_000
    assert_like_opencv(mask, "cpu")


@pytest.mark.parametrize("name", ["camera", "coins", "horse", "text", "cell"])
def test_real_images_equal_opencv(name, data, device):
    image = cv2.imread(str(data / "images" / f"{name}.png"), cv2.IMREAD_GRAYSCALE)
    for threshold in (70, 128):
        assert_like_opencv(image > threshold, device)
        expected = vicinal.find_contours(image > threshold)
        assert vicinal.find_contours(image, threshold=threshold, device=device) == expected


def test_three_by_three(device):
    c = vicinal.find_contours(np.ones((3, 3)), device=device)
    assert c[0].tolist() == [[0, 0], [0, 2], [2, 2], [2, 0]]
    assert c.points.dtype == np.int32
    assert c.index.tolist() == [0, 2, 4, 6]
    assert (c.left.tolist(), c.right.tolist()) == ([3, 0, 1, 2], [1, 2, 3, 0])
    assert (c.area[0], c.perimeter[0], c.bbox[0].tolist()) == (4, 8, [0, 0, 2, 2])
    cells = vicinal.find_contours(np.ones((3, 3)), outline="cells", device=device)
    assert cells[0].tolist() == [[0, 0], [0, 3], [3, 3], [3, 0]]


def assert_cells_are_patches(mask, device):
    c = vicinal.find_contours(mask, outline="cells", device=device)
    every = vicinal.find_contours(mask, outline="cells", approx="none", device=device)
    pruned = vicinal.simplify(every)
    assert pruned == c
    assert np.array_equal(pruned.index, c.index)
    labels, count = ndimage.label(mask)
    is_outer = c.signed_area > 0
    assert is_outer.sum() == count
    assert (is_outer == ((c.parent < 0) | ~is_outer[c.parent])).all()
    owners = np.where(is_outer, np.arange(len(c)), c.parent)
    areas = np.bincount(owners, c.signed_area, len(c))[is_outer]
    assert np.array_equal(areas, np.bincount(labels.ravel())[1:])
    assert all(len(np.unique(ring, axis=0)) == len(ring) for ring in every)
    return c, is_outer


def test_cells_give_a_ring_for_each_patch_and_hole(device):
    rng = np.random.default_rng(1)
    for i in range(150):
        assert_cells_are_patches(
            rng.random(rng.integers(1, 100 if i % 30 == 0 else 12, 2)) < 0.65, device
        )
    assert_cells_are_patches(rings(20), device)


def test_forest_patches_are_valid_polygons(data, rasterio, device):
    shapely = pytest.importorskip("shapely")
    with rasterio.open(data / "rasters/nlcd_2016_frederick_md.tif") as file:
        forest = np.isin(file.read(1), [41, 42, 43])
    c, is_outer = assert_cells_are_patches(forest, device)
    parents = c.parent
    patches = [
        shapely.Polygon(c[i], [c[j] for j in np.flatnonzero(parents == i)])
        for i in np.flatnonzero(is_outer)
    ]
    assert shapely.is_valid(patches).all()
    assert shapely.area(patches).sum() == forest.sum()
    for i in np.flatnonzero(is_outer & (parents >= 0)):
        assert shapely.Polygon(c[parents[i]]).contains(shapely.Polygon(c[i]))


@pytest.mark.parametrize("invert", [False, True])
def test_invalid_cells_are_never_foreground(invert, device):
    cells = np.random.default_rng(2).choice([0, 1, 255], (40, 150)).astype(np.uint8)
    expected = vicinal.find_contours(cells == (not invert))
    options = {"invert": invert, "device": device}
    assert vicinal.find_contours(cells, nodata=255, **options) == expected
    assert vicinal.find_contours(np.ma.masked_equal(cells, 255), **options) == expected
    assert vicinal.find_contours(np.where(cells == 255, np.nan, cells), **options) == expected


@pytest.mark.parametrize(
    "dtype", ["?", "u1", "i1", ">u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8"]
)
def test_thresholds_in_every_type(dtype, device):
    kind = np.dtype(dtype)
    values = [0, 1, 0.1, 100]
    values += [np.iinfo(kind).min, np.iinfo(kind).max] if kind.kind in "iu" else [-np.inf, np.inf]
    image = np.random.default_rng(3).choice(np.array(values, object), (9, 70)).astype(kind)
    for threshold in (-np.inf, -(2.0**63), -129, -128, -0.5, 0, 0.1, 1, 127, 255, 2.0**63, np.inf):
        above = image > threshold if kind.kind == "f" else image.astype(object) > threshold
        for invert in (False, True):
            found = vicinal.find_contours(image, threshold=threshold, invert=invert, device=device)
            assert found == vicinal.find_contours(above.astype(bool) != invert), threshold


def test_a_batch_of_images(device):
    masks = np.random.default_rng(4).random((2, 3, 33, 4)) < 0.6
    with pytest.raises(ValueError, match="channel_axis"):
        vicinal.find_contours(masks)
    c = vicinal.find_contours(masks, channel_axis=None, device=device)
    for layer, mask in enumerate(masks.reshape(6, 33, 4)):
        own, alone = c[c.layer == layer], vicinal.find_contours(mask)
        assert own == alone
        assert np.array_equal(own.parent, alone.parent)


def test_color_becomes_gray():
    image = np.random.default_rng(5).integers(0, 256, (30, 40, 3), np.uint8)
    expected = vicinal.find_contours(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) > 120)
    assert vicinal.find_contours(image, threshold=120, channel_axis=-1) == expected


@pytest.mark.parametrize("shape", [(0, 5), (5, 0), (0, 5, 5), (5, 5)])
def test_nothing_to_trace(shape, device):
    c = vicinal.find_contours(np.zeros(shape), device=device)
    for batch in (
        c,
        vicinal.simplify(c, 1, device=device),
        vicinal.evolve(c, points=3, device=device),
    ):
        assert (len(batch), batch.points.shape, batch.offsets.tolist()) == (0, (0, 2), [0])
        assert batch.left.shape == batch.area.shape == batch.parent.shape == (0,)


def test_contours_pass_to_and_from_opencv():
    mask = blobs(6)
    c = vicinal.find_contours(mask)
    drawn = cv2.drawContours(
        np.zeros(mask.shape, np.uint8), [c[i] for i in range(len(c))], -1, 1, -1
    )
    assert np.array_equal(drawn, mask)
    theirs, _ = cv2.findContours(drawn, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    ours = vicinal.Contours.from_list(theirs)
    assert_holds(ours, list(theirs))
    assert ours.area.tolist() == [cv2.contourArea(a) for a in theirs]
    assert np.allclose(ours.perimeter, [cv2.arcLength(a, True) for a in theirs])
    boxes = np.array([cv2.boundingRect(a) for a in theirs])
    assert np.array_equal(ours.bbox, np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:] - 1]))


def test_choosing_and_pickling():
    c = vicinal.find_contours(rings(3))
    assert c.parent.tolist() == [-1, 0, 1, 2, 3, 4]
    assert c[2:5].parent.tolist() == [-1, 0, 1]
    assert [a.tolist() for a in c[[4, 0]]] == [c[4].tolist(), c[-6].tolist()]
    assert len(c[[]]) == 0
    with pytest.raises(IndexError):
        c[6]
    again = pickle.loads(pickle.dumps(c))
    assert again == c
    assert np.array_equal(again.index, c.index)
    assert np.array_equal(again.parent, c.parent)


def test_verify_and_report(tuned):
    c = vicinal.find_contours(blobs(7), verify=True, device=tuned)
    assert vicinal.last_call()[1::4] == ("trace", len(c.points))
    few = vicinal.evolve(c, points=5, verify=True, device=tuned)
    kernel, verified = vicinal.last_call()[1::4]
    assert (kernel.split("+")[0], verified) == ("evolve", len(few.points))


@pytest.mark.parametrize(
    "options",
    [{"threshold": np.nan}, {"mode": "ccomp"}, {"approx": "tc89"}, {"outline": "edges"}],
)
def test_bad_options_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        vicinal.find_contours(np.ones((3, 3)), **options)
