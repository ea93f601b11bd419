"""Word vectors, such as word2vec's or GloVe's. They are centred, made unit length and kept after int8 quantisation."""

import os
import re
import reprlib
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import Any, ClassVar

import numpy as np

from seqbp._jit.hashing import ABSENT, KeyTable, find_all, representatives
from seqbp._support.archive import Parts, require
from seqbp._support.arrays import Array
from seqbp._support.files import FilePath
from seqbp.corpus.streams.options import Options
from seqbp.corpus.streams.sources import Passage, TextFile, open_text
from seqbp.corpus.values import as_words
from seqbp.errors import SeqbpError, TooLargeError
from seqbp.features.batch import Batch
from seqbp.features.spelling import keys_of, look_up, plain_words

GivenVectors = FilePath | tuple[Sequence[str], Array] | Mapping[str, Array]

MOST_NUMBERS = 2**30  # in all the vectors; each is a byte of the model
_LEVELS, _AT_ONCE = 127, 2**14
_HEADER = re.compile(r"\s*(\d+)[ \t]+(\d+)\s*")  # word2vec's: the words, and the dimensions
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
_GAP = re.compile("[ \t]+")


@dataclass(frozen=True, eq=False)
class Vectors:
    name: ClassVar[str] = "vectors"
    rate: ClassVar[float] = 0.3
    dropout: ClassVar[float] = 0.1

    keys: Array  # of the words
    quantised: Array  # (word, dimension)
    scales: Array

    @staticmethod
    def of(given: Any) -> "Vectors":
        """A word that comes twice keeps its first vector."""
        words, blocks = _read(os.fspath(given)) if isinstance(given, str | os.PathLike) else _from_python(given)
        keys = keys_of(plain_words(words))
        centre = sum(block.sum(axis=0, dtype=float) for block in blocks) / len(words)
        quantised = np.concatenate([_quantised(blocks.pop(0) - centre) for _ in range(len(blocks))])
        firsts = np.sort(np.unique(keys, return_index=True)[1])
        quantised = quantised if len(firsts) == len(keys) else quantised[firsts]
        lengths = np.sqrt(np.einsum("wd,wd->w", quantised, quantised, dtype=float, casting="safe"))
        return Vectors(keys[firsts], quantised, (1 / lengths.clip(1)).astype(np.float32))

    @property
    def groups(self) -> dict[str, int]:
        """What each run of a row's values says of a word, and the run's length."""
        return {"has its vector": self.quantised.shape[1]}

    @cached_property
    def _table(self) -> Array:
        return KeyTable.of(self.keys).table

    def rows(self, batch: Batch) -> tuple[Array, Array]:
        """The vectors that the batch needs, and each token's or -1. A word that has none is tried in lower case."""
        keys = look_up(batch.codes, len(batch.words)).keys
        places, groups = representatives(keys)
        find_all(self._table, found := keys[places])
        lacking = np.flatnonzero(found == ABSENT)
        lower = keys_of(plain_words([batch.words[at].lower() for at in places[lacking].tolist()]))
        find_all(self._table, lower)
        found[lacking] = lower
        is_known = found != ABSENT
        numbers, found = np.where(is_known, np.cumsum(is_known) - 1, -1), found[is_known]
        return self.quantised[found] * self.scales[found, None], numbers[groups]

    def saved(self) -> dict[str, Any]:
        return {"vector_keys": self.keys, "vector_steps": self.quantised, "vector_scales": self.scales}

    @staticmethod
    def load(parts: Parts) -> "Vectors":
        keys = parts.array("vector_keys", np.int64, (None,))
        quantised = parts.array("vector_steps", np.int8, (len(keys), None))
        require(quantised.size > 0, "its vectors are empty")
        return Vectors(keys, quantised, parts.array("vector_scales", np.float32, keys.shape, 0, 1))


def _quantised(rows: Array) -> Array:
    largest = np.abs(rows).max(axis=1, keepdims=True)
    return np.rint(rows / np.where(largest > 0, largest, 1) * _LEVELS).astype(np.int8)


