"""What a DataArray states of its axes and its place, by the conventions of rioxarray and CF.

These are copied for the library, which draws the conclusions.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from vicinal import _core
from vicinal._values import Values

_NONE, _UNREAD, GEOGRAPHIC, _PROJECTED = range(4)  # kinds of reference system
_UNPLACED = [0, 1, 0, 0, 0, 1]  # the transform that rioxarray gives a file that has none


def _grid_mapping(a: Any) -> Any:
    """The attributes that hold the reference system and the transform."""
    named = a.encoding.get("grid_mapping") or a.attrs.get("grid_mapping")
    for name in (named, "spatial_ref", *a.coords):
        found = a.coords[name].attrs if name in a.coords else {}
        if found.keys() & {"spatial_ref", "crs_wkt", "grid_mapping_name", "GeoTransform"}:
            return found
    return {"crs_wkt": a.attrs["crs"]} if a.attrs.get("crs") else {}


def _lacked_mapping(a: Any) -> Any:
    """The name of a projection's grid mapping that xarray has left behind in its file."""
    named = a.attrs.get("grid_mapping")
    in_degrees = any(str(axis.attrs.get("units")).startswith("deg") for axis in a.coords.values())
    return None if in_degrees or _grid_mapping(a) else named


def _fetch_mapping(a: Any) -> Any:
    import xarray

    try:
        with xarray.open_dataset(a.encoding["source"], decode_cf=False) as file:
            return file[_lacked_mapping(a)].attrs
    except (KeyError, OSError, ValueError):
        raise ValueError(
            f"a names the grid mapping {_lacked_mapping(a)}, but lacks it: open its file with "
            'decode_coords="all", or pass cell_size and wrap_x'
        ) from None


def mapping_of(a: Any) -> Any:
    """The grid mapping, from the array's file if need be."""
    return _fetch_mapping(a) if _lacked_mapping(a) else _grid_mapping(a)


def _has_system(mapping: Any) -> bool:
    return any(map(mapping.get, ("spatial_ref", "crs_wkt", "grid_mapping_name")))


def _transform(mapping: Any) -> Any:
    stated = mapping.get("GeoTransform", ())
    words = stated.strip("[]()").replace(",", " ").split() if isinstance(stated, str) else stated
    try:
        numbers = [float(word) for word in words]
    except (TypeError, ValueError):
        return None
    is_placed = len(numbers) == 6 and (numbers != _UNPLACED or _has_system(mapping))
    return np.array(numbers) if is_placed else None


def _standard_name(attrs: Any) -> str:
    return str(attrs.get("axis") or attrs.get("standard_name", ""))


def _read_system(mapping: Any) -> Any:
    try:
        import pyproj
    except ImportError:
        raise ValueError(
            "reading the reference system of a needs pyproj: install it, or pass cell_size and "
            "wrap_x"
        ) from None
    text = mapping.get("spatial_ref") or mapping.get("crs_wkt")
    try:
        return pyproj.CRS.from_user_input(text) if text else pyproj.CRS.from_cf(mapping)
    except pyproj.exceptions.CRSError:
        raise ValueError(
            "the reference system of a is unknown: pass cell_size and wrap_x"
        ) from None


def spell_system(mapping: Any) -> str:
    """As WKT: the mapping's own, if it has that."""
    text = mapping.get("spatial_ref") or mapping.get("crs_wkt")
    return text if isinstance(text, str) and "[" in text else str(_read_system(mapping).to_wkt())


def differ_in_system(a: Any, b: Any) -> bool:
    """Whether both state a reference system, and not the same one."""
    own, other = _grid_mapping(a), _grid_mapping(b)
    if not (_has_system(own) and _has_system(other)) or repr(own) == repr(other):
        return False
    return not _read_system(own).equals(_read_system(other), ignore_axis_order=True)


def described(shape: tuple[int, ...], facts: "Facts | None") -> tuple[Any, ...]:
    """What the extension takes for a grid that has no cells."""
    return (np.broadcast_to(False, shape), None, None, None, facts)


class Facts(NamedTuple):
    """The fields of vicinal_grid that have the same names."""

    names: tuple[str, ...]
    units: tuple[str | None, ...]
    centers: tuple[Any, ...]
    standard_names: tuple[str | None, ...]
    transform: Any
    values: Values
    system: int
    unit: float = 0
    semi_major_axis: float = 0
    flattening: float = 0
    worst_scale: float = 0
    latitudes: bytes | None = None
    longitude_step: float = 0
    worst_area_scale: float = 0

    @classmethod
    def of(cls, a: Any, unscaled: bool) -> "Facts":
        """All but those of the reference system, which take time to read."""
        axes = list(map(dict(a.coords).get, a.dims))  # xarray would make up those that are lacking
        mapping = _grid_mapping(a)
        return cls(
            tuple(map(str, a.dims)),
            tuple(None if axis is None else str(axis.attrs.get("units", "")) for axis in axes),
            tuple(
                np.ascontiguousarray(axis, np.float64)
                if axis is not None and axis.dtype.kind in "iuf"
                else None
                for axis in axes
            ),
            tuple(None if axis is None else _standard_name(axis.attrs) for axis in axes),
            _transform(mapping),
            Values.of(a, unscaled),
            _UNREAD if _has_system(mapping) or _lacked_mapping(a) else _NONE,
        )

    def with_system(self, a: Any) -> "Facts":
        """The same with those."""
        return self.with_mapping(mapping_of(a), a.shape)

    def with_mapping(self, mapping: Any, shape: tuple[int, ...]) -> "Facts":
        """The same, for an array of this shape with this grid mapping."""
        crs = _read_system(mapping)
        unit = crs.axis_info[0].unit_conversion_factor if crs.axis_info else 0
        body = crs.ellipsoid
        facts = self._replace(
            system=GEOGRAPHIC if crs.is_geographic else _PROJECTED,
            unit=math.degrees(unit) if crs.is_geographic else unit,
            semi_major_axis=body.semi_major_metre if body else 0,
            flattening=1 / body.inverse_flattening if body and body.inverse_flattening else 0,
        )
        if not crs.is_projected:
            return facts
        import pyproj

        change = pyproj.Transformer.from_crs(crs, crs.geodetic_crs, always_xy=True)
        degrees = math.degrees(crs.geodetic_crs.axis_info[0].unit_conversion_factor)
        grid = described(shape, facts)

        def unproject(*buffers: memoryview) -> None:
            x, y = map(np.frombuffer, buffers)
            x[:], y[:] = (degrees * angles for angles in change.transform(x, y))

        scale, latitudes, step, area_scale = _core.measure_projection(grid, unproject)
        return facts._replace(
            worst_scale=scale, latitudes=latitudes, longitude_step=step, worst_area_scale=area_scale
        )

    def without(self, axis: int) -> "Facts":
        """Those of an array that lacks one of the axes."""
        names, units, centers, standard = ((*each[:axis], *each[axis + 1 :]) for each in self[:4])
        return self._replace(names=names, units=units, centers=centers, standard_names=standard)

    def unnamed(self, axes: int) -> "Facts":
        """Those of the same values on so many plain axes."""
        nothing = (None,) * axes
        return Facts(("",) * axes, nothing, nothing, nothing, None, self.values, _NONE)
