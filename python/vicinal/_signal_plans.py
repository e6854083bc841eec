"""The plans of the operations on signals; see `_plans`."""

import operator
from typing import Any

from vicinal import _lines
from vicinal._options import whole_number
from vicinal._plans import Arguments, Plan, Shape


def _signal(x: Any, given: Arguments, taps: Any = None, **more: Any) -> Plan:
    """With `taps`, a stretch of a line is enough."""
    shape = x.shape
    axis = given["axis"] = _lines.checked_axis(given["axis"], shape)

    def reach(_: range) -> Shape:
        along = shape[axis] if taps is None else operator.index(taps) // 2
        return tuple(along * (other == axis) for other in range(len(shape)))

    wraps = (axis,) if taps and given["border"] == "wrap" else ()
    return Plan((0, shape[axis]), {"axis": -1}, reach, wraps, **more)


def transform(x: Any, given: Arguments) -> Plan:
    return _signal(x, given, 0 if x.dtype.kind == "c" else given["taps"])


def demodulate(x: Any, given: Arguments) -> Plan:
    step = whole_number(given["decimation"], "decimation")
    return _signal(x, given, steps={_lines.checked_axis(given["axis"], x.shape): step})


def bmode(x: Any, given: Arguments) -> Plan:
    return _signal(x, given, needs_peak=given["reference"] is None)
