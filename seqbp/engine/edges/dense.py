"""The edge kind of an ordinary chain or tree: a K x K table of transitions, or one for each type of edge."""

from typing import NamedTuple

import numpy as np

from seqbp._jit.policy import helper, methods, plain_entry
from seqbp._jit.rows import fill, first_largest, pad, padded_width
from seqbp._jit.simd import LANES, lane_count, load, splat, store, view
from seqbp._support.arrays import Array, paged_empty, paged_full
from seqbp.engine.edges.transitions import SIDES, boundary_scores
from seqbp.engine.semirings import (
    LOG_SMALLEST,
    MaxSum,
    Semiring,
    SumProduct,
    divide,
    load_scores,
    make_weights,
    multiply,
    store_probabilities,
)

_NO_LEADS = np.empty((0, 0, 0))
_PRUNED_FROM = 25  # states; with fewer, a whole step costs less than choosing what to skip


@helper
def vector_times_table(semiring: Semiring, vector: Array, table: Array, result: Array) -> None:
    """The chain's step, in either direction: result[j] = sum over i of vector[i] table[i, j].

    Nearly all the time of a sweep is spent here. Where few states are impossible, `_sum_by_columns` adds the same
    terms in the same order, faster.
    """
    if _is_dense(semiring, view(vector, 0, len(table))):
        _sum_by_columns(semiring, vector, table, result)
        return
    fill(view(result, 0, table.shape[1]), semiring.zero)
    for i in range(len(table)):
        weight = vector[i]
        if weight > semiring.zero:
            for j in range(0, table.shape[1], LANES):
                store(result, j, semiring.plus(load(result, j), semiring.times(weight, load(table[i], j))))


@methods
class DenseEdges(NamedTuple):
    """The `Edges` of `Tables`."""

    scores: Array  # (node, state)
    types: Array  # node -> its edge's table; empty when there is only one
    boundary: Array  # (side, state) scores
    down: Array  # (type, parent state, child state) weights
    up: Array  # the same, transposed
    log_scales: Array  # type -> the score that was taken out of its table
    leads: Array  # max-sum only, or empty: (type, b, c) -> the most that c gains on b under any parent

    def type_of(self, node: int) -> int:
        return self.types[node] if len(self.types) else 0

    def belief_width(self, node: int) -> int:
        return self.down.shape[2]

    def message_width(self, node: int) -> int:
        return self.down.shape[2]

    def load(self, semiring: Semiring, node: int, side: int, belief: Array) -> float:
        return load_scores(semiring, self.scores[node], self.boundary[side], belief)

    def send_up(self, semiring: Semiring, node: int, belief: Array, message: Array, parent: Array) -> float:
        if len(self.leads):
            _send_contenders(semiring, belief, self.up[self.type_of(node)], self.leads[self.type_of(node)], message)
        else:
            vector_times_table(semiring, belief, self.up[self.type_of(node)], message)
        multiply(semiring, parent, message, parent)
        return self.log_scales[self.type_of(node)]

    def divide_out(self, semiring: Semiring, node: int, parent: Array, message: Array) -> None:
        divide(semiring, parent, message, message)

    def send_down(self, semiring: Semiring, node: int, outside: Array, belief: Array, spare: Array) -> None:
        vector_times_table(semiring, outside, self.down[self.type_of(node)], spare)
        multiply(semiring, belief, spare, belief)

    def add_expected_counts(self, semiring: Semiring, node: int, outside: Array, belief: Array, counts: Array) -> None:
        add_joint(semiring, outside, self.down[self.type_of(node)], belief, counts)

    def report(self, semiring: Semiring, node: int, belief: Array, marginals: Array) -> None:
        store_probabilities(semiring, belief, marginals[node])

    def options(self, semiring: Semiring, node: int, above: int, belief: Array, weights: Array) -> int:
        multiply(semiring, self.down[self.type_of(node), above], belief, view(weights, 0, len(belief)))
        return len(belief)

    def state(self, node: int, above: int, option: int) -> int:
        return option

    def label(self, node: int, state: int) -> int:
        return state


