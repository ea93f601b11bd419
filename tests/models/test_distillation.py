"""The parts of distillation, each against a plain computation of what it stands for."""

from collections import Counter
from contextlib import closing

import numpy as np
import pytest

from seqbp.corpus import Sentence
from seqbp.engine.edges.dense import Tables
from seqbp.engine.likelihood import loss_gradient
from seqbp.engine.potentials import Potentials
from seqbp.features.batch import Batch
from seqbp.features.structure import Layout
from seqbp.models.distillation import text as taught
from seqbp.models.distillation.lessons import with_tags
from seqbp.models.distillation.targets import likeliest, softened
from seqbp.models.distillation.templates import FeatureCounter
from seqbp.models.labels import Labels
from seqbp.models.model import TrainingData
from tests import oracle


@pytest.mark.parametrize("heads", [[-1, 0, 1, 2], [2, 2, -1, 0]], ids=["chain", "tree"])
@pytest.mark.parametrize("is_constrained", [False, True])
def test_the_soft_gradient_is_that_of_the_cross_entropy_by_enumeration(heads, is_constrained):
    rng = np.random.default_rng(0)
    scores, table, targets = rng.normal(size=(4, 3)), rng.normal(size=(3, 3)), rng.dirichlet([1] * 3, 4)
    targets[1] = 0.3, 0.0, 0.7
    if is_constrained:
        scores[2, 1] = table[0, 2] = -np.inf

    def loss():
        model = oracle.tree(scores, heads, [table] * 4)
        weights = np.array([targets[range(4), states].prod() for states in model.assignments])
        kept = np.isfinite(model.scores)
        return model.log_z - weights[kept] @ model.scores[kept] / weights[kept].sum()

    def slopes(values):
        found = np.zeros(values.shape)
        for cell in zip(*np.nonzero(np.isfinite(values))):
            for sign in 1, -1:
                values[cell] += sign * 1e-5
                found[cell] += sign * loss() / 2e-5
                values[cell] -= sign * 1e-5
        return found

    forest = Layout(np.array([0, 4]), np.array(heads)).forest()
    potentials = Potentials(scores.copy(), forest, Tables(table[None].copy()))
    _, by_node, by_edge = loss_gradient(potentials, targets, np.zeros(4, np.int64), 1)
    np.testing.assert_allclose(by_node, slopes(scores), atol=1e-7)
    np.testing.assert_allclose(by_edge[0], slopes(table), atol=1e-7)


def test_soft_labels_keep_the_likeliest_tags_and_the_best_under_the_students_numbers():
    marginals = np.array([[0.05, 0.4, 0.3, 0.1, 0.15], [0.0, 0.995, 0.005, 0.0, 0.0]])
    kept = likeliest(marginals, np.tile(np.arange(5), (2, 1)), np.array([2, 3]))
    labels = softened(Labels.of([["b", None, "d", "e"]], tuple("abcdef")), [kept], tuple("acdef"))
    expected = np.array([[0, 1, 0, 0, 0, 0], [0, 0, 0.4, 0.3, 0.1, 0.15], [0, 0, 0.995, 0, 0.01, 0]])
    expected /= expected.sum(axis=1, keepdims=True)
    certain, candidates = labels.take(np.array([0, 2, 3])), np.array([[1, 0], [5, 2], [4, 3]])
    np.testing.assert_allclose(certain.soft(), expected, atol=1e-6)
    np.testing.assert_allclose(certain.soft(candidates), np.take_along_axis(expected, candidates, 1), atol=1e-6)
    assert labels.take(np.arange(4)).soft() is None


def test_more_tags_leave_the_labels_as_they_were():
    labels = ["b", None, frozenset("bd"), "d"]
    data = TrainingData.of([Sentence(list("wxyz"), labels)], False, False, "none")
    assert np.array_equal(with_tags(data, "ace").labels.mask(), Labels.of([labels], tuple("abcde")).mask())


def test_the_feature_counter_stays_small_and_keeps_the_common_features():
    rng, counter, counts = np.random.default_rng(0), FeatureCounter(200), Counter()
    for step in range(200):
        keys = rng.zipf(1.3, 300) * 0x9E3779B97F4A7C1 % 2**62
        counter.add(keys.copy(), 1 << step % 10)
        counts.update(keys.tolist())
        assert counter._table.count <= 700
    keys, found = counter.commonest(2)
    assert len(counts) > 4000 > 200 >= len(keys)
    assert dict(counts.most_common(30)).items() <= dict(zip(keys.tolist(), found.tolist())).items()


def test_the_feature_counter_leaves_out_what_one_fold_has():
    counter = FeatureCounter(10)
    counter.add(np.array([5, 5, 5, 6, 7]), 1)
    counter.add(np.array([6, 7, 7, 8]), 2)
    assert [each.tolist() for each in counter.commonest(2)] == [[7, 6], [3, 2]]


def test_taught_text_counts_its_commonest_words_exactly_and_forgets_the_rest(monkeypatch):
    monkeypatch.setattr(taught, "MOST_WORDS", 20)
    rng, counts = np.random.default_rng(0), Counter()
    with closing(taught.TaughtText({})) as text:
        for _ in range(40):
            words, tags = list(map(str, rng.zipf(1.4, 50))), rng.choice(["A", "B"], 50).tolist()
            text.add(Batch([words[:20], words[20:]]), {"tags": tags})
            counts.update(zip(words, tags))
            assert len(text._words) <= 40
        folds = dict(text.tally(["tags"]))
    found = sum(folds.values(), Counter())
    assert len(folds) == 10
    assert len({word for word, _ in found}) == 20
    assert dict(counts.most_common(10)).items() <= found.items() <= counts.items()
