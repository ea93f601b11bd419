"""HMMs from tables, and Baum-Welch, against the textbook examples."""

import pickle
from collections import Counter

import numpy as np
import pytest
from pytest import approx

import seqbp
from seqbp.tagging.tagger import unwrap
from tests.samples import tags_of

DIARY = list("233232322313311121113121112332322")


@pytest.fixture
def ice_cream():
    emissions = [[0.7, 0.2, 0.1], [0.1, 0.2, 0.7]]
    return seqbp.hmm(
        [0.5, 0.5], [[0.8, 0.1], [0.1, 0.8]], emissions, [0.1, 0.1], tags=["cold", "hot"], words=["1", "2", "3"]
    )


def test_janet_will_back_the_bill():
    start, *transitions = [
        [0.2767, 0.0006, 0.0031, 0.0453, 0.0449, 0.0510, 0.2026],
        [0.3777, 0.0110, 0.0009, 0.0084, 0.0584, 0.0090, 0.0025],
        [0.0008, 0.0002, 0.7968, 0.0005, 0.0008, 0.1698, 0.0041],
        [0.0322, 0.0005, 0.0050, 0.0837, 0.0615, 0.0514, 0.2231],
        [0.0366, 0.0004, 0.0001, 0.0733, 0.4509, 0.0036, 0.0036],
        [0.0096, 0.0176, 0.0014, 0.0086, 0.1216, 0.0177, 0.0068],
        [0.0068, 0.0102, 0.1011, 0.1012, 0.0120, 0.0728, 0.0479],
        [0.1147, 0.0021, 0.0002, 0.2157, 0.4744, 0.0102, 0.0017],
    ]
    emissions = {
        "NNP": {"Janet": 0.000032, "the": 0.000048},
        "MD": {"will": 0.308431},
        "VB": {"will": 0.000028, "back": 0.000672, "bill": 0.000028},
        "JJ": {"back": 0.000340},
        "NN": {"will": 0.000200, "back": 0.000223, "bill": 0.002337},
        "RB": {"back": 0.010446},
        "DT": {"the": 0.506099},
    }
    hmm, words = seqbp.hmm(start, transitions, emissions), ["Janet", "will", "back", "the", "bill"]
    best = tags_of(hmm.tag(words))
    assert best == ["NNP", "MD", "VB", "DT", "NN"] and hmm.tags == tuple(sorted(emissions))
    assert np.exp(hmm.posterior(words).log_prob(best) + hmm.log_likelihood(words)) == approx(2.014e-15, rel=3e-4, abs=0)
    assert hmm.chain(words).forward(maximise=True)[-1].max() == approx(2.014e-15, rel=3e-4, abs=0)


def test_ice_cream(ice_cream):
    assert np.exp(ice_cream.log_likelihood(DIARY)) == approx(9.12756e-19, rel=1e-6, abs=0)
    assert ice_cream.marginals(DIARY)[:2, 1] == approx([0.871, 0.977], abs=5e-4)
    assert pickle.loads(pickle.dumps(ice_cream)).log_likelihood(DIARY) == ice_cream.log_likelihood(DIARY)


def test_ice_cream_baum_welch(ice_cream):
    once, ten = (seqbp.baum_welch([DIARY], ice_cream, iterations=count) for count in (1, 10))
    assert once.tables.emissions == approx(np.array([[0.6765, 0.2188, 0.1047], [0.0584, 0.4251, 0.5165]]), abs=5e-5)
    assert ten.tables.transitions == approx(np.array([[0.9337, 0.0663], [0.0718, 0.865]]), abs=5e-5)
    assert ten.about["objective"][:2] == approx([ice_cream.log_likelihood(DIARY), once.log_likelihood(DIARY)])
    assert np.all(np.diff(ten.about["objective"]) > 0)


