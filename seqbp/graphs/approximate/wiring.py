"""Walking a factor graph along its edges."""

from seqbp._jit.policy import entry
from seqbp._jit.rows import Ragged
from seqbp._support.arrays import Array
from seqbp.graphs.arrays import NONE, filled
from seqbp.graphs.factors import Factors, Wiring

_UNSEEN = -2


@entry
def wire(factors: Factors) -> Wiring:
    sizes, variables, ends = factors.sizes, factors.scopes.values, factors.scopes.starts
    count = len(variables)
    edges_of = Ragged(filled(count, 0), filled(len(sizes) + 1, 0))
    wiring = Wiring(edges_of, filled(count, 0), filled(count, 0), filled(count + 1, 0), filled(len(ends) - 1, 1))
    for factor in range(len(ends) - 1):
        for edge in range(ends[factor + 1] - 1, ends[factor] - 1, -1):
            wiring.factor_of[edge], wiring.strides[edge] = factor, wiring.table_sizes[factor]
            wiring.table_sizes[factor] *= sizes[variables[edge]]

    # A counting sort of the edges by variable: each start moves down from the end of its row.
    for edge in range(count):
        wiring.slots[edge + 1] = wiring.slots[edge] + sizes[variables[edge]]
        edges_of.starts[variables[edge]] += 1
    for variable in range(len(sizes)):
        edges_of.starts[variable + 1] += edges_of.starts[variable]
    for edge in range(count - 1, -1, -1):
        edges_of.starts[variables[edge]] -= 1
        edges_of.values[edges_of.starts[variables[edge]]] = edge
    return wiring


@entry
def breadth_first(scopes: Ragged, wiring: Wiring, root: int) -> tuple[Array, Array]:
    """All the nodes, from `root` outwards and then piece by piece, and the edge that led to each."""
    variables = len(wiring.edges_of.starts) - 1
    count = variables + len(wiring.table_sizes)
    order, came_by = filled(count, 0), filled(count, _UNSEEN)
    listed = unseen = 0
    for place in range(count):
        if place == listed:
            while came_by[root] != _UNSEEN:
                root, unseen = unseen, unseen + 1
            order[listed], came_by[root] = root, NONE
            listed += 1
        node = order[place]
        starts, index = (wiring.edges_of.starts, node) if node < variables else (scopes.starts, node - variables)
        for at in range(starts[index], starts[index + 1]):
            edge = wiring.edges_of.values[at] if node < variables else at
            other = variables + wiring.factor_of[edge] if node < variables else scopes.values[edge]
            if came_by[other] == _UNSEEN:
                order[listed], came_by[other] = other, edge
                listed += 1
    return order, came_by
