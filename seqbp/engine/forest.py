"""The shape that the sweeps walk. A batch of sentences is a forest of chains."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from seqbp._jit.policy import entry
from seqbp._jit.rows import Ragged
from seqbp._support.arrays import Array
from seqbp.errors import SeqbpError


class Forest(NamedTuple):
    """Nodes listed tree by tree, each after its parent. An index into that list is a place."""

    nodes: Array  # place -> node
    above: Array  # place -> its parent's place; not read at a root
    bounds: Array  # tree t fills the places bounds[t] : bounds[t + 1], and its root is the first


class Tree(NamedTuple):
    """One tree and the space to work on it. Rows are indexed by place, and the root's place is 0."""

    nodes: Array
    parents: Array
    beliefs: Ragged
    messages: Ragged  # from each node to its parent
    states: Array
    spare: Array


def chain_forest(bounds: Array) -> Forest:
    """Sequence t is the nodes bounds[t] : bounds[t + 1]. Its first node is its root."""
    places = np.arange(-1, bounds[-1])
    return Forest(places[1:], places[:-1], bounds)


def tree_forest(parents: Array, describe: Callable[[int], str] = "node {}".format) -> Forest:
    """One tree for each root, in the order of the roots. `parents` must be in -1..N-1."""
    roots = np.count_nonzero(parents < 0)
    forest = Forest(np.empty_like(parents), np.empty_like(parents), np.empty(roots + 1, np.int64))
    on_cycle = order_trees(parents, *forest)
    if on_cycle >= 0:
        raise SeqbpError(f"{describe(on_cycle)} is its own ancestor: the parents form a cycle")
    return forest


def tree_of_nodes(forest: Forest) -> Array:
    trees = np.empty_like(forest.nodes)
    trees[forest.nodes] = np.repeat(np.arange(len(forest.bounds) - 1), np.diff(forest.bounds))
    return trees


@entry
def order_trees(parents: Array, nodes: Array, above: Array, bounds: Array) -> int:
    """Fill a Forest from a parent array, with trees in the order of their roots.

    Returns -1, or a node on a cycle. It uses no recursion, so any depth works.
    """
    count = len(parents)
    tree_of = np.full(count, -1)
    trees = 0
    for node in range(count):
        tree_of[node] = trees if parents[node] < 0 else -1
        trees += parents[node] < 0
    bounds[:] = 1
    bounds[0] = 0

    # Climb from each node to one that is already listed, then list the path from the top down.
    # Meanwhile bounds[t + 1] counts tree t's nodes, and `rank` is a node's place within its tree.
    rank, path = np.zeros(count, np.int64), above
    for node in range(count):
        depth = 0
        while tree_of[node] < 0:
            if depth == count:
                return node
            path[depth], node = node, parents[node]
            depth += 1
        tree = tree_of[node]
        for step in range(depth - 1, -1, -1):
            tree_of[path[step]], rank[path[step]] = tree, bounds[tree + 1]
            bounds[tree + 1] += 1

    for tree in range(trees):
        bounds[tree + 1] += bounds[tree]
    for node in range(count):
        first = bounds[tree_of[node]]
        nodes[first + rank[node]], above[first + rank[node]] = node, first + rank[parents[node]]
    return -1
