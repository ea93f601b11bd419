"""Tagging the entries of a file, and turning each into its output text."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from seqbp._support.collector import collector_paused
from seqbp.cli.tagging.overwriting import check_copy, check_in_place
from seqbp.cli.tagging.parts import Part
from seqbp.cli.tagging.request import Request
from seqbp.corpus.streams.entries import Entry, Extras
from seqbp.corpus.writing import Output
from seqbp.errors import SeqbpError
from seqbp.features.batch import Batch
from seqbp.tagging.chunks import TOKENS, chunks
from seqbp.tagging.lattice import Lattice
from seqbp.tagging.posterior import BatchPosterior, format_tags
from seqbp.tagging.tagger import unwrap
from seqbp.tagging.tokenizers import required

SHOWN = 0.01  # the least probability that a table shows; JSON Lines has them all


class Renderer:
    """Makes one output from the parts of its inputs, which it is given in order."""

    batch_tokens = TOKENS

    def __init__(self, model: Any, request: Request) -> None:
        self.model, self.request = model, request
        self.writer = Output(request.to, request.column or getattr(model, "column", None))
        self.is_opening = False  # whether the current file's first sentence is still to come

    def can_share(self, part: Part) -> bool:
        """Whether another process could render the part, knowing nothing of those before it."""
        return part.is_portable and not part.opens_file and self.request.to != "csv"  # CSV numbers its sentences

    def render(self, part: Part) -> Iterator[str]:
        """The output for a part, as one text. If there is an error, what came before it is still given."""
        texts: list[str] = []
        try:
            with collector_paused():
                texts += chain.from_iterable(self._render_chunks(part))
        except SeqbpError:
            yield "".join(texts)
            raise
        yield "".join(texts)

    def _render_chunks(self, part: Part) -> Iterator[Iterable[str]]:
        self.is_opening |= part.opens_file
        for chunk in chunks(part.read(lambda: required(self.model.tokenizer)), tokens=self.batch_tokens):
            first = chunk.sentences[0]
            if isinstance(first, str):
                yield [self.writer.render_aside(first, part.format, part.opens_file)]
            else:
                first.opens_file, self.is_opening = self.is_opening, False
                yield self._render_entries(chunk.sentences)

    def _render_entries(self, entries: list[Entry]) -> Iterator[str]:
        sentences = [entry.sentence for entry in entries]
        first, request = entries[0], self.request
        if request.in_place:
            check_in_place(entries, self.model, request)
        elif first.opens_file and request.column is None and request.to in (None, first.format):
            check_copy(entries, self.model)
        allowed = [sentence.tags for sentence in sentences] if request.keep_tags else None
        lattice = Lattice(unwrap(self.model), Batch(sentences, self.writer.count + 1), allowed)
        return _render_batch(self.writer, entries, lattice, request)


def _render_batch(writer: Output, entries: list[Entry], lattice: Lattice, request: Request) -> Iterator[str]:
    states, split = lattice.states(request.decode), lattice.batch.split
    names = lattice.names(states)
    if not (request.marginals or request.confidence or request.nbest or request.spans or request.sets):
        yield from writer.render_all(entries, names)
        return
    tags, posterior = split(names), BatchPosterior(lattice)
    confidences = split(lattice.confidences(states).tolist())
    formats = {request.to or entry.format for entry in entries}
    fields = _fields(posterior, request) if "jsonl" in formats else {}
    likely = posterior.likely_tags(request.least or SHOWN) if request.marginals and formats != {"jsonl"} else []
    for index, entry in enumerate(entries):
        format = request.to or entry.format
        # CoNLL-U has room for one probability a word.
        confident = request.confidence or (request.marginals and format == "conllu")
        has_cells = request.marginals and format not in ("conllu", "jsonl")
        cells = list(map(format_tags, likely[index])) if has_cells else None
        own = {name: values[index] for name, values in fields.items()} if format == "jsonl" else None
        yield writer.render(entry, tags[index], Extras(confidences[index] if confident else None, cells, own))


def _fields(posterior: BatchPosterior, request: Request) -> dict[str, list[Any]]:
    """Each JSON field's value for every sentence."""
    fields: dict[str, list[Any]] = {}
    if request.marginals:
        fields["marginals"] = posterior.likely_tags(request.least or 0.0)
    if request.threshold is not None:
        fields["sets"] = [list(map(list, words)) for words in posterior.likely_tags(request.threshold)]
    if request.nbest:
        ranked = posterior.top_k(request.nbest)
        fields["nbest"] = [[{"tags": tags, "probability": p} for tags, p in paths] for paths in ranked]
    if request.spans:
        fields["spans"] = [[span._asdict() for span in spans] for spans in posterior.spans(request.spans)]
    return fields
