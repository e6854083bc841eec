"""A batch of contours, in the arrays of one library and on one device."""

import itertools
import operator
import os
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from vicinal import _arrays, _core, _features, _nesting
from vicinal._origin import Origin
from vicinal._points import join, take_integers, take_points

# What a batch may have for each contour. Its cells are those within it before it was simplified.
# A part of a batch knows which are holes, since it may lack the parents that tell.
_FACTS = ("parent", "layer", "closed", "feature", "value", "cells", "is_hole")


def fill(
    operation: str,
    given: dict[str, Any],
    like: _arrays.Array,
    source: Any,
    reserve: Callable[..., Any],
) -> None:
    """Run an operation whose result is contours, for which `reserve` makes the arrays."""
    _core.compute(operation, given, like.stream(), [source], 0, None, lambda *_: reserve, None)


class Contours:
    """A batch of contours: all their points in one array, and where each contour begins.

    `len(c)` counts them, and `c[i]` is one's points. A slice, a mask or a list of numbers in the
    brackets gives a batch of those. All arrays have the kind of `points`, and lie on its device.
    Those that are worked out from the points are kept, so make a new batch after changing points.

    Args:
        points: N×2, x and then y. Integers become int32 if they fit, and all else float64.
        offsets: M + 1 of them: contour i is `points[offsets[i]:offsets[i + 1]]`.
        closed: Whether each contour's last point leads back to its first; or that for each one.
        counts: With these, contour i has `counts[i]` points from `offsets[i]`, so that contours
            may leave gaps. The batch is then a packed copy.
    """

    _points: _arrays.Array
    _offsets: _arrays.Array
    _index: _arrays.Array | None = None
    _facts: dict[str, _arrays.Array]
    _is_open: bool  # all contours are, but those that the fact "closed" marks
    _are_polygons = False
    _origin: Origin | None = None

    def __init__(self, points: Any, offsets: Any, closed: Any = True, *, counts: Any = None):
        self._points = take_points(points, "points")
        self._offsets = take_integers(offsets, "offsets", self._points)
        self._facts = {}
        self._is_open = np.ndim(closed) > 0 or not closed
        if counts is not None:
            self._pack(self, self._offsets, take_integers(counts, "counts", self._points))
        elif self._offsets.shape == (0,):
            raise ValueError("offsets must have one more entry than there are contours")
        elif self._check() != len(self.points):
            self._pack(self, self._offsets, None)
        if np.ndim(closed) > 0:
            each = _arrays.take(closed, "closed").on_host().astype(bool)
            if each.shape != (len(self),):
                raise ValueError(f"closed must be one bool, or {len(self)} of them")
            self._facts["closed"] = _arrays.take(self._points.adopt(each))

    @classmethod
    def from_list(cls, arrays: Iterable[Any], closed: Any = True) -> "Contours":
        """Join arrays of N×2 points, or of N×1×2 as OpenCV gives them."""
        return cls(*join(arrays), closed)

    @property
    def points(self) -> Any:
        """N×2, x and then y: int32 or float64."""
        return self._points.data

    @property
    def offsets(self) -> Any:
        """Where each contour begins in `points`, and at last N."""
        return self._offsets.data

    @property
    def closed(self) -> Any:
        """Whether the last points lead back to the first: one bool, or for isolines one each."""
        return self._facts["closed"].data if "closed" in self._facts else not self._is_open

    @property
    def counts(self) -> Any:
        """The number of each contour's points."""
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def parent(self) -> Any:
        """The contour that lies around each one, or −1."""
        return self._fact("parent", -1)

    @property
    def layer(self) -> Any:
        """The image of a batch that each was traced in, counted over all its leading axes."""
        return self._fact("layer", 0)

    @property
    def feature(self) -> Any:
        """The feature that each belongs to: a polygon's rings, or a region's, share a number."""
        if "feature" in self._facts:
            return self._facts["feature"].data
        self._refuse_listed_holes()
        return self._points.adopt(self._nested().get("feature", np.arange(len(self))))

    @property
    def value(self) -> Any:
        """The value of the cells within each ring, or the level of each isoline; else None."""
        return self._facts["value"].data if "value" in self._facts else None

    @property
    def index(self) -> Any:
        """Each point's position in the unsimplified contour that it came from."""
        return self._positions[0] if self._index is None else self._index.data

    @property
    def left(self) -> Any:
        """The position in its contour of the point before each one; −1 at an open end."""
        return self._positions[1]

    @property
    def right(self) -> Any:
        """The position in its contour of the point after each one; −1 at an open end."""
        return self._positions[2]

    @property
    def signed_area(self) -> Any:
        """Each contour's area as if closed; negative if it runs like a hole's contour."""
        return self._measures[:, 0]

    @property
    def area(self) -> Any:
        """The area within each contour, as if closed. Holes are not taken off."""
        return abs(self.signed_area)

    @property
    def perimeter(self) -> Any:
        """Each contour's length."""
        return self._measures[:, 1]

    @property
    def bbox(self) -> Any:
        """M×4, in the points' type: least x, least y, greatest x, greatest y. Zeros if empty."""
        boxes = self._points.empty(self._points.type, (len(self), 4)).data
        boxes[...] = self._measures[:, 2:]
        return boxes

    @property
    def transform(self) -> tuple[float, ...] | None:
        """From the corners of cells to the map: six numbers in GDAL's order, or None."""
        place = self._origin and self._origin.place
        return tuple(place.settled[0].transform.tolist()) if place else None

    @property
    def crs(self) -> str | None:
        """The reference system of the map, as WKT or a name, or None."""
        return self._origin.place.settled[1] if self._origin and self._origin.place else None

    @cached_property
    def __geo_interface__(self) -> dict[str, Any]:
        """A FeatureCollection in map coordinates, as `to_file` would write it."""
        return _features.collection(self)

    def to_file(
        self,
        path: str | os.PathLike[str],
        *,
        overwrite: bool = False,
        progress: _arrays.Progress | None = None,
    ) -> dict[str, Any]:
        """Write the features in map coordinates, as the command does, and give its summary.

        Args:
            path: A .geojson, .gpkg, .shp or another vector file of GDAL's; or .csv, .svg or .png.
            overwrite: Replace the file if it exists.
        """
        return _features.to_file(self, path, overwrite, progress)

    def numpy(self) -> "Contours":
        """The batch in NumPy arrays, which share its memory if that is on the host."""
        made = self._alike()
        for name in ("_points", "_offsets", "_index"):
            if (array := getattr(self, name)) is not None:
                setattr(made, name, _arrays.take(array.on_host()))
        made._facts = {name: _arrays.take(array.on_host()) for name, array in self._facts.items()}
        return made

    def __len__(self) -> int:
        return self._offsets.shape[0] - 1

    def __getitem__(self, which: Any) -> Any:
        if isinstance(which, tuple):
            raise TypeError("a batch takes one index: write c[i][j] for point j of contour i")
        if isinstance(which, slice) or np.ndim(which) > 0:
            return self._chosen(which)
        number = operator.index(which)
        if not -len(self) <= number < len(self):
            raise IndexError(f"there is no contour {number} among {len(self)}")
        number %= len(self)
        return self.points[int(self._starts[number]) : int(self._starts[number + 1])]

    def __iter__(self) -> Iterator[Any]:
        starts = self._starts.tolist()
        return (self.points[begin:end] for begin, end in itertools.pairwise(starts))

    def __eq__(self, other: object) -> bool:
        """Whether they have the same points in the same contours."""
        if not isinstance(other, Contours):
            return NotImplemented
        return (
            np.array_equal(self._each_closed(), other._each_closed())
            and np.array_equal(self._starts, other._starts)
            and np.array_equal(self._points.on_host(), other._points.on_host())
        )

    def __repr__(self) -> str:
        kind = "lines" if "closed" in self._facts else "open" if self._is_open else "closed"
        return f"<Contours: {len(self)} {kind}, with {len(self.points)} {self._points.type} points>"

    def __reduce__(self) -> tuple[Any, ...]:
        state = {name: array.data for name, array in self._facts.items()} | {
            "index": None if self._index is None else self._index.data,
            "are_polygons": self._are_polygons,
            "origin": self._origin,
        }
        return (Contours, (self.points, self.offsets, not self._is_open), state)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._index = None if state["index"] is None else _arrays.take(state["index"])
        self._facts = {n: _arrays.take(state[n]) for n in _FACTS if state.get(n) is not None}
        self._are_polygons = state.get("are_polygons", False)
        self._origin = state.get("origin")

    @cached_property
    def _starts(self) -> Any:
        return self._offsets.on_host()

    @cached_property
    def _positions(self) -> list[Any]:
        arrays = [self._points.empty("int32", self._points.shape[:1]) for _ in range(3)]
        index, left, right = (array.address() for array in arrays)

        def reserve(_: int, length: int, *__: object) -> tuple[int, ...]:
            if length != len(self.points):
                raise ValueError("offsets were changed, and no longer cover the points")
            return (0, 0, index, 0, 0, 0, left, right)

        self._call(_core.pack_contours, reserve)
        return [array.data for array in arrays]

    @cached_property
    def _measures(self) -> Any:
        measures = self._points.empty("float64", (len(self), 6))
        self._call(_core.measure_contours, measures.address())
        return measures.data

    def _fact(self, name: str, usual: Any) -> Any:
        if name in self._facts:
            return self._facts[name].data
        return self._points.adopt(np.full(len(self), usual, np.int64))

    def _refuse_listed_holes(self) -> None:
        if self._origin and self._origin.mode == "list" and (self.signed_area < 0).any():
            raise ValueError(
                'mode="list" does not say which polygon a hole is in: trace with mode="tree" to '
                "get features"
            )

    def _nested(self) -> dict[str, Any]:
        """The facts on the host, with those that follow from the parents."""
        facts = {name: array.on_host() for name, array in self._facts.items()}
        is_list = self._origin and self._origin.mode == "list"
        if "parent" in facts and "is_hole" not in facts and not is_list:
            facts["is_hole"] = _nesting.find_holes(facts["parent"])
            if "feature" not in facts:
                facts["feature"] = _nesting.number_features(facts["parent"], facts["is_hole"])
        return facts

    def _each_closed(self) -> Any:
        """On the host."""
        if "closed" in self._facts:
            return self._facts["closed"].on_host()
        return np.full(len(self), not self._is_open)

    def _alike(self) -> "Contours":
        """A batch with no points yet, of which all else is the same."""
        made = Contours.__new__(Contours)
        made._is_open, made._are_polygons = self._is_open, self._are_polygons
        made._facts, made._origin = self._facts, self._origin
        return made

    def _handle(self, offsets: _arrays.Array, counts: _arrays.Array | None) -> tuple[int, ...]:
        """What the extension takes."""
        points = self._points
        return (
            points.place(),
            points.type == "float64",
            self._is_open,
            counts.shape[0] if counts else offsets.shape[0] - 1,
            points.shape[0],
            points.address(),
            offsets.address(),
            counts.address() if counts else 0,
            self._index.address() if self._index else 0,
            *(
                self._facts[name].address() if name in self._facts and not counts else 0
                for name in ("layer", "closed")
            ),
            self._are_polygons,
        )

    def _settings(self) -> tuple[dict[str, Any], int]:
        """For work where the batch lies."""
        device = "auto" if self._points.on_gpu else "cpu"
        return ({"device": device}, self._points.stream())

    def _call(self, function: Any, *arguments: Any) -> None:
        function(*self._settings(), self._handle(self._offsets, None), *arguments)

    def _check(self) -> int:
        """Refuse bad offsets and coordinates, and count the points that are in contours."""
        lengths = []

        def reserve(_: int, length: int, *__: object) -> tuple[int, ...]:
            lengths.append(length)
            return ()

        self._call(_core.pack_contours, reserve)
        return lengths[0]

    def _reserve(
        self, like: _arrays.Array, dtype: str, count: int, length: int, has_offsets: bool = False
    ) -> tuple[int, ...]:
        """Make the arrays of a result, and give their addresses."""
        self._points = like.empty(dtype, (length, 2))
        if not has_offsets:
            self._offsets = like.empty("int64", (count + 1,))
        self._index = like.empty("int32", (length,))
        return (self._points.address(), self._offsets.address(), self._index.address())

    def _pack(
        self, source: "Contours", offsets: _arrays.Array, counts: _arrays.Array | None
    ) -> None:
        """Become a copy of some of a batch's points."""
        if counts and offsets.shape[0] - counts.shape[0] not in (0, 1):
            raise ValueError(
                f"counts has {counts.shape[0]} entries, but offsets has {offsets.shape[0]}"
            )
        like = source._points
        _core.pack_contours(
            *source._settings(),
            source._handle(offsets, counts),
            lambda count, length, *_: self._reserve(like, like.type, count, length),
        )

    def _chosen(self, which: Any) -> "Contours":
        """A parent that is left out gives way to −1."""
        if not isinstance(which, slice):
            which = _arrays.take(which, "the index").on_host() if len(which) else slice(0)
        numbers = np.arange(len(self))[which]
        starts, ends = self._starts[numbers], self._starts[numbers + 1]
        made = self._alike()
        like = self._points
        made._pack(self, *(take_integers(a, "the index", like) for a in (starts, ends - starts)))
        facts = {name: array[numbers] for name, array in self._nested().items()}
        if "parent" in facts:
            renumbered = np.full(len(self) + 1, -1, np.int64)
            renumbered[numbers] = np.arange(len(numbers))
            facts["parent"] = renumbered[facts["parent"]]
        made._facts = {name: _arrays.take(like.adopt(array)) for name, array in facts.items()}
        return made
