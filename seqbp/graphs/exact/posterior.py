"""The exact distribution of a factor graph given evidence, and every query on it."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from seqbp._support.arrays import Array
from seqbp._support.checks import are_booleans, as_count, as_mask, random_generator
from seqbp.graphs.exact.solver import Solver
from seqbp.graphs.factors import FREE
from seqbp.graphs.marginals import Marginals
from seqbp.graphs.model import Model, Problem, likelihood_table
from seqbp.graphs.tables import check_axes, check_entries, make_table
from seqbp.graphs.variables import Name

if TYPE_CHECKING:
    from seqbp.graphs.drawing import Drawing


class Clique(NamedTuple):
    variables: tuple[Name, ...]
    parent: int | None  # an index into the list of cliques
    separator: tuple[Name, ...]  # the variables that it shares with its parent
    entries: int  # in its table


class CliqueMessage(NamedTuple):
    sender: int  # an index into the list of cliques
    receiver: int
    variables: tuple[Name, ...]
    log_values: Array  # with an axis for each variable


@dataclass(frozen=True, eq=False, repr=False)
class GraphPosterior(Marginals):
    """Made by `FactorGraph.exact`. If the evidence is impossible, every query raises `ImpossibleError`."""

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

    def probability(self, assignment: Mapping[Name, Any]) -> float:
        """P(assignment | evidence), for {variable: a state, or a set of states} on any variables."""
        return math.exp(self.log_prob(assignment))

    def log_prob(self, assignment: Mapping[Name, Any]) -> float:
        """ln P(assignment | evidence) = ln Z(assignment and evidence) - ln Z(evidence)."""
        narrowed, log_z = _narrow(self._solver.problem, assignment), self._log_z
        return min(Solver(narrowed, self._solver.max_bytes).log_partition() - log_z, 0.0)

    def joint(self, variables: Iterable[Name]) -> Array:
        """P(variables | evidence), with an axis for each. They need not share a factor or a clique."""
        model = self._model()
        scope = model.variables.scope(variables)
        shape = model.variables.shape(scope)
        check_axes(len(scope), "this joint table")
        check_entries(math.prod(shape), "this joint table")
        # A factor of ones changes nothing, but it brings its variables into one clique.
        extended = model.extended([scope], [make_table(np.ones(shape), model.variables.axes(scope), False, "ones")])
        solver = Solver(replace(self._solver.problem, model=extended), self._solver.max_bytes)
        return _factor_marginal(solver, len(model.scopes))

    def factor_marginal(self, factor: int) -> Array:
        """The joint marginal of a factor's variables, by the number that `add_factor` returned."""
        return _factor_marginal(self._solver, as_count(factor, "factor", 0, self._factor_count() - 1))

    def factor_marginals(self) -> list[Array]:
        """The joint marginal of each factor's variables, shaped like its table."""
        tables = self._model().tables
        marginals, starts = self._solver.factor_marginals(np.ones(len(tables), bool))
        parts = zip(tables[: self._factor_count()], starts, starts[1:])
        return [marginals[first:end].reshape(table.values.shape) for table, first, end in parts]

    def best(self) -> dict[Name, Name]:
        """The most probable completion, evidence included. Of tied ones it is always the same one."""
        return self._model().variables.assignment(self._solver.best().tolist())

    def sample(self, n: int, seed: int | None = 0) -> list[dict[Name, Name]]:
        """n independent exact samples of all the variables."""
        states = self._solver.sample(as_count(n, "n"), random_generator(seed))
        return list(map(self._model().variables.assignment, states.tolist()))

    def entropy(self) -> float:
        """In nats: ln Z less the expected score."""
        factors = self._model().factors
        marginals, starts = self._solver.factor_marginals(np.ones(len(factors.table_starts), bool))
        entries = np.arange(len(marginals)) + np.repeat(factors.table_starts - starts[:-1], np.diff(starts))
        expected = marginals @ np.where(marginals > 0, factors.scores[entries], 0.0)
        return max(float(self._log_z - factors.log_scales.sum() - expected), 0.0)

    def cliques(self) -> list[Clique]:
        """The junction tree over the unobserved variables, each clique after its parent."""
        tree, named = self._solver.plan.tree, self._model().variables.named
        members, starts = tree.members.values.tolist(), tree.members.starts.tolist()
        cliques = []
        for index in range(1, len(tree.parents)):  # clique 0 is the engine's, for the evidence
            variables, parent = tuple(named(members[starts[index] : starts[index + 1]])), int(tree.parents[index])
            separator, entries = variables[tree.own_counts[index] :], int(tree.table_sizes[index])
            cliques.append(Clique(variables, parent - 1 if parent > 0 else None, separator, entries))
        return cliques

    def messages(self) -> list[CliqueMessage]:
        """The junction tree's messages at their true scale: in to the roots, then out from them.

        A message outwards is the sender's belief divided by the message that came in, with 0 / 0 = 0.
        """
        self.log_partition()  # raises if the evidence is impossible
        variables, (up, down) = self._model().variables, self._solver.messages()
        inwards, outwards = [], []
        for index, (_, parent, separator, _) in enumerate(self.cliques()):
            if parent is not None:
                shape = variables.shape(variables.scope(separator))
                inwards.append(CliqueMessage(index, parent, separator, up[index + 1].reshape(shape)))
                outwards.append(CliqueMessage(parent, index, separator, down[index + 1].reshape(shape)))
        return inwards[::-1] + outwards

    def draw(self, messages: bool = False) -> "Drawing":
        """The junction tree. Its `source` is DOT, and a notebook shows it as SVG."""
        from seqbp.graphs.drawing import draw_junction_tree

        return draw_junction_tree(self.cliques(), self.messages() if messages else [])

    @cached_property
    def _log_z(self) -> float:
        if "_solution" in vars(self):
            return self._solution[0]
        return self._solver.possible(self._solver.log_partition())

    @cached_property
    def _solution(self) -> tuple[float, Array]:
        return self._solver.marginals()

    def _all_marginals(self) -> Array:
        return self._solution[1]

    def _model(self) -> Model:
        return self._solver.problem.model

    def _factor_count(self) -> int:
        """The user's factors, without those of the soft evidence."""
        return len(self._model().scopes) - len(self._model().added)


def _factor_marginal(solver: Solver, factor: int) -> Array:
    tables = solver.problem.model.tables
    return solver.factor_marginals(np.arange(len(tables)) == factor)[0].reshape(tables[factor].values.shape)


def _narrow(problem: Problem, assignment: Mapping[Name, Any]) -> Problem:
    """One state of a free variable becomes evidence. Anything else becomes a factor of zeros and ones."""
    variables, observed = problem.model.variables, problem.observed.copy()
    scopes, tables = [], []
    for variable, wanted in variables.keyed(assignment, "the assignment"):
        is_several = isinstance(wanted, set | frozenset | list) and wanted not in variables.states[variable]
        if observed[variable] == FREE and not is_several:
            observed[variable] = variables.state_number(variable, wanted)
            continue
        states = variables.states[variable]
        if is_several and type(wanted) is list and are_booleans(wanted) and not are_booleans(states):
            weights: Any = as_mask(wanted, f"the mask of {variables.names[variable]!r}", states)
        else:
            weights = np.isin(range(len(states)), variables.state_numbers(variable, wanted if is_several else [wanted]))
        scopes.append((variable,))
        tables.append(likelihood_table(variables, variable, weights))
    return replace(problem, model=problem.model.extended(scopes, tables), observed=observed)
