"""What the benchmark's sections share. Each has `rows(data, baselines)`, which yields `Row`s and `Figure`s."""

import os
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable
from typing import Any, NamedTuple

PATIENCE = 1.5  # seconds after which a measurement is not repeated
MOST_RUNS = 25


class Row(NamedTuple):
    """A timing of seqbp, beside the fastest peer if there is one."""

    label: str
    seconds: float
    peer: str | None = None
    peer_seconds: float | None = None
    tokens: int | None = None  # to give a rate
    peak_bytes: int | None = None


class Figure(NamedTuple):
    """Any other measurement, ready to print."""

    label: str
    value: str
    peer: str = ""


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    began = time.perf_counter()
    result = work()
    return time.perf_counter() - began, result


def fastest(work: Callable[[], Any]) -> float:
    """The best of several runs, or one run of something slow. Warm up first whatever compiles."""
    runs = [timed(work)[0]]
    while len(runs) < MOST_RUNS and sum(runs) < PATIENCE:
        runs.append(timed(work)[0])
    return min(runs)


def peak_bytes(work: Callable[[], Any]) -> int:
    """The most that Python, NumPy and Numba hold for this work at any time. It also serves as a warm-up."""
    work()
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def compare(label: str, ours: Callable[[], Any], tokens: int | None = None, **peers: Callable[[], Any]) -> Row:
    """Time seqbp and each peer by the same rule, and keep the fastest peer."""
    peak = peak_bytes(ours)
    seconds, others = fastest(ours), {name: fastest(work) for name, work in peers.items()}
    peer = min(others, key=others.__getitem__, default=None)
    return Row(label, seconds, peer, others.get(peer), tokens, peak)


def run_python(*arguments: Any, **variables: str) -> tuple[float, int]:
    """The seconds and the peak resident bytes of a new Python process."""
    began = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=os.environ | variables)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - began, usage.ru_maxrss * 1024
