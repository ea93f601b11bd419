"""The stated limits on input, set far above real use, and how a run of tokens without sentence breaks is cut."""

import re
from collections.abc import Sequence

MAX_LINE_LENGTH = 10_000_000  # characters; also bounds the text of one sentence
MAX_ARRAY_LENGTH = 1_000_000_000  # characters of a file that is one JSON array, and so is read whole
MAX_TREE_LENGTH = 1_000_000  # characters of one bracketed tree
MAX_TOKEN_LENGTH = 10_000  # characters
MAX_BRACKET_DEPTH = 1_000
MAX_RUN_LENGTH = 10_000  # tokens without a sentence break, after which the run is cut

_FINAL = re.compile(r"[.!?…。！？؟।]+")
_CLOSERS = frozenset([")", "]", "''", "”", "’", "»", "」", "-RRB-"])


def cut_points(words: Sequence[str]) -> list[int]:
    """The positions where a new sentence starts, the first one aside."""
    finals = set(filter(_FINAL.fullmatch, set(words)))
    ends = [position + 1 for position, word in enumerate(words) if word in finals]
    points, start = [], 0
    for end in [*ends, len(words)]:
        if end <= start:
            continue
        while end - start > MAX_RUN_LENGTH:
            start += MAX_RUN_LENGTH
            points.append(start)
        while end < min(len(words), start + MAX_RUN_LENGTH) and _closes(words, start, end, finals):
            end += 1
        if end < len(words):
            points.append(end)
        start = end
    return points


def _closes(words: Sequence[str], start: int, position: int, finals: set[str]) -> bool:
    """Whether the word after final punctuation still belongs to the sentence, as a closing quote does."""
    word = words[position]
    return word in finals or word in _CLOSERS or (word == '"' and words[start:position].count('"') % 2 == 1)
