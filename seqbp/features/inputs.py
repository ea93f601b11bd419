"""What a CRF reads besides the words: extra columns, the tree, and custom features."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from seqbp._jit.rows import Ragged
from seqbp._support.archive import Parts, require
from seqbp._support.arrays import Array
from seqbp.corpus.sentence import Schema
from seqbp.errors import SeqbpError
from seqbp.features.batch import Batch
from seqbp.features.custom import Scaling, custom_features
from seqbp.features.spelling import keys_of
from seqbp.features.structure import Layout, Structure
from seqbp.features.templates import NO_OWN, TokenAttributes

TREE_ATTRIBUTES = ("edge", "side", "dependents")
_FARTHEST = 4  # distances to the head are told apart up to here
_LARGEST_CLASS = 1000  # values of a closed-class column
_NOVELTY = 0.02  # an input column is open-class if a new token would bring a new value more often than this


@dataclass(frozen=True)
class Inputs:
    structure: Structure
    columns: tuple[str, ...] = ()
    has_features: bool = False
    seen: tuple[frozenset[str] | None, ...] = ()  # each column's values, or None if it is open-class; or not known
    scaling: Scaling = Scaling()  # noqa: RUF009

    def saved(self) -> dict[str, Any]:
        seen = [None if values is None else sorted(values) for values in self.seen]
        return {
            "columns": self.columns,
            "column_values": seen,
            "has_features": self.has_features,
        } | self.scaling.saved()

    @staticmethod
    def load(parts: Parts, structure: Structure) -> "Inputs":
        inputs = Inputs(structure, parts.strings("columns"), parts.value("has_features", bool))
        if parts.version < 3:
            return inputs
        seen = parts.value("column_values", list)
        are_names = all(each is None or (type(each) is list and set(map(type, each)) <= {str}) for each in seen)
        require(are_names and len(seen) in (0, len(inputs.columns)), "column_values is not a list for each column")
        return replace(
            inputs, seen=tuple(each if each is None else frozenset(each) for each in seen), scaling=Scaling.load(parts)
        )

    def fitted(self, batch: Batch, learnt: Array | None = None) -> "Inputs":
        """With what a training corpus shows of them. `learnt` is the features of a model that is trained further."""
        columns = [self._checked_values(batch, index) for index in range(len(self.columns))]
        if learnt is None:
            seen = tuple(_closed_class(values, batch.words) for values in columns)
        else:
            seen = tuple(old and old.union(values) for old, values in zip(self.seen, columns))
        if not self.has_features:
            return replace(self, seen=seen)
        features, values = custom_features(batch)
        scaling = self.scaling.extended(features.values, values, features.values[:0] if learnt is None else learnt)
        return replace(self, seen=seen, scaling=scaling)

    def features(self, batch: Batch) -> tuple[Ragged, Array]:
        """The keys and standardised values of each token's custom features."""
        return self.scaling.apply(*custom_features(batch))

    def _checked_values(self, batch: Batch, place: int) -> list[str]:
        """Each sentence is judged alone, so that its batch mates make no difference."""
        values, seen = column_values(batch, self.columns, place), self.seen[place] if self.seen else None
        if seen is None or seen.issuperset(values):
            return values
        for index, (words, own) in enumerate(zip(batch.split(batch.words), batch.split(values))):
            if not seen.issuperset(own) and _is_foreign(words, own, seen):
                raise SeqbpError(
                    f"{batch.describe(index)}: the tagger has not seen most of these values of the input column "
                    f"{self.columns[place]!r} ({', '.join(sorted(set(own) - seen)[:4])}); give it the kind that it was "
                    f"trained on ({', '.join(sorted(seen, key=lambda value: (not value.isalnum(), value))[:6])}, ...), "
                    "or train a tagger on these"
                )
        return values

    @cached_property
    def attributes(self) -> list[str]:
        """The names that templates give to the attributes of tokens."""
        names = [f"input{index}" for index in range(len(self.columns))]
        return names + list(TREE_ATTRIBUTES) if self.structure.is_tree else names

    def of_tokens(self, batch: Batch, layout: Layout) -> TokenAttributes:
        if not self.attributes:
            return NO_OWN
        attributes = np.empty((len(batch.words), len(self.attributes)), np.int64)
        for index in range(len(self.columns)):
            attributes[:, index] = keys_of(self._checked_values(batch, index))
        if len(layout.heads):
            edge, side, dependents = attributes[:, len(self.columns) :].T
            edge[:] = keys_of(self.structure.type_names)[layout.types]
            distance = (layout.heads - np.arange(len(edge))).clip(-_FARTHEST, _FARTHEST)
            side[:] = np.where(layout.heads < 0, 0, distance) + _FARTHEST + 1
            # The set of the dependents' edge types: the sum of the distinct ones' keys.
            _, once = np.unique(layout.heads * len(self.structure.type_names) + layout.types, return_index=True)
            once = once[layout.heads[once] >= 0]
            dependents[:] = 1
            np.add.at(dependents, layout.heads[once], edge[once])
        return TokenAttributes(self.attributes, attributes)


def _closed_class(values: list[str], words: list[str]) -> frozenset[str] | None:
    """The values, unless new ones are to be expected: by Good-Turing's estimate, or as they are words, like lemmas."""
    counts, vocabulary = Counter(values), set(map(str.lower, set(words)))
    are_words = 2 * sum(value.lower() in vocabulary and value.isalpha() for value in counts) > len(counts)
    is_open = are_words or len(counts) > _LARGEST_CLASS or list(counts.values()).count(1) > _NOVELTY * len(values)
    return None if is_open else frozenset(counts)


def _is_foreign(words: list[str], values: list[str], seen: frozenset[str]) -> bool:
    """Whether the column is blank, or mostly of several unseen values. Close tag sets differ on punctuation."""
    unseen = [(word, value) for word, value in zip(words, values) if value not in seen]
    of_words = {value for word, value in unseen if any(map(str.isalpha, word))}
    are_several = len(of_words) > 1 and len({value for _, value in unseen}) > 2
    return (are_several and 2 * len(unseen) > len(words)) or (len(words) > 2 and set(values) <= {"_", ""})


def column_values(batch: Batch, names: tuple[str, ...], place: int) -> list[str]:
    """The values of the input names[place]. A file without a header may hold just the inputs, in order."""
    if names[place] in batch.columns:
        return batch.columns[names[place]]
    values: list[str] = []
    for index, sentence in enumerate(batch.sentences):
        name, found = names[place], sentence.columns
        schema = sentence.source.schema if sentence.source else Schema("")
        others = [each for each in found if each not in (schema.column, schema.sentence_id, schema.token_id)]
        if len(others) == len(names) and all(map(str.isdecimal, others)) and set(others) != set(names):
            name = others[place]
        column = found.get(name, ())
        if len(column) != len(sentence):
            listed = f" (it has {', '.join(sentence.columns)})" if sentence.columns else ""
            raise SeqbpError(
                f"{batch.describe(index)} needs the input column {name!r}, with a value for each word{listed}; "
                f"give it a file whose header row names that column, or Sentence(words, columns={{{name!r}: [...]}})"
            )
        values += map(str, column)
    return values
