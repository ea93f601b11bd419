"""Options of `train`, partial labels, extra inputs and continued training."""

from dataclasses import replace

import numpy as np
import pytest

import seqbp
from seqbp.tagging.tagger import unwrap
from tests.samples import KINDS, SAMPLE, entity_corpus, pairs, tags_of


def relabelled(corpus, change):
    return [replace(sentence, tags=[change(tag) for tag in sentence.tags]) for sentence in corpus]


def test_the_same_seed_gives_the_same_file(sample, sample_taggers):
    assert seqbp.train(sample[:160]).to_bytes() == sample_taggers["crf"].to_bytes()
    assert seqbp.train(sample[:160], seed=1) != sample_taggers["crf"]


@pytest.mark.parametrize("kind", ["crf", "hmm"])
def test_the_smallest_corpora(kind):
    assert seqbp.train([pairs("a/X")], kind).tag(["b", "c"]) == pairs("b/X c/X")
    sentence = pairs("the/D dog/N barks/V")
    for corpus in [sentence], [[], sentence] * 100:
        assert seqbp.train(corpus, kind).tag(["the", "dog", "barks"]) == sentence


@pytest.mark.parametrize("kind", KINDS)
def test_missing_tags_and_candidates(sample, sample_taggers, kind):
    rng = np.random.default_rng(0)
    vague = relabelled(sample[:160], lambda tag: [tag, tag, None, frozenset({tag, "SYM"})][rng.integers(4)])
    whole, partial = (
        seqbp.evaluate(t, sample[160:]) for t in (sample_taggers[kind], seqbp.train(vague, **KINDS[kind]))
    )
    assert partial.accuracy > whole.accuracy - 0.13


@pytest.mark.parametrize("kind", KINDS)
def test_continued_training_adds_tags_and_keeps_the_old_tagger(sample, sample_taggers, kind):
    base = sample_taggers[kind]
    before = base.to_bytes()
    new = [
        seqbp.Sentence(["see", f"#{word}"], ["VERB", "A-TAG"], [0, 1], ["root", "tag"])
        for word in "abcdefghijklmnopqrst"
    ]
    grown = seqbp.train(new + list(sample[150:160]), base=seqbp.from_bytes(before))
    assert grown.tags == ("A-TAG", *base.tags) and grown.kind == base.kind and base.to_bytes() == before
    assert tags_of(grown.tag(replace(new[0], words=["see", "#z"]))) == ["VERB", "A-TAG"]
    assert seqbp.evaluate(grown, sample[160:]).accuracy > seqbp.evaluate(base, sample[160:]).accuracy - 0.04
    assert grown.about["sentences"] == 190


def test_an_hmm_trained_in_two_parts_has_the_counts_of_one(sample, sample_taggers):
    whole = unwrap(sample_taggers["hmm2"]).model
    parts = unwrap(seqbp.train(sample[5:160], base=seqbp.train(sample[:5], "hmm"))).model
    for name in "bigrams", "trigrams", "trigram_counts":
        assert np.array_equal(getattr(parts, name), getattr(whole, name))

    def counts(lexicon):
        return {(lexicon.words[word], tag): count for (word, tag), count in zip(lexicon.entries, lexicon.counts)}

    assert counts(parts.guesser.lexicon) == counts(whole.guesser.lexicon)


def test_an_input_column(sample):
    def with_column(corpus):
        return [replace(sentence, columns={"hint": [tag.lower() for tag in sentence.tags]}) for sentence in corpus]

    tagger = seqbp.train(with_column(sample[:160]), inputs=["hint"])
    assert seqbp.evaluate(tagger, with_column(sample[160:])).accuracy > 0.95
    with pytest.raises(seqbp.SeqbpError, match="needs the input column 'hint'"):
        tagger.tag(["dog"])


@pytest.mark.parametrize("word_features", [True, False])
@pytest.mark.parametrize(
    "describe",
    [
        lambda x: {"size": 1e6 * x},
        lambda x: {"sign": "+" if x > 0 else "-", "none": None},
        lambda x: ["up"] * (x > 0) + ["bias"],
    ],
)
def test_own_features(describe, word_features):
    def sentence(values):
        tags = ["UP" if value > 0 else "DOWN" for value in values]
        return seqbp.Sentence(["w"] * len(values), tags, features=[describe(value) for value in values])

    rows = np.random.default_rng(0).choice([-2.0, -1.0, 1.0, 2.0], (40, 6)).tolist()
    tagger = seqbp.from_bytes(seqbp.train(map(sentence, rows), word_features=word_features).to_bytes())
    unseen = sentence([1.5, -1.5, -3.0, 2.5])
    assert tagger.tag(unseen) == unseen
    assert tagger.explain(unseen, 0).reasons[0].name in ("size", "sign:+", "up")
    with pytest.raises(seqbp.SeqbpError, match=r"position 0 .* 'size' is nan"):
        tagger.tag(seqbp.Sentence(["w"], features=[{"size": np.nan}]))
    with pytest.raises(seqbp.SeqbpError, match="has no features"):
        tagger.tag(["w"])


@pytest.mark.parametrize("kind", ["crf", "hmm"])
def test_stray_inside_tags_are_repaired_and_never_predicted(kind):
    corpus = [*entity_corpus(), pairs("saw/O York/I-LOC"), pairs("Ann/B-PER York/I-LOC")]
    tagger = seqbp.train(corpus, kind)
    assert tagger.about["repaired"] == 2
    assert tagger.posterior(["Ann", "York"]).probability({0: "B-PER", 1: "I-LOC"}) == 0
    assert seqbp.train(corpus, kind, spans="none").posterior(["Ann", "York"]).log_prob(["B-PER", "I-LOC"]) > -np.inf


