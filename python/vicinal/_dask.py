"""Dask arrays: a graph in which each task computes one region from its cells and their halo.

The library knows where a region lies, so borders apply at the true edges only and nothing is padded
or trimmed. `map_overlap` can do neither that, nor a halo that changes with the latitude.
"""

import contextlib
import copy
import functools
import itertools
import math
import sys
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from vicinal import _call, _core, _halos, _missing, _tasks
from vicinal._call import Arguments, Plan
from vicinal._pieces import Marked, Piece
from vicinal._tasks import Call

Key = tuple[Any, ...]


def is_lazy(value: Any) -> bool:
    """Whether it is a Dask array. If Dask is not loaded, it has made none."""
    return isinstance(value, getattr(sys.modules.get("dask.array"), "Array", ()))


def check(arrays: Sequence[Any], names: Sequence[str], given: Arguments) -> None:
    """Refuse what no graph can be built for."""
    if given.get("out") is not None:
        raise ValueError("out cannot take a lazy result: use dask.array.store on the result")
    shape = np.shape(arrays[0])
    for name, array in zip(names, arrays, strict=True):
        if any(math.isnan(side) for side in np.shape(array)):
            raise ValueError(f"{name} has chunks of unknown size: call compute_chunk_sizes() first")
        if not np.shape(array):
            raise ValueError(f"{name} must have at least one axis")
        if np.shape(array) != shape:
            raise ValueError(
                f"{name} must have the first input's shape {shape}, not {np.shape(array)}"
            )


def chunked(array: Any, chunks: Any) -> Any:
    """Any array as a Dask array with these chunks."""
    import dask.array

    if isinstance(array, dask.array.Array):
        return array if array.chunks == chunks else array.rechunk(chunks)
    cells = array if hasattr(array, "shape") else np.asarray(array)
    return dask.array.from_array(cells, chunks, asarray=False)


def _try_rule(call: Call, pieces: list[Piece], arrays: list[Any]) -> None:
    """One cell has the rule compiled, and is skipped. Only the workers need a compiler, though."""
    shape = (1, 1, 1) if call.given["volume"] else (1, 1)
    cells = [Piece(np.zeros(shape, a.dtype), p.nodata) for p, a in zip(pieces, arrays, strict=True)]
    radius = call.given["radius"] if np.any(call.given["radius"]) else 1
    steps = min(call.given["steps"], 1)
    with contextlib.suppress(_core.Error):
        call.run(
            cells,
            radius=radius,
            steps=steps,
            border="skip",
            device="cpu",
            channel_axis=None,
            wrap_x=False,
        )


def _slim(array: Any, reach: tuple[int, ...]) -> Any:
    """Chunks for the work: fewer lines to each, if whole lines would make a task too large."""
    import dask.config
    import dask.utils

    whole = [axis for axis, side in enumerate(array.shape) if reach[axis] >= side]
    free = [axis for axis in range(array.ndim) if not reach[axis]]
    sides = [array.shape[n] if n in whole else side for n, side in enumerate(array.chunksize)]
    limit = dask.utils.parse_bytes(dask.config.get("array.chunk-size"))
    if not free or all(array.numblocks[axis] == 1 for axis in whole):
        return array.chunks
    chunks = list(array.chunks)
    for axis in free:
        excess = math.prod(sides) * array.itemsize / limit
        if excess > 1:
            side = sides[axis] = max(int(sides[axis] / excess), 1)
            chunks[axis] = tuple(
                min(side, size - start) for size in chunks[axis] for start in range(0, size, side)
            )
    return tuple(chunks)


