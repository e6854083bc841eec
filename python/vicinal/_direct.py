"""The direct route of short calls, on which the extension reads a function's arguments itself."""

import functools
import inspect
import sys
from collections.abc import Callable
from typing import Any, NamedTuple, ParamSpec, Self, TypeVar

import numpy as np

from vicinal import _arrays, _core, _windows

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

_PREPARED = frozenset(("cell_size", "classes", "latitude"))  # by the package


class Library(NamedTuple):
    """How the results of one class of arrays are made. The functions are those of `Array`."""

    flags: int
    make: Callable[[int, tuple[int, ...], str], object]
    finish: Callable[[int, Any, Any, int, Any], Any]
    get_device: Callable[[], int] | None = None
    get_stream: Callable[[int], Any] | None = None


class Route(NamedTuple):
    """What the extension must know of a function."""

    operation: str
    positional: tuple[str, ...]
    keywords: tuple[str, ...]
    libraries: dict[type, Library]
    window_class: type
    otherwise: Callable[..., Any]  # takes the calls that the extension declines


class Function(_core.Direct):
    """A function that starts in the extension, which spares a short call a Python frame."""

    __qualname__: str

    def __get__(self, instance: object, owner: type | None = None) -> Self:
        """This makes `inspect` and `help` take it for a function."""
        return self

    def __reduce__(self) -> str:
        return self.__qualname__

    def __repr__(self) -> str:
        return f"<function {self.__qualname__}>"


_HOST = _arrays.Array(np.empty(0), "a")
_libraries: dict[type, Library] = {np.ndarray: Library(_HOST.flags, _HOST.make, _HOST.finish)}


def _add_cupy(cupy: Any) -> None:
    def make(_: int, shape: tuple[int, ...], dtype: str) -> object:
        return cupy.ndarray(shape, dtype)

    def finish(index: int, cells: Any, *stated: Any) -> Any:
        return _arrays.take(cells).finish(index, cells, *stated)

    cuda = cupy.cuda
    if _core.know_cupy(cupy.ndarray, cuda.MemoryPointer, tuple(map(np.dtype, _core.types))):
        _libraries[cupy.ndarray] = Library(
            0, make, finish, cuda.runtime.getDevice, cuda.get_current_stream
        )


def route(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Try the direct route before the function's body. The operation has the function's name."""
    parameters = inspect.signature(function).parameters.values()
    positional = tuple(p.name for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD)
    keywords = tuple({p.name for p in parameters if p.kind is p.KEYWORD_ONLY} - _PREPARED)

    def otherwise(*arguments: _Arguments.args, **given: _Arguments.kwargs) -> _Result:
        cupy = sys.modules.get("cupy")
        if len(_libraries) == 1 and arguments and type(arguments[0]) is getattr(cupy, "ndarray", 0):
            _add_cupy(cupy)
        return function(*arguments, **given)

    known = Route(function.__name__, positional, keywords, _libraries, _windows.Window, otherwise)
    return functools.wraps(function)(Function(known))
