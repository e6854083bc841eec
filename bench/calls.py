"""The Vicinal calls of the benchmark tables, without their peers, for comparing two builds."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import vicinal
from bench import contours, edges, focal, grains, habitat, rules, signals, sweeps, timing

Calls = Iterator[tuple[str, timing.Job]]
Move = Callable[[Any], Any]


def _habitat(move: Move) -> Calls:
    for work in habitat.workloads():
        yield work.name, partial(work.run, move(work.cells))


def _focal(move: Move) -> Calls:
    cells = {kind: move(array) for kind, array in focal.inputs().items()}
    for work in focal.workloads(cells):
        yield work.name, partial(work.run, work.cells)
    for name, kind, job in focal.every_statistic(cells):
        if job:
            yield f"{name}, {kind}", job


def _edges(move: Move) -> Calls:
    yield "sobel of one cell", partial(vicinal.sobel, move(np.ones((1, 1), np.uint8)))
    for name, image in edges.images(move):
        yield f"sobel, {name}", partial(vicinal.sobel, image, threshold=edges.THRESHOLD)
        yield f"canny, {name}", partial(vicinal.canny, image, edges.LOW, edges.HIGH)
    for name, image, options in edges.other_calls(move):
        yield name, partial(getattr(vicinal, name.split(",")[0]), image, **options)


def _signal(move: Move) -> Calls:
    x = move(signals.lines(4096))
    for taps in (signals.TAPS, None):
        for axis in (-1, 0):
            yield f"taps={taps}, axis {axis}", partial(vicinal.envelope, x, taps=taps, axis=axis)
    yield from signals.other_calls(x)


def _grains(move: Move) -> Calls:
    for name, (shape, count) in (grains.PLANES | {"256³": ((256,) * 3, 1000)}).items():
        nuclei = move(vicinal.nucleate(shape, count, seed=1))
        yield f"grow, first, {name}", partial(vicinal.grow, nuclei, **grains.ORIGINAL, seed=1)
        yield f"grow, {name}", partial(vicinal.grow, nuclei, seed=1)
        grown = vicinal.grow(nuclei, seed=1)
        yield f"coarsen, {name}", partial(vicinal.coarsen, grown, 10, seed=1)
        yield f"grain_stats, {name}", partial(vicinal.grain_stats, grown)


def _contours(move: Move) -> Calls:
    mask = move(contours.blobs())
    yield "trace", partial(vicinal.find_contours, mask)
    yield "trace cells", partial(vicinal.find_contours, mask, outline="cells")
    yield "trace a spiral", partial(vicinal.find_contours, move(contours.spiral()), approx="none")
    every = vicinal.find_contours(mask, approx="none")
    yield "prune", partial(vicinal.simplify, every)
    yield "drop spikes", partial(vicinal.simplify, every, spikes="drop")
    yield "tolerance", partial(vicinal.simplify, every, contours.TOLERANCE)
    yield "evolve", partial(vicinal.evolve, vicinal.find_contours(mask), points=contours.POINTS)


def _apply(move: Move) -> Calls:
    yield "sobel", rules.sobel_job(move(edges.blurred_noise()))
    yield "heat", rules.heat_job(move(rules.new_plate()))
    yield from rules.other_calls(move)


def _sweeps(move: Move) -> Calls:
    for name, job in sweeps.JOBS.items():
        cells = move(sweeps.cells_of((2048, 2048), job.dtype))
        for radius in (3, 45, 63, 500) if job.has_window else ():
            yield f"{name}, r = {radius}", job.on(cells, radius)
        for width in (256, 128, 64):
            yield f"{name}, {width} wide", job.on(cells.reshape(-1, width))


FAMILIES: dict[str, Callable[[Move], Calls]] = {
    "habitat": _habitat,
    "focal": _focal,
    "edges": _edges,
    "signal": _signal,
    "grains": _grains,
    "contours": _contours,
    "apply": _apply,
    "sweeps": _sweeps,
}
