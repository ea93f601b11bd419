"""From features to scores: a token's score for each tag is the sum of its features' rows of weights."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from seqbp._jit.hashing import KeyTable, expect, find
from seqbp._jit.policy import entry, helper
from seqbp._jit.rows import Ragged, padded_width
from seqbp._jit.simd import LANES, convert, load, prefetch, splat, store, store_part, view
from seqbp._support.archive import MAX_WEIGHT, Parts
from seqbp._support.arrays import Array, paged_full
from seqbp.features.templates import HEAD, REACH, Templates, Tokens, fill_keys, word_key

_LEVELS = 127
_FINEST = 3  # a quantum is no less than `least` over this; small whole numbers compress well
_ROWS_AT_ONCE = 2**14
_CACHE_LINE = 64  # bytes
_AHEAD = 24  # lookups in flight


class PackedWeights(NamedTuple):
    """A row is a byte for each tag and a scale, side by side so that they share a cache line."""

    table: Array  # feature key -> row
    quantised: Array  # (row, byte) as int8; the last row is zero, and stands for ABSENT
    scales: Array  # the same memory as float32: a row's scale is its last


@helper
def add_rows(rows: Array, numbers: Array, factors: Array, total: Array) -> None:
    """total += the sum over i of factors[i] * rows[numbers[i]]. Without factors, each is 1."""
    width, one = rows.shape[1], np.float32(1.0)
    for at in range(0, len(total), 3 * LANES):
        count = min((len(total) - at) // LANES, 3)
        a = b = c = splat(np.float32(0.0))
        for index in range(len(numbers)):
            factor, row = factors[index] if len(factors) else one, view(rows, numbers[index] * width + at, width - at)
            a = a + convert(load(row, 0), total) * factor
            if count > 1:
                b = b + convert(load(row, LANES), total) * factor
            if count > 2:
                c = c + convert(load(row, 2 * LANES), total) * factor
        store(total, at, load(total, at) + a)
        if count > 1:
            store(total, at + LANES, load(total, at + LANES) + b)
        if count > 2:
            store(total, at + 2 * LANES, load(total, at + 2 * LANES) + c)


@helper
def clear(rows: Array) -> None:
    for at in range(0, rows.size, LANES):
        store(rows, at, splat(np.float32(0.0)))


@helper
def write_scores(total: Array, scores: Array) -> None:
    for at in range(0, len(scores), LANES):
        store_part(scores, at, convert(load(total, at), scores))


@helper
def _find_rows(weights: PackedWeights, keys: Array) -> None:
    """Replace each key by its row, and start fetching that."""
    width = weights.quantised.shape[1]
    for at in range(min(_AHEAD, len(keys))):
        expect(weights.table, keys[at])
    for at in range(len(keys)):
        expect(weights.table, keys[min(at + _AHEAD, len(keys) - 1)])
        number = find(weights.table, keys[at])
        keys[at] = number if number >= 0 else len(weights.quantised) - 1
        prefetch(weights.quantised, keys[at] * width)
        if width > _CACHE_LINE:
            prefetch(weights.quantised, keys[at] * width + width - 1)


@helper
def _add_features(weights: PackedWeights, numbers: Array, values: Array, factors: Array, total: Array) -> None:
    """`factors` is spare room, and empty `values` are all 1."""
    width = weights.scales.shape[1]
    for at in range(len(numbers)):
        scale = view(weights.scales, numbers[at] * width + width - 1, 1)[0]
        factors[at] = scale * values[at] if len(values) else scale
    add_rows(weights.quantised, numbers, factors, total)


@helper
def score_word(
    templates: Templates, weights: PackedWeights, attributes: Array, numbers: Array, factors: Array, rows: Array
) -> None:
    """rows[neighbour] <- the summed weights of one word's features, for the token whose neighbour it is.

    The templates are in order of neighbour; with one row, all go to it. `numbers` and `factors` are spare room.
    """
    for index in range(len(numbers)):
        numbers[index] = word_key(templates, index, attributes)
    _find_rows(weights, numbers)
    clear(rows)
    first = 0
    for index in range(len(numbers)):
        neighbour = _neighbour_of(templates, index)
        if index == len(numbers) - 1 or _neighbour_of(templates, index + 1) != neighbour:
            group, total = view(numbers, first, index + 1 - first), rows[min(neighbour, len(rows) - 1)]
            _add_features(weights, group, view(factors, 0, 0), factors, total)
            first = index + 1


@helper
def _neighbour_of(templates: Templates, index: int) -> int:
    return templates.parts[templates.rows[index, 1], 0] if templates.rows[index, 1] >= 0 else REACH


@entry
def precompute_word_scores(templates: Templates, weights: PackedWeights, attributes: Array, word_scores: Array) -> None:
    """Fill word_scores[word, neighbour, tag]: what each word brings to a sentence, whatever its context."""
    count = len(templates.rows)
    _precompute_word_scores(
        templates, weights, attributes, np.empty(count, np.int64), np.empty(count, np.float32), word_scores
    )


@helper
def _precompute_word_scores(
    templates: Templates, weights: PackedWeights, attributes: Array, numbers: Array, factors: Array, word_scores: Array
) -> None:
    for word in range(len(word_scores)):
        score_word(templates, weights, attributes[word], numbers, factors, word_scores[word])


@entry
def score_tokens(
    templates: Templates, weights: PackedWeights, tokens: Tokens, known: Array, new: Array, scores: Array
) -> None:
    """Fill scores[token, tag] from the words' own scores and the `templates` that those do not cover.

    `known` and `new` are the precomputed scores of the words of `tokens`. `known` has one more, for no word at all.
    """
    count = len(templates.rows)
    keys = np.empty((count, len(scores)), np.int64)
    fill_keys(templates, tokens, keys)
    spare = np.empty(count, np.int64), np.empty(count, np.float32), np.empty(known.shape[2], np.float32)
    _sum_rows(weights, tokens, known, new, keys, *spare, scores)


@helper
def _sum_rows(
    weights: PackedWeights,
    tokens: Tokens,
    known: Array,
    new: Array,
    keys: Array,
    numbers: Array,
    factors: Array,
    total: Array,
    scores: Array,
) -> None:
    _find_rows(weights, view(keys, 0, keys.size))
    count = len(tokens.known)
    for sentence in range(len(tokens.bounds) - 1):
        first, end = tokens.bounds[sentence], tokens.bounds[sentence + 1]
        for token in range(first, end):
            coming = min(tokens.words[min(token + 2 * REACH, len(scores) - 1)], count)
            for at in range(0, min(known[coming].size, 320), 16):
                prefetch(known[coming], at)
            clear(total)
            for neighbour in range(HEAD):
                other = token + neighbour - REACH
                word = tokens.words[other] if first <= other < end else -1
                row = known[word, neighbour] if word < count else new[word - count, neighbour]
                for at in range(0, len(total), LANES):
                    store(total, at, load(total, at) + load(row, at))
            for index in range(len(numbers)):
                numbers[index] = keys[index, token]
            _add_features(weights, numbers, view(factors, 0, 0), factors, total)
            write_scores(total, scores[token])


@entry
def score_custom_features(weights: PackedWeights, features: Ragged, values: Array, scores: Array) -> None:
    """Add the custom features to `scores`. Their keys are overwritten."""
    width = weights.quantised.shape[1] - LANES
    _sum_own(weights, features, values, np.empty(len(values), np.float32), np.empty(width, np.float32), scores)


@helper
def _sum_own(
    weights: PackedWeights, features: Ragged, values: Array, factors: Array, total: Array, scores: Array
) -> None:
    _find_rows(weights, features.values)
    for token in range(len(scores)):
        start, count = features.starts[token], features.starts[token + 1] - features.starts[token]
        clear(total)
        _add_features(weights, view(features.values, start, count), view(values, start, count), factors, total)
        for tag in range(scores.shape[1]):
            scores[token, tag] += total[tag]


@dataclass(frozen=True, eq=False)
class FeatureWeights:
    """Weights after int8 quantisation: that of the feature keys[f] for a tag is scales[f] * quantised[f, tag]."""

    keys: Array  # int64
    quantised: Array  # int8
    scales: Array  # float32

    @staticmethod
    def of(keys: Array, rows: Array, least: Array | float, factor: float = 1.0) -> "FeatureWeights":
        """Drop the rows with no weight above `least`, quantise the others, and multiply them by `factor`."""
        largest, least = np.maximum(rows.max(axis=1), -rows.min(axis=1)), np.broadcast_to(least, len(keys))
        kept = np.flatnonzero(largest > least)
        scales = np.maximum(largest[kept] / _LEVELS, least[kept] / _FINEST, dtype=np.float32)
        blocks = np.array_split(np.arange(len(kept)), 1 + len(kept) // _ROWS_AT_ONCE)  # to save memory
        quantised = np.concatenate([np.rint(rows[kept[at]] / scales[at, None]).astype(np.int8) for at in blocks])
        return FeatureWeights(keys[kept], quantised, scales * np.float32(factor))

    @cached_property
    def packed(self) -> PackedWeights:
        count, tags = self.quantised.shape
        rows = paged_full((count + 1, padded_width(tags) + LANES), 0, np.int8)
        rows[:count, :tags], rows.view(np.float32)[:count, -1] = self.quantised, self.scales
        return PackedWeights(KeyTable.of(self.keys).table, rows, rows.view(np.float32))

    def saved(self, name: str) -> dict[str, Array]:
        return {f"{name}_keys": self.keys, f"{name}_steps": self.quantised, f"{name}_scales": self.scales}

    @staticmethod
    def load(parts: Parts, name: str, width: int) -> "FeatureWeights":
        keys = parts.array(f"{name}_keys", np.int64, (None,))
        quantised = parts.array(f"{name}_steps", np.int8, (len(keys), width))
        return FeatureWeights(keys, quantised, parts.array(f"{name}_scales", np.float32, keys.shape, 0, MAX_WEIGHT))
