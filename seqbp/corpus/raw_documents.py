"""Raw texts with their ids: from the rows of a table, the lines of a file, whole files, or Python's containers."""

import io
import os
import reprlib
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, NamedTuple

from seqbp._support.files import FilePath, suffix_of
from seqbp.corpus.formats.detection import SUFFIXES
from seqbp.corpus.formats.jsonl import LONE_SURROGATE
from seqbp.corpus.formats.rows import Row, csv_rows, json_rows, parquet_rows
from seqbp.corpus.streams.columns import Columns, find_column
from seqbp.corpus.streams.options import Column, Options
from seqbp.corpus.streams.sources import TextFile, list_files, open_text
from seqbp.corpus.values import is_missing
from seqbp.errors import SeqbpError, unknown_name

ROW_FORMATS = ("csv", "tsv", "jsonl", "parquet")
_SAMPLED_OBJECTS = 100


class RawDocument(NamedTuple):
    """A `text` that is still to be annotated, and its `id`."""

    id: Any
    text: str


Texts = Iterable[str | RawDocument | None] | Mapping[Any, str | None]  # or a pandas Series
OnError = Callable[[SeqbpError], object]


def stop(error: SeqbpError) -> None:
    raise error from None


def read_documents(
    source: FilePath | Iterable[FilePath],
    text_column: Column = None,
    id_column: Column = None,
    *,
    lines: bool = False,
    format: str | None = None,
    encoding: str | None = None,
    on_error: OnError = stop,
) -> Iterator[RawDocument]:
    """Read raw documents lazily, for a pipeline's `pipe`, `table` or `entity_table`.

    Args:
        source: A file, a folder, or several. A CSV, TSV, JSON Lines or Parquet file has a document in each row, and
            any other file is one document.
        text_column: The column of the texts, by name or by number from 1. The default is `text`.
        id_column: The column of the ids. Without it, an id is the file's name and the row's number from 1.
        lines: Whether each line of a text file is a document.
        format: "text", "csv", "tsv", "jsonl" or "parquet". By default the suffix tells.
        encoding: The default is UTF-8.
        on_error: Called with the error of each bad row or file, after which reading goes on. The default raises it.

    Yields:
        (id, text) for each document. A missing text is "".

    Raises:
        SeqbpError: A file cannot be read or lacks a column, a text is not a string, or an id is missing or repeated.

    >>> next(read_documents("corpora/reviews.csv", "review", "id")).id
    'r1'
    """
    if format not in (None, "text", *ROW_FORMATS):
        raise unknown_name("format", format, ["text", *ROW_FORMATS])
    reader = DocumentReader(text_column, id_column, lines, on_error)
    sources = [source] if isinstance(source, str | os.PathLike) else source
    for path in (path for each in sources for path in list_files(each, with_notice=True)):
        try:
            if (own := format or row_format(path) or "text") == "parquet":
                yield from reader.parquet(path, path)
            else:
                with open_text(path, Options(encoding=encoding)) as file:
                    yield from reader.read(file, own)
        except SeqbpError as error:
            on_error(error)


def row_format(path: str) -> str | None:
    """The format of a file whose suffix says that it has rows."""
    named = "parquet" if suffix_of(path) in (".parquet", ".pq") else SUFFIXES.get(suffix_of(path))
    return named if named in ROW_FORMATS else None


def as_python_reads(file: TextFile) -> Iterator[str]:
    """The text in parts, with each line ending as one character, so that offsets slice what `open` reads."""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    yield from (newlines.decode(chunk.raw()) for chunk in file.chunks(whole_lines=False, whole_words=False))
    yield newlines.decode("", final=True)


