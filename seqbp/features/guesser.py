"""The unknown-word model: P(tag | spelling), log-linear, learnt from the rare words of the lexicon.

Unseen words behave like rare ones (Baayen and Sproat 1996).
The features are affixes, shape and length, and the tags of the
word's other casings and of known words inside it, so none of them belongs to one language or script.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from seqbp._jit.elementary import softmax
from seqbp._jit.hashing import KeyTable
from seqbp._jit.policy import plain_entry
from seqbp._jit.rows import Ragged
from seqbp._support.archive import Parts, require
from seqbp._support.arrays import Array, paged_empty
from seqbp.features.attributes import AttributeSource, read_words
from seqbp.features.lexicon import Lexicon
from seqbp.features.optimiser import ALL_ONES, NONE_REMEMBERED, AdaGradSettings, Examples, Optimiser
from seqbp.features.scoring import FeatureWeights
from seqbp.features.spelling import Text, alphabet
from seqbp.features.structure import Layout
from seqbp.features.templates import (
    ATTRIBUTE_KINDS,
    NO_OWN,
    TokenAttributes,
    compile_templates,
    feature_keys,
    kind_and_size,
    load_templates,
    looks_at_one_word,
    tokens_of,
    word_attributes,
)

TEMPLATES = (
    "",
    *(f"suffix{size}[0]" for size in range(1, 7)),
    *(f"prefix{size}[0]" for size in range(1, 6)),
    *(f"suffix{size}[0] initial1[0]" for size in range(1, 4)),
    *(f"inner{size}[0]" for size in range(1, 4)),
    "shape1[0]",
    "shape3[0]",
    "length12[0] initial1[0]",
    "others10[0] initial1[0]",
    "others10[0] shape1[0]",
    "others2[0]",
    "stem5[0] initial1[0]",
    "stem2[0] ending[0]",
    "stem2[0] suffix2[0]",
    "ending[0]",
    "tail5[0] initial1[0]",
)
RARE = 10
EPOCHS = 5
SETTINGS = AdaGradSettings(rate=0.2, dropout=0.2, word_dropout=0.0, initial_accumulator=0.01, ignore=0.0)
BATCH = 128
LEAST = 0.05


@dataclass(frozen=True, eq=False)
class Guesser:
    lexicon: Lexicon
    templates: tuple[str, ...]
    weights: FeatureWeights
    guess_count: float

    def describer(self, attributes: Sequence[str] = ()) -> "Describer":
        """It gives these attributes of words, and then the guesser's own."""
        names = list(dict.fromkeys([*attributes, *word_attributes(self.templates)]))
        kinds = np.array(
            [(list(ATTRIBUTE_KINDS).index(kind), size) for kind, size in map(kind_and_size, names)], np.int64
        )
        guessing = compile_templates(self.templates, names), self.weights.packed, self.guess_count
        lexicon = self.lexicon.tag_keys, *self.lexicon.compiled
        return Describer(AttributeSource(alphabet(), kinds.reshape(-1, 2), *lexicon, *guessing), names)

    def saved(self) -> dict[str, Any]:
        own = {"guess_count": self.guess_count, "guess_templates": self.templates}
        return self.lexicon.saved() | own | self.weights.saved("guess")

    @staticmethod
    def load(parts: Parts, tags: tuple[str, ...]) -> "Guesser":
        templates, weights = load_templates(parts, "guess_templates"), FeatureWeights.load(parts, "guess", len(tags))
        require(all(map(looks_at_one_word, templates)), "its guesser looks beyond the word")
        return Guesser(Lexicon.load(parts, tags), templates, weights, parts.positive("guess_count"))


class Describer(NamedTuple):
    source: AttributeSource
    names: list[str]  # of the attributes

    def describe(self, text: Text, chosen: Array) -> tuple[Array, Array]:
        """The chosen words' attributes, and their tag counts smoothed by the guess."""
        attributes = np.empty((len(chosen), len(self.names)), np.int64)
        counts = paged_empty((len(chosen), len(self.source.tag_keys)))
        read_words(self.source, text, chosen, attributes, counts)
        return attributes, counts

    def feature_keys(
        self, templates: Sequence[str], attributes: Array, words: Array, layout: Layout, own: TokenAttributes = NO_OWN
    ) -> Array:
        """keys[template, token], for tokens that are these `words` of the `attributes`."""
        keys, compiled = (
            np.empty((len(templates), len(words)), np.int64),
            compile_templates(templates, self.names + own.names),
        )
        feature_keys(compiled, tokens_of(words, attributes, own.keys, layout), keys)
        return keys


def train_guesser(lexicon: Lexicon, guess_count: float, rng: np.random.Generator, needed: bool = True) -> Guesser:
    """Each rare word is one example, and its target is its own distribution over the tags."""
    tags, totals = len(lexicon.tags), lexicon.totals()
    nothing = FeatureWeights.of(np.empty(0, np.int64), np.empty((0, tags), np.float32), LEAST)
    seen = totals > 0.5
    if not needed or not seen.any():
        return Guesser(lexicon, TEMPLATES, nothing, guess_count)
    rare = np.flatnonzero(seen & (totals <= max(RARE, float(np.median(totals[seen])))))

    describer, table = Guesser(lexicon, TEMPLATES, nothing, 0.0).describer(), KeyTable(4 * len(rare))
    attributes, counts = describer.describe(lexicon.text, rare)
    keys = describer.feature_keys(TEMPLATES, attributes, np.arange(len(rare)), Layout(np.array([0, len(rare)])))
    features = Ragged(table.number(keys.T.ravel()), np.arange(len(rare) + 1) * len(TEMPLATES))

    optimiser = Optimiser(Examples(features, ALL_ONES, NONE_REMEMBERED), table.count, tags, SETTINGS)
    targets = counts / totals[rare, None]
    order = np.concatenate([rng.permutation(len(rare)) for _ in range(EPOCHS)])
    size = min(BATCH, 1 + len(rare) // 32)
    for first in range(0, len(order), size):
        words = order[first : first + size]
        predicted = optimiser.scores(words, int(rng.integers(2**62)))
        softmax_rows(predicted)
        optimiser.step(predicted - targets[words], 1 - 0.9 * first / len(order))
    weights = FeatureWeights.of(table.keys(), optimiser.rows[:, :tags], LEAST, optimiser.presence)
    return Guesser(lexicon, TEMPLATES, weights, guess_count)


@plain_entry
def softmax_rows(scores: Array) -> None:
    for row in range(len(scores)):
        softmax(scores[row], scores[row])
