"""Simplifying and evolving with keep_topology, judged by Shapely."""

import itertools

import numpy as np
import pytest

import vicinal
from vicinal import Contours

shapely = pytest.importorskip("shapely", "2.1")
features = pytest.importorskip("rasterio.features")

FREDERICK, ZION = "rasters/nlcd_2016_frederick_md.tif", "rasters/nlcd2011.tif"
WAYS = [{"tolerance": t} for t in (0, 0.6, 1.5, 4, 1000)] + [{"points": 12}, {"relevance": 0.02}]


def thin(c, way, **options):
    function = vicinal.simplify if "tolerance" in way else vicinal.evolve
    return function(c, **way, **{"keep_topology": True} | options)


def owners(c):
    return np.repeat(np.arange(len(c)), c.counts)


def rings_of(c):
    return shapely.linearrings(c.points, indices=owners(c))


def lines_of(c):
    return shapely.linestrings(c.points, indices=owners(c))


def batch_of(polygons):
    """Their rings, each with its closing point, and the polygon of each ring."""
    _, points, (offsets, firsts) = shapely.to_ragged_array(polygons)
    return Contours(points, offsets), np.repeat(np.arange(len(polygons)), np.diff(firsts))


def regions(cells, mask=None):
    """GDAL's polygons, which have no vertex where a neighbor's border ends on their edge."""
    return np.array([shapely.geometry.shape(s) for s, _ in features.shapes(cells, mask)])


def coverage(cells, mask=None):
    """The same with a vertex at each junction, in int32."""
    c, polygon = batch_of(shapely.segmentize(regions(cells, mask), 1))
    c = Contours(np.rint(c.points).astype(np.int32), c.offsets)
    c = vicinal.simplify(c, keep_topology=True)
    return Contours(c.points, c.offsets), polygon


