"""The limits on a graph's tables, and checks of the arguments that users give to graphs and networks."""

from collections.abc import Iterable
from numbers import Real
from typing import Any

from seqbp.errors import SeqbpError, TooLargeError

MAX_ENTRIES = 2**26  # in one table, or in all that a file declares
MAX_AXES = 63  # NumPy's limit, less one for a stack of tables
_NOT_LISTS = str, bytes, set, frozenset  # a string would be read letter by letter, and a set has no order


def as_list(values: Any, what: str) -> tuple[Any, ...]:
    if isinstance(values, _NOT_LISTS) or not isinstance(values, Iterable):
        raise SeqbpError(f"{what} must be a list, not {values!r}")
    return tuple(values)


def as_below_one(value: Any, name: str) -> float:
    if not isinstance(value, Real) or value < 0 or not value < 1:
        raise SeqbpError(f"{name} must be at least 0 and below 1, not {value!r}")
    return float(value)


def check_entries(count: int, what: str) -> None:
    if count > MAX_ENTRIES:
        size = f"{count:,}" if count < 10**15 else f"over 2^{count.bit_length() - 1}"
        raise TooLargeError(f"{what} would have {size} entries, and the limit is {MAX_ENTRIES:,}; use smaller tables")


def check_axes(count: int, what: str) -> None:
    if count > MAX_AXES:
        raise TooLargeError(f"{what} has {count:,} variables, and the limit is {MAX_AXES}; use smaller tables")
