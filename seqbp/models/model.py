"""What a tagger needs from a model, and what training hands to one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, cast

import numpy as np

from seqbp._support.arrays import Array
from seqbp.corpus.sentence import Corpus
from seqbp.corpus.spans import Scheme, find_scheme, repair_corpus
from seqbp.engine.edges.dense import Tables
from seqbp.engine.forest import tree_of_nodes
from seqbp.engine.potentials import Potentials
from seqbp.errors import SeqbpError
from seqbp.features.batch import Batch
from seqbp.features.structure import Layout, Structure
from seqbp.models.labels import Labels, check_dense, find_tags, refuse_open_class, tag_sequences, well_formed_pairs


class Model(Protocol):
    """Turns words into scores. It is immutable. Each kind is listed in `models.loading`."""

    @property
    def kind(self) -> str: ...
    @property
    def tags(self) -> tuple[str, ...]: ...
    @property
    def structure(self) -> Structure: ...
    @property
    def scheme(self) -> Scheme | None: ...
    @property
    def literal(self) -> bool:
        """Whether it reads ligatures and soft hyphens as they are written, and not as their plain spellings."""

    def potentials(self, batch: Batch) -> Potentials: ...

    def unknown(self, batch: Batch) -> Array:
        """The positions of the words whose exact form training did not see."""

    def vocabulary(self) -> tuple[Sequence[str], Array]:
        """The words that training saw, and how often."""

    def saved(self) -> dict[str, Any]:
        """Its own fields of a model file. `load(parts, tags, structure, scheme)`, a static method, reads them."""


@dataclass(slots=True, eq=False, kw_only=True)
class PrunedPotentials(Potentials):
    """Each token's states are its own candidates, and each edge has a table of its own."""

    tags: Array  # (token, state) -> tag
    counts: Array  # token -> how many of its states are candidates; the rest are padding

    def _expected_scores(self) -> Array:
        """Straight from the edge marginals, as counts by type would grow with the square of the length."""
        tables = cast(Tables, self.transitions).tables[: len(self.scores)]
        by_edge = np.einsum("nab,nab->n", self.edge_marginals(), np.where(tables > -np.inf, tables, 0.0))
        by_node = np.einsum("nk,nk->n", self.marginals(), np.where(self.scores > -np.inf, self.scores, 0.0))
        return np.bincount(tree_of_nodes(self.forest), by_edge + by_node, len(self.forest.bounds) - 1)


def tags_of_states(potentials: Potentials, states: Array) -> Array:
    """The tag numbers of states[..., token]."""
    if isinstance(potentials, PrunedPotentials):
        return potentials.tags[np.arange(states.shape[-1]), states]
    return states


@dataclass(frozen=True, eq=False)
class TrainingData:
    batch: Batch
    structure: Structure
    layout: Layout
    labels: Labels
    scheme: Scheme | None
    repaired: int  # tags that were changed to make their spans well-formed

    @staticmethod
    def of(corpus: Corpus, is_tree: bool, relations: bool, spans: str, old: Any = None) -> "TrainingData":
        """`old` is a model that training continues from: its tags, relations and scheme are kept."""
        batch = Batch(corpus)
        sequences = tag_sequences(batch.sentences)
        tags = find_tags(sequences, old.tags if old else ())
        refuse_open_class(batch.words, sequences, tags)
        structure = Structure.of_trees(batch, relations) if is_tree else Structure()
        if old:
            known = old.structure.relations
            structure = Structure(is_tree, known and known + tuple(sorted(set(structure.relations) - set(known))))
        # A tree has no edge between neighbouring words, so it cannot keep spans well-formed.
        scheme = old.scheme if old else None if is_tree else find_scheme(sequences, spans)
        repaired = 0
        if scheme:
            try:
                sequences, repaired = repair_corpus(scheme, sequences, old.tags if old else ())
            except SeqbpError as error:
                if old:
                    raise SeqbpError(f"{error}; write them as the base tagger does, or train afresh") from None
                if spans.lower() != "auto":
                    raise SeqbpError(f"{error}; leave spans out, and the scheme is found from the tags") from None
                scheme = None
            tags = find_tags(sequences, old.tags if old else ())
        layout = structure.layout(batch)
        forest, labels = layout.forest(batch.describe_token), Labels.of(sequences, tuple(sorted(tags)))
        if scheme or is_tree:
            check_dense(labels.tags, "a tree tagger" if is_tree else "a tagger of spans")
        if scheme and not labels.certain.all():  # gaps can hide a fault from `repair`
            steps = Tables.free(len(tags)).forbidding(well_formed_pairs(scheme, labels.tags))
            free = Potentials(np.zeros((len(batch.words), len(tags))), forest, steps, describe=batch.describe)
            free.masked(labels.mask()).log_partition()
        return TrainingData(batch, structure, layout, labels, scheme, repaired)

    def sentences_with(self, tokens: Array) -> Array:
        """The sentences that hold any of the tokens of a mask."""
        before = np.concatenate([[0], np.cumsum(tokens)])
        return np.flatnonzero(np.diff(before[self.layout.bounds]))
