"""A word's attributes: keys for its spelling, and for what the lexicon and the guesser say about it."""

from typing import NamedTuple

import numpy as np

from seqbp._kernels.hashing import ABSENT, SEED, find, finish, mix
from seqbp._kernels.jit import entry, helper
from seqbp._kernels.lanes import view
from seqbp._kernels.rows import Array
from seqbp._kernels.words.features import Templates, Weights, add_word_rows
from seqbp._kernels.words.spelling import Alphabet, Text, class_of, folded_key, form_key, shape_key

# Each attribute is a kind and a size n. Model files name them, so a kind's meaning never changes.
KINDS = {
    "form": "the word",
    "lower": "the word folded: in lower case, with every digit as 0",
    "prefix": "its first n characters, folded",
    "suffix": "its last n characters, folded",
    "inner": "the 3 characters before its last n, folded",
    "shape": "its characters' classes, in runs of at most n",
    "initial": "its first character's class",
    "length": "its length, up to n",
    "seen": "how often training saw it, in powers of 3 up to n",
    "tags": "the tags that it took at least once in n times",
    "casings": "the same, over all the words that fold alike",
    "others": "the same, leaving out the word itself",
    "stem": "the same, for the longest known word that it starts with",
    "ending": "what follows that word",
    "tail": "the tags of the longest known word that it ends with",
    "guess": "its nth most likely tag, and roughly how likely",
    "likely": "its n most likely tags, as far as they have a tenth of the probability",
}
(FORM, LOWER, PREFIX, SUFFIX, INNER, SHAPE, INITIAL, LENGTH, SEEN) = range(9)
(TAGS, CASINGS, OTHERS, STEM, ENDING, TAIL, GUESS, LIKELY) = range(9, len(KINDS))

_SHORTEST_PART, _LONGEST_PART = 3, 24  # of a stem or a tail
_GUESS_LEVELS = (0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97, 0.99)


class TagCounts(NamedTuple):
    """How often each word took each tag: word w owns the entries starts[w] : starts[w + 1]."""

    table: Array  # key -> word
    starts: Array
    tags: Array
    counts: Array


class Reader(NamedTuple):
    """Everything that a word's attributes are computed from."""

    alphabet: Alphabet
    kinds: Array  # (attribute, 2): kind and size
    tag_keys: Array
    forms: TagCounts
    folded: TagCounts
    guess_templates: Templates
    guess_weights: Weights
    guess_count: float  # the guess weighs as much as this many occurrences


@entry
def read_words(reader: Reader, text: Text, chosen: Array, attributes: Array, counts: Array) -> None:
    """For the chosen words of `text`, fill their attributes and their smoothed tag counts.

    counts[word, tag] = the times that it took the tag + guess_count * P(tag | its spelling)
    """
    scores = np.empty((1, reader.guess_weights.rows.shape[1]), np.float32)
    numbers = np.empty(len(reader.guess_templates.seeds), np.int64)
    _read_words(reader, text, chosen, attributes, counts, scores, numbers)


@helper
def _read_words(
    reader: Reader, text: Text, chosen: Array, attributes: Array, counts: Array, scores: Array, numbers: Array
) -> None:
    for index in range(len(chosen)):
        start, stop = text.starts[chosen[index]], text.starts[chosen[index] + 1] - 1
        word, keys, tally = view(text.codes, start, stop - start), attributes[index], counts[index]
        form, lower = form_key(word), folded_key(reader.alphabet, word, 0, len(word))
        stem = _longest_known(reader, word, True)
        for column in range(len(keys)):
            kind, size = reader.kinds[column, 0], reader.kinds[column, 1]
            if kind <= LOWER:
                keys[column] = form if kind == FORM else lower
            elif kind < SEEN or kind == ENDING:
                keys[column] = _spelling(reader.alphabet, word, kind, stem if kind == ENDING else size)
            elif kind < GUESS:
                keys[column] = _lexical(reader, word, form, lower, stem, kind, size, tally)

        add_word_rows(reader.guess_templates, reader.guess_weights, keys, numbers, scores)
        _softmax(scores[0], reader.guess_count, tally)
        total = reader.guess_count + _add_counts(reader.forms, form, 1.0, tally)
        for column in range(len(keys)):
            if reader.kinds[column, 0] >= GUESS:
                keys[column] = _ranked(reader, tally, total, reader.kinds[column, 0], reader.kinds[column, 1])


