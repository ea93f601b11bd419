"""Rows padded to whole lanes, and the arithmetic on them that is the same in every semiring."""

from typing import Any, NamedTuple

import numpy as np

from seqbp._jit.policy import allocator, helper, macro
from seqbp._jit.simd import (
    LANES,
    first_lane,
    lane_max,
    lane_sum,
    load,
    load_part,
    maximum,
    splat,
    store,
    store_part,
    view,
)
from seqbp._support.arrays import CACHE_LINE, Array, paged_full

Semiring = Any


class Ragged(NamedTuple):
    """Rows of different lengths: row i is values[starts[i] : starts[i + 1]]."""

    values: Array
    starts: Array


@macro
def row(rows: Ragged, index: int) -> Array:
    return view(rows.values, rows.starts[index], rows.starts[index + 1] - rows.starts[index])


def padded_width(count: int) -> int:
    return (count + LANES - 1) // LANES * LANES


@allocator
def allocate(size: int, dtype: Any) -> Array:
    """An array that starts on a cache line: lanes that straddle two load at half the speed."""
    space = np.empty(size + CACHE_LINE, dtype)
    skip = (CACHE_LINE - np.int64(space.ctypes.data) % CACHE_LINE) // space.itemsize
    return space[skip : skip + size]


whole_lanes = helper(padded_width)


def pad(table: Array, padding: float, dtype: Any = np.float64) -> Array:
    """An aligned copy of `table` with its last axis filled up to whole lanes."""
    shape = (*table.shape[:-1], padded_width(table.shape[-1]))
    result = paged_full(shape, padding, dtype)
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


@helper
def load_scores(semiring: Semiring, scores: Array, bias: Array, belief: Array) -> float:
    """belief <- scores + bias as the semiring's weights, the largest being one. Returns the log scale."""
    top = splat(-np.inf)
    for at in range(0, len(belief), LANES):
        lanes = load_part(scores, at, -np.inf) + load(bias, at)
        top = maximum(top, lanes)
        store(belief, at, lanes)
    shift = lane_max(top)
    shift = shift if shift > -np.inf else 0.0
    for at in range(0, len(belief), LANES):
        store(belief, at, semiring.from_log(load(belief, at) - shift))
    return shift + semiring.rescale(belief)


@helper
def store_probabilities(semiring: Semiring, belief: Array, probabilities: Array) -> None:
    for at in range(0, len(probabilities), LANES):
        store_part(probabilities, at, semiring.to_probability(load(belief, at)))


@helper
def probability_sum(semiring: Semiring, values: Array, unit: float) -> float:
    """The sum of values / unit, as a plain number."""
    total = splat(0.0)
    for at in range(0, len(values), LANES):
        total = total + semiring.to_probability(semiring.divide(load_part(values, at, semiring.zero), unit))
    return lane_sum(total)


@helper
def multiply(semiring: Semiring, a: Array, b: Array, product: Array) -> None:
    for at in range(0, len(product), LANES):
        store(product, at, semiring.times(load(a, at), load(b, at)))


@helper
def divide(semiring: Semiring, a: Array, b: Array, quotient: Array) -> None:
    for at in range(0, len(quotient), LANES):
        store(quotient, at, semiring.divide(load(a, at), load(b, at)))


@helper
def divide_by(semiring: Semiring, values: Array, divisor: float) -> None:
    for at in range(0, len(values), LANES):
        store(values, at, semiring.divide(load(values, at), divisor))
