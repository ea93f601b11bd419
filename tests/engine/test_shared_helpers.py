"""What other packages take from the engine instead of writing it again."""

import numpy as np
import pytest
import scipy.special

import seqbp
from seqbp._jit.elementary import softmax
from seqbp._jit.policy import plain_entry
from seqbp.engine.edges.transitions import allowed_pairs
from seqbp.engine.semirings import SUM_PRODUCT, draw


@plain_entry
def run_softmax(scores, result):
    return softmax(scores, result)


@plain_entry
def run_draw(weights, uniform):
    return draw(SUM_PRODUCT, weights, uniform)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("length", [2, 8, 19])
def test_softmax_stays_inside_its_row(length, dtype):
    scores, result = np.random.default_rng(0).normal(900, 5, 24).astype(dtype), np.full(24, 7.0)
    scores[0] = -np.inf
    assert run_softmax(scores[:length], result[:length])
    np.testing.assert_allclose(result[:length], scipy.special.softmax(scores[:length].astype(float)), rtol=1e-14)
    assert (result[length:] == 7).all()


def test_softmax_in_place_and_of_the_impossible():
    scores, impossible = np.log([1.0, 3.0]), np.full(3, -np.inf)
    assert run_softmax(scores, scores) and scores == pytest.approx([0.25, 0.75])
    assert not run_softmax(impossible, impossible) and (impossible == -np.inf).all()


def test_a_draw_from_an_unpadded_row():
    weights = np.array([0.0, 1.0, 3.0, 0.0, 100.0, 100.0])[:4]
    assert [run_draw(weights, uniform) for uniform in (0.0, 0.24, 0.26, 1.0)] == [1, 1, 2, 2]


def test_none_is_an_end_of_the_chain():
    assert np.argwhere(~allowed_pairs([(0, 1), (None, 0), [1, None]], 2)).tolist() == [[0, 1], [1, 2], [2, 0]]
    assert np.argwhere(~allowed_pairs(np.array([[1, 0]]), 2)).tolist() == [[1, 0]]


@pytest.mark.parametrize("forbidden", [(0, 1), [(0,)], [(0, 2)], [(-1, 0)], [(None, None)], ["ab"], [{0, 1}], 3])
def test_what_is_not_a_list_of_pairs_is_refused(forbidden):
    with pytest.raises(seqbp.SeqbpError, match="forbidden"):
        allowed_pairs(forbidden, 2)
