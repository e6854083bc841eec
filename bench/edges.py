"""Sobel and Canny, beside OpenCV on the CPU, and NPP and a plain kernel on the GPU."""

import timeit
from collections.abc import Callable, Iterator
from typing import Any

import cv2
import numpy as np

import vicinal
from bench import data, npp, timing

SIDE = 8192
THRESHOLD = 70
LOW, HIGH = 40, 80

PLAIN_KERNEL = r"""
extern "C" __global__ void sobel(const unsigned char *a, unsigned char *out, int rows, int cols,
                                 int pitch, int threshold) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < 1 || y < 1 || x >= cols - 1 || y >= rows - 1) return;
    const unsigned char *p = a + y * pitch + x, *up = p - pitch, *down = p + pitch;
    const int gx = up[1] - up[-1] + 2 * (p[1] - p[-1]) + down[1] - down[-1];
    const int gy = down[-1] - up[-1] + 2 * (down[0] - up[0]) + down[1] - up[1];
    out[y * cols + x] = abs(gx) + abs(gy) > threshold ? 255 : 0;
}"""


def blurred_noise() -> Any:
    noise = np.random.default_rng(1).integers(0, 256, (SIDE, SIDE), np.uint8)
    return cv2.GaussianBlur(noise, (0, 0), 1.5)


def images(move: Any = np.asarray) -> Iterator[tuple[str, Any]]:
    """The workloads, each moved to where it is timed before it is sliced."""
    noise = blurred_noise()
    yield "8192² noise", move(noise)
    yield "8191 wide, unaligned", move(noise).ravel()[1 : 1 + SIDE * 8191].reshape(SIDE, 8191)
    yield "1920×1080", move(noise[:1080, :1920].copy())
    photo = data.tiled("images/camera.png", (SIDE, SIDE), "uint8")
    if photo is not None:
        yield "photograph, tiled to 8192²", move(photo)


