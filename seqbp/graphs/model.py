"""A frozen factor graph, and the evidence on it. Every result refers to one, so later edits change none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, chain
from typing import Any

import numpy as np

from seqbp._jit.rows import Ragged
from seqbp._support.arrays import Array
from seqbp._support.checks import check_size
from seqbp.errors import ImpossibleError
from seqbp.graphs.approximate.wiring import wire
from seqbp.graphs.factors import FREE, Factors, Wiring
from seqbp.graphs.tables import Table, make_table
from seqbp.graphs.variables import Name, Variables

Scope = tuple[int, ...]
Evidence = Mapping[Name, Name] | None
SoftEvidence = Mapping[Name, Any] | None


@dataclass(frozen=True, eq=False)
class Model:
    variables: Variables
    scopes: tuple[Scope, ...]
    tables: tuple[Table, ...]
    added: tuple[Scope, ...] = ()  # the last scopes, which a query added to the user's graph
    trees: dict[Any, Any] = field(default_factory=dict)  # junction trees, shared with such extensions

    @cached_property
    def factors(self) -> Factors:
        sizes = list(map(len, self.variables.states))
        check_size(4 * sum(sizes), "the marginals of this graph", "use fewer states")
        distinct = dict.fromkeys(self.tables)
        starts = dict(zip(distinct, accumulate((len(table.scores) for table in distinct), initial=0)))
        scores = np.concatenate([np.empty(0), *(table.scores for table in distinct)])
        return Factors(
            _integers(sizes),
            _integers(accumulate(sizes, initial=0)),
            Ragged(
                _integers(chain.from_iterable(self.scopes)), _integers(accumulate(map(len, self.scopes), initial=0))
            ),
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
        return bool(np.any(self.factors.scores == -np.inf))

    def extended(self, scopes: Sequence[Scope], tables: Sequence[Table]) -> "Model":
        if not scopes:
            return self
        added = (*self.added, *scopes)
        return replace(self, scopes=(*self.scopes, *scopes), tables=(*self.tables, *tables), added=added)

    def entries(self, states: Array) -> Array:
        """The place in `factors.scores` that a full assignment selects for each factor."""
        entries = self.factors.table_starts.copy()
        np.add.at(entries, self.wiring.factor_of, states[self.factors.scopes.values] * self.wiring.strides)
        return entries

    def log_score(self, states: Array) -> float:
        return float((self.factors.scores[self.entries(states)] + self.factors.log_scales).sum())


@dataclass(frozen=True, eq=False)
class Problem:
    """A model under evidence. Soft evidence is among the model's factors."""

    model: Model
    observed: Array  # variable -> its state, or FREE
    evidence: dict[int, int]
    softly_observed: list[int]

    def impossible(self) -> ImpossibleError:
        names, states = self.model.variables.names, self.model.variables.states
        given = [f"{names[variable]!r} = {states[variable][state]!r}" for variable, state in self.evidence.items()]
        given += [f"the soft evidence on {names[variable]!r}" for variable in self.softly_observed]
        if not given:
            return ImpossibleError("the graph is impossible: every assignment has weight 0")
        listed = ", ".join(given[:10]) + (f" and {len(given) - 10} more" if len(given) > 10 else "")
        return ImpossibleError(f"the evidence is impossible: no assignment with positive weight fits {listed}")

    def log_priors(self) -> Array:
        """For each state of each variable, 0 if the evidence allows it and -inf if not."""
        factors, seen = self.model.factors, self.observed != FREE
        priors = np.where(seen, -np.inf, 0.0).repeat(factors.sizes)
        priors[(factors.state_starts[:-1] + self.observed)[seen]] = 0.0
        return priors


def pose(model: Model, evidence: Evidence, soft_evidence: SoftEvidence) -> Problem:
    hard, observed = model.variables.numbered(evidence, "evidence"), model.unobserved.copy()
    for variable, state in hard.items():
        observed[variable] = state
    soft = dict(model.variables.keyed(soft_evidence, "soft evidence"))
    tables = [likelihood_table(model.variables, variable, weights) for variable, weights in soft.items()]
    return Problem(model.extended([(variable,) for variable in soft], tables), observed, hard, list(soft))


def likelihood_table(variables: Variables, variable: int, weights: Any) -> Table:
    """From a weight for each state, or from {state: weight}, where a missing state has weight 0."""
    axes = variables.axes([variable])
    if isinstance(weights, Mapping):
        by_number = dict(zip(variables.state_numbers(variable, weights), weights.values()))
        weights = [by_number.get(state, 0.0) for state in range(len(axes[0]))]
    return make_table(weights, axes, False, f"the soft evidence on {variables.names[variable]!r}")


def _integers(values: Any) -> Array:
    return np.fromiter(values, np.int64)
