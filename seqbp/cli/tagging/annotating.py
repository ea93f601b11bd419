"""Annotating the entries of a file with a pipeline, as CoNLL-U, a table or JSON Lines."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import chain
from typing import Any

from seqbp.cli import common
from seqbp.cli.tagging.documents import DOCUMENTS
from seqbp.cli.tagging.overwriting import checked_annotation
from seqbp.cli.tagging.parts import Part
from seqbp.cli.tagging.rendering import Renderer
from seqbp.cli.tagging.request import Request
from seqbp.cli.tagging.worker_processes import render_parts
from seqbp.corpus.document import opening_document
from seqbp.corpus.formats.conllu import may_have_confidences, without_confidences
from seqbp.corpus.formats.conllu_writing import misc_cells, with_items, with_offsets
from seqbp.corpus.formats.table.writing import csv_cell, tsv_cell
from seqbp.corpus.sentence import Entity
from seqbp.corpus.streams.entries import Entry, Extras
from seqbp.corpus.streams.lists import to_json
from seqbp.corpus.treebank import COLUMNS
from seqbp.features.batch import Batch
from seqbp.tagging.chunks import PIPELINE_TOKENS
from seqbp.tagging.pipeline import Pipeline
from seqbp.tagging.stages import fill_columns
from seqbp.tagging.tables import ENTITY_COLUMNS, PLACE_COLUMNS

_NO_OFFSETS: list[Any] = [("", "")]

Chances = Mapping[str, Sequence[float]]
Places = list[tuple[Any, int]]  # each sentence's document, and its number there


def write_annotation(nlp: Pipeline, request: Request, parts: Iterable[Part]) -> None:
    annotator = Annotator(nlp, request)
    with closing(render_parts(annotator, parts, request.workers)) as texts:
        common.write_output(checked_annotation(annotator.with_header(texts), request, nlp), request.output, None)


class Annotator(Renderer):
    batch_tokens = PIPELINE_TOKENS

    def __init__(self, model: Pipeline, request: Request) -> None:
        super().__init__(model, request)
        self._index, self._count = 0, 0

    def can_share(self, part: Part) -> bool:
        """Only CoNLL-U does not number the sentences of a document that comes in several parts."""
        return part.is_portable and not part.opens_file and (self.request.to == "conllu" or part.format == DOCUMENTS)

    def with_header(self, texts: Iterator[str]) -> Iterator[str]:
        """A table has its header even if there is no word, but not before an error in opening the input."""
        names = [*PLACE_COLUMNS, *self.model.columns]
        names += [f"{name}_confidence" for name in self.model.columns if self.request.confidence]
        separator = {"csv": ",", "tsv": "\t"}.get(str(self.request.to))
        header = separator.join(ENTITY_COLUMNS if self.request.entities else names) + "\n" if separator else ""
        yield header + next(texts, "")
        yield from texts

    def _render_entries(self, entries: list[Entry]) -> Iterator[str]:
        batch, wanted = Batch([entry.sentence for entry in entries], self._count + 1), self.request.confidence
        confidence, entities = fill_columns(self.model, batch, wanted)
        chances = {name: confidence[name].tolist() for name in self.model.columns if wanted}
        columns = {name: batch.columns[name] for name in self.model.columns}
        places = list(map(self._place, entries))
        self._count += len(entries)
        if self.request.entities:
            return _entity_rows(places, entities, str(self.request.to))
        if self.request.to == "conllu":
            return self._conllu(entries, places, columns, chances)
        if self.request.to == "jsonl":
            return _objects(batch, places, columns, chances, entities)
        return _rows(batch, places, columns, chances, self.request.to == "csv")

    def _place(self, entry: Entry) -> tuple[Any, int]:
        self._index = 0 if entry.opens_file else self._index + 1
        return entry.place or (entry.file_name, self._index)

    def _conllu(
        self, entries: list[Entry], places: Places, columns: dict[str, list[str]], chances: Chances
    ) -> Iterator[str]:
        is_named, added = self.request.files or self.request.lines, [name for name in columns if name not in COLUMNS]
        for entry, (document, index) in zip(entries, places):
            if entry.format != "conllu":
                sentence = with_offsets(entry.sentence)
                entry.sentence = opening_document(sentence, document) if index == 0 and is_named else sentence
        if chances or added or any(each.format == "conllu" and may_have_confidences(each.sentence) for each in entries):
            misc = without_confidences([cell for entry in entries for cell in misc_cells(entry.sentence)], columns)
            for name in added:
                misc = with_items(misc, name, columns.pop(name), entries[0].sentence)
            items = ([f"Confidence{name.title()}={p:.4f}" for p in each] for name, each in chances.items())
            columns["misc"] = ["|".join(row).removeprefix("_|") for row in zip(misc, *items)]
        return self.writer.render_all(entries, None, Extras(columns=columns))


def _objects(
    batch: Batch, places: Places, columns: Mapping[str, list[str]], chances: Chances, entities: list[list[Entity]]
) -> Iterator[str]:
    for at, (sentence, (document, index)) in enumerate(zip(batch.sentences, places)):
        known = {"text": sentence.text, "tokens": sentence.words, "offsets": sentence.offsets}
        fields: dict[str, Any] = {"doc": document, "sentence": index} | {key: own for key, own in known.items() if own}
        tokens = slice(*batch.ends[at : at + 2])
        fields |= {name: values[tokens] for name, values in columns.items()}
        fields |= {f"{name}_confidence": values[tokens] for name, values in chances.items()}
        fields |= {"entities": list(map(_entity_fields, entities[at]))} if entities else {}
        yield to_json(fields) + "\n"


def _entity_fields(entity: Entity) -> dict[str, Any]:
    return {name: getattr(entity, name) for name in ENTITY_COLUMNS[2:]}


def _entity_rows(places: Places, entities: list[list[Entity]], format: str) -> Iterator[str]:
    separator, cell = (",", csv_cell) if format == "csv" else ("\t", tsv_cell)
    for (document, index), own in zip(places, entities):
        for entity in own:
            fields = {"doc": document, "sentence": index} | _entity_fields(entity)
            if format == "jsonl":
                yield to_json(fields) + "\n"
            else:
                values = (fields | {"probability": f"{entity.probability:.4f}"}).values()
                yield separator.join(cell("" if each is None else str(each)) for each in values) + "\n"


def _rows(
    batch: Batch, places: Places, columns: Mapping[str, list[str]], chances: Chances, is_csv: bool
) -> Iterator[str]:
    separator, cell = (",", csv_cell) if is_csv else ("\t", tsv_cell)
    sentences = zip(batch.sentences, places)
    leads = chain.from_iterable(
        [f"{cell(str(name))}{separator}{index}"] * len(each) for each, (name, index) in sentences
    )
    offsets: Any = chain.from_iterable(each.offsets or _NO_OFFSETS * len(each) for each in batch.sentences)
    table = [leads, map(cell, batch.words), (f"{start}{separator}{end}" for start, end in offsets)]
    table += [map(cell, values) for values in columns.values()]
    table += [map("{:.4f}".format, values) for values in chances.values()]
    yield "\n".join(map(separator.join, zip(*table))) + "\n"
