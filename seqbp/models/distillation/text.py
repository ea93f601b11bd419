"""Raw text with a teacher's labels, kept in a temporary file as blocks of sentences."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from seqbp._support.arrays import Array
from seqbp._support.spool import Spool
from seqbp.corpus.sentence import Sentence, trusted_sentence
from seqbp.features.batch import Batch
from seqbp.models.crf.template_learner import FOLDS

MOST_WORDS = 2**18  # of the raw text, in a student's lexicon
LONGEST_RUN = 16  # blocks that go to one fold together, as a document keeps repeating its rare words

# A block has values for its tokens under (one of these, a column's name).
BEST, SOFT, INPUT = "the teacher's best", "the teacher's marginals", "what the student reads"
FIRST = "whether it starts a sentence"


class TaughtText:
    """`tags` are the teacher's, by column. `fields` are those of a `Sentence` that the student reads besides words."""

    def __init__(self, tags: Mapping[str, tuple[str, ...]], fields: Sequence[str] = ()) -> None:
        self.tags, self.sizes, self._fields = tags, list[int](), ("words", *fields)
        self._spool, self._words = Spool(), Counter[str]()

    def close(self) -> None:
        self._spool.close()

    @property
    def tokens(self) -> int:
        return sum(self.sizes)

    @property
    def folds(self) -> Array:
        """Each block's. Runs take turns, so that every fold has some of each source."""
        return np.arange(len(self.sizes)) // np.clip(len(self.sizes) // FOLDS, 1, LONGEST_RUN) % FOLDS

    def add(self, batch: Batch, values: Mapping[Hashable, Any]) -> None:
        block = len(self.sizes)
        self.sizes.append(len(batch.words))
        self._spool[block] = [{name: getattr(each, name) for name in self._fields} for each in batch.sentences]
        for key, own in values.items():
            self.write(block, key, own)
        self._words.update(batch.words)
        if len(self._words) > 2 * MOST_WORDS:  # lossy counting (Manku and Motwani 2002)
            self._words = Counter(dict(self._words.most_common(MOST_WORDS)))

    def write(self, block: int, key: Hashable, values: Any) -> None:
        self._spool[block, key] = values

    def read(self, block: int, key: Hashable) -> Any:
        return self._spool[block, key]

    def sentences(self, block: int, inputs: Sequence[str]) -> Iterator[Sentence]:
        columns, stop = {name: self.read(block, (INPUT, name)) for name in inputs}, 0
        for fields in self._spool[block]:
            start, stop = stop, stop + len(fields["words"])
            yield trusted_sentence(**fields, columns={name: own[start:stop] for name, own in columns.items()})

    def tally(self, keys: Sequence[Hashable], most_words: int | None = None) -> Iterator[tuple[int, Counter[Any]]]:
        """Each fold, and how often it has each (word, *its values under `keys`). Only the commonest words count."""
        kept, folds = {word: word for word, _ in self._words.most_common(most_words or MOST_WORDS)}, self.folds
        for fold in np.unique(folds).tolist():
            counts = Counter[Any]()
            for block in np.flatnonzero(folds == fold).tolist():
                words = chain.from_iterable(fields["words"] for fields in self._spool[block])
                counts.update(zip(map(kept.get, words), *(self.read(block, key) for key in keys)))
            yield fold, Counter({row: count for row, count in counts.items() if row[0] is not None})
