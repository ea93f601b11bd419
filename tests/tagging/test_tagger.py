"""What every tagger guarantees about its inputs and about itself."""

import copy
import itertools
import pickle
import re
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from dataclasses import FrozenInstanceError, replace
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import seqbp
from seqbp.evaluation.audit import most_uncertain
from seqbp.features.batch import Batch
from seqbp.tagging.tagger import unwrap
from tests.samples import KINDS, pairs, tags_of

REFERENCE = (Path(__file__).parents[2] / "docs/reference.md").read_text("utf-8").partition("### Tagger")[2]


def chained(words):
    """A sentence that chain and tree taggers both take."""
    return seqbp.Sentence(words, heads=range(len(words)), relations=["dep"] * len(words))


def test_it_learns(tagger, sample):
    assert tagger.tags == tuple(sorted({tag for sentence in sample[:160] for tag in sentence.tags}))
    assert seqbp.evaluate(tagger, sample[160:]).accuracy > (0.88 if unwrap(tagger).model.structure.is_tree else 0.78)


def test_batches_streams_and_workers_give_the_same_answers(tagger, sample):
    sentences = list(sample) * 2
    alone = [tagger.tag(sentence) for sentence in sentences]
    assert tagger.tag_sents(sentences) == tagger.tag_sents(iter(sentences), workers=2) == alone
    assert list(itertools.islice(tagger.tag_stream(itertools.cycle(sentences)), 3)) == alone[:3]
    with ThreadPoolExecutor(2) as pool:
        by_thread = list(pool.map(copy.copy(tagger).marginals, sentences))
    assert all(map(np.array_equal, tagger.marginals_sents(sentences), by_thread))


def test_odd_sentences(tagger):
    assert tagger.tag([]) == [] and tagger.tag_sents([]) == [] and tagger.tag_sents([[], []]) == [[], []]
    empty = tagger.posterior([])
    assert empty.marginals().shape == (0, len(tagger.tags))
    assert (empty.best(), empty.top_k(2), empty.entropy(), empty.sample(1)) == ([], [([], 1.0)], 0.0, [[]])
    for words in [""], ["", "a\0b", "\ud800", "İ", "日本語", "𠀀", "x" * 100_000], ["the", "dog"] * 2500:
        assert [word for word, _ in tagger.tag(chained(words))] == words
        assert tagger.marginals(chained(words)).sum(axis=1) == approx(1)


def test_an_unknown_word_does_not_spoil_the_rest(sample_taggers):
    for kind in "crf", "hmm1", "hmm2":
        assert tags_of(sample_taggers[kind].tag(["Xyzzy", "is", "in", "the", "kitchen", "."]))[1:] == [
            "AUX", "ADP", "DET", "NOUN", "PUNCT",
        ]  # fmt: skip


def test_any_tag_can_be_pinned(tagger):
    for tag in tagger.tags:
        assert tagger.tag(chained(["the", "dog"]), allowed={0: tag})[0] == ("the", tag)


def test_both_unicode_spellings_get_the_same_tags_and_keep_their_characters(tagger):
    composed = ["Un", "café", "très", "naïve"]
    decomposed = [unicodedata.normalize("NFD", word) for word in composed]
    assert np.array_equal(tagger.marginals(chained(composed)), tagger.marginals(chained(decomposed)))
    assert [word for word, _ in tagger.tag(chained(decomposed))] == decomposed


@pytest.mark.parametrize("kind", ["crf", "hmm"])
@pytest.mark.parametrize("letters", ["абвгдежз", "कखगघचछजझ", "あいうえおかきく"])
def test_unknown_words_are_guessed_in_any_script(kind, letters):
    stems = ["".join(each) for each in itertools.product(letters[:6], repeat=3)]
    corpus = [[(stem + letters[6 + at % 2], "AB"[at % 2])] for at, stem in enumerate(stems[::3])]
    tagger = seqbp.train(corpus, kind)
    assert [tagger.tag([stems[1] + ending])[0][1] for ending in letters[6:]] == ["A", "B"]


def test_a_stream_may_reuse_its_list(sample_taggers):
    def stream(words=[]):  # noqa: B006
        for word in "the", "dog":
            words[:] = [word]
            yield words

    assert [tagged[0][0] for tagged in sample_taggers["crf"].tag_sents(stream())] == ["the", "dog"]


