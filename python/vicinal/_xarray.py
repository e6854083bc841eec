"""DataArrays: their NoData on the way in, and their labels on the way out."""

from typing import Any

import numpy as np

from vicinal import _missing
from vicinal._pieces import Marked
from vicinal._plans import Arguments, Plan

_NODATA_KEYS = ("_FillValue", "missing_value", "fill_value", "nodata", "nodatavals")
_PLACE_KEYS = ("grid_mapping", "crs", "transform", "res", "AREA_OR_POINT")


def number_axes(like: Any, given: Arguments) -> None:
    """Replace the name of a dimension with its number."""
    for argument in ("axis", "channel_axis"):
        if isinstance(name := given.get(argument), str):
            if name not in like.dims:
                raise ValueError(f"{argument} is {name!r}, but the dimensions are {like.dims}")
            given[argument] = like.dims.index(name)


def nodata(a: Any) -> Any:
    """None where it is NaN, as it is in an array that was decoded when it was read."""
    if a.dtype.kind in "fc" and a.encoding.get("_FillValue") is not None:
        return None
    value = next((a.attrs[key] for key in _NODATA_KEYS if a.attrs.get(key) is not None), None)
    # What rio.set_nodata left. Asking rio.nodata would make it deaf to later changes of attrs.
    held = getattr(getattr(a, "rio", None), "_nodata", None)
    value = value if held is None or held is False else held
    if value is None or not np.size(value):
        return None
    number = np.ravel(value)[0].item()
    if isinstance(number, str | bytes):
        raise TypeError(f"the DataArray's nodata must be a number, not {number!r}")
    return None if number != number else number


def label(like: Any, plan: Plan, parts: list[Marked]) -> list[Any]:
    """Results as DataArrays. Attributes that describe the input's values stay only with those."""
    dropped = {like.dims[axis] for axis in plan.dropped}
    frame = like.coords.to_dataset().drop_dims(dropped, errors="ignore")
    steps = {like.dims[axis]: slice(None, None, step) for axis, step in plan.steps.items()}
    coords = frame.isel(steps, missing_dims="ignore").coords
    dims = [name for name in like.dims if name not in dropped]
    added = {name: f"{name}_" if name in dims else name for name in plan.added}
    dims += added.values()
    results = []
    for part, keeps in zip(parts, plan.keeps_values or [False] * len(parts), strict=True):
        attrs = {
            key: value
            for key, value in like.attrs.items()
            if key in _PLACE_KEYS or (keeps and key not in _NODATA_KEYS)
        }
        if (fill_value := _missing.stored(part.nodata, part.cells.dtype)) is not None:
            attrs["_FillValue"] = fill_value
        result = type(like)(part.cells, coords, dims, attrs=attrs)
        result.coords.update({added[name]: values for name, values in plan.coordinates.items()})
        result.name = like.name  # and not the name of a Dask array's graph
        if "grid_mapping" in like.encoding:
            result.encoding["grid_mapping"] = like.encoding["grid_mapping"]
        results.append(result)
    return results
