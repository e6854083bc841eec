"""From RF lines to the analytic signal, its envelope, IQ and B-mode."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from vicinal import _arrays, _core, _kinds, _lines, _signal_plans
from vicinal._missing import NoData
from vicinal._options import Work, whole_number

Band: TypeAlias = Sequence[float] | None


@_kinds.lift(_signal_plans.transform)
def hilbert(
    x: Any,
    *,
    taps: int | None = None,
    beta: float = 6.0,
    axis: int = _lines.LAST,
    border: str = "constant",
    conjugate: bool = False,
    fs: float | None = None,
    band: Band = None,
    nodata: NoData = None,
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
        x: A real NumPy, CuPy, PyTorch, Dask or xarray array, or a list.
        taps: The odd length of an FIR filter, which is quicker and gives the same bits everywhere.
            Without it, the transform is by FFT, as SciPy's is.
        beta: Of the filter's Kaiser window; 0 is the plain truncated filter.
        axis: The axis of the samples: by default the last that is longer than 1. The others count
            lines.
        border: What the filter finds beyond a line's ends: "constant" (zeros), "nearest",
            "reflect", "mirror", "wrap", or "skip" for results of 0 where it does not fit.
        conjugate: Flip the sign of the imaginary part.
        fs: The sampling rate.
        band: The frequencies (low, high) to keep in both parts, in the unit of `fs`. The gain
            is 1 within them, and falls smoothly outside.
        nodata: A value that marks missing samples, as masks and NaN do. They count as NaN.

    The other arguments are those of `habitat`.
    """
    work = Work(device, threads, out, memory, verify, progress)
    transform = _lines.transform(taps, beta, border, conjugate, fs, band)
    return _lines.run(_core.hilbert, x, nodata, axis, "complex", work, transform)


@_kinds.lift(_signal_plans.transform)
def envelope(
    x: Any,
    *,
    taps: int | None = None,
    beta: float = 6.0,
    axis: int = _lines.LAST,
    border: str = "constant",
    conjugate: bool = False,
    fs: float | None = None,
    band: Band = None,
    nodata: NoData = None,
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
    return _lines.run(_core.envelope, x, nodata, axis, "real", work, transform)


@_kinds.lift(_signal_plans.demodulate)
def demodulate(
    x: Any,
    fc: float,
    fs: float,
    *,
    t0: float = 0,
    decimation: int = 1,
    taps: int | None = None,
    beta: float = 6.0,
    axis: int = _lines.LAST,
    border: str = "constant",
    conjugate: bool = False,
    band: Band = None,
    nodata: NoData = None,
    device: str = "auto",
    threads: int | None = None,
    out: Any = None,
    memory: int | str | None = None,
    verify: bool = False,
    progress: _arrays.Progress | None = None,
) -> Any:
    """Compute IQ: the analytic signal times exp(−2πi·fc·(t0 + n/fs)).

    Args:
        fc: The frequency that is moved to 0. Like `band`, it may lie above fs/2.
        t0: The time of a line's first sample.
        decimation: Keep every n-th sample. Unless there is a `band`, a filter around `fc` first
            removes what would alias.

    The other arguments are those of `hilbert`.
    """
    work = Work(device, threads, out, memory, verify, progress)
    transform = _lines.transform(taps, beta, border, conjugate, fs, band)
    step = whole_number(decimation, "decimation")
    return _lines.run(
        _core.demodulate, x, nodata, axis, "complex", work, transform, fc, step, t0, decimation=step
    )


@_kinds.lift(_signal_plans.bmode)
def bmode(
    x: Any,
    *,
    input: str | None = None,
    dynamic_range: float = 60,
    gain: Any = None,
    reference: float | None = None,
    taps: int | None = None,
    beta: float = 6.0,
    axis: int = _lines.LAST,
    border: str = "constant",
    conjugate: bool = False,
    fs: float | None = None,
    band: Band = None,
    nodata: NoData = None,
    device: str = "auto",
    threads: int | None = None,
    out: Any = None,
    memory: int | str | None = None,
    verify: bool = False,
    progress: _arrays.Progress | None = None,
) -> Any:
    """Compute B-mode levels as uint8: 255·(1 + 20·log10(e/reference)/dynamic_range).

    There, e is the gain times the envelope of a line less its mean. Silence and missing samples
    give 0. The FFT form pads each line with zeros, unless `border` is "wrap".

    Args:
        input: "rf", or "envelope" to only compress. Real samples are RF by default, but floats
            on the host with no negative sample need it said.
        dynamic_range: The dB from white down to black.
        gain: In dB: one value for each sample, or a total that rises evenly with depth.
        reference: The envelope that is white; by default the largest finite one.

    The other arguments are those of `envelope`.
    """
    work = Work(device, threads, out, memory, verify, progress)
    transform = _lines.transform(taps, beta, border, conjugate, fs, band)
    levels = (dynamic_range, _lines.gains(gain), reference, input)
    mask = _lines.spoiled(x, nodata, axis, transform, input == "envelope")
    return _lines.run(_core.bmode, x, nodata, axis, "uint8", work, transform, *levels, mask=mask)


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
