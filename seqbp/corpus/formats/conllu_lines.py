"""Where the words, cells and sentences of CoNLL-U text are, found for many sentences at once.

Splitting would make ten strings a word. This finds the tabs and newlines, and cuts out only what is asked for.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from seqbp._support.arrays import ranges

Numbers = NDArray[np.intp]
Flags = NDArray[np.bool_]

_BLANK = re.compile(r"[ \t\xa0]*")
_TAB, _NEWLINE, _HASH, _ZERO = b"\t\n#0"
_DIGITS = 3  # a longer number is rare enough to be read as a string


class Lines:
    """`rows` are the lines that hold words, from 0. Sentence i has the rows from bounds[i] to bounds[i + 1].

    Cells are numbered through the whole text. Ask for columns only once the rows are known to be whole.
    """

    def __init__(self, text: str, not_a_word: re.Pattern[str]) -> None:
        self._data = text.encode(errors="surrogatepass")  # a few codecs, such as UTF-7, let half a pair through
        # With a newline on each side, every cell lies between two separators.
        self._codes = np.frombuffer(b"\n%b\n" % self._data, np.uint8)
        self._separators = np.flatnonzero(self._codes - np.uint8(_TAB) <= _NEWLINE - _TAB)
        self._first_cells = np.flatnonzero(self._codes.take(self._separators) == _NEWLINE)
        self._line_starts = self._separators[self._first_cells]  # in `_data`, and then one past its end
        ids = self._numbers(self._first_cells[:-1])
        is_word, is_blank = self._classify(ids, not_a_word)
        self.rows = np.flatnonzero(is_word)
        self._ids, self._row_cells = ids[self.rows], self._first_cells[self.rows]
        blanks = np.flatnonzero(is_blank)
        self.skipped = len(is_word) - len(self.rows) - len(blanks)
        paragraphs = blanks.searchsorted(self.rows)
        self.bounds = np.append(np.flatnonzero(np.diff(paragraphs, prepend=-1)), len(self.rows))
        self._lengths = np.diff(self.bounds)
        # Every line belongs to a sentence, and each but the last stops after the blank line that ends it.
        self.first_lines = np.concatenate([[0], blanks[paragraphs[self.bounds[1:-1] - 1]] + 1, [len(is_word)]])

    def _classify(self, ids: Numbers, not_a_word: re.Pattern[str]) -> tuple[Flags, Flags]:
        """Which lines hold a word, and which end a sentence. Most show it by how they start."""
        first = self._codes[self._line_starts[:-1] + 1]
        is_word, is_blank = ids >= 0, first == _NEWLINE
        unclear = np.flatnonzero(~(is_word | is_blank | (first == _HASH)))
        lines = self.whole_lines(unclear)
        is_word[unclear] = [not not_a_word.match(f"\n{line}") for line in lines]
        is_blank[unclear] = [bool(_BLANK.fullmatch(line)) for line in lines]
        return is_word, is_blank

    def doubtful(self, width: int) -> list[int]:
        """The sentences in which a row lacks `width` cells, or may lack the right id."""
        expected = ranges(np.ones_like(self._lengths), self._lengths)
        return self._sentences_with((self._ids != expected) | (np.diff(self._first_cells)[self.rows] != width))

    def heads(self, place: int) -> tuple[Numbers, list[int]]:
        """Each word's head, and the sentences in which some head is not plainly a word's number or 0."""
        heads = self._numbers(self._row_cells + place)
        return heads, self._sentences_with((heads < 0) | (heads > self._lengths.repeat(self._lengths)))

    def column(self, place: int, padding: str = "") -> list[str]:
        """Each word's cell in a column, without `padding` around it."""
        starts, lengths = self._spans(self._row_cells + place)
        text = self._codes.take(ranges(starts - 1, lengths + 1)).tobytes().decode(errors="surrogatepass")
        cells = text.split("\t")[1:]  # each was taken with the tab before it
        return [cell.strip(padding) for cell in cells] if padding and padding in text else cells

    def whole_lines(self, lines: Numbers) -> list[str]:
        spans = zip(self._line_starts[lines].tolist(), self._line_starts[lines + 1].tolist())
        return [self._data[start : end - 1].decode(errors="surrogatepass") for start, end in spans]

    def sentence_texts(self) -> list[bytes]:
        return _cut(self._data, self._line_starts[self.first_lines])

    def templates(self, places: Sequence[int]) -> list[bytes]:
        """Each sentence's text with NUL, which no text holds, in place of each cell of these columns and its tab."""
        starts, lengths = self._spans(np.add.outer(self._row_cells, places).ravel())
        codes, is_kept = self._codes.copy(), np.ones(len(self._codes), bool)
        codes[starts - 1] = 0
        is_kept[ranges(starts, lengths)] = False
        removed = np.append(0, np.add.accumulate(lengths))[self.bounds * len(places)]
        return _cut(codes[is_kept][1:-1].tobytes(), self._line_starts[self.first_lines] - removed)

    def _spans(self, cells: Numbers) -> tuple[Numbers, Numbers]:
        """Where these cells start in `_codes`, and their lengths."""
        starts = self._separators[cells] + 1
        return starts, self._separators[cells + 1] - starts

    def _numbers(self, cells: Numbers) -> Numbers:
        """The number in each cell, or -1 unless it is short and has no padding or leading zero."""
        starts, lengths = self._spans(cells)
        first = self._codes[starts] - np.uint8(_ZERO)  # a byte below "0" wraps round, to above 9
        numbers, is_plain = first.astype(np.intp), (first <= 9) & (lengths <= np.where(first, _DIGITS, 1))
        for place in range(1, _DIGITS):
            longer = np.flatnonzero(lengths > place)
            digits = self._codes[starts[longer] + place] - np.uint8(_ZERO)
            numbers[longer] = 10 * numbers[longer] + digits
            is_plain[longer] &= digits <= 9
        return np.where(is_plain, numbers, -1)

    def _sentences_with(self, flagged_rows: Flags) -> list[int]:
        return np.flatnonzero(np.logical_or.reduceat(flagged_rows, self.bounds[:-1])).tolist()


def _cut(data: bytes, points: Numbers) -> list[bytes]:
    return [data[start:end] for start, end in pairwise(points.tolist())]
