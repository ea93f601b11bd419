"""What every method of inference starts from and ends with: a frozen graph under evidence, and its marginals."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, chain
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from seqbp._jit.rows import Ragged
from seqbp._support.arrays import Array
from seqbp._support.checks import check_size
from seqbp._support.collector import collector_paused
from seqbp.errors import ImpossibleError
from seqbp.graphs.factors import FactorTable, read_table
from seqbp.graphs.flat import FREE, Factors, Wiring, wire
from seqbp.graphs.variables import Name, Scope, Variables

Evidence = Mapping[Name, Name] | None
SoftEvidence = Mapping[Name, ArrayLike | Mapping[Name, float]] | None


@dataclass(frozen=True, eq=False)
class FrozenGraph:
    """A factor graph as it was at one time. Every result refers to one, so later edits change none."""

    variables: Variables
    scopes: tuple[Scope, ...]
    tables: tuple[FactorTable, ...]
    added: tuple[Scope, ...] = ()  # the last scopes, which a query added to the user's graph
    plans: dict[Any, Any] = field(default_factory=dict)  # junction trees, shared with such extensions

    @cached_property
    @collector_paused()
    def factors(self) -> Factors:
        sizes = list(map(len, self.variables.states))
        check_size(4 * sum(sizes), "the marginals of this graph", "use fewer states")
        distinct = dict.fromkeys(self.tables)
        starts = dict(zip(distinct, accumulate((len(table.scores) for table in distinct), initial=0)))
        scores = np.concatenate([np.empty(0), *(table.scores for table in distinct)])
        return Factors(
            _integers(sizes),
            _integers(accumulate(sizes, initial=0)),
            Ragged(_integers(chain(*self.scopes)), _integers(accumulate(map(len, self.scopes), initial=0))),
            _integers(map(starts.get, self.tables)),
            np.array([table.log_scale for table in self.tables]),
            np.array([table.floor for table in self.tables]),
            scores,
            np.exp(scores),
        )

    @cached_property
    def wiring(self) -> Wiring:
        return wire(self.factors)

    @cached_property
    @collector_paused()
    def slices(self) -> list[slice]:
        """Each variable's part of an array over all states."""
        starts = self.factors.state_starts.tolist()
        return list(map(slice, starts, starts[1:]))

    @cached_property
    def unobserved(self) -> Array:
        """A variable with one state is as good as observed."""
        return np.where(self.factors.sizes == 1, 0, FREE)

    @cached_property
    def floor(self) -> float:
        return float(self.factors.floors.min(initial=0.0))

    @cached_property
    def has_zeros(self) -> bool:
        return bool(np.count_nonzero(self.factors.scores == -np.inf))

    def extended(self, more: Mapping[Scope, FactorTable]) -> "FrozenGraph":
        if not more:
            return self
        scopes, tables = (*self.scopes, *more), (*self.tables, *more.values())
        return replace(self, scopes=scopes, tables=tables, added=(*self.added, *more))

    def given(self, evidence: Evidence, soft_evidence: SoftEvidence) -> "Problem":
        hard, observed = self.variables.numbered(evidence, "evidence"), self.unobserved.copy()
        for variable, state in hard.items():
            observed[variable] = state
        soft = self.variables.keyed(soft_evidence, "soft evidence")
        likelihoods: dict[Scope, FactorTable] = {(variable,): self.likelihood(variable, row) for variable, row in soft}
        return Problem(self.extended(likelihoods), observed, hard, list(dict(soft)))

    def likelihood(self, variable: int, weights: Any) -> FactorTable:
        """From a weight for each state, or from {state: weight}, where a missing state has weight 0."""
        states = self.variables.states[variable]
        if isinstance(weights, Mapping):
            by_number = dict(zip(self.variables.state_numbers(variable, weights), weights.values()))
            weights = [by_number.get(state, 0.0) for state in range(len(states))]
        return read_table(weights, [states], f"the soft evidence on {self.variables.names[variable]!r}")

    def entries(self, states: Array) -> Array:
        """The place in `factors.scores` that a full assignment selects for each factor."""
        entries = self.factors.table_starts.copy()
        np.add.at(entries, self.wiring.factor_of, states[self.factors.scopes.values] * self.wiring.strides)
        return entries

    def log_score(self, states: Array) -> float:
        return float((self.factors.scores[self.entries(states)] + self.factors.log_scales).sum())


@dataclass(frozen=True, eq=False)
class Problem:
    """A graph under evidence. Soft evidence is among the graph's factors."""

    graph: FrozenGraph
    observed: Array  # variable -> its state, or FREE
    evidence: dict[int, int]
    softly_observed: list[int]

    def possible(self, log_z: float) -> float:
        """`log_z`, unless it is -inf. Then the error names the evidence."""
        if log_z != -np.inf:
            return log_z
        names, states = self.graph.variables.names, self.graph.variables.states
        given = [f"{names[variable]!r} = {states[variable][state]!r}" for variable, state in self.evidence.items()]
        given += [f"the soft evidence on {names[variable]!r}" for variable in self.softly_observed]
        if not given:
            raise ImpossibleError("the graph is impossible: every assignment has weight 0")
        listed = ", ".join(given[:10]) + (f" and {len(given) - 10} more" if len(given) > 10 else "")
        raise ImpossibleError(f"the evidence is impossible: no assignment with positive weight fits {listed}")

    def log_priors(self) -> Array:
        """For each state of each variable, 0 if the evidence allows it and -inf if not."""
        factors, seen = self.graph.factors, self.observed != FREE
        priors = np.where(seen, -np.inf, 0.0).repeat(factors.sizes)
        priors[(factors.state_starts[:-1] + self.observed)[seen]] = 0.0
        return priors


class Marginals:
    """What exact and approximate results have in common."""

    _graph: FrozenGraph
    _marginals: Array  # all of them, one after another

    def marginal(self, variable: Name) -> Array:
        """P(variable | evidence), as an array in the order of the variable's states."""
        part = self._graph.slices[self._graph.variables.number(variable)]
        return self._marginals[part].copy()

    def marginals(self) -> dict[Name, Array]:
        """{variable: its marginal}, for every variable. An observed one has all its mass on its state."""
        return dict(zip(self._graph.variables.names, map(self._marginals.copy().__getitem__, self._graph.slices)))


def _integers(values: Iterable[Any]) -> Array:
    return np.fromiter(values, np.int64)
