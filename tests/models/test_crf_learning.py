"""The CRF's gradient, and that training and tagging compute the same features."""

import numpy as np
import pytest
from pytest import approx

import seqbp
from seqbp.engine.edges.transitions import Tables
from seqbp.engine.likelihood import loss_gradient
from seqbp.engine.potentials import Potentials
from seqbp.features.batch import Batch
from seqbp.features.structure import Layout
from seqbp.models.crf import template_scorer
from seqbp.models.labels import Labels
from seqbp.tagging.tagger import unwrap
from tests import oracle

BOUNDS = np.array([0, 3, 5])
LAYOUTS = [Layout(BOUNDS), Layout(BOUNDS, np.array([1, -1, 1, -1, -1]), np.array([1, 0, 2, 0, 0]))]


@pytest.mark.parametrize("layout", LAYOUTS, ids=["chain", "tree"])
@pytest.mark.parametrize("tags", [list("abcab"), ["a", None, frozenset("bc"), None, "c"]], ids=["whole", "partial"])
def test_the_gradient_matches_finite_differences(layout, tags):
    rng, labels = np.random.default_rng(0), Labels.of([tags], tuple("abc"))
    scores, tables = rng.normal(size=(5, 3)), rng.normal(size=(layout.edge_types().max() + 1, 3, 3))
    allowed = {token: set(np.flatnonzero(row)) for token, row in enumerate(labels.mask())}

    def loss():
        return -np.log(oracle.tree(scores, layout.parents(), tables[layout.edge_types()]).probability(allowed))

    posterior = Potentials(scores, layout.forest(), Tables(tables), layout.types)
    observed = labels.numbers if labels.certain.all() else labels.mask()
    for values, slopes in zip(
        (scores, tables), loss_gradient(posterior, observed, layout.edge_types(), len(tables))[1:]
    ):
        for cell in np.ndindex(values.shape):
            values[cell] += 1e-6
            above = loss()
            values[cell] -= 2e-6
            assert slopes[cell] == approx((above - loss()) / 2e-6, abs=1e-7)
            values[cell] += 1e-6


@pytest.mark.parametrize("kind", ["crf", "tree"])
def test_tagging_scores_are_the_sums_of_the_training_features(sample, sample_taggers, kind):
    crf, batch = unwrap(sample_taggers[kind]).model, Batch([sample[175]])
    sums = [sum(row for _, row in crf.reasons(batch, at)) for at in range(len(batch.words))]
    assert crf.potentials(batch).scores == approx(np.array(sums), abs=1e-4)


def test_answers_do_not_depend_on_which_words_are_precomputed(sample, sample_taggers, monkeypatch):
    expected = sample_taggers["crf"].marginals_sents(sample)
    monkeypatch.setattr(template_scorer, "_PRECOMPUTED_WEIGHTS", 2000)
    found = seqbp.from_bytes(sample_taggers["crf"].to_bytes()).marginals_sents(sample)
    assert all(map(np.array_equal, found, expected))


@pytest.mark.parametrize("spans", ["auto", "none"])
def test_a_hundred_tags_are_learnt_from_a_base(spans):
    rng = np.random.default_rng(0)

    def corpus(sentences, kinds):
        phrases = [[(f"a{kind}", f"B-{kind}"), (f"b{kind}", f"I-{kind}"), ("o", "O")] for kind in range(kinds)]
        return [[pair for kind in row for pair in phrases[kind]] for row in rng.integers(kinds, size=(sentences, 4))]

    tagger = seqbp.train(corpus(200, 50), base=seqbp.train(corpus(400, 40), spans=spans))
    assert seqbp.evaluate(tagger, corpus(100, 50)).accuracy == 1
