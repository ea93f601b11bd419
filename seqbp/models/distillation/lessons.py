"""What a student learns from: shards that mix gold sentences with taught ones, and a census of them all."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from seqbp._support.arrays import Array
from seqbp.corpus.sentence import Sentence, trusted_sentence
from seqbp.features.batch import Batch
from seqbp.features.lexicon import renumber
from seqbp.features.structure import Layout
from seqbp.models.crf.template_learner import FOLDS
from seqbp.models.crf.training import Plan
from seqbp.models.distillation.targets import softened
from seqbp.models.distillation.text import BEST, INPUT, SOFT, TaughtText
from seqbp.models.labels import Labels
from seqbp.models.model import TrainingData

SHARD = 2**17  # tokens in memory at once
ONLY_COLUMN = "tags"  # a tagger's


class FoldedBatch(Batch):
    """Sentences whose folds were settled among the whole text's."""

    def __init__(self, sentences: Sequence[Any], folds: Iterable[int]) -> None:
        super().__init__(sentences)
        self._folds = np.fromiter(folds, np.int64, len(sentences))

    def folds(self, count: int, sentences: Array | slice = slice(None)) -> Array:
        return self._folds[sentences] % count


@dataclass(frozen=True, eq=False)
class CountedLabels(Labels):
    times: Array  # token -> how many occurrences it stands for

    def observations(self) -> tuple[Array, Array, Array]:
        tokens, tags, weights = super().observations()
        return tokens, tags, weights * self.times[tokens]


def with_tags(data: TrainingData, more: Iterable[str]) -> TrainingData:
    """The same corpus over a larger tag set."""
    old, tags = data.labels, tuple(sorted({*data.labels.tags, *more}))
    places, masks = renumber(old.tags, tags), np.zeros((len(old.masks), len(tags)), bool)
    masks[:, places], masks[0] = old.masks, True
    numbers = np.append(places, len(tags) + np.arange(len(masks)))[old.numbers]
    return replace(data, labels=Labels(tags, numbers, masks))


class Lessons:
    """The `gold` corpus must have the teacher's tags among its own."""

    def __init__(self, gold: TrainingData, text: TaughtText, plan: Plan, column: str = ONLY_COLUMN) -> None:
        self.gold, self.text, self.plan, self.column = gold, text, plan, column
        self.gold_folds, self.block_folds, self._sizes = gold.batch.folds(FOLDS), text.folds, np.array(text.sizes)

    def divide(self, sentences: Array, blocks: Array) -> list[tuple[Array, Array]]:
        """Gold sentences and blocks, in shards that each have their share of both."""
        tokens = np.diff(self.gold.batch.bounds)[sentences].sum() + self._sizes[blocks].sum()
        count = min(math.ceil(tokens / SHARD), max(len(sentences), len(blocks)))
        return list(zip(np.array_split(sentences, count), np.array_split(blocks, count))) if count else []

    def shard(self, sentences: Array, blocks: Array) -> TrainingData:
        """Those gold sentences, and then those blocks."""
        gold, inputs = self.gold, self.plan.inputs.columns
        chosen, folds = [gold.batch.sentences[at] for at in sentences.tolist()], self.gold_folds[sentences].tolist()
        for block in blocks.tolist():
            chosen += self.text.sentences(block, inputs)
            folds += [self.block_folds[block]] * (len(chosen) - len(folds))
        batch, labels = FoldedBatch(chosen, folds), gold.labels.take(gold.layout.take(sentences)[0])
        labels = followed_by(labels, [self.text.read(block, (BEST, self.column)) for block in blocks.tolist()])
        if len(blocks) and not gold.scheme:  # the product of two words' marginals mixes up rival spans
            marginals = [self.text.read(block, (SOFT, self.column)) for block in blocks.tolist()]
            labels = softened(labels, marginals, self.text.tags[self.column])
        return replace(gold, batch=batch, layout=gold.structure.layout(batch), labels=labels)

    def census(self) -> tuple[TrainingData, Array]:
        """The gold corpus, and then each fold's distinct taught tokens; and how many occurrences each stands for.

        It gives the counts that the whole text would, and is the size of the lexicon.
        """
        gold, inputs = self.gold, self.plan.inputs.columns
        sentences: list[Sentence] = list(gold.batch.sentences)
        folds, tags, times = self.gold_folds.tolist(), [], [np.ones(len(gold.batch.words))]
        for fold, counts in self.text.tally([(BEST, self.column), *((INPUT, name) for name in inputs)]):
            if counts:
                words, own, *columns = map(list, zip(*counts))
                sentences.append(trusted_sentence(words=words, columns=dict(zip(inputs, columns))))
                folds.append(fold)
                tags.append(own)
                times.append(np.fromiter(counts.values(), float))
        batch, labels = FoldedBatch(sentences, folds), followed_by(gold.labels, tags)
        counted = CountedLabels(labels.tags, labels.numbers, labels.masks, np.concatenate(times))
        return replace(gold, batch=batch, layout=Layout(batch.bounds), labels=counted), counted.times


def followed_by(labels: Labels, tags: Sequence[Sequence[str]]) -> Labels:
    return Labels(labels.tags, np.append(labels.numbers, Labels.of(tags, labels.tags).numbers), labels.masks)
