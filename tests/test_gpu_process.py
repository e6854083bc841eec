"""Vicinal as a guest in a process: the caller's CUDA context, JAX, and pip's NVIDIA libraries."""

import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import vicinal

pytestmark = pytest.mark.gpu

START = """
import ctypes, sys
import numpy as np, vicinal
from numpy.testing import assert_array_equal

cuda = ctypes.CDLL("libcuda.so.1")
A = np.random.default_rng(0).random((200, 300), np.float32)

def mean(a, **more):
    return vicinal.focal(a, "mean", vicinal.circle(3), **more)

def current():
    context = ctypes.c_void_p()
    cuda.cuCtxGetCurrent(ctypes.byref(context))
    return context.value

def create_context(device):
    context = ctypes.c_void_p()
    assert cuda.cuInit(0) == 0 and cuda.cuCtxCreate_v2(ctypes.byref(context), 0, device) == 0
    return context

def has_primary_context(device):
    flags, is_active = ctypes.c_uint(), ctypes.c_int()
    cuda.cuDevicePrimaryCtxGetState(device, ctypes.byref(flags), ctypes.byref(is_active))
    return bool(is_active.value)

EXPECTED = mean(A, device="cpu")
"""


def in_new_process(code, *launcher):
    arguments = [*launcher, sys.executable, "-c", START + textwrap.dedent(code)]
    done = subprocess.run(arguments, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_work_runs_in_the_callers_context_and_survives_its_end():
    in_new_process("""
        for _ in range(3):
            own = create_context(0)
            assert_array_equal(mean(A, device="cuda"), EXPECTED)
            assert_array_equal(vicinal.apply(A, "return -at(0,0);", 0, device="cuda"), -A)
            assert current() == own.value and not has_primary_context(0)
            assert cuda.cuCtxDestroy_v2(own) == 0
        vicinal.release_memory()
        assert_array_equal(mean(A, device="cuda"), EXPECTED)
        assert current() is None
        assert cuda.cuDevicePrimaryCtxReset_v2(0) == 0
        assert_array_equal(mean(A, device="cuda"), EXPECTED)
    """)


def test_cuda_is_the_current_device_and_others_are_left_alone():
    if len(vicinal.info().gpus) < 2:
        pytest.skip("this needs two GPUs")
    in_new_process("""
        mean(A, device="cuda:1")
        vicinal.release_memory()
        create_context(1)
        assert_array_equal(mean(A, device="cuda"), EXPECTED)
        assert vicinal.last_call().device == "cuda:1" and not has_primary_context(0)
    """)


@pytest.mark.parametrize("absent", [[], ["cupy"], ["cupy", "torch"]])
def test_jax_arrays_in_and_out(absent, monkeypatch):
    pytest.importorskip("jax")
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    in_new_process(f"""
        sys.modules.update(dict.fromkeys({absent}))
        import jax
        a, whole = jax.numpy.asarray(A), (A * 2**30).astype(np.int32)
        found = mean(a * 1)
        assert isinstance(found, jax.Array) and found.device == a.device
        assert vicinal.last_call().device == "cuda:0" or {len(absent)} == 2
        assert_array_equal(np.asarray(found), EXPECTED, strict=True)
        gx, gy = vicinal.gradient(jax.numpy.asarray(whole))
        assert_array_equal(np.asarray(gy), vicinal.gradient(whole).gy, strict=True)
        assert_array_equal(vicinal.apply(dict(a=a, b=a), "return a(0,0) + b(0,0);", 0), 2 * A)
        assert len(vicinal.find_contours(a, threshold=0.5)) > 100
    """)


def test_nvrtc_and_cufft_from_wheels_alone(tmp_path, monkeypatch):
    """The toolkit is hidden in a mount namespace of the test's own."""
    if not any(list(Path(entry).glob("nvidia/*/lib/libnvrtc.so.*")) for entry in sys.path):
        pytest.skip("pip's nvidia-cuda-nvrtc is not installed")
    toolkit = Path("/usr/local/cuda").resolve()
    hide = ["unshare", "--mount", "sh", "-c", f'mount -t tmpfs none {toolkit} && exec "$@"', "sh"]
    if subprocess.run([*hide, "true"], capture_output=True).returncode:
        pytest.skip("the toolkit cannot be hidden here")
    monkeypatch.setenv("VICINAL_CACHE_DIR", str(tmp_path))
    code = """
        assert_array_equal(vicinal.apply(A, "return -at(0,0);", 0, device="cuda"), -A)
        assert abs(vicinal.envelope(A, device="cuda") - vicinal.envelope(A)).max() < 1e-5
        loaded = [line for line in open("/proc/self/maps") if "nvrtc" in line or "cufft" in line]
        assert loaded and all("/nvidia/" in line for line in loaded), loaded
    """
    in_new_process(code, *hide)
