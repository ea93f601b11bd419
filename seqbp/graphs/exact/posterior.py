"""The exact distribution of a factor graph given evidence, and every query on it."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from seqbp._support.arrays import Array, ranges
from seqbp._support.checks import are_booleans, as_count, as_mask, random_generator
from seqbp.graphs.checks import check_axes, check_entries
from seqbp.graphs.exact.solver import Solver
from seqbp.graphs.factors import FactorTable, make_table
from seqbp.graphs.flat import FREE
from seqbp.graphs.problem import FrozenGraph, Marginals, Problem
from seqbp.graphs.variables import Name, Scope

if TYPE_CHECKING:
    from seqbp.graphs.drawing import Drawing


class Clique(NamedTuple):
    """A node of the junction tree, as `GraphPosterior.cliques` lists them.

    Attributes:
        variables: Its variables.
        parent: Its parent's index in that list, or None for a root.
        separator: The variables that it shares with its parent.
        entries: The size of its table.
    """

    variables: tuple[Name, ...]
    parent: int | None
    separator: tuple[Name, ...]
    entries: int


class CliqueMessage(NamedTuple):
    """A message of the junction tree, as `GraphPosterior.messages` lists them.

    Attributes:
        sender: An index into `GraphPosterior.cliques`.
        receiver: Another such index.
        variables: The separator between the two.
        log_values: Natural logs, with an axis for each of those variables.
    """

    sender: int
    receiver: int
    variables: tuple[Name, ...]
    log_values: Array


@dataclass(frozen=True, eq=False, repr=False)
class GraphPosterior(Marginals):
    """The exact distribution that `FactorGraph.exact` returns. It is immutable, picklable and safe across threads.

    Raises:
        ImpossibleError: From every query, if the evidence is impossible.

    >>> graph = seqbp.FactorGraph()
    >>> graph.add_variable("coin", ["heads", "tails"])
    >>> _ = graph.add_factor(["coin"], [1, 3])
    >>> posterior = graph.exact()
    >>> posterior.marginal("coin"), posterior.best()
    (array([0.25, 0.75]), {'coin': 'tails'})
    """

    _graph: FrozenGraph
    _solver: Solver

    def __repr__(self) -> str:
        problem, cliques = self._solver.problem, len(self._solver.plan.tree.parents) - 1
        variables, observed = len(problem.observed), len(problem.evidence)
        return f"<GraphPosterior of {variables} variables, {observed} observed, {cliques} cliques>"

    @property
    def bytes_needed(self) -> int:
        """The most memory that a query's tables take. It is known before any is allocated."""
        return self._solver.plan.bytes_needed

    def log_partition(self) -> float:
        """ln of the summed weight of all that fits the evidence: ln P(evidence) in a Bayesian network."""
        return self._log_z

    def probability(self, assignment: Mapping[Name, Name]) -> float:
        """P(assignment | evidence), for {variable: a state, a set of states or a mask of them} on any variables."""
        return math.exp(self.log_prob(assignment))

    def log_prob(self, assignment: Mapping[Name, Name]) -> float:
        """ln `probability(assignment)`, which is ln Z(assignment and evidence) - ln Z(evidence)."""
        narrowed, log_z = _narrow(self._solver.problem, assignment), self._log_z
        return min(Solver(narrowed, self._solver.max_bytes).log_partition() - log_z, 0.0)

    def joint(self, variables: Iterable[Name]) -> Array:
        """P(variables | evidence), with an axis for each. They need not share a factor or a clique."""
        scope = self._graph.variables.scope(variables)
        shape = self._graph.variables.shape(scope)
        check_axes(len(scope), "this joint table")
        check_entries(math.prod(shape), "this joint table")
        # A factor of ones changes nothing, but it brings its variables into one clique.
        extended = replace(self._solver.problem, graph=self._graph.extended({scope: make_table(np.ones(shape))}))
        return _factor_marginal(Solver(extended, self._solver.max_bytes), len(self._graph.scopes))

    def factor_marginal(self, factor: int) -> Array:
        """The joint marginal of a factor's variables, shaped like its table. `factor` is what `add_factor` returned."""
        return _factor_marginal(self._solver, as_count(factor, "factor", 0, self._factor_count() - 1))

    def factor_marginals(self) -> list[Array]:
        """The joint marginal of each factor's variables, shaped like its table."""
        marginals, starts = self._solver.factor_marginals()
        parts = zip(self._graph.tables[: self._factor_count()], starts, starts[1:])
        return [marginals[first:end].reshape(table.values.shape) for table, first, end in parts]

    def best(self) -> dict[Name, Name]:
        """The most probable completion as {variable: state}, evidence included. A tie always falls the same way."""
        return self._graph.variables.assignment(self._solver.best().tolist())

    def sample(self, n: int, seed: int | None = 0) -> list[dict[Name, Name]]:
        """`n` independent exact samples, each {variable: state}. A `seed` of None gives new ones each time."""
        states = self._solver.sample(as_count(n, "n"), random_generator(seed))
        return list(map(self._graph.variables.assignment, states.tolist()))

    def entropy(self) -> float:
        """The entropy in nats, which is ln Z less the expected score."""
        factors, (marginals, starts) = self._graph.factors, self._solver.factor_marginals()
        scores = factors.scores[ranges(factors.table_starts, np.diff(starts))]
        return max(float(self._log_z - factors.log_scales.sum() - marginals @ np.where(marginals > 0, scores, 0)), 0.0)

    def cliques(self) -> list[Clique]:
        """The junction tree over the unobserved variables, each clique after its parent."""
        tree, named = self._solver.plan.tree, self._graph.variables.named
        members, starts = tree.members.values.tolist(), tree.members.starts.tolist()
        cliques = []
        for index in range(1, len(tree.parents)):  # clique 0 is the engine's, for the evidence
            variables, parent = tuple(named(members[starts[index] : starts[index + 1]])), int(tree.parents[index])
            separator, entries = variables[tree.own_counts[index] :], int(tree.table_sizes[index])
            cliques.append(Clique(variables, parent - 1 if parent > 0 else None, separator, entries))
        return cliques

    def messages(self) -> list[CliqueMessage]:
        """The junction tree's messages at their true scale: in to the roots, then out from them.

        A message outwards comes by Hugin division: the sender's belief over the message that came in, with 0 / 0 = 0.
        """
        self.log_partition()  # raises if the evidence is impossible
        variables, (up, down) = self._graph.variables, self._solver.messages()
        inwards, outwards = [], []
        for index, (_, parent, separator, _) in enumerate(self.cliques()):
            if parent is not None:
                shape = variables.shape(variables.scope(separator))
                inwards.append(CliqueMessage(index, parent, separator, up[index + 1].reshape(shape)))
                outwards.append(CliqueMessage(parent, index, separator, down[index + 1].reshape(shape)))
        return inwards[::-1] + outwards

    def draw(self, messages: bool = False) -> "Drawing":
        """The junction tree as a `graphviz.Graph`, with separators on its edges and, if `messages`, numbered arrows."""
        from seqbp.graphs.drawing import Drawing, label

        def shown(names: Iterable[Name]) -> list[Name]:
            return self._graph.variables.shown(self._graph.variables.scope(names))

        drawing = Drawing("junction_tree", node_attr={"shape": "box", "style": "rounded"})
        for index, clique in enumerate(self.cliques()):
            drawing.node(f"c{index}", label(shown(clique.variables)))
            if clique.parent is not None:
                drawing.edge(f"c{clique.parent}", f"c{index}", label(shown(clique.separator)))
        for step, message in enumerate(self.messages() if messages else [], 1):
            drawing.add_message(step, f"c{message.sender}", f"c{message.receiver}", message.log_values)
        return drawing

    @cached_property
    def _log_z(self) -> float:
        return self._solver.problem.possible(self._solver.log_partition())

    @cached_property
    def _marginals(self) -> Array:  # type: ignore[override]
        vars(self)["_log_z"], marginals = self._solver.marginals()  # the same pass gives both
        return marginals

    def _factor_count(self) -> int:
        """The user's factors, without those of the soft evidence."""
        return len(self._graph.scopes) - len(self._graph.added)


def _factor_marginal(solver: Solver, factor: int) -> Array:
    tables = solver.problem.graph.tables
    return solver.factor_marginals(np.arange(len(tables)) == factor)[0].reshape(tables[factor].values.shape)


def _narrow(problem: Problem, assignment: Mapping[Name, Name]) -> Problem:
    """One state of a free variable becomes evidence. Anything else becomes a factor of zeros and ones."""
    variables, observed = problem.graph.variables, problem.observed.copy()
    masks: dict[Scope, FactorTable] = {}
    for variable, wanted in variables.keyed(assignment, "the assignment"):
        states = variables.states[variable]
        is_several = isinstance(wanted, set | frozenset | list) and wanted not in states
        if observed[variable] == FREE and not is_several:
            observed[variable] = variables.state_number(variable, wanted)
            continue
        if is_several and type(wanted) is list and are_booleans(wanted) and not are_booleans(states):
            mask = as_mask(wanted, f"the mask of {variables.names[variable]!r}", states)
        else:
            mask = np.isin(range(len(states)), variables.state_numbers(variable, wanted if is_several else [wanted]))
        masks[variable,] = make_table(mask.astype(float))
    return replace(problem, graph=problem.graph.extended(masks), observed=observed)
