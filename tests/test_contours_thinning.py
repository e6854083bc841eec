"""Simplifying and evolving, against their definitions in plain Python, and against Shapely."""

import functools
import math
from fractions import Fraction

import numpy as np
import pytest
from test_contours import blobs, spiral

import vicinal
from vicinal import Contours


def turn(a, b, c):
    """The exact cross and dot products of the steps into and out of b."""
    ax, ay, bx, by, cx, cy = (v if isinstance(v, int) else Fraction(v) for v in (*a, *b, *c))
    ux, uy, vx, vy = bx - ax, by - ay, cx - bx, cy - by
    return ux * vy - uy * vx, ux * vx + uy * vy


def pruned(points, has_ends, drops_spikes):
    """The positions that stay."""
    left = list(range(len(points)))

    def next_to_go():
        free = range(has_ends, len(left) - has_ends) if len(left) > 1 else []
        around = {k: [points[left[(k + d) % len(left)]] for d in (-1, 0, 1)] for k in free}
        yield from (k for k in free if k > 0 and around[k][0] == around[k][1])
        yield from (k for k in free[-1:] if around[k][1] == around[k][2])
        turns = {k: turn(*around[k]) for k in free}
        yield from (k for k in free if turns[k][0] == 0 and turns[k][1] > 0)
        if drops_spikes and len(left) > 2:
            yield from (k for k in free if turns[k][0] == 0 and turns[k][1] < 0)

    while (k := next(next_to_go(), None)) is not None:
        del left[k]
    return left


def holds(a, b, c, others):
    side = turn(a, b, c)[0]
    return side != 0 and any(
        p not in (a, c) and all(turn(u, v, p)[0] * side >= 0 for u, v in ((a, b), (b, c), (c, a)))
        for p in others
    )


def evolved(points, closed, count=3, relevance=None, keep_simple=False):
    left = list(range(len(points)))
    edges = zip(points, points[1:] + points[:closed], strict=False)
    most = math.inf if relevance is None else relevance * sum(math.dist(*e) for e in edges)

    def corner(k):
        return [points[left[(k + d) % len(left)]] for d in (-1, 0, 1)]

    def weight(k):
        a, b, c = corner(k)
        ux, uy, vx, vy = b[0] - a[0], b[1] - a[1], c[0] - b[0], c[1] - b[1]
        l1, l2 = math.sqrt(ux * ux + uy * uy), math.sqrt(vx * vx + vy * vy)
        beta = math.atan2(abs(ux * vy - uy * vx), ux * vx + uy * vy)
        return beta * ((l1 * l2) / (l1 + l2)) if l1 + l2 else 0

    def is_free(k):
        return not keep_simple or not holds(*corner(k), (points[i] for i in left if i != left[k]))

    while len(left) > count:
        k = next(
            filter(is_free, sorted(range(not closed, len(left) - (not closed)), key=weight)), -1
        )
        if k < 0 or weight(k) > most:
            break
        del left[k]
    return left


def kept(c):
    return [part.tolist() for part in np.split(c.index, c.offsets[1:-1])]


def assert_is_part_of(c, source):
    """Each point is the one that `index` names, and `left` and `right` are its neighbors."""
    starts, counts = np.repeat(source.offsets[:-1], c.counts), np.repeat(c.counts, c.counts)
    assert np.array_equal(c.points, source.points[starts + c.index])
    at = np.arange(len(c.points)) - np.repeat(c.offsets[:-1], c.counts)
    assert (np.diff(c.index)[at[1:] > 0] > 0).all()
    assert np.array_equal(c.left, (at - 1) % counts if c.closed else at - 1)
    assert np.array_equal(c.right, np.where(at + 1 < counts, at + 1, 0 if c.closed else -1))


def scribbles(seed, count=400, longest=14):
    """Short walks on a small grid, which are full of repeats, lines and spikes."""
    rng = np.random.default_rng(seed)
    walks = [rng.integers(-1, 2, (rng.integers(longest), 2)).cumsum(0) for _ in range(count)]
    return [np.vstack([w, w[::-1]]) if i % 4 == 0 else w for i, w in enumerate(walks)]


