"""Polygons by label, against rasterio and Shapely, and tracing by class and by object."""

import collections
import pickle

import numpy as np
import pytest
from scipy import ndimage

import vicinal


def patches(seed, shape=(40, 70), classes=4):
    rng = np.random.default_rng(seed)
    smooth = ndimage.gaussian_filter(rng.random(shape), seed % 3 * 0.6)
    return np.searchsorted(np.quantile(smooth, np.arange(1, classes) / classes), smooth).astype(
        "u1"
    )


def features_of(c):
    """Each feature's value and geometry, from the batch's own arrays."""
    shapely = pytest.importorskip("shapely")
    rings, parts = list(c), collections.defaultdict(list)
    holes = collections.defaultdict(list)
    is_hole = c.signed_area < 0
    for i in np.flatnonzero(is_hole):
        holes[c.parent[i]].append(rings[i])
    for i in np.flatnonzero(~is_hole):
        parts[c.feature[i]].append(shapely.Polygon(rings[i], holes[i]))
    return [shapely.MultiPolygon(parts[key]) for key in sorted(parts)]


def values_of(c):
    return c.value[np.unique(c.feature, return_index=True)[1]]


def drawn(geometries, shape):
    features = pytest.importorskip("rasterio.features")
    numbered = ((geometry, n + 1) for n, geometry in enumerate(geometries))
    return features.rasterize(numbered, shape, dtype="uint32")


def test_a_square_with_a_hole_beside_a_neighbor(device):
    a = np.array([[1, 1, 1, 2], [1, 0, 1, 3], [1, 1, 1, 3]], np.int16)
    c = vicinal.polygonize(a, background=0, device=device)
    assert [ring.tolist() for ring in c] == [
        [[0, 0], [0, 3], [3, 3], [3, 1], [3, 0]],
        [[1, 1], [2, 1], [2, 2], [1, 2]],
        [[3, 0], [3, 1], [4, 1], [4, 0]],
        [[3, 1], [3, 3], [4, 3], [4, 1]],
    ]
    assert (c.value.tolist(), c.value.dtype) == ([1, 1, 2, 3], np.int16)
    assert (c.parent.tolist(), c.feature.tolist()) == ([-1, 0, -1, -1], [0, 0, 1, 2])
    assert c.signed_area.tolist() == [9, -1, 1, 2]


@pytest.mark.parametrize("ways", [4, 8])
def test_features_are_valid_and_are_the_labels(device, ways):
    shapely = pytest.importorskip("shapely")
    for seed in range(3):
        a = patches(seed)
        c = vicinal.polygonize(a, connectivity=ways, device=device)
        geometries = features_of(c)
        labels = vicinal.label(a, connectivity=ways, background=None, device="cpu")
        assert shapely.is_valid(geometries).all()
        assert np.array_equal(drawn(geometries, a.shape), labels)
        assert np.array_equal(values_of(c)[labels - 1], a)
        assert shapely.coverage_is_valid(geometries)


def test_real_land_cover_has_the_regions_of_rasterio(data, rasterio):
    shapely = pytest.importorskip("shapely")
    from rasterio import features

    with rasterio.open(data / "rasters/nlcd_2016_frederick_md.tif") as file:
        a = file.read(1)[:300, :300]
    c = vicinal.polygonize(a, verify=True)

    def plain(geometry):
        return shapely.normalize(shapely.simplify(shapely.normalize(geometry), 0)).wkb

    ours = [
        (plain(g.geoms[0]), value) for g, value in zip(features_of(c), values_of(c), strict=True)
    ]
    theirs = [(plain(shapely.geometry.shape(g)), value) for g, value in features.shapes(a)]
    assert sorted(ours) == sorted(theirs)


def test_missing_cells_and_other_classes_get_no_polygons(device):
    a = patches(4).astype(np.float32)
    a[5:9, 7:30], a[20, 20] = np.nan, -0.0
    masked = np.ma.masked_array(a, np.indices(a.shape)[1] > 60)
    for options, wanted in (
        ({"nodata": 3}, (0, 1, 2)),
        ({"classes": "1-2"}, (1, 2)),
        ({"background": 0}, (1, 2, 3)),
    ):
        c = vicinal.polygonize(masked, device=device, **options)
        assert set(c.value) == set(wanted)
        for value in wanted:
            assert c.signed_area[c.value == value].sum() == (masked == value).sum()


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint16", "int64", "uint64", "float64"])
def test_values_keep_their_type(dtype):
    top = True if dtype == "bool" else 0.1 if dtype == "float64" else np.iinfo(dtype).max
    c = vicinal.polygonize(np.array([[0, top]], dtype))
    assert (c.value.dtype, c.value.tolist()) == (dtype, [0, top])


