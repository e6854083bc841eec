"""The plans of the operations on signals; see `_plans`."""

import operator
from typing import Any

from vicinal import _core, _lines
from vicinal._options import whole_number
from vicinal._plans import Arguments, Plan, Shape, no_layers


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
        no_layers(image.shape),
        {"axis": given["axis"] % image.ndim - image.ndim},
        dropped=(image.ndim - 2, image.ndim - 1),
        added={"depth": rows, "lateral": cols},
    )
