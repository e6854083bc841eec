"""What a DataArray tells of its place on the ground, by the conventions of rioxarray and CF."""

import math
import warnings
from typing import Any, NamedTuple

import numpy as np

from vicinal import _core

UNEVENNESS = 0.02  # in cells: files often hold coordinates as float32

_NORTH = ("lat", "latitude", "degrees_north", "degree_north", "degrees_n", "degree_n")
_EAST = ("lon", "longitude", "degrees_east", "degree_east", "degrees_e", "degree_e")
_SPATIAL = ("y", "x", "lat", "lon", "latitude", "longitude")
_METERS = {
    **dict.fromkeys(("m", "meter", "meters", "metre", "metres"), 1.0),
    **dict.fromkeys(("km", "kilometer", "kilometers", "kilometre", "kilometres"), 1000.0),
    **dict.fromkeys(("ft", "foot", "feet"), 0.3048),
}


class Globe(NamedTuple):
    """Rows and columns in degrees. An axis of 0 stands for WGS 84."""

    latitude: float
    latitude_step: float
    longitude_step: float
    semi_major_axis: float = 0
    flattening: float = 0


def even_step(centers: Any) -> float | None:
    """The step from each to the next, if they are evenly spaced."""
    if len(centers) < 2:
        return None
    even, step = np.linspace(centers[0], centers[-1], len(centers), retstep=True)
    return float(step) if (abs(centers - even) <= UNEVENNESS * abs(step)).all() else None


def _centers(a: Any, axis: int) -> Any:
    name = a.dims[axis]
    if name not in a.coords or a.coords[name].dtype.kind not in "iuf":
        return None
    return np.asarray(a.coords[name], np.float64)


def _units(a: Any, axis: int) -> str:
    name = a.dims[axis]
    return str(a.coords[name].attrs.get("units", "")).lower() if name in a.coords else ""


def _is_degrees(a: Any, axis: int, words: tuple[str, ...]) -> bool:
    """Whether the units of an axis, or else its name, is one of the words."""
    units = _units(a, axis) or "degrees"
    return units in words or (units.startswith("degree") and str(a.dims[axis]).lower() in words)


def _grid_mapping(a: Any) -> Any:
    """The attributes that hold the reference system and the transform."""
    attrs = getattr(a, "attrs", {})
    named = getattr(a, "encoding", {}).get("grid_mapping") or attrs.get("grid_mapping")
    for name in (named, "spatial_ref", *a.coords):
        found = a.coords[name].attrs if name in a.coords else {}
        if found.keys() & {"spatial_ref", "crs_wkt", "grid_mapping_name", "GeoTransform"}:
            return found
    return {"crs_wkt": attrs["crs"]} if attrs.get("crs") else {}


def _crs(a: Any) -> Any:
    mapping = _grid_mapping(a)
    text = mapping.get("spatial_ref") or mapping.get("crs_wkt")
    if not text and "grid_mapping_name" not in mapping:
        return None
    try:
        import pyproj
    except ImportError:
        raise ValueError(
            "reading the reference system of a needs pyproj: install it, or pass cell_size and "
            "wrap_x"
        ) from None
    try:
        return pyproj.CRS.from_user_input(text) if text else pyproj.CRS.from_cf(mapping)
    except pyproj.exceptions.CRSError:
        raise ValueError(
            "the reference system of a is unknown: pass cell_size and wrap_x"
        ) from None


def _transform(a: Any) -> list[float] | None:
    """In GDAL's order."""
    stated = _grid_mapping(a).get("GeoTransform", ())
    words = stated.strip("[]()").replace(",", " ").split() if isinstance(stated, str) else stated
    try:
        numbers = [float(word) for word in words]
    except (TypeError, ValueError):
        return None
    return numbers if len(numbers) == 6 else None


def _step(a: Any, axis: int, is_longitude: bool = False) -> float | None:
    """The transform's step is exact, but goes stale when the array is thinned or reversed."""
    centers, transform = _centers(a, axis), _transform(a)
    stated = transform[1 if axis == -1 else 5] if transform else None
    if centers is None or len(centers) < 2:
        return stated
    step = even_step(np.unwrap(centers, period=360) if is_longitude else centers)
    if step and stated and abs(step - stated) * len(centers) <= UNEVENNESS * abs(stated):
        return stated
    return step


