"""What a DataArray states of its values, by the conventions of CF and rioxarray."""

import re
from typing import Any, NamedTuple

import numpy as np

_NODATA_KEYS = ("_FillValue", "missing_value", "fill_value", "nodata", "nodatavals")
MISSING_KEYS = (*_NODATA_KEYS, "valid_range", "valid_min", "valid_max")
_NETCDF_FILL = 9.969209968386869e36  # of floats that were never written
SCALE_KEYS = ("scale_factor", "add_offset", "scales", "offsets")


def _is_decoded(a: Any) -> bool:
    return a.dtype.kind in "fc" and a.encoding.get("_FillValue") is not None


def nodata(a: Any) -> Any:
    """None where it is NaN, as it is in an array that was decoded when it was read."""
    if _is_decoded(a):
        return None
    value = next((a.attrs[key] for key in _NODATA_KEYS if a.attrs.get(key) is not None), None)
    # What rio.set_nodata left. Asking rio.nodata would make it deaf to later changes of attrs.
    held = getattr(getattr(a, "rio", None), "_nodata", None)
    value = value if held is None or held is False else held
    if value is None or not np.size(value):
        is_netcdf = a.dtype.kind == "f" and str(a.encoding.get("source")).endswith((".nc", ".nc4"))
        return _NETCDF_FILL if is_netcdf and a.dtype.itemsize > 2 else None
    number = np.ravel(value)[0].item()
    if isinstance(number, str | bytes):
        try:
            number = float(number)
        except ValueError:
            raise TypeError(f"the DataArray's nodata must be a number, not {number!r}") from None
    return None if number != number else number


def _numbers(a: Any, key: str) -> list[Any]:
    """Those of an attribute. A GeoTIFF's tags hold them as text."""
    value = a.attrs.get(key)
    if not isinstance(value, str):
        return [] if value is None else np.ravel(value).tolist()
    words = re.findall(r"[^\s,{}]+", value)
    try:
        return [int(word) if word.lstrip("+-").isdigit() else float(word) for word in words]
    except ValueError:
        raise ValueError(f"the DataArray's {key} must be numbers, not {value!r}") from None


def _bounds(a: Any) -> list[Any]:
    """A file keeps the range of packed integers in their own narrow type."""
    bounds = _numbers(a, "valid_range") or [
        next(iter(_numbers(a, key)), None) for key in ("valid_min", "valid_max")
    ]
    if len(bounds) != 2:
        raise ValueError(f"the DataArray's valid_range must be two numbers, not {bounds}")
    for key in ("valid_range", "valid_min", "valid_max"):
        kind = getattr(a.attrs.get(key), "dtype", np.dtype(float))
        if kind.kind in "iu" and kind.itemsize < 8 and a.dtype.kind == "f" and not a.encoding:
            raise ValueError(
                f"the DataArray's {key} is in the packed units of its file, and the encoding that "
                "would convert it is gone: call this on the array as it was opened, or delete "
                "that attribute"
            )
    return bounds


def _scaling(stated: Any) -> tuple[float, float]:
    scale, offset = stated.get("scale_factor", 1), stated.get("add_offset", 0)
    return float(np.ravel(scale)[0]), float(np.ravel(offset)[0])


class Values(NamedTuple):
    """The fields of vicinal_grid that have the same names."""

    more_nodata: tuple[float, ...] = ()
    valid_min: float | None = None
    valid_max: float | None = None
    scale: float = 1
    offset: float = 0
    is_unscaled: bool = False
    packed_type: tuple[str, int] = ("f", 0)  # NumPy's kind and size
    holds_classes: bool = False

    @classmethod
    def of(cls, a: Any, unscaled: bool) -> "Values":
        """Once xarray has applied a scale, that has moved from the attributes to the encoding."""
        differ = (len(set(np.ravel(a.attrs.get(key, 0)))) > 1 for key in ("scales", "offsets"))
        if not unscaled and any(differ):
            raise ValueError(
                "the bands of a differ in scale or offset: open it with mask_and_scale=True, or "
                "pass unscaled=True"
            )
        scaling, packed = _scaling(a.attrs), ("f", 0)
        more = _numbers(a, "missing_value")
        if scaling == (1, 0) and a.dtype.kind == "f" and _scaling(a.encoding) != (1, 0):
            if unscaled:
                raise ValueError(
                    "unscaled needs the stored values, but xarray has unpacked them: open the "
                    "array with mask_and_scale=False"
                )
            stored = np.dtype(a.encoding.get("rasterio_dtype") or a.encoding.get("dtype", a.dtype))
            is_unsigned = str(a.encoding.get("_Unsigned")).lower() == "true"
            scaling = _scaling(a.encoding)
            packed, more = ("u" if is_unsigned else stored.kind, stored.itemsize), []
        elif _is_decoded(a) and abs(fill := np.ravel(a.encoding["_FillValue"])[0].item()) > 1e38:
            more.append(fill)  # a cell may hold the type's limit, of which this is a rounding
        if not packed[1] and a.dtype.kind == "f":  # xarray misses one of another precision
            stated = np.ravel(a.encoding.get("missing_value", []))
            more += [v for v in stated.tolist() if stated.dtype.itemsize > a.dtype.itemsize]
        first = nodata(a)
        others = tuple(dict.fromkeys(v for v in more if v == v and v != first))
        low, high = _bounds(a)
        return cls(others, low, high, *scaling, unscaled, packed, "flag_meanings" in a.attrs)
