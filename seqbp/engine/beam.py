"""Second-order decoding over the tags that a first-order pass finds likely: the taggers' one approximation."""

from typing import Any

import numpy as np

from seqbp._jit.rows import Ragged
from seqbp._support.arrays import Array
from seqbp.engine import running
from seqbp.engine.edges.beam import ShortlistEdges, drop_unlikely, make_shortlists
from seqbp.engine.edges.trigrams import Trigrams
from seqbp.engine.passes import backtrace_pass
from seqbp.engine.potentials import Potentials
from seqbp.engine.semirings import MAX_SUM

MARGIN = 13.0  # nats behind the best tag of a word without context
LEAST = 2e-4  # of the best tag's probability under the bigram model


def best_by_beam(posterior: Potentials) -> Array:
    """As `posterior.best()`. A sentence is decoded exactly if its lists are too long to gain, or fail it."""
    scores, forest, trigrams = posterior.scores, posterior.forest, posterior.transitions
    if not isinstance(trigrams, Trigrams):
        return posterior.best()
    count = len(scores) + len(forest.bounds)
    lists = Ragged(np.empty(scores.size + len(forest.bounds), np.int16), np.empty(count, np.int64))
    list_of, best, likely = np.empty(len(scores), np.int64), running.unsolved(forest), scores
    if not trigrams.forbids_steps:
        likely = np.empty(scores.shape)
        drop_unlikely(scores, trigrams.log_priors, MARGIN, forest.bounds, likely)
    rough = Potentials(likely, forest, trigrams.first_order, describe=posterior.describe).marginals()
    make_shortlists(rough, LEAST, trigrams.count_size, forest.bounds, lists, list_of, best)
    edges: Any = ShortlistEdges(scores, lists, list_of, trigrams.state_of, trigrams.dense)
    states = np.empty((1, len(scores)), np.int64)
    backtrace_pass(MAX_SUM, edges, forest, best, states, running.NO_UNIFORMS)
    if running.lowest(best) > -np.inf:
        return states[0]
    return posterior.finish_best(np.where(best > -np.inf, best, np.nan), states)
