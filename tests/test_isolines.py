"""Isolines, against scikit-image and closed forms."""

import collections

import numpy as np
import pytest
from scipy import ndimage

import vicinal


def surface(seed, shape=(70, 140)):
    return ndimage.gaussian_filter(np.random.default_rng(seed).standard_normal(shape), seed % 3)


def lines_of(c):
    """As scikit-image has them: a closed one repeats its first point."""
    return [
        np.vstack([line, line[:1]]) if closed else line
        for line, closed in zip(c, c.closed, strict=True)
    ]


def theirs_of(a, level, **options):
    measure = pytest.importorskip("skimage.measure")
    return [line[:, ::-1] for line in measure.find_contours(a, level, **options)]


def from_their_least(lines):
    """Closed lines start at their least point, so that two lists compare."""
    found = []
    for line in lines:
        points = list(map(tuple, line.tolist()))
        if points[0] == points[-1]:
            start = points.index(min(points))
            points = points[start:-1] + points[: start + 1]
        found.append(points)
    return sorted(found)


def segments(lines):
    return collections.Counter(
        tuple(row) for line in lines for row in np.hstack([line[:-1], line[1:]]).tolist()
    )


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_lines_have_the_bits_of_scikit_image(device, dtype):
    for seed in range(3):
        a = surface(seed).astype(dtype)
        a[np.random.default_rng(seed).random(a.shape) < 0.01 * seed] = np.nan
        levels = [0.1, -0.05, 0.0]
        c = vicinal.isolines(a, levels, device=device)
        assert list(dict.fromkeys(c.value)) == levels
        for level in levels:
            ours = lines_of(c[c.value == level])
            assert from_their_least(ours) == from_their_least(theirs_of(a, level))


def test_cells_that_equal_a_level_give_the_same_segments(device):
    a = np.rint(4 * surface(1)).astype(np.int16)
    for level in (-1, 0, 1):
        ours = lines_of(vicinal.isolines(a, level, nodata=2, device=device))
        assert segments(ours) == segments(theirs_of(a, level, mask=a != 2))


def test_real_elevation(data, rasterio, tuned):
    with rasterio.open(data / "rasters/lf_elev_220_mt_hood_utm.tif") as file:
        a = file.read(1, masked=True)
    c = vicinal.isolines(a, interval=500, device=tuned)
    assert np.unique(c.value).tolist() == [1000, 1500, 2000, 2500, 3000]
    assert segments(lines_of(c[c.value == 2000])) == segments(theirs_of(a.data, 2000, mask=~a.mask))


def test_a_cone_gives_circles_and_a_ramp_gives_open_lines(tuned):
    y, x = np.indices((301, 1300))
    c = vicinal.isolines(np.hypot(x - 1000.3, y - 150.2), [100, 20, 200], device=tuned, verify=True)
    assert (c.value.tolist(), c.closed.tolist()) == (
        [100, 20, 200, 200],
        [True, True, False, False],
    )
    assert np.allclose(c.perimeter[:2], 2 * np.pi * c.value[:2], rtol=1e-3)
    assert np.allclose(c.area[:2], np.pi * c.value[:2] ** 2, rtol=1e-3)
    ramp = vicinal.isolines(x, 1023.25, device=tuned)
    assert (ramp.points[:, 0] == 1023.25).all()
    assert (ramp.perimeter.tolist(), ramp.right[-1], ramp.left[0]) == ([300], -1, -1)


def test_an_interval_gives_the_decimals_that_users_write(device):
    c = vicinal.isolines(np.linspace([-0.25] * 2, [0.75] * 2, 9), interval=0.1, device=device)
    assert c.value.tolist() == [-0.2, -0.1, 0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7]


def test_extreme_values_give_finite_points(device):
    a = np.array([[-1.5e308, 1.5e308, np.inf]] * 2)
    assert vicinal.isolines(a, 0, device=device).points.tolist() == [[0.5, 1], [0.5, 0]]


@pytest.mark.parametrize("shape", [(0, 4), (1, 9), (9, 1), (5, 5)])
def test_grids_without_lines(device, shape):
    for options in ({"levels": [0.5]}, {"levels": []}, {"interval": 1}):
        assert len(vicinal.isolines(np.zeros(shape), device=device, **options)) == 0


def test_layers_come_in_order(device):
    stack = np.stack([surface(seed, (20, 30)) for seed in range(3)])
    c = vicinal.isolines(stack, np.array([0.05, 0]), device=device)
    assert (np.diff(c.layer) >= 0).all()
    for layer, a in enumerate(stack):
        assert c[c.layer == layer] == vicinal.isolines(a, [0.05, 0])


def test_simplifying_keeps_each_line_open_or_closed():
    c = vicinal.isolines(surface(2), 0)
    simple = vicinal.simplify(c, 0.5)
    assert np.array_equal(simple.closed, c.closed)
    assert np.array_equal(simple.value, c.value)
    for i in np.flatnonzero(~c.closed):
        assert np.array_equal(simple[i][[0, -1]], c[i][[0, -1]])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either levels or interval"),
        ({"levels": [1], "interval": 1}, "either levels or interval"),
        ({"levels": [np.nan]}, "levels must be finite"),
        ({"levels": np.arange(10_001)}, "at most 10000"),
        ({"interval": -1}, "interval must be positive"),
        ({"interval": 1e-9}, "too fine"),
    ],
)
def test_refusals_name_the_cause(options, message):
    with pytest.raises(ValueError, match=message):
        vicinal.isolines(surface(0), **options)
