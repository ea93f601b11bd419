"""The bundled English models, on what a newcomer types first and on their test splits."""

from dataclasses import replace

import pytest

import seqbp
from seqbp.tagging.tokenizers import BUNDLED_FOLDER
from tests.samples import ROOT, tags_of


def tags(text, model="en"):
    return [tag for sentence in seqbp.tokenize(text) for tag in tags_of(seqbp.load(model).tag(sentence))]


@pytest.mark.parametrize(
    ("text", "position", "upos", "xpos"),
    [
        ("The baby sleeps.", 2, "VERB", "VBZ"),
        ("The dogs barked.", 2, "VERB", "VBD"),
        ("The sun rises in the east.", 2, "VERB", "VBZ"),
        ("Water the plants daily.", 0, "VERB", "VB"),
        ("The leaves fell.", 2, "VERB", "VBD"),
        ("@united I lost my bag.", 0, "PROPN", "NNP"),
        ("I love this song 😍", 4, "SYM", "NFP"),
    ],
)
def test_first_sentences(text, position, upos, xpos):
    assert (tags(text)[position], tags(text, "en-ptb")[position]) == (upos, xpos)


@pytest.mark.parametrize("model", ["en", "en-ptb"])
@pytest.mark.parametrize("change", [str.upper, str.title, str.lower])
def test_casing_does_not_change_a_plain_sentence(change, model):
    assert tags(change("The tenant shall repair it."), model) == tags("The tenant shall repair it.", model)


@pytest.mark.parametrize("model", ["en", "en-ptb"])
def test_ligatures_and_soft_hyphens(model):
    assert tags("ﬁve ﬁrms left be\u00adfore noon", model) == tags("five firms left before noon", model)


def test_nine_in_ten_simple_sentences_get_their_verb():
    lines = (ROOT / "tests/tagging/simple_sentences.txt").read_text("utf-8").splitlines()[1:]
    found = [tags(line.replace("*", ""))[len(tags(line.partition("*")[0]))] for line in lines]
    assert found.count("VERB") >= 0.9 * len(lines)


@pytest.mark.parametrize("change", [str.upper, str.capitalize, str.lower])
def test_recasing_costs_at_most_two_points(ewt, change):
    recased = [replace(each, words=list(map(change, each.words))) for each in ewt["dev"]]
    before, after = (seqbp.evaluate(seqbp.load("en"), each).accuracy for each in (ewt["dev"], recased))
    assert before - after <= 0.02


def test_the_taggers_are_the_pipelines_and_all_fit_the_wheel():
    words, nlp = ["Time", "flies"], seqbp.pipeline("en")
    for name, column in ("en", "upos"), ("en-ptb", "xpos"):
        assert (seqbp.load(name).marginals(words) == nlp.taggers[column].marginals(words)).all()
    assert "CC BY-SA" in nlp.about["licence"] and nlp.about["raw_tokens"] > 10**6
    assert sum(each.stat().st_size for each in BUNDLED_FOLDER.iterdir()) < 29.3e6
