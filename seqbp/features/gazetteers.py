"""Named lists of phrases, and where in a sentence they match.

A phrase is known by the key of its characters without spaces, so it matches however a text is cut into words. The keys
of its beginnings are kept too, so that a search stops as soon as no phrase goes on.
"""

import os
import reprlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, ClassVar

import numpy as np
import regex

from seqbp._jit.hashing import ABSENT, SEED, KeyTable, distinct, find, finish, mix
from seqbp._jit.policy import helper, plain_entry
from seqbp._support.archive import Parts, require
from seqbp._support.arrays import Array
from seqbp._support.files import FilePath
from seqbp.corpus.streams.options import Options
from seqbp.corpus.streams.sources import open_text
from seqbp.corpus.values import is_missing
from seqbp.errors import SeqbpError, TooLargeError
from seqbp.features.batch import Batch
from seqbp.features.spelling import Text, alphabet, composed, look_up, plain

Phrases = FilePath | Iterable[str | Iterable[str]]

MOST_LISTS, LONGEST_PHRASE = 63, 1000  # a bit for each; characters
ONLY, FIRST, INNER, LAST = range(4)  # a word's place in a phrase
_FLAGS = 2 * 4  # of a word, for each list
_SPACE = ord(" ")
_PIECE = regex.compile(r"[\p{Lu}\p{Ll}\p{Lt}]+|\S")  # a word ends only where one of these does


@dataclass(frozen=True, eq=False)
class Gazetteers:
    name: ClassVar[str] = "gazetteers"
    rate: ClassVar[float] = 0.1
    dropout: ClassVar[float] = 0.1

    names: tuple[str, ...]
    keys: Array
    members: Array  # for each key, a bit for each list that has it as a whole phrase

    @staticmethod
    def of(lists: Any) -> "Gazetteers":
        if not (isinstance(lists, Mapping) and lists and all(isinstance(name, str) for name in lists)):
            raise SeqbpError(f'gazetteers are like {{"city": ["New York", ...]}}, not {reprlib.repr(lists)}')
        if len(lists) > MOST_LISTS:
            raise TooLargeError(f"there are {len(lists)} gazetteers, and the limit is {MOST_LISTS}; join some")
        keys, members = [], []
        for bit, (name, phrases) in enumerate(lists.items()):
            batch = Batch([_PIECE.findall(composed(plain(each))) for each in _phrases(name, phrases)])
            own, is_whole = np.empty((2, len(batch.words)), np.int64), np.zeros((2, len(batch.words)), np.int64)
            _fill_keys(_casings(), look_up(batch.codes, len(batch.words)).text, batch.bounds, own)
            is_whole[:, batch.bounds[1:] - 1] = 1 << bit
            keys.append(own.ravel())
            members.append(is_whole.ravel())
        found, which = distinct(np.concatenate(keys))
        np.bitwise_or.at(joined := np.zeros(len(found), np.int64), which, np.concatenate(members))
        return Gazetteers(tuple(lists), found, joined)

    @property
    def groups(self) -> dict[str, int]:
        """What each run of a row's values says of a word, and the run's length."""
        return {f"is in the gazetteer {name}": _FLAGS for name in self.names}

    @cached_property
    def _table(self) -> Array:
        return KeyTable.of(self.keys).table

    def rows(self, batch: Batch) -> tuple[Array, Array]:
        """Rows of flags by (list, casing, place), and each token's row or -1."""
        found, text = np.zeros((len(batch.words), 2, 4), np.int64), look_up(batch.codes, len(batch.words)).text
        _match(_casings(), self._table, self.members, text, batch.bounds, found)
        matched, numbers = np.flatnonzero(found.any(axis=(1, 2))), np.full(len(found), -1)
        numbers[matched] = np.arange(len(matched))
        flags = (found[matched].reshape(-1, 1, _FLAGS) >> np.arange(len(self.names))[:, None]) & 1
        return flags.reshape(len(matched), len(self.names) * _FLAGS).astype(np.float32), numbers

    def saved(self) -> dict[str, Any]:
        return {"gazetteer_names": self.names, "gazetteer_keys": self.keys, "gazetteer_members": self.members}

    @staticmethod
    def load(parts: Parts) -> "Gazetteers":
        names, keys = parts.strings("gazetteer_names"), parts.array("gazetteer_keys", np.int64, (None,))
        require(0 < len(names) <= MOST_LISTS, "its gazetteers are too many")
        return Gazetteers(names, keys, parts.array("gazetteer_members", np.int64, keys.shape))


