"""Chains and trees from arrays of scores. Scores are natural logs, and -inf is impossible."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from seqbp._support.arrays import Array, bounds_of
from seqbp._support.checks import are_booleans, as_count, as_indices, as_mask, as_scores, labels_of, members
from seqbp.engine.edges.dense import Tables
from seqbp.engine.edges.transitions import ONE_TYPE, allowed_pairs
from seqbp.engine.forest import chain_forest, tree_forest, tree_of_nodes
from seqbp.engine.potentials import Potentials
from seqbp.engine.trellis import trellis
from seqbp.errors import SeqbpError

Allowed = Mapping[int, int | Iterable[int]] | ArrayLike


class Posterior:
    """P(states) in proportion to exp(the nodes' scores + the edges' scores), for each sequence or tree.

    Make one with `seqbp.chain` or `seqbp.tree`. Each query runs when it is asked and returns new
    arrays. If some sequence has no possible states, every query raises `ImpossibleError`.

    N counts the nodes of all the sequences or trees, and K the states. On a chain, a node's parent is the one before.

    >>> p = seqbp.chain(np.log([[0.9, 0.2], [0.1, 0.8]]), np.log([[0.7, 0.3], [0.3, 0.7]]))
    >>> p.best(), p.given({1: 0}).marginals().round(2).tolist()
    (array([0, 1]), [[0.91, 0.09], [1.0, 0.0]])
    """

    def __init__(self, potentials: Potentials, *others: object) -> None:
        if others or not isinstance(potentials, Potentials):
            raise SeqbpError("make a Posterior with seqbp.chain or seqbp.tree")
        self._potentials = potentials

    def __repr__(self) -> str:
        (nodes, states), trees = self._potentials.scores.shape, len(self._potentials.forest.bounds) - 1
        return f"<Posterior of {trees} sequences or trees, {nodes} nodes, {states} states>"

    def marginals(self) -> Array:
        """Return P(node i is in state k), as (N, K), by forward-backward."""
        return self._potentials.marginals()

    def edge_marginals(self, summed: bool = False) -> Array:
        """Return P(parent's state, node's state), as (N, K, K), and zero at a root.

        Args:
            summed: Return their sum instead, without building them: (K, K), or (T, K, K) if edges have types.
        """
        return self._potentials.expectations()[2] if summed else self._potentials.edge_marginals()

    def log_partition(self) -> Array:
        """Return ln Z, the log of the summed weight of all assignments, for each sequence."""
        return self._potentials.log_partition()

    def best(self) -> Array:
        """Return the most probable states, as (N,), by Viterbi. A tie goes to the lowest state, from the root down."""
        return self._potentials.best()

    def sample(self, n: int, seed: int | None = 0) -> Array:
        """Return `n` independent exact samples, as (n, N). The same `seed` gives the same ones; None gives new ones."""
        return self._potentials.sample(n, seed)

    def entropy(self) -> Array:
        """Return the entropy of each sequence, in nats."""
        return self._potentials.entropy()

    def top_k(self, k: int) -> list[list[tuple[Array, float]]]:
        """Return, for each sequence, its `k` most probable (states, probability), without impossible ones."""
        states, probabilities = self._potentials.ranked(k)
        nodes, ends = self._potentials.forest.nodes, self._potentials.forest.bounds.tolist()
        if np.any(nodes[1:] < nodes[:-1]):  # group the nodes by tree, each tree's in their own order
            states = states[:, np.argsort(tree_of_nodes(self._potentials.forest), kind="stable")]
        return [list(zip(states[:, first:end], row)) for first, end, row in zip(ends, ends[1:], probabilities)]

    def log_prob(self, states: ArrayLike) -> Array:
        """Return ln P(states) for each sequence, where `states`, (N,), has a state for every node."""
        nodes, count = self._potentials.scores.shape
        pinned = as_indices(states, "states", 0, count - 1, nodes)
        return self._potentials.log_share(pinned[:, None] == np.arange(count))

    def probability(self, assignment: Allowed) -> Array:
        """Return, for each sequence, the joint probability of `assignment`, {node: a state or a set of states}."""
        return np.exp(self._potentials.log_share(self._mask(assignment)))

    def given(self, allowed: Allowed | None = None, forbidden: Iterable[tuple[int, int]] = ()) -> "Posterior":
        """Return the conditional distribution, as a new posterior.

        Args:
            allowed: An (N, K) boolean mask, or {node: a state, a set of states or a (K,) boolean mask}.
            forbidden: The pairs (parent's state, node's state) that no edge may have.
        """
        transitions = self._potentials.transitions
        pairs = allowed_pairs(forbidden, transitions.states)
        if not (pairs[-1].all() and pairs[:, -1].all()):
            raise SeqbpError("a forbidden pair is two states; rule out a first or last state with `allowed=`")
        transitions = transitions if pairs.all() else transitions.forbidding(pairs)
        masked = self._potentials.masked(self._mask({} if allowed is None else allowed))
        return Posterior(replace(masked, transitions=transitions))

    def forward(self, *, maximise: bool = False, log: bool = False) -> Array:
        """Return a chain's alpha, (N, K): the weight of all paths from the start to state k at i, with i's score.

        Args:
            maximise: Give the weight of the best such path, which is Viterbi's table.
            log: Give natural logs, which a long chain needs.
        """
        return trellis(self._potentials, maximise, log, forward=True)

    def backward(self, *, maximise: bool = False, log: bool = False) -> Array:
        """Return a chain's beta, (N, K): the weight of all paths from state k at i to the end, without i's score.

        The arguments are those of `forward`.
        """
        return trellis(self._potentials, maximise, log, forward=False)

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


def chain(
    scores: ArrayLike,
    transitions: ArrayLike,
    start: ArrayLike | None = None,
    end: ArrayLike | None = None,
    lengths: ArrayLike | None = None,
) -> Posterior:
    """Make the posterior of one or more sequences. Scores are natural logs, and -inf is impossible.

    Args:
        scores: (N, K), each position's score for each state, the sequences one after another.
        transitions: (K, K), indexed [previous, next].
        start: (K,), scores for the first state of each sequence.
        end: (K,), scores for the last state of each sequence.
        lengths: Those of the sequences, summing to N. By default there is one.

    Returns:
        The distribution over the states, which holds copies of the arrays.

    Raises:
        SeqbpError: A shape does not fit, or a score is NaN, +inf or not a number.

    >>> seqbp.chain(np.log([[0.9, 0.2], [0.9, 0.2]]), np.log([[0.7, 0.3], [0.3, 0.7]])).marginals().round(2).tolist()
    [[0.88, 0.12], [0.88, 0.12]]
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


def tree(
    scores: ArrayLike, parents: ArrayLike, transitions: ArrayLike, edge_types: ArrayLike | None = None
) -> Posterior:
    """Make the posterior of one or more trees. Scores are natural logs, and -inf is impossible.

    Args:
        scores: (N, K), each node's score for each state, the nodes in any order.
        parents: (N,), each node's parent, or -1 at a root.
        transitions: (K, K), indexed [parent, child]; or (T, K, K) with `edge_types`.
        edge_types: (N,), the table that joins each node to its parent.

    Returns:
        The distribution over the states. Its answers for each tree come in the order of their roots.

    Raises:
        SeqbpError: A shape does not fit, a score is NaN, +inf or not a number, or the parents form a cycle.

    >>> seqbp.tree([[0, 0], [0, 2], [1, 0]], [-1, 0, 0], [[0, -3], [-3, 0]]).best()
    array([1, 1, 1])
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
