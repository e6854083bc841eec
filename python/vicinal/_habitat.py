"""The habitat model."""

from typing import Any

from vicinal import _arrays, _direct, _images, _kinds, _missing, _windows


@_direct.route
def habitat(
    a: Any,
    radius: float | str | _windows.Window,
    threshold: float | str,
    *,
    nodata: _missing.NoData = None,
    classes: _windows.Classes = None,
    as_values: bool = False,
    cell_size: _windows.CellSize = None,
    latitude: Any = None,
    distance: str = "ground",
    weight: str = "area",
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
    """Ask of each cell: is it habitat, and is there enough habitat within `radius` of it?

    The result is uint8, of the input's kind and in its place: 255 where the cell is NaN, `nodata`
    or masked; else 1 where it is > 0 and the exact sum of the circle's cells that are > 0 is at
    least `threshold`; else 0. Cells outside the array do not exist. Leading axes are a batch.

    Args:
        a: A NumPy, CuPy, PyTorch, Dask or xarray array, a list, or the path of a file.
        radius: In cells; in the units of `cell_size` if that is given; or such as "500m". Or a
            window without weights, such as `annulus(2, 5)`, or `ball(3)` for a volume.
        threshold: A number, or such as "50%" of the number of valid cells in the circle. With
            `classes` or bool input, a number counts cells, and is refused between 0 and 1.
        nodata: The value of cells that have none, compared in the array's type. It adds to
            what the input states, and "none" clears that.
        classes: If given, a cell counts 1 if its value is listed, and else 0. A string such as
            "41-43" is a range. A class that the type cannot hold, or that is `nodata`, is refused.
        as_values: Sum the values of an input that marks them as classes.
        cell_size: (height, width), or one number for both. A DataArray's own serves a distance.
        latitude: Of the center of each row, or of the first if the later ones lie south of it.
            `cell_size` is then in degrees, and a distance follows geodesics on WGS 84. An xarray
            DataArray with axes of latitude and longitude needs neither.
        distance: With "map", a distance is in the meters of the coordinates, and not of the ground.
        weight: Where a window's cells differ in area, a percentage is one of "area", or of "cells".
        wrap_x: Join the east and west edges. By default, if the columns are known to span 360°.
        channel_axis: The axis of an image's channels, each of which is treated alone; or None. It
            must be given when the last of three or more axes has a length of 1 to 4, and no name.
        device: "auto", "cpu", "cuda", "cuda:N" or "reference".
        threads: By default, the cores that the process may use; for a Dask array, 1 in each task.
        out: An array to write the result to. If `a` is a path, this must be one too: the work then
            streams from file to file, and the function gives a summary as a dict.
        memory: The budget for working buffers, in bytes or such as "512M".
        verify: Recompute a spread of cells with the reference, and raise on a difference.
        progress: Called with the share done during long work. An exception cancels the call.
        files: With paths, any further option of the command, such as `overwrite=True` or `band=2`.
    """
    given = _images.as_option(dict(locals(), radius=None))
    window = radius if isinstance(radius, _windows.Window) else _windows.Window("circle", (radius,))
    if window.shape in ("gaussian", "exponential"):
        raise ValueError(f"habitat takes a window without weights, not {window}")
    return _kinds.run("habitat", "a", _windows.arguments(given, window))
