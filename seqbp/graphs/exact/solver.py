"""Choosing a junction tree within a memory limit, and running the engine's passes over it."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from seqbp._jit.rows import Ragged, padded_width
from seqbp._jit.simd import LANES
from seqbp._support.arrays import Array, bounds_of
from seqbp._support.checks import check_size
from seqbp.engine import passes
from seqbp.engine.forest import Forest, Tree, tree_forest
from seqbp.engine.semirings import LOG_SMALLEST, LOG_SUM_PRODUCT, MAX_SUM, SUM_PRODUCT, Semiring
from seqbp.errors import TooLargeError
from seqbp.graphs.exact.cliques import CliqueEdges, Wanted, clique_pass, fill_separators
from seqbp.graphs.exact.junction import JunctionTree, join_cliques
from seqbp.graphs.exact.projection import Projector
from seqbp.graphs.exact.triangulation import WIDEST, triangulate
from seqbp.graphs.flat import FREE, Factors
from seqbp.graphs.problem import Problem

# The tables of an elimination hold under twice the entries of its maximal cliques.
_HIGHEST_MAX_BYTES = 8 * 2 ** (WIDEST - 1)
_KEPT_PLANS = 16


class SweepPlan(NamedTuple):
    tree: JunctionTree
    forest: Forest
    each_variable: Wanted
    table_space: int  # entries for all the tables, padded
    separator_space: int
    widest_table: int
    widest_separator: int
    bytes_needed: int


class Solver:
    """Each pass has its own working space, so threads can share a solver."""

    def __init__(self, problem: Problem, max_bytes: int) -> None:
        self.problem, self.max_bytes = problem, min(max_bytes, _HIGHEST_MAX_BYTES)
        self.plan, self.factors = _plan_for(problem, self.max_bytes), problem.graph.factors

    def log_partition(self) -> float:
        """ln Z, which is -inf if nothing is possible. The other passes raise then."""
        return self._sum_product(self.plan.each_variable, np.empty(0))

    def marginals(self) -> tuple[float, Array]:
        """ln Z, and all the variables' marginals, one after another."""
        marginals = np.empty(self.factors.state_starts[-1])
        return self.problem.possible(self._sum_product(self.plan.each_variable, marginals)), marginals

    def factor_marginals(self, mask: Array | bool = True) -> tuple[Array, Array]:
        """The flat marginals of the factors that a mask selects, and where each factor's starts."""
        starts = bounds_of(self.problem.graph.wiring.table_sizes * mask)
        check_size(3 * int(starts[-1]), "the marginals of these factors", "ask for one at a time")
        marginals = np.empty(starts[-1])
        self.problem.possible(self._sum_product(Wanted(self.plan.tree.factors, self.factors.scopes, starts), marginals))
        return marginals, starts

    def best(self) -> Array:
        entries, scores = np.empty((1, len(self.plan.tree.parents)), np.int64), passes.unsolved(self.plan.forest)
        passes.backtrace_pass(MAX_SUM, self._edges(MAX_SUM), self.plan.forest, scores, entries, passes.NO_UNIFORMS)
        self.problem.possible(scores.sum())
        return self._states(entries)[0]

    def sample(self, count: int, random: np.random.Generator) -> Array:
        shape = count, len(self.plan.tree.parents)
        numbers = count * (2 * shape[1] + 3 * len(self.problem.observed))
        check_size(numbers, f"{count} samples", "draw them in parts, with different seeds")
        entries = np.empty(shape, np.int64)
        log_z = passes.sum_product(passes.backtrace_pass, self._edges, self.plan.forest, entries, random.random(shape))
        self.problem.possible(log_z.sum())
        return self._states(entries)

    def messages(self) -> tuple[list[Array], list[Array]]:
        """For each clique, the flat log message to its parent and the one from it."""
        sizes = self.plan.tree.separator_sizes
        beliefs, up, down = map(_padded_rows, (self.plan.tree.table_sizes, sizes, sizes))
        fill_separators(self._edges(LOG_SUM_PRODUCT), beliefs, up, down)
        parts = list(map(slice, up.starts, up.starts[:-1] + sizes))
        return [up.values[part] for part in parts], [down.values[part] for part in parts]

    def _sum_product(self, wanted: Wanted, marginals: Array) -> float:
        plan, edges = self.plan, partial(self._edges, wanted=wanted)
        parents, belief_starts, message_starts = np.empty((3, len(plan.tree.parents) + 1), np.int64)
        beliefs = Ragged(np.empty(plan.table_space), belief_starts)
        messages = Ragged(np.empty(plan.separator_space), message_starts)
        space = Tree(plan.forest.nodes, parents, beliefs, messages, parents, marginals)  # the last two are not used
        return float(passes.sum_product(clique_pass, edges, plan.forest, marginals, passes.NO_COUNTS, space).sum())

    def _edges(self, semiring: Semiring, wanted: Wanted | None = None) -> Any:
        """The `CliqueEdges`, or None if the semiring cannot hold the tables."""
        if semiring is SUM_PRODUCT and self.problem.graph.floor < LOG_SMALLEST:
            return None
        factors, observed, plan = self.factors, self.problem.observed, self.plan
        strides, offsets = np.zeros(len(observed), np.int64), np.empty(plan.widest_table + 1, np.uint32)
        projector = Projector(factors.sizes, observed, strides, offsets, np.empty(LANES))
        values = factors.weights if semiring is SUM_PRODUCT else factors.scores
        shared = np.empty(plan.widest_separator + LANES)
        return CliqueEdges(plan.tree, factors, values, projector, shared, wanted or plan.each_variable)

    def _states(self, entries: Array) -> Array:
        """From an entry of each clique's table to a state of each variable."""
        tree, observed = self.plan.tree, self.problem.observed
        return np.where(observed == FREE, entries[:, tree.homes] // tree.home_strides % self.factors.sizes, observed)


def _plan_for(problem: Problem, max_bytes: int) -> SweepPlan:
    """The tree depends on which variables are observed but not on their states, so the graph keeps it."""
    graph, key = problem.graph, ((problem.observed == FREE).tobytes(), problem.graph.added)
    plan = graph.plans.get(key)
    if plan is None and (elimination := triangulate(graph.factors, problem.observed)):
        plan = graph.plans[key] = _make_plan(graph.factors, elimination)
        for oldest in list(graph.plans)[:-_KEPT_PLANS]:
            graph.plans.pop(oldest, None)
    if plan is None or plan.bytes_needed > max_bytes:
        size = _amount(plan.bytes_needed) if plan else f"more than {_amount(_HIGHEST_MAX_BYTES)}"
        cause = f"exact inference would take {size}, and the limit is {_amount(max_bytes)}; use loopy"
        if plan and plan.bytes_needed <= _HIGHEST_MAX_BYTES:
            cause += ", raise `max_bytes=`"
        raise TooLargeError(f"{cause}, or observe more variables")
    return plan


def _make_plan(factors: Factors, elimination: Ragged) -> SweepPlan:
    """A pass holds each clique's table and separator, padded, and working space for the widest."""
    tree, numbers = join_cliques(factors.sizes, factors.scopes, elimination), np.arange(len(factors.state_starts))
    each_variable = Wanted(tree.variables, Ragged(numbers, numbers), factors.state_starts)
    sizes = np.array([tree.table_sizes, tree.separator_sizes])
    tables, separators = (sizes.sum(axis=1) + LANES * len(tree.parents)).tolist()
    table, separator = sizes.max(axis=1).tolist()
    needed = 8 * (tables + separators + table + separator) + 4 * table
    return SweepPlan(tree, tree_forest(tree.parents), each_variable, tables, separators, table, separator, needed)


def _amount(size: int) -> str:
    for unit, name in (2**30, "GiB"), (2**20, "MiB"):
        if size >= unit:
            return f"{size / unit:,.1f} {name}"
    return f"{size:,} bytes"


def _padded_rows(sizes: Array) -> Ragged:
    starts = bounds_of(list(map(padded_width, sizes.tolist())))
    return Ragged(np.zeros(starts[-1]), starts)