def test_baum_welch_equals_hmmlearn():
    from hmmlearn.hmm import CategoricalHMM

    rng = np.random.default_rng(0)
    peer, symbols = CategoricalHMM(3, n_iter=4, tol=0, init_params=""), rng.integers(4, size=(20, 9))
    tables = rng.dirichlet(np.ones(3)), rng.dirichlet(np.ones(3), 3), rng.dirichlet(np.ones(4), 3)
    peer.startprob_, peer.transmat_, peer.emissionprob_ = tables
    peer.fit(symbols.reshape(-1, 1), [9] * 20)
    start = seqbp.hmm(*tables, tags=list("abc"), words=list("0123"))
    ours = seqbp.baum_welch(symbols.astype(str).tolist(), start, iterations=4).tables
    for found, expected in zip(ours, (peer.startprob_, peer.transmat_, peer.emissionprob_)):
        assert found == approx(expected, abs=1e-10)


def test_it_unrolls_into_a_bayesian_network(ice_cream):
    evidence = {f"word{day}": count for day, count in enumerate(DIARY)}
    evidence |= {f"stop{day}": "yes" if day == len(DIARY) - 1 else "no" for day in range(len(DIARY))}
    p = ice_cream.unroll(len(DIARY)).to_factor_graph().exact(evidence)
    assert p.log_partition() == approx(ice_cream.log_likelihood(DIARY))
    assert p.marginal("tag7") == approx(ice_cream.marginals(DIARY)[7])


def test_impossible_sequences():
    hmm = seqbp.hmm({"a": 1}, {"a": {"b": 1}, "b": {"a": 1}}, {"a": {"x": 1}, "b": {"y": 1}})
    assert hmm.unroll(2).to_factor_graph().exact().best() == {"tag0": "a", "word0": "x", "tag1": "b", "word1": "y"}
    for query in hmm.tag, hmm.marginals, hmm.posterior, hmm.log_likelihood:
        with pytest.raises(seqbp.ImpossibleError, match=r"the sentence \('x x'\) is impossible"):
            query(["x", "x"])
    with pytest.raises(seqbp.ImpossibleError, match=r"sentence 2 .* position 1 \('z'\): no state"):
        hmm.tag_sents([["x"], ["x", "z"]])


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        (([1], [[1]], [[1]]), "name their tags"),
        (({"b": 1}, [[1]], {"a": {"x": 1}}), "unknown name in start: 'b'"),
        (([1], [[-0.7]], {"a": {"x": 1}}), "transitions has a negative"),
        (([1, 0], [[1]], {"a": {"x": 1}}), r"start must have shape \(1,\)"),
    ],
)
def test_bad_tables_are_refused_by_name(tables, message):
    with pytest.raises(seqbp.SeqbpError, match=message):
        seqbp.hmm(*tables)


def never_falls(tagger):
    objective = np.array(tagger.about["objective"])
    return len(objective) > 1 and np.all(np.diff(objective) >= -1e-12 * np.abs(objective[1:]))


@pytest.mark.parametrize("kind", ["hmm1", "hmm2", "hmt"])
@pytest.mark.parametrize("weight", [None, 1.0])
def test_raw_text_after_supervised_training(sample, sample_taggers, kind, weight):
    grown = seqbp.baum_welch(sample[160:], sample_taggers[kind], iterations=12, weight=weight)
    assert never_falls(grown) and seqbp.from_bytes(grown.to_bytes()) == grown
    before, after = (unwrap(each).model.soft for each in (grown, seqbp.train(sample[160:], base=grown)))
    assert after.emissions.sum() == before.emissions.sum() > 0


