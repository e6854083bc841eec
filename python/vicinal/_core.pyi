from collections.abc import Callable
from typing import TypeAlias

_Settings: TypeAlias = tuple[
    str, int | None, int, int | str | None, bool, Callable[[float], object] | None
]
_Reserve: TypeAlias = Callable[[int, int], tuple[int, ...]]

version: str

class Error(RuntimeError): ...

def habitat(
    settings: _Settings,
    a: object,
    mask: object,
    out: object,
    window: tuple[object, ...],
    nodata: float | str | None,
    threshold: float | str,
    classes: list[float | str] | None,
    wrap_x: bool,
    /,
) -> None: ...
def focal(
    settings: _Settings,
    a: object,
    mask: object,
    out: object,
    window: tuple[object, ...],
    nodata: float | str | None,
    stat: str,
    border: str | None,
    min_valid: int | str,
    fill: bool,
    wrap_x: bool,
    classes: list[float | str] | None,
    result_nodata: int | None,
    if_unmarked: int,
    /,
) -> tuple[float | None, bool]: ...
def spare_value(settings: _Settings, a: object, mask: object, /) -> int | None: ...
def sobel(
    settings: _Settings,
    a: object,
    mask: object,
    out: object,
    nodata: float | str | None,
    second_out: object,
    threshold: float | None,
    norm: str,
    kernel: str,
    border: str,
    /,
) -> None: ...
def canny(
    settings: _Settings,
    a: object,
    mask: object,
    out: object,
    nodata: float | str | None,
    low: float,
    high: float,
    sigma: float,
    norm: str,
    border: str,
    /,
) -> None: ...
def gray(settings: _Settings, red: object, green: object, out: object, /) -> None: ...
def hilbert(
    settings: _Settings, x: object, mask: object, out: object, *options: object
) -> None: ...
def envelope(
    settings: _Settings, x: object, mask: object, out: object, *options: object
) -> None: ...
def demodulate(
    settings: _Settings, x: object, mask: object, out: object, *options: object
) -> None: ...
def bmode(settings: _Settings, x: object, mask: object, out: object, *options: object) -> None: ...
def bmode_peak(
    settings: _Settings, x: object, mask: object, out: object, *options: object
) -> tuple[float, bool]: ...
def passband(transform: object, tolerance: float, /) -> tuple[float, float]: ...
def signal_types() -> dict[str, tuple[str, str]]: ...
def scan_shape(
    probe: object, rows: int, cols: int, /
) -> tuple[tuple[int, int], float, tuple[float, float]]: ...
def scan_convert(
    settings: _Settings, image: object, mask: object, out: object, *options: object
) -> None: ...
def nucleate(settings: _Settings, out: object, count: int, seed: int, /) -> None: ...
def grow(settings: _Settings, *arguments: object) -> tuple[int, int | None]: ...
def coarsen(settings: _Settings, *arguments: object) -> tuple[int, int | None]: ...
def grain_stats(
    settings: _Settings, labels: object, mask: object, *options: object
) -> tuple[bytearray, bytearray, bytearray, bytearray]: ...
def color_grains(
    settings: _Settings, labels: object, mask: object, out: object, *options: object
) -> None: ...
def find_contours(
    settings: _Settings, image: object, mask: object, reserve: _Reserve, *options: object
) -> None: ...
def simplify(settings: _Settings, batch: object, reserve: _Reserve, *options: object) -> None: ...
def evolve(settings: _Settings, batch: object, reserve: _Reserve, *options: object) -> None: ...
def pack_contours(settings: _Settings, batch: object, reserve: _Reserve, place: int, /) -> None: ...
def measure_contours(settings: _Settings, batch: object, measures: int, /) -> None: ...
def magnitude_type(input_type: str, norm: str, /) -> str: ...
def focal_type(stat: str, input_type: str, /) -> tuple[str, bool, bool]: ...
def apply(
    settings: _Settings,
    inputs: list[tuple[object, object, object, object]],
    out: object,
    source: str,
    radius: tuple[object, object],
    border: str,
    counts: tuple[int, int, int],
    seed: int,
    params: list[tuple[str, float]],
    policy: tuple[str, bool, float | None],
    marking: tuple[int, object],
    /,
) -> tuple[float | None, str | None]: ...
def spans_globe(cols: int, longitude_step: float, /) -> bool: ...
def window_reach(
    window: tuple[object, ...], first_row: int, last_row: int, cols: int, /
) -> tuple[int, int]: ...
def check_window(shape: int, values: tuple[object, ...], /) -> None: ...
def info() -> tuple[str, str, int, int, list[str]]: ...
def last_call() -> tuple[str, str, str, int, float, int]: ...
def swap_allocator(table: object, allocator: object) -> object: ...
def release_memory() -> None: ...
def follow_stream(device: int, later: int, earlier: int, /) -> None: ...
def add_nvidia_folder(path: bytes, /) -> None: ...
