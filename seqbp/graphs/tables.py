"""A factor's table: checked, private and immutable, so that factors and graphs can share it."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from seqbp._support.arrays import Array
from seqbp._support.checks import MAX_SCORE, as_numbers
from seqbp.errors import SeqbpError, TooLargeError

MAX_ENTRIES = 2**26  # in one table, or in all that a file declares
MAX_AXES = 63  # NumPy's limit, less one for a stack of tables
Axes = Sequence[Sequence[Any]]  # the states of each of a table's variables


@dataclass(frozen=True, eq=False)
class Table:
    values: Array  # as they were given
    log: bool
    scores: Array  # flat natural logs, less `log_scale`
    log_scale: float  # the highest score
    floor: float  # the lowest finite entry of `scores`


class TablePool:
    """Keeps one copy of each distinct table. It goes by content, so an edited array is a new table."""

    def __init__(self) -> None:
        self._tables: dict[tuple[Any, ...], Table] = {}

    def copy(self) -> "TablePool":
        twin = TablePool()
        twin._tables = self._tables.copy()
        return twin

    def get(self, values: Any, axes: Axes, log: bool, name: str) -> Table:
        is_plain = type(values) is np.ndarray and values.dtype == np.float64 and values.flags.c_contiguous
        numbers, shape = values if is_plain else as_numbers(values, name, *axes, logs=log), tuple(map(len, axes))
        return self._share(numbers, shape, bool(log), lambda: make_table(numbers, axes, log, name))

    def adopt(self, table: Table) -> Table:
        """Another graph's table, or an equal one that is already here."""
        return self._share(table.values, table.values.shape, table.log, lambda: table)

    def _share(self, numbers: Array, shape: tuple[int, ...], log: bool, make: Callable[[], Table]) -> Table:
        key = shape, log, zlib.crc32(numbers.data)
        known = self._tables.get(key)
        if known is None or not np.array_equal(known.values, numbers):
            known = self._tables[key] = make()
        return known


def make_table(values: Any, axes: Axes, log: bool, name: str) -> Table:
    numbers, shape = as_numbers(values, name, *axes), tuple(map(len, axes))
    if numbers.shape != shape:
        raise SeqbpError(f"{name} must have shape {shape}, an axis for each variable, not {numbers.shape}")
    check_entries(numbers.size, name)
    scores = numbers.ravel()
    if not log:
        with np.errstate(divide="ignore", invalid="ignore"):
            scores = np.log(scores)
    top = float(scores.max())
    if not top <= MAX_SCORE:
        at = np.argwhere(~(scores.reshape(shape) <= MAX_SCORE))[0].tolist()
        rule = f"a score is a natural log up to {MAX_SCORE:g}, or -inf" if log else "a weight is finite and >= 0"
        raise SeqbpError(f"{name} has {numbers[tuple(at)]} at {at}; {rule}")
    top = top if top > -np.inf else 0.0
    scores = scores - top
    return Table(numbers, bool(log), scores, top, float(scores.min(initial=0.0, where=scores > -np.inf)))


def check_entries(count: int, what: str) -> None:
    if count > MAX_ENTRIES:
        size = f"{count:,}" if count < 10**15 else f"over 2^{count.bit_length() - 1}"
        raise TooLargeError(f"{what} would have {size} entries, and the limit is {MAX_ENTRIES:,}; use smaller tables")


def check_axes(count: int, what: str) -> None:
    if count > MAX_AXES:
        raise TooLargeError(f"{what} has {count:,} variables, and the limit is {MAX_AXES}; use smaller tables")
