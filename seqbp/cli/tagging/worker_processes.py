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
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice

from seqbp._support.parallel import worker_count
from seqbp.cli.tagging.parts import Part
from seqbp.cli.tagging.rendering import Renderer
from seqbp.errors import SeqbpError
from seqbp.models.encoders.hardware import holds_a_gpu, keep_to_one_thread

# A forked worker inherits the model and the loaded kernels. Only Linux forks safely.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"

_new_renderer: Callable[[], Renderer]  # set in each worker


def render_parts(renderer: Renderer, parts: Iterable[Part], workers: int) -> Generator[str, None, None]:
    """The output, which is the same for any number of workers. Closing the generator stops them."""
    count, parts = worker_count(workers), iter(parts)
    if sys.platform == "win32":
        count = min(count, 61)  # the most that a pool can wait for there
    is_serial = count == 1 or renderer.is_serial
    # The first part loads the kernels for the workers to inherit, and a short input needs no workers.
    for part in islice(parts, None if is_serial else 1):
        yield from renderer.render(part)
    if holds_a_gpu():
        yield from chain.from_iterable(map(renderer.render, parts))
    elif not is_serial:
        with _pool(count, renderer) as pool:
            yield from _render_in_pool(renderer, parts, pool, 2 * count)


def _render_in_pool(renderer: Renderer, parts: Iterator[Part], pool: ProcessPoolExecutor, ahead: int) -> Iterator[str]:
    jobs = _submitted(parts, pool)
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


def _submitted(parts: Iterator[Part], pool: ProcessPoolExecutor) -> Iterator[tuple[Part | SeqbpError, Future | None]]:
    """Each part, with a future if it went to a worker. An error that is met while reading ahead waits its turn."""
    try:
        for part in parts:
            with _interrupts_held():  # this may start a worker
                future = pool.submit(_render_in_worker, part) if part.is_portable and not part.opens_file else None
            yield part, future
    except SeqbpError as error:
        yield error, None


@contextmanager
def _pool(count: int, renderer: Renderer) -> Iterator[ProcessPoolExecutor]:
    context = multiprocessing.get_context(START_METHOD)
    pool = ProcessPoolExecutor(
        count, context, _start_worker, (partial(type(renderer), renderer.model, renderer.request),)
    )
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


def _start_worker(new_renderer: Callable[[], Renderer]) -> None:
    global _new_renderer
    _new_renderer = new_renderer
    keep_to_one_thread()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the main process answers Ctrl-C
    warnings.simplefilter("error", UserWarning)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """If the main process is killed, a worker would otherwise wait for ever."""
    multiprocessing.parent_process().join()  # type: ignore[union-attr]
    os._exit(1)


def _render_in_worker(part: Part) -> tuple[str, int] | None:
    """The text and its number of sentences, or None if the main process must do it."""
    renderer = _new_renderer()
    renderer.writer.pass_over("", 1)  # not the start of the output
    try:
        text = "".join(renderer.render(part))
    except (SeqbpError, UserWarning):
        return None
    return text, renderer.writer.count - 1
