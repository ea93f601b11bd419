"""The unknown-word model: P(tag | spelling), log-linear, learnt from the rare words of the lexicon.

Unseen words behave like rare ones. The features are affixes, shape and length, and the tags of the
word's other casings and of known words inside it, so none of them belongs to one language or script.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from seqbp._jit.hashing import KeyTable
from seqbp._jit.rows import Ragged
from seqbp._support.arrays import Array, paged_empty
from seqbp.features.attributes import Reader, read_words
from seqbp.features.extraction import feature_keys
from seqbp.features.learning import Examples
from seqbp.features.lexicon import Lexicon
from seqbp.features.optimiser import ALL_ONES, NONE_REMEMBERED, Descent, Optimiser
from seqbp.features.spelling import Text, alphabet
from seqbp.features.structure import Layout
from seqbp.features.templates import NO_ATTRIBUTES, compile_attributes, compile_templates, tokens_of, word_attributes
from seqbp.features.weights import FeatureWeights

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
DESCENT = Descent(rate=0.2, dropout=0.2, forgetting=0.0, damping=0.01, ignore=0.0)
BATCH = 128
LEAST = 0.05


@dataclass(frozen=True, eq=False)
class Guesser:
    lexicon: Lexicon
    templates: tuple[str, ...]
    weights: FeatureWeights
    guess_count: float

    def reader(self, attributes: Sequence[str] = ()) -> tuple[Reader, list[str]]:
        """A reader for `read`, and the names of its attributes: those given, then the guesser's own."""
        names = list(dict.fromkeys([*attributes, *word_attributes(self.templates)]))
        templates = compile_templates(self.templates, names)
        parts = (self.lexicon.tag_keys, *self.lexicon.compiled, templates, self.weights.compiled, self.guess_count)
        return Reader(alphabet(), compile_attributes(names), *parts), names


def read(reader: Reader, text: Text, chosen: Array) -> tuple[Array, Array]:
    """The chosen words' attributes, and their tag counts smoothed by the guess."""
    attributes = np.empty((len(chosen), len(reader.kinds)), np.int64)
    counts = paged_empty((len(chosen), len(reader.tag_keys)))
    read_words(reader, text, chosen, attributes, counts)
    return attributes, counts


def train_guesser(lexicon: Lexicon, guess_count: float, rng: np.random.Generator, needed: bool = True) -> Guesser:
    """Each rare word is one example, and its target is its own distribution over the tags."""
    tags, totals = len(lexicon.tags), lexicon.totals()
    nothing = FeatureWeights.rounded(np.empty(0, np.int64), np.empty((0, tags), np.float32), LEAST)
    blank = Guesser(lexicon, TEMPLATES, nothing, guess_count)
    seen = totals > 0.5
    if not needed or not seen.any():
        return blank
    rare = np.flatnonzero(seen & (totals <= max(RARE, float(np.median(totals[seen])))))

    reader, _ = blank.reader()
    attributes, counts = read(reader._replace(guess_count=0.0), lexicon.text, rare)
    keys, table = np.empty((len(TEMPLATES), len(rare)), np.int64), KeyTable(4 * len(rare))
    feature_keys(
        reader.guess_templates,
        tokens_of(np.arange(len(rare)), attributes, NO_ATTRIBUTES, Layout(np.array([0, len(rare)]))),
        keys,
    )
    features = Ragged(table.number(keys.T.ravel()), np.arange(len(rare) + 1) * len(TEMPLATES))

    optimiser = Optimiser(Examples(features, ALL_ONES, NONE_REMEMBERED), table.count, tags, DESCENT)
    targets = counts / totals[rare, None]
    order = np.concatenate([rng.permutation(len(rare)) for _ in range(EPOCHS)])
    size = min(BATCH, 1 + len(rare) // 32)
    for first in range(0, len(order), size):
        words = order[first : first + size]
        scores = optimiser.scores(words, int(rng.integers(2**62)))
        predicted = np.exp(scores - scores.max(axis=1, keepdims=True))
        predicted /= predicted.sum(axis=1, keepdims=True)
        optimiser.step(predicted - targets[words], 1 - 0.9 * first / len(order))
    weights = FeatureWeights.rounded(table.keys(), optimiser.rows[:, :tags], LEAST, optimiser.presence)
    return Guesser(lexicon, TEMPLATES, weights, guess_count)
