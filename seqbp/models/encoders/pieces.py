"""From words to an encoder's input: word pieces, windows that fit it, and padded groups of those."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from seqbp._support.arrays import Array, bounds_of, ranges

MOST_PIECES = 24  # of a word; a longer one keeps its two ends
STAND_IN = "_"  # for a word that has no pieces, such as a soft hyphen


class Window(NamedTuple):
    """One input of the encoder. It answers for a run of tokens, and any other pieces are their context."""

    pieces: Array
    first: int  # token
    bounds: Array  # of those tokens, in `pieces`


class Group(NamedTuple):
    """Windows that are run together."""

    pieces: Array  # (window, place)
    mask: Array  # false for padding
    tokens: Array
    places: Array  # of those tokens' pieces, in the flattened `pieces`
    bounds: Array  # of each token, in `places`


class Cutter:
    """`tokenizer` is a `tokenizers.Tokenizer`, and `size` the most pieces that the encoder takes at once."""

    def __init__(self, tokenizer: Any, size: int) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # so "[SEP]" in a text is cut as any word is
        sample = tokenizer.encode(f" {STAND_IN}")
        own = [at for at, sequence in enumerate(sample.sequence_ids) if sequence is not None]
        self._opening, self._stand_in, self._closing = np.split(np.array(sample.ids), [own[0], own[-1] + 1])
        self._tokenizer, self._room = tokenizer, size - len(self._opening) - len(self._closing)

    def _cut(self, word: str) -> list[int]:
        """Each word is cut alone, as if after a space."""
        text, end = " " + word.encode("utf-8", "replace").decode(), max(min(MOST_PIECES, self._room // 2) // 2, 1)
        pieces = self._tokenizer.encode(text, add_special_tokens=False).ids or self._stand_in.tolist()
        return pieces if len(pieces) <= 2 * end else pieces[:end] + pieces[-end:]

    def windows(self, words: Sequence[str], sentences: Iterable[tuple[int, int]]) -> list[Window]:
        """A sentence is (start, stop). Each of its tokens is in one window, which depends on no other sentence."""
        cut = cache(self._cut)
        return [each for start, stop in sentences for each in self._of_sentence([*map(cut, words[start:stop])], start)]

    def _of_sentence(self, words: list[list[int]], first: int) -> Iterator[Window]:
        """Where a long sentence is cut, a quarter of the window is context."""
        pieces, bounds = np.fromiter(chain.from_iterable(words), np.int64), bounds_of(list(map(len, words)))
        word, context = 0, self._room // 4
        while word < len(words):
            low = max(min(bounds[word] - context, len(pieces) - self._room), 0)
            high = low + self._room
            stop = len(words) if high >= len(pieces) else int(np.searchsorted(bounds, high - context, "right")) - 1
            own = np.concatenate([self._opening, pieces[low:high], self._closing])
            yield Window(own, first + word, bounds[word : stop + 1] - low + len(self._opening))
            word = stop


def by_length(windows: list[Window], most: int, overhead: int) -> list[list[Window]]:
    """Lists of at most `most` pieces. One ends when its padding would cost more than a new run's `overhead`."""
    lists, padding = list[list[Window]](), 0
    for window in sorted(windows, key=lambda each: -len(each.pieces)):
        width = len(lists[-1][0].pieces) if lists else 0
        padding += width - len(window.pieces)
        if not lists or padding > overhead or width * (len(lists[-1]) + 1) > most:
            lists.append([])
            padding = 0
        lists[-1].append(window)
    return lists


def padded(windows: list[Window], padding: int) -> Group:
    lengths = np.array([len(window.pieces) for window in windows])
    mask = np.arange(lengths.max()) < lengths[:, None]
    pieces = np.full(mask.shape, padding)
    pieces[mask] = np.concatenate([window.pieces for window in windows])
    tokens = np.concatenate([window.first + np.arange(len(window.bounds) - 1) for window in windows])
    starts = np.concatenate([row * mask.shape[1] + window.bounds[:-1] for row, window in enumerate(windows)])
    counts = np.concatenate([np.diff(window.bounds) for window in windows])
    return Group(pieces, mask, tokens, ranges(starts, counts), bounds_of(counts))
