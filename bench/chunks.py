"""Dask arrays on one machine, beside the direct call and a `map_overlap` that does nothing."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import vicinal
from bench import edges, timing

Workload = tuple[str, Any, Callable[[Any], Any], tuple[int, int]]


def workloads() -> Iterator[Workload]:
    """Each with the depth of its halo."""
    rng = np.random.default_rng(1)
    shape = (6784, 3480)
    a = rng.random(shape, np.float32) * (rng.random(shape) < 0.5)
    yield "habitat, r = 20", a, partial(vicinal.habitat, radius=20, threshold=314), (20, 20)
    for stat, r in (("sum", 20), ("sum", 100), ("max", 20)):
        job = partial(vicinal.focal, stat=stat, window=vicinal.circle(r))
        yield f"focal {stat}, r = {r}", a, job, (r, r)
    rule = "return (at(-1, 0) + at(1, 0) + at(0, -1) + at(0, 1)) / 4;"
    yield "apply, r = 1", a, partial(vicinal.apply, source=rule, radius=1), (1, 1)
    yield "Sobel", edges.blurred_noise(), partial(vicinal.sobel, threshold=70), (1, 1)
    lines = rng.standard_normal((4096, 4096), np.float32)
    yield "envelope, 63 taps", lines, partial(vicinal.envelope, taps=63), (0, 31)
    yield "B-mode, 63 taps", lines, partial(vicinal.bmode, taps=63), (0, 31)


def compare(a: Any, job: Callable[[Any], Any], depth: tuple[int, int], side: int) -> list[float]:
    """Dask's times include building the graph, and joining the chunks of the result."""
    import dask.array as da

    lazy = da.from_array(a, side).persist()
    assert np.array_equal(job(lazy).compute(), job(a), equal_nan=True)
    return timing.on_host(
        lambda: job(a),
        lambda: lazy.map_overlap(lambda chunk: chunk, depth, "none", meta=a[:0, :0]).compute(),
        lambda: job(lazy).compute(),
    )


def on_cpu() -> None:
    timing.heading(
        "Dask's threaded scheduler, in ms; the ratio is to the sum of the two before it",
        *("job", "chunk side", "direct", "empty map_overlap", "Dask", "ratio"),
    )
    for name, a, job, depth in workloads():
        for side in (512, 2048):
            direct, empty, chunked = compare(a, job, depth, side)
            timing.row(name, side, direct, empty, chunked, chunked / (direct + empty))
