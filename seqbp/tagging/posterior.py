"""The distribution over one sentence's tags."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from seqbp._support.arrays import Array
from seqbp._support.checks import as_count
from seqbp._support.printing import printable
from seqbp.engine.potentials import Potentials
from seqbp.errors import unknown_name
from seqbp.tagging.batch_posterior import BatchPosterior
from seqbp.tagging.heat_map import heat_map
from seqbp.tagging.spans import LikelySpan


class TagPosterior:
    """P(tags | words, constraints). Every query is exact, and they all describe this one distribution.

    Make one with `Tagger.posterior`. Positions count from 0, and `tags` is the order of each K axis.
    """

    def __init__(self, one: BatchPosterior) -> None:
        self._one = one
        self.words, self.tags = tuple(one.batch.words), one.tagger.tags
        one.ask(Potentials.log_partition)  # contradictory constraints are refused at once

    def marginals(self) -> Array:
        """P(word i has tag k), as (n, K)."""
        return self._one.marginals()[0]

    def edge_marginals(self) -> Array:
        """P(the tag before word i, or its head's; its own tag), as (n, K, K). Zero at the first word or root."""
        return self._one.edge_marginals()[0]

    def likely_tags(self, threshold: float = 0.01) -> list[dict[str, float]]:
        """For each word, its best tag and any others that reach `threshold`, the likeliest first."""
        return self._one.likely_tags(threshold)[0]

    def best(self, decode: str = "viterbi") -> list[str]:
        """The most probable sequence; or with "marginal", the one with the most right tags in expectation."""
        return self._one.best(decode)[0]

    def top_k(self, k: int) -> list[tuple[list[str], float]]:
        """The k most probable sequences, with their probabilities."""
        return self._one.top_k(k)[0]

    def sample(self, n: int, seed: int | None = 0) -> list[list[str]]:
        return self._one.sample(n, seed)[0]

    def entropy(self) -> float:
        """In nats, of the whole sequence."""
        return self._one.entropy()[0]

    def log_prob(self, tags: Sequence[str]) -> float:
        return self._one.log_prob([tags])[0]

    def probability(self, assignment: Mapping[int, Any]) -> float:
        """The joint probability of {position: a tag or a set of tags}."""
        return self._one.probability([assignment])[0]

    def spans(self, threshold: float = 0.5) -> list[LikelySpan]:
        """Every span with at least this probability of having exactly these boundaries and this label."""
        return self._one.spans(threshold)[0]

    def span_probability(self, start: int, stop: int, label: str) -> float:
        """The probability that exactly words[start:stop] are a span with this label."""
        events = self._one.tagger.span_events
        start = as_count(start, "start", 0, len(self.words) - 1)
        stop = as_count(stop, "stop", start + 1, len(self.words))
        if label not in events.labels:
            raise unknown_name("span label", label, events.labels)
        span = np.array([[start], [stop], [events.labels.index(label)]])
        return float(events.probabilities(self._one.arrays, *span)[0])

    def __repr__(self) -> str:
        words = list(map(printable, self.words))
        width, rows = max(map(len, words), default=0), zip(words, map(format_tags, self.likely_tags()))
        return "\n".join(f"{word:{width}}  {printable(tags)}" for word, tags in rows) or "<TagPosterior of no words>"

    def _repr_html_(self) -> str:
        return heat_map(self.words, self.tags, self.marginals())


def format_tags(probabilities: Mapping[str, float]) -> str:
    return "  ".join(f"{tag} {probability:.3f}" for tag, probability in probabilities.items())
