"""Words as code points, and the keys that depend on their spelling alone."""

import functools
import re
import unicodedata
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from seqbp._jit.hashing import ABSENT, SEED, KeyTable, find, finish, mix
from seqbp._jit.policy import helper, plain_entry
from seqbp._support.arrays import Array

_PLANES = 0x20000  # all letters with case lie below this; what is above is ideographs
_CASELESS, _COLON = ord("o"), ord(":")
_CLASSES = {"Lu": "X", "Lt": "X", "Ll": "x", "Nd": "d", "Lo": "o", "Lm": "o", "Mn": "o", "Mc": "o"}
_SCRIPTS = {"h": range(0x3041, 0x30A0), "k": range(0x30A1, 0x30FD)}  # kana do in Japanese what case does
_TYPOGRAPHY = {"‘": "'", "’": "'", "“": '"', "”": '"'}
_LIGATURES = "ﬀﬁﬂﬃﬄﬅﬆĲĳﬓﬔﬕﬖﬗ"  # those of typesetting; æ and œ are letters
_PLAIN = {"\u00ad": ""} | {ligature: unicodedata.normalize("NFKC", ligature) for ligature in _LIGATURES}
_TO_PLAIN = str.maketrans(_PLAIN)
_MARKS = re.compile(r"[^\w\0-\u02ff]{32,}")  # every long run of combining marks is within one of these


class Alphabet(NamedTuple):
    folded: Array  # code point -> its lower case; every digit becomes 0 and curly quotes straight
    classes: Array  # code point -> X, x, d, o (no case), h or k (kana), or itself


class Text(NamedTuple):
    """Word i is codes[starts[i] : starts[i + 1] - 1]."""

    codes: Array
    starts: Array


def code_points(text: str) -> Array:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def string_of(codes: Array) -> str:
    return codes.tobytes().decode("utf-32-le", "surrogatepass")


@functools.cache
def alphabet() -> Alphabet:
    folded = np.arange(_PLANES, dtype=np.uint32)
    characters = string_of(folded)
    symbols = {category: ord(symbol) for category, symbol in _CLASSES.items()}
    classes = np.array(list(map(symbols.get, map(unicodedata.category, characters), range(_PLANES))), np.uint32)
    for symbol, codes in _SCRIPTS.items():
        classes[codes] = ord(symbol)
    capitals = np.flatnonzero(classes == ord("X"))
    folded[capitals] = [ord(characters[code].lower()[0]) for code in capitals]
    folded[classes == ord("d")] = ord("0")
    for curly, straight in _TYPOGRAPHY.items():
        folded[ord(curly)] = classes[ord(curly)] = ord(straight)
    return Alphabet(folded, classes)


def encode(words: Sequence[str], literal: bool = True) -> Array:
    """The NFC code points of the words, or of their `plain` spellings, with a zero between words.

    Raises TypeError if one is not a string.
    """
    joined = "\0".join(words)
    if joined.count("\0") >= max(len(words), 1):
        return encode([word.replace("\0", "\ufffd") for word in words], literal)
    if not (literal or joined.isascii() or _is_plain(joined)):
        joined = "\0".join(map(plain, words))
    return code_points(composed(joined))


def plain(word: str) -> str:
    """With its ligatures spelt out and no soft hyphens, unless it has nothing else."""
    return word if word.isascii() else word.translate(_TO_PLAIN) or word


def plain_words(words: Sequence[str]) -> Sequence[str]:
    return words if _is_plain("".join(words)) else list(map(plain, words))


def _is_plain(text: str) -> bool:
    return not any(map(text.__contains__, _PLAIN))


def composed(text: str) -> str:
    """NFC in n log n time. Python orders combining marks by insertion, so long runs of them are sorted first."""
    if not text.isascii() and _MARKS.search(text[::16]):
        text = _MARKS.sub(_in_canonical_order, text)
    return unicodedata.normalize("NFC", text)


def _in_canonical_order(run: re.Match[str]) -> str:
    decomposed = "".join([unicodedata.normalize("NFD", each) for each in run[0]])
    groups = groupby(decomposed, lambda each: unicodedata.combining(each) > 0)
    return "".join(["".join(sorted(group, key=unicodedata.combining)) for _, group in groups])


@plain_entry
def split_words(codes: Array, table: Array, limit: int, found: Array) -> int:
    """Fill the four rows of `found`: the words' starts, keys and numbers, and which ones are new.

    A word is new if `table` does not give it a number below `limit`. New words are numbered on from
    `limit`, and their count is returned.
    """
    starts, keys, numbers, new = found[0], found[1], found[2], found[3]
    at = count = 0
    for word in range(len(starts) - 1):
        starts[word] = at
        key, at = _mix_word(SEED, codes, at)
        keys[word] = finish(key)
    starts[-1] = at
    for word in range(len(starts) - 1):  # a loop of its own, so that its cache misses overlap
        number = find(table, keys[word])
        is_new = (number == ABSENT) | (number >= limit)
        numbers[word], new[count] = limit + count if is_new else number, word
        count += is_new
    return count


@plain_entry
def pair_keys(names: Array, texts: Array, has_text: Array, keys: Array) -> None:
    """The key of each encoded name, or of "name:text" with the next of the texts."""
    name = text = 0
    for index in range(len(keys)):
        key, name = _mix_word(SEED, names, name)
        if has_text[index]:
            key, text = _mix_word(mix(key, _COLON), texts, text)
        keys[index] = finish(key)


@helper
def _mix_word(key: int, codes: Array, at: int) -> tuple[int, int]:
    """Mix in the word that starts at `at`. Also returns where the next one starts."""
    while at < len(codes) and codes[at] != 0:
        key = mix(key, codes[at])
        at += 1
    return key, at + 1


@helper
def _fold(alphabet: Alphabet, code: int) -> int:
    return alphabet.folded[code] if code < _PLANES else code


@helper
def _class_of(alphabet: Alphabet, code: int) -> int:
    return alphabet.classes[code] if code < _PLANES else _CASELESS


@helper
def form_key(word: Array) -> int:
    key = SEED
    for at in range(len(word)):
        key = mix(key, word[at])
    return finish(key)


@helper
def folded_key(alphabet: Alphabet, word: Array, start: int, stop: int) -> int:
    """The key of word[start:stop] folded. All parts that do not fit in the word share one key."""
    if start < 0 or stop > len(word):
        return 0
    key = SEED
    for at in range(start, stop):
        key = mix(key, _fold(alphabet, word[at]))
    return finish(key)


@helper
def shape_key(alphabet: Alphabet, word: Array, longest_run: int) -> int:
    """The key of the characters' classes, with runs cut short: McDonald's is XxXx'x at a run of 1."""
    key, previous, run = SEED, -1, 0
    for at in range(len(word)):
        symbol = _class_of(alphabet, word[at])
        run, previous = run + 1 if symbol == previous else 1, symbol
        if run <= longest_run:
            key = mix(key, symbol)
    return finish(key)


_NO_WORDS = KeyTable().table


class Found(NamedTuple):
    text: Text
    keys: Array
    numbers: Array  # each word's number in the table; the new ones are numbered on from its limit
    new: Array  # the positions of the new ones


def look_up(codes: Array, count: int, table: Array = _NO_WORDS, limit: int = 0) -> Found:
    """Find `count` encoded words among the first `limit` of a table."""
    found = np.empty((4, count + 1), np.int64)
    new = split_words(codes, table, limit, found)
    return Found(Text(codes, found[0]), found[1, :count], found[2, :count], found[3, :new])


def keys_of(strings: Sequence[str]) -> Array:
    return look_up(encode(strings), len(strings)).keys
