"""Arrays of each library on their way into the extension, and results on their way out."""

import importlib
import math
import sys
from collections.abc import Callable
from typing import Any, Literal, TypeAlias

import numpy as np

from vicinal import _core, _missing
from vicinal._pieces import Marked, Piece, Span

Progress: TypeAlias = Callable[[float], object]
Order: TypeAlias = Literal["C", "F"]

_TYPES = _core.types
_TYPE_NAMES = {np.dtype(name).newbyteorder(order): name for name in _TYPES for order in ("<", ">")}
_RECYCLED_CELLS = 1 << 19  # and more; the memory of smaller results is left to NumPy
_NUMPY_CORE = "numpy.core" if np.__version__.startswith("1.") else "numpy._core"
_NUMPY_TABLE = importlib.import_module(f"{_NUMPY_CORE}._multiarray_umath")._ARRAY_API
# How the library is to treat results. Only NumPy has masks; pieces, and `out`, cannot change their
# type or their NoData; and some results need finishing although no cell is missing.
TAKES_MASKS, KEEPS_PLAN, FINISHES_ALL = 1, 2, 512

_DLPACK_HOSTS = (1, 3)  # plain and pinned host memory
_NO_SYNC = -1  # the work goes to the array's own stream, so the library need not order anything


def _bad_type(argument: str, dtype: Any) -> TypeError:
    return TypeError(f"{argument} must be bool, an integer, float32 or float64, not {dtype}")


def type_name(dtype: Any, argument: str) -> str:
    """The name of a NumPy or PyTorch type that Vicinal works with."""
    if type(dtype).__module__ == "torch":
        name = str(dtype).removeprefix("torch.")
    else:
        try:
            name = _TYPE_NAMES.get(np.dtype(dtype), "")
        except TypeError:
            name = ""
    if name not in _TYPES:
        raise _bad_type(argument, dtype)
    return name


