"""A conditional random field (Lafferty, McCallum and Pereira 2001): a tag set, scorers and transitions.

P(tags | words) is in proportion to exp(the sum of the scorers' scores for those tags + the scores of their edges).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from seqbp._support.archive import MAX_WEIGHT, Parts
from seqbp._support.arrays import Array
from seqbp.corpus.spans import Scheme
from seqbp.engine.edges.dense import Tables
from seqbp.engine.potentials import Potentials
from seqbp.features.batch import Batch
from seqbp.features.structure import Structure
from seqbp.models.crf.scorers import Scorers, load_scorers, saved_scorers, total_scores
from seqbp.models.labels import well_formed_pairs


@dataclass(frozen=True, eq=False)
class Crf:
    tags: tuple[str, ...]
    structure: Structure
    scheme: Scheme | None
    scorers: Scorers
    tables: Array  # (type of edge, parent's tag, tag)
    temperature: float = 1.0  # what calibration divided the weights by; for the record

    @property
    def kind(self) -> str:
        return "tree" if self.structure.is_tree else "crf"

    @cached_property
    def transitions(self) -> Tables:
        tables = Tables(self.tables).for_tagging()
        return tables.forbidding(well_formed_pairs(self.scheme, self.tags)) if self.scheme else tables

    def potentials(self, batch: Batch) -> Potentials:
        layout = self.structure.layout(batch)
        scores = total_scores(self.scorers, batch, layout)
        return Potentials(scores, layout.forest(batch.describe_token), self.transitions, layout.types, batch.describe)

    def reasons(self, batch: Batch, position: int) -> Iterator[tuple[str, Array]]:
        """(a feature, its score for each tag) for a token of a single sentence. They sum to the token's scores."""
        return (reason for scorer in self.scorers for reason in scorer.reasons(batch, position))

    @property
    def literal(self) -> bool:
        return self.scorers[0].guesser.lexicon.literal

    def unknown(self, batch: Batch) -> Array:
        return self.scorers[0].guesser.lexicon.find(batch).new

    def vocabulary(self) -> tuple[Sequence[str], Array]:
        return self.scorers[0].guesser.lexicon.words, self.scorers[0].guesser.lexicon.totals()

    def cooled(self, temperature: float) -> "Crf":
        """With every weight divided by the temperature."""
        scorers: Any = tuple(scorer.scaled(1 / temperature) for scorer in self.scorers)
        return replace(self, scorers=scorers, tables=self.tables / temperature, temperature=temperature)

    def saved(self) -> dict[str, Any]:
        return {"tables": self.tables, "temperature": self.temperature} | saved_scorers(self.scorers)

    @staticmethod
    def load(parts: Parts, tags: tuple[str, ...], structure: Structure, scheme: Scheme | None) -> "Crf":
        shape = len(structure.type_names), len(tags), len(tags)
        tables = parts.array("tables", np.float64, shape, -MAX_WEIGHT, MAX_WEIGHT)
        return Crf(
            tags,
            structure,
            scheme,
            load_scorers(parts, tags, len(tags), structure),
            tables,
            parts.positive("temperature"),
        )
