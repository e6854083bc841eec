"""The habitat model in memory, beside OpenCV's filter2D and CuPy's fftconvolve.

A peer's time is its convolution and the comparison with the threshold. It is not charged for
NoData, for counting valid cells at the edges, or for converting its input.
"""

import os
from dataclasses import dataclass, field
from typing import Any

import numpy as np

import vicinal
from bench import data, timing

SHAPE = (3480, 6784)
RADIUS = 20
FOREST = [41, 42, 43]
K620 = "shared=48K,memory=2G,cores=384,fp64=32"


@dataclass
class Workload:
    name: str
    cells: Any
    options: dict[str, Any] = field(default_factory=dict)
    threshold: float | str = 0.0

    def __post_init__(self) -> None:
        """The peers' input, and by default the median sum as the threshold."""
        self.plain = self.cells
        if "classes" in self.options:
            self.plain = np.isin(self.cells, FOREST).view(np.uint8)
        if "nodata" in self.options:
            self.plain = np.where(self.cells == self.options["nodata"], 0, self.cells)
        self.level = float(disc().sum() / 2)
        if not self.threshold:
            sums = vicinal.focal(self.plain, "sum", vicinal.circle(RADIUS), device="cpu")
            self.threshold = self.level = float(np.median(sums).round())

    def run(self, cells: Any, **options: Any) -> Any:
        return vicinal.habitat(cells, RADIUS, self.threshold, **self.options, **options)


def disc(radius: float = RADIUS) -> Any:
    y, x = np.mgrid[-int(radius) : int(radius) + 1, -int(radius) : int(radius) + 1]
    return x * x + y * y <= radius * radius


def patchy_uniform() -> Any:
    rng = np.random.default_rng(1)
    return rng.random(SHAPE, np.float32) * (rng.random(SHAPE) < 0.5)


def workloads() -> list[Workload]:
    rng = np.random.default_rng(1)
    found = [
        Workload("float32", patchy_uniform()),
        Workload("lognormal float32", rng.lognormal(0, 3, SHAPE).astype(np.float32)),
        Workload("float64", rng.random(SHAPE)),
    ]
    cover = data.tiled("rasters/nlcd2011.tif", SHAPE, "uint8")
    if cover is not None:
        found.append(Workload("uint8 land cover", cover))
        found.append(Workload("the same, 3 classes, 50%", cover, {"classes": FOREST}, "50%"))
    elevation = data.tiled("rasters/lf_elev_220_mt_hood_utm.tif", SHAPE, "int16")
    if elevation is not None:
        found.append(Workload("int16 elevation", elevation, {"nodata": 32767}))
    return found


def _on_cpu(work: Workload) -> None:
    import cv2

    wide = work.plain.dtype == np.float64
    kernel = disc().astype(np.float64 if wide else np.float32)
    out = np.empty(SHAPE, np.uint8)

    def peer(cells: Any) -> Any:
        depth = cv2.CV_64F if wide else cv2.CV_32F
        sums = cv2.filter2D(cells, depth, kernel, borderType=cv2.BORDER_CONSTANT)
        return (sums >= work.level) & (cells > 0)

    def report(name: str, cells: Any) -> None:
        theirs, ours, reused = timing.on_host(
            lambda: peer(cells),
            lambda: work.run(work.cells, device="cpu"),
            lambda: work.run(work.cells, device="cpu", out=out),
        )
        timing.row(name, ours, reused, theirs, timing.speedup(theirs, ours))

    report(work.name, work.plain)
    if work.plain.dtype == np.uint8:  # which type OpenCV is quicker on depends on the CPU
        report("... with OpenCV on float32", work.plain.astype(np.float32))


def on_cpu() -> None:
    found = workloads()
    timing.heading("Habitat, CPU (ms)", "input", "Vicinal", "with `out=`", "OpenCV", "speedup")
    for work in found:
        _on_cpu(work)


def _on_gpu(work: Workload) -> None:
    import cupy
    from cupyx.scipy.signal import fftconvolve

    real = np.float64 if work.plain.dtype == np.float64 else np.float32
    cells = cupy.asarray(work.cells)
    plain = cupy.asarray(work.plain, real)
    kernel = cupy.asarray(disc(), real)
    theirs, ours = timing.on_device(
        lambda: (fftconvolve(plain, kernel, "same") >= work.level) & (plain > 0),
        lambda: work.run(cells),
    )
    (from_host,) = timing.on_host(lambda: work.run(work.cells, device="cuda"))
    if not np.array_equal(work.run(cells).get(), work.run(work.cells, device="cpu")):
        raise AssertionError(f"{work.name}: the GPU differs from the CPU")
    timing.row(work.name, ours, from_host, theirs, timing.speedup(theirs, ours))


def on_gpu() -> None:
    found = workloads()
    timing.heading("Habitat, GPU (ms)", "input", "Vicinal", "host to host", "CuPy", "speedup")
    for work in found:
        _on_gpu(work)


def launches() -> None:
    """How long one launch gets when the work is cut up as for a Quadro K620."""
    import cupy

    cells = cupy.asarray(patchy_uniform())
    timing.heading("Launches sized for a K620", "radius", "launches", "longest (ms)")
    os.environ["VICINAL_GPU_CAP"] = K620
    try:
        for radius in (RADIUS, 1000):
            for _ in range(2):  # the first call loads the kernels
                vicinal.habitat(cells, radius, np.pi * radius * radius / 4)
            report = vicinal.last_call()
            timing.row(radius, report.launches, 1e3 * report.longest_launch)
    finally:
        del os.environ["VICINAL_GPU_CAP"]