@pytest.mark.parametrize("labelled", [100, 3000])
def test_raw_text_does_no_harm_by_default(ewt, labelled):
    base = seqbp.train(ewt["train"][::4][:: 3000 // labelled][:labelled], "hmm")
    before = seqbp.evaluate(base, ewt["dev"]).accuracy
    for raw in ewt["train"][1::4], ewt["dev"]:
        assert seqbp.evaluate(seqbp.baum_welch(raw, base), ewt["dev"]).accuracy > before - 0.001


def test_with_only_a_dictionary(sample):
    dictionary = {}
    for sentence in sample:
        for word, tag in sentence:
            dictionary.setdefault(word, set()).add(tag)
    tagger = seqbp.baum_welch([sentence.words for sentence in sample], dictionary=dictionary)
    assert never_falls(tagger) and seqbp.evaluate(tagger, sample).accuracy > 0.93


def test_unsupervised_finds_two_alternating_classes():
    rng = np.random.default_rng(0)
    text = [[f"{'cv'[at % 2]}{'abcde'[rng.integers(5)]}" for at in range(8)] for _ in range(5000)]
    tagger = seqbp.baum_welch(text, states=2)
    assert never_falls(tagger) and tagger == seqbp.baum_welch(text, states=2, workers=2)
    assert "".join(tags_of(tagger.tag(["ca", "vb", "cd", "ve"]))) in ("0101", "1010")


def test_bad_baum_welch_input(sample_taggers):
    for arguments, message in [
        ({}, "either a number of states"),
        ({"base": sample_taggers["crf"]}, "continues from an HMM"),
        ({"base": sample_taggers["hmm1"], "weight": 0}, "weight must be"),
        ({"dictionary": ["a"]}, "a dictionary is a mapping"),
    ]:
        with pytest.raises(seqbp.SeqbpError, match=message):
            seqbp.baum_welch([["a"]], **arguments)
    with pytest.raises(seqbp.SeqbpError, match="the text is empty"):
        seqbp.baum_welch([[]], states=2)


def test_baum_welch_learns_under_the_forbidden_steps():
    tables = [0.5, 0.5], [[0.7, 0.3], [0.3, 0.7]], [[0.9, 0.1], [0.2, 0.8]]
    strict = seqbp.hmm(*tables, tags=["r", "s"], words=["u", "n"]).constrained(forbidden=[("r", "s")])
    learnt = seqbp.baum_welch([["u", "n"]], strict, iterations=10)
    assert learnt.about["objective"][0] == approx(strict.log_likelihood(["u", "n"]))
    assert learnt.log_likelihood(["u", "n"]) >= learnt.about["objective"][-1] > learnt.about["objective"][0]
    assert learnt.tables.transitions[0, 1] == 0
    with pytest.raises(seqbp.SeqbpError, match="cannot hold a tagger's constraints"):
        strict.unroll(2)


@pytest.mark.parametrize("dictionary", [{}, {"u": "A", "n": None}])
def test_a_dictionary_needs_tags(dictionary):
    with pytest.raises(seqbp.SeqbpError, match="each to a tag"):
        seqbp.baum_welch([["u", "n"]], dictionary=dictionary)


def test_samples_are_as_frequent_as_they_are_probable():
    tables = [0.6, 0.4], [[0.2, 0.3], [0.0, 0.4]], [[0.9, 0.1], [0.3, 0.7]], [0.5, 0.6]
    model = seqbp.hmm(*tables, tags=["A", "B"], words=["x", "y"])
    drawn = Counter(map(tuple, model.generate(40_000)))
    for sentence, count in drawn.most_common(12):
        words, tags = map(list, zip(*sentence))
        expected = 40_000 * np.exp(model.log_likelihood(words) + model.posterior(words).log_prob(tags))
        assert abs(count - expected) < 4 * expected**0.5
    assert model.generate(5, seed=1) == model.generate(5, seed=1) != model.generate(5, seed=2)
    with pytest.raises(seqbp.SeqbpError, match="stops by itself"):
        model.generate(length=3)


@pytest.mark.parametrize(
    ("tables", "length", "cause"),
    [
        (([1], [[1]], [[1]]), None, "give a `length`"),
        (([1], [[0.5]], [[1]]), 2, "what follows 'A' sum to 0.5"),
        (([1], [[1]], [[1.5]]), 2, "at most 1"),
        (([1], [[1]], [[1]]), 10**7, "draw them in parts"),
    ],
)
def test_what_cannot_be_sampled(tables, length, cause):
    with pytest.raises(seqbp.SeqbpError, match=cause):
        seqbp.hmm(*tables, tags=["A"], words=["x"]).generate(2, length)


def test_a_trained_hmm_shows_the_tables_that_it_uses(sample_taggers, sample):
    trained = sample_taggers["hmm1"]
    copy = seqbp.hmm(*trained.tables, tags=trained.tables.tags, words=trained.tables.words)
    np.testing.assert_allclose(copy.marginals(sample[3]), trained.marginals(sample[3]), atol=1e-9)
    assert repr(trained.tables).split()[:3] == ["start", "ADJ", "ADP"] and len(trained.generate(3)) == 3
    assert not hasattr(sample_taggers["crf"], "tables") and not hasattr(sample_taggers["hmm2"], "tables")
