"""Windows: which neighbors a cell depends on."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from vicinal import _arrays, _core

CellSize: TypeAlias = float | tuple[float, float] | None


@dataclass(frozen=True)
class Window:
    """A window, as `circle` and `rectangle` make it."""


@dataclass(frozen=True)
class Circle(Window):
    radius: float | str


@dataclass(frozen=True)
class Rectangle(Window):
    rows: int
    cols: int


def circle(r: float | str) -> Window:
    """The cells within `r` of the center: a count of cells, or a distance such as "500m".

    With `cell_size`, a bare radius is in its units. A distance needs `cell_size` in meters.
    """
    _core.check_window(r, None)
    return Circle(r)


def rectangle(rows: int, cols: int) -> Window:
    """A rectangle around the center. Both sides count cells, and are odd."""
    _core.check_window(rows, cols, None)
    return Rectangle(rows, cols)


def circle_arguments(radius: float | str, cell_size: Any) -> tuple[object, ...]:
    """A circle as the extension takes it."""
    if cell_size is None:
        return (radius, None)
    is_pair = np.iterable(cell_size) and not isinstance(cell_size, str)
    sizes = tuple(cell_size) if is_pair else (cell_size, cell_size)
    if len(sizes) != 2:
        raise ValueError(f"cell_size must be (height, width), not {cell_size!r}")
    return (radius, sizes)


def window_arguments(window: Any, cell_size: CellSize) -> tuple[object, ...]:
    """Any window as the extension takes it."""
    if isinstance(window, Circle):
        return circle_arguments(window.radius, cell_size)
    if isinstance(window, Rectangle):
        return (window.rows, window.cols, None)
    if np.isscalar(window) or window is None:
        raise TypeError(f"window must be circle(r), rectangle(rows, cols) or an array: {window!r}")
    array = _arrays.take(window, "window")
    if len(array.shape) != 2:
        raise ValueError(f"window must have 2 axes, not {len(array.shape)}")
    cells = np.asarray(array.data.tolist() if array.on_gpu else array.data)
    if array.mask is not None:
        cells = np.where(array.mask, 0, cells)
    footprint = cells.astype(bool)
    if not np.array_equal(cells, footprint):
        raise ValueError("window must hold only 0 and 1: weights are not supported")
    return (*array.shape, footprint.tobytes())
