"""Intervals and the paired test, against calculations that share no code with them."""

import itertools
import tracemalloc

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import seqbp
from seqbp.evaluation import significance
from seqbp.evaluation.metrics import sentence_counts
from seqbp.evaluation.significance import Interval, compare, confidence_intervals, sign_flip_p_value
from tests.samples import entity_corpus


def right_by_sentence(tagger, corpus):
    return np.array([sum(a == b for a, b in zip(tagger.tag(each.words), each)) for each in corpus])


@pytest.mark.parametrize("seed", range(20))
def test_the_p_value_counts_every_pattern_of_signs(seed):
    gains = np.random.default_rng(seed).integers(-3, 8, 1 + seed % 12)
    sums = np.array(list(itertools.product((-1, 1), repeat=len(gains)))) @ gains
    assert sign_flip_p_value(gains) == approx(np.mean(abs(sums) >= abs(gains.sum())), rel=1e-12)


@pytest.mark.parametrize(("wins", "losses"), [(9, 1), (50, 50), (300, 2), (50_000, 51_000), (5000, 0)])
def test_gains_of_one_size_give_the_sign_test(wins, losses):
    gains = np.repeat([3, -3, 0], [wins, losses, 7])
    assert sign_flip_p_value(gains) == approx(stats.binomtest(wins, wins + losses).pvalue, rel=1e-9, abs=0)


def test_many_gains_approach_the_normal_limit():
    gains = np.random.default_rng(0).integers(-4, 5, 30_000)
    assert sign_flip_p_value(gains) == approx(2 * stats.norm.sf(abs(gains.sum()) / np.linalg.norm(gains)), abs=2e-3)


def test_two_taggers_against_scipy(sample, sample_taggers):
    corpus, taggers = sample[160:], (sample_taggers["hmm1"], sample_taggers["crf"])
    first, second = (seqbp.evaluate(tagger, corpus) for tagger in taggers)
    gains = right_by_sentence(taggers[1], corpus) - right_by_sentence(taggers[0], corpus)
    found, sizes = compare(first, second, resamples=20_000), np.array(list(map(len, corpus)))
    assert (found.first_better, found.tied, found.second_better) == (sum(gains < 0), sum(gains == 0), sum(gains > 0))
    assert compare(second, first).p_value == found.p_value

    signs = np.random.default_rng(1).choice([-1, 1], (100_000, len(gains)))
    assert found.p_value == approx(np.mean(abs(signs @ gains) >= abs(gains.sum())), abs=0.006)
    expected = stats.bootstrap(
        (gains, sizes),
        lambda gain, size, axis: gain.sum(axis) / size.sum(axis),
        paired=True,
        method="percentile",
        n_resamples=20_000,
        random_state=1,
    ).confidence_interval
    accuracy = found.differences["accuracy"]
    assert accuracy.value == approx(gains.sum() / sizes.sum())
    assert (accuracy.low, accuracy.high) == approx(tuple(expected), abs=0.002)


def test_a_model_does_not_differ_from_itself(sample, sample_taggers):
    result = seqbp.evaluate(sample_taggers["crf"], sample[160:])
    found = compare(result, result)
    assert (found.p_value, found.tied, set(found.differences.values())) == (1, 40, {Interval(0, 0, 0)})


def test_every_interval_is_that_of_evaluating_the_resampled_corpora():
    corpus = entity_corpus()
    tagger, test = seqbp.train(corpus[:60], kind="hmm"), corpus[90:]
    test += [[("Oslo", "B-LOC"), ("Bo", "B-ORG")], [("Ann", "B-PER"), ("saw", None)]]  # unseen, impossible, a gap
    draws = np.random.default_rng(3).integers(len(test), size=(40, len(test)))
    results = [seqbp.evaluate(tagger, [test[at] for at in draw]) for draw in draws]
    untagged = [[("Lee", None)]]  # it has nothing to score, so it is never drawn
    found = confidence_intervals(seqbp.evaluate(tagger, untagged + test), resamples=40, seed=3)
    assert len(found) == 9
    for name, interval in found.items():
        values = [value for each in results if (value := getattr(each, name)) is not None]
        assert [interval.low, interval.high] == approx(np.percentile(values, [2.5, 97.5])), name


def test_resampling_is_seeded_and_its_memory_is_bounded(sample, sample_taggers, monkeypatch):
    result = seqbp.evaluate(sample_taggers["hmm1"], sample)
    assert confidence_intervals(result) == confidence_intervals(result) != confidence_intervals(result, seed=1)
    monkeypatch.setattr(significance, "_DRAWS_AT_ONCE", 10_000)
    counts = sentence_counts(result.predictions)
    tracemalloc.start()
    (figures,) = significance.resample([counts], 5020, 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(figures["accuracy"]) == 5020 and peak < 8 * 5020 * len(sample) / 4


def test_cross_validations_are_paired_by_their_place_in_the_corpus(sample):
    corpus = sample[:60] + sample[:10]  # copies join their originals' folds, which changes the order
    first, second = (seqbp.cross_validate(corpus, folds, kind="hmm") for folds in (2, 3))
    assert compare(first, second).differences["accuracy"].value == approx(second.accuracy - first.accuracy)


def test_results_that_cannot_be_paired_are_refused(sample, sample_taggers):
    tagger = sample_taggers["hmm1"]
    first = seqbp.evaluate(tagger, sample[:3])
    retagged = [sample[0], [(word, "NOUN") for word in sample[1].words], sample[2]]
    for other, cause in [
        (seqbp.evaluate(tagger, sample[:4]), "one has 3 tagged sentences and the other 4"),
        (seqbp.evaluate(tagger, retagged), "gold tags of sentence 2 differ"),
        (tagger, "not a Tagger"),
    ]:
        with pytest.raises(seqbp.SeqbpError, match=cause):
            compare(first, other)
    with pytest.raises(seqbp.SeqbpError, match="resamples"):
        compare(first, first, resamples=0)
