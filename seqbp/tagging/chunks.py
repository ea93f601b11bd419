"""Cutting a stream of sentences into batches that fit the processor's cache."""

import reprlib
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from operator import length_hint
from typing import Any, NamedTuple

from seqbp.corpus.raw_documents import RawDocument
from seqbp.corpus.sentence import Sentence
from seqbp.errors import SeqbpError

TOKENS = 1800
PIPELINE_TOKENS = 5000  # its stages cost more to start, and its lemmatiser ranks a batch's like words once
CHARACTERS = 50_000


class Chunk(NamedTuple):
    sentences: list[Any]
    allowed: list[Any] | None
    first: int  # the first sentence's number, from 1


def chunks(
    sentences: Iterable[Any], allowed: Iterable[Any] | None = None, whole: bool = False, tokens: int = 0
) -> Iterator[Chunk]:
    """The arguments are checked at once, and read lazily. With `whole` there is exactly one chunk."""
    if isinstance(sentences, str | bytes | Sentence | Mapping) or not isinstance(sentences, Iterable):
        raise SeqbpError(f"expected a list of sentences, each a list of words, not {reprlib.repr(sentences)}")
    if isinstance(allowed, str | Mapping) or not isinstance(allowed, Iterable | None):
        raise SeqbpError("for several sentences, `allowed` is a list with an entry for each sentence")
    parts = _cut(sentences if isinstance(sentences, list | tuple) else map(_copied, sentences), whole, tokens or TOKENS)
    return parts if allowed is None else _with_allowed(parts, map(_copied, allowed))


def document_chunks(documents: Iterable[RawDocument]) -> Iterator[list[RawDocument]]:
    """The same for raw texts."""
    chunk, size = [], 0
    for document in documents:
        chunk.append(document)
        if (size := size + len(document.text) + 10) >= CHARACTERS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _copied(value: Any) -> Any:
    """A generator may fill the same list again."""
    return value.copy() if hasattr(value, "copy") else value


def _cut(sentences: Iterable[Any], whole: bool, tokens: int) -> Iterator[Chunk]:
    chunk, size = Chunk([], None, 1), 0
    for sentence in sentences:
        chunk.sentences.append(sentence)
        size += length_hint(sentence, 30) + 1
        if size >= tokens and not whole:
            yield chunk
            chunk, size = Chunk([], None, chunk.first + len(chunk.sentences)), 0
    if chunk.sentences or whole:
        yield chunk


def _with_allowed(parts: Iterable[Chunk], allowed: Iterator[Any]) -> Iterator[Chunk]:
    for chunk in parts:
        entries = list(islice(allowed, len(chunk.sentences)))
        if len(entries) < len(chunk.sentences):
            raise SeqbpError("`allowed` has fewer entries than there are sentences")
        yield chunk._replace(allowed=entries)
    if list(islice(allowed, 1)):
        raise SeqbpError("`allowed` has more entries than there are sentences")
