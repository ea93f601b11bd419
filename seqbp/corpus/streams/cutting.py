"""Cutting a run of tokens that has no sentence breaks."""

import re
from collections.abc import Sequence

from seqbp.corpus.streams.limits import MAX_RUN_LENGTH

_FINAL = re.compile(r"[.!?…。！？؟।]+")
_CLOSERS = frozenset([")", "]", "''", "”", "’", "»", "」", "-RRB-"])


def cut_notice(where: str) -> str:
    return (
        f"{where}: no sentence breaks, so the text was cut at sentence-final punctuation, "
        f"or else every {MAX_RUN_LENGTH:,} tokens"
    )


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
