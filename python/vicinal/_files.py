"""Calls from file to file, which libvicinal_io streams as it does for the command."""

import contextlib
import ctypes
import functools
import importlib
import inspect
import json
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np

from vicinal import _call, _core

_NOTE, _WARNING, _JSON = 1, 2, 5  # kinds of news
_SETTINGS = ("device", "threads", "memory", "verify", "progress")


def _offer_gdal(library: ctypes.CDLL) -> None:
    """Rasterio's wheels hold a GDAL, which knows where its data is once rasterio is imported."""
    with contextlib.suppress(ImportError):
        package = Path(importlib.import_module("rasterio").__path__[0])
        for path in package.with_name("rasterio.libs").glob("libgdal*"):
            library.vicinal_io_offer_gdal(os.fsencode(path))


@functools.cache
def _entry_point() -> int:
    try:
        library = ctypes.CDLL(str(Path(_core.__file__).with_name("libvicinal_io.so")))
    except OSError as error:
        raise _core.Error(f"paths need the file layer, which cannot be loaded: {error}") from None
    library.vicinal_io_formats.restype = ctypes.c_char_p
    if b"GDAL" not in library.vicinal_io_formats():
        _offer_gdal(library)
    return ctypes.cast(library.vicinal_run_job, ctypes.c_void_p).value or 0


def _spell(name: str, value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _spell(key, item) for key, item in value.items()}
    if name == "dtype" and not isinstance(value, str):
        return np.dtype(value).name
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _options(operation: str, given: _call.Arguments) -> _call.Arguments:
    """A job refuses an option that has no effect, so it gets none that was left at its default."""
    parameters = inspect.signature(getattr(sys.modules["vicinal"], operation)).parameters
    chosen = {
        name: "none" if name == "channel_axis" and value is None else value
        for name, value in given.items()
        if name not in parameters or value is not parameters[name].default or name == "seed"
    }
    if chosen.pop("callback", None):
        raise TypeError("callback needs an array: for a path, animate= records the run")
    known = {*_core.operations[operation][1], "channel_axis", "every"}
    options = {name: value for name, value in chosen.items() if name in known} | given["files"]
    return {name: _spell(name, value) for name, value in options.items() if value is not None}


def run(operation: str, paths: list[Any], given: _call.Arguments) -> dict[str, Any]:
    """Run a job, and give its summary. A rule's inputs after the first become its layers."""
    options = _options(operation, given)
    out = options.pop("out", given.get("out"))
    if not all(isinstance(path, str | os.PathLike) for path in (*paths, out)):
        raise TypeError("with a path for an input, out and all other inputs must be paths too")
    if names := given.get("names"):
        each = options.pop("layer_nodata", {})
        options |= {
            "name": names[0],
            "layer": dict(zip(names[1:], map(os.fspath, paths[1:]), strict=True)),
            "nodata": each.get(names[0]),
            "layer_nodata": {k: v for k, v in each.items() if k != names[0] and v is not None},
        }
    settings = {name: given[name] for name in _SETTINGS}
    source = os.fsencode(paths[0]) if paths else b""
    return summarize(run_job(operation, source, out, settings, options))


def run_job(
    operation: str,
    source: bytes,
    out: Any,
    settings: _call.Arguments,
    options: _call.Arguments,
    features: Any = None,
) -> list[tuple[int, str]]:
    """Give the job's news. `features` stand in place of a source."""
    path = os.fsencode(out)
    return _core.run_job(_entry_point(), operation, source, path, settings, options, features)


def summarize(news: list[tuple[int, str]]) -> dict[str, Any]:
    """Give a job's warnings, and return its summary."""
    _call.warn([text for kind, text in news if kind == _WARNING], {})
    summary: dict[str, Any] = json.loads(next(text for kind, text in news if kind == _JSON))
    return summary | {"notes": [text for kind, text in news if kind == _NOTE]}
