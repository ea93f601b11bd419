"""Checks of the arguments that users give to graphs and networks."""

from collections.abc import Iterable, Iterator
from numbers import Real
from typing import Any

from seqbp.errors import SeqbpError

_NOT_LISTS = str, bytes, set, frozenset  # a string would be read letter by letter, and a set has no order


def as_list(values: Any, what: str) -> tuple[Any, ...]:
    if isinstance(values, _NOT_LISTS) or not isinstance(values, Iterable):
        raise SeqbpError(f"{what} must be a list, not {values!r}")
    return tuple(values)


def pairs_in(values: Any, what: str) -> Iterator[tuple[Any, Any]]:
    """One at a time, because a generator may fill the same array again."""
    for pair in values if isinstance(values, Iterator) else as_list(values, what):
        try:
            first, second = pair
        except (TypeError, ValueError):
            raise SeqbpError(f"{what} must be a list of pairs") from None
        yield first, second


def as_below_one(value: Any, name: str) -> float:
    if not isinstance(value, Real) or value < 0 or not value < 1:
        raise SeqbpError(f"{name} must be at least 0 and below 1, not {value!r}")
    return float(value)
