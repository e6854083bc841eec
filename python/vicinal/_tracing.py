"""Finding contours in a grid."""

import math
from typing import Any

import numpy as np

from vicinal import _arrays, _call, _images, _kinds
from vicinal._batch import Contours, fill


def _trace(operation: str, given: _call.Arguments, sources: list[_arrays.Array]) -> list[Any]:
    source, given = _images.take(sources[0], given, "image")
    if len(source.shape) > 3:  # the layers of a result count through one axis
        cells, mask, facts = source.data, source.mask, source.facts
        if facts:
            plan = _call.describe(operation, given, [source])
            cells = np.moveaxis(cells, (plan.y_axis, plan.x_axis), (-2, -1))
            mask = None if mask is None else np.moveaxis(mask, (plan.y_axis, plan.x_axis), (-2, -1))
        shape = (math.prod(cells.shape[:-2]), *cells.shape[-2:])
        source = source.like(cells.reshape(shape))
        source.mask = None if mask is None else mask.reshape(shape)
        source.facts = facts and facts.unnamed(3)
    made = Contours.__new__(Contours)
    made._is_open = False

    def reserve(count: int, length: int, are_polygons: int) -> tuple[int, ...]:
        made._are_polygons = bool(are_polygons)
        made._facts = {name: source.empty("int64", (count,)) for name in ("parent", "layer")}
        arrays = made._reserve(source, "int32", count, length)
        return (*arrays, *(array.address() for array in made._facts.values()))

    fill(operation, given, source, source.grid(), reserve)
    return [made]


def find_contours(
    image: Any,
    *,
    threshold: float = 0,
    invert: bool = False,
    nodata: float | None = None,
    mode: str = "tree",
    approx: str = "simple",
    outline: str = "pixels",
    channel_axis: _images.ChannelAxis = _images.UNSAID,
    device: str = "auto",
    threads: int | None = None,
    memory: int | str | None = None,
    verify: bool = False,
    progress: _arrays.Progress | None = None,
    **files: Any,
) -> Contours | Any:
    """Trace the borders of the foreground, in raster order of their unsimplified start points.

    The contours of a batch of images come as one batch, whose `layer` tells them apart.

    Args:
        threshold: Foreground is valid and above it.
        invert: Foreground is valid and not above it.
        nodata: A value that is never foreground, like NaN and masked pixels.
        mode: "tree" for all contours with their `parent`, "list" for all without it, or
            "external" for those that no other surrounds.
        approx: "simple" for the points where the direction changes, or "none" for every step.
        outline: "pixels" for OpenCV's contours through the outermost pixels, which join 8 ways; or
            "cells" for valid polygons along the edges of cells, which join 4 ways.
        channel_axis: The axis of a color image's channels, or None for a batch.
    """
    return _kinds.run("find_contours", "image", locals(), _trace)
