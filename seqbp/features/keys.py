"""Strings as keys: the one way from Python text into the kernels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seqbp._jit.hashing import KeyTable
from seqbp._support.arrays import Array
from seqbp.features.spelling import Text, encode, split_words

_NO_WORDS = KeyTable().table


class Found(NamedTuple):
    text: Text
    keys: Array
    numbers: Array  # each word's number in the table; the new ones are numbered on from its limit
    new: Array  # the positions of the new ones


def look_up(codes: Array, count: int, table: Array = _NO_WORDS, limit: int = 0) -> Found:
    """Find `count` encoded words among the first `limit` of a table."""
    found = np.empty((4, count + 1), np.int64)
    new = split_words(codes, table, limit, found)
    return Found(Text(codes, found[0]), found[1, :count], found[2, :count], found[3, :new])


def keys_of(strings: Sequence[str]) -> Array:
    return look_up(encode(strings), len(strings)).keys
