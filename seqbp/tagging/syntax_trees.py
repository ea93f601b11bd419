"""Inference over the nodes of an `nltk.Tree`."""

from collections.abc import Mapping, Sequence, Set
from typing import Any

import numpy as np

from seqbp._support.arrays import Array
from seqbp._support.checks import as_scores
from seqbp.engine.posterior import tree as tree_posterior
from seqbp.errors import SeqbpError, unknown_name

Position = tuple[int, ...]


class LabelledTree:
    """The distribution over a label for each subtree. Answers are trees of the same shape and leaves."""

    def __init__(self, tree: Any, labels: Sequence[Any], scores: Mapping[Position, Any], transitions: Any) -> None:
        if not hasattr(tree, "treepositions"):
            raise SeqbpError(f"expected an nltk.Tree, not a {type(tree).__name__}")
        self.labels = tuple(labels)
        if (
            isinstance(labels, str | Set)
            or len(set(self.labels)) != len(self.labels)
            or not isinstance(scores, Mapping)
        ):
            raise SeqbpError("labels is a list of distinct names, and scores maps tree positions to their scores")
        # Breadth first, without recursion. _children[node][i] is that child's number, or None for a leaf.
        self._nodes, self._children, parents = [tree], [], [-1]
        for number, node in enumerate(self._nodes):
            children: list[int | None] = []
            for child in node:
                children.append(len(self._nodes) if hasattr(child, "treepositions") else None)
                if children[-1] is not None:
                    self._nodes.append(child)
                    parents.append(number)
            self._children.append(children)
        table = np.zeros((len(parents), len(self.labels)))
        for position, row in scores.items():
            table[self._number(position)] += self._row(row, f"scores[{position}]")
        self._nodes = [list(node) for node in self._nodes]  # the leaves as they are now
        steps = as_scores(transitions, "transitions", axes=(self.labels, self.labels))
        self.arrays = tree_posterior(table, parents, steps)  # the nodes in breadth-first order

    def _number(self, position: Position) -> int:
        """A leaf has no label of its own, so its position means the subtree above it."""
        number: int | None = 0
        try:
            for index in position:
                above, number = number, self._children[number][index]  # type: ignore[index]
        except (IndexError, TypeError):
            raise SeqbpError(
                f"the tree has no position {position!r}; positions are tuples, and () is the root"
            ) from None
        return above if number is None else number  # type: ignore[return-value]

    def _row(self, row: Any, name: str) -> Array:
        if isinstance(row, str):
            row = {row: 0.0}
        if isinstance(row, Mapping):
            for label in row.keys() - set(self.labels):
                raise unknown_name("label", label, self.labels)
            row = [row.get(label, -np.inf) for label in self.labels]
        return as_scores(row, name, (len(self.labels),), (self.labels,))

    def marginals(self) -> Any:
        """A tree whose every label is {label: probability}."""
        return self._relabel([dict(zip(self.labels, row)) for row in self.arrays.marginals().tolist()])

    def best(self) -> Any:
        """A tree with the jointly most probable labels."""
        return self._relabel([self.labels[state] for state in self.arrays.best()])

    def log_partition(self) -> float:
        return float(self.arrays.log_partition()[0])

    def _relabel(self, values: list[Any]) -> Any:
        from nltk import Tree

        trees = [Tree(value, []) for value in values]
        for tree, node, children in zip(trees, self._nodes, self._children):
            tree.extend(leaf if child is None else trees[child] for leaf, child in zip(node, children))
        return trees[0]


def label_tree(tree: Any, labels: Sequence[Any], scores: Mapping[Position, Any], transitions: Any) -> LabelledTree:
    """Infer a label for every subtree of an `nltk.Tree`, from scores for some of them.

    scores       {tree position: a score for each label, or {label: score} where the others are
                 impossible, or one label that is certain}
    transitions  (K, K) scores, indexed [parent's label, child's label]
    """
    return LabelledTree(tree, labels, scores, transitions)