class Tables:
    """`Transitions` as scores [type, parent state, child state], with scores for the first and last node of a chain."""

    def __init__(self, tables: Array, start: Array | None = None, end: Array | None = None, prune: bool = False):
        self.tables = tables
        self.type_count, self.states = tables.shape[:2]
        self.start = np.zeros(self.states) if start is None else start
        self.end = np.zeros(self.states) if end is None else end
        self.width = padded_width(self.states)
        self.count_size = self.states * self.width
        self._prunes = prune
        self._compiled: dict[type, tuple[Array, ...] | None] = {}

    @staticmethod
    def of_chain(scores: Array) -> "Tables":
        """From (1, K + 1, K + 1) scores, where row K is the start and column K the end."""
        return Tables(scores[:, :-1, :-1], scores[0, -1, :-1], scores[0, :-1, -1])

    @staticmethod
    def free(states: int) -> "Tables":
        return Tables(np.zeros((1, states, states)))

    def for_tagging(self) -> "Tables":
        """The same scores, for tables that are used many times on words that rule most tags out.

        Max-sum then spends K^3 once on bounds that let it skip states. Its answers do not change.
        """
        return Tables(self.tables, self.start, self.end, prune=self.states >= _PRUNED_FROM)

    def edges(self, semiring: Semiring, scores: Array, types: Array) -> DenseEdges | None:
        if type(semiring) not in self._compiled:
            self._compiled[type(semiring)] = self._compile(semiring)
        parts = self._compiled[type(semiring)]
        return None if parts is None else DenseEdges(scores, types, *parts)

    def _compile(self, semiring: Semiring) -> tuple[Array, ...] | None:
        log_scales = np.maximum.reduce(self.tables, axis=(1, 2))
        log_scales[log_scales == -np.inf] = 0.0
        weights = np.subtract(self.tables, log_scales[:, None, None], out=paged_empty(self.tables.shape))
        if not make_weights(semiring, weights):
            return None
        # One allocation holds it all: for a short sequence, making arrays costs more than the sweeps.
        states = self.states
        rows = paged_full((SIDES + 2 * self.type_count * states, self.width), semiring.zero)
        boundary, tables = rows[:SIDES], rows[SIDES:].reshape(2, self.type_count, states, self.width)
        tables[0, :, :, :states], tables[1, :, :, :states] = weights, weights.swapaxes(1, 2)
        boundary[:, :states] = boundary_scores(self.start, self.end)
        leads = _leads(weights) if self._prunes and isinstance(semiring, MaxSum) else _NO_LEADS
        return boundary, tables[0], tables[1], log_scales, leads

    def pair_marginals(self, counts: Array) -> Array:
        tables = counts.reshape(*counts.shape[:-1], self.states, self.width)
        return np.ascontiguousarray(tables[..., : self.states])

    def linear_scores(self) -> tuple[Array, Array]:
        edges = pad(np.array([self.tables, self.tables + self.end]), 0.0)
        return edges.reshape(2, -1, self.count_size), np.array([self.start, self.start + self.end])

    def forbidding(self, allowed: Array) -> "Tables":
        penalty = np.where(allowed, 0.0, -np.inf).reshape(-1, self.states + 1, self.states + 1)
        start, end = self.start + penalty[0, -1, :-1], self.end + penalty[0, :-1, -1]
        return Tables(self.tables + penalty[:, :-1, :-1], start, end, self._prunes)

    def support(self) -> "Tables":
        tables, start, end = (np.where(each > -np.inf, 0.0, -np.inf) for each in (self.tables, self.start, self.end))
        return Tables(tables, start, end)


class PaddedTables(Tables):
    """Many small tables, of which only the first sizes[type] parent and child states can occur."""

    def __init__(self, tables: Array, sizes: Array):
        super().__init__(tables)
        self._sizes = sizes

    def _compile(self, semiring: Semiring) -> tuple[Array, ...] | None:
        log_scales, boundary = np.zeros(self.type_count), pad(boundary_scores(self.start, self.end), semiring.zero)
        down, up = paged_full((2, self.type_count, self.states, self.width), semiring.zero)
        in_range = _fill_weights(self.tables, self._sizes, int(isinstance(semiring, SumProduct)), down, up, log_scales)
        return (boundary, down, up, log_scales, _NO_LEADS) if in_range else None


