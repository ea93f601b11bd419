"""Chains and trees from arrays of scores. Scores are natural logs, and -inf is impossible."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from seqbp._support.arrays import Array, bounds_of
from seqbp._support.checks import are_booleans, as_count, as_indices, as_mask, as_scores, labels_of, members
from seqbp.engine import messages
from seqbp.engine.edges.transitions import ONE_TYPE, Tables
from seqbp.engine.forest import chain_forest, tree_forest, tree_of_nodes
from seqbp.engine.potentials import Potentials
from seqbp.errors import SeqbpError


class Posterior:
    """P(states) in proportion to exp(the nodes' scores + the edges' scores), for each sequence or tree.

    Make one with `seqbp.chain` or `seqbp.tree`. Each query runs when it is asked and returns new
    arrays. If some sequence has no possible states, every query raises `ImpossibleError`.
    """

    def __init__(self, potentials: Potentials, *others: object) -> None:
        if others or not isinstance(potentials, Potentials):
            raise SeqbpError("make a Posterior with seqbp.chain or seqbp.tree")
        self._potentials = potentials

    def __repr__(self) -> str:
        (nodes, states), trees = self._potentials.scores.shape, len(self._potentials.forest.bounds) - 1
        return f"<Posterior of {trees} sequences or trees, {nodes} nodes, {states} states>"

    def marginals(self) -> Array:
        """P(node i is in state k), as (N, K)."""
        return self._potentials.marginals()

    def edge_marginals(self, summed: bool = False) -> Array:
        """P(parent's state, node's state), as (N, K, K), and zero at a root.

        `summed` adds them up without building that: (K, K), or (type, K, K) if edges have types.
        """
        return self._potentials.expectations()[2] if summed else self._potentials.edge_marginals()

    def log_partition(self) -> Array:
        """ln Z, the log of the summed weight of all assignments, for each sequence."""
        return self._potentials.log_partition()

    def best(self) -> Array:
        """The most probable states, as (N,). A tie goes to the lowest state, from the root down."""
        return self._potentials.best()

    def sample(self, n: int, seed: int | None = 0) -> Array:
        """n independent exact samples, as (n, N)."""
        return self._potentials.sample(n, seed)

    def entropy(self) -> Array:
        """The entropy of each sequence, in nats."""
        return self._potentials.entropy()

    def top_k(self, k: int) -> list[list[tuple[Array, float]]]:
        """For each sequence, its k most probable (states, probability), without impossible ones."""
        states, probabilities = self._potentials.ranked(k)
        nodes, ends = self._potentials.forest.nodes, self._potentials.forest.bounds.tolist()
        if np.any(nodes[1:] < nodes[:-1]):  # group the nodes by tree, each tree's in their own order
            states = states[:, np.argsort(tree_of_nodes(self._potentials.forest), kind="stable")]
        return [list(zip(states[:, first:end], row)) for first, end, row in zip(ends, ends[1:], probabilities)]

    def log_prob(self, states: Any) -> Array:
        """ln P(states) for each sequence, from one state for every node."""
        nodes, count = self._potentials.scores.shape
        pinned = as_indices(states, "states", 0, count - 1, nodes)
        return self._potentials.log_share(pinned[:, None] == np.arange(count))

    def probability(self, assignment: Mapping[int, Any]) -> Array:
        """For each sequence, the joint probability of {node: a state or a set of states}."""
        return np.exp(self._potentials.log_share(self._mask(assignment)))

    def given(self, allowed: Any = None, forbidden: Iterable[tuple[int, int]] = ()) -> "Posterior":
        """The conditional distribution, given the `allowed` states and that no edge is a `forbidden` pair.

        `allowed` is an (N, K) boolean mask, or {node: a state, a set of states or a (K,) boolean mask}.
        """
        count = self._potentials.scores.shape[1]
        steps = np.ones((count + 1, count + 1), bool)
        for pair in forbidden:
            steps[tuple(as_indices(pair, "a forbidden pair", 0, count - 1, 2))] = False
        transitions = self._potentials.transitions if steps.all() else self._potentials.transitions.forbidding(steps)
        masked = self._potentials.masked(self._mask({} if allowed is None else allowed))
        return Posterior(replace(masked, transitions=transitions))

    def forward(self, *, maximise: bool = False, log: bool = False) -> Array:
        """On a chain, alpha[i, k]: the weight of all paths from the start to state k at i, its score included.

        `maximise` gives that of the best such path, which is Viterbi's table. `log` gives natural logs.
        """
        return messages.trellis(self._potentials, maximise, log, 0)

    def backward(self, *, maximise: bool = False, log: bool = False) -> Array:
        """On a chain, beta[i, k]: the weight of all paths from state k at i to the end, without i's score."""
        return messages.trellis(self._potentials, maximise, log, 1)

    def _mask(self, allowed: Any) -> Array:
        nodes, count = self._potentials.scores.shape
        if not isinstance(allowed, Mapping):
            return as_mask(allowed, "what is not a mapping from node to states", range(nodes), range(count))
        mask = np.ones((nodes, count), bool)
        for key, states in allowed.items():
            node, name = as_count(key, "a node", 0, nodes - 1), f"the states of node {key}"
            if are_booleans(listed := members(states)):
                mask[node] = as_mask(states if np.ndim(states) else listed, name, range(count))
            else:
                mask[node] = False
                mask[node, as_indices(listed, name, 0, count - 1)] = True
        return mask


