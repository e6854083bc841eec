"""For each operation, which cells a result needs and how its axes follow from the input's.

A plan gets the input, of which it reads only the shape and the coordinates, and the other arguments
by name. It settles those that depend on the whole input, so that they fit any piece of it.
"""

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from vicinal import _core, _ground, _images, _lines, _windows
from vicinal._options import settled_seed, whole_number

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

    takes_nodata: bool = True
    is_signal: bool = False  # it has no `nodata`, and takes NaN for it
    needs_peak: bool = False  # as its `reference`
    has_rule: bool = False
    keeps_values: tuple[bool, ...] = ()  # for each result, whether its cells are the input's


def _grid(shape: Shape) -> Shape:
    """The rows and columns, of which one axis is a single row."""
    return (1, *shape)[-2:] if shape else ()


def _on_grid(shape: Shape, rows: int, cols: int) -> Shape:
    return (*[0] * len(shape), rows, cols)[2:]


def _wraps(shape: Shape, rows: bool, cols: bool) -> Shape:
    return tuple(axis for axis, wraps in enumerate(_on_grid(shape, rows, cols)) if wraps)


def _no_layers(shape: Shape) -> Shape:
    return (0, *_grid(shape)) if shape else ()


def _window(a: Any, given: Arguments, name: str, window: _windows.Window, **more: Any) -> Plan:
    shape = a.shape
    placed, wrap_x = _ground.place(
        a, shape, window, given["cell_size"], given["latitude"], given["wrap_x"]
    )
    given[name] = _ground.Placed(*placed)
    classes = _windows.list_classes(given["classes"])
    given.update(cell_size=None, latitude=None, wrap_x=wrap_x, classes=classes)

    def reach(rows: range) -> Shape:
        last = max(rows.stop - 1, 0)
        return _on_grid(shape, *_core.window_reach(placed, rows.start, last, shape[-1]))

    wraps = given.get("border") == "wrap"
    return Plan(_no_layers(shape), reach=reach, wraps=_wraps(shape, wraps, wraps or wrap_x), **more)


def habitat(a: Any, given: Arguments) -> Plan:
    return _window(a, given, "radius", _windows.from_radius(given["radius"]))


def focal(a: Any, given: Arguments) -> Plan:
    stats = given["stat"] if isinstance(given["stat"], list | tuple) else [given["stat"]]
    keeps = {stat: _core.focal_type(stat, "uint8")[1] for stat in stats}
    window = _windows.take(given["window"])
    return _window(a, given, "window", window, keeps_values=tuple(keeps.values()))


def _image(a: Any, given: Arguments, argument: str = "a") -> Arguments:
    """The fields that follow from the channels. A piece's own shape must not decide them."""
    shape = a.shape
    axis = given["channel_axis"] = _images.checked_axis(given["channel_axis"], shape, argument)
    if axis is None:
        return {"sample": _no_layers(shape)}
    return {
        "sample": (*_no_layers(shape[:axis] + shape[axis + 1 :]), shape[axis]),
        "sample_arguments": {"channel_axis": -1},
        "dropped": (axis,),
        "takes_nodata": shape[axis] < 3,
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
    return Plan(None, takes_nodata=_image(a, given, "image").get("takes_nodata", True))


def _signal(x: Any, given: Arguments, taps: Any = None, **more: Any) -> Plan:
    """With `taps`, a stretch of a line is enough."""
    shape = x.shape
    axis = _lines.checked_axis(given["axis"], shape)

    def reach(_: range) -> Shape:
        along = shape[axis] if taps is None else operator.index(taps) // 2
        return tuple(along * (other == axis) for other in range(len(shape)))

    wraps = (axis,) if taps and given["border"] == "wrap" else ()
    return Plan((0, shape[axis]), {"axis": -1}, reach, wraps, is_signal=True, **more)


def transform(x: Any, given: Arguments) -> Plan:
    return _signal(x, given, 0 if x.dtype.kind == "c" else given["taps"])


def demodulate(x: Any, given: Arguments) -> Plan:
    step = whole_number(given["decimation"], "decimation")
    return _signal(x, given, steps={_lines.checked_axis(given["axis"], x.shape): step})


def bmode(x: Any, given: Arguments) -> Plan:
    return _signal(x, given, needs_peak=given["reference"] is None)


def scan_convert(image: Any, given: Arguments) -> Plan:
    names = ("axis", "sample_spacing", "line_spacing", "angle", "radius", "pixel")
    probe = _lines.probe(image.shape, *(given[name] for name in names))
    rows, cols = _core.scan_shape(probe, *image.shape[-2:])
    return Plan(
        _no_layers(image.shape),
        {"axis": given["axis"] % image.ndim - image.ndim},
        dropped=(image.ndim - 2, image.ndim - 1),
        added={"depth": rows, "lateral": cols},
    )


def _draw_seed(given: Arguments) -> None:
    """Once, so that all chunks share it and a task that is run again gives the same cells."""
    given["seed"] = settled_seed(given["seed"])


def simulation(labels: Any, given: Arguments) -> Plan:
    _draw_seed(given)
    return Plan((0,) * labels.ndim)


def color_grains(labels: Any, given: Arguments) -> Plan:
    return Plan((0,) * labels.ndim, added={"rgba": 4})


def at_once(labels: Any, given: Arguments) -> Plan:
    return Plan(None)


def rule(a: Any, given: Arguments) -> Plan:
    shape = a.shape
    _draw_seed(given)
    if isinstance(given["params"], Mapping):
        given["params"] = dict(given["params"])

    def reach(_: range) -> Shape:
        steps = operator.index(given["steps"])
        rows, cols = (steps * operator.index(side) for side in _windows.radii(given["radius"]))
        return _on_grid(shape, rows, cols)

    wraps = given["border"] == "wrap"
    return Plan(_no_layers(shape), reach=reach, wraps=_wraps(shape, wraps, wraps), has_rule=True)
