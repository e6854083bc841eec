"""Circles from 100 m to 10 km on cells of 30 m, beside OpenCV's filter2D and CuPy's FFT.

A peer convolves float32 that is made beforehand, and for habitat also compares the sums. It is not
charged for NoData or for the edges, and its sums are not exact.
"""

import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import vicinal
from bench import data, habitat, timing

RADII = (3.33, 16.67, 17, 20, 33.3, 34, 66.7, 166.7, 333.3)
Call = Callable[[Any, float], object]


def _focal(stat: str, **options: Any) -> Call:
    return lambda cells, radius: vicinal.focal(cells, stat, vicinal.circle(radius), **options)


def workloads() -> Iterator[tuple[str, Any, Any, Call]]:
    """Each with its cells, what the peer convolves, and Vicinal's call."""
    rng = np.random.default_rng(1)
    cover = data.tiled("rasters/nlcd2011.tif", habitat.SHAPE, "uint8")
    if cover is not None:
        forest = np.isin(cover, habitat.FOREST)
        half = partial(vicinal.habitat, threshold="50%", classes=habitat.FOREST)
        yield "habitat, land cover", cover, forest, half
        yield "fraction, land cover", cover, forest, _focal("fraction", classes=habitat.FOREST)
    heights = data.tiled("rasters/lf_elev_220_mt_hood_utm.tif", habitat.SHAPE, "int16")
    if heights is not None:
        yield "sum, elevation", heights, heights, _focal("sum", nodata=32767, dtype="float32")
    normal = rng.standard_normal(habitat.SHAPE, np.float32)
    yield "sum, normal", normal, normal, _focal("sum")
    yield "mean, normal", normal, normal, _focal("mean")
    skewed = rng.lognormal(0, 3, habitat.SHAPE).astype(np.float32)
    yield "sum, lognormal", skewed, skewed, _focal("sum")


def _peer(convolve: Callable[[Any, Any], Any], plain: Any, kernel: Any, compares: bool) -> Any:
    sums = convolve(plain, kernel)
    return (sums >= 0.5) & (plain > 0) if compares else sums


def _table(
    title: str,
    move: Callable[[Any], Any],
    convolve: Callable[[Any, Any], Any],
    in_turns: Callable[..., list[float]],
) -> None:
    timing.heading(f"Landscapes, {title}: ms, and the speedup", "radius", *map(str, RADII))
    for name, cells, plain, call in workloads():
        placed, floats, texts = move(cells), move(plain.astype(np.float32)), []
        for radius in RADII:
            disc = habitat.disc(radius)
            kernel = move((disc / disc.sum()).astype(np.float32))
            peer = partial(_peer, convolve, floats, kernel, name.startswith("habitat"))
            ours, theirs = in_turns(partial(call, placed, radius), peer)
            texts.append(f"{timing.figure(ours)}, {timing.speedup(theirs, ours)}")
        timing.row(name, *texts)


def _opencv() -> Callable[[Any, Any], Any]:
    import cv2

    out = np.empty(habitat.SHAPE, np.float32)
    return lambda plain, kernel: cv2.filter2D(
        plain, -1, kernel, out, borderType=cv2.BORDER_CONSTANT
    )


def _on_globe(title: str, move: Callable[[Any], Any], in_turns: Callable[..., list[float]]) -> None:
    timing.heading(f"A globe of 0.25°, {title} (ms)", "mean in", "30 km", "300 km", "ratio")
    cells = move(np.random.default_rng(1).standard_normal((720, 1440), np.float32))
    mean = partial(vicinal.focal, cells, "mean", latitude=89.875, cell_size=0.25)
    for shape in (vicinal.circle, vicinal.gaussian):
        short, long = in_turns(partial(mean, shape("30km")), partial(mean, shape("300km")))
        timing.row(shape.__name__, short, long, timing.figure(long / short))


def _lists() -> None:
    """From GeoTIFF to GeoTIFF, on a quarter of the landscape."""
    import rasterio

    rows, cols = (side // 2 for side in habitat.SHAPE)
    if (cover := data.tiled("rasters/nlcd2011.tif", (rows, cols), "uint8")) is None:
        return
    place = {"crs": "EPSG:26912", "transform": rasterio.Affine(30, 0, 3e5, 0, -30, 4.2e6)}
    radii = [f"{100 * n}m" for n in range(1, 11)]
    timing.heading(
        "Fractions at 10 radii, by the command (ms)", "output", "a list", "10 calls", "speedup"
    )
    with tempfile.TemporaryDirectory() as folder:
        with rasterio.open(
            f"{folder}/in.tif",
            "w",
            "GTiff",
            cols,
            rows,
            1,
            dtype="uint8",
            compress="deflate",
            **place,
        ) as file:
            file.write(cover, 1)

        def run(output: str, *lists: str) -> None:
            job = (
                f"vicinal focal in.tif {output} --stat fraction --classes 41-43 --overwrite --quiet"
            )
            for listed in lists:
                subprocess.run(
                    [*job.split(), "--device=cpu", "--radius", listed], cwd=folder, check=True
                )

        for output in ("out.tif", "out.tif --co COMPRESS=NONE"):
            one, ten = timing.on_host(
                partial(run, output, ",".join(radii)), partial(run, output, *radii), rounds=3
            )
            timing.row(output, one, ten, timing.speedup(ten, one))


def on_cpu() -> None:
    _table("CPU", np.asarray, _opencv(), timing.briefly_on_host)
    _on_globe("CPU", np.asarray, timing.briefly_on_host)
    _lists()


def on_gpu() -> None:
    import cupy
    from cupyx.scipy.signal import fftconvolve

    _table("GPU", cupy.asarray, partial(fftconvolve, mode="same"), timing.briefly_on_device)
    _on_globe("GPU", cupy.asarray, timing.briefly_on_device)
