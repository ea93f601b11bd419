"""The exact probabilities of spans, boundaries included."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seqbp._kernels.rows import Array, Ragged
from seqbp.corpus.spans import Scheme
from seqbp.inference.forest import bounds_of
from seqbp.inference.posterior import Posterior
from seqbp.ranges import ranges


class LikelySpan(NamedTuple):
    """Tokens `start` to `stop - 1`."""

    start: int
    stop: int
    label: str
    probability: float


class SpanEvents:
    """Spans as stretches of a well-formed sequence. For each tag that can open one, the stretch is:

    a tag before it that lets it open, that tag, tags inside its label, and a tag that is not inside.
    IOE is IOB from right to left, so its stretches are read that way.
    """

    def __init__(self, scheme: Scheme, tags: Sequence[str]) -> None:
        self._step = -1 if scheme.name.startswith("ioe") else 1
        label_of = [scheme.label_of(tag) for tag in tags]
        self.labels = sorted({label for label in label_of if label is not None})
        self.members = np.array([[own == label for own in label_of] for label in self.labels], bool)
        self.members = self.members.reshape(-1, len(tags))
        steps = [[(a, tag)[:: self._step] for a in [*tags, None]] for tag in tags]
        opens = np.array([[not scheme.continues(*step) and scheme.allows(*step) for step in row] for row in steps])
        self.openers = self.members & opens.any(axis=1)
        self.inside = self.members & [any(scheme.continues(*step) for step in row) for row in steps]
        self._masks = np.concatenate([opens[:, :-1], np.eye(len(tags), dtype=bool), self.inside, ~self.inside])

    def probabilities(self, posterior: Posterior, starts: Array, stops: Array, labels: Array) -> Array:
        """Spans are given by their first token, the token after their last, and their label's number."""
        tags, bounds = self.members.shape[1], posterior.forest.bounds
        span, opener = np.nonzero(self.openers[labels])
        firsts = starts[span] - ~np.isin(starts[span], bounds)
        order = np.argsort(firsts, kind="stable")
        span, opener, firsts = span[order], opener[order], firsts[order]
        lengths = stops[span] + ~np.isin(stops[span], bounds) - firsts

        nodes, owner = ranges(firsts, lengths), np.repeat(np.arange(len(span)), lengths)
        start, stop, inside = starts[span][owner], stops[span][owner], 2 * tags + labels[span][owner]
        places = [nodes < start, nodes == start, nodes < stop]
        places = places if self._step > 0 else [nodes >= stop, nodes == stop - 1, nodes >= start]
        choices = np.select(places, [opener[owner], tags + opener[owner], inside], inside + len(self.labels))
        found = posterior.stretch_probabilities(firsts, self._masks, Ragged(choices, bounds_of(lengths)))
        return np.minimum(np.bincount(span, found, len(starts)), 1.0)

    def candidates(self, marginals: Array, bounds: Array, threshold: float) -> tuple[Array, Array, Array]:
        """All the spans that might reach `threshold`: none is likelier than any of its tokens' parts in it."""
        threshold *= 1 - 1e-9  # a bound that is met exactly must survive rounding
        if self._step < 0:
            marginals, bounds = marginals[::-1], len(marginals) - bounds[::-1]
        inside = np.vstack([marginals @ self.inside.T, np.zeros(len(self.labels))])
        inside[bounds] = 0.0
        starts, labels = np.nonzero(marginals @ self.openers.T >= threshold)
        found, length = [(starts[:0],) * 3], 1
        while len(starts):
            following = inside[starts + length, labels]
            ends = 1 - following >= threshold - 1e-12
            found.append((starts[ends], starts[ends] + length, labels[ends]))
            starts, labels, length = (
                starts[following >= threshold],
                labels[following >= threshold],
                length + 1,
            )
        starts, stops, labels = map(np.concatenate, zip(*found))
        if self._step < 0:
            starts, stops = len(marginals) - stops, len(marginals) - starts
        order = np.lexsort((labels, stops, starts))
        return starts[order], stops[order], labels[order]
