"""Gradients and edge maps."""

from typing import Any, NamedTuple

from vicinal import _arrays, _direct, _images, _kinds, _missing


class Gradient(NamedTuple):
    """`gx` grows to the right, and `gy` downward."""

    gx: Any
    gy: Any


class VolumeGradient(NamedTuple):
    """The same in a volume, where `gz` grows toward later layers."""

    gx: Any
    gy: Any
    gz: Any


def gradient(
    a: Any,
    *,
    volume: bool = False,
    kernel: str = "sobel",
    border: str = "mirror",
    nodata: _missing.NoData = None,
    channel_axis: _images.ChannelAxis = _images.UNSAID,
    wrap_x: bool | None = None,
    device: str = "auto",
    threads: int | None = None,
    out: Any = None,
    memory: int | str | None = None,
    verify: bool = False,
    progress: _arrays.Progress | None = None,
    **files: Any,
) -> Gradient | VolumeGradient | Any:
    """Compute an image's gradient, unscaled.

    It is int16 for 8-bit pixels, int32 for 16 bits, int64 for 32-bit integers, float32 for float32,
    and else float64. At and next to an invalid pixel it is NaN, or the least integer.

    Args:
        a: A NumPy, CuPy, PyTorch, Dask or xarray array, or a list. Leading axes are a batch.
        volume: Take the last three axes as a volume, and give gz too. Scharr's weights then make
            int32 of 8 bits.
        kernel: "sobel", "scharr" or "prewitt".
        border: "mirror", "nearest", "reflect", "constant", "wrap", or "skip" for 0 on the rim.
        nodata: The value of invalid pixels. NaN and masked pixels are invalid too.
        channel_axis: The axis of red, green, blue and perhaps alpha, which become gray; or None.
            It must be given when the last of three or more axes is unnamed and 1 to 4 long.
        out: An array for each of the results.

    The other arguments are those of `habitat`.
    """
    return _kinds.run(
        "gradient", "a", locals(), _images.compute, (VolumeGradient if volume else Gradient)._make
    )


@_direct.route
def sobel(
    a: Any,
    *,
    threshold: float | None = None,
    norm: str = "l1",
    volume: bool = False,
    kernel: str = "sobel",
    border: str = "mirror",
    nodata: _missing.NoData = None,
    channel_axis: _images.ChannelAxis = _images.UNSAID,
    wrap_x: bool | None = None,
    device: str = "auto",
    threads: int | None = None,
    out: Any = None,
    memory: int | str | None = None,
    verify: bool = False,
    progress: _arrays.Progress | None = None,
    **files: Any,
) -> Any:
    """Compute the gradient's magnitude, or an edge map from it.

    Args:
        threshold: With one, the result is uint8: 255 where the magnitude is greater, else 0.
        norm: "l1" is |gx| + |gy|, in the gradient's type. "l2" is the root of gx² + gy², in
            float32 for that type and for up to 16 bits, and else in float64.

    The other arguments are those of `gradient`.
    """
    return _kinds.run("sobel", "a", locals(), _images.compute)


@_direct.route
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
    wrap_x: bool | None = None,
    device: str = "auto",
    threads: int | None = None,
    out: Any = None,
    memory: int | str | None = None,
    verify: bool = False,
    progress: _arrays.Progress | None = None,
    **files: Any,
) -> Any:
    """Find thin edges by Canny's method, as uint8: 255 on an edge, else 0.

    An edge is a ridge of the Sobel magnitude that is above `low`, and is joined to a pixel above
    `high`. On uint8 with no smoothing, it equals OpenCV's.

    Args:
        sigma: The standard deviation in pixels of a Gaussian that smooths the image first.

    The other arguments are those of `sobel` and `gradient`.
    """
    return _kinds.run("canny", "a", locals(), _images.compute)
