"""Tracing contours, and simplifying and evolving whole batches of them."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from vicinal import _arrays, _call, _core, _files, _images, _kinds
from vicinal._batch import Contours


def _fill(
    operation: str,
    given: _call.Arguments,
    like: _arrays.Array,
    source: Any,
    reserve: Callable[..., Any],
) -> None:
    """Run an operation whose result is contours, for which `reserve` makes the arrays."""
    _core.compute(operation, given, like.stream(), [source], 0, None, lambda *_: reserve, None)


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
    made._closed = True

    def reserve(count: int, length: int) -> tuple[int, ...]:
        parent, layer = (source.empty("int64", (count,)) for _ in range(2))
        made._parent, made._layer = parent.data, layer.data
        return (*made._reserve(source, "int32", count, length), parent.address(), layer.address())

    _fill(operation, given, source, source.grid(), reserve)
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


def _thin(operation: str, given: _call.Arguments) -> Any:
    c = given.pop("c")
    if not isinstance(c, Contours):
        if _kinds.is_path(c):
            return _files.run(operation, [c], given)
        raise TypeError(
            f"c must be a vicinal.Contours, not {type(c).__name__}: see Contours.from_list"
        )
    if given["files"]:
        _kinds.check_no_files(operation, given)
    like = c._points
    made = Contours.__new__(Contours)
    made._closed, made._parent, made._layer = c._closed, c._parent, c._layer
    made._offsets = like.empty("int64", c._offsets.shape)  # the GPU waits while the rest is made
    reserve = partial(made._reserve, like, like.type, has_offsets=True)
    _fill(operation, given, like, c._handle(c._offsets, None), reserve)
    return made


def simplify(
    c: Contours,
    tolerance: float = 0,
    *,
    min_points: int = 0,
    keep_ends: bool = False,
    spikes: str = "keep",
    device: str = "auto",
    threads: int | None = None,
    memory: int | str | None = None,
    verify: bool = False,
    progress: _arrays.Progress | None = None,
    **files: Any,
) -> Contours | Any:
    """Drop the points that a contour can do without. Simplifying twice changes nothing.

    Args:
        tolerance: With 0, repeated points go, and those that lie exactly between their neighbors.
            With more it is Douglas-Peucker: each dropped point lies that near the result.
        min_points: A contour of this many points or fewer is left alone.
        keep_ends: Keep a closed contour's first and last point, as an open one always does.
        spikes: "drop" also drops points where the line turns straight back, down to 2 points.
            Their tips go however far out they lie, even with a tolerance.
    """
    return _thin("simplify", locals())


def evolve(
    c: Contours,
    *,
    points: int | None = None,
    relevance: float | None = None,
    keep_simple: bool = False,
    device: str = "auto",
    threads: int | None = None,
    memory: int | str | None = None,
    verify: bool = False,
    progress: _arrays.Progress | None = None,
    **files: Any,
) -> Contours | Any:
    """Discrete curve evolution: again and again, drop the point of least turn·l1·l2/(l1 + l2).

    Args:
        points: Stop at this many points, which is 3 at least.
        relevance: Stop when the least exceeds this share of the contour's starting perimeter.
        keep_simple: Pass over a point whose triangle holds another point of the contour, so that
            a contour that does not cross itself never comes to.
    """
    return _thin("evolve", locals())
