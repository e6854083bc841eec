"""Scan conversion: a probe's lines as a picture in true proportions."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from vicinal import _arrays, _core, _kinds, _lines
from vicinal._missing import NoData
from vicinal._options import Work
from vicinal._plans import Arguments, Plan, no_layers


class ScanGrid(NamedTuple):
    """Where the pixels of a scan-converted picture lie, in the unit of the probe's lengths.

    Depth counts from a linear probe's first sample or from a sector's apex, and the lateral
    position from the middle of the lines.
    """

    shape: tuple[int, int]
    pixel: float  # the side of one
    origin: tuple[float, float]  # the depth and lateral position of the first one's center

    @property
    def depth(self) -> Any:
        """The depth of each row."""
        return self.origin[0] + self.pixel * np.arange(self.shape[0])

    @property
    def lateral(self) -> Any:
        """The lateral position of each column."""
        return self.origin[1] + self.pixel * np.arange(self.shape[1])


def _probe(shape: Sequence[int], axis: int, *lengths: float | None) -> tuple[float | None, ...]:
    """What the extension takes."""
    if len(shape) < 2:
        raise ValueError(f"image must have lines and samples, not the shape {shape}")
    return (len(shape) - 1 - _lines.checked_axis(axis, tuple(shape)), *lengths)


def scan_grid(
    shape: Sequence[int],
    sample_spacing: float,
    *,
    line_spacing: float | None = None,
    angle: float | None = None,
    radius: float = 0,
    pixel: float | None = None,
    axis: int = -1,
) -> ScanGrid:
    """Give the size and the place of the pixels that `scan_convert` draws for lines of a shape.

    The other arguments are those of `scan_convert`.
    """
    probe = _probe(shape, axis, sample_spacing, line_spacing, angle, radius, pixel)
    return ScanGrid(*_core.scan_shape(probe, *shape[-2:]))


def _plan(image: Any, given: Arguments) -> Plan:
    names = ("sample_spacing", "line_spacing", "angle", "radius", "pixel", "axis")
    grid = scan_grid(image.shape, **{name: given[name] for name in names})
    return Plan(
        no_layers(image.shape),
        {"axis": given["axis"] % image.ndim - image.ndim},
        dropped=(image.ndim - 2, image.ndim - 1),
        added={"depth": grid.shape[0], "lateral": grid.shape[1]},
        coordinates={"depth": grid.depth, "lateral": grid.lateral},
    )


@_kinds.lift(_plan)
def scan_convert(
    image: Any,
    sample_spacing: float,
    *,
    line_spacing: float | None = None,
    angle: float | None = None,
    radius: float = 0,
    pixel: float | None = None,
    fill: float | None = None,
    axis: int = -1,
    nodata: NoData = None,
    device: str = "auto",
    threads: int | None = None,
    out: Any = None,
    memory: int | str | None = None,
    verify: bool = False,
    progress: _arrays.Progress | None = None,
) -> Any:
    """Draw a probe's lines with square pixels and depth running down.

    A pixel is the mean of the samples under it, or is interpolated where they are coarser.
    `scan_grid` tells where the pixels lie, and a DataArray gets that as its coordinates.

    Args:
        image: Lines of uint8, float32 or float64 in its last two axes, as from `bmode`.
        sample_spacing: The depth from sample to sample. All lengths are in its unit.
        line_spacing: The distance between the lines of a linear probe.
        angle: Or else the degrees from a sector's first line to its last.
        radius: The distance from a sector's apex to the first sample.
        pixel: A pixel's side. By default the finer spacing, or coarser to keep a side to 1024.
        fill: The value outside the scan: by default NaN, or for uint8 0.
        axis: The axis of the samples: one of the last two.
        nodata: A value that marks missing samples, as masks and NaN do. A pixel that needs one
            is NaN, or in uint8 `fill`.

    The other arguments are those of `habitat`.
    """
    source = _arrays.take(image, "image")
    probe = _probe(source.shape, axis, sample_spacing, line_spacing, angle, radius, pixel)
    shape = (*source.shape[:-2], *_core.scan_shape(probe, *source.shape[-2:])[0])
    output = _arrays.Output(source, source.type, out, shape)
    settings = Work(device, threads, out, memory, verify, progress).settings(output.stream())

    def draw(picture: _arrays.Array, value: float | None) -> Any:
        _core.scan_convert(
            settings, source.handle(), source.mask, picture.handle(), nodata, probe, value
        )
        return picture.data

    drawn = draw(output.array, fill)
    if source.type != "uint8":
        return output.finish(math.nan)
    if not source.is_masked or output.array.on_gpu:
        return output.finish()
    # Bytes have no value to spare, so the pixels without one are those that follow the fill.
    return output.finish(None, drawn != draw(source.empty("uint8", shape), 0 if fill else 1))
