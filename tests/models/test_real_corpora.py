"""Floors under accuracy on dev splits. The benchmark script reports the test figures."""

import numpy as np
import pytest

import seqbp
from seqbp.tagging.tagger import unwrap
from tests.samples import tags_of


@pytest.mark.parametrize("column", ["upos", "xpos"])
def test_the_hmm_and_its_beam(data, column, monkeypatch):
    train, dev = (seqbp.read_corpus(data / f"ud/en_ewt-ud-{split}.conllu", column) for split in ("train", "dev"))
    tagger = seqbp.train(train, "hmm")
    assert seqbp.evaluate(tagger, dev).accuracy > 0.932
    exact = tagger.posterior_sents(dev).best()
    trigrams = type(unwrap(tagger).model.transitions)
    monkeypatch.delattr(trigrams, "edges")  # so the beam cannot lean on exact decoding
    by_beam = [tags_of(tagged) for tagged in tagger.tag_sents(sentence for sentence in dev if len(sentence) > 4)]
    exact = [tags for tags in exact if len(tags) > 4]
    assert np.mean(np.concatenate(by_beam) == np.concatenate(exact)) >= 0.9999


@pytest.mark.parametrize(("kind", "accuracy"), [("crf", 0.955), ("tree", 0.978)])
def test_the_crf_is_accurate_and_calibrated(ewt, kind, accuracy):
    result = seqbp.evaluate(seqbp.train(ewt["train"], kind), ewt["dev"])
    assert result.accuracy > accuracy and result.ece < 0.008


def test_nltk_corpora(data):
    import nltk

    sentences = nltk.corpus.treebank.tagged_sents()
    assert seqbp.evaluate(seqbp.train(sentences[:1500], "hmm"), sentences[1500:1700]).accuracy > 0.93
    parsed = nltk.corpus.dependency_treebank.parsed_sents()[:600]
    assert seqbp.evaluate(seqbp.train(parsed[:500], "tree"), parsed[500:]).accuracy > 0.9


def test_hundreds_of_tags(data):
    """Training shortlists each token's rivals here, and the beam drops most tags before its first pass."""
    brown = seqbp.read_corpus("nltk:brown:ca01")
    for number in range(2, 13):
        brown += seqbp.read_corpus(f"nltk:brown:ca{number:02}")
    train, dev = [each for at, each in enumerate(brown) if at % 5], brown[::5]
    hmm, crf = seqbp.train(train, "hmm"), seqbp.train(train)
    assert len(crf.tags) > 120
    assert list(map(tags_of, hmm.tag_sents(dev))) == hmm.posterior_sents(dev).best()
    result = seqbp.evaluate(crf, dev)
    assert result.accuracy > seqbp.evaluate(hmm, dev).accuracy and result.ece < 0.02