@pytest.mark.parametrize("spikes", ["keep", "drop"])
@pytest.mark.parametrize(("closed", "keep_ends"), [(True, False), (True, True), (False, False)])
@pytest.mark.parametrize("scale", [1, 0.1])
def test_pruning_follows_its_definition(scale, closed, keep_ends, spikes, device):
    arrays = [a * scale for a in scribbles(0, 400 if scale == 1 else 40)]
    c = Contours.from_list(arrays, closed)
    options = {"keep_ends": keep_ends, "spikes": spikes, "device": device}
    found = vicinal.simplify(c, **options)
    has_ends = keep_ends or not closed
    assert kept(found) == [pruned(a.tolist(), has_ends, spikes == "drop") for a in arrays]
    assert_is_part_of(found, c)


@pytest.mark.parametrize("tolerance", [0, 0.5, 1.5])
@pytest.mark.parametrize("spikes", ["keep", "drop"])
@pytest.mark.parametrize("closed", [True, False])
def test_simplifying_twice_changes_nothing(tolerance, spikes, closed, device):
    options = {"spikes": spikes, "min_points": 4, "device": device}
    c = Contours.from_list(scribbles(1, 2000, 40), closed)
    once = vicinal.simplify(c, tolerance, **options)
    twice = vicinal.simplify(once, tolerance, **options)
    assert once == twice
    assert np.array_equal(once.index, twice.index)
    assert np.array_equal(once.counts[c.counts <= 4], c.counts[c.counts <= 4])
    assert len(once.points) < len(c.points)


def test_small_cases(device):
    def simplified(points, tolerance=0, closed=True, **options):
        c = Contours.from_list([points], closed)
        return vicinal.simplify(c, tolerance, device=device, **options)

    square = np.roll(vicinal.find_contours(np.ones((5, 5)), approx="none")[0], -2, axis=0)
    assert simplified(square).counts == simplified(square, 0.5).counts == [4]
    assert simplified(square, keep_ends=True).index.tolist() == [0, 2, 6, 10, 14, 15]
    assert simplified(square, min_points=16).counts == [16]
    assert simplified(square, min_points=15).counts == [4]
    assert simplified([(0, 0), (1, 1), (1, 1), (2, 2), (2, 0)]).index.tolist() == [0, 3, 4]
    assert simplified([(0, 0), (10, 0), (5, 0)], 1, closed=False).counts == [3]
    assert simplified([(0, 0), (5, 1), (10, 0)], 1, closed=False).counts == [2]
    assert simplified([(7, 7)] * 1000).counts == [1]
    assert simplified([(0, 0), (3, 0), (1, 0), (2, 0)], spikes="drop").counts == [2]
    diagonal = Contours.from_list([[(0, 0), (1, 1), (4, 4), (4, 0), (2, -1)]])
    assert vicinal.evolve(diagonal, relevance=0, device=device).index.tolist() == [0, 2, 3, 4]


LOW, HIGH = -(2**31), 2**31 - 1


@pytest.mark.parametrize(
    ("points", "count"),
    [
        ([(LOW, LOW), (0, 0), (HIGH, HIGH)], 2),
        ([(LOW, LOW), (HIGH - 1, HIGH - 1), (HIGH, HIGH)], 2),
        ([(LOW, LOW + 1), (HIGH - 1, HIGH - 1), (HIGH, HIGH)], 3),
        ([(LOW, HIGH), (0, -1), (HIGH, LOW)], 2),
        ([(LOW, LOW), (0, -1), (HIGH, HIGH - 2)], 3),  # the products differ by 1 in 2^62
        ([(HIGH - 1, 0), (HIGH, 0), (LOW, 0)], 3),  # a step that wraps to 1
        ([(0, 0), (65536, 65536), (65537, 131073)], 3),  # and here by 2^32
        ([(-1.7e308, -1.7e308), (1e308, 1e308), (1.7e308, 1.7e308)], 2),
        ([(-1.7e308, -1.7e308), (5e-324, 5e-324), (1.7e308, 1.7e308)], 2),
        ([(-1.7e308, -1.7e308), (5e-324, 1e-323), (1.7e308, 1.7e308)], 3),
        ([(0, 0), (5e-324, 1e-323), (1e-323, 1.5e-323)], 3),
        ([(0.1, 0.1), (0.7, 0.7), (1e17, 1e17)], 2),
    ],
)
def test_no_coordinate_overflows_the_test(points, count, device):
    assert len(pruned(points, True, False)) == count
    padded = [[points[0]], points, [points[0]]]
    for c in (Contours.from_list(padded, False), Contours.from_list(padded[:2], False)):
        assert vicinal.simplify(c, device=device).counts[1] == count


