"""Running the engine's passes over a junction tree."""

from functools import partial
from typing import Any

import numpy as np

from seqbp._jit.rows import Ragged, padded_width
from seqbp._jit.simd import LANES
from seqbp._support.arrays import Array, bounds_of
from seqbp._support.checks import check_size
from seqbp.engine import passes
from seqbp.engine.forest import Tree
from seqbp.engine.passes import backtrace_pass
from seqbp.engine.semirings import LOG_SMALLEST, LOG_SUM_PRODUCT, MAX_SUM, Semiring, SumProduct
from seqbp.graphs.exact.cliques import CliqueEdges, clique_pass
from seqbp.graphs.exact.projection import Projector
from seqbp.graphs.exact.separators import fill_separators
from seqbp.graphs.exact.triangulation import plan_for
from seqbp.graphs.factors import FREE
from seqbp.graphs.model import Problem

_NOTHING, _NO_OUTPUTS = np.empty(0), np.empty(0, np.int64)


class Solver:
    """Each pass has its own working space, so threads can share a solver."""

    def __init__(self, problem: Problem, max_bytes: int) -> None:
        self.problem, self.max_bytes = problem, max_bytes
        self.plan = plan_for(problem, max_bytes)

    def log_partition(self) -> float:
        """ln Z, which is -inf if nothing is possible. The other passes raise then."""
        return self._sum_product(_NOTHING, _NO_OUTPUTS)

    def marginals(self) -> tuple[float, Array]:
        """ln Z, and all the variables' marginals, one after another."""
        marginals = np.empty(self.problem.model.factors.state_starts[-1])
        return self.possible(self._sum_product(marginals, _NO_OUTPUTS)), marginals

    def factor_marginals(self, wanted: Array) -> tuple[Array, Array]:
        """The flat marginals of the factors that a mask selects, and where each factor's starts."""
        starts = bounds_of(self.problem.model.wiring.table_sizes * wanted)
        check_size(3 * int(starts[-1]), "the marginals of these factors", "ask for one at a time")
        marginals = np.empty(starts[-1])
        self.possible(self._sum_product(marginals, starts))
        return marginals, starts

    def best(self) -> Array:
        entries, scores = np.empty((1, len(self.plan.tree.parents)), np.int64), passes.unsolved(self.plan.forest)
        edges = self._edges(_NO_OUTPUTS, MAX_SUM)
        backtrace_pass(MAX_SUM, edges, self.plan.forest, scores, entries, passes.NO_UNIFORMS)
        self.possible(scores.sum())
        return self._states(entries)[0]

    def sample(self, count: int, random: np.random.Generator) -> Array:
        shape = count, len(self.plan.tree.parents)
        numbers = count * (2 * shape[1] + 3 * len(self.problem.observed))
        check_size(numbers, f"{count} samples", "draw them in parts, with different seeds")
        entries, edges = np.empty(shape, np.int64), partial(self._edges, _NO_OUTPUTS)
        self.possible(passes.sum_product(backtrace_pass, edges, self.plan.forest, entries, random.random(shape)).sum())
        return self._states(entries)

    def messages(self) -> tuple[list[Array], list[Array]]:
        """For each clique, the flat log message to its parent and the one from it."""
        sizes = self.plan.tree.separator_sizes
        beliefs, up, down = map(_padded_rows, (self.plan.tree.table_sizes, sizes, sizes))
        fill_separators(self._edges(_NO_OUTPUTS, LOG_SUM_PRODUCT), beliefs, up, down)
        parts = list(map(slice, up.starts, up.starts[:-1] + sizes))
        return [up.values[part] for part in parts], [down.values[part] for part in parts]

    def possible(self, log_z: float) -> float:
        if log_z == -np.inf:
            raise self.problem.impossible()
        return log_z

    def _sum_product(self, marginals: Array, outputs: Array) -> float:
        edges, results = partial(self._edges, outputs), (marginals, passes.NO_COUNTS)
        return float(passes.sum_product(clique_pass, edges, self.plan.forest, *results, self._space()).sum())

    def _space(self) -> Tree:
        plan = self.plan
        parents, belief_starts, message_starts = np.empty((3, len(plan.tree.parents) + 1), np.int64)
        beliefs = Ragged(np.empty(plan.table_space), belief_starts)
        messages = Ragged(np.empty(plan.separator_space), message_starts)
        return Tree(plan.forest.nodes, parents, beliefs, messages, _NO_OUTPUTS, _NOTHING)

    def _edges(self, outputs: Array, semiring: Semiring) -> Any:
        """The compiled edges, or None if the semiring cannot hold the tables."""
        model, observed, plan = self.problem.model, self.problem.observed, self.plan
        in_weights = isinstance(semiring, SumProduct)
        if in_weights and model.floor < LOG_SMALLEST:
            return None
        projector = Projector(
            np.arange(len(observed)),
            model.factors.sizes,
            observed,
            np.zeros(len(observed), np.int64),
            np.empty(plan.widest_table + 1, np.uint32),
            np.empty(LANES),
        )
        values = model.factors.weights if in_weights else model.factors.scores
        return CliqueEdges(
            plan.tree, model.factors, values, projector, np.empty(plan.widest_separator + LANES), outputs
        )

    def _states(self, entries: Array) -> Array:
        """From an entry of each clique's table to a state of each variable."""
        tree, observed = self.plan.tree, self.problem.observed
        states = entries[:, tree.homes] // tree.home_strides % self.problem.model.factors.sizes
        return np.where(observed == FREE, states, observed)


def _padded_rows(sizes: Array) -> Ragged:
    starts = bounds_of(list(map(padded_width, sizes.tolist())))
    return Ragged(np.zeros(starts[-1]), starts)
