"""Dask arrays of CuPy chunks stay on the GPU, and give the bits of one call on the host."""

import numpy as np
import pytest

import vicinal

pytestmark = pytest.mark.gpu

A = np.random.default_rng(0).lognormal(0, 2, (2, 3, 90, 120)).astype(np.float32)
CHUNKS = ((1, 1), (2, 1), (40, 3, 0, 47), (5, 64, 51))
RULE = "return at(-2, 1) + at(0, -2) + row * 1000 + col + rand01();"
CALLS = {
    "habitat": lambda a: vicinal.habitat(a, 9, 1500, wrap_x=True),
    "focal": lambda a: vicinal.focal(a, ["sum", "median"], vicinal.circle(6), border="wrap"),
    "gaussian": lambda a: vicinal.focal(a, "mean", vicinal.gaussian(2), border="mirror"),
    "globe": lambda a: vicinal.focal(a, "max", vicinal.circle("600km"), latitude=89, cell_size=2),
    "gradient": lambda a: vicinal.gradient(a, border="wrap")._asdict(),
    "color": lambda a: vicinal.sobel(a, channel_axis=1, threshold=9),
    "canny": lambda a: vicinal.canny(a, 5, 20),
    "hilbert": lambda a: vicinal.hilbert(a, taps=15, border="wrap"),
    "envelope": lambda a: vicinal.envelope(a[0], taps=31, axis=1),
    "demodulate": lambda a: vicinal.demodulate(a, 1, 4, decimation=3, taps=15),
    "bmode": lambda a: vicinal.bmode(a, taps=15, gain=10),
    "apply": lambda a: vicinal.apply(a, RULE, 2, border="wrap", steps=2),
}


@pytest.mark.parametrize("name", CALLS)
def test_cupy_chunks(name):
    cupy, da = pytest.importorskip("cupy"), pytest.importorskip("dask.array")
    found, expected = (
        CALLS[name](da.from_array(cupy.asarray(A), CHUNKS, asarray=False)),
        CALLS[name](A),
    )
    if not isinstance(expected, dict):
        found, expected = {name: found}, {name: expected}
    for key, lazy in found.items():
        assert isinstance(lazy._meta, cupy.ndarray)
        cells = lazy.compute(scheduler="threads")
        assert isinstance(cells, cupy.ndarray)
        np.testing.assert_array_equal(cells.get(), expected[key], strict=True)


def test_host_chunks_on_the_gpu():
    lazy = pytest.importorskip("dask.array").from_array(A, CHUNKS)
    found = vicinal.focal(lazy, "sum", vicinal.circle(6), border="wrap", device="cuda")
    expected = vicinal.focal(A, "sum", vicinal.circle(6), border="wrap", device="cpu")
    np.testing.assert_array_equal(found.compute(scheduler="threads"), expected, strict=True)
