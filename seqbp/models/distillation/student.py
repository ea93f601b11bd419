"""Training a student. It is the training of any CRF, with a stream of shards in place of the corpus."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from seqbp._support.arrays import Array, bounds_of
from seqbp._support.progress import track
from seqbp.engine.potentials import Potentials
from seqbp.features.structure import Layout
from seqbp.models.crf.training import Learner, Plan, default_epochs, train_crf
from seqbp.models.distillation.lessons import Lessons
from seqbp.models.distillation.templates import ShardedTemplateLearner
from seqbp.models.distillation.text import INPUT
from seqbp.models.model import TrainingData, tags_of_states

ROUNDS = 3  # passes over the gold corpus, in one over the taught text
_NONE = np.empty(0, np.int64)


class Student(Learner):
    """To `train_crf` it is a learner of the gold corpus, so only gold sentences are held out to calibrate it.

    With each pass over those, the learner that `start` gives it also sees a part of the taught text.
    """

    def __init__(
        self,
        lessons: Lessons,
        start: Callable[[TrainingData, Plan, np.random.Generator], Any],
        rng: np.random.Generator,
    ) -> None:
        self.data, self.rng, self._lessons, self._plan = lessons.gold, rng, lessons, lessons.plan
        self._blocks = self._all_blocks = np.arange(len(lessons.text.sizes))
        census, times = lessons.census()
        templates = partial(ShardedTemplateLearner, self._survey(), times)
        self._learner = start(census, replace(self._plan, template_learner=templates), rng)

    def _survey(self) -> Iterator[TrainingData]:
        """All the text once. The gold comes last, so that none of its features is forgotten before it recurs."""
        parts = self._lessons.divide(_NONE, self.rng.permutation(self._blocks))
        parts += self._lessons.divide(np.flatnonzero(np.diff(self.data.batch.bounds)), _NONE)
        for part in track(parts, f"{self._plan.label}, finding features", self._plan.progress, "shard"):
            yield self._lessons.shard(*part)

    def _turn_to(self, sentences: Array, blocks: Array) -> TrainingData:
        shard = self._lessons.shard(sentences, blocks)
        for scorer in self._learner.scorers:
            scorer.turn_to(shard)
        self._learner.turn_to(shard, self._plan)
        return shard

    def learn(self, sentences: Array, epoch: int, epochs: int) -> None:
        if epoch % ROUNDS == 0:
            self._blocks = self.rng.permutation(self._blocks)
        parts = self._lessons.divide(self.rng.permutation(sentences), self._blocks[epoch % ROUNDS :: ROUNDS])
        for index, part in enumerate(parts):
            shard = self._turn_to(*part)
            self._learner.learn(np.arange(len(shard.batch)), epoch * len(parts) + index, epochs * len(parts))

    def potentials(self, tokens: Array, layout: Layout, seed: int | None = None) -> Potentials:
        return self._potentials(np.unique(self.data.layout.bounds.searchsorted(tokens, "right") - 1), _NONE)

    def _potentials(self, sentences: Array, blocks: Array) -> Potentials:
        shard = self._turn_to(sentences, blocks)
        return self._learner.potentials(np.arange(len(shard.batch.words)), shard.layout)

    def finished(self) -> Any:
        return self._learner.finished()

    def trained(self) -> Any:
        tokens = len(self.data.batch.words) + self._lessons.text.tokens
        epochs = self._plan.epochs or default_epochs(tokens, self._learner.most_epochs)
        return train_crf(self, replace(self._plan, epochs=ROUNDS * epochs))

    def jackknife(self) -> list[str]:
        """Tag each half of the text by weights from the other, and stay untrained.

        Returns the gold tokens' tags. Those of the taught text are kept there, as a later stage's input.
        """
        lessons, gold, text = self._lessons, self.data, self._lessons.text
        tags, predicted = np.array(gold.labels.tags, object), np.empty(len(gold.batch.words), object)
        labelled = gold.sentences_with(gold.labels.numbers != len(tags))
        for half in track(range(2), f"{self._plan.label}, jackknifing", self._plan.progress, "fold"):
            is_own, is_own_block = lessons.gold_folds % 2 == half, lessons.block_folds % 2 == half
            rest, self._blocks = labelled[~is_own[labelled]], self._all_blocks[~is_own_block]
            for epoch in range(ROUNDS):
                self.learn(rest if len(rest) else labelled, epoch, ROUNDS)
            own = np.flatnonzero(is_own & (np.diff(gold.batch.bounds) > 0))
            for sentences, blocks in lessons.divide(own, self._all_blocks[is_own_block]):
                potentials, tokens = self._potentials(sentences, blocks), gold.layout.take(sentences)[0]
                found = tags[tags_of_states(potentials, potentials.best())]
                predicted[tokens], bounds = (
                    found[: len(tokens)],
                    len(tokens) + bounds_of([text.sizes[at] for at in blocks]),
                )
                for block, start, stop in zip(blocks.tolist(), bounds, bounds[1:]):
                    text.write(block, (INPUT, lessons.column), found[start:stop].tolist())
            self._learner.restart()
        self._blocks = self._all_blocks
        return predicted.tolist()
