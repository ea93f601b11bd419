"""The shape that the sweeps walk. A batch of sentences is a forest of chains."""

from typing import NamedTuple

import numpy as np

from seqbp._kernels.jit import entry
from seqbp._kernels.rows import Array


class Forest(NamedTuple):
    """Nodes listed tree by tree, each after its parent. An index into that list is a place."""

    nodes: Array  # place -> node
    above: Array  # place -> its parent's place; not read at a root
    bounds: Array  # tree t fills the places bounds[t] : bounds[t + 1], and its root is the first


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
