"""Triangulation by greedy elimination: join the cheapest variable's neighbours, remove it, and repeat.

The costs are the min-fill and min-weight heuristics (Kjærulff, 1990) and weighted min-fill (Koller and Friedman, 2009).
"""

from collections.abc import Iterator
from itertools import cycle
from typing import NamedTuple

import numpy as np

from seqbp._jit.policy import entry, helper
from seqbp._jit.rows import Ragged, row
from seqbp._jit.simd import view
from seqbp._support.arrays import Array
from seqbp.graphs.exact import moral
from seqbp.graphs.exact.moral import MoralGraph
from seqbp.graphs.flat import FREE, Factors, filled

WIDEST = 33  # no search goes on past 2 ** WIDEST entries, so none needs more edges than this a variable
_ENTRIES_PER_STEP = 60  # a step of search, one variable or edge, must be backed by this many table entries
_STEPS_PER_CALL = 150
_MOST_STEPS = 1_500_000  # so that a refusal is quick
_TRIALS_WITHOUT_RESULT = 12


class Heuristic(NamedTuple):
    """A variable costs fill_share * its fill-in + weight_share * ln(its table's size)."""

    weighted: bool  # a missing edge counts as the product of its ends' sizes, not as one
    fill_share: float
    weight_share: float


# Min-fill and weighted min-fill, with their ties settled by weight, and min-weight.
_HEURISTICS = Heuristic(False, 1.0, 1 / 64), Heuristic(True, 1.0, 1 / 64), Heuristic(False, 0.0, 1.0)


class Tournament(NamedTuple):
    """A priority queue of variables: winners[i] is the cheaper of winners[2i] and winners[2i + 1]."""

    heuristic: Heuristic
    noise: Array  # variable -> a factor on its cost
    costs: Array
    winners: Array
    changed: Array  # space for a list of variables


def triangulate(factors: Factors, observed: Array) -> Ragged | None:
    """The smallest elimination found, or None if all are too wide.

    Each heuristic is tried once, and then with noise for as long as the tables would repay the search.
    """
    best, fewest, steps = None, 2.0**WIDEST, 0
    for trial, (heuristic, noise) in enumerate(zip(cycle(_HEURISTICS), _noises(len(observed))), 1):
        found, entries, edges, fill = eliminate(factors.sizes, factors.scopes, observed, heuristic, noise, fewest)
        if entries < fewest:
            best, fewest = found, entries
        steps += _STEPS_PER_CALL + len(observed) + edges
        is_spent = trial >= len(_HEURISTICS) and steps > min(fewest / _ENTRIES_PER_STEP, _MOST_STEPS)
        is_hopeless = best is None and trial == _TRIALS_WITHOUT_RESULT
        if is_spent or is_hopeless or (best is found and not fill):  # without fill-in, the cliques are fixed
            break
    return best


def _noises(variables: int) -> Iterator[Array]:
    yield from [np.ones(variables)] * len(_HEURISTICS)
    random = np.random.default_rng(0)
    for spread in cycle((0.1, 0.4, 1.0, 2.0)):
        yield 1.0 + spread * random.random(variables)


@entry
def eliminate(
    sizes: Array, scopes: Ragged, observed: Array, heuristic: Heuristic, noise: Array, bound: float
) -> tuple[Ragged, float, int, int]:
    """Eliminate the free variables, giving up once their tables have `bound` entries.

    Returns the elimination, whose row for each step is the variable and then its neighbours; the entries, or inf if
    it gave up; the number of edges; and how many of those are fill-in.
    """
    count, free = len(sizes), 0
    queue = Tournament(heuristic, noise, np.zeros(count), filled(2 * count, 0), filled(count, 0))
    for place in range(2 * count - 1, 0, -1):
        queue.winners[place] = place - count if place >= count else queue.winners[2 * place]
    for variable in range(count):
        free += observed[variable] == FREE
    room = free * min(WIDEST, free // 2) + 1
    graph = moral.edgeless_graph(sizes, heuristic.weighted, room)
    elimination = Ragged(np.empty(free + room, np.int64), filled(free + 1, 0))

    fits = True
    for factor in range(len(scopes.starts) - 1):
        fits = fits and _make_clique(graph, queue, row(scopes, factor), observed)
    moral_edges = graph.edge_count[0]
    for variable in range(count):
        graph.removed[variable] = observed[variable] != FREE
        _reprice(graph, queue, variable)
    entries = _remove_all(graph, queue, observed, elimination, bound) if fits else np.inf
    return elimination, entries, graph.edge_count[0], graph.edge_count[0] - moral_edges


@helper
def _remove_all(graph: MoralGraph, queue: Tournament, observed: Array, elimination: Ragged, bound: float) -> float:
    entries = 0.0
    for step in range(len(elimination.starts) - 1):
        variable, start = queue.winners[1], elimination.starts[step]
        entries += np.exp(graph.log_weights[variable])
        if entries >= bound:
            return np.inf
        neighbours = view(elimination.values, start + 1, graph.degrees[variable])
        elimination.values[start] = variable
        elimination.starts[step + 1] = start + 1 + moral.list_neighbours(graph, variable, neighbours)
        if graph.fills[variable] > 0 and not _make_clique(graph, queue, neighbours, observed):
            return np.inf
        moral.remove_variable(graph, variable, neighbours)
        for at in range(start, elimination.starts[step + 1]):
            _reprice(graph, queue, elimination.values[at])
    return entries


@helper
def _make_clique(graph: MoralGraph, queue: Tournament, variables: Array, observed: Array) -> bool:
    """Join every pair of the free ones among `variables`. Returns False if there is no room."""
    for i in range(len(variables)):
        for j in range(i):
            a, b = variables[i], variables[j]
            if observed[a] == FREE and observed[b] == FREE and not moral.are_adjacent(graph, a, b):
                if graph.edge_count[0] == len(graph.buckets.following):
                    return False
                for at in range(moral.add_edge(graph, a, b, queue.changed)):
                    _reprice(graph, queue, queue.changed[at])
    return True


@helper
def _reprice(graph: MoralGraph, queue: Tournament, variable: int) -> None:
    """Price a variable again and replay its matches. One that needs no fill-in is always a safe choice."""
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
