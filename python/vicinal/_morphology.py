"""Morphology, of masks and of gray images."""

from typing import Any

from vicinal import _arrays, _call, _images, _kinds, _missing, _windows


def _run(operation: str, given: _call.Arguments) -> Any:
    options = _images.as_option(given | {"window": None})
    return _kinds.run(operation, "a", _windows.arguments(options, given["window"]))


def erode(
    a: Any,
    window: Any,
    *,
    nodata: _missing.NoData = None,
    cell_size: _windows.CellSize = None,
    latitude: Any = None,
    distance: str = "ground",
    wrap_x: bool | None = None,
    channel_axis: _images.ChannelAxis = _images.UNSAID,
    device: str = "auto",
    threads: int | None = None,
    out: Any = None,
    memory: int | str | None = None,
    verify: bool = False,
    progress: _arrays.Progress | None = None,
    **files: Any,
) -> Any:
    """Give the minimum over a window around each cell, which shrinks the objects of a mask.

    Missing cells and those outside are left out. The type stays, and missing cells stay missing.

    Args:
        a: A mask or a gray image, as a NumPy, CuPy, PyTorch, Dask or xarray array, or a path.
            Leading axes are a batch.
        window: `circle`, `annulus`, `wedge`, `rectangle`, `ball` or `box`; or a 2-D or 3-D array
            of bools with odd sides.

    The other arguments are those of `focal`.
    """
    return _run("erode", locals())


def dilate(
    a: Any,
    window: Any,
    *,
    nodata: _missing.NoData = None,
    cell_size: _windows.CellSize = None,
    latitude: Any = None,
    distance: str = "ground",
    wrap_x: bool | None = None,
    channel_axis: _images.ChannelAxis = _images.UNSAID,
    device: str = "auto",
    threads: int | None = None,
    out: Any = None,
    memory: int | str | None = None,
    verify: bool = False,
    progress: _arrays.Progress | None = None,
    **files: Any,
) -> Any:
    """Give the maximum over the mirrored window. The arguments are those of `erode`."""
    return _run("dilate", locals())


def opening(
    a: Any,
    window: Any,
    *,
    nodata: _missing.NoData = None,
    cell_size: _windows.CellSize = None,
    latitude: Any = None,
    distance: str = "ground",
    wrap_x: bool | None = None,
    channel_axis: _images.ChannelAxis = _images.UNSAID,
    device: str = "auto",
    threads: int | None = None,
    out: Any = None,
    memory: int | str | None = None,
    verify: bool = False,
    progress: _arrays.Progress | None = None,
    **files: Any,
) -> Any:
    """Erode and then dilate, which removes what the window does not fit into. See `erode`."""
    return _run("opening", locals())


def closing(
    a: Any,
    window: Any,
    *,
    nodata: _missing.NoData = None,
    cell_size: _windows.CellSize = None,
    latitude: Any = None,
    distance: str = "ground",
    wrap_x: bool | None = None,
    channel_axis: _images.ChannelAxis = _images.UNSAID,
    device: str = "auto",
    threads: int | None = None,
    out: Any = None,
    memory: int | str | None = None,
    verify: bool = False,
    progress: _arrays.Progress | None = None,
    **files: Any,
) -> Any:
    """Dilate and then erode, which fills the gaps that the window does not fit. See `erode`."""
    return _run("closing", locals())
