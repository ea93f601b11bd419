"""Cutting a stream of sentences into batches that fit the processor's cache."""

import reprlib
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from operator import length_hint
from typing import Any, NamedTuple

from seqbp.corpus.sentence import Sentence
from seqbp.errors import SeqbpError

TOKENS = 1800
_MISSING = object()


class Chunk(NamedTuple):
    sentences: list[Any]
    allowed: list[Any] | None
    first: int  # the first sentence's number, from 1


def chunks(sentences: Iterable[Any], allowed: Iterable[Any] | None = None, whole: bool = False) -> Iterator[Chunk]:
    if isinstance(sentences, str | bytes | Sentence | Mapping) or not hasattr(sentences, "__iter__"):
        raise SeqbpError(f"expected a list of sentences, each a list of words, not {reprlib.repr(sentences)}")
    if isinstance(allowed, str | Mapping) or not hasattr(() if allowed is None else allowed, "__iter__"):
        raise SeqbpError("for several sentences, `allowed` is a list with an entry for each sentence")
    return _cut(sentences, None if allowed is None else iter(allowed), whole)


def _cut(sentences: Iterable[Any], allowed: Iterator[Any] | None, whole: bool) -> Iterator[Chunk]:
    pending: list[Any] = []
    first, size = 1, 0
    is_held = isinstance(sentences, list | tuple)
    for sentence in sentences:
        # A generator may fill the same list again, so what it gives is copied.
        pending.append(sentence if is_held else _copied(sentence))
        size += length_hint(sentence, 30) + 1
        if size >= TOKENS and not whole:
            yield Chunk(pending, _next_entries(allowed, len(pending)), first)
            pending, first, size = [], first + len(pending), 0
    if pending or whole:
        yield Chunk(pending, _next_entries(allowed, len(pending)), first)
    if allowed is not None and next(allowed, _MISSING) is not _MISSING:
        raise SeqbpError("`allowed` has more entries than there are sentences")


def _copied(value: Any) -> Any:
    return value.copy() if hasattr(value, "copy") else value


def _next_entries(allowed: Iterator[Any] | None, count: int) -> list[Any] | None:
    entries = None if allowed is None else list(map(_copied, islice(allowed, count)))
    if entries is not None and len(entries) < count:
        raise SeqbpError("`allowed` has fewer entries than there are sentences")
    return entries