def spans_globe(a: Any) -> bool:
    """Whether the columns are longitudes that go once around."""
    step = _step(a, -1, is_longitude=True)
    if step is None or not _core.spans_globe(a.shape[-1], step):
        return False
    return _is_degrees(a, -1, _EAST) or bool((crs := _crs(a)) and crs.is_geographic)


def angles(a: Any, start: float, end: float) -> tuple[float, float]:
    """A wedge's angles in the array, whose map may run from the south or from the east."""
    if not _grid_mapping(a):
        return start, end
    is_south_up, is_east_first = (_step(a, -2) or -1) > 0, (_step(a, -1) or 1) < 0
    turn = 180 * is_east_first
    return (
        (turn - end, turn - start) if is_south_up != is_east_first else (turn + start, turn + end)
    )


def _steps(a: Any, length: str, is_geographic: bool) -> tuple[float, float]:
    height, width = _step(a, -2), _step(a, -1, is_geographic)
    if not (height and width):
        raise ValueError(
            f"a radius of {length!r} needs evenly spaced coordinates in a, or else cell_size"
        )
    return height, width


def _globe(a: Any, length: str, crs: Any) -> Globe:
    height, width = _steps(a, length, True)
    latitudes, transform = _centers(a, -2), _transform(a)
    if latitudes is not None and len(latitudes):
        first = float(latitudes[0])
    else:
        first = transform[3] + height / 2 if transform else 0
    if crs is None:
        return Globe(first, height, width)
    unit = round(math.degrees(crs.axis_info[0].unit_conversion_factor), 12)
    inverse = crs.ellipsoid.inverse_flattening
    body = (crs.ellipsoid.semi_major_metre, 1 / inverse if inverse else 0)
    return Globe(first * unit, height * unit, width * unit, *body)


def _meters(a: Any, length: str, crs: Any, sizes: tuple[float, float]) -> tuple[float, float]:
    """The meters in a unit of each axis."""
    units = [_units(a, axis) for axis in (-2, -1)]
    if all(unit in _METERS for unit in units) and (crs is None or _METERS[units[0]] == 1000):
        return _METERS[units[0]], _METERS[units[1]]
    if crs is not None and crs.axis_info:
        return (crs.axis_info[0].unit_conversion_factor,) * 2
    centers = [_centers(a, axis) for axis in (-2, -1)]
    may_be_degrees = all(
        found is None or (abs(found) <= most).all()
        for found, most in zip(centers, (90, 360), strict=True)
    )
    if any(units) or may_be_degrees:
        raise ValueError(
            f"a radius of {length!r} needs the units of a's coordinates: give it a reference "
            "system, or pass cell_size"
        )
    message = f"a names no units; taking its cells as {sizes[0]:g} m by {sizes[1]:g} m"
    warnings.warn(message, RuntimeWarning, stacklevel=2)
    return 1, 1


def cells(a: Any, length: str) -> tuple[tuple[float, float] | None, Globe | None]:
    """A cell's height and width in meters, or else the globe on which the cells lie."""
    names = [str(name).lower() for name in a.dims]
    is_turned = names[-2] in _SPATIAL[1::2] and names[-1] in _SPATIAL[::2]
    if is_turned or any(name in _SPATIAL for name in names[:-2]):
        raise ValueError(
            f"a radius of {length!r} needs y and then x as the last axes of a, not {a.dims}: "
            "transpose it"
        )
    crs, transform = _crs(a), _transform(a)
    is_geographic = (_is_degrees(a, -2, _NORTH) and _is_degrees(a, -1, _EAST)) or bool(
        crs and crs.is_geographic
    )
    if transform and (transform[2] or transform[4]):
        sizes = math.hypot(transform[2], transform[5]), math.hypot(transform[1], transform[4])
        shear = transform[1] * transform[2] + transform[4] * transform[5]
        if is_geographic or abs(shear) > 1e-6 * math.prod(sizes):
            raise ValueError(
                f"a radius of {length!r} does not fit a, which is "
                + ("rotated on the globe" if is_geographic else "sheared")
            )
    elif is_geographic:
        return None, _globe(a, length, crs if crs and crs.is_geographic else None)
    else:
        height, width = _steps(a, length, False)
        sizes = abs(height), abs(width)
    meters = _meters(a, length, crs, sizes)
    return (sizes[0] * meters[0], sizes[1] * meters[1]), None
