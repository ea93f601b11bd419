"""The `raw` argument of training, as a stream of sentences. A mistyped path is never taken for a text."""

import os
import re
import reprlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import chain, groupby
from typing import IO, Any, NamedTuple

import regex

from seqbp._support.files import FilePath
from seqbp.corpus.formats.detection import SUFFIXES
from seqbp.corpus.nltk_corpora import is_nltk_source
from seqbp.corpus.objects import as_sentence
from seqbp.corpus.raw_documents import RawDocument, as_documents
from seqbp.corpus.reading import open_files
from seqbp.corpus.sentence import Corpus, Sentence
from seqbp.corpus.streaming import Record
from seqbp.corpus.streams.entries import entries_of
from seqbp.corpus.streams.options import Options
from seqbp.corpus.streams.sources import CHUNK_LENGTH
from seqbp.corpus.ud.sources import is_ud_source
from seqbp.errors import SeqbpError
from seqbp.models.segmentation.tokenizer import Tokenizer
from seqbp.tagging.chunks import document_chunks

Raw = FilePath | IO[str] | Iterable[Any]

_SUFFIX = "|".join(map(re.escape, [*SUFFIXES, ".txt", ".text", ".gz", ".bz2", ".xz", ".zip"]))
_FILE_NAME = re.compile(rf"(?!\w+://).*({_SUFFIX})", re.IGNORECASE)
_SENTENCE_END = regex.compile(r"[\p{Sentence_Terminal}…][\p{Pf}\p{Pe}\"' ]*\Z")
_LONGEST_NAME, _MOST_WORDS = 4096, 5  # of a path


class RawFile(NamedTuple):
    """A file or folder, with options of `open_input` such as its encoding."""

    name: FilePath
    options: Mapping[str, Any] = {}


def raw_sentences(raw: Any, like: Corpus, tokenizer: Callable[[], Tokenizer]) -> Iterator[Sentence]:
    """Lazily, but the paths of a list are checked at once. The `tokenizer` is called only if there is text."""
    if isinstance(raw, str | os.PathLike):
        raw = [RawFile(raw)]
    elif hasattr(raw, "read") or is_nltk_source(raw):
        raw = [raw]
    elif isinstance(raw, bytes | Mapping | Sentence) or hasattr(raw, "columns") or not isinstance(raw, Iterable):
        raise SeqbpError(f"raw is a path, or an iterable of paths, of texts or of sentences, not {reprlib.repr(raw)}")
    items = list(_resolved(raw)) if isinstance(raw, list | tuple) else _resolved(raw)
    return _sentences(items, like, tokenizer)


def _resolved(items: Iterable[Any]) -> Iterator[Any]:
    """Paths as `RawFile`s. The first string says whether all are paths or all are texts."""
    are_paths = None
    for item in items:
        if isinstance(item, str):
            if is_first := are_paths is None:
                are_paths = _exists(item)
            if not are_paths and _may_be_path(item, is_first):
                raise SeqbpError(
                    f"raw has {item[:200]!r}, which reads as a path, but "
                    f"{'follows a text' if _exists(item) else 'there is no such file or folder'}; "
                    "give paths as pathlib.Path, and end a text like this with a newline"
                )
        if (isinstance(item, str) and are_paths) or isinstance(item, os.PathLike):
            item = RawFile(item)
        if isinstance(item, RawFile) and not _exists(name := os.fspath(item.name)):
            raise SeqbpError(
                f"raw: there is no file or folder {name[:200]!r}; texts go in a list with no paths as strings"
            )
        yield item


def _exists(name: str) -> bool:
    return name == "-" or is_ud_source(name) or is_nltk_source(name) or os.path.exists(name)  # noqa: PTH110 (long names)


def _may_be_path(text: str, is_first: bool) -> bool:
    """The first string has to be plainly a text. After it less is doubted, as many texts are a word or two."""
    if "\n" in text or len(text) > _LONGEST_NAME:
        return False
    if is_first:
        is_like_name = 0 < len(text.split()) <= _MOST_WORDS or "/" in text or "\\" in text or _FILE_NAME.fullmatch(text)
        return bool(is_like_name) and not _SENTENCE_END.search(text)
    return (" " not in text and bool(_FILE_NAME.fullmatch(text))) or (any(map(str.isalnum, text)) and _exists(text))


def _sentences(items: Iterable[Any], like: Corpus, tokenizer: Callable[[], Tokenizer]) -> Iterator[Sentence]:
    for are_texts, group in groupby(items, lambda item: isinstance(item, str | RawDocument)):
        if are_texts:
            for documents in document_chunks(as_documents(group)):
                yield from chain.from_iterable(tokenizer().tokenize_many([each.text for each in documents]))
        else:
            for item in group:
                yield from _read(item, like, tokenizer)


def _read(item: Any, like: Corpus, tokenizer: Callable[[], Tokenizer]) -> Iterator[Sentence]:
    if isinstance(item, RawFile) or is_nltk_source(item):
        name, given = item if isinstance(item, RawFile) else (item, {})
        options = Options(tagging=True, tokenizer=tokenizer, exact_offsets=False, **given).like(like)
        for _, _, contents in open_files(name, options):
            yield from (entry.sentence for entry in entries_of(contents, tokenizer))
    elif hasattr(item, "read"):
        if not isinstance(item.read(0), str):
            raise SeqbpError("raw has a file that is open for bytes; open it as text, or give its path")
        yield from tokenizer().stream(iter(partial(item.read, CHUNK_LENGTH), ""))
    else:
        try:
            yield item.sentence if isinstance(item, Record) else as_sentence(item)
        except SeqbpError as error:
            raise SeqbpError(f"raw has {reprlib.repr(item)}, which is no path, text or sentence: {error}") from None
