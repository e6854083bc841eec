"""DataArrays: their pairing on the way in, and their labels on the way out."""

from typing import Any

import numpy as np

from vicinal import _facts, _missing, _values
from vicinal._call import Arguments, Plan
from vicinal._pieces import Marked

_KEEPS_UNITS, _KEEPS_RANGE, _KEEPS_VALUES = 1, 2, 3  # how like the input a result is
_PLACE_KEYS = ("grid_mapping", "crs", "transform", "res", "AREA_OR_POINT")


def with_own_sign(a: Any) -> Any:
    """Classic NetCDF marks unsigned integers by an attribute, which xarray may have left."""
    if a.dtype.kind != "i" or str(a.attrs.get("_Unsigned")).lower() != "true":
        return a
    unsigned = a.copy(data=a.data.astype(f"u{a.dtype.itemsize}"))
    del unsigned.attrs["_Unsigned"]
    for key in a.attrs.keys() & _values.MISSING_KEYS:
        unsigned.attrs[key] = np.asarray(a.attrs[key]).astype(unsigned.dtype)[()]
    return unsigned


def number_axes(like: Any, given: Arguments) -> None:
    """Replace the name of a dimension with its number."""
    for argument in ("axis", "channel_axis"):
        if isinstance(name := given.get(argument), str) and name != "none":
            if name not in like.dims:
                raise ValueError(f"{argument} is {name!r}, but the dimensions are {like.dims}")
            given[argument] = like.dims.index(name)


def _order(own: Any, wanted: Any) -> Any:
    """The index that brings coordinates into the order of others, or None if they differ."""
    if own.shape != wanted.shape:
        return None
    ranks = np.argsort(wanted, kind="stable")
    index = np.argsort(own, kind="stable")[np.argsort(ranks)]
    if own.dtype.kind in "iuf" and wanted.dtype.kind in "iuf":
        slack = np.diff(wanted[ranks].astype(float)).min() / 100  # files round their coordinates
        return index if np.allclose(own[index], wanted, 0, slack) else None
    return index if np.array_equal(own[index], wanted) else None


def _uncovered(name: str, what: Any) -> ValueError:
    return ValueError(
        f"{name} does not cover the first input's cells, since its {what} differs: bring it onto "
        "that grid, as with reindex_like or rio.reproject_match"
    )


def pair(a: Any, like: Any, name: str) -> Any:
    """A further input, with each cell where the first DataArray has the same coordinates.

    A dimension of one cell may differ, as that of two bands does.
    """
    if set(a.dims) < set(like.dims):
        lacked = {dim: n for dim, n in like.sizes.items() if dim not in a.dims}
        a = a.drop_vars(lacked, errors="ignore").expand_dims(lacked)
    if a.ndim != like.ndim:
        return a  # its shape is refused later
    others = iter(dim for dim in a.dims if dim not in like.dims)
    a = a.transpose(*(dim if dim in a.dims else next(others) for dim in like.dims))
    for dim, first in zip(a.dims, like.dims, strict=True):
        if dim not in a.coords or first not in like.coords or like.sizes[first] < 2:
            continue
        index = _order(a[dim].values, like[first].values)
        if index is None:
            raise _uncovered(name, dim)
        if (np.diff(index) != 1).any():
            a = a.isel({dim: slice(None, None, -1) if (np.diff(index) == -1).all() else index})
    for key, own in a.coords.items():
        wanted = like.coords.get(key)
        if (
            own.ndim > 1
            and own.dtype.kind == "f"
            and own.shape == getattr(wanted, "shape", ())
            and not np.allclose(own, wanted, 1e-6, 0, equal_nan=True)
        ):
            raise _uncovered(name, key)
    if _facts.differ_in_system(a, like):
        raise _uncovered(name, "reference system")
    return a


def _applies(key: Any, likeness: int, unscaled: bool) -> bool:
    """Whether an attribute of the input describes a result too."""
    if key in _PLACE_KEYS:
        return True
    if key in _values.MISSING_KEYS or str(key).startswith(("actual_range", "STATISTICS_")):
        return False
    if key in _values.SCALE_KEYS:
        return unscaled and likeness >= _KEEPS_RANGE
    if str(key).startswith("flag_"):
        return likeness >= _KEEPS_VALUES
    return likeness >= (_KEEPS_UNITS if key == "units" else _KEEPS_RANGE)


def label(
    like: Any, plan: Plan, given: Arguments, parts: list[Marked], unscaled: bool
) -> list[Any]:
    """Results as DataArrays. Attributes that describe the input's values stay only with those."""
    channel = given.get("gray_axis")
    steps = dict(zip((d for n, d in enumerate(like.dims) if n != channel), plan.steps, strict=True))
    dims = [name for name, step in steps.items() if step]
    frame = like.coords.to_dataset().drop_dims(set(like.dims) - set(dims), errors="ignore")
    thinned = {name: slice(None, None, steps[name]) for name in dims if steps[name] > 1}
    coords = frame.isel(thinned, missing_dims="ignore").coords
    # The axes of a picture in true proportions, or that of colors.
    sides = zip(("depth", "lateral"), plan.origin, plan.shape[-2:], strict=False)
    own = {name: start + plan.pixel * np.arange(n) for name, start, n in sides if plan.pixel}
    added = {name: f"{name}_" if name in dims else name for name in (*own, *given.get("adds", ()))}
    dims += added.values()
    results = []
    for part, (_, _, likeness) in zip(parts, plan.results, strict=False):
        attrs = {k: value for k, value in like.attrs.items() if _applies(k, likeness, unscaled)}
        if (fill_value := _missing.stored(part.nodata, part.cells.dtype)) is not None:
            attrs["_FillValue"] = fill_value
        result = type(like)(part.cells, coords, dims, attrs=attrs)
        result.coords.update({added[name]: values for name, values in own.items()})
        result.name = like.name  # and not the name of a Dask array's graph
        if "grid_mapping" in like.encoding:
            result.encoding["grid_mapping"] = like.encoding["grid_mapping"]
        results.append(result)
    return results
