"""From an elimination order to a junction tree of the maximal cliques.

Taken in reverse, each variable either extends a clique or starts a new one, whose separator is the
variable's neighbours. Hanging each clique from any earlier one that holds its separator gives the
running intersection property, and so a spanning tree with the largest total of shared variables
(Jensen and Jensen, 1994).
"""

from typing import NamedTuple

from seqbp._jit.policy import allocator, entry, helper, macro
from seqbp._jit.rows import Ragged, row
from seqbp._jit.simd import view
from seqbp._support.arrays import Array
from seqbp.graphs.flat import NONE, Lists, empty_lists, filled, push

_CANDIDATES = 32  # cliques tried in looking for a small one: a variable may be in any number of them


class JunctionTree(NamedTuple):
    """A clique's table has its own variables first and its separator's last.

    Clique 0 is empty. It holds what the evidence fixes: observed variables and constant factors.
    Table 2c is clique c's, and table 2c + 1 is its separator's.
    """

    members: Ragged  # clique -> its variables
    own_counts: Array  # clique -> how many of them its parent lacks
    parents: Array
    table_sizes: Array
    separator_sizes: Array
    homes: Array  # variable -> the clique that it is an own variable of
    home_strides: Array  # variable -> its stride there
    factors: Lists  # table -> the factors that are multiplied into it; a separator has none
    variables: Lists  # table -> the variables whose marginals are read from it


@macro
def separator(tree: JunctionTree, clique: int) -> Array:
    start = tree.members.starts[clique] + tree.own_counts[clique]
    return view(tree.members.values, start, tree.members.starts[clique + 1] - start)


@entry
def join_cliques(sizes: Array, scopes: Ragged, elimination: Ragged) -> JunctionTree:
    steps = filled(len(sizes), len(sizes))  # variable -> its step; an observed one comes after all
    for step in range(len(elimination.starts) - 1):
        steps[row(elimination, step)[0]] = step
    members, own_counts, homes = _maximal_cliques(elimination, steps)
    count, factor_count = len(members.starts) - 1, len(scopes.starts) - 1
    parents, entries, shared, strides = filled(count, NONE), filled(count, 1), filled(count, 1), filled(len(sizes), 1)
    factors, variables = empty_lists(2 * count, factor_count), empty_lists(2 * count, len(sizes))
    tree = JunctionTree(members, own_counts, parents, entries, shared, homes, strides, factors, variables)

    # The cliques that hold each variable, as lists of places in `members`.
    holders, clique_at = empty_lists(len(sizes), len(members.values)), filled(len(members.values), 0)
    for clique in range(1, count):
        if len(separator(tree, clique)):
            parents[clique] = _small_holder(tree, holders, clique_at, steps, separator(tree, clique))
        for place in range(members.starts[clique + 1] - 1, members.starts[clique] - 1, -1):
            variable, clique_at[place] = members.values[place], clique
            push(holders, variable, place)
            if homes[variable] == clique:
                strides[variable] = entries[clique]
            else:
                shared[clique] *= sizes[variable]
            entries[clique] *= sizes[variable]
    for factor in range(factor_count - 1, -1, -1):
        push(factors, 2 * _small_holder(tree, holders, clique_at, steps, row(scopes, factor)), factor)
    for variable in range(len(sizes)):
        push(variables, _smallest_table(tree, holders, clique_at, variable), variable)
    return tree


@allocator
def _maximal_cliques(elimination: Ragged, steps: Array) -> tuple[Ragged, Array, Array]:
    """Returns the tree's `members`, `own_counts` and `homes`."""
    most, count, homes = len(elimination.starts), 1, filled(len(steps), 0)
    first_steps, widths, own_counts = filled(most, 0), filled(most, 0), filled(most, 0)
    for step in range(most - 2, -1, -1):
        variables = row(elimination, step)
        _sort_by_step(variables, steps)
        clique = homes[variables[1]] if len(variables) > 1 else 0
        if clique == 0 or widths[clique] >= len(variables):
            clique, count = count, count + 1
        homes[variables[0]], first_steps[clique], widths[clique] = clique, step, len(variables)
        own_counts[clique] += 1

    members = Ragged(filled(elimination.starts[most - 1], 0), filled(count + 1, 0))
    for clique in range(1, count):
        members.starts[clique + 1] = members.starts[clique] + widths[clique]
        for at in range(widths[clique]):
            row(members, clique)[at] = row(elimination, first_steps[clique])[at]
    return members, own_counts, homes


@helper
def _sort_by_step(variables: Array, steps: Array) -> None:
    """One order of axes in all cliques keeps their shared runs long."""
    for at in range(1, len(variables)):
        while at and steps[variables[at - 1]] > steps[variables[at]]:
            variables[at - 1], variables[at] = variables[at], variables[at - 1]
            at -= 1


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
        if tree.table_sizes[clique] < tree.table_sizes[best] and _overlap(row(tree.members, clique), scope) == free:
            best = clique
        place, tried = holders.following[place], tried + 1
    return best


@helper
def _overlap(these: Array, those: Array) -> int:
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
