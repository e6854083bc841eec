"""Dask arrays whose results may depend on any cell, by the steps of `vicinal_slabs` in C.

Each step has a task for each slab, and one that joins their notes. Each reads the input anew, and
only once the step before has ended, so that no scheduler holds all its chunks in between.
"""

import functools
import math
from typing import Any

import numpy as np

from vicinal import _call, _dask, _tasks
from vicinal._call import Plan
from vicinal._pieces import Marked, Piece
from vicinal._tasks import Call


def _slab_chunks(lazy: Any, plan: Plan) -> tuple[Any, ...]:
    """Slabs follow the chunks. They are cut further if they would be large, or the whole grid."""
    import dask.config
    import dask.utils

    axis = plan.slab_axis
    whole = [n for n, is_whole in enumerate(plan.is_whole) if is_whole and n != axis]
    cells = dask.utils.parse_bytes(dask.config.get("array.chunk-size")) // max(lazy.itemsize, 4)
    most = max(cells // max(math.prod(lazy.shape[n] for n in whole), 1), 1)
    most = min(most, math.ceil(lazy.shape[axis] / min(math.prod(lazy.numblocks), 4)))
    chunks = [own if n in whole else (1,) * sum(own) for n, own in enumerate(lazy.chunks)]
    chunks[axis] = tuple(
        min(most, size - start) for size in lazy.chunks[axis] for start in range(0, size, most)
    )
    return tuple(chunks)


class _Step(_dask.Graph):
    """The tasks of one step, which follow the joins of the steps before."""

    def __init__(self, call: Call, plan: Plan, pieces: list[Piece], before: list[Any]) -> None:
        from dask.graph_manipulation import bind

        chunks = _slab_chunks(next(p.cells for p in pieces if _dask.is_lazy(p.cells)), plan)
        arrays = [_dask.chunked(piece.cells, chunks) for piece in pieces]
        if before:
            arrays = bind(arrays, before[-1], seed=len(before))
        cut = [piece._replace(cells=array) for piece, array in zip(pieces, arrays, strict=True)]
        is_whole = tuple(on and n != plan.slab_axis for n, on in enumerate(plan.is_whole))
        super().__init__(call, plan._replace(is_whole=is_whole), cut, arrays[0])
        self.before = before
        self._count = len(chunks[plan.slab_axis])

    def _chunks_for(self, lazy: Any, reach: tuple[int, ...]) -> Any:
        return lazy.chunks

    def add_slabs(self, work: Any) -> dict[tuple[int, ...], list[_dask.Key]]:
        """Add a task for each slab, and give their keys for each plane or volume of the batch."""
        axis, shared = self._plan.slab_axis, self.add_arguments()
        keys: dict[tuple[int, ...], list[_dask.Key]] = {}
        for index, layout, parts in self.layouts():
            grid = (*index[:axis], *index[axis + 1 :])
            span = layout.spans[axis]
            slab = (self._count, index[axis], span.start, span.stop - span.start)
            notes = [(join.key, *grid) for join in self.before]
            task = functools.partial(work, layout, (*slab, 2 * len(notes)))
            keys.setdefault(grid, []).append((f"regions-{self.name}", *index))
            self.tasks[keys[grid][-1]] = (task, shared, notes, *parts)
        return keys

    def joined(self) -> Any:
        """A Delayed that gives the tables of all the joins, which also leave their notes."""
        from dask.delayed import Delayed
        from dask.highlevelgraph import HighLevelGraph

        name, shared = f"joined-{self.name}", self.add_arguments()
        stand_ins = [_tasks.stand_in(array) for array in self.arrays]
        outlines = [(array.shape, array.dtype) for array in stand_ins]
        slab = (self._count, 0, 0, 0, 2 * len(self.before) + 1)
        joins = []
        for grid, keys in self.add_slabs(_tasks.note_slab).items():
            joins.append((name, *grid))
            earlier = [(join.key, *grid) for join in self.before]
            work = functools.partial(_tasks.join_slabs, outlines, slab)
            self.tasks[joins[-1]] = (work, shared, [*earlier, *keys])
        self.tasks[name] = (_tasks.list_tables, joins)
        return Delayed(name, HighLevelGraph.from_collections(name, self.tasks, self.inputs()))

    def add_call(self) -> None:
        self.add_slabs(_tasks.compute_slab)

    def inputs(self) -> list[Any]:
        return [*self.arrays, *self.before]


def _gathered(tables: list[list[Any]], is_batch: bool, like: Any) -> dict[str, Any]:
    parts = [
        ({"layer": np.full(len(part["label"]), layer)} if is_batch else {}) | part
        for layer, own in enumerate(tables)
        for part in map(_call.columns, own)
    ]
    return {name: like.adopt(np.concatenate([part[name] for part in parts])) for name in parts[0]}


def is_cut(plan: Plan, lazy: Any) -> bool:
    """Whether the work goes in slabs."""
    if not (plan.slab_steps and lazy.size):
        return False
    is_table = plan.results[0][0] is None
    spans_chunks = any(on and n > 1 for on, n in zip(plan.is_whole, lazy.numblocks, strict=True))
    return spans_chunks or is_table


def run(call: Call, plan: Plan, pieces: list[Piece], lazy: Any) -> list[Any]:
    """The call's results: Dask arrays, or a table, which is computed now."""
    call = _dask.for_tasks(call, plan)
    joins: list[Any] = []
    for _ in range(plan.slab_steps // 2):
        joins.append(_Step(call, plan, pieces, joins.copy()).joined())
    if plan.results[0][0] is None:
        tables = joins[-1].compute()
        return [_gathered(tables, len(tables) > 1, call.take([lazy._meta] * len(pieces))[0])]
    results = _dask.results(_Step(call, plan, pieces, joins), call, plan, pieces)
    return [Marked(_dask.rechunked(result, lazy.chunks), result.nodata) for result in results]
