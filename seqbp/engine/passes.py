"""The sweeps over a whole forest, one tree at a time so that its messages stay in the cache.

A pass skips the trees whose `log_z` is already a number, and leaves NaN where the semiring was unsafe. So `sum_product`
runs it in rescaled probabilities, and then again in log space, which finishes exactly those trees.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from seqbp._jit.policy import allocator, entry, helper, macro
from seqbp._jit.rows import Ragged, allocate
from seqbp._jit.simd import LANES, view
from seqbp._support.arrays import Array
from seqbp.engine.edges.transitions import Edges
from seqbp.engine.forest import Forest, Tree
from seqbp.engine.semirings import LOG_SUM_PRODUCT, SUM_PRODUCT, Semiring
from seqbp.engine.sweeps import backtrace, collect, distribute, write_labels

NO_MARGINALS = np.empty((0, 0))
NO_COUNTS = Ragged(np.empty(0), np.empty(0, np.int64))
NO_UNIFORMS = np.empty((1, 0))


def unsolved(forest: Forest) -> Array:
    """A `log_z` for a pass to fill."""
    log_z = np.empty(len(forest.bounds) - 1)
    log_z.fill(np.nan)
    return log_z


def lowest(log_z: Array) -> float:
    """NaN if any tree is unsolved, and otherwise -inf if any is impossible. `argmin` costs less to call than `min`."""
    return log_z[log_z.argmin()] if len(log_z) else 0.0


def sum_product(run: Callable[..., None], edges: Callable[[Semiring], Any], forest: Forest, *outputs: Any) -> Array:
    """Run a pass and return each tree's ln Z. `edges` gives None for a semiring that cannot hold them."""
    log_z = unsolved(forest)
    for semiring in SUM_PRODUCT, LOG_SUM_PRODUCT:
        if (compiled := edges(semiring)) is not None:
            run(semiring, compiled, forest, log_z, *outputs)
            if not math.isnan(lowest(log_z)):
                break
    return log_z


@entry
def marginal_pass(
    semiring: Semiring, edges: Edges, forest: Forest, log_z: Array, marginals: Array, counts: Ragged
) -> None:
    """Forward-backward: fill `log_z`, and `marginals` and `counts` unless they are empty."""
    sweep_forest(semiring, edges, forest, make_space(edges, forest), log_z, marginals, counts)


@helper
def sweep_forest(
    semiring: Semiring, edges: Edges, forest: Forest, space: Tree, log_z: Array, marginals: Array, counts: Ragged
) -> None:
    for index in range(len(log_z)):
        if collect_tree(semiring, edges, forest, index, space, log_z) and len(marginals):
            distribute(semiring, edges, tree_at(forest, index, space), marginals, counts)


@entry
def backtrace_pass(
    semiring: Semiring, edges: Edges, forest: Forest, log_z: Array, labels: Array, uniforms: Array
) -> None:
    """Fill `log_z` and each row of `labels`: with Viterbi's states, or with a sample."""
    _trace_forest(semiring, edges, forest, make_space(edges, forest), log_z, labels, uniforms)


@helper
def _trace_forest(
    semiring: Semiring, edges: Edges, forest: Forest, space: Tree, log_z: Array, labels: Array, uniforms: Array
) -> None:
    for index in range(len(log_z)):
        if collect_tree(semiring, edges, forest, index, space, log_z):
            tree = tree_at(forest, index, space)
            for draw in range(len(labels)):
                backtrace(semiring, edges, tree, uniforms[draw])
                write_labels(edges, tree, labels[draw])


@helper
def collect_tree(semiring: Semiring, edges: Edges, forest: Forest, index: int, space: Tree, log_z: Array) -> bool:
    """`collect` one tree in `space`, unless it has been solved. Returns whether it now has messages to use."""
    if forest.bounds[index] == forest.bounds[index + 1]:
        log_z[index] = 0.0  # an empty sequence has one assignment, the empty one
    if not np.isnan(log_z[index]):
        return False
    _lay_out(edges, forest, index, space)
    log_z[index] = collect(semiring, edges, tree_at(forest, index, space))
    return log_z[index] > -np.inf


@allocator
def make_space(edges: Edges, forest: Forest) -> Tree:
    """Room for the largest tree of the forest."""
    places, beliefs, messages, widest = _measure(edges, forest)
    parents, states = np.empty(places, np.int64), np.empty(places, np.int64)
    belief_rows = Ragged(allocate(beliefs, np.float64), np.empty(places + 1, np.int64))
    message_rows = Ragged(allocate(messages, np.float64), np.empty(places + 1, np.int64))
    return Tree(forest.nodes, parents, belief_rows, message_rows, states, allocate(widest, np.float64))


@helper
def _measure(edges: Edges, forest: Forest) -> tuple[int, int, int, int]:
    places, beliefs, messages, widest = 0, 0, 0, LANES
    for index in range(len(forest.bounds) - 1):
        first, end = forest.bounds[index], forest.bounds[index + 1]
        tree_beliefs = tree_messages = 0
        for place in range(first, end):
            width = edges.belief_width(forest.nodes[place])
            tree_beliefs, widest = tree_beliefs + width, max(widest, width)
            tree_messages += edges.message_width(forest.nodes[place])
        places = max(places, end - first)
        beliefs, messages = max(beliefs, tree_beliefs), max(messages, tree_messages)
    return places, beliefs, messages, widest


@helper
def _lay_out(edges: Edges, forest: Forest, index: int, space: Tree) -> None:
    """Give each node of one tree its rows in `space`."""
    first = forest.bounds[index]
    space.beliefs.starts[0] = space.messages.starts[0] = beliefs = messages = 0
    for place in range(forest.bounds[index + 1] - first):
        beliefs += edges.belief_width(forest.nodes[first + place])
        messages += edges.message_width(forest.nodes[first + place])
        space.parents[place] = forest.above[first + place] - first
        space.beliefs.starts[place + 1], space.messages.starts[place + 1] = beliefs, messages


@macro
def tree_at(forest: Forest, index: int, space: Tree) -> Tree:
    nodes = view(forest.nodes, forest.bounds[index], forest.bounds[index + 1] - forest.bounds[index])
    return Tree(nodes, space.parents, space.beliefs, space.messages, space.states, space.spare)
