import numpy as np
from pytest import approx

import seqbp
from seqbp.models.hmm.counts import TRIGRAM_SMOOTHING
from seqbp.tagging.tagger import unwrap
from tests.samples import pairs


def test_probabilities_sum_to_one(sample_taggers):
    hmm = unwrap(sample_taggers["hmm2"]).model
    following = np.exp(hmm.transitions.following()[hmm.transitions.state_of])
    assert following.sum(axis=2) == approx(1) and following.min() > 0
    assert np.exp(hmm.emissions[0]).sum(axis=0) == approx(1)


def test_witten_bell_by_hand():
    trigrams = unwrap(seqbp.train([pairs("x/A y/B"), pairs("x/A y/B z/A")], "hmm")).model.transitions
    # Outcomes A, B and the end are seen 3, 2 and 2 times, and share one more. B has two followers.
    a_after_b = (1 + 2 * (3 + 1 / 3) / 8) / (2 + 2)
    assert np.exp(trigrams.bigram[1, 0]) == approx(a_after_b)
    spare = 2 * TRIGRAM_SMOOTHING
    assert np.exp(trigrams.following()[trigrams.state_of[0, 1], 0]) == approx((1 + spare * a_after_b) / (2 + spare))
