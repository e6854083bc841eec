"""The plans of `habitat` and `focal`; see `_plans`."""

from typing import Any

from vicinal import _core, _ground, _windows
from vicinal._plans import Arguments, Plan, Shape, no_layers, on_grid, wrapped_axes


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
        return on_grid(shape, *_core.window_reach(placed, rows.start, last, shape[-1]))

    wraps = given.get("border") == "wrap"
    return Plan(
        no_layers(shape), reach=reach, wraps=wrapped_axes(shape, wraps, wraps or wrap_x), **more
    )


def habitat(a: Any, given: Arguments) -> Plan:
    return _window(a, given, "radius", _windows.from_radius(given["radius"]))


def focal(a: Any, given: Arguments) -> Plan:
    stats = given["stat"] if isinstance(given["stat"], list | tuple) else [given["stat"]]
    keeps = {stat: _core.focal_type(stat, "uint8")[1] for stat in stats}
    window = _windows.take(given["window"])
    return _window(a, given, "window", window, keeps_values=tuple(keeps.values()))
