"""The exact probabilities of spans, boundaries included."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seqbp._jit.rows import Ragged
from seqbp._support.arrays import Array, bounds_of
from seqbp.corpus.spans import Scheme
from seqbp.engine import passes
from seqbp.engine.constrained import SpanSearch, constrained_pass
from seqbp.engine.potentials import Potentials
from seqbp.errors import TooLargeError

MAX_SPANS = 2**20  # in one answer, beyond one for each start and label


class LikelySpan(NamedTuple):
    """Tokens `start` to `stop - 1`."""

    start: int
    stop: int
    label: str
    probability: float


class SpanEvents:
    """In a well-formed sequence, a span is a longest run of tags that each continue the one before."""

    def __init__(self, scheme: Scheme, tags: Sequence[str]) -> None:
        label_of = [scheme.label_of(tag) for tag in tags]
        self.labels = sorted({label for label in label_of if label is not None})
        self._members = np.array([[own == label for own in label_of] for label in self.labels], bool)
        self._members = self._members.reshape(-1, len(tags))
        self._continues = np.array([[scheme.continues(tag, following) for following in tags] for tag in tags], bool)

    def probabilities(self, posterior: Potentials, starts: Array, stops: Array, labels: Array) -> Array:
        """Spans are given in order, by their first token, the token after their last, and their label's number."""
        which, _, probabilities = self._search(posterior, starts, stops, labels, 0.0)
        return np.bincount(which, probabilities, len(starts))

    def likely(self, posterior: Potentials, marginals: Array, threshold: float) -> tuple[Array, Array, Array, Array]:
        """The starts, stops, labels and probabilities of all the spans that reach `threshold`, in order."""
        # No span is likelier than its first token's label. A bound that is met exactly must survive rounding.
        starts, labels = np.nonzero(marginals @ self._members.T >= threshold * (1 - 1e-9))
        which, stops, probabilities = self._search(posterior, starts, np.zeros_like(starts), labels, threshold)
        order = np.lexsort((labels[which], stops, starts[which]))
        return starts[which][order], stops[order], labels[which][order], probabilities[order]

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
