"""Grains: nuclei, growth, Potts coarsening, statistics and colors."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from vicinal import _arrays, _core, _kinds, _missing, _plans
from vicinal._options import Work, settled_seed, whole_number

Callback: TypeAlias = Callable[[Any], object] | Callable[[Any, int], object]


def _take(labels: Any) -> _arrays.Array:
    source = _arrays.take(labels, "labels")
    if len(source.shape) > 3:
        raise ValueError(f"labels must be a plane or a volume, not of shape {source.shape}")
    return source


def _takes_step(callback: Callback) -> bool:
    """Whether it has a second parameter that is required, or is called step."""
    try:
        second = list(inspect.signature(callback).parameters.values())[1]
    except (IndexError, TypeError, ValueError):
        return False
    is_positional = second.kind in (second.POSITIONAL_ONLY, second.POSITIONAL_OR_KEYWORD)
    return is_positional and (second.default is second.empty or second.name == "step")


def _run_seed(seed: int | None, first_step: int) -> int:
    if seed is None and whole_number(first_step, "first_step") > 0:
        raise ValueError("first_step continues a run, and so needs that run's seed")
    return settled_seed(seed)


def _simulate(
    operation: Callable[..., tuple[int, int | None]],
    labels: Any,
    nodata: _missing.NoData,
    steps: int | None,
    first_step: int,
    seed: int | None,
    callback: Callback | None,
    every: int,
    work: Work,
    *options: Any,
) -> Any:
    source = _take(labels)
    output = _arrays.Output(source, "uint32", work.out)
    state, settings, seed = (
        output.array,
        work.settings(output.stream()),
        _run_seed(seed, first_step),
    )
    if whole_number(every, "every") < 1:
        raise ValueError(f"every must be at least 1, not {every}")
    if callback is None:
        if every != 1:
            raise ValueError("every counts the steps between calls of callback, and there is none")
        grids = (source.handle(), source.mask, state.handle(), nodata)
        _, marker = operation(settings, *grids, steps, first_step, seed, False, *options)
        return output.finish(marker)
    if not callable(callback):
        raise TypeError("callback must be a function or None")
    show: Callable[..., object] = callback
    takes_step = _takes_step(callback)
    step, start, mask = first_step, source, source.mask
    while True:
        count = every if steps is None else min(every, first_step + steps - step)
        grids = (start.handle(), mask, state.handle(), nodata)
        taken, marker = operation(settings, *grids, count, step, seed, True, *options)
        step, start, mask, nodata = step + taken, state, None, marker
        answer = taken > 0 and show(*(_frame(source, state, marker), step)[: 1 + takes_step])
        if answer is False or answer is np.False_ or taken < every:
            return output.finish(marker)


def _frame(source: _arrays.Array, state: _arrays.Array, nodata: int | None) -> Any:
    """A copy of the state, which marks its missing cells as a result does."""
    return (source if source.is_masked and not state.on_gpu else state).result(
        state.copy(), nodata, None
    )


def nucleate(
    shape: int | Sequence[int],
    count: int,
    *,
    seed: int | None = 0,
    device: str = "auto",
    threads: int | None = None,
    out: Any = None,
    memory: int | str | None = None,
    verify: bool = False,
    progress: _arrays.Progress | None = None,
) -> Any:
    """Make a uint32 grid with the labels 1 to `count` on distinct random cells, and 0 elsewhere.

    The result is a NumPy array, unless `out` is given. A seed of None draws a fresh one.
    """
    given = shape if isinstance(shape, Sequence) or np.ndim(shape) else [shape]
    sides = tuple(whole_number(side, "each side of shape") for side in given)  # type: ignore[union-attr]
    if not 1 <= len(sides) <= 3 or min(sides) < 0:
        raise ValueError(f"shape must be 1 to 3 sides, none negative, not {shape}")
    output = _arrays.Output(_arrays.take(np.empty(0, np.uint32)), "uint32", out, sides)
    settings = (device, threads, output.stream(), memory, verify, progress)
    _core.nucleate(settings, output.array.handle(), count, settled_seed(seed))
    return output.finish()


def _plan_simulation(labels: Any, given: _plans.Arguments) -> _plans.Plan:
    given["seed"] = _run_seed(given["seed"], given["first_step"])
    return _plans.Plan((0,) * labels.ndim)


def _plan_colors(labels: Any, given: _plans.Arguments) -> _plans.Plan:
    return _plans.Plan((0,) * labels.ndim, added={"rgba": 4})


def _plan_at_once(labels: Any, given: _plans.Arguments) -> _plans.Plan:
    return _plans.Plan(None)


@_kinds.lift(_plan_simulation, zero_is_empty=True)
def grow(
    labels: Any,
    steps: int | None = None,
    *,
    rule: str = "majority",
    neighborhood: str = "moore",
    boundary: str = "open",
    nucleation_rate: float = 0,
    nodata: _missing.NoData = None,
    missing_as: int | None = None,
    seed: int | None = None,
    first_step: int = 0,
    callback: Callback | None = None,
    every: int = 1,
    device: str = "auto",
    threads: int | None = None,
    out: Any = None,
    memory: int | str | None = None,
    verify: bool = False,
    progress: _arrays.Progress | None = None,
) -> Any:
    """Grow the grains of a plane or a volume into its empty cells (0), and give uint32 labels.

    In a step, every empty cell that has a filled neighbor is filled, all from the state before.
    Missing cells (NaN, masked or NoData) are inert: they never fill, and stay missing.

    Args:
        steps: None runs until no empty cell can ever fill.
        rule: "majority" takes the most frequent neighbor, and "first" the first filled one, in the
            order NW, N, NE, E, SE, S, SW, W, which also breaks ties.
        neighborhood: "moore", "von_neumann", or "round", in which corners count by chance.
        boundary: "open", "periodic", or "frozen": the outer ring is read but never changes.
        nucleation_rate: The chance that a cell which a step leaves empty starts a new grain.
        nodata: A value that marks missing cells, besides any that the input states. A NoData of 0
            is empty.
        missing_as: The label that missing cells count as: 0 lets the grains fill them.
        seed: None draws a fresh one.
        first_step: The steps that came before, to continue a run with the same seed.
        callback: Gets a copy of the state after each `every` steps and after the last, and the
            steps so far if it requires a second argument. It may return False to stop the run.
        out: May be `labels` itself.
    """
    work = Work(device, threads, out, memory, verify, progress)
    steps = None if steps is None else whole_number(steps, "steps")
    options = (boundary, rule, neighborhood, nucleation_rate, missing_as)
    first_step = whole_number(first_step, "first_step")
    return _simulate(
        _core.grow, labels, nodata, steps, first_step, seed, callback, every, work, *options
    )


@_kinds.lift(_plan_simulation)
def coarsen(
    labels: Any,
    sweeps: int,
    *,
    kT: float = 0.5,
    boundary: str = "open",
    zero: str | None = None,
    nodata: _missing.NoData = None,
    seed: int | None = None,
    first_step: int = 0,
    callback: Callback | None = None,
    every: int = 1,
    device: str = "auto",
    threads: int | None = None,
    out: Any = None,
    memory: int | str | None = None,
    verify: bool = False,
    progress: _arrays.Progress | None = None,
) -> Any:
    """Coarsen grains by Potts Monte Carlo over the Moore neighborhood, and give uint32 labels.

    A sweep is one attempt for each cell on average. Missing cells (NaN, masked or NoData) are
    inert: they never change, pin the boundaries that touch them, and stay missing.

    Args:
        kT: The temperature, in units of the energy of one pair of unlike neighbors.
        zero: What the label 0 is, which must be said if it occurs: "grain" for a grain like any
            other, or "inert" for pores, particles or the outside of a specimen.

    The other arguments are those of `grow`, with sweeps for steps.
    """
    work = Work(device, threads, out, memory, verify, progress)
    counts = (whole_number(sweeps, "sweeps"), whole_number(first_step, "first_step"))
    options = (boundary, kT, zero)
    return _simulate(_core.coarsen, labels, nodata, *counts, seed, callback, every, work, *options)


@_kinds.lift(_plan_at_once)
def grain_stats(
    labels: Any,
    *,
    boundary: str = "open",
    zero: str | None = None,
    nodata: _missing.NoData = None,
    device: str = "auto",
    threads: int | None = None,
    memory: int | str | None = None,
    verify: bool = False,
    progress: _arrays.Progress | None = None,
) -> dict[str, Any]:
    """Measure each grain, in ascending order of labels.

    Missing cells belong to no grain, and neither does the label 0 unless `zero` is "grain".

    Gives arrays of the input's kind: "label", "size" in cells, "centroid" with a column for each
    axis, and "neighbors", the number of other grains that share a face with it.
    """
    source = _take(labels)
    settings = (device, threads, source.stream(), memory, verify, progress)
    label, size, centroid, neighbors = _core.grain_stats(
        settings, source.handle(), source.mask, nodata, zero, boundary
    )
    columns = {
        "label": np.frombuffer(label, np.uint32),
        "size": np.frombuffer(size, np.int64),
        "centroid": np.frombuffer(centroid).reshape(-1, 3)[:, -len(source.shape) :].copy(),
        "neighbors": np.frombuffer(neighbors, np.int64),
    }
    return {name: source.adopt(column) for name, column in columns.items()}


@_kinds.lift(_plan_colors)
def color_grains(
    labels: Any,
    *,
    boundaries: bool = False,
    zero: str | None = None,
    nodata: _missing.NoData = None,
    device: str = "auto",
    threads: int | None = None,
    memory: int | str | None = None,
    verify: bool = False,
    progress: _arrays.Progress | None = None,
) -> Any:
    """Draw grains in well-separated colors, as uint8 with a last axis for RGBA.

    Missing cells are transparent, and the label 0 is white unless `zero` is "grain". With
    `boundaries`, black lines part the grains within each layer.
    """
    source = _take(labels)
    pixels = source.empty("uint8", (*source.shape, 4))
    words = type(pixels)(pixels.data.view(pixels.empty("uint32", (1,)).data.dtype)[..., 0], "out")
    settings = (device, threads, source.stream(), memory, verify, progress)
    _core.color_grains(
        settings, source.handle(), source.mask, words.handle(), nodata, zero, boundaries
    )
    return pixels.data
