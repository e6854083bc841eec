"""Grain growth beside a full sweep with two buffers, and the rate of Potts attempts.

The sweep takes the first filled neighbor and freezes the outer ring. It is told how many steps to
run, so it is not charged for finding the end.
"""

import ctypes
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import vicinal
from bench import timing

PLANES = {"1000²": ((1000, 1000), 100), "8192²": ((8192, 8192), 4096)}
SWEEPS = 100
ORIGINAL: dict[str, Any] = {"rule": "first", "boundary": "frozen"}

CELL = """
    const unsigned *p = in + (long)y * n + x;
    unsigned label = p[0];
    %s
    out[(long)y * n + x] = label;
"""
RING = ["-n - 1", "-n", "-n + 1", "1", "n + 1", "n", "n - 1", "-1"]

# Each reads its neighbors in the way that is quicker there: all of them, or only when needed.
CPU_SWEEP = """
void sweep(const unsigned *restrict in, unsigned *restrict out, int n) {
#pragma omp parallel for
    for (int y = 1; y < n - 1; y++) for (int x = 1; x < n - 1; x++) {%s}
}""" % (CELL % "".join(f"{{ unsigned v = p[{at}]; label = label ? label : v; }}" for at in RING))
GPU_SWEEP = """
extern "C" __global__ void sweep(const unsigned *in, unsigned *out, int n) {
    int x = blockIdx.x * 32 + threadIdx.x + 1, y = blockIdx.y * 8 + threadIdx.y + 1;
    if (x < n - 1 && y < n - 1) {%s}
}""" % (CELL % "".join(f"if (!label) label = p[{at}];" for at in RING))


def _steps_to_fill(nuclei: Any) -> int:
    steps: list[int] = []
    vicinal.grow(nuclei, callback=lambda _, step: steps.append(step), every=1 << 30, **ORIGINAL)
    return steps[-1]


def _sweeps(sweep: Callable[[Any, Any], object], nuclei: Any, steps: int) -> Any:
    before, after = nuclei.copy(), nuclei.copy()
    for _ in range(steps):
        sweep(before, after)
        before, after = after, before
    return before


def _cpu_sweep() -> Callable[[Any, Any], object]:
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "sweep.so")
        flags = ["-O3", "-march=native", "-fopenmp", "-shared", "-fPIC", "-xc", "-"]
        subprocess.run(["cc", *flags, "-o", library], input=CPU_SWEEP, text=True, check=True)
        sweep = ctypes.CDLL(str(library)).sweep
    return lambda a, b: sweep(a.ctypes, b.ctypes, len(a))


def _gpu_sweep() -> Callable[[Any, Any], object]:
    import cupy

    kernel = cupy.RawKernel(GPU_SWEEP, "sweep")
    return lambda a, b: kernel((-(-len(a) // 32), -(-len(a) // 8)), (32, 8), (a, b, len(a)))


class _Place:
    """Where arrays lie, and how jobs on them are timed."""

    def __init__(
        self, name: str, put: Callable[[Any], Any], time: Callable[..., list[float]]
    ) -> None:
        self.name, self.put, self.time = name, put, time
        self.device = "cpu" if name == "CPU" else "cuda"

    def growth(self, name: str, sweep: Callable[[Any, Any], object]) -> None:
        host = vicinal.nucleate(*PLANES[name])
        nuclei, steps = self.put(host), _steps_to_fill(host)
        if not (_sweeps(sweep, nuclei, steps) == vicinal.grow(nuclei, **ORIGINAL)).all():
            raise AssertionError(f"{name}: the sweep gives other grains")
        theirs, first, majority = self.time(
            lambda: _sweeps(sweep, nuclei, steps),
            lambda: vicinal.grow(nuclei, device=self.device, **ORIGINAL),
            lambda: vicinal.grow(nuclei, device=self.device),
        )
        (from_host,) = timing.on_host(lambda: vicinal.grow(host, device=self.device), rounds=3)
        speedup = timing.speedup(theirs, majority)
        timing.row(name, steps, majority, first, from_host, theirs, speedup)

    def other(self, name: str, operation: Callable[..., Any], labels: Any, **options: Any) -> None:
        labels = self.put(labels)
        timing.row(name, *self.time(lambda: operation(labels, device=self.device, **options)))

    def potts(self, name: str, labels: Any, sweeps: int, **energies: Any) -> None:
        labels = self.put(labels)
        options = {"seed": 1, "device": self.device, **energies}
        (time,) = self.time(lambda: vicinal.coarsen(labels, sweeps, **options))
        cores = vicinal.info().threads if self.device == "cpu" else 1
        timing.row(name, sweeps, time, f"{labels.size * sweeps / time * 1e3 / cores:.2g}")

    def run(self, sweep: Callable[[Any, Any], object]) -> None:
        columns = ("steps", "Vicinal", "`first`", "host to host", "a sweep", "speedup")
        timing.heading(f"Growth until full, {self.name} (ms)", "grid", *columns)
        for name in PLANES:
            self.growth(name, sweep)
        plane, volume = vicinal.nucleate(*PLANES["8192²"]), vicinal.nucleate((256,) * 3, 1000)
        grown = vicinal.grow(plane)
        timing.heading(f"Other work on grains, {self.name} (ms)", "job", "Vicinal")
        self.other("8192², periodic", vicinal.grow, plane, boundary="periodic")
        self.other("8192², von Neumann", vicinal.grow, plane, neighborhood="von_neumann")
        self.other("8192², round", vicinal.grow, plane, neighborhood="round", seed=1)
        self.other("8192², nucleation 1e-6", vicinal.grow, plane, nucleation_rate=1e-6, seed=1)
        self.other("256³, 1000 nuclei", vicinal.grow, volume)
        self.other("`grain_stats`, 8192²", vicinal.grain_stats, grown)
        rate = "attempts a second" + (" and core" if self.device == "cpu" else "")
        timing.heading(f"Potts, {self.name}", "start", "sweeps", "ms", rate)
        self.potts("8192², 4096 grains", grown, SWEEPS)
        self.potts("8192², a grain for each cell", vicinal.nucleate(plane.shape, plane.size), 10)
        self.potts("1000², 100 grains", vicinal.grow(vicinal.nucleate(*PLANES["1000²"])), SWEEPS)
        self.potts("256³, 1000 grains", vicinal.grow(volume), SWEEPS)
        energies = {"orientations": "random", "stored_energy": np.linspace(0, 0.5, 4097)}
        self.potts("8192², 4096 grains, both energies", grown, SWEEPS, **energies)
        self.potts("256³, 1000 grains, both energies", vicinal.grow(volume), SWEEPS, **energies)


def on_cpu() -> None:
    _Place("CPU", np.asarray, lambda *jobs: timing.on_host(*jobs, rounds=3)).run(_cpu_sweep())


def on_gpu() -> None:
    import cupy

    _Place("GPU", cupy.asarray, lambda *jobs: timing.on_device(*jobs, rounds=5, calls=2)).run(
        _gpu_sweep()
    )
