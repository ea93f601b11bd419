"""The input of `seqbp annotate` in parts. Short documents are batched together, from however many files they come."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any

from seqbp.cli.tagging.parts import Part, divide
from seqbp.cli.tagging.request import INPUTS, Request
from seqbp.corpus.formats import prose, read_file
from seqbp.corpus.formats.detection import SUFFIXES, is_conllu
from seqbp.corpus.nltk_corpora import is_nltk_source
from seqbp.corpus.raw_documents import ROW_FORMATS, DocumentReader, OnError, RawDocument, as_python_reads, row_format
from seqbp.corpus.reading import open_files
from seqbp.corpus.sentence import Source
from seqbp.corpus.streams.entries import Entry, RawPiece
from seqbp.corpus.streams.options import Options, TextCutter
from seqbp.corpus.streams.sources import TextFile, list_files, open_text
from seqbp.corpus.ud.sources import is_ud_source
from seqbp.errors import SeqbpError
from seqbp.tagging.chunks import document_chunks

DOCUMENTS = "documents"  # the format of a part that has whole ones


class Input:
    """A bad document goes to `on_error` and the others are still read, unless there is no good one."""

    def __init__(self, request: Request, options: Options, on_error: OnError) -> None:
        self._request, self._options, self._on_error = request, options, on_error
        self._reader = DocumentReader(request.text_column, request.id_column, request.lines, self._report)
        self._held: list[SeqbpError] | None = []  # the errors from before the first good document

    def parts(self, files: Iterable[tuple[str, str]] | None = None) -> Iterator[Part]:
        """`files` are the name and the path of each; by default, they are the request's."""
        for are_whole, run in groupby(self._items(files), lambda item: isinstance(item, RawDocument)):
            held, self._held = self._held or [], None
            for error in held:
                self._on_error(error)
            if are_whole:
                for at, documents in enumerate(document_chunks(run)):
                    yield Part(DOCUMENTS, [RawPiece(_entries, documents, self._options.splitting)], at == 0, True)
            else:
                yield from run
        if self._held:
            raise self._held[0]

    def _report(self, error: SeqbpError) -> None:
        if self._held is None:
            self._on_error(error)
        else:
            self._held.append(error)

    def _items(self, files: Iterable[tuple[str, str]] | None) -> Iterator[Any]:
        """Whole documents, and the parts of any other input."""
        if (text := self._request.text) is not None:
            yield from self._read(TextFile("--text", io.StringIO(text, newline=""), self._options), is_file=False)
            return
        sources = self._request.files or ("-",)
        for name, path in files or [
            (path, path) for source in sources for path in list_files(source, with_notice=True)
        ]:
            if is_ud_source(path) or is_nltk_source(path):
                yield from (part for each in open_files(path, self._options) for part in divide(*each))
                continue
            has_parts = False
            try:
                for item in self._of_file(name, path):
                    has_parts = isinstance(item, Part)
                    yield item
            except SeqbpError as error:
                if has_parts:  # half a document is no result
                    raise
                self._report(error)

    def _of_file(self, name: str, path: str) -> Iterator[Any]:
        if (self._options.format or row_format(path)) == "parquet":
            yield from self._reader.parquet(path, name)
            return
        with open_text(path, self._options) as file:
            file.name = file.name if name == path else name
            yield from self._read(file)

    def _read(self, file: TextFile, is_file: bool = True) -> Iterator[Any]:
        """Only a suffix, or the ten columns of CoNLL-U, make a file anything but text."""
        format = file.options.format or ("conllu" if is_conllu(file) else SUFFIXES.get(file.suffix, "text"))
        if format not in INPUTS:
            raise SeqbpError(
                f"{file.name}: its name suggests {format}, and annotate reads documents, CoNLL-U or lines of tokens. "
                "If it is raw text, give `format='text'`; to fill one column of a table of words, use `seqbp tag`"
            )
        self._reader.check_options(file.name, format)
        if format in ROW_FORMATS or self._request.lines or (format == "text" and is_file and file.is_short):
            return self._reader.read(file, format)
        file.options = replace(file.options, format=format)
        if format == "text" and is_file:
            return divide(file.has_mark, format, prose.read_text(file, format, as_python_reads(file)))
        return divide(file.has_mark, *read_file(file))


def _entries(documents: list[RawDocument], splitting: dict[str, bool], tokenizer: TextCutter) -> Iterator[Entry]:
    by_document = tokenizer.tokenize_many([each.text for each in documents], **splitting)
    for (document, _), sentences in zip(documents, by_document):
        source = Source(str(document))
        for index, sentence in enumerate(sentences):
            vars(sentence)["source"] = source
            yield Entry(sentence, "text", place=(document, index))
