import itertools

import numpy as np
import pytest
from pytest import approx
from scipy.special import logsumexp

import seqbp
from tests import oracle


@pytest.mark.parametrize("maximise", [False, True])
@pytest.mark.parametrize("seed", range(8))
def test_messages_are_the_weights_of_prefixes_and_suffixes(seed, maximise):
    random, lengths, none = np.random.default_rng(seed), [4, 0, 1, 2], np.zeros(3)
    scores, transitions, start, end = (random.normal(size=s) * 30 ** (seed % 3) for s in [(7, 3), (3, 3), 3, 3])
    scores[1, 2] = transitions[0, 1] = -np.inf
    p = seqbp.chain(scores, transitions, start, end, lengths)
    forward, backward = (f(maximise=maximise, log=True) for f in (p.forward, p.backward))
    total = np.max if maximise else logsumexp
    for first, stop in itertools.pairwise(np.cumsum([0, *lengths])):
        for at in range(first, stop):
            prefixes = oracle.chain(scores[first : at + 1], transitions, start, none).scores
            suffixes = oracle.chain([none, *scores[at + 1 : stop]], transitions, none, end).scores
            assert forward[at] == approx(total(prefixes.reshape(-1, 3), axis=0))
            assert backward[at] == approx(total(suffixes.reshape(3, -1), axis=1))


def test_a_chain_of_typed_edges_in_any_order():
    random = np.random.default_rng(0)
    scores, tables = random.normal(size=(5, 3)), random.normal(size=(4, 3, 3))
    p = seqbp.tree(scores, [3, -1, 0, -1, 1], tables, [1, 0, 2, 0, 3])
    assert p.forward(log=True)[0] == approx(scores[0] + logsumexp(scores[3, :, None] + tables[1], axis=0))
    log_z = p.log_partition()[[1, 0, 1, 1, 0], None]
    assert np.exp(p.forward(log=True) + p.backward(log=True) - log_z) == approx(p.marginals())


def test_the_umbrella_example_on_paper():
    p = seqbp.chain(np.log([[0.9, 0.2]] * 2), np.log([[0.7, 0.3], [0.3, 0.7]]), np.log([0.5, 0.5]))
    assert p.forward() == approx(np.array([[0.45, 0.1], [0.3105, 0.041]]))
    assert p.backward() == approx(np.array([[0.69, 0.41], [1, 1]]))


def test_what_has_no_such_messages_is_refused():
    flat = np.zeros((2, 2))
    with pytest.raises(seqbp.SeqbpError, match="log=True"):
        seqbp.chain(flat - 500, flat).forward()
    with pytest.raises(seqbp.SeqbpError, match="branches"):
        seqbp.tree(np.zeros((3, 2)), [-1, 0, 0], flat).forward()
    with pytest.raises(seqbp.ImpossibleError):
        seqbp.chain(flat, flat - np.inf).backward()
