"""Pieces: how the cells of a Dask chunk or a DataArray pass through an operation."""

from typing import Any, NamedTuple


class Span(NamedTuple):
    """Where a piece lies on one axis of the whole array."""

    first: int  # of its cells; they run past an end where the axis wraps
    whole: int
    start: int  # of the results that are wanted
    stop: int

    def cut(self, length: int) -> tuple[int, int]:
        """The origin and the length of the piece's results, on an axis where all have `length`."""
        count = self.stop - self.start
        return (0, length) if count == self.whole else (self.start, count)


class Piece(NamedTuple):
    """An operation's input, and what the array that it comes from states."""

    cells: Any
    nodata: float | None = None
    facts: Any = None  # of a DataArray, whose results state their NoData and so take no mask
    spans: tuple[Span, ...] = ()  # one for each axis, or none for a whole array that is not lazy


class Marked(NamedTuple):
    """A piece's result, and the value that stands where it has none."""

    cells: Any
    nodata: float | None
