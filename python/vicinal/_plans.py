"""For each operation, which cells a result needs and how its axes follow from the input's.

A plan gets the input, of which it reads only the shape and the coordinates, and the other arguments
by name. It settles those that depend on the whole input, so that they fit any piece of it.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from vicinal import _images
from vicinal._options import settled_seed

Arguments: TypeAlias = dict[str, Any]
Shape: TypeAlias = tuple[int, ...]
Reach: TypeAlias = Callable[[range], Shape]


@dataclass(frozen=True)
class Plan:
    """How one call works on chunks and on labeled axes. Axes count from the first."""

    # The shape of an input with no cells on which the call meets all its checks, and the arguments
    # that differ for it. None if the result is not an array, and so cannot wait.
    sample: Shape | None
    sample_arguments: Arguments = field(default_factory=dict)
    # The cells on each axis that the results in some rows need around them. It may count on checked
    # arguments. None if the operation takes no pieces.
    reach: Reach | None = None
    wraps: tuple[int, ...] = ()

    dropped: tuple[int, ...] = ()  # the axes that the result lacks
    steps: Mapping[int, int] = field(default_factory=dict)  # those of which it has every n-th
    added: Mapping[str, int] = field(default_factory=dict)  # its own last axes
    coordinates: Mapping[str, Any] = field(default_factory=dict)  # of those, by name

    needs_peak: bool = False  # as its `reference`
    has_rule: bool = False
    keeps_values: tuple[bool, ...] = ()  # for each result, whether its cells are the input's


def _grid(shape: Shape) -> Shape:
    """The rows and columns, of which one axis is a single row."""
    return (1, *shape)[-2:] if shape else ()


def on_grid(shape: Shape, rows: int, cols: int) -> Shape:
    return (*[0] * len(shape), rows, cols)[2:]


def wrapped_axes(shape: Shape, rows: bool, cols: bool) -> Shape:
    return tuple(axis for axis, wraps in enumerate(on_grid(shape, rows, cols)) if wraps)


def no_layers(shape: Shape) -> Shape:
    return (0, *_grid(shape)) if shape else ()


def _image(a: Any, given: Arguments, argument: str = "a") -> Arguments:
    """The fields that follow from the channels. A piece's own shape must not decide them."""
    shape = a.shape
    axis = given["channel_axis"] = _images.checked_axis(given["channel_axis"], shape, argument)
    if axis is None:
        return {"sample": no_layers(shape)}
    return {
        "sample": (*no_layers(shape[:axis] + shape[axis + 1 :]), shape[axis]),
        "sample_arguments": {"channel_axis": -1},
        "dropped": (axis,),
    }


def sobel(a: Any, given: Arguments) -> Plan:
    fields = _image(a, given)
    dropped = fields.get("dropped", ())
    grid = tuple(axis for axis in range(a.ndim) if axis not in dropped)[-2:]
    reach = tuple(n if axis in dropped else int(axis in grid) for axis, n in enumerate(a.shape))
    return Plan(reach=lambda _: reach, wraps=grid if given["border"] == "wrap" else (), **fields)


def canny(a: Any, given: Arguments) -> Plan:
    return Plan(**_image(a, given))


def contours(a: Any, given: Arguments) -> Plan:
    _image(a, given, "image")
    return Plan(None)


def draw_seed(given: Arguments) -> None:
    """Once, so that all chunks share it and a task that is run again gives the same cells."""
    given["seed"] = settled_seed(given["seed"])
