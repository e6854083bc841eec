"""The user's own rule."""

from collections.abc import Mapping
from typing import Any

from vicinal import _arrays, _call, _images, _kinds, _missing


def _name_inputs(a: Mapping[str, Any], nodata: Any) -> _call.Arguments:
    if not a:
        raise ValueError("a must hold at least one array")
    if not all(isinstance(name, str) for name in a):
        raise TypeError("each input's name in a must be a string")
    each = dict(nodata) if isinstance(nodata, Mapping) else dict.fromkeys(a, nodata)
    return {"a": list(a.values()), "names": tuple(a), "nodata": None, "layer_nodata": each}


def apply(
    a: Any,
    source: str,
    radius: int | tuple[int, int],
    *,
    dtype: Any = None,
    border: str = "nearest",
    steps: int = 1,
    params: Mapping[str, float] | None = None,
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
        radius: How far the rule may read, or that as (rows, cols). To read further is an error.
        dtype: Of the result. An integer type drops the fraction, and stops at its limits. By
            default it is the input's, and a value that this cannot hold exactly is an error.
        border: "nearest", "constant", "reflect", "mirror", "wrap", or "skip" for 0 on the rim.
        steps: Each step's result is the next one's first input.
        params: Numbers that the rule sees as doubles. Changing one does not compile it again.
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
    if not isinstance(source, str) or "rand01" in source or "##" in source:
        given["seed"] = _call.settled_seed(seed)
    given["param"] = dict(given.pop("params") or {})
    for name, value in given["param"].items():
        if not isinstance(name, str) or isinstance(value, str):
            raise TypeError(f"params[{name!r}] must be a number with a name, not {value!r}")
    given["dtype"] = None if dtype is None else _arrays.type_name(dtype, "dtype")
    return _kinds.run("apply", "a", given)
