"""Progress bars: on stderr, and only if that is a terminal."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, BinaryIO, TypeVar

Item = TypeVar("Item")


def track(items: Iterable[Item], label: str, wanted: bool, unit: str = "step") -> Iterable[Item]:
    if not (wanted and _on_terminal()):
        return items
    from tqdm import tqdm

    return tqdm(items, desc=label, unit=f" {unit}", leave=False)


@contextmanager
def counting(total: int, label: str, wanted: bool, unit: str) -> Iterator[Callable[[int], Any]]:
    """For work in uneven steps: a function to call with the size of each."""
    if not (wanted and _on_terminal()):
        yield lambda count: None
        return
    from tqdm import tqdm

    with tqdm(total=total, desc=label, unit=f" {unit}", unit_scale=True, leave=False, smoothing=0.02) as bar:
        yield bar.update


def track_writes(file: BinaryIO, label: str) -> AbstractContextManager[Any]:
    """The file, with a count of the bytes that are written to it."""
    if not _on_terminal():
        return nullcontext(file)
    from tqdm import tqdm

    return tqdm.wrapattr(file, "write", desc=label, unit="B", unit_scale=True, leave=False)


def _on_terminal() -> bool:
    return bool(sys.stderr and sys.stderr.isatty())
