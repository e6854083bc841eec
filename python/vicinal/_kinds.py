"""Running an operation on any kind of input: arrays, DataArrays, Dask arrays and paths."""

import functools
import operator
import os
import sys
from collections.abc import Callable
from typing import Any

from vicinal import (
    _arrays,
    _call,
    _dask,
    _facts,
    _files,
    _foreign,
    _missing,
    _slabs,
    _tasks,
    _values,
    _xarray,
)
from vicinal._pieces import Marked, Piece

_first = operator.itemgetter(0)


# xarray is not imported here: if it is not loaded, it has made no array.
def _is_labeled(value: Any) -> bool:
    return isinstance(value, getattr(sys.modules.get("xarray"), "DataArray", ()))


def is_path(value: Any) -> bool:
    """Whether an input or `out` names a file."""
    return isinstance(value, str | os.PathLike)


def check_no_files(operation: str, given: _call.Arguments) -> None:
    """Refuse what only a call on files can take."""
    for name in given.get("files", ()):
        raise TypeError(f"{operation}() got an unexpected keyword argument {name!r}")
    if is_path(given.get("out")):
        raise TypeError("out may be a path only if the input is one")


def run(
    operation: str,
    argument: str,
    given: _call.Arguments,
    work: _call.Work = _call.compute,
    pack: Callable[[list[Any]], Any] = _first,
) -> Any:
    """Run an operation on the input that is among the arguments, or on a list of several.

    `work` does so for arrays in memory, and `pack` makes the function's result of what that gives.
    """
    value = given.pop(argument)
    kind = _arrays.KINDS.get(type(value))
    if kind and not given["files"]:
        try:
            source = kind(value, argument)
        except TypeError:
            pass  # it may be float16
        else:
            if source.type[0] != "c":
                return pack(work(operation, given, [source]))
    inputs = value if given.get("names") else [value]
    if any(map(is_path, inputs)):
        return _files.run(operation, inputs, given)
    given["unscaled"] = given["files"].pop("unscaled", False)
    check_no_files(operation, given)
    inputs = list(map(_arrays.widened, inputs))
    names = given.get("names") or (argument,)
    return pack(_run(_tasks.Call(operation, names, given, work), inputs))


def _piece(value: Any, unscaled: bool) -> Piece:
    if not _is_labeled(value):
        return Piece(value, _missing.carried(value))
    stated = _values.nodata(value)
    stated = _missing.carried(value.data) if stated is None else stated
    return Piece(value.data, stated, facts=_facts.Facts.of(value, unscaled))


def _run_whole(call: _tasks.Call, pieces: list[Piece]) -> list[Any]:
    if any(_foreign.is_foreign(piece.cells) for piece in pieces):
        return _foreign.run(call.run, pieces)
    return call.run(pieces)


def _run(call: _tasks.Call, inputs: list[Any]) -> list[Any]:
    given = call.given
    inputs = [_xarray.with_own_sign(item) if _is_labeled(item) else item for item in inputs]
    like = next((item for item in inputs if _is_labeled(item)), None)
    unscaled = given.pop("unscaled")
    inputs = [
        _xarray.pair(item, like, name) if _is_labeled(item) and item is not like else item
        for item, name in zip(inputs, call.names, strict=True)
    ]
    pieces = [_piece(item, unscaled) for item in inputs]
    lazy = next((piece.cells for piece in pieces if _dask.is_lazy(piece.cells)), None)
    if lazy is None and like is None:
        if not any(map(_foreign.is_foreign, inputs)):
            return call.run(inputs)
        return [_call.cells_of(result) for result in _run_whole(call, pieces)]
    if lazy is not None:
        _dask.check([piece.cells for piece in pieces], call.names, given)
    if like is not None:
        _xarray.number_axes(like, given)
        if pieces[0].facts is None:
            pieces[0] = pieces[0]._replace(
                facts=_facts.Facts.of(like, False)._replace(values=_values.Values())
            )
    describe = functools.partial(call.describe, is_lazy=lazy is not None)
    plan = describe(pieces)
    if plan.need == _call.NEEDS_SYSTEM:
        pieces[0] = pieces[0]._replace(facts=pieces[0].facts.with_system(like))
        plan = describe(pieces)
    has_grids = plan.results[0][0] is not None
    results: list[Marked]
    if lazy is not None and _slabs.is_cut(plan, lazy):
        results = _slabs.run(call, plan, pieces, lazy)
    elif lazy is not None and has_grids:
        results = _dask.run(call, plan, pieces, lazy)
    else:
        known = [
            p._replace(cells=p.cells.compute()) if _dask.is_lazy(p.cells) else p for p in pieces
        ]
        results = _run_whole(call, known)
    if like is None or not has_grids or given.get("out") is not None:
        return [_call.cells_of(result) for result in results]
    return _xarray.label(like, plan, given, results, unscaled)
