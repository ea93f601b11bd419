"""Forests from sequence lengths and from parent arrays."""

from collections.abc import Callable

import numpy as np

from seqbp._kernels.forest import Forest, order_trees
from seqbp._kernels.rows import Array
from seqbp.errors import SeqbpError


def chain_forest(bounds: Array) -> Forest:
    """Sequence t is the nodes bounds[t] : bounds[t + 1]. Its first node is its root."""
    steps = np.arange(-1, bounds[-1])
    return Forest(steps[1:], steps[:-1], bounds)


def bounds_of(lengths: Array | list[int]) -> Array:
    bounds = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, out=bounds[1:], dtype=np.int64)
    return bounds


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