class Graph:
    """The tasks of one call."""

    def __init__(self, call: Call, plan: Plan, pieces: list[Piece], lazy: Any) -> None:
        from dask.base import tokenize

        self.tasks: dict[Key | str, Any] = {}
        self._call, self._plan, self._pieces = call, plan, pieces
        self._channel = call.given.get("gray_axis")
        self._shape = lazy.shape
        self._reach = functools.cache(self._find_reach)
        middle = plan.shape[plan.y_axis] // 2 if plan.y_axis >= 0 else 0
        reach = self._reach(range(middle, middle + 1))
        chunks = self._chunks_for(lazy, reach)
        self.arrays = [chunked(piece.cells, chunks) for piece in pieces]
        wraps = self._with_channel(plan.wraps, False)
        self._axes = list(map(_halos.Axis, chunks, reach, wraps))
        self._shared = _tasks.Shared(
            call,
            [piece._replace(cells=None) for piece in pieces],
            tuple(np.ma.isMaskedArray(array._meta) for array in self.arrays),
        )
        stated = [piece[1:] for piece in pieces]
        names = [array.name for array in self.arrays]
        self.name = f"{call.operation}-{tokenize(call.given, stated, names)}"

    def _chunks_for(self, lazy: Any, reach: tuple[int, ...]) -> Any:
        return _slim(lazy, reach)

    def inputs(self) -> list[Any]:
        """The collections that the tasks depend on."""
        return self.arrays

    def _with_channel(self, values: Sequence[Any], value: Any) -> tuple[Any, ...]:
        """For each axis of the input, from those of the plan."""
        axis = self._channel
        return tuple(values) if axis is None else (*values[:axis], value, *values[axis:])

    def _find_reach(self, rows: range) -> tuple[int, ...]:
        """On a globe it depends on the rows. An axis that cannot be cut reaches all of itself."""
        plan = self._plan
        if plan.is_geodesic and plan.y_axis >= 0:
            plan = self._call.describe(self._pieces, True, rows, plan.y_axis)
        axes = zip(
            self._with_channel(plan.reach, 0),
            self._with_channel(plan.is_whole, True),
            self._shape,
            strict=True,
        )
        return tuple(side if is_whole else reach for reach, is_whole, side in axes)

    def _part(self, number: int, cuts: tuple[_halos.Cut, ...]) -> Key:
        """Halos are cut where their chunk lies, so that only they travel between workers."""
        chunk = (self.arrays[number].name, *(cut.chunk for cut in cuts))
        if all(cut.is_whole for cut in cuts):
            return chunk
        key = (f"halo-{self.name}", number, *(value for cut in cuts for value in cut[:3]))
        index = tuple(slice(cut.start, cut.stop) for cut in cuts)
        self.tasks[key] = (functools.partial(_tasks.cut, index), chunk)
        return key

    def layouts(self) -> Iterator[tuple[tuple[int, ...], _tasks.Layout, list[Key]]]:
        """For each group of chunks: its index, and how it is made from which parts."""
        axes = self._axes
        for index in np.ndindex(*(len(axis.groups) for axis in axes)):
            groups = [axis.groups[n] for axis, n in zip(axes, index, strict=True)]
            reach = self._reach(groups[self._plan.y_axis] if self._plan.y_axis >= 0 else range(1))
            spans, cuts = zip(*map(_halos.Axis.gather, axes, groups, reach), strict=True)
            boxes = list(itertools.product(*cuts))
            places = [
                tuple(slice(cut.offset, cut.offset + cut.stop - cut.start) for cut in box)
                for box in boxes
            ]
            keys = [self._part(n, box) for n in range(len(self.arrays)) for box in boxes]
            yield index, _tasks.Layout(spans, places), keys

    def add_arguments(self) -> Key:
        """Add what all tasks share, and give its key."""
        key = (f"arguments-{self.name}", 0)
        self.tasks[key] = (self._shared.give,)
        return key

    def add_call(self) -> None:
        """Add a task for each group, and before those any survey that the plan needs."""
        shared, state = self.add_arguments(), (f"state-{self.name}", 0)
        surveys = []
        for index, layout, keys in self.layouts():
            work = functools.partial(_tasks.compute, layout)
            self.tasks[(f"regions-{self.name}", *index)] = (
                work,
                shared,
                state if self._plan.need else b"",
                *keys,
            )
            if self._plan.need:
                surveys.append((f"survey-{self.name}", *index))
                self.tasks[surveys[-1]] = (functools.partial(_tasks.survey, layout), shared, *keys)
        if surveys:
            self.tasks[state] = (functools.partial(_tasks.merge, self._call.operation), surveys)

    def result(self, name: str, number: int) -> tuple[dict[Key, Any], list[tuple[int, ...]]]:
        """The tasks that cut one result into chunks like the input's, and those chunks."""
        plan, added = self._plan, self._call.given.get("adds", {})
        kept = [axis for axis in range(len(self._shape)) if axis != self._channel]
        places = {
            axis: self._axes[axis].places()
            if step and length == self._shape[axis]
            else [(0, slice(0, length))]
            for axis, step, length in zip(kept, plan.steps, plan.shape, strict=True)
        }
        chunks = [tuple(part.stop - part.start for _, part in places[axis]) for axis in kept]
        tasks = {}
        for index in np.ndindex(*map(len, chunks)):
            chosen = {axis: places[axis][n] for axis, n in zip(kept, index, strict=True)}
            group = [chosen[axis][0] if axis in chosen else 0 for axis in range(len(self._shape))]
            work = functools.partial(_tasks.pick, number, tuple(p for _, p in chosen.values()))
            tasks[(name, *index, *[0] * len(added))] = (work, (f"regions-{self.name}", *group))
        return tasks, [*chunks, *((side,) for side in added.values())]


