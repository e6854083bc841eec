"""The windows that people use most, on a noisy photograph, each beside its quickest peer.

Both sides use the same window and border, and write the input's type to an array that is there
already. OpenCV also runs in strips on threads, and the quicker way counts. A peer that takes
seconds gets a part of the rows, and its time is scaled.
"""

import statistics
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

import vicinal
from bench import data, habitat, npp, timing

SHAPES = ((4096, 4096), (1080, 1920))
TYPES = ("uint8", "uint16", "float32")
NODATA_SHARE = 0.1
SMALL_SIDE = 15
Peers = dict[str, tuple[timing.Job, float]]  # each with the factor that scales its time


@dataclass
class Case:
    stat: str
    kind: str  # square, circle, gaussian or weights
    size: int

    def __post_init__(self) -> None:
        self.window: Any = vicinal.rectangle(self.size | 1, self.size | 1)
        self.mask = np.ones((self.size, self.size), bool)
        if self.kind == "circle":
            self.window, self.mask = vicinal.circle(self.size), habitat.disc(self.size)
        elif self.kind == "gaussian":
            self.window, self.mask = vicinal.gaussian(self.size), np.ones([8 * self.size + 1] * 2)
        elif self.kind == "weights":
            self.window = self.mask = np.random.default_rng(1).random(self.mask.shape) + 0.1
        self.side = len(self.mask)
        self.kernel = (self.mask / self.mask.sum()).astype(np.float32)

    @property
    def name(self) -> str:
        forms = {"circle": "circle of {}", "gaussian": "Gaussian of σ = {}", "square": "{0}×{0}"}
        return f"{self.stat}, " + forms.get(self.kind, "{0}×{0} weights").format(self.size)

    def job(self, cells: Any, **options: Any) -> timing.Job:
        options = {"border": "nearest", "dtype": "same", "out": np.empty_like(cells)} | options
        return partial(vicinal.focal, cells, self.stat, self.window, **options)


def cases() -> Iterator[Case]:
    for stat in ("mean", "max", "median"):
        yield from (Case(stat, "square", side) for side in (3, 5, 15, 31))
        yield Case(stat, "circle", 20)
    yield from (Case("mean", "gaussian", sigma) for sigma in (1, 5))
    yield Case("mean", "weights", 5)


def picture(shape: tuple[int, int], dtype: str) -> Any:
    """With noise of 3% of the range. Integers leave 0 free for a NoData."""
    photograph = data.tiled("images/camera.png", shape, "float32")
    if photograph is None:
        return None
    levels = photograph / 255 + 0.03 * np.random.default_rng(1).standard_normal(shape, np.float32)
    if dtype == "float32":
        return levels
    top = np.iinfo(dtype).max
    return np.clip(np.rint(levels * top), 1, top).astype(dtype)