def test_lines_are_told_exactly_at_any_scale(device):
    rng = np.random.default_rng(2)
    along = np.sort(rng.integers(-9, 10, (3000, 3)) * 2.0 ** rng.integers(-1000, 1000, (3000, 3)))
    lines = along[..., None] * rng.integers(1, 9, (3000, 1, 2))
    lines[::2, 1, 0] = np.nextafter(lines[::2, 1, 0], np.inf)
    found = vicinal.simplify(Contours.from_list(lines, False), device=device)
    assert kept(found) == [pruned(line.tolist(), True, False) for line in lines]
    assert 1000 < (found.counts == 2).sum() < 2000


def distances(points, a, b):
    step = (b - a).astype(float)
    along = np.clip((points - a) @ step / max(step @ step, 1e-300), 0, 1)
    return np.hypot(*(points - a - along[:, None] * step).T)


@pytest.mark.parametrize("closed", [True, False])
def test_dropped_points_lie_within_the_tolerance(closed, device):
    rng = np.random.default_rng(3)
    arrays = [rng.normal(size=(n, 2)).cumsum(0) for n in (1, 2, 3, 20, 257, 258, 259, 3000)]
    arrays += list(vicinal.find_contours(blobs(3, 100), approx="none"))
    c = Contours.from_list(arrays, closed)
    found = vicinal.simplify(c, 1.5, device=device)
    assert_is_part_of(found, c)
    assert len(found.points) < len(c.points) / 3
    for points, stay in zip(c, kept(found), strict=True):
        assert closed or (stay[0], stay[-1]) == (0, len(points) - 1)
        ends = stay[1:] + [stay[0] + len(points)] * closed
        for a, b in zip(stay, ends, strict=False):
            stretch = points[np.arange(a, b + 1) % len(points)]
            assert distances(stretch, stretch[0], stretch[-1]).max() <= 1.5 + 1e-12


def test_open_lines_equal_shapely(device):
    shapely = pytest.importorskip("shapely")
    rng = np.random.default_rng(4)
    lines = [rng.normal(size=(n, 2)).cumsum(0) for n in rng.integers(2, 2000, 30)]
    found = vicinal.simplify(Contours.from_list(lines, False), 2, device=device)
    for ours, line in zip(found, lines, strict=True):
        theirs = shapely.LineString(line).simplify(2, preserve_topology=False)
        assert np.array_equal(ours, theirs.coords)


@pytest.mark.parametrize("scale", [2.0**-400, 2.0**400])
def test_the_scale_does_not_matter(scale, device):
    points = np.random.default_rng(5).normal(size=(300, 2)).cumsum(0)
    c, scaled = (Contours(points * s, [0, 300]) for s in (1, scale))
    assert kept(vicinal.simplify(scaled, scale, device=device)) == kept(vicinal.simplify(c, 1))
    assert kept(vicinal.evolve(scaled, points=9, device=device)) == kept(
        vicinal.evolve(c, points=9)
    )


EVOLVED = [
    *(np.random.default_rng(n).normal(size=(n, 2)).cumsum(0) for n in (3, 4, 5, 31, 33, 65, 90)),
    *vicinal.find_contours(blobs(8, 48, 2), approx="none"),
    *scribbles(6, 30),
]


@functools.cache
def all_evolved(*options):
    return [evolved(a.tolist(), *options) for a in EVOLVED]


@pytest.mark.parametrize("keep_simple", [False, True])
@pytest.mark.parametrize("closed", [True, False])
@pytest.mark.parametrize("stop", [{"points": 7}, {"relevance": 0.01}])
def test_evolution_follows_its_definition(stop, closed, keep_simple, device):
    c = Contours.from_list(EVOLVED, closed)
    found = vicinal.evolve(c, keep_simple=keep_simple, device=device, **stop)
    assert kept(found) == all_evolved(
        closed, stop.get("points", 3), stop.get("relevance"), keep_simple
    )
    assert_is_part_of(found, c)


