"""Images on their way in: for edges and contours, color becomes gray."""

import enum
import operator
from typing import TypeAlias

import numpy as np

from vicinal import _arrays, _call, _core, _missing


class _Unsaid(enum.Enum):
    UNSAID = enum.auto()

    def __repr__(self) -> str:
        return "<unsaid>"


UNSAID = _Unsaid.UNSAID
ChannelAxis: TypeAlias = int | _Unsaid | None


def as_option(given: _call.Arguments) -> _call.Arguments:
    """Spell `channel_axis` for an operation that treats each channel alone."""
    axis = given.pop("channel_axis")
    if axis is not UNSAID:
        given["channel_axis"] = "none" if axis is None else axis
    return given


def take(
    source: _arrays.Array, given: _call.Arguments, argument: str
) -> tuple[_arrays.Array, _call.Arguments]:
    """An image or a batch of them as gray, and the arguments that apply to that."""
    axis = _checked_axis(given, source, argument)
    if axis is None:
        return source, given
    if source.shape[axis] == 1:
        return _channel(source, axis, 0), given
    return _gray(source, axis, given), given | {"nodata": None}


def compute(operation: str, given: _call.Arguments, sources: list[_arrays.Array]) -> list[object]:
    """The work of an operation on images."""
    if len(sources[0].shape) < 3 and given["channel_axis"] is UNSAID:
        return _call.compute(operation, given, sources)
    source, given = take(sources[0], given, "a")
    return _call.compute(operation, given, [source])


def stand_in(source: _arrays.Array, given: _call.Arguments, argument: str) -> _arrays.Array:
    """What describes the gray image. This settles the axis, which a piece's shape must not."""
    axis = _checked_axis(given, source, argument)
    given["channel_axis"] = given["gray_axis"] = axis
    return source if axis is None else _channel(source, axis, 0)


def _channel(source: _arrays.Array, axis: int, channel: int) -> _arrays.Array:
    part = source.part((*[slice(None)] * axis, channel))
    part.spans = source.spans and (*source.spans[:axis], *source.spans[axis + 1 :])
    part.facts = source.facts and source.facts.without(axis)
    return part


def _gray(source: _arrays.Array, axis: int, given: _call.Arguments) -> _arrays.Array:
    """A pixel is missing where any channel is masked, or all three equal one NoData."""
    red, green, blue = (_channel(source, axis, channel) for channel in range(3))
    gray = red.like(red.empty(red.type).data)
    gray.nodata = None
    settings = {"device": given["device"], "threads": given["threads"]}
    for index in np.ndindex(red.shape[:-3]):
        grids = (array.part(index).handle() for array in (red, green, gray))
        _core.gray(settings, source.stream(), *grids)
    if red.mask is not None and not _missing.clears(given["nodata"]):
        gray.mask = red.mask | green.mask | blue.mask
    for value in _missing.marks(source.nodata, given["nodata"], red.type):
        holes = (red.data == value) & (green.data == value) & (blue.data == value)
        gray.mask = holes if gray.mask is None else gray.mask | holes
    return gray


def _checked_axis(given: _call.Arguments, source: _arrays.Array, argument: str) -> int | None:
    """The axis of the channels, counted from the first, if there is one."""
    shape, channel_axis = source.shape, given["channel_axis"]
    if channel_axis is UNSAID and given.get("volume"):
        return None
    if channel_axis is UNSAID and len(shape) > 2 and _core.needs_channel_axis(source.grid()):
        raise ValueError(
            f"{argument} has the shape {shape}: pass channel_axis=-1 if that holds the channels "
            "of an image, or channel_axis=None if it is a batch of gray images"
        )
    if channel_axis is UNSAID or channel_axis is None:
        return None
    try:
        axis = operator.index(channel_axis)
    except TypeError:
        raise TypeError(f"channel_axis must be an integer or None, not {channel_axis!r}") from None
    if len(shape) < 3 or not -len(shape) <= axis < len(shape):
        raise ValueError(
            f"channel_axis is {axis}, but the image has the shape {shape}: a color image has "
            "rows, columns and channels"
        )
    if shape[axis] not in (1, 3, 4):
        raise ValueError(
            f"channel_axis must hold gray, RGB or RGBA, not {shape[axis]} channels: pass one of "
            "them alone"
        )
    return axis % len(shape)
