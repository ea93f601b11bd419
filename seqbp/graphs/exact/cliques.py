"""Edges of a junction tree. A node is a clique, and its state is an entry of the clique's table.

An edge allows just the pairs of entries that agree on the separator, so sending a message is summing
one table onto the separator and multiplying the result into the other.
"""

from typing import NamedTuple

from seqbp._jit.policy import entry, helper, methods
from seqbp._jit.rows import Ragged, fill, row, whole_lanes
from seqbp._jit.simd import LANES, splat, store, view
from seqbp._support.arrays import Array
from seqbp.engine.forest import Forest, Tree
from seqbp.engine.passes import sweep_forest
from seqbp.engine.semirings import LOG_SMALLEST, Semiring, divide
from seqbp.graphs.arrays import NONE
from seqbp.graphs.exact.junction import JunctionTree, separator
from seqbp.graphs.exact.projection import Projector, matching_entry, multiply_in, sum_onto
from seqbp.graphs.factors import Factors


@methods
class CliqueEdges(NamedTuple):
    tree: JunctionTree
    factors: Factors
    values: Array  # the factors' tables in the semiring's terms: their weights or their scores
    projector: Projector
    shared: Array  # space: the marginal of the separator that `remove` last crossed
    outputs: Array  # factor f's marginal is written to outputs[f] : outputs[f + 1]; empty for none

    def belief_width(self, node: int) -> int:
        return whole_lanes(self.tree.table_sizes[node])

    def message_width(self, node: int) -> int:
        return whole_lanes(self.tree.separator_sizes[node])

    def load(self, semiring: Semiring, node: int, side: int, belief: Array) -> float:
        """The product of the clique's factors. Its range is checked once their floors allow a breach."""
        one = semiring.from_log(splat(0.0))
        for at in range(0, len(belief), LANES):
            store(belief, at, one)
        for at in range(self.tree.table_sizes[node], len(belief)):
            belief[at] = semiring.zero
        log_scale, floor, factor = 0.0, 0.0, self.tree.factors.first[node]
        while factor != NONE:
            scope, table = (row(self.factors.scopes, factor), view(self.values, self.factors.table_starts[factor], 0))
            multiply_in(semiring, self.projector, row(self.tree.members, node), belief, scope, table)
            log_scale += self.factors.log_scales[factor]
            floor += self.factors.floors[factor]
            if floor < LOG_SMALLEST:
                log_scale += semiring.rescale(belief)
            factor = self.tree.factors.following[factor]
        return log_scale

    def send_up(self, semiring: Semiring, node: int, belief: Array, message: Array, parent: Array) -> float:
        tree, scope = self.tree, separator(self.tree, node)
        sum_onto(semiring, self.projector, row(tree.members, node), belief, scope, message)
        multiply_in(semiring, self.projector, row(tree.members, tree.parents[node]), parent, scope, message)
        return 0.0

    def divide_out(self, semiring: Semiring, node: int, parent: Array, message: Array) -> None:
        above, shared = row(self.tree.members, self.tree.parents[node]), view(self.shared, 0, len(message))
        sum_onto(semiring, self.projector, above, parent, separator(self.tree, node), shared)
        divide(semiring, shared, message, message)

    def send_down(self, semiring: Semiring, node: int, outside: Array, belief: Array, spare: Array) -> None:
        members = row(self.tree.members, node)
        multiply_in(semiring, self.projector, members, belief, separator(self.tree, node), outside)

    def add_expected_counts(self, semiring: Semiring, node: int, outside: Array, belief: Array, counts: Array) -> None:
        """An edge has no table of its own to count for. `report` gives the factors' marginals."""

    def report(self, semiring: Semiring, node: int, belief: Array, marginals: Array) -> None:
        """Write the marginals of the factors that `outputs` asks for, or else of the variables."""
        if len(self.outputs):
            _report_factors(semiring, self, node, belief, marginals)
        else:
            _report_variables(semiring, self, node, belief, marginals)

    def options(self, semiring: Semiring, node: int, above: int, belief: Array, weights: Array) -> int:
        """One option for each joint state of the clique's own variables."""
        first, step = self.state(node, above, 0), self.tree.separator_sizes[node]
        count = self.tree.table_sizes[node] // step
        fill(view(weights, 0, whole_lanes(count)), semiring.zero)
        for option in range(count):
            weights[option] = belief[first + option * step]
        return whole_lanes(count)

    def state(self, node: int, above: int, option: int) -> int:
        members = row(self.tree.members, self.tree.parents[node])
        agreed = matching_entry(self.projector, members, above, separator(self.tree, node))
        return option * self.tree.separator_sizes[node] + agreed

    def label(self, node: int, state: int) -> int:
        return state


@entry
def clique_pass(
    semiring: Semiring, edges: CliqueEdges, forest: Forest, log_z: Array, marginals: Array, counts: Ragged, space: Tree
) -> None:
    """`marginal_pass` in space that NumPy made. NumPy asks for huge pages, which saves most page faults."""
    sweep_forest(semiring, edges, forest, space, log_z, marginals, counts)


@helper
def _report_variables(semiring: Semiring, edges: CliqueEdges, node: int, belief: Array, marginals: Array) -> None:
    tree, factors = edges.tree, edges.factors
    for on_separator in range(2):
        members = separator(tree, node) if on_separator else row(tree.members, node)
        table = view(edges.shared, 0, 0) if on_separator else belief
        variable = tree.readings.first[2 * node + on_separator]
        while variable != NONE:
            marginal = view(marginals, factors.state_starts[variable], factors.sizes[variable])
            scope = view(edges.projector.variables, variable, 1)
            _write_marginal(semiring, edges.projector, members, table, scope, marginal)
            variable = tree.readings.following[variable]


@helper
def _report_factors(semiring: Semiring, edges: CliqueEdges, node: int, belief: Array, marginals: Array) -> None:
    members, factor = row(edges.tree.members, node), edges.tree.factors.first[node]
    while factor != NONE:
        marginal = view(marginals, edges.outputs[factor], edges.outputs[factor + 1] - edges.outputs[factor])
        if len(marginal):
            _write_marginal(semiring, edges.projector, members, belief, row(edges.factors.scopes, factor), marginal)
        factor = edges.tree.factors.following[factor]


@helper
def _write_marginal(
    semiring: Semiring, projector: Projector, members: Array, table: Array, scope: Array, marginal: Array
) -> None:
    sum_onto(semiring, projector, members, table, scope, marginal)
    for at in range(len(marginal)):
        marginal[at] = semiring.to_probability(marginal[at])
