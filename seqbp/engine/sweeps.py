"""Message passing on one tree: collect to the root, then distribute or backtrace from it.

On a chain, collect is the backward pass and distribute the forward one; under max-sum, collect and
backtrace are Viterbi's algorithm; over cliques, they are the junction tree algorithm. The `semiring`
says what plus and times mean, and `edges` what joins a node to its parent.
"""

import math
from typing import NamedTuple, Protocol

from seqbp._jit.policy import helper
from seqbp._jit.rows import Ragged, copy, divide_by, row
from seqbp._jit.simd import view
from seqbp._support.arrays import Array
from seqbp.engine.semirings import Semiring

FIRST, LAST = 1, 2  # flags of a node's `side`: the ends of a chain have scores of their own
SIDES = FIRST + LAST + 1


class Edges(Protocol):
    """An edge kind. `node` names a node and the edge to its parent. Rows are padded to whole lanes."""

    def belief_width(self, node: int) -> int: ...

    def message_width(self, node: int) -> int: ...

    def load(self, semiring: Semiring, node: int, side: int, belief: Array) -> float:
        """belief <- the node's own weights. Returns the log of the scale that was taken out."""

    def send_up(self, semiring: Semiring, node: int, belief: Array, message: Array, parent: Array) -> float:
        """message[p] <- sum over c of edge[p, c] belief[c]; parent *= message. Returns a log scale."""

    def divide_out(self, semiring: Semiring, node: int, parent: Array, message: Array) -> None:
        """message <- parent / message: what the parent knows from everywhere but this node."""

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


class Tree(NamedTuple):
    """One tree and the space to work on it. Rows are indexed by place, and the root's place is 0."""

    nodes: Array
    parents: Array
    beliefs: Ragged
    messages: Ragged  # from each node to its parent
    states: Array
    spare: Array


@helper
def collect(semiring: Semiring, edges: Edges, tree: Tree) -> float:
    """Send messages from the leaves to the root. Returns ln Z, or the best score under max-sum.

    message[i](p) = sum over c of edge(p, c) belief[i](c)
    belief[i](c)  = score[i](c) * product over the children j of message[j](c)
    """
    last, log_scale = len(tree.nodes) - 1, (0.0, 0.0)
    for place in range(last + 1):
        side = FIRST * (place == 0) + LAST * (place == last)
        log_scale = _add(log_scale, edges.load(semiring, tree.nodes[place], side, row(tree.beliefs, place)))
    for place in range(last, 0, -1):
        belief, parent = row(tree.beliefs, place), row(tree.beliefs, tree.parents[place])
        taken_out = edges.send_up(semiring, tree.nodes[place], belief, row(tree.messages, place), parent)
        log_scale = _add(log_scale, taken_out + semiring.rescale(parent))
    return _add(log_scale, semiring.to_log(semiring.total(row(tree.beliefs, 0))))[0]


@helper
def _add(total: tuple[float, float], term: float) -> tuple[float, float]:
    """Kahan's summation: a total comes with what rounding took from it, so a million terms stay exact."""
    term += total[1]
    rounded = total[0] + term
    return rounded, term - (rounded - total[0]) if abs(rounded) < math.inf else 0.0


@helper
def distribute(semiring: Semiring, edges: Edges, tree: Tree, marginals: Array, counts: Ragged) -> None:
    """After `collect`, send messages from the root to the leaves. Each belief becomes a marginal.

    outside[i](p)  = marginal[parent](p) / message[i](p)
    marginal[i](c) = belief[i](c) * sum over p of outside[i](p) edge(p, c)

    If `counts` has rows, each edge's marginal is added at counts.starts[node].
    """
    for place in range(len(tree.nodes)):
        finish_belief(semiring, edges, tree, place, counts)
        edges.report(semiring, tree.nodes[place], row(tree.beliefs, place), marginals)


@helper
def finish_belief(semiring: Semiring, edges: Edges, tree: Tree, place: int, counts: Ragged) -> None:
    """One step of `distribute`: turn a belief into a marginal, once its parent's is one."""
    node, belief, outside = tree.nodes[place], row(tree.beliefs, place), row(tree.messages, place)
    if place == 0:
        divide_by(semiring, belief, semiring.total(belief))
        return
    edges.divide_out(semiring, node, row(tree.beliefs, tree.parents[place]), outside)
    if len(counts.starts):
        start = counts.starts[node]
        edges.add_expected_counts(
            semiring, node, outside, belief, view(counts.values, start, len(counts.values) - start)
        )
    edges.send_down(semiring, node, outside, belief, tree.spare)


@helper
def backtrace(semiring: Semiring, edges: Edges, tree: Tree, uniforms: Array) -> None:
    """After `collect`, pick the root's state, then each node's given its parent's.

    state[i] = pick over c of edge(state[parent], c) belief[i](c)

    Max-sum picks the best, so ties stay consistent. Sum-product draws with `uniforms`, an exact sample.
    """
    for place in range(len(tree.nodes)):
        count = list_options(semiring, edges, tree, place)
        uniform = uniforms[tree.nodes[place]] if len(uniforms) else 0.0
        take_option(edges, tree, place, semiring.pick(view(tree.spare, 0, count), uniform))


@helper
def list_options(semiring: Semiring, edges: Edges, tree: Tree, place: int) -> int:
    """Put the weights of a place's options, given its parent's state, in `spare`. Returns their count."""
    belief = row(tree.beliefs, place)
    if place > 0:
        return edges.options(semiring, tree.nodes[place], tree.states[tree.parents[place]], belief, tree.spare)
    copy(belief, tree.spare)
    return len(belief)


@helper
def take_option(edges: Edges, tree: Tree, place: int, option: int) -> None:
    above = tree.states[tree.parents[place]] if place else 0
    tree.states[place] = edges.state(tree.nodes[place], above, option) if place else option


@helper
def write_labels(edges: Edges, tree: Tree, labels: Array) -> None:
    for place in range(len(tree.nodes)):
        labels[tree.nodes[place]] = edges.label(tree.nodes[place], tree.states[place])
