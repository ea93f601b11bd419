"""A factor's table: checked, private and immutable, so that factors and graphs can share it."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np

from seqbp._support.arrays import Array
from seqbp._support.checks import MAX_SCORE, as_numbers
from seqbp.errors import SeqbpError
from seqbp.graphs.checks import check_entries
from seqbp.graphs.variables import Axes


@dataclass(slots=True, eq=False)  # freezing it would make a large graph take twice as long to build
class FactorTable:
    values: Array  # as they were given
    log: bool
    scores: Array  # flat natural logs, less `log_scale`
    log_scale: float  # the highest score
    floor: float  # the lowest finite entry of `scores`


class TablePool(dict[tuple[Any, ...], FactorTable]):
    """Keeps one copy of each distinct table. It goes by content, so an edited array is a new table."""

    def read(self, values: Any, axes: Axes, log: bool, name: str) -> FactorTable:
        is_plain = type(values) is np.ndarray and values.dtype == np.float64 and values.flags.c_contiguous
        numbers = values if is_plain else as_numbers(values, name, *axes, logs=log)
        key = tuple(map(len, axes)), bool(log), zlib.crc32(numbers.data)
        if (known := self.get(key)) is None or not np.array_equal(known.values, numbers):
            known = self[key] = read_table(numbers, axes, name, log)
        return known

    def adopt(self, table: FactorTable) -> FactorTable:
        """Another graph's table, or an equal one that is already here."""
        known = self.setdefault((table.values.shape, table.log, zlib.crc32(table.values.data)), table)
        return known if known is table or np.array_equal(known.values, table.values) else table


def read_table(values: Any, axes: Axes, name: str, log: bool = False) -> FactorTable:
    """A private copy of a user's table, which has an axis for each of `axes`."""
    numbers, shape = as_numbers(values, name, *axes), tuple(map(len, axes))
    if numbers.shape != shape:
        raise SeqbpError(f"{name} must have shape {shape}, an axis for each variable, not {numbers.shape}")
    check_entries(numbers.size, name)
    return make_table(numbers, name, log)


def make_table(numbers: Array, name: str = "a table", log: bool = False) -> FactorTable:
    return make_tables(numbers[None], lambda _: name, log)[0]


def make_tables(stack: Array, name: Callable[[int], str], log: bool) -> list[FactorTable]:
    """A table for each item of the first axis. They are views of one array."""
    scores = stack.reshape(len(stack), -1)
    if not log:
        with np.errstate(divide="ignore", invalid="ignore"):
            scores = np.log(scores)
    tops = scores.max(axis=1, keepdims=True)
    if not tops.max() <= MAX_SCORE:
        row, *at = np.argwhere(~(scores.reshape(stack.shape) <= MAX_SCORE))[0].tolist()
        rule = f"a score is a natural log up to {MAX_SCORE:g}, or -inf" if log else "a weight is finite and >= 0"
        raise SeqbpError(f"{name(row)} has {stack[(row, *at)]} at {at}; {rule}")
    tops[tops == -np.inf] = 0.0
    scores = scores - tops
    floors = scores.min(axis=1, initial=0.0, where=scores > -np.inf).tolist()
    values = stack if stack.ndim > 1 else (stack[at, ...] for at in range(len(stack)))  # arrays, even of no axis
    return list(map(FactorTable, values, repeat(bool(log)), scores, tops.ravel().tolist(), floors))


def format_weights(scores: Array) -> str:
    """exp(scores), as plain numbers where float64 can hold them."""
    texts = [f"exp({score:.6g})" if 700 < abs(score) < np.inf else f"{np.exp(score):.6g}" for score in scores.flat]
    return f"[{', '.join(texts)}]"