def _from_python(given: Any) -> tuple[list[str], list[Array]]:
    pair = given
    if hasattr(given, "index_to_key"):  # gensim's
        pair = given.index_to_key, given.vectors
    elif hasattr(given, "columns") and hasattr(given, "index"):
        pair = given.index, given
    elif isinstance(given, Mapping):
        pair = list(given), list(given.values())
    try:
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise ValueError(f"not {reprlib.repr(given)}")
        words, array = as_words(pair[0]), np.asarray(pair[1], np.float32)
        if array.ndim != 2 or len(array) != len(words) or not array.size:
            raise ValueError(f"and there are {len(words):,} words for an array of shape {array.shape}")
    except (TypeError, ValueError) as error:
        forms = "a word2vec or GloVe text file, {word: vector}, or (words, array) with a row for each word"
        raise SeqbpError(f"vectors are {forms}, {error}") from None
    _check_size(*array.shape)
    if not (is_finite := np.isfinite(array).all(axis=1)).all():
        raise SeqbpError(f"the vector of {words[is_finite.argmin()]!r} has a value that is not a finite number")
    return words, np.array_split(array, 1 + len(array) // _AT_ONCE)


def _check_size(words: int, dimensions: int) -> None:
    if words * dimensions > MOST_NUMBERS:
        raise TooLargeError(
            f"{words:,} vectors of {dimensions:,} numbers are past the limit of {MOST_NUMBERS:,} numbers; "
            "keep only the commonest words, which come first"
        )


def _read(path: str) -> tuple[list[str], list[Array]]:
    """A word and its numbers on each line. The word may have spaces, as a few of GloVe's do."""
    if path.lower().removesuffix(".gz").endswith(".bin"):
        raise SeqbpError(f"{path} is a binary file; give the vectors as text, such as a .vec or .txt file")
    words, blocks, header, width = list[str](), list[Array](), None, 0
    with open_text(path, Options()) as file:
        for numbered in filter(None, map(_filled_lines, file.chunks())):
            if not width and (header := _HEADER.fullmatch(numbered[0][1])):
                _check_size(int(header[1]), width := int(header[2]))
                del numbered[0]
            width = width or _count_numbers(numbered[0][1] if numbered else "")
            if numbered:
                blocks.append(_parsed(file, numbered, width, words))
                _check_size(len(words), width)
    if header and int(header[1]) != len(words):
        counts = f"the header promises {int(header[1]):,} words, and there are {len(words):,}"
        raise file.error(1, f"{counts}; if you cut the file short yourself, remove this line")
    if not words:
        raise SeqbpError(f"{path} has no vectors")
    return words, blocks


def _filled_lines(chunk: Passage) -> list[tuple[int, str]]:
    return [(number, line.rstrip(" \t")) for number, line, _ in chunk.lines() if line.strip(" \t")]


def _count_numbers(line: str) -> int:
    return len(list(takewhile(_NUMBER.fullmatch, reversed(_GAP.split(line.strip(" \t"))[1:]))))


def _parsed(file: TextFile, numbered: list[tuple[int, str]], width: int, words: list[str]) -> Array:
    """The vectors of some lines. Their words are added to `words`."""
    pairs = [_GAP.split(f"{line} ", 1) for _, line in numbered]
    with suppress(ValueError), warnings.catch_warnings(action="ignore"):  # usually, each word is one field
        block = np.loadtxt([rest for _, rest in pairs], np.float32, comments=None, ndmin=2)
        if block.shape == (len(pairs), width) and np.isfinite(block).all():
            words += [word for word, _ in pairs]
            return block
    return np.array(list(_line_by_line(file, numbered, width, words)), np.float32)


def _line_by_line(file: TextFile, numbered: list[tuple[int, str]], width: int, words: list[str]) -> Iterator[Array]:
    for number, line in numbered:
        fields = _GAP.split(line.strip(" \t"))
        if not (
            width and _count_numbers(line) == width and np.abs(row := np.array(fields[-width:], float)).max() < 1e38
        ):
            expected = f"a word and then {width or 'its'} numbers, with spaces between"
            raise file.error(number, f"expected {expected}, and found {_count_numbers(line)} in {line[:40]!r}")
        words.append(" ".join(fields[:-width]))
        yield row
