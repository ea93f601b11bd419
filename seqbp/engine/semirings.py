"""The three meanings of "plus" and "times" under which the sweeps run.

| semiring       | a weight is   | plus         | times | collect gives  | backtrace gives |
|---------------|---------------|--------------|-------|----------------|-----------------|
| SumProduct    | a probability | a + b        | a * b | ln Z           | a sample        |
| LogSumProduct | its log       | ln(e^a + e^b)| a + b | ln Z           | a sample        |
| MaxSum        | its log       | max(a, b)    | a + b | the best score | the best states |

Each is a NamedTuple class, so the choice is made at compile time. The arithmetic takes lanes or
scalars alike.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from seqbp._jit.elementary import exp, exp_in_range, log1p
from seqbp._jit.policy import helper, methods
from seqbp._jit.rows import divide_by, first_largest, largest, probability_sum
from seqbp._jit.simd import LANES, Lanes, first_lane, load, maximum, maximum_of_negatives, splat, where
from seqbp._support.arrays import Array

# SumProduct keeps every non-zero weight in this range. A message multiplies at most three of them,
# so nothing underflows, and a zero always means "impossible".
SMALLEST, LARGEST = 1e-100, 1e30
LOG_SMALLEST = math.log(SMALLEST)
UNSAFE = math.nan  # as a log scale: the weights left that range, so redo this tree in log space


@methods
class SumProduct(NamedTuple):
    zero: float = 0.0

    def plus(self, a: Any, b: Any) -> Any:
        return a + b

    def accumulate(self, a: Any, b: Any) -> Any:
        return self.plus(a, b)

    def times(self, a: Any, b: Any) -> Any:
        return a * b

    def divide(self, a: Any, b: Any) -> Any:
        """0 / 0 is 0: a state that its subtree rules out stays ruled out."""
        return where(b > 0.0, a / b, 0.0)

    def from_log(self, scores: Lanes) -> Lanes:
        """A score too low for `exp` stays above zero, where `rescale` will see it."""
        return where(scores > -np.inf, exp_in_range(maximum(scores, 2 * LOG_SMALLEST)), 0.0)

    def to_log(self, weight: float) -> float:
        return np.log(weight)

    def to_probability(self, weights: Any) -> Any:
        return weights

    def total(self, belief: Array) -> float:
        return probability_sum(self, belief, 1.0)

    def rescale(self, belief: Array) -> float:
        """Bring the weights back into range if they have left it. Returns the log of the divisor."""
        if _in_range(belief):
            return 0.0
        top = largest(belief)
        divide_by(self, belief, top)
        return np.log(top) if _in_range(belief) else UNSAFE

    def pick(self, options: Array, uniform: float) -> int:
        return draw(self, options, uniform)


@methods
class LogSumProduct(NamedTuple):
    zero: float = -np.inf

    def plus(self, a: Any, b: Any) -> Any:
        return maximum(a, b) + log1p(exp(where(a > b, b - a, a - b)))

    def accumulate(self, a: Any, b: Any) -> Any:
        return self.plus(a, b)

    def times(self, a: Any, b: Any) -> Any:
        return a + b

    def divide(self, a: Any, b: Any) -> Any:
        return where(b > -np.inf, a - b, -np.inf)

    def from_log(self, scores: Lanes) -> Lanes:
        return scores

    def to_log(self, weight: float) -> float:
        return weight

    def to_probability(self, weights: Any) -> Any:
        return exp(weights)

    def total(self, belief: Array) -> float:
        top = largest(belief)
        return top + np.log(probability_sum(self, belief, top))

    def rescale(self, belief: Array) -> float:
        """Logs cannot underflow, but they keep more digits near zero."""
        top = largest(belief)
        divide_by(self, belief, top)
        return top

    def pick(self, options: Array, uniform: float) -> int:
        return draw(self, options, uniform)


@methods
class MaxSum(NamedTuple):
    zero: float = -np.inf

    def plus(self, a: Any, b: Any) -> Any:
        return maximum(a, b)

    def accumulate(self, a: Any, b: Any) -> Any:
        """`plus`, for the lanes of a table step. Beliefs and tables are shifted so that none is above zero."""
        return maximum_of_negatives(a, b)

    def times(self, a: Any, b: Any) -> Any:
        return a + b

    def from_log(self, scores: Lanes) -> Lanes:
        return scores

    def to_log(self, weight: float) -> float:
        return weight

    def total(self, belief: Array) -> float:
        return largest(belief)

    def rescale(self, belief: Array) -> float:
        return 0.0

    def pick(self, options: Array, uniform: float) -> int:
        """The best option; on a tie, the first."""
        return first_largest(options)


Semiring = Any  # one of the three classes above
SUM_PRODUCT, LOG_SUM_PRODUCT, MAX_SUM = SumProduct(), LogSumProduct(), MaxSum()


def make_weights(semiring: Semiring, scores: Array) -> bool:
    """Turn scores, none above zero, into the semiring's weights in place. False if they are out of its range."""
    if not isinstance(semiring, SumProduct):
        return True
    if np.count_nonzero(scores < LOG_SMALLEST) > np.count_nonzero(scores == -np.inf):
        return False
    np.exp(scores, out=scores)
    return True


@helper
def _in_range(belief: Array) -> bool:
    outside = splat(False)
    for at in range(0, len(belief), LANES):
        weights = load(belief, at)
        outside = outside | (weights > LARGEST) | ((weights > 0.0) & (weights < SMALLEST))
    return first_lane(outside) == LANES


@helper
def draw(semiring: Semiring, weights: Array, uniform: float) -> int:
    """A categorical draw: an index, in proportion to its weight. Rounding never yields an impossible one.

    Under `SUM_PRODUCT` the row needs no padding.
    """
    total, chosen = semiring.total(weights), 0
    for index in range(len(weights)):
        share = semiring.to_probability(semiring.divide(weights[index], total))
        if share > 0.0:
            chosen = index
            uniform -= share
            if uniform < 0.0:
                break
    return chosen
