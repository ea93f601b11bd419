"""The tags' distribution for several sentences at once. Each query answers with a list, by sentence."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from seqbp._support.arrays import Array
from seqbp._support.checks import as_fraction
from seqbp.engine.beam import best_by_beam
from seqbp.engine.potentials import Potentials
from seqbp.errors import ImpossibleError, SeqbpError, unknown_name
from seqbp.features.batch import Batch
from seqbp.features.structure import ROOT
from seqbp.tagging.constraints import Allowed, name_the_contradiction, position_mask
from seqbp.tagging.spans import LikelySpan

if TYPE_CHECKING:
    from seqbp.tagging.tagger import Tagger

DECODERS = ("viterbi", "marginal")


class BatchPosterior:
    """Make one with `Tagger.posterior_sents`. The queries are those of `TagPosterior`, but for `span_probability`."""

    def __init__(self, tagger: "Tagger", batch: Batch, allowed: Sequence[Allowed] | None = None) -> None:
        self.tagger, self.batch = tagger, batch
        self._free = tagger.model.posterior(batch)
        if tagger.rules.forbidden:
            self._free = replace(self._free, transitions=tagger.transitions)
        self._mask = tagger.rules.mask(batch, allowed)
        self.arrays = self._free if self._mask is None else self._free.masked(self._mask)

    def ask(self, query: Any, *arguments: Any) -> Any:
        """query(the array posterior, ...), with a contradiction traced to its token."""
        try:
            return query(self.arrays, *arguments)
        except ImpossibleError as error:
            if self._mask is None:
                raise
            raise (name_the_contradiction(self._free, self.batch, self._mask) or error) from None

    @cached_property
    def token_marginals(self) -> Array:
        """All the sentences' marginals, end to end. Do not change it."""
        return self.ask(Potentials.marginals)

    def marginals(self) -> list[Array]:
        return self.batch.split(self.token_marginals.copy())

    def edge_marginals(self) -> list[Array]:
        marginals = self.ask(Potentials.edge_marginals)
        marginals[np.flatnonzero(self.arrays.types == ROOT)] = 0.0
        return self.batch.split(marginals)

    def states(self, decode: str = "viterbi", exact: bool = True) -> Array:
        """Every token's best tag, as a number."""
        if decode == "viterbi":
            return self.ask(Potentials.best if exact else best_by_beam)
        if decode != "marginal":
            raise unknown_name("decoder", decode, DECODERS)
        marginals, steps = self.token_marginals, self.tagger.hard_steps
        if steps is None:
            return marginals.argmax(axis=1)
        # The most right tags in expectation, among the sequences that are possible.
        possible = np.where(self.arrays.scores > -np.inf, marginals, -np.inf)
        return Potentials(possible, self.arrays.forest, steps, self.arrays.types).best()

    def best(self, decode: str = "viterbi") -> list[list[str]]:
        return self.batch.split(self.tagger.names(self.states(decode)))

    def top_k(self, k: int) -> list[list[tuple[list[str], float]]]:
        states, probabilities = self.ask(Potentials.ranked, k)
        names, ends = self.tagger.names(states), self.batch.ends
        return [
            [(tags[start:stop], probability) for tags, probability in zip(names, row)]
            for start, stop, row in zip(ends, ends[1:], probabilities)
        ]

    def sample(self, n: int, seed: int | None = 0) -> list[list[list[str]]]:
        names, ends = self.tagger.names(self.ask(Potentials.sample, n, seed)), self.batch.ends
        return [[tags[start:stop] for tags in names] for start, stop in pairwise(ends)]

    def entropy(self) -> list[float]:
        return self.ask(Potentials.entropy).tolist()

    def log_prob(self, assignments: Sequence[Allowed]) -> list[float]:
        """For each sentence, ln P(its tags, or any partial assignment)."""
        if isinstance(assignments, Mapping):
            raise SeqbpError("for several sentences, give a list with an assignment for each")
        if len(assignments) != len(self.batch):
            raise SeqbpError(f"there are {len(self.batch)} sentences but {len(assignments)} assignments")
        return self.ask(
            Potentials.log_share, position_mask(self.batch, assignments, self.tagger.tags, is_query=True)
        ).tolist()

    def probability(self, assignments: Sequence[Allowed]) -> list[float]:
        return list(map(math.exp, self.log_prob(assignments)))

    def spans(self, threshold: float = 0.5) -> list[list[LikelySpan]]:
        events, bounds = self.tagger.span_events, self.batch.bounds
        threshold = as_fraction(threshold, "threshold")
        starts, stops, labels, probabilities = events.likely(self.arrays, self.token_marginals, threshold)
        sentences = np.searchsorted(bounds, starts, side="right") - 1
        rows = sentences, starts - bounds[sentences], stops - bounds[sentences], labels, probabilities
        found: list[list[LikelySpan]] = [[] for _ in range(len(self.batch))]
        for sentence, start, stop, label, p in zip(*(row.tolist() for row in rows)):
            found[sentence].append(LikelySpan(start, stop, events.labels[label], p))
        return found

    def likely_tags(self, threshold: float = 0.01) -> list[list[dict[str, float]]]:
        marginals, tags = self.token_marginals, self.tagger.tags
        threshold = 0.0 if threshold == 0 else as_fraction(threshold, "threshold")
        tokens, states = np.nonzero((marginals >= threshold) | (marginals == marginals.max(axis=1, keepdims=True)))
        order = np.argsort(-marginals[tokens, states], kind="stable")
        tokens, states = tokens[order], states[order]
        found: list[dict[str, float]] = [{} for _ in self.batch.words]
        for token, state, probability in zip(tokens.tolist(), states.tolist(), marginals[tokens, states].tolist()):
            found[token][tags[state]] = probability
        return self.batch.split(found)
