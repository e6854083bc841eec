"""Missing cells: how arrays state them on the way in, and how results carry them on the way out."""

import functools
import math
import sys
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


def clears(nodata: NoData) -> bool:
    """Whether the argument `nodata` clears what an array states, and its mask with that."""
    if isinstance(nodata, str) and nodata.lower() != "none":
        raise ValueError(f'nodata must be a number or "none", not {nodata!r}')
    return isinstance(nodata, str)


def marks(stated: float | None, given: NoData, dtype: Any) -> list[Any]:
    """The values of a type that mark missing cells, for work that is done outside the library."""
    values = () if clears(given) else (stored(value, dtype) for value in (stated, given))
    return [value.item() for value in values if value is not None]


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