def test_it_is_immutable_hashable_and_picklable(tagger, sample_taggers, sample):
    twin = pickle.loads(pickle.dumps(tagger))
    assert twin == tagger and {twin: 1}[tagger] and len(set(sample_taggers.values())) == len(KINDS)
    assert np.array_equal(twin.marginals(sample[170]), tagger.marginals(sample[170]))
    with pytest.raises(FrozenInstanceError):
        tagger.column = "other"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: t.tag("the dog"), "a list of words, not the string 'the dog'"),
        (lambda t: t.tag(None), "a list of words"),
        (lambda t: t.tag(["the", None]), "word 2 is None"),
        (lambda t: t.tag(seqbp.Sentence(["the", 3])), "word 2 is 3"),
        (lambda t: t.tag(pairs("the/DET")), "word 1 is"),
        (lambda t: t.tag_sents("the dog"), "a list of sentences"),
        (lambda t: t.tag_sents(["the", "dog"]), "sentence 1: .* not the string 'the'"),
        (lambda t: t.tag_sents([["a"]] * 3000 + [[b"dog"]]), "sentence 3001: word 1"),
        (lambda t: t.tag_sents([["a"]], allowed=[]), "fewer entries"),
        (lambda t: t.tag_sents([["a"]], workers=0), "workers must be"),
        (lambda t: t.tag(["a"], decode="vitrebi"), "did you mean 'viterbi'"),
        (lambda t: t.posterior(["a"]).spans(), "do not mark spans"),
    ],
)
def test_bad_input_is_refused_by_name(sample_taggers, call, message):
    with pytest.raises(seqbp.SeqbpError, match=message):
        call(sample_taggers["crf"])


@pytest.mark.parametrize("kind", ["tree", "hmt"])
class TestTrees:
    @pytest.mark.parametrize(
        ("heads", "message"),
        [
            (None, "has no parse"),
            ([2, 1], "cycle"),
            ([0, 2], "its own ancestor"),
            ([0, 3], "outside 0..2"),
            ([-1, 0], "outside"),
        ],
    )
    def test_a_bad_parse_names_its_sentence(self, sample_taggers, kind, heads, message):
        bad = seqbp.Sentence(["bad", "one"], ["ADJ", "NOUN"], heads, ["dep", "dep"])
        good = replace(bad, heads=[2, 0])
        for call in sample_taggers[kind].tag_sents, lambda corpus: seqbp.train(corpus, kind):
            with pytest.raises(seqbp.SeqbpError, match=rf"sentence 2 \('bad one'\).*{message}"):
                call([good, bad])

    def test_two_roots_are_not_head_and_dependent(self, sample_taggers, kind):
        sentence = seqbp.Sentence(["Stop", "go"], heads=[0, 0], relations=["root"] * 2)
        p = sample_taggers[kind].posterior(sentence, forbidden=[("VERB", "VERB")])
        assert np.array_equal(p.marginals(), sample_taggers[kind].marginals(sentence))
        assert not p.edge_marginals().any()
        pinned = sample_taggers[kind].posterior(sentence, ["VERB", "VERB"], forbidden=[("VERB", "VERB")])
        assert pinned.best("marginal") == ["VERB", "VERB"]

    def test_heads_alone(self, sample_taggers, sample, kind):
        bare = [replace(sentence, relations=None) for sentence in sample[160:]]
        assert seqbp.evaluate(seqbp.train(sample[:160], kind, relations=False), bare).accuracy > 0.8
        with pytest.raises(seqbp.SeqbpError, match="relations=False"):
            sample_taggers[kind].tag(bare[0])

    def test_a_dependency_graph_is_a_sentence(self, sample_taggers, kind):
        from nltk.parse import DependencyGraph

        graph = DependencyGraph("Dogs\t_\t2\tnsubj\nbark\t_\t0\troot\n", top_relation_label="root")
        assert sample_taggers[kind].tag(graph) == [("Dogs", "NOUN"), ("bark", "VERB")]

    def test_on_a_chain_it_is_chain_inference(self, sample_taggers, kind):
        sentence = chained(["dogs", "like", "time"] * 33_334)
        arrays = unwrap(sample_taggers[kind]).model.potentials(Batch([sentence]))
        chain = seqbp.chain(arrays.scores, arrays.transitions.tables[arrays.types[1]], arrays.transitions.start)
        assert np.array_equal(sample_taggers[kind].marginals(sentence), chain.marginals())
        assert np.array_equal(arrays.best(), chain.best())


