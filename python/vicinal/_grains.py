"""Grains: nuclei, growth, Potts coarsening, statistics and colors."""

import inspect
import os
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from vicinal import _arrays, _call, _files, _kinds, _missing
from vicinal._call import Arguments, settled_seed, whole_number
from vicinal._pieces import Marked, Piece
from vicinal._values import Values

Callback: TypeAlias = Callable[[Any], object] | Callable[[Any, int], object]


def _takes_step(callback: Callback) -> bool:
    """Whether it has a second parameter that is required, or is called step."""
    try:
        second = list(inspect.signature(callback).parameters.values())[1]
    except (IndexError, TypeError, ValueError):
        return False
    is_positional = second.kind in (second.POSITIONAL_ONLY, second.POSITIONAL_OR_KEYWORD)
    return is_positional and (second.default is second.empty or second.name == "step")


def _simulate(operation: str, given: Arguments) -> Any:
    if given["seed"] is None and whole_number(given["first_step"], "first_step") > 0:
        raise ValueError("first_step continues a run, and so needs that run's seed")
    given["seed"] = settled_seed(given["seed"])
    if whole_number(given["every"], "every") < 1:
        raise ValueError(f"every must be at least 1, not {given['every']}")
    if given["callback"] is None:
        if given["every"] != 1 and not _kinds.is_path(given["labels"]):
            raise ValueError("every counts the steps between calls of callback, and there is none")
        return _kinds.run(operation, "labels", given)
    if not callable(given["callback"]):
        raise TypeError("callback must be a function or None")
    return _kinds.run(operation, "labels", given, _watch)


def _by_label(value: Any, argument: str, axes: int) -> Any:
    """An array with an entry for each label as the library takes it, or a name as it is."""
    if value is None or _kinds.is_path(value):
        return value and os.fspath(value)
    array = _arrays.take(_arrays.widened(value), argument)
    if len(array.shape) != axes:
        shape = "(labels, 4)" if axes == 2 else "(labels,)"
        raise ValueError(f"{argument} must have the shape {shape}, not {tuple(array.shape)}")
    values = np.require(np.asarray(array.on_host()), np.float64, ("C", "A"))
    return values if array.mask is None else np.where(array.mask, np.nan, values).copy("C")


def _watch(operation: str, given: Arguments, sources: list[_arrays.Array]) -> list[Any]:
    """Run from frame to frame. The state stays plain, and states its NoData as a piece does."""
    source, show, every = sources[0], given["callback"], given["every"]
    unit = "steps" if operation == "grow" else "sweeps"
    steps = None if given[unit] is None else whole_number(given[unit], unit)
    takes_step = _takes_step(show)
    out = given["out"]
    state = source.like(source.data)
    state.mask, state.spans, state.flags = source.mask, (), _arrays.FINISHES_ALL
    step = first = given["first_step"]
    given = given | {"out": None}
    while True:
        given[unit] = every if steps is None else min(every, first + steps - step)
        (cells, nodata), table = _call.compute_any(
            operation, given | {"first_step": step}, [state], True
        )
        taken = int(np.frombuffer(table["steps"][2], np.int64)[0])
        state = _arrays.take(Piece(np.ma.getdata(cells) if source.is_masked else cells, nodata))
        state.facts = source.facts and source.facts._replace(values=Values())
        step, given["nodata"], state.flags = step + taken, None, _arrays.FINISHES_ALL
        answer = taken > 0 and show(*(_frame(source, state), step)[: 1 + takes_step])
        if answer is False or answer is np.False_ or taken < every:
            break
    if out is not None:  # no steps more copy the state, wherever the two lie
        return _call.compute(
            operation, given | {unit: 0, "first_step": step + 1, "out": out}, [state]
        )[:1]
    result = state.data if source.facts else _frame(source, state)
    return [result if source.spans is None else Marked(result, nodata)]


def _frame(source: _arrays.Array, state: _arrays.Array) -> Any:
    """A copy of the state, which marks its missing cells as a result does."""
    cells, nodata = state.copy(), state.nodata
    holes = cells == nodata if isinstance(cells, np.ndarray) and nodata is not None else None
    return source.result(cells, nodata, holes if holes is not None and holes.any() else None)


