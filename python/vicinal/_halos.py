"""Along one axis of a chunked array: which chunks are computed together, and from which cells."""

import bisect
import itertools
from collections.abc import Sequence
from typing import NamedTuple

from vicinal._pieces import Span


class Cut(NamedTuple):
    """Some cells of a chunk, and their place in a piece."""

    chunk: int
    start: int
    stop: int
    offset: int
    is_whole: bool


class Axis:
    """Chunks shorter than `reach` are grouped, so that halos never dwarf the results."""

    def __init__(self, chunks: Sequence[int], reach: int, wraps: bool) -> None:
        self._edges = [0, *itertools.accumulate(chunks)]
        self._wraps = wraps
        self._whole = whole = self._edges[-1]
        least = max(reach, 1)
        ends = [0]
        for edge in self._edges:
            if edge - ends[-1] >= least and edge < whole:
                ends.append(edge)
        if len(ends) > 1 and whole - ends[-1] < least:
            ends.pop()
        self.groups = [range(*pair) for pair in itertools.pairwise([*ends, whole])]

    def places(self) -> list[tuple[int, slice]]:
        """For each chunk, its group and its part of that group's results."""
        starts = [group.start for group in self.groups]
        places = []
        for start, stop in itertools.pairwise(self._edges):
            number = bisect.bisect_right(starts, start) - 1
            places.append((number, slice(start - starts[number], stop - starts[number])))
        return places

    def gather(self, group: range, reach: int) -> tuple[Span, list[Cut]]:
        """The cells that a group needs.

        What a border reflects or repeats lies within the reach, so only wrapping passes an end.
        """
        whole = self._whole
        first, end = group.start - reach, group.stop + reach
        if not self._wraps or end - first >= whole:
            first, end = (0, whole) if self._wraps else (max(first, 0), min(end, whole))
        cuts = []
        at = first
        while at < end:
            chunk = bisect.bisect_right(self._edges, at % whole) - 1
            start = at % whole - self._edges[chunk]
            size = self._edges[chunk + 1] - self._edges[chunk]
            stop = min(start + end - at, size)
            cuts.append(Cut(chunk, start, stop, at - first, stop - start == size))
            at += stop - start
        return Span(first, whole, group.start, group.stop), cuts or [Cut(0, 0, 0, 0, True)]
