"""Arrays that lie on the GPU, and the CUDA layer."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import vicinal
from vicinal import circle, focal, habitat

pytestmark = pytest.mark.gpu

A = np.random.default_rng(0).random((700, 900), np.float32)


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


LAYOUTS = [
    lambda a: a,
    lambda a: a.T,
    lambda a: a[3::2, 1:-4],
    lambda a: a.reshape(2, 7, 50, 900),
    lambda a: a > 0.5,
    lambda a: a[0],
    lambda a: a[:0],
]


@pytest.mark.parametrize("layout", [*LAYOUTS, lambda a: a[::-1, ::-3]])
@pytest.mark.parametrize("device", ["auto", "cpu"])
def test_cupy_in_and_out(cupy, layout, device):
    found = habitat(layout(cupy.asarray(A)), 7, 74, device=device, verify=True)
    assert isinstance(found, cupy.ndarray)
    assert_array_equal(found.get(), habitat(layout(A), 7, 74, device="cpu"))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_torch_in_and_out(torch, layout):
    found = focal(layout(torch.tensor(A, device="cuda")), ["mean", "count"], circle(5))
    for stat, result in found.items():
        assert result.is_cuda
        assert_array_equal(result.cpu().numpy(), focal(layout(A), stat, circle(5), device="cpu"))


@pytest.mark.parametrize("device", ["auto", "cpu"])
def test_out_may_be_strided_or_elsewhere(cupy, device):
    expected = focal(A, "sum", circle(3), device="cpu")
    room = cupy.zeros((700, 1800), np.float32)
    focal(cupy.asarray(A), "sum", circle(3), out=room[::-1, ::2], device=device)
    assert_array_equal(room.get()[::-1, ::2], expected)
    assert not room[:, 1::2].any()
    on_host = focal(cupy.asarray(A), "sum", circle(3), out=np.empty_like(A), device=device)
    on_device = focal(A, "sum", circle(3), out=cupy.empty(A.shape, "f4"), device=device)
    assert_array_equal(on_host, expected)
    assert_array_equal(on_device.get(), expected)


def test_work_joins_the_current_stream_without_waiting(torch):
    source = torch.tensor(A, device="cuda")
    habitat(source, 9, 126)
    stream = torch.cuda.Stream()
    with torch.cuda.stream(stream):
        a = torch.zeros_like(source)
        habitat(a, 9, 126)
        torch.cuda.synchronize()
        torch.cuda._sleep(1_000_000_000)
        a.copy_(source)
        found = habitat(a, 9, 126)
        assert not stream.query()
    stream.synchronize()
    assert_array_equal(found.cpu().numpy(), habitat(A, 9, 126, device="cpu"))


def test_threads_with_streams_of_their_own(cupy):
    def model(radius):
        with cupy.cuda.Stream(non_blocking=True):
            return habitat(cupy.asarray(A), radius, 1.57 * radius * radius).get()

    radii = [3, 20, 70, 9, 40, 100] * 3
    with ThreadPoolExecutor(4) as pool:
        for radius, found in zip(radii, pool.map(model, radii), strict=True):
            assert_array_equal(found, habitat(A, radius, 1.57 * radius * radius, device="cpu"))


@pytest.mark.parametrize("border", ["shrink", "mirror", "wrap"])
def test_an_input_larger_than_the_device_is_streamed(monkeypatch, border):
    monkeypatch.setenv("VICINAL_GPU_CAP", "shared=48K,memory=1M,cores=384")
    found = focal(A, "mean", circle(20), border=border, device="cuda")
    assert vicinal.last_call().launches > 20
    assert_array_equal(found, focal(A, "mean", circle(20), border=border, device="cpu"))


def test_a_tiny_budget_does_not_multiply_launches():
    found = focal(A, "sum", circle(130), device="cuda", memory="100K")
    assert vicinal.last_call().launches < 20
    assert_array_equal(found, focal(A, "sum", circle(130), device="cpu"))


def test_a_window_larger_than_the_device(monkeypatch):
    monkeypatch.setenv("VICINAL_GPU_CAP", "memory=1M")
    with pytest.raises(MemoryError, match="cuda:0"):
        focal(A, "sum", circle(600), device="cuda")
    assert habitat([1, 1], 1, 2, device="cuda").all()


def test_auto_takes_the_gpu_for_long_work_and_else_warns_once(monkeypatch):
    a = np.ones((3000, 3000), np.float32)
    vicinal.release_memory()
    focal(a, "sum", circle(1000), threads=1)
    assert vicinal.last_call().device == "cuda:0"
    monkeypatch.setenv("VICINAL_GPU_CAP", "memory=64K")
    with pytest.warns(RuntimeWarning, match="using the CPU") as warned:
        results = [focal(a, "sum", circle(100), threads=2) for _ in range(2)]
    vicinal.release_memory()
    assert len(warned) == 1
    assert results[0][1500, 1500] == 31417


def in_child():
    with pytest.raises(vicinal.Error, match="fork"):
        habitat(A, 1, 1, device="cuda")
    vicinal.release_memory()
    with pytest.raises(vicinal.Error, match="fork"):
        habitat(A, 1, 1, device="cuda")
    return habitat(A, 3, 14)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_cuda_in_a_forked_child_is_an_error():
    expected = habitat(A, 3, 14, device="cuda")
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(in_child).get(60), expected)
