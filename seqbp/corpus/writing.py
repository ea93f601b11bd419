"""Turning tagged sentences into text."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, groupby, pairwise
from typing import Any

from seqbp._support.files import FilePath, check_writable, has_contents, suffix_of, text_output
from seqbp.corpus.formats import conllu_writing, inline, jsonl, offset_spans
from seqbp.corpus.formats.detection import SUFFIXES
from seqbp.corpus.formats.table.writing import write_csv, write_tsv
from seqbp.corpus.reading import as_corpus
from seqbp.corpus.replacing import check_replaces
from seqbp.corpus.sentence import Corpus, Schema, Sentence, Source, trusted_sentence
from seqbp.corpus.streams.entries import Entry, Extras, Tags, cannot_hold, check_token_lengths
from seqbp.corpus.streams.limits import MAX_RUN_LENGTH
from seqbp.corpus.streams.options import Options
from seqbp.corpus.streams.sources import JOINED_MARK
from seqbp.errors import SeqbpError, unknown_name

OUTPUT_FORMATS = ("conllu", "jsonl", "tsv", "slash", "underscore", "csv", "columns", "spans")
_NO_PLACE_FOR_TAGS = ("tokens", "text", "nltk")
_NO_EXTRAS = Extras()
_RUN = 200  # sentences that are written at once
_TABLES = ("columns", "tsv", "csv")


class Output:
    """The state of one output. `to` and `column` are as for `Writer`; with a `schema`, all its columns are written."""

    def __init__(self, to: str | None = None, column: str | None = None, schema: Schema | None = None) -> None:
        if to is not None and to not in OUTPUT_FORMATS:
            raise unknown_name("output format", to, OUTPUT_FORMATS)
        self._to, self._column, self._schema = to, column, schema
        self.count = 0  # of the sentences so far
        self._last_text = ""
        self._writes_ids = False  # for the current input
        self._last_shape: tuple[str, object] | None = None

    def render(self, entry: Entry, tags: Tags, extras: Extras = _NO_EXTRAS) -> str:
        """The text for the next sentence: its own with new tags, or else a new one."""
        format = self._to or default_format(entry.format)
        if self._to == "jsonl" == entry.format:  # whatever the input calls them, these two are promised
            extras = extras._replace(fields={"tokens": entry.sentence.words, "tags": tags, **(extras.fields or {})})
        rewrite = entry.rewrite if format == entry.format else None
        lead = self._start_file(entry, format, entry.shape if rewrite else None) if entry.opens_file else ""
        self.count += 1
        self._writes_ids = format == "conllu" and not rewrite
        text = rewrite(entry, tags, extras) if rewrite else self._write(format, entry.sentence, tags, extras)
        is_marked = not rewrite and "\ufeff" in text
        if is_marked and (JOINED_MARK.search(f"\n{text}") or (self.count == 1 and text[0] == "\ufeff")):
            raise cannot_hold(format, "a line that starts with a byte-order mark", entry.sentence)
        self._last_text = text
        return lead + text

    def render_all(self, entries: Sequence[Entry], tags: Tags | None, extras: Extras = _NO_EXTRAS) -> Iterator[str]:
        """The text for some sentences, from tags and columns end to end. Runs of like ones go at once."""
        stop = 0

        def share(size: int) -> tuple[Tags, Extras]:
            own = slice(stop, stop + size)
            columns = extras.columns and {name: values[own] for name, values in extras.columns.items()}
            return tags[own] if tags else (), Extras(columns=columns) if columns else extras

        for _, group in groupby(entries, self._run_key):
            run = list(group)
            size = sum(map(len, run))
            if len(run) > 1 and run[0].rewrite and self._to in (None, run[0].format):
                self.count += len(run) - 1
                run = [_joined(run)]
            elif len(run) > 1 and self._to == "conllu" and (text := self._conllu_run(run, *share(size))):
                stop, run = stop + size, []
                yield text
            for entry in run:
                yield self.render(entry, *share(len(entry)))
                stop += len(entry)

    def _run_key(self, entry: Entry) -> object:
        is_afresh = self._to == "conllu" and not (entry.rewrite and entry.format == "conllu")
        return (entry.opens_file, conllu_writing.likeness(entry.sentence)) if is_afresh else entry.rewrite

    def _conllu_run(self, run: Sequence[Entry], tags: Tags, extras: Extras) -> str | None:
        """None if some sentence may have a fault, which `render` is to name."""
        sentences = [entry.sentence for entry in run]
        with suppress(SeqbpError, UnicodeEncodeError, IndexError):
            text = conllu_writing.write_conllu(sentences, tags, extras, self.count + 1, self._schema, self._column)
            if all(sentences) and "\ufeff" not in text and text.encode():
                self.count, self._last_text, self._writes_ids = self.count + len(run), text, True
                return text
        return None

    def render_aside(self, text: str, format: str, opens_file: bool) -> str:
        """Text with no sentence beside it, such as a file of comments. Only its own format has a place for it."""
        if self._to not in (None, format):
            return ""
        lead = self._gap(format) if opens_file else ""
        self._last_text = text
        return lead + text

    def pass_over(self, text: str, sentences: int) -> str:
        """Take in a stretch of the output that another process rendered, and return it as it belongs here."""
        text = conllu_writing.renumbered(text, self.count + 1) if self._writes_ids else text
        self.count += sentences
        self._last_text = text or self._last_text
        return text

    def _start_file(self, entry: Entry, format: str, shape: object) -> str:
        """What must come between two inputs, so that their sentences stay apart."""
        if self._last_shape not in (None, (format, shape)):
            cause = "is laid out unlike the input before it; tag them separately, or use `to='jsonl'`"
            raise SeqbpError(f"{entry.file_name} {cause}")
        self._last_shape = format, shape
        return self._gap(format)

    def _gap(self, format: str) -> str:
        if not self._last_text or (format == "csv" and self._to and self._last_shape == (format, None)):
            return ""
        ending = "\r\n" if "\r\n" in self._last_text else "\n"
        wanted = 2 if format in ("conllu", *_TABLES) else 1
        return ending * (wanted - self._last_text[len(self._last_text.rstrip("\r\n")) :].count("\n"))

    def _write(self, format: str, sentence: Sentence, tags: Tags, extras: Extras) -> str:
        if format == "jsonl":
            return jsonl.write_jsonl(sentence, tags, extras, self._schema)
        if not sentence.words:
            raise cannot_hold(format, "an empty sentence", sentence)
        if format == "spans":
            return offset_spans.write_offset_spans(sentence, tags)
        if format == "conllu":
            return conllu_writing.write_conllu([sentence], tags, extras, self.count, self._schema, self._column)
        if len(sentence.words) > MAX_RUN_LENGTH:
            raise cannot_hold(format, f"a sentence of over {MAX_RUN_LENGTH:,} tokens", sentence)
        if format in inline.SEPARATORS:
            return inline.write_inline(format, sentence, tags, extras)
        return (write_csv if format == "csv" else write_tsv)(sentence, tags, extras, self.count, self._schema)


def _joined(run: Sequence[Entry]) -> Entry:
    """Neighbours as one long sentence."""
    words = list(chain.from_iterable([entry.sentence.words for entry in run]))
    lines = list(chain.from_iterable([entry.sentence.source.lines for entry in run if entry.sentence.source]))
    sentence = trusted_sentence(words=words, source=Source(run[0].file_name, lines))
    return replace(run[0], sentence=sentence, after=run[-1].after)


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


def write_corpus(
    corpus: Iterable[Any] | FilePath, path: FilePath, format: str | None = None, *, columns: Sequence[str] = ()
) -> None:
    """Write tagged sentences as UTF-8. Sentences that go back into the format that they came from keep all they had.

    Args:
        corpus: The sentences, in any form that `train` takes.
        path: The file, which is replaced only when the new one is whole. A name that ends in .gz means gzip.
        format: The format's name. By default it follows from the suffix.
        columns: Further columns of the sentences to write, where the format would have only words and tags. By
            default, a table or JSON Lines gets those that a pipeline filled.

    Raises:
        SeqbpError: The format cannot hold a sentence, or the file exists and holds something else than these would.

    >>> write_corpus([[("Owls", "NOUN"), ("hoot", "VERB")]], "owls.tsv")
    """
    format = format or SUFFIXES.get(suffix_of(path))
    if format is None:
        raise SeqbpError(f"cannot tell a format from the name {path}; pass one of {', '.join(OUTPUT_FORMATS)}")
    check_writable(path)
    corpus = as_corpus(corpus)
    if not columns and corpus and format in ("jsonl", "csv", "tsv"):
        columns = [name for name in corpus[0].confidence or () if name != corpus.column]
    text = corpus_text(corpus, format, columns, f" to {path}")
    if has_contents(path):
        check_replaces(path, text, format, Options().like(corpus))
    with text_output(path) as file:
        file.write(text)


def corpus_text(corpus: Corpus, format: str, columns: Sequence[str] = (), where: str = "") -> str:
    output, texts, number = Output(format, corpus.column, _shared_schema(corpus, format)), [], 0
    try:
        for start in range(0, len(corpus), _RUN):
            run, tags = list.__getitem__(corpus, slice(start, start + _RUN)), list[Any]()
            for number, sentence in enumerate(run, start + 1):  # noqa: B007 (an error names it)
                sentence.check_lengths()
                check_token_lengths(sentence)
                if lacking := [name for name in columns if name not in sentence.columns]:
                    raise unknown_name("column", lacking[0], sentence.columns)
                tags += sentence.tags or [None] * len(sentence)
            further = {name: [value for each in run for value in each.columns[name]] for name in columns}
            number, entries = 0, [Entry(sentence, "tokens") for sentence in run]
            for text in output.render_all(entries, tags, Extras(columns=further or None)):
                text.encode()
                texts.append(text)
    except (SeqbpError, UnicodeEncodeError) as error:
        cause = str(error).replace("`to=", "`format=")
        raise SeqbpError(f"cannot write sentence {number or output.count}{where}: {cause}") from None
    return "".join(texts)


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
