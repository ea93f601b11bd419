"""Pausing Python's cycle collector."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """For work that makes many lasting objects, which the collector would only walk again and again."""
    if not gc.isenabled():  # only the one who will enable it again may disable it, or threads could leave it off
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
