"""From RF lines to the analytic signal, its envelope, IQ and B-mode."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from vicinal import _arrays, _core, _kinds, _lines, _signal_plans
from vicinal._options import Work, whole_number

Band: TypeAlias = Sequence[float] | None


@_kinds.lift(_signal_plans.transform)
def hilbert(
    x: Any,
    *,
    taps: int | None = None,
    beta: float = 6.0,
    axis: int = -1,
    border: str = "constant",
    conjugate: bool = False,
    fs: float | None = None,
    band: Band = None,
    device: str = "auto",
    threads: int | None = None,
    out: Any = None,
    memory: int | str | None = None,
    verify: bool = False,
    progress: _arrays.Progress | None = None,
) -> Any:
    """Compute the analytic signal of each line: a cosine gains +i times the sine.

    It is complex64 for float32 and for up to 16 bits, and else complex128.

    Args:
        x: A real NumPy, CuPy, PyTorch, Dask or xarray array, or a list. Masked samples are NaN.
        taps: The odd length of an FIR filter, which is quicker and gives the same bits everywhere.
            Without it, the transform is by FFT, as SciPy's is.
        beta: Of the filter's Kaiser window; 0 is the plain truncated filter.
        axis: The axis of the samples. The others count lines.
        border: What the filter finds beyond a line's ends: "constant" (zeros), "nearest",
            "reflect", "mirror", "wrap", or "skip" for results of 0 where it does not fit.
        conjugate: Flip the sign of the imaginary part.
        fs: The sampling rate.
        band: The frequencies (low, high) to keep in both parts, in the unit of `fs`.

    The other arguments are those of `habitat`.
    """
    work = Work(device, threads, out, memory, verify, progress)
    transform = _lines.transform(taps, beta, border, conjugate, fs, band)
    return _lines.run(_core.hilbert, x, axis, "complex", work, transform)


@_kinds.lift(_signal_plans.transform)
def envelope(
    x: Any,
    *,
    taps: int | None = None,
    beta: float = 6.0,
    axis: int = -1,
    border: str = "constant",
    conjugate: bool = False,
    fs: float | None = None,
    band: Band = None,
    device: str = "auto",
    threads: int | None = None,
    out: Any = None,
    memory: int | str | None = None,
    verify: bool = False,
    progress: _arrays.Progress | None = None,
) -> Any:
    """Compute the magnitude of the analytic signal, or of complex input as IQ.

    The arguments are those of `hilbert`.
    """
    work = Work(device, threads, out, memory, verify, progress)
    transform = _lines.transform(taps, beta, border, conjugate, fs, band)
    return _lines.run(_core.envelope, x, axis, "real", work, transform)


@_kinds.lift(_signal_plans.demodulate)
def demodulate(
    x: Any,
    fc: float,
    fs: float,
    *,
    decimation: int = 1,
    taps: int | None = None,
    beta: float = 6.0,
    axis: int = -1,
    border: str = "constant",
    conjugate: bool = False,
    band: Band = None,
    device: str = "auto",
    threads: int | None = None,
    out: Any = None,
    memory: int | str | None = None,
    verify: bool = False,
    progress: _arrays.Progress | None = None,
) -> Any:
    """Compute IQ: the analytic signal times exp(−2πi·fc·n/fs), at every `decimation`-th sample.

    Nothing else is filtered, so choose a `band` no wider than fs/decimation.

    The other arguments are those of `hilbert`.
    """
    work = Work(device, threads, out, memory, verify, progress)
    transform = _lines.transform(taps, beta, border, conjugate, fs, band)
    step = whole_number(decimation, "decimation")
    return _lines.run(
        _core.demodulate, x, axis, "complex", work, transform, fc, step, decimation=step
    )


@_kinds.lift(_signal_plans.bmode)
def bmode(
    x: Any,
    *,
    dynamic_range: float = 60,
    gain: Any = None,
    reference: float | None = None,
    taps: int | None = None,
    beta: float = 6.0,
    axis: int = -1,
    border: str = "constant",
    conjugate: bool = False,
    fs: float | None = None,
    band: Band = None,
    device: str = "auto",
    threads: int | None = None,
    out: Any = None,
    memory: int | str | None = None,
    verify: bool = False,
    progress: _arrays.Progress | None = None,
) -> Any:
    """Compute B-mode levels as uint8: 255·(1 + 20·log10(e/reference)/dynamic_range).

    There, e is the gain times the envelope of a line less its mean. Silence and NaN give 0.

    Args:
        dynamic_range: The dB from white down to black.
        gain: In dB: one value for each sample, or a total that rises evenly with depth.
        reference: The envelope that is white; by default the largest finite one.

    The other arguments are those of `envelope`.
    """
    work = Work(device, threads, out, memory, verify, progress)
    transform = _lines.transform(taps, beta, border, conjugate, fs, band)
    return _lines.run(
        _core.bmode, x, axis, "uint8", work, transform, dynamic_range, _lines.gains(gain), reference
    )


def passband(
    taps: int,
    *,
    beta: float = 6.0,
    fs: float | None = None,
    band: Band = None,
    tolerance: float = 0.01,
) -> tuple[float, float]:
    """Give the frequencies between which the FIR filter's gain is within `tolerance` of 1.

    They are in the unit of `fs`, or else of the sampling rate; NaN if there are none.
    """
    return _core.passband(_lines.transform(taps, beta, "constant", False, fs, band), tolerance)


@_kinds.lift(_signal_plans.scan_convert)
def scan_convert(
    image: Any,
    sample_spacing: float,
    *,
    line_spacing: float | None = None,
    angle: float | None = None,
    radius: float = 0,
    pixel: float | None = None,
    axis: int = -1,
    device: str = "auto",
    threads: int | None = None,
    out: Any = None,
    memory: int | str | None = None,
    verify: bool = False,
    progress: _arrays.Progress | None = None,
) -> Any:
    """Draw a probe's lines with square pixels and depth running down. Outside the scan it is 0.

    Args:
        image: Lines of uint8, float32 or float64 in its last two axes, as from `bmode`.
            Masked samples are NaN, or in uint8 0.
        sample_spacing: The depth from sample to sample. All lengths are in its unit.
        line_spacing: The distance between the lines of a linear probe.
        angle: Or else the degrees from a sector's first line to its last.
        radius: The distance from a sector's apex to the first sample.
        pixel: A pixel's side. By default the finer spacing, or coarser to keep a side to 1024.
        axis: The axis of the samples: one of the last two.

    The other arguments are those of `habitat`.
    """
    source = _arrays.take(image, "image")
    shape = source.shape
    hole = None
    if source.mask is not None:
        hole = None if source.type == "uint8" else math.nan
        source = type(source)(np.ma.filled(image, hole or 0), "image")
    probe = _lines.probe(shape, axis, sample_spacing, line_spacing, angle, radius, pixel)
    output = _arrays.Output(
        source, source.type, out, (*shape[:-2], *_core.scan_shape(probe, *shape[-2:]))
    )
    settings = (device, threads, output.stream(), memory, verify, progress)
    _core.scan_convert(settings, source.handle(), output.array.handle(), probe)
    return output.finish(hole)
