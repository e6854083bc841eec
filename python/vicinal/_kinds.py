"""Lifting an operation on arrays in memory to the other kinds of input, and to what they state."""

import functools
import inspect
import sys
from collections.abc import Callable, Mapping
from typing import Any, ParamSpec, TypeVar

from vicinal import _arrays, _dask, _foreign, _missing, _pieces, _plans, _xarray
from vicinal._call import Call

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")
_Planner = Callable[[Any, _plans.Arguments], _plans.Plan]

# The types seen so far, since a short call must stay short. An operation takes arrays of the second
# set as they are, unless they carry a NoData.
_plain_types: set[type] = set()
_carrier_types: set[type] = set()


# Neither library is imported here: one that is not loaded has made no array.
def _is_dask(value: Any) -> bool:
    return isinstance(value, getattr(sys.modules.get("dask.array"), "Array", ()))


def _is_labeled(value: Any) -> bool:
    return isinstance(value, getattr(sys.modules.get("xarray"), "DataArray", ()))


def _is_plain(value: Any, takes_many: bool) -> bool:
    if type(value) not in _carrier_types:
        if isinstance(value, Mapping):
            return not takes_many or (
                len({type(item) for item in value.values()}) < 2
                and all(_is_plain(item, False) for item in value.values())
            )
        if _is_dask(value) or _is_labeled(value):
            return False
        if _foreign.is_standard(value):
            return not _foreign.is_foreign(value) and _missing.carried(value) is None
        (_carrier_types if _missing.can_carry(value) else _plain_types).add(type(value))
    return _missing.carried(value) is None


def lift(
    planner: _Planner, takes_many: bool = False, zero_is_empty: bool = False
) -> Callable[[Callable[_Parameters, _Result]], Callable[_Parameters, _Result]]:
    """Let an operation, whose first argument is its input, take those kinds too.

    With `takes_many`, that argument may be a dict of inputs. With `zero_is_empty`, a NoData of 0 is
    not merged with another, since it means something else.
    """

    def decorate(operation: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
        signature = inspect.signature(operation)
        name = next(iter(signature.parameters))

        @functools.wraps(operation)
        def lifted(*arguments: _Parameters.args, **keywords: _Parameters.kwargs) -> Any:
            value = arguments[0] if arguments else keywords.get(name)
            is_plain = type(value) in _plain_types or _is_plain(value, takes_many)
            if is_plain and not (keywords and isinstance(keywords.get("nodata"), str | dict)):
                return operation(*arguments, **keywords)
            bound = signature.bind(*arguments, **keywords)
            bound.apply_defaults()
            given = dict(bound.arguments)
            del given[name]
            names = tuple(value) if takes_many and isinstance(value, Mapping) else None
            inputs = [value] if names is None else [value[key] for key in names]  # type: ignore[index]
            return _run(Call(lifted, names, given), planner, name, inputs, zero_is_empty)

        return lifted

    return decorate


def _is_color(image: Any, given: _plans.Arguments) -> bool:
    axis = given.get("channel_axis")
    return isinstance(axis, int) and -image.ndim <= axis < image.ndim and image.shape[axis] >= 3


def _differ(stated: Any, added: Any) -> bool:
    are_numbers = all(_missing.needs_stating(x) and not isinstance(x, str) for x in (stated, added))
    return are_numbers and stated != added


def _settle_nodata(call: Call, inputs: list[Any], arrays: list[Any], spares_zero: bool) -> None:
    """Give each array one NoData, from what its input states and the call's `nodata`."""
    given = call.arguments["nodata"]
    settled = dict(given) if isinstance(given, Mapping) else {}
    for index, (name, item) in enumerate(zip(call.names or [None], inputs, strict=True)):
        stated = _xarray.nodata(item) if _is_labeled(item) else None
        stated = _missing.carried(arrays[index]) if stated is None else stated
        added = given.get(name) if isinstance(given, Mapping) else given
        if spares_zero and None not in (stated, added) and 0 in (stated, added):
            stated, added = None, added or stated
        if _differ(stated, added) and _is_color(item, call.arguments):
            raise ValueError(
                f"a color image takes one NoData, and this one states {stated}: leave nodata out"
            )
        arrays[index], settled[name] = _missing.combine(arrays[index], stated, added)
    if call.names is None and len(settled) > 1:
        raise ValueError(f"nodata names {next(iter(settled))!r}, which is not an input")
    call.arguments["nodata"] = settled[None] if call.names is None else settled


def _run_at_once(call: Call, arrays: list[Any], marks: bool) -> Any:
    """With `marks`, each result comes with its NoData. The work joins the first input's stream."""
    taken = [_arrays.take_any(array, "a") for array in arrays if _arrays.is_on_gpu(array)]
    for other in taken[1:]:
        taken[0].follow(other)
    inner = call._replace(operation=inspect.unwrap(call.operation))
    result = inner([_pieces.Piece(array) for array in arrays] if marks else arrays)
    for other in taken[1:]:
        other.follow(taken[0])
    return result


def _run(call: Call, planner: _Planner, name: str, inputs: list[Any], zero_is_empty: bool) -> Any:
    given = call.arguments
    like = next((item for item in inputs if _is_labeled(item)), None)
    arrays = [item.data if _is_labeled(item) else item for item in inputs]
    lazy = next((array for array in arrays if _is_dask(array)), None)
    if lazy is not None:
        _dask.check(arrays, call.names or (name,), given)
    if like is not None:
        _xarray.number_axes(like, given)
    shaped = like if like is not None else lazy
    plan = None if shaped is None else planner(shaped, given)
    if "nodata" in given:
        _settle_nodata(call, inputs, arrays, zero_is_empty and given["missing_as"] is None)

    if plan is not None and plan.sample is None:
        arrays, like, lazy = arrays if lazy is None else [arrays[0].compute()], None, None
    if given.get("out") is not None:
        like = None
    call = call._replace(is_labeled=like is not None)
    if plan is not None and lazy is not None:
        result = _dask.run(call, plan, arrays, lazy)
    elif any(map(_foreign.is_foreign, arrays)):
        result = _foreign.run(functools.partial(_run_at_once, call), arrays)
    elif like is not None:
        result = _run_at_once(call, arrays, True)
    else:
        return _run_at_once(call, arrays, False)
    if plan is None or like is None:
        return _pieces.unmarked(result)
    return _pieces.pack(result, _xarray.label(like, plan, _pieces.unpack(result)))
