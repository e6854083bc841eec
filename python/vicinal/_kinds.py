"""Lifting an operation on arrays in memory to Dask arrays and DataArrays."""

import functools
import inspect
import sys
from collections.abc import Callable, Mapping
from typing import Any, ParamSpec, TypeVar

from vicinal import _dask, _pieces, _plans, _xarray
from vicinal._call import Call

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")
_Planner = Callable[[Any, _plans.Arguments], _plans.Plan]


_plain_types: set[type] = set()  # those seen so far, since a short call must stay short


# Neither library is imported here: one that is not loaded has made no array.
def _is_dask(value: Any) -> bool:
    return isinstance(value, getattr(sys.modules.get("dask.array"), "Array", ()))


def _is_labeled(value: Any) -> bool:
    return isinstance(value, getattr(sys.modules.get("xarray"), "DataArray", ()))


def _is_plain(value: Any, takes_many: bool) -> bool:
    if isinstance(value, Mapping):
        return not takes_many or all(_is_plain(item, False) for item in value.values())
    if _is_dask(value) or _is_labeled(value):
        return False
    _plain_types.add(type(value))
    return True


def lift(
    planner: _Planner, takes_many: bool = False
) -> Callable[[Callable[_Parameters, _Result]], Callable[_Parameters, _Result]]:
    """Let an operation, whose first argument is its input, take those kinds too.

    With `takes_many`, that argument may be a dict of inputs.
    """

    def decorate(operation: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
        signature = inspect.signature(operation)
        name = next(iter(signature.parameters))

        @functools.wraps(operation)
        def lifted(*arguments: _Parameters.args, **keywords: _Parameters.kwargs) -> Any:
            value = arguments[0] if arguments else keywords.get(name)
            if type(value) in _plain_types or _is_plain(value, takes_many):
                return operation(*arguments, **keywords)
            bound = signature.bind(*arguments, **keywords)
            bound.apply_defaults()
            given = dict(bound.arguments)
            del given[name]
            return _run(lifted, planner, name, value, given)

        return lifted

    return decorate


def _run(
    operation: Callable[..., Any], planner: _Planner, name: str, value: Any, given: _plans.Arguments
) -> Any:
    names = tuple(value) if isinstance(value, Mapping) else None
    inputs = [value] if names is None else [value[key] for key in names]
    labeled = [item if _is_labeled(item) else None for item in inputs]
    like = next((item for item in labeled if item is not None), None)
    arrays = [item.data if _is_labeled(item) else item for item in inputs]
    lazy = next((array for array in arrays if _is_dask(array)), None)
    if lazy is not None:
        _dask.check(arrays, names or (name,), given)
    if like is not None:
        _xarray.number_axes(like, given)
    plan = planner(lazy if like is None else like, given)
    call = Call(operation, names, given)
    if like is not None:
        arrays = _xarray.pass_nodata(call, plan, labeled, arrays)

    if plan.sample is None:
        return call(arrays if lazy is None else [lazy.compute()])
    if lazy is not None:
        result = _dask.run(call, plan, arrays, lazy)
    else:
        result = call([_pieces.Piece(array) for array in arrays] if plan.reach else arrays)
    if given.get("out") is not None:
        return result
    parts = _pieces.unpack(result)
    return _pieces.pack(
        result, [part.cells for part in parts] if like is None else _xarray.label(like, plan, parts)
    )
