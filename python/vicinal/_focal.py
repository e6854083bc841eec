"""Statistics over a moving window."""

from collections.abc import Sequence
from typing import Any

from vicinal import _arrays, _direct, _images, _kinds, _missing, _windows


@_direct.route
def focal(
    a: Any,
    stat: str | Sequence[str],
    window: Any,
    *,
    nodata: _missing.NoData = None,
    cell_size: _windows.CellSize = None,
    latitude: Any = None,
    distance: str = "ground",
    weight: str = "area",
    border: str | None = None,
    cval: float | None = None,
    min_valid: int | str = 1,
    fill: bool = False,
    dtype: Any = None,
    interpolate: bool = True,
    result_nodata: float | None = None,
    wrap_x: bool | None = None,
    classes: _windows.Classes = None,
    as_values: bool = False,
    channel_axis: _images.ChannelAxis = _images.UNSAID,
    device: str = "auto",
    threads: int | None = None,
    out: Any = None,
    memory: int | str | None = None,
    verify: bool = False,
    progress: _arrays.Progress | None = None,
    **files: Any,
) -> Any:
    """Compute a statistic of the valid cells in a window around each cell.

    | stat | type | where there is no result |
    |---|---|---|
    | sum, mean, var, std, range, median, p90 and so on | float32 if `a` is, else float64 | NaN |
    | min, max, majority, minority | that of `a` | NaN in floats, else `nodata` or a mask |
    | count, variety | uint32 | 0 |
    | fraction, shannon, edge_density | float32 | NaN |

    A sum is exact, and rounded once. A variance is the population's. A tie takes the lowest value.
    An integer result with missing cells is a masked array for NumPy input, and else states its
    NoData. With negative weights, a window that holds an invalid cell has no sum or mean.

    Args:
        a: A NumPy, CuPy, PyTorch, Dask or xarray array, or a list. Leading axes are a batch.
        stat: One of the names above; a list of them gives a dict.
        window: `circle`, `annulus`, `wedge`, `rectangle`, `gaussian`, `exponential`, `ball` or
            `box`; or a 2-D or 3-D array with odd sides, of bools or weights. Weights serve sum,
            mean, count and fraction. A window in three dimensions makes a volume of the last axes.
            With paths, it may be the path of such a grid.
        weight: Where a window's cells differ in area, a mean, var, std or fraction weights them by
            "area", or takes all "cells" alike.
        border: "shrink", "constant", "nearest", "reflect", "mirror", "wrap" or "skip". By default
            "shrink", but "mirror" for a sum or mean with negative weights.
        cval: The value beyond a "constant" border; by default 0.
        min_valid: The fewest valid cells that give a result: a count, or such as "50%" of the
            whole window.
        fill: Give a result where the center itself is invalid too.
        dtype: The type of the result, or "same" for that of `a`. For an integer type the result is
            rounded to the nearest, with ties to even, and stops at the type's limits.
        interpolate: With False, a median or percentile p of n cells is the sorted cell at
            floor(n·p/100), or the last, and has the type of `a`.
        result_nodata: What a result that is rounded to integers holds where it is missing.
        classes: The values whose share a fraction is, as for `habitat`. `edge_density` then counts
            the edges between them and the rest.

    The other arguments are those of `habitat`.
    """
    given = _windows.arguments(_images.as_option(dict(locals(), window=None)), window)
    if dtype is not None and not (isinstance(dtype, str) and dtype == "same"):
        given["dtype"] = _arrays.type_name(dtype, "dtype")
    if isinstance(stat, str) or not isinstance(stat, Sequence):
        return _kinds.run("focal", "a", given | {"stat": (stat,)})
    if out is not None and not _kinds.is_path(out):
        raise ValueError("out takes one result, but stat is a list")
    names = given["stat"] = tuple(dict.fromkeys(stat))
    return _kinds.run("focal", "a", given, pack=lambda found: dict(zip(names, found, strict=True)))
