"""What an edge kind provides: `Transitions`, which holds its scores in Python, and `Edges`, its steps in a kernel."""

from collections.abc import Iterable, Sequence
from typing import Any, Protocol

import numpy as np

from seqbp._support.arrays import Array
from seqbp._support.checks import as_indices, members
from seqbp.engine.semirings import Semiring
from seqbp.errors import SeqbpError

ONE_TYPE = np.empty(0, np.int64)  # in place of the edges' types, where all have the same
FIRST, LAST = 1, 2  # flags of a node's `side`: the ends of a chain have scores of their own
SIDES = FIRST + LAST + 1


class Edges(Protocol):
    """What the sweeps ask of an edge kind. Write one as a `NamedTuple` of arrays under `@methods`, as `DenseEdges` is.

    `node` names a node and the edge to its parent. Rows are padded.
    """

    def belief_width(self, node: int) -> int: ...

    def message_width(self, node: int) -> int: ...

    def load(self, semiring: Semiring, node: int, side: int, belief: Array) -> float:
        """belief <- the node's own weights. Returns the log of the scale that was taken out."""

    def send_up(self, semiring: Semiring, node: int, belief: Array, message: Array, parent: Array) -> float:
        """message[p] <- sum over c of edge[p, c] belief[c]; parent *= message. Returns a log scale."""

    def divide_out(self, semiring: Semiring, node: int, parent: Array, message: Array) -> None:
        """Hugin division. message <- parent / message: what the parent knows from everywhere but this node."""

    def send_down(self, semiring: Semiring, node: int, outside: Array, belief: Array, spare: Array) -> None:
        """belief[c] *= sum over p of outside[p] edge[p, c]."""

    def add_expected_counts(self, semiring: Semiring, node: int, outside: Array, belief: Array, counts: Array) -> None:
        """counts += the edge's marginal, outside[p] edge[p, c] belief[c]."""

    def report(self, semiring: Semiring, node: int, belief: Array, marginals: Array) -> None:
        """Write the node's marginal as probabilities."""

    def options(self, semiring: Semiring, node: int, above: int, belief: Array, weights: Array) -> int:
        """weights <- edge[above, c] belief[c], for the c that the state `above` leaves open.

        Returns their padded count.
        """

    def state(self, node: int, above: int, option: int) -> int:
        """The state that an option stands for."""

    def label(self, node: int, state: int) -> int:
        """What the caller knows a state as."""


class Transitions(Protocol):
    """The scores of a structure's edges and ends. It is never changed, and is shared between posteriors."""

    states: int  # K, the number of a node's scores
    width: int  # the numbers in one node's belief
    count_size: int  # the numbers that `Edges.add_expected_counts` adds to
    type_count: int

    def edges(self, semiring: Semiring, scores: Array, types: Array) -> Any:
        """Its `Edges`, or None if the semiring cannot hold these weights."""

    def pair_marginals(self, counts: Array) -> Array:
        """(..., count_size) counts as (..., K, K)."""

    def linear_scores(self) -> tuple[Array, Array]:
        """For entropy: the scores to multiply with the expected counts, and with the root's marginal.

        Their shapes are (2, type, count_size) and (2, K). Index 1 is for when that node is the last of its chain.
        """

    def forbidding(self, allowed: Array) -> "Transitions":
        """A copy with only the pairs of a (K + 1, K + 1) mask, or of one for each type. K is a start or end."""

    def support(self) -> Any:
        """`dense.Tables` of 0 for the pairs of states that have any probability, and -inf for the others."""


def allowed_pairs(forbidden: Iterable[tuple[int | None, int | None]], states: int) -> Array:
    """The (K + 1, K + 1) mask of the (previous, next) pairs that are left. None, at index K, is an end of a chain."""
    allowed = np.ones((states + 1, states + 1), bool)
    for pair in members(forbidden):
        ends = list(pair) if isinstance(pair, Sequence) or np.ndim(pair) else []
        if len(ends) != 2 or all(end is None for end in ends):
            raise SeqbpError(f"a forbidden pair is (previous, next), of which one may be None, not {pair!r}")
        as_indices([end for end in ends if end is not None], "a pair's forbidden states", 0, states - 1)
        allowed[tuple(states if end is None else int(end) for end in ends)] = False
    return allowed


def boundary_scores(start: Array, end: Array) -> Array:
    """A row for each `side` of a node: inner, first, last, both."""
    return np.array([np.zeros(len(start)), start, end, start + end])
