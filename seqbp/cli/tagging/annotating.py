"""Annotating the entries of a file with a pipeline, as CoNLL-U, a table or JSON Lines."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from seqbp._support.printing import printable
from seqbp.cli.tagging.rendering import Renderer
from seqbp.cli.tagging.request import PLACE_COLUMNS, Request
from seqbp.corpus.formats.conllu import may_have_confidences, without_confidences
from seqbp.corpus.formats.conllu_writing import misc_cells
from seqbp.corpus.formats.table.writing import csv_cell, tsv_cell
from seqbp.corpus.streams.entries import Entry, Extras
from seqbp.corpus.streams.lists import to_json
from seqbp.features.batch import Batch
from seqbp.tagging.pipeline import Pipeline, fill_columns

_NO_OFFSETS: list[Any] = [("", "")]

Chances = Mapping[str, Sequence[float]]


class Annotator(Renderer):
    def __init__(self, model: Pipeline, request: Request) -> None:
        super().__init__(model, request)
        self.is_serial = request.to != "conllu"  # the others number the sentences of each document
        self._document, self._index, self._count = "", 0, 0

    def with_header(self, texts: Iterator[str]) -> Iterator[str]:
        """A table has its header even if there is no word, but not before an error in opening the input."""
        names = [*PLACE_COLUMNS, *self.model.columns]
        names += [f"{name}_confidence" for name in self.model.columns if self.request.confidence]
        separator = {"csv": ",", "tsv": "\t"}.get(str(self.request.to))
        yield (separator.join(names) + "\n" if separator else "") + next(texts, "")
        yield from texts

    def _render_entries(self, entries: list[Entry]) -> Iterator[str]:
        batch, wanted = Batch([entry.sentence for entry in entries], self._count + 1), self.request.confidence
        confidence = fill_columns(self.model, batch, wanted)
        chances = {name: confidence[name].tolist() for name in self.model.columns if wanted}
        columns = {name: batch.columns[name] for name in self.model.columns}
        places = list(map(self._place, entries))
        self._count += len(entries)
        if self.request.to == "conllu":
            return self._conllu(entries, places, columns, chances)
        if self.request.to == "jsonl":
            return _objects(batch, places, columns, chances)
        return _rows(batch, places, columns, chances, self.request.to == "csv")

    def _place(self, entry: Entry) -> tuple[str, int]:
        """Its document's name, and its index there."""
        source = entry.sentence.source
        document = f"{entry.file_name}:{source.lines[0]}" if self.request.lines and source else entry.file_name
        is_new = entry.opens_file or (self.request.lines and document != self._document)
        self._document, self._index = document, 0 if is_new else self._index + 1
        return document, self._index

    def _conllu(
        self, entries: list[Entry], places: list[tuple[str, int]], columns: dict[str, list[str]], chances: Chances
    ) -> Iterator[str]:
        for entry, (document, index) in zip(entries, places):
            if index == 0 and entry.format != "conllu" and (self.request.files or self.request.lines):
                vars(entry.sentence)["comments"] = [f"# newdoc id = {printable(document)}", *entry.sentence.comments]
        if chances or any(entry.format == "conllu" and may_have_confidences(entry.sentence) for entry in entries):
            misc = without_confidences([cell for entry in entries for cell in misc_cells(entry.sentence)], columns)
            items = ([f"Confidence{name.title()}={p:.4f}" for p in each] for name, each in chances.items())
            columns["misc"] = ["|".join(row).removeprefix("_|") for row in zip(misc, *items)]
        return self.writer.render_all(entries, None, Extras(columns=columns))


def _objects(
    batch: Batch, places: list[tuple[str, int]], columns: Mapping[str, list[str]], chances: Chances
) -> Iterator[str]:
    for sentence, (document, index), start, stop in zip(batch.sentences, places, batch.ends, batch.ends[1:]):
        known = {"text": sentence.text, "tokens": sentence.words, "offsets": sentence.offsets}
        fields: dict[str, Any] = {"doc": document, "sentence": index} | {key: own for key, own in known.items() if own}
        fields |= {name: values[start:stop] for name, values in columns.items()}
        fields |= {f"{name}_confidence": values[start:stop] for name, values in chances.items()}
        yield to_json(fields) + "\n"


def _rows(
    batch: Batch, places: list[tuple[str, int]], columns: Mapping[str, list[str]], chances: Chances, is_csv: bool
) -> Iterator[str]:
    separator, cell = (",", csv_cell) if is_csv else ("\t", tsv_cell)
    sentences = zip(batch.sentences, places)
    leads = chain.from_iterable([f"{cell(name)}{separator}{index}"] * len(each) for each, (name, index) in sentences)
    offsets: Any = chain.from_iterable(each.offsets or _NO_OFFSETS * len(each) for each in batch.sentences)
    table = [leads, map(cell, batch.words), (f"{start}{separator}{end}" for start, end in offsets)]
    table += [map(cell, values) for values in columns.values()]
    table += [map("{:.4f}".format, values) for values in chances.values()]
    yield "\n".join(map(separator.join, zip(*table))) + "\n"
