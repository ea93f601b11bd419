"""Turning tagged sentences into text."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, pairwise
from operator import attrgetter
from typing import Any

from seqbp._support.files import FilePath, check_writable, suffix_of, text_output
from seqbp.corpus.formats.conllu import NAMES
from seqbp.corpus.formats.conllu_writing import renumbered, write_conllu
from seqbp.corpus.formats.detection import SUFFIXES
from seqbp.corpus.formats.inline import SEPARATORS, write_inline
from seqbp.corpus.formats.jsonl import write_jsonl
from seqbp.corpus.formats.table.writing import write_table
from seqbp.corpus.reading import as_corpus, options_like
from seqbp.corpus.replacing import check_replaces
from seqbp.corpus.sentence import Corpus, Schema, Sentence
from seqbp.corpus.streams.limits import MAX_RUN_LENGTH, check_token_lengths
from seqbp.corpus.streams.passages import JOINED_MARK
from seqbp.corpus.streams.records import Extras, Record, cannot_hold
from seqbp.corpus.values import Label
from seqbp.errors import SeqbpError, unknown_name

OUTPUT_FORMATS = ("conllu", "jsonl", "tsv", "slash", "underscore", "csv", "columns")
_NO_PLACE_FOR_TAGS = ("tokens", "text", "nltk")
_NO_EXTRAS = Extras()
_TABLES = ("columns", "tsv", "csv")
_MARK_AT_LINE_START = re.compile(f"(?m)^{JOINED_MARK}")


class Writer:
    """Renders the sentences of one output, in order. The caller writes the text, with no newline translation.

    Args:
        to: A format, or None for the input's own. Input with no place for tags then becomes TSV.
        column: Where the tags go when CoNLL-U is written from another format, such as "xpos". The default is UPOS.
        schema: The columns that the sentences were read from, to write all of them again.

    Raises:
        SeqbpError: The format is unknown.

    >>> Writer("slash").render(Sentence(["Owls", "hoot"]), ["NOUN", "VERB"])
    'Owls/NOUN hoot/VERB\\n'
    """

    def __init__(self, to: str | None = None, column: str | None = None, schema: Schema | None = None) -> None:
        if to is not None and to not in OUTPUT_FORMATS:
            raise unknown_name("output format", to, OUTPUT_FORMATS)
        self._to, self._column, self._schema = to, column, schema
        self.count = 0  # of the sentences so far
        self._last_text = ""
        self._writes_ids = False  # for the current input
        self._last_shape: tuple[str, object] | None = None

    def render(
        self,
        item: Record | Sentence,
        tags: Sequence[Label],
        confidences: Sequence[float] | None = None,
        *,
        cells: Sequence[str] | None = None,
        fields: Mapping[str, Any] | None = None,
        columns: Mapping[str, Sequence[str]] | None = None,
    ) -> str:
        """The text for one sentence with these `tags`.

        `confidences` and `columns` have values for each word, as does `cells`, a last column for tables.
        `fields` are further keys for JSON Lines.
        """
        record = item if isinstance(item, Record) else Record(item, "tokens")
        for values in tags, confidences, cells, *(columns or {}).values():
            if values is not None and len(values) != len(record.sentence.words):
                raise SeqbpError(f"a sentence of {len(record.sentence)} words was given {len(values)} values")
        format = self._to or default_format(record.format)
        if self._to == "jsonl" == record.format:  # whatever the input calls them, these two are promised
            fields = {"tokens": record.sentence.words, "tags": tags, **(fields or {})}
        extras = (
            _NO_EXTRAS
            if confidences is cells is fields is columns is None
            else Extras(confidences, cells, fields, columns)
        )
        is_rewritten = record.can_rewrite and format == record.format
        lead = self._start_file(record, format, is_rewritten) if record.opens_file else ""
        self.count += record.sentences
        self._writes_ids = format == "conllu" and not is_rewritten
        text = record.rewrite(tags, extras) if is_rewritten else self._write(format, record.sentence, tags, extras)
        is_marked = not is_rewritten and "\ufeff" in text
        if is_marked and (_MARK_AT_LINE_START.search(text) or (self.count == 1 and text[0] == "\ufeff")):
            raise cannot_hold(format, "a line that starts with a byte-order mark", record.sentence)
        self._last_text = text
        return lead + text

    def render_all(self, records: Sequence[Record], tags: Sequence[Label]) -> Iterator[str]:
        """The text for some sentences, from their tags end to end. A block of the input is rewritten at once."""
        start = 0
        for block, group in groupby(records, attrgetter("block")):
            run = list(group)
            for record in [run[0].joined(run)] if block and self._to in (None, run[0].format) else run:
                yield self.render(record, tags[start : (start := start + len(record.sentence.words))])

    def render_aside(self, text: str, format: str, opens_file: bool) -> str:
        """Text with no sentence beside it, such as a file of comments. Only its own format has a place for it."""
        if self._to not in (None, format):
            return ""
        lead = self._gap(format) if opens_file else ""
        self._last_text = text
        return lead + text

    def pass_over(self, text: str, sentences: int) -> str:
        """Take in a stretch of the output that another writer rendered, and return it as it belongs here."""
        text = renumbered(text, self.count + 1) if self._writes_ids else text
        self.count += sentences
        self._last_text = text or self._last_text
        return text

    def _start_file(self, record: Record, format: str, is_rewritten: bool) -> str:
        """What must come between two inputs, so that their sentences stay apart."""
        shape = (format, record.shape if is_rewritten else None)
        if self._last_shape not in (None, shape):
            where = record.sentence.source.name if record.sentence.source else "the input"
            raise SeqbpError(
                f"{where} is laid out unlike the input before it; tag them separately, or use `to='jsonl'`"
            )
        self._last_shape = shape
        return self._gap(format)

    def _gap(self, format: str) -> str:
        if not self._last_text or (format == "csv" and self._to and self._last_shape == (format, None)):
            return ""
        ending = "\r\n" if "\r\n" in self._last_text else "\n"
        wanted = 2 if format in ("conllu", *_TABLES) else 1
        return ending * (wanted - self._last_text[len(self._last_text.rstrip("\r\n")) :].count("\n"))

    def _write(self, format: str, sentence: Sentence, tags: Sequence[Label], extras: Extras) -> str:
        if format == "jsonl":
            return write_jsonl(sentence, tags, extras, self._schema)
        if not sentence.words:
            raise cannot_hold(format, "an empty sentence", sentence)
        if format == "conllu":
            names = self._schema.names if self._schema else NAMES
            return write_conllu(sentence, tags, extras, self._column, self.count, names)
        if len(sentence.words) > MAX_RUN_LENGTH:
            raise cannot_hold(format, f"a sentence of over {MAX_RUN_LENGTH:,} tokens", sentence)
        if format in SEPARATORS:
            return write_inline(format, sentence, tags, extras)
        return write_table(format, sentence, tags, extras, self.count, self._schema)


def default_format(source_format: str) -> str:
    return "tsv" if source_format in _NO_PLACE_FOR_TAGS else source_format


def format_for_name(path: FilePath, source_format: str) -> str | None:
    """The format that the name of an output asks for, or None if the default one can be read under that name."""
    named, default = SUFFIXES.get(suffix_of(path)), default_format(source_format)
    if named in (None, default) or (named in ("columns", "tsv") and default in ("columns", "tsv", "conllu")):
        return None
    if named not in OUTPUT_FORMATS or {named, source_format} <= set(_TABLES):
        raise SeqbpError(
            f"the name {path} suggests {named}, which would not keep all of this {source_format} input; "
            "change its suffix, or choose a format with `to=`"
        )
    return named


def write_corpus(corpus: Any, path: FilePath, format: str | None = None, *, columns: Sequence[str] = ()) -> None:
    """Write tagged sentences as UTF-8. Sentences that go back into the format that they came from keep all they had.

    Args:
        corpus: The sentences, in any form that `train` takes.
        path: The file, which is replaced only when the new one is whole. A name that ends in .gz means gzip.
        format: The format's name. By default it follows from the suffix.
        columns: Further columns of the sentences to write, where the format would have only words and tags.

    Raises:
        SeqbpError: The format cannot hold a sentence, or the file exists and holds something else than these would.

    >>> write_corpus([[("Owls", "NOUN"), ("hoot", "VERB")]], "owls.tsv")
    """
    format = format or SUFFIXES.get(suffix_of(path))
    if format is None:
        raise SeqbpError(f"cannot tell a format from the name {path}; pass one of {', '.join(OUTPUT_FORMATS)}")
    check_writable(path)
    corpus = as_corpus(corpus)
    writer, texts = Writer(format, corpus.column, _shared_schema(corpus, format)), []
    for number, sentence in enumerate(corpus, 1):
        try:
            check_token_lengths(sentence)
            if lacking := set(columns) - sentence.columns.keys():
                raise unknown_name("column", min(lacking), sentence.columns)
            further = {name: sentence.columns[name] for name in columns} or None
            texts.append(writer.render(sentence, [tag for _, tag in sentence], columns=further))
            texts[-1].encode()
        except (SeqbpError, UnicodeEncodeError) as error:
            cause = str(error).replace("`to=", "`format=")
            raise SeqbpError(f"cannot write sentence {number} to {path}: {cause}") from None
    text = "".join(texts)
    check_replaces(path, text, format, options_like(corpus))
    with text_output(path) as file:
        file.write(text)


def _shared_schema(corpus: Corpus, format: str) -> Schema | None:
    """The one schema of all the sentences, if the format can hold it."""
    schema, *others = {each.source and each.source.schema for each in corpus} or {None}
    if others or not schema or not (schema.format == format or {schema.format, format} <= set(_TABLES)):
        return None
    if schema.sentence_id and not schema.token_id:  # two neighbours with one id would be read back as one sentence
        ids = [each.columns[schema.sentence_id][:1] for each in corpus]
        if any(first == second for first, second in pairwise(ids)):
            return schema._replace(sentence_id=None, names=tuple(n for n in schema.names if n != schema.sentence_id))
    return schema
