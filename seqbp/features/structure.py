"""How a sentence's tokens are joined: in a chain, or along its dependency tree."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from seqbp._support.arrays import Array, bounds_of, ranges
from seqbp._support.checks import as_indices
from seqbp.engine.edges.transitions import ONE_TYPE
from seqbp.engine.forest import Forest, chain_forest, tree_forest
from seqbp.errors import SeqbpError
from seqbp.features.batch import Batch

# Edge types of a tree. The relations follow; a token without a known one is typed by its head's side.
SIDES = ("root", "head before", "head after")
ROOT = 0
NO_HEADS = np.empty(0, np.int64)


class Layout(NamedTuple):
    """The edges of a batch. Each sentence is one chain or one tree."""

    bounds: Array
    heads: Array = NO_HEADS  # token -> its head, or -1; empty for chains
    types: Array = ONE_TYPE

    def parents(self) -> Array:
        """Each token's parent, or -1. A sentence's further roots hang from its first, by a ROOT edge."""
        if not len(self.heads):
            parents = np.arange(-1, self.bounds[-1] - 1)
            parents[self.bounds[self.bounds < len(parents)]] = -1
            return parents
        parents, roots = self.heads.copy(), np.flatnonzero(self.heads < 0)
        first = roots[np.searchsorted(roots, self.bounds[np.searchsorted(self.bounds, roots, "right") - 1])]
        parents[roots] = np.where(first == roots, -1, first)
        return parents

    def edge_types(self) -> Array:
        return self.types if len(self.types) else np.zeros(self.bounds[-1], np.int64)

    def forest(self, describe: Callable[[int], str] = "token {}".format) -> Forest:
        if not len(self.heads):
            return chain_forest(self.bounds)
        return tree_forest(self.parents(), describe)._replace(bounds=self.bounds)

    def take(self, sentences: Array) -> tuple[Array, "Layout"]:
        """The tokens of some sentences, and their own layout."""
        lengths = self.bounds[sentences + 1] - self.bounds[sentences]
        tokens = ranges(self.bounds[sentences], lengths)
        if not len(self.heads):
            return tokens, Layout(bounds_of(lengths))
        heads = self.heads[tokens]
        heads = np.where(heads < 0, -1, heads - tokens + np.arange(len(tokens)))
        return tokens, Layout(bounds_of(lengths), heads, self.types[tokens])


@dataclass(frozen=True)
class Structure:
    is_tree: bool = False
    relations: tuple[str, ...] = ()

    @staticmethod
    def of_trees(batch: Batch, use_relations: bool) -> "Structure":
        found = {relation for sentence in batch.sentences for relation in sentence.relations or ()} - {"_"}
        return Structure(True, tuple(sorted(found)) if use_relations else ())

    @property
    def type_names(self) -> tuple[str, ...]:
        return SIDES + self.relations if self.is_tree else ("next",)

    @cached_property
    def _types(self) -> dict[str, int]:
        return {relation: number for number, relation in enumerate(self.relations, len(SIDES))}

    def layout(self, batch: Batch) -> Layout:
        if not self.is_tree:
            return Layout(batch.bounds)
        heads = self._heads(batch)
        types = np.where(heads < np.arange(len(heads)), 1, 2)
        if self.relations:
            relations = self._relations(batch)
            types = np.where(relations > 0, relations, types)
        return Layout(batch.bounds, heads, np.where(heads < 0, ROOT, types))

    def _heads(self, batch: Batch) -> Array:
        sentences = batch.sentences
        for index, sentence in enumerate(sentences):
            if sentence.heads is None and len(sentence):
                raise SeqbpError(
                    f"{batch.describe(index)} has no parse, and a tree tagger needs one: "
                    "give it CoNLL-U with heads, a DependencyGraph or Sentence(words, heads=...)"
                )
        heads = np.array(list(chain.from_iterable(each.heads for each in sentences if len(each))))  # type: ignore[misc]
        lengths = np.diff(batch.bounds)
        if heads.dtype.kind != "i" or heads.ndim != 1 or np.any((heads < 0) | (heads > np.repeat(lengths, lengths))):
            for index, sentence in enumerate(sentences):
                name = f"{batch.describe(index)}: heads"
                as_indices(sentence.heads if len(sentence) else [], name, 0, len(sentence), len(sentence))
        heads = heads.astype(np.int64)
        return np.where(heads > 0, heads - 1 + np.repeat(batch.bounds[:-1], lengths), -1)

    def _relations(self, batch: Batch) -> Array:
        """Each token's type, or 0. An unseen subtype such as obl:agent counts as its main relation."""
        names: list[str] = []
        for index, sentence in enumerate(batch.sentences):
            if len(sentence) and (sentence.relations is None or set(sentence.relations) == {"_"}):
                raise SeqbpError(
                    f"{batch.describe(index)} has heads but no relations, and this tagger uses both; "
                    "train one with `relations=False`"
                )
            names += sentence.relations or ()
        known = self._types
        types = {name: known.get(name) or known.get(str(name).partition(":")[0], 0) for name in set(names)}
        return np.fromiter(map(types.__getitem__, names), np.int64, len(names))
