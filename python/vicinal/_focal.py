"""Statistics over a moving window."""

import enum
from collections.abc import Sequence
from typing import Any

import numpy as np

from vicinal import _arrays, _core, _ground, _kinds, _missing, _window_plans, _windows


class _IfUnmarked(enum.IntEnum):
    """What the extension does where an integer result is missing, and no NoData can mark it."""

    REFUSE = 0
    WRITE_ZEROS = 1  # for a mask to cover
    GIVE_UP = 2  # for a second call with a spare value


def _if_unmarked(source: _arrays.Array, out: Any) -> _IfUnmarked:
    """Only NumPy has masks. The chunks of a lazy array could not agree on a spare value."""
    if out is not None:
        return _IfUnmarked.WRITE_ZEROS if np.ma.isMaskedArray(out) else _IfUnmarked.REFUSE
    is_labeled = source.spans == ()
    if isinstance(source.data, np.ndarray) and not is_labeled:
        return _IfUnmarked.WRITE_ZEROS
    return _IfUnmarked.REFUSE if source.spans else _IfUnmarked.GIVE_UP


def _float_for(integers: str, wanted: str | None) -> str:
    """The type that holds all these integers, and NaN for missing cells."""
    if wanted or np.dtype(integers).itemsize == 8:
        raise ValueError(
            f"some cells have no result, and the input leaves no value of {integers} free to mark "
            "them: pass a float dtype"
        )
    return np.promote_types(integers, np.float32).name


@_kinds.lift(_window_plans.focal)
def focal(
    a: Any,
    stat: str | Sequence[str],
    window: Any,
    *,
    nodata: _missing.NoData = None,
    cell_size: _ground.CellSize = None,
    latitude: Any = None,
    border: str | None = None,
    min_valid: int | str = 1,
    fill: bool = False,
    dtype: Any = None,
    wrap_x: bool | None = None,
    classes: _windows.Classes = None,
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
    | min, max, majority, minority | that of `a` | NaN in floats, else `nodata` or a mask |
    | count, variety | uint32 | 0 |
    | fraction, shannon, edge_density | float32 | NaN |

    A sum is exact, and rounded once. A variance is the population's. A tie takes the lowest value.
    An integer result with missing cells is a masked array for NumPy input, and else states its
    NoData. With negative weights, a window that holds an invalid cell has no sum or mean.

    Args:
        a: A NumPy, CuPy, PyTorch, Dask or xarray array, or a list. Leading axes are a batch.
        stat: One of the names above; a list of them gives a dict.
        window: `circle`, `annulus`, `wedge`, `rectangle`, `gaussian` or `exponential`; or a 2-D
            array with odd sides, of bools or weights. Weights serve sum, mean, count and fraction.
        border: "shrink", "constant", "nearest", "reflect", "mirror", "wrap" or "skip". By default
            "shrink", but "mirror" for a sum or mean with negative weights.
        min_valid: The fewest valid cells that give a result: a count, or such as "50%" of the
            whole window.
        fill: Give a result where the center itself is invalid too.
        dtype: The type of the result.
        classes: The values whose share a fraction is, as for `habitat`. `edge_density` then counts
            the edges between them and the rest.

    The other arguments are those of `habitat`.
    """
    source = _arrays.take(a)
    taken = _windows.take(window)
    placed, wraps = _ground.place(a, source.shape, taken, cell_size, latitude, wrap_x)
    wanted = None if dtype is None else _arrays.type_name(dtype, "dtype")
    listed = _windows.list_classes(classes)
    if_unmarked = _if_unmarked(source, out)

    def settings(output: _arrays.Output) -> Any:
        return (device, threads, output.stream(), memory, verify, progress)

    def write(
        name: str, output: _arrays.Output, uses_classes: bool, result_nodata: int | None = None
    ) -> tuple[float | None, bool]:
        return _core.focal(
            settings(output),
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
            listed if uses_classes else None,
            result_nodata,
            if_unmarked,
        )

    def compute(name: str, usual_type: str, uses_classes: bool) -> Any:
        output = _arrays.Output(source, wanted or (usual_type if out is None else None), out)
        marker, is_unmarked = write(name, output, uses_classes)
        if not is_unmarked:
            return output.finish(marker)
        if if_unmarked == _IfUnmarked.WRITE_ZEROS:
            counts = _arrays.Output(source, "uint32", None)
            write("count", counts, False, 0)
            return output.finish(None, counts.array.on_host() == 0)
        spare = None
        if source.type != "bool":
            spare = _core.spare_value(settings(output), source.handle(), source.mask)
        if spare is None:
            output = _arrays.Output(source, _float_for(source.type, wanted), None)
        return output.finish(write(name, output, False, spare)[0])

    if isinstance(stat, str) or not isinstance(stat, Sequence):
        return compute(stat, _core.focal_type(stat, source.type)[0], True)
    if not stat:
        raise ValueError("stat lists no statistic")
    if out is not None:
        raise ValueError("out takes one result, but stat is a list")
    kinds = {name: _core.focal_type(name, source.type) for name in stat}
    # Classes that no statistic takes go to all of them, for the library to refuse.
    is_unused = not any(takes_classes for _, _, takes_classes in kinds.values())
    return {
        name: compute(name, usual_type, takes_classes or is_unused)
        for name, (usual_type, _, takes_classes) in kinds.items()
    }
