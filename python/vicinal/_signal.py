"""From RF lines to the analytic signal, its envelope, IQ and B-mode."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from vicinal import _arrays, _call, _core, _kinds, _missing
from vicinal._missing import NoData

Band: TypeAlias = Sequence[float] | None


class _Unsaid(int):
    """The default of `axis`, which can be told from a caller's own -1."""


_LAST: int = _Unsaid(-1)


def _arguments(given: _call.Arguments) -> _call.Arguments:
    """The library's options."""
    band = given["band"]
    if band is not None and (isinstance(band, str) or not np.iterable(band)):
        raise TypeError(f"band must be a pair of frequencies (low, high), not {band!r}")
    axis = None if given.get("axis") is _LAST else given.get("axis")
    return given | {"band": band if band is None else tuple(band), "axis": axis}


def _gains(gain: Any) -> Any:
    if gain is None or isinstance(gain, int | float) or _kinds.is_path(gain):
        return gain
    try:
        values = np.array(gain if isinstance(gain, np.ndarray | Sequence) else gain.tolist(), float)
    except (AttributeError, TypeError, ValueError):
        raise TypeError("gain must be a number, or one for each sample") from None
    if values.ndim and values.size != max(values.shape):
        raise ValueError(f"gain must have one value for each sample, not the shape {values.shape}")
    return values.ravel() if values.ndim else float(values)


def _draw(operation: str, given: _call.Arguments, sources: list[_arrays.Array]) -> list[Any]:
    """Levels have no value to spare, so a masked array's are masked where the envelope is NaN."""
    (levels,), source = _call.compute(operation, given, sources), sources[0]
    masked = _call.cells_of(levels)
    if not source.is_masked or not np.ma.isMaskedArray(masked):
        return [levels]
    holes = np.isnan(source.data) | (False if source.mask is None else source.mask)
    for value in _missing.marks(source.nodata, given["nodata"], source.data.real.dtype):
        holes |= source.data == value
    if given["input"] != "envelope" and source.type[0] != "c" and holes.any():
        marks = _arrays.take(np.where(holes, np.float32(np.nan), np.float32(0)))
        form = {name: given[name] for name in _core.operations["envelope"][1] if name != "nodata"}
        holes = np.isnan(_call.compute("envelope", form | {"device": "cpu"}, [marks])[0])
    masked.mask = holes
    return [levels]


def hilbert(
    x: Any,
    *,
    taps: int | None = None,
    beta: float = 6.0,
    axis: int = _LAST,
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
    **files: Any,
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
    return _kinds.run("hilbert", "x", _arguments(locals()))


def envelope(
    x: Any,
    *,
    taps: int | None = None,
    beta: float = 6.0,
    axis: int = _LAST,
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
    **files: Any,
) -> Any:
    """Compute the magnitude of the analytic signal, or of complex input as IQ.

    The arguments are those of `hilbert`.
    """
    return _kinds.run("envelope", "x", _arguments(locals()))


def demodulate(
    x: Any,
    fc: float,
    fs: float,
    *,
    t0: float = 0,
    decimation: int = 1,
    taps: int | None = None,
    beta: float = 6.0,
    axis: int = _LAST,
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
    **files: Any,
) -> Any:
    """Compute IQ: the analytic signal times exp(−2πi·fc·(t0 + n/fs)).

    Args:
        fc: The frequency that is moved to 0. Like `band`, it may lie above fs/2.
        t0: The time of a line's first sample.
        decimation: Keep every n-th sample. Unless there is a `band`, a filter around `fc` first
            removes what would alias.

    The other arguments are those of `hilbert`.
    """
    return _kinds.run("demodulate", "x", _arguments(locals()))


def bmode(
    x: Any,
    *,
    input: str | None = None,
    dynamic_range: float = 60,
    gain: Any = None,
    reference: float | None = None,
    taps: int | None = None,
    beta: float = 6.0,
    axis: int = _LAST,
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
    **files: Any,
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
    return _kinds.run("bmode", "x", _arguments(locals()) | {"gain": _gains(gain)}, _draw)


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
    (table,) = _call.compute("passband", _arguments(locals()), [])
    low, high = (float(np.frombuffer(cells)[0]) for _, _, cells in table.values())
    return low, high
