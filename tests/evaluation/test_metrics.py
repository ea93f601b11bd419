import json
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

import seqbp
from seqbp.evaluation.metrics import Confusion, Scores, sentence_counts
from tests.samples import SAMPLE, entity_corpus, pairs


@pytest.fixture
def coin():
    """Tags each word alone: x is A with probability 0.9, and y is B with probability 0.7."""
    return seqbp.hmm([1, 1], np.ones((2, 2)), {"A": {"x": 0.9, "y": 0.3}, "B": {"x": 0.1, "y": 0.7}})


def test_every_figure_by_hand(coin):
    result = seqbp.evaluate(coin, [pairs("x/A y/B"), pairs("x/B y/B x/C"), [("x", None)], []])
    assert (result.tokens, result.sentences, result.accuracy, result.sentence_accuracy) == (5, 2, 0.6, 0.5)
    assert result.log_loss == approx(-np.log([0.9, 0.7, 0.1, 0.7]).mean()) and result.impossible_tokens == 1
    assert result.ece == approx((abs(2.7 - 1) + abs(1.4 - 2)) / 5)
    assert result.per_tag == {"A": Scores(1 / 3, 1, 0.5, 1), "B": Scores(1, 2 / 3, 0.8, 3), "C": Scores(0, 0, 0, 1)}
    assert result.confusions == [Confusion("B", "A", 1), Confusion("C", "A", 1)]
    figures = json.loads(json.dumps(result.as_dict(), allow_nan=False))
    assert figures["unknown_accuracy"] is None and figures["span_f1"] is None
    assert all(hasattr(result, key) for key in figures)


def test_unknown_means_that_the_exact_form_is_unseen():
    result = seqbp.evaluate(seqbp.train([pairs("the/D dog/N")], "hmm"), [pairs("The/N dog/N")])
    assert (result.unknown_tokens, result.unknown_accuracy, result.known_accuracy) == (1, 0, 1)


def test_spans_are_counted_as_conlleval_counts_them():
    forced = {"a": "B-PER", "b": "I-PER", "c": "B-LOC", "o": "O"}
    tagger = seqbp.train(entity_corpus(), "hmm").constrained(forced)
    gold = [pairs("a/B-PER b/I-PER c/I-LOC"), pairs("c/I-LOC o/I-LOC a/B-PER b/B-PER"), [("a", None)]]
    result = seqbp.evaluate(tagger, gold)
    assert (result.span_precision, result.span_recall, result.span_f1) == approx((2 / 4, 2 / 5, 4 / 9))
    assert result.per_span["LOC"] == Scores(0.5, 0.5, 0.5, 2)
    gapped = seqbp.evaluate(tagger, [[], gold[0], [], [("a", "B-PER"), ("c", None)], gold[1]])
    counts = [sentence_counts(gapped.predictions)[f"{kind}_spans"].tolist() for kind in ("right", "found", "gold")]
    assert counts == [[2, 0, 0], [2, 0, 2], [2, 0, 3]]


def test_the_wrong_column_and_an_empty_corpus_are_refused(sample_taggers):
    with pytest.raises(seqbp.SeqbpError, match=r"are not the tagger's .* `column=`"):
        seqbp.evaluate(sample_taggers["hmm1"], seqbp.read_corpus(SAMPLE, "deprel"))
    with pytest.raises(seqbp.SeqbpError, match="empty"):
        seqbp.evaluate(sample_taggers["hmm1"], [])


def test_cross_validation(sample):
    result = seqbp.cross_validate(sample, 4, kind="hmm")
    assert result.folds[0] == seqbp.evaluate(seqbp.train(sample[50:], "hmm"), sample[:50])
    assert result.pooled.tokens == sum(map(len, sample))
    assert result == seqbp.cross_validate(sample, 4, kind="hmm", workers=2)
    assert seqbp.cross_validate(sample + sample, 4, kind="hmm").accuracy < result.accuracy + 0.02
    with pytest.raises(seqbp.SeqbpError, match="5 folds need"):
        seqbp.cross_validate(sample[:3])


def test_audit_finds_a_planted_error(sample):
    corpus = list(sample)
    index = next(at for at, sentence in enumerate(corpus) if at > 100 and "the" in sentence.words)
    position = corpus[index].words.index("the")
    corpus[index] = replace(
        corpus[index], tags=["VERB" if at == position else t for at, t in enumerate(corpus[index].tags)]
    )
    found = seqbp.audit([[], *corpus])[0]
    assert (found.sentence, found.position, found.tag, found.suggestion) == (index + 1, position, "VERB", "DET")
    assert SAMPLE.read_text("utf-8").split("\n")[found.line - 1].split("\t")[1] == found.word == "the"


def test_most_uncertain(coin):
    text = [["x"], ["x", "x"], ["y"], []]
    assert [each.number for each in seqbp.most_uncertain(coin, text)] == [1, 2, 0, 3]
    (first,) = seqbp.most_uncertain(coin, iter(text), 1, per_word=True)
    assert (first.sentence.words, first.entropy) == (["y"], approx(-0.3 * np.log(0.3) - 0.7 * np.log(0.7)))


def test_thresholds_by_hand(coin):
    corpus = [pairs("x/A")] * 15 + [pairs("x/B")] + [pairs("y/A")] * 3
    assert seqbp.tag_sets(coin, corpus, 0.95).threshold == approx(0.1)
    assert seqbp.tag_sets(coin, corpus, 0.9).predict(["x", "y"]) == [{"A"}, {"A", "B"}]
    assert seqbp.confidence_threshold(coin, corpus, 0.9) == approx((0.9, 15 / 16, 16 / 19))
    with pytest.raises(seqbp.SeqbpError, match="cannot be guaranteed from 19"):
        seqbp.tag_sets(coin, corpus, 0.99)
    with pytest.raises(seqbp.SeqbpError, match=r"the best is 0\.9375"):
        seqbp.confidence_threshold(coin, corpus, 0.99)


def test_span_scores_are_null_without_any_span():
    tagger = seqbp.train([pairs("Ann/B-PER Lee/I-PER sings/O")] * 5, "hmm")
    for corpus in [pairs("sings/O")], [[("Ann", "B-PER"), ("sings", None)]]:
        result = seqbp.evaluate(tagger, corpus)
        assert (result.accuracy, result.span_precision, result.span_recall, result.span_f1) == (1, None, None, None)
    missed = seqbp.evaluate(tagger, [pairs("sings/B-PER")])
    assert (missed.span_precision, missed.span_recall, missed.span_f1) == (0, 0, 0)


def test_spans_are_scored_for_a_tagger_without_a_scheme():
    corpus = [pairs("Ann/B-PER Lee/I-PER sings/O")] * 5
    assert seqbp.evaluate(seqbp.train(corpus, "hmm", spans="none"), corpus).span_f1 == 1


def test_folds_read_files_from_the_column_that_training_would():
    corpus = seqbp.read_corpus(SAMPLE, column="deprel")
    assert seqbp.cross_validate(corpus[:20], 2, dev=SAMPLE, epochs=1).pooled.tokens == sum(map(len, corpus[:20]))
    assert seqbp.cross_validate(SAMPLE, 2, base=seqbp.train(corpus, "hmm")).accuracy > 0.8
