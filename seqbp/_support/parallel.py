"""Spreading work over threads, or over a Dask cluster. Results keep their order."""

import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from seqbp.errors import SeqbpError

Result = TypeVar("Result")
Workers = Any  # a number of threads, -1 for every usable core, or a dask.distributed.Client
CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def is_cluster(workers: Workers) -> bool:
    return hasattr(workers, "scatter")  # by its methods, so that Dask need not be imported


def worker_count(workers: Workers) -> int:
    if is_cluster(workers):
        if workers.asynchronous or workers.status != "running":
            raise SeqbpError("the Dask client given as workers must be open, and not asynchronous")
        return max(sum(workers.nthreads().values()), 1)
    if not isinstance(workers, int) or (workers < 1 and workers != -1):
        raise SeqbpError(f"workers must be a number from 1, -1 for every core, or a Dask client, not {workers!r}")
    return workers if workers > 0 else _usable_cores()


def _usable_cores() -> int:
    """Those that this process may run on, and no more than its container's share of processor time."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # there is no such file, or the quota is "max"
        quota, period = map(int, CPU_QUOTA.read_text().split())
        return min(cores, math.ceil(quota / period))
    return cores


def place(items: list[Any], workers: Workers) -> list[Any]:
    """Items that `spread` will be given many times. A cluster gets them once, and keeps them."""
    worker_count(workers)  # refuses a closed client
    if not (is_cluster(workers) and items):
        return items
    from seqbp._support import cluster

    return cluster.place(items, workers)


def spread(work: Callable[[Any, Any], Result], shared: Any, items: Iterable[Any], workers: Workers) -> Iterator[Result]:
    """work(shared, item) for each item, lazily. A cluster gets `shared` once for each worker."""
    count = worker_count(workers)

    def in_threads() -> Iterator[Result]:
        with ThreadPoolExecutor(count) as pool:
            yield from in_order((pool.submit(work, shared, item) for item in items), 2 * count)

    def on_cluster() -> Iterator[Result]:
        from seqbp._support import cluster

        with cluster.submitted(work, shared, items, workers) as futures:
            for results in in_order(futures, 2 * count):
                yield from results.contents

    if is_cluster(workers):
        return on_cluster()
    return in_threads() if count > 1 else (work(shared, item) for item in items)


def in_order(futures: Iterable[Any], ahead: int) -> Iterator[Any]:
    """The futures' results, with no more than `ahead` waiting, so that a stream stays in constant memory."""
    waiting: deque[Any] = deque()
    for future in futures:
        waiting.append(future)
        if len(waiting) > ahead:
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()
