"""Triangulation by greedy elimination: link the cheapest variable's neighbours, remove it, repeat."""

from typing import NamedTuple

import numpy as np

from seqbp._jit.policy import allocator, entry, helper
from seqbp._jit.rows import Ragged, row
from seqbp._jit.simd import view
from seqbp._support.arrays import Array
from seqbp.graphs.exact.moral import (
    MoralGraph,
    add_link,
    are_linked,
    filled,
    list_neighbours,
    remove_variable,
    unlinked_graph,
)
from seqbp.graphs.factors import FREE

WIDEST = 33  # no search goes on past 2 ** WIDEST entries, so none needs more links than this a variable


class Heuristic(NamedTuple):
    """A variable costs fill_share * its fill + weight_share * ln(its table's size)."""

    weighted: bool  # a missing link counts as the product of its ends' sizes, not as one
    fill_share: float
    weight_share: float


class Elimination(NamedTuple):
    order: Array  # step -> variable
    neighbours: Ragged  # step -> the variable's neighbours when it was removed


class Queue(NamedTuple):
    """A tournament: winners[i] is the cheaper of winners[2i] and winners[2i + 1]."""

    heuristic: Heuristic
    noise: Array  # variable -> a factor on its cost
    costs: Array
    winners: Array
    changed: Array  # space for a list of variables


@entry
def eliminate(
    sizes: Array, scopes: Ragged, observed: Array, heuristic: Heuristic, noise: Array, bound: float
) -> tuple[Elimination, float, int, int]:
    """Eliminate the free variables, giving up once their tables have `bound` entries.

    Also returns the entries (inf if it gave up), the moral links, and the links that it added.
    """
    count, free = len(sizes), 0
    for variable in range(count):
        free += observed[variable] == FREE
    room = free * min(WIDEST, free // 2) + 1
    graph, queue = unlinked_graph(sizes, heuristic.weighted, room), _new_queue(heuristic, noise)
    result = Elimination(filled(free, 0), Ragged(np.empty(room, np.int64), filled(free + 1, 0)))

    fits = True
    for factor in range(len(scopes.starts) - 1):
        fits = fits and _link_all(graph, queue, row(scopes, factor), observed)
    moral_links = graph.link_count[0]
    for variable in range(count):
        graph.removed[variable] = observed[variable] != FREE
        _update(graph, queue, variable)
    entries = _remove_all(graph, queue, observed, result, bound) if fits else np.inf
    return result, entries, moral_links, graph.link_count[0] - moral_links


@helper
def _remove_all(graph: MoralGraph, queue: Queue, observed: Array, result: Elimination, bound: float) -> float:
    entries = 0.0
    for step in range(len(result.order)):
        variable, start = queue.winners[1], result.neighbours.starts[step]
        entries += np.exp(graph.log_weights[variable])
        if entries >= bound:
            return np.inf
        neighbours = view(result.neighbours.values, start, graph.degrees[variable])
        result.order[step] = variable
        result.neighbours.starts[step + 1] = start + list_neighbours(graph, variable, neighbours)
        if graph.fills[variable] > 0 and not _link_all(graph, queue, neighbours, observed):
            return np.inf
        remove_variable(graph, variable, neighbours)
        _update(graph, queue, variable)
        for at in range(len(neighbours)):
            _update(graph, queue, neighbours[at])
    return entries


@helper
def _link_all(graph: MoralGraph, queue: Queue, variables: Array, observed: Array) -> bool:
    """Link every pair of the free ones among `variables`. Returns False if there is no room."""
    for i in range(len(variables)):
        for j in range(i):
            a, b = variables[i], variables[j]
            if observed[a] == FREE and observed[b] == FREE and not are_linked(graph, a, b):
                if graph.link_count[0] == len(graph.next_link):
                    return False
                for at in range(add_link(graph, a, b, queue.changed)):
                    _update(graph, queue, queue.changed[at])
    return True


@allocator
def _new_queue(heuristic: Heuristic, noise: Array) -> Queue:
    count = len(noise)
    winners = filled(2 * count, 0)
    for place in range(2 * count - 1, 0, -1):
        winners[place] = place - count if place >= count else winners[2 * place]
    return Queue(heuristic, noise, np.zeros(count), winners, filled(count, 0))


@helper
def _update(graph: MoralGraph, queue: Queue, variable: int) -> None:
    """Price a variable again and replay its matches. One that needs no fill is always a safe choice."""
    fill, shares = graph.fills[variable], queue.heuristic
    cost = shares.fill_share * fill + shares.weight_share * graph.log_weights[variable]
    queue.costs[variable] = np.inf if graph.removed[variable] else (fill > 0) * cost * queue.noise[variable]
    place = (len(queue.costs) + variable) // 2
    while place:
        left, right = queue.winners[2 * place], queue.winners[2 * place + 1]
        winner = left if queue.costs[left] <= queue.costs[right] else right
        if winner == queue.winners[place] and winner != variable:
            break
        queue.winners[place], place = winner, place // 2
