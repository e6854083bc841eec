"""Contours in the arrays of CuPy and PyTorch."""

from functools import partial

import numpy as np
import pytest
from test_contours import blobs, spiral
from test_contours_thinning import FAULTS

import vicinal
from vicinal import Contours

ARRAYS = ["points", "offsets", "counts", "parent", "layer", "index", "left", "right", "feature"]
ARRAYS += ["area", "signed_area", "perimeter", "bbox"]


@pytest.fixture(
    params=[*(pytest.param(name, marks=pytest.mark.gpu) for name in ("cupy", "cuda")), "cpu"]
)
def put(request):
    if request.param == "cupy":
        return pytest.importorskip("cupy").asarray
    torch = pytest.importorskip("torch")
    return lambda a: torch.tensor(a, device=request.param)


def assert_same(found, expected, like):
    for name in ARRAYS:
        array = getattr(found, name)
        assert (type(array), array.device) == (type(like), like.device), name
        assert array.tolist() == getattr(expected, name).tolist(), name


def polygons(image, **options):
    traced = vicinal.find_contours(vicinal.canny(image, 40, 80), approx="none", **options)
    pruned = vicinal.simplify(traced, spikes="drop", **options)
    return traced, pruned, vicinal.evolve(pruned, points=8, keep_simple=True, **options)


@pytest.mark.parametrize("options", [{"verify": True}, {"device": "cpu"}, {"device": "reference"}])
def test_image_to_polygons_stays_where_it_is(put, options):
    image = blobs(0).astype(np.uint8) * 200
    there = put(image)
    for found, expected in zip(polygons(there, **options), polygons(image), strict=True):
        assert_same(found, expected, there)


@pytest.mark.parametrize("options", [{"verify": True}, {"device": "cpu"}])
def test_polygons_and_isolines_stay_where_they_are(put, options):
    image = blobs(0).astype(np.int16) + 2 * blobs(1)
    for find in (
        partial(vicinal.polygonize, connectivity=8),
        partial(vicinal.isolines, interval=1.25),
        partial(vicinal.find_contours, classes=[1, 2], outline="cells", mode="external"),
    ):
        found, expected = find(put(image), **options), find(image)
        assert_same(found, expected, put(image))
        assert_same(vicinal.simplify(found, 1.5), vicinal.simplify(expected, 1.5), put(image))
        assert found.__geo_interface__ == expected.__geo_interface__


def test_batches_are_made_and_taken_apart(put):
    host = vicinal.find_contours(blobs(1))
    c, like = vicinal.find_contours(put(blobs(1))), put(blobs(1))
    assert_same(c[c.area > 50], host[host.area > 50], like)
    assert_same(c.numpy(), host, np.zeros(1))
    assert c[3].tolist() == host[3].tolist()
    plain = Contours(host.points, host.offsets)
    assert_same(Contours.from_list(c), plain, like)
    assert_same(Contours(put(host.points.astype(np.int64)), host.offsets.tolist()), plain, like)
    assert_same(Contours(c.points, c.offsets[2:], counts=c.counts[2:]), plain[2:], like)
    shifted = put(np.append(np.int32(0), host.points))[1:].reshape(-1, 2)
    assert_same(vicinal.simplify(Contours(shifted, c.offsets), 1), vicinal.simplify(plain, 1), like)


@pytest.mark.parametrize(("offsets", "value", "message"), FAULTS)
def test_faults_name_the_contour(put, offsets, value, message):
    points = np.arange(16.0).reshape(8, 2)
    points[5, 1] = value
    with pytest.raises(ValueError, match=message):
        Contours(put(points), put(np.array(offsets)))


@pytest.mark.gpu
def test_large_and_intricate_images():
    rng = np.random.default_rng(2)
    for mask in (rng.random((3000, 4096)) < 0.55, spiral(2001), np.indices((2000, 999)).sum(0) % 2):
        for outline in ("pixels", "cells"):
            found, expected = (
                vicinal.find_contours(mask, outline=outline, device=d) for d in ("cuda", "cpu")
            )
            assert found == expected
            assert np.array_equal(found.parent, expected.parent)
        for find in (
            partial(vicinal.polygonize, connectivity=8),
            partial(vicinal.isolines, levels=0.5),
        ):
            found, expected = (find(mask, device=d) for d in ("cuda", "cpu"))
            assert found == expected
            assert np.array_equal(found.feature, expected.feature)


@pytest.mark.gpu
@pytest.mark.alone
def test_long_work_is_cut_into_short_launches(monkeypatch):
    monkeypatch.setenv("VICINAL_GPU_CAP", "cores=384,fp64=32")
    c = Contours(np.random.default_rng(3).integers(-1, 2, (150_000, 2)).cumsum(0), [0, 150_000])
    for operation, options in [
        (vicinal.simplify, {"spikes": "drop"}),
        (vicinal.evolve, {"points": 9}),
        (vicinal.evolve, {"points": 9, "keep_simple": True}),
    ]:
        found = operation(c, device="cuda", **options)
        assert vicinal.last_call().longest_launch < 0.1
        assert found == operation(c, device="cpu", **options)


def long_contours():
    rng = np.random.default_rng(4)
    angles = np.arange(40_000) * (2 * np.pi / 40_000)
    zigzag = np.column_stack([np.arange(9000), np.arange(9000) % 2])
    traced = vicinal.find_contours(blobs(5, 900, 1.5) | blobs(6, 900, 1.5), approx="none")
    return {
        "walks": [rng.integers(-1, 2, (n, 2)).cumsum(0) for n in (70_000, 5, 1024, 1025, 9000)],
        "real walk": [rng.normal(size=(50_000, 2)).cumsum(0)],
        "circle": [np.column_stack([np.cos(angles), np.sin(angles)])],
        "zigzags": [zigzag, np.vstack([zigzag, zigzag[::-1]])],
        "spiral": list(vicinal.find_contours(spiral(301), approx="none")),
        "blobs": list(traced),
    }


@pytest.mark.gpu
@pytest.mark.parametrize("closed", [True, False])
def test_windows_of_long_contours_join_exactly(closed):
    for name, arrays in long_contours().items():
        c = Contours.from_list(arrays, closed)
        for operation, options in [
            (vicinal.simplify, {"spikes": "drop"}),
            (vicinal.evolve, {"points": 12}),
            (vicinal.evolve, {"points": 7000}),
            (vicinal.evolve, {"relevance": 2e-5}),
        ]:
            found, expected = (operation(c, device=d, **options) for d in ("cuda", "cpu"))
            assert np.array_equal(found.index, expected.index), (name, options)
