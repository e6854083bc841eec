"""Polygons and isolines, beside rasterio and contourpy, which run on the host in either table."""

import importlib.util
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import vicinal
from bench import data, objects, timing

LEVELS = 10
SAMPLE_SIDE = 1024


def _rasterio(cells: Any, whole: bool) -> float:
    """Unless `whole`, the time of a corner is scaled."""
    from rasterio import features

    part = cells if whole else np.ascontiguousarray(cells[:SAMPLE_SIDE, :SAMPLE_SIDE])
    taken = timing.once(lambda: sum(1 for _ in features.shapes(part)))
    return float(taken * cells.size / part.size)


def _contourpy(heights: Any, levels: list[float]) -> float:
    """Its quickest form: on threads, with a few arrays for all lines, and the doubles made."""
    import contourpy

    threads = vicinal.info().threads
    doubles = np.ma.masked_invalid(heights.astype(np.float64))
    options: dict[str, Any] = {
        "name": "threaded",
        "line_type": "ChunkCombinedOffset",
        "corner_mask": False,
    }

    def job() -> object:
        generator = contourpy.contour_generator(
            z=doubles, total_chunk_count=4 * threads, thread_count=threads, **options
        )
        return generator.multi_lines(levels)

    return timing.alone_on_host(job, slow=2000)


def _row(name: str, job: timing.Job, time: Callable[..., list[float]], peer: float | None) -> None:
    (ours,) = time(job)
    found: Any = job()
    beside = (peer, timing.speedup(peer, ours)) if peer else ("not installed", "")
    timing.row(name, f"{len(found):,}", f"{len(found.points):,}", ours, *beside)


def _table(
    side: int, title: str, move: Callable[[Any], Any], time: Callable[..., list[float]]
) -> None:
    has = {name: importlib.util.find_spec(name) for name in ("rasterio", "contourpy")}
    columns = ("job", "contours", "points", "Vicinal", "peer", "speedup")
    timing.heading(f"Polygons and isolines, {side}², {title} (ms)", *columns)
    masks, cover = objects.workloads(side)
    for name, cells in ({"all classes": cover} | masks).items():
        if cells is not None:
            peer = _rasterio(cells, cells is cover and side <= 4096) if has["rasterio"] else None
            _row(f"polygonize, {name}", partial(vicinal.polygonize, move(cells)), time, peer)
    heights = data.tiled("rasters/lf_elev_220_mt_hood_utm.tif", (side, side), "int16")
    if heights is not None:
        floats = np.where(heights == np.iinfo(np.int16).max, np.nan, heights).astype(np.float32)
        levels = np.linspace(np.nanmin(floats), np.nanmax(floats), LEVELS + 2)[1:-1].tolist()
        peer = _contourpy(floats, levels) if has["contourpy"] else None
        for cells, nodata in ((floats, None), (heights, np.iinfo(np.int16).max)):
            job = partial(vicinal.isolines, move(cells), levels, nodata=nodata)
            _row(f"{LEVELS} isolines, {cells.dtype}", job, time, peer)


def on_cpu(sides: tuple[int, ...] = (4096, 4001)) -> None:
    for side in sides:
        _table(side, "CPU", np.asarray, timing.on_host)


def on_gpu(sides: tuple[int, ...] = (8192, 4096, 4001)) -> None:
    import cupy

    for side in sides:
        _table(side, "GPU", cupy.asarray, timing.briefly_on_device)
