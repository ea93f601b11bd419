"""Learning the weights of sparse features.

The lexicon and the guesser have seen every training word, and will not have seen every word in use. So they are
jackknifed: the corpus is cut into folds, and each fold's features come from a lexicon and guesser made of the others.
"""

from collections.abc import Callable, Iterator

import numpy as np

from seqbp._jit.hashing import KeyTable, representatives
from seqbp._jit.rows import Ragged, padded_width
from seqbp._support.arrays import Array, bounds_of, ranges
from seqbp.features.custom import NO_FEATURES
from seqbp.features.defaults import remembers_the_word
from seqbp.features.guesser import Guesser, train_guesser
from seqbp.features.inputs import Inputs
from seqbp.features.lexicon import LexiconCounter
from seqbp.features.optimiser import ALL_ONES, AdaGradSettings, Examples, Optimiser
from seqbp.features.scoring import FeatureWeights
from seqbp.features.templates import word_attributes
from seqbp.models.crf.template_scorer import TemplateScorer
from seqbp.models.model import TrainingData

FOLDS = 10  # each is one run of sentences, as a document keeps repeating its rare words
LEAST_FOLDS = 2
GUESS_COUNT = 3.0  # occurrences that the guess from a word's spelling is worth
MAX_WEIGHTS = 2**27  # 512 MiB, and as much again for the optimiser
SETTINGS = AdaGradSettings(rate=0.085, dropout=0.28, word_dropout=0.18, initial_accumulator=0.01, ignore=0.003)
USUAL_FEATURES, FEW_FEATURES = 60, 15  # for each token
SETTLED = 0.3  # the squared gradient that a trained token stands for
LEAST_WEIGHT = 0.15  # a feature is dropped if its largest weight is below this / sqrt(its count)


class TemplateLearner:
    """It goes on from an `old` scorer, if there is one, whose features come first and are all kept."""

    def __init__(
        self,
        data: TrainingData,
        inputs: Inputs,
        templates: tuple[str, ...],
        rng: np.random.Generator,
        old: TemplateScorer | None,
        known: tuple[tuple[str, ...], tuple[Array, ...]],
        width: int,
        settings: AdaGradSettings = SETTINGS,
    ) -> None:
        """`known` is the lexicon's tags, and the corpus as (token, tag, weight). A token gets `width` scores."""
        self._inputs, self._templates, self._rng, self._old_count = (
            inputs,
            templates,
            rng,
            len(old.weights.keys) if old else 0,
        )
        self._counter = LexiconCounter(data.batch.words, *known, old.guesser.lexicon if old else None)
        table = KeyTable.of(old.weights.keys if old else np.empty(0, np.int64), len(data.batch.words))
        custom, custom_values = inputs.features(data.batch) if inputs.has_features else NO_FEATURES
        custom = Ragged(table.number(custom.values), custom.starts)
        parts = [(tokens, table.number(keys.ravel()).reshape(keys.shape)) for _, tokens, keys in self._jackknife(data)]

        by_fold, least_folds = [numbers for _, numbers in parts], 1 if data.scheme else LEAST_FOLDS
        kept, self._counts = _choose_features(table.count, by_fold, custom.values, least_folds, width, self._old_count)
        self._keys, renumbered = table.keys()[kept], np.full(table.count, -1, np.int32)
        renumbered[kept] = np.arange(len(kept))
        del by_fold
        self._start(self._examples(parts, custom, custom_values, renumbered.__getitem__), width, settings)

    def _start(self, examples: Examples, width: int, settings: AdaGradSettings) -> None:
        each = len(examples.features.values) / len(self._rows)
        self._optimiser = Optimiser(examples, len(self._keys), width, _adapted(settings, each))

    def _examples(
        self, parts: list[tuple[Array, Array]], custom: Ragged, custom_values: Array, row_of: Callable[[Array], Array]
    ) -> Examples:
        """From each fold's tokens and features, which it uses up. `row_of` gives -1 for one that is not learnt."""
        self._rows = np.argsort(np.concatenate([tokens for tokens, _ in parts]))  # token -> its example
        remembering = sum(map(remembers_the_word, self._templates))
        remembered = np.concatenate([(row_of(numbers[:remembering]) >= 0).sum(axis=0) for _, numbers in parts])
        numbers, values, sizes = map(np.concatenate, zip(*_pack(parts, custom, custom_values, row_of)))
        return Examples(Ragged(numbers, bounds_of(sizes)), values, remembered)

    def _guesser_without(self, fold: int, tokens: Array) -> Guesser:
        return train_guesser(self._counter.without(tokens), GUESS_COUNT, self._rng, needed=bool(self._templates))

    def _jackknife(self, data: TrainingData) -> Iterator[tuple[int, Array, Array]]:
        """Each fold, its tokens and their keys[template, token]. The templates that word dropout removes come first."""
        templates = sorted(self._templates, key=remembers_the_word, reverse=True)
        found = self._counter.lexicon.find(data.batch)
        own, folds = self._inputs.of_tokens(data.batch, data.layout), data.batch.folds(FOLDS)
        for fold in np.unique(folds).tolist():
            tokens, layout = data.layout.take(np.flatnonzero(folds == fold))
            describer = self._guesser_without(fold, tokens).describer(word_attributes(templates))
            places, which = representatives(found.keys[tokens])
            attributes = describer.describe(found.text, tokens[places])[0]
            own_part = own._replace(keys=own.keys[tokens]) if own.names else own
            yield fold, tokens, describer.feature_keys(templates, attributes, which, layout, own_part)

    def resume(self, old: TemplateScorer, temperature: float, places: Array) -> float:
        """Put its uncalibrated weights in these `places` of the rows. Returns the squared gradient behind them."""
        scaling, lexicon = self._inputs.scaling, old.guesser.lexicon
        factors = old.weights.scales * (temperature / self._optimiser.presence)
        numeric, which = scaling.find(old.weights.keys)  # some may have been learnt unscaled
        factors[numeric] *= np.where(np.isin(scaling.keys[which], old.inputs.scaling.keys), 1.0, scaling.units[which])
        # Each weight moves as slowly as it did when training stopped, or a few new sentences would undo it.
        # The squared gradients were not saved, but features are in order of frequency, which Zipf's law gives.
        settled = SETTLED * float(lexicon.counts.sum())
        self._optimiser.resume(
            places, old.weights.quantised * factors[:, None], settled / (10 + np.arange(len(factors)))
        )
        return settled

    def restart(self) -> None:
        self._optimiser.restart()

    def scores(self, tokens: Array, seed: int | None) -> Array:
        return self._optimiser.scores(self._rows[tokens], seed)

    def step(self, errors: Array, decay: float) -> None:
        self._optimiser.step(errors, decay)

    def finished(self) -> TemplateScorer:
        optimiser, least = self._optimiser, LEAST_WEIGHT / np.sqrt(self._counts.clip(1))
        least[: self._old_count] = 0.0
        weights = FeatureWeights.of(self._keys, optimiser.rows[:, : optimiser.tags], least, optimiser.presence)
        guesser = train_guesser(self._counter.lexicon, GUESS_COUNT, self._rng, needed=bool(self._templates))
        return TemplateScorer(self._inputs, guesser, self._templates, weights)


