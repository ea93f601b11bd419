"""The junction tree as an edge kind of the engine. A node is a clique, and its state is an entry of its table.

An edge allows just the pairs of entries that agree on the separator, so sending a message is summing
one table onto the separator and multiplying the result into the other. The engine's `collect` and
`distribute` are then Hugin propagation (Jensen, Lauritzen and Olesen, 1990).
"""

from typing import NamedTuple

from seqbp._jit.policy import entry, methods
from seqbp._jit.rows import Ragged, fill, row, whole_lanes
from seqbp._jit.simd import LANES, splat, store, view
from seqbp._support.arrays import Array
from seqbp.engine.forest import Forest, Tree
from seqbp.engine.passes import sweep_forest
from seqbp.engine.semirings import LOG_SMALLEST, LOG_SUM_PRODUCT, Semiring, divide, divide_by
from seqbp.graphs.exact.junction import JunctionTree, separator
from seqbp.graphs.exact.projection import Projector, matching_entry, multiply_in, sum_onto
from seqbp.graphs.flat import NONE, Factors, Lists


class Wanted(NamedTuple):
    """The marginals that a pass writes: those of the variables, or those of some factors."""

    sources: Lists  # table -> the marginals that are read from it
    scopes: Ragged  # marginal -> its variables
    starts: Array  # marginal -> its first place in the output; one of no length is skipped


@methods
class CliqueEdges(NamedTuple):
    tree: JunctionTree
    factors: Factors
    values: Array  # the factors' tables in the semiring's terms: their weights or their scores
    projector: Projector
    shared: Array  # space: the marginal of the separator that `divide_out` last crossed
    wanted: Wanted

    def belief_width(self, node: int) -> int:
        return whole_lanes(self.tree.table_sizes[node])

    def message_width(self, node: int) -> int:
        return whole_lanes(self.tree.separator_sizes[node])

    def load(self, semiring: Semiring, node: int, side: int, belief: Array) -> float:
        """The product of the clique's factors. Its range is checked once their floors allow a breach."""
        for at in range(0, len(belief), LANES):
            store(belief, at, semiring.from_log(splat(0.0)))
        for at in range(self.tree.table_sizes[node], len(belief)):
            belief[at] = semiring.zero
        log_scale, floor, factor = 0.0, 0.0, self.tree.factors.first[2 * node]
        while factor != NONE:
            scope, table = row(self.factors.scopes, factor), view(self.values, self.factors.table_starts[factor], 0)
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
        multiply_in(semiring, self.projector, row(self.tree.members, node), belief, separator(self.tree, node), outside)

    def add_expected_counts(self, semiring: Semiring, node: int, outside: Array, belief: Array, counts: Array) -> None:
        """An edge has no table of its own to count for. `report` gives the factors' marginals."""

    def report(self, semiring: Semiring, node: int, belief: Array, marginals: Array) -> None:
        """Write the wanted marginals that are read from the clique's table, and then those from its separator's."""
        for on_separator in range(2):
            members = separator(self.tree, node) if on_separator else row(self.tree.members, node)
            table = view(self.shared, 0, 0) if on_separator else belief
            index = self.wanted.sources.first[2 * node + on_separator]
            while index != NONE:
                marginal = row(Ragged(marginals, self.wanted.starts), index)
                if len(marginal):
                    sum_onto(semiring, self.projector, members, table, row(self.wanted.scopes, index), marginal)
                for at in range(len(marginal)):
                    marginal[at] = semiring.to_probability(marginal[at])
                index = self.wanted.sources.following[index]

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


@entry
def fill_separators(edges: CliqueEdges, beliefs: Ragged, up: Ragged, down: Ragged) -> None:
    """Every message, kept whole for reading: the steps of `collect` and `distribute` in logs, without rescaling.

    Rows are cliques, padded to whole vectors. A clique's number is higher than its parent's.
    """
    parents = edges.tree.parents
    for clique in range(len(parents)):
        log_scale = edges.load(LOG_SUM_PRODUCT, clique, 0, row(beliefs, clique))
        divide_by(LOG_SUM_PRODUCT, row(beliefs, clique), -log_scale)  # puts the scale back
    for clique in range(len(parents) - 1, 0, -1):
        if parents[clique] >= 0:
            edges.send_up(LOG_SUM_PRODUCT, clique, row(beliefs, clique), row(up, clique), row(beliefs, parents[clique]))
    for at in range(len(up.values)):
        down.values[at] = up.values[at]
    for clique in range(len(parents)):
        if parents[clique] >= 0:
            belief, message = row(beliefs, clique), row(down, clique)
            edges.divide_out(LOG_SUM_PRODUCT, clique, row(beliefs, parents[clique]), message)
            edges.send_down(LOG_SUM_PRODUCT, clique, message, belief, belief)
