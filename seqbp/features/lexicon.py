"""The training words, and how often each took each tag."""

import copy
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from seqbp._jit.hashing import ABSENT, KeyTable, distinct
from seqbp._support.archive import MAX_COUNT, Parts, require
from seqbp._support.arrays import Array
from seqbp.features.attributes import TagCounts
from seqbp.features.batch import Batch
from seqbp.features.spelling import Found, alphabet, encode, keys_of, look_up, plain_words

# The Penn Treebank's spellings, and the marks that each stands for, in order of preference.
_PENN_MARKS = {
    "``": '“"', "''": '”"', "-LRB-": "(", "-RRB-": ")", "-LSB-": "[(", "-RSB-": "])", "-LCB-": "{(", "-RCB-": "})",
}  # fmt: skip
_COMMON = 1600  # a CRF of any size keeps so many words' scores, and reads the rest by their spelling


class Lexicon:
    """Entry e says that words[entries[e, 0]] took tags[entries[e, 1]] counts[e] times. Entries are sorted.

    It holds and looks up plain spellings, unless it is `literal`, as those of formats 1 and 2 are.
    """

    def __init__(
        self, tags: tuple[str, ...], words: Sequence[str], entries: Array, counts: Array, literal: bool = False
    ) -> None:
        self.tags, self.words, self.entries, self.counts, self.literal = tags, words, entries, counts, literal
        codes = encode(words)
        self.text, keys, _, _ = look_up(codes, len(words))
        self.index = KeyTable.of(keys)
        self.tag_keys = keys_of(tags)

        # Words that fold alike pool their counts.
        folded = np.where(codes < len(alphabet().folded), alphabet().folded.take(codes, mode="clip"), codes)
        folded.flags.writeable = False
        self._folded_index = KeyTable(len(words))
        groups = self._folded_index.number(look_up(folded, len(words)).keys).astype(np.int64)
        self._pooled, self._pool_of = unique_pairs(groups[entries[:, 0]], entries[:, 1], len(tags))

    def saved(self) -> dict[str, Any]:
        fields = {"words": list(self.words), "lexicon_entries": self.entries, "lexicon_counts": self.counts}
        return fields | {"literal": True} if self.literal else fields

    @staticmethod
    def load(parts: Parts, tags: tuple[str, ...]) -> "Lexicon":
        words = parts.strings("words")
        entries = parts.array("lexicon_entries", np.int64, (None, 2), 0, [len(words) - 1, len(tags) - 1])
        require(bool(np.all(np.diff(entries @ [len(tags), 1]) > 0)), "its lexicon is not sorted")
        counts = parts.array("lexicon_counts", np.float64, (len(entries),), 0, MAX_COUNT)
        literal = parts.value("literal", bool) if "literal" in parts.header else parts.version < 3
        lexicon = Lexicon(tags, words, entries, counts, literal)
        require(lexicon.index.count == len(words) > 0, "its words are not distinct")
        return lexicon

    def with_counts(self, counts: Array) -> "Lexicon":
        other = copy.copy(self)
        other.counts = counts
        vars(other).pop("compiled", None)
        return other

    @cached_property
    def compiled(self) -> tuple[TagCounts, TagCounts]:
        """The counts by word, and by folded word."""
        pooled = np.bincount(self._pool_of, self.counts, len(self._pooled)).astype(np.float64)
        return _tag_counts(self.index, self.entries, self.counts), _tag_counts(self._folded_index, self._pooled, pooled)

    def totals(self) -> Array:
        return np.bincount(self.entries[:, 0], self.counts, len(self.words))

    @cached_property
    def aliases(self) -> dict[str, str]:
        """The words that Penn's spellings are read as, where training saw the marks and not those spellings."""
        common, penn = set(self.words[:_COMMON]), _PENN_MARKS | {key.lower(): _PENN_MARKS[key] for key in _PENN_MARKS}
        unseen = np.array(list(penn))[look_up(encode(list(penn)), len(penn), self.index.table, len(self.words)).new]
        return {word: mark for word in unseen.tolist() for mark in reversed(penn[word]) if mark in common}

    @cached_property
    def _table(self) -> Array:
        """Key -> word. An alias is one more key of its word, so it costs tagging nothing."""
        if not self.aliases:
            return self.index.table
        table = KeyTable.of(np.append(self.index.keys(), keys_of(list(self.aliases)))).table
        words = np.r_[: self.index.count, list(map(self.words.index, self.aliases.values())), ABSENT]
        table[:, 1] = words[table[:, 1]]
        return table

    def find(self, batch: Batch, limit: int | None = None) -> Found:
        codes = batch.literal_codes if self.literal else batch.codes
        return look_up(codes, len(batch.words), self._table, len(self.words) if limit is None else limit)


