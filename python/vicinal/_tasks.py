"""A call that waits for its inputs, and what Dask's workers run. All of it pickles."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from vicinal import _arrays, _call, _core, _images
from vicinal._pieces import Piece, Span

Index = tuple[slice, ...]


class Call(NamedTuple):
    """An operation with all its arguments but the inputs."""

    operation: str
    names: Sequence[str]  # of the inputs, for messages
    given: _call.Arguments
    work: _call.Work

    def take(self, inputs: Sequence[Any]) -> list[_arrays.Array]:
        take = _arrays.take_any if self.operation in _call.READS_LINES else _arrays.take
        return [take(item, name) for item, name in zip(inputs, self.names, strict=True)]

    def run(self, inputs: Sequence[Any], **changes: Any) -> list[Any]:
        return self.work(self.operation, self.given | changes, self.take(inputs))

    def describe(
        self, pieces: list[Piece], is_lazy: bool, rows: range | None = None, y_axis: int = 0
    ) -> _call.Plan:
        """The plan for whole inputs or for some of their rows. It has no axis of channels."""
        sources = self.take([piece._replace(cells=stand_in(piece.cells)) for piece in pieces])
        if "channel_axis" in self.given.keys() - _core.operations[self.operation][1].keys():
            sources = [_images.stand_in(sources[0], self.given, self.names[0])]
        if rows is not None:
            shape = sources[0].shape
            sources[0] = sources[0].part((*[slice(None)] * y_axis, slice(len(rows))))
            firsts = [rows.start * (axis == y_axis) for axis in range(len(shape))]
            sources[0].spans = tuple(Span(*pair, 0, 0) for pair in zip(firsts, shape, strict=True))
        return _call.describe(self.operation, self.given, sources, _arrays.KEEPS_PLAN * is_lazy)


def stand_in(cells: Any) -> Any:
    """A NumPy array of the same shape and type that takes no memory."""
    dtype = _arrays.type_name(cells.dtype, "a") if hasattr(cells, "dtype") else None
    if dtype is None:
        return cells
    nothing = np.broadcast_to(np.zeros((), dtype), cells.shape)
    if np.ma.isMaskedArray(getattr(cells, "_meta", cells)):
        return np.ma.MaskedArray(nothing, np.broadcast_to(False, cells.shape))
    return nothing


class Shared(NamedTuple):
    """What all the tasks of one call need. It stands in the graph once."""

    call: Call
    pieces: list[Piece]  # without cells
    is_masked: tuple[bool, ...]  # for each input, also where a chunk is a plain array

    def give(self) -> "Shared":
        return self


class Layout(NamedTuple):
    """How parts of chunks make a piece."""

    spans: tuple[Span, ...]
    places: list[Index]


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
            mask[place] = array.mask
    return np.ma.MaskedArray(cells, np.ma.nomask if mask is None else mask) if is_masked else cells


def _pieces(layout: Layout, shared: Shared, parts: Sequence[Any]) -> list[Piece]:
    count = len(layout.places)
    return [
        piece._replace(
            cells=_join(parts[n * count : (n + 1) * count], layout.places, shared.is_masked[n]),
            spans=layout.spans,
        )
        for n, piece in enumerate(shared.pieces)
    ]


def survey(layout: Layout, shared: Shared, *parts: Any) -> bytes:
    """What a piece shows, from the parts of each input in turn."""
    call = shared.call
    return _call.survey(call.operation, call.given, call.take(_pieces(layout, shared, parts)))


def merge(operation: str, states: list[bytes]) -> bytes:
    """What all the pieces show."""
    return _core.merge_states(operation, states)


def compute(layout: Layout, shared: Shared, state: bytes, *parts: Any) -> list[Any]:
    """The results for a piece."""
    return [part.cells for part in shared.call.run(_pieces(layout, shared, parts), state=state)]


class Notes(NamedTuple):
    """What steps of slabs leave: bytes for each slab and number of a note, and a table's parts."""

    texts: dict[tuple[int, int], bytearray]
    tables: list[Any]


def _with_slabs(call: Call, slab: tuple[int, ...], earlier: list[Notes]) -> tuple[Call, Notes]:
    """`slab` has the first fields of vicinal_slabs. The call writes to the new notes."""
    read = {key: text for notes in earlier for key, text in notes.texts.items()}
    written = Notes({}, [])
    return call._replace(given=call.given | {"slabs": (*slab, read, *written)}), written


def note_slab(
    layout: Layout, slab: tuple[int, ...], shared: Shared, earlier: list[Notes], *parts: Any
) -> Notes:
    """Take a step on one slab."""
    call, notes = _with_slabs(shared.call, slab, earlier)
    _call.take_step(call.operation, call.given, call.take(_pieces(layout, shared, parts)))
    return notes


def join_slabs(
    outlines: list[tuple[Any, Any]], slab: tuple[int, ...], shared: Shared, earlier: list[Notes]
) -> Notes:
    """Take a step that joins the slabs. `outlines` has the shape and the type of each input."""
    call, notes = _with_slabs(shared.call, slab, earlier)
    pieces = [
        piece._replace(cells=np.broadcast_to(np.zeros((), dtype), shape))
        for piece, (shape, dtype) in zip(shared.pieces, outlines, strict=True)
    ]
    _call.take_step(call.operation, call.given, call.take(pieces))
    return notes


def list_tables(joins: list[Notes]) -> list[list[Any]]:
    """The parts of each plane's or volume's table."""
    return [notes.tables for notes in joins]


def compute_slab(
    layout: Layout, slab: tuple[int, ...], shared: Shared, earlier: list[Notes], *parts: Any
) -> list[Any]:
    """The results for a slab."""
    call, _ = _with_slabs(shared.call, slab, earlier)
    return compute(layout, shared._replace(call=call), b"", *parts)


def pick(number: int, index: Index, results: list[Any]) -> Any:
    """One chunk of one result."""
    return results[number][index]
