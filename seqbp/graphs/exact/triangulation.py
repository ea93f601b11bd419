"""Choosing a junction tree: how long to search, what it will cost, and keeping it for the next query."""

from collections.abc import Iterator
from itertools import count, cycle
from typing import NamedTuple

import numpy as np

from seqbp._jit.simd import LANES
from seqbp._support.arrays import Array
from seqbp.engine.forest import Forest, tree_forest
from seqbp.errors import TooLargeError
from seqbp.graphs.exact.elimination import WIDEST, Elimination, Heuristic, eliminate
from seqbp.graphs.exact.junction import JunctionTree, join_cliques
from seqbp.graphs.factors import FREE, Factors
from seqbp.graphs.model import Problem

DEFAULT_MAX_BYTES = 4 * 2**30
# The tables of an elimination hold under twice the entries of its maximal cliques.
HIGHEST_MAX_BYTES = 8 * 2 ** (WIDEST - 1)

MIN_FILL, WEIGHTED_MIN_FILL = Heuristic(False, 1.0, 1 / 64), Heuristic(True, 1.0, 1 / 64)
MIN_WEIGHT = Heuristic(False, 0.0, 1.0)
_HEURISTICS = MIN_FILL, WEIGHTED_MIN_FILL, MIN_WEIGHT

_ENTRIES_PER_STEP = 60  # a step of search, one variable or link, must be backed by this many table entries
_STEPS_PER_CALL = 150
_MOST_STEPS = 1_500_000  # so that a refusal is quick
_TRIALS_WITHOUT_RESULT = 12
_KEPT_TREES = 16


class Plan(NamedTuple):
    tree: JunctionTree
    forest: Forest
    table_space: int  # entries for all the tables, padded
    separator_space: int
    widest_table: int
    widest_separator: int
    bytes_needed: int


def plan_for(problem: Problem, max_bytes: int) -> Plan:
    """The tree depends on which variables are observed, but not on their states."""
    model, key = problem.model, ((problem.observed == FREE).tobytes(), problem.model.added)
    plan = model.trees.get(key)
    if plan is None:
        elimination = _search(model.factors, problem.observed)
        if elimination is None:
            raise _too_large(f"more than {_amount(HIGHEST_MAX_BYTES)}", max_bytes)
        plan = model.trees[key] = _lay_out(join_cliques(model.factors.sizes, model.factors.scopes, elimination))
        for oldest in list(model.trees)[:-_KEPT_TREES]:
            model.trees.pop(oldest, None)
    if plan.bytes_needed > max_bytes:
        raise _too_large(_amount(plan.bytes_needed), max_bytes)
    return plan


def _search(factors: Factors, observed: Array) -> Elimination | None:
    """The best of each heuristic, then of noisy repeats for as long as the tables would repay them."""
    best, fewest, steps = None, 2.0**WIDEST, 0
    for trial, heuristic, noise in zip(count(1), cycle(_HEURISTICS), _noises(len(observed))):
        found, entries, links, fill = eliminate(factors.sizes, factors.scopes, observed, heuristic, noise, fewest)
        if entries < fewest:
            best, fewest = found, entries
        steps += _STEPS_PER_CALL + len(observed) + links + fill
        is_spent = trial >= len(_HEURISTICS) and steps > min(fewest / _ENTRIES_PER_STEP, _MOST_STEPS)
        is_hopeless = best is None and trial == _TRIALS_WITHOUT_RESULT
        if is_spent or is_hopeless or (best is found and not fill):  # without fill, the cliques are fixed
            break
    return best


def _noises(variables: int) -> Iterator[Array]:
    yield from [np.ones(variables)] * len(_HEURISTICS)
    random = np.random.default_rng(0)
    for spread in cycle((0.1, 0.4, 1.0, 2.0)):
        yield 1.0 + spread * random.random(variables)


def _lay_out(tree: JunctionTree) -> Plan:
    """A pass holds each clique's table and separator, padded, and working space for the widest."""
    sizes, padding = np.array([tree.table_sizes, tree.separator_sizes]), LANES * len(tree.parents)
    tables, separators = (sizes.sum(axis=1) + padding).tolist()
    table, separator = sizes.max(axis=1).tolist()
    needed = 8 * (tables + separators + table + separator) + 4 * table
    return Plan(tree, tree_forest(tree.parents), tables, separators, table, separator, needed)


def _too_large(size: str, max_bytes: int) -> TooLargeError:
    return TooLargeError(
        f"exact inference would take {size}, and the limit is {_amount(max_bytes)}; "
        "use loopy, observe more variables, or raise max_bytes"
    )


def _amount(size: int) -> str:
    for unit, name in (2**30, "GiB"), (2**20, "MiB"):
        if size >= unit:
            return f"{size / unit:,.1f} {name}"
    return f"{size:,} bytes"
