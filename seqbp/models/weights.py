"""Learned feature weights, in the rounded form that is saved."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from seqbp._kernels.hashing import KeyTable
from seqbp._kernels.rows import Array, aligned_empty, padded_width
from seqbp._kernels.words.features import Weights

_STEPS = 127
_ROWS_AT_ONCE = 2**14


@dataclass(frozen=True, eq=False)
class FeatureWeights:
    """The weight of feature keys[f] for a tag is scales[f] * steps[f, tag]."""

    keys: Array  # int64
    steps: Array  # int8
    scales: Array  # float32

    @staticmethod
    def rounded(keys: Array, rows: Array, least: Array | float, factors: Array | float = 1.0) -> "FeatureWeights":
        """Drop the rows with no weight above `least`, round the others to 8 bits, and scale them."""
        parts, factors = [], np.broadcast_to(np.float32(factors), len(keys))
        least = np.broadcast_to(least, len(keys))
        for first in range(0, max(len(keys), 1), _ROWS_AT_ONCE):
            block = rows[first : first + _ROWS_AT_ONCE]
            largest = np.abs(block).max(axis=1)
            kept = np.flatnonzero(largest > least[first : first + _ROWS_AT_ONCE])
            scales = largest[kept] / _STEPS
            steps = np.rint(block[kept] / scales[:, None]).astype(np.int8)
            parts.append((keys[first + kept], steps, scales * factors[first + kept]))
        return FeatureWeights(*map(np.concatenate, zip(*parts)))

    def scaled(self, factor: float) -> "FeatureWeights":
        return FeatureWeights(self.keys, self.steps, (self.scales * factor).astype(np.float32))

    @cached_property
    def compiled(self) -> Weights:
        count, tags = self.steps.shape
        rows = zero_rows(count + 1, tags)
        np.multiply(self.steps, self.scales[:, None], out=rows[:count, :tags])
        return Weights(KeyTable.of(self.keys, 2 * count).table, rows)


def zero_rows(count: int, tags: int) -> Array:
    rows = aligned_empty(count * padded_width(tags), np.float32).reshape(count, padded_width(tags))
    rows.fill(0)
    return rows
