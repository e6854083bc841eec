"""How time and memory grow with the input: a national raster from file to file, and each job at ten
times its benchmark's size."""

import json
import multiprocessing
import subprocess
import tempfile
import timeit
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import vicinal
from bench import contours, data, edges, habitat, signals, timing

SIDE = 60_000
BLOCK = 2048
HABITAT = "habitat in.tif out.tif --radius 20 --classes 41,42,43 --threshold 50%"
OBJECTS = [
    "label in.tif labels.tif --classes 41,42,43",
    "measure labels.tif table.csv",
    "sieve in.tif out.tif --min-size 5ha",
    "distance in.tif out.tif --classes 41,42,43",
]


def _write_raster(path: Path, side: int, block: Any, land: float = 1) -> None:
    """Repeats a block over the western share `land` of a raster, and leaves the rest NoData."""
    import rasterio

    place = {"crs": "EPSG:5070", "transform": rasterio.Affine(30, 0, -1e6, 0, -30, 2.5e6)}
    layout = {"tiled": True, "compress": "deflate", "zlevel": 1, "num_threads": "all_cpus"}
    with rasterio.open(
        path, "w", "GTiff", side, side, 1, dtype="uint8", nodata=0, bigtiff=True, **place, **layout
    ) as file:
        strip = np.tile(block, (1, -(-side // BLOCK)))[:, :side].copy()
        strip[:, int(side * land) :] = 0
        for row in range(0, side, BLOCK):
            rows = min(BLOCK, side - row)
            file.write(strip[:rows], 1, window=((row, row + rows), (0, side)))


def _run(folder: str, command: str) -> tuple[dict[str, Any], float]:
    """The summary that a command prints, and its peak of memory in MB."""
    line = f"time -f %M vicinal {command} --memory 256M --device cpu --overwrite --json"
    done = subprocess.run(line.split(), cwd=folder, check=True, capture_output=True)
    return json.loads(done.stdout), int(done.stderr.split()[-1]) * 1024 / 1e6


def _median_run(folder: str, command: str, runs: int) -> tuple[float, float]:
    """Seconds and the peak of memory."""
    results = (_run(folder, command) for _ in range(runs))
    return sorted((summary["seconds"], peak) for summary, peak in results)[runs // 2]


def national() -> None:
    block = data.tiled("rasters/nlcd2011.tif", (BLOCK, BLOCK), "uint8")
    if block is None:
        return
    timing.heading(
        "Habitat with --memory 256M", "raster", "s", "ns a cell", "peak (MB)", "verified"
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "in.tif")
        for side, land, runs in [(SIDE // 10, 1, 9), (SIDE, 1, 1), (SIDE, 0.01, 1)]:
            _write_raster(path, side, block, land)
            seconds, peak = _median_run(folder, HABITAT, runs)
            verified = _run(folder, f"{HABITAT} --verify")[0]["verified"]
            name = f"{side}², {land:.0%} land"
            timing.row(name, seconds, seconds * 1e9 / side**2, peak, verified)


def national_objects() -> None:
    block = data.tiled("rasters/nlcd2011.tif", (BLOCK, BLOCK), "uint8")
    if block is None:
        return
    timing.heading("Objects with --memory 256M", "job", "raster", "s", "ns a cell", "peak (MB)")
    with tempfile.TemporaryDirectory() as folder:
        for side, runs in [(SIDE // 10, 5), (SIDE, 1)]:
            _write_raster(Path(folder, "in.tif"), side, block)
            for command in OBJECTS:
                seconds, peak = _median_run(folder, command, runs)
                timing.row(command.split()[0], f"{side}²", seconds, seconds * 1e9 / side**2, peak)


def _stacked(cells: Any, times: int) -> Any:
    return np.tile(cells, (times, 1))


def _nuclei(times: int) -> Any:
    return vicinal.nucleate((8192 * times, 8192), 4096 * times, device="cpu")


def _traced(times: int) -> Any:
    return vicinal.find_contours(_stacked(contours.blobs(), times), approx="none", device="cpu")


# Each job's input at some times its size, and its call.
JOBS: dict[str, tuple[Callable[[int], Any], Callable[..., object]]] = {
    "habitat": (
        lambda n: _stacked(habitat.patchy_uniform(), n),
        lambda a, **on: vicinal.habitat(a, 20, 314, **on),
    ),
    "focal sum": (
        lambda n: _stacked(habitat.patchy_uniform(), n),
        lambda a, **on: vicinal.focal(a, "sum", vicinal.circle(20), **on),
    ),
    "Sobel": (
        lambda n: _stacked(edges.blurred_noise(), n),
        lambda a, **on: vicinal.sobel(a, threshold=70, **on),
    ),
    "Canny": (
        lambda n: _stacked(edges.blurred_noise(), n),
        lambda a, **on: vicinal.canny(a, 40, 80, **on),
    ),
    "envelope": (
        lambda n: signals.lines(4096 * n),
        lambda a, **on: vicinal.envelope(a, taps=63, **on),
    ),
    "grow": (_nuclei, vicinal.grow),
    "trace": (lambda n: _stacked(contours.blobs(), n), vicinal.find_contours),
    "prune": (_traced, vicinal.simplify),
    "evolve": (_traced, lambda c, **on: vicinal.evolve(c, points=12, **on)),
}


def _megabytes(field: str) -> float:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024 / 1e6


def _memory(name: str, times: int) -> float:
    """What two calls add to a process with their input."""
    make, call = JOBS[name]
    given = make(times)
    Path("/proc/self/clear_refs").write_text("5")
    before = _megabytes("VmRSS")
    for _ in range(2):
        call(given, device="cpu")
    return _megabytes("VmHWM") - before


def _times(name: str) -> list[float]:
    """Ten calls in a row take turns with one of ten times the size."""
    make, call = JOBS[name]
    small, large = (partial(call, make(times), device="cpu") for times in (1, 10))
    ten, one = timing.on_host(partial(timeit.timeit, small, number=10), large, rounds=5)
    return [ten / 10, one]


def scaling() -> None:
    timing.heading("Ten times the input", "job", "ms", "tenfold", "ratio", "MB", "tenfold", "ratio")
    fresh = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, fresh, max_tasks_per_child=1) as pool:
        for name in JOBS:
            pairs = [pool.submit(_times, name).result(), pool.map(_memory, [name, name], [1, 10])]
            timing.row(name, *(x for a, b in pairs for x in (a, b, timing.speedup(b, a))))
