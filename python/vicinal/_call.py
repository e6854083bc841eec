"""One call of the library, on arrays in memory."""

import inspect
import operator
import secrets
import warnings
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from vicinal import _arrays, _core
from vicinal._arrays import FINISHES_ALL, KEEPS_PLAN, TAKES_MASKS
from vicinal._pieces import Marked

# A function's arguments by name. The library takes those that are options of the operation.
Arguments: TypeAlias = dict[str, Any]

NEEDS_SYSTEM = 1  # of a plan
_WANTS_TABLES = 256  # a flag: the optional ones too

_BY_AXES = ("centroid", "bbox")  # of a table's columns

READS_LINES = {name for name, (reads_lines, _) in _core.operations.items() if reads_lines}


class DataWarning(RuntimeWarning):
    """Something about the data, or about how it was read or written, that deserves a look."""

    __module__ = "vicinal"


def warn(messages: Iterable[str], given: Arguments | None) -> None:
    """Give warnings that point at the caller of the package, but none that it was `told` before."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__package__") == "vicinal":
        frame, level = frame.f_back, level + 1
    for message in messages:
        if not given or message not in given.get("told", ()):
            warnings.warn(message, DataWarning, stacklevel=level)


class Plan(NamedTuple):
    """What a call will read and write. vicinal/call.h explains the fields."""

    need: int
    results: tuple[tuple[str | None, float | None, int], ...]  # type, NoData, likeness
    shape: tuple[int, ...]
    steps: tuple[int, ...]
    reach: tuple[int, ...]
    wraps: tuple[bool, ...]
    is_whole: tuple[bool, ...]
    pixel: float
    origin: tuple[float, float]
    is_geodesic: bool
    warnings: tuple[str, ...]
    y_axis: int
    x_axis: int
    slab_axis: int
    slab_steps: int


def describe(
    operation: str, given: Arguments, sources: list[_arrays.Array], flags: int = 0
) -> Plan:
    """Check a call and plan it, without reading a cell. With flags, it is for work in pieces."""
    inputs = [source.grid() for source in sources]
    given = given | {"state": b""} if flags else given
    return Plan(*_core.describe(operation, given, 0, inputs, flags))


def survey(operation: str, given: Arguments, sources: list[_arrays.Array]) -> bytes:
    """The state that one piece of the input gives."""
    inputs, stream = [source.grid() for source in sources], sources[0].stream()
    return _core.survey(operation, given | {"state": b""}, stream, inputs, KEEPS_PLAN)


def take_step(operation: str, given: Arguments, sources: list[_arrays.Array]) -> None:
    """Take the step that the argument `slabs` names."""
    inputs, stream = [source.grid() for source in sources], sources[0].stream()
    _core.slab_step(operation, given, stream, inputs, KEEPS_PLAN)


def columns(table: dict[str, tuple[str, int, bytearray]]) -> dict[str, Any]:
    """A table of the library's as NumPy arrays. Those that are by axes have a column for each."""
    return {
        name: np.frombuffer(cells, dtype).reshape((-1, width) if name in _BY_AXES else -1)
        for name, (dtype, width, cells) in table.items()
    }


def compute(operation: str, given: Arguments, sources: list[_arrays.Array]) -> list[Any]:
    """The results: grids of the first source's kind or else in `out`, and the columns of tables."""
    if len(sources) != 1 or given.get("out") is not None or sources[0].is_masked:
        return compute_any(operation, given, sources)
    source = sources[0]
    if operation in READS_LINES and not source.spans:
        source.result_order = source.order()
    stream, inputs = source.stream(), [source.grid()]
    return _core.compute(
        operation, given, stream, inputs, source.flags, None, source.make, source.finish
    )


def compute_any(
    operation: str, given: Arguments, sources: list[_arrays.Array], wants_tables: bool = False
) -> list[Any]:
    """The same for the calls that take more preparing, which a short one must be spared."""
    source = sources[0] if sources else _arrays.take([])
    if source.is_masked and isinstance(given.get("nodata"), str):
        source = sources[0] = source.unmasked()
    if operation in READS_LINES and not source.spans:
        source.result_order = source.order()
    maker: _arrays.Array | _arrays.Outs = source
    stream, flags, dtype = source.stream(), source.flags, None
    if given.get("out") is not None:
        maker = _arrays.Outs(given["out"], source, operation == "gradient", given.get("updates"))
        stream, dtype = stream if source.on_gpu else maker.first.stream(), maker.first.type
        flags = FINISHES_ALL | (TAKES_MASKS if maker.is_masked else KEEPS_PLAN)
    for other in sources[1:]:
        source.follow(other)
    inputs, flags = [each.grid() for each in sources], flags | _WANTS_TABLES * wants_tables
    results = _core.compute(
        operation, given, stream, inputs, flags, dtype, maker.make, maker.finish
    )
    for other in sources[1:]:
        other.follow(source)
    return results


Work: TypeAlias = Callable[[str, Arguments, list[_arrays.Array]], list[Any]]


def cells_of(result: Any) -> Any:
    """A result without the NoData that a piece's comes with."""
    return result.cells if isinstance(result, Marked) else result


def whole_number(value: int, argument: str) -> int:
    """An integer, or an error that names the argument."""
    try:
        return operator.index(value)
    except TypeError:
        raise TypeError(f"{argument} must be an integer, not {value!r}") from None


def settled_seed(seed: int | None) -> int:
    """None draws a fresh one, once, so that all chunks share it."""
    return secrets.randbits(64) if seed is None else seed
