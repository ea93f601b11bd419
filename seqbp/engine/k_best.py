"""The k best assignments of each tree, from one max-sum `collect`.

Any assignment scores the best score less a regret at each node: how far the option taken there is
behind the best one, given the parent's state. So the next best assignment always copies an earlier
one up to some place, takes the next option there, and takes the best ones after it (Lawler, 1972).
"""

import heapq

import numpy as np

from seqbp._jit.policy import entry, helper
from seqbp._jit.rows import first_largest, largest
from seqbp._jit.simd import view
from seqbp._support.arrays import Array
from seqbp.engine.edges.transitions import Edges
from seqbp.engine.forest import Forest, Tree
from seqbp.engine.passes import collect_tree, make_space, tree_at
from seqbp.engine.semirings import MaxSum
from seqbp.engine.sweeps import list_options, take_option, write_labels


@entry
def ranking_pass(semiring: MaxSum, edges: Edges, forest: Forest, best: Array, labels: Array, regrets: Array) -> None:
    """Fill `best` (tree), `labels` (rank, node) and `regrets` (tree, rank), as far as there are any."""
    space = make_space(edges, forest)
    found = np.empty((len(labels), len(space.states)), np.int64)
    losses = np.empty(len(space.states))
    for index in range(len(best)):
        if not collect_tree(semiring, edges, forest, index, space, best):
            regrets[index, 0] = 0.0 if best[index] > -np.inf else np.inf
            continue
        tree = tree_at(forest, index, space)
        # (regret, the assignment to copy, the place to leave it at, the option's rank there)
        queue = [(0.0, 0, 0, 0)]
        for rank in range(len(labels)):
            if not queue:
                break
            regret, source, place, option = heapq.heappop(queue)
            regrets[index, rank] = regret
            _deviate(semiring, edges, tree, found[source], place, option, found[rank], losses)
            write_labels(edges, tree, labels[rank])
            for later in range(place, len(tree.nodes)):
                if losses[later] < np.inf:
                    next_option = option + 1 if later == place else 1
                    heapq.heappush(queue, (regret + losses[later], rank, later, next_option))


@helper
def _deviate(
    semiring: MaxSum, edges: Edges, tree: Tree, source: Array, start: int, skip: int, result: Array, losses: Array
) -> None:
    """Copy `source` before `start`, pass over `skip` options there, and take the best ones after it.

    losses[place] <- how far the next option at that place is behind the one taken.
    """
    for place in range(len(tree.nodes)):
        if place < start:
            tree.states[place] = source[place]
        else:
            options = view(tree.spare, 0, list_options(semiring, edges, tree, place))
            taken, score = 0, 0.0
            for _ in range(skip + 1 if place == start else 1):
                taken = first_largest(options)
                score, options[taken] = options[taken], -np.inf
            take_option(edges, tree, place, taken)
            losses[place] = score - largest(options)
        result[place] = tree.states[place]
