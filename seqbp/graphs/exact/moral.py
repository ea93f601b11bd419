"""The moral graph during elimination, with each variable's fill-in kept up to date as it changes.

A variable's fill is the sum of mass(a) mass(b) over the pairs of its neighbours that have no link.
Adding a link costs the smaller of its ends' degrees, so a hub of any degree is cheap.
"""

from typing import NamedTuple

import numpy as np

from seqbp._jit.policy import allocator, helper
from seqbp._support.arrays import Array
from seqbp.graphs.arrays import NONE, filled


class MoralGraph(NamedTuple):
    """Link k has the halves 2k and 2k + 1, one in the list of each of its ends."""

    masses: Array
    log_sizes: Array
    first_half: Array  # variable -> the head of its list
    next_half: Array
    neighbour: Array  # half -> the variable that it leads to
    first_link: Array  # hash of a pair -> the head of a list of links
    next_link: Array
    link_count: Array  # one number
    removed: Array
    degrees: Array
    fills: Array
    neighbour_masses: Array  # variable -> the sum over its neighbours
    log_weights: Array  # variable -> ln of the size of the table over it and its neighbours


@allocator
def unlinked_graph(sizes: Array, weighted: bool, room: int) -> MoralGraph:
    """A graph with room for `room` links."""
    count = len(sizes)
    masses, log_sizes, log_weights = np.empty(count), np.empty(count), np.empty(count)
    for variable in range(count):
        masses[variable] = sizes[variable] if weighted else 1.0
        log_sizes[variable] = log_weights[variable] = np.log(sizes[variable])
    buckets = 8
    while buckets < 4 * count:
        buckets *= 2
    return MoralGraph(
        masses,
        log_sizes,
        filled(count, NONE),
        np.empty(2 * room, np.int64),
        np.empty(2 * room, np.int64),
        filled(buckets, NONE),
        np.empty(room, np.int64),
        filled(1, 0),
        filled(count, 0),
        filled(count, 0),
        np.zeros(count),
        np.zeros(count),
        log_weights,
    )


@helper
def are_linked(graph: MoralGraph, a: int, b: int) -> bool:
    link = graph.first_link[_bucket(graph, a, b)]
    while link != NONE:
        if graph.neighbour[2 * link] == min(a, b) and graph.neighbour[2 * link + 1] == max(a, b):
            return True
        link = graph.next_link[link]
    return False


@helper
def list_neighbours(graph: MoralGraph, variable: int, found: Array) -> int:
    """Returns their count. Removed variables are dropped from the list on the way."""
    count, previous, half = 0, NONE, graph.first_half[variable]
    while half != NONE:
        if not graph.removed[graph.neighbour[half]]:
            found[count], previous = graph.neighbour[half], half
            count += 1
        elif previous == NONE:
            graph.first_half[variable] = graph.next_half[half]
        else:
            graph.next_half[previous] = graph.next_half[half]
        half = graph.next_half[half]
    return count


@helper
def add_link(graph: MoralGraph, a: int, b: int, common: Array) -> int:
    """Link a and b. Their common neighbours, whose fill drops, go in `common`; returns their count."""
    few, many = (a, b) if graph.degrees[a] < graph.degrees[b] else (b, a)
    count, common_mass = 0, 0.0
    for at in range(list_neighbours(graph, few, common)):
        other = common[at]
        if are_linked(graph, other, many):
            graph.fills[other] -= graph.masses[a] * graph.masses[b]
            common[count] = other
            count, common_mass = count + 1, common_mass + graph.masses[other]

    link, bucket = graph.link_count[0], _bucket(graph, a, b)
    graph.link_count[0] += 1
    graph.next_link[link], graph.first_link[bucket] = graph.first_link[bucket], link
    _add_half(graph, 2 * link, max(a, b), min(a, b), common_mass)
    _add_half(graph, 2 * link + 1, min(a, b), max(a, b), common_mass)
    return count


@helper
def remove_variable(graph: MoralGraph, variable: int, neighbours: Array) -> None:
    """Take out a variable whose neighbours are all linked to each other."""
    graph.removed[variable], mass = 1, graph.masses[variable]
    for at in range(len(neighbours)):
        other = neighbours[at]
        graph.neighbour_masses[other] -= mass
        shared = graph.neighbour_masses[variable] - graph.masses[other]
        graph.fills[other] -= mass * (graph.neighbour_masses[other] - shared)
        graph.log_weights[other] -= graph.log_sizes[variable]
        graph.degrees[other] -= 1


@helper
def _add_half(graph: MoralGraph, half: int, source: int, target: int, common_mass: float) -> None:
    graph.neighbour[half] = target
    graph.next_half[half], graph.first_half[source] = graph.first_half[source], half
    graph.fills[source] += graph.masses[target] * (graph.neighbour_masses[source] - common_mass)
    graph.neighbour_masses[source] += graph.masses[target]
    graph.log_weights[source] += graph.log_sizes[target]
    graph.degrees[source] += 1


@helper
def _bucket(graph: MoralGraph, a: int, b: int) -> int:
    return (min(a, b) * 2654435761 + max(a, b) * 40503) >> 3 & (len(graph.first_link) - 1)
