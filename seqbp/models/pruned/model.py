"""A trained pruned CRF.

    score(token, tag) = the sum over the tag's parts of the scorers' scores + the weights of its bins in the dictionary
    score(tag, next)  = the sum over their parts p and q of table[p, q]

The posterior is exact over the candidates: each token's states are its own, and so each edge has its own table.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from seqbp._jit.policy import plain_entry
from seqbp._jit.rows import Ragged, row
from seqbp._support.archive import MAX_WEIGHT, Parts
from seqbp._support.arrays import Array
from seqbp.corpus.spans import Scheme
from seqbp.engine.edges.dense import PaddedTables
from seqbp.features.batch import Batch
from seqbp.features.structure import Layout, Structure
from seqbp.models.crf.scorers import Scorers, load_scorers, saved_scorers, total_scores
from seqbp.models.labels import Labels
from seqbp.models.model import PrunedPotentials
from seqbp.models.pruned.candidates import BEAM, CANDIDATES, Candidates, Evidence, Wanted, choose_candidates
from seqbp.models.pruned.dictionary import BINS, TagDictionary
from seqbp.models.pruned.parts import TagParts


@dataclass(frozen=True, eq=False)
class PrunedCrf:
    tags: tuple[str, ...]
    parts: TagParts
    scorers: Scorers  # of the parts' columns
    dictionary: TagDictionary
    bin_weights: Array
    table: Array  # (column, next column)
    temperature: float = 1.0  # it divides the scores

    kind = "crf"
    structure = Structure()
    scheme = None
    literal = False

    @cached_property
    def _columns(self) -> Ragged:
        return self.parts.columns(self.tags)

    def potentials(self, batch: Batch, wanted: Labels | None = None, only: Array | bool = False) -> PrunedPotentials:
        """The best of each token's `wanted` tags is among its candidates. For the tokens of `only`, no other is."""
        layout, count, wanted = (
            Layout(batch.bounds),
            len(batch.words),
            wanted or Labels.free(self.tags, len(batch.words)),
        )
        scores = total_scores(self.scorers, batch, layout)
        found = self.dictionary.find(batch, self.scorers[0].inputs.of_tokens(batch, layout).keys)
        folds, beam = np.zeros(count, np.int64), BEAM * self.temperature
        evidence = Evidence(scores, self._columns, self.dictionary.lists, found, folds, self.bin_weights, beam)
        candidates = choose_candidates(evidence, Wanted(wanted.numbers, wanted.masks, only))
        return replace(
            chain_over(candidates, self._columns, self.table, layout, self.temperature), describe=batch.describe
        )

    def reasons(self, batch: Batch, position: int) -> Iterator[tuple[str, Array]]:
        """(a feature, its score for each tag) for a token of a single sentence. The dictionary gives the rest."""
        for name, scores in (reason for scorer in self.scorers for reason in scorer.reasons(batch, position)):
            yield name, self.by_tag(scores)

    def by_tag(self, scores: Array) -> Array:
        """From scores[..., column], the calibrated scores[..., tag]."""
        return np.add.reduceat(scores[..., self._columns.values], self._columns.starts[:-1], -1) / self.temperature

    def unknown(self, batch: Batch) -> Array:
        return self.scorers[0].guesser.lexicon.find(batch).new

    def vocabulary(self) -> tuple[Sequence[str], Array]:
        return self.scorers[0].guesser.lexicon.words, self.scorers[0].guesser.lexicon.totals()

    def cooled(self, temperature: float) -> "PrunedCrf":
        return replace(self, temperature=temperature)

    def saved(self) -> dict[str, Any]:
        own = {"kind": "pruned", "coarse_tags": self.scorers[0].guesser.lexicon.tags, "temperature": self.temperature}
        weights = {"bin_weights": self.bin_weights, "part_table": self.table}
        return own | weights | self.parts.saved() | self.dictionary.saved() | saved_scorers(self.scorers)

    @staticmethod
    def load(parts: Parts, tags: tuple[str, ...], structure: Structure, scheme: Scheme | None) -> "PrunedCrf":
        tag_parts, limits = TagParts.load(parts), (-MAX_WEIGHT, MAX_WEIGHT)
        scorers = load_scorers(parts, parts.strings("coarse_tags"), tag_parts.width, structure)
        bins = parts.array("bin_weights", np.float64, (BINS,), *limits)
        table = parts.array("part_table", np.float64, (tag_parts.width,) * 2, *limits)
        dictionary = TagDictionary.load(parts, len(tags))
        return PrunedCrf(tags, tag_parts, scorers, dictionary, bins, table, parts.positive("temperature"))


def chain_over(
    candidates: Candidates, columns: Ragged, table: Array, layout: Layout, temperature: float = 1.0
) -> PrunedPotentials:
    tables = np.zeros((max(len(candidates.tags), 1), CANDIDATES, CANDIDATES))
    _fill_tables(candidates, columns, table, 1 / temperature, layout.bounds, tables)
    sizes = np.zeros((len(tables), 2), np.int64)
    sizes[1:, 0], sizes[: len(candidates.counts), 1] = candidates.counts[:-1], candidates.counts
    scores, types = candidates.scores / temperature, np.arange(len(candidates.tags))
    return PrunedPotentials(
        scores, layout.forest(), PaddedTables(tables, sizes), types, tags=candidates.tags, counts=candidates.counts
    )


@plain_entry
def _fill_tables(
    candidates: Candidates, columns: Ragged, table: Array, factor: float, bounds: Array, tables: Array
) -> None:
    for sentence in range(len(bounds) - 1):
        for token in range(bounds[sentence] + 1, bounds[sentence + 1]):
            for a in range(candidates.counts[token - 1]):
                before = row(columns, candidates.tags[token - 1, a])
                for b in range(candidates.counts[token]):
                    own, score = row(columns, candidates.tags[token, b]), 0.0
                    for p in range(len(before)):
                        for q in range(len(own)):
                            score += table[before[p], own[q]]
                    tables[token, a, b] = factor * score
