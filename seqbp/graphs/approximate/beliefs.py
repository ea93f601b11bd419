"""Approximate inference: loopy belief propagation, mean field and Gibbs sampling."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from seqbp._support.arrays import Array
from seqbp._support.checks import as_count, random_generator
from seqbp.errors import SeqbpError, TooLargeError
from seqbp.graphs.approximate.gibbs import Walk, sweep
from seqbp.graphs.approximate.mean_field import ascend
from seqbp.graphs.approximate.propagation import Rule
from seqbp.graphs.approximate.schedules import Propagation
from seqbp.graphs.checks import as_below_one
from seqbp.graphs.exact.solver import Solver
from seqbp.graphs.factors import FREE
from seqbp.graphs.marginals import Marginals
from seqbp.graphs.model import Model, Problem
from seqbp.graphs.tables import make_table
from seqbp.graphs.variables import Name

_UNIFORMS_AT_ONCE = 2**16
_MENDING_SWEEPS = 1000
_DECODING_ENTRIES = 10**8  # table entries, summed over the rounds of a decoding in stages
_DECIDING_BYTES = 2**28  # for an exact search, when no other finds a possible assignment


class _NotFoundError(SeqbpError):
    """No possible assignment was found, and there may be none."""


class Stop(NamedTuple):
    most: int
    tolerance: float


_START_SEARCH = Stop(20, 1e-3)


@dataclass(frozen=True, eq=False, repr=False)
class Beliefs(Marginals):
    """An approximate result. `change` is what was compared with the tolerance to give `converged`."""

    method: str
    converged: bool
    iterations: int
    change: float
    _problem: Problem
    _marginals: Array
    _log_z: float | None
    _best: Callable[[], Array]

    def __repr__(self) -> str:
        outcome = "converged" if self.converged else f"did not converge (last change {self.change:.2g})"
        return f"<Beliefs: {self.method} {outcome} after {self.iterations} iterations>"

    @property
    def has_log_partition(self) -> bool:
        return self._log_z is not None

    def log_partition(self) -> float:
        """The Bethe estimate of ln Z from loopy sum-product, or a lower bound on it from mean field."""
        if self._log_z is None:
            raise SeqbpError(f"{self.method} gives no estimate of ln Z; use exact, loopy or mean_field")
        return self._log_z

    def best(self) -> dict[Name, Name]:
        """A probable completion, evidence included. It is never an impossible one."""
        return self._model().variables.assignment(self._best().tolist())

    def _model(self) -> Model:
        return self._problem.model

    def _all_marginals(self) -> Array:
        return self._marginals


def stopping_rule(max_iterations: int, tolerance: float) -> Stop:
    return Stop(as_count(max_iterations, "max_iterations", 1, 2**62), as_below_one(tolerance, "tolerance"))


def loopy(problem: Problem, maximise: bool, schedule: str, damping: float, stop: Stop) -> Beliefs:
    model, run = problem.model, Propagation(problem)
    # However small an entry is, other factors may make it the likeliest, so its moves count in full. But round
    # cycles of hard constraints entries can fall for ever, and count only while one factor could make up for them.
    depth = -model.floor if model.has_zeros and run.has_cycles() else np.inf
    rule = Rule(bool(maximise), as_below_one(damping, "damping"), depth=depth)
    iterations, change = run.repeat(run.schedule(schedule), rule, *stop)
    marginals, log_z = run.finish(rule)
    try:  # messages can settle round a cycle although nothing is possible
        if model.has_zeros and model.log_score(run.decode()) == -np.inf:
            _possible_start(problem)
    except _NotFoundError:
        change = np.inf
    best = partial(_max_sum_completion, problem, schedule, rule._replace(maximise=True), stop)
    method, estimate = ("loopy max-sum", None) if maximise else ("loopy sum-product", log_z)
    return Beliefs(method, change <= stop.tolerance, iterations, change, problem, marginals, estimate, best)


def mean_field(problem: Problem, stop: Stop) -> Beliefs:
    """It starts uniform, or on one assignment if zeros in the tables would make that bound -inf."""
    model, factors = problem.model, problem.model.factors
    if model.has_zeros:
        q = np.zeros(factors.state_starts[-1])
        q[factors.state_starts[:-1] + _possible_start(problem)] = 1.0
    else:
        open_states = np.where(problem.observed == FREE, factors.sizes, 1)
        q = np.exp(problem.log_priors()) / open_states.repeat(factors.sizes)
    space = np.empty(model.wiring.table_sizes.max(initial=1))
    iterations, change, expected = ascend(factors, model.wiring, problem.observed, q, space, *stop)
    bound = float(expected + factors.log_scales.sum() - q[q > 0] @ np.log(q[q > 0]))
    best = partial(_modes, problem, q)
    return Beliefs("mean field", change <= stop.tolerance, iterations, change, problem, q, bound, best)


def gibbs(problem: Problem, burn_in: int, seed: int | None, stop: Stop) -> Beliefs:
    """Marginals average each draw's conditional distribution, which varies less than the draws do."""
    random, walk = random_generator(seed), _start_walk(problem, _possible_start(problem))
    counts = stop.most // 2, stop.most - stop.most // 2
    _, early, late = (_walk_on(problem, walk, sweeps, random) for sweeps in (burn_in, *counts))
    marginals, best = (early + late) / stop.most, walk.best_states.copy
    change = float(np.abs(early / counts[0] - late / counts[1]).max(initial=0.0))
    try:  # the halves of a trapped walk agree, but not with a walk from elsewhere
        rival = _start_walk(problem, _far_start(problem, marginals))
        _, others = (_walk_on(problem, rival, sweeps, random) for sweeps in (burn_in, counts[1]))
        change = float(np.abs(others / counts[1] - marginals).max(initial=change))
    except _NotFoundError:
        change = np.inf
    return Beliefs("Gibbs sampling", change <= stop.tolerance, stop.most, change, problem, marginals, None, best)


