"""Time the benchmarks' calls with two builds in turns, and compare their results.

Each build runs in a process of its own. A call whose times differ by more than the tolerance is
timed for more rounds, so that noise does not pass for a change.
"""

import argparse
import contextlib
import os
import statistics
import subprocess
import sys
import zlib
from typing import Any

import numpy as np

import vicinal
from bench import calls, timing

TOLERANCE = 0.05
ROUND_MS = 10
ROUNDS, MOST_ROUNDS, MOST_MS = 3, 41, 2500


def _checksum(result: Any) -> int:
    if isinstance(result, vicinal.Contours):
        result = (result.points, result.offsets)
    if isinstance(result, dict | tuple):
        parts = result.values() if isinstance(result, dict) else result
        return zlib.crc32(repr([_checksum(part) for part in parts]).encode())
    cells = np.ascontiguousarray(result.get() if hasattr(result, "get") else result)
    return zlib.crc32(np.where(cells == cells, cells, cells.dtype.type(0)).data)


def _timer(job: timing.Job, on_gpu: bool, repeats: int) -> float:
    if on_gpu:
        return timing.on_device(job, rounds=1, calls=repeats)[0]
    return timing.once(lambda: [job() is None for _ in range(repeats)]) / repeats


def serve(families: list[str], on_gpu: bool) -> None:
    """Name each call, then time it for each line of input until an empty one."""
    move: calls.Move = np.asarray
    if on_gpu:
        import cupy

        move = cupy.asarray
    answers = sys.stdout
    with contextlib.redirect_stdout(sys.stderr):
        for family in families:
            for name, job in calls.FAMILIES[family](move):
                print(_checksum(job()), f"{family}: {name}", file=answers, flush=True)
                while line := input():
                    print(_timer(job, on_gpu, int(line)), file=answers, flush=True)


class _Build:
    def __init__(self, path: str | None, words: list[str]) -> None:
        names = {"PYTHONPATH": path} if path else {}
        self._process = subprocess.Popen(
            [sys.executable, "-m", "bench.builds", "--serve", *words],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | names,
        )

    def ask(self, line: str | None) -> str:
        assert self._process.stdin
        assert self._process.stdout
        if line is not None:
            print(line, file=self._process.stdin, flush=True)
        return self._process.stdout.readline().strip()

    def has_failed(self) -> bool:
        return self._process.wait() != 0


def _times(builds: list[_Build]) -> list[float]:
    first = min(float(build.ask("1")) for build in builds)
    repeats = str(min(1 + int(ROUND_MS / first), 1000))
    times: dict[_Build, list[float]] = {build: [] for build in builds}
    for count in range(1, MOST_ROUNDS + 1):
        for build in builds[:: 1 if count % 2 else -1]:
            times[build].append(float(build.ask(repeats)))
        old, new = (statistics.median(taken) for taken in times.values())
        if count >= ROUNDS and (new < old * (1 + TOLERANCE / 2) or count * first > MOST_MS):
            break
    return [old, new]


def compare(other: str, words: list[str]) -> bool:
    """Print the table, and tell whether no call got slower."""
    builds = [_Build(other, words), _Build(None, words)]
    timing.heading("Two builds (ms)", "call", "other", "this", "ratio", "")
    slower, line = 0, None
    while all(answers := [build.ask(line) for build in builds]):
        (theirs, name), (ours, _) = (answer.split(" ", 1) for answer in answers)
        old, new = _times(builds)
        is_slower = new > old * (1 + TOLERANCE)
        remarks = ["slower"] * is_slower + ["other bits"] * (ours != theirs)
        timing.row(name, old, new, f"{new / old:.2f}", ", ".join(remarks))
        slower, line = slower + is_slower, ""
    print(f"\n{slower} calls are over {TOLERANCE:.0%} slower")
    return not slower and not any(answers) and not any(build.has_failed() for build in builds)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.builds", description=__doc__)
    parser.add_argument("families", nargs="*", help=f"any of {', '.join(calls.FAMILIES)}")
    parser.add_argument("--gpu", action="store_true", help="time the GPU instead of the CPU")
    role = parser.add_mutually_exclusive_group(required=True)
    role.add_argument("--other", metavar="FOLDER", help="where the other build's package lies")
    role.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    families = arguments.families or list(calls.FAMILIES)
    if arguments.serve:
        serve(families, arguments.gpu)
    else:
        sys.exit(not compare(arguments.other, families + ["--gpu"] * arguments.gpu))


main()
