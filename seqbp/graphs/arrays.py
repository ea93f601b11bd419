"""Steps on plain, unpadded arrays, which the graph kernels share."""

import numpy as np

from seqbp._jit.policy import allocator, helper
from seqbp._support.arrays import Array

NONE = -1  # in place of an index


@allocator
def filled(count: int, value: int) -> Array:
    return np.full(count, value, np.int64)


@helper
def to_probabilities(scores: Array) -> bool:
    """Softmax in place. Returns False, with nothing changed, if every score is -inf."""
    top, total = -np.inf, 0.0
    for state in range(len(scores)):
        top = max(top, scores[state])
    if top == -np.inf:
        return False
    for state in range(len(scores)):
        scores[state] = np.exp(scores[state] - top)
        total += scores[state]
    for state in range(len(scores)):
        scores[state] /= total
    return True
