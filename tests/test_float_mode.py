"""The calling thread's floating-point mode changes no result, and is left as it was."""

import contextlib
import ctypes
import ctypes.util
import platform

import numpy as np
import pytest

import vicinal

# Bits of the words of glibc's fenv_t: the x87 control word and MXCSR, or FPCR.
MODES = {
    "x86_64": {
        "flush": {7: 0x8040},
        "upward": {0: 0x800, 7: 0x4000},
        "toward zero": {0: 0xC00, 7: 0x6000},
    },
    "aarch64": {"flush": {0: 1 << 24}, "upward": {0: 1 << 22}, "toward zero": {0: 3 << 22}},
}.get(platform.machine())
pytestmark = pytest.mark.skipif(
    not MODES or platform.libc_ver()[0] != "glibc", reason="the layout of fenv_t is not known"
)

NOISE = np.random.default_rng(0).normal(size=(300, 400))
TINY = (NOISE * 1e-40).astype(np.float32)
TINIER = NOISE * 1e-310
LABELS = np.random.default_rng(1).integers(1, 9, (64, 64)).astype(np.uint32)
CIRCLE = vicinal.circle(3)
CALLS = {
    "sum": lambda **k: vicinal.focal(TINY, "sum", CIRCLE, **k),
    "mean": lambda **k: vicinal.focal(TINIER, "mean", CIRCLE, **k),
    "std": lambda **k: vicinal.focal(TINY, "std", CIRCLE, **k),
    "percentile": lambda **k: vicinal.focal(TINY, "p33.3", CIRCLE, **k),
    "weights": lambda **k: vicinal.focal(TINY, "mean", vicinal.gaussian(1.1), **k),
    "habitat": lambda **k: vicinal.habitat(TINIER, 3, 1e-309, **k),
    "sobel": lambda **k: vicinal.sobel(TINY, **k),
    "canny": lambda **k: vicinal.canny(TINIER, 1e-310, 3e-310, sigma=1.1, **k),
    "hilbert": lambda **k: vicinal.hilbert(TINY, taps=31, **k),
    "envelope": lambda **k: vicinal.envelope(NOISE, **k),
    "demodulate": lambda **k: vicinal.demodulate(TINY, 5e6, 41e6, taps=31, **k),
    "bmode": lambda **k: vicinal.bmode(TINIER, taps=31, **k),
    "coarsen": lambda **k: vicinal.coarsen(LABELS, 3, seed=1, **k),
    "contours": lambda **k: vicinal.find_contours(TINIER, **k).points,
    "isolines": lambda **k: vicinal.isolines(TINIER, 0, **k).points,
    "apply": lambda **k: vicinal.apply(TINY, "return (at(0, 1) + at(1, 0)) / 3;", 1, **k),
}


@contextlib.contextmanager
def float_mode(bits):
    """Sets these bits, and afterwards checks that they are still set."""
    libm = ctypes.CDLL(ctypes.util.find_library("m"))
    usual, wanted, found = ((ctypes.c_uint32 * 8)() for _ in range(3))
    libm.fegetenv(usual)
    libm.fegetenv(wanted)
    for word, value in bits.items():
        wanted[word] |= value
    libm.fesetenv(wanted)
    try:
        yield
        libm.fegetenv(found)
    finally:
        libm.fesetenv(usual)
    assert {word: found[word] & value for word, value in bits.items()} == bits


@pytest.mark.parametrize("name", CALLS)
def test_the_mode_changes_nothing(name):
    options = {"device": "cpu", "threads": 2}
    expected = CALLS[name](**options)
    assert expected.any()
    for bits in MODES.values():
        vicinal.release_memory()  # so that the threads start anew, under this mode
        with float_mode(bits):
            found = CALLS[name](**options)
        assert found.tobytes() == expected.tobytes()


def test_the_mode_survives_a_refusal():
    with float_mode(MODES["flush"]), pytest.raises(ValueError, match="radius"):
        vicinal.habitat(TINY, -1, 1)