def test_factors_share_their_tables(sample_taggers):
    for kind, arity in ("crf", 2), ("hmm2", 3):
        factors = sample_taggers[kind].factor_graph(list("abcdefgh")).factors
        inner = [factor.table for factor in factors if len(factor.variables) == arity]
        assert len(inner) == 9 - arity and all(np.shares_memory(table, inner[0]) for table in inner)


def test_an_order_2_graph_with_hundreds_of_tags_is_refused():
    tagger = seqbp.train([[(f"w{at}", f"T{at}"), ("end", "T0")] for at in range(200)], "hmm")
    assert tagger.posterior(["w5", "end"]).best() == ["T5", "T0"]
    with pytest.raises(seqbp.TooLargeError, match="200 tags"):
        tagger.factor_graph(["w5", "end"])


def test_the_heat_map_keeps_words_as_text(sample_taggers):
    p = sample_taggers["crf"].posterior(["the", "<script>x</script>"])
    page = p._repr_html_()
    assert "<script>" not in page and "&lt;script&gt;" in page and ">DET<" in page
    assert repr(p).splitlines()[0].split()[:2] == ["the", "DET"]


def test_a_batch_gives_each_sentences_edge_marginals_and_probability(tagger, sample):
    batch, pins = tagger.posterior_sents(sample[:3]), [{0: "PRON"}, {1: {"NOUN", "VERB"}}, {}]
    for sentence, pin, edges, probability in zip(sample, pins, batch.edge_marginals(), batch.probability(pins)):
        assert edges == approx(tagger.posterior(sentence).edge_marginals())
        assert probability == approx(tagger.posterior(sentence).probability(pin))


def test_users_see_only_what_is_meant_for_them(sample_taggers):
    def shown(thing):
        return {name for name in dir(thing) if not name.startswith("_")}

    tagger = sample_taggers["crf"]
    queries = {"best", "entropy", "likely_tags", "log_prob", "probability", "sample", "spans", "top_k"}
    queries |= {"marginals", "edge_marginals", "feature_marginals"}
    assert shown(tagger.posterior_sents([["a"]])) == queries
    assert shown(tagger.posterior(["a"])) == queries | {"span_probability", "tags", "words"}
    assert all(f"`{name}" in REFERENCE for name in shown(tagger))


def test_a_pickle_keeps_the_class_and_the_constraints():
    coin = seqbp.hmm([1, 1], np.ones((2, 2)), {"A": {"x": 0.9}, "B": {"x": 0.1}})
    twin = pickle.loads(pickle.dumps(coin.constrained(forbidden=[("A", "A"), (None, None)])))
    assert twin.log_likelihood(["x", "x"]) == approx(np.log(1 - 0.9**2))


def test_two_impossible_tags_have_no_odds(tagger, sample):
    strict = tagger.constrained({sample[0].words[0]: "PRON"})
    with pytest.raises(seqbp.ImpossibleError, match="both VERB and ADJ are ruled out"):
        strict.explain(sample[0], 0, "VERB", "ADJ")


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda tagger: tagger.noting(tokens="many"), "its own 'tokens'"),
        (lambda tagger: tagger.constrained(forbidden=5), "pairs of tags"),
        (lambda _: most_uncertain("en", [["a"]]), "expected a tagger"),
    ],
)
def test_a_wrong_argument_is_named(mistake, cause, sample_taggers):
    with pytest.raises(seqbp.SeqbpError, match=cause):
        mistake(sample_taggers["hmm1"])


@pytest.mark.parametrize("kind", ["crf", "tree"])
def test_reasons_are_in_words(sample_taggers, sample, kind):
    names = [each.name for at in range(len(sample[0])) for each in sample_taggers[kind].explain(sample[0], at).reasons]
    assert not [name for name in names if re.search(r"\[|[a-z]\d", name)]
    assert {"this word is 'the'", "this word was DET in training", "the word before is absent"} <= set(names)
    assert ("this word is attached as nsubj" in names) == (kind == "tree")
