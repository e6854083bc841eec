"""Missing cells: how arrays state them on the way in, and how results carry them on the way out."""

import functools
import math
import sys
from collections.abc import Callable
from typing import Any, Literal, TypeAlias

import numpy as np

NoData: TypeAlias = float | Literal["none"] | None


def stored(nodata: Any, dtype: Any) -> Any:
    """A NoData as a NumPy scalar of a type, or None if the type cannot hold it."""
    dtype = np.dtype(dtype)
    if nodata is None or dtype.kind not in "iuf":
        return None
    if dtype.kind == "f":
        with np.errstate(over="ignore"):
            return dtype.type(nodata)
    limits = np.iinfo(dtype)
    fits = limits.min <= nodata <= limits.max and nodata == int(nodata)
    return dtype.type(nodata) if fits else None


def holes(cells: Any, nodata: float | None) -> Any:
    """The mask of a NumPy array's missing cells."""
    if nodata is None:
        return False
    return np.isnan(cells) if math.isnan(nodata) else cells == nodata


def needs_stating(nodata: float | None) -> bool:
    """NaN is missing wherever it stands; any other value only if the array says so."""
    return nodata is not None and nodata == nodata


def occurs(nodata: Any, cells: Any) -> bool:
    """Whether a NumPy array holds the value. A type's limit is found without making a mask."""
    if cells.size and cells.dtype.kind in "iu":
        limits = np.iinfo(cells.dtype)
        if nodata in (limits.min, limits.max):
            return bool(nodata == (cells.max() if nodata == limits.max else cells.min()))
    return bool(np.any(cells == nodata))


@functools.cache
def cupy_class() -> Any:
    """CuPy's arrays take no attributes, so a result with a NoData is of this subclass."""
    cupy = sys.modules["cupy"]

    class ndarray(cupy.ndarray):  # type: ignore[misc,name-defined]
        """An array whose `nodata` marks missing cells. Views and copies of it keep that value."""

        nodata: float | None = None

        def __array_finalize__(self, other: Any) -> None:
            nodata = getattr(other, "nodata", None)
            if nodata is not None and self.dtype == other.dtype and self.data.mem is other.data.mem:
                self.nodata = nodata

        def copy(self, *arguments: Any, **keywords: Any) -> Any:
            return self._keep(super().copy(*arguments, **keywords))

        def astype(self, *arguments: Any, **keywords: Any) -> Any:
            return self._keep(super().astype(*arguments, **keywords))

        def _keep(self, made: Any) -> Any:
            if self.nodata is not None and stored(self.nodata, made.dtype) == self.nodata:
                made = made if isinstance(made, ndarray) else made.view(type=ndarray)
                made.nodata = self.nodata
            return made

    return ndarray


def can_carry(value: Any) -> bool:
    """Whether arrays of this type may have the attribute `nodata`."""
    return hasattr(value, "__dict__") and not isinstance(value, np.ndarray)


def carried(value: Any) -> Any:
    """The attribute `nodata` of an array, or of the tensor of which it is a view; or None."""
    own = getattr(value, "__dict__", {})
    if "nodata" in own:
        return own["nodata"]
    base = getattr(value, "_base", None)
    return None if base is None or base.dtype != value.dtype else carried(base)


def _numpy_type(cells: Any) -> Any:
    is_tensor = type(cells.dtype).__module__ == "torch"
    return np.dtype(str(cells.dtype).removeprefix("torch.") if is_tensor else cells.dtype)


def _unmasked(cells: Any) -> Any:
    return cells.data if np.ma.isMaskedArray(cells) else cells


def _replaced(cells: Any, old: Any, new: Any) -> Any:
    if hasattr(cells, "masked_fill"):
        return cells.masked_fill(cells == old.item(), new.item())
    if np.ma.isMaskedArray(cells):
        return np.ma.MaskedArray(np.where(cells.data == old, new, cells.data), cells.mask)
    library = cells.__array_namespace__() if hasattr(cells, "__array_namespace__") else np
    return library.where(cells == old, new, cells)


def _each_chunk(function: Callable[..., Any], cells: Any, *arguments: Any) -> Any:
    if hasattr(cells, "map_blocks"):
        return cells.map_blocks(function, *arguments, meta=function(cells._meta, *arguments))
    return function(cells, *arguments)


def combine(cells: Any, stated: Any, given: Any) -> tuple[Any, Any]:
    """The cells and their one NoData, from the value that they state and the caller's `nodata`.

    That adds to what is stated, and "none" clears it, and a mask with it.
    """
    if isinstance(given, str):
        if given.lower() != "none":
            raise ValueError(f'nodata must be a number or "none", not {given!r}')
        return _each_chunk(_unmasked, cells), None
    if stated is None or given is None:
        return cells, stated if given is None else given
    kept, added = (stored(value, _numpy_type(cells)) for value in (stated, given))
    if kept is None or added is None or kept == added or added != added:
        return cells, given if kept is None else stated
    return _each_chunk(_replaced, cells, added, kept), stated
