"""Images on their way in: color becomes gray."""

import enum
import operator
from typing import Any, TypeAlias

import numpy as np

from vicinal import _arrays, _core, _missing


class _Unsaid(enum.Enum):
    UNSAID = enum.auto()

    def __repr__(self) -> str:
        return "<unsaid>"


UNSAID = _Unsaid.UNSAID
ChannelAxis: TypeAlias = int | _Unsaid | None


def take(
    a: Any,
    channel_axis: ChannelAxis,
    nodata: _missing.NoData,
    device: str,
    threads: int | None,
    argument: str = "a",
) -> tuple[_arrays.Array, _missing.NoData]:
    """Wrap an image or a batch of them as gray, and give the NoData that applies to that."""
    source = _arrays.take(a, argument)
    axis = checked_axis(channel_axis, source.shape, argument)
    if axis is None:
        return source, nodata
    if source.shape[axis] < 3:
        gray = source.part((*[slice(None)] * axis, 0))
    else:
        gray, nodata = _gray(source, axis, nodata, device, threads), None
    gray.spans = source.spans and (*source.spans[:axis], *source.spans[axis + 1 :])
    return gray, nodata


def _gray(
    source: _arrays.Array, axis: int, nodata: _missing.NoData, device: str, threads: int | None
) -> _arrays.Array:
    """A pixel is missing where any channel is masked, or all three equal the NoData."""
    before = [slice(None)] * axis
    red, green, blue = (source.part((*before, channel)) for channel in range(3))
    gray = type(red)(red.empty(red.type).data, "a")
    settings = (device, threads, source.stream(), None, False, None)
    # Folding leading axes may copy, which would part the channels.
    for index in np.ndindex(red.shape[:-3]):
        _core.gray(settings, *(array.part(index).handle() for array in (red, green, gray)))
    if red.mask is not None:
        gray.mask = red.mask | green.mask | blue.mask
    if (value := _missing.stored(nodata, red.type)) is not None:
        holes = (red.data == value.item()) & (green.data == value.item())
        holes &= blue.data == value.item()
        found = type(red)(holes, "a").handle()
        gray.mask = found if gray.mask is None else gray.mask | found
    return gray


def checked_axis(channel_axis: ChannelAxis, shape: tuple[int, ...], argument: str) -> int | None:
    """The axis of the channels, counted from the first, if there is one."""
    if channel_axis is UNSAID and len(shape) > 2 and shape[-1] in (3, 4):
        raise ValueError(
            f"{argument} has the shape {shape}: pass channel_axis=-1 if it is in color, or "
            "channel_axis=None if it is a batch of gray images"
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
    if not 1 <= shape[axis] <= 4:
        raise ValueError(
            f"channel_axis must hold gray, RGB, or either with alpha, not {shape[axis]} channels"
        )
    return axis % len(shape)
