"""The envelope, beside OpenCV and SciPy on the CPU, and CuPy and a plain kernel on the GPU."""

import timeit
from collections.abc import Iterator
from functools import partial
from typing import Any

import cv2
import numpy as np
import scipy.fft
import scipy.signal

import vicinal
from bench import timing

TAPS = 63
SAMPLES = 4096
SECTOR: dict[str, Any] = {"sample_spacing": 1, "angle": 87}

PLAIN_KERNEL = r"""
extern "C" __global__ void envelope(const float *x, float *out, const float *weights, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    const float *line = x + (size_t)blockIdx.y * n;
    float sum = 0;
    for (int j = 1; j <= 31; j += 2)
        sum += weights[31 + j] * ((i >= j ? line[i - j] : 0) - (i + j < n ? line[i + j] : 0));
    out[(size_t)blockIdx.y * n + i] = sqrtf(line[i] * line[i] + sum * sum);
}"""


def lines(count: int) -> Any:
    return np.random.default_rng(1).standard_normal((count, SAMPLES), np.float32)


def weights() -> Any:
    impulse = np.eye(1, TAPS, TAPS // 2, np.float32)
    return vicinal.hilbert(impulse, taps=TAPS).imag[0].copy()


def other_calls(x: Any) -> Iterator[tuple[str, timing.Job]]:
    """The neighbors of the headline calls, to show cliffs."""
    short, wide, band = (x * 1000).astype("i2"), x.astype("f8"), (0.1, 0.35)
    yield "int16", lambda: vicinal.envelope(short, taps=TAPS)
    yield "int16, axis 0", lambda: vicinal.envelope(short, taps=TAPS, axis=0)
    yield "float64", lambda: vicinal.envelope(wide, taps=TAPS)
    yield "unaligned", lambda: vicinal.envelope(x[:, 1:], taps=TAPS)
    yield "127 taps", lambda: vicinal.envelope(x, taps=127)
    yield "with a band", lambda: vicinal.envelope(x, taps=TAPS, fs=1, band=band)
    yield "one long line", lambda: vicinal.envelope(x.ravel(), taps=TAPS)
    yield "hilbert", lambda: vicinal.hilbert(x, taps=TAPS)
    yield "demodulate by 4", lambda: vicinal.demodulate(x, 0.2, 1, decimation=4, taps=TAPS)
    yield "bmode", lambda: vicinal.bmode(x, taps=TAPS)
    yield "bmode by FFT", lambda: vicinal.bmode(x)


def _report_others(x: Any, timer: Any) -> None:
    timing.heading("Other calls (ms)", "call", "Vicinal")
    for name, job in other_calls(x):
        timing.row(name, *timer(job, rounds=5))


def _scipy_envelope(x: Any, axis: int) -> Any:
    with scipy.fft.set_workers(-1):
        return np.abs(scipy.signal.hilbert(x, axis=axis))


def _opencv_envelope(x: Any, axis: int, taps: Any) -> Any:
    across, down = [taps, np.ones(1, np.float32)][:: 1 if axis else -1]
    return cv2.magnitude(x, cv2.sepFilter2D(x, -1, across, down, borderType=cv2.BORDER_CONSTANT))


def _on_cpu(x: Any, taps: int | None) -> None:
    """Both axes take turns, so that they can be compared."""
    out = np.empty_like(x)
    peer = partial(_opencv_envelope, x, taps=weights()) if taps else partial(_scipy_envelope, x)
    ours = partial(vicinal.envelope, x, taps=taps, device="cpu")
    calls: list[Any] = [peer, ours, partial(ours, out=out)]
    jobs = [partial(call, axis=axis) for axis in (-1, 0) for call in calls]
    *times, copy = timing.on_host(*jobs, timing.copy_job(out, x))
    for axis, (theirs, fresh, reused) in ((-1, times[:3]), (0, times[3:])):
        form = f"{taps} taps" if taps else "FFT"
        rival = f"{'OpenCV' if taps else 'SciPy'} {timing.figure(theirs)}"
        timing.row(
            f"{form}, axis {axis}", fresh, reused, copy, rival, timing.speedup(theirs, fresh)
        )


def _remap(frame: Any, shape: tuple[int, int]) -> timing.Job:
    """OpenCV's interpolation between the four nearest samples, with its quickest maps."""
    pixel = (frame.shape[1] - 1) / (shape[0] - 1)
    z, x = np.indices(shape) * pixel
    x -= x.mean()
    line = (np.degrees(np.arctan2(x, z)) / SECTOR["angle"] + 0.5) * (len(frame) - 1)
    maps = np.hypot(x, z).astype("f4"), line.astype("f4")
    out = np.empty(shape, frame.dtype)
    forms = (maps, cv2.convertMaps(*maps, cv2.CV_16SC2))
    jobs = [partial(cv2.remap, frame, *form, cv2.INTER_LINEAR, out) for form in forms]
    return jobs[int(np.argmin(timing.on_host(*jobs)))]


def scans_on_cpu() -> None:
    timing.heading("Scan conversion, one thread (ms)", "frame", "Vicinal", "`remap`", "speedup")
    cv2.setNumThreads(1)
    for count, samples in ((128, 2048), (192, 1500)):
        levels = vicinal.bmode(lines(count)[:, :samples])
        for frame in (levels, levels.astype("f4")):
            out = vicinal.scan_convert(frame, **SECTOR)
            ours, theirs = timing.on_host(
                partial(vicinal.scan_convert, frame, **SECTOR, out=out, threads=1, device="cpu"),
                _remap(frame, out.shape),
                rounds=25,
            )
            name = f"{count}×{samples} {frame.dtype} to {out.shape[0]}×{out.shape[1]}"
            timing.row(name, ours, theirs, timing.speedup(theirs, ours))
    cv2.setNumThreads(-1)


def on_cpu() -> None:
    x = lines(4096)
    timing.heading(
        "Envelope, CPU (ms)", "form", "Vicinal", "with `out=`", "a copy", "peer", "speedup"
    )
    for taps in (TAPS, None):
        _on_cpu(x, taps)
    small = np.random.default_rng(1).normal(size=(32, 1000))
    jobs = {
        "scipy.signal.hilbert": lambda: scipy.signal.hilbert(small),
        "envelope, 63 taps": lambda: vicinal.envelope(small, taps=TAPS),
        "hilbert, 63 taps": lambda: vicinal.hilbert(small, taps=TAPS),
        "hilbert by FFT": lambda: vicinal.hilbert(small),
    }
    times = timing.on_host(*(partial(timeit.timeit, job, number=100) for job in jobs.values()))
    timing.heading("32×1000 float64 from Python (µs)", "call", "time", "speedup")
    for name, time in zip(jobs, times, strict=True):
        timing.row(name, 10 * time, timing.speedup(times[0], time))
    _report_others(x, timing.on_host)
    scans_on_cpu()


def _on_gpu(x: Any, axis: int) -> None:
    import cupy
    from cupyx.scipy.signal import hilbert

    out, host = cupy.empty_like(x), x.get()
    kernel = cupy.RawKernel(PLAIN_KERNEL, "envelope")
    arguments = (x, out, cupy.asarray(weights()), np.int32(SAMPLES))
    fir, copy, plain, fft, theirs = timing.on_device(
        lambda: vicinal.envelope(x, taps=TAPS, axis=axis),
        lambda: out.data.copy_from_device_async(x.data, x.nbytes),
        lambda: kernel((SAMPLES // 256, x.size // SAMPLES), (256,), arguments),
        lambda: vicinal.envelope(x, axis=axis),
        lambda: abs(hilbert(x, axis=axis)),
        calls=20,
    )
    from_host = timing.on_host(
        lambda: vicinal.envelope(host, taps=TAPS, axis=axis, device="cuda"),
        lambda: vicinal.envelope(host, axis=axis, device="cuda"),
        rounds=3,
    )
    for taps in (TAPS, None):
        vicinal.envelope(x, taps=taps, axis=axis, verify=True)
    peer = f"a thread a sample {timing.figure(plain)}" if axis else ""
    timing.row(f"63 taps, axis {axis}", fir, from_host[0], copy, timing.speedup(fir, copy), peer)
    peer = f"CuPy {timing.figure(theirs)}, {timing.speedup(theirs, fft)}"
    timing.row(f"FFT, axis {axis}", fft, from_host[1], "", "", peer)


def on_gpu() -> None:
    import cupy

    x = cupy.asarray(lines(16384))
    timing.heading(
        "Envelope, GPU (ms)", "form", "Vicinal", "host to host", "a copy", "of a copy", "peer"
    )
    _on_gpu(x, -1)
    _on_gpu(x.reshape(SAMPLES, -1), 0)
    _report_others(x, timing.on_device)
