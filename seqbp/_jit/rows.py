"""Rows of numbers, padded to whole SIMD vectors so that their loops have no remainder."""

from typing import Any, NamedTuple

import numpy as np

from seqbp._jit.policy import allocator, helper, macro
from seqbp._jit.simd import LANES, first_lane, lane_max, load, maximum, splat, store, view
from seqbp._support.arrays import CACHE_LINE, Array, paged_full


class Ragged(NamedTuple):
    """Rows of different lengths: row i is values[starts[i] : starts[i + 1]]."""

    values: Array
    starts: Array


@macro
def row(rows: Ragged, index: int) -> Array:
    return view(rows.values, rows.starts[index], rows.starts[index + 1] - rows.starts[index])


def padded_width(count: int) -> int:
    return (count + LANES - 1) // LANES * LANES


whole_lanes = helper(padded_width)  # the same, for kernels


@allocator
def allocate(size: int, dtype: Any) -> Array:
    """An array that starts on a cache line: a vector that straddles two loads at half the speed."""
    space = np.empty(size + CACHE_LINE, dtype)
    skip = (CACHE_LINE - np.int64(space.ctypes.data) % CACHE_LINE) // space.itemsize
    return space[skip : skip + size]


def pad(table: Array, padding: float, dtype: Any = np.float64) -> Array:
    """An aligned copy of `table` with its last axis filled up to whole vectors."""
    result = paged_full((*table.shape[:-1], padded_width(table.shape[-1])), padding, dtype)
    result[..., : table.shape[-1]] = table
    return result


@helper
def fill(values: Array, value: float) -> None:
    for at in range(0, len(values), LANES):
        store(values, at, splat(value))


@helper
def copy(values: Array, target: Array) -> None:
    for at in range(0, len(values), LANES):
        store(target, at, load(values, at))


@helper
def largest(values: Array) -> float:
    top = load(values, 0)
    for at in range(LANES, len(values), LANES):
        top = maximum(top, load(values, at))
    return lane_max(top)


@helper
def first_largest(values: Array) -> int:
    top, found = largest(values), 0
    for at in range(len(values) - LANES, -1, -LANES):  # no early exit: that branch is unpredictable
        lane = first_lane(load(values, at) == top)
        found = at + lane if lane < LANES else found
    return found