def variants(cells: Any, move: Callable[[Any], Any]) -> list[tuple[Any, dict[str, Any]]]:
    """Cells and options for the default border, for a third as many rows of RGB, and for NoData."""
    holes = np.random.default_rng(2).random(cells.shape, np.float32) < NODATA_SHARE
    hole = np.nan if cells.dtype.kind == "f" else 0
    thirds = np.split(cells[: len(cells) // 3 * 3], 3)
    return [
        (move(cells), {"border": None}),
        (move(np.dstack(thirds)), {"channel_axis": -1}),
        (move(np.where(holes, hole, cells).astype(cells.dtype)), {"nodata": hole}),
    ]


def _opencv(case: Case, dtype: Any) -> Callable[..., object] | None:
    import cv2

    border = cv2.BORDER_REPLICATE
    if case.stat == "median":
        takes = case.kind == "square" and (case.side <= 5 or dtype == np.uint8)
        return partial(cv2.medianBlur, ksize=case.side) if takes else None
    if case.stat == "max":
        return partial(cv2.dilate, kernel=case.mask.view(np.uint8), borderType=border)
    sides = (case.side, case.side)
    if case.kind == "square":
        return partial(cv2.blur, ksize=sides, borderType=border)
    if case.kind == "gaussian":
        return partial(cv2.GaussianBlur, ksize=sides, sigmaX=case.size, borderType=border)
    return partial(cv2.filter2D, ddepth=-1, kernel=case.kernel, borderType=border)


def _in_strips(call: Callable[..., object], cells: Any, reach: int) -> timing.Job:
    """Each strip has its halo, and an array of its own for the results."""
    pool, count = ThreadPoolExecutor(), vicinal.info().threads
    cuts = [len(cells) * n // count for n in range(count + 1)]
    strips = [cells[max(cuts[n] - reach, 0) : cuts[n + 1] + reach] for n in range(count)]
    outs = [np.empty_like(strip) for strip in strips]
    return lambda: list(pool.map(lambda strip, out: call(strip, dst=out), strips, outs))


def cpu_peers(case: Case, cells: Any) -> Peers:
    from scipy import ndimage

    call = _opencv(case, cells.dtype)
    if call is None:
        part = cells[: 2 * case.side, :512]
        job = partial(ndimage.median_filter, part, footprint=case.mask, mode="nearest")
        return {"SciPy": (job, cells.size / part.size / vicinal.info().threads)}
    return {
        "OpenCV": (partial(call, cells, dst=np.empty_like(cells)), 1),
        "OpenCV in strips": (_in_strips(call, cells, case.side // 2), 1),
    }


def gpu_peers(case: Case, cells: Any) -> Peers:
    import cupy
    from cupyx.scipy import ndimage, signal

    is_slow = case.stat == "median" and case.side > 5
    part = cells[: max(2**18 // cells.shape[1], 2 * case.side)] if is_slow else cells
    options = {"output": cupy.empty_like(part), "mode": "nearest"}
    mask, kernel = cupy.asarray(case.mask), cupy.asarray(case.kernel)
    window = {"size": case.side} if case.kind == "square" else {"footprint": mask}
    jobs: dict[str, timing.Job | None] = {}
    if case.stat == "median":
        jobs["NPP"] = npp.median(part, case.side) if case.kind == "square" else None
        if not is_slow or case.kind == "circle":
            jobs["CuPy"] = partial(ndimage.median_filter, part, **window, **options)
    elif case.stat == "max":
        square = case.kind == "square"
        jobs["NPP"] = npp.box("Max", part, case.side) if square else npp.dilate(part, mask)
        jobs["CuPy"] = partial(ndimage.maximum_filter, part, **window, **options)
    elif case.kind == "square":
        jobs["NPP"] = npp.box("Box", part, case.side)
        jobs["CuPy"] = partial(ndimage.uniform_filter, part, case.side, **options)
    elif case.kind == "gaussian":
        jobs["NPP"] = npp.gaussian(part, case.size)
        jobs["CuPy"] = partial(ndimage.gaussian_filter, part, case.size, **options)
    elif case.kind == "weights":
        jobs["NPP"] = npp.weighted(part, kernel)
        jobs["CuPy"] = partial(ndimage.correlate, part, kernel, **options)
    else:
        jobs["CuPy FFT"] = lambda: signal.fftconvolve(
            part.astype("float32", copy=False), kernel, "same"
        ).astype(part.dtype, copy=False)
    return {name: (job, len(cells) / len(part)) for name, job in jobs.items() if job}


def _table(
    title: str,
    move: Callable[[Any], Any],
    peers_of: Callable[[Case, Any], Peers],
    in_turns: Callable[..., list[float]],
) -> None:
    for shape in SHAPES:
        columns = ("Vicinal", "peer", "its time", "speedup", "default border", "RGB", "NoData")
        timing.heading(f"Everyday windows, {shape[1]}×{shape[0]}, {title} (ms)", "job", *columns)
        small = []
        for dtype in TYPES:
            if (cells := picture(shape, dtype)) is None:
                return
            placed = move(cells)
            varied = variants(cells, move) if shape == SHAPES[0] else []
            for case in cases():
                peers = peers_of(case, placed)
                others = [case.job(other, **options) for other, options in varied]
                ours, *times = in_turns(case.job(placed), *others, *(j for j, _ in peers.values()))
                scaled = zip(times[len(others) :], peers.items(), strict=True)
                theirs, name = min((time * factor, name) for time, (name, (_, factor)) in scaled)
                ratios = [f"{time / ours:.2f}" for time in times[: len(others)]]
                speedup = timing.speedup(theirs, ours)
                timing.row(f"{case.name}, {dtype}", ours, name, theirs, speedup, *ratios)
                small += [theirs / ours] * (case.side <= SMALL_SIDE)
        mean = timing.figure(statistics.geometric_mean(small))
        print(f"\nThe geometric mean of the speedups up to {SMALL_SIDE}×{SMALL_SIDE} is {mean}×.")


def on_cpu() -> None:
    _table("CPU", np.asarray, cpu_peers, timing.briefly_on_host)


def on_gpu() -> None:
    import cupy

    _table("GPU", cupy.asarray, gpu_peers, timing.briefly_on_device)
