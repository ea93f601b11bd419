"""The smoothed hidden Markov model (Rabiner 1989; for trigram tagging, Brants 2000).

It holds counts, and derives its probabilities from them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from seqbp._support.archive import MAX_COUNT, Parts, require
from seqbp._support.arrays import Array
from seqbp.corpus.spans import Scheme
from seqbp.engine.edges.dense import Tables
from seqbp.engine.edges.transitions import Transitions
from seqbp.engine.potentials import Potentials
from seqbp.features.batch import Batch
from seqbp.features.guesser import Describer, Guesser
from seqbp.features.structure import Structure
from seqbp.models.hmm import counts
from seqbp.models.labels import well_formed_pairs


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
    def _describer(self) -> Describer:
        return self.guesser.describer()

    def smoothed_emissions(self) -> Array:
        """The observed counts with the guesses added, as (word, tag)."""
        lexicon = self.guesser.lexicon
        return self._describer.describe(lexicon.text, np.arange(len(lexicon.words)))[1]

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
        return tables.forbidding(well_formed_pairs(self.scheme, self.tags)) if self.scheme else tables

    @cached_property
    def transitions(self) -> Transitions:
        return self.transitions_from(counts.log_conditional(counts.smooth_bigrams(self.bigrams) + self.soft.bigrams))

    def potentials(self, batch: Batch) -> Potentials:
        found = self.guesser.lexicon.find(batch)
        known, log_totals = self.emissions
        scores = known.take(found.numbers, axis=0, mode="clip")
        if len(found.new):
            scores[found.new] = np.log(self._describer.describe(found.text, found.new)[1]) - log_totals
        layout = self.structure.layout(batch)
        return Potentials(scores, layout.forest(batch.describe_token), self.transitions, layout.types, batch.describe)

    @property
    def literal(self) -> bool:
        return self.guesser.lexicon.literal

    def unknown(self, batch: Batch) -> Array:
        return self.guesser.lexicon.find(batch).new

    def vocabulary(self) -> tuple[Sequence[str], Array]:
        return self.guesser.lexicon.words, self.guesser.lexicon.totals()

    def saved(self) -> dict[str, Any]:
        own = {
            name: getattr(self, name)
            for name in ("order", "bigrams", "trigrams", "trigram_counts", "trigram_smoothing")
        }
        return self.guesser.saved() | own | {f"soft_{name}": value for name, value in self.soft._asdict().items()}

    @staticmethod
    def load(parts: Parts, tags: tuple[str, ...], structure: Structure, scheme: Scheme | None) -> "Hmm":
        guesser, size, order = Guesser.load(parts, tags), len(tags), parts.value("order", int)
        require(order == 1 or (order == 2 and not structure.is_tree), "its order is unknown")
        words, shape = len(guesser.lexicon.words), (len(structure.type_names), size + 1, size + 1)
        trigrams = parts.array("trigrams", np.int64, (None, 3), 0, [size, size - 1, size])
        require(bool(np.all(np.diff(trigrams @ [(size + 1) ** 2, size + 1, 1]) > 0)), "its trigrams are not sorted")
        cells = parts.array("soft_cells", np.int64, (None,), 0, words * size - 1)

        def counted(name: str, shape: tuple[int, ...], least: float = 0.0) -> Array:
            return parts.array(name, np.float64, shape, least, MAX_COUNT)

        scales = counted("soft_scales", (words,), 1 / MAX_COUNT)
        soft = SoftCounts(scales, cells, counted("soft_emissions", cells.shape), counted("soft_bigrams", shape))
        observed = counted("bigrams", shape), trigrams, counted("trigram_counts", (len(trigrams),), 1)
        return Hmm(order, structure, scheme, guesser, *observed, parts.positive("trigram_smoothing"), soft)
