"""The grid that a batch of contours was found in, and where that lies on the ground."""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from vicinal import _arrays, _call, _core, _facts
from vicinal._facts import Facts
from vicinal._values import Values


class Place:
    """What a DataArray states of its place. The reference system is read when first needed."""

    def __init__(self, facts: Facts, shape: tuple[int, ...], like: Any):
        self._facts, self._shape = facts._replace(values=Values()), shape
        self._mapping: dict[str, Any] | ValueError
        try:
            self._mapping = dict(_facts.mapping_of(like))
        except ValueError as error:  # which matters only once the place does
            self._mapping = error

    @cached_property
    def settled(self) -> tuple[Facts, str | None]:
        """The facts of a plane with only a transform, and the name or WKT of its system."""
        if isinstance(self._mapping, ValueError):
            raise ValueError(*self._mapping.args)
        facts, system = self._facts, None
        if facts.system:
            facts = facts.with_mapping(self._mapping, self._shape)
            system = _facts.spell_system(self._mapping)
        y, x, is_geographic, transform = _core.find_axes(_facts.described(self._shape, facts))
        if is_geographic and facts.system != _facts.GEOGRAPHIC:
            facts, system = facts.unnamed(0)._replace(system=_facts.GEOGRAPHIC, unit=1), "EPSG:4326"
        plane = facts._replace(
            names=("y", "x"),
            units=(None, None) if system else (facts.units[y], facts.units[x]),
            centers=(None, None),
            standard_names=(None, None),
            transform=np.array(transform),
        )
        return plane, system


class Origin(NamedTuple):
    """What a file of features needs to know of that grid, and of how it was traced."""

    operation: str
    shape: tuple[int, int]
    has_layers: bool
    mode: str | None
    place: Place | None = None
    unplaced: str | None = None  # a coordinate that gives no transform
    are_centers: bool = False  # whole numbers are the centers of cells, and not their corners

    @classmethod
    def of(
        cls, operation: str, given: _call.Arguments, source: _arrays.Array, like: Any
    ) -> "Origin":
        """`like` is the input as it was given."""
        facts, shape = source.facts, source.shape
        mode = given.get("mode")
        if not facts or len(shape) < 2:
            sides = [1, 1, *shape]
            if operation == "polygonize" and given.get("channel_axis") in (-1, len(shape) - 1):
                sides.pop()
            return cls(operation, (sides[-2], sides[-1]), len(shape) > 2, mode)
        y, x, _, transform = _core.find_axes(_facts.described(shape, facts))
        plane = (shape[y], shape[x])
        is_batch = len(shape) > 2 and "band" not in facts.names  # a file's one band is no layer
        has_layers = is_batch or math.prod(shape) > math.prod(plane)
        if transform:
            return cls(operation, plane, has_layers, mode, Place(facts, shape, like))
        uneven = (facts.names[axis] for axis in (y, x) if facts.centers[axis] is not None)
        return cls(operation, plane, has_layers, mode, None, next(uneven, None))

    def grid(self) -> tuple[Any, ...]:
        """The plane, as the extension takes it."""
        return _facts.described(self.shape, self.place.settled[0] if self.place else None)
