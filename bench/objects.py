"""Labels, measures, distances and openings, beside OpenCV, cc3d and CuPy."""

import importlib.util
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import vicinal
from bench import data, habitat, timing

Jobs = Iterator[tuple[str, timing.Job, timing.Job]]
RADIUS = 20


def workloads(side: int) -> tuple[dict[str, Any], Any]:
    """Masks of bytes by name, and the land cover with all its classes."""
    import cv2

    rng = np.random.default_rng(1)
    noise = rng.standard_normal((side, side), np.float32)
    masks = {"blobs": cv2.GaussianBlur(noise, (0, 0), 6) > 0.02, "noise": noise > 0}
    cover = data.tiled("rasters/nlcd2011.tif", (side, side), "uint8")
    if cover is not None:
        masks["forest"] = np.isin(cover, habitat.FOREST)
    return {name: mask.view(np.uint8) for name, mask in masks.items()}, cover


def _label_and_measure(mask: Any, labels: Any) -> object:
    return vicinal.measure(vicinal.label(mask, out=labels))


def _beside_opencv(mask: Any) -> Jobs:
    import cv2

    labels, theirs = np.empty(mask.shape, np.uint32), np.empty(mask.shape, np.int32)
    depths, opened = np.empty(mask.shape, np.float32), np.empty_like(mask)
    disc = habitat.disc(RADIUS).astype(np.uint8)
    yield (
        "label",
        partial(vicinal.label, mask, out=labels),
        partial(cv2.connectedComponents, mask, theirs),
    )
    yield (
        "label and measure",
        partial(_label_and_measure, mask, labels),
        partial(cv2.connectedComponentsWithStats, mask, theirs),
    )
    yield (
        "distance",
        partial(vicinal.distance, mask, invert=True, out=depths),
        partial(cv2.distanceTransform, mask, cv2.DIST_L2, cv2.DIST_MASK_PRECISE, depths),
    )
    yield (
        f"opening, r = {RADIUS}",
        partial(vicinal.opening, mask, vicinal.circle(RADIUS), out=opened),
        partial(cv2.morphologyEx, mask, cv2.MORPH_OPEN, disc, opened),
    )


def _beside_cupy(mask: Any) -> Jobs:
    import cupy
    from cupyx.scipy import ndimage

    cells = cupy.asarray(mask)
    disc = cupy.asarray(habitat.disc(RADIUS).astype(bool))
    yield "label", partial(vicinal.label, cells), partial(ndimage.label, cells, np.ones((3, 3)))
    yield (
        "distance",
        partial(vicinal.distance, cells, invert=True),
        partial(ndimage.distance_transform_edt, cells, float64_distances=False),
    )
    yield (
        f"opening, r = {RADIUS}",
        partial(vicinal.opening, cells, vicinal.circle(RADIUS)),
        partial(ndimage.binary_opening, cells, disc),
    )


def _table(
    title: str,
    masks: dict[str, Any],
    jobs: Callable[[Any], Jobs],
    in_turns: Callable[..., list[float]],
) -> None:
    timing.heading(f"Objects, {title} (ms)", "job", "input", "Vicinal", "peer", "speedup")
    for name, mask in masks.items():
        for job, own, peer in jobs(mask):
            ours, theirs = in_turns(own, peer)
            timing.row(job, name, ours, theirs, timing.speedup(theirs, ours))


def on_cpu(sides: tuple[int, ...] = (4096, 4001)) -> None:
    for side in sides:
        masks, cover = workloads(side)
        _table(f"{side}², beside OpenCV", masks, _beside_opencv, timing.briefly_on_host)
        if cover is not None and importlib.util.find_spec("cc3d"):
            import cc3d

            ours, theirs = timing.on_host(
                partial(vicinal.label, cover),
                partial(cc3d.connected_components, cover, connectivity=8, out_dtype=np.uint32),
            )
            timing.row(
                "label, beside cc3d", "all classes", ours, theirs, timing.speedup(theirs, ours)
            )


def on_gpu(sides: tuple[int, ...] = (8192, 8001)) -> None:
    for side in sides:
        masks, _ = workloads(side)
        _table(f"{side}², beside CuPy", masks, _beside_cupy, timing.briefly_on_device)
