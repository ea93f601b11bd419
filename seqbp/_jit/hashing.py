"""64-bit keys for words and features, and a hash table from key to number, with linear probing.

A key stands for its string: among a million of them, the chance of any clash is 3 in 10^8. Model
files hold keys, so `mix` and `finish` are part of the file format.
"""

import numpy as np

from seqbp._jit.policy import helper, plain_entry
from seqbp._jit.simd import prefetch
from seqbp._support.arrays import Array, paged_full

SEED = 0x2545F4914F6CDD1D
ABSENT = -1
_SPREAD = 0x5851F42D4C957F2D


@helper
def scramble(value: int) -> int:
    """A product modulo 2^64. It is unsigned because Numba lets LLVM assume that signed ones never overflow."""
    return np.int64(np.uint64(value) * np.uint64(_SPREAD))  # type: ignore[return-value]


@helper
def mix(key: int, value: int) -> int:
    """The key of a sequence, from the key of all but its last value."""
    key = scramble(key ^ value)
    return key ^ ((key >> 29) & 0x7FFFFFFFF)


@helper
def finish(key: int) -> int:
    """A key that is safe to `mix` into another as a value."""
    return mix(key, SEED)


@helper
def _home(table: Array, key: int) -> int:
    return (key >> 20) & (len(table) - 1)


@helper
def _slot(table: Array, key: int) -> int:
    """A table is rows of (key, number), at most half full. A key sits in the first free row from its home."""
    slot = _home(table, key)
    while (table[slot, 0] != key) & (table[slot, 1] != ABSENT):
        slot = (slot + 1) & (len(table) - 1)
    return slot


@helper
def find(table: Array, key: int) -> int:
    """The key's number, or ABSENT."""
    return table[_slot(table, key), 1]


@helper
def expect(table: Array, key: int) -> None:
    """Start fetching what `find` will read."""
    prefetch(table, 2 * _home(table, key))


@plain_entry
def _insert(table: Array, count: int, keys: Array, numbers: Array) -> tuple[int, int]:
    for at in range(len(keys)):
        expect(table, keys[min(at + 16, len(keys) - 1)])
        slot = _slot(table, keys[at])
        if table[slot, 1] == ABSENT:
            if 2 * (count + 1) > len(table):
                return count, at
            table[slot, 0], table[slot, 1] = keys[at], count
            count += 1
        numbers[at] = table[slot, 1]
    return count, len(keys)


@plain_entry
def find_all(table: Array, keys: Array) -> None:
    """Replace each key by its number, or ABSENT."""
    for at in range(len(keys)):
        expect(table, keys[min(at + 16, len(keys) - 1)])
        keys[at] = find(table, keys[at])


def distinct(values: Array) -> tuple[Array, Array]:
    """As `np.unique(values, return_inverse=True)` for int64, sorting only the distinct values."""
    table = KeyTable(len(values) // 4)
    numbers = table.number(values * _SPREAD)  # an odd factor keeps them distinct
    found = np.empty(table.count, np.int64)
    found[numbers] = values
    order = np.argsort(found)
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order))
    return found[order], ranks[numbers]


def representatives(keys: Array) -> tuple[Array, Array]:
    """A place where each distinct key is, and which of them each key is."""
    values, groups = distinct(keys)
    places = np.empty(len(values), np.int64)
    places[groups] = np.arange(len(keys))
    return places, groups


class KeyTable:
    """Numbers keys from 0, in the order in which they first come."""

    def __init__(self, expected: int = 0) -> None:
        self.table = paged_full((1 << (2 * expected).bit_length(), 2), ABSENT, np.int64)
        self.count = 0

    def number(self, keys: Array) -> Array:
        numbers, done = np.empty(len(keys), np.int32), 0
        while True:
            self.count, more = _insert(self.table, self.count, keys[done:], numbers[done:])
            done += more
            if done == len(keys):
                return numbers
            self.table = KeyTable.of(self.keys(), 2 * self.count + 1).table

    def keys(self) -> Array:
        keys, used = np.empty(self.count, np.int64), self.table[self.table[:, 1] != ABSENT]
        keys[used[:, 1]] = used[:, 0]
        return keys

    @staticmethod
    def of(keys: Array, expected: int = 0) -> "KeyTable":
        table = KeyTable(max(expected, len(keys)))
        table.number(keys)
        return table
