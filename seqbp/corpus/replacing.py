"""The rule for outputs, for tagged text: it replaces only tagged text that holds nothing more than it does."""

import io
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from seqbp._support.files import FilePath, has_contents, not_replaced, suffix_of
from seqbp.corpus.formats import read_file
from seqbp.corpus.formats.jsonl import is_own_output
from seqbp.corpus.formats.table.layout import PROBABILITY
from seqbp.corpus.sentence import Sentence
from seqbp.corpus.streams.options import Options
from seqbp.corpus.streams.records import Record, gather_records
from seqbp.corpus.streams.sources import TextFile, open_text
from seqbp.corpus.values import candidates
from seqbp.errors import SeqbpError

COMPARED = 5000  # tokens at the start of a file that show what it holds
_PLACEHOLDERS = frozenset(["", "_", "-", "?"])
_OWN_COMMENTS = ("# sent_id = ", "# text = ")


class _Contents(NamedTuple):
    sentences: list[Sentence]
    tags: set[str]
    parts: set[str]  # whatever else it holds, as a message names it


def foreign_tag(sentences: Iterable[Sentence], tags: Collection[str]) -> str | None:
    """One of the sentences' tags that is not among `tags`, if there is any."""
    return min(_tags_of(sentences).difference(tags), default=None)


def check_replaces(
    path: FilePath,
    text: str,
    format: str,
    options: Options,
    encoding: str | None = None,
    is_tagger_output: Callable[[list[Sentence]], bool] | None = None,
) -> None:
    """Refuse to put `text`, the start of an output in `format`, in the place of a file that holds something else.

    Both are read with `options`. For the text of a tagger, whose tags are the `known_tags`, the old file may have no
    other tags. If it has further annotation, it must also be the same text or an earlier output of that tagger.
    """
    if not has_contents(path):
        return
    options = replace(options, tagging=True, words_only=False, on_cut=len)
    old = new = _Contents([], set(), set())
    with suppress(SeqbpError):
        new = _contents(TextFile("the output", io.StringIO(text, newline=""), suffix_of(path)), format, options)
    for old_format in format, None:  # its name need not tell its format
        with suppress(SeqbpError), open_text(str(path), encoding) as file:
            if file.is_blank or file.head == text:
                return
            old = old if old.tags else _contents(file, old_format, options)
    if not old.tags and (new.tags or not old.parts):
        raise not_replaced(path, "it is not tagged text")
    if lost := old.parts - new.parts:
        raise not_replaced(path, f"it has {min(lost)}, and the output does not")
    if is_tagger_output is None:
        return
    if foreign := foreign_tag(old.sentences, new.tags.union(options.known_tags)):
        raise not_replaced(path, f"it holds tags or text that this tagger lacks, such as {foreign[:40]!r}")
    texts = {tuple(sentence.words) for sentence in new.sentences}
    is_same_text = 2 * sum(tuple(sentence.words) in texts for sentence in old.sentences) >= len(old.sentences)
    if old.parts and not is_same_text and not is_tagger_output(old.sentences):
        raise not_replaced(path, "it holds the annotation of another text")


def _contents(file: TextFile, format: str | None, options: Options) -> _Contents:
    sentences = list(_first_sentences(gather_records(read_file(file, format, options)[1])))
    parts = {part for sentence in sentences for part in _parts(sentence)}
    return _Contents(sentences, _tags_of(sentences), parts | ({"comments or markup"} if file.skipped else set()))


def _first_sentences(records: Iterable[Record]) -> Iterator[Sentence]:
    tokens = 0
    for record in records:
        yield record.sentence
        if (tokens := tokens + len(record)) >= COMPARED:
            return


def _tags_of(sentences: Iterable[Sentence]) -> set[str]:
    labels = set(chain.from_iterable(sentence.tags or () for sentence in sentences))
    return {tag for label in labels for tag in candidates(label)} - _PLACEHOLDERS


def _parts(sentence: Sentence) -> Iterator[str]:
    """What a sentence holds besides words, tags, and what seqbp itself writes beside them."""
    schema = sentence.source.schema if sentence.source else None
    usual = {schema.word_column, schema.column, schema.sentence_id, schema.token_id} if schema else set()
    for name, values in sentence.columns.items():
        if name == "misc":
            values = [each for cell in values for each in cell.split("|") if not each.startswith(("SpaceA", "Confid"))]
        if name not in usual and not all(value in _PLACEHOLDERS or PROBABILITY.match(value) for value in set(values)):
            yield f"the column {name[:40]}"
    for key, value in (sentence.metadata or {}).items():
        if key not in usual and key not in sentence.columns and not is_own_output(key, value):
            yield f"the key {key[:40]!r}"
    if not all(comment.startswith(_OWN_COMMENTS) for comment in sentence.comments):
        yield "comments or markup"
