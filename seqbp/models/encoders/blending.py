"""Training a CRF that has both templates and an encoder.

At each step either scorer faces the loss alone, with the edges that they share, and the model takes a weighted sum of
the two. Under one loss for both, whichever fits a token first leaves the other nothing to learn from it.
"""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from seqbp._support.arrays import Array
from seqbp.engine.potentials import Potentials
from seqbp.features.lexicon import renumber
from seqbp.features.structure import Layout
from seqbp.models.crf.model import Crf
from seqbp.models.crf.scorers import ScorerLearner
from seqbp.models.crf.training import Learner
from seqbp.models.encoders.encoder import Encoder
from seqbp.models.encoders.scorer import EncoderScorer

SHARES = 0.5, 0.75  # of the templates with any other scorers, and of the encoder, which is the last
SAMPLE = 4096  # tokens


class Encoded(NamedTuple):
    """An encoder, and its vectors for a training corpus."""

    encoder: Encoder
    vectors: Array


def with_scorers(learner: Learner, scorers: Sequence[Any]) -> Learner:
    """A learner that shares all but its scorers with this one."""
    other = copy.copy(learner)
    other.scorers = scorers
    return other


def width_of(learner: Learner) -> int:
    """How many scores a token has."""
    return learner.edges.weights.shape[-1]


def _with_shares(scorers: Sequence[Any]) -> list[tuple[Any, float]]:
    return [(scorer, SHARES[scorer is scorers[-1]]) for scorer in scorers]


def unblended(model: Any) -> Any:
    """A trained model with each scorer at its own strength, for training to go on from."""
    return replace(model, scorers=tuple(scorer.scaled(1 / share) for scorer, share in _with_shares(model.scorers)))


@dataclass(frozen=True)
class _Share:
    scorer: ScorerLearner
    share: float

    def scores(self, tokens: Array, seed: int | None) -> Array:
        return self.share * self.scorer.scores(tokens, seed)


class BlendedLearner(Learner):
    """`learner` has the templates. `old` is the `unblended` model that it goes on from, if any."""

    def __init__(self, learner: Learner, encoded: Encoded, old: Any) -> None:
        from seqbp.models.encoders.learner import HeadLearner

        self.data, self.rng, self.most_epochs = learner.data, learner.rng, learner.most_epochs
        self._encoder, vectors, width = *encoded, width_of(learner)
        self._head = HeadLearner(vectors.__getitem__, vectors[:: len(vectors) // SAMPLE + 1], width, self.rng)
        if old:
            scorer = old.scorers[-1]
            if isinstance(old, Crf):
                self._head.resume(scorer.scaled(old.temperature).head, renumber(old.tags, self.data.labels.tags))
            else:  # a pruned CRF keeps its columns, and holds its temperature apart
                self._head.resume(scorer.head, np.arange(width))
        self._alone = learner, with_scorers(learner, [self._head])
        self._together = with_scorers(learner, [_Share(*each) for each in _with_shares([*learner.scorers, self._head])])

    def restart(self) -> None:
        for learner in self._alone:
            learner.restart()

    def potentials(self, tokens: Array, layout: Layout, seed: int | None = None) -> Potentials:
        return self._together.potentials(tokens, layout, seed)

    def step(self, tokens: Array, layout: Layout, seed: int, decay: float) -> None:
        for learner in self._alone:
            learner.step(tokens, layout, seed, decay)

    def finished(self) -> Any:
        model = self._alone[0].finished()
        scorers = *model.scorers, EncoderScorer(self._encoder, self._head.finished())
        return replace(model, scorers=tuple(scorer.scaled(share) for scorer, share in _with_shares(scorers)))
