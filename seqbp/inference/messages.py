"""The forward and backward messages of a chain, at their true scale, as in a calculation on paper."""

import numpy as np

from seqbp._kernels.algebras import LOG_SUM_PRODUCT, MAX_SUM
from seqbp._kernels.graphs.trellis import fill_trellis
from seqbp._kernels.rows import Array
from seqbp.errors import SeqbpError
from seqbp.inference.posterior import Posterior
from seqbp.inference.transitions import Tables


def forward_messages(posterior: Posterior, *, maximise: bool = False, log: bool = False) -> Array:
    """alpha[i, k]: the weight of all paths from the start to state k at i, with i's own score, as (N, K).

    `maximise` gives the weight of the best such path, which is Viterbi's table. `log` gives natural logs.
    """
    scores = _trellis(posterior, maximise)[0]
    return scores if log else plain_weights(scores, "pass log=True")


def backward_messages(posterior: Posterior, *, maximise: bool = False, log: bool = False) -> Array:
    """beta[i, k]: the weight of all paths from state k at i to the end, without i's own score, as (N, K)."""
    scores = _trellis(posterior, maximise)[1]
    return scores if log else plain_weights(scores, "pass log=True")


def plain_weights(scores: Array, way_out: str) -> Array:
    """exp(scores), or an error if float64 cannot hold one of them."""
    try:
        with np.errstate(over="raise", under="raise"):
            return np.exp(scores)
    except FloatingPointError:
        worst = max(scores[np.isfinite(scores)], key=abs)
        raise SeqbpError(f"a weight of exp({worst:.6g}) is beyond the range of float64; {way_out}") from None


def _trellis(posterior: Posterior, maximise: bool) -> Array:
    forest, transitions = posterior.forest, posterior.transitions
    if not isinstance(transitions, Tables):
        raise SeqbpError("forward and backward messages need a first-order chain; this one is second-order")
    branches = np.flatnonzero(forest.above != np.arange(len(forest.nodes)) - 1)
    if not np.isin(branches, forest.bounds).all():
        raise SeqbpError("forward and backward messages need a chain, and this tree has branches")
    posterior.log_partition()  # raises if a sequence is impossible
    algebra, (nodes, states) = MAX_SUM if maximise else LOG_SUM_PRODUCT, posterior.scores.shape
    trellis = np.empty((2, nodes, transitions.width))
    edges = transitions.edges(algebra, posterior.scores, posterior.types)
    assert edges is not None  # logs are never out of range
    fill_trellis(algebra, edges, forest, *trellis)
    return np.ascontiguousarray(trellis[:, :, :states])
