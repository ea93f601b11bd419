"""Rendering the parts of an input in several processes, since parsing and writing text hold the GIL.

Workers take only the routine parts. Whatever depends on the output so far (a file's first sentence, an
error with its sentence number, a notice that is given once) is done in order by the main process.
"""

import multiprocessing
import os
import signal
import sys
import threading
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from typing import Any

from seqbp._support.parallel import in_order, worker_count
from seqbp.cli.tagging.parts import Part
from seqbp.cli.tagging.rendering import Renderer
from seqbp.errors import SeqbpError
from seqbp.models.encoders.hardware import holds_a_gpu, keep_to_one_thread

# A forked worker inherits the model and the loaded kernels. Only Linux forks safely.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"

_shared: Callable[..., Any]  # set in each worker


def render_parts(renderer: Renderer, parts: Iterable[Part], workers: int) -> Generator[str, None, None]:
    """The output, which is the same for any number of workers. Closing the generator stops them."""
    count, parts = _process_count(workers), iter(parts)
    # The first part loads the kernels for the workers to inherit, and a short input needs no workers.
    for part in islice(parts, 1):
        yield from renderer.render(part)
    if count == 1 or holds_a_gpu():
        yield from chain.from_iterable(map(renderer.render, parts))
    else:
        with _pool(count, partial(type(renderer), renderer.model, renderer.request)) as pool:
            yield from _render_in_pool(renderer, parts, pool, 2 * count)


def map_in_processes(work: Callable[[Any], Any], items: Sequence[Any], workers: int) -> Generator[Any, None, None]:
    """work(item) for each, in order. A process gets `work` once, however large it is."""
    count = _process_count(workers)
    yield from map(work, items[:1])
    if count == 1 or holds_a_gpu():
        yield from map(work, items[1:])
    else:
        with _pool(count, work) as pool:
            yield from in_order((_submit(pool, _call_in_worker, item) for item in items[1:]), 4 * count)


def _process_count(workers: int) -> int:
    return min(worker_count(workers), 61) if sys.platform == "win32" else worker_count(workers)  # a pool's most there


def _submit(pool: ProcessPoolExecutor, function: Callable[[Any], Any], item: Any) -> Future:
    with _interrupts_held():  # this may start a worker
        return pool.submit(function, item)


def _render_in_pool(renderer: Renderer, parts: Iterator[Part], pool: ProcessPoolExecutor, ahead: int) -> Iterator[str]:
    jobs = _submitted(renderer, parts, pool)
    waiting = deque(islice(jobs, ahead))
    while waiting:
        part, future = waiting.popleft()
        if isinstance(part, SeqbpError):
            raise part
        waiting.extend(islice(jobs, 1))
        rendered = future.result() if future else None
        if rendered is None or renderer.is_opening:
            yield from renderer.render(part)
        else:
            yield renderer.writer.pass_over(*rendered)


def _submitted(
    renderer: Renderer, parts: Iterator[Part], pool: ProcessPoolExecutor
) -> Iterator[tuple[Part | SeqbpError, Future | None]]:
    """Each part, with a future if it went to a worker. An error that is met while reading ahead waits its turn."""
    try:
        for part in parts:
            yield part, _submit(pool, _render_in_worker, part) if renderer.can_share(part) else None
    except SeqbpError as error:
        yield error, None


@contextmanager
def _pool(count: int, shared: Callable[..., Any]) -> Iterator[ProcessPoolExecutor]:
    context = multiprocessing.get_context(START_METHOD)
    pool = ProcessPoolExecutor(count, context, _start_worker, (shared,))
    try:
        with warnings.catch_warnings():
            # Python 3.12 warns of forking beside any thread. A worker needs no lock that another thread holds.
            warnings.filterwarnings("ignore", ".*multi-threaded.*fork", DeprecationWarning)
            yield pool
    except BrokenExecutor:
        raise SeqbpError("a worker process was stopped, perhaps for lack of memory; try fewer --workers") from None
    finally:
        with _interrupts_held():
            pool.shutdown(cancel_futures=True)


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Put off Ctrl-C. A new worker inherits this, and so prints no traceback while it starts."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start_worker(shared: Callable[..., Any]) -> None:
    global _shared
    _shared = shared
    keep_to_one_thread()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the main process answers Ctrl-C
    warnings.simplefilter("error", UserWarning)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """If the main process is killed, a worker would otherwise wait for ever."""
    multiprocessing.parent_process().join()  # type: ignore[union-attr]
    os._exit(1)


def _call_in_worker(item: Any) -> Any:
    return _shared(item)


def _render_in_worker(part: Part) -> tuple[str, int] | None:
    """The text and its number of sentences, or None if the main process must do it."""
    renderer = _shared()
    renderer.writer.pass_over("", 1)  # not the start of the output
    try:
        text = "".join(renderer.render(part))
    except (SeqbpError, UserWarning):
        return None
    return text, renderer.writer.count - 1
