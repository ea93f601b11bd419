"""What a CRF reads besides the words: extra columns, the tree, and users' own features."""

import reprlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from seqbp._kernels.rows import Array, Ragged
from seqbp.errors import SeqbpError
from seqbp.models.batch import Batch
from seqbp.models.keys import keys_of
from seqbp.models.structure import Layout, Structure

TREE_ATTRIBUTES = ("edge", "side", "dependents")
MAX_VALUE = 1e15
NO_FEATURES = Ragged(np.empty(0, np.int64), np.empty(0, np.int64)), np.empty(0, np.float32)
_FARTHEST = 4  # distances to the head are told apart up to here


@dataclass(frozen=True)
class Inputs:
    structure: Structure
    columns: tuple[str, ...] = ()
    has_features: bool = False

    @cached_property
    def attributes(self) -> list[str]:
        """The names that templates give to the attributes of tokens."""
        names = [f"input{index}" for index in range(len(self.columns))]
        return names + list(TREE_ATTRIBUTES) if self.structure.is_tree else names

    def of_tokens(self, batch: Batch, layout: Layout) -> Array:
        """Those attributes, as (token, attribute)."""
        attributes = np.empty((len(batch.words), len(self.attributes)), np.int64)
        for index in range(len(self.columns)):
            attributes[:, index] = keys_of(column_values(batch, self.columns, index))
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
        return attributes

    def features(self, batch: Batch) -> tuple[Ragged, Array]:
        """The keys and values of each token's own features."""
        names, values, starts = named_features(batch)
        return Ragged(keys_of(names), np.array(starts)), np.array(values, np.float32)


def column_values(batch: Batch, names: tuple[str, ...], place: int) -> list[str]:
    """The values of the input names[place]. A file without a header may hold just the inputs, in order."""
    values: list[str] = []
    for index, sentence in enumerate(batch.sentences):
        name, found = names[place], sentence.columns
        if name not in found and len(found) == len(names) and all(map(str.isdecimal, found)):
            name = list(found)[place]
        column = found.get(name, ())
        if len(column) != len(sentence) or isinstance(column, str):
            others = f" (it has {', '.join(sentence.columns)})" if sentence.columns else ""
            raise SeqbpError(
                f"{batch.describe(index)} needs the input column {name!r}, with a value for each word{others}; "
                f"give it a file whose header row names that column, or Sentence(words, columns={{{name!r}: [...]}})"
            )
        values += map(str, column)
    return values


def named_features(batch: Batch) -> tuple[list[str], list[float], list[int]]:
    """Every feature's name and value, and where each token's start."""
    names: list[str] = []
    values: list[float] = []
    starts = [0]
    for index, sentence in enumerate(batch.sentences):
        if sentence.features is None and len(sentence):
            raise SeqbpError(
                f"{batch.describe(index)} has no features, and this tagger is trained with them; "
                "give it Sentence(words, features=[...])"
            )
        for features in sentence.features or ():
            try:
                _add_features(features, "", names, values)
            except SeqbpError as error:
                raise SeqbpError(f"{batch.describe_token(len(starts) - 1)}: {error}") from None
            starts.append(len(names))
    return names, values, starts


def _add_features(features: Any, prefix: str, names: list[str], values: list[float]) -> None:
    """As CRFsuite reads them: a string is a feature of value 1, and a number is its key's value."""
    if type(features) is not dict and not isinstance(features, Mapping):
        listed = _names(features)
        names += [prefix + name for name in listed] if prefix else listed
        values += [1.0] * len(listed)
        return
    for name, value in features.items():
        if isinstance(value, str):
            names.append(f"{prefix}{name}:{value}")
            values.append(1.0)
        elif isinstance(value, (int, float, np.bool_, Real)):
            if not -MAX_VALUE <= (value if type(value) is int else float(value)) <= MAX_VALUE:
                raise SeqbpError(f"the feature {name!r} is {value!s:.20}, not a number within ±{MAX_VALUE:g}")
            names.append(f"{prefix}{name}")
            values.append(float(value))
        elif value is not None:
            _add_features(value, f"{prefix}{name}:", names, values)


def _names(features: Any) -> list[str]:
    if not isinstance(features, (str, bytes)):
        try:
            # A set is sorted, as its order changes between runs.
            names = sorted(features) if isinstance(features, (set, frozenset)) else list(features)
            "".join(names)  # the quickest check that all are strings
            return names
        except TypeError:
            pass
    raise SeqbpError(f"features are a dict or a list of strings, not {reprlib.repr(features)}")
