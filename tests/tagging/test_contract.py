"""Every query of every kind of tagger describes one distribution: that of its factor graph, enumerated."""

import numpy as np
import pytest
from pytest import approx

import seqbp
from seqbp.corpus.spans import read_spans
from seqbp.tagging.tagger import unwrap
from tests import oracle
from tests.samples import KINDS, entity_corpus, tags_of

COARSE = {"NOUN": "N", "PROPN": "N", "PRON": "N", "VERB": "V", "AUX": "V", "DET": "D"}
SENTENCES = [
    seqbp.Sentence(["flies"], heads=[0], relations=["root"]),
    seqbp.Sentence(["Zorp", "blicks"], heads=[0, 0], relations=["root", "root"]),
    seqbp.Sentence(
        ["the", "can", "can", "glorb", "."], heads=[2, 4, 4, 0, 2], relations=["det", "nsubj:x", "aux", "root", "new"]
    ),
]


def enumerate_graph(graph):
    def score(states):
        return sum(factor.table[tuple(states[v] for v in factor.variables)] for factor in factors)

    factors = graph.factors
    return oracle.Enumeration([len(graph.states(v)) for v in graph.variables], score)


@pytest.fixture(scope="module", params=KINDS)
def small(request, sample):
    corpus = [seqbp.Sentence(s.words, [COARSE.get(t, "X") for t in s.tags], s.heads, s.relations) for s in sample[:40]]
    return seqbp.train(corpus, **KINDS[request.param])


@pytest.fixture(scope="module", params=range(len(SENTENCES)))
def case(request, small):
    sentence = SENTENCES[request.param]
    return small, sentence, enumerate_graph(small.factor_graph(sentence))


def numbers(tagger, tags):
    return [tagger.tags.index(tag) for tag in tags]


def test_queries_equal_enumeration(case):
    tagger, sentence, truth = case
    p = tagger.posterior(sentence)
    assert np.all(truth.probabilities > 0)
    assert p.marginals() == approx(np.array(truth.marginals()), abs=1e-9)
    assert np.array_equal(tagger.marginals(sentence), p.marginals())
    assert truth.score(numbers(tagger, p.best())) == approx(truth.scores.max())
    assert tags_of(tagger.tag(sentence)) == p.best()
    assert numbers(tagger, p.best("marginal")) == np.argmax(truth.marginals(), axis=1).tolist()
    assert p.entropy() == approx(truth.entropy(), abs=1e-9)
    ranked = p.top_k(20)
    assert [probability for _, probability in ranked] == approx(np.exp(truth.ranked_scores()[:20] - truth.log_z))
    assert [p.log_prob(tags) for tags, _ in ranked] == approx(truth.ranked_scores()[:20] - truth.log_z, abs=1e-9)
    last = len(sentence) - 1
    assert p.probability({0: "N", last: {"V", "N"}}) == approx(truth.probability({0: {1}, last: {1, 2}}))


def test_the_factor_graph_answers_as_the_tagger_does(case):
    tagger, sentence, truth = case
    graph = tagger.factor_graph(sentence)
    assert graph.variables == tuple(range(len(sentence))) and graph.states(0) == tagger.tags
    assert np.array(list(graph.exact().marginals().values())) == approx(tagger.marginals(sentence), abs=1e-9)
    assert graph.log_score(graph.exact().best()) == approx(truth.scores.max())


def test_samples_fit(case):
    tagger, sentence, truth = case
    draws = [numbers(tagger, tags) for tags in tagger.posterior(sentence).sample(3000, seed=2)]
    seen, expected = np.zeros(truth.sizes), truth.table * len(draws)
    np.add.at(seen, tuple(np.transpose(draws)), 1)
    assert np.all(np.abs(seen - expected) <= 5 * np.sqrt(expected) + 2)


