"""Training keeps well-formed tags as they are, and evaluation reads the spans of every scheme."""

import re

import pytest

import seqbp
from seqbp.corpus.spans import SCHEMES, Scheme
from seqbp.tagging.tagger import unwrap
from tests.samples import entity_corpus, pairs, tags_of
from tests.tagging.test_model_files import repacked

NOTATIONS = {
    "prefix": lambda tag: tag,
    "lower": str.lower,
    "suffix": lambda tag: re.sub(r"(.)-(.+)", r"\2_\1", tag),
    "lower suffix": lambda tag: re.sub(r"(.)-(.+)", r"\2-\1", tag).lower(),
}


def tagged(text, copies=5):
    """Each tag has a word of its own."""
    return [[(f"w{tag}", tag) for tag in sentence.split()] for sentence in text.split("|")] * copies


@pytest.mark.parametrize("notation", NOTATIONS)
@pytest.mark.parametrize("name", [name for name in SCHEMES if name != "io"])
def test_each_scheme_is_learnt_unchanged_and_scored_by_its_spans(name, notation):
    corpus = [[(word, NOTATIONS[notation](tag)) for word, tag in each] for each in entity_corpus(name)]
    tagger = seqbp.from_bytes(seqbp.train(corpus, "hmm").to_bytes())
    assert (unwrap(tagger).model.scheme.name, tagger.about["repaired"]) == (name, 0)
    assert set(tagger.tags) == {tag for sentence in corpus for _, tag in sentence}
    gold, found = (
        {
            (at, *span[:2], span.label.upper())
            for at, each in enumerate(side)
            for span in seqbp.read_spans(tags_of(each))
        }
        for side in (entity_corpus("bio"), tagger.tag_sents([[word for word, _ in each] for each in corpus]))
    )
    assert (
        0.3 < seqbp.evaluate(tagger, corpus).span_f1 == pytest.approx(2 * len(gold & found) / (len(gold) + len(found)))
    )


@pytest.mark.parametrize("kind", ["crf", "hmm"])
@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("B-PER M-PER E-PER O B-LOC E-LOC", "bmes"),
        ("B M E S | S B E", "bmes"),
        ("B-NN I-NN E-NN S-VV | S-NN B-VV E-VV", "bioes"),
        ("B M E | B E", None),  # a single word would need a tag that is not there
        ("B B2 B3 M E S | B B2 E | B E S", None),
        ("B-NN I I B-VV I", None),
        ("S B I M E | E I M B S | M M B", None),
        ("B-X I-X O | B-X O | B-X I-X | O I-X", None),
    ],
)
def test_tags_come_back_as_they_were_given(text, name, kind):
    corpus = tagged(text)
    tagger = seqbp.train(corpus, kind)
    assert getattr(unwrap(tagger).model.scheme, "name", None) == name
    assert set(tagger.tags) == set(text.split()) - {"|"} and tagger.about["repaired"] == 0
    assert tagger.tag_sents([[word for word, _ in each] for each in corpus]) == corpus


def test_a_slip_is_not_repaired_with_a_tag_that_the_corpus_lacks():
    corpus = tagged("B-X I-X O", 50) + tagged("O I-Y", 1)
    assert seqbp.train(corpus, "hmm").tags == ("B-X", "I-X", "I-Y", "O")
    with pytest.raises(seqbp.SeqbpError, match="needs the tag 'B-Y'"):
        seqbp.train(corpus, "hmm", spans="bio")


def test_a_span_cut_in_two_is_wrong():
    tagger = seqbp.train([pairs("a/B-ORG b/M-ORG c/B-ORG")] * 5, "hmm")
    assert seqbp.evaluate(tagger, [pairs("a/B-ORG b/M-ORG c/E-ORG")]).span_f1 == 0


@pytest.mark.parametrize("spans", ["io", "iob1"])
def test_runs_of_a_plain_label_are_spans(spans):
    corpus = [pairs("Ann/person-singer Lee/person-singer sings/O"), pairs("in/O Leeds/L")] * 5
    tagger = seqbp.from_bytes(seqbp.train(corpus, spans=spans).to_bytes())
    result = seqbp.evaluate(tagger, [pairs("Ann/person-singer Lee/O sings/O in/O Leeds/L")])
    assert (result.span_f1, result.per_span["L"].f1) == (0.5, 1)
    posterior = tagger.posterior(["Ann", "Lee", "sings"])
    (span,) = posterior.spans()
    whole = {0: "person-singer", 1: "person-singer", 2: {"O", "L"}}
    assert span == (0, 2, "person-singer", pytest.approx(posterior.probability(whole)))
    assert seqbp.read_spans(["L", "L", "O", "P"], "io") == [(0, 2, "L"), (3, 4, "P")]


@pytest.mark.parametrize(
    ("text", "spans"),
    [
        ("PER PER O", "bio"),
        ("DET NOUN VERB", "iob1"),
        ("DET NOUN VERB", "io"),
        ("B-X M-X E-X O", "bio"),
        ("B-X I-X O", "iob1"),
        ("B-X I-X O", "ioe"),
        ("I-X B-X O", "bio"),
    ],
)
@pytest.mark.parametrize("copies", [1, 20])
def test_a_named_scheme_that_does_not_fit_is_refused(text, spans, copies):
    with pytest.raises(seqbp.SeqbpError, match=r"span scheme.*leave spans out"):
        seqbp.train(tagged(text, copies), "hmm", spans=spans)


def test_training_further_in_another_scheme_is_refused():
    with pytest.raises(seqbp.SeqbpError, match="do not fit the span scheme 'bio'"):
        seqbp.train(tagged("B-X E-X O S-X"), base=seqbp.train(tagged("B-X I-X O"), "hmm"))


def test_an_earlier_model_still_takes_m_for_an_outside_tag():
    corpus = tagged("B-X M-X B-X O")
    tagger = seqbp.train(corpus, "hmm", spans="none")
    old = seqbp.from_bytes(repacked(tagger, lambda header, _: header.update(version=2, scheme="bio")))
    for each in old, seqbp.from_bytes(old.to_bytes()):
        assert each.tag([word for word, _ in corpus[0]]) == corpus[0]
        assert unwrap(each).model.scheme.label_of("M-X") is None is not Scheme("bio").label_of("M-X")
