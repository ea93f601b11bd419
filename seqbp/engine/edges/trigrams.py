"""Second-order transitions: a sparse trigram table over a backed-off bigram table."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from seqbp._jit.rows import pad, padded_width
from seqbp._support.arrays import Array
from seqbp.engine.edges.backoff import BackoffEdges
from seqbp.engine.edges.transitions import Tables, boundary_scores
from seqbp.engine.semirings import LOG_SMALLEST, MaxSum, Semiring, SumProduct, make_weights
from seqbp.engine.sparse import sparse_table

_USUAL_LENGTH = 20


@dataclass(frozen=True, eq=False)
class Trigrams:
    """P(c | a, b) = backoff(a, b) bigram(b, c) + extra(a, b, c), all held as logs.

    Tag K stands for the start of a sentence before a tag and for its end after one. States are
    numbered as in `backoff.py`: a hub for each tag, then the listed pairs.
    """

    bigram: Array  # (K + 1, K + 1)
    pairs: Array  # (P, 2): the (a, b) that have extras
    backoff: Array  # (P,)
    triples: Array  # (T, 2): a row of `pairs`, and c
    extra: Array  # (T,)
    _compiled: dict[type, tuple[Any, ...] | None] = field(default_factory=dict, init=False)
    type_count = 1

    @property
    def tags(self) -> int:
        return len(self.bigram) - 1

    states = tags

    @property
    def hubs(self) -> int:
        return padded_width(self.tags)

    @cached_property
    def width(self) -> int:
        return padded_width(self.hubs + len(self.pairs))

    @property
    def count_size(self) -> int:
        return self.tags * self.hubs + len(self._arcs[0])

    def _per_state(self, hubs: Array | float, pairs: Array, padding: float) -> Array:
        values = np.full(self.width, padding)
        values[: self.tags], values[self.hubs : self.hubs + len(pairs)] = hubs, pairs
        return values

    @cached_property
    def tag_of(self) -> Array:
        return self._per_state(np.arange(self.tags), self.pairs[:, 1], 0)

    @cached_property
    def state_of(self) -> Array:
        """(a, b) -> state, where a may be the start."""
        states = np.tile(np.arange(self.tags), (self.tags + 1, 1))
        states[tuple(self.pairs.T)] = self.hubs + np.arange(len(self.pairs))
        return states

    @cached_property
    def _links(self) -> Array:
        return self._per_state(0.0, self.backoff, -np.inf)

    def following(self, tags: Array | slice = slice(None)) -> Array:
        """ln P(c | state) as a dense (state, c) table, for some c or for all K + 1."""
        wanted = np.arange(self.tags + 1)[tags]
        table = self._links[:, None] + self.bigram[:, wanted][self.tag_of]
        listed = np.isin(self.triples[:, 1], wanted)
        cells = self.hubs + self.triples[listed, 0], np.searchsorted(wanted, self.triples[listed, 1])
        table[cells] = np.logaddexp(table[cells], self.extra[listed])
        return table

    @cached_property
    def _ends(self) -> tuple[Array, Array]:
        start = np.full(self.width, -np.inf)
        start[self.state_of[-1]] = self.bigram[-1, :-1]
        return start, self.following(slice(-1, None))[:, 0]

    @cached_property
    def _arcs(self) -> tuple[Array, Array, Array, Array]:
        """Sources, targets, weights, and the weight of the same step by way of the hub."""
        inner = np.flatnonzero(self.pairs[:, 0] < self.tags)
        first, second = self.pairs[inner].T
        onward = self.triples[:, 1] < self.tags
        pair, third = self.triples[onward].T
        middle = self.pairs[pair, 1]
        sources = np.concatenate([first, self.hubs + pair])
        columns = (
            sources,
            np.concatenate([self.hubs + inner, self.state_of[middle, third]]),
            np.concatenate([self.bigram[first, second], self.extra[onward]]),
            np.concatenate([np.full(len(inner), -np.inf), self.backoff[pair] + self.bigram[middle, third]]),
        )
        order = np.argsort(sources, kind="stable")
        return columns[0][order], columns[1][order], columns[2][order], columns[3][order]

    def edges(self, semiring: Semiring, scores: Array, types: Array) -> BackoffEdges | None:
        if type(semiring) not in self._compiled:
            self._compiled[type(semiring)] = self._compile(semiring)
        parts = self._compiled[type(semiring)]
        return None if parts is None else BackoffEdges(scores, *parts)

    def _compile(self, semiring: Semiring) -> tuple[Any, ...] | None:
        sources, targets, arcs, by_hub = self._arcs
        bigram = self.bigram[:-1, :-1]
        lowest = self.backoff.min(initial=0.0) + bigram.min(initial=0.0, where=bigram > -np.inf)
        if isinstance(semiring, SumProduct) and lowest < LOG_SMALLEST:
            return None
        arcs = np.logaddexp(arcs, by_hub) if isinstance(semiring, MaxSum) else arcs
        direct = np.where(self.state_of[:-1] < self.tags, bigram, -np.inf)
        weights = list(map(np.copy, (boundary_scores(*self._ends), bigram, direct, direct.T, self._links, arcs)))
        if not all(make_weights(semiring, scores) for scores in weights):
            return None
        weights[0][:, self._links == -np.inf] = semiring.zero  # the padding states
        *padded, arcs = (pad(table, semiring.zero) for table in weights)
        arc_starts = np.searchsorted(sources, np.arange(self.width + 1))
        state_of, *ends = (pad(numbers, 0, np.int64) for numbers in (self.state_of[:-1], sources, targets))
        up = sparse_table(sources, targets, weights[-1], semiring.zero, self.tag_of)
        down = sparse_table(targets, sources, weights[-1], semiring.zero, self._per_state(-1, self.pairs[:, 0], -1))
        return pad(np.zeros(self.hubs), 0.0), self.tag_of, state_of, *padded, arc_starts, *ends, arcs, up, down

    def pair_marginals(self, counts: Array) -> Array:
        dense = self.tags * self.hubs
        pairs = counts[..., :dense].reshape(*counts.shape[:-1], self.tags, self.hubs)[..., : self.tags].copy()
        sources, targets, _, _ = self._arcs
        cells: Any = ..., self.tag_of[sources], self.tag_of[targets]
        np.add.at(pairs, cells, counts[..., dense:])
        return pairs

    def bigram_uses(self, counts: Array) -> Array:
        """As `pair_marginals`, for only the steps that backed off to the bigram table."""
        from_hubs = self.tags * self.hubs + np.count_nonzero(self._arcs[0] < self.hubs)
        return self.pair_marginals(np.where(np.arange(self.count_size) < from_hubs, counts, 0.0))

    @cached_property
    def first_order(self) -> Tables:
        return Tables.of_chain(self.bigram[None])

    @cached_property
    def forbids_steps(self) -> bool:
        return bool(self.bigram.min() == -np.inf)

    @cached_property
    def log_priors(self) -> Array:
        """For the beam: roughly how common each tag is, from its share of a sentence's first words. Padded."""
        steps = np.exp(self.bigram[:, :-1])
        shares = [steps[-1]]
        for _ in range(_USUAL_LENGTH):
            shares.append(shares[-1] @ steps[:-1])
        return pad(np.log(sum(shares)), 0.0)

    @cached_property
    def dense(self) -> Array:
        """For the beam: `following` in single precision, with a last row for the start of a sentence."""
        return np.vstack([self.following(), self.bigram[-1]], dtype=np.float32)

    def linear_scores(self) -> tuple[Array, Array]:
        """Every step scores ln backoff + ln bigram, and a listed trigram scores a gain on top.

        The backoff is charged on entering a state. An arc's count is the share extra / P(c | a, b) of
        the trigram's, so its gain is scaled up by the inverse.
        """
        sources, targets, arcs, by_hub = self._arcs
        start, end = self._ends
        steps = self.bigram[self.tag_of[sources], self.tag_of[targets]]
        listed = by_hub > -np.inf
        whole = np.logaddexp(arcs[listed], by_hub[listed])
        steps[listed] += (whole - by_hub[listed]) * np.exp(whole - arcs[listed])
        entering = np.array([self._links, end])
        dense = pad(self.bigram[:-1, :-1] + entering[:, None, : self.tags], 0.0).reshape(2, -1)
        edges = np.concatenate([dense, steps + entering[:, targets]], axis=1)
        return edges[:, None], (start + entering)[:, self.state_of[-1]]

    def forbidding(self, allowed: Array) -> "Trigrams":
        kept = allowed[self.pairs[self.triples[:, 0], 1], self.triples[:, 1]]
        bigram = np.where(allowed, self.bigram, -np.inf)
        return replace(self, bigram=bigram, triples=self.triples[kept], extra=self.extra[kept])

    def support(self) -> Tables:
        return self.first_order.support()