@pytest.mark.parametrize(
    ("call", "options"),
    [
        (vicinal.simplify, {}),
        (vicinal.simplify, {"spikes": "drop"}),
        (vicinal.simplify, {"tolerance": 1.5}),
        (vicinal.simplify, {"tolerance": 1.5, "keep_ends": True}),
        (vicinal.evolve, {"relevance": 0.01}),
        (vicinal.evolve, {"points": 5, "keep_simple": True}),
    ],
)
def test_open_and_closed_contours_share_a_batch(call, options, device):
    arrays = [*scribbles(10, 100, 30), *scribbles(11, 4, 3000)]
    closed = np.random.default_rng(12).random(len(arrays)) < 0.5
    found = call(Contours.from_list(arrays, closed), device=device, **options)
    assert np.array_equal(found.closed, closed)
    for kind in (False, True):
        alike = call(Contours.from_list(arrays, kind)[closed == kind], **options)
        points = np.repeat(closed == kind, found.counts)
        for name in ("index", "left", "right"):
            assert np.array_equal(getattr(found, name)[points], getattr(alike, name))
        for name in ("perimeter", "signed_area"):
            assert np.array_equal(getattr(found, name)[closed == kind], getattr(alike, name))


def test_keep_simple_leaves_no_blob_crossing_itself(device):
    shapely = pytest.importorskip("shapely")

    def are_simple(c):
        return np.array([shapely.LinearRing(points).is_simple for points in c])

    c = vicinal.find_contours(blobs(9, 700), outline="cells")
    assert are_simple(c).all()
    options = {"points": 12, "keep_topology": False, "device": device}
    assert not are_simple(vicinal.evolve(c, **options)).all()
    found = vicinal.evolve(c, keep_simple=True, **options)
    assert are_simple(found).all()
    assert np.array_equal(found.counts, np.minimum(c.counts, 12))


@pytest.mark.parametrize("dtype", ["int32", "float64"])
def test_every_length_in_one_batch(dtype, device, whole_memory):
    rng = np.random.default_rng(7)
    counts = [0, 1, 2, 3, 511, 512, 513, 100_000, 0, 4]
    points = rng.integers(-1, 2, (sum(counts), 2)).cumsum(0).astype(dtype)
    points[[10, 2000]] = [(LOW, HIGH), (HIGH, LOW)]
    c = Contours(points, np.cumsum([0, *counts]))
    for options in ({}, {"spikes": "drop", "keep_ends": True}, {"tolerance": 1.5}):
        simple = vicinal.simplify(c, device=device, **options)
        assert simple == vicinal.simplify(c, device="reference", **options)
        assert_is_part_of(simple, c)
    few = vicinal.evolve(simple, points=12, device=device)
    assert few == vicinal.evolve(simple, points=12, device="reference")
    assert np.array_equal(few.counts, np.minimum(simple.counts, 12))
    assert_is_part_of(few, c)


def test_any_mix_of_lengths(tuned, whole_memory):
    squares = np.tile([(0, 0), (0, 1), (0, 2), (2, 0)], (200_000, 1))
    many = Contours(squares, np.arange(0, len(squares) + 1, 4))
    assert (vicinal.simplify(many, device=tuned).counts == 3).all()
    assert (vicinal.simplify(many, 0.5, device=tuned).counts == 3).all()
    assert (vicinal.evolve(many, points=3, device=tuned).index.reshape(-1, 3) == [0, 2, 3]).all()
    one = vicinal.find_contours(spiral(301), approx="none")
    assert vicinal.simplify(one, 0.1, device=tuned) == vicinal.simplify(one)
    assert vicinal.evolve(one, points=12, device=tuned).counts == [12]


def test_a_long_retraced_line_folds_up(device, whole_memory):
    zigzag = np.column_stack([np.arange(50_000), np.arange(50_000) % 2])
    c = Contours.from_list([np.roll(np.vstack([zigzag, zigzag[-2:0:-1]]), 777, axis=0)])
    assert vicinal.simplify(c, spikes="drop", device=device).counts == [2]


