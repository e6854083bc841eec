"""Focal statistics in memory, each beside its quickest peer.

A peer is not charged for NoData or for leaving out the cells beyond the edge, and its sums are not
exact. One that takes seconds is timed once.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np

import vicinal
from bench import data, habitat, npp, timing

SLOW_MS = 1500
STATS = "sum mean count var std min max range median p90 majority minority variety"
SHARES = "fraction shannon edge_density"


@dataclass
class Workload:
    name: str
    cells: Any
    stat: str
    radius: int

    def run(self, cells: Any, **options: Any) -> Any:
        return vicinal.focal(cells, self.stat, vicinal.circle(self.radius), **options)


def inputs() -> dict[str, Any]:
    uniform = np.random.default_rng(1).integers(0, 256, habitat.SHAPE, np.uint8)
    found = {
        "float32": habitat.patchy_uniform(),
        "uint8": uniform,
        "16 classes": uniform // 16,
        "land cover": data.tiled("rasters/nlcd2011.tif", habitat.SHAPE, "uint8"),
        "elevation": data.tiled("rasters/lf_elev_220_mt_hood_utm.tif", habitat.SHAPE, "int16"),
    }
    return {name: cells for name, cells in found.items() if cells is not None}


def workloads(cells: dict[str, Any]) -> list[Workload]:
    jobs = [
        ("sum", "float32", 20),
        ("sum", "float32", 100),
        ("max", "float32", 20),
        ("median", "uint8", 20),
        ("majority", "16 classes", 20),
        ("median", "float32", 5),
    ]
    return [Workload(f"{stat}, {kind}, r = {r}", cells[kind], stat, r) for stat, kind, r in jobs]


def _cpu_peer(work: Workload) -> tuple[str, timing.Job]:
    import cv2
    from scipy import ndimage
    from skimage.filters import rank

    disc = habitat.disc(work.radius)
    if work.stat == "sum":
        kernel = disc.astype(np.float32)
        return "OpenCV", partial(
            cv2.filter2D, work.cells, cv2.CV_32F, kernel, borderType=cv2.BORDER_CONSTANT
        )
    if work.stat == "max":
        return "OpenCV", partial(cv2.dilate, work.cells, disc.view(np.uint8))
    if work.cells.dtype == np.uint8:
        return "scikit-image", partial(getattr(rank, work.stat), work.cells, disc)
    return "SciPy", partial(ndimage.median_filter, work.cells, footprint=disc)


def _gpu_peer(work: Workload, cells: Any) -> tuple[str, timing.Job] | None:
    import cupy
    from cupyx.scipy import ndimage, signal

    disc = cupy.asarray(habitat.disc(work.radius))
    if work.stat == "sum":
        return "CuPy FFT", partial(signal.fftconvolve, cells, disc.astype(np.float32), "same")
    if work.stat == "max":
        job = npp.dilate(cells, disc)
        return ("NPP", job) if job else None
    if work.stat == "median":
        return "CuPy", partial(ndimage.median_filter, cells, footprint=disc)
    return None


def every_statistic(cells: dict[str, Any]) -> Iterator[tuple[str, str, timing.Job | None]]:
    """Each statistic on each input, with no job where they do not go together."""
    jobs: dict[str, tuple[str, Any]] = {
        stat: (stat, vicinal.circle(20)) for stat in f"{STATS} {SHARES}".split()
    }
    jobs["mean, Gaussian of σ = 5"] = ("mean", vicinal.gaussian(5))
    device = "cpu" if isinstance(cells["uint8"], np.ndarray) else "cuda"
    for name, (stat, window) in jobs.items():
        classes = [1, 2, 3, *habitat.FOREST] if stat == "fraction" else None
        is_for_classes = stat in f"majority minority variety {SHARES}".split()
        for kind, array in cells.items():
            job = partial(vicinal.focal, array, stat, window, classes=classes, device=device)
            yield name, kind, None if is_for_classes and kind in ("float32", "elevation") else job


def _alone(title: str, cells: dict[str, Any], measure: Callable[[timing.Job], float]) -> None:
    timing.heading(f"{title}: every statistic, r = 20 (ms)", "statistic", *cells)
    for name, jobs in groupby(every_statistic(cells), lambda entry: entry[0]):
        timing.row(name, *(measure(job) if job else "" for _, _, job in jobs))


def _on_host(job: timing.Job) -> float:
    return timing.alone_on_host(job, SLOW_MS)


def on_cpu() -> None:
    cells = inputs()
    timing.heading("Focal, CPU (ms)", "job", "Vicinal", "peer", "its time", "speedup")
    for work in workloads(cells):
        name, peer = _cpu_peer(work)
        job = partial(work.run, work.cells, device="cpu")
        theirs = timing.once(peer)
        if theirs > SLOW_MS:
            ours = _on_host(job)
        else:
            theirs, ours = timing.on_host(peer, job, rounds=5)
        timing.row(work.name, ours, name, theirs, timing.speedup(theirs, ours))
    _alone("CPU", cells, _on_host)


def on_gpu() -> None:
    import cupy

    cells = inputs()
    timing.heading(
        "Focal, GPU (ms)", "job", "Vicinal", "host to host", "peer", "its time", "speedup"
    )
    for work in workloads(cells):
        placed = cupy.asarray(work.cells)
        ours = timing.alone_on_device(partial(work.run, placed))
        from_host = _on_host(partial(work.run, work.cells, device="cuda"))
        if not np.array_equal(work.run(placed).get(), work.run(work.cells, device="cpu")):
            raise AssertionError(f"{work.name}: the GPU differs from the CPU")
        # CuPy sorts every window, which takes it many seconds at this radius: it gets a part.
        share = 20 if work.stat == "median" and work.radius > 10 else 1
        peer = _gpu_peer(work, placed[: len(placed) // share])
        if peer is None:
            timing.row(work.name, ours, from_host, "none", "", "")
            continue
        name, job = peer
        theirs = share * timing.alone_on_device(job)
        name += f", from 1/{share} of the rows" if share > 1 else ""
        timing.row(work.name, ours, from_host, name, theirs, timing.speedup(theirs, ours))
    _alone(
        "GPU", {kind: cupy.asarray(array) for kind, array in cells.items()}, timing.alone_on_device
    )
