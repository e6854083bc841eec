"""Seeded random calls on arrays that lie on the GPU, in any layout, give the CPU's bits."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import vicinal
from vicinal import circle, rectangle

pytestmark = [pytest.mark.gpu, pytest.mark.filterwarnings("ignore")]

SHORT_TYPES = ["uint8", "int8", "uint16", "int16", "float32", "float32"]
CUTS = [np.s_[:], np.s_[:], np.s_[:, 1:], np.s_[::-1, ::2]]
FLOATS = [
    lambda rng, shape: rng.standard_normal(shape),
    lambda rng, shape: rng.lognormal(0, pick(rng, 1, 3, 9), shape),
    lambda rng, shape: rng.integers(-99, 99, shape),
    lambda rng, shape: 280 + rng.random(shape),
    lambda rng, shape: rng.standard_normal(shape) * pick(rng, 1e37, 1e-38),
]


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def outline(rng, radius):
    box = rectangle(int(radius) | 1, int(radius * 1.5) | 1)
    ring, wedge = vicinal.annulus(radius / 2, radius), vicinal.wedge(radius, 20, 130)
    return pick(rng, circle(radius), circle(radius), box, ring, wedge)


def weights(rng):
    array = rng.random((pick(rng, 1, 3, 5), pick(rng, 3, 5))) + 0.1
    return pick(rng, array, vicinal.gaussian(pick(rng, 0.5, 0.8, 1)))


JOBS = {
    "squares": lambda rng: (
        pick(rng, "mean", "median", "min", "max"),
        pick(rng, rectangle(3, 3), rectangle(5, 5)),
    ),
    "weights": lambda rng: (pick(rng, "mean", "sum"), weights(rng)),
    "rectangles": lambda rng: (
        pick(rng, "min", "max"),
        rectangle(pick(rng, 7, 15, 31, 63), pick(rng, 7, 21, 63)),
    ),
    "outlines": lambda rng: (pick(rng, "sum", "mean", "count"), outline(rng, rng.uniform(2, 60))),
    "classes": lambda rng: ("fraction", outline(rng, rng.uniform(2, 120))),
    "ranks": lambda rng: (pick(rng, "median", "p10", "p100"), outline(rng, rng.uniform(6, 36))),
    "wide": lambda rng: (pick(rng, "sum", "mean", "std"), outline(rng, rng.uniform(85, 200))),
}


def draw_cells(rng, has_classes):
    dtype = np.dtype(pick(rng, *SHORT_TYPES))
    cols = pick(rng, rng.integers(2, 1200), 16 * rng.integers(1, 70))
    shape = (rng.integers(1, 500), cols, *pick(rng, (), (), (), (3,)))
    if has_classes:
        return rng.integers(0, 5, shape).astype(dtype)
    if dtype.kind == "f":
        cells = pick(rng, *FLOATS)(rng, shape).astype(dtype)
        cells[rng.random(shape) < pick(rng, 0, 0, 0, 0.002)] = pick(rng, np.inf, -3e38, -0.0)
        return cells
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    return rng.integers(pick(rng, low, high - 3), high, shape, dtype, endpoint=True)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("job", JOBS)
def test_random_calls(job, seed):
    cupy = pytest.importorskip("cupy")
    rng = np.random.default_rng([seed, list(JOBS).index(job)])
    cells, arguments = draw_cells(rng, job == "classes"), JOBS[job](rng)
    options = {
        "border": pick(rng, "shrink", "shrink", "nearest", "reflect", "wrap", "constant", "skip"),
        "fill": pick(rng, False, False, True),
        "classes": [1, 2] if job == "classes" else None,
        "channel_axis": -1 if cells.ndim == 3 else None,
    }
    if arguments[0] in ("mean", "median", "min", "max") and options["border"] != "skip":
        options["dtype"] = pick(rng, "same", "same", "float32")
    if seed % 2:
        options["nodata"] = np.nan if cells.dtype.kind == "f" else 3
        cells[rng.random(cells.shape) < pick(rng, 0.0001, 0.1, 0.9)] = options["nodata"]
    on_gpu = cupy.asarray(cells)[pick(rng, *CUTS)]
    found, expected = (
        vicinal.focal(on_gpu, *arguments, **options, device=device).get()
        for device in ("cuda", "cpu")
    )
    assert_array_equal(found, expected)
