"""Scan conversion: a probe's lines as a picture in true proportions."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from vicinal import _arrays, _call, _kinds
from vicinal._missing import NoData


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
    given = locals()
    if len(shape) < 2:
        raise ValueError(f"image must have lines and samples, not the shape {shape}")
    plan = _call.describe(
        "scan_convert", given, [_arrays.take(np.broadcast_to(np.uint8(0), shape))]
    )
    return ScanGrid((plan.shape[-2], plan.shape[-1]), plan.pixel, plan.origin)


def _draw(operation: str, given: _call.Arguments, sources: list[_arrays.Array]) -> list[Any]:
    """Bytes have no value to spare, so the pixels without one are those that follow the fill."""
    (picture,) = _call.compute(operation, given, sources)
    masked = _call.cells_of(picture)
    if sources[0].is_masked and np.ma.isMaskedArray(masked) and masked.dtype == np.uint8:
        other = given | {"out": None, "fill": 0 if given["fill"] else 1}
        masked.mask = (
            masked.data != _call.cells_of(_call.compute(operation, other, sources)[0]).data
        )
    return [picture]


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
    **files: Any,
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
    return _kinds.run("scan_convert", "image", locals(), _draw)
