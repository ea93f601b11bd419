"""A word's attributes: keys for its spelling, and for what the lexicon and the guesser say about it."""

from typing import NamedTuple

import numpy as np

from seqbp._jit.elementary import exp_in_range
from seqbp._jit.hashing import ABSENT, SEED, expect, find, finish, mix
from seqbp._jit.policy import entry, helper
from seqbp._jit.simd import LANES, convert, lane_max, lane_sum, load_part, maximum, splat, store_part, view
from seqbp._support.arrays import Array
from seqbp.features.extraction import Templates
from seqbp.features.scoring import Weights, score_word
from seqbp.features.spelling import Alphabet, Text, folded_key, form_key, shape_key

# Each attribute is a kind and a size n. Model files name them, so a kind's meaning never changes.
KINDS = {
    "form": "the word",
    "lower": "the word folded: in lower case, with every digit as 0",
    "prefix": "its first n characters, folded",
    "suffix": "its last n characters, folded",
    "inner": "the 3 characters before its last n, folded",
    "shape": "its characters' classes, in runs of at most n",
    "initial": "its first n characters' classes",
    "length": "its length, up to n",
    "seen": "how often training saw it, on a scale of 0, 1, 4, 13, 40 and so on, up to step n",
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

_NO_INITIALS = 0x7FFFFFFC00000000  # every word's `initial0`: the weights of format 1 are keyed by it
_SHORTEST_PART, _LONGEST_PART = 3, 24  # of a stem or a tail
_LEAST_GUESS = -80.0  # nats below the likeliest tag, so that every tag stays possible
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
    count, tags = len(reader.guess_templates.rows), len(reader.tag_keys)
    scores = np.empty((1, reader.guess_weights.steps.shape[1] - LANES), np.float32)
    spare = np.empty(count, np.int64), np.empty(count, np.float32), scores, np.empty(tags + 1, np.int64)
    _read_words(reader, text, chosen, attributes, counts, np.empty((2, _LONGEST_PART + 1), np.int64), *spare)


@helper
def _read_words(
    reader: Reader,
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
    kinds, forms = reader.kinds, reader.forms
    for index in range(len(chosen)):
        start, stop = text.starts[chosen[index]], text.starts[chosen[index] + 1] - 1
        word, keys, tally = view(text.codes, start, stop - start), attributes[index], counts[index]
        form, lower = form_key(word), folded_key(reader.alphabet, word, 0, len(word))
        expect(reader.folded.table, lower)
        longest = _part_keys(reader, word, parts)
        own, alike = _entries(forms, form), _entries(reader.folded, lower)
        stem_length, stem = _longest_known(reader.folded, parts[0], longest)
        tail = _longest_known(reader.folded, parts[1], longest)[1]
        for column in range(len(keys)):
            kind, size = kinds[column, 0], kinds[column, 1]
            if kind <= LOWER:
                keys[column] = form if kind == FORM else lower
            elif kind < SEEN or kind == ENDING:
                keys[column] = _spelling(reader.alphabet, word, kind, stem_length if kind == ENDING else size)
            elif kind == SEEN:
                keys[column] = _magnitude(_total(forms, own), size)
            elif kind < GUESS:
                entries = own if kind == TAGS else stem if kind == STEM else tail if kind == TAIL else alike
                keys[column] = _tag_set(reader, kind == TAGS, entries, own if kind == OTHERS else (0, 0), size)

        score_word(reader.guess_templates, reader.guess_weights, keys, numbers, factors, scores)
        _softmax(view(scores, 0, len(tally)), reader.guess_count, tally)
        for at in range(own[0], own[1]):
            tally[forms.tags[at]] += forms.counts[at]
        total, ranked = reader.guess_count + _total(forms, own), -1
        for column in range(len(keys)):
            if kinds[column, 0] >= GUESS:
                ranked = _rank(tally, _GUESS_LEVELS[0] * total, ranking) if ranked < 0 else ranked
                keys[column] = _guess(
                    reader, tally, total, view(ranking, 0, ranked), kinds[column, 0], kinds[column, 1]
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
def _tag_set(reader: Reader, by_form: bool, entries: tuple[int, int], less: tuple[int, int], size: int) -> int:
    """The key of the tags that have 1 / size of the counts in `entries`, after taking out a form's."""
    tags, counts = (reader.forms.tags, reader.forms.counts) if by_form else (reader.folded.tags, reader.folded.counts)
    key, total = SEED, _total(reader.forms, entries) if by_form else _total(reader.folded, entries)
    total -= _total(reader.forms, less)
    for at in range(entries[0], entries[1] if total > 0.5 else 0):
        count = counts[at]
        for other in range(less[0], less[1]):
            count -= reader.forms.counts[other] if reader.forms.tags[other] == tags[at] else 0.0
        key ^= reader.tag_keys[tags[at]] if count * size >= total else 0
    return finish(key)


@helper
def _part_keys(reader: Reader, word: Array, parts: Array) -> int:
    """parts[0, n] and parts[1, n] <- the keys of the word's first and last n characters. Returns the largest n."""
    longest = min(len(word) - 1, _LONGEST_PART)
    for length in range(_SHORTEST_PART, longest + 1):
        for side, start in enumerate((0, len(word) - length)):
            parts[side, length] = folded_key(reader.alphabet, word, start, start + length)
            expect(reader.folded.table, parts[side, length])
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
def _softmax(scores: Array, mass: float, result: Array) -> None:
    top, total = splat(-np.inf), splat(0.0)
    for at in range(0, len(result), LANES):
        top = maximum(top, convert(load_part(scores, at, -np.inf), result))
    for at in range(0, len(result), LANES):
        behind = convert(load_part(scores, at, -np.inf), result) - lane_max(top)
        weights = exp_in_range(maximum(behind, _LEAST_GUESS))
        total = total + weights
        store_part(result, at, weights)
    factor = mass / lane_sum(total)
    for at in range(0, len(result), LANES):
        store_part(result, at, load_part(result, at, 0.0) * factor)


@helper
def _rank(tally: Array, least: float, ranking: Array) -> int:
    """List the tags whose count is above `least`, the highest first. Returns how many there are."""
    count = 0
    for tag in range(len(tally)):
        ranking[count] = tag
        count += tally[tag] > least
    for done in range(1, count):
        tag, place = ranking[done], done
        while place and tally[ranking[place - 1]] < tally[tag]:
            ranking[place], place = ranking[place - 1], place - 1
        ranking[place] = tag
    return count


@helper
def _guess(reader: Reader, tally: Array, total: float, ranking: Array, kind: int, size: int) -> int:
    key = SEED
    if kind == LIKELY:
        for place in range(min(size, len(ranking))):
            key = mix(key, reader.tag_keys[ranking[place]]) if tally[ranking[place]] > 0.1 * total else key
    elif 0 < size <= len(ranking):
        level = 0
        for bound in _GUESS_LEVELS:
            level += tally[ranking[size - 1]] > bound * total
        key = mix(reader.tag_keys[ranking[size - 1]], level)
    return finish(key)
