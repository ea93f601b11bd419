"""Sending work to a Dask cluster, for `parallel.spread`."""

import ctypes
import os
import pickle
import platform
import uuid
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from typing import Any

from seqbp._support.extras import needs_extra

with needs_extra("dask"):
    from distributed import Client, Future, WorkerPlugin, get_worker

STREAMED_PER_TASK = 16  # one item of a stream takes less time than Dask needs to schedule it
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # mallopt's names for them


class Parcel:
    """An object that crosses the cluster as bytes, and is opened once where it is used.

    Dask's own transport can leave arrays read-only or unaligned. Pickle's protocol 4 always gives ordinary ones.
    """

    def __init__(self, contents: Any) -> None:
        self._data = pickle.dumps(contents, protocol=4)

    @cached_property
    def contents(self) -> Any:
        return pickle.loads(self._data)

    def __getstate__(self) -> dict[str, bytes]:
        return {"_data": self._data}

    def __sizeof__(self) -> int:
        return len(self._data)  # what the scheduler weighs before it moves data


class Job(WorkerPlugin):
    """The function and the model, held by every worker, even one that joins or restarts later.

    Scattered data would not do: Dask drops its idle copies, and fetches them again.
    """

    def __init__(self, work: Callable[[Any, Any], Any], shared: Any) -> None:
        self.name, self.parcel = f"seqbp-{uuid.uuid4().hex}", Parcel((work, shared))


def place(items: list[Any], client: Client) -> list[Future]:
    return client.scatter([Parcel(item) for item in items], hash=False)


@contextmanager
def submitted(work: Callable[[Any, Any], Any], shared: Any, items: Iterable[Any], client: Client) -> Iterator[Any]:
    """A lazy stream of futures. Each gives a `Parcel` of the results for a few items."""
    job = Job(work, shared)
    client.register_plugin(job)
    try:
        yield (client.submit(_run, job.name, *parcels, pure=False) for parcels in _by_task(items))
    finally:
        if client.status == "running":  # a stream that was left unread may outlive its client
            client.unregister_worker_plugin(job.name)


def _by_task(items: Iterable[Any]) -> Iterator[list[Any]]:
    size = 1 if isinstance(items, Sized) else STREAMED_PER_TASK
    parcels = (item if isinstance(item, Future) else Parcel(item) for item in items)
    while group := list(islice(parcels, size)):
        yield group


@contextmanager
def reusing_memory() -> Iterator[None]:
    """Dask has glibc return freed memory at once, and fetching it again for each batch adds a third to the time."""
    usual = os.environ.get("MALLOC_TRIM_THRESHOLD_", "")
    if not usual.isdecimal() or platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(_TRIM_THRESHOLD, 2**27)
    libc.mallopt(_MMAP_THRESHOLD, 2**25)
    try:
        yield
    finally:
        libc.mallopt(_TRIM_THRESHOLD, int(usual))
        libc.mallopt(_MMAP_THRESHOLD, int(os.environ.get("MALLOC_MMAP_THRESHOLD_") or 2**17))


@reusing_memory()
def _run(name: str, *items: Parcel) -> Parcel:
    work, shared = get_worker().plugins[name].parcel.contents
    return Parcel([work(shared, item.contents) for item in items])