def _run_now(call: Call, piece: Piece) -> list[Marked]:
    """A function that watches the work must run in this process, while the caller waits."""
    import dask.array

    lazy = piece.cells
    made = []
    for result in call.run([piece._replace(cells=lazy.compute())]):
        chunks = lazy.chunks if result.cells.shape == lazy.shape else -1
        cells = dask.array.from_array(result.cells, chunks, name=False, asarray=False)
        made.append(result._replace(cells=cells))
    return made


def for_tasks(call: Call, plan: Plan) -> Call:
    """Give the plan's warnings, and the call as the workers are to make it."""
    given = call.given
    if given.get("progress") is not None:
        raise ValueError("progress cannot follow a lazy result: use Dask's own diagnostics")
    _call.warn(plan.warnings, {})
    # The caller's lists may change meanwhile.
    given = copy.deepcopy(given) | {"threads": given["threads"] or 1, "told": plan.warnings}
    return call._replace(given=given)


def run(call: Call, plan: Plan, pieces: list[Piece], lazy: Any) -> list[Marked]:
    """The call's results as Dask arrays. `lazy` is the first input that is one."""
    given = call.given
    is_watched = given.get("progress") is not None or given.get("callback") is not None
    is_one_task = plan.is_whole[-1] and call.operation not in _call.READS_LINES
    if is_watched and is_one_task:
        return _run_now(call, pieces[0])
    call = for_tasks(call, plan)
    graph = Graph(call, plan, pieces, lazy)
    if "source" in given:
        _try_rule(call, pieces, graph.arrays)
    return results(graph, call, plan, pieces)


def rechunked(result: Marked, chunks: Any) -> Any:
    """A result's cells in other chunks, which still state their NoData."""
    cells = result.cells.rechunk(chunks)
    if hasattr(result.cells, "nodata"):
        cells.nodata = result.nodata
    return cells


def results(graph: Graph, call: Call, plan: Plan, pieces: list[Piece]) -> list[Marked]:
    """Complete a graph, and give its results."""
    import dask.array
    from dask.array.utils import meta_from_array
    from dask.highlevelgraph import HighLevelGraph

    given = call.given
    graph.add_call()
    work = f"regions-{graph.name}"
    shared = HighLevelGraph.from_collections(work, graph.tasks, graph.inputs())
    like = graph.arrays[0]._meta
    is_cupy = hasattr(like, "__cuda_array_interface__")
    is_plain = pieces[0].facts or "adds" in given or isinstance(given["nodata"], str)
    made = []
    for number, (dtype, nodata, _) in enumerate(plan.results):
        if dtype is None:
            continue
        name = f"{graph.name}{number:02x}"
        tasks, chunks = graph.result(name, number)
        layers = HighLevelGraph(
            {**shared.layers, name: tasks}, {**shared.dependencies, name: {work}}
        )
        sample = np.empty(0) if is_plain and not is_cupy else like
        meta = meta_from_array(sample, len(chunks), np.dtype("uint8" if "adds" in given else dtype))
        cells = dask.array.Array(layers, name, chunks, meta=meta)
        if is_cupy and _missing.needs_stating(nodata):
            cells.nodata = nodata
        made.append(Marked(cells, nodata))
    return made
