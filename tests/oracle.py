"""The rules again, in NumPy and the standard library, sharing nothing with Vicinal."""

import math
from fractions import Fraction

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

TYPES = ["?", "u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8"]


def disc(radius, height=1.0, width=1.0):
    rows, cols = int(radius / height) + 1, int(radius / width) + 1
    y, x = np.mgrid[-rows : rows + 1, -cols : cols + 1]
    return (x * width) ** 2 + (y * height) ** 2 <= radius * radius * (1 + 1e-9)


def padded(a, footprint, wrap_x=False):
    rows, cols = footprint.shape[0] // 2, footprint.shape[1] // 2
    a = np.pad(a, ((0, 0), (cols, cols)), "wrap" if wrap_x else "constant")
    return np.pad(a, ((rows, rows), (0, 0)))


def loop_sums(a, footprint, wrap_x=False):
    """Adds one offset after another, in the array's type."""
    wide = padded(a, footprint, wrap_x)
    total = np.zeros_like(a)
    for dy, dx in np.argwhere(footprint):
        total += wide[dy : dy + a.shape[0], dx : dx + a.shape[1]]
    return total


def each_window(a, footprint, function):
    windows = sliding_window_view(padded(a, footprint), footprint.shape)
    return np.array([[function(w[footprint].tolist()) for w in row] for row in windows])


def exact_sums(a, footprint):
    return each_window(a, footprint, lambda cells: sum(map(Fraction, cells)))


def fsums(a, footprint):
    return each_window(a, footprint, math.fsum)


def to_float32(exact):
    """A fraction rounded once, to nearest and ties to even."""
    near = np.float32(float(exact))
    around = [near, np.nextafter(near, np.float32("inf")), np.nextafter(near, np.float32("-inf"))]
    return min(around, key=lambda v: (abs(Fraction(float(v)) - exact), v.view("u4") & 1))


def habitat(a, valid, footprint, threshold, *, percent=False, wrap_x=False):
    """Sums in extended precision, which is exact for the data that the tests pass."""
    kept = np.where(valid & (a > 0), a, 0)
    wide = np.longdouble if a.dtype.kind == "f" else np.int64
    sums = loop_sums(kept.astype(wide), footprint, wrap_x).astype(np.float64)
    if percent:
        threshold = threshold * loop_sums(valid.astype(np.int32), footprint, wrap_x) / 100
    return np.where(valid, (kept > 0) & (sums >= threshold), 255).astype(np.uint8)
