"""Statistics over a moving window."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from vicinal import _arrays, _core, _ground, _kinds, _window_plans, _windows


@_kinds.lift(_window_plans.focal)
def focal(
    a: Any,
    stat: str | Sequence[str],
    window: Any,
    *,
    nodata: float | None = None,
    cell_size: _ground.CellSize = None,
    latitude: Any = None,
    border: str = "shrink",
    min_valid: int | str = 1,
    fill: bool = False,
    dtype: Any = None,
    wrap_x: bool | None = None,
    classes: Iterable[float] | float | None = None,
    device: str = "auto",
    threads: int | None = None,
    out: Any = None,
    memory: int | str | None = None,
    verify: bool = False,
    progress: _arrays.Progress | None = None,
) -> Any:
    """Compute a statistic of the valid cells in a window around each cell.

    | stat | type | where there is no result |
    |---|---|---|
    | sum, mean, var, std, range, median, p90 and so on | float32 if `a` is, else float64 | NaN |
    | min, max, majority, minority | that of `a` | `nodata`; without it NaN, a mask, or an error |
    | count, variety | uint32 | 0 |
    | fraction, shannon, edge_density | float32 | NaN |

    A sum is exact, and rounded once. A variance is the population's. A tie takes the lowest value.

    Args:
        a: A NumPy, CuPy, PyTorch, Dask or xarray array, or a list. Leading axes are a batch.
        stat: One of the names above; a list of them gives a dict.
        window: `circle`, `annulus`, `wedge`, `rectangle`, `gaussian` or `exponential`; or a 2-D
            array with odd sides, of bools or weights. Weights serve sum, mean and count.
        border: "shrink", "constant", "nearest", "reflect", "mirror", "wrap" or "skip".
        min_valid: The fewest valid cells that give a result: a count, or such as "50%" of the
            whole window.
        fill: Give a result where the center itself is invalid too.
        dtype: The type of the result.
        classes: The values whose share a fraction is.

    The other arguments are those of `habitat`.
    """
    source = _arrays.take(a)
    taken = _windows.take(window)
    placed, wraps = _ground.place(a, source.shape, taken, cell_size, latitude, wrap_x)
    wanted = None if dtype is None else _arrays.type_name(dtype, "dtype")
    listed = _windows.list_classes(classes)
    is_masked = source.is_masked if out is None else np.ma.isMaskedArray(out)

    def write(name: str, output: _arrays.Output) -> None:
        _core.focal(
            (device, threads, output.stream(), memory, verify, progress),
            source.handle(),
            source.mask,
            output.array.handle(),
            placed,
            nodata,
            name,
            border,
            min_valid,
            fill,
            wraps,
            listed,
            is_masked,
        )

    def compute(name: str, usual_type: str, is_cell: bool) -> Any:
        output = _arrays.Output(source, wanted or (usual_type if out is None else None), out)
        write(name, output)
        if output.array.type.startswith("float"):
            keeps_nodata = is_cell and nodata is not None and output.array.type == source.type
            return output.finish(nodata if keeps_nodata else math.nan)
        if not (is_cell and is_masked):
            return output.finish(nodata if is_cell else 0)
        # Any integer may be a result, but a mean of integers is NaN just where there is none.
        means = _arrays.Output(source, "float32", None)
        write("mean", means)
        return output.finish(nodata, np.isnan(means.array.on_host()))

    if isinstance(stat, str) or not isinstance(stat, Sequence):
        return compute(stat, *_core.focal_type(stat, source.type))
    if not stat:
        raise ValueError("stat lists no statistic")
    if out is not None:
        raise ValueError("out takes one result, but stat is a list")
    kinds = {name: _core.focal_type(name, source.type) for name in stat}
    return {name: compute(name, *kind) for name, kind in kinds.items()}
