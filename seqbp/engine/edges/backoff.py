"""The edge kind of a second-order chain with a backed-off trigram table. A step costs K^2 plus the trigrams seen.

    P(c | a, b) = backoff(a, b) bigram(b, c) + extra(a, b, c)

This is an n-gram model as an automaton (Allauzen, Mohri and Roark, 2003). A state is a pair of tags (a, b) that
training saw. All the unseen pairs that end in b behave alike, so they share one state, b's back-off state. Those come
first, numbered by their tags and padded to whole SIMD vectors. An edge is then

    a dense table between the back-off states,
    arcs from those (a bigram) and from pairs (an extra) to other states, and
    a back-off arc from each pair (a, b) to b's back-off state.

Under max-sum an arc from a pair holds the whole P(c | a, b), which beats backing off.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from seqbp._jit.policy import methods
from seqbp._jit.rows import fill, pad, padded_width
from seqbp._jit.simd import LANES, gather, load, load_part, store, store_part, view
from seqbp._support.arrays import Array
from seqbp.engine.edges.dense import Tables, add_joint, vector_times_table
from seqbp.engine.edges.sparse import SparseTable, add_sparse_product, sparse_table
from seqbp.engine.edges.transitions import boundary_scores
from seqbp.engine.semirings import MaxSum, Semiring, divide, load_scores, make_weights, multiply

_USUAL_LENGTH = 20


@methods
class BackoffEdges(NamedTuple):
    """The `Edges` of `Trigrams`."""

    scores: Array  # (node, tag)
    no_bias: Array  # a row of zeros, one for each back-off state
    tag_of: Array  # state -> its last tag
    state_of: Array  # (tag, next tag) -> state
    boundary: Array  # (side, state) weights
    bigram: Array  # (tag, next tag) weights
    down: Array  # bigram, where it leads to a back-off state
    up: Array  # the same, transposed
    backoff: Array  # state -> weight of its back-off arc; one at a back-off state
    arc_starts: Array  # state -> its first arc
    arc_sources: Array
    arc_targets: Array
    arc_weights: Array
    arcs_up: SparseTable  # the same arcs, as [source, target]
    arcs_down: SparseTable  # and as [target, source]

    def belief_width(self, node: int) -> int:
        return len(self.tag_of)

    def message_width(self, node: int) -> int:
        return len(self.tag_of)

    def load(self, semiring: Semiring, node: int, side: int, belief: Array) -> float:
        log_scale = load_scores(semiring, self.scores[node], self.no_bias, view(belief, 0, len(self.no_bias)))
        for at in range(len(belief) - LANES, -1, -LANES):  # downwards, as the pairs read the back-off states
            store(belief, at, semiring.times(gather(belief, self.tag_of, at), load(self.boundary[side], at)))
        return log_scale + semiring.rescale(belief)

    def send_up(self, semiring: Semiring, node: int, belief: Array, message: Array, parent: Array) -> float:
        fill(message, semiring.zero)
        vector_times_table(semiring, belief, self.up, message)
        add_sparse_product(semiring, self.arcs_up, belief, message)
        for at in range(len(self.no_bias), len(message), LANES):
            backed_off = semiring.times(load(self.backoff, at), gather(message, self.tag_of, at))
            store(message, at, semiring.plus(load(message, at), backed_off))
        multiply(semiring, parent, message, parent)
        return 0.0

    def divide_out(self, semiring: Semiring, node: int, parent: Array, message: Array) -> None:
        """Also passes each pair's share along its back-off arc, whose target then holds all that goes that way."""
        divide(semiring, parent, message, message)
        for state in range(len(self.no_bias), len(message)):
            target = self.tag_of[state]
            message[target] = semiring.plus(message[target], semiring.times(self.backoff[state], message[state]))

    def send_down(self, semiring: Semiring, node: int, outside: Array, belief: Array, spare: Array) -> None:
        fill(spare, semiring.zero)
        vector_times_table(semiring, outside, self.down, spare)
        add_sparse_product(semiring, self.arcs_down, outside, spare)
        multiply(semiring, belief, spare, belief)

    def add_expected_counts(self, semiring: Semiring, node: int, outside: Array, belief: Array, counts: Array) -> None:
        """Counts are laid out as the dense table, then the arcs."""
        add_joint(semiring, outside, self.down, belief, counts)
        arcs = view(counts, self.down.size, self.arc_starts[-1])
        for at in range(0, len(arcs), LANES):
            weights = semiring.times(gather(outside, self.arc_sources, at), load(self.arc_weights, at))
            joint = semiring.times(weights, gather(belief, self.arc_targets, at))
            store_part(arcs, at, load_part(arcs, at, 0.0) + semiring.to_probability(joint))

    def report(self, semiring: Semiring, node: int, belief: Array, marginals: Array) -> None:
        for tag in range(marginals.shape[1]):
            marginals[node, tag] = semiring.to_probability(belief[tag])
        for state in range(len(self.no_bias), len(belief)):
            marginals[node, self.tag_of[state]] += semiring.to_probability(belief[state])

    def options(self, semiring: Semiring, node: int, above: int, belief: Array, weights: Array) -> int:
        """One option for each next tag."""
        previous, tags = self.tag_of[above], len(self.no_bias)
        for tag in range(tags):
            weights[tag] = semiring.times(self.backoff[above], self.bigram[previous, tag])
        if above >= tags:
            for arc in range(self.arc_starts[above], self.arc_starts[above + 1]):
                tag = self.tag_of[self.arc_targets[arc]]
                weights[tag] = semiring.plus(weights[tag], self.arc_weights[arc])
        for tag in range(tags):
            weights[tag] = semiring.times(weights[tag], belief[self.state_of[previous, tag]])
        return tags

    def state(self, node: int, above: int, option: int) -> int:
        return self.state_of[self.tag_of[above], option]

    def label(self, node: int, state: int) -> int:
        return self.tag_of[state]


