"""From attributes to features, and from features to scores. Training and tagging both come here.

A template names up to three (neighbour, attribute) parts, and a feature is a template with the values
that those have at some token. A token's score for each tag is the sum of its features' rows.
"""

from typing import NamedTuple

import numpy as np

from seqbp._kernels.hashing import expect, find, finish, mix
from seqbp._kernels.jit import entry, helper, plain_entry
from seqbp._kernels.lanes import LANES, convert, load, prefetch, splat, store, store_part, view
from seqbp._kernels.rows import Array, Ragged

REACH = 2  # neighbours 0..4 are the tokens at offsets -2..2
HEAD, FIRST, LAST = range(2 * REACH + 1, 2 * REACH + 4)  # its head in a tree, and the ends of its sentence
MAX_PARTS = 3


class Templates(NamedTuple):
    seeds: Array  # template -> its own key
    parts: Array  # (template, part, 2): neighbour and attribute; the attribute is -1 past the last part


class Weights(NamedTuple):
    table: Array  # feature key -> row
    rows: Array  # (feature, tag), float32 and padded; the last row is zero and stands for ABSENT


class Profiles(NamedTuple):
    """What each word brings to a sentence, whatever its context."""

    attributes: Array  # (word, attribute)
    rows: Array  # (word, neighbour, tag): its single-word features' scores, for the token whose neighbour it is


class Tokens(NamedTuple):
    attributes: Array  # (token, attribute), and a last row for "no such neighbour"
    bounds: Array  # sentence s is the tokens bounds[s] : bounds[s + 1]
    heads: Array  # token -> its head, or -1; empty without trees


@helper
def _word_key(templates: Templates, index: int, attributes: Array) -> int:
    key = templates.seeds[index]
    for part in range(MAX_PARTS):
        if templates.parts[index, part, 1] >= 0:
            key = mix(key, attributes[templates.parts[index, part, 1]])
    return finish(key)


@helper
def _neighbour(tokens: Tokens, first: int, end: int, token: int, neighbour: int) -> int:
    """The neighbour's row in `tokens.attributes`: -1 if there is none."""
    if neighbour > HEAD:
        return first if neighbour == FIRST else end - 1
    other = tokens.heads[token] if neighbour == HEAD else token + neighbour - REACH
    return other if first <= other < end else -1


@helper
def _sentence_keys(templates: Templates, tokens: Tokens, first: int, end: int, keys: Array) -> None:
    """keys[template, token] for the tokens first..end - 1, which is a whole sentence."""
    for index in range(len(templates.seeds)):
        row = view(keys, index * keys.shape[1] + first, end - first)
        for at in range(len(row)):
            row[at] = templates.seeds[index]
        for part in range(MAX_PARTS):
            neighbour, column = templates.parts[index, part, 0], templates.parts[index, part, 1]
            for at in range(len(row) if column >= 0 else 0):
                other = _neighbour(tokens, first, end, first + at, neighbour)
                row[at] = mix(row[at], tokens.attributes[other, column])
        for at in range(len(row)):
            row[at] = finish(row[at])


@plain_entry
def feature_keys(templates: Templates, tokens: Tokens, keys: Array) -> None:
    """Fill keys[template, token]."""
    _all_keys(templates, tokens, keys)


@helper
def _all_keys(templates: Templates, tokens: Tokens, keys: Array) -> None:
    for sentence in range(len(tokens.bounds) - 1):
        _sentence_keys(templates, tokens, tokens.bounds[sentence], tokens.bounds[sentence + 1], keys)


@helper
def add_row(total: Array, row: Array, value: float) -> None:
    for at in range(0, len(total), LANES):
        store(total, at, load(total, at) + load(row, at) * value)


@helper
def clear(rows: Array) -> None:
    for at in range(0, rows.size, LANES):
        store(rows, at, splat(np.float32(0)))


