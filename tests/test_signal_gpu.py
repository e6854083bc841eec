"""cuFFT's batches: no line may feel its neighbors, or what an earlier call left in the scratch."""

import numpy as np
import pytest
from scipy import signal

import vicinal

pytestmark = pytest.mark.gpu

ODD = [1, 3, 63, 125, 255, 343, 513, 625, 1001, 1021, 2047, 3125, 4095]
HALF_IS_ODD = [2, 6, 250, 334, 1002, 2042, 6250]
FOURFOLD = [4, 8, 12, 100, 256, 400, 508, 524, 1000, 1664, 2048, 2080, 4084, 40000]
TOLERANCES = {"f4": 1e-5, "f8": 1e-12}


def assert_lines_stay_apart(length, dtype, axis):
    x = np.random.default_rng(length).normal(size=(65, length)).astype(dtype)
    x[::2] *= 1e6
    x[2, length // 2] = x[7, 0] = np.nan
    expected = signal.hilbert(x.astype(float))
    lines = x if axis else x.T.copy()
    for conjugate in (False, True):
        found = vicinal.hilbert(lines, axis=axis, conjugate=conjugate, device="cuda")
        found = found if axis else found.T
        assert np.flatnonzero(np.isnan(found).any(axis=1)).tolist() == [2, 7], length
        errors = abs(found - (expected.conj() if conjugate else expected)).max(axis=1)
        assert np.nanmax(errors / abs(expected).max(axis=1)) <= TOLERANCES[dtype], length


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("length", ODD + HALF_IS_ODD + FOURFOLD)
def test_each_line_keeps_its_own_tolerance(length, dtype, axis):
    assert_lines_stay_apart(length, dtype, axis)


@pytest.mark.parametrize("dtype", TOLERANCES)
def test_real_transforms_of_every_radix_keep_lines_apart(dtype):
    for length in range(4, 513, 4):
        assert_lines_stay_apart(length, dtype, 1)


@pytest.mark.parametrize("length", [255, 1000, 1001, 1002, 2047])
def test_the_last_batch_ignores_old_scratch(length):
    cupy = pytest.importorskip("cupy")
    batch_bytes = cupy.cuda.Device().attributes["MultiProcessorCount"] * (192 << 10)
    lines = (batch_bytes // (4 * length) * 6 // 5) | 1
    vicinal.envelope(cupy.full((lines, 2 * length), np.nan, "f4")[:, ::2])
    x = np.random.default_rng(0).standard_normal((lines, length), np.float32)
    found = vicinal.envelope(cupy.asarray(x)).get()
    np.testing.assert_allclose(found, abs(signal.hilbert(x)), rtol=0, atol=4e-5)
