"""Inference over the nodes of an `nltk.Tree`."""

from collections.abc import Hashable, Mapping, Sequence, Set
from typing import Any

import numpy as np
from nltk import Tree
from numpy.typing import ArrayLike

from seqbp._support.arrays import Array
from seqbp._support.checks import as_scores
from seqbp.engine.posterior import tree as tree_posterior
from seqbp.errors import SeqbpError, unknown_name

Position = tuple[int, ...]


class LabelledTree:
    """The distribution over a label for each subtree, from `seqbp.label_tree`. Answers are trees of the same shape."""

    def __init__(self, tree: Tree, labels: Sequence[Any], scores: Mapping[Position, Any], transitions: Any) -> None:
        self.labels = tuple(labels)
        # A copy of the tree, whose labels number its nodes breadth first. Without recursion, any depth works.
        self._nodes, parents = [Tree(0, tree)], [-1]
        for node in self._nodes:
            for index, child in enumerate(node):
                if isinstance(child, Tree):
                    node[index] = Tree(len(self._nodes), child)
                    self._nodes.append(node[index])
                    parents.append(node.label())
        table = np.zeros((len(parents), len(self.labels)))
        for position, row in scores.items():
            table[self._number(position)] += self._row(row, f"scores[{position}]")
        pairs = as_scores(transitions, "transitions", axes=(self.labels, self.labels))
        self._posterior = tree_posterior(table, parents, pairs)

    def _number(self, position: Position) -> int:
        """A leaf has no label of its own, so its position means the subtree above it."""
        above = node = self._nodes[0]
        try:
            for index in position:
                above, node = node, list.__getitem__(node, index)  # unlike `node[index]`, it refuses a leaf
        except (IndexError, TypeError):
            hint = "positions are tuples, and () is the root"
            raise SeqbpError(f"the tree has no position {position!r}; {hint}") from None
        return (node if isinstance(node, Tree) else above).label()

    def _row(self, row: Any, name: str) -> Array:
        if isinstance(row, str):
            row = {row: 0.0}
        if isinstance(row, Mapping):
            for label in row.keys() - set(self.labels):
                raise unknown_name("label", label, self.labels)
            row = [row.get(label, -np.inf) for label in self.labels]
        return as_scores(row, name, (len(self.labels),), (self.labels,))

    def marginals(self) -> Tree:
        """A tree whose every label is {label: probability}."""
        return self._relabel([dict(zip(self.labels, row)) for row in self._posterior.marginals().tolist()])

    def best(self) -> Tree:
        """A tree with the jointly most probable labels."""
        return self._relabel([self.labels[state] for state in self._posterior.best()])

    def log_partition(self) -> float:
        """ln Z, the log of the summed weight of all labellings."""
        return float(self._posterior.log_partition()[0])

    def _relabel(self, values: list[Any]) -> Tree:
        trees = [Tree(value, []) for value in values]
        for tree, node in zip(trees, self._nodes):
            tree.extend(trees[child.label()] if isinstance(child, Tree) else child for child in node)
        return trees[0]


def label_tree(
    tree: Tree, labels: Sequence[Hashable], scores: Mapping[Position, Any], transitions: ArrayLike
) -> LabelledTree:
    """Infer a label for every subtree of an `nltk.Tree`, from scores for some of them. Scores are natural logs.

    Args:
        tree: Its own labels are ignored, and it stays as it is.
        labels: The K labels that a subtree can take.
        scores: {tree position: a score for each label, or {label: score} where the others are impossible, or one
            label that is certain}. A leaf's position means the subtree above it.
        transitions: (K, K) scores, indexed [parent's label, child's label].

    Returns:
        The distribution, which has `best()`, `marginals()` and `log_partition()`.

    Raises:
        SeqbpError: A position or a label is unknown, or the scores have the wrong shape.

    >>> from nltk import Tree
    >>> phrase = Tree.fromstring("(S (NP it) (VP shines))")
    >>> print(seqbp.label_tree(phrase, ["bad", "good"], {(1,): "good"}, np.log([[0.7, 0.3], [0.3, 0.7]])).best())
    (good (good it) (good shines))
    """
    if not isinstance(tree, Tree):
        raise SeqbpError(f"expected an nltk.Tree, not a {type(tree).__name__}")
    names = tuple(labels)
    if isinstance(labels, str | Set) or len(set(names)) != len(names) or not isinstance(scores, Mapping):
        raise SeqbpError("labels is a list of distinct names, and scores maps tree positions to their scores")
    return LabelledTree(tree, names, scores, transitions)
