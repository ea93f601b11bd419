"""Ligatures and soft hyphens are looked up as their plain spellings, by every model but those of formats 1 and 2."""

from dataclasses import replace

import numpy as np
import pytest

import seqbp
from tests.samples import ROOT, tags_of

TYPESET = ["The", "ﬁrst", "oﬃce", "ﬂew", "be\u00adfore", "un\u00adsee\u00adable", "staﬀ"]
PLAIN = ["The", "first", "office", "flew", "before", "unseeable", "staff"]


def parsed(words):
    size = len(words)
    extras = {"columns": {"hint": ["a"] * size}, "features": [{"kind": "x"}] * size}
    return seqbp.Sentence(words, heads=range(size), relations=["root"] + ["obj"] * (size - 1), **extras)


def typeset(word):
    word = word.replace("fi", "ﬁ").replace("fl", "ﬂ")
    return word[:2] + "\u00ad" * (len(word) > 3) + word[2:]


def test_every_kind_answers_as_for_the_plain_spellings_and_returns_the_words_as_given(tagger):
    assert np.array_equal(tagger.marginals(parsed(TYPESET)), tagger.marginals(parsed(PLAIN)))
    assert tagger.tag(parsed(TYPESET)) == list(zip(TYPESET, tags_of(tagger.tag(parsed(PLAIN)))))


@pytest.mark.parametrize("kind", ["crf", "hmm"])
def test_a_typeset_corpus_gives_the_model_of_the_plain_one(sample, kind):
    corpus = [list(sentence) for sentence in sample[:40]]
    other = [[(typeset(word), tag) for word, tag in sentence] for sentence in corpus]
    assert other != corpus
    assert seqbp.train(other, kind) == seqbp.train(corpus, kind)


def test_baum_welch_adds_the_plain_spellings(sample_taggers):
    learnt = [seqbp.baum_welch([words], sample_taggers["hmm1"]) for words in (TYPESET, PLAIN)]
    assert learnt[0] == learnt[1]


def test_a_pipeline_gives_the_plain_columns_and_keeps_the_text(toy_nlp, toy_gold):
    text = " ".join(word for sentence in toy_gold[:20] for word in sentence.words) + " filab ."
    other = " ".join(map(typeset, text.split()))
    assert "ﬁ" in other
    for ours, theirs in zip(toy_nlp(other), toy_nlp(text), strict=True):
        assert (ours.columns, ours.confidence) == (theirs.columns, theirs.confidence)
        assert ours.words == list(map(typeset, theirs.words))


def test_a_lexicon_and_a_lemmas_override_hold_for_both_spellings(sample_taggers, toy_nlp):
    for entry in "ﬁrst", "first":
        assert tags_of(sample_taggers["crf"].constrained({entry: "X"}).tag(["ﬁrst", "first"])) == ["X", "X"]
        nlp = toy_nlp.replacing(lemma=toy_nlp.lemmatizer.overriding({entry: "one"}))
        assert nlp.annotate([["ﬁrst", "first"]])[0].columns["lemma"] == ["one", "one"]


def test_a_word_of_nothing_but_soft_hyphens_stays_a_word():
    tagger = seqbp.train([[("\u00ad", "SYM"), ("", "X"), ("a", "DET")]] * 3, "hmm")
    assert tags_of(tagger.tag(["\u00ad"]) + tagger.tag([""])) == ["SYM", "X"]


def test_the_words_of_a_table_are_symbols():
    tagger = seqbp.hmm(
        {"A": 0.5, "B": 0.5}, {"A": {"A": 0.5, "B": 0.5}, "B": {"A": 0.5, "B": 0.5}}, {"A": {"ﬁ": 1}, "B": {"fi": 1}}
    )
    assert tags_of(tagger.tag(["ﬁ", "fi"])) == ["A", "B"]


@pytest.mark.parametrize("path", sorted(ROOT.glob("tests/tagging/format_[12]/[ch]*.seqbp")), ids=lambda path: path.stem)
def test_an_old_model_stays_literal_when_it_is_saved_or_continued(path):
    old, words = seqbp.load(path), ["t\u00adhe", "the"]
    answers = old.marginals(parsed(words))
    assert not np.allclose(answers, old.marginals(parsed(["the", "the"])), rtol=1e-3, atol=0)
    assert np.array_equal(seqbp.from_bytes(old.to_bytes()).marginals(parsed(words)), answers)
    assert old.constrained({"the": old.tags[0]}).marginals(parsed(words))[0, 1] > 0
    further = seqbp.train([replace(parsed(words), tags=old.tags[:2])], base=old)
    assert set(words) <= set(further._source.model.vocabulary()[0])
    assert seqbp.from_bytes(further.to_bytes()) == further
