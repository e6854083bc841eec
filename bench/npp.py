"""NVIDIA's NPP as a peer, called on CuPy arrays."""

import ctypes
import ctypes.util
from typing import Any

from bench import timing

SOBEL, MASK_3X3, NORM_L1, REPLICATE = 0, 200, 1, 2
SUFFIXES = {"uint8": "8u", "uint16": "16u", "float32": "32f"}


class _Pair(ctypes.Structure):
    _fields_ = (("x", ctypes.c_int), ("y", ctypes.c_int))


class _StreamContext(ctypes.Structure):
    _fields_ = (
        ("stream", ctypes.c_void_p),
        ("device_and_threads", ctypes.c_int * 4),
        ("shared", ctypes.c_size_t),
        ("capability_and_flags", ctypes.c_int * 4),
    )


def _library(name: str) -> ctypes.CDLL:
    return ctypes.CDLL(ctypes.util.find_library(name) or f"/usr/local/cuda/lib64/lib{name}.so")


def _context() -> _StreamContext:
    import cupy

    device = cupy.cuda.Device()
    facts = device.attributes
    counts = ("MultiProcessorCount", "MaxThreadsPerMultiProcessor", "MaxThreadsPerBlock")
    return _StreamContext(
        None,
        (device.id, *(facts[name] for name in counts)),
        facts["MaxSharedMemoryPerBlock"],
        (*divmod(int(device.compute_capability), 10), 0, 0),
    )


def canny(image: Any, low: int, high: int) -> timing.Job:
    """A call of NPP's Canny, with its output and its buffer made beforehand."""
    import cupy

    library = _library("nppif")
    size, needed = _Pair(image.shape[1], image.shape[0]), ctypes.c_int()
    library.nppiFilterCannyBorderGetBufferSize(size, ctypes.byref(needed))
    out, buffer = cupy.empty_like(image), cupy.empty(needed.value, "uint8")
    context = _context()

    def run() -> None:
        status = library.nppiFilterCannyBorder_8u_C1R_Ctx(
            *(ctypes.c_void_p(image.data.ptr), image.strides[0], size, _Pair(0, 0)),
            *(ctypes.c_void_p(out.data.ptr), out.strides[0], size, SOBEL, MASK_3X3),
            *(ctypes.c_short(low), ctypes.c_short(high), NORM_L1, REPLICATE),
            *(ctypes.c_void_p(buffer.data.ptr), context),
        )
        if status < 0:
            raise RuntimeError(f"NPP's Canny failed with status {status}")

    return run


def _job(function: Any, given: tuple[Any, ...]) -> timing.Job | None:
    """Arrays are passed as their addresses. None if NPP refuses the call."""
    arguments = [ctypes.c_void_p(a.data.ptr) if hasattr(a, "data") else a for a in given]

    def run(_kept: object = given) -> object:
        return function(*arguments)

    return run if function and run() == 0 else None


def _filter(library: str, name: str, image: Any, *middle: Any) -> timing.Job | None:
    """A filter that repeats the edge, with its output made beforehand."""
    import cupy

    function = getattr(_library(library), f"nppi{name}_{SUFFIXES[image.dtype.name]}_C1R_Ctx", None)
    size, out = _Pair(*image.shape[::-1]), cupy.empty_like(image)
    given = (image, image.strides[0], size, _Pair(0, 0), out, out.strides[0], size, *middle)
    return _job(function, (*given, REPLICATE, _context()))


def _centered(side: int) -> tuple[_Pair, _Pair]:
    return _Pair(side, side), _Pair(side // 2, side // 2)


def dilate(image: Any, mask: Any) -> timing.Job | None:
    return _filter("nppim", "DilateBorder", image, mask.astype("uint8"), *_centered(len(mask)))


def box(stat: str, image: Any, side: int) -> timing.Job | None:
    """`stat` is Box for the mean, or Max."""
    return _filter("nppif", f"Filter{stat}Border", image, *_centered(side))


def median(image: Any, side: int) -> timing.Job | None:
    """On a padded copy, since NPP's median with a border reads out of bounds at 15×15."""
    import cupy

    library, suffix = _library("nppif"), SUFFIXES[image.dtype.name]
    needed, size, context = ctypes.c_uint32(), _Pair(*image.shape[::-1]), _context()
    measure = getattr(library, f"nppiFilterMedianGetBufferSize_{suffix}_C1R_Ctx")
    measure(size, _Pair(side, side), ctypes.byref(needed), context)
    inner = cupy.pad(image, 2 * side, "edge")[2 * side :, 2 * side :]
    out, buffer = cupy.empty_like(image), cupy.empty(needed.value + 1, "uint8")
    given = (inner, inner.strides[0], out, out.strides[0], size, *_centered(side), buffer, context)
    return _job(getattr(library, f"nppiFilterMedian_{suffix}_C1R_Ctx"), given)


def gaussian(image: Any, sigma: int) -> timing.Job | None:
    import cupy

    taps = cupy.exp(-((cupy.arange(-4 * sigma, 4 * sigma + 1) / sigma) ** 2) / 2)
    factors = (taps / taps.sum()).astype("float32")
    return _filter("nppif", "FilterGaussAdvancedBorder", image, len(factors), factors)


def weighted(image: Any, kernel: Any) -> timing.Job | None:
    name = "FilterBorder" if image.dtype.kind == "f" else "FilterBorder32f"
    return _filter("nppif", name, image, kernel, *_centered(len(kernel)))
