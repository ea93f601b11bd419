"""A factor graph as flat arrays, which is how kernels see it. Variables, states and factors are numbers from 0."""

from typing import NamedTuple

import numpy as np

from seqbp._jit.policy import allocator, entry, helper
from seqbp._jit.rows import Ragged
from seqbp._support.arrays import Array

FREE = -1  # in place of a variable's observed state
NONE = -1  # in place of an index


class Factors(NamedTuple):
    """Tables are row-major, with their largest entry scaled to one. Factors may share a table."""

    sizes: Array  # variable -> its number of states
    state_starts: Array  # variable -> its first place in an array over all variables' states
    scopes: Ragged  # factor -> its variables; an index into `scopes.values` is an edge
    table_starts: Array  # factor -> its table's first place in `scores` and `weights`
    log_scales: Array  # factor -> the score that was taken out of its table
    floors: Array  # factor -> its table's lowest finite score
    scores: Array
    weights: Array  # exp(scores); read only where the floor shows that nothing underflowed


class Wiring(NamedTuple):
    """The edges between variables and factors. Variable v is node v, and factor f is node V + f."""

    edges_of: Ragged  # variable -> its edges
    factor_of: Array  # edge -> its factor
    strides: Array  # edge -> the step in the factor's table from one state of the variable to the next
    slots: Array  # edge -> its first place in an array of messages
    table_sizes: Array  # factor -> its number of entries
    room: int  # the most entries that any factor's tables over its first 0, 1, 2, ... variables have in all


@entry
def wire(factors: Factors) -> Wiring:
    sizes, variables, ends = factors.sizes, factors.scopes.values, factors.scopes.starts
    count, room = len(variables), 1
    factor_of, strides, table_sizes = filled(count, 0), filled(count, 0), filled(len(ends) - 1, 1)
    for factor in range(len(table_sizes)):
        prefixes = 1
        for edge in range(ends[factor + 1] - 1, ends[factor] - 1, -1):
            factor_of[edge], strides[edge] = factor, table_sizes[factor]
            table_sizes[factor] *= sizes[variables[edge]]
            prefixes = 1 + sizes[variables[edge]] * prefixes
        room = max(room, prefixes)

    # A counting sort of the edges by variable: each start moves down from the end of its row.
    slots, edges_of = filled(count + 1, 0), Ragged(filled(count, 0), filled(len(sizes) + 1, 0))
    for edge in range(count):
        slots[edge + 1] = slots[edge] + sizes[variables[edge]]
        edges_of.starts[variables[edge]] += 1
    for variable in range(len(sizes)):
        edges_of.starts[variable + 1] += edges_of.starts[variable]
    for edge in range(count - 1, -1, -1):
        edges_of.starts[variables[edge]] -= 1
        edges_of.values[edges_of.starts[variables[edge]]] = edge
    return Wiring(edges_of, factor_of, strides, slots, table_sizes, room)


class Lists(NamedTuple):
    """Linked lists of numbered items, one list for each owner. NONE ends a list."""

    first: Array  # owner -> item
    following: Array  # item -> item


@allocator
def empty_lists(owners: int, items: int) -> Lists:
    return Lists(filled(owners, NONE), np.empty(items, np.int64))


@helper
def push(lists: Lists, owner: int, item: int) -> None:
    lists.following[item], lists.first[owner] = lists.first[owner], item


@allocator
def filled(count: int, value: int) -> Array:
    return np.full(count, value, np.int64)