def _adapted(settings: AdaGradSettings, features: float) -> AdaGradSettings:
    """With fewer features to a token, each must move further, and fewer can be spared."""
    speed, spare = np.clip(USUAL_FEATURES / max(features, 1), 1.0, 5.0), min(max(features, 1) / FEW_FEATURES, 1.0)
    return settings._replace(rate=settings.rate * float(speed), dropout=settings.dropout * spare)


def _choose_features(
    count: int, parts: list[Array], custom: Array, least_folds: int, width: int, old: int
) -> tuple[Array, Array]:
    """The features to learn and their counts: the old ones, then the commonest others, as far as memory allows.

    Built-in features that only one fold has are left out: they are a third of the model, and do nothing
    for tags of single words. Spans do gain from remembering each name and phrase.
    """
    spread, folds = np.zeros(count, np.int64), np.zeros(count, np.int8)
    for numbers in parts:
        seen = np.bincount(numbers.ravel(), minlength=count)
        spread += seen
        folds += seen > 0
    custom_counts = np.bincount(custom, minlength=count)
    new = old + np.flatnonzero(((folds >= min(least_folds, len(parts))) | (custom_counts > 0))[old:])
    room = max(MAX_WEIGHTS // padded_width(width) - old, 0)
    kept = np.concatenate([np.arange(old), new[commonest_first((spread + custom_counts)[new])[:room]]])
    return kept, (spread + custom_counts)[kept]


def commonest_first(counts: Array) -> Array:
    return np.argsort(~np.minimum(counts, 2**16 - 1).astype(np.uint16), kind="stable")  # 16 bits get a radix sort


def _pack(
    parts: list[tuple[Array, Array]], custom: Ragged, custom_values: Array, row_of: Callable[[Array], Array]
) -> Iterator[tuple[Array, Array, Array]]:
    """For each fold, its tokens' kept features, their values, and how many each token has."""
    while parts:
        tokens, by_template = parts.pop(0)
        numbers, values = by_template.T.ravel(), ALL_ONES
        sizes = np.full(len(tokens), len(by_template))
        if len(custom.starts):
            more = custom.starts[tokens + 1] - custom.starts[tokens]
            chosen, places = ranges(custom.starts[tokens], more), np.repeat(np.cumsum(sizes), more)
            values = np.insert(np.ones(len(numbers), np.float32), places, custom_values[chosen])
            numbers, sizes = np.insert(numbers, places, custom.values[chosen]), sizes + more
        numbers = row_of(numbers)
        kept = numbers >= 0
        dropped = np.diff(np.searchsorted(np.flatnonzero(~kept), bounds_of(sizes)))
        yield numbers[kept], values[kept] if len(values) else values, sizes - dropped
