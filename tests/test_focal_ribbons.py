"""The GPU's circles have kernels for each radius, or guess their scale from a sample."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import vicinal

pytestmark = pytest.mark.gpu
SHAPE = (150, 790)  # several tiles each way, with one that touches no side
STATS = ["sum", "mean", "count", "min", "max", "range"]


def assert_as_on_the_cpu(a, radius, threshold, **options):
    habitat = {name: options[name] for name in options.keys() & {"nodata", "wrap_x"}}
    found, expected = (
        vicinal.focal(a, STATS, vicinal.circle(radius), device=device, **options)
        | {"habitat": vicinal.habitat(a, radius, threshold, device=device, **habitat)}
        for device in ("cuda", "cpu")
    )
    for name in expected:
        assert_array_equal(found[name], expected[name], name)


@pytest.mark.parametrize("radius", [*range(33), 40, 41, 63, 64])
@pytest.mark.parametrize("extra", [0, 0.5, 0.99])
def test_every_circle(radius, extra):
    a = np.random.default_rng(radius).random(SHAPE, np.float32)
    assert_as_on_the_cpu(a, radius + extra, 1.57 * (radius + extra) ** 2)


def unlike_its_middle(rng):
    """The first row of each kind lies where no sample is taken."""
    a = rng.integers(0, 9, SHAPE).astype(np.float32)
    a[1, 10], a[2, 300], a[3, 600], a[140, 300], a[141, 600] = 1e6, 1e-7, np.nan, 1e-30, np.inf
    return a


KINDS = {
    "normal": lambda rng: rng.normal(size=SHAPE).astype(np.float32),
    "lognormal": lambda rng: rng.lognormal(0, 3, SHAPE).astype(np.float32),
    "unlike its middle": unlike_its_middle,
    "limbs at their limit": lambda rng: (
        np.float32(2**24 - 1) * rng.choice(np.float32([-1, 1]), (150, 1)).repeat(790, 1)
    ),
    "whole float64": lambda rng: rng.integers(-5, 1000, SHAPE).astype(np.float64),
    "int8": lambda rng: rng.integers(-128, 128, SHAPE, np.int8),
    "uint16": lambda rng: rng.integers(0, 2**16, SHAPE, np.uint16),
    "int32": lambda rng: rng.integers(-(2**24), 2**24 + 99, SHAPE, np.int32),
    "masked bytes": lambda rng: np.ma.masked_less(rng.integers(0, 256, SHAPE, np.uint8), 30),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "options", [{}, {"nodata": 3, "fill": True}, {"border": "reflect"}, {"wrap_x": True}], ids=str
)
def test_every_kind_of_cell(kind, options):
    a = KINDS[kind](np.random.default_rng(0))
    for radius, threshold in [(20, 1257 * float(abs(a[50:99].clip(0).mean()))), (3, "33%")]:
        assert_as_on_the_cpu(a, radius, threshold, **{"nodata": 77, **options})
