"""An HMM given by its probability tables, as a textbook gives them. Nothing is smoothed."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from seqbp._jit.hashing import KeyTable
from seqbp._support.archive import Parts, require
from seqbp._support.arrays import Array
from seqbp._support.checks import as_numbers, labels_of
from seqbp.engine.edges.dense import Tables
from seqbp.engine.forest import chain_forest
from seqbp.engine.potentials import Potentials
from seqbp.errors import ImpossibleError, SeqbpError, unknown_name
from seqbp.features.batch import Batch
from seqbp.features.spelling import keys_of, look_up
from seqbp.features.structure import Structure


@dataclass(frozen=True, eq=False)
class TableHmm:
    tags: tuple[str, ...]
    words: tuple[str, ...]
    steps: Array  # (1, K + 1, K + 1) probabilities; row K is the start and column K the end
    emissions: Array  # (word, tag) probabilities
    has_end: bool  # if not, column K is all ones

    kind = "table"
    structure = Structure()
    scheme = None
    literal = True  # its words are symbols

    @cached_property
    def _index(self) -> KeyTable:
        return KeyTable.of(keys_of(self.words))

    @cached_property
    def transitions(self) -> Tables:
        return Tables.of_chain(log_of(self.steps))

    @cached_property
    def _log_emissions(self) -> Array:
        return log_of(self.emissions)

    def numbers(self, batch: Batch) -> Array:
        found = look_up(batch.literal_codes, len(batch.words), self._index.table, len(self.words))
        if len(found.new):
            raise ImpossibleError(f"{batch.describe_token(found.new[0])}: no state of this HMM emits that word")
        return found.numbers

    def potentials(self, batch: Batch) -> Potentials:
        scores = self._log_emissions[self.numbers(batch)]
        return Potentials(scores, chain_forest(batch.bounds), self.transitions, describe=batch.describe)

    def unknown(self, batch: Batch) -> Array:
        return np.empty(0, np.int64)

    def vocabulary(self) -> tuple[tuple[str, ...], Array]:
        return self.words, self.emissions.sum(axis=1)

    def saved(self) -> dict[str, Any]:
        return {"words": self.words, "has_end": self.has_end, "steps": self.steps, "emissions": self.emissions}

    @staticmethod
    def load(parts: Parts, tags: tuple[str, ...]) -> "TableHmm":
        words, limits = parts.strings("words"), (0, np.finfo(float).max)
        require(len(np.unique(keys_of(words))) == len(words) > 0, "its words are not distinct")
        transitions = parts.array("steps", np.float64, (1, len(tags) + 1, len(tags) + 1), *limits)
        emissions = parts.array("emissions", np.float64, (len(words), len(tags)), *limits)
        return TableHmm(tags, words, transitions, emissions, parts.value("has_end", bool))


def log_of(probabilities: Array) -> Array:
    with np.errstate(divide="ignore"):
        return np.log(probabilities)


def from_tables(start: Any, transitions: Any, emissions: Any, end: Any, tags: Any, words: Any) -> TableHmm:
    """Tables are dicts by name, in which what is left out is 0, or arrays in the order of `tags` and `words`."""
    if isinstance(emissions, Mapping):
        tags = list(emissions) if tags is None else tags
        if words is None and all(isinstance(row, Mapping) for row in emissions.values()):
            words = list(dict.fromkeys(word for row in emissions.values() for word in row))
    elif len(labels := labels_of(emissions)) == 2:
        tags, words = labels[0] if tags is None else tags, labels[1] if words is None else words
    tags, words = _names(tags, "tags"), _names(words, "words")
    steps = np.ones((len(tags) + 1, len(tags) + 1))
    steps[-1, :-1] = _table(start, "start", tags)
    steps[:-1, :-1] = _table(transitions, "transitions", tags, tags)
    if end is not None:
        steps[:-1, -1], steps[-1, -1] = _table(end, "end", tags), 0.0
    order = sorted(range(len(tags)), key=tags.__getitem__)
    by_word = _table(emissions, "emissions", tags, words)[order].T.copy()
    steps = steps[np.ix_([*order, -1], [*order, -1])]
    return TableHmm(tuple(sorted(tags)), tuple(words), steps[None], by_word, end is not None)


def _names(names: Any, what: str) -> list[str]:
    if names is None or isinstance(names, str | Set):  # a set has no order
        raise SeqbpError(f"give the tables as dicts by name, or name their {what} with {what}=[...]")
    listed = [str(name) for name in names]
    if not listed or len(np.unique(keys_of(listed))) < len(listed):
        raise SeqbpError(f"the {what} of an HMM must be distinct, and there must be some")
    return listed


def _table(values: Any, name: str, *axes: Sequence[str]) -> Array:
    shape = tuple(map(len, axes))
    if isinstance(values, Mapping) and axes:
        table, places = np.zeros(shape), {key: place for place, key in enumerate(axes[0])}
        for key, row in values.items():
            if str(key) not in places:
                raise unknown_name(f"name in {name}:", key, places)
            table[places[str(key)]] = _table(row, f"{name}[{key!r}]", *axes[1:])
        return table
    table = as_numbers(values, name, *axes)
    if table.shape != shape:
        raise SeqbpError(f"{name} must have shape {shape}, not {table.shape}")
    if not np.all((table >= 0) & (table < np.inf)):
        raise SeqbpError(f"{name} has a negative, infinite or NaN entry; it takes probabilities, not logs")
    if table.max(initial=0) > 1 + 1e-9:
        raise SeqbpError(f"{name} has the entry {table.max():g}, and a probability is at most 1; divide by the sum")
    return table
