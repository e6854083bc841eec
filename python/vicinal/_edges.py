"""Gradients and edge maps."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from vicinal import _arrays, _core, _images, _kinds, _missing, _plans


class Gradient(NamedTuple):
    """`gx` grows to the right, and `gy` downward."""

    gx: Any
    gy: Any


_NO_RESULT: dict[str, float] = {name: np.iinfo(name).min for name in ("int16", "int32", "int64")}


def _no_result(dtype: str, source: _arrays.Array, nodata: _missing.NoData) -> float | None:
    """What marks missing cells. Integers come from integers, which have none unless told so."""
    if dtype not in _NO_RESULT:
        return math.nan
    return (
        _NO_RESULT[dtype]
        if nodata is not None or source.is_masked or source.mask is not None
        else None
    )


@functools.cache
def _gradient_type(input_type: str) -> str:
    return _core.magnitude_type(input_type, "l1")


@_kinds.lift(_plans.sobel)
def gradient(
    a: Any,
    *,
    kernel: str = "sobel",
    border: str = "mirror",
    nodata: _missing.NoData = None,
    channel_axis: _images.ChannelAxis = _images.UNSAID,
    device: str = "auto",
    threads: int | None = None,
    out: tuple[Any, Any] | None = None,
    memory: int | str | None = None,
    verify: bool = False,
    progress: _arrays.Progress | None = None,
) -> Gradient:
    """Compute an image's gradient, unscaled.

    It is int16 for 8-bit pixels, int32 for 16 bits, int64 for 32-bit integers, float32 for float32,
    and else float64. At and next to an invalid pixel it is NaN, or the least integer.

    Args:
        a: A NumPy, CuPy, PyTorch, Dask or xarray array, or a list. Leading axes are a batch.
        kernel: "sobel", "scharr" or "prewitt".
        border: "mirror", "nearest", "reflect", "constant", "wrap", or "skip" for 0 on the rim.
        nodata: The value of invalid pixels. NaN and masked pixels are invalid too.
        channel_axis: The axis of red, green, blue and perhaps alpha, which become gray; or None.
            It must be given when the last of three or more axes has a length of 3 or 4.
        out: A pair of arrays for gx and gy.

    The other arguments are those of `habitat`.
    """
    if out is not None and not (isinstance(out, tuple | list) and len(out) == 2):
        raise TypeError("out must be a pair of arrays, for gx and gy")
    source, nodata = _images.take(a, channel_axis, nodata, device, threads)
    dtype = _gradient_type(source.type)
    gx = _arrays.Output(source, dtype, out and out[0])
    gy = _arrays.Output(source, dtype, out and out[1])
    if out is not None:
        gx.array.follow(gy.array)
    _core.sobel(
        (device, threads, gx.stream(), memory, verify, progress),
        source.handle(),
        source.mask,
        gx.array.handle(),
        nodata,
        gy.array.handle(),
        None,
        "l1",
        kernel,
        border,
    )
    no_result = _no_result(dtype, source, nodata)
    return Gradient(gx.finish(no_result), gy.finish(no_result))


@_kinds.lift(_plans.sobel)
def sobel(
    a: Any,
    *,
    threshold: float | None = None,
    norm: str = "l1",
    kernel: str = "sobel",
    border: str = "mirror",
    nodata: _missing.NoData = None,
    channel_axis: _images.ChannelAxis = _images.UNSAID,
    device: str = "auto",
    threads: int | None = None,
    out: Any = None,
    memory: int | str | None = None,
    verify: bool = False,
    progress: _arrays.Progress | None = None,
) -> Any:
    """Compute the gradient's magnitude, or an edge map from it.

    Args:
        threshold: With one, the result is uint8: 255 where the magnitude is greater, else 0.
        norm: "l1" is |gx| + |gy|, in the gradient's type. "l2" is the root of gx² + gy², in
            float32 for that type and for up to 16 bits, and else in float64.

    The other arguments are those of `gradient`.
    """
    source, nodata = _images.take(a, channel_axis, nodata, device, threads)
    dtype = _core.magnitude_type(source.type, norm) if threshold is None else "uint8"
    output = _arrays.Output(source, dtype, out)
    _core.sobel(
        (device, threads, output.stream(), memory, verify, progress),
        source.handle(),
        source.mask,
        output.array.handle(),
        nodata,
        None,
        threshold,
        norm,
        kernel,
        border,
    )
    return output.finish(_no_result(dtype, source, nodata) if threshold is None else None)


@_kinds.lift(_plans.canny)
def canny(
    a: Any,
    low: float,
    high: float,
    *,
    sigma: float = 0,
    norm: str = "l1",
    border: str = "nearest",
    nodata: _missing.NoData = None,
    channel_axis: _images.ChannelAxis = _images.UNSAID,
    device: str = "auto",
    threads: int | None = None,
    out: Any = None,
    memory: int | str | None = None,
    verify: bool = False,
    progress: _arrays.Progress | None = None,
) -> Any:
    """Find thin edges by Canny's method, as uint8: 255 on an edge, else 0.

    An edge is a ridge of the Sobel magnitude that is above `low`, and is joined to a pixel above
    `high`. On uint8 with no smoothing, it equals OpenCV's.

    Args:
        sigma: The standard deviation in pixels of a Gaussian that smooths the image first.

    The other arguments are those of `sobel` and `gradient`.
    """
    source, nodata = _images.take(a, channel_axis, nodata, device, threads)
    output = _arrays.Output(source, "uint8", out)
    _core.canny(
        (device, threads, output.stream(), memory, verify, progress),
        source.handle(),
        source.mask,
        output.array.handle(),
        nodata,
        low,
        high,
        sigma,
        norm,
        border,
    )
    return output.finish()
