"""Tracing, simplifying and evolving contours, beside OpenCV and beside a copy."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

import vicinal
from bench import timing

SIDE = 8192
TOLERANCE = 1.5
POINTS = 12
WORST = 10_000


def blobs() -> Any:
    noise = np.random.default_rng(1).standard_normal((SIDE, SIDE), np.float32)
    return (cv2.GaussianBlur(noise, (0, 0), 6) > 0.02).view(np.uint8)


def spiral(side: int = 1001) -> Any:
    """One line, whose contour has a million points."""
    mask = np.zeros((side, side), np.uint8)
    for i in range(0, side // 2, 2):
        mask[i, max(i - 2, 0) : side - i] = mask[i : side - i, side - 1 - i] = 1
        mask[side - 1 - i, i : side - i] = mask[i + 2 : side - i, i] = 1
    return mask


def worst_cases(count: int) -> dict[str, tuple[Any, float | None]]:
    """Points on which plain methods are slow, with a tolerance, or None for `keep_simple`."""
    k = np.arange(count)
    stairs = np.column_stack([(k + 1) // 2, k // 2])
    radii = np.random.default_rng(1).uniform(1, 2, count)
    teeth = (-1) ** k * radii * count

    def polar(radius: Any, angle: Any) -> Any:
        return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])

    return {
        "a staircase": (stairs, 0.5),
        "a staircase in map coordinates": (30.0 * stairs + 500000.3, 15),
        "a sawtooth": (np.column_stack([k, k % 7]), 0.5),
        "a spiral": (polar(k + 1, 0.3 * k), 0.5),
        "a star": (polar(radii, 2 * np.pi * k / count), None),
        "a diagonal comb": (np.column_stack([k + teeth, k - teeth]), None),
    }


def _opencv(mask: Any, approx: str) -> Any:
    method = cv2.CHAIN_APPROX_NONE if approx == "none" else cv2.CHAIN_APPROX_SIMPLE
    return cv2.findContours(mask, cv2.RETR_TREE, method)[0]


class _Place:
    """Where arrays lie, and how jobs on them are timed."""

    def __init__(
        self, name: str, put: Callable[[Any], Any], time: Callable[..., list[float]]
    ) -> None:
        self.name, self.put, self.time = name, put, time
        self.device = "cpu" if name == "CPU" else "cuda"

    def trace(self, name: str, host: Any, approx: str) -> None:
        mask = self.put(host)
        found = vicinal.find_contours(mask, approx=approx, device=self.device)
        if sorted(found.counts.tolist()) != sorted(map(len, _opencv(host, approx))):
            raise AssertionError(f"{name}: OpenCV finds other contours")
        theirs, ours = timing.on_host(
            lambda: _opencv(host, approx),
            lambda: vicinal.find_contours(host, approx=approx, device=self.device),
            rounds=5,
        )
        from_host = ours
        if self.device != "cpu":
            (ours,) = self.time(lambda: vicinal.find_contours(mask, approx=approx))
        counts = f"{len(found)}; {len(found.points)}"
        timing.row(name, counts, ours, from_host, theirs, timing.speedup(theirs, ours))

    def prune(self, c: vicinal.Contours) -> None:
        pruned = vicinal.simplify(c, device=self.device)
        arrays = (c.points, c.offsets, pruned.points, pruned.offsets, pruned.index)
        source = self.put(np.ones(sum(array.nbytes for array in arrays), np.uint8))
        out = source.copy()
        copy = timing.copy_job(out, source) if self.device == "cpu" else _device_copy(out, source)
        theirs, ours = self.time(copy, lambda: vicinal.simplify(c, device=self.device))
        timing.row("prune", len(c.points), ours, "a copy", theirs, timing.speedup(theirs, ours))

    def split(self, c: vicinal.Contours) -> None:
        arrays = list(c.numpy())
        theirs, ours = timing.on_host(
            lambda: [cv2.approxPolyDP(a, TOLERANCE, True) for a in arrays],
            lambda: vicinal.simplify(c, TOLERANCE, device=self.device),
        )
        if self.device != "cpu":
            (ours,) = self.time(lambda: vicinal.simplify(c, TOLERANCE))
        speedup = timing.speedup(theirs, ours)
        timing.row(f"tolerance {TOLERANCE}", len(c.points), ours, "OpenCV", theirs, speedup)

    def evolve(self, c: vicinal.Contours, keep_simple: bool = False) -> None:
        name = f"evolve to {POINTS}" + (", `keep_simple`" if keep_simple else "")
        options: dict[str, Any] = {"points": POINTS, "keep_simple": keep_simple}
        (ours,) = self.time(lambda: vicinal.evolve(c, device=self.device, **options))
        peer: tuple[object, ...] = ("", "", "")
        if self.device != "cpu":
            host = c.numpy()
            (theirs,) = timing.on_host(lambda: vicinal.evolve(host, device="cpu", **options))
            peer = ("our CPU path", theirs, timing.speedup(theirs, ours))
        timing.row(name, len(c.points), ours, *peer)

    def other(self, name: str, job: Callable[..., object], *arguments: Any, **options: Any) -> None:
        (time,) = timing.on_host(lambda: self.wait(job(*arguments, **options)), rounds=3)
        timing.row(name, time)

    def wait(self, _: object) -> None:
        if self.device != "cpu":
            import cupy

            cupy.cuda.get_current_stream().synchronize()

    def others(self, mask: Any, every: vicinal.Contours) -> None:
        timing.heading(f"Other work on contours, {self.name} (ms)", "job", "Vicinal")
        rng = np.random.default_rng(1)
        noise = self.put(rng.random((SIDE, SIDE), np.float32) < 0.5)
        one = vicinal.find_contours(self.put(spiral()), approx="none", device=self.device)
        walk = vicinal.Contours(self.put(rng.integers(-1, 2, (10**6, 2)).cumsum(0)), [0, 10**6])
        many = vicinal.Contours(
            self.put(rng.integers(0, 99, (4 * 10**6, 2))), np.arange(0, 4 * 10**6 + 1, 4)
        )
        on = {"device": self.device}
        self.other('trace, `outline="cells"`', vicinal.find_contours, mask, outline="cells", **on)
        self.other("trace 8192² noise of density 0.5", vicinal.find_contours, noise, **on)
        self.other("prune, dropping spikes", vicinal.simplify, every, spikes="drop", **on)
        batches = {"the spiral": one, "a walk of a million": walk, "a million of four": many}
        for name, c in batches.items():
            self.other(f"{name}: prune", vicinal.simplify, c, **on)
            self.other(f"{name}: drop spikes", vicinal.simplify, c, spikes="drop", **on)
            self.other(f"{name}: tolerance {TOLERANCE}", vicinal.simplify, c, TOLERANCE, **on)
            self.other(f"{name}: evolve to 3", vicinal.evolve, c, points=3, **on)

    def worst_case(self, points: Any, tolerance: float | None) -> float:
        c = vicinal.Contours(self.put(points), [0, len(points)], closed=tolerance is None)

        def job() -> None:
            if tolerance is None:
                self.wait(vicinal.evolve(c, points=POINTS, keep_simple=True, device=self.device))
            else:
                self.wait(vicinal.simplify(c, tolerance, device=self.device))

        return timing.briefly_on_host(job)[0]

    def growth(self) -> None:
        columns = (f"{WORST:,} points", f"{10 * WORST:,} points", "ratio")
        timing.heading(f"The worst cases, {self.name} (ms)", "job", *columns)
        longer = worst_cases(10 * WORST)
        for name, (points, tolerance) in worst_cases(WORST).items():
            few, many = self.worst_case(points, tolerance), self.worst_case(*longer[name])
            job = "evolve, `keep_simple`" if tolerance is None else f"tolerance {tolerance}"
            timing.row(f"{name}: {job}", few, many, many / few)

    def run(self) -> None:
        host = blobs()
        columns = ("contours; points", "Vicinal", "host to host", "OpenCV", "speedup")
        timing.heading(f"Tracing with nesting, {self.name} (ms)", "image", *columns)
        self.trace("8192² blobs", host, "simple")
        self.trace('the same, `approx="none"`', host, "none")
        self.trace('a spiral, `approx="none"`', spiral(), "none")
        mask = self.put(host)
        every = vicinal.find_contours(mask, approx="none", device=self.device)
        corners = vicinal.find_contours(mask, device=self.device)
        columns = ("points", "Vicinal", "peer", "its time", "speedup")
        timing.heading(f"Simplifying the blobs, {self.name} (ms)", "job", *columns)
        self.prune(every)
        for c in (corners, every):
            self.split(c)
        for c in (corners, every):
            self.evolve(c)
        self.evolve(corners, keep_simple=True)
        self.others(mask, every)
        self.growth()


def _device_copy(out: Any, source: Any) -> timing.Job:
    return lambda: out.data.copy_from_device_async(source.data, source.nbytes)


def on_cpu() -> None:
    _Place("CPU", np.asarray, timing.on_host).run()


def on_gpu() -> None:
    import cupy

    _Place("GPU", cupy.asarray, timing.on_device).run()
