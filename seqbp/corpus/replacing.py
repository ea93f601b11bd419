"""The rule for outputs, for tagged text: it replaces only tagged text that holds nothing more than it does."""

import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from seqbp._support.files import FilePath, not_replaced, suffix_of
from seqbp.corpus.formats import jsonl, read_file
from seqbp.corpus.sentence import Corpus, Schema, Sentence
from seqbp.corpus.streams.entries import entries_of
from seqbp.corpus.streams.options import Options
from seqbp.corpus.streams.sources import TextFile, open_text
from seqbp.errors import SeqbpError

MULTIWORDS = "multiword tokens or empty nodes"
COMPARED_TOKENS = 5000  # at the start of a file that show what it holds
_PLACEHOLDERS = frozenset(["", "_", "-", "?"])
_OWN_PROBABILITY = re.compile(r"[01]\.\d{4}$|\S+ [01]\.\d")  # a confidence, or the start of some marginals
_OWN_COMMENTS = re.compile(r"# (?:sent_id = \d+$|text = |newpar|newdoc)")


class Contents(NamedTuple):
    """What the start of a file holds."""

    sentences: list[Sentence]
    tags: set[str]
    parts: set[str]  # whatever else, as a message names it


def real_tags(sentences: Iterable[Sentence]) -> set[str]:
    """The sentences' tags, without the marks that people put where there is none yet."""
    return Corpus(sentences).tagset() - _PLACEHOLDERS


def check_replaces(
    path: FilePath, text: str, format: str, options: Options, own: Iterable[str] = ()
) -> tuple[Contents, Contents]:
    """Refuse to put `text`, the start of an output in `format`, in the place of a file that holds something else.

    Both are read with `options`. The result is what the old file holds that is at stake, and what the text holds.
    `own` names the parts that such an output may have, though this one has not.
    """
    options = replace(options, format=format, tagging=True, words_only=False, on_cut=len)
    old = new = Contents([], set(), set())
    for old_format in format, None:  # its name need not tell its format
        with suppress(SeqbpError), open_text(str(path), replace(options, format=old_format)) as file:
            if file.is_blank or file.head == text:
                return new, new
            old = old if old.tags else _contents(file)
    with suppress(SeqbpError):
        new = _contents(TextFile(f"the output{suffix_of(path)}", io.StringIO(text, newline=""), options))
    if not old.tags and (new.tags or not old.parts):
        raise not_replaced(path, "it is not tagged text")
    if lost := old.parts.difference(new.parts, own):
        raise not_replaced(path, f"it has {min(lost)}, and the output does not")
    return old, new


def _contents(file: TextFile) -> Contents:
    (format, items), sentences, tokens = read_file(file), [], 0
    for entry in entries_of(() if format == "text" else items):
        sentences.append(entry.sentence)
        if (tokens := tokens + len(entry)) >= COMPARED_TOKENS:
            break
    parts = {part for sentence in sentences for part in _parts(sentence)}
    if format == "penn":
        parts.add("bracketed trees")
    if file.skipped and format != "conllu":  # there, the sentences keep such lines
        parts.add("comments or markup")
    return Contents(sentences, real_tags(sentences), parts)


def _parts(sentence: Sentence) -> Iterator[str]:
    """What a sentence holds besides words, tags, and what seqbp itself writes beside them."""
    schema = sentence.source.schema if sentence.source else Schema("")
    usual = {schema.word_column, schema.column, schema.sentence_id, schema.token_id}
    for name, values in sentence.columns.items():
        if name == "misc":
            values = [
                each
                for cell in values
                for each in cell.split("|")
                if not each.startswith(("SpaceA", "SpacesA", "Confid", "TokenRange"))
            ]
        if name not in usual and not all(map(_OWN_PROBABILITY.match, set(values) - _PLACEHOLDERS)):
            yield f"the column {name[:40]}"
    for key, value in (sentence.metadata or {}).items():
        if key not in usual and key not in sentence.columns and not jsonl.is_own_output(key, value):
            yield f"the key {key[:40]!r}"
    if not all(map(_OWN_COMMENTS.match, sentence.comments)):
        yield "comments or markup"
    if sentence.multiwords or sentence.empty_nodes:
        yield MULTIWORDS
