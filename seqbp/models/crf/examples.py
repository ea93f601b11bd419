"""A training corpus as feature numbers.

The lexicon and the guesser have seen every training word, and will not have seen every word in use.
So the corpus is cut into folds, and each fold is read by a lexicon and guesser made from the others.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from seqbp._jit.hashing import KeyTable, distinct
from seqbp._jit.rows import Ragged, padded_width
from seqbp._support.arrays import Array, bounds_of, ranges
from seqbp.features.batch import Batch
from seqbp.features.custom import NO_FEATURES
from seqbp.features.defaults import remembers_the_word
from seqbp.features.extraction import feature_keys
from seqbp.features.guesser import Guesser, read, train_guesser
from seqbp.features.learning import Examples
from seqbp.features.lexicon import Tally
from seqbp.features.optimiser import ALL_ONES
from seqbp.features.spelling import Text
from seqbp.features.structure import Layout
from seqbp.features.templates import compile_templates, tokens_of, word_attributes
from seqbp.models.crf.inputs import Inputs
from seqbp.models.model import TrainingData

FOLDS = 10  # each is one run of sentences, as a document keeps repeating its rare words
LEAST_FOLDS = 2
GUESS_COUNT = 3.0  # occurrences that the guess from a word's spelling is worth
MAX_WEIGHTS = 2**27  # 512 MiB, and as much again for the optimiser


class TrainingSet(NamedTuple):
    examples: Examples
    rows: Array  # token -> its row of `examples`
    keys: Array  # feature -> key
    counts: Array  # feature -> how often it occurs


def deal_folds(batch: Batch) -> Array:
    """Each sentence's fold. Copies of a sentence stay together, or each would give the others away."""
    originals = batch.originals
    return originals * FOLDS // (originals.max() + 1)


def template_keys(
    templates: Sequence[str], guesser: Guesser, text: Text, words: Array, inputs: Inputs, extra: Array, layout: Layout
) -> Array:
    """keys[template, token], for tokens that are the `words` of `text` and have `extra` attributes."""
    reader, names = guesser.reader(word_attributes(templates))
    chosen, which = distinct(words)
    keys = np.empty((len(templates), len(words)), np.int64)
    compiled = compile_templates(templates, names + inputs.attributes)
    feature_keys(compiled, tokens_of(which, read(reader, text, chosen)[0], extra, layout), keys)
    return keys


def make_training_set(
    data: TrainingData,
    inputs: Inputs,
    templates: Sequence[str],
    tally: Tally,
    folds: Array,
    old_keys: Array,
    rng: np.random.Generator,
) -> TrainingSet:
    """The features of `old_keys` come first, and are all kept."""
    templates = sorted(templates, key=remembers_the_word, reverse=True)
    table = KeyTable.of(old_keys, len(data.batch.words))
    own, own_values = inputs.features(data.batch) if inputs.has_features else NO_FEATURES
    own = Ragged(table.number(own.values), own.starts)
    extra = inputs.of_tokens(data.batch, data.layout)
    parts = []
    for fold in np.unique(folds):
        tokens, layout = data.layout.take(np.flatnonzero(folds == fold))
        guesser = train_guesser(tally.without(tokens), GUESS_COUNT, rng, needed=bool(templates))
        keys = template_keys(
            templates, guesser, tally.lexicon.text, tally.numbers[tokens], inputs, extra[tokens], layout
        )
        parts.append((tokens, table.number(keys.ravel()).reshape(keys.shape)))

    kept, counts = _choose_features(table.count, [numbers for _, numbers in parts], own.values, data, len(old_keys))
    renumbered = np.full(table.count, -1, np.int32)
    renumbered[kept] = np.arange(len(kept))

    order = np.concatenate([tokens for tokens, _ in parts])
    remembering = sum(map(remembers_the_word, templates))
    remembered = np.concatenate([(renumbered[numbers[:remembering]] >= 0).sum(axis=0) for _, numbers in parts])
    numbers, values, sizes = map(np.concatenate, zip(*_pack(parts, own, own_values, renumbered)))
    examples = Examples(Ragged(numbers, bounds_of(sizes)), values, remembered)
    return TrainingSet(examples, np.argsort(order), table.keys()[kept], counts)


def _choose_features(count: int, parts: list[Array], own: Array, data: TrainingData, old: int) -> tuple[Array, Array]:
    """The features to learn and their counts: the old ones, then the commonest others, as far as memory allows.

    Built-in features that only one fold has are left out: they are a third of the model, and do nothing
    for tags of single words. Spans do gain from remembering each name and phrase.
    """
    spread, folds = np.zeros(count, np.int64), np.zeros(count, np.int8)
    for numbers in parts:
        seen = np.bincount(numbers.ravel(), minlength=count)
        spread += seen
        folds += seen > 0
    own_counts = np.bincount(own, minlength=count)
    new = old + np.flatnonzero(((folds >= min(1 if data.scheme else LEAST_FOLDS, len(parts))) | (own_counts > 0))[old:])
    room = max(MAX_WEIGHTS // padded_width(len(data.labels.tags)) - old, 0)
    rarity = ~np.minimum((spread + own_counts)[new], 2**16 - 1).astype(np.uint16)  # 16 bits get a radix sort
    kept = np.concatenate([np.arange(old), new[np.argsort(rarity, kind="stable")[:room]]])
    return kept, (spread + own_counts)[kept]


def _pack(
    parts: list[tuple[Array, Array]], own: Ragged, own_values: Array, renumbered: Array
) -> Iterator[tuple[Array, Array, Array]]:
    """For each fold, its tokens' kept features, their values, and how many each token has."""
    while parts:
        tokens, by_template = parts.pop(0)
        numbers, values = by_template.T.ravel(), ALL_ONES
        sizes = np.full(len(tokens), len(by_template))
        if len(own.starts):
            more = own.starts[tokens + 1] - own.starts[tokens]
            chosen, places = ranges(own.starts[tokens], more), np.repeat(np.cumsum(sizes), more)
            values = np.insert(np.ones(len(numbers), np.float32), places, own_values[chosen])
            numbers, sizes = np.insert(numbers, places, own.values[chosen]), sizes + more
        numbers = renumbered[numbers]
        kept = numbers >= 0
        dropped = np.diff(np.searchsorted(np.flatnonzero(~kept), bounds_of(sizes)))
        yield numbers[kept], values[kept] if len(values) else values, sizes - dropped
