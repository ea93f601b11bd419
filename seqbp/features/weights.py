"""Learned feature weights, in the rounded form that is saved."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from seqbp._jit.hashing import KeyTable, find_one
from seqbp._jit.rows import padded_width
from seqbp._jit.simd import LANES
from seqbp._support.arrays import Array, paged_full
from seqbp.features.scoring import Weights

_STEPS = 127
_FINEST = 3  # a step is no less than `least` over this; small whole numbers compress well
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
            scales = np.maximum(largest[kept] / _STEPS, least[first + kept] / _FINEST, dtype=np.float32)
            steps = np.rint(block[kept] / scales[:, None]).astype(np.int8)
            parts.append((keys[first + kept], steps, scales * factors[first + kept]))
        return FeatureWeights(*map(np.concatenate, zip(*parts)))

    def scaled(self, factor: float) -> "FeatureWeights":
        return FeatureWeights(self.keys, self.steps, (self.scales * factor).astype(np.float32))

    def rows_of(self, keys: Array) -> list[int]:
        """Each key's feature, or ABSENT."""
        return [find_one(self.compiled.table, key) for key in keys.tolist()]

    @cached_property
    def compiled(self) -> Weights:
        count, tags = self.steps.shape
        width = padded_width(tags) + LANES
        rows = paged_full((count + 1, width), 0, np.int8)
        rows[:count, :tags], rows.view(np.float32)[:count, -1] = self.steps, self.scales
        return Weights(KeyTable.of(self.keys).table, rows, rows.view(np.float32))