@helper
def _spelling(alphabet: Alphabet, word: Array, kind: int, size: int) -> int:
    length = len(word)
    if kind == SHAPE:
        return shape_key(alphabet, word, size)
    if kind == INITIAL:
        return finish(class_of(alphabet, word[0]) if length else 0)
    if kind == LENGTH:
        return finish(min(length, size))
    if kind == PREFIX:
        start, stop = 0, size
    elif kind == SUFFIX:
        start, stop = length - size, length
    elif kind == INNER:
        start, stop = length - size - 3, length - size
    else:
        start, stop = size if size else -1, length
    return folded_key(alphabet, word, start, stop)


@helper
def _lexical(reader: Reader, word: Array, form: int, lower: int, stem: int, kind: int, size: int, tally: Array) -> int:
    if kind >= STEM:
        part = stem if kind == STEM else _longest_known(reader, word, False)
        lower = _part_key(reader.alphabet, word, part, kind == STEM) if part else 0
    for tag in range(len(tally)):
        tally[tag] = 0.0
    total = _add_counts(reader.folded, lower, 1.0, tally) if kind > TAGS else 0.0
    if kind <= TAGS or kind == OTHERS:
        total += _add_counts(reader.forms, form, 1.0 if kind <= TAGS else -1.0, tally)
    if kind == SEEN:
        return finish(min(int(np.log(2 * total + 1) / np.log(3.0) + 1e-9), size))
    key = SEED
    for tag in range(len(tally) if total > 0.5 else 0):
        key ^= reader.tag_keys[tag] if tally[tag] * size >= total else 0
    return finish(key)


@helper
def _add_counts(counts: TagCounts, key: int, sign: float, tally: Array) -> float:
    """Add a word's counts to `tally`, unless that is empty, and return their sum."""
    word, total = find(counts.table, key), 0.0
    if word != ABSENT:
        for at in range(counts.starts[word], counts.starts[word + 1]):
            total += sign * counts.counts[at]
            if len(tally):
                tally[counts.tags[at]] += sign * counts.counts[at]
    return total


@helper
def _part_key(alphabet: Alphabet, word: Array, length: int, at_start: bool) -> int:
    start = 0 if at_start else len(word) - length
    return folded_key(alphabet, word, start, start + length)


@helper
def _longest_known(reader: Reader, word: Array, at_start: bool) -> int:
    """The length of the longest other word that this one starts or ends with, or 0."""
    no_tally = view(reader.folded.counts, 0, 0)
    for length in range(min(len(word) - 1, _LONGEST_PART), _SHORTEST_PART - 1, -1):
        if _add_counts(reader.folded, _part_key(reader.alphabet, word, length, at_start), 1.0, no_tally) > 0.5:
            return length
    return 0


@helper
def _softmax(scores: Array, mass: float, result: Array) -> None:
    top, total = -np.inf, 0.0
    for tag in range(len(result)):
        top = max(top, scores[tag])
    for tag in range(len(result)):
        result[tag] = np.exp(np.float64(scores[tag] - top))
        total += result[tag]
    for tag in range(len(result)):
        result[tag] *= mass / total


@helper
def _ranked(reader: Reader, tally: Array, total: float, kind: int, size: int) -> int:
    key, ceiling = SEED, np.inf
    for _ in range(size):
        best, count = 0, 0.0
        for tag in range(len(tally)):
            if count < tally[tag] < ceiling:
                best, count = tag, tally[tag]
        ceiling, level = count, 0
        for bound in _GUESS_LEVELS:
            level += count > bound * total
        if kind == GUESS:
            key = mix(reader.tag_keys[best], level) if level else SEED
        elif level > 2:
            key = mix(key, reader.tag_keys[best])
    return finish(key)
