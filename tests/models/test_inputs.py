"""What a model makes of its inputs: columns, numbers, and the Penn Treebank's spellings."""

from dataclasses import replace

import numpy as np
import pytest

import seqbp
from tests.samples import ROOT, pairs, tags_of


def with_input(corpus, values):
    return [replace(sentence, columns={"pos": list(values(sentence))}) for sentence in corpus]


def given(words, values):
    return seqbp.Sentence(words.split(), columns={"pos": values.split()})


@pytest.fixture(scope="module")
def chunker(sample):
    corpus = with_input(sample, lambda sentence: tags_of(seqbp.pos_tag(sentence.words)))
    corpus = [replace(each, tags=["B-N" if tag == "NOUN" else "O" for tag in each.tags]) for each in corpus]
    return seqbp.from_bytes(seqbp.train(corpus, inputs=["pos"], epochs=1).to_bytes())


@pytest.mark.parametrize("values", ["DET NOUN VERB PUNCT", "DET NOUN VERB .", "dt nn vbz .", "_ _ _ _"])
def test_a_column_of_another_kind_is_refused_whatever_its_batch_mates(chunker, values):
    good, bad = given("The dog barks .", "DT NN VBZ ."), given("The dog barks .", values)
    for call in (
        lambda: chunker.tag(bad),
        lambda: chunker.tag_sents([good] * 100 + [bad]),
        lambda: seqbp.train([replace(bad, tags=["O", "B-N", "O", "O"])], base=chunker),
    ):
        with pytest.raises(seqbp.SeqbpError, match="has not seen most of these values of the input column 'pos'"):
            call()


def test_a_few_odd_values_are_accepted(chunker):
    odd = [given("lol", "SLANG"), given("je ne sais", "FR FR FR"), given("< a.org >", "OPEN URL CLOSE")]
    odd.append(given("the dog lol", "DT NN SLANG"))
    assert chunker.tag_sents(odd * 3) == list(map(chunker.tag, odd)) * 3
    assert chunker.tag(odd[-1])[1] == ("dog", "B-N")


@pytest.mark.parametrize("copies", [1, 5])
def test_an_open_class_column_is_never_refused(sample, copies):
    corpus = with_input(sample[:30] * copies, lambda sentence: map(str.lower, sentence.words))
    tagger = seqbp.train(corpus, inputs=["pos"], epochs=1)
    assert len(tagger.tag(given("Wombats munch kumquats", "wombat munch kumquat"))) == 3


def numbers(describe, count, seed=0, share=1.0):
    """y in -1..1 decides the tag of the `share` of tokens that have it."""
    rng, corpus = np.random.default_rng(seed), []
    for row in np.where(rng.random((count, 8)) < share, rng.uniform(-1, 1, (count, 8)), None):
        tags = ["NONE" if y is None else "UP" if y > 0 else "DOWN" for y in row]
        corpus.append(seqbp.Sentence(["w"] * 8, tags, features=[{"bias": 1, "y": describe(y)} for y in row]))
    return corpus


def accuracy(tagger, describe, share=1.0):
    return seqbp.evaluate(seqbp.from_bytes(tagger.to_bytes()), numbers(describe, 200, 1, share)).accuracy


@pytest.mark.parametrize(("unit", "origin"), [(1, 10), (0.001, 0), (20, 2000), (1, 1.7e9), (1e-40, 0), (1e14, 0)])
def test_the_origin_and_unit_of_a_number_do_not_matter(unit, origin):
    plain, moved = (
        accuracy(seqbp.train(numbers(describe, 300), word_features=False), describe)
        for describe in (float, lambda y: origin + unit * y)
    )
    assert moved == pytest.approx(plain, abs=0.001) and moved > 0.99


@pytest.mark.parametrize(("missing", "share"), [(None, 0.1), (0, 0.1), (0, 0.85), (-999, 0.85)])
def test_a_year_that_some_tokens_lack(missing, share):
    def year(y):
        return missing if y is None else 2000 + 20 * y

    assert accuracy(seqbp.train(numbers(year, 300, share=share), word_features=False), year, share) > 0.98


def test_training_further_and_explanations_use_the_same_scale():
    def year(y):
        return 2000 + 20 * y

    base = seqbp.train(numbers(year, 300), word_features=False)
    tagger = seqbp.train(numbers(lambda y: year(y) + 20 * np.sign(y), 10), base=base)
    assert accuracy(tagger, year) > 0.98
    sentence = seqbp.Sentence(["w"], features=[{"y": 2015, "bias": 1}])
    why, (down, up) = tagger.explain(sentence, 0), tagger.marginals(sentence)[0]
    assert [reason.name for reason in why.reasons] == ["y", "bias"]
    assert why.log_odds == pytest.approx(np.log(up / down), abs=1e-4)


def test_a_model_with_unscaled_numbers_is_trained_further_from_the_same_scores():
    base = seqbp.load(ROOT / "tests/tagging/format_1/crf.seqbp")
    sentence = seqbp.Sentence(["the", "dog"], ["DET", None], columns={"hint": ["a", "b"]}, features=[{"size": 9}] * 2)
    grown = seqbp.train([sentence], base=base, epochs=1)
    np.testing.assert_allclose(grown.marginals(sentence), base.marginals(sentence), atol=0.1)


PENN = pairs("But/CC ,/, ``/`` but/CC it/PRP -LRB-/-LRB- -LCB-/-LRB- now/RB -rcb-/-RRB- -RRB-/-RRB- works/VBZ ''/''")


def test_penn_spellings_get_the_tags_of_their_marks():
    words, tagger = [word for word, _ in PENN], seqbp.load("en-ptb")
    assert seqbp.pos_tag(words) == tagger.to_nltk().tag(words) == PENN
    marks = [at for at, word in enumerate(words) if word[0] in "`'-"]
    assert {tags_of(seqbp.load("en").tag(words))[at] for at in marks} == {"PUNCT"}
    for at in marks:
        why, posterior = tagger.explain(words, at), tagger.posterior(words)
        ours, theirs = (posterior.log_prob(dict(enumerate(tags_of(PENN))) | {at: tag}) for tag in (why.tag, why.rival))
        assert why.log_odds == pytest.approx(ours - theirs, abs=1e-3)


@pytest.mark.parametrize("kind", ["crf", "hmm"])
def test_a_model_keeps_the_penn_spellings_that_it_learnt(kind):
    tagger = seqbp.train([pairs("(/OPEN a/X )/CLOSE"), pairs("-LRB-/OWN a/X a/X")] * 10, kind)
    assert tagger.tag(["-LRB-", "a", "-RRB-"]) == pairs("-LRB-/OWN a/X -RRB-/CLOSE")


def test_the_quotes_and_brackets_of_the_treebank(data):
    from nltk.corpus import treebank

    corpus = [[pair for pair in each if pair[1] != "-NONE-"] for each in treebank.tagged_sents()[:1500]]
    scores = seqbp.evaluate(seqbp.load("en-ptb"), corpus).per_tag
    assert [scores[tag].recall for tag in ("``", "-LRB-", "-RRB-")] == [1, 1, 1] and scores["''"].recall > 0.97
