"""Bayesian networks: factor graphs whose factors are conditional probability tables."""

import graphlib
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from seqbp._support.arrays import Array
from seqbp.errors import SeqbpError
from seqbp.graphs.checks import as_below_one, as_list
from seqbp.graphs.factors import read_table
from seqbp.graphs.graph import FactorGraph
from seqbp.graphs.variables import Name

if TYPE_CHECKING:
    from seqbp.graphs.drawing import Drawing

_ROUNDING = 1e-14  # a row that is this near 1 is left alone, so that normalising twice changes nothing


class BayesianNetwork:
    """Variables, each with a table of P(variable | its parents) (Pearl, 1988). `to_factor_graph` answers queries.

    Args:
        tolerance: How far a row's sum may be from 1. Such a row is divided by its sum.

    Raises:
        SeqbpError: From any method, for an unknown name, a row further from 1, a missing table or a cycle.

    >>> network = seqbp.BayesianNetwork()
    >>> network.add_variable("rain", ["yes", "no"])
    >>> network.add_variable("grass", ["wet", "dry"])
    >>> network.add_table("rain", [], [0.2, 0.8])
    >>> network.add_table("grass", ["rain"], [[1.0, 0.0], [0.25, 0.75]])
    >>> network.to_factor_graph().exact({"grass": "wet"}).marginal("rain")
    array([0.5, 0.5])
    """

    def __init__(self, tolerance: float = 1e-6) -> None:
        self._tolerance = max(as_below_one(tolerance, "tolerance"), _ROUNDING)
        self._graph = FactorGraph()
        self._parents: dict[Name, tuple[Name, ...]] = {}

    def __repr__(self) -> str:
        arcs = sum(map(len, self._parents.values()))
        return f"<BayesianNetwork of {len(self.variables)} variables, {arcs} arcs>"

    @property
    def variables(self) -> tuple[Name, ...]:
        """The variables' names, in the order added."""
        return self._graph.variables

    def states(self, variable: Name) -> tuple[Name, ...]:
        """A variable's states, in order."""
        return self._graph.states(variable)

    def parents(self, variable: Name) -> tuple[Name, ...]:
        """A variable's parents, in the order of its table's axes. It has none until it has a table."""
        self.states(variable)  # raises for an unknown name
        return self._parents.get(variable, ())

    def add_variable(self, name: Name, states: int | Iterable[Name]) -> None:
        """`name` is anything hashable. `states` is a list of names, or a count for 0, 1, 2, ..."""
        self._graph.add_variable(name, states)

    def add_table(self, variable: Name, parents: Iterable[Name], table: ArrayLike) -> None:
        """Give P(variable | parents), with an axis for each parent and the variable's own axis last."""
        parents = as_list(parents, f"the parents of {variable!r}")
        axes = [self.states(name) for name in (*parents, variable)]
        if variable in self._parents:
            raise SeqbpError(f"{variable!r} already has a table")
        if variable in parents:
            raise SeqbpError(f"the arcs form a cycle: {variable!r} -> {variable!r}")
        rows = read_table(table, axes, f"the table of {variable!r}").values
        self._graph.add_factor([*parents, variable], self._normalised(variable, parents, rows))
        self._parents[variable] = parents

    def to_factor_graph(self) -> FactorGraph:
        """A factor for each table, in the order they were added. Every variable needs one, with no cycles."""
        for variable in self.variables:
            if variable not in self._parents:
                raise SeqbpError(f"{variable!r} has no probability table")
        if cycle := self.cycle():
            raise SeqbpError(f"the arcs form a cycle: {' -> '.join(map(repr, cycle))}")
        return self._graph.copy()

    def draw(self) -> "Drawing":
        """The network as a `graphviz.Graph`, with an arrow from each parent to its child."""
        from seqbp.graphs.drawing import Drawing, label

        drawing, numbers = Drawing("network", edge_attr={"dir": "forward"}), self._graph._variables.numbers
        for name, number in numbers.items():
            drawing.node(f"v{number}", label([name]))
            drawing.edges((f"v{numbers[parent]}", f"v{number}") for parent in self.parents(name))
        return drawing

    def cycle(self) -> list[Name]:
        """The variables along some directed cycle, with the first repeated last; empty if there is none."""
        try:
            graphlib.TopologicalSorter(self._parents).prepare()
        except graphlib.CycleError as error:
            return error.args[1]
        return []

    def _normalised(self, variable: Name, parents: tuple[Name, ...], rows: Array) -> Array:
        with np.errstate(over="ignore"):
            sums = rows.sum(axis=-1, keepdims=True)
        misses = np.abs(sums - 1)
        if misses.max() > self._tolerance:
            at = np.unravel_index(misses.argmax(), misses.shape)
            given = ", ".join(f"{parent!r} = {self.states(parent)[state]!r}" for parent, state in zip(parents, at))
            where = f" given {given}" if parents else ""
            raise SeqbpError(f"the probabilities of {variable!r}{where} sum to {sums[at]:.9g}, not 1")
        return rows / np.where(misses > _ROUNDING, sums, 1.0)