def test_constraints_give_the_true_conditional(small):
    sentence = SENTENCES[2]
    parents = [head - 1 for head in sentence.heads] if unwrap(small).model.structure.is_tree else range(-1, 4)

    def fits(states):
        tags = [small.tags[state] for state in states]
        steps = {(tags[parent], tag) for parent, tag in zip(parents, tags) if parent >= 0}
        return tags[0] == "V" and {tags[1], tags[2]} <= {"N", "V"} and ("V", "V") not in steps

    truth = enumerate_graph(small.factor_graph(sentence)).given(fits)
    rules = {"lexicon": {"can": {"N", "V"}}, "forbidden": [("V", "V")]}
    p, constrained = small.posterior(sentence, {0: "V"}, **rules), small.constrained(**rules)
    assert p.marginals() == approx(np.array(truth.marginals()), abs=1e-9)
    assert p.entropy() == approx(truth.entropy(), abs=1e-9)
    assert truth.score(numbers(small, p.best())) == approx(truth.scores.max())
    assert tags_of(constrained.tag_sents([sentence], allowed=[["V", None, None, None, None]])[0]) == p.best()
    assert fits(numbers(small, p.best("marginal")))
    assert p.probability({0: "D"}) == 0 and p.log_prob(["D"] * 5) == -np.inf
    assert enumerate_graph(constrained.factor_graph(sentence, allowed={0: "V"})).table == approx(truth.table)


def test_an_explanation_adds_up_to_the_log_odds(case):
    tagger, sentence, _ = case
    p = tagger.posterior(sentence)
    for position in range(len(sentence)):
        why, best = tagger.explain(sentence, position), p.best()
        other = [*best[:position], why.rival, *best[position + 1 :]]
        assert why.tag == best[position] != why.rival
        assert why.log_odds == approx(p.log_prob(best) - p.log_prob(other), abs=1e-4)


@pytest.mark.parametrize("scheme", ["bio", "iob1", "ioe1", "ioe2", "bioes", "bmes"])
@pytest.mark.parametrize("kind", ["crf", "hmm1", "hmm2"])
def test_span_probabilities_equal_enumeration(scheme, kind):
    tagger = seqbp.train(entity_corpus(scheme, 45), **KINDS[kind])
    words = ["Jordan", "Paris", "Quux", "in"]
    truth, expected = enumerate_graph(tagger.factor_graph(words)), {}
    assert unwrap(tagger).model.scheme.name == scheme
    for states, probability in zip(truth.assignments, truth.probabilities):
        if probability > 0:
            tags = [tagger.tags[state] for state in states]
            assert unwrap(tagger).model.scheme.repair(tags)[1] == 0
            for span in read_spans(tags):
                expected[span] = expected.get(span, 0) + probability
    p = tagger.posterior(words)
    assert {span: p.span_probability(*span) for span in expected} == approx(expected, abs=1e-9)
    for threshold in 1e-4, 0.2:
        found = {span[:3]: span.probability for span in p.spans(threshold)}
        assert found == approx({span: value for span, value in expected.items() if value >= threshold}, abs=1e-9)
    assert tagger.posterior_sents([["Ann"], [], words, ["Lee"]]).spans(0.01)[2] == p.spans(0.01)
    assert unwrap(tagger).model.scheme.repair(p.best("marginal"))[1] == 0


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"allowed": {1: "NOPE"}}, seqbp.SeqbpError, r"position 1 \('can'\): unknown tag 'NOPE'"),
        ({"allowed": {1: ["N", 7]}}, seqbp.SeqbpError, r"position 1 \('can'\): unknown tag"),
        ({"allowed": {5: "N"}}, seqbp.SeqbpError, "has no position 5"),
        ({"allowed": {-1: "N"}}, seqbp.SeqbpError, "has no position -1"),
        ({"allowed": ["N"]}, seqbp.SeqbpError, "an entry for each word"),
        ({"allowed": {3: set()}}, seqbp.ImpossibleError, r"position 3 \('glorb'\): no tag is allowed"),
        ({"allowed": {2: "D"}, "lexicon": {"can": "V"}}, seqbp.ImpossibleError, r"position 2 \('can'\)"),
        (
            {"allowed": {0: "D", 1: "D", 4: "X"}, "forbidden": [("D", "D")]},
            seqbp.ImpossibleError,
            r"position 1 \('can'\)",
        ),
        ({"lexicon": {"can": "Q"}}, seqbp.SeqbpError, "entry for 'can': unknown tag 'Q'"),
        ({"forbidden": ("N", "V")}, seqbp.SeqbpError, "pairs of tags"),
    ],
)
def test_bad_constraints_name_the_token(small, arguments, error, message):
    with pytest.raises(error, match=message):
        small.posterior(SENTENCES[2], **arguments)
