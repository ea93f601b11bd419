"""What joins neighbouring nodes, and its first-order form: K x K tables."""

from collections.abc import Iterable, Sequence
from typing import Any, Protocol

import numpy as np

from seqbp._jit.rows import pad, padded_width
from seqbp._support.arrays import Array, paged_empty, paged_full
from seqbp._support.checks import as_count, members
from seqbp.engine.edges.dense import TableEdges
from seqbp.engine.semirings import MaxSum, Semiring, make_weights
from seqbp.engine.sweeps import SIDES
from seqbp.errors import SeqbpError

ONE_TYPE = np.empty(0, np.int64)
_NO_LEADS = np.empty((0, 0, 0))
_PRUNED_FROM = 25  # states; with fewer, a whole step costs less than choosing what to skip


class Transitions(Protocol):
    """The scores of a structure's edges and ends. It is immutable, and shared between posteriors."""

    @property
    def states(self) -> int:
        """K, the number of a node's scores."""

    @property
    def width(self) -> int:
        """The numbers in one node's belief."""

    @property
    def count_size(self) -> int:
        """The numbers that `Edges.tally` adds to."""

    @property
    def type_count(self) -> int: ...

    def edges(self, semiring: Semiring, scores: Array, types: Array) -> Any:
        """The compiled edge kind, or None if the semiring cannot hold these weights."""

    def pair_marginals(self, counts: Array) -> Array:
        """(..., count_size) counts as (..., K, K)."""

    def linear_scores(self) -> tuple[Array, Array]:
        """What an expected score is linear in, apart from the nodes' own scores.

        The first, (2, type, count_size), weighs an edge's counts, and the second, (2, K), the root's
        marginal. Index 1 is for when that node is the last of its chain.
        """

    def forbidding(self, allowed: Array) -> "Transitions":
        """A copy with only the steps of a (K + 1, K + 1) mask, or of one for each type. K is a start or end."""

    def support(self) -> "Tables":
        """First-order scores of 0 for the steps that have any probability, and -inf for the others."""


def allowed_pairs(forbidden: Iterable[tuple[int | None, int | None]], states: int) -> Array:
    """The (K + 1, K + 1) mask of the (previous, next) pairs that are left. None, at index K, is an end of a chain."""
    allowed = np.ones((states + 1, states + 1), bool)
    for pair in members(forbidden):
        ends = list(pair) if isinstance(pair, Sequence) or np.ndim(pair) else []
        if len(ends) != 2 or all(end is None for end in ends):
            raise SeqbpError(f"a forbidden pair is (previous, next), of which one may be None, not {pair!r}")
        row, column = (states if end is None else as_count(end, "a forbidden state", 0, states - 1) for end in ends)
        allowed[row, column] = False
    return allowed


def boundary_scores(start: Array, end: Array) -> Array:
    """A row for each `side` of a node: inner, first, last, both."""
    return np.array([np.zeros(len(start)), start, end, start + end])


class Tables:
    """Scores [type, parent state, child state], with scores for the first and last node of a chain."""

    def __init__(self, tables: Array, start: Array | None = None, end: Array | None = None) -> None:
        self.tables = tables
        self.type_count, self.states = tables.shape[:2]
        self.start = np.zeros(self.states) if start is None else start
        self.end = np.zeros(self.states) if end is None else end
        self.width = padded_width(self.states)
        self.count_size = self.states * self.width
        self._prunes = False
        self._compiled: dict[type, tuple[Array, ...] | None] = {}

    @staticmethod
    def of_chain(steps: Array) -> "Tables":
        """From (1, K + 1, K + 1) scores, where row K is the start and column K the end."""
        return Tables(steps[:, :-1, :-1], steps[0, -1, :-1], steps[0, :-1, -1])

    @staticmethod
    def free(states: int) -> "Tables":
        return Tables(np.zeros((1, states, states)))

    def for_tagging(self) -> "Tables":
        """The same scores, for tables that are used many times on words that rule most tags out.

        Max-sum then spends K^3 once on bounds that let it skip states. Its answers do not change.
        """
        tables = Tables(self.tables, self.start, self.end)
        tables._prunes = self.states >= _PRUNED_FROM
        return tables

    def edges(self, semiring: Semiring, scores: Array, types: Array) -> TableEdges | None:
        if type(semiring) not in self._compiled:
            self._compiled[type(semiring)] = self._compile(semiring)
        parts = self._compiled[type(semiring)]
        return None if parts is None else TableEdges(scores, types, *parts)

    def _compile(self, semiring: Semiring) -> tuple[Array, ...] | None:
        log_scales = np.maximum.reduce(self.tables, axis=(1, 2))
        log_scales[log_scales == -np.inf] = 0.0
        weights = np.subtract(self.tables, log_scales[:, None, None], out=paged_empty(self.tables.shape))
        if not make_weights(semiring, weights):
            return None
        # One allocation holds it all: for a short sequence, making arrays costs more than the sweeps.
        states = self.states
        rows = paged_full((SIDES + 2 * self.type_count * states, self.width), semiring.zero, np.float64)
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
        tables = Tables(
            self.tables + penalty[:, :-1, :-1], self.start + penalty[0, -1, :-1], self.end + penalty[0, :-1, -1]
        )
        return tables.for_tagging() if self._prunes else tables

    def support(self) -> "Tables":
        return Tables(*(np.where(scores > -np.inf, 0.0, -np.inf) for scores in (self.tables, self.start, self.end)))


def _leads(tables: Array) -> Array:
    """leads[t, b, c] = max over p of tables[t, p, c] - tables[t, p, b], with room for rounding."""
    leads = np.empty(tables.shape)
    with np.errstate(invalid="ignore"):  # where both are impossible the difference is NaN, which fmax ignores
        for state in range(tables.shape[-1]):
            leads[:, state] = np.fmax.reduce(tables - tables[..., state, None], axis=1, initial=-np.inf)
    return leads + 1e-6
