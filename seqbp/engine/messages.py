"""The forward and backward messages of a chain, at their true scale, as in a calculation on paper."""

from typing import TYPE_CHECKING

import numpy as np

from seqbp._support.arrays import Array
from seqbp.engine.edges.transitions import Tables
from seqbp.engine.semirings import LOG_SUM_PRODUCT, MAX_SUM
from seqbp.engine.trellis import fill_trellis
from seqbp.errors import SeqbpError

if TYPE_CHECKING:
    from seqbp.engine.potentials import Potentials


def plain_weights(scores: Array, way_out: str) -> Array:
    """exp(scores), or an error if float64 cannot hold one of them."""
    try:
        with np.errstate(over="raise", under="raise"):
            return np.exp(scores)
    except FloatingPointError:
        worst = max(scores[np.isfinite(scores)], key=abs)
        raise SeqbpError(f"a weight of exp({worst:.6g}) is beyond the range of float64; {way_out}") from None


def trellis(posterior: "Potentials", maximise: bool, log: bool, direction: int) -> Array:
    """The forward (0) or backward (1) messages, as (N, K)."""
    forest, transitions = posterior.forest, posterior.transitions
    if not isinstance(transitions, Tables):
        raise SeqbpError("forward and backward messages need a first-order chain; this one is second-order")
    branches = np.flatnonzero(forest.above != np.arange(len(forest.nodes)) - 1)
    if not np.isin(branches, forest.bounds).all():
        raise SeqbpError("forward and backward messages need a chain, and this tree has branches")
    posterior.log_partition()  # raises if a sequence is impossible
    semiring, (nodes, states) = MAX_SUM if maximise else LOG_SUM_PRODUCT, posterior.scores.shape
    both = np.empty((2, nodes, transitions.width))
    edges = transitions.edges(semiring, posterior.scores, posterior.types)
    assert edges is not None  # logs are never out of range
    fill_trellis(semiring, edges, forest, *both)
    scores = np.ascontiguousarray(both[direction, :, :states])
    return scores if log else plain_weights(scores, "pass log=True")
