"""The messages of a graph without cycles, in the order sent and at their true scale, for reading."""

from dataclasses import dataclass

import numpy as np

from seqbp._support.arrays import Array
from seqbp._support.printing import printable
from seqbp.engine.trellis import plain_weights
from seqbp.errors import SeqbpError
from seqbp.graphs.approximate.schedules import Propagation
from seqbp.graphs.approximate.updates import UpdateRule
from seqbp.graphs.factors import format_weights
from seqbp.graphs.problem import Problem
from seqbp.graphs.variables import Name

Argmax = tuple[dict[Name, Name] | None, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Message:
    """A message of belief propagation, as `FactorGraph.messages` lists them.

    Attributes:
        variable: The variable at one end of the edge. The message has an entry for each of its states.
        factor: The number of the factor at the other end.
        from_factor: Whether the factor sent it.
        from_leaf: Whether the sender has no other edge.
        log_values: Its entries, as natural logs.
        argmax: From a factor under max-sum, the other variables' best states for each entry; None if it is impossible.

    >>> graph = seqbp.FactorGraph()
    >>> graph.add_variable("a", 2)
    >>> _ = graph.add_factor(["a"], [1, 3])
    >>> graph.messages()
    [f0 -> a: [1, 3], a -> f0: [1, 1]]
    """

    variable: Name
    factor: int
    from_factor: bool
    from_leaf: bool
    log_values: Array
    argmax: Argmax | None = None

    @property
    def values(self) -> Array:
        """Its entries as plain weights. Raises `SeqbpError` if float64 cannot hold one."""
        return plain_weights(self.log_values, "read log_values")

    @property
    def case(self) -> str:
        """Which of the four rules made it: "leaf" or "inner", and then "factor" or "variable"."""
        return f"{'leaf' if self.from_leaf else 'inner'} {'factor' if self.from_factor else 'variable'}"

    def __repr__(self) -> str:
        ends = f"f{self.factor}", printable(self.variable)
        return f"{' -> '.join(ends if self.from_factor else ends[::-1])}: {format_weights(self.log_values)}"


def tree_messages(problem: Problem, root: int, maximise: bool) -> list[Message]:
    run, rule = Propagation(problem, root), UpdateRule(maximise=bool(maximise), keep_scale=True)
    if run.has_cycles():
        unused = np.setdiff1d(np.arange(len(run.wiring.factor_of)), run.came_by)
        name = problem.graph.variables.names[run.factors.scopes.values[unused[0]]]
        raise SeqbpError(f"messages needs a graph without cycles, and {name!r} is on one; use exact or loopy")
    run.repeat(run.schedule("sequential"), rule)
    run.finish(rule)
    # Each node but a root has one edge towards the root. It sends on it first, and later receives.
    variables = len(problem.observed)
    steps = [(int(run.came_by[node]), node >= variables) for node in run.order.tolist() if run.came_by[node] >= 0]
    steps = steps[::-1] + [(edge, not from_factor) for edge, from_factor in steps]
    return [_message(run, edge, from_factor, rule.maximise) for edge, from_factor in steps]


def _message(run: Propagation, edge: int, from_factor: bool, maximise: bool) -> Message:
    variable, factor = int(run.factors.scopes.values[edge]), int(run.wiring.factor_of[edge])
    starts, sender = (run.factors.scopes.starts, factor) if from_factor else (run.wiring.edges_of.starts, variable)
    name, from_leaf = run.problem.graph.variables.names[variable], bool(starts[sender + 1] - starts[sender] == 1)
    argmax = _argmax(run, factor, edge) if from_factor and maximise else None
    return Message(name, factor, from_factor, from_leaf, _on_edge(run, edge, from_factor), argmax)


def _on_edge(run: Propagation, edge: int, from_factor: bool) -> Array:
    messages = run.messages.to_variable if from_factor else run.messages.to_factor
    return messages[run.wiring.slots[edge] : run.wiring.slots[edge + 1]].copy()


def _argmax(run: Propagation, factor: int, edge: int) -> Argmax:
    graph, first = run.problem.graph, int(run.factors.scopes.starts[factor])
    scope, table, variables = graph.scopes[factor], graph.tables[factor], graph.variables
    others = [axis for axis in range(len(scope)) if first + axis != edge]
    incoming = np.ix_(*(_on_edge(run, first + axis, from_factor=False) for axis in others))
    winners: list[dict[Name, Name] | None] = []
    for scores in np.moveaxis(table.scores.reshape(table.values.shape), edge - first, 0) + sum(incoming):
        best = zip((scope[axis] for axis in others), np.unravel_index(scores.argmax(), scores.shape))
        named = {variables.names[other]: variables.states[other][int(state)] for other, state in best}
        winners.append(named if scores.max() > -np.inf else None)
    return tuple(winners)
