"""The habitat model."""

from typing import Any

from vicinal import _arrays, _core, _ground, _kinds, _missing, _window_plans, _windows

_NODATA = 255


@_kinds.lift(_window_plans.habitat)
def habitat(
    a: Any,
    radius: float | str | _windows.Window,
    threshold: float | str,
    *,
    nodata: _missing.NoData = None,
    classes: _windows.Classes = None,
    cell_size: _ground.CellSize = None,
    latitude: Any = None,
    wrap_x: bool | None = None,
    device: str = "auto",
    threads: int | None = None,
    out: Any = None,
    memory: int | str | None = None,
    verify: bool = False,
    progress: _arrays.Progress | None = None,
) -> Any:
    """Ask of each cell: is it habitat, and is there enough habitat within `radius` of it?

    The result is uint8, of the input's kind and in its place: 255 where the cell is NaN, `nodata`
    or masked; else 1 where it is > 0 and the exact sum of the circle's cells that are > 0 is at
    least `threshold`; else 0. Cells outside the array do not exist. Leading axes are a batch.

    Args:
        a: A NumPy, CuPy, PyTorch, Dask or xarray array, or a list.
        radius: In cells; in the units of `cell_size` if that is given; or such as "500m". Or a
            window without weights, such as `annulus(2, 5)`.
        threshold: A number, or such as "50%" of the number of valid cells in the circle. With
            `classes` or bool input, a number counts cells, and is refused between 0 and 1.
        nodata: The value of cells that have none, compared in the array's type. It adds to
            what the input states, and "none" clears that.
        classes: If given, a cell counts 1 if its value is listed, and else 0. A string such as
            "41-43" is a range. A class that the type cannot hold, or that is `nodata`, is refused.
        cell_size: (height, width), or one number for both. A DataArray's own serves a distance.
        latitude: Of the center of each row, or of the first if the later ones lie south of it.
            `cell_size` is then in degrees, and a distance follows geodesics on WGS 84. An xarray
            DataArray with axes of latitude and longitude needs neither.
        wrap_x: Join the east and west edges. By default, if the columns are known to span 360°.
        device: "auto", "cpu", "cuda", "cuda:N" or "reference".
        threads: By default, the cores that the process may use; for a Dask array, 1 in each task.
        out: An array to write the result to.
        memory: The budget for working buffers, in bytes or such as "512M".
        verify: Recompute a spread of cells with the reference, and raise on a difference.
        progress: Called with the share done during long work. An exception cancels the call.
    """
    source = _arrays.take(a)
    window = _windows.from_radius(radius)
    placed, wrap_x = _ground.place(a, source.shape, window, cell_size, latitude, wrap_x)
    output = _arrays.Output(source, "uint8", out)
    _core.habitat(
        (device, threads, output.stream(), memory, verify, progress),
        source.handle(),
        source.mask,
        output.array.handle(),
        placed,
        nodata,
        threshold,
        _windows.list_classes(classes),
        wrap_x,
    )
    # A plain result that can have no missing cell is spared the search for one.
    is_plain = source.spans is None and not source.is_masked and out is None
    is_whole = nodata is None and source.mask is None and not source.type.startswith("float")
    return output.finish(None if is_plain and is_whole else _NODATA)
