"""Cliffs: each job across radii, types, borders, NoData, widths and strides; and whether `auto`
picks the quicker device. A time is in bold where it is over twice that of the case to its left."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

import vicinal
from bench import timing

RADII = (1, 2, 3, 4, 6, 8, 11, 15, 20, 25, 31, 32, 45, 63, 64, 90, 128, 180, 256, 360, 500)
TYPES = ("uint8", "int8", "uint16", "int16", "int32", "float32", "int64", "float64")
BORDERS = ("constant", "nearest", "mirror", "reflect", "wrap", "skip")
NODATA_SHARES = (0, 0.001, 0.1, 0.5, 0.99)
NODATA = 99
LEVELS = 16


@dataclass
class Job:
    """`call` takes the cells and options, and a radius if the job has a window."""

    call: Callable[..., Any]
    dtype: str
    has_window: bool = True
    takes_nodata: bool = True
    takes_border: bool = True

    def on(self, cells: Any, radius: int = 20, **options: Any) -> timing.Job:
        return partial(self.call, cells, *[radius][: self.has_window], **options)


def _habitat(cells: Any, radius: int, **options: Any) -> Any:
    return vicinal.habitat(cells, radius, np.pi * radius**2 * (LEVELS - 1) / 2, **options)


def _focal(stat: str, cells: Any, radius: int, **options: Any) -> Any:
    return vicinal.focal(cells, stat, vicinal.circle(radius), **options)


JOBS = {
    "habitat": Job(_habitat, "float32", takes_border=False),
    "habitat, uint8": Job(_habitat, "uint8", takes_border=False),
    **{stat: Job(partial(_focal, stat), "float32") for stat in ("sum", "mean", "std", "max")},
    **{stat: Job(partial(_focal, stat), "uint8") for stat in ("median", "majority")},
    "fraction": Job(partial(_focal, "fraction", classes=[1, 2, 3]), "uint8"),
    "sobel": Job(partial(vicinal.sobel, threshold=40), "uint8", False),
    "envelope": Job(partial(vicinal.envelope, taps=63), "float32", False, False),
}


def cells_of(shape: tuple[int, int], dtype: str, holes: float = 0) -> Any:
    rng = np.random.default_rng(1)
    values = rng.random(shape, np.float32) * (LEVELS - (np.dtype(dtype).kind == "f"))
    values[rng.random(shape, np.float32) < holes] = NODATA
    return values.astype(dtype)


class _Sweep:
    def __init__(self, side: int, put: Any, time: Callable[[timing.Job], float], device: str):
        self.side, self.put, self.time, self.device = side, put, time, device
        self.made: dict[tuple[str, float], Any] = {}

    def cells(self, dtype: str, holes: float = 0) -> Any:
        if (dtype, holes) not in self.made:
            self.made[dtype, holes] = self.put(cells_of((self.side, self.side), dtype, holes))
        return self.made[dtype, holes]

    def table(
        self,
        title: str,
        cases: Iterable[Any],
        make: Callable[[Job, Any], Callable[..., object]],
        applies: Callable[[Job], bool] = lambda _: True,
    ) -> None:
        timing.heading(f"By {title}, {self.side}² cells (ms)", "job", *map(str, cases))
        for name, job in JOBS.items():
            if applies(job):
                times = [self.time(partial(make(job, case), device=self.device)) for case in cases]
                texts = map(_marked, times, [times[0], *times])
                timing.row(name, *texts)

    def run(self) -> None:
        def own(job: Job) -> Any:
            return self.cells(job.dtype)

        layouts: dict[str, Callable[[Any], Any]] = {
            "dense": lambda a: a,
            "unaligned": lambda a: a[:, 1:],
            "upside down": lambda a: a[::-1],
            "mirrored": lambda a: a[:, ::-1],
            "every other": lambda a: a.repeat(2, 1)[:, ::2],
            "transposed": lambda a: a.T,
        }
        widths = [self.side * 4, self.side, 1024, 512, 256, 128, 64]
        self.table("radius", RADII, lambda j, r: j.on(own(j), r), lambda j: j.has_window)
        self.table("type", TYPES, lambda j, dtype: j.on(self.cells(dtype)))
        self.table(
            "border",
            BORDERS,
            lambda j, border: j.on(own(j), border=border),
            lambda j: j.takes_border,
        )
        self.table(
            "share of NoData",
            NODATA_SHARES,
            lambda j, share: j.on(self.cells(j.dtype, share), nodata=NODATA),
            lambda j: j.takes_nodata,
        )
        self.table("width", widths, lambda j, width: j.on(own(j).reshape(-1, width)))
        self.table("stride", layouts, lambda j, layout: j.on(layouts[layout](own(j))))


def _marked(time: float, before: float) -> str:
    return f"**{timing.figure(time)}**" if time > 2 * before else timing.figure(time)


def on_cpu() -> None:
    _Sweep(2048, np.asarray, partial(timing.alone_on_host, slow=100), "cpu").run()


def on_gpu() -> None:
    import cupy

    _Sweep(4096, cupy.asarray, timing.alone_on_device, "cuda").run()


def choices() -> None:
    """From host memory and back, with the GPU started."""
    sides = (256, 1024, 4096)
    columns = (f"{side}²" for side in sides)
    timing.heading("CPU, GPU (ms), and what `auto` picks; in bold if 1.5× slower", "job", *columns)
    for name, job in JOBS.items():
        texts = []
        for side in sides:
            call: Any = job.on(cells_of((side, side), job.dtype))
            cpu, gpu = timing.on_host(*(partial(call, device=d) for d in ("cpu", "cuda")), rounds=5)
            call()
            pick, time = ("CPU", cpu) if vicinal.last_call().device == "cpu" else ("GPU", gpu)
            pick = f"**{pick}**" if time > 1.5 * min(cpu, gpu) else pick
            texts.append(f"{timing.figure(cpu)}, {timing.figure(gpu)}, {pick}")
        timing.row(name, *texts)


def cores() -> None:
    most = vicinal.info().threads
    timing.heading("By threads, 4096² cells (ms)", "job", "one", str(most), "speedup")
    for name in ("habitat", "std", "median"):
        call: Any = JOBS[name].on(cells_of((4096, 4096), JOBS[name].dtype), device="cpu")
        one, all_ = timing.on_host(*(partial(call, threads=n) for n in (1, most)), rounds=3)
        timing.row(name, one, all_, timing.speedup(one, all_))
