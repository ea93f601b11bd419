"""Documents as a table of words or of entities. It is built a column at a time, with no object for a row."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from seqbp._support.arrays import Array, ranges
from seqbp._support.collector import collector_paused
from seqbp._support.extras import needs_extra
from seqbp.corpus.raw_documents import RawDocument
from seqbp.features.batch import Batch
from seqbp.models.segmentation.tokenizer import Tokenizer
from seqbp.tagging.chunks import PIPELINE_TOKENS, chunks
from seqbp.tagging.stages import Stages, fill_columns

PLACE_COLUMNS = ("doc", "sentence", "word", "start", "end")
ENTITY_COLUMNS = ("doc", "sentence", "text", "start", "end", "label", "probability", "column")
_NUMBERS = {"sentence": np.int64, "start": np.int64, "end": np.int64, "probability": np.float64}

Columns = dict[str, Any]  # arrays or lists, of one length


class Tabulator(NamedTuple):
    """What makes the rows of some documents. It can be sent to another process."""

    nlp: Stages
    tokenizer: Tokenizer
    multiwords: bool
    of_entities: bool

    def names(self) -> dict[str, Any]:
        """Each column after `doc`, and its type."""
        if self.of_entities:
            return {name: _NUMBERS.get(name, str) for name in ENTITY_COLUMNS[1:]}
        names = {name: _NUMBERS.get(name, str) for name in PLACE_COLUMNS[1:]} | dict.fromkeys(self.nlp.columns, str)
        return names | {f"{name}_confidence": np.float64 for name in self.nlp.columns}

    @collector_paused()
    def parts(self, documents: Sequence[RawDocument]) -> list[Columns]:
        by_document = self.tokenizer.tokenize_many([each.text for each in documents], multiwords=self.multiwords)
        counts = np.fromiter(map(len, by_document), np.int64, len(documents))
        ids = np.fromiter((each.id for each in documents), object, len(documents)).repeat(counts)
        numbers, found = ranges(np.zeros_like(counts), counts), []
        for chunk in chunks(list(chain.from_iterable(by_document)), tokens=PIPELINE_TOKENS):
            sizes, columns = (_entities if self.of_entities else _words)(self.nlp, Batch(chunk.sentences))
            own = slice(chunk.first - 1, chunk.first - 1 + len(sizes))
            found.append({"doc": ids[own].repeat(sizes), "sentence": numbers[own].repeat(sizes), **columns})
        return found

    def frame(self, parts: Iterable[list[Columns]]) -> Any:
        with needs_extra("pandas"):
            import pandas as pd

        found = list(chain.from_iterable(parts))
        columns = {"doc": pd.Series(_joined(found, "doc", object), dtype=object).infer_objects()}
        for name, kind in self.names().items():
            columns[name] = pd.Series(_joined(found, name, kind), dtype=kind)
        return pd.DataFrame(columns, copy=False)


def _words(nlp: Stages, batch: Batch) -> tuple[Array, Columns]:
    confidence = fill_columns(nlp, batch).confidence
    offsets: Any = chain.from_iterable(chain.from_iterable(each.offsets or () for each in batch.sentences))
    starts, ends = np.fromiter(offsets, np.int64, 2 * len(batch.words)).reshape(-1, 2).T
    columns = {"word": batch.words, "start": starts, "end": ends, **batch.columns}
    return np.diff(batch.bounds), columns | {f"{name}_confidence": each for name, each in confidence.items()}


def _entities(nlp: Stages, batch: Batch) -> tuple[Array, Columns]:
    entities = fill_columns(nlp, batch, with_confidence=False).entities
    flat = list(chain.from_iterable(entities))
    columns = {name: [getattr(each, name) for each in flat] for name in ENTITY_COLUMNS[2:]}
    return np.array(list(map(len, entities))), columns


def _joined(parts: list[Columns], name: str, kind: Any) -> Any:
    """Each part gives its column up, so that the table is in memory only once."""
    own = [part.pop(name) for part in parts]
    return list(chain.from_iterable(own)) if kind is str else np.concatenate([np.empty(0, kind), *own])
