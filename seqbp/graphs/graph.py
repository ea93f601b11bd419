"""The factor graph that users build, and the ways to solve it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from seqbp._support.arrays import Array
from seqbp._support.checks import as_count
from seqbp.engine.trellis import plain_weights
from seqbp.errors import SeqbpError
from seqbp.graphs.approximate import beliefs as approximate
from seqbp.graphs.approximate.beliefs import Beliefs
from seqbp.graphs.checks import pairs_in
from seqbp.graphs.exact.posterior import GraphPosterior
from seqbp.graphs.exact.solver import Solver
from seqbp.graphs.exact.triangulation import DEFAULT_MAX_BYTES, HIGHEST_MAX_BYTES
from seqbp.graphs.messages import Message, tree_messages
from seqbp.graphs.model import Evidence, Model, Problem, Scope, SoftEvidence, pose
from seqbp.graphs.tables import Table, TablePool, check_axes
from seqbp.graphs.variables import Name, Variables

if TYPE_CHECKING:
    from seqbp.graphs.drawing import Drawing


class Factor(NamedTuple):
    variables: tuple[Name, ...]
    table: Array  # read-only, with an axis for each variable
    log: bool  # whether the table holds natural logs

    def weights(self) -> Array:
        """The table as plain weights."""
        return plain_weights(self.table, f"rescale the factor on {list(self.variables)}") if self.log else self.table


class FactorGraph:
    """Discrete variables, and P(assignment) in proportion to the product of the factors' entries."""

    def __init__(self) -> None:
        self._variables = Variables()
        self._scopes: list[Scope] = []
        self._tables: list[Table] = []
        self._pool = TablePool()
        self._frozen: Model | None = None

    def __repr__(self) -> str:
        return f"<FactorGraph of {len(self._variables.names)} variables, {len(self._scopes)} factors>"

    @property
    def variables(self) -> tuple[Name, ...]:
        return tuple(self._variables.names)

    @property
    def factors(self) -> tuple[Factor, ...]:
        parts = zip(map(self._variables.named, self._scopes), self._tables)
        return tuple(Factor(tuple(names), _read_only(table.values), table.log) for names, table in parts)

    def states(self, variable: Name) -> tuple[Name, ...]:
        return tuple(self._variables.states[self._variables.number(variable)])

    def numbered(self, assignment: Mapping[Name, Name]) -> dict[int, int]:
        """{variable: state} with each name replaced by its position, as in a UAI file."""
        return self._variables.numbered(assignment, "the assignment")

    def add_variable(self, name: Name, states: int | Iterable[Name]) -> None:
        """`name` is anything hashable. `states` is a list of names, or a count for 0, 1, 2, ..."""
        self._variables.add(name, states)
        self._frozen = None

    def add_factor(self, variables: Iterable[Name], table: Any, log: bool = False) -> int:
        """Add non-negative weights, or natural logs if `log`, with an axis for each variable.

        The graph keeps one private copy of each distinct table. Returns the factor's number.
        """
        scope = self._variables.scope(variables)
        return self._extend([scope], [self._read_table(scope, table, log)])[0]

    def add_factors(self, factors: Iterable[tuple[Iterable[Name], Any]], log: bool = False) -> range:
        """Add (variables, table) pairs, all or none, and return their numbers.

        A table object that recurs in a list is read only once.
        """
        scopes, tables = [], []
        read: dict[tuple[Any, ...], Table] = {}
        is_held = isinstance(factors, list | tuple)  # so no table changes, and no id is reused
        for variables, table in pairs_in(factors, "the factors"):
            scope = self._variables.scope(variables)
            key = id(table), *self._variables.axes(scope)
            if not (is_held and key in read):
                read[key] = self._read_table(scope, table, log)
            scopes.append(scope)
            tables.append(read[key])
        return self._extend(scopes, tables)

    def copy(self) -> "FactorGraph":
        """A graph that can be edited without changing this one. The two share their tables."""
        twin = FactorGraph()
        twin._variables, twin._scopes = self._variables.copy(), self._scopes.copy()
        twin._tables, twin._pool = self._tables.copy(), self._pool.copy()
        return twin

    __copy__ = copy

    @classmethod
    def join(
        cls,
        graphs: "Iterable[FactorGraph] | Mapping[Name, FactorGraph]",
        rename: Callable[[Name, Name], Name] = lambda key, variable: (key, variable),
    ) -> "FactorGraph":
        """One graph of several. Each variable is named rename(its graph's index or key, its old name).

        Variables that get the same name become one, and must have the same states.
        """
        joined = cls()
        if not isinstance(graphs, Iterable):
            raise SeqbpError(f"join takes a list or a dict of factor graphs, not {type(graphs).__name__}")
        for key, graph in graphs.items() if isinstance(graphs, Mapping) else enumerate(graphs):
            if not isinstance(graph, FactorGraph):
                raise SeqbpError(f"join takes factor graphs, but item {key!r} is a {type(graph).__name__}")
            old = graph._variables
            numbers = [
                joined._variables.merge(rename(key, name), states) for name, states in zip(old.names, old.states)
            ]
            tables = {table: joined._pool.adopt(table) for table in dict.fromkeys(graph._tables)}
            scopes = [tuple(numbers[variable] for variable in scope) for scope in graph._scopes]
            joined._extend(scopes, [tables[table] for table in graph._tables])
            if len(set(numbers)) < len(numbers):
                raise SeqbpError(f"rename gives two variables of graph {key!r} the same name")
        return joined

    def log_score(self, assignment: Mapping[Name, Name]) -> float:
        """ln of the product of the factors at a full assignment: ln P(it) for a Bayesian network."""
        states = self.numbered(assignment)
        for variable, name in enumerate(self._variables.names):
            if variable not in states:
                raise SeqbpError(f"the assignment needs a state for every variable, and {name!r} has none")
        return self._model().log_score(np.array([states[variable] for variable in range(len(states))], np.int64))

    def exact(
        self, evidence: Evidence = None, soft_evidence: SoftEvidence = None, *, max_bytes: int = DEFAULT_MAX_BYTES
    ) -> GraphPosterior:
        """The exact distribution given {variable: state} and {variable: a likelihood for each state}.

        Raises `TooLargeError`, before it allocates them, if the tables would pass `max_bytes`.
        """
        limit = min(as_count(max_bytes, "max_bytes", 1), HIGHEST_MAX_BYTES)
        return GraphPosterior(Solver(self._pose(evidence, soft_evidence), limit))

    def loopy(
        self,
        evidence: Evidence = None,
        soft_evidence: SoftEvidence = None,
        *,
        maximise: bool = False,
        schedule: str = "sequential",
        damping: float = 0.0,
        max_iterations: int = 200,
        tolerance: float = 1e-8,
    ) -> Beliefs:
        """Loopy belief propagation: sum-product, or max-sum if `maximise`. It is exact without cycles.

        `schedule` is "sequential" or "flooding". `damping` is the old message's share of the new one.
        """
        stop = approximate.stopping_rule(max_iterations, tolerance)
        return approximate.loopy(self._pose(evidence, soft_evidence), maximise, schedule, damping, stop)

    def mean_field(
        self,
        evidence: Evidence = None,
        soft_evidence: SoftEvidence = None,
        *,
        max_iterations: int = 200,
        tolerance: float = 1e-8,
    ) -> Beliefs:
        """Independent marginals that are near the distribution, and a lower bound on ln Z."""
        stop = approximate.stopping_rule(max_iterations, tolerance)
        return approximate.mean_field(self._pose(evidence, soft_evidence), stop)

    def gibbs(
        self,
        evidence: Evidence = None,
        soft_evidence: SoftEvidence = None,
        *,
        sweeps: int = 2000,
        burn_in: int = 200,
        seed: int | None = 0,
        tolerance: float = 0.05,
    ) -> Beliefs:
        """Gibbs sampling. It has converged if its halves, and a run from a far start, agree within `tolerance`."""
        stop = approximate.stopping_rule(as_count(sweeps, "sweeps", 2), tolerance)
        return approximate.gibbs(self._pose(evidence, soft_evidence), as_count(burn_in, "burn_in"), seed, stop)

    def messages(
        self,
        evidence: Evidence = None,
        soft_evidence: SoftEvidence = None,
        *,
        root: Name = None,
        maximise: bool = False,
    ) -> list[Message]:
        """On a graph without cycles, every message in the order sent: in to `root`, then out from it."""
        first = 0 if root is None else self._variables.number(root)
        return tree_messages(self._pose(evidence, soft_evidence), first, maximise)

    def draw(self, messages: Sequence[Message] = ()) -> "Drawing":
        """The graph, with any messages on its edges. Its `source` is DOT; a notebook shows it as SVG."""
        from seqbp.graphs.drawing import draw_factor_graph

        return draw_factor_graph(self._model(), messages)

    def _read_table(self, scope: Scope, table: Any, log: bool) -> Table:
        check_axes(len(scope), "a factor")
        return self._pool.get(table, self._variables.axes(scope), log, f"the factor on {self._variables.named(scope)}")

    def _extend(self, scopes: list[Scope], tables: list[Table]) -> range:
        first = len(self._scopes)
        self._scopes += scopes
        self._tables += tables
        self._frozen = None
        return range(first, len(self._scopes))

    def _pose(self, evidence: Evidence, soft_evidence: SoftEvidence) -> Problem:
        return pose(self._model(), evidence, soft_evidence)

    def _model(self) -> Model:
        if self._frozen is None:
            self._frozen = Model(self._variables.copy(), tuple(self._scopes), tuple(self._tables))
        return self._frozen


def _read_only(values: Array) -> Array:
    return np.broadcast_to(values, values.shape)
