"""Threads, fork, progress and Ctrl-C."""

import multiprocessing
import os
import resource
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import vicinal

A = np.random.default_rng(0).random((400, 700), np.float32)


def model(radius=9):
    return vicinal.habitat(A, radius, radius * radius * 1.57, device="cpu", threads=3)


def endless(**options):
    """Long work, with little memory."""
    a = np.broadcast_to(A[0, :500], (1000, 500))
    return vicinal.focal(a, "sum", vicinal.circle(20000), border="wrap", threads=2, **options)


def test_calls_from_many_threads():
    with ThreadPoolExecutor(6) as pool:
        found = list(pool.map(model, range(24)))
    for radius, result in enumerate(found):
        assert_array_equal(result, model(radius))


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_the_cpu_works_after_fork():
    expected = model()
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert_array_equal(pool.apply_async(model).get(60), expected)


def test_other_threads_run_during_a_call():
    started, answered = threading.Event(), threading.Event()

    def progress(done):
        started.set()
        if answered.is_set():
            raise StopIteration

    helper = threading.Thread(target=lambda: (started.wait(), answered.set()))
    helper.start()
    with pytest.raises(StopIteration):
        endless(device="cpu", progress=progress)
    helper.join()


def test_ctrl_c_stops_a_call_and_the_next_one_works(device):
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.2)
    try:
        with pytest.raises(KeyboardInterrupt):  # noqa: PT012
            while True:
                endless(device=device)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    assert vicinal.habitat([1, 1], 1, 2, device=device).all()


def test_progress_rises():
    seen = []
    vicinal.focal(A, "sum", vicinal.circle(6), device="reference", threads=1, progress=seen.append)
    assert seen == sorted(seen)
    assert 0 <= seen[0] <= seen[-1] <= 1


def test_cuda_without_a_gpu_is_an_error():
    with pytest.raises(vicinal.Error, match="GPU"):
        vicinal.habitat(A, 1, 1, device=f"cuda:{len(vicinal.info().gpus)}")


def test_short_work_on_the_host_stays_on_the_cpu():
    vicinal.release_memory()
    vicinal.habitat(A, 20, 600)
    assert vicinal.last_call().device == "cpu"
    assert "habitat_bounds" in vicinal.last_call().kernel.split("+")


def test_an_unknown_simd_level_is_an_error(monkeypatch):
    monkeypatch.setenv("VICINAL_ISA", "sse9")
    with pytest.raises(ValueError, match="VICINAL_ISA"):
        model()


@pytest.mark.parametrize("dtype", ["uint8", "float32", "float64"])
def test_a_large_result_starts_far_from_where_other_arrays_do_in_a_page(dtype):
    """Copying rows to an array that starts a few bytes later in its page is slow on some CPUs."""
    found = vicinal.focal(np.ones((1024, 1024), dtype), "max", vicinal.circle(1), device="cpu")
    assert found.ctypes.data % 64 == 0
    assert 1024 <= found.ctypes.data % 4096 <= 3072


def test_a_dropped_result_lends_its_memory_to_the_next():
    def resident():
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")

    image = np.tile(np.eye(8, dtype=np.uint8), (1000, 1000))
    vicinal.release_memory()
    held = vicinal.sobel(image, threshold=1)
    dropped = vicinal.sobel(image, threshold=9).ctypes.data
    between = np.ones_like(image)
    again = vicinal.sobel(image, threshold=1)
    assert again.ctypes.data == dropped != between.ctypes.data
    assert_array_equal(again, held)
    again.resize(2 * image.size, refcheck=False)  # it owns its data
    assert_array_equal(again[: image.size], held.ravel())
    del held, again
    before = resident()
    vicinal.release_memory()
    assert before - resident() > 2.5 * image.size


def test_large_and_small_results_that_take_turns_need_no_fresh_pages():
    image = np.tile(np.eye(8, dtype=np.uint8), (2000, 1000))
    vicinal.release_memory()
    for _ in range(3):
        before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
        for part in (image, image[:2000]):
            vicinal.sobel(part, threshold=1, device="cpu")
    huge_pages = image.size >> 21
    assert resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before < huge_pages / 2
