"""Dask arrays: a graph in which each task computes one region from its cells and their halo.

The library knows where a region lies, so borders apply at the true edges only and nothing is padded
or trimmed. `map_overlap` can do neither that, nor a halo that changes with the latitude.
"""

import contextlib
import copy
import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from vicinal import _core, _halos, _missing, _pieces, _tasks
from vicinal._call import Call
from vicinal._plans import Arguments, Plan

_Key = tuple[Any, ...]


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


def _chunked(array: Any, chunks: Any) -> Any:
    import dask.array

    if isinstance(array, dask.array.Array):
        return array if array.chunks == chunks else array.rechunk(chunks)
    cells = array if hasattr(array, "shape") else np.asarray(array)
    return dask.array.from_array(cells, chunks, asarray=False)


def _try_out(call: Call, plan: Plan, arrays: list[Any]) -> Any:
    """The result for an input with no cells, which has met the checks and has the right types."""

    def samples(shape: Any) -> list[Any]:
        made = [
            (np.ma if np.ma.isMaskedArray(array._meta) else np).zeros(shape, array.dtype)
            for array in arrays
        ]
        return [_pieces.Piece(cells) for cells in made]

    result = call(samples(plan.sample), **plan.sample_arguments)
    if plan.has_rule:
        # One cell has the rule compiled, and is skipped. Only the workers need a compiler, though.
        radius = call.arguments["radius"] if np.any(call.arguments["radius"]) else 1
        steps = min(call.arguments["steps"], 1)
        with contextlib.suppress(_core.Error):
            call(samples((1, 1)), radius=radius, steps=steps, border="skip", device="cpu")
    return result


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


