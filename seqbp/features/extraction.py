"""From attributes to features. Training and tagging both come here.

A template names up to three parts, each an attribute of a neighbour, and a feature is a template
with the values that those have at some token. Its key mixes the template's key with theirs.
"""

from typing import NamedTuple

import numpy as np

from seqbp._jit.hashing import finish, mix
from seqbp._jit.policy import allocator, entry, helper
from seqbp._jit.simd import view
from seqbp._support.arrays import Array

REACH = 2  # neighbours 0..4 are the tokens at offsets -2..2
HEAD, FIRST, LAST = range(2 * REACH + 1, 2 * REACH + 4)  # its head in a tree, and the ends of its sentence
MAX_PARTS = 3
BEYOND = 0  # every attribute of a neighbour that is not there


class Templates(NamedTuple):
    rows: Array  # (template, 1 + MAX_PARTS): its own key, then the numbers of its parts, padded with -1
    parts: Array  # (part, 2): neighbour and attribute, in order of attribute


class Tokens(NamedTuple):
    """The attributes of words are numbered first, and then the tokens' own."""

    words: Array  # token -> its word, counting through `known` and on into `new`
    known: Array  # (word, attribute)
    new: Array
    own: Array  # (token, attribute)
    bounds: Array  # sentence s is the tokens bounds[s] : bounds[s + 1]
    heads: Array  # token -> its head, or -1; empty without trees


@helper
def word_key(templates: Templates, index: int, attributes: Array) -> int:
    """The key of a feature that looks at one word only."""
    key = templates.rows[index, 0]
    for place in range(1, 1 + MAX_PARTS):
        if templates.rows[index, place] >= 0:
            key = mix(key, attributes[templates.parts[templates.rows[index, place], 1]])
    return finish(key)


@entry
def feature_keys(templates: Templates, tokens: Tokens, keys: Array) -> None:
    """Fill keys[template, token]."""
    fill_keys(templates, tokens, keys)


@allocator
def fill_keys(templates: Templates, tokens: Tokens, keys: Array) -> None:
    values = np.empty((len(templates.parts) + 1, len(tokens.words)), np.int64)
    _read_parts(templates.parts, tokens, values[-1], values)
    _mix_parts(templates.rows, values, keys)


@helper
def _read_parts(parts: Array, tokens: Tokens, own: Array, values: Array) -> None:
    """values[part, token] <- that attribute of that neighbour. `own` is room for one attribute of every token."""
    count, width = tokens.known.shape
    for part in range(len(parts)):
        neighbour, column, row = parts[part, 0], parts[part, 1], values[part]
        if part == 0 or column != parts[part - 1, 1]:
            for token in range(len(own)):
                word = tokens.words[token]
                if column >= width:
                    own[token] = tokens.own[token, column - width]
                else:
                    own[token] = tokens.known[word, column] if word < count else tokens.new[word - count, column]
        if neighbour < HEAD:
            _shift(own, neighbour - REACH, tokens.bounds, row)
            continue
        for sentence in range(len(tokens.bounds) - 1):
            first, end = tokens.bounds[sentence], tokens.bounds[sentence + 1]
            for token in range(first, end):
                other = tokens.heads[token] if neighbour == HEAD else first if neighbour == FIRST else end - 1
                row[token] = own[other] if other >= 0 else BEYOND


@helper
def _shift(values: Array, offset: int, bounds: Array, shifted: Array) -> None:
    """shifted[token] <- values[token + offset], for the whole batch; then mend the sentences' edges."""
    count = max(len(values) - abs(offset), 0)
    source, target = view(values, max(offset, 0), count), view(shifted, max(-offset, 0), count)
    for at in range(count):
        target[at] = source[at]
    for sentence in range(len(bounds) - 1):
        first, end = bounds[sentence], bounds[sentence + 1]
        for step in range(min(abs(offset), end - first)):
            shifted[first + step if offset < 0 else end - 1 - step] = BEYOND


@helper
def _mix_parts(templates: Array, values: Array, keys: Array) -> None:
    """A whole row at a time, which the compiler can vectorise."""
    for index in range(len(templates)):
        row = keys[index]
        for token in range(len(row)):
            row[token] = templates[index, 0]
        for place in range(1, 1 + MAX_PARTS):
            part = values[templates[index, place]]
            for token in range(len(row) if templates[index, place] >= 0 else 0):
                row[token] = mix(row[token], part[token])
        for token in range(len(row)):
            row[token] = finish(row[token])
