"""Simplifying and evolving whole batches of contours."""

from typing import Any

from vicinal import _arrays, _call, _files, _kinds
from vicinal._batch import Contours, fill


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
    made, origin = c._alike(), c._origin
    if origin and not origin.are_centers and "cells" not in c._facts:
        made._facts = c._facts | {"cells": _arrays.take(c.area)}
    source: Any = c._handle(c._offsets, None)
    if origin and origin.place and isinstance(given.get("tolerance"), str):
        source = (source, origin.grid())
    made._offsets = like.empty("int64", c._offsets.shape)  # the GPU waits while the rest is made

    def reserve(count: int, length: int, are_polygons: int, _: object) -> tuple[int, ...]:
        made._are_polygons = bool(are_polygons)
        return made._reserve(like, like.type, count, length, has_offsets=True)

    fill(operation, given, like, source, reserve)
    return made


def simplify(
    c: Contours,
    tolerance: float | str = 0,
    *,
    distance: str = "ground",
    min_points: int = 0,
    keep_ends: bool = False,
    spikes: str = "keep",
    keep_topology: bool | None = None,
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
            With more it is Douglas-Peucker: each dropped point lies that near the result. A number
            is in the units of `points`. A batch from placed data also takes one such as "45m".
        distance: "map" takes a projection's meters for such a distance, however it distorts them.
        min_points: A contour of this many points or fewer is left alone.
        keep_ends: Keep a closed contour's first and last point, as an open one always does.
        spikes: "drop" also drops points where the line turns straight back, down to 2 points.
            Their tips go however far out they lie, even with a tolerance.
        keep_topology: Valid polygons stay valid, no two contours come to cross, and a border that
            two of them share stays shared. It is the default for polygons.
    """
    return _thin("simplify", locals())


def evolve(
    c: Contours,
    *,
    points: int | None = None,
    relevance: float | None = None,
    keep_simple: bool = False,
    keep_topology: bool | None = None,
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
        keep_topology: As for `simplify`.
    """
    return _thin("evolve", locals())
