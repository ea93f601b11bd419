"""Forward-backward and Viterbi, as three sweeps over a tree: `collect`, `distribute` and `backtrace`.

A chain is a tree whose root is its first node, so the textbook algorithms (Rabiner, 1989) are these:

    forward-backward   collect, then distribute, in the sum-product semiring
    Viterbi            collect, then backtrace, in the max-sum semiring (Viterbi, 1967)
    exact sampling     collect, then backtrace, in the sum-product semiring

On any tree they are belief propagation (Pearl, 1988), and over cliques the junction tree algorithm. The `semiring`
says what sum and product mean (semirings.py), and `edges` what joins a node to its parent: for an ordinary chain, the
K x K table of edges/dense.py. Below, p is a state of the parent and c a state of the child.
"""

import math

from seqbp._jit.policy import helper
from seqbp._jit.rows import Ragged, copy, row
from seqbp._jit.simd import view
from seqbp._support.arrays import Array
from seqbp.engine.edges.transitions import FIRST, LAST, Edges
from seqbp.engine.forest import Tree
from seqbp.engine.semirings import Semiring, divide_by


@helper
def collect(semiring: Semiring, edges: Edges, tree: Tree) -> float:
    """The backward pass: send messages from the leaves to the root. Returns ln Z, or the best score under max-sum.

    message[i](p) = sum over c of edge(p, c) belief[i](c)
    belief[i](c)  = score[i](c) * product over the children j of message[j](c)

    On a chain, message[i + 1] is beta[i]:  beta[i](p) = sum over c of edge(p, c) score[i + 1](c) beta[i + 1](c).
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
def distribute(semiring: Semiring, edges: Edges, tree: Tree, marginals: Array, counts: Ragged) -> None:
    """The forward pass: after `collect`, send messages from the root to the leaves. Each belief becomes a marginal.

    outside[i](p)  = marginal[parent](p) / message[i](p)
    marginal[i](c) = belief[i](c) * sum over p of outside[i](p) edge(p, c)

    The first line is Hugin division (Jensen, Lauritzen and Olesen, 1990). On a chain it gives alpha[i - 1] / Z, and the
    second is alpha[i] beta[i] / Z, with  alpha[i](c) = score[i](c) * sum over p of alpha[i - 1](p) edge(p, c).

    If `counts` has rows, each edge's marginal is added to the expected counts at counts.starts[node].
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
        own = view(counts.values, counts.starts[node], len(counts.values) - counts.starts[node])
        edges.add_expected_counts(semiring, node, outside, belief, own)
    edges.send_down(semiring, node, outside, belief, tree.spare)


@helper
def backtrace(semiring: Semiring, edges: Edges, tree: Tree, uniforms: Array) -> None:
    """Viterbi's second pass: after `collect`, pick the root's state, then each node's given its parent's.

    state[i] = pick over c of edge(state[parent], c) belief[i](c)

    Max-sum picks the best, which needs no back-pointers. Sum-product draws with `uniforms`, an exact sample.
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


@helper
def _add(total: tuple[float, float], term: float) -> tuple[float, float]:
    """Compensated summation (Kahan, 1965): a total comes with what rounding took from it."""
    term += total[1]
    rounded = total[0] + term
    return rounded, term - (rounded - total[0]) if abs(rounded) < math.inf else 0.0
