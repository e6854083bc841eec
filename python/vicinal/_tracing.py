"""Finding contours in a grid."""

import functools
import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from vicinal import _arrays, _call, _images, _kinds, _missing, _windows
from vicinal._batch import Contours, fill
from vicinal._origin import Origin

# In the order in which the extension takes their addresses.
_ARRAYS = (
    *("points", "offsets", "index", "parent", "layer", "counts"),
    *("left", "right", "closed", "feature", "value"),
)


# What the input states can change the default threshold and outline. These types tell the
# signature's values from equal ones that a caller passed, which overrule it.
class _UsualNumber(int):
    pass


class _UsualName(str):
    pass


_THRESHOLD, _OUTLINE = _UsualNumber(0), _UsualName("pixels")


def _run(operation: str, argument: str, given: _call.Arguments) -> Any:
    if "out" in given["files"] and not _kinds.is_path(given[argument]):
        raise TypeError("out is for an input that is a path: write a batch with its to_file")
    return _kinds.run(operation, argument, given, functools.partial(_find, given[argument]))


def _find(
    like: Any, operation: str, given: _call.Arguments, sources: list[_arrays.Array]
) -> list[Any]:
    (source,) = sources
    if operation != "polygonize":
        source, given = _images.take(
            source, given, "image" if operation == "find_contours" else "a"
        )
    origin = Origin.of(operation, given, source, like)
    given = {k: v for k, v in given.items() if v is not _THRESHOLD and v is not _OUTLINE}
    if len(source.shape) > 3:  # the layers of a result count through one axis
        cells, mask, stated = source.data, source.mask, source.facts
        if stated or given.get("channel_axis") not in (None, "none", _images.UNSAID):
            plan = _call.describe(operation, given, [source])
            cells = np.moveaxis(cells, (plan.y_axis, plan.x_axis), (-2, -1))
            mask = None if mask is None else np.moveaxis(mask, (plan.y_axis, plan.x_axis), (-2, -1))
        shape = (math.prod(cells.shape[:-2]), *cells.shape[-2:])
        source = source.like(cells.reshape(shape))
        source.mask = None if mask is None else mask.reshape(shape)
        source.facts = stated and stated.unnamed(3)
        if source.facts and origin.place:  # it stays a map
            source.facts = source.facts._replace(transform=np.array([0.0, 1, 0, 0, 0, -1]))
        given = given | {"channel_axis": "none"}
    made = Contours.__new__(Contours)
    made._is_open = operation == "isolines"

    facts = {"layer": "int64"} | ({"closed": "bool"} if made._is_open else {"parent": "int64"})
    if given.get("connectivity") or given.get("classes") is not None:
        facts["feature"] = "int64"

    def reserve(count: int, length: int, are_polygons: int, values: str | None) -> tuple[int, ...]:
        facts.update({"value": values} if values else {})
        made._are_polygons = bool(are_polygons)
        made._origin = origin._replace(are_centers=not are_polygons)
        made._facts = {name: source.empty(dtype, (count,)) for name, dtype in facts.items()}
        made._points = source.empty("float64" if made._is_open else "int32", (length, 2))
        made._offsets = source.empty("int64", (count + 1,))
        arrays = made._facts | {"points": made._points, "offsets": made._offsets}
        if operation == "find_contours":
            arrays["index"] = made._index = source.empty("int32", (length,))
        return tuple(arrays[name].address() if name in arrays else 0 for name in _ARRAYS)

    fill(operation, given, source, source.grid(), reserve)
    return [made]


def find_contours(
    image: Any,
    *,
    threshold: float = _THRESHOLD,
    classes: _windows.Classes = None,
    invert: bool = False,
    nodata: float | None = None,
    mode: str = "tree",
    approx: str = "simple",
    outline: str = _OUTLINE,
    connectivity: int | None = None,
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
        classes: Or it is the cells of these values, such as [41, 42, 43] or "41-43".
        invert: Foreground is the other valid cells.
        nodata: A value that is never foreground, like NaN and masked pixels.
        mode: "tree" for all contours with their `parent`, "list" for all without it, or
            "external" for those that no other surrounds.
        approx: "simple" for the points where the direction changes, or "none" for every step.
        outline: "pixels" for OpenCV's contours through the outermost pixels, which join 8 ways; or
            "cells" for valid polygons along the edges of cells, which is the default for a map: a
            DataArray or a file that is placed.
        connectivity: For "cells": 4, the default, or 8 to give polygons that meet at a corner one
            `feature`.
        channel_axis: The axis of a color image's channels, or None for a batch.
    """
    return _run("find_contours", "image", _windows.on_the_ground(locals()))


def polygonize(
    a: Any,
    *,
    connectivity: int = 4,
    classes: _windows.Classes = None,
    background: float | None = None,
    nodata: _missing.NoData = None,
    channel_axis: _images.ChannelAxis = _images.UNSAID,
    device: str = "auto",
    threads: int | None = None,
    memory: int | str | None = None,
    verify: bool = False,
    progress: _arrays.Progress | None = None,
    **files: Any,
) -> Contours | Any:
    """Outline each region of equal valid value, along the edges of its cells.

    A region is one `feature`, and each of its rings has its `value`. Features come in the order of
    `label`. An outer ring is followed by its holes, whose `parent` it is. Polygons are valid, and
    neighbors share their vertices. (x, y) is the upper left corner of cell (x, y).

    Args:
        connectivity: 4, or 8 to join cells that meet only at a corner into a multipolygon.
        classes: The only values that get polygons, such as [41, 42, 43] or "41-43".
        background: A value that gets none.
        channel_axis: The axis of an image's channels, each of which is a `layer`; None for a batch.
    """
    return _run("polygonize", "a", _windows.on_the_ground(_images.as_option(locals())))


def isolines(
    a: Any,
    levels: Iterable[float] | float | None = None,
    *,
    interval: float | None = None,
    nodata: _missing.NoData = None,
    as_values: bool = False,
    channel_axis: _images.ChannelAxis = _images.UNSAID,
    device: str = "auto",
    threads: int | None = None,
    memory: int | str | None = None,
    verify: bool = False,
    progress: _arrays.Progress | None = None,
    **files: Any,
) -> Contours | Any:
    """Draw the lines along which a surface has given values, by marching squares.

    Points are float64, with the centers of cells at whole numbers. Each line has its level as its
    `value`. It is `closed` unless it ends at the grid's edge or at an invalid cell.

    Args:
        levels: One level or several. The lines come in their order.
        interval: In place of `levels`, every multiple of this.
        as_values: Interpolate the values of a raster that marks them as classes.
        channel_axis: The axis of a color image's channels, which become gray; None for a batch.
    """
    if isinstance(levels, Iterable) and not isinstance(levels, str):
        levels = np.ravel(
            _arrays.take(levels if hasattr(levels, "shape") else list(levels), "levels").on_host()
        ).tolist()
    return _run("isolines", "a", locals())