def chain(scores: Any, transitions: Any, start: Any = None, end: Any = None, lengths: Any = None) -> Posterior:
    """The posterior of one or more sequences.

    scores       (N, K): each position's score for each state, the sequences one after another
    transitions  (K, K), indexed [previous, next]
    start, end   (K,): scores for the first and last state of each sequence
    lengths      of the sequences, summing to N; by default there is one
    """
    names = _state_names(scores, transitions, start, end)
    scores = _node_scores(scores, names)
    nodes, states = scores.shape
    bounds = bounds_of([nodes] if lengths is None else as_indices(lengths, "lengths", 0, nodes))
    if bounds[-1] != nodes:
        raise SeqbpError(f"lengths sum to {bounds[-1]}, but scores has {nodes} rows")
    tables = Tables(
        as_scores(transitions, "transitions", (states, states), (names, names))[None],
        None if start is None else as_scores(start, "start", (states,), (names,)),
        None if end is None else as_scores(end, "end", (states,), (names,)),
    )
    return Posterior(Potentials(scores, chain_forest(bounds), tables))


def tree(scores: Any, parents: Any, transitions: Any, edge_types: Any = None) -> Posterior:
    """The posterior of one or more trees. Answers for each tree come in the order of their roots.

    scores       (N, K), the nodes in any order
    parents      (N,): each node's parent, or -1 at a root
    transitions  (K, K), indexed [parent, child]; or (T, K, K) with `edge_types`
    edge_types   (N,): the table that joins each node to its parent
    """
    names = _state_names(scores, transitions)
    scores = _node_scores(scores, names)
    nodes, states = scores.shape
    forest = tree_forest(as_indices(parents, "parents", -1, nodes - 1, nodes))
    if edge_types is None:
        tables, types = as_scores(transitions, "transitions", (states, states), (names, names))[None], ONE_TYPE
    else:
        tables = as_scores(transitions, "transitions", axes=(None, names, names))
        if tables.shape[1:] != (states, states) or not len(tables):
            raise SeqbpError(f"transitions must have shape (types, {states}, {states}), not {tables.shape}")
        types = as_indices(edge_types, "edge_types", 0, len(tables) - 1, nodes)
    return Posterior(Potentials(scores, forest, Tables(tables), types, "tree {}".format))


def _state_names(*tables: Any) -> Sequence[Any] | None:
    """The first labels that name the states; else their numbers, if any table has labels."""
    names: Sequence[Any] | None = None
    for *_, labels in filter(None, map(labels_of, tables)):
        names = range(len(labels))
        if set(labels) != set(names):
            return labels
    return names


def _node_scores(values: Any, names: Sequence[Any] | None) -> Array:
    scores = as_scores(values, "scores", axes=(None, names))
    if scores.ndim != 2 or scores.shape[1] == 0:
        raise SeqbpError(f"scores must have shape (positions, states), with a state or more, not {scores.shape}")
    return scores