@helper
def add_word_rows(templates: Templates, weights: Weights, attributes: Array, numbers: Array, rows: Array) -> None:
    """rows[neighbour] <- the summed weights of one word's features. `numbers` is spare room."""
    for index in range(len(numbers)):
        numbers[index] = _word_key(templates, index, attributes)
        expect(weights.table, numbers[index])
    for index in range(len(numbers)):
        numbers[index] = find(weights.table, numbers[index])
        prefetch(weights.rows[numbers[index]], 0)
    clear(rows)
    for index in range(len(numbers)):
        neighbour = min(templates.parts[index, 0, 0], len(rows) - 1)
        add_row(rows[neighbour], weights.rows[numbers[index]], 1.0)


@entry
def profile_words(templates: Templates, weights: Weights, profiles: Profiles) -> None:
    """Fill `profiles.rows` from `profiles.attributes`. Each template must look at one word only."""
    _profile_words(templates, weights, profiles, np.empty(len(templates.seeds), np.int64))


@helper
def _profile_words(templates: Templates, weights: Weights, profiles: Profiles, numbers: Array) -> None:
    for word in range(len(profiles.rows)):
        add_word_rows(templates, weights, profiles.attributes[word], numbers, profiles.rows[word])


@entry
def score_tokens(
    templates: Templates,
    weights: Weights,
    known: Profiles,
    new: Profiles,
    words: Array,
    tokens: Tokens,
    own: Ragged,
    values: Array,
    scores: Array,
) -> None:
    """Fill scores[token, tag], and the word attributes of `tokens` on the way.

    `words` numbers each token's profile, counting on from `known` into `new`. The last of `known` is
    not counted: it stands for "no such neighbour". `templates` are those that the profiles do not cover. `own` and
    `values` are the keys and values of the users' own features, if there are any.
    """
    keys = np.empty((len(templates.seeds), len(words)), np.int64)
    total = np.empty(weights.rows.shape[1], np.float32)
    _copy_attributes(known, new, words, tokens.attributes)
    _all_keys(templates, tokens, keys)
    _find_rows(weights, view(keys, 0, keys.size))
    _find_rows(weights, own.values)
    _sum_rows(weights, known, new, words, tokens, keys, own, values, total, scores)


@helper
def _copy_attributes(known: Profiles, new: Profiles, words: Array, attributes: Array) -> None:
    count = len(known.rows) - 1
    for token in range(len(attributes)):
        word = words[token] if token < len(words) else -1
        source = known.attributes[word] if word < count else new.attributes[word - count]
        for column in range(len(source)):
            attributes[token, column] = source[column]


@helper
def _find_rows(weights: Weights, keys: Array) -> None:
    """Replace each key by its row."""
    for at in range(len(keys)):
        expect(weights.table, keys[min(at + 24, len(keys) - 1)])
        keys[at] = find(weights.table, keys[at])


@helper
def _sum_rows(
    weights: Weights,
    known: Profiles,
    new: Profiles,
    words: Array,
    tokens: Tokens,
    numbers: Array,
    own: Ragged,
    values: Array,
    total: Array,
    scores: Array,
) -> None:
    count = len(known.rows) - 1
    for sentence in range(len(tokens.bounds) - 1):
        first, end = tokens.bounds[sentence], tokens.bounds[sentence + 1]
        for token in range(first, end):
            clear(total)
            for neighbour in range(HEAD):
                other = _neighbour(tokens, first, end, token, neighbour)
                word = words[other] if other >= 0 else -1
                row = known.rows[word, neighbour] if word < count else new.rows[word - count, neighbour]
                add_row(total, row, 1.0)
            for index in range(len(numbers)):
                prefetch(weights.rows[numbers[index, min(token + 2, len(words) - 1)]], 0)
                add_row(total, weights.rows[numbers[index, token]], 1.0)
            if len(own.starts):
                for at in range(own.starts[token], own.starts[token + 1]):
                    add_row(total, weights.rows[own.values[at]], values[at])
            for at in range(0, scores.shape[1], LANES):
                store_part(scores[token], at, convert(load(total, at), scores))
