"""Annotating the entries of a file with a pipeline, as CoNLL-U, a table or JSON Lines."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from seqbp._support.printing import printable
from seqbp.cli.tagging.rendering import Renderer
from seqbp.cli.tagging.request import Request
from seqbp.corpus.formats.conllu_writing import misc_cells
from seqbp.corpus.formats.table.writing import csv_cell, tsv_cell
from seqbp.corpus.streams.entries import Entry, Extras
from seqbp.corpus.streams.lists import to_json
from seqbp.features.batch import Batch
from seqbp.tagging.pipeline import Pipeline, fill_columns

PLACE_COLUMNS = ("doc", "sentence", "word", "start", "end")
_NO_OFFSETS: list[Any] = [("", "")]
_OLD_CONFIDENCE = re.compile(r"Confidence(Upos|Xpos|Feats|Lemma)=")

Chances = Mapping[str, Sequence[float]]


class Annotator(Renderer):
    def __init__(self, model: Pipeline, request: Request) -> None:
        super().__init__(model, request)
        self.is_serial = request.to != "conllu"  # the others number the sentences of each document
        self._document, self._index, self._count = "", 0, 0

    def _render_entries(self, entries: list[Entry]) -> Iterator[str]:
        batch, wanted = Batch([entry.sentence for entry in entries], self._count + 1), self.request.confidence
        confidence = fill_columns(self.model, batch, wanted)
        chances = {name: confidence[name].tolist() for name in self.model.columns if wanted}
        columns = {name: batch.columns[name] for name in self.model.columns}
        places, is_first = list(map(self._place, entries)), not self._count
        self._count += len(entries)
        if self.request.to == "conllu":
            return self._conllu(entries, places, columns, chances)
        if self.request.to == "jsonl":
            return _objects(batch, places, columns, chances)
        return _rows(batch, places, columns, chances, self.request.to == "csv", is_first)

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
        if chances:
            items = ([f"Confidence{name.title()}={p:.4f}" for p in each] for name, each in chances.items())
            old = chain.from_iterable(misc_cells(entry.sentence) for entry in entries)
            columns["misc"] = list(map(_with_items, old, zip(*items)))
        return self.writer.render_all(entries, None, Extras(columns=columns))


def _with_items(misc: str, items: tuple[str, ...]) -> str:
    kept = (each for each in misc.split("|") if each not in ("_", "") and not _OLD_CONFIDENCE.match(each))
    return "|".join([*kept, *items])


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
    batch: Batch,
    places: list[tuple[str, int]],
    columns: Mapping[str, list[str]],
    chances: Chances,
    is_csv: bool,
    with_header: bool,
) -> Iterator[str]:
    separator, cell = (",", csv_cell) if is_csv else ("\t", tsv_cell)
    if with_header:
        yield separator.join([*PLACE_COLUMNS, *columns, *(f"{name}_confidence" for name in chances)]) + "\n"
    sentences = zip(batch.sentences, places)
    leads = chain.from_iterable([f"{cell(name)}{separator}{index}"] * len(each) for each, (name, index) in sentences)
    offsets: Any = chain.from_iterable(each.offsets or _NO_OFFSETS * len(each) for each in batch.sentences)
    table = [leads, map(cell, batch.words), (f"{start}{separator}{end}" for start, end in offsets)]
    table += [map(cell, values) for values in columns.values()]
    table += [map("{:.4f}".format, values) for values in chances.values()]
    yield "\n".join(map(separator.join, zip(*table))) + "\n"
