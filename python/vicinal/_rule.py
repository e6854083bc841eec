"""The user's own rule."""

import enum
import operator
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from vicinal import _arrays, _core, _kinds, _missing, _plans, _windows
from vicinal._options import settled_seed


class _Spare(enum.IntEnum):
    """When an integer result that has no NoData gets its type's last value for one."""

    NEVER = 0
    IF_SPREADING = 1
    ALWAYS = 2


def _layers(a: Any) -> dict[str | None, _arrays.Array]:
    if not isinstance(a, Mapping):
        return {None: _arrays.take(a)}
    if not a:
        raise ValueError("a must hold at least one array")
    if not all(isinstance(name, str) for name in a):
        raise TypeError("each input's name in a must be a string")
    layers: dict[str | None, _arrays.Array] = {name: _arrays.take(a[name], name) for name in a}
    shape = next(iter(layers.values())).shape
    for name, layer in layers.items():
        if layer.shape != shape:
            raise ValueError(f"{name} must have the first input's shape {shape}, not {layer.shape}")
    return layers


def _each_nodata(nodata: Any, names: list[str | None]) -> list[Any]:
    if not isinstance(nodata, Mapping):
        return [nodata] * len(names)
    for name in nodata:
        if name not in names:
            raise ValueError(f"nodata names {name!r}, which is not an input")
    return [nodata.get(name) for name in names]


def _stacks(
    layers: list[_arrays.Array], output: _arrays.Array
) -> Iterator[tuple[int, list[_arrays.Array]]]:
    """The inputs and the output in stacks of consecutive layers, each with its first one's number.

    Those of a piece are consecutive in the whole batch only along the last leading axis.
    """
    arrays, leading = [*layers, output], (output.spans or ())[:-2]
    if not leading:
        yield 0, arrays
        return
    for index in np.ndindex(output.shape[:-3]):
        number = 0
        for span, offset in zip(leading, (*index, 0), strict=True):
            number = number * span.whole + span.start + offset
        parts = [array.part(index) for array in arrays]
        for part, array in zip(parts, arrays, strict=True):
            part.spans = array.spans
        yield number, parts


def _seed(seed: int | None, source: Any) -> int:
    """A rule that cannot draw gets no fresh seed, so that equal calls make equal Dask graphs."""
    may_draw = not isinstance(source, str) or "rand01" in source or "##" in source
    return settled_seed(seed if may_draw or seed is not None else 0)


def _plan(a: Any, given: _plans.Arguments) -> _plans.Plan:
    shape = a.shape
    given["seed"] = _seed(given["seed"], given["source"])
    if isinstance(given["params"], Mapping):
        given["params"] = dict(given["params"])

    def reach(_: range) -> _plans.Shape:
        steps = operator.index(given["steps"])
        rows, cols = (steps * operator.index(side) for side in _windows.radii(given["radius"]))
        return _plans.on_grid(shape, rows, cols)

    wraps = given["border"] == "wrap"
    return _plans.Plan(
        _plans.no_layers(shape),
        reach=reach,
        wraps=_plans.wrapped_axes(shape, wraps, wraps),
        has_rule=True,
    )


@_kinds.lift(_plan, takes_many=True)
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
    device: str = "auto",
    threads: int | None = None,
    out: Any = None,
    memory: int | str | None = None,
    verify: bool = False,
    progress: _arrays.Progress | None = None,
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
    if params is not None and not isinstance(params, Mapping):
        raise TypeError(f"params must be a dict of numbers, not {type(params).__name__}")
    layers = _layers(a)
    first = next(iter(layers.values()))
    name = None if dtype is None else _arrays.type_name(dtype, "dtype")
    output = _arrays.Output(first, name or (first.type if out is None else None), out)
    nodatas = _each_nodata(nodata, list(layers))
    seed = _seed(seed, source)

    def attempt(spare: _Spare, mask: _arrays.Array | None = None) -> tuple[Any, str | None]:
        marked = complaint = None
        for first_layer, (*inputs, target) in _stacks(list(layers.values()), output.array):
            marked, complaint = _core.apply(
                (device, threads, output.stream(), memory, verify, progress),
                [
                    (key, layer.handle(), layer.mask, value)
                    for key, layer, value in zip(layers, inputs, nodatas, strict=True)
                ],
                target.handle(),
                source,
                _windows.radii(radius),
                border,
                (steps, first_step, first_layer),
                seed,
                list((params or {}).items()),
                (missing, dtype is not None, result_nodata),
                (spare, mask and mask.handle()),
            )
            if complaint:
                break
        return marked, complaint

    # The chunks of a lazy result must agree on a NoData before any cell is seen, and so must the
    # empty sample that stands for them. Other results get a mask or a NoData once they need it.
    is_lazy = bool(first.spans) or (first.spans is not None and 0 in first.shape)
    states_missing = is_lazy and (
        any(value is not None for value in nodatas) or any(x.is_masked for x in layers.values())
    )
    marked, complaint = attempt(_Spare.IF_SPREADING if states_missing else _Spare.NEVER)
    mask = None
    if complaint and not is_lazy and (out is None or np.ma.isMaskedArray(out)):
        if first.spans is None and isinstance(output.array.data, np.ndarray) and steps <= 1:
            mask = output.array.empty("bool")
            marked, complaint = attempt(_Spare.NEVER, mask)
        elif output.array.type != "bool":
            marked, complaint = attempt(_Spare.ALWAYS)
    if complaint:
        raise ValueError(complaint)
    return output.finish(marked, mask and mask.data)