class _Graph:
    """The tasks of one call."""

    def __init__(self, name: str, plan: Plan, arrays: list[Any], reach: tuple[int, ...]) -> None:
        self.tasks: dict[_Key, Any] = {}
        self._name = name
        self._plan = plan
        self._arrays = arrays
        self._axes = [
            _halos.Axis(chunks, reach[axis], axis in plan.wraps)
            for axis, chunks in enumerate(arrays[0].chunks)
        ]

    def _part(self, number: int, cuts: tuple[_halos.Cut, ...]) -> _Key:
        """Halos are cut where their chunk lies, so that only they travel between workers."""
        chunk = (self._arrays[number].name, *(cut.chunk for cut in cuts))
        if all(cut.is_whole for cut in cuts):
            return chunk
        key = (f"halo-{self._name}", number, *(value for cut in cuts for value in cut[:3]))
        index = tuple(slice(cut.start, cut.stop) for cut in cuts)
        self.tasks[key] = (functools.partial(_tasks.cut, index), chunk)
        return key

    def _layouts(self) -> Iterator[tuple[tuple[int, ...], _tasks.Layout, list[_Key]]]:
        """For each group of chunks: its index, and how it is made from which parts."""
        shape, axes = self._arrays[0].shape, self._axes
        reach_of = functools.cache(self._plan.reach or (lambda _: shape))
        is_masked = tuple(np.ma.isMaskedArray(array._meta) for array in self._arrays)
        for index in np.ndindex(*(len(axis.groups) for axis in axes)):
            groups = [axis.groups[n] for axis, n in zip(axes, index, strict=True)]
            reach = reach_of(groups[-2] if len(groups) > 1 else range(1))
            spans, cuts = zip(*map(_halos.Axis.gather, axes, groups, reach), strict=True)
            boxes = list(itertools.product(*cuts))
            places = [
                tuple(slice(cut.offset, cut.offset + cut.stop - cut.start) for cut in box)
                for box in boxes
            ]
            keys = [self._part(n, box) for n in range(len(self._arrays)) for box in boxes]
            yield index, _tasks.Layout(spans if self._plan.reach else None, places, is_masked), keys

    def add_call(self, call: Call) -> None:
        """Add a task for each group."""
        largest, peaks = (f"reference-{self._name}", 0), []
        for index, layout, keys in self._layouts():
            if self._plan.needs_peak:
                peaks.append((f"peak-{self._name}", *index))
                self.tasks[peaks[-1]] = (functools.partial(_tasks.peak, call, layout), *keys)
                task = (functools.partial(_tasks.compute_levels, call, layout), largest, *keys)
            else:
                task = (functools.partial(_tasks.compute, call, layout), *keys)
            self.tasks[(f"regions-{self._name}", *index)] = task
        if peaks:
            self.tasks[largest] = (_tasks.join_peaks, peaks)

    def result(self, name: str, number: int) -> tuple[dict[_Key, Any], list[tuple[int, ...]]]:
        """The tasks that cut one result into chunks like the input's, and those chunks."""
        plan, array = self._plan, self._arrays[0]
        kept = [axis for axis in range(array.ndim) if axis not in plan.dropped]
        places = {axis: self._axes[axis].places() for axis in kept}
        for axis, step in plan.steps.items():
            if (length := -(-array.shape[axis] // step)) < array.shape[axis]:
                places[axis] = [(0, slice(0, length))]
        chunks = [tuple(part.stop - part.start for _, part in places[axis]) for axis in kept]
        tasks = {}
        for index in np.ndindex(*map(len, chunks)):
            chosen = {axis: places[axis][n] for axis, n in zip(kept, index, strict=True)}
            group = [chosen[axis][0] if axis in chosen else 0 for axis in range(array.ndim)]
            work = functools.partial(_tasks.pick, number, tuple(p for _, p in chosen.values()))
            tasks[(name, *index, *[0] * len(plan.added))] = (
                work,
                (f"regions-{self._name}", *group),
            )
        return tasks, [*chunks, *((side,) for side in plan.added.values())]


def _run_now(call: Call, lazy: Any) -> Any:
    """A function that watches the work must run in this process, while the caller waits."""
    import dask.array

    (result,) = _pieces.unpack(call([_pieces.Piece(lazy.compute())]))
    chunks = lazy.chunks if result.cells.shape == lazy.shape else -1
    cells = dask.array.from_array(result.cells, chunks, name=False, asarray=False)
    return result._replace(cells=cells)


def run(call: Call, plan: Plan, arrays: list[Any], lazy: Any) -> Any:
    """The call's result, with Dask arrays in it. `lazy` is the first input that is one."""
    import dask.array
    from dask.array.utils import meta_from_array
    from dask.base import tokenize
    from dask.highlevelgraph import HighLevelGraph

    given = call.arguments
    if given.get("progress") is not None or given.get("callback") is not None:
        if plan.reach:
            raise ValueError("progress cannot follow a lazy result: use Dask's own diagnostics")
        return _run_now(call, arrays[0])
    if given["threads"] is None:
        given["threads"] = 1
    arrays = [_chunked(array, lazy.chunks) for array in arrays]
    sample = _try_out(call, plan, arrays)
    call = call._replace(arguments=copy.deepcopy(given))  # the caller's lists may change meanwhile

    middle = lazy.shape[-2] // 2 if lazy.ndim > 1 else 0
    reach = plan.reach(range(middle, middle + 1)) if plan.reach else lazy.shape
    chunks = _slim(lazy, reach)
    arrays = [_chunked(array, chunks) for array in arrays]
    operation = call.operation.__name__
    token = tokenize(operation, call[1:], [array.name for array in arrays])
    graph = _Graph(f"{operation}-{token}", plan, arrays, reach)
    graph.add_call(call)
    work = f"regions-{operation}-{token}"
    shared = HighLevelGraph.from_collections(work, graph.tasks, arrays)

    results = []
    for number, part in enumerate(_pieces.unpack(sample)):
        name = f"{operation}-{tokenize(token, number)}"
        tasks, result_chunks = graph.result(name, number)
        layers = HighLevelGraph(
            {**shared.layers, name: tasks}, {**shared.dependencies, name: {work}}
        )
        like = (
            arrays[0]._meta if hasattr(arrays[0]._meta, "__cuda_array_interface__") else part.cells
        )
        meta = meta_from_array(like, len(result_chunks), part.cells.dtype)
        cells = dask.array.Array(layers, name, result_chunks, meta=meta)
        if hasattr(like, "__cuda_array_interface__") and _missing.needs_stating(part.nodata):
            cells.nodata = part.nodata
        results.append(_pieces.Marked(cells, part.nodata))
    return _pieces.pack(sample, results)
