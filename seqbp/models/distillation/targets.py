"""Soft targets (Hinton, Vinyals and Dean 2015): a teacher's marginals, cut down to each token's few likeliest tags."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from seqbp._support.arrays import Array
from seqbp.features.lexicon import renumber
from seqbp.models.labels import Labels

KEPT, LEAST_CHANCE = 4, 0.01  # of a token's tags


class Likeliest(NamedTuple):
    """(token, place) arrays. The first place has the tag of the best sequence, and a spare one has no chance."""

    tags: Array
    chances: Array


def likeliest(marginals: Array, tags: Array, best: Array) -> Likeliest:
    """From each (token, state)'s probability and tag, and each token's state in the best sequence."""
    tokens, rest = np.arange(len(best)), np.where(marginals < LEAST_CHANCE, 0.0, marginals)
    rest[tokens, best] = rest[tokens, best].clip(LEAST_CHANCE)  # agreement with other columns can choose a weak one
    found, states = Likeliest(np.empty((len(best), KEPT), np.int16), np.empty((len(best), KEPT), np.float32)), best
    for place in range(KEPT):
        found.tags[:, place], found.chances[:, place] = tags[tokens, states], rest[tokens, states]
        rest[tokens, states] = 0.0
        states = rest.argmax(axis=1)
    return found._replace(chances=found.chances / found.chances.sum(axis=1, keepdims=True))


@dataclass(frozen=True, eq=False)
class SoftLabels(Labels):
    likeliest: Likeliest

    def take(self, tokens: Array) -> Labels:
        """Beside a gold token with a gap or with candidates, the teacher's best tags have to do."""
        taken = super().take(tokens)
        if not taken.certain.all():
            return taken
        return SoftLabels(self.tags, taken.numbers, self.masks, Likeliest(*(each[tokens] for each in self.likeliest)))

    def soft(self, tags: Array | None = None) -> Array:
        own, chances = self.likeliest
        if tags is not None:
            return np.einsum("nsp,np->ns", tags[:, :, None] == own[:, None], chances, dtype=float)
        cells = np.arange(len(own))[:, None] * len(self.tags) + own
        return np.bincount(cells.ravel(), chances.ravel(), len(own) * len(self.tags)).reshape(len(own), -1)


def softened(labels: Labels, parts: Sequence[Likeliest], teachers_tags: Sequence[str]) -> SoftLabels:
    """The last tokens get the teacher's marginals. Those before them are gold, and keep their one tag."""
    tags, chances = labels.numbers.repeat(KEPT).reshape(-1, KEPT), np.zeros((len(labels.numbers), KEPT), np.float32)
    theirs, their_chances = map(np.concatenate, zip(*parts))
    chances[:, 0], gold = 1.0, len(tags) - len(theirs)
    tags[gold:], chances[gold:] = renumber(teachers_tags, labels.tags)[theirs], their_chances
    return SoftLabels(labels.tags, labels.numbers, labels.masks, Likeliest(tags, chances))
