"""exp, log1p and softmax on SIMD vectors, accurate to the last bit or two. The library's take only scalars."""

import math
from typing import Any

from seqbp._jit.policy import helper
from seqbp._jit.simd import (
    LANES,
    convert,
    lane_max,
    lane_sum,
    load_part,
    low_bits_as_exponent,
    maximum,
    splat,
    store_part,
    where,
)
from seqbp._support.arrays import Array

_LOWEST_EXPONENT = -708.0  # below this, exp is not a normal float64
_LOG2_E = 1 / math.log(2)
_LN2_HEAD = math.floor(math.log(2) * 2**30) / 2**30  # short, so that n * head is exact
_LN2_TAIL = 8.893134238886677e-10  # ln 2 - head
_ROUNDER = 1.5 * 2**52 + 1023  # adding it rounds to an integer, left in the lowest bits with its bias
_EXP_EVEN, _EXP_ODD = (tuple(1 / math.factorial(power) for power in range(top, -1, -2)) for top in (12, 11))
_ATANH_SERIES = tuple(1 / (2 * power + 1) for power in range(15, -1, -1))


@helper
def _polynomial(coefficients: tuple[float, ...], x: Any) -> Any:
    total = coefficients[0] * x + coefficients[1]
    for index in range(2, len(coefficients)):
        total = total * x + coefficients[index]
    return total


@helper
def exp(x: Any) -> Any:
    """For x < 709, -inf included."""
    return where(x > _LOWEST_EXPONENT, exp_in_range(x), 0.0)


@helper
def exp_in_range(x: Any) -> Any:
    """e^x = 2^n e^r, where n = round(x / ln 2) leaves r small enough for a short series. For |x| < 708."""
    rounded = x * _LOG2_E + _ROUNDER
    n = rounded - _ROUNDER
    r = x - n * _LN2_HEAD - n * _LN2_TAIL
    square = r * r  # the even and the odd terms apart, so that neither waits for the other
    return (_polynomial(_EXP_EVEN, square) + r * _polynomial(_EXP_ODD, square)) * low_bits_as_exponent(rounded)


@helper
def log1p(x: Any) -> Any:
    """ln(1 + x) = 2 atanh(x / (2 + x)). For 0 <= x <= 1."""
    z = x / (2.0 + x)
    return 2.0 * z * _polynomial(_ATANH_SERIES, z * z)


@helper
def softmax(scores: Array, result: Array) -> bool:
    """result <- exp(scores) / their sum. Returns False, with nothing changed, if every score is -inf.

    The rows have one length and need no padding. `scores` is float32 or float64. `result` is float64, and may be it.
    """
    tops, totals = splat(-math.inf), splat(0.0)
    for at in range(0, len(result), LANES):
        tops = maximum(tops, convert(load_part(scores, at, -math.inf), result))
    top = lane_max(tops)
    if top == -math.inf:
        return False
    for at in range(0, len(result), LANES):
        weights = exp(convert(load_part(scores, at, -math.inf), result) - top)
        totals = totals + weights
        store_part(result, at, weights)
    total = lane_sum(totals)
    for at in range(0, len(result), LANES):
        store_part(result, at, load_part(result, at, 0.0) / total)
    return True
