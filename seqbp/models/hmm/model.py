"""The smoothed HMM. It holds counts, and derives its probabilities from them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from seqbp._support.arrays import Array
from seqbp.corpus.spans import Scheme
from seqbp.engine.edges.dense import Tables
from seqbp.engine.edges.transitions import Transitions
from seqbp.engine.potentials import Potentials
from seqbp.features.attributes import Reader
from seqbp.features.batch import Batch
from seqbp.features.guesser import Guesser, read
from seqbp.features.structure import Structure
from seqbp.models.hmm import counts
from seqbp.models.labels import allowed_steps


class SoftCounts(NamedTuple):
    """Expected counts from Baum-Welch. They add to the observed ones after those are smoothed."""

    scales: Array  # word -> what its smoothed counts are multiplied by first
    cells: Array  # word * K + tag
    emissions: Array
    bigrams: Array


@dataclass(frozen=True, eq=False)
class Hmm:
    """P(words, tags) = product of P(tag | the tags before it, or its head's) P(word | tag).

    P(word | tag) is in proportion to n(word, tag) + guess_count * P(tag | the word's spelling).
    """

    order: int
    structure: Structure
    scheme: Scheme | None
    guesser: Guesser
    bigrams: Array  # (type, K + 1, K + 1)
    trigrams: Array  # (T, 3), sorted
    trigram_counts: Array
    trigram_smoothing: float
    soft: SoftCounts

    @property
    def kind(self) -> str:
        return "hmt" if self.structure.is_tree else "hmm"

    @property
    def tags(self) -> tuple[str, ...]:
        return self.guesser.lexicon.tags

    @cached_property
    def _reader(self) -> Reader:
        return self.guesser.reader()[0]

    def smoothed_emissions(self) -> Array:
        """The observed counts with the guesses added, as (word, tag)."""
        lexicon = self.guesser.lexicon
        return read(self._reader, lexicon.text, np.arange(len(lexicon.words)))[1]

    @cached_property
    def emissions(self) -> tuple[Array, Array]:
        """ln P(word | tag) for the known words, and the log of each tag's total count."""
        table = self.smoothed_emissions()
        table *= self.soft.scales[:, None]
        table.ravel()[self.soft.cells] += self.soft.emissions
        log_totals = np.log(table.sum(axis=0))
        np.log(table, out=table)
        table -= log_totals
        return table, log_totals

    def transitions_from(self, bigrams: Array) -> Transitions:
        """The transitions, given ln P(type, c | b)."""
        tables: Transitions
        if self.order == 2:
            tables = counts.trigram_tables(bigrams, self.trigrams, self.trigram_counts, self.trigram_smoothing)
        else:
            tables = (counts.tree_tables if self.structure.is_tree else Tables.of_chain)(bigrams).for_tagging()
        return tables.forbidding(allowed_steps(self.scheme, self.tags)) if self.scheme else tables

    @cached_property
    def transitions(self) -> Transitions:
        return self.transitions_from(counts.log_conditional(counts.smooth_bigrams(self.bigrams) + self.soft.bigrams))

    def posterior(self, batch: Batch) -> Potentials:
        found = self.guesser.lexicon.find(batch.codes, len(batch.words))
        known, log_totals = self.emissions
        scores = known.take(found.numbers, axis=0, mode="clip")
        if len(found.new):
            scores[found.new] = np.log(read(self._reader, found.text, found.new)[1]) - log_totals
        layout = self.structure.layout(batch)
        return Potentials(scores, layout.forest(batch.describe_token), self.transitions, layout.types, batch.describe)

    def unknown(self, batch: Batch) -> Array:
        return self.guesser.lexicon.find(batch.codes, len(batch.words)).new
