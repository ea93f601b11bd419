"""How many tags each kind of model takes, and telling a large tag set from a column of words."""

import numpy as np
import pytest

import seqbp
from seqbp.models.crf import training


def bundle(number):
    return "|".join(f"{name}={digit}" for name, digit in zip("ABCDE", f"{number:05}"))


def sentences(pairs):
    return [pairs[start : start + 10] for start in range(0, len(pairs), 10)]


@pytest.fixture
def no_training(monkeypatch):
    monkeypatch.setattr(training.Learner, "learn", lambda *_: pytest.fail("training began"))


def test_ten_thousand_tags_are_learnt():
    corpus = sentences([(f"w{number}", bundle(number)) for number in range(10_000)])
    tagger = seqbp.from_bytes(seqbp.train(corpus, epochs=1).to_bytes(compress=False))
    assert len(tagger.tags) == 10_000
    assert tagger.tag(["w1", "w2"], allowed={1: bundle(9999)})[1] == ("w2", bundle(9999))
    assert np.allclose(tagger.marginals(["w7", "new"]).sum(axis=1), 1)
    with pytest.raises(seqbp.TooLargeError, match="edge marginals"):
        tagger.posterior(["w1"] * 20).edge_marginals()


def test_one_more_is_refused(no_training):
    with pytest.raises(seqbp.TooLargeError, match=r"10,001 distinct values .* the limit is 10,000"):
        seqbp.train(sentences([("w", bundle(number)) for number in range(10_001)]))


@pytest.mark.parametrize("kind", ["hmm", "tree", "hmt"])
def test_a_dense_kind_takes_a_thousand(kind, no_training):
    corpus = [seqbp.Sentence(["w"], [bundle(number)], [0], ["root"]) for number in range(1001)]
    with pytest.raises(seqbp.TooLargeError, match=r"1,001 tags.* is 1,000; a plain CRF takes up to 10,000"):
        seqbp.train(corpus, kind)


def test_spans_and_a_dense_base_take_a_thousand(no_training, sample_taggers):
    with pytest.raises(seqbp.TooLargeError, match="spans is 1,000"):
        seqbp.train([[("w", f"B-T{number}"), ("w", f"I-T{number}")] for number in range(501)] * 2)
    corpus = [[("w", f"T{number}"), ("the", "DET")] for number in range(1001)] * 2
    with pytest.raises(seqbp.TooLargeError, match="a base that scores every tag is 1,000"):
        seqbp.train(corpus, base=sample_taggers["crf"])


@pytest.mark.parametrize(
    ("tag_of", "copies"),
    [(lambda word: word, 3), (lambda word: word[:-1].upper(), 3), (lambda word: f"gloss-{word}", 1)],
    ids=["words", "lemmas", "an open set"],
)
def test_a_column_of_words_is_refused_at_once(tag_of, copies, no_training):
    words = [f"{number}s" for number in range(1000, 2500)] * copies
    with pytest.raises(seqbp.TooLargeError, match=r"1,500 distinct values .* lemmas or words.* `column=`"):
        seqbp.train(sentences([(word, tag_of(word)) for word in words]))
    treebank = [seqbp.Sentence(own, columns={"xpos": list(map(tag_of, own))}) for own in sentences(words)]
    with pytest.raises(seqbp.TooLargeError, match="lemmas or words"):
        seqbp.train_pipeline(treebank)


def test_a_real_column_of_lemmas_is_refused_at_once(data, no_training):
    with pytest.raises(seqbp.TooLargeError, match="lemmas are learnt by a pipeline"):
        seqbp.train(seqbp.read_corpus(data / "ud/hu_szeged-ud-dev.conllu", "lemma"))


def test_a_large_closed_set_of_flat_tags_is_believed():
    order = np.random.default_rng(0).permutation(6000)
    corpus = sentences([(f"w{number % 1200}", f"T{number % 1200:04}") for number in order])
    tagger = seqbp.train(corpus, epochs=2)
    assert len(tagger.tags) == 1200 and seqbp.evaluate(tagger, corpus[:20]).accuracy > 0.9
