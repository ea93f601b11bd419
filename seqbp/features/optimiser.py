"""Stochastic gradient descent on feature weights: AdaGrad, with dropout and a falling rate."""

from typing import NamedTuple

import numpy as np

from seqbp._jit.rows import Ragged, padded_width
from seqbp._support.arrays import Array, paged_full
from seqbp.features.learning import Examples, adagrad_step, drop_features, score_examples

ALL_ONES = np.empty(0, np.float32)
NONE_REMEMBERED = np.empty(0, np.int64)


class Descent(NamedTuple):
    rate: float
    dropout: float
    forgetting: float  # the chance that a token is shown as if its word were new
    damping: float  # the squared gradient that every weight starts with
    ignore: float  # a token whose errors are all below this is passed over


class Optimiser:
    """Alternate `scores` and `step`. It knows features and tags, and nothing of chains."""

    def __init__(self, examples: Examples, features: int, tags: int, descent: Descent) -> None:
        self.examples, self.tags, self.descent = examples, tags, descent
        self.rows = paged_full((features, padded_width(tags)), 0, np.float32)
        self._squares = paged_full(self.rows.shape, descent.damping, np.float32)
        self._spare = paged_full(self.rows.shape[1:], 0, np.float32)
        self._sizes = np.diff(examples.features.starts)
        self._kept = examples

    def resume(self, tags: Array, rows: Array, squares: Array) -> None:
        """Start the first features from `rows`, which cover some tags. Another tag starts as a typical one."""
        self.rows[: len(rows), : self.tags] = np.median(rows, axis=1, keepdims=True)
        self.rows[: len(rows), tags] = rows
        self._squares[: len(rows)] += squares[:, None]

    def scores(self, tokens: Array, seed: int | None = None) -> Array:
        """The tokens' scores: under a dropout drawn from `seed`, or without one their expectation."""
        room = int(self._sizes[tokens].sum()) + 1
        features = Ragged(np.empty(room, np.int32), np.empty(len(tokens) + 1, np.int64))
        values = np.empty(room, np.float32) if len(self.examples.values) else ALL_ONES
        self._kept = Examples(features, values, NONE_REMEMBERED)
        chances = (0.0, 0.0) if seed is None else (self.descent.dropout, self.descent.forgetting)
        drop_features(self.examples, tokens, *chances, seed or 0, self._kept)
        scores = np.empty((len(tokens), self.tags))
        score_examples(self._kept, self.rows, self._spare, scores)
        return scores * self.presence if seed is None else scores

    def step(self, errors: Array, pace: float) -> None:
        """Follow the gradient of the last `scores`: errors[token, tag] = predicted - observed."""
        rate = self.descent.rate * pace
        adagrad_step(self._kept, errors, self.descent.ignore, rate, self.rows, self._squares, self._spare)

    @property
    def presence(self) -> float:
        """What the weights are multiplied by once every feature is present."""
        return 1 - self.descent.dropout
