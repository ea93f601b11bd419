"""Chains and trees from arrays of scores. Scores are natural logs, and -inf is impossible."""

from collections.abc import Sequence
from typing import Any

from seqbp._kernels.rows import Array
from seqbp.errors import SeqbpError
from seqbp.inference.checks import as_indices, as_scores, labels_of
from seqbp.inference.forest import bounds_of, chain_forest, tree_forest
from seqbp.inference.posterior import Posterior, unchecked_posterior
from seqbp.inference.transitions import ONE_TYPE, Tables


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
    return unchecked_posterior(scores, chain_forest(bounds), tables)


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
    return unchecked_posterior(scores, forest, Tables(tables), types, "tree {}".format)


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