def test_copies_of_a_corner_are_not_searched_one_by_one(tuned, whole_memory):
    laps = Contours(np.tile([(0, 0), (9, 0), (0, 9), (9, 9)], (50_000, 1)), [0, 200_000])
    assert vicinal.evolve(laps, points=12, keep_simple=True, device=tuned) == laps


def staircase(count, rise=1, run=1):
    steps = np.arange(count)
    y = steps * rise // (rise + run)
    return np.column_stack([steps - y, y])


def polar(radii, angles):
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])


def turned(x, y):
    return np.column_stack([0.8 * x - 0.6 * y, 0.6 * x + 0.8 * y])


def among_others(points):
    """A batch that has the points as an open contour, and backward as a closed one."""
    others = [a.astype(points.dtype) for a in scribbles(13, 3, 100)]
    kinds = [True, False, False, True, True]
    return Contours.from_list([others[0], points, *others[1:], points[::-1]], kinds)


K = np.arange(3000)
SIGNS = (-1) ** K
UNEVEN = {
    "staircase": (staircase(3000), 0.5),
    "a slope of 3 in 7": (staircase(6000, 3, 7), 0.5),
    "products that round": (staircase(3000) * 100_003, 50_000),
    "map coordinates": (staircase(3000) * 30.0 + 500_000.3, 15),
    "map coordinates across powers of two": (staircase(3000) * 30.0 + [520_000.1, 4_190_000.7], 15),
    "tiny": (staircase(3000) * 2.0**-520, 2.0**-521),
    "zigzag": (np.column_stack([K, K % 2 * 3]) * 0.1 + 7.7, 0.05),
    "lens": (turned(K, SIGNS * np.sqrt(3000**2 - K**2) / 9), 0.5),
    "spiral": (polar(K + 1, K * 0.7), 0.5),
    "laps": (np.tile(np.random.default_rng(14).random((6, 2)), (500, 1)), 0.01),
}


@functools.cache
def split_by_reference(name):
    points, tolerance = UNEVEN[name]
    return kept(vicinal.simplify(among_others(points), tolerance, device="reference"))


@pytest.mark.parametrize("name", UNEVEN)
def test_uneven_splits_take_the_hull_tree(name, tuned, whole_memory):
    points, tolerance = UNEVEN[name]
    found = vicinal.simplify(among_others(points), tolerance, device=tuned)
    assert ("finish_on_cpu" if tuned == "cuda" else "hull_tree") in vicinal.last_call().kernel
    assert kept(found) == split_by_reference(name)


RADII = np.random.default_rng(15).uniform(1, 2, 3000)
THIN_TRIANGLES = {
    "star": polar(RADII, K * 2 * np.pi / 3000),
    "comb": (turned(K, SIGNS * RADII * 3000) * 5).astype(np.int32),
    "comb that crosses itself": turned(K + 9 * np.roll(RADII, 1), SIGNS * RADII * 3000),
    "spiral": polar(K + 1, K * 0.7)[:1200],
}


def evolve_thin(name, device):
    c = Contours.from_list([*scribbles(16, 3), THIN_TRIANGLES[name]])
    return kept(vicinal.evolve(c, points=100, keep_simple=True, device=device))


evolve_thin_once = functools.cache(evolve_thin)


@pytest.mark.parametrize("name", THIN_TRIANGLES)
def test_thin_triangles_take_the_partition_tree(name, tuned, whole_memory):
    found = evolve_thin(name, tuned)
    assert tuned == "cuda" or "partition_tree" in vicinal.last_call().kernel
    assert found == evolve_thin_once(name, "reference")


