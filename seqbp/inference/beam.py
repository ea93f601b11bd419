"""Second-order decoding over the tags that a first-order pass finds likely: the taggers' one approximation."""

from typing import Any

import numpy as np

from seqbp._kernels.algebras import MAX_SUM
from seqbp._kernels.edges.shortlist import ShortlistEdges, drop_unlikely, make_shortlists
from seqbp._kernels.passes import backtrace_pass
from seqbp._kernels.rows import Array, Ragged
from seqbp.inference import engine
from seqbp.inference.posterior import Posterior, unchecked_posterior
from seqbp.inference.trigrams import Trigrams

MARGIN = 13.0  # nats behind the best tag of a word without context
LEAST = 2e-4  # of the best tag's probability under the bigram model


def best_by_beam(posterior: Posterior) -> Array:
    """As `posterior.best()`. A sentence is decoded exactly if its lists are too long to gain, or fail it."""
    scores, forest, trigrams = posterior.scores, posterior.forest, posterior.transitions
    if not isinstance(trigrams, Trigrams):
        return posterior.best()
    count = len(scores) + len(forest.bounds)
    lists = Ragged(np.empty(scores.size + len(forest.bounds), np.int16), np.empty(count, np.int64))
    list_of, best, likely = np.empty(len(scores), np.int64), engine.unsolved(forest), scores
    if not trigrams.forbids_steps:
        likely = np.empty(scores.shape)
        drop_unlikely(scores, trigrams.log_priors, MARGIN, forest.bounds, likely)
    rough = unchecked_posterior(likely, forest, trigrams.first_order, describe=posterior.describe).marginals()
    make_shortlists(rough, LEAST, trigrams.tally_size, forest.bounds, lists, list_of, best)
    edges: Any = ShortlistEdges(scores, lists, list_of, trigrams.state_of, trigrams.dense)
    states = np.empty((1, len(scores)), np.int64)
    backtrace_pass(MAX_SUM, edges, forest, best, states, engine.NO_UNIFORMS)
    if engine.lowest(best) > -np.inf:
        return states[0]
    return posterior._finish_best(np.where(best > -np.inf, best, np.nan), states)
