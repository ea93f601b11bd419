"""Feature templates, such as `suffix3[0] tags10[+1]`, and the features that they give at each token.

A template names up to three parts. Each is an attribute and the neighbour that it is read from: an offset from -2 to
+2, the `head` in a tree, or the `first` or `last` word of the sentence. A feature is a template with the values that
those have at some token, and its key mixes the template's key with theirs (feature hashing; Weinberger et al. 2009).
"""

import functools
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from seqbp._jit.hashing import finish, mix
from seqbp._jit.policy import allocator, entry, helper
from seqbp._jit.simd import view
from seqbp._support.archive import Parts, require
from seqbp._support.arrays import Array
from seqbp.errors import SeqbpError
from seqbp.features.spelling import keys_of
from seqbp.features.structure import Layout

REACH = 2  # neighbours 0..4 are the tokens at offsets -2..2
HEAD, FIRST_WORD, LAST_WORD = range(2 * REACH + 1, 2 * REACH + 4)  # its head in a tree, and the ends of its sentence
MAX_PARTS, _MAX_TEMPLATES = 3, 10_000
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
                other = tokens.heads[token] if neighbour == HEAD else first if neighbour == FIRST_WORD else end - 1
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


# Each attribute is a kind and a size n. Model files name them, so a kind's meaning never changes.
# `attributes.py` numbers them in this order: the spelling before `seen`, then the lexicon, then the guesses.
ATTRIBUTE_KINDS = {
    "form": "the word",
    "lower": "the word folded: in lower case, with every digit as 0",
    "prefix": "its first n characters, folded",
    "suffix": "its last n characters, folded",
    "inner": "the 3 characters before its last n, folded",
    "shape": "its characters' classes, in runs of at most n",
    "initial": "its first n characters' classes",
    "length": "its length, up to n",
    "seen": "how often training saw it, on a scale of 0, 1, 4, 13, 40 and so on, up to step n",
    "tags": "its ambiguity class: the tags that it took at least once in n times",
    "casings": "the same, over all the words that fold alike",
    "others": "the same, leaving out the word itself",
    "stem": "the same, for the longest known word that it starts with",
    "ending": "what follows that word",
    "tail": "the tags of the longest known word that it ends with",
    "guess": "its nth most likely tag, and roughly how likely",
    "likely": "its n most likely tags, as far as they have a tenth of the probability",
}
NO_ATTRIBUTES = np.empty((0, 0), np.int64)

NEIGHBOURS = ("-2", "-1", "0", "+1", "+2", "head", "first", "last")
_PART = re.compile(rf"([a-z]+[0-9]{{0,2}})\[({'|'.join(map(re.escape, NEIGHBOURS))})\]")


class TokenAttributes(NamedTuple):
    """What is known of tokens besides their words, such as an input column."""

    names: list[str]
    keys: Array  # (token, attribute)


NO_OWN = TokenAttributes([], NO_ATTRIBUTES)


@functools.lru_cache(1024)
def parts_of(template: str) -> list[tuple[int, str]]:
    """(neighbour, attribute) for each part. The template with no parts is the bias."""
    found = [_PART.fullmatch(part) for part in template.split()]
    if len(found) > MAX_PARTS or not all(found):
        raise SeqbpError(f"{template!r} is not a feature template")
    return [(NEIGHBOURS.index(part[2]), part[1]) for part in found if part]


def kind_and_size(attribute: str) -> tuple[str, int]:
    kind = attribute.rstrip("0123456789")
    return kind, int(attribute[len(kind) :] or 0)


def is_word_attribute(attribute: str) -> bool:
    return kind_and_size(attribute)[0] in ATTRIBUTE_KINDS


def looks_at_one_word(template: str) -> bool:
    parts = parts_of(template)
    neighbours = {neighbour for neighbour, _ in parts}
    return (
        len(neighbours) <= 1 and max(neighbours, default=0) < HEAD and all(is_word_attribute(name) for _, name in parts)
    )


def word_attributes(templates: Iterable[str]) -> list[str]:
    used = dict.fromkeys(name for template in templates for _, name in parts_of(template))
    return list(filter(is_word_attribute, used))


def compile_templates(templates: Sequence[str], attributes: Sequence[str]) -> Templates:
    rows = np.full((len(templates), 1 + MAX_PARTS), -1)
    rows[:, 0] = keys_of(templates)
    numbered = [[(attributes.index(name), neighbour) for neighbour, name in parts_of(each)] for each in templates]
    parts = sorted(set().union(*numbered))
    for row, own in zip(rows, numbered):
        row[1 : 1 + len(own)] = list(map(parts.index, own))
    return Templates(rows, np.array([part[::-1] for part in parts], np.int64).reshape(-1, 2))


def load_templates(parts: Parts, name: str, of_tokens: Sequence[str] = (), is_tree: bool = False) -> tuple[str, ...]:
    templates = parts.strings(name)
    require(len(templates) <= _MAX_TEMPLATES, "it has too many templates")
    for neighbour, attribute in (part for template in templates for part in parts_of(template)):
        known = is_word_attribute(attribute) or attribute in of_tokens
        require(known and (is_tree or neighbour != HEAD), f"a template reads the unknown attribute {attribute!r}")
    return templates


def tokens_of(words: Array, known: Array, own: Array, layout: Layout, new: Array = NO_ATTRIBUTES) -> Tokens:
    return Tokens(words, known, new, own, layout.bounds, layout.heads)


def by_neighbour(templates: Iterable[str]) -> list[str]:
    return sorted(templates, key=lambda template: [*parts_of(template), (REACH, "")][0][0])