def _phrases(name: str, given: Any) -> list[str]:
    if isinstance(given, str | os.PathLike):
        with open_text(os.fspath(given), Options()) as file:
            given = [line for chunk in file.chunks() for _, line, _ in chunk.lines()]
        if tabbed := next((line for line in given if "\t" in line.strip()), None):
            raise SeqbpError(f"{file.name} has columns ({tabbed[:40]!r}); a gazetteer has one phrase on each line")
    if not isinstance(given, Iterable) or hasattr(given, "columns"):
        raise SeqbpError(f"the gazetteer {name} is a list of phrases or a file's path, not {reprlib.repr(given)}")
    phrases = []
    for each in (each for each in given if not is_missing(each)):
        try:
            phrases.append(each if isinstance(each, str) else " ".join(each))
        except TypeError:
            raise SeqbpError(f"the gazetteer {name} has {reprlib.repr(each)}, which is not a phrase") from None
    if not (phrases := [each for each in phrases if _PIECE.search(plain(each))]):
        raise SeqbpError(f"the gazetteer {name} has no phrases")
    if len(longest := max(phrases, key=len)) > LONGEST_PHRASE:
        raise TooLargeError(
            f"the gazetteer {name} has a phrase of over {LONGEST_PHRASE:,} characters: {longest[:40]!r}"
        )
    return phrases


@cache
def _casings() -> Array:
    """(casing, code point) -> what it is compared as. Digits stay apart, and curly quotes are straight."""
    folded, classes = alphabet()
    codes = np.arange(len(folded), dtype=np.uint32)
    any_case = np.where(classes == ord("d"), codes, folded)
    return np.stack([np.where(classes == ord("X"), codes, any_case), any_case])


@helper
def _extended(key: int, casings: Array, casing: int, text: Text, word: int) -> int:
    for at in range(text.starts[word], text.starts[word + 1] - 1):
        code = text.codes[at]
        if code != _SPACE:
            key = mix(key, casings[casing, code] if code < casings.shape[1] else code)
    return key


@plain_entry
def _fill_keys(casings: Array, text: Text, bounds: Array, keys: Array) -> None:
    """keys[casing, piece] <- the key of its phrase up to there."""
    for casing in range(2):
        for phrase in range(len(bounds) - 1):
            key = SEED + casing
            for piece in range(bounds[phrase], bounds[phrase + 1]):
                key = _extended(key, casings, casing, text, piece)
                keys[casing, piece] = finish(key)


@plain_entry
def _match(casings: Array, table: Array, members: Array, text: Text, bounds: Array, found: Array) -> None:
    """found[token, casing, place] gets the bit of each list in which the token has that place in some phrase."""
    for sentence in range(len(bounds) - 1):
        for first in range(bounds[sentence], bounds[sentence + 1]):
            for casing in range(2):
                key = SEED + casing
                for last in range(first, min(bounds[sentence + 1], first + LONGEST_PHRASE)):
                    key = _extended(key, casings, casing, text, last)
                    number = find(table, finish(key))
                    if number == ABSENT:
                        break
                    for token in range(first, last + 1 if members[number] else first):
                        place = (
                            (ONLY if first == last else FIRST) if token == first else LAST if token == last else INNER
                        )
                        found[token, casing, place] |= members[number]
