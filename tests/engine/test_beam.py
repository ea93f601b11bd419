"""A constraint can force a tag that its word alone makes hopeless, and the beam must still find it."""

import numpy as np
import pytest

import seqbp
from seqbp._support.arrays import bounds_of
from seqbp.engine.beam import MARGIN, best_by_beam
from seqbp.engine.edges.backoff import Trigrams
from seqbp.engine.forest import chain_forest
from seqbp.engine.potentials import Potentials


def posterior(scores, lengths, repeat):
    """`repeat` is the score of tag 0 after itself."""
    bigram, none = np.log(np.full((3, 3), 1 / 3)), np.empty((0, 2), np.int64)
    bigram[0, 0] = repeat
    trigrams = Trigrams(bigram, none, np.empty(0), none, np.empty(0))
    return Potentials(np.array(scores), chain_forest(bounds_of(lengths)), trigrams)


@pytest.mark.parametrize(("repeat", "other"), [(-np.inf, -3 * MARGIN), (-4 * MARGIN, -np.inf)], ids=["step", "pin"])
def test_a_constraint_that_needs_an_unlikely_tag(repeat, other):
    scores = [[0.0, -1.0], [0.0, -2 * MARGIN], [0.0, other], [-1.0, 0.0]]
    assert best_by_beam(posterior(scores, [1, 2, 1], repeat)).tolist() == [0, 1, 0, 1]


def test_an_impossible_sentence_is_named():
    with pytest.raises(seqbp.ImpossibleError, match="sequence 1"):
        best_by_beam(posterior([[0.0, 0.0], [0.0, -np.inf], [0.0, -np.inf]], [1, 2], -np.inf))