def _tag_counts(index: KeyTable, entries: Array, counts: Array) -> TagCounts:
    starts = np.searchsorted(entries[:, 0], np.arange(index.count + 1))
    return TagCounts(index.table, starts, entries[:, 1].copy(), counts)


def unique_pairs(first: Array, second: Array, width: int) -> tuple[Array, Array]:
    """The distinct (first, second), sorted, and which of them each one is. `second` is below `width`."""
    codes, which = distinct(first * width + second)
    return np.stack(np.divmod(codes, width), axis=1), which


def number_words(words: Sequence[str], old: Lexicon | None, times: Array | None = None) -> tuple[list[str], Array]:
    """The `old` words followed by the new ones, the commonest first; and each word's place in that list."""
    known = old.words if old else ()
    every = [*known, *(words if old and old.literal else plain_words(words))]
    numbers = KeyTable(len(known)).number(keys_of(every))
    counts = np.bincount(numbers, None if times is None else np.append(np.ones(len(known)), times))
    order = np.concatenate([np.arange(len(known)), len(known) + np.argsort(-counts[len(known) :], kind="stable")])
    example, places = np.empty(len(counts), np.int64), np.argsort(order)
    example[numbers[::-1]] = np.arange(len(every))[::-1]
    return [every[at] for at in example[order].tolist()], places[numbers[len(known) :]]


class LexiconCounter:
    """Counts a corpus into a lexicon, on top of an older one, and can take any part of it out again.

    `times` is how many occurrences each token stands for, where that is not one.
    """

    def __init__(
        self,
        words: Sequence[str],
        tags: tuple[str, ...],
        observations: tuple[Array, ...],
        old: Lexicon | None,
        times: Array | None = None,
    ) -> None:
        vocabulary, self.numbers = number_words(words, old, times)
        self._tokens, seen_tags, self._weights = observations
        seen_words, weights = self.numbers[self._tokens], self._weights
        if old:
            seen_words = np.concatenate([seen_words, old.entries[:, 0]])
            seen_tags = np.concatenate([seen_tags, renumber(old.tags, tags)[old.entries[:, 1]]])
            weights = np.concatenate([weights, old.counts])
        entries, which = unique_pairs(seen_words, seen_tags, len(tags))
        self._entry_of = which[: len(self._tokens)]
        counts = np.bincount(which, weights).astype(np.float64)
        self.lexicon = Lexicon(tags, vocabulary, entries, counts, bool(old and old.literal))

    def without(self, tokens: Array) -> Lexicon:
        left_out = np.isin(self._tokens, tokens, kind="table")
        counts = self.lexicon.counts
        removed = np.bincount(self._entry_of[left_out], self._weights[left_out], len(counts))
        return self.lexicon.with_counts(np.maximum(counts - removed, 0.0))


def renumber(old: Sequence[str], new: Sequence[str]) -> Array:
    """Each old name's place among the new ones."""
    places = {name: place for place, name in enumerate(new)}
    return np.array([places[name] for name in old], np.int64)
