"""Pieces: how the cells of a Dask chunk or a DataArray pass through an operation."""

from typing import Any, NamedTuple


class Span(NamedTuple):
    """Where a piece lies on one axis of the whole array."""

    first: int  # of its cells; they run past an end where the axis wraps
    whole: int
    start: int  # of the results that are wanted
    stop: int

    def length(self) -> int:
        """The number of results."""
        return self.stop - self.start

    def is_whole(self) -> bool:
        """Whether all the axis's results are wanted."""
        return self.length() == self.whole

    def results(self) -> "Span":
        """The span of the results themselves."""
        return self._replace(first=self.start)


class Piece(NamedTuple):
    """An operation's input, with a span for each axis, or with none if it is the whole array."""

    cells: Any
    spans: tuple[Span, ...] = ()


class Marked(NamedTuple):
    """A piece's result, and the value that stands where it has none."""

    cells: Any
    nodata: float | None


def unpack(result: Any) -> list[Marked]:
    """The arrays of a result: itself, or those of a dict or a named tuple."""
    is_pair = isinstance(result, tuple) and not isinstance(result, Marked)
    parts = result.values() if isinstance(result, dict) else result if is_pair else [result]
    return [part if isinstance(part, Marked) else Marked(part, None) for part in parts]


def pack(like: Any, parts: list[Any]) -> Any:
    """Other arrays in the form of a result."""
    if isinstance(like, dict):
        return dict(zip(like, parts, strict=True))
    return type(like)(*parts) if len(parts) > 1 else parts[0]


def is_marked(result: Any) -> bool:
    """Whether it holds arrays that came from pieces, and is not a table or the caller's `out`."""
    first = next(iter(result.values()), None) if isinstance(result, dict) else result
    return isinstance(first, tuple) and (isinstance(first, Marked) or isinstance(first[0], Marked))


def unmarked(result: Any) -> Any:
    """A result as the caller gets it."""
    return pack(result, [part.cells for part in unpack(result)]) if is_marked(result) else result
