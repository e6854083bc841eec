"""The points and offsets of a batch of contours, from whatever arrays a caller has."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from vicinal import _arrays

_INT32 = np.iinfo(np.int32)


def take_points(value: Any, argument: str) -> _arrays.Array:
    """N×2 and dense: int32 if that holds its integers, else float64."""
    array = _arrays.take(value, argument)
    shape, data = array.shape, array.data
    if array.mask is not None and array.mask.any():
        raise ValueError(f"{argument} has masked coordinates")
    if shape[1:] not in ((2,), (1, 2)) and shape != (0,):
        raise ValueError(f"{argument} must have the shape (N, 2) or (N, 1, 2), not {shape}")
    dtype = "float64" if array.type.startswith("float") and shape != (0,) else "int32"
    if array.type in ("uint32", "int64", "uint64") and shape[0]:
        least, greatest = int(data.min()), int(data.max())
        if max(-least, greatest) > 2**53:
            raise ValueError(f"{argument} has integers beyond 2**53, which float64 would round")
        dtype = "int32" if _INT32.min <= least and greatest <= _INT32.max else "float64"
    return array.dense(dtype, (shape[0], 2))


def take_integers(value: Any, argument: str, like: _arrays.Array) -> _arrays.Array:
    """int64 and dense, beside the points."""
    array = _arrays.take(value, argument)
    if len(array.shape) != 1:
        raise ValueError(f"{argument} must have one axis, not the shape {array.shape}")
    if "int" not in array.type and array.shape != (0,):
        raise TypeError(f"{argument} must be integers, not {array.type}")
    if type(array) is not type(like) or array.place() != like.place():
        array = _arrays.take(like.adopt(array.on_host().astype(np.int64)), argument)
    return array.dense("int64", array.shape)


def join(arrays: Iterable[Any]) -> tuple[Any, Any]:
    """All the points of some contours in one array, and their offsets."""
    parts = [take_points(array, f"arrays[{i}]") for i, array in enumerate(arrays)]
    offsets = np.cumsum([0, *(part.shape[0] for part in parts)])
    filled = [part for part in parts if part.shape[0]] or [take_points([], "arrays")]
    if len({(type(part), part.place()) for part in filled}) > 1:
        raise TypeError("arrays must all be of one library, and lie on one device")
    dtype = "float64" if any(part.type == "float64" for part in filled) else "int32"
    points = filled[0].empty(dtype, (int(offsets[-1]), 2)).data
    for part, begin, end in zip(parts, offsets, offsets[1:], strict=False):
        if end > begin:
            points[begin:end] = part.data
    return points, offsets
