"""A chain's messages in both directions, kept whole for reading. It uses the edges' own steps, in logs."""

import numpy as np

from seqbp._jit.policy import entry, helper
from seqbp._jit.rows import copy, multiply
from seqbp._support.arrays import Array
from seqbp.engine.edges.dense import TableEdges
from seqbp.engine.forest import Forest
from seqbp.engine.semirings import Semiring
from seqbp.engine.sweeps import FIRST, LAST


@entry
def fill_trellis(semiring: Semiring, edges: TableEdges, forest: Forest, forward: Array, backward: Array) -> None:
    """Rows are nodes, padded to whole lanes.

    forward[i](c)    = score[i](c) * sum over p of forward[i - 1](p) edge(p, c)
    backward[i-1](p) = sum over c of edge(p, c) score[i](c) backward[i](c)
    """
    belief, carried, spare = np.empty(forward.shape[1]), np.empty(forward.shape[1]), np.empty(forward.shape[1])
    for chain in range(len(forest.bounds) - 1):
        first, last, log_scale = forest.bounds[chain], forest.bounds[chain + 1] - 1, 0.0
        for place in range(first, last + 1):
            node = forest.nodes[place]
            log_scale += edges.load(semiring, node, FIRST * (place == first), belief)
            if place > first:
                edges.send_down(semiring, node, carried, belief, spare)
                log_scale += edges.log_scales[edges.type_of(node)]
            copy(belief, carried)
            _write(carried, log_scale, forward[node])
        log_scale = 0.0
        for place in range(last, first - 1, -1):
            node = forest.nodes[place]
            _write(carried if place < last else edges.boundary[LAST], log_scale, backward[node])
            log_scale += edges.load(semiring, node, LAST * (place == last), belief)
            if place < last:
                multiply(semiring, belief, carried, belief)
            log_scale += edges.send_up(semiring, node, belief, carried, spare)


@helper
def _write(scores: Array, log_scale: float, row: Array) -> None:
    for state in range(len(scores)):
        row[state] = scores[state] + log_scale
