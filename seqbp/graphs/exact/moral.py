"""The moral graph during elimination, with each variable's fill-in kept up to date as it changes.

A variable's fill-in is the sum of mass(a) mass(b) over the pairs of its neighbours that are not adjacent.
Adding an edge costs the smaller of its ends' degrees, so a variable of any degree is cheap.
"""

from typing import NamedTuple

import numpy as np

from seqbp._jit.policy import allocator, helper
from seqbp._support.arrays import Array
from seqbp.graphs.flat import NONE, Lists, empty_lists, filled, push


class MoralGraph(NamedTuple):
    """Edge k is the arcs 2k and 2k + 1, one from each of its ends."""

    arcs: Lists  # variable -> the arcs from it
    heads: Array  # arc -> the variable that it leads to
    buckets: Lists  # the hash of a pair of variables -> edges
    edge_count: Array  # one number
    removed: Array
    degrees: Array
    masses: Array
    neighbour_masses: Array  # variable -> the sum over its neighbours
    fills: Array
    log_sizes: Array
    log_weights: Array  # variable -> ln of the size of the table over it and its neighbours


@allocator
def edgeless_graph(sizes: Array, weighted: bool, room: int) -> MoralGraph:
    """A graph with room for `room` edges. A variable's mass is its size if `weighted`, and otherwise one."""
    count = len(sizes)
    masses, log_sizes, log_weights = np.empty(count), np.empty(count), np.empty(count)
    for variable in range(count):
        masses[variable] = sizes[variable] if weighted else 1.0
        log_sizes[variable] = log_weights[variable] = np.log(sizes[variable])
    arcs, heads = empty_lists(count, 2 * room), np.empty(2 * room, np.int64)
    buckets = empty_lists(8 << int(np.log2(count + 1)), room)
    edge_count, removed, degrees = filled(1, 0), filled(count, 0), filled(count, 0)
    sums, fills = np.zeros(count), np.zeros(count)
    return MoralGraph(arcs, heads, buckets, edge_count, removed, degrees, masses, sums, fills, log_sizes, log_weights)


@helper
def are_adjacent(graph: MoralGraph, a: int, b: int) -> bool:
    edge = graph.buckets.first[_bucket(graph, a, b)]
    while edge != NONE and (graph.heads[2 * edge] != min(a, b) or graph.heads[2 * edge + 1] != max(a, b)):
        edge = graph.buckets.following[edge]
    return edge != NONE


@helper
def list_neighbours(graph: MoralGraph, variable: int, found: Array) -> int:
    """Returns their count. Arcs to removed variables are dropped on the way."""
    count, previous, arc = 0, NONE, graph.arcs.first[variable]
    while arc != NONE:
        if not graph.removed[graph.heads[arc]]:
            found[count], previous = graph.heads[arc], arc
            count += 1
        elif previous == NONE:
            graph.arcs.first[variable] = graph.arcs.following[arc]
        else:
            graph.arcs.following[previous] = graph.arcs.following[arc]
        arc = graph.arcs.following[arc]
    return count


@helper
def add_edge(graph: MoralGraph, a: int, b: int, common: Array) -> int:
    """Join a and b. Their common neighbours, whose fill-in drops, go in `common`; returns their count."""
    few, many = (a, b) if graph.degrees[a] < graph.degrees[b] else (b, a)
    count, common_mass = 0, 0.0
    for at in range(list_neighbours(graph, few, common)):
        other = common[at]
        if are_adjacent(graph, other, many):
            graph.fills[other] -= graph.masses[a] * graph.masses[b]
            common[count] = other
            count, common_mass = count + 1, common_mass + graph.masses[other]

    edge = graph.edge_count[0]
    graph.edge_count[0] += 1
    push(graph.buckets, _bucket(graph, a, b), edge)
    _add_arc(graph, 2 * edge, max(a, b), min(a, b), common_mass)
    _add_arc(graph, 2 * edge + 1, min(a, b), max(a, b), common_mass)
    return count


@helper
def remove_variable(graph: MoralGraph, variable: int, neighbours: Array) -> None:
    """Take out a simplicial variable: one whose neighbours are all adjacent to each other."""
    graph.removed[variable], mass = 1, graph.masses[variable]
    for at in range(len(neighbours)):
        other = neighbours[at]
        graph.neighbour_masses[other] -= mass
        shared = graph.neighbour_masses[variable] - graph.masses[other]
        graph.fills[other] -= mass * (graph.neighbour_masses[other] - shared)
        graph.log_weights[other] -= graph.log_sizes[variable]
        graph.degrees[other] -= 1


@helper
def _add_arc(graph: MoralGraph, arc: int, tail: int, head: int, common_mass: float) -> None:
    graph.heads[arc] = head
    push(graph.arcs, tail, arc)
    graph.fills[tail] += graph.masses[head] * (graph.neighbour_masses[tail] - common_mass)
    graph.neighbour_masses[tail] += graph.masses[head]
    graph.log_weights[tail] += graph.log_sizes[head]
    graph.degrees[tail] += 1


@helper
def _bucket(graph: MoralGraph, a: int, b: int) -> int:
    """The number of buckets is a power of two."""
    return (min(a, b) * 2654435761 + max(a, b) * 40503) >> 3 & (len(graph.buckets.first) - 1)
