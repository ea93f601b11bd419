"""The three approximate methods, their result, and the search for a possible assignment that they share."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from seqbp._support.arrays import Array
from seqbp._support.checks import as_count, random_generator
from seqbp.errors import SeqbpError, TooLargeError
from seqbp.graphs.approximate.gibbs import start_walk, walk_on
from seqbp.graphs.approximate.mean_field import ascend
from seqbp.graphs.approximate.schedules import Propagation
from seqbp.graphs.approximate.updates import UpdateRule
from seqbp.graphs.checks import as_below_one
from seqbp.graphs.exact.solver import Solver
from seqbp.graphs.factors import make_table
from seqbp.graphs.flat import FREE
from seqbp.graphs.problem import FrozenGraph, Marginals, Problem
from seqbp.graphs.variables import Name

_MENDING_SWEEPS, _SWEEPS_AT_ONCE = 1000, 10
_DECODING_ENTRIES = 10**8  # table entries, summed over the stages of a decimation
_DECIDING_BYTES = 2**28  # for an exact search, when no other finds a possible assignment


class _NotFoundError(SeqbpError):
    """No possible assignment was found, and there may be none."""


@dataclass(frozen=True, eq=False, repr=False)
class Beliefs(Marginals):
    """The approximate result of `FactorGraph.loopy`, `mean_field` or `gibbs`.

    Attributes:
        method: The method's name.
        converged: Whether `change` is within the tolerance. The answers are approximate even then.
        iterations: The iterations or sweeps that were run.
        change: The largest move in the last iteration or, for Gibbs sampling, the largest disagreement.

    >>> graph = seqbp.FactorGraph()
    >>> graph.add_variable("coin", ["heads", "tails"])
    >>> _ = graph.add_factor(["coin"], [1, 3])
    >>> beliefs = graph.loopy()
    >>> beliefs.converged, beliefs.marginal("coin")
    (True, array([0.25, 0.75]))
    """

    method: str
    converged: bool
    iterations: int
    change: float
    _graph: FrozenGraph
    _marginals: Array
    _log_z: float | None
    _best: Callable[[], Array]

    def __repr__(self) -> str:
        outcome = "converged" if self.converged else f"did not converge (last change {self.change:.2g})"
        return f"<Beliefs: {self.method} {outcome} after {self.iterations} iterations>"

    @property
    def has_log_partition(self) -> bool:
        """Whether the method estimates ln Z. Max-sum and Gibbs sampling do not."""
        return self._log_z is not None

    def log_partition(self) -> float:
        """The Bethe estimate of ln Z from loopy sum-product, or a lower bound on it from mean field."""
        if self._log_z is None:
            raise SeqbpError(f"{self.method} gives no estimate of ln Z; use exact, loopy or mean_field")
        return self._log_z

    def best(self) -> dict[Name, Name]:
        """A probable completion as {variable: state}, evidence included. It is never an impossible one."""
        return self._graph.variables.assignment(self._best().tolist())


def loopy(
    problem: Problem, maximise: bool, schedule: str, damping: float, max_iterations: int, tolerance: float
) -> Beliefs:
    graph, run = problem.graph, Propagation(problem)
    limit, tolerance = _stopping_rule(max_iterations, tolerance)
    # However small an entry is, other factors may make it the likeliest, so its moves count in full. But round
    # cycles of hard constraints entries can fall for ever, and count only while one factor could make up for them.
    depth, damping = -graph.floor if graph.has_zeros and run.has_cycles() else np.inf, as_below_one(damping, "damping")
    rule = UpdateRule(bool(maximise), damping, depth=depth, max_iterations=limit, tolerance=tolerance)
    iterations, change = run.repeat(run.schedule(schedule), rule)
    marginals, log_z = run.finish(rule)
    try:  # Messages can settle round a cycle although nothing is possible. Look for a witness, the cheapest way first.
        in_doubt = graph.has_zeros and graph.log_score(_modes(graph, marginals)) == -np.inf
        if in_doubt and _local_search(problem, run.decode(), _SWEEPS_AT_ONCE) is None:
            _possible_start(problem)
    except _NotFoundError:
        change = np.inf
    best = partial(_max_sum_completion, problem, schedule, rule._replace(maximise=True))
    method, estimate = ("loopy max-sum", None) if maximise else ("loopy sum-product", log_z)
    return Beliefs(method, change <= tolerance, iterations, change, graph, marginals, estimate, best)


def mean_field(problem: Problem, max_iterations: int, tolerance: float) -> Beliefs:
    """It starts uniform, or on one assignment if zeros in the tables would make that bound -inf."""
    graph, factors = problem.graph, problem.graph.factors
    limit, tolerance = _stopping_rule(max_iterations, tolerance)
    start = replace(problem, observed=_possible_start(problem)) if graph.has_zeros else problem
    q = np.exp(start.log_priors()) / np.where(start.observed == FREE, factors.sizes, 1).repeat(factors.sizes)
    iterations, change, expected = ascend(factors, graph.wiring, problem.observed, q, limit, tolerance)
    bound = float(expected + factors.log_scales.sum() - q[q > 0] @ np.log(q[q > 0]))
    best = partial(_mended, problem, _modes(graph, q))
    return Beliefs("mean field", change <= tolerance, iterations, change, graph, q, bound, best)


def gibbs(problem: Problem, sweeps: int, burn_in: int, seed: int | None, tolerance: float) -> Beliefs:
    """Marginals are Rao-Blackwellised: they average each draw's conditional, which varies less than the draws do."""
    sweeps, burn_in = as_count(sweeps, "sweeps", 2, 2**62), as_count(burn_in, "burn_in")
    tolerance, halves = as_below_one(tolerance, "tolerance"), (sweeps // 2, sweeps - sweeps // 2)
    random, walk = random_generator(seed), start_walk(problem, _possible_start(problem))
    _, early, late = (walk_on(problem, walk, count, random) for count in (burn_in, *halves))
    marginals, best = (early + late) / sweeps, walk.best_states.copy
    change = float(np.abs(early / halves[0] - late / halves[1]).max(initial=0.0))
    try:  # the halves of a trapped walk agree, but not with a walk from elsewhere
        rival = start_walk(problem, _far_start(problem, marginals))
        _, others = (walk_on(problem, rival, count, random) for count in (burn_in, halves[1]))
        change = float(np.abs(others / halves[1] - marginals).max(initial=change))
    except _NotFoundError:
        change = np.inf
    return Beliefs("Gibbs sampling", change <= tolerance, sweeps, change, problem.graph, marginals, None, best)


def _stopping_rule(max_iterations: int, tolerance: float) -> tuple[int, float]:
    return as_count(max_iterations, "max_iterations", 1, 2**62), as_below_one(tolerance, "tolerance")


def _max_sum_completion(problem: Problem, schedule: str, rule: UpdateRule) -> Array:
    run = Propagation(problem)
    run.repeat(run.schedule(schedule), rule)
    run.finish(rule)
    states = run.decode()
    if problem.graph.log_score(states) == -np.inf:  # some choices clashed round a cycle, so go more slowly
        work = int(problem.graph.wiring.table_sizes.sum()) + 1
        states = Propagation(problem).decode(min(len(states), _DECODING_ENTRIES // work + 1))
    return _mended(problem, states)


def _possible_start(problem: Problem) -> Array:
    return _max_sum_completion(problem, "sequential", UpdateRule(maximise=True, max_iterations=20, tolerance=1e-3))


def _far_start(problem: Problem, marginals: Array) -> Array:
    """A possible assignment of the states that have the least of `marginals`, whatever the factors' weights."""
    graph, rarities = problem.graph, 1 / (marginals + 1e-9)
    supports = {table: make_table(1.0 * (table.scores > -np.inf)) for table in set(graph.tables)}
    hard = replace(graph, tables=tuple(supports[table] for table in graph.tables))
    pulled = hard.extended({(variable,): make_table(rarities[part]) for variable, part in enumerate(graph.slices)})
    return _possible_start(replace(problem, graph=pulled))


def _modes(graph: FrozenGraph, marginals: Array) -> Array:
    """Each variable's likeliest state; on a tie, the first."""
    starts = graph.factors.state_starts[:-1]
    (tops,) = (marginals == np.maximum.reduceat(marginals, starts).repeat(graph.factors.sizes)).nonzero()
    return tops[tops.searchsorted(starts)] - starts


def _mended(problem: Problem, states: Array) -> Array:
    """`states` if they are possible; otherwise possible ones, found by local search or else exactly."""
    found = _local_search(problem, states, _MENDING_SWEEPS)
    try:
        return Solver(problem, _DECIDING_BYTES).best() if found is None else found
    except TooLargeError:
        raise _NotFoundError("found no assignment with positive probability; there may be none") from None


def _local_search(problem: Problem, states: Array, sweeps: int) -> Array | None:
    """Possible states that Gibbs sweeps reach from `states` by avoiding zeros, or None."""
    if problem.graph.log_score(states) > -np.inf:
        return states
    walk, random = start_walk(problem, states), random_generator(0)
    for _ in range(sweeps // _SWEEPS_AT_ONCE):
        walk_on(problem, walk, _SWEEPS_AT_ONCE, random)
        if walk.best_score[0] > -np.inf:
            return walk.best_states
    return None