class Array:
    """A NumPy array. The subclasses are the other kinds."""

    mask: Any = None
    on_gpu = False
    is_masked = False
    flags = TAKES_MASKS
    result_order: Order = "C"
    nodata: Any = None  # that it states
    facts: Any = None
    spans: tuple[Span, ...] | None = None  # of a piece

    def __init__(self, data: Any, argument: str) -> None:
        self.data = data
        self.shape: tuple[int, ...] = tuple(data.shape)
        self.type = _TYPE_NAMES.get(data.dtype) or type_name(data.dtype, argument)
        if not self.shape:
            raise ValueError(f"{argument} must have at least one axis")

    def handle(self) -> object:
        """The cells as the extension takes them."""
        return self.data

    def grid(self) -> object:
        """The same with all that is known of them."""
        mask = self.mask
        if mask is not None and type(mask) is not np.ndarray:
            mask = type(self)(mask, "mask").handle()
        region = None
        if self.spans and any(
            n != span.whole for n, span in zip(self.shape, self.spans, strict=True)
        ):
            region = tuple(zip(*self.spans, strict=True))[:2]
        return (self.handle(), mask, region, self.nodata, self.facts)

    def make(self, index: int, shape: tuple[int, ...], dtype: str) -> object:
        """A new result of that whole shape, or the part of one that belongs to this piece."""
        if self.spans:
            cuts = [span.cut(side) for span, side in zip(self.spans, shape, strict=True)]
            origins, sides = zip(*cuts, strict=True)
            made = self.empty(dtype, sides)
            return made.data, (made.handle(), None, None if sides == shape else (origins, shape))
        if type(self) is Array and math.prod(shape) < _RECYCLED_CELLS:
            return np.empty(shape, dtype, self.result_order)
        made = self.empty(dtype, shape, self.result_order)
        return made.data, made.handle()

    def finish(self, _: int, cells: Any, nodata: Any, may_be_missing: int, mask: Any) -> Any:
        """The result as the caller gets it, which for a piece comes with its NoData."""
        if self.facts is not None:
            cells = cells if self.is_masked else self.result(cells, nodata, None)
        elif may_be_missing or self.is_masked:
            cells = self.result(cells, nodata, mask)
        return cells if self.spans is None else Marked(cells, nodata)

    def stream(self) -> int:
        """The current CUDA stream of the array's library."""
        return 0

    def follow(self, other: "Array") -> None:
        """Make later work on this array's stream wait for what is queued on the other's."""
        if self.on_gpu and self.place() == other.place() and self.stream() != other.stream():
            _core.follow_stream(self.place() - 1, self.stream(), other.stream())

    def empty(
        self, dtype: str, shape: tuple[int, ...] | None = None, order: Order = "C"
    ) -> "Array":
        """A new array of the same kind, in the same place; by default of the same shape."""
        shape = shape or self.shape
        if math.prod(shape) < _RECYCLED_CELLS:
            return Array(np.empty(shape, dtype, order), "out")
        usual = _core.swap_allocator(_NUMPY_TABLE, None)
        try:
            return Array(np.empty(shape, dtype, order), "out")
        finally:
            _core.swap_allocator(_NUMPY_TABLE, usual)

    def adopt(self, data: Any) -> Any:
        """A NumPy array's cells as an array of the same kind, in the same place."""
        return data

    def on_host(self) -> Any:
        """The cells as a NumPy array, which is a copy only if they lie on a GPU."""
        return self.data

    def place(self) -> int:
        """0 for the host, or 1 more than the number of its GPU."""
        return 0

    def address(self) -> int:
        """Of the first cell."""
        return int(self.data.ctypes.data)

    def is_dense(self) -> bool:
        """Whether the cells follow one another in C's order, aligned and in native byte order."""
        flags = self.data.flags
        return bool(
            flags.c_contiguous and getattr(flags, "aligned", True) and not self.is_swapped()
        )

    def dense(self, dtype: str, shape: tuple[int, ...]) -> "Array":
        """The cells so, in that type and shape; a copy only if it must be."""
        if self.type == dtype and self.is_dense() and type(self) is not _Masked:
            return self if shape == self.shape else type(self)(self.data.reshape(shape), "a")
        copied = self.empty(dtype, shape)
        copied.data[...] = self.data.reshape(shape)
        return copied

    def copy(self) -> Any:
        """The cells in a new array of the same kind."""
        copied = self.empty(self.type).data
        copied[...] = self.data
        return copied

    def order(self) -> Order:
        """Fortran's for a transposed array of up to three axes."""
        return "F" if len(self.shape) <= 3 and self.data.flags.f_contiguous else "C"

    def is_swapped(self) -> bool:
        """Whether the cells are in the other byte order."""
        return not getattr(self.data.dtype, "isnative", True)

    def like(self, data: Any) -> "Array":
        """Other cells of the same kind, of which the same is stated. They have no mask."""
        made = type(self)(data, "a")
        made.nodata, made.facts, made.spans = self.nodata, self.facts, self.spans
        made.flags = self.flags
        return made

    def unmasked(self) -> "Array":
        """The same cells as a plain array, whose results are plain too."""
        made = Array(self.data, "a")
        made.facts, made.spans, made.flags = self.facts, self.spans, self.flags
        return made

    def part(self, index: tuple[Any, ...]) -> "Array":
        """A view of some of the array."""
        part = self.like(self.data[index])
        part.mask = None if self.mask is None else self.mask[index]
        return part

    def is_writable_in_place(self) -> bool:
        """Whether the extension's results land in this very array."""
        return not self.is_swapped()

    def result(self, data: Any, nodata: float | None, mask: Any) -> Any:
        """A new result, which states its missing cells: `mask`, or else those equal to `nodata`."""
        return data if mask is None else _masked(data, nodata, mask)

    def receive(self, written: "Array", nodata: float | None, mask: Any) -> None:
        """As the caller's `out`, take over a result, which may lie in this array already."""
        if written is not self:
            self.data[...] = written.data


def _masked(data: Any, nodata: float | None, mask: Any) -> Any:
    mask = _missing.holes(data, nodata) if mask is None else mask
    return np.ma.MaskedArray(data, mask, fill_value=nodata)


class _Masked(Array):
    is_masked = True
    flags = TAKES_MASKS | FINISHES_ALL

    def __init__(self, data: Any, argument: str) -> None:
        super().__init__(np.ma.getdata(data), argument)
        self._given = data
        if np.ma.getmask(data) is not np.ma.nomask:
            self.mask = np.ma.getmask(data)

    def result(self, data: Any, nodata: float | None, mask: Any) -> Any:
        return _masked(data, nodata, mask)

    def receive(self, written: Array, nodata: float | None, mask: Any) -> None:
        super().receive(written, nodata, mask)
        self._given.mask = _missing.holes(self.data, nodata) if mask is None else mask


