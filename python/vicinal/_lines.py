"""Arrays of lines, with their samples along any axis, on their way through the extension."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from vicinal import _arrays, _core
from vicinal._options import Work, whole_number
from vicinal._pieces import Span

Transform: TypeAlias = tuple[int | None, float, str, bool, float | None, float | None, float | None]

RESULT_TYPES = _core.signal_types()


def transform(
    taps: int | None, beta: float, border: str, conjugate: bool, fs: float | None, band: Any
) -> Transform:
    """What the extension takes."""
    if band is None:
        return (taps, beta, border, conjugate, fs, None, None)
    try:
        low, high = band
        return (taps, beta, border, conjugate, fs, float(low), float(high))
    except (TypeError, ValueError):
        raise TypeError(f"band must be a pair of frequencies (low, high), not {band!r}") from None


def gains(gain: Any) -> Any:
    """What the extension takes."""
    if gain is None or isinstance(gain, int | float | str):
        return gain
    try:
        values = np.asarray(
            gain if isinstance(gain, np.ndarray | Sequence) else gain.tolist(), float
        )
    except (AttributeError, TypeError, ValueError):
        raise TypeError("gain must be a number, or one for each sample") from None
    if values.ndim and values.size != max(values.shape):
        raise ValueError(f"gain must have one value for each sample, not the shape {values.shape}")
    return bytearray(values.tobytes()) if values.ndim else float(values)


def probe(shape: tuple[int, ...], axis: int, *lengths: float | None) -> tuple[float | None, ...]:
    """What the extension takes."""
    if len(shape) < 2:
        raise ValueError(f"image must have lines and samples, not the shape {shape}")
    return (len(shape) - 1 - checked_axis(axis, shape), *lengths)


def checked_axis(axis: int, shape: tuple[int, ...]) -> int:
    """The axis, counted from the first."""
    if not -len(shape) <= whole_number(axis, "axis") < len(shape):
        raise ValueError(f"axis is {axis}, but the input has the shape {shape}")
    return axis % len(shape)


def _take(x: Any) -> _arrays.Array:
    """Masked samples become NaN, and complex ones native."""
    source = _arrays.take_any(x, "x")
    is_complex = source.type.startswith("complex")
    if source.mask is None and not (is_complex and source.is_swapped()):
        return source
    data = source.data.astype(RESULT_TYPES[source.type][is_complex])
    if source.mask is not None:
        data[source.mask.reshape(source.shape)] = np.nan
    filled = type(source)(data, "x")
    filled.spans = source.spans
    return filled


def _fold(array: _arrays.Array, axis: int) -> _arrays.Array:
    """As three axes, with the samples along the second."""
    shape = array.shape
    folded = (math.prod(shape[:axis]), shape[axis], math.prod(shape[axis + 1 :]))
    return type(array)(array.data.reshape(folded), "x")


def run(
    operation: Callable[..., None],
    x: Any,
    axis: int,
    result: str,
    work: Work,
    *arguments: Any,
    decimation: int = 1,
) -> Any:
    """Call an operation whose result is "real", "complex" or of the named type."""
    source = _take(x)
    shape = source.shape
    axis = checked_axis(axis, shape)
    real, pair = RESULT_TYPES[source.type]
    dtype = real if result == "real" else pair if result == "complex" else result
    # A piece may hold a stretch of each line, which the library takes along rows or columns.
    span = source.spans[axis] if source.spans and not source.spans[axis].is_whole() else None
    length = span.length() if span else -(-shape[axis] // max(decimation, 1))
    result_shape = shape if length == shape[axis] else (*shape[:axis], length, *shape[axis + 1 :])
    output = _arrays.Output(source, dtype, work.out, result_shape, keeps_order=not span)
    arrays = [source, output.array]
    from_last = len(shape) - 1 - axis
    if len(shape) > 3 or (span and from_last == 2):
        arrays, from_last = [_fold(array, axis) for array in arrays], 1
    if span:
        across = (Span(0, 0, 0, 0),) * from_last
        arrays[0].spans, arrays[1].spans = (span, *across), (span.results(), *across)
    elif source.spans:
        source.spans = ()
    settings = work.settings(output.stream())
    operation(settings, arrays[0].handle(), arrays[1].handle(), from_last, *arguments)
    return output.finish(None if dtype == "uint8" else math.nan)


def peak(x: Any, given: Mapping[str, Any]) -> float:
    """The `reference` that `bmode` would take for these lines, or 0. `given` is its arguments."""
    source = _take(x)
    source.spans = None
    axis = checked_axis(given["axis"], source.shape)
    from_last = len(source.shape) - 1 - axis
    if len(source.shape) > 3:
        source, from_last = _fold(source, axis), 1
    work = Work(*(given[name] for name in Work._fields))._replace(verify=False)
    form = transform(
        *(given[name] for name in ("taps", "beta", "border", "conjugate", "fs", "band"))
    )
    return _core.bmode_peak(
        work.settings(source.stream()), source.handle(), None, from_last, form, gains(given["gain"])
    )