def _measure(operation: str, given: Arguments, sources: list[_arrays.Array]) -> list[Any]:
    (table,) = _call.compute(operation, given, sources)
    columns = _call.columns(table)
    columns["centroid"] = columns["centroid"][:, -len(sources[0].shape) :].copy()
    return [{name: sources[0].adopt(column) for name, column in columns.items()}]


def _color(operation: str, given: Arguments, sources: list[_arrays.Array]) -> list[Any]:
    """The library writes the four bytes of a pixel as one uint32."""
    source = sources[0]
    pixels = source.empty("uint8", (*source.shape, 4))
    words = pixels.data.view(pixels.empty("uint32", (1,)).data.dtype)[..., 0]
    _call.compute(operation, given | {"out": words}, sources)
    return [pixels.data if source.spans is None else Marked(pixels.data, None)]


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
    **files: Any,
) -> Any:
    """Make a uint32 grid with the labels 1 to `count` on distinct random cells, and 0 elsewhere.

    The result is a NumPy array, unless `out` is given. A seed of None draws a fresh one.
    """
    given = dict(locals(), seed=settled_seed(seed))
    sides: Any = shape if isinstance(shape, Sequence) or np.ndim(shape) else [shape]
    given["shape"] = tuple(whole_number(side, "each side of shape") for side in sides)
    if _kinds.is_path(out):
        return _files.run("nucleate", [], given)
    _kinds.check_no_files("nucleate", given)
    return _call.compute("nucleate", given, [])[0]


def grow(
    labels: Any,
    steps: int | None = None,
    *,
    rule: str = "majority",
    neighborhood: str = "moore",
    boundary: str = "open",
    wrap_x: bool | None = None,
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
    **files: Any,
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
        wrap_x: Joins the east and west edges of an open grid; by default, if it spans 360°.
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
    return _simulate("grow", locals())


def coarsen(
    labels: Any,
    sweeps: int,
    *,
    kT: float = 0.5,
    orientations: Any = None,
    symmetry: str = "cubic",
    stored_energy: Any = None,
    boundary: str = "open",
    wrap_x: bool | None = None,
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
    **files: Any,
) -> Any:
    """Coarsen grains by Potts Monte Carlo over the Moore neighborhood, and give uint32 labels.

    A sweep is one attempt for each cell on average. Missing cells (NaN, masked or NoData) are
    inert: they never change, pin the boundaries that touch them, and stay missing.

    Args:
        kT: The temperature, in units of the energy of one pair of unlike neighbors.
        orientations: An array in which `orientations[label]` is a unit quaternion (w, x, y, z), or
            "random" to draw them from the seed. A pair of unlike neighbors then has the energy
            t·(1 - ln t), where t is their disorientation over 15°, and 1 from there up.
        symmetry: Of the crystals: "cubic", "hexagonal", "tetragonal", "orthorhombic" or "none".
        stored_energy: An array in which `stored_energy[label]` is added for each cell of that
            grain. If `labels` is a path, this and `orientations` may be paths of tables.
        zero: What the label 0 is, which must be said if it occurs: "grain" for a grain like any
            other, or "inert" for pores, particles or the outside of a specimen.

    The other arguments are those of `grow`, with sweeps for steps.
    """
    orientations = _by_label(orientations, "orientations", 2)
    stored_energy = _by_label(stored_energy, "stored_energy", 1)
    return _simulate("coarsen", locals())


def grain_stats(
    labels: Any,
    *,
    boundary: str = "open",
    wrap_x: bool | None = None,
    zero: str | None = None,
    nodata: _missing.NoData = None,
    device: str = "auto",
    threads: int | None = None,
    memory: int | str | None = None,
    verify: bool = False,
    progress: _arrays.Progress | None = None,
    **files: Any,
) -> dict[str, Any] | Any:
    """Measure each grain, in ascending order of labels.

    Missing cells belong to no grain, and neither does the label 0 unless `zero` is "grain".

    Gives arrays of the input's kind: "label", "size" in cells, "centroid" with a column for each
    axis, and "neighbors", the number of other grains that share a face with it.
    """
    return _kinds.run("grain_stats", "labels", locals(), _measure)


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
    **files: Any,
) -> Any:
    """Draw grains in well-separated colors, as uint8 with a last axis for RGBA.

    Missing cells are transparent, and the label 0 is white unless `zero` is "grain". With
    `boundaries`, black lines part the grains within each layer.
    """
    return _kinds.run("color_grains", "labels", dict(locals(), adds={"rgba": 4}), _color)
