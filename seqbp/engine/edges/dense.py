"""Edges that are K x K tables: one shared by all, or one for each type of edge."""

from typing import NamedTuple

from seqbp._jit.policy import helper, methods
from seqbp._jit.rows import divide, fill, first_largest, load_scores, multiply, store_probabilities
from seqbp._jit.simd import view
from seqbp._support.arrays import Array
from seqbp.engine.products import add_joint, add_multiple, vector_times_table
from seqbp.engine.semirings import Semiring


@methods
class TableEdges(NamedTuple):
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


@helper
def _send_contenders(semiring: Semiring, belief: Array, table: Array, leads: Array, message: Array) -> None:
    """Max-sum's message, exactly, from only the states that can overtake the best one under some parent."""
    best = first_largest(belief)
    lead, bar = leads[best], belief[best]
    fill(message, semiring.zero)
    for state in range(len(table)):
        if belief[state] + lead[state] >= bar:
            add_multiple(semiring, belief[state], table[state], message)
