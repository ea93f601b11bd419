"""Mean field: the product of marginals that is nearest the distribution, by coordinate ascent.

See Jordan, Ghahramani, Jaakkola and Saul (1999).

q[v](x) in proportion to exp(sum over v's factors of E_q[ln table | v = x])
ln Z   >= sum over the factors of E_q[ln table] + the entropy of q
"""

import numpy as np

from seqbp._jit.elementary import softmax
from seqbp._jit.policy import entry, helper
from seqbp._jit.rows import row
from seqbp._jit.simd import view
from seqbp._support.arrays import Array
from seqbp.graphs.flat import FREE, NONE, Factors, Wiring


@entry
def ascend(
    factors: Factors, wiring: Wiring, observed: Array, q: Array, max_iterations: int, tolerance: float
) -> tuple[int, float, float]:
    """Improve `q` in place. Returns the iterations, the largest move in the last, and the expected score."""
    scores, space, iterations, change = np.empty(len(q) + 1), np.empty(wiring.room), 0, np.inf
    while iterations < max_iterations and change > tolerance:
        iterations, change = iterations + 1, 0.0
        for variable in range(len(observed)):
            if observed[variable] == FREE:
                change = max(change, _update(factors, wiring, variable, q, space, scores))
    scores[0] = 0.0
    for factor in range(len(wiring.table_sizes)):
        _add_mean(factors, factor, NONE, 1, q, space, view(scores, 0, 1))
    return iterations, change, scores[0]


@helper
def _update(factors: Factors, wiring: Wiring, variable: int, q: Array, space: Array, spare: Array) -> float:
    size, edges = factors.sizes[variable], row(wiring.edges_of, variable)
    marginal, scores = view(q, factors.state_starts[variable], size), view(spare, 0, size)
    for state in range(size):
        scores[state] = 0.0
    for at in range(len(edges)):
        _add_mean(factors, wiring.factor_of[edges[at]], variable, wiring.strides[edges[at]], q, space, scores)
    change = 0.0
    if softmax(scores, scores):
        for state in range(size):
            change, marginal[state] = max(change, abs(scores[state] - marginal[state])), scores[state]
    return change


@helper
def _add_mean(factors: Factors, factor: int, held: int, stride: int, q: Array, weights: Array, scores: Array) -> None:
    """scores[x] += E_q[ln table | held = x]. An entry of weight zero adds nothing, even if it is -inf."""
    scope, count = row(factors.scopes, factor), 1
    weights[0] = 1.0
    for axis in range(len(scope) - 1, -1, -1):
        variable = scope[axis]
        for state in range(factors.sizes[variable] - 1, -1, -1):
            share = 1.0 if variable == held else q[factors.state_starts[variable] + state]
            for at in range(count):
                weights[state * count + at] = share * weights[at]
        count *= factors.sizes[variable]
    table = view(factors.scores, factors.table_starts[factor], count)
    for at in range(count):
        if weights[at] > 0.0:
            scores[at // stride % len(scores)] += weights[at] * table[at]
