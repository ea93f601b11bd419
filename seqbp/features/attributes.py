"""A word's attributes: keys for its spelling, and for what the lexicon and the guesser say about it."""

from typing import NamedTuple

import numpy as np

from seqbp._jit.elementary import softmax
from seqbp._jit.hashing import ABSENT, SEED, expect, find, finish, mix
from seqbp._jit.policy import entry, helper
from seqbp._jit.simd import LANES, view
from seqbp._support.arrays import Array
from seqbp.features.scoring import PackedWeights, score_word
from seqbp.features.spelling import Alphabet, Text, folded_key, form_key, shape_key
from seqbp.features.templates import ATTRIBUTE_KINDS, Templates

(FORM, LOWER, PREFIX, SUFFIX, INNER, SHAPE, INITIAL, LENGTH, SEEN) = range(9)
(TAGS, CASINGS, OTHERS, STEM, ENDING, TAIL, GUESS, LIKELY) = range(9, len(ATTRIBUTE_KINDS))

_NO_INITIALS = 0x7FFFFFFC00000000  # every word's `initial0`: the weights of format 1 are keyed by it
_SHORTEST_PART, _LONGEST_PART = 3, 24  # of a stem or a tail
_LEAST_GUESS = 1e-35  # so that every tag stays possible
_GUESS_LEVELS = (0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97, 0.99)


class TagCounts(NamedTuple):
    """How often each word took each tag: word w owns the entries starts[w] : starts[w + 1]."""

    table: Array  # key -> word
    starts: Array
    tags: Array
    counts: Array


class AttributeSource(NamedTuple):
    """Everything that a word's attributes are computed from."""

    alphabet: Alphabet
    kinds: Array  # (attribute, 2): kind and size
    tag_keys: Array
    forms: TagCounts
    folded: TagCounts
    guess_templates: Templates
    guess_weights: PackedWeights
    guess_count: float  # the guess weighs as much as this many occurrences


@entry
def read_words(source: AttributeSource, text: Text, chosen: Array, attributes: Array, counts: Array) -> None:
    """For the chosen words of `text`, fill their attributes and their smoothed tag counts.

    counts[word, tag] = the times that it took the tag + guess_count * P(tag | its spelling)
    """
    count, tags = len(source.guess_templates.rows), len(source.tag_keys)
    scores = np.empty((1, source.guess_weights.quantised.shape[1] - LANES), np.float32)
    spare = np.empty(count, np.int64), np.empty(count, np.float32), scores, np.empty(tags + 1, np.int64)
    _read_words(source, text, chosen, attributes, counts, np.empty((2, _LONGEST_PART + 1), np.int64), *spare)


@helper
def _read_words(
    source: AttributeSource,
    text: Text,
    chosen: Array,
    attributes: Array,
    counts: Array,
    parts: Array,
    numbers: Array,
    factors: Array,
    scores: Array,
    ranking: Array,
) -> None:
    kinds, forms = source.kinds, source.forms
    for index in range(len(chosen)):
        start, stop = text.starts[chosen[index]], text.starts[chosen[index] + 1] - 1
        word, keys, smoothed = view(text.codes, start, stop - start), attributes[index], counts[index]
        form, lower = form_key(word), folded_key(source.alphabet, word, 0, len(word))
        expect(source.folded.table, lower)
        longest = _part_keys(source, word, parts)
        own, alike = _entries(forms, form), _entries(source.folded, lower)
        stem_length, stem = _longest_known(source.folded, parts[0], longest)
        tail = _longest_known(source.folded, parts[1], longest)[1]
        for column in range(len(keys)):
            kind, size = kinds[column, 0], kinds[column, 1]
            if kind <= LOWER:
                keys[column] = form if kind == FORM else lower
            elif kind < SEEN or kind == ENDING:
                keys[column] = _spelling(source.alphabet, word, kind, stem_length if kind == ENDING else size)
            elif kind == SEEN:
                keys[column] = _magnitude(_total(forms, own), size)
            elif kind < GUESS:
                entries = own if kind == TAGS else stem if kind == STEM else tail if kind == TAIL else alike
                keys[column] = _tag_set(source, kind == TAGS, entries, own if kind == OTHERS else (0, 0), size)

        score_word(source.guess_templates, source.guess_weights, keys, numbers, factors, scores)
        softmax(view(scores, 0, len(smoothed)), smoothed)
        for tag in range(len(smoothed)):
            smoothed[tag] = source.guess_count * max(smoothed[tag], _LEAST_GUESS)
        for at in range(own[0], own[1]):
            smoothed[forms.tags[at]] += forms.counts[at]
        total, ranked = source.guess_count + _total(forms, own), -1
        for column in range(len(keys)):
            if kinds[column, 0] >= GUESS:
                ranked = _rank(smoothed, _GUESS_LEVELS[0] * total, ranking) if ranked < 0 else ranked
                keys[column] = _guess(
                    source, smoothed, total, view(ranking, 0, ranked), kinds[column, 0], kinds[column, 1]
                )


