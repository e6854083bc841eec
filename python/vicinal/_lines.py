"""Arrays of lines, with their samples along any axis, on their way through the extension."""

import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from vicinal import _arrays, _core

Transform: TypeAlias = tuple[int | None, float, str, bool, float | None, float | None, float | None]

_RESULT_TYPES = _core.signal_types()


class Work(NamedTuple):
    """The arguments that every operation has."""

    device: str
    threads: int | None
    out: Any
    memory: int | str | None
    verify: bool
    progress: _arrays.Progress | None

    def settings(self, stream: int) -> Any:
        """What the extension takes."""
        return (self.device, self.threads, stream, self.memory, self.verify, self.progress)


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


def whole_number(value: int, argument: str) -> int:
    """An integer, or an error that names the argument."""
    try:
        return operator.index(value)
    except TypeError:
        raise TypeError(f"{argument} must be an integer, not {value!r}") from None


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
    data = source.data.astype(_RESULT_TYPES[source.type][is_complex])
    if source.mask is not None:
        data[source.mask.reshape(source.shape)] = np.nan
    return type(source)(data, "x")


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
    real, pair = _RESULT_TYPES[source.type]
    dtype = real if result == "real" else pair if result == "complex" else result
    length = -(-shape[axis] // max(decimation, 1))
    result_shape = shape if length == shape[axis] else (*shape[:axis], length, *shape[axis + 1 :])
    output = _arrays.Output(source, dtype, work.out, result_shape, keeps_order=True)
    arrays = [source, output.array]
    if len(shape) > 3:
        around = (math.prod(shape[:axis]), math.prod(shape[axis + 1 :]))
        arrays = [type(a)(a.data.reshape(around[0], a.shape[axis], around[1]), "x") for a in arrays]
    from_last = 1 if len(shape) > 3 else len(shape) - 1 - axis
    settings = work.settings(output.stream())
    operation(settings, arrays[0].handle(), arrays[1].handle(), from_last, *arguments)
    return output.finish(None if dtype == "uint8" else math.nan)
