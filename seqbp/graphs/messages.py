"""The messages of a graph without cycles, in the order sent and at their true scale, for reading."""

from dataclasses import dataclass

import numpy as np

from seqbp._support.arrays import Array
from seqbp._support.printing import printable
from seqbp.engine.trellis import plain_weights
from seqbp.errors import SeqbpError
from seqbp.graphs.approximate.propagation import Rule
from seqbp.graphs.approximate.schedules import Propagation
from seqbp.graphs.arrays import NONE
from seqbp.graphs.model import Problem
from seqbp.graphs.variables import Name


@dataclass(frozen=True, eq=False, repr=False)
class Message:
    """A function of `variable`, sent along the edge between it and factor number `factor`."""

    variable: Name
    factor: int
    from_factor: bool
    from_leaf: bool
    log_values: Array
    # From a factor under max-sum: for each state, the others' best states; None if it is impossible.
    argmax: tuple[dict[Name, Name] | None, ...] | None = None

    @property
    def values(self) -> Array:
        return plain_weights(self.log_values, "read log_values")

    @property
    def case(self) -> str:
        return f"{'leaf' if self.from_leaf else 'inner'} {'factor' if self.from_factor else 'variable'}"

    def __repr__(self) -> str:
        ends = f"f{self.factor}", printable(self.variable)
        return f"{' -> '.join(ends if self.from_factor else ends[::-1])}: {format_weights(self.log_values)}"


def format_weights(scores: Array) -> str:
    """Plain numbers where float64 can hold them."""
    texts = [f"exp({score:.6g})" if 700 < abs(score) < np.inf else f"{np.exp(score):.6g}" for score in scores.flat]
    return f"[{', '.join(texts)}]"


def tree_messages(problem: Problem, root: int, maximise: bool) -> list[Message]:
    run, rule = Propagation(problem, root), Rule(maximise=bool(maximise), keep_scale=True)
    _refuse_cycles(run)
    run.repeat(run.schedule("sequential"), rule)
    run.finish(rule)
    # Each node but a root has one edge towards the root. It sends on it first, and later receives.
    variables = len(problem.observed)
    steps = [(int(run.came_by[node]), node >= variables) for node in run.order.tolist() if run.came_by[node] != NONE]
    steps = steps[::-1] + [(edge, not from_factor) for edge, from_factor in steps]
    return [_message(run, edge, from_factor, rule.maximise) for edge, from_factor in steps]


def _refuse_cycles(run: Propagation) -> None:
    if run.has_cycles():
        unused = np.setdiff1d(np.arange(len(run.wiring.factor_of)), run.came_by)
        name = run.problem.model.variables.names[run.factors.scopes.values[unused[0]]]
        raise SeqbpError(f"messages needs a graph without cycles, and {name!r} is on one; use exact or loopy")


def _message(run: Propagation, edge: int, from_factor: bool, maximise: bool) -> Message:
    variable, factor = int(run.factors.scopes.values[edge]), int(run.wiring.factor_of[edge])
    starts, sender = (run.factors.scopes.starts, factor) if from_factor else (run.wiring.edges_of.starts, variable)
    return Message(
        run.problem.model.variables.names[variable],
        factor,
        from_factor,
        bool(starts[sender + 1] - starts[sender] == 1),
        _on_edge(run, run.messages.to_variable if from_factor else run.messages.to_factor, edge).copy(),
        _argmax(run, factor, edge) if from_factor and maximise else None,
    )


def _on_edge(run: Propagation, messages: Array, edge: int) -> Array:
    return messages[run.wiring.slots[edge] : run.wiring.slots[edge + 1]]


def _argmax(run: Propagation, factor: int, edge: int) -> tuple[dict[Name, Name] | None, ...]:
    model, first = run.problem.model, int(run.factors.scopes.starts[factor])
    scope, table, variables = model.scopes[factor], model.tables[factor], model.variables
    others = [axis for axis in range(len(scope)) if first + axis != edge]
    incoming = np.ix_(*(_on_edge(run, run.messages.to_factor, first + axis) for axis in others))
    winners: list[dict[Name, Name] | None] = []
    for scores in np.moveaxis(table.scores.reshape(table.values.shape), edge - first, 0) + sum(incoming):
        best = zip((scope[axis] for axis in others), np.unravel_index(scores.argmax(), scores.shape))
        named = {variables.names[other]: variables.states[other][int(state)] for other, state in best}
        winners.append(named if scores.max() > -np.inf else None)
    return tuple(winners)
