"""The forward and backward tables of a chain, alpha and beta, at their true scale, as in a calculation on paper."""

from dataclasses import replace

import numpy as np

from seqbp._jit.policy import entry
from seqbp._support.arrays import Array
from seqbp.engine.edges.dense import DenseEdges, Tables
from seqbp.engine.edges.transitions import LAST
from seqbp.engine.forest import Forest
from seqbp.engine.potentials import Potentials
from seqbp.engine.semirings import LOG_SUM_PRODUCT, MAX_SUM, Semiring, multiply
from seqbp.errors import SeqbpError


def trellis(chains: Potentials, maximise: bool, log: bool, forward: bool) -> Array:
    """Alpha or beta, as (N, K). Alpha is a node's own scores plus the beta of the chain read backwards."""
    (nodes, above, bounds), tables = chains.forest, chains.transitions
    if not isinstance(tables, Tables):
        raise SeqbpError("forward and backward messages need a first-order chain; this one is second-order")
    if not np.isin(np.flatnonzero(above != np.arange(len(nodes)) - 1), bounds).all():
        raise SeqbpError("forward and backward messages need a chain, and this tree has branches")
    chains.log_partition()  # raises if a sequence is impossible
    if forward:
        types, backwards = np.empty_like(nodes), Tables(tables.tables.swapaxes(1, 2), tables.end, tables.start)
        types[nodes] = np.roll(chains.edge_types()[nodes], -1)  # each edge now belongs to its other node
        forest = Forest(nodes[::-1].copy(), above, len(nodes) - bounds[::-1])
        chains = replace(chains, forest=forest, transitions=backwards, types=types)
    semiring, beta = MAX_SUM if maximise else LOG_SUM_PRODUCT, np.empty(chains.scores.shape)
    _fill_beta(semiring, chains.edges(semiring), chains.forest, beta, np.empty((3, tables.width)))
    scores = beta + chains.scores if forward else beta
    return scores if log else plain_weights(scores, "pass `log=True`")


@entry
def _fill_beta(semiring: Semiring, edges: DenseEdges, forest: Forest, beta: Array, rows: Array) -> None:
    """beta[i - 1](p) = sum over c of edge(p, c) score[i](c) beta[i](c), by the edges' own steps, in logs."""
    belief, message, no_parent = rows[0], rows[1], rows[2]
    for chain in range(len(forest.bounds) - 1):
        last, log_scale = forest.bounds[chain + 1] - 1, 0.0
        for place in range(last, forest.bounds[chain] - 1, -1):
            node = forest.nodes[place]
            for state in range(beta.shape[1]):
                beta[node, state] = log_scale + (message[state] if place < last else edges.boundary[LAST, state])
            log_scale += edges.load(semiring, node, LAST * (place == last), belief)
            if place < last:
                multiply(semiring, belief, message, belief)
            log_scale += edges.send_up(semiring, node, belief, message, no_parent)


def plain_weights(scores: Array, way_out: str) -> Array:
    """exp(scores), or an error if float64 cannot hold one of them."""
    try:
        with np.errstate(over="raise", under="raise"):
            return np.exp(scores)
    except FloatingPointError:
        worst = max(scores[np.isfinite(scores)], key=abs)
        raise SeqbpError(f"a weight of exp({worst:.6g}) is beyond the range of float64; {way_out}") from None
