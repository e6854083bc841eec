"""Timing and tables."""

import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

import vicinal

Job = Callable[[], object]


def cpu_name() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    return next((line.split(": ")[1] for line in lines if line.startswith("model name")), "CPU")


def on_host(*jobs: Job, rounds: int = 9) -> list[float]:
    """Median milliseconds of each job. They take turns, so a busy spell slows them alike."""
    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(rounds + 1):
        for job, taken in zip(jobs, times, strict=True):
            taken.append(once(job))
    return [statistics.median(taken[1:]) for taken in times]


def once(job: Job) -> float:
    start = time.perf_counter()
    job()
    return 1e3 * (time.perf_counter() - start)


def alone_on_host(job: Job, slow: float) -> float:
    """A job that takes more than `slow` milliseconds is timed once."""
    first = once(job)
    return first if first > slow else on_host(job, rounds=3)[0]


def briefly_on_host(*jobs: Job) -> list[float]:
    """In turns, for as many rounds as fit in about a second."""
    first = sum(map(once, jobs))
    return on_host(*jobs, rounds=min(max(int(1000 / first), 1), 15))


def copy_job(out: Any, source: Any) -> Job:
    """The quickest plain copy: each core copies a part."""
    pool = ThreadPoolExecutor()
    parts = [np.array_split(array, vicinal.info().threads) for array in (out, source)]
    return lambda: list(pool.map(np.copyto, *parts))


def on_device(*jobs: Job, rounds: int = 9, calls: int = 10) -> list[float]:
    """Median milliseconds for a call, by CUDA events around several calls in a row."""
    import cupy

    start, end = cupy.cuda.Event(), cupy.cuda.Event()
    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(rounds + 1):
        for job, taken in zip(jobs, times, strict=True):
            job()  # so that the device is not idle while the host wakes up
            start.record()
            for _ in range(calls):
                job()
            end.record()
            end.synchronize()
            taken.append(cupy.cuda.get_elapsed_time(start, end) / calls)
    return [statistics.median(taken[1:]) for taken in times]


def alone_on_device(job: Job) -> float:
    """Fewer calls for a longer job."""
    (first,) = on_device(job, rounds=1, calls=1)
    return first if first > 50 else on_device(job, rounds=3, calls=1 + int(10 / first))[0]


def briefly_on_device(*jobs: Job) -> list[float]:
    """In turns, with fewer calls for longer jobs."""
    first = max(on_device(*jobs, rounds=1, calls=1))
    return on_device(*jobs, rounds=1 if first > 10 else 5, calls=min(1 + int(3 / first), 20))


def figure(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def heading(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    texts = [figure(cell) if isinstance(cell, float) else str(cell) for cell in cells]
    print("|", " | ".join(texts), "|", flush=True)


def speedup(peer: float, ours: float) -> str:
    return f"{figure(peer / ours)}×"
