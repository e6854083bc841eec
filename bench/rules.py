"""Users' own rules, beside Numba on the CPU and kernels written by hand on the GPU."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import vicinal
from bench import edges, timing

RULES = Path(__file__).parent.parent / "examples" / "rules"
HEAT_SIDE, HEAT_STEPS, HEAT_RATE = 4096, 100, 0.2
VOLUME_SHAPE, VOLUME_RATE = (256, 512, 512), 0.1
REACTION_SIDE, REACTION_STEPS, REACTION_RATES = 2048, 100, {"feed": 0.035, "kill": 0.06}

HEAT_KERNEL = r"""
extern "C" __global__ void heat(const float *__restrict__ a, float *out, int side, float k) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    const float *p = a + y * side + x;
    const float around = p[y ? -side : 0] + p[y < side - 1 ? side : 0] + p[x ? -1 : 0] +
                         p[x < side - 1 ? 1 : 0];
    out[y * side + x] = *p + k * (around - 4 * *p);
}"""

VOLUME_KERNEL = r"""
extern "C" __global__ void heat(const float *__restrict__ a, float *out, int layers, int rows,
                                int cols, float k) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    const int z = blockIdx.z * blockDim.z + threadIdx.z, area = rows * cols;
    const float *p = a + z * area + y * cols + x;
    const float around = p[z ? -area : 0] + p[z < layers - 1 ? area : 0] + p[y ? -cols : 0] +
                         p[y < rows - 1 ? cols : 0] + p[x ? -1 : 0] + p[x < cols - 1 ? 1 : 0];
    out[p - a] = *p + k * (around - 6 * *p);
}"""

FIRST_CALL = """
import sys, time, numpy, vicinal
source, device = open(sys.argv[1]).read(), sys.argv[2]
a = numpy.zeros((512, 512), sys.argv[3])
vicinal.sobel(a, device=device)
start = time.perf_counter()
vicinal.apply(a, source, 1, steps=int(sys.argv[4]), params={"threshold": 1, "k": 0}, device=device)
print(1e3 * (time.perf_counter() - start))
"""


def _job(name: str, a: Any, radius: Any, **options: Any) -> timing.Job:
    source = (RULES / f"{name}.c").read_text()
    return lambda: vicinal.apply(a, source, radius, **options)


def sobel_job(image: Any, **options: Any) -> timing.Job:
    return _job(
        "sobel", image, 1, border="mirror", params={"threshold": edges.THRESHOLD}, **options
    )


def heat_job(plate: Any, **options: Any) -> timing.Job:
    return _job("heat", plate, 1, steps=HEAT_STEPS, params={"k": HEAT_RATE}, **options)


def new_plate() -> Any:
    return np.random.default_rng(1).random((HEAT_SIDE, HEAT_SIDE), np.float32)


def volume_job(block: Any, **options: Any) -> timing.Job:
    rate = {"k": VOLUME_RATE}
    return _job("heat3d", block, 1, volume=True, steps=HEAT_STEPS, params=rate, **options)


def new_block() -> Any:
    return np.random.default_rng(1).random(VOLUME_SHAPE, np.float32)


def _reaction(move: Any, timer: Any, device: str) -> None:
    """Gray-Scott with `updates`, beside a call for each field and step. Both write given arrays."""
    rng = np.random.default_rng(1)
    shape = (REACTION_SIDE, REACTION_SIDE)
    start = {"u": move(rng.random(shape, np.float32)), "v": move(rng.random(shape, np.float32) / 4)}
    states = [{name: cells.copy() for name, cells in start.items()} for _ in range(2)]
    options: dict[str, Any] = {"params": REACTION_RATES, "border": "wrap", "device": device}
    *shared, of_u, of_v = (RULES / "gray_scott.c").read_text().splitlines()
    rules = {
        name: "\n".join([*shared, line.replace(f"next_{name} =", "return")])
        for name, line in (("u", of_u), ("v", of_v))
    }

    def by_calls() -> None:
        for index in range(REACTION_STEPS):
            before = states[1 - index % 2] if index else start
            for name, rule in rules.items():
                vicinal.apply(before, rule, 1, out=states[index % 2][name], **options)

    fused = _job(
        "gray_scott", start, 1, updates=["u", "v"], steps=REACTION_STEPS, out=states[0], **options
    )
    ours, theirs = timer(fused, by_calls, rounds=3)
    timing.heading(
        "Gray-Scott, 2048², 100 steps (ms)", "job", "updates", "two calls a step", "gain"
    )
    timing.row("float32", ours, theirs, timing.speedup(theirs, ours))


def _first_calls(device: str) -> None:
    timing.heading("A call at 512² in a new process (ms)", "rule", "first", "cached")
    for name, dtype, steps in (("sobel", "uint8", 1), ("heat", "float32", 10)):
        line = [
            sys.executable,
            "-c",
            FIRST_CALL,
            str(RULES / f"{name}.c"),
            device,
            dtype,
            str(steps),
        ]
        times = []
        for _ in range(3):
            with tempfile.TemporaryDirectory() as cache:
                names = {**os.environ, "VICINAL_CACHE_DIR": cache, "CUDA_CACHE_DISABLE": "1"}
                times.append([float(subprocess.check_output(line, env=names)) for _ in range(2)])
        timing.row(name, *np.median(times, axis=0))


def other_calls(move: Any, **more: Any) -> Iterator[tuple[str, timing.Job]]:
    rng = np.random.default_rng(1)
    plate = new_plate()
    cells, lines = move((plate < 0.3).view(np.uint8)), move(plate)
    cover = move(rng.random((1024, 1024), np.float32))
    seeds = move(vicinal.nucleate(plate.shape, 1024))
    limit = {"params": {"threshold": 628}, "dtype": "uint8", "border": "constant"}
    jobs: dict[str, tuple[Any, ...]] = {
        "Life, 100 steps": ("life", cells, 1, {"steps": 100, "border": "wrap"}),
        "growth, 100 steps": ("growth", seeds, 1, {"steps": 100, "border": "constant"}),
        "heat, float64": ("heat", lines.astype(float), 1, {"steps": 100, "params": {"k": 0.2}}),
        "heat, 1 step": ("heat", lines, 1, {"params": {"k": 0.2}}),
        "slope": ("slope", lines, 1, {"params": {"cell": 30}}),
        "Hilbert, 63 taps": ("hilbert", lines, (0, 31), {}),
        "habitat, r = 20, 1024²": ("habitat", cover, 20, limit),
    }
    for title, (name, a, radius, options) in jobs.items():
        yield title, _job(name, a, radius, **options, **more)


def _other_rules(move: Any, timer: Any, device: str) -> None:
    timing.heading("The other example rules at 4096² (ms)", "rule", "Vicinal", "kernel")
    for title, job in other_calls(move, device=device):
        (taken,) = timer(job, rounds=3)
        timing.row(title, taken, vicinal.last_call().kernel)


def _numba_peers() -> tuple[Any, Any, Any]:
    """Sobel by `stencil` and by loops, and heat by loops; all parallel, and into given arrays."""
    import numba

    threshold, rate, four = edges.THRESHOLD, np.float32(HEAT_RATE), np.float32(4)

    def edge(a: Any) -> Any:
        gx = (
            np.int32(a[-1, 1]) - a[-1, -1] + 2 * (np.int32(a[0, 1]) - a[0, -1]) + a[1, 1] - a[1, -1]
        )
        gy = (
            np.int32(a[1, -1]) - a[-1, -1] + 2 * (np.int32(a[1, 0]) - a[-1, 0]) + a[1, 1] - a[-1, 1]
        )
        return np.uint8(255 if abs(gx) + abs(gy) > threshold else 0)

    stencil = numba.stencil(edge)

    def by_stencil(a: Any, out: Any) -> None:
        stencil(a, out=out)

    def by_loops(a: Any, out: Any) -> None:
        for y in numba.prange(1, a.shape[0] - 1):
            u, c, d, row = a[y - 1], a[y], a[y + 1], out[y]
            for x in range(a.shape[1] - 2):
                gx = np.int16(
                    np.int16(u[x + 2]) - u[x] + 2 * (np.int16(c[x + 2]) - c[x]) + d[x + 2] - d[x]
                )
                gy = np.int16(
                    np.int16(d[x])
                    - u[x]
                    + 2 * (np.int16(d[x + 1]) - u[x + 1])
                    + d[x + 2]
                    - u[x + 2]
                )
                row[x + 1] = 255 if np.int16(abs(gx) + abs(gy)) > threshold else 0

    def heat(a: Any, out: Any) -> None:
        for y in numba.prange(1, a.shape[0] - 1):
            u, c, d, row = a[y - 1], a[y], a[y + 1], out[y]
            for x in range(a.shape[1] - 2):
                row[x + 1] = c[x + 1] + rate * (
                    u[x + 1] + d[x + 1] + c[x] + c[x + 2] - four * c[x + 1]
                )

    parallel = numba.njit(parallel=True)
    return parallel(by_stencil), parallel(by_loops), parallel(heat)


def _numba_volume() -> Any:
    """A step of heat in a volume, in parallel. It leaves the faces out."""
    import numba

    rate, six = np.float32(VOLUME_RATE), np.float32(6)

    def heat(a: Any, out: Any) -> None:
        for z in numba.prange(1, a.shape[0] - 1):
            for y in range(1, a.shape[1] - 1):
                front, back, u, d = a[z - 1, y], a[z + 1, y], a[z, y - 1], a[z, y + 1]
                c, row = a[z, y], out[z, y]
                for x in range(a.shape[2] - 2):
                    around = front[x + 1] + back[x + 1] + u[x + 1] + d[x + 1] + c[x] + c[x + 2]
                    row[x + 1] = c[x + 1] + rate * (around - six * c[x + 1])

    return numba.njit(parallel=True)(heat)


def _stepped(step: Any, plate: Any, states: list[Any]) -> timing.Job:
    def run() -> None:
        for index in range(HEAT_STEPS):
            step(states[1 - index % 2] if index else plate, states[index % 2])

    return run


def volume_on_cpu() -> None:
    block = new_block()
    states = [block.copy(), block.copy()]
    ours, theirs = timing.on_host(
        volume_job(block, device="cpu", out=states[0]),
        _stepped(_numba_volume(), block, states),
        rounds=3,
    )
    timing.heading("A rule in a volume on the CPU (ms)", "job", "Vicinal", "Numba loops", "gain")
    timing.row("heat, 256×512×512, 100 steps", ours, theirs, timing.speedup(theirs, ours))


def volume_on_gpu() -> None:
    import cupy

    block = cupy.asarray(new_block())
    states, heat = [block.copy(), block.copy()], cupy.RawKernel(VOLUME_KERNEL, "heat")
    rest = (*np.array(VOLUME_SHAPE, np.int32), np.float32(VOLUME_RATE))

    def heat_by(*threads: int) -> timing.Job:
        blocks = tuple(side // n for side, n in zip(VOLUME_SHAPE[::-1], threads, strict=True))
        return _stepped(lambda a, b: heat(blocks, threads, (a, b, *rest)), block, states)

    shapes = [(32, 8, 1), (32, 4, 2), (32, 4, 4), (64, 2, 2), (128, 2, 1), (128, 2, 2), (256, 1, 1)]
    ours, *plain = timing.on_device(volume_job(block), *(heat_by(*s) for s in shapes), calls=1)
    timing.heading(
        "A rule in a volume on the GPU (ms)", "job", "Vicinal", "a kernel a step", "gain"
    )
    timing.row("heat, 256×512×512, 100 steps", ours, min(plain), timing.speedup(min(plain), ours))


def on_cpu() -> None:
    by_stencil, by_loops, heat = _numba_peers()
    image, plate = edges.blurred_noise(), new_plate()
    out, states = np.empty_like(image), [plate.copy(), plate.copy()]
    timing.heading("Rules on the CPU, into given arrays (ms)", "job", "Vicinal", "peer", "", "gain")
    ours, stencil, loops, built_in = timing.on_host(
        sobel_job(image, device="cpu", out=out),
        lambda: by_stencil(image, out),
        lambda: by_loops(image, out),
        lambda: vicinal.sobel(image, threshold=edges.THRESHOLD, device="cpu", out=out),
    )
    for peer, taken in (("Numba stencil", stencil), ("Numba loops", loops), ("built-in", built_in)):
        timing.row("Sobel, 8192²", ours, peer, taken, timing.speedup(taken, ours))
    ours, theirs = timing.on_host(
        heat_job(plate, device="cpu", out=states[0]), _stepped(heat, plate, states), rounds=5
    )
    timing.row("heat, 4096², 100 steps", ours, "Numba loops", theirs, timing.speedup(theirs, ours))
    volume_on_cpu()
    _reaction(np.asarray, timing.on_host, "cpu")
    _first_calls("cpu")
    _other_rules(np.asarray, timing.on_host, "cpu")


def on_gpu() -> None:
    import cupy

    noise, warm = edges.blurred_noise(), new_plate()
    image, plate = cupy.asarray(noise), cupy.asarray(warm)
    out, states = cupy.empty_like(image), [plate.copy(), plate.copy()]
    sobel, heat = cupy.RawKernel(edges.PLAIN_KERNEL, "sobel"), cupy.RawKernel(HEAT_KERNEL, "heat")
    sizes = np.array([edges.SIDE] * 3 + [edges.THRESHOLD], np.int32)
    blocks = [(32, 8), (64, 4), (128, 2), (128, 4)]

    def sobel_by(x: int, y: int) -> timing.Job:
        return lambda: sobel((edges.SIDE // x, edges.SIDE // y), (x, y), (image, out, *sizes))

    def heat_by(x: int, y: int) -> timing.Job:
        shape, rest = (HEAT_SIDE // x, HEAT_SIDE // y), (np.int32(HEAT_SIDE), np.float32(HEAT_RATE))
        return _stepped(lambda a, b: heat(shape, (x, y), (a, b, *rest)), plate, states)

    timing.heading("Rules on the GPU (ms)", "job", "Vicinal", "host to host", "peer", "", "gain")
    ours, built_in, *plain = timing.on_device(
        sobel_job(image),
        lambda: vicinal.sobel(image, threshold=edges.THRESHOLD),
        *(sobel_by(*block) for block in blocks),
        calls=50,
    )
    (moved,) = timing.on_host(sobel_job(noise, device="cuda"))
    for peer, taken in (("a thread a pixel", min(plain)), ("built-in", built_in)):
        timing.row("Sobel, 8192²", ours, moved, peer, taken, timing.speedup(taken, ours))
    ours, *plain = timing.on_device(heat_job(plate), *(heat_by(*b) for b in blocks), calls=2)
    (moved,) = timing.on_host(heat_job(warm, device="cuda"))
    gain = timing.speedup(min(plain), ours)
    timing.row("heat, 4096², 100 steps", ours, moved, "a kernel a step", min(plain), gain)
    volume_on_gpu()
    _reaction(cupy.asarray, timing.on_device, "cuda")
    _first_calls("cuda")
    _other_rules(cupy.asarray, timing.on_device, "cuda")
