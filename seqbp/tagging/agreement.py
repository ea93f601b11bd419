"""Keeping a pipeline's columns consistent: any two tags that a word gets were seen together in training."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np

from seqbp._support.archive import Parts
from seqbp._support.arrays import Array
from seqbp.features.lexicon import unique_pairs
from seqbp.models.labels import Labels


@dataclass(frozen=True, eq=False)
class Agreement:
    pairs: Mapping[tuple[str, str], Array] = field(default_factory=dict)  # two columns -> their tags' pairs, sorted

    @staticmethod
    def of(columns: Mapping[str, Labels]) -> "Agreement":
        pairs = {}
        for (first, earlier), (second, later) in combinations(columns.items(), 2):
            both = earlier.certain & later.certain
            pairs[first, second] = unique_pairs(earlier.numbers[both], later.numbers[both], len(later.tags))[0]
        return Agreement(pairs)

    def labels(self, column: str, tags: tuple[str, ...], chosen: Mapping[str, Array]) -> Labels | None:
        """The tags of a column that agree with each token's `chosen` tag numbers. If none does, all are allowed."""
        earlier = [name for name in chosen if (name, column) in self.pairs]
        if not earlier:
            return None
        codes = np.ravel_multi_index([chosen[name] for name in earlier], [2**16] * len(earlier))
        _, examples, groups = np.unique(codes, return_index=True, return_inverse=True)
        masks = np.ones((1 + len(examples), len(tags)), bool)
        for name in earlier:
            pairs, seen = self.pairs[name, column], np.zeros((len(examples), len(tags)), bool)
            for row, (start, stop) in zip(seen, pairs[:, 0].searchsorted(chosen[name][examples, None] + [0, 1])):
                row[pairs[start:stop, 1]] = True
            masks[1:] &= seen
        masks[~masks.any(axis=1)] = True
        return Labels(tags, len(tags) + 1 + groups, masks)

    def saved(self) -> dict[str, Any]:
        return {f"agreement_{first}_{second}": pairs.astype(np.int16) for (first, second), pairs in self.pairs.items()}

    @staticmethod
    def load(parts: Parts, tags: Mapping[str, Sequence[str]]) -> "Agreement":
        pairs = {}
        for first, second in combinations(tags, 2):
            limits = [len(tags[first]) - 1, len(tags[second]) - 1]
            pairs[first, second] = parts.array(f"agreement_{first}_{second}", np.int16, (None, 2), 0, limits)
        return Agreement(pairs)
