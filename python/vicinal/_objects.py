"""Objects: labels, measures, distances, filled holes and the sieve."""

import os
from typing import Any, TypeAlias

from vicinal import _arrays, _call, _images, _kinds, _missing, _windows

Size: TypeAlias = float | str
CellSize: TypeAlias = float | tuple[float, ...] | None


def _options(given: _call.Arguments) -> _call.Arguments:
    return _windows.on_the_ground(_images.as_option(given))


def label(
    a: Any,
    *,
    connectivity: int | None = None,
    classes: _windows.Classes = None,
    background: float | None = 0,
    min_size: Size = 0,
    boundary: str = "open",
    volume: bool | None = None,
    wrap_x: bool | None = None,
    nodata: _missing.NoData = None,
    cell_size: CellSize = None,
    latitude: Any = None,
    distance: str = "ground",
    channel_axis: _images.ChannelAxis = _images.UNSAID,
    device: str = "auto",
    threads: int | None = None,
    out: Any = None,
    memory: int | str | None = None,
    verify: bool = False,
    progress: _arrays.Progress | None = None,
    **files: Any,
) -> Any:
    """Number the connected objects from 1, in raster order of their first cells, as uint32.

    An object is a connected set of valid cells of one value other than `background`. All other
    cells, missing ones too, get 0.

    Args:
        a: A NumPy, CuPy, PyTorch, Dask or xarray array, a list or a path.
        connectivity: 4 or 8, or in a volume 6, 18 or 26; by default the greatest.
        classes: Values that make up the objects, and all join one another.
        background: The value of no object, or None to label every value.
        min_size: Objects under this many cells, or under an area such as "5ha", become 0.
        boundary: "periodic" joins opposite edges. A raster of 360° joins east and west anyway.
        volume: Whether the last three axes are a volume, as those of a plain array of three are.
            With False they are a batch of planes, each numbered by itself.
        cell_size: In meters, for an area, if `a` does not state it.

    The other arguments are those of `habitat`.
    """
    given = _options(dict(locals()))
    given["background"] = "none" if background is None else background
    given["min_size"] = min_size or None
    return _kinds.run("label", "a", given)


def _measure(operation: str, given: _call.Arguments, sources: list[_arrays.Array]) -> list[Any]:
    first, *others = sources
    if others and others[0].place() != first.place():
        raise ValueError("values must lie where labels lie: on the host, or on the same GPU")
    (table,) = _call.compute(operation, given, sources)
    return [{name: first.adopt(column) for name, column in _call.columns(table).items()}]


def measure(
    labels: Any,
    values: Any = None,
    *,
    cell_size: CellSize = None,
    boundary: str = "open",
    volume: bool | None = None,
    wrap_x: bool | None = None,
    nodata: _missing.NoData = None,
    values_nodata: _missing.NoData = None,
    as_values: bool = False,
    latitude: Any = None,
    distance: str = "ground",
    channel_axis: _images.ChannelAxis = _images.UNSAID,
    device: str = "auto",
    threads: int | None = None,
    memory: int | str | None = None,
    verify: bool = False,
    progress: _arrays.Progress | None = None,
    **files: Any,
) -> dict[str, Any] | Any:
    """Measure each label but 0, and give a dict of columns with a row for each, in ascending order.

    The columns are "label", "cells", "area", "perimeter", "centroid" and "bbox" (in cell indices,
    with a column for each axis), "on_edge", "neighbors", and "major", "minor" and "angle" of the
    ellipse of equal moments. A volume has "middle" in place of "angle", a placed raster adds the
    centroid's "x" and "y", and a batch begins with "layer". A Dask array is computed at once.

    Args:
        labels: Whole numbers from 0 to 2^32 - 1. Missing cells belong to no object.
        values: An array of the same shape, whose valid cells give each object an exact "sum",
            "mean", "std", "min" and "max". Classes give only the last two, unless `as_values`.
        cell_size: One length, (height, width), or (depth, height, width). By default lengths are
            in meters on a placed raster, and else in cells.
        values_nodata: As `nodata`, for the values.

    The other arguments are those of `label`.
    """
    given = _options(dict(locals()))
    if _kinds.is_path(labels) and values is not None:
        if not _kinds.is_path(values):
            raise TypeError("with a path for labels, values must be a path too")
        given["files"]["values"] = os.fspath(values)
    elif values is not None:
        given |= {"labels": [labels, values], "names": ("labels", "values")}
    del given["values"]
    return _kinds.run("measure", "labels", given, _measure)