@helper
def _spelling(alphabet: Alphabet, word: Array, kind: int, size: int) -> int:
    length = len(word)
    if kind == SHAPE:
        return shape_key(alphabet, word, size)
    if kind == INITIAL:
        return shape_key(alphabet, view(word, 0, min(size, length)), size) if size else _NO_INITIALS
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
def _entries(counts: TagCounts, key: int) -> tuple[int, int]:
    word = find(counts.table, key)
    return (0, 0) if word == ABSENT else (counts.starts[word], counts.starts[word + 1])


@helper
def _total(counts: TagCounts, entries: tuple[int, int]) -> float:
    total = 0.0
    for at in range(entries[0], entries[1]):
        total += counts.counts[at]
    return total


@helper
def _magnitude(total: float, most: int) -> int:
    level, bound = 0, 1.0
    while level < most and total > bound - 0.01:
        level, bound = level + 1, 3 * bound + 1
    return finish(level)


@helper
def _tag_set(source: AttributeSource, by_form: bool, entries: tuple[int, int], less: tuple[int, int], size: int) -> int:
    """The key of the tags that have 1 / size of the counts in `entries`, after taking out a form's."""
    tags, counts = (source.forms.tags, source.forms.counts) if by_form else (source.folded.tags, source.folded.counts)
    key, total = SEED, _total(source.forms, entries) if by_form else _total(source.folded, entries)
    total -= _total(source.forms, less)
    for at in range(entries[0], entries[1] if total > 0.5 else 0):
        count = counts[at]
        for other in range(less[0], less[1]):
            count -= source.forms.counts[other] if source.forms.tags[other] == tags[at] else 0.0
        key ^= source.tag_keys[tags[at]] if count * size >= total else 0
    return finish(key)


@helper
def _part_keys(source: AttributeSource, word: Array, parts: Array) -> int:
    """parts[0, n] and parts[1, n] <- the keys of the word's first and last n characters. Returns the largest n."""
    longest = min(len(word) - 1, _LONGEST_PART)
    for length in range(_SHORTEST_PART, longest + 1):
        for side, start in enumerate((0, len(word) - length)):
            parts[side, length] = folded_key(source.alphabet, word, start, start + length)
            expect(source.folded.table, parts[side, length])
    return longest


@helper
def _longest_known(counts: TagCounts, keys: Array, longest: int) -> tuple[int, tuple[int, int]]:
    """The length and the entries of the longest part that is a known word, or 0."""
    for length in range(longest, _SHORTEST_PART - 1, -1):
        entries = _entries(counts, keys[length])
        if _total(counts, entries) > 0.5:
            return length, entries
    return 0, (0, 0)


@helper
def _rank(smoothed: Array, least: float, ranking: Array) -> int:
    """List the tags whose count is above `least`, the highest first. Returns how many there are."""
    count = 0
    for tag in range(len(smoothed)):
        ranking[count] = tag
        count += smoothed[tag] > least
    for done in range(1, count):
        tag, place = ranking[done], done
        while place and smoothed[ranking[place - 1]] < smoothed[tag]:
            ranking[place], place = ranking[place - 1], place - 1
        ranking[place] = tag
    return count


@helper
def _guess(source: AttributeSource, smoothed: Array, total: float, ranking: Array, kind: int, size: int) -> int:
    key = SEED
    if kind == LIKELY:
        for place in range(min(size, len(ranking))):
            key = mix(key, source.tag_keys[ranking[place]]) if smoothed[ranking[place]] > 0.1 * total else key
    elif 0 < size <= len(ranking):
        level = 0
        for bound in _GUESS_LEVELS:
            level += smoothed[ranking[size - 1]] > bound * total
        key = mix(source.tag_keys[ranking[size - 1]], level)
    return finish(key)