def spiral(side: int) -> Any:
    """A faint spiral that is bright at its outer end only: the worst chain for hysteresis."""
    image = np.zeros((side, side), np.uint8)
    for at in range(4, side // 2 - 8, 8):
        far = side - at
        image[at : at + 4, max(at - 8, 4) : far] = image[at:far, far - 4 : far] = 12
        image[far - 4 : far, at:far] = image[at + 8 : far, at : at + 4] = 12
    image[4:8, 4:8] = 255
    return image


def other_calls(move: Any) -> Iterator[tuple[str, Any, dict[str, Any]]]:
    """The neighbors of the headline calls, to show cliffs."""
    noise = blurred_noise()
    image, single = move(noise), move(noise.astype(np.float32))
    sobel = {"threshold": THRESHOLD}
    canny = {"low": LOW, "high": HIGH}
    yield "sobel, skip", image, {**sobel, "border": "skip"}
    yield "sobel, Scharr", image, {**sobel, "kernel": "scharr"}
    yield "sobel, L2", image, {**sobel, "norm": "l2"}
    yield "sobel, magnitude", image, {}
    yield "sobel, L2 magnitude", image, {"norm": "l2"}
    yield "gradient", image, {}
    yield "sobel, 16384 frames of 64²", image.reshape(-1, 64, 64), sobel
    yield "sobel, uint16", move(noise.astype(np.uint16)), sobel
    yield "sobel, float32", single, sobel
    yield "sobel, RGB", move(np.dstack([noise] * 3)), {**sobel, "channel_axis": -1}
    yield "canny, L2", image, {**canny, "norm": "l2"}
    yield "canny, 16384 frames of 64²", image.reshape(-1, 64, 64), canny
    yield "canny, float32", single, canny
    yield "canny, σ = 1.5", image, {**canny, "sigma": 1.5}
    yield "canny, one weak spiral", move(spiral(SIDE)), canny


def _time_other_calls(move: Any, timer: Any, device: str) -> None:
    timing.heading("Other calls at 8192² (ms)", "call", "Vicinal")
    for name, image, options in other_calls(move):
        call = getattr(vicinal, name.split(",")[0])
        timing.row(name, *timer(lambda: call(image, device=device, **options), rounds=5))  # noqa: B023


def _opencv_sobel(image: Any) -> Callable[[], Any]:
    """With all its arrays made beforehand."""
    gx, gy, out = np.empty_like(image, "int16"), np.empty_like(image, "int16"), np.empty_like(image)
    zero: Any = 0
    threshold: Any = THRESHOLD

    def run() -> Any:
        cv2.spatialGradient(image, gx, gy)
        cv2.add(cv2.absdiff(gx, zero, gx), cv2.absdiff(gy, zero, gy), gx)
        return cv2.compare(gx, threshold, cv2.CMP_GT, out)

    return run


def _sobel_on_cpu(name: str, image: Any) -> None:
    out = np.empty_like(image)
    theirs, ours, reused, *copies = timing.on_host(
        _opencv_sobel(image),
        lambda: vicinal.sobel(image, threshold=THRESHOLD, device="cpu"),
        lambda: vicinal.sobel(image, threshold=THRESHOLD, device="cpu", out=out),
        lambda: np.copyto(out, image),
        timing.copy_job(out, image),
    )
    timing.row(name, ours, reused, min(copies), theirs, timing.speedup(theirs, ours))


def _canny_on_cpu(name: str, image: Any) -> None:
    theirs, ours = timing.on_host(
        lambda: cv2.Canny(image, LOW, HIGH),
        lambda: vicinal.canny(image, LOW, HIGH, device="cpu"),
        rounds=5,
    )
    timing.row(name, ours, theirs, timing.speedup(theirs, ours))


def on_cpu() -> None:
    found = list(images())
    timing.heading(
        "Sobel, CPU (ms)", "input", "Vicinal", "with `out=`", "a copy", "OpenCV", "speedup"
    )
    for name, image in found:
        _sobel_on_cpu(name, image)
    timing.heading("Canny, CPU (ms)", "input", "Vicinal", "OpenCV", "speedup")
    for name, image in found:
        _canny_on_cpu(name, image)
    small = found[0][1][:64, :64].copy()
    timing.heading("A 64×64 call from Python (µs)", "call", "Vicinal", "OpenCV")
    for name, jobs in {
        "sobel": (lambda: vicinal.sobel(small, threshold=THRESHOLD), lambda: _opencv_sobel(small)),
        "gradient": (lambda: vicinal.gradient(small), lambda: cv2.spatialGradient(small)),
        "canny": (lambda: vicinal.canny(small, LOW, HIGH), lambda: cv2.Canny(small, LOW, HIGH)),
    }.items():
        timing.row(name, *(1e3 * float(np.median(timeit.repeat(job, number=1000))) for job in jobs))
    _time_other_calls(np.asarray, timing.on_host, "cpu")


def _sobel_on_gpu(name: str, image: Any) -> None:
    import cupy

    rows, cols = image.shape
    out, aligned = cupy.empty_like(image), image.copy()
    kernel = cupy.RawKernel(PLAIN_KERNEL, "sobel")
    arguments = (image, out, *np.array([rows, cols, cols, THRESHOLD], np.int32))
    ours, copy, plain = timing.on_device(
        lambda: vicinal.sobel(image, threshold=THRESHOLD),
        lambda: out.data.copy_from_device_async(aligned.data, out.nbytes),
        lambda: kernel((-(-cols // 64), -(-rows // 4)), (64, 4), arguments),
        calls=50,
    )
    host = image.get()
    (from_host,) = timing.on_host(lambda: vicinal.sobel(host, threshold=THRESHOLD, device="cuda"))
    if not np.array_equal(vicinal.sobel(image, threshold=THRESHOLD).get(), _opencv_sobel(host)()):
        raise AssertionError(f"{name}: the GPU differs from OpenCV")
    timing.row(name, ours, from_host, copy, timing.speedup(ours, copy), plain)


def _canny_on_gpu(name: str, image: Any) -> None:
    ours, theirs = timing.on_device(
        lambda: vicinal.canny(image, LOW, HIGH), npp.canny(image, LOW, HIGH), calls=30
    )
    host = image.get()
    (from_host,) = timing.on_host(lambda: vicinal.canny(host, LOW, HIGH, device="cuda"))
    if not np.array_equal(vicinal.canny(image, LOW, HIGH).get(), cv2.Canny(host, LOW, HIGH)):
        raise AssertionError(f"{name}: the GPU differs from OpenCV")
    timing.row(name, ours, from_host, theirs, timing.speedup(theirs, ours))


def on_gpu() -> None:
    import cupy

    found = list(images(cupy.asarray))
    columns = ("input", "Vicinal", "host to host")
    timing.heading("Sobel, GPU (ms)", *columns, "a copy", "of a copy", "a thread a pixel")
    for name, image in found:
        _sobel_on_gpu(name, image)
    timing.heading("Canny, GPU (ms)", *columns, "NPP", "speedup")
    for name, image in found:
        _canny_on_gpu(name, image)
    _time_other_calls(cupy.asarray, timing.on_device, "cuda")