class _CuPy(Array):
    on_gpu = True
    flags = 0

    def __init__(self, data: Any, argument: str) -> None:
        super().__init__(data, argument)
        self._device: int = data.data.device_id
        self.nodata = getattr(data, "nodata", None)

    def _on_device(self, function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        """Switching to the device that is current already costs as much as a short kernel."""
        if self._device == sys.modules["cupy"].cuda.runtime.getDevice():
            return function(*arguments, **keywords)
        with self.data.device:
            return function(*arguments, **keywords)

    def handle(self) -> object:
        if self._device == sys.modules["cupy"].cuda.runtime.getDevice():
            return self.data.__dlpack__(stream=_NO_SYNC)
        with self.data.device:
            return self.data.__dlpack__(stream=_NO_SYNC)

    def make(self, index: int, shape: tuple[int, ...], dtype: str) -> object:
        cupy = sys.modules["cupy"]
        if self.spans or self._device != cupy.cuda.runtime.getDevice():
            return super().make(index, shape, dtype)
        made = cupy.ndarray(shape, dtype, None, None, self.result_order)
        return made, made.__dlpack__(stream=_NO_SYNC)

    def adopt(self, data: Any) -> Any:
        return self._on_device(sys.modules["cupy"].asarray, data)

    def on_host(self) -> Any:
        return self.data.get()

    def place(self) -> int:
        return self._device + 1

    def address(self) -> int:
        return int(self.data.data.ptr)

    def stream(self) -> int:
        return int(sys.modules["cupy"].cuda.get_current_stream(self._device).ptr)

    def empty(self, dtype: str, shape: tuple[int, ...] | None = None, order: Order = "C") -> Array:
        create = sys.modules["cupy"].ndarray
        return _CuPy(self._on_device(create, shape or self.shape, dtype, None, None, order), "out")

    def result(self, data: Any, nodata: float | None, mask: Any) -> Any:
        if _missing.needs_stating(nodata):
            data = data.view(type=_missing.cupy_class())
            data.nodata = nodata
        return data

    def receive(self, written: Array, nodata: float | None, mask: Any) -> None:
        if written is not self:
            self._on_device(self.data.__setitem__, ..., written.data)
        _restate(self.data, nodata)


class _Torch(Array):
    flags = 0

    def __init__(self, data: Any, argument: str) -> None:
        is_plain = not (data.requires_grad or data.is_neg() or data.is_conj())
        super().__init__(data if is_plain else data.detach().resolve_conj().resolve_neg(), argument)
        self._given = data
        self.on_gpu = data.is_cuda
        self.nodata = _missing.carried(data)
        if not (data.is_cuda or data.is_cpu) or data.is_sparse:
            raise TypeError(f"{argument} must be a dense tensor on the CPU or a CUDA GPU")

    def handle(self) -> object:
        return sys.modules["torch"].to_dlpack(self.data) if self.on_gpu else self.data.numpy()

    def stream(self) -> int:
        if not self.on_gpu:
            return 0
        torch, device = sys.modules["torch"], self.data.get_device()
        quick = getattr(torch._C, "_cuda_getCurrentRawStream", None)  # private, but far quicker
        return int(quick(device) if quick else torch.cuda.current_stream(device).cuda_stream)

    def empty(self, dtype: str, shape: tuple[int, ...] | None = None, order: Order = "C") -> Array:
        dtype = getattr(sys.modules["torch"], dtype)
        shape = shape or self.shape
        if order == "F":
            return _Torch(self.data.new_empty(shape[::-1], dtype=dtype).T, "out")
        return _Torch(self.data.new_empty(shape, dtype=dtype), "out")

    def adopt(self, data: Any) -> Any:
        return sys.modules["torch"].from_numpy(data).to(self.data.device)

    def on_host(self) -> Any:
        return self.data.cpu().numpy()

    def place(self) -> int:
        return int(self.data.get_device()) + 1

    def address(self) -> int:
        return int(self.data.data_ptr())

    def is_dense(self) -> bool:
        return bool(self.data.is_contiguous())

    def order(self) -> Order:
        return "F" if len(self.shape) == 2 and self.data.stride(0) == 1 else "C"

    def is_writable_in_place(self) -> bool:
        if self._given.requires_grad and sys.modules["torch"].is_grad_enabled():
            raise ValueError("out requires a gradient, which Vicinal cannot give: detach it")
        return not (self._given.is_neg() or self._given.is_conj())

    def result(self, data: Any, nodata: float | None, mask: Any) -> Any:
        _restate(data, nodata)
        return data

    def receive(self, written: Array, nodata: float | None, mask: Any) -> None:
        if written is not self:
            self._given.copy_(written.data)
        elif not self._given.is_inference():
            # So that autograd refuses a gradient that needs the values which are now gone.
            sys.modules["torch"].autograd.graph.increment_version(self._given)
        _restate(self._given, nodata)


def _restate(data: Any, nodata: float | None) -> None:
    """Set the attribute `nodata`, or clear an earlier result's, if the array takes one."""
    if _missing.needs_stating(nodata) and _missing.can_carry(data):
        data.nodata = nodata
    elif _missing.carried(data) is not None:
        data.nodata = None


# The types that have been seen and need no preparing, since a short call must stay short.
KINDS: dict[type, type[Array]] = {np.ndarray: Array}


def _kind_of(value: Any) -> type[Array] | None:
    if isinstance(value, np.ndarray):
        return _Masked if isinstance(value, np.ma.MaskedArray) else Array
    for library, name, kind in (("cupy", "ndarray", _CuPy), ("torch", "Tensor", _Torch)):
        if isinstance(value, getattr(sys.modules.get(library), name, ())):
            KINDS[type(value)] = kind
            return kind
    return None


def is_known(value: Any) -> bool:
    """Whether it is an array of NumPy, CuPy or PyTorch."""
    return _kind_of(value) is not None


def widened(value: Any) -> Any:
    """An array of any library, with float32 in place of float16 or bfloat16."""
    dtype = getattr(value, "dtype", "")
    if not str(getattr(dtype, "name", dtype)).endswith("float16"):
        return value
    wide = value.astype("float32") if hasattr(value, "astype") else value.float()
    if hasattr(value, "encoding"):
        wide.encoding = value.encoding
    elif (nodata := _missing.carried(value)) is not None and _missing.can_carry(wide):
        wide.nodata = float(np.float16(nodata)) if "bfloat" not in str(dtype) else nodata
    return wide


def is_on_gpu(value: Any) -> bool:
    """Whether it is an array of any library that lies on a GPU."""
    return hasattr(value, "__dlpack_device__") and value.__dlpack_device__()[0] not in _DLPACK_HOSTS


def take(value: Any, argument: str = "a") -> Array:
    """Wrap a real input, without a copy where it is an array already."""
    array = take_any(value, argument)
    if array.type[0] == "c":
        raise _bad_type(argument, array.type)
    return array


def take_any(value: Any, argument: str) -> Array:
    """The same for one that may be complex. Those become native."""
    if isinstance(value, Piece):
        array = take_any(value.cells, argument)
        array.nodata = array.nodata if value.nodata is None else value.nodata
        array.facts, array.spans = value.facts, value.spans
        array.flags &= ~TAKES_MASKS if value.facts else -1
        array.flags |= FINISHES_ALL | (KEEPS_PLAN if value.spans else 0)
        return array
    array = _wrap(value, argument)
    if array.type[0] == "c" and array.is_swapped():
        array.data = array.data.astype(array.type)
    return array


def _wrap(value: Any, argument: str) -> Array:
    if kind := KINDS.get(type(value)) or _kind_of(value):
        return kind(value, argument)
    if is_on_gpu(value):
        raise TypeError(
            f"{argument} is a GPU array of an unknown library: pass it through cupy.from_dlpack "
            "or torch.from_dlpack"
        )
    try:
        if isinstance(value, list | tuple) and any(np.ma.isMaskedArray(row) for row in value):
            return _Masked(np.ma.array(value), argument)
        data = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{argument} is not an array: {error}") from None
    array = Array(data, argument)
    array.nodata = _missing.carried(value)
    return array


class Outs:
    """The caller's `out`, for one result, for a pair, or for each of a rule's `updates`."""

    def __init__(self, out: Any, source: Array, is_pair: bool, updates: Any = None) -> None:
        if is_pair and not (isinstance(out, tuple | list) and len(out) == 2):
            raise TypeError("out must be a pair of arrays, for gx and gy")
        if updates and not (isinstance(out, dict) and out.keys() == set(updates)):
            raise TypeError("out must be a dict with an array for each name in updates")
        outs = [out[name] for name in updates] if updates else out if is_pair else [out]
        self._source = source
        self._outs = [self._take(each) for each in outs]
        _, given, self.first = self._outs[0]
        self.is_masked = given.is_masked
        for _, _, other in self._outs[1:]:
            self.first.follow(other)

    def _take(self, out: Any) -> tuple[Any, Array, Array]:
        """Itself, wrapped, and the array that is written in its place."""
        kind = KINDS.get(type(out)) or _kind_of(out)
        if kind is None:
            raise TypeError(
                "out must be a NumPy, CuPy or PyTorch array, or a path if the input is one; not "
                + type(out).__name__
            )
        if isinstance(out, np.ndarray) and not out.flags.writeable:
            raise ValueError("out is read-only")
        given = kind(out, "out")
        if kind is not type(self._source):
            self._source.follow(given)
        return out, given, given if given.is_writable_in_place() else given.empty(given.type)

    def make(self, index: int, *_: object) -> object:
        return None, self._outs[index][2].handle()

    def finish(self, index: int, _: Any, nodata: Any, may_be_missing: int, mask: Any) -> Any:
        out, given, written = self._outs[index]
        if type(given) is not type(self._source):
            given.follow(self._source)
        given.receive(written, nodata if may_be_missing else None, mask)
        return out