class Trigrams:
    """The `Transitions` of that model, as logs. Tag K is the start of a sentence before a tag, and its end after one.

    Args:
        bigram: (K + 1, K + 1).
        pairs: (P, 2), the (a, b) that have extras.
        backoff: (P,).
        triples: (T, 2), a row of `pairs` and c.
        extra: (T,).
    """

    def __init__(self, bigram: Array, pairs: Array, backoff: Array, triples: Array, extra: Array) -> None:
        self.bigram, self.pairs, self.backoff, self.triples, self.extra = bigram, pairs, backoff, triples, extra
        self.tags = self.states = len(bigram) - 1
        self.type_count = 1
        self._first_pair = padded_width(self.tags)  # the state of pairs[0]
        self.width = padded_width(self._first_pair + len(pairs))
        self.tag_of = self._per_state(np.arange(self.tags), pairs[:, 1], 0)
        self.state_of = np.tile(np.arange(self.tags), (self.tags + 1, 1))  # (a, b) -> state, where a may be the start
        self.state_of[tuple(pairs.T)] = self._first_pair + np.arange(len(pairs))
        self._backoff_of = self._per_state(0.0, backoff, -np.inf)
        self._start = np.full(self.width, -np.inf)
        self._start[self.state_of[-1]] = bigram[-1, :-1]
        self._end = self.following(slice(-1, None))[:, 0]
        self._arcs = self._list_arcs()
        self.count_size = self.tags * self._first_pair + len(self._arcs[0])
        self.first_order = Tables.of_chain(bigram[None])
        self.forbids_pairs = bool(bigram.min() == -np.inf)
        self._compiled: dict[type, tuple[Any, ...] | None] = {}

    def _per_state(self, of_tags: Array | float, of_pairs: Array, padding: float) -> Array:
        values = np.full(self.width, padding)
        values[: self.tags], values[self._first_pair : self._first_pair + len(of_pairs)] = of_tags, of_pairs
        return values

    def following(self, tags: Array | slice = slice(None)) -> Array:
        """ln P(c | state) as a dense (state, c) table, for some c or for all K + 1."""
        wanted = np.arange(self.tags + 1)[tags]
        table = self._backoff_of[:, None] + self.bigram[:, wanted][self.tag_of]
        listed = np.isin(self.triples[:, 1], wanted)
        cells = self._first_pair + self.triples[listed, 0], np.searchsorted(wanted, self.triples[listed, 1])
        table[cells] = np.logaddexp(table[cells], self.extra[listed])
        return table

    def _list_arcs(self) -> list[Array]:
        """Sources, targets, scores, and the score of reaching the same target by backing off. In order of source."""
        inner = np.flatnonzero(self.pairs[:, 0] < self.tags)
        first, second = self.pairs[inner].T
        onward = self.triples[:, 1] < self.tags
        pair, third = self.triples[onward].T
        middle = self.pairs[pair, 1]
        from_tags = first, self._first_pair + inner, self.bigram[first, second], np.full(len(inner), -np.inf)
        backed_off = self.backoff[pair] + self.bigram[middle, third]
        from_pairs = self._first_pair + pair, self.state_of[middle, third], self.extra[onward], backed_off
        order = np.argsort(np.concatenate([from_tags[0], from_pairs[0]]), kind="stable")
        return [np.concatenate(column)[order] for column in zip(from_tags, from_pairs)]

    def edges(self, semiring: Semiring, scores: Array, types: Array) -> BackoffEdges | None:
        if type(semiring) not in self._compiled:
            self._compiled[type(semiring)] = self._compile(semiring)
        parts = self._compiled[type(semiring)]
        return None if parts is None else BackoffEdges(scores, *parts)

    def _compile(self, semiring: Semiring) -> tuple[Any, ...] | None:
        sources, targets, arcs, backed_off = self._arcs
        bigram = self.bigram[:-1, :-1]
        lowest = self.backoff.min(initial=0.0) + bigram.min(initial=0.0, where=bigram > -np.inf)  # must fit too
        arcs = np.logaddexp(arcs, backed_off) if isinstance(semiring, MaxSum) else arcs
        direct = np.where(self.state_of[:-1] < self.tags, bigram, -np.inf)
        boundary = boundary_scores(self._start, self._end)
        weights = list(map(np.copy, (boundary, bigram, direct, direct.T, self._backoff_of, arcs)))
        if not all(make_weights(semiring, scores) for scores in [np.array([lowest]), *weights]):
            return None
        weights[0][:, self._backoff_of == -np.inf] = semiring.zero  # the padding states
        *padded, arcs = (pad(table, semiring.zero) for table in weights)
        arc_starts = np.searchsorted(sources, np.arange(self.width + 1))
        state_of, *ends = (pad(numbers, 0, np.int64) for numbers in (self.state_of[:-1], sources, targets))
        up = sparse_table(sources, targets, weights[-1], semiring.zero, self.tag_of)
        down = sparse_table(targets, sources, weights[-1], semiring.zero, self._per_state(-1, self.pairs[:, 0], -1))
        return pad(np.zeros(self._first_pair), 0.0), self.tag_of, state_of, *padded, arc_starts, *ends, arcs, up, down

    def pair_marginals(self, counts: Array) -> Array:
        dense = self.tags * self._first_pair
        pairs = counts[..., :dense].reshape(*counts.shape[:-1], self.tags, self._first_pair)[..., : self.tags].copy()
        sources, targets, _, _ = self._arcs
        cells: Any = ..., self.tag_of[sources], self.tag_of[targets]
        np.add.at(pairs, cells, counts[..., dense:])
        return pairs

    def bigram_uses(self, counts: Array) -> Array:
        """As `pair_marginals`, for only the transitions that backed off to the bigram table."""
        from_tags = self.tags * self._first_pair + np.count_nonzero(self._arcs[0] < self._first_pair)
        return self.pair_marginals(np.where(np.arange(self.count_size) < from_tags, counts, 0.0))

    @cached_property
    def log_priors(self) -> Array:
        """For the beam: roughly how common each tag is, from its share of a sentence's first words. Padded."""
        bigram = np.exp(self.bigram[:, :-1])
        shares = [bigram[-1]]
        for _ in range(_USUAL_LENGTH):
            shares.append(shares[-1] @ bigram[:-1])
        return pad(np.log(sum(shares)), 0.0)

    @cached_property
    def dense(self) -> Array:
        """For the beam: `following` in single precision, with a last row for the start of a sentence."""
        return np.vstack([self.following(), self.bigram[-1]], dtype=np.float32)

    def linear_scores(self) -> tuple[Array, Array]:
        """Every transition scores ln backoff + ln bigram, and a listed trigram scores a gain on top.

        The backoff is charged on entering a state. An arc's count is the share extra / P(c | a, b) of
        the trigram's, so its gain is scaled up by the inverse.
        """
        sources, targets, arcs, backed_off = self._arcs
        arc_scores = self.bigram[self.tag_of[sources], self.tag_of[targets]]
        listed = backed_off > -np.inf
        whole = np.logaddexp(arcs[listed], backed_off[listed])
        arc_scores[listed] += (whole - backed_off[listed]) * np.exp(whole - arcs[listed])
        entering = np.array([self._backoff_of, self._end])
        dense = pad(self.bigram[:-1, :-1] + entering[:, None, : self.tags], 0.0).reshape(2, -1)
        edges = np.concatenate([dense, arc_scores + entering[:, targets]], axis=1)
        return edges[:, None], (self._start + entering)[:, self.state_of[-1]]

    def forbidding(self, allowed: Array) -> "Trigrams":
        kept = allowed[self.pairs[self.triples[:, 0], 1], self.triples[:, 1]]
        bigram = np.where(allowed, self.bigram, -np.inf)
        return Trigrams(bigram, self.pairs, self.backoff, self.triples[kept], self.extra[kept])

    def support(self) -> Tables:
        return self.first_order.support()
