"""Gibbs sampling (Geman and Geman, 1984): draw each free variable in turn, given all the others."""

from typing import NamedTuple

import numpy as np

from seqbp._jit.elementary import softmax
from seqbp._jit.policy import entry, helper
from seqbp._jit.rows import row
from seqbp._jit.simd import view
from seqbp._support.arrays import Array
from seqbp.engine.semirings import SUM_PRODUCT, draw
from seqbp.graphs.flat import FREE, Factors, Wiring
from seqbp.graphs.problem import Problem

_UNIFORMS_AT_ONCE = 2**16


class Walk(NamedTuple):
    """The state of one Markov chain."""

    states: Array  # variable -> its present state
    entries: Array  # factor -> the place in `scores` that those states select
    best_states: Array  # the best that any sweep has ended on
    best_score: Array  # one number; -inf until a sweep ends on possible states


def start_walk(problem: Problem, states: Array) -> Walk:
    entries = problem.graph.entries(states)
    return Walk(states.copy(), entries, states.copy(), problem.graph.factors.scores[entries].sum(keepdims=True))


def walk_on(problem: Problem, walk: Walk, sweeps: int, random: np.random.Generator) -> Array:
    """The sum, over some more sweeps, of each variable's conditional distributions."""
    graph, variables = problem.graph, len(problem.observed)
    sums, batch = np.zeros(graph.factors.state_starts[-1]), _UNIFORMS_AT_ONCE // (variables + 1) + 1
    for done in range(0, sweeps, batch):
        uniforms = random.random((min(batch, sweeps - done), variables))
        _sweep(graph.factors, graph.wiring, problem.observed, walk, uniforms, sums)
    return sums


@entry
def _sweep(factors: Factors, wiring: Wiring, observed: Array, walk: Walk, uniforms: Array, sums: Array) -> None:
    """One sweep for each row of `uniforms`. The distribution of each draw is added to `sums`."""
    spare, zeros = np.empty(len(sums)), np.empty(len(sums))
    for index in range(len(uniforms)):
        for variable in range(len(observed)):
            shares = view(spare, 0, factors.sizes[variable])
            if observed[variable] == FREE:
                _conditional(factors, wiring, walk, variable, shares, zeros)
                _move(wiring, walk, variable, draw(SUM_PRODUCT, shares, uniforms[index, variable]))
                for state in range(len(shares)):
                    sums[factors.state_starts[variable] + state] += shares[state]
            else:
                sums[factors.state_starts[variable] + observed[variable]] += 1.0
        _keep_if_best(factors, walk)


@helper
def _conditional(factors: Factors, wiring: Wiring, walk: Walk, variable: int, shares: Array, zeros: Array) -> None:
    """Only the states that meet the fewest zeros get a share, so an impossible start can mend itself."""
    edges, fewest = row(wiring.edges_of, variable), np.inf
    for state in range(len(shares)):
        step, shares[state], zeros[state] = state - walk.states[variable], 0.0, 0.0
        for at in range(len(edges)):
            score = factors.scores[walk.entries[wiring.factor_of[edges[at]]] + step * wiring.strides[edges[at]]]
            if score > -np.inf:
                shares[state] += score
            else:
                zeros[state] += 1.0
        fewest = min(fewest, zeros[state])
    for state in range(len(shares)):
        if zeros[state] > fewest:
            shares[state] = -np.inf
        elif fewest > 0.0:
            shares[state] = 0.0  # wander freely while it is impossible anyway
    softmax(shares, shares)


@helper
def _move(wiring: Wiring, walk: Walk, variable: int, state: int) -> None:
    edges = row(wiring.edges_of, variable)
    for at in range(len(edges)):
        walk.entries[wiring.factor_of[edges[at]]] += (state - walk.states[variable]) * wiring.strides[edges[at]]
    walk.states[variable] = state


@helper
def _keep_if_best(factors: Factors, walk: Walk) -> None:
    score = 0.0
    for factor in range(len(walk.entries)):
        score += factors.scores[walk.entries[factor]]
    if score > walk.best_score[0]:
        walk.best_score[0] = score
        for variable in range(len(walk.states)):
            walk.best_states[variable] = walk.states[variable]
