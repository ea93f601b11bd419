"""NumPy arrays: their type, their allocation, and runs of indices."""

import math
from typing import Any

import numpy as np

Array = np.ndarray[Any, np.dtype[Any]]
CACHE_LINE, _HUGE_PAGE = 64, 2**21


def paged_empty(shape: tuple[int, ...], dtype: Any = np.float64, aligned: bool = False) -> Array:
    """As `np.empty`, on a cache line if `aligned`. A large array fills whole huge pages.

    Touching small pages for the first time can cost more than a sweep, and looking them up more than a hash.
    """
    size = np.dtype(dtype).itemsize * math.prod(shape)
    if size < _HUGE_PAGE // 2 and not aligned:
        return np.empty(shape, dtype)
    boundary = CACHE_LINE if size < _HUGE_PAGE // 2 else _HUGE_PAGE
    space = np.empty(max(size, boundary) + 2 * boundary, np.uint8)
    return np.ndarray(shape, dtype, space, -space.__array_interface__["data"][0] % boundary)


def paged_full(shape: tuple[int, ...], value: float, dtype: Any = np.float64) -> Array:
    result = paged_empty(shape, dtype, aligned=True)
    result.fill(value)
    return result


def bounds_of(lengths: Array | list[int]) -> Array:
    """Where runs of these lengths start, end to end, and then where the last one stops."""
    bounds = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, out=bounds[1:], dtype=np.int64)
    return bounds


def ranges(starts: Array, lengths: Array) -> Array:
    """range(start, start + length) for each pair, end to end."""
    ends = np.add.accumulate(lengths)
    return (starts - ends + lengths).repeat(lengths) + np.arange(ends[-1] if len(ends) else 0)
