"""What the machine offers, and what the last call did."""

import os
import sys
from typing import NamedTuple

from vicinal import _core

# Where pip's nvidia-* wheels put NVRTC and cuFFT.
for _entry in reversed(sys.path):
    if os.path.isdir(_folder := os.path.join(_entry, "nvidia")) and os.path.isabs(_folder):
        _core.add_nvidia_folder(os.fsencode(_folder))


class Info(NamedTuple):
    """This build on this machine. `cuda_version` is 0 for a build without CUDA."""

    version: str
    isa: str
    threads: int
    cuda_version: int
    gpus: list[str]


class CallReport(NamedTuple):
    """Where and how a call ran. `longest_launch` (seconds) is measured under VICINAL_GPU_CAP."""

    device: str
    kernel: str
    isa: str
    launches: int
    longest_launch: float
    verified: int


def info() -> Info:
    """Describe the build, the CPU and the GPUs. This starts the CUDA driver, if there is one."""
    return Info(*_core.info())


def last_call() -> CallReport:
    """Report on this thread's last operation."""
    return CallReport(*_core.last_call())


def release_memory() -> None:
    """Give back the threads and the host and GPU buffers that are kept between calls."""
    _core.release_memory()
