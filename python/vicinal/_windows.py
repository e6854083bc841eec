"""Windows: which neighbors a cell depends on."""

import functools
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from vicinal import _arrays, _call

Length: TypeAlias = float | str
Classes: TypeAlias = Iterable[float | str] | float | str | None
CellSize: TypeAlias = float | tuple[float, float] | tuple[float, float, float] | None

_OPTIONS = {
    "circle": "radius",
    "rectangle": "size",
    "box": "size",
}  # the others have their function's name


@dataclass(frozen=True, repr=False)
class Window:
    """A window, as `circle`, `rectangle` and their like make it."""

    shape: str
    values: tuple[Any, ...]

    @functools.cached_property
    def option(self) -> str:
        """The name of the library's option that takes the values."""
        return _OPTIONS.get(self.shape, self.shape)

    def __repr__(self) -> str:
        return f"{self.shape}({', '.join(map(repr, self.values))})"


def _checked(shape: str, *values: Any) -> Window:
    window = Window(shape, values)
    _call.describe("window", {window.option: values, "unplaced": True}, [])
    return window


def circle(r: Length) -> Window:
    """The cells within `r` of the center: a count of cells, or a distance such as "500m".

    With `cell_size`, a bare radius is in its units. A distance needs `cell_size` in meters, or
    in degrees with `latitude`.
    """
    return _checked("circle", r)


def annulus(inner: Length, outer: Length) -> Window:
    """The cells at a distance d with `inner` < d <= `outer`. Lengths are as for `circle`."""
    return _checked("annulus", inner, outer)


def wedge(r: Length, start: float, end: float) -> Window:
    """The center, and the cells of `circle(r)` from `start` counterclockwise to `end`.

    Angles are in degrees: 0 is toward later columns, 90 toward earlier rows. Both edges belong.
    """
    return _checked("wedge", r, start, end)


def rectangle(rows: int, cols: int) -> Window:
    """A rectangle around the center. Both sides count cells, and are odd."""
    return _checked("rectangle", rows, cols)


def ball(r: Length) -> Window:
    """The voxels within `r` of the center: a count of cells, or a distance such as "2um".

    Like every window in three dimensions, it makes the last three axes a volume. `cell_size` is
    then a depth, a height and a width.
    """
    return _checked("ball", r)


def box(layers: int, rows: int, cols: int) -> Window:
    """A box around the center of a volume. All sides count cells, and are odd."""
    return _checked("box", layers, rows, cols)


def gaussian(sigma: Length | Sequence[Length]) -> Window:
    """Weights of exp(-d²/(2·sigma²)), to ceil(4·sigma) cells on each axis; 1 at the center.

    A pair has a sigma for the rows and for the columns, and a triple is for a volume. Along an axis
    whose sigma is 0, nothing is smoothed.
    """
    if isinstance(each := _listed(sigma), tuple):
        if len(each) not in (2, 3):
            raise ValueError(f"sigma must be one length, or one for each of 2 or 3 axes: {sigma!r}")
        sigma = "x".join(s if isinstance(s, str) else repr(float(s)) for s in each)
    return _checked("gaussian", sigma)


def exponential(scale: Length) -> Window:
    """Weights of exp(-d/scale), within the circle of 8 scales; 1 at the center."""
    return _checked("exponential", scale)


def _cells(window: Any) -> Any:
    """An array of bools or weights as the library takes it."""
    if np.isscalar(window) or window is None or isinstance(window, os.PathLike):
        raise TypeError(f"window must be circle(r), one of its like, or an array: {window!r}")
    array = _arrays.take(window, "window")
    if len(array.shape) not in (2, 3):
        raise ValueError(f"window must have 2 or 3 axes, not {len(array.shape)}")
    cells = np.asarray(array.on_host())
    if array.mask is not None:
        cells = np.where(array.mask, False, cells)
    return np.array(cells, bool if cells.dtype == bool else np.float64, order="C")


def _listed(value: Any) -> Any:
    return tuple(value) if np.iterable(value) and not isinstance(value, str | bytes) else value


def _degrees(latitude: Any) -> Any:
    try:
        degrees = np.array(latitude, np.float64)
    except (TypeError, ValueError):
        raise TypeError(f"latitude must be numbers of degrees, not {latitude!r}") from None
    return degrees if degrees.ndim else degrees.item()


def arguments(given: _call.Arguments, window: Any) -> _call.Arguments:
    """Turn a window, and the arguments on classes and on the ground, into the library's options."""
    if isinstance(window, Window):
        given[window.option] = window.values
    elif isinstance(window, str | os.PathLike) and isinstance(given["out"], str | os.PathLike):
        given["window"] = os.fspath(window)
    else:
        given["window"] = _cells(window)
        if given["window"].ndim == 3:
            given["volume"] = True
    return on_the_ground(given)


def on_the_ground(given: _call.Arguments) -> _call.Arguments:
    """The same without a window."""
    for name, take in (("classes", _listed), ("cell_size", _listed), ("latitude", _degrees)):
        if given.get(name) is not None:
            given[name] = take(given[name])
    return given
