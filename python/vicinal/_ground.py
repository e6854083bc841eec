"""Where an array lies: the size of its cells, and on a globe the latitudes of its rows."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from vicinal import _coordinates, _core, _windows
from vicinal._coordinates import UNEVENNESS, Globe

CellSize: TypeAlias = float | tuple[float, float] | None


@dataclass(frozen=True, repr=False)
class Placed(_windows.Window):
    """A window that has been laid on one array, and so fits each piece of it."""

    sizes: tuple[Any, ...] | None
    globe: Globe | None


def _pair(cell_size: Any) -> tuple[Any, ...]:
    is_pair = np.iterable(cell_size) and not isinstance(cell_size, str)
    sizes = tuple(cell_size) if is_pair else (cell_size, cell_size)
    if len(sizes) != 2:
        raise ValueError(f"cell_size must be (height, width), not {cell_size!r}")
    return sizes


def _degrees(values: Any, argument: str) -> Any:
    try:
        return np.asarray(values, np.float64)
    except (TypeError, ValueError):
        raise TypeError(f"{argument} must be numbers of degrees, not {values!r}") from None


def _given_globe(latitude: Any, cell_size: CellSize, rows: int) -> Globe:
    if cell_size is None:
        raise ValueError("latitude needs cell_size, in degrees")
    height, width = _degrees(_pair(cell_size), "cell_size").tolist()
    if not (height > 0 and width > 0):
        raise ValueError(f"cell_size must be positive, not {cell_size!r}")
    centers = _degrees(latitude, "latitude")
    if centers.shape not in ((), (rows,)):
        raise ValueError(f"latitude must be one number, or one for each of the {rows} rows")
    if centers.size < 2:
        return Globe(centers.item() if centers.size else 0, -height, width)
    step = _coordinates.even_step(centers)
    if step is None or abs(abs(step) - height) > UNEVENNESS * height:
        raise ValueError(f"latitude must rise or fall by the cell_size, {height}, in each row")
    return Globe(centers[0], step, width)


def place(
    a: Any,
    shape: tuple[int, ...],
    window: _windows.Window,
    cell_size: CellSize,
    latitude: Any,
    wrap_x: bool | None,
) -> tuple[tuple[Any, ...], bool]:
    """The window on this array as the extension takes it, and whether to join east and west."""
    if isinstance(window, Placed):
        return (window.shape, window.values, window.sizes, window.globe), bool(wrap_x)
    values, globe = window.values, None
    sizes = None if cell_size is None else _pair(cell_size)
    if latitude is not None:
        globe = _given_globe(latitude, cell_size, shape[-2] if len(shape) > 1 else 1)
        if wrap_x is None:
            wrap_x = _core.spans_globe(shape[-1], globe.longitude_step)
    elif len(getattr(a, "dims", ())) > 1:
        length = values[0]
        if sizes is None and isinstance(length, str) and length.strip()[-1:].isalpha():
            sizes, globe = _coordinates.cells(a, length)
        if globe is None and window.shape == _windows.Shape.WEDGE:
            values = (length, *_coordinates.angles(a, *values[1:]))
        if wrap_x is None:
            wrap_x = _coordinates.spans_globe(a)
    return (window.shape, values, sizes, globe), bool(wrap_x)
