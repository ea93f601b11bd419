"""The exact probabilities of spans, boundaries included."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from seqbp._jit.rows import Ragged
from seqbp._support.arrays import Array, bounds_of
from seqbp._support.collector import collector_paused
from seqbp.corpus.spans import Scheme
from seqbp.engine import passes
from seqbp.engine.constrained import SpanSearch, constrained_pass
from seqbp.engine.potentials import Potentials
from seqbp.errors import TooLargeError

MAX_SPANS = 2**20  # in one answer, beyond one for each start and label


class LikelySpan(NamedTuple):
    """The words from `start` to `stop - 1`, and the probability that exactly those are a span with this `label`."""

    start: int
    stop: int
    label: str
    probability: float


class SpanEvents:
    """In a well-formed sequence, a span is a longest run of tags that each continue the one before.

    Its probability comes from constrained forward-backward (Culotta and McCallum, 2004).
    """

    def __init__(self, scheme: Scheme, tags: Sequence[str]) -> None:
        self.scheme, self.tags = scheme, tuple(tags)
        label_of = [scheme.label_of(tag) for tag in tags]
        self.labels = sorted({label for label in label_of if label is not None})
        self._members = np.array(self.labels, object)[:, None] == np.array(label_of, object)
        self._continues = np.array([[scheme.continues(tag, following) for following in tags] for tag in tags], bool)

    def scored(self, posterior: Potentials, spans: Sequence[Sequence[tuple[int, int, str]]]) -> list[list[LikelySpan]]:
        """The given (start, stop, label) of each sequence, which are in order, with their probabilities."""
        places = [
            (first + start, first + stop, self.labels.index(label))
            for first, own in zip(posterior.forest.bounds, spans)
            for start, stop, label in own
        ]
        starts, stops, labels = np.reshape(places, (-1, 3)).T
        which, _, found = self._search(posterior, starts, stops, labels, 0.0)
        probabilities = iter(np.bincount(which, found, len(places)).astype(float).tolist())
        return [[LikelySpan(*span, next(probabilities)) for span in own] for own in spans]

    def of(self, posterior: Potentials, states: Array) -> list[list[LikelySpan]]:
        """The spans of each sequence's `states`, which are well-formed, with their probabilities."""
        bounds, is_inside = posterior.forest.bounds, self._members.any(axis=0)[states]
        goes_on = np.append(self._continues[np.roll(states, 1), states], False)
        goes_on[bounds] = False
        starts, stops = np.flatnonzero(is_inside & ~goes_on[:-1]), np.flatnonzero(is_inside & ~goes_on[1:]) + 1
        labels = self._members[:, states[starts]].argmax(axis=0) if len(starts) else starts
        which, _, found = self._search(posterior, starts, stops, labels, 0.0)
        return self._by_sequence(bounds, starts, stops, labels, np.bincount(which, found, len(starts)).clip(0, 1))

    def likely(self, posterior: Potentials, marginals: Array, threshold: float) -> list[list[LikelySpan]]:
        """For each sequence, all the spans that reach `threshold`, in order."""
        # No span is likelier than its first token's label. A bound that is met exactly must survive rounding.
        starts, labels = np.nonzero(marginals @ self._members.T >= threshold * (1 - 1e-9))
        which, stops, probabilities = self._search(posterior, starts, np.zeros_like(starts), labels, threshold)
        order = np.lexsort((labels[which], stops, starts[which]))
        found = (each[order] for each in (starts[which], stops, labels[which], probabilities))
        return self._by_sequence(posterior.forest.bounds, *found)

    def _by_sequence(
        self, bounds: Array, starts: Array, stops: Array, labels: Array, probabilities: Array
    ) -> list[list[LikelySpan]]:
        firsts = bounds[bounds.searchsorted(starts, "right") - 1]
        columns = starts - firsts, stops - firsts, np.array(self.labels, object)[labels], probabilities
        with collector_paused():
            spans = list(map(LikelySpan, *(column.tolist() for column in columns)))
            return [spans[first:last] for first, last in pairwise(starts.searchsorted(bounds).tolist())]

    def _search(
        self, posterior: Potentials, starts: Array, stops: Array, labels: Array, threshold: float
    ) -> tuple[Array, Array, Array]:
        members = Ragged(np.flatnonzero(self._members) % len(self._continues), bounds_of(self._members.sum(axis=1)))
        room = len(starts) + (MAX_SPANS if threshold else 1)  # pages cost nothing until they are used
        found, filled = np.empty((room, 3)), np.zeros(1, np.int64)
        starts, stops, labels = np.array([starts, stops, labels], np.int64)
        wanted = SpanSearch(starts, stops, labels, threshold, members, self._continues, found, filled)
        passes.sum_product(constrained_pass, posterior.edges, posterior.forest, wanted, passes.NO_COUNTS)
        if filled[0] == len(found):
            raise TooLargeError(f"over {MAX_SPANS:,} spans reach a probability of {threshold:g}; raise the threshold")
        which, stops, probabilities = found[: filled[0]].T
        return which.astype(np.int64), stops.astype(np.int64), probabilities
