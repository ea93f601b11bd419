"""Inputs that are long, hostile or easy to misread."""

import time
import unicodedata

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import seqbp
from seqbp.features.spelling import composed
from seqbp.tagging.spans import MAX_SPANS

TAGS = ["A", "B", "C"]
EVEN = seqbp.hmm(np.ones(3), np.ones((3, 3)), np.ones((3, 2)), tags=TAGS, words=["x", "é"])


def test_a_boolean_mask_names_tags():
    row = np.array([False, False, True])
    for allowed in {0: row}, [row.tolist()], row[None], {0: pd.Series(row, TAGS)[::-1]}, [dict(zip(TAGS, row))]:
        assert EVEN.marginals(["x"], allowed=allowed).tolist() == [[0, 0, 1]]
    with pytest.raises(seqbp.SeqbpError, match=r"booleans of shape \(3,\)"):
        EVEN.tag(["x"], allowed={0: [True, False]})


def test_a_generator_may_fill_the_same_objects_again():
    def refilled(holder, values):
        for holder[0] in values:
            yield holder

    tagged = EVEN.tag_sents(refilled(np.array(["x"]), "xé"), allowed=refilled({}, "CB"))
    assert tagged == [[("x", "C")], [("é", "B")]]


def test_an_earlier_lexicon_still_holds():
    first = EVEN.constrained({"é": {"A", "B"}})
    assert first.constrained({"e\u0301": {"B", "C"}}).marginals(["é"]).tolist() == [[0, 1, 0]]
    with pytest.raises(seqbp.ImpossibleError, match="already limits 'é'"):
        first.constrained({"é": "C"})


@pytest.fixture(scope="module")
def names():
    sentences = [[("Ann", "B-PER"), *[("Ann", "I-PER")] * 40] * 2 + [("sings", "O")]]
    return seqbp.train(sentences * 5, kind="hmm", order=1)


def test_the_spans_of_a_long_run_of_names_cost_what_they_list(names):
    p = names.posterior(["Ann"] * 3000)
    spans = p.spans(1e-4)
    assert 3000 < len(spans) < MAX_SPANS
    expected = {stop: p.span_probability(1500, stop, "PER") for stop in range(1501, 1900)}
    likely = {stop: probability for stop, probability in expected.items() if probability >= 1e-4}
    assert {span.stop: span.probability for span in spans if span.start == 1500} == approx(likely)
    with pytest.raises(seqbp.TooLargeError, match="raise the threshold"):
        p.spans(1e-100)


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("tags", ["B-X I-X B-X O B-Y", "I-X I-X B-X O I-Y", "B-X I-X E-X O S-X"])
def test_spans_against_enumeration(tags, order):
    tagger = seqbp.train([list(zip("aabab", tags.split()))] * 3, kind="hmm", order=order)
    texts = [[*"abaa"], [], ["b"], [*"ba"]]
    for words, spans in zip(texts, tagger.posterior_sents(texts).spans(1e-6)):
        truth = {}
        for path, probability in tagger.posterior(words).top_k(10**4):
            for span in seqbp.read_spans(path):
                truth[span] = truth.get(span, 0) + probability
        assert {span[:3]: span.probability for span in spans} == approx({s: p for s, p in truth.items() if p >= 1e-6})


@pytest.mark.parametrize("marks", ["\u0301\u0316", "\u0f73", "\u0344\u200d\u0316\u0327"])
def test_long_runs_of_combining_marks(marks):
    text = "é" + marks * 600 + "e\u0301 ệ" + marks * 20
    assert composed(text) == unicodedata.normalize("NFC", text)
    tagger, word = seqbp.load("en"), "a" + marks * 100_000
    tagger.tag(seqbp.tokenize("It is café.")[0])
    start = time.process_time()
    is_whole = tagger.tag([word])[0][0] == "".join("".join(each.words) for each in seqbp.tokenize(word)) == word
    assert is_whole  # named, or pytest would spend minutes on showing a difference
    assert time.process_time() - start < 10  # a minute or more if it is quadratic


@pytest.mark.parametrize("seed", range(5))
def test_baum_welch_from_nothing_gives_each_alphabet_its_state(seed):
    sentences = [list("def" * 20), list("uv" * 20)]
    tagger = seqbp.baum_welch(sentences, states=2, seed=seed)
    assert tagger.about["objective"][-1] == approx(-121.8, abs=0.05)
    used = [{tag for _, tag in tagged} for tagged in tagger.tag_sents(sentences)]
    assert sorted(map(sorted, used)) == [[tag] for tag in tagger.tags]


def test_a_tokens_escapes_and_markup_stay_text():
    word, tag = "\x1b[2J<b>\n", "\x1b]0;<i>"
    tagger = seqbp.train([[(word, tag), ("x", "B")]], kind="hmm", order=1)
    p, graph = tagger.posterior([word, "x"]), seqbp.FactorGraph()
    graph.add_variable(word, 2)
    graph.add_factor([word], [1, 2])
    for shown in repr(p), p._repr_html_(), repr(tagger.explain([word], 0)), repr(graph.messages()), graph.draw().source:
        assert "\x1b" not in shown and "x1b[2J" in shown
    assert len(repr(p).splitlines()) == 2 and "<b>" not in p._repr_html_() and "<i>" not in p._repr_html_()
