"""Annotating the entries of a file with a pipeline, as CoNLL-U."""

import re
from collections.abc import Iterator

from seqbp.cli.tagging.rendering import Renderer
from seqbp.corpus.streams.entries import Entry, Extras
from seqbp.features.batch import Batch
from seqbp.tagging.pipeline import fill_columns

_OLD_CONFIDENCE = re.compile(r"Confidence(Upos|Xpos|Feats|Lemma)=")


class Annotator(Renderer):
    def _render_entries(self, entries: list[Entry]) -> Iterator[str]:
        batch = Batch([entry.sentence for entry in entries], self.writer.count + 1)
        confidence = fill_columns(self.model, batch, self.request.confidence)
        columns = {name: batch.columns[name] for name in self.model.columns}
        if self.request.confidence:
            items = ([f"Confidence{name.title()}={p:.4f}" for p in each.tolist()] for name, each in confidence.items())
            old = (cell for each in batch.sentences for cell in each.columns.get("misc") or ["_"] * len(each))
            columns["misc"] = list(map(_with_items, old, zip(*items)))
        return self.writer.render_all(entries, None, Extras(columns=columns))


def _with_items(misc: str, items: tuple[str, ...]) -> str:
    kept = (each for each in misc.split("|") if each not in ("_", "") and not _OLD_CONFIDENCE.match(each))
    return "|".join([*kept, *items])
