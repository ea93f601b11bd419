"""Learning the weights of sparse features from shards. A shard's features are worked out again each time it comes."""

from collections.abc import Iterable

import numpy as np

from seqbp._jit.hashing import KeyTable, find_all
from seqbp._jit.rows import Ragged, padded_width
from seqbp._support.arrays import Array
from seqbp.features.custom import NO_FEATURES
from seqbp.features.guesser import Guesser
from seqbp.features.inputs import Inputs
from seqbp.features.lexicon import LexiconCounter
from seqbp.features.optimiser import AdaGradSettings, Examples
from seqbp.models.crf.template_learner import (
    FOLDS,
    LEAST_FOLDS,
    MAX_WEIGHTS,
    SETTINGS,
    TemplateLearner,
    commonest_first,
)
from seqbp.models.model import TrainingData

MOST_FEATURES = 2**21
FULL_DROPOUT, LEAST_DROPOUT = 700_000, 0.5  # past so many tokens there is less to overfit; the least share of it
_SLACK = 1.75  # under 2, so that the table of keys does not double again
_EVERY_FOLD = 2**FOLDS - 1


class ShardedTemplateLearner(TemplateLearner):
    """The lexicon and the guessers come from a `census`, and the features from one pass over some `shards`."""

    def __init__(
        self,
        shards: Iterable[TrainingData],
        times: Array,
        census: TrainingData,
        inputs: Inputs,
        templates: tuple[str, ...],
        rng: np.random.Generator,
        old: None,
        known: tuple[tuple[str, ...], tuple[Array, ...]],
        width: int,
        settings: AdaGradSettings = SETTINGS,
    ) -> None:
        self._inputs, self._templates, self._rng, self._old_count = inputs, templates, rng, 0
        self._counter = LexiconCounter(census.batch.words, *known, old, times)
        folds, without = np.repeat(census.batch.folds(FOLDS), np.diff(census.batch.bounds)), super()._guesser_without
        self._guessers = [without(fold, np.flatnonzero(folds == fold)) for fold in range(FOLDS)]

        counter = FeatureCounter(min(MOST_FEATURES, MAX_WEIGHTS // padded_width(width)))
        for shard in shards:
            counter.add(self._custom(shard)[0].values, _EVERY_FOLD)
            for fold, _, keys in self._jackknife(shard):
                counter.add(keys.ravel(), 1 << fold)
        self._keys, self._counts = counter.commonest(1 if census.scheme else min(LEAST_FOLDS, len(np.unique(folds))))
        del counter
        self._table = KeyTable.of(self._keys).table
        share = float(np.clip(np.sqrt(FULL_DROPOUT / times.sum()), LEAST_DROPOUT, 1))
        settings = settings._replace(dropout=settings.dropout * share, word_dropout=settings.word_dropout * share)
        self._start(self._examples_of(shard), width, settings)

    def turn_to(self, shard: TrainingData) -> None:
        self._optimiser.turn_to(self._examples_of(shard))

    def _guesser_without(self, fold: int, tokens: Array) -> Guesser:
        return self._guessers[fold]

    def _custom(self, shard: TrainingData) -> tuple[Ragged, Array]:
        return self._inputs.features(shard.batch) if self._inputs.has_features else NO_FEATURES

    def _examples_of(self, shard: TrainingData) -> Examples:
        parts, (custom, values) = (
            [(tokens, self._rows_of(keys)) for _, tokens, keys in self._jackknife(shard)],
            self._custom(shard),
        )
        return self._examples(parts, Ragged(self._rows_of(custom.values), custom.starts), values, np.asarray)

    def _rows_of(self, keys: Array) -> Array:
        """The keys are overwritten."""
        find_all(self._table, keys.reshape(-1))
        return keys.astype(np.int32)


class FeatureCounter:
    """Finds the `most` commonest features of a stream: whenever it holds far more, it forgets the others."""

    def __init__(self, most: int) -> None:
        self._most, self._table = most, KeyTable()
        self._counts: Array = np.zeros(0, np.int64)
        self._folds: Array = np.zeros(0, np.uint16)

    def add(self, keys: Array, folds: int) -> None:
        """`folds` has a bit for each fold that the keys occur in."""
        if self._table.count > _SLACK * self._most:
            self._keep(self._ranking(np.arange(self._table.count)))
        numbers = self._table.number(keys)
        if self._table.count > len(self._counts):
            self._counts, self._folds = (np.pad(each, (0, self._table.count)) for each in (self._counts, self._folds))
        np.add.at(self._counts, numbers, 1)
        self._folds[numbers] |= folds

    def commonest(self, least_folds: int) -> tuple[Array, Array]:
        """The keys and counts of those that enough folds have, the commonest first."""
        spread = np.array([folds.bit_count() for folds in range(_EVERY_FOLD + 1)], np.int8)[self._folds]
        kept = self._ranking(np.flatnonzero(spread >= least_folds))
        return self._table.keys()[kept], self._counts[kept]

    def _ranking(self, numbers: Array) -> Array:
        return numbers[commonest_first(self._counts[numbers])[: self._most]]

    def _keep(self, numbers: Array) -> None:
        self._table = KeyTable.of(self._table.keys()[numbers], 2 * self._most - 1)
        self._counts, self._folds = self._counts[numbers], self._folds[numbers]
