"""The factor graph that users build, and the ways to solve it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from seqbp._support.arrays import Array
from seqbp._support.checks import as_count, as_numbers
from seqbp._support.collector import collector_paused
from seqbp.engine.trellis import plain_weights
from seqbp.errors import SeqbpError
from seqbp.graphs.approximate import beliefs
from seqbp.graphs.checks import as_list, check_axes, check_entries
from seqbp.graphs.exact.posterior import GraphPosterior
from seqbp.graphs.exact.solver import Solver
from seqbp.graphs.factors import FactorTable, TablePool, make_tables
from seqbp.graphs.problem import Evidence, FrozenGraph, SoftEvidence
from seqbp.graphs.tree_messages import Message, tree_messages
from seqbp.graphs.variables import Name, Scope, Variables

if TYPE_CHECKING:
    from seqbp.graphs.drawing import Drawing


class Factor(NamedTuple):
    """A factor, as `FactorGraph.factors` lists them.

    Attributes:
        variables: Its variables.
        table: A read-only array with an axis for each of them.
        log: Whether the table holds natural logs.
    """

    variables: tuple[Name, ...]
    table: Array
    log: bool

    def weights(self) -> Array:
        """The table as plain weights."""
        return plain_weights(self.table, f"rescale the factor on {list(self.variables)}") if self.log else self.table


class FactorGraph:
    """Discrete variables, and P(assignment) in proportion to the product of the factors' entries.

    It starts empty. See Kschischang, Frey and Loeliger (2001) for factor graphs and the sum-product algorithm.

    Raises:
        SeqbpError: From any method, for an unknown name or a bad table. The graph is then as it was.

    >>> graph = seqbp.FactorGraph()
    >>> for day in "mon", "tue":
    ...     graph.add_variable(day, ["rain", "dry"])
    >>> graph.add_factor(["mon", "tue"], [[0.7, 0.3], [0.3, 0.7]])
    0
    >>> graph.exact({"mon": "rain"}).marginal("tue")
    array([0.7, 0.3])
    """

    def __init__(self) -> None:
        self._variables = Variables()
        self._scopes: list[Scope] = []
        self._tables: list[FactorTable] = []
        self._pool = TablePool()
        self._frozen: FrozenGraph | None = None

    def __repr__(self) -> str:
        return f"<FactorGraph of {len(self._variables.names)} variables, {len(self._scopes)} factors>"

    @property
    def variables(self) -> tuple[Name, ...]:
        """The variables' names, in the order added."""
        return tuple(self._variables.names)

    @property
    def factors(self) -> tuple[Factor, ...]:
        """The factors, in the order of their numbers."""
        return tuple(
            Factor(tuple(self._variables.named(scope)), np.broadcast_to(table.values, table.values.shape), table.log)
            for scope, table in zip(self._scopes, self._tables)
        )

    def states(self, variable: Name) -> tuple[Name, ...]:
        """A variable's states, in the order of its marginal and of its axis in each table."""
        return tuple(self._variables.states[self._variables.number(variable)])

    def numbered(self, assignment: Mapping[Name, Name]) -> dict[int, int]:
        """{variable: state} with each name replaced by its position, as in a UAI file."""
        return self._variables.numbered(assignment, "the assignment")

    def add_variable(self, name: Name, states: int | Iterable[Name], caption: str | None = None) -> None:
        """`name` is anything hashable. `states` is a list of names, or a count for 0, 1, 2, ...

        A drawing shows any `caption` in place of the name.
        """
        self._variables.add(name, states, caption)
        self._frozen = None

    def add_variables(self, names: Iterable[Name], states: int | Iterable[Name]) -> None:
        """Add many variables that have the same `states`, all or none."""
        if listed := names.tolist() if isinstance(names, np.ndarray) else as_list(names, "the variables"):
            self._variables.add_all(listed, states)
            self._frozen = None

    def add_factor(self, variables: Iterable[Name], table: ArrayLike, log: bool = False) -> int:
        """Add non-negative weights, or natural logs if `log`, with an axis for each variable.

        The graph keeps one private copy of each distinct table. Returns the factor's number.
        """
        scope = self._variables.scope(variables)
        return self._extend([scope], [self._read_table(scope, table, log)])[0]

    def add_factors(self, factors: Iterable[tuple[Iterable[Name], ArrayLike]], log: bool = False) -> range:
        """Add (variables, table) pairs as `add_factor` does, all or none, and return their numbers.

        A table object that recurs in a list is read only once.
        """
        scopes, tables = [], []
        read: dict[tuple[Any, ...], FactorTable] = {}
        is_held = isinstance(factors, list | tuple)  # so no table changes, and no id is reused
        # A generator's pairs are taken one at a time, because it may fill the same array again.
        for pair in factors if isinstance(factors, Iterator) else as_list(factors, "the factors"):
            try:
                variables, table = pair
            except (TypeError, ValueError):
                raise SeqbpError("the factors must be a list of pairs") from None
            scope = self._variables.scope(variables)
            key = id(table), *self._variables.axes(scope)
            if not (is_held and key in read):
                read[key] = self._read_table(scope, table, log)
            scopes.append(scope)
            tables.append(read[key])
        return self._extend(scopes, tables)

    @collector_paused()
    def add_factor_stack(self, scopes: Iterable[Iterable[Name]], tables: ArrayLike, log: bool = False) -> range:
        """Add many factors of one shape at once, all or none. It is far faster than `add_factor` for each.

        Args:
            scopes: Each factor's variables, such as an array with a row for each edge of a grid.
            tables: An array with a table for each factor along its first axis, or one table that they all share. It
                is read by position.
            log: Whether the tables hold natural logs.

        Returns:
            The factors' numbers.
        """
        variables, numbers = self._variables, self._variables.scope_array(scopes)
        if not len(numbers):
            return self._extend([], [])
        own = list(map(tuple, numbers.tolist()))
        sizes, shape = np.array([len(variables.states[at]) for at in numbers.ravel().tolist()]), variables.shape(own[0])
        if len(odd := np.flatnonzero((sizes.reshape(numbers.shape) != shape).any(axis=1))):
            raise SeqbpError(
                f"the factors on {variables.named(own[0])} and {variables.named(own[odd[0]])} differ in shape"
            )
        stack = as_numbers(tables, "the tables", logs=log)
        if stack.shape == shape:
            return self._extend(own, [self._read_table(own[0], stack, log)] * len(own))
        if stack.shape != (len(own), *shape):
            raise SeqbpError(
                f"the tables must have shape {(len(own), *shape)}, or {shape} to be shared, not {stack.shape}"
            )
        check_axes(len(shape), "a factor")
        check_entries(stack[0].size, "a factor")
        return self._extend(own, make_tables(stack, lambda at: f"the factor on {variables.named(own[at])}", log))

    def copy(self) -> "FactorGraph":
        """A graph that can be edited without changing this one. The two share their tables."""
        twin = FactorGraph()
        twin._variables, twin._scopes = self._variables.copy(), self._scopes.copy()
        twin._tables, twin._pool = self._tables.copy(), TablePool(self._pool)
        return twin

    __copy__ = copy

    @classmethod
    def join(
        cls,
        graphs: "Iterable[FactorGraph] | Mapping[Name, FactorGraph]",
        rename: Callable[[Name, Name], Name] = lambda key, variable: (key, variable),
    ) -> "FactorGraph":
        """One graph of several.

        Args:
            graphs: A list or a dict of graphs.
            rename: Gives a variable's new name from its graph's index or key and its old name. Variables that get the
                same name become one, and must have the same states.

        Returns:
            A new graph, with the factors of each in turn.
        """
        joined = cls()
        if not isinstance(graphs, Iterable):
            raise SeqbpError(f"join takes a list or a dict of factor graphs, not {type(graphs).__name__}")
        for key, graph in graphs.items() if isinstance(graphs, Mapping) else enumerate(graphs):
            if not isinstance(graph, FactorGraph):
                raise SeqbpError(f"join takes factor graphs, but item {key!r} is a {type(graph).__name__}")
            old, merge = graph._variables, joined._variables.merge
            numbers = [merge(rename(key, name), states) for name, states in zip(old.names, old.states)]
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
        return self._freeze().log_score(np.array([states[variable] for variable in range(len(states))], np.int64))

    def exact(
        self, evidence: Evidence = None, soft_evidence: SoftEvidence = None, *, max_bytes: int = 4 * 2**30
    ) -> GraphPosterior:
        """The exact distribution, by the junction tree algorithm (Lauritzen and Spiegelhalter, 1988).

        Args:
            evidence: {variable: its observed state}.
            soft_evidence: {variable: likelihoods}, as a list or as {state: weight}. Each acts as a factor.
            max_bytes: The most memory that the cliques' tables may take, up to 32 GiB.

        Returns:
            The posterior. Later edits of the graph do not change it.

        Raises:
            TooLargeError: The tables would pass `max_bytes`. None has been allocated.
        """
        limit, problem = as_count(max_bytes, "max_bytes", 1), self._freeze().given(evidence, soft_evidence)
        return GraphPosterior(problem.graph, Solver(problem, limit))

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
    ) -> beliefs.Beliefs:
        """Loopy belief propagation (Pearl, 1988; Murphy, Weiss and Jordan, 1999). It is exact without cycles.

        Args:
            evidence: As for `exact`.
            soft_evidence: As for `exact`.
            maximise: Use max-sum in place of sum-product. The marginals are then normalised max-marginals.
            schedule: "sequential" goes in to a root and back out. In "flooding" all variables send, then all factors.
            damping: The old message's share of the new one. Try 0.5 if the messages do not settle.
            max_iterations: The most times to repeat the schedule.
            tolerance: It has converged when no entry of a message moves by more than this, in logs.

        Returns:
            Marginals and, under sum-product, the Bethe estimate of ln Z.

        Raises:
            ImpossibleError: The evidence is impossible.
        """
        problem = self._freeze().given(evidence, soft_evidence)
        return beliefs.loopy(problem, maximise, schedule, damping, max_iterations, tolerance)

    def mean_field(
        self,
        evidence: Evidence = None,
        soft_evidence: SoftEvidence = None,
        *,
        max_iterations: int = 200,
        tolerance: float = 1e-8,
    ) -> beliefs.Beliefs:
        """Mean field (Jordan and others, 1999): independent marginals that are near the distribution.

        Args:
            evidence: As for `exact`.
            soft_evidence: As for `exact`.
            max_iterations: The most times to update every variable.
            tolerance: It has converged when no marginal moves by more than this.

        Returns:
            Marginals, and a lower bound on ln Z.

        Raises:
            SeqbpError: No possible assignment was found. It is an `ImpossibleError` if there is none.
        """
        return beliefs.mean_field(self._freeze().given(evidence, soft_evidence), max_iterations, tolerance)

    def gibbs(
        self,
        evidence: Evidence = None,
        soft_evidence: SoftEvidence = None,
        *,
        sweeps: int = 2000,
        burn_in: int = 200,
        seed: int | None = 0,
        tolerance: float = 0.05,
    ) -> beliefs.Beliefs:
        """Gibbs sampling (Geman and Geman, 1984).

        Args:
            evidence: As for `exact`.
            soft_evidence: As for `exact`.
            sweeps: How many times each variable is drawn for the estimate.
            burn_in: The sweeps that are discarded before those.
            seed: The random seed. None gives a new run each time.
            tolerance: It has converged if its two halves, and a second run from a far start, agree within this.

        Returns:
            Marginals, and no estimate of ln Z.

        Raises:
            SeqbpError: No possible assignment was found. It is an `ImpossibleError` if there is none.
        """
        return beliefs.gibbs(self._freeze().given(evidence, soft_evidence), sweeps, burn_in, seed, tolerance)

    def messages(
        self,
        evidence: Evidence = None,
        soft_evidence: SoftEvidence = None,
        *,
        root: Name = None,
        maximise: bool = False,
    ) -> list[Message]:
        """Every message of belief propagation on a graph without cycles.

        Args:
            evidence: As for `exact`.
            soft_evidence: As for `exact`.
            root: A variable. The default is the first.
            maximise: Use max-sum in place of sum-product.

        Returns:
            The messages at their true scale, in the order sent: in to the root, then out from it.

        Raises:
            SeqbpError: The graph has a cycle, or the evidence is impossible.
        """
        first = 0 if root is None else self._variables.number(root)
        return tree_messages(self._freeze().given(evidence, soft_evidence), first, maximise)

    def draw(self, messages: Sequence[Message] = ()) -> "Drawing":
        """The graph as a `graphviz.Graph` of round variables and square factors, with `messages` as numbered arrows."""
        from seqbp.graphs.drawing import draw_factors

        if not isinstance(messages, Sequence) or not all(isinstance(message, Message) for message in messages):
            raise SeqbpError("messages must be the list that the graph's `messages` method returns")
        drawing = draw_factors(self._variables.shown(range(len(self._variables.names))), self._scopes)
        for step, message in enumerate(messages, 1):
            ends = f"f{message.factor}", f"v{self._variables.number(message.variable)}"
            drawing.add_message(step, *(ends if message.from_factor else ends[::-1]), message.log_values)
        return drawing

    def _read_table(self, scope: Scope, table: ArrayLike, log: bool) -> FactorTable:
        check_axes(len(scope), "a factor")
        return self._pool.read(table, self._variables.axes(scope), log, f"the factor on {self._variables.named(scope)}")

    def _extend(self, scopes: list[Scope], tables: list[FactorTable]) -> range:
        first = len(self._scopes)
        self._scopes += scopes
        self._tables += tables
        self._frozen = None
        return range(first, len(self._scopes))

    def _freeze(self) -> FrozenGraph:
        if self._frozen is None:
            self._frozen = FrozenGraph(self._variables.copy(), tuple(self._scopes), tuple(self._tables))
        return self._frozen