def test_layers_are_traced_alone_and_features_count_on(device):
    stack = np.stack([patches(seed, (9, 11)) for seed in range(4)])
    c = vicinal.polygonize(stack.reshape(2, 2, 9, 11), connectivity=8, device=device)
    before = 0
    for layer, a in enumerate(stack):
        own, alone = c[c.layer == layer], vicinal.polygonize(a, connectivity=8)
        assert own == alone
        assert np.array_equal(own.feature, alone.feature + before)
        assert np.array_equal(own.parent, alone.parent)
        before = own.feature.max() + 1


@pytest.mark.parametrize("shape", [(1, 1), (1, 2100), (2100, 1), (130, 1030), (0, 5)])
def test_long_rings_cross_stretches(tuned, shape):
    y, x = np.indices(shape)
    a = (x + 3 * y) // 150 % 3 + 3 * (np.hypot(x % 300 - 150, y - 65) < 40)
    c = vicinal.polygonize(a, device=tuned, verify=True)
    assert c.signed_area.sum() == a.size


def test_values_and_features_stay_with_their_rings():
    c = vicinal.polygonize(patches(1))
    for made in (
        vicinal.simplify(c, 1.5),
        vicinal.evolve(c, points=6),
        pickle.loads(pickle.dumps(c)),
    ):
        assert np.array_equal(made.value, c.value)
        assert np.array_equal(made.feature, c.feature)
    assert set(c[c.value == 2].value) == {2}


def test_polygons_keep_their_topology_by_default():
    shapely = pytest.importorskip("shapely", "2.1")
    c = vicinal.polygonize(patches(2))
    for made in (vicinal.simplify(c, 1.5), vicinal.evolve(c[:], points=5)):
        assert len(made.points) < len(c.points)
        assert shapely.is_valid(features_of(made)).all()
        assert shapely.coverage_is_valid(features_of(made))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda a: vicinal.polygonize(a, connectivity=6), "connectivity must be 4 or 8"),
        (lambda a: vicinal.polygonize(a, classes=[1], background=0), "leave out background"),
        (lambda a: vicinal.polygonize(a, classes=[300]), "300"),
        (lambda a: vicinal.polygonize(np.dstack([a] * 3)), "channel_axis"),
        (lambda a: vicinal.find_contours(a, classes=[1], threshold=2), "either threshold or"),
        (lambda a: vicinal.find_contours(a, connectivity=4), "pixels join 8 ways"),
    ],
)
def test_refusals_name_the_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call(patches(0))


@pytest.mark.parametrize("outline", ["pixels", "cells"])
@pytest.mark.parametrize("mode", ["tree", "external"])
def test_tracing_classes_is_tracing_their_mask(device, outline, mode):
    a, options = patches(0), {"outline": outline, "mode": mode, "device": device}
    for invert in (False, True):
        c = vicinal.find_contours(a, classes=[1, 3], invert=invert, nodata=2, **options)
        expected = vicinal.find_contours(np.isin(a, [0] if invert else [1, 3]), **options)
        assert c == expected
        assert np.array_equal(c.parent, expected.parent)


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int64", "float32"])
def test_objects_have_the_foreground_of_any_threshold(dtype):
    a = (patches(3, classes=6).astype(int) - 3).astype(dtype)
    for threshold in (-200, -3, -1.5, -1, -0.0, 0.5, 2, 254, 255, np.inf, -np.inf):
        options = {"threshold": threshold, "outline": "cells"}
        assert vicinal.find_contours(a, connectivity=8, **options) == vicinal.find_contours(
            a, **options
        )


def test_cells_that_join_8_ways_are_the_objects_of_opencv(device):
    cv2, shapely = pytest.importorskip("cv2"), pytest.importorskip("shapely")
    for seed in range(3):
        mask = patches(seed, classes=5) > 2
        options = {"outline": "cells", "connectivity": 8, "device": device}
        whole = features_of(vicinal.find_contours(mask, **options))
        assert shapely.is_valid(whole).all()
        assert np.array_equal(drawn(whole, mask.shape), ndimage.label(mask, np.ones((3, 3)))[0])
        filled = features_of(vicinal.find_contours(mask, mode="external", **options))
        theirs, _ = cv2.findContours(mask.view("u1"), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
        assert len(filled) == len(theirs)
        assert np.array_equal(drawn(filled, mask.shape) > 0, ndimage.binary_fill_holes(mask))