def test_a_dev_set_calibrates(sample):
    rng = np.random.default_rng(0)
    noisy = relabelled(sample[160:], lambda tag: "SYM" if rng.random() < 0.3 else tag)
    clean, wary = (seqbp.train(sample[:160], dev=dev) for dev in (sample[160:], noisy))
    assert unwrap(wary).model.temperature > 1.5 * unwrap(clean).model.temperature
    assert wary.tag_sents(sample[160:]) == clean.tag_sents(sample[160:])


@pytest.mark.parametrize(
    ("corpus", "options", "message"),
    [
        ([], {}, "the corpus is empty"),
        ([[]], {"kind": "hmm"}, "the corpus is empty"),
        ([[("a", None)]], {}, "the corpus has no tags"),
        (["the dog"], {}, "sentence 1: .*not the string"),
        ([[(f"w{at}", f"lemma{at}")] for at in range(3000)], {}, "3,000 distinct values .* lemmas"),
        (SAMPLE, {"kind": "crff"}, "did you mean 'crf'"),
        (SAMPLE, {"order": 1}, "order applies to the kind hmm"),
        (SAMPLE, {"kind": "hmm", "order": 3}, "order must be in 1..2"),
        (SAMPLE, {"inputs": ["upos"]}, "upos holds the tags that are to be learnt"),
        (SAMPLE, {"inputs": ["chunk"]}, "needs the input column 'chunk'"),
        (SAMPLE, {"word_features": False}, "nothing to learn from"),
        (SAMPLE, {"dev": [pairs("a/Q")]}, "the dev set: it has none of"),
        (SAMPLE, {"base": "en"}, "base must be a trained tagger"),
        (SAMPLE, {"seed": -1}, "seed must be"),
    ],
)
def test_bad_training_input_is_refused_by_name(corpus, options, message):
    with pytest.raises(seqbp.SeqbpError, match=message):
        seqbp.train(corpus, **options)


@pytest.mark.parametrize("copies", [1, 20])
def test_a_new_tag_does_not_take_over(sample, sample_taggers, copies):
    for base in sample_taggers["crf"], seqbp.load("en"):
        grown = seqbp.train([[("blorp", "SLANG"), ("that", None), ("rocks", "VERB")]] * copies, base=base)
        assert seqbp.evaluate(grown, sample[160:]).accuracy > seqbp.evaluate(base, sample[160:]).accuracy - 0.02
        assert copies == 1 or grown.tag(["blorp"]) == [("blorp", "SLANG")]


def test_old_sentences_do_not_make_a_continued_tagger_bolder(sample, sample_taggers):
    base = sample_taggers["crf"]
    assert unwrap(seqbp.train(sample[:100], base=base)).model.temperature >= unwrap(base).model.temperature


def test_continuing_on_another_tag_set_is_refused(sample_taggers):
    with pytest.raises(seqbp.SeqbpError, match="it has another tag set"):
        seqbp.train(seqbp.read_corpus(SAMPLE, "deprel"), base=sample_taggers["hmm1"])


def test_integer_tags_are_their_digits_everywhere():
    tagger = seqbp.train([[("a", 0), ("b", 1)]], "hmm")
    assert (
        tagger.tag(["a"], allowed={0: 1}) == tagger.constrained({"a": 1}, np.array([[1, 0]])).tag(["a"]) == [("a", "1")]
    )
    assert seqbp.baum_welch([["a", "b"]], dictionary={"a": 0, "b": 1}).tags == ("0", "1")
    assert tagger.posterior(["a"]).probability({0: set()}) == 0


def test_numbered_inputs_are_all_found_by_name_or_all_by_place():
    def sentence(first, second, names, tag=None):
        return seqbp.Sentence(["w"], tag and [tag], columns=dict(zip(names, ([first], [second]))))

    tagger = seqbp.train([sentence(tag, "x", "34", tag) for tag in "AB" * 20], inputs=[3, 4])
    assert [tagger.tag(sentence(tag, "x", "23"))[0][1] for tag in "AB"] == ["A", "B"]


def signs(count, seed=0):
    values = np.random.default_rng(seed).normal(size=(count, 2)).tolist()
    return [
        seqbp.Sentence(["_", "_"], ["P" if v > 0 else "N" for v in pair], features=[{"v": v} for v in pair])
        for pair in values
    ]


def test_an_outlier_does_not_silence_a_feature():
    outlier = seqbp.Sentence(["_"], ["P"], features=[{"v": 1e6}])
    tagger = seqbp.train([*signs(300), outlier], word_features=False)
    assert seqbp.evaluate(tagger, signs(100, seed=1)).accuracy > 0.95
    assert unwrap(tagger).model.temperature != 1  # sentences with the same words and other features are not copies


def test_training_further_learns_features_that_the_base_lacked():
    base = seqbp.train([[("a", "N"), ("b", "P")]] * 5)
    assert seqbp.evaluate(seqbp.train(signs(300), base=base), signs(100, seed=1)).accuracy > 0.9


def test_tags_between_gaps_tell_an_hmm_how_common_they_are():
    corpus = [[("a", None), ("b", "COMMON")]] * 45 + [[("a", None), ("b", "RARE")]] * 5 + [[("c", "RARE")]]
    assert seqbp.train(corpus, "hmm", order=1).marginals(["a", "b"])[1, 0] > 0.8