def random_map(seed, side=24):
    rng = np.random.default_rng(seed)
    grain = int(rng.integers(1, 6))
    cells = np.kron(rng.integers(0, rng.integers(2, 5), (side, side)), np.ones((grain, grain)))
    cells = np.array([np.roll(row, rng.integers(2) + y // 3) for y, row in enumerate(cells)])
    return np.where(rng.random(cells.shape) < 0.03, 1, cells)[:side, :side].astype(np.uint8)


def check_points(before, after, way):
    own = owners(after)
    assert np.array_equal(after.points, before.points[before.offsets[own] + after.index])
    if "tolerance" in way:
        points = shapely.points(before.points)
        distances = shapely.distance(points, rings_of(after)[owners(before)])
        assert distances.max() <= way["tolerance"] * (1 + 1e-9)
        assert thin(after, way) == after


def gaps(polygons):
    """The parts and holes of their union."""
    parts = shapely.get_parts(shapely.union_all(polygons))
    return len(parts), shapely.get_num_interior_rings(parts).sum()


def check_coverage(c, polygon, way, **options):
    after = thin(c, way, **options)
    polygons = shapely.polygons(rings_of(after), indices=polygon)
    assert shapely.is_valid(polygons).all()
    assert shapely.coverage_is_valid(polygons)
    assert np.array_equal(np.sign(after.signed_area), np.sign(c.signed_area))
    check_points(c, after, way)
    return after, polygons


def check_filled(polygons):
    whole = shapely.coverage_union_all(polygons)
    assert whole.geom_type == "Polygon"
    assert not whole.interiors


@pytest.fixture(scope="module", params=[(FREDERICK, 100, 110), (ZION, 600, 90)], ids=str)
def land_cover(request, data):
    import rasterio

    name, start, side = request.param
    with rasterio.open(data / name) as source:
        return coverage(source.read(1)[start : start + side, start : start + side])


@pytest.mark.parametrize("way", WAYS, ids=str)
def test_land_cover_stays_a_coverage(land_cover, way):
    after, polygons = check_coverage(*land_cover, way)
    check_filled(polygons)
    assert way == {"tolerance": 0} or len(after.points) < len(land_cover[0].points)


@pytest.mark.parametrize("way", [{"tolerance": 1.5}, {"points": 12}], ids=str)
def test_the_forest_of_frederick(data, rasterio, way):
    with rasterio.open(data / FREDERICK) as source:
        forest = np.isin(source.read(1), [41, 42, 43]).view(np.uint8)
    c, polygon = coverage(forest)
    after = thin(c, way)
    polygons = shapely.polygons(rings_of(after), indices=polygon)
    assert shapely.is_valid(polygons).all()
    check_filled(polygons)
    assert len(after.points) < 0.7 * len(c.points)


@pytest.mark.parametrize("seed", range(12))
def test_random_maps_stay_coverages(seed):
    cells = random_map(seed)
    c, polygon = coverage(cells, cells > 0 if seed % 3 == 0 else None)
    if seed % 2:  # in map coordinates, with the other winding, and with repeated points
        turned = np.array([[0.3, 0.01], [0.02, -0.3]])
        c = Contours(np.repeat(c.points @ turned + 4e6, 2, axis=0), 2 * c.offsets)
    before = shapely.polygons(rings_of(c), indices=polygon)
    for way in WAYS[seed % 2 :: 2]:
        _, polygons = check_coverage(c, polygon, way, verify=True)
        assert gaps(polygons) == gaps(before)


@pytest.mark.parametrize("seed", range(6))
def test_borders_stay_shared_without_shared_vertices(seed):
    before = regions(random_map(seed))
    c, polygon = batch_of(before)
    for way in WAYS[2::2]:
        after = thin(c, way, verify=True)
        polygons = shapely.polygons(rings_of(after), indices=polygon)
        assert shapely.is_valid(polygons).all()
        assert gaps(polygons) == (1, 0)
        assert shapely.area(polygons).sum() == shapely.union_all(polygons).area
        check_points(c, after, way)


def test_a_touch_within_an_edge_pins_only_that_edge():
    arc = [(x, 10 + 0.01 * (x % 2)) for x in range(20, -1, -1)]
    c = Contours.from_list(
        [[(0, 0), (8, -0.5), (12, -0.5), (20, 0), *arc], [(10, -0.5), (9, 3), (11, 3)]]
    )
    assert thin(c, {"tolerance": 1}).index.tolist() == [0, 1, 2, 3, 4, 24, 0, 1, 2]


@pytest.mark.parametrize("seed", range(8))
def test_shapes_that_touch_anywhere_keep_their_relations(seed):
    rng = np.random.default_rng(seed)
    before = []
    for corner in rng.integers(0, 9, (400, 2)):
        shape = shapely.Polygon(corner + rng.integers(0, 6, (rng.integers(3, 7), 2)))
        if shape.is_valid and not shapely.relate_pattern(shape, before, "T********").any():
            before.append(shape)
    c, _ = batch_of(before)
    for way in ({"tolerance": 9}, {"points": 3}):
        after = shapely.polygons(rings_of(thin(c, way, verify=True)))
        assert shapely.is_valid(after).all()
        assert np.array_equal(*(shapely.relate(np.c_[p], p) for p in (before, after)))


def test_an_arc_does_not_come_to_lie_within_an_edge():
    arch = [(2, 0), (5, 1), (8, 0), (5, 9)]
    c = Contours.from_list([[(0, 0), (10, 0), (5, -9)], arch])
    assert thin(c, {"tolerance": 2}) == thin(c, {"points": 3}) == c


@pytest.mark.parametrize("way", WAYS[2:], ids=str)
def test_lines_do_not_come_to_meet(way):
    x = np.arange(200.0)
    wave = 6 * np.sin(x / 7) + np.random.default_rng(1).random(200)
    lines = [np.c_[x[k:], wave[k:] + 0.3 * k] for k in range(12)]
    island = [(11, 4), (12, 4), (12, 5), (11.5, 5.1), (11, 5)]
    c = Contours.from_list([*lines, island], closed=[False] * 12 + [True])
    after = thin(c, way, verify=True)
    found = lines_of(after)
    assert shapely.is_simple(found).all()
    assert after.counts[-1] >= 3
    assert shapely.intersects(found[:, None], found).sum() == len(c)
    assert shapely.Polygon([(0, -50), *after[0], (199, -50)]).contains(shapely.Polygon(after[12]))
    assert np.array_equal(after.index[after.offsets[1:-1] - 1], c.counts[:-1] - 1)
    assert len(after.points) < len(c.points) / 3


def test_overlapping_and_invalid_input_harms_no_valid_polygon():
    rng = np.random.default_rng(2)
    walks = shapely.linestrings(rng.normal(size=(30, 25, 2)).cumsum(axis=1))
    c, polygon = batch_of(shapely.buffer(walks, 0.3, quad_segs=2))
    scribbles = list(rng.integers(-4, 4, (6, 30, 2)))
    both = Contours.from_list([*c, *scribbles, c[0], c[0][::-1], [], [(0, 0)], [(1, 1)] * 3])
    for way in WAYS[1:]:
        after = thin(both, way)
        assert shapely.is_valid(shapely.polygons(rings_of(after[: len(c)]), indices=polygon)).all()
        assert {*map(tuple, after[0])} == {*map(tuple, after[-4])} == {*map(tuple, after[-5])}


def test_a_lone_convex_ring_is_thinned_as_without_topology():
    angles = np.sort(np.random.default_rng(3).random(300)) * 2 * np.pi
    c = Contours.from_list([np.c_[90 * np.cos(angles), 50 * np.sin(angles)]])
    for way in WAYS:
        if way != {"tolerance": 1000}:
            assert thin(c, way) == thin(c, way, keep_topology=False)
    assert thin(c, {"tolerance": 1000}).counts.tolist() == [3]


def test_layers_are_independent():
    images = np.stack([random_map(seed) == 1 for seed in range(3)])
    c = vicinal.find_contours(images, outline="cells", approx="none")
    mixed = np.random.default_rng(4).permutation(len(c))
    after = thin(c[mixed], {"tolerance": 3}, verify=True)
    for layer in range(3):
        own = c.layer[mixed] == layer
        assert after[own] == thin(c[mixed][own], {"tolerance": 3})


def test_the_other_options():
    left = [(0, 0), (2, 0), (2, 1), (2, 2), (2, 3), (1, 3), (1, 5), (1, 3), (0, 3), (0, 1), (0, 0)]
    c = Contours.from_list([left, [(2, 0), (4, 0), (2, 2), (2, 1)]])

    def kept(**options):
        after = thin(c, {"tolerance": 0}, verify=True, **options)
        return [part.tolist() for part in np.split(after.index, after.offsets[1:-1])]

    assert kept() == [[0, 1, 3, 4, 5, 6, 7, 8], [0, 1, 2]]
    assert kept(spikes="drop") == [[0, 1, 3, 4, 8], [0, 1, 2]]
    assert kept(min_points=4) == [[0, 1, 2, 3, 4, 5, 6, 7, 8], [0, 1, 2, 3]]
    assert kept(keep_ends=True) == [[0, 1, 2, 3, 4, 5, 6, 7, 8, 10], [0, 1, 2, 3]]


def test_deep_splits_keep_the_tolerance_and_repeat():
    steps = np.arange(3000)
    stairs = np.c_[(steps + 1) // 2, steps // 2]
    c = Contours.from_list([np.r_[stairs, stairs[::-1] + np.array([0, 2])]])
    for way in ({"tolerance": 0.5}, {"tolerance": 0.7}):
        after = thin(c, way)
        assert shapely.is_simple(rings_of(after)).all()
        assert thin(after, way) == after
        assert shapely.dwithin(shapely.points(c.points[::13]), rings_of(after), 0.7).all()


def test_threads_do_not_change_the_result():
    c = vicinal.find_contours(np.random.default_rng(5).random((300, 300)) < 0.55, outline="cells")
    for way, threads in itertools.product(WAYS[3:6], (2, 5)):
        assert thin(c, way, threads=threads) == thin(c, way, threads=1)


def test_the_work_runs_on_the_host_for_any_device(device):
    c, _ = coverage(random_map(1))
    assert thin(c, {"tolerance": 2}, device=device) == thin(c, {"tolerance": 2}, device="cpu")


@pytest.mark.parametrize("parts", [[], [[]], [[(1, 2)]], [[(1, 2), (3, 4)]]], ids=str)
def test_batches_with_nothing_to_drop(parts):
    for way, closed in itertools.product(WAYS, (False, True)):
        c = Contours.from_list(parts, closed)
        assert thin(c, way, verify=True) == c