def distance(
    a: Any,
    *,
    classes: _windows.Classes = None,
    invert: bool = False,
    cell_size: CellSize = None,
    max_distance: _windows.Length | None = None,
    nearest: bool = False,
    dtype: Any = "float32",
    volume: bool | None = None,
    nodata: _missing.NoData = None,
    latitude: Any = None,
    distance: str = "ground",
    channel_axis: _images.ChannelAxis = _images.UNSAID,
    device: str = "auto",
    threads: int | None = None,
    out: Any = None,
    memory: int | str | None = None,
    verify: bool = False,
    progress: _arrays.Progress | None = None,
    **files: Any,
) -> Any:
    """Compute the exact Euclidean distance from each cell to the nearest target.

    A target is a valid cell that is nonzero, or one of `classes`. Distances are in the units of
    `cell_size`, in meters on a placed raster (along geodesics on longitude and latitude), and else
    in cells. A missing cell gives NaN.

    Args:
        invert: Swap the targets and the other valid cells, as `distance_transform_edt` does.
        max_distance: A cell with no target within this gives infinity. It is in the units of the
            result, or a distance such as "500m".
        nearest: Give a pair, of the distances and of each nearest target's value. Of targets at one
            distance, that in the first column wins, and then that in the first row.
        dtype: "float32" or "float64".

    The other arguments are those of `label` and `measure`.
    """
    given = _options(dict(locals()))
    is_usual = isinstance(dtype, str) and dtype == "float32"
    given["dtype"] = None if is_usual else _arrays.type_name(dtype, "dtype")
    if not nearest:
        return _kinds.run("distance", "a", given)
    if out is not None and not _kinds.is_path(out):
        raise ValueError("out takes one result, but nearest gives two")
    return _kinds.run("distance", "a", given, pack=tuple)


def fill_holes(
    a: Any,
    *,
    max_size: Size | None = None,
    classes: _windows.Classes = None,
    volume: bool | None = None,
    wrap_x: bool | None = None,
    nodata: _missing.NoData = None,
    cell_size: CellSize = None,
    latitude: Any = None,
    distance: str = "ground",
    channel_axis: _images.ChannelAxis = _images.UNSAID,
    device: str = "auto",
    threads: int | None = None,
    out: Any = None,
    memory: int | str | None = None,
    verify: bool = False,
    progress: _arrays.Progress | None = None,
    **files: Any,
) -> Any:
    """Give a mask of the nonzero cells, or of those of `classes`, with their holes filled.

    A hole is a set of the other cells, joined by their faces, that reaches no edge. The result is
    bool, but for an input that may have missing cells it is uint8, with 255 in those.

    Args:
        max_size: Holes over this many cells, or over an area such as "1ha", stay open.

    The other arguments are those of `label`.
    """
    return _kinds.run("fill_holes", "a", _options(dict(locals())))


def sieve(
    a: Any,
    min_size: Size,
    *,
    connectivity: int | None = None,
    boundary: str = "open",
    volume: bool | None = None,
    wrap_x: bool | None = None,
    nodata: _missing.NoData = None,
    cell_size: CellSize = None,
    latitude: Any = None,
    distance: str = "ground",
    channel_axis: _images.ChannelAxis = _images.UNSAID,
    device: str = "auto",
    threads: int | None = None,
    out: Any = None,
    memory: int | str | None = None,
    verify: bool = False,
    progress: _arrays.Progress | None = None,
    **files: Any,
) -> Any:
    """Merge the regions of one value that are under `min_size` into their neighbors, as GDAL does.

    Such a region follows largest neighbors until one reaches `min_size`, and takes its value. It
    stays as it is if none does. The type stays, and missing cells stay missing.

    Args:
        min_size: A number of cells, or an area such as "1ha".
        connectivity: 4 or 8, or in a volume 6, 18 or 26; by default the least.

    The other arguments are those of `label`.
    """
    return _kinds.run("sieve", "a", _options(dict(locals())))
