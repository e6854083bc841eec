"""Arrays of more than 2³² cells on a GPU, checked against the CPU on crops, or a closed form.

The same tests run on the host, at the size that VICINAL_TEST_CELLS gives: a small one by default.
"""

import math
import os
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import vicinal
from vicinal import circle, rectangle

GPU_BYTES = 60e9
BAND = 16  # rows that are compared at each place
STRIP = 192  # columns
SCRIBBLE = 90
LEVELS = 64  # of the noise


class Ground:
    """Makes arrays that pass `limit` cells by a hundred rows, and reads parts of them."""

    def __init__(self, library, device, limit):
        self.library, self.device, self.limit = library, device, limit
        cols = 65856 if limit >= 2**31 else 1344  # whole chunks of 16 bytes, and quick for an FFT
        self.shape = (limit // cols + 100, cols)

    def fetch(self, part):
        return part if self.library is np else self.library.ascontiguousarray(part).get()

    def full(self, value, dtype, shape=None):
        return self.library.full(shape or self.shape, value, dtype)

    def repeat(self, make):
        """Bytes with an odd period, so that an index that wraps finds others."""
        period = min(self.limit, 2**24) + 43
        block = self.library.asarray(make(np.random.default_rng(0), period).astype(np.uint8))
        flat = self.library.empty(math.prod(self.shape), np.uint8)
        for start in range(0, flat.size, period):
            flat[start : start + period] = block[: flat.size - start]
        return flat.reshape(self.shape)

    def bands(self, array):
        """The first and last rows, and those in which the cells pass the limit and half of it."""
        in_row = math.prod(array.shape[1:])
        middles = [cell // in_row - BAND // 2 for cell in (self.limit // 2, self.limit)]
        return [slice(start, start + BAND) for start in (0, *middles, len(array) - BAND)]

    def run(self, operation, array):
        """Gives a tuple of results, which were scribbled over first."""
        sample = as_tuple(operation(self.fetch(array[:2]), device="cpu"))
        out = tuple(self.full(SCRIBBLE, s.dtype, (len(array), *s.shape[1:])) for s in sample)
        operation(array, device=self.device, out=out if len(out) > 1 else out[0])
        assert vicinal.last_call().device.startswith(self.device)
        return out

    def compare_bands(self, operation, array, reach, compare=assert_array_equal):
        results = self.run(operation, array)
        for band in self.bands(array):
            top = max(band.start - reach, 0)
            crop = self.fetch(array[top : band.stop + reach])
            for found, expected in zip(
                results, as_tuple(operation(crop, device="cpu")), strict=True
            ):
                compare(self.fetch(found[band]), expected[band.start - top : band.stop - top])
        return self.fetch(results[0][-BAND:])

    def compare_strip(self, operation, array, reach):
        """Random numbers follow from the row and column, so the crop is the left of all rows."""
        (found,) = self.run(operation, array)
        crop = self.fetch(array[:, : STRIP + reach])
        expected = operation(crop, device="cpu")[:, :STRIP]
        assert_array_equal(self.fetch(found[:, :STRIP]), expected)
        assert (expected[-BAND:] != crop[-BAND:, :STRIP]).any()

    def release(self):
        vicinal.release_memory()
        if self.library is not np:
            self.library.get_default_memory_pool().free_all_blocks()


def as_tuple(result):
    return result if isinstance(result, tuple) else (result,)


@pytest.fixture(scope="module", params=["host", pytest.param("cuda", marks=pytest.mark.gpu)])
def ground(request):
    if request.param == "host":
        return Ground(np, "cpu", int(os.environ.get("VICINAL_TEST_CELLS", 2**19)))
    cupy = pytest.importorskip("cupy")
    made = Ground(cupy, "cuda", 2**32)
    made.release()
    free = cupy.cuda.runtime.memGetInfo()[0]
    if free < GPU_BYTES:
        pytest.skip(f"the GPU has {free / 1e9:.0f} GB free, and this needs {GPU_BYTES / 1e9:.0f}")
    return made


@pytest.fixture(autouse=True)
def _release(ground):
    yield
    ground.release()


@pytest.fixture
def noise(ground):
    return ground.repeat(lambda rng, count: rng.integers(0, LEVELS, count, np.uint8))


@pytest.fixture
def nuclei(ground):
    return ground.repeat(lambda rng, n: rng.integers(1, 256, n) * (rng.random(n) < 0.001))


def focal(stat, window, **options):
    return partial(vicinal.focal, stat=stat, window=window, **options)


WIDE = rectangle(15, 4001)  # beyond any tile in shared memory
RULE = "return at(-1, 1) ^ at(1, 0);"
RULE_WITH_LOOP = "int s = 0; for (int i = 0; i < at(0, 0) % 3; i++) s += at(1, i - 1); return s;"

# Each with the rows that it reaches. Canny's chains may run anywhere, but in noise are short.
LOCAL = {
    "habitat": (partial(vicinal.habitat, radius=20, threshold=1000 * 31.5), 20),
    "wide habitat": (partial(vicinal.habitat, radius=70, threshold="50%", classes=range(32)), 70),
    "sum": (focal("sum", circle(3)), 3),
    "wide mean": (focal("mean", WIDE), 7),
    "count": (focal("count", circle(3), nodata=5), 3),
    "std": (focal("std", circle(3)), 3),
    "wide var": (focal("var", WIDE), 7),
    "max": (focal("max", circle(2)), 2),
    "small median": (focal("median", circle(1)), 1),
    "middling median": (focal("median", circle(4)), 4),
    "majority": (focal("majority", circle(7)), 7),
    "fraction": (focal("fraction", circle(3), classes=range(20)), 3),
    "edge density": (focal("edge_density", circle(3)), 3),
    "gaussian": (focal("mean", vicinal.gaussian(1)), 4),
    "weights": (focal("sum", np.arange(9.0).reshape(3, 3)), 1),
    "gradient": (vicinal.gradient, 1),
    "magnitude": (partial(vicinal.sobel, norm="l2"), 1),
    "sobel": (partial(vicinal.sobel, threshold=100), 1),
    "sobel with nodata": (partial(vicinal.sobel, threshold=100, nodata=5), 1),
    "canny": (partial(vicinal.canny, low=80, high=160), 64),
    "smoothed canny": (partial(vicinal.canny, low=15, high=30, sigma=1), 64),
    "hilbert": (partial(vicinal.hilbert, taps=15), 0),
    "envelope": (partial(vicinal.envelope, taps=15), 0),
    "envelope down": (partial(vicinal.envelope, taps=15, axis=0), 7),
    "demodulate": (partial(vicinal.demodulate, fc=5, fs=40, taps=19, decimation=2), 0),
    "bmode": (partial(vicinal.bmode, taps=15, reference=80), 0),
    "apply": (partial(vicinal.apply, source=RULE, radius=1), 1),
    "apply for steps": (partial(vicinal.apply, source=RULE, radius=1, steps=20), 20),
    "apply with a loop": (partial(vicinal.apply, source=RULE_WITH_LOOP, radius=1), 1),
}


@pytest.mark.parametrize("name", LOCAL)
def test_local_operations(ground, noise, name):
    operation, reach = LOCAL[name]
    last = ground.compare_bands(operation, noise, reach)
    assert (last != SCRIBBLE).any()
    assert (last != last[0, 0]).any()


def test_a_wide_maximum(ground, noise):
    for band in ground.bands(noise):
        noise[band.stop - 1, 50] = 255
    last = ground.compare_bands(focal("max", WIDE), noise, 7)
    assert last[0, 0] < last[-1, 0] == 255


def test_the_fft_form(ground, noise):
    ground.compare_bands(vicinal.envelope, noise, 0, partial(assert_allclose, atol=2e-5 * LEVELS))


def test_bmode_finds_a_peak_in_the_last_row(ground, noise):
    noise[-1, -200:] = ground.library.asarray(np.tile(np.uint8([255, 255, 0, 0]), 50))
    operation = partial(vicinal.bmode, taps=15)
    (found,) = ground.run(operation, noise)
    crop = np.vstack([ground.fetch(noise[:2]), ground.fetch(noise[-2:])])
    expected = operation(crop, device="cpu")
    assert_array_equal(np.vstack([ground.fetch(found[:2]), ground.fetch(found[-2:])]), expected)
    assert expected[:3].max() < expected[3].max() == 255


def test_a_line_for_each_cell(ground, noise):
    def across(column, out=None, **options):
        out = None if out is None else out.T
        return vicinal.envelope(column.T, taps=3, axis=0, out=out, **options).T

    ground.compare_bands(across, noise.reshape(-1, 1), 0)


def test_a_layer_for_each_cell(ground, noise):
    marks = partial(vicinal.sobel, threshold=0, channel_axis=None)
    ground.compare_bands(marks, noise.reshape(-1, 1, 1), 0)


def test_rules_know_their_row_and_draw_by_it(ground, noise):
    source = "return at(1, 1) + row % 101 + 50 * rand01();"
    rule = partial(vicinal.apply, source=source, radius=1, dtype="uint8", seed=0)
    ground.compare_strip(rule, noise, 1)


def test_nucleate(ground):
    count = math.prod(ground.shape) // 1000
    found = ground.full(SCRIBBLE, np.uint32)
    vicinal.nucleate(ground.shape, count, seed=3, device=ground.device, out=found)
    expected = vicinal.nucleate(ground.shape, count, seed=3, device="reference")
    for band in ground.bands(found):
        assert_array_equal(ground.fetch(found[band]), expected[band])
        assert 0.0002 < np.mean(expected[band] > 0) < 0.002


@pytest.mark.parametrize(("steps", "is_volume"), [(2, False), (20, False), (2, True)])
def test_grow(ground, nuclei, steps, is_volume):
    labels = nuclei.reshape(len(nuclei), -1, 96) if is_volume else nuclei
    last = ground.compare_bands(partial(vicinal.grow, steps=steps), labels, steps)
    assert np.count_nonzero(last) > 10 * np.count_nonzero(ground.fetch(labels[-BAND:])) > 0


def test_round_growth(ground, nuclei):
    ground.compare_strip(partial(vicinal.grow, steps=9, neighborhood="round", seed=1), nuclei, 9)


def test_births_are_numbered_in_raster_order(ground):
    operation = partial(vicinal.grow, steps=1, nucleation_rate=0.001, seed=1)
    (found,) = ground.run(operation, ground.full(0, np.uint8))
    total = sum(int((found[top : top + 4096] != 0).sum()) for top in range(0, len(found), 4096))
    last = ground.fetch(found[-BAND:])
    born = last[last > 0]
    assert 0.0002 < born.size / last.size < 0.002
    assert_array_equal(born, np.arange(total - born.size, total) + 1)


def test_coarsen(ground, noise):
    ground.compare_strip(partial(vicinal.coarsen, sweeps=1, seed=1, zero="grain"), noise, 4)


def test_grain_stats(ground):
    rows, cols = ground.shape
    labels = ground.full(1, np.uint8)
    labels[-10:, :100] = 2
    labels[-10:, 100:] = 3
    table = vicinal.grain_stats(labels, device=ground.device)
    found = {name: ground.fetch(column).tolist() for name, column in table.items()}
    assert found == {
        "label": [1, 2, 3],
        "size": [(rows - 10) * cols, 1000, 10 * (cols - 100)],
        "centroid": [
            [(rows - 11) / 2, (cols - 1) / 2],
            [rows - 5.5, 49.5],
            [rows - 5.5, (cols + 99) / 2],
        ],
        "neighbors": [2, 2, 2],
    }
    assert found["size"][0] > ground.limit


@pytest.mark.parametrize("outline", ["pixels", "cells"])
def test_find_contours(ground, noise, outline):
    rows, cols = ground.shape
    noise[:, :-STRIP] = 0
    operation = partial(vicinal.find_contours, threshold=LEVELS // 2, outline=outline)
    found = operation(noise, device=ground.device)
    expected = operation(ground.fetch(noise[:, -STRIP:]), device="cpu")
    assert_array_equal(ground.fetch(found.points), np.add(expected.points, [cols - STRIP, 0]))
    assert_array_equal(ground.fetch(found.offsets), expected.offsets)
    assert_array_equal(ground.fetch(found.parent), expected.parent)
    assert expected.points[:, 1].max() >= rows - 1
