"""How often a tagger is right at each level of confidence."""

from typing import NamedTuple

import numpy as np

from seqbp._support.arrays import Array
from seqbp.evaluation.predictions import Answers

BINS = 15


class Reliability(NamedTuple):
    """For each group and each equal bin of confidence: its tokens, their summed confidence, and how many were right."""

    tokens: Array
    confidence: Array
    right: Array


def reliability(scored: Answers, group_of: Array | int = 0, groups: int = 1) -> Reliability:
    """Arrays of shape (groups, BINS). `group_of` has each token's group; by default they are all in one."""
    cells = group_of * BINS + np.minimum((scored.confidence * BINS).astype(int), BINS - 1)
    weights = None, scored.confidence, scored.likeliest == scored.gold
    return Reliability(*(np.bincount(cells, each, groups * BINS).reshape(groups, BINS) for each in weights))
