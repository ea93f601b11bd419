import numpy as np
import pytest
from nltk import Tree
from pytest import approx

import seqbp
from tests import oracle

TREE = Tree.fromstring("(S (NP (D the) (N film)) (VP shines))")
AGREE = np.log([[0.8, 0.2], [0.3, 0.7]])


def test_marginals_and_best_labels_come_back_as_trees():
    p = seqbp.label_tree(
        TREE, ["bad", "good"], {(0, 1): {"bad": -1.0, "good": -2.0}, (1, 0): "good", (): [0.1, 0]}, AGREE
    )
    scores = [[0.1, 0], [0, 0], [0, 0], [-1, -2], [-np.inf, 0]]
    truth = oracle.tree(scores, [-1, 0, 1, 1, 0], [AGREE] * 5)
    assert np.array([list(each.label().values()) for each in p.marginals().subtrees()]) == approx(
        np.array(truth.marginals())
    )
    assert truth.score([(each.label() == "good" and 1) or 0 for each in p.best().subtrees()]) == approx(
        truth.scores.max()
    )
    assert p.log_partition() == approx(truth.log_z)
    assert p.best().treepositions() == TREE.treepositions() and p.best().leaves() == TREE.leaves()
    assert TREE.label() == "S"


@pytest.mark.parametrize(
    ("scores", "message"),
    [({(5,): "bad"}, "no position"), ({(1, 0, 0): "bad"}, "no position"), ({(): "god"}, "mean 'good'")],
)
def test_bad_scores_are_refused_by_name(scores, message):
    with pytest.raises(seqbp.SeqbpError, match=message):
        seqbp.label_tree(TREE, ["bad", "good"], scores, AGREE)
