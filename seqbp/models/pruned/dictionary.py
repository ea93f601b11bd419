"""The tag dictionary: which tags training saw in each context of a token, and how often.

The contexts run from the exact form, through its endings with any input columns, down to no context at all.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from seqbp._jit.hashing import KeyTable, find_all, finish, mix
from seqbp._jit.policy import plain_entry
from seqbp._jit.simd import view
from seqbp._support.archive import MAX_COUNT, Parts, require
from seqbp._support.arrays import Array
from seqbp.features.batch import Batch
from seqbp.features.guesser import RARE
from seqbp.features.lexicon import unique_pairs
from seqbp.features.spelling import Alphabet, Text, alphabet, folded_key, form_key, look_up

FORM, LOWER, LONG_SUFFIX, SHORT_SUFFIX, INPUTS, ANY = range(6)
CONTEXTS = ANY + 1
_SIZES, _SHARES = 10, 10  # powers of two: how often a context was seen, and a tag's share of that
BINS = CONTEXTS * _SIZES * _SHARES
NOVELTY = 0.015  # a list is complete if a new tag is less likely than this, by Good-Turing's estimate


class TagLists(NamedTuple):
    """List l is the entries starts[l] : starts[l + 1]. Training has a row of the last two for each fold left out."""

    starts: Array
    tags: Array
    bins: Array  # (fold, entry): how common the tag is there, which has a learnt weight; -1 if it was not seen
    complete: Array  # (fold, list)


@dataclass(frozen=True, eq=False)
class TagDictionary:
    keys: Array  # list -> the key of its context
    contexts: Array  # list -> which kind of context that is
    entries: Array  # (entry, 2): a list and a tag, sorted
    counts: Array  # entry -> how often

    @cached_property
    def _table(self) -> Array:
        return KeyTable.of(self.keys).table

    @cached_property
    def lists(self) -> TagLists:
        return self.lists_with(self.counts[None])

    def lists_with(self, counts: Array) -> TagLists:
        """With other counts, as (fold, entry)."""
        owners, bins, complete = self.entries[:, 0], [], []
        for own in counts:
            seen = own > 1e-6
            totals, singles = (np.bincount(owners, each, len(self.keys)) for each in (own, seen & (own < 1.5)))
            size = np.log2(totals.clip(1)).astype(int).clip(0, _SIZES - 1)
            share = np.log2(totals[owners].clip(1) / own.clip(1)).astype(int).clip(0, _SHARES - 1)
            bins.append(np.where(seen, (self.contexts.astype(int) * _SIZES + size)[owners] * _SHARES + share, -1))
            complete.append(singles + 1 < NOVELTY * (totals + 1))
        starts = np.searchsorted(owners, np.arange(len(self.keys) + 1))
        return TagLists(starts, self.entries[:, 1].astype(np.int16), np.array(bins, np.int16), np.array(complete))

    def find(self, batch: Batch, inputs: Array) -> Array:
        """The list of each (token, context), or ABSENT."""
        found = context_keys(batch, inputs)
        find_all(self._table, found.reshape(-1))
        return found

    def saved(self) -> dict[str, Any]:
        return {f"dictionary_{name}": getattr(self, name) for name in ("keys", "contexts", "entries", "counts")}

    @staticmethod
    def load(parts: Parts, tags: int) -> "TagDictionary":
        keys = parts.array("dictionary_keys", np.int64, (None,))
        entries = parts.array("dictionary_entries", np.int32, (None, 2), 0, [len(keys) - 1, tags - 1])
        require(bool(np.all(np.diff(entries @ [tags, 1]) > 0)), "its tag dictionary is not sorted")
        counts = parts.array("dictionary_counts", np.float32, (len(entries),), 0, MAX_COUNT)
        return TagDictionary(keys, parts.array("dictionary_contexts", np.int8, keys.shape, 0, ANY), entries, counts)


NO_DICTIONARY = TagDictionary(np.empty(0, np.int64), np.empty(0, np.int8), np.empty((0, 2), np.int32), np.empty(0))


def count_contexts(
    keys: Array, observed: tuple[Array, ...], size: int, folds: Array, old: TagDictionary
) -> tuple[TagDictionary, TagLists, Array]:
    """Add (token, tag, weight) to the `old` counts. Also gives the lists without each fold, and each token's lists."""
    table, (tokens, tags, weights) = KeyTable.of(old.keys, len(keys) // 4), observed
    found = table.number(keys.ravel()).reshape(keys.shape).astype(np.int64)
    contexts = np.append(old.contexts, np.zeros(table.count - len(old.keys), np.int8))
    contexts[found] = np.arange(CONTEXTS)
    times = np.bincount(tokens, weights, len(found)).round().clip(1)  # in a census, a token stands for many
    is_rare = np.bincount(found[:, LOWER], times)[found[tokens, LOWER]] <= RARE  # unknown words end as these do
    counted = [is_rare if context in (LONG_SUFFIX, SHORT_SUFFIX) else slice(None) for context in range(CONTEXTS)]
    rows: list[tuple[Array, ...]] = [
        (found[tokens[at], context], tags[at], weights[at], folds[tokens[at]]) for context, at in enumerate(counted)
    ]
    rows.append((*old.entries.T, old.counts, np.full(len(old.counts), folds.max() + 1)))
    lists, tags, weights, folds = map(np.concatenate, zip(*rows))
    entries, which = unique_pairs(lists, tags, size)
    by_fold = np.bincount(folds * len(entries) + which, weights, (folds.max() + 1) * len(entries)).reshape(
        -1, len(entries)
    )
    dictionary = TagDictionary(table.keys(), contexts, entries.astype(np.int32), by_fold.sum(axis=0, dtype=np.float32))
    return dictionary, dictionary.lists_with(by_fold.sum(axis=0) - by_fold), found


def context_keys(batch: Batch, inputs: Array) -> Array:
    """keys[token, context], for tokens with these keys of their input columns."""
    keys = np.empty((len(batch.words), CONTEXTS), np.int64)
    _context_keys(alphabet(), look_up(batch.codes, len(keys)).text, inputs, keys)
    return keys


@plain_entry
def _context_keys(alphabet: Alphabet, text: Text, inputs: Array, keys: Array) -> None:
    for token in range(len(keys)):
        word = view(text.codes, text.starts[token], text.starts[token + 1] - text.starts[token] - 1)
        given, own = 0, keys[token]
        for column in range(inputs.shape[1]):
            given = mix(given, inputs[token, column])
        own[FORM], own[LOWER], own[INPUTS], own[ANY] = (
            form_key(word),
            folded_key(alphabet, word, 0, len(word)),
            given,
            0,
        )
        own[LONG_SUFFIX] = mix(given, folded_key(alphabet, word, len(word) - 4, len(word)))
        own[SHORT_SUFFIX] = mix(given, folded_key(alphabet, word, len(word) - 2, len(word)))
        for context in range(CONTEXTS):
            own[context] = finish(mix(context + 1, own[context]))
