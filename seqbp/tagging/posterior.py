"""The distribution over tag sequences, as users ask about it: for a batch of sentences, and for one."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from seqbp._support.arrays import Array
from seqbp._support.checks import as_count, as_fraction
from seqbp._support.printing import printable
from seqbp.corpus.tagsets import are_bundles, features_of
from seqbp.engine.potentials import Potentials
from seqbp.errors import SeqbpError, unknown_name
from seqbp.tagging.constraints import Allowed, Choice, position_mask
from seqbp.tagging.heat_map import heat_map
from seqbp.tagging.lattice import Lattice
from seqbp.tagging.spans import LikelySpan


class BatchPosterior:
    """The distributions of several sentences. Make one with `Tagger.posterior_sents`.

    Each query is that of `TagPosterior`, and returns a list with the answer for each sentence.

    >>> seqbp.load("en").posterior_sents([["The", "dog"], ["Yes"]]).best()
    [['DET', 'NOUN'], ['INTJ']]
    """

    def __init__(self, lattice: Lattice) -> None:
        self._lattice, self._batch = lattice, lattice.batch

    def marginals(self) -> list[Array]:
        """For each sentence, P(word i has tag k), as (n, K)."""
        return self._batch.split(self._lattice.marginals.copy())

    def edge_marginals(self) -> list[Array]:
        """For each sentence, P(the tag before word i, or its head's; its own tag), as (n, K, K)."""
        return self._batch.split(self._lattice.edge_marginals())

    def likely_tags(self, threshold: float = 0.01) -> list[list[dict[str, float]]]:
        """For each word of each sentence, {tag: probability} of its best tag and any others that reach `threshold`."""
        marginals, tags, numbers = self._lattice.state_marginals, self._lattice.tags, self._lattice.candidates
        threshold = 0.0 if threshold == 0 else as_fraction(threshold, "threshold")
        tokens, states = np.nonzero((marginals >= threshold) | (marginals == marginals.max(axis=1, keepdims=True)))
        is_real = self._lattice.is_candidate(tokens, states)
        tokens, states = tokens[is_real], states[is_real]
        order = np.argsort(-marginals[tokens, states], kind="stable")
        tokens, states = tokens[order], states[order]
        found: list[dict[str, float]] = [{} for _ in self._batch.words]
        for token, tag, probability in zip(
            *(each.tolist() for each in (tokens, numbers[tokens, states], marginals[tokens, states]))
        ):
            found[token][tags[tag]] = probability
        return self._batch.split(found)

    def feature_marginals(self) -> list[list[dict[str, float]]]:
        """For each word of each sentence, {feature: probability}, such as {"Case=Nom": 0.9}, the likeliest first."""
        if not are_bundles(self._lattice.tags):
            raise SeqbpError("this tagger's tags are not bundles of features, as Case=Nom|Number=Sing would be")
        return [list(map(_by_feature, words)) for words in self.likely_tags(math.ulp(0.0))]

    def best(self, decode: str = "viterbi") -> list[list[str]]:
        """Each sentence's best tags, where `decode` is "viterbi" or "marginal"."""
        return self._batch.split(self._lattice.names(self._lattice.states(decode, exact=True)))

    def top_k(self, k: int) -> list[list[tuple[list[str], float]]]:
        """For each sentence, its `k` most probable (tags, probability)."""
        states, probabilities = self._lattice.ask(Potentials.ranked, k)
        return [list(zip(*answer)) for answer in zip(self._sequences(states), probabilities)]

    def sample(self, n: int, seed: int | None = 0) -> list[list[list[str]]]:
        """For each sentence, `n` independent draws of its tags. A `seed` of None gives new ones each time."""
        return self._sequences(self._lattice.ask(Potentials.sample, n, seed))

    def _sequences(self, states: Array) -> list[list[list[str]]]:
        """states[row, token] as tags[sentence][row][position]."""
        rows = self._lattice.names(states)
        return [[tags[start:stop] for tags in rows] for start, stop in pairwise(self._batch.ends)]

    def entropy(self) -> list[float]:
        """The entropy of each sentence's tag sequence, in nats."""
        return self._lattice.ask(Potentials.entropy).tolist()

    def log_prob(self, assignments: Sequence[Allowed]) -> list[float]:
        """For each sentence, ln P(its entry in `assignments`): all its tags, or {position: a tag or a set of tags}."""
        if isinstance(assignments, Mapping):
            raise SeqbpError("for several sentences, give a list with an assignment for each")
        if len(assignments) != len(self._batch):
            raise SeqbpError(f"there are {len(self._batch)} sentences but {len(assignments)} assignments")
        mask = position_mask(self._batch, assignments, self._lattice.tags, is_query=True)
        return self._lattice.ask(Potentials.log_share, self._lattice.by_state(mask)).tolist()

    def probability(self, assignments: Sequence[Allowed]) -> list[float]:
        """For each sentence, the probability of its entry in `assignments`, which are as in `log_prob`."""
        return list(map(math.exp, self.log_prob(assignments)))

    def spans(self, threshold: float = 0.5) -> list[list[LikelySpan]]:
        """For each sentence, every (start, stop, label, probability) whose probability reaches `threshold`."""
        events = self._lattice.source.span_events
        return events.likely(self._lattice.potentials, self._lattice.marginals, as_fraction(threshold, "threshold"))


class TagPosterior:
    """P(tags | words, constraints). Every query is exact, and they all describe this one distribution.

    Make one with `Tagger.posterior`. Positions count from 0. In a notebook it shows as a heat map.

    Attributes:
        words: The sentence's words.
        tags: The tagger's tags, which are the order of each K axis.

    >>> posterior = seqbp.load("en").posterior(["The", "dog", "is", "happy"])
    >>> posterior.best()
    ['DET', 'NOUN', 'AUX', 'ADJ']
    >>> posterior.probability({1: {"NOUN", "PROPN"}}) > 0.9
    True
    """

    def __init__(self, lattice: Lattice) -> None:
        self._lattice, self._batch_of_one = lattice, BatchPosterior(lattice)
        self.words, self.tags = tuple(lattice.batch.words), lattice.tags
        lattice.ask(Potentials.log_partition)  # contradictory constraints are refused at once

    def marginals(self) -> Array:
        """P(word i has tag k), as (n, K)."""
        return self._batch_of_one.marginals()[0]

    def edge_marginals(self) -> Array:
        """P(the tag before word i, or its head's; its own tag), as (n, K, K). Zero at the first word or root."""
        return self._batch_of_one.edge_marginals()[0]

    def likely_tags(self, threshold: float = 0.01) -> list[dict[str, float]]:
        """For each word, {tag: probability} of its best tag and any that reach `threshold`, the likeliest first."""
        return self._batch_of_one.likely_tags(threshold)[0]

    def feature_marginals(self) -> list[dict[str, float]]:
        """For each word, the probability of each morphological feature, such as "Case=Nom", the likeliest first."""
        return self._batch_of_one.feature_marginals()[0]

    def best(self, decode: str = "viterbi") -> list[str]:
        """The most probable tags; or with `decode="marginal"`, those with the most right in expectation."""
        return self._batch_of_one.best(decode)[0]

    def top_k(self, k: int) -> list[tuple[list[str], float]]:
        """The `k` most probable (tags, probability), without impossible sequences."""
        return self._batch_of_one.top_k(k)[0]

    def sample(self, n: int, seed: int | None = 0) -> list[list[str]]:
        """`n` independent draws of the whole sequence. A `seed` of None gives new ones each time."""
        return self._batch_of_one.sample(n, seed)[0]

    def entropy(self) -> float:
        """The entropy of the whole sequence, in nats."""
        return self._batch_of_one.entropy()[0]

    def log_prob(self, tags: Sequence[str]) -> float:
        """ln P(tags), given a tag for each word. It is -inf if they are impossible."""
        return self._batch_of_one.log_prob([tags])[0]

    def probability(self, assignment: Mapping[int, Choice]) -> float:
        """The joint probability of `assignment`, which is {position: a tag or a set of tags}."""
        return self._batch_of_one.probability([assignment])[0]

    def spans(self, threshold: float = 0.5) -> list[LikelySpan]:
        """Every (start, stop, label, probability) whose `span_probability` reaches `threshold`, in order."""
        return self._batch_of_one.spans(threshold)[0]

    def span_probability(self, start: int, stop: int, label: str) -> float:
        """The probability that exactly words[start:stop] are a span with this `label`, such as "PER"."""
        events = self._lattice.source.span_events
        start = as_count(start, "start", 0, len(self.words) - 1)
        stop = as_count(stop, "stop", start + 1, len(self.words))
        if label not in events.labels:
            raise unknown_name("span label", label, events.labels)
        return events.scored(self._lattice.potentials, [[(start, stop, label)]])[0][0].probability

    def __repr__(self) -> str:
        words = list(map(printable, self.words))
        width, rows = max(map(len, words), default=0), zip(words, map(format_tags, self.likely_tags()))
        return "\n".join(f"{word:{width}}  {printable(tags)}" for word, tags in rows) or "<TagPosterior of no words>"

    def _repr_html_(self) -> str:
        return heat_map(self.words, self.tags, self.marginals())


def _by_feature(bundles: Mapping[str, float]) -> dict[str, float]:
    totals: Counter[str] = Counter()
    for bundle, probability in bundles.items():
        totals.update(dict.fromkeys(features_of(bundle) or (), probability))
    return {feature: min(total, 1.0) for feature, total in totals.most_common()}


def format_tags(probabilities: Mapping[str, float]) -> str:
    return "  ".join(f"{tag} {probability:.3f}" for tag, probability in probabilities.items())
