"""Matching predicted spans to gold ones as conlleval does: a span is right if its label and both its ends are."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seqbp._support.arrays import Array
from seqbp.corpus.spans import OUTSIDE, Scheme, Span, reader_for


class Spans(NamedTuple):
    """Each span's sentence and label, in no set order."""

    sentences: Array
    labels: list[str]


class SpanMatch(NamedTuple):
    right: Spans
    found: Spans
    gold: Spans


def match_spans(
    gold: Array, predicted: Array, tags: Sequence[str], bounds: Array, left_out: Array, scheme: Scheme | None
) -> SpanMatch:
    """`gold` and `predicted` hold a number in `tags` for each token. The tokens `left_out` are in no span."""
    # All the sentences are read as one sequence, with an outside tag before each.
    names, starts = np.array([*tags, OUTSIDE], object), bounds + np.arange(len(bounds))
    reader = scheme if scheme and scheme.name == "io" else reader_for(tags)

    def read(numbers: Array) -> set[Span]:
        return set(reader.read(names[np.insert(np.where(left_out, len(tags), numbers), bounds, len(tags))].tolist()))

    def located(spans: set[Span]) -> Spans:
        return Spans(np.searchsorted(starts, [span.start for span in spans]) - 1, [span.label for span in spans])

    wanted, found = read(gold), read(predicted)
    return SpanMatch(located(wanted & found), located(found), located(wanted))
