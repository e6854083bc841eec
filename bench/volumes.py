"""Windows and gradients in a volume, beside SciPy and CuPy."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import vicinal
from bench import timing

SHAPES = ((256, 512, 512), (251, 509, 515))
# SciPy takes minutes for these, so it gets this many layers, and its time is scaled to all.
PEER_LAYERS = 16


def workloads(shape: tuple[int, ...]) -> Iterator[Any]:
    """Normal noise around a level, as floats and as the counts of a detector."""
    noise = np.random.default_rng(1).standard_normal(shape, np.float32)
    yield noise
    yield (2000 + 300 * noise).astype(np.uint16)


def _ball(radius: int) -> Any:
    z, y, x = np.ogrid[(slice(-radius, radius + 1),) * 3]
    return z * z + y * y + x * x <= radius * radius


def _jobs(ndimage: Any, ball: Any) -> Iterator[tuple[str, Any, Any]]:
    focal = partial(vicinal.focal, border="reflect")
    yield (
        "Gaussian, σ = 2",
        partial(focal, stat="mean", window=vicinal.gaussian((2, 2, 2))),
        partial(ndimage.gaussian_filter, sigma=2),
    )
    yield (
        "median 3×3×3",
        partial(focal, stat="median", window=vicinal.box(3, 3, 3)),
        partial(ndimage.median_filter, size=3),
    )
    yield (
        "maximum, ball of 5",
        partial(focal, stat="max", window=vicinal.ball(5)),
        partial(ndimage.maximum_filter, footprint=ball),
    )
    yield (
        "mean 5×5×5",
        partial(focal, stat="mean", window=vicinal.box(5, 5, 5)),
        partial(ndimage.uniform_filter, size=5),
    )
    yield (
        "Sobel magnitude",
        partial(vicinal.sobel, volume=True, norm="l2"),
        lambda a, output: ndimage.generic_gradient_magnitude(a, ndimage.sobel, output),
    )


def _output(name: str, cells: Any) -> Any:
    return np.empty_like(cells, np.float32 if "Sobel" in name else cells.dtype)


def on_cpu(shapes: tuple[tuple[int, ...], ...] = SHAPES) -> None:
    from scipy import ndimage

    for shape in shapes:
        title = f"Volumes, {'×'.join(map(str, shape))}, beside SciPy (ms)"
        timing.heading(title, "job", "type", "Vicinal", "peer", "speedup")
        for cells in workloads(shape):
            for name, own, peer in _jobs(ndimage, _ball(5)):
                out = _output(name, cells)
                part = PEER_LAYERS if name.startswith("m") else len(cells)
                ours = timing.on_host(partial(own, cells, out=out), rounds=3)[0]
                theirs = timing.once(partial(peer, cells[:part], output=out[:part]))
                theirs *= len(cells) / part
                timing.row(name, cells.dtype, ours, theirs, timing.speedup(theirs, ours))


def on_gpu(shapes: tuple[tuple[int, ...], ...] = SHAPES) -> None:
    import cupy
    from cupyx.scipy import ndimage

    for shape in shapes:
        title = f"Volumes, {'×'.join(map(str, shape))}, beside CuPy (ms)"
        timing.heading(title, "job", "type", "Vicinal", "peer", "speedup")
        for cells in map(cupy.asarray, workloads(shape)):
            for name, own, peer in _jobs(ndimage, cupy.asarray(_ball(5))):
                out = _output(name, cells)
                ours, theirs = timing.briefly_on_device(
                    partial(own, cells, out=out), partial(peer, cells, output=out)
                )
                timing.row(name, cells.dtype, ours, theirs, timing.speedup(theirs, ours))
