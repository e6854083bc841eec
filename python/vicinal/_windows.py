"""Windows: which neighbors a cell depends on."""

import enum
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from vicinal import _arrays, _core

Length: TypeAlias = float | str
Classes: TypeAlias = Iterable[float | str] | float | str | None


class Shape(enum.IntEnum):
    """The numbers of vicinal_window_shape."""

    CIRCLE = 1
    RECTANGLE = 2
    FOOTPRINT = 3
    ANNULUS = 4
    WEDGE = 5
    GAUSSIAN = 6
    EXPONENTIAL = 7
    WEIGHTS = 8


@dataclass(frozen=True, repr=False)
class Window:
    """A window, as `circle`, `rectangle` and their like make it."""

    shape: Shape
    values: tuple[Any, ...]

    def __repr__(self) -> str:
        values = self.values[::-1] if self.shape == Shape.ANNULUS else self.values
        return f"{self.shape.name.lower()}({', '.join(map(repr, values))})"


def _checked(shape: Shape, *values: Any) -> Window:
    _core.check_window(shape, values)
    return Window(shape, values)


def circle(r: Length) -> Window:
    """The cells within `r` of the center: a count of cells, or a distance such as "500m".

    With `cell_size`, a bare radius is in its units. A distance needs `cell_size` in meters, or
    in degrees with `latitude`.
    """
    return _checked(Shape.CIRCLE, r)


def annulus(inner: Length, outer: Length) -> Window:
    """The cells at a distance d with `inner` < d <= `outer`. Lengths are as for `circle`."""
    return _checked(Shape.ANNULUS, outer, inner)


def wedge(r: Length, start: float, end: float) -> Window:
    """The center, and the cells of `circle(r)` from `start` counterclockwise to `end`.

    Angles are in degrees: 0 is toward later columns, 90 toward earlier rows. Both edges belong.
    """
    return _checked(Shape.WEDGE, r, start, end)


def rectangle(rows: int, cols: int) -> Window:
    """A rectangle around the center. Both sides count cells, and are odd."""
    return _checked(Shape.RECTANGLE, rows, cols)


def gaussian(sigma: Length) -> Window:
    """Weights of exp(-d²/(2·sigma²)), to ceil(4·sigma) cells on each axis; 1 at the center."""
    return _checked(Shape.GAUSSIAN, sigma)


def exponential(scale: Length) -> Window:
    """Weights of exp(-d/scale), within the circle of 8 scales; 1 at the center."""
    return _checked(Shape.EXPONENTIAL, scale)


def _from_array(window: Any) -> Window:
    if np.isscalar(window) or window is None:
        raise TypeError(f"window must be circle(r), one of its like, or an array: {window!r}")
    array = _arrays.take(window, "window")
    if len(array.shape) != 2:
        raise ValueError(f"window must have 2 axes, not {len(array.shape)}")
    cells = np.asarray(array.data.tolist() if array.on_gpu else array.data)
    if array.mask is not None:
        cells = np.where(array.mask, False, cells)
    if cells.dtype == bool:
        return Window(Shape.FOOTPRINT, (*array.shape, cells.tobytes()))
    return Window(Shape.WEIGHTS, (*array.shape, cells.astype(np.float64).tobytes()))


def take(window: Any) -> Window:
    """A window as it is, or made from an array."""
    return window if isinstance(window, Window) else _from_array(window)


def from_radius(radius: Any) -> Window:
    """A window as it is, or a circle."""
    return radius if isinstance(radius, Window) else Window(Shape.CIRCLE, (radius,))


def list_classes(classes: Any) -> list[float | str] | None:
    """`classes=` as the extension takes it."""
    if classes is None:
        return None
    if isinstance(classes, bytes):
        raise TypeError(f"classes must be a list of numbers, not {classes!r}")
    return list(classes) if np.iterable(classes) and not isinstance(classes, str) else [classes]


def radii(radius: Any) -> tuple[Any, Any]:
    """A rule's radius as (rows, cols)."""
    if not isinstance(radius, tuple | list):
        return radius, radius
    if len(radius) != 2:
        raise ValueError(f"radius must be an integer or (rows, cols), not {radius!r}")
    return radius[0], radius[1]
