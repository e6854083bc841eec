"""Simplifying and evolving a coverage of polygons with its topology kept, beside Shapely."""

from functools import partial
from typing import Any

import numpy as np

import vicinal
from bench import data, timing

TOLERANCES = (1.5, 10.0)
POINTS = 12
SAMPLE_SIDE = 512


def _polygons(c: vicinal.Contours) -> Any:
    import shapely

    rings = shapely.linearrings(c.points, indices=np.repeat(np.arange(len(c)), c.counts))
    return shapely.polygons(rings, indices=np.cumsum(c.parent < 0) - 1)


def _matching_tolerance(sample: vicinal.Contours, points: int) -> float:
    """Shapely's tolerance is the root of an area. This one leaves about as many points."""
    polygons = _polygons(sample)

    def miss(tolerance: float) -> int:
        return abs(_time_shapely(polygons, tolerance, len(sample))[1] - points)

    return min((0.8, 1.1, 1.3, 1.6, 2.0, 3.0, 5.0, 10.0, 20.0), key=miss)


def _time_shapely(polygons: Any, tolerance: float, rings: int) -> tuple[float, int]:
    """One run's milliseconds, and the points that it leaves."""
    import shapely

    made = []
    taken = timing.once(lambda: made.append(shapely.coverage_simplify(polygons, tolerance)))
    return taken, int(shapely.get_num_coordinates(made[0]).sum()) - rings


def on_cpu(side: int = 4096) -> None:
    cover = data.tiled("rasters/nlcd2011.tif", (side, side), "uint8")
    if cover is None:
        return
    c, sample = (vicinal.polygonize(a) for a in (cover, cover[:SAMPLE_SIDE, :SAMPLE_SIDE]))
    polygons = _polygons(c)
    timing.heading(
        f"A coverage of {len(polygons):,} polygons with {len(c.points):,} points (ms)",
        *("job", "Vicinal", "points left", "coverage_simplify", "points left", "speedup"),
    )
    jobs = {f"simplify, {t:g} cells": partial(vicinal.simplify, tolerance=t) for t in TOLERANCES}
    jobs[f"evolve to {POINTS} points"] = partial(vicinal.evolve, points=POINTS)
    for name, job in jobs.items():
        (ours,) = timing.on_host(partial(job, c), rounds=3)
        tolerance = _matching_tolerance(sample, len(job(sample).points))
        theirs, left = _time_shapely(polygons, tolerance, len(c))
        own = len(job(c).points)
        timing.row(name, ours, f"{own:,}", theirs, f"{left:,}", timing.speedup(theirs, ours))