@dataclass
class DocumentReader:
    """The options of `read_documents`, and the ids so far: those of a column are distinct over all the files."""

    text_column: Column = None
    id_column: Column = None
    lines: bool = False
    on_error: OnError = stop
    _seen: set[str] = field(default_factory=set)

    def read(self, file: TextFile, format: str) -> Iterator[RawDocument]:
        self.check_options(file.name, format)
        if format != "text":
            rows = (
                _with_header(file.name, json_rows(file))
                if format == "jsonl"
                else csv_rows(file, self.text_column or "text")
            )
            return self._from_rows(file.name, rows)
        if self.lines:
            lines = (line for chunk in file.chunks() for line in chunk.lines())
            return (RawDocument(f"{file.name}:{number}", text) for number, text, _ in lines)
        return iter([RawDocument(file.name, "".join(as_python_reads(file)))])

    def parquet(self, path: str, name: str) -> Iterator[RawDocument]:
        self.check_options(name, "parquet")
        return self._from_rows(name, parquet_rows(path, name, self._keys))

    def check_options(self, name: str, format: str) -> None:
        if self.lines and format != "text":
            raise SeqbpError(f"{name}: `lines=True` is for raw text, and this is {format}")
        if (self.text_column or self.id_column) and format not in ROW_FORMATS:
            raise SeqbpError(f"{name} is read as {format}, which has no columns; if it has, name its `format=`")

    def _keys(self, header: Row) -> list[str]:
        """The name of the text column, and of any id column."""
        sample = {name: [] if value == "" else [value] for name, value in header.values.items()}
        columns = Columns(header.place, sample, Options())
        if self.text_column is not None:
            text = columns.require(self.text_column)
        elif (found := find_column(columns.names, "text")) is not None:
            text = found
        else:
            raise columns.refusal(
                "there is no column 'text'; name the one that holds the documents with `text_column=`. "
                "For raw text give `format='text'`, and to tag a table of words use `seqbp tag`"
            )
        places = [text] if self.id_column is None else [text, columns.require(self.id_column)]
        return [columns.names[place] for place in places]

    def _from_rows(self, name: str, rows: Iterator[Any]) -> Iterator[RawDocument]:
        keys = next(map(self._keys, rows), [])
        for number, row in enumerate(rows, 1):
            if isinstance(row, SeqbpError):
                self.on_error(row)
                continue
            if keys[1:] and not any(str(value).strip() for value in row.values.values()):  # it was only formatted
                continue
            try:
                own = self._new_id(row.values.get(keys[1]), keys[1]) if keys[1:] else f"{name}:{number}"
                document = RawDocument(own, _checked_text(own, row.values.get(keys[0])))
            except SeqbpError as error:
                self.on_error(SeqbpError(f"{row.place}: {error}"))
            else:
                yield document

    def _new_id(self, value: Any, column: str) -> str | int:
        if is_missing(value) or not str(value).strip():
            raise SeqbpError(f"the row has no id in column {column}")
        own = value if type(value) is int else str(value)
        if LONE_SURROGATE.search(str(own)):
            raise SeqbpError(f"the id {own!r:.60} has half of a surrogate pair, which is not a character")
        if str(own) in self._seen:
            raise SeqbpError(f"an earlier document has the id {own!r:.60} too; without `id_column=`, rows are numbered")
        self._seen.add(str(own))
        return own


def _with_header(name: str, rows: Iterator[Row | SeqbpError]) -> Iterator[Row | SeqbpError]:
    """JSON objects may leave keys out, so their header is all the keys of the first ones."""
    first = list(islice(rows, _SAMPLED_OBJECTS))
    if objects := [row.values for row in first if isinstance(row, Row)]:
        yield from chain([Row(name, {key: value for each in objects for key, value in each.items()})], first, rows)
    elif isinstance(error := next(iter(first), None), SeqbpError):
        raise error


def _checked_text(own: Hashable, text: Any) -> str:
    if isinstance(text, str):
        if not text.isascii() and LONE_SURROGATE.search(text):
            raise SeqbpError(f"document {own!r:.60} has half of a surrogate pair, which is not a character")
        return text
    if not is_missing(text):
        raise SeqbpError(f"document {own!r:.60} is not a string: {reprlib.repr(text)}")
    return ""


def as_documents(texts: Texts, on_error: OnError = stop, distinct: bool = False) -> Iterator[RawDocument]:
    """The argument is checked at once, and read lazily. A text's id is its key or index, or else its place from 0."""
    if hasattr(texts, "columns") or hasattr(texts, "column_names"):
        raise SeqbpError(f'expected texts, not a whole {type(texts).__name__}; give one column, as in frame["text"]')
    if isinstance(texts, str | bytes | os.PathLike) or not isinstance(texts, Iterable):
        raise SeqbpError(
            f"expected a list of texts, not {reprlib.repr(texts)}; put one text in a list, or call the pipeline "
            "itself, and read files with seqbp.read_documents"
        )
    return _documents(texts.items() if hasattr(texts, "items") else enumerate(texts), on_error, distinct)


def _documents(pairs: Iterable[tuple[Any, Any]], on_error: OnError, distinct: bool) -> Iterator[RawDocument]:
    seen: set[Any] = set()
    for own, text in pairs:
        own, text = text if isinstance(text, RawDocument) else (own, text)
        try:
            if distinct and (own in seen or seen.add(own)):  # type: ignore[func-returns-value]
                raise SeqbpError(
                    f"two documents have the id {own!r:.60}, so their rows could not be told apart; "
                    "for a Series, reset_index(drop=True) numbers them afresh"
                )
            document = RawDocument(own, _checked_text(own, text))
        except SeqbpError as error:
            on_error(error)
        else:
            yield document
