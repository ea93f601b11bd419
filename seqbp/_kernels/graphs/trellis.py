"""A chain's messages in both directions, kept whole for reading. It uses the edges' own steps, in logs."""

import numpy as np

from seqbp._kernels.algebras import Algebra
from seqbp._kernels.edges.tables import TableEdges
from seqbp._kernels.forest import Forest
from seqbp._kernels.jit import entry, helper
from seqbp._kernels.rows import Array
from seqbp._kernels.sweeps import FIRST, LAST


@entry
def fill_trellis(algebra: Algebra, edges: TableEdges, forest: Forest, forward: Array, backward: Array) -> None:
    """Rows are nodes, padded to whole lanes.

    forward[i](c)    = score[i](c) * sum over p of forward[i - 1](p) edge(p, c)
    backward[i-1](p) = sum over c of edge(p, c) score[i](c) backward[i](c)
    """
    belief, spare = np.empty(forward.shape[1]), np.empty(forward.shape[1])
    for chain in range(len(forest.bounds) - 1):
        first, last = forest.bounds[chain], forest.bounds[chain + 1] - 1
        for place in range(first, last + 1):
            node = forest.nodes[place]
            log_scale = edges.load(algebra, node, FIRST * (place == first), forward[node])
            if place > first:
                edges.send_down(algebra, node, forward[forest.nodes[place - 1]], forward[node], spare)
                log_scale += edges.log_scales[edges.type_of(node)]
            restore_scale(forward[node], log_scale)
        for place in range(last, first - 1, -1):
            node = forest.nodes[place]
            for state in range(len(belief) if place == last else 0):
                backward[node, state] = edges.boundary[LAST, state]
            if place > first:
                message = backward[forest.nodes[place - 1]]
                log_scale = edges.load(algebra, node, 0, belief)
                for state in range(len(belief)):
                    belief[state] += backward[node, state]
                restore_scale(message, log_scale + edges.send_up(algebra, node, belief, message, spare))


@helper
def restore_scale(scores: Array, log_scale: float) -> None:
    for state in range(len(scores)):
        scores[state] += log_scale
