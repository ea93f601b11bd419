"""The gradient of a CRF's loss, -ln P(labels):

    the counts of states and edges that the model expects, less those expected once the labels are given.

Both come from the engine's marginals, so a state that nothing can reach has a gradient of zero.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from seqbp._support.arrays import Array
from seqbp.engine.potentials import Potentials
from seqbp.errors import ImpossibleError


def loss_gradient(potentials: Potentials, labels: Array, slots: Array, slot_count: int) -> tuple[Array, Array, Array]:
    """Each tree's ln Z, and the gradient by the nodes' scores and by the edges'.

    `labels` is a state for each node, or a (node, state) mask of candidates. Node i's edge adds to table slots[i].

    A (node, state) array of floats is soft targets. The loss is then the cross-entropy from their product over the
    nodes, renormalised over the assignments that are possible.
    """
    log_z, by_node, by_edge = _expect(potentials, slots, slot_count)
    if labels.ndim == 2:
        given = _independent(potentials, labels) if labels.dtype.kind == "f" else potentials.masked(labels)
        _, given_nodes, given_edges = _expect(given, slots, slot_count)
        return log_z, by_node - given_nodes, by_edge - given_edges
    # One state for each node needs no sweep: its counts are ones.
    (nodes, above, bounds), states = potentials.forest, by_node.shape[1]
    has_edge = np.ones(len(nodes) + 1)
    has_edge[bounds] = 0.0
    by_node.reshape(-1)[np.arange(0, by_node.size, states) + labels] -= 1.0
    cells = (slots[nodes] * states + labels[nodes.take(above, mode="clip")]) * states + labels[nodes]
    np.subtract.at(by_edge.reshape(-1), cells, has_edge[:-1])
    return log_z, by_node, by_edge


def _independent(potentials: Potentials, chances: Array) -> Potentials:
    scores = np.log(chances, out=np.full(chances.shape, -np.inf), where=(chances > 0) & (potentials.scores > -np.inf))
    return replace(potentials, scores=scores, transitions=potentials.transitions.support())


def _expect(potentials: Potentials, slots: Array, slot_count: int) -> tuple[Array, Array, Array]:
    log_z, marginals, counts = potentials.expected_counts(slots, slot_count)
    return log_z, marginals, potentials.transitions.pair_marginals(counts)


class Likelihood:
    """ln P(labels) for each chain of a batch, as `values`. Each chain's edges are counted apart, for its weight."""

    def __init__(self, potentials: Potentials, labels: Array, with_gradient: bool) -> None:
        bounds = potentials.forest.bounds
        lengths = bounds[1:] - bounds[:-1]
        self._owners = np.arange(len(lengths)).repeat(lengths)  # token -> its chain
        self._firsts, self._lasts = bounds[:-1][lengths > 0], bounds[1:][lengths > 0] - 1
        given = self._path_scores(potentials, labels) if labels.ndim == 1 else potentials.masked(labels).sweep()
        if given.min(initial=0.0) == -np.inf:
            potentials.log_partition()  # the fault may not be the labels'
            cause = "a constraint or a -inf rules them out"
            raise ImpossibleError(f"the tags of sequence {given.argmin()} are impossible: {cause}")
        if with_gradient:
            log_z, self._by_node, self._by_edge = loss_gradient(potentials, labels, self._owners, len(lengths))
        self.values: Array = given - (log_z if with_gradient else potentials.log_partition())

    def gradient(self, weights: Array) -> tuple[Array, Array, Array, Array]:
        """Of the sum of weights * values: by the scores, the transitions, the start and the end."""
        scores = self._by_node * -weights[self._owners, None]
        edges = np.einsum("s,sab->ab", -weights, self._by_edge)
        return scores, edges, scores[self._firsts].sum(axis=0), scores[self._lasts].sum(axis=0)

    def _path_scores(self, potentials: Potentials, path: Array) -> Array:
        tables: Any = potentials.transitions
        scores = tables.tables[0, path[potentials.forest.above], path]
        scores[self._firsts] = tables.start[path[self._firsts]]
        scores[self._lasts] += tables.end[path[self._lasts]]
        scores += potentials.scores[np.arange(len(path)), path]
        return np.bincount(self._owners, scores, len(potentials.forest.bounds) - 1)
