"""From an elimination order to a junction tree of the maximal cliques.

Taken in reverse, each variable either extends a clique or starts a new one, whose separator is the
variable's neighbours. Hanging each clique from any earlier one that holds its separator gives the
running intersection property, and so a spanning tree with the largest total of shared variables.
"""

from typing import NamedTuple

from seqbp._jit.policy import allocator, entry, helper, macro
from seqbp._jit.rows import Ragged, row
from seqbp._jit.simd import view
from seqbp._support.arrays import Array
from seqbp.graphs.arrays import NONE, filled
from seqbp.graphs.exact.elimination import Elimination

_CANDIDATES = 32  # cliques tried in looking for a small one: a hub may be in any number of them


class Lists(NamedTuple):
    """Linked lists of items, one list for each owner. NONE ends a list."""

    first: Array
    following: Array


class JunctionTree(NamedTuple):
    """A clique's table has its own variables first and its separator's last.

    Clique 0 is empty. It holds what the evidence fixes: observed variables and constant factors.
    """

    members: Ragged  # clique -> its variables
    own_counts: Array  # clique -> how many of them its parent lacks
    parents: Array
    table_sizes: Array
    separator_sizes: Array
    homes: Array  # variable -> the clique that it is an own variable of
    home_strides: Array  # variable -> its stride there
    factors: Lists  # clique -> the factors that are multiplied into it
    readings: Lists  # 2 * clique -> the variables whose marginals it gives; + 1 -> those its separator gives


@macro
def separator(tree: JunctionTree, clique: int) -> Array:
    start = tree.members.starts[clique] + tree.own_counts[clique]
    return view(tree.members.values, start, tree.members.starts[clique + 1] - start)


@entry
def join_cliques(sizes: Array, scopes: Ragged, elimination: Elimination) -> JunctionTree:
    steps = filled(len(sizes), len(sizes))  # variable -> its step; an observed one comes after all
    for step in range(len(elimination.order)):
        steps[elimination.order[step]] = step
    tree = _maximal_cliques(len(scopes.starts) - 1, elimination, steps)
    _measure(tree, sizes)

    # The cliques that hold each variable, as lists of places in `members`.
    holders = _new_lists(len(sizes), len(tree.members.values))
    clique_at = filled(len(tree.members.values), 0)
    for clique in range(len(tree.parents)):
        if len(separator(tree, clique)):
            tree.parents[clique] = _small_holder(tree, holders, clique_at, steps, separator(tree, clique))
        for place in range(tree.members.starts[clique], tree.members.starts[clique + 1]):
            clique_at[place] = clique
            _push(holders, tree.members.values[place], place)
    for factor in range(len(scopes.starts) - 2, -1, -1):
        _push(tree.factors, _small_holder(tree, holders, clique_at, steps, row(scopes, factor)), factor)
    for variable in range(len(sizes)):
        _push(tree.readings, _smallest_table(tree, holders, clique_at, variable), variable)
    return tree


@allocator
def _maximal_cliques(factor_count: int, elimination: Elimination, steps: Array) -> JunctionTree:
    order, homes = elimination.order, filled(len(steps), 0)
    fronts, widths, own_counts = (filled(len(order) + 1, 0), filled(len(order) + 1, 0), filled(len(order) + 1, 0))
    count = 1
    for step in range(len(order) - 1, -1, -1):
        neighbours = row(elimination.neighbours, step)
        _sort_by_step(neighbours, steps)
        clique = homes[neighbours[0]] if len(neighbours) else 0
        if clique == 0 or widths[clique] > len(neighbours):
            clique, count = count, count + 1
        homes[order[step]], fronts[clique], widths[clique] = clique, step, len(neighbours) + 1
        own_counts[clique] += 1

    starts = filled(count + 1, 0)
    for clique in range(count):
        starts[clique + 1] = starts[clique] + widths[clique]
    members = filled(starts[count], 0)
    for clique in range(1, count):
        members[starts[clique]] = order[fronts[clique]]
        for at in range(1, widths[clique]):
            members[starts[clique] + at] = row(elimination.neighbours, fronts[clique])[at - 1]
    return JunctionTree(
        Ragged(members, starts),
        own_counts[:count],
        filled(count, NONE),
        filled(count, 1),
        filled(count, 1),
        homes,
        filled(len(steps), 1),
        _new_lists(count, factor_count),
        _new_lists(2 * count, len(steps)),
    )


@helper
def _sort_by_step(variables: Array, steps: Array) -> None:
    """One order of axes in all cliques keeps their shared runs long."""
    for end in range(1, len(variables)):
        at = end
        while at and steps[variables[at - 1]] > steps[variables[at]]:
            variables[at - 1], variables[at] = variables[at], variables[at - 1]
            at -= 1


@helper
def _measure(tree: JunctionTree, sizes: Array) -> None:
    for clique in range(len(tree.parents)):
        members = row(tree.members, clique)
        for axis in range(len(members) - 1, -1, -1):
            if axis < tree.own_counts[clique]:
                tree.home_strides[members[axis]] = tree.table_sizes[clique]
            else:
                tree.separator_sizes[clique] *= sizes[members[axis]]
            tree.table_sizes[clique] *= sizes[members[axis]]


@helper
def _small_holder(tree: JunctionTree, holders: Lists, clique_at: Array, steps: Array, scope: Array) -> int:
    """A small clique that holds the free variables of `scope`. The home of the first eliminated does."""
    first, free = NONE, 0
    for at in range(len(scope)):
        if steps[scope[at]] < len(steps):
            free += 1
            first = scope[at] if first == NONE or steps[scope[at]] < steps[first] else first
    if first == NONE:
        return 0
    best, place, tried = tree.homes[first], holders.first[first], 0
    while place != NONE and tried < _CANDIDATES:
        clique = clique_at[place]
        if tree.table_sizes[clique] < tree.table_sizes[best] and _shared(row(tree.members, clique), scope) == free:
            best = clique
        place, tried = holders.following[place], tried + 1
    return best


@helper
def _shared(these: Array, those: Array) -> int:
    count = 0
    for i in range(len(these)):
        for j in range(len(those)):
            count += these[i] == those[j]
    return count


@helper
def _smallest_table(tree: JunctionTree, holders: Lists, clique_at: Array, variable: int) -> int:
    """The cheapest source of a variable's marginal. Outside its home, it is in each holder's separator."""
    home = tree.homes[variable]
    best, size, place = 2 * home, tree.table_sizes[home], holders.first[variable]
    while place != NONE:
        clique, place = clique_at[place], holders.following[place]
        if clique != home and tree.separator_sizes[clique] < size:
            best, size = 2 * clique + 1, tree.separator_sizes[clique]
    return best


@allocator
def _new_lists(owners: int, items: int) -> Lists:
    return Lists(filled(owners, NONE), filled(items, NONE))


@helper
def _push(lists: Lists, owner: int, item: int) -> None:
    lists.following[item], lists.first[owner] = lists.first[owner], item
