"""Arrays of lines, with their samples along any axis, on their way through the extension."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from vicinal import _arrays, _core, _missing
from vicinal._options import Work, whole_number
from vicinal._pieces import Span

Transform: TypeAlias = tuple[int | None, float, str, bool, float | None, float | None, float | None]

RESULT_TYPES = _core.signal_types()


class _Unsaid(int):
    """The default of `axis`, which can be told from a caller's own -1."""


LAST: int = _Unsaid(-1)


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


def checked_axis(axis: int, shape: tuple[int, ...]) -> int:
    """The axis, counted from the first. Unsaid, it is the last that is not of length 1."""
    if axis is LAST and shape and shape[-1] == 1:
        return max((n for n, side in enumerate(shape) if side > 1), default=len(shape) - 1)
    if not -len(shape) <= whole_number(axis, "axis") < len(shape):
        raise ValueError(f"axis is {axis}, but the input has the shape {shape}")
    return axis % len(shape)


def _take(x: Any) -> _arrays.Array:
    """Complex samples become native."""
    source = _arrays.take_any(x, "x")
    if source.type[0] == "c" and source.is_swapped():
        source.data = source.data.astype(source.type)
    return source


def _fold(array: _arrays.Array, axis: int) -> _arrays.Array:
    """As three axes, with the samples along the second."""
    shape = array.shape
    sides = (math.prod(shape[:axis]), shape[axis], math.prod(shape[axis + 1 :]))
    folded = type(array)(array.data.reshape(sides), "x")
    folded.mask = None if array.mask is None else array.mask.reshape(sides)
    return folded


def run(
    operation: Callable[..., None],
    x: Any,
    nodata: Any,
    axis: int,
    result: str,
    work: Work,
    *arguments: Any,
    decimation: int = 1,
    mask: Any = None,
) -> Any:
    """Call an operation whose result is "real", "complex" or of the named type.

    `mask` marks the missing cells of a result that has no value for them.
    """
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
    lines, results = source, output.array
    from_last = len(shape) - 1 - axis
    if len(shape) > 3 or (span and from_last == 2):
        lines, results, from_last = _fold(lines, axis), _fold(results, axis), 1
    if span:
        across = (Span(0, 0, 0, 0),) * from_last
        lines.spans, results.spans = (span, *across), (span.results(), *across)
    elif source.spans:
        source.spans = ()
    settings = work.settings(output.stream())
    operation(settings, lines.handle(), lines.mask, results.handle(), nodata, from_last, *arguments)
    return output.finish(None if dtype == "uint8" else math.nan, mask)


def spoiled(x: Any, nodata: Any, axis: int, form: Transform, is_envelope: bool) -> Any:
    """For a masked array, the results that need a missing sample; else None."""
    source = _take(x)
    if not source.is_masked:
        return None
    holes = np.isnan(source.data)
    if (stored := _missing.stored(nodata, source.data.real.dtype)) is not None:
        holes |= source.data == stored
    if source.mask is not None:
        holes |= source.mask.reshape(source.shape)
    if is_envelope or source.type[0] == "c" or not holes.any():
        return holes
    marks = np.where(holes, np.float32(math.nan), np.float32(0))
    work = Work("cpu", None, None, None, False, None)
    return np.isnan(run(_core.envelope, marks, None, axis, "real", work, form))


def peak(x: Any, given: Mapping[str, Any]) -> tuple[float, bool]:
    """The `reference` that `bmode` would take for these lines, or 0, and whether they must be RF.

    `given` is its arguments.
    """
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
    largest, is_rf = _core.bmode_peak(
        work.settings(source.stream()),
        source.handle(),
        source.mask,
        None,
        given["nodata"],
        from_last,
        form,
        gains(given["gain"]),
        given["input"],
    )
    return largest, is_rf and source.type[0] == "f"