def test_gaps_and_other_types():
    points = np.array([(np.nan, 0), (0, 0), (1, 0), (1, 1), (np.nan, 0), (5, 5)], np.float32)
    c = Contours(points, [5, 1], counts=np.array([1, 3], np.int8))
    assert c.points.dtype == np.float64
    assert [a.tolist() for a in c] == [[[5, 5]], [[0, 0], [1, 0], [1, 1]]]
    assert Contours(points, [1, 4]) == c[1:]
    assert Contours([(0, 2**40)], [0, 1]).points.tolist() == [[0, 2.0**40]]
    assert Contours(np.ones((4, 2), ">i4")[::2], [0, 2]).points.tolist() == [[1, 1], [1, 1]]
    assert Contours.from_list([[], [(1, 2)]]).bbox.tolist() == [[0, 0, 0, 0], [1, 2, 1, 2]]
    assert Contours.from_list([[(0, 0), (3, 4), (3, 0)]], closed=False).perimeter == [9]
    assert len(Contours.from_list([])) == 0


FAULTS = [
    ([0, 4, 2, 8], 0, "backward at contour 1"),
    ([-1, 4, 4, 8], 0, "backward at contour 0"),
    ([0, 2, 4, 9], 0, "contour 2 past the end"),
    ([0, 2, 2**62, -(2**63)], 0, "contour 1 past the end"),
    ([0, 5, 5, 8], np.nan, "contour 2 are NaN"),
    ([0, 2, 6, 8], -np.inf, "contour 1 are NaN or infinite"),
]


@pytest.mark.parametrize(("offsets", "value", "message"), FAULTS)
def test_faults_name_the_contour(offsets, value, message, device):
    c = Contours(np.arange(16.0).reshape(8, 2), [0, 2, 4, 8])
    c.offsets[:], c.points[5, 1] = offsets, value
    for call in (
        lambda: Contours(c.points, c.offsets),
        lambda: vicinal.simplify(c, device=device),
        lambda: vicinal.simplify(c, 1, device=device),
        lambda: vicinal.simplify(c, spikes="drop", device=device),
        lambda: vicinal.evolve(c, points=3, device=device),
    ):
        with pytest.raises(ValueError, match=message):
            call()


def test_bad_arguments_are_named():
    c = Contours.from_list([[(0, 0), (1, 0), (1e200, 1)]])
    for message, call in [
        ("tolerance", lambda: vicinal.simplify(c, -1)),
        ("tolerance", lambda: vicinal.simplify(c, np.nan)),
        ("min_points", lambda: vicinal.simplify(c, min_points=-1)),
        ("spikes", lambda: vicinal.simplify(c, spikes="trim")),
        ("points or relevance", lambda: vicinal.evolve(c)),
        ("points must be at least 3", lambda: vicinal.evolve(c, points=2)),
        ("points must be at least 3", lambda: vicinal.evolve(c, points=-1, relevance=1)),
        ("relevance", lambda: vicinal.evolve(c, relevance=np.nan)),
        ("contour 0 lie too far", lambda: vicinal.simplify(c, 1)),
        ("points must have the shape", lambda: Contours(np.zeros((4, 3)), [0, 4])),
        ("offsets must have one more", lambda: Contours([], [])),
        ("counts has 3", lambda: Contours(c.points, [0], counts=[1, 1, 1])),
        ("negative for contour 1", lambda: Contours(c.points, [0, 1], counts=[1, -1])),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
    with pytest.raises(TypeError, match="offsets must be integers"):
        Contours(c.points, [0.0, 3.0])
    with pytest.raises(TypeError, match="from_list"):
        vicinal.simplify([c[0]])


def test_the_benchmarks_take_their_fast_methods(tuned):
    def methods(call, *arguments, **options):
        call(*arguments, device=tuned, **options)
        return vicinal.last_call().kernel

    c = vicinal.find_contours(blobs(1), approx="none")
    assert methods(vicinal.find_contours, blobs(1)) == "trace"
    assert methods(vicinal.simplify, c) == "prune"
    assert methods(vicinal.simplify, c, 1.5) == "douglas_peucker"
    assert methods(vicinal.evolve, c, points=12, keep_simple=True) == "evolve_simple"
    walk = Contours(np.random.default_rng(1).integers(-1, 2, (10000, 2)).cumsum(0), [0, 10000])
    on_gpu = tuned == "cuda"
    assert methods(vicinal.evolve, walk, points=3) == "evolve" + "+evolve_windows" * on_gpu
    expected = "drop_spikes+prune" + "+spike_windows" * on_gpu
    assert methods(vicinal.simplify, walk, spikes="drop") == expected
