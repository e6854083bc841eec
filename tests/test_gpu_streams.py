"""Streams, graph capture, and results in another library's array."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import vicinal
from vicinal import circle, focal

pytestmark = pytest.mark.gpu

RNG = np.random.default_rng(0)
A = RNG.random((300, 512), np.float32)
WINDOWS = RNG.random((40, 5, 5), np.float32)  # of one size, so that each fits where another lay


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def gate(cupy):
    """Holds up streams until it is opened, or for two seconds if the host waits for one."""
    kernel = cupy.RawKernel(
        """extern "C" __global__ void hold(const volatile int *is_open) {
               for (long long end = clock64() + 4000000000; !*is_open && clock64() < end;) {}
           }""",
        "hold",
    )
    memory = cupy.cuda.alloc_pinned_memory(4)
    is_open = np.frombuffer(memory, np.int32, 1)

    class Gate:
        def hold(self):
            is_open[0] = 0
            kernel((1,), (1,), (np.uint64(memory.ptr),))

        def open(self):
            is_open[0] = 1
            cupy.cuda.Device().synchronize()

    # Loading a kernel may wait for the whole GPU.
    kernel.compile()
    focal(cupy.asarray(A), "mean", WINDOWS[0])
    cupy.cuda.Device().synchronize()
    yield Gate()
    Gate().open()


def mean(a, number, **more):
    return focal(a, "mean", WINDOWS[number], **more)


def test_streams_that_are_destroyed_with_work_queued(cupy, gate):
    """More of them than a context has sets of buffers; CUDA reuses their handles."""
    a = cupy.asarray(A)
    outs = [cupy.empty_like(a) for _ in WINDOWS]
    for number, out in enumerate(outs):
        with cupy.cuda.Stream(non_blocking=True):
            gate.hold()
            mean(a, number, out=out)
    gate.open()
    for number, out in enumerate(outs):
        assert_array_equal(out.get(), mean(A, number, device="cpu"))


def test_a_stream_does_not_wait_for_another(cupy, gate):
    a = cupy.asarray(A)
    held, free = (cupy.cuda.Stream(non_blocking=True) for _ in range(2))
    outs = [cupy.empty_like(a) for _ in range(2)]
    with held:
        gate.hold()
        mean(a, 1, out=outs[0])
    with free:
        mean(a, 2, out=outs[1])
    free.synchronize()
    assert not held.done
    gate.open()
    assert_array_equal(outs[0].get(), mean(A, 1, device="cpu"))
    assert_array_equal(outs[1].get(), mean(A, 2, device="cpu"))


def test_new_windows_do_not_make_the_host_wait(cupy, gate):
    a = cupy.asarray(A)
    windows = [RNG.random((side, side), np.float32) for side in (5, 7, 41)]
    outs = [focal(a, "mean", window[::-1]) for window in windows]
    cupy.cuda.Device().synchronize()
    vicinal.release_memory()  # so that the tables must grow, too
    gate.hold()
    for window, out in zip(windows, outs, strict=True):
        focal(a, "mean", window, out=out)
    assert not cupy.cuda.get_current_stream().done
    gate.open()
    for window, out in zip(windows, outs, strict=True):
        assert_array_equal(out.get(), focal(A, "mean", window, device="cpu"))


def test_out_of_another_library_is_ordered_both_ways(cupy, torch, gate):
    a, out = cupy.asarray(A), torch.zeros(A.shape, device="cuda")
    ours, theirs = cupy.cuda.Stream(non_blocking=True), torch.cuda.Stream()
    seen = out.clone()
    torch.cuda.synchronize()
    with ours, torch.cuda.stream(theirs):
        gate.hold()
        mean(a, 1, out=out)
        seen.copy_(out)
    gate.open()
    assert_array_equal(seen.cpu().numpy(), mean(A, 1, device="cpu"))

    with torch.cuda.stream(theirs):
        torch.cuda._sleep(200_000_000)
        out.zero_()
        with ours:
            mean(a, 2, out=out)
    torch.cuda.synchronize()
    assert_array_equal(out.cpu().numpy(), mean(A, 2, device="cpu"))


def test_a_rule_s_inputs_of_two_libraries_are_ordered(cupy, torch):
    a, b, rule = cupy.asarray(A), torch.zeros(A.shape, device="cuda"), "return a(0,0) + b(0,0);"
    vicinal.apply({"a": a, "b": b}, rule, 0)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(200_000_000)
        b.fill_(2)
        found = vicinal.apply({"a": a, "b": b}, rule, 0)
    assert_array_equal(found.get(), A + 2)


@pytest.mark.parametrize("place", ["cpu", "cuda"])
def test_out_with_the_conjugate_or_negative_bit(torch, place):
    x = torch.from_numpy(A).to(place)
    out = torch.zeros(A.shape, dtype=torch.complex64, device=place).conj()
    assert torch.equal(vicinal.hilbert(x, taps=31, out=out), vicinal.hilbert(x, taps=31))
    assert out.imag.is_neg()
    assert torch.equal(mean(x, 0, out=out.imag), mean(x, 0))
    assert torch.equal(out.imag, mean(x, 0))


@pytest.mark.parametrize("place", ["cpu", "cuda"])
def test_autograd_knows_that_out_was_overwritten(torch, place):
    x = torch.from_numpy(A).to(place)
    weights, out = torch.ones_like(x, requires_grad=True), torch.ones_like(x)
    loss = (weights * out).sum()
    mean(x, 0, out=out)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
    with pytest.raises(ValueError, match="out requires a gradient"):
        mean(x, 0, out=weights * 2)
    with torch.inference_mode():
        assert torch.equal(mean(x, 0, out=torch.empty_like(x)), out)


SHORT_CALLS = {
    "weights": lambda a: mean(a, 3),
    "sum": lambda a: focal(a, "sum", circle(9)),
    "max": lambda a: focal(a, "max", circle(12)),
    "median": lambda a: focal(a, "median", vicinal.rectangle(3, 3)),
    "wide median": lambda a: focal(a, "median", circle(20)),
    "habitat": lambda a: vicinal.habitat(a, 9, 126),
    "sobel": lambda a: vicinal.sobel(a),
    "canny": lambda a: vicinal.canny(a, 0.5, 1, sigma=1),
    "fir": lambda a: vicinal.envelope(a, taps=31),
    "fft": lambda a: vicinal.envelope(a),
    "bmode": lambda a: vicinal.bmode(a - 0.5),
    "rule": lambda a: vicinal.apply(a, "return at(0,1) - at(1,0);", 1, steps=40, missing="spread"),
}


@pytest.mark.parametrize("name", SHORT_CALLS)
def test_a_graph_outlives_later_calls_and_the_context(torch, name):
    call, a, graph = SHORT_CALLS[name], torch.from_numpy(A).cuda(), torch.cuda.CUDAGraph()
    with torch.cuda.stream(torch.cuda.Stream()):
        call(a)
    torch.cuda.synchronize()
    with torch.cuda.graph(graph):
        out = call(a)
    for other in SHORT_CALLS.values():
        other(a[:200, :300])
    for _ in range(2):
        a.copy_(torch.rand_like(a))
        graph.replay()
        assert torch.equal(out, call(a))
        vicinal.release_memory()


def test_the_first_call_of_a_context_may_be_captured(cupy):
    a, out = cupy.asarray(A), cupy.zeros_like(cupy.asarray(A))
    vicinal.release_memory()
    with cupy.cuda.Stream() as stream:
        stream.begin_capture()
        mean(a, 4, out=out)
        graph = stream.end_capture()
        assert not out.any()
        graph.launch()
        assert_array_equal(out.get(), mean(A, 4, device="cpu"))


@pytest.mark.parametrize(
    "call",
    [
        lambda a: focal(a, "majority", circle(20)),
        lambda a: focal(a, "sum", circle(2), verify=True),
        lambda a: focal(a, "sum", circle(2), device="cpu"),
        lambda a: focal(a, "sum", circle(2), out=np.empty_like(A)),
        lambda a: vicinal.find_contours(a, threshold=0.5),
        lambda a: vicinal.grain_stats((a * 9).int()),
    ],
)
def test_a_call_that_waits_is_refused_and_the_capture_goes_on(torch, call):
    a, graph = torch.from_numpy(A).cuda(), torch.cuda.CUDAGraph()
    call(a)
    with torch.cuda.graph(graph):
        with pytest.raises(vicinal.Error, match="cannot be captured"):
            call(a)
        out = mean(a, 5)
    graph.replay()
    assert_array_equal(out.cpu().numpy(), mean(A, 5, device="cpu"))
    call(a)