@plain_entry
def _fill_weights(tables: Array, sizes: Array, as_exp: int, down: Array, up: Array, log_scales: Array) -> bool:
    """What `Tables` does to whole tables, for only the entries that are not padding. Those must be finite."""
    in_range = True
    for kind in range(len(tables)):
        top = tables[kind, 0, 0]
        for a in range(sizes[kind, 0]):
            for b in range(sizes[kind, 1]):
                top = max(top, tables[kind, a, b])
        log_scales[kind] = top
        for a in range(sizes[kind, 0]):
            for b in range(sizes[kind, 1]):
                score = tables[kind, a, b] - top
                in_range &= not as_exp or score >= LOG_SMALLEST
                down[kind, a, b] = up[kind, b, a] = np.exp(score) if as_exp else score
    return in_range


@helper
def _is_dense(semiring: Semiring, vector: Array) -> bool:
    """Whether over a third of the states seem possible. Usually all are, and the two ends save counting."""
    if min(vector[0], vector[len(vector) - 1]) > semiring.zero:
        return True
    count = 0
    for at in range(0, len(vector), LANES):
        count += lane_count(load(vector, at) > semiring.zero)
    return 3 * count > len(vector)


@helper
def _sum_by_columns(semiring: Semiring, vector: Array, table: Array, result: Array) -> None:
    """Four SIMD vectors of columns at a time, so that their sums stay in registers."""
    rows, width = table.shape
    for at in range(0, width, 4 * LANES):
        count = min((width - at) // LANES, 4)
        a = b = c = d = splat(semiring.zero)
        for i in range(rows):
            weight, entries = splat(vector[i]), view(table, i * width + at, width - at)
            a = semiring.accumulate(a, semiring.times(weight, load(entries, 0)))
            if count > 1:
                b = semiring.accumulate(b, semiring.times(weight, load(entries, LANES)))
            if count > 2:
                c = semiring.accumulate(c, semiring.times(weight, load(entries, 2 * LANES)))
            if count > 3:
                d = semiring.accumulate(d, semiring.times(weight, load(entries, 3 * LANES)))
        store(result, at, a)
        if count > 1:
            store(result, at + LANES, b)
        if count > 2:
            store(result, at + 2 * LANES, c)
        if count > 3:
            store(result, at + 3 * LANES, d)


@helper
def add_joint(semiring: Semiring, left: Array, table: Array, right: Array, counts: Array) -> None:
    """counts[i, j] += left[i] table[i, j] right[j], as a plain probability."""
    rows, width = table.shape
    for i in range(rows):
        weight = left[i]
        if weight > semiring.zero:
            entries, totals = table[i], view(counts, i * width, width)
            for at in range(0, width, LANES):
                joint = semiring.times(semiring.times(weight, load(entries, at)), load(right, at))
                store(totals, at, load(totals, at) + semiring.to_probability(joint))


@helper
def _send_contenders(semiring: Semiring, belief: Array, table: Array, leads: Array, message: Array) -> None:
    """Max-sum's message, exactly, from only the states that can overtake the best one under some parent."""
    best = first_largest(belief)
    lead, bar = leads[best], belief[best]
    fill(message, semiring.zero)
    for state in range(len(table)):
        score = belief[state]
        if score + lead[state] >= bar:
            for j in range(0, len(message), LANES):
                store(message, j, semiring.plus(load(message, j), score + load(table[state], j)))


def _leads(tables: Array) -> Array:
    """leads[t, b, c] = max over p of tables[t, p, c] - tables[t, p, b], with room for rounding."""
    leads = np.empty(tables.shape)
    with np.errstate(invalid="ignore"):  # where both are impossible the difference is NaN, which fmax ignores
        for state in range(tables.shape[-1]):
            leads[:, state] = np.fmax.reduce(tables - tables[..., state, None], axis=1, initial=-np.inf)
    return leads + 1e-6
