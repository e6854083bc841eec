"""What Dask's workers run. Tasks hold these by name, with arguments that pickle."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from vicinal import _arrays, _lines, _pieces
from vicinal._call import Call

Index = tuple[slice, ...]


class Layout(NamedTuple):
    """How parts of chunks make a piece."""

    spans: tuple[_pieces.Span, ...] | None  # None for an operation that takes no pieces
    places: list[Index]
    is_masked: tuple[bool, ...]  # for each input, also where a chunk is a plain array


def cut(index: Index, chunk: Any) -> Any:
    """A copy, so that a halo does not keep its whole chunk in memory."""
    return chunk[index].copy()


def _join(parts: Sequence[Any], places: list[Index], is_masked: bool) -> Any:
    is_masked = is_masked or any(np.ma.isMaskedArray(part) for part in parts)
    if len(parts) == 1:
        return np.ma.asanyarray(parts[0]) if is_masked else parts[0]
    shape = tuple(place.stop for place in places[-1])
    arrays = [_arrays.take_any(part, "a") for part in parts]
    cells = arrays[0].empty(arrays[0].type, shape).data
    mask = None if all(array.mask is None for array in arrays) else np.zeros(shape, bool)
    for array, place in zip(arrays, places, strict=True):
        cells[place] = array.data
        if mask is not None and array.mask is not None:
            mask[place] = array.mask.reshape(array.shape)
    return np.ma.MaskedArray(cells, np.ma.nomask if mask is None else mask) if is_masked else cells


def _inputs(layout: Layout, parts: Sequence[Any]) -> list[Any]:
    count = len(layout.places)
    joined = [
        _join(parts[n * count : (n + 1) * count], layout.places, is_masked)
        for n, is_masked in enumerate(layout.is_masked)
    ]
    spans = layout.spans
    return joined if spans is None else [_pieces.Piece(cells, spans) for cells in joined]


def compute(call: Call, layout: Layout, *parts: Any) -> list[Any]:
    """The results for a piece, from the parts of each input in turn."""
    return [part.cells for part in _pieces.unpack(call(_inputs(layout, parts)))]


def peak(call: Call, layout: Layout, *parts: Any) -> tuple[float, bool]:
    """The largest envelope in a piece of `bmode`'s input, and whether its floats must be RF."""
    return _lines.peak(_inputs(layout, parts)[0], call.arguments)


def join_peaks(peaks: Sequence[tuple[float, bool]]) -> dict[str, Any]:
    """The arguments of `bmode` that all pieces settle. Under silence any reference will do."""
    reference = {"reference": max(largest for largest, _ in peaks) or 1}
    return reference | {"input": "rf"} if any(is_rf for _, is_rf in peaks) else reference


def compute_levels(call: Call, layout: Layout, settled: dict[str, Any], *parts: Any) -> list[Any]:
    """`bmode` for a piece, given what all have settled."""
    return compute(call._replace(arguments=call.arguments | settled), layout, *parts)


def pick(number: int, index: Index, results: list[Any]) -> Any:
    """One chunk of one result."""
    return results[number][index]
