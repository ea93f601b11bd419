"""A factor's table: checked, private and immutable, so that factors and graphs can share it."""

import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from seqbp._support.arrays import Array
from seqbp._support.checks import MAX_SCORE, as_numbers
from seqbp.errors import SeqbpError
from seqbp.graphs.checks import check_entries
from seqbp.graphs.variables import Axes


@dataclass(frozen=True, eq=False)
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
    scores = numbers.ravel()
    if not log:
        with np.errstate(divide="ignore", invalid="ignore"):
            scores = np.log(scores)
    top = float(scores.max())
    if not top <= MAX_SCORE:
        at = np.argwhere(~(scores.reshape(numbers.shape) <= MAX_SCORE))[0].tolist()
        rule = f"a score is a natural log up to {MAX_SCORE:g}, or -inf" if log else "a weight is finite and >= 0"
        raise SeqbpError(f"{name} has {numbers[tuple(at)]} at {at}; {rule}")
    top = top if top > -np.inf else 0.0
    scores = scores - top
    return FactorTable(numbers, bool(log), scores, top, float(scores.min(initial=0.0, where=scores > -np.inf)))


def format_weights(scores: Array) -> str:
    """exp(scores), as plain numbers where float64 can hold them."""
    texts = [f"exp({score:.6g})" if 700 < abs(score) < np.inf else f"{np.exp(score):.6g}" for score in scores.flat]
    return f"[{', '.join(texts)}]"