def _max_sum_completion(problem: Problem, schedule: str, rule: Rule, stop: Stop) -> Array:
    run = Propagation(problem)
    run.repeat(run.schedule(schedule), rule, *stop)
    run.finish(rule)
    states = run.decode()
    if problem.model.log_score(states) == -np.inf:  # some choices clashed round a cycle, so go more slowly
        work = int(problem.model.wiring.table_sizes.sum()) + 1
        states = Propagation(problem).decode(min(len(states), _DECODING_ENTRIES // work + 1))
    return _mended(problem, states)


def _possible_start(problem: Problem) -> Array:
    return _max_sum_completion(problem, "sequential", Rule(maximise=True), _START_SEARCH)


def _far_start(problem: Problem, marginals: Array) -> Array:
    """A possible assignment of the states that have the least of `marginals`, whatever the factors' weights."""
    model, axes = problem.model, problem.model.variables.axes
    scopes = dict(zip(model.tables, model.scopes))
    supports = {
        table: make_table((table.scores > -np.inf).reshape(table.values.shape), axes(scope), False, "a support")
        for table, scope in scopes.items()
    }
    hard = replace(model, tables=tuple(supports[table] for table in model.tables))
    singles = [(variable,) for variable in range(len(model.slices))]
    rarities = [1 / (marginals[part] + 1e-9) for part in model.slices]
    pulls = [make_table(rarity, axes(scope), False, "a rarity") for rarity, scope in zip(rarities, singles)]
    return _possible_start(replace(problem, model=hard.extended(singles, pulls)))


def _modes(problem: Problem, marginals: Array) -> Array:
    return _mended(problem, np.array([marginals[part].argmax() for part in problem.model.slices], np.int64))


def _mended(problem: Problem, states: Array) -> Array:
    """`states` if they are possible; otherwise possible ones, found by Gibbs sweeps that avoid zeros, or exactly."""
    if problem.model.log_score(states) > -np.inf:
        return states
    walk, random = _start_walk(problem, states), random_generator(0)
    for _ in range(_MENDING_SWEEPS // 10):
        _walk_on(problem, walk, 10, random)
        if walk.best_score[0] > -np.inf:
            return walk.best_states
    try:
        return Solver(problem, _DECIDING_BYTES).best()
    except TooLargeError:
        raise _NotFoundError("found no assignment with positive probability; there may be none") from None


def _start_walk(problem: Problem, states: Array) -> Walk:
    entries = problem.model.entries(states)
    return Walk(states.copy(), entries, states.copy(), problem.model.factors.scores[entries].sum(keepdims=True))


def _walk_on(problem: Problem, walk: Walk, sweeps: int, random: np.random.Generator) -> Array:
    """The sum, over some more sweeps, of each variable's conditional distributions."""
    model, variables = problem.model, len(problem.observed)
    sums, batch = np.zeros(model.factors.state_starts[-1]), _UNIFORMS_AT_ONCE // (variables + 1) + 1
    for done in range(0, sweeps, batch):
        uniforms = random.random((min(batch, sweeps - done), variables))
        sweep(model.factors, model.wiring, problem.observed, walk, uniforms, sums)
    return sums
