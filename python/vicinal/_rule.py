"""The user's own rule."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from vicinal import _arrays, _call, _images, _kinds, _missing


def _name_inputs(a: Mapping[str, Any], nodata: Any) -> _call.Arguments:
    if not a:
        raise ValueError("a must hold at least one array")
    if not all(isinstance(name, str) for name in a):
        raise TypeError("each input's name in a must be a string")
    each = dict(nodata) if isinstance(nodata, Mapping) else dict.fromkeys(a, nodata)
    return {"a": list(a.values()), "names": tuple(a), "nodata": None, "layer_nodata": each}


def _parameter(name: str, value: Any) -> Any:
    """A number as it is, and an array as a dense copy in float64 on the host."""
    if not isinstance(name, str) or isinstance(value, str):
        raise TypeError(f"params[{name!r}] must be a number with a name, not {value!r}")
    if not isinstance(value, list | tuple | range) and not getattr(value, "ndim", 0):
        return value
    if np.ma.is_masked(value):
        raise ValueError(f"params[{name!r}] has masked values: fill them first")
    if hasattr(value, "__cuda_array_interface__"):
        value = value.cpu() if hasattr(value, "cpu") else value.get()
    array = np.asarray(value)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"params[{name!r}] must hold real numbers, not {array.dtype}")
    if array.ndim > 2:
        raise ValueError(f"params[{name!r}] must have one or two axes, not {array.ndim}")
    return np.array(array, np.float64, order="C")


def _updated_names(a: Any, updates: Sequence[str]) -> tuple[str, ...]:
    if not isinstance(a, Mapping):
        raise TypeError("updates names inputs, so a must be a dict of arrays")
    names = (updates,) if isinstance(updates, str) else tuple(updates)
    if not all(isinstance(name, str) for name in names):
        raise TypeError(f"updates must be a list of the names of inputs, not {updates!r}")
    return names


def _as_fields(a: Mapping[str, Any], names: Sequence[str], results: list[Any]) -> dict[str, Any]:
    """A DataArray keeps the name of its own input."""
    for name, result in zip(names, results, strict=True):
        if hasattr(result, "dims"):
            result.name = getattr(a[name], "name", None)
    return dict(zip(names, results, strict=True))


def apply(
    a: Any,
    source: str,
    radius: int | tuple[int, int] | tuple[int, int, int],
    *,
    dtype: Any = None,
    border: str = "nearest",
    steps: int = 1,
    params: Mapping[str, Any] | None = None,
    updates: Sequence[str] | None = None,
    helpers: str | None = None,
    volume: bool = False,
    seed: int | None = None,
    first_step: int = 0,
    nodata: _missing.NoData | Mapping[str, _missing.NoData] = None,
    result_nodata: float | None = None,
    missing: str = "auto",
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
    """Run your own rule for every cell. It is native code, with all the rights of this process.

    Args:
        a: An array, or a dict of arrays of one shape, which the rule reads as `name(dy, dx)`. The
            first is also `at`. Leading axes are a batch.
        source: The body of a C function that returns a cell's new value. It sees `at(dy, dx)`,
            `valid(dy, dx)`, `RADIUS`, `row`, `col`, `step`, `rand01()`, `NODATA` and `params`.
        radius: How far the rule may read, or that as (rows, cols) or (layers, rows, cols). To read
            further is an error.
        dtype: Of the result. An integer type drops the fraction, and stops at its limits. By
            default it is the input's, and a value that this cannot hold exactly is an error.
        border: "nearest", "constant", "reflect", "mirror", "wrap", or "skip" for 0 on the rim.
        steps: Each step's result is the next one's first input.
        params: Numbers that the rule sees as doubles, and arrays that it reads as `w(i)` or
            `w(i, j)`. Changing a value does not compile it again.
        updates: Names of inputs. The rule assigns `next_NAME` for each instead of returning, and
            the result is a dict, as `out` then is. A field that is not assigned keeps its value.
        helpers: C functions, constants and macros that the rule may use.
        volume: The last three axes are a volume: the rule reads `at(dz, dy, dx)`, and sees `layer`.
        seed: For `rand01()`; by default each call draws a fresh one.
        first_step: The number of the first step, to continue a run.
        nodata: A value that is missing, as NaN and masked cells are; or a dict with one for each
            input.
        result_nodata: What the result holds where it is missing. By default that is NaN for
            floats, and the first input's NoData if the type stays.
        missing: With "auto", a rule that names `valid`, `NAME_valid`, `isnan` or `NODATA` gets
            missing cells as they are stored, as any rule does with "raw". Any other gives a missing
            result where it reads one, which with several steps needs "spread".

    The other arguments are those of `habitat`.
    """
    given = _images.as_option(dict(locals()))
    if params is not None and not isinstance(params, Mapping):
        raise TypeError(f"params must be a dict of numbers, not {type(params).__name__}")
    if isinstance(nodata, Mapping):
        for name in nodata.keys() - (a.keys() if isinstance(a, Mapping) else ()):
            raise ValueError(f"nodata names {name!r}, which is not an input")
        given["nodata"] = None
    if isinstance(a, Mapping):
        given |= _name_inputs(a, nodata)
    # A rule that cannot draw gets no fresh seed, so that equal calls make equal Dask graphs.
    code = f"{source} {helpers}"
    if "rand01" in code or "##" in code:
        given["seed"] = _call.settled_seed(seed)
    given["param"] = {k: _parameter(k, value) for k, value in (given.pop("params") or {}).items()}
    given["dtype"] = None if dtype is None else _arrays.type_name(dtype, "dtype")
    if updates is None:
        return _kinds.run("apply", "a", given)
    names = given["updates"] = _updated_names(a, updates)
    return _kinds.run("apply", "a", given, pack=lambda results: _as_fields(a, names, results))
