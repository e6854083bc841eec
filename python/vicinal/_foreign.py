"""GPU arrays of JAX, or of any other library that follows the array API standard.

They may be immutable, so the work is done on an array of CuPy or PyTorch that shares their memory,
or without those libraries on a copy on the host.
"""

import contextlib
import importlib
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from vicinal import _arrays, _missing
from vicinal._pieces import Marked, Piece


def is_standard(value: Any) -> bool:
    """Whether it is an array of such a library, wherever it lies."""
    return hasattr(value, "__array_namespace__") and not _arrays.is_known(value)


def is_foreign(value: Any) -> bool:
    """Whether it is one that lies on a GPU."""
    return is_standard(value) and _arrays.is_on_gpu(value)


def _go_between() -> Any:
    names = sorted(("cupy", "torch"), key=lambda name: sys.modules.get(name) is None)
    for name in names:
        with contextlib.suppress(ImportError):
            library = importlib.import_module(name)
            if library.cuda.is_available():
                return library
    return None


def _wait(borrowed: Any) -> None:
    """Let the work on an array end, since its own library may reuse the memory on any stream."""
    array = _arrays.take_any(borrowed, "a")
    if array.on_gpu and 0 not in array.shape:
        array.part((0,) * (len(array.shape) - 1) + (slice(1),)).on_host()


def _keeping_types(like: Any) -> Any:
    """By default JAX would narrow 64-bit results to 32 bits."""
    if not type(like).__module__.startswith("jax"):
        return contextlib.nullcontext()
    jax = sys.modules["jax"]
    return (jax if hasattr(jax, "enable_x64") else jax.experimental).enable_x64(True)


def _give_back(part: Marked, like: Any) -> Any:
    """A result as an array of the library of `like`, on its device."""
    library, cells = like.__array_namespace__(), part.cells
    with _keeping_types(like):
        if isinstance(cells, np.ndarray):
            result = library.asarray(np.ma.getdata(cells), device=like.device)
        else:
            result = library.from_dlpack(cells)
    if _missing.needs_stating(part.nodata):
        result.nodata = part.nodata
    return result


def run(work: Callable[[list[Piece]], list[Any]], pieces: list[Piece]) -> list[Any]:
    """The results of work on the pieces, in the first one's library."""
    library, like = _go_between(), pieces[0].cells
    borrow = np.asarray if library is None else library.from_dlpack
    borrowed = [
        piece._replace(cells=borrow(piece.cells)) if is_foreign(piece.cells) else piece
        for piece in pieces
    ]
    results = work(borrowed)
    _wait(borrowed[0].cells)
    return [
        part._replace(cells=_give_back(part, like))
        if isinstance(part, Marked) and is_foreign(like)
        else part
        for part in results
    ]
