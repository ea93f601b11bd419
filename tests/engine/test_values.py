"""Arrays of any layout, type or labelling are read by their meaning, or refused."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from nltk import Tree
from pytest import approx

import seqbp
from seqbp import SeqbpError
from tests import oracle

SCORES, TABLE = (np.random.default_rng(0).integers(-4, 4, shape).astype(float) for shape in [(4, 3), (3, 3)])
PARENTS, NAMES = np.array([-1, 0, 0, 2]), ["a", "b", "c"]
TRUTH = np.array(oracle.tree(SCORES, PARENTS, [TABLE] * 4).marginals())
FORMS = {
    "fortran": np.asfortranarray,
    "strided": lambda array: array.repeat(2, axis=-1)[..., ::2],
    "backwards": lambda array: array[::-1].copy()[::-1],
    "read-only": lambda array: np.broadcast_to(array, array.shape),
    "big-endian": lambda array: array.astype(array.dtype.newbyteorder(">")),
    "float32": lambda array: array.astype(np.float32),
    "int8": lambda array: array.astype(np.int8),
    "objects": lambda array: array.astype(object),
    "nothing masked": np.ma.array,
    "matrix": lambda array: array.view(np.matrix) if array.ndim == 2 else array,
    "pandas": lambda array: (pd.DataFrame if array.ndim == 2 else pd.Series)(array),
}


def the_tree():
    return seqbp.tree(SCORES, PARENTS, TABLE)


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_of_an_array_means_the_same(form):
    p, graph = seqbp.tree(form(SCORES), form(PARENTS), form(TABLE)), seqbp.FactorGraph()
    assert p.marginals() == approx(TRUTH)
    for node in range(4):
        graph.add_variable(node, 3)
        graph.add_factor([node], form(SCORES[node]), log=True)
    graph.add_factors([([PARENTS[node], node], form(TABLE)) for node in range(1, 4)], log=True)
    assert np.array([*graph.exact().marginals().values()]) == approx(TRUTH)


def test_the_scores_are_copied_and_a_copy_of_a_posterior_answers_the_same():
    scores = SCORES.copy()
    p = seqbp.tree(scores, PARENTS, TABLE)
    scores[:] = np.nan
    assert p.marginals() == approx(TRUTH)
    for twin in copy.deepcopy(p), pickle.loads(pickle.dumps(p)):
        assert twin.edge_marginals(summed=True) == approx(p.edge_marginals().sum(axis=0))


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda p: seqbp.tree(SCORES, np.ma.masked_equal([-1, 0, 99999, 2], 99999), TABLE), "parents has masked"),
        (lambda p: seqbp.chain(np.ma.masked_less(SCORES, 0), TABLE), "scores has masked"),
        (lambda p: seqbp.chain(list(np.ma.masked_less(SCORES, 0)), TABLE), "scores has masked"),
        (lambda p: seqbp.chain(SCORES, TABLE > 0), "not booleans"),
        (lambda p: seqbp.chain(SCORES.astype("m8[s]"), TABLE), "timedelta"),
        (lambda p: p.log_prob([True, False, True, True]), "not booleans"),
        (lambda p: p.given(forbidden=np.eye(2, dtype=bool)), "not booleans"),
        (lambda p: p.given({0: [True, False]}), r"booleans of shape \(3,\)"),
        (lambda p: p.given(np.ones((4, 3), int)), r"booleans of shape \(4, 3\)"),
        (lambda p: p.given(np.ones((2, 4, 3), bool)), r"booleans of shape \(4, 3\)"),
        (lambda p: p.given(forbidden=[(None, 0)]), "two states"),
        (lambda p: seqbp.tree(SCORES[:2], PARENTS, TABLE), r"parents must have shape \(2,\)"),
        (lambda p: seqbp.tree(SCORES, PARENTS, [TABLE], [0, 0, 7, 0]), r"types\[2\] is 7"),
        (lambda p: seqbp.tree(SCORES, PARENTS, [TABLE], [0]), r"edge_types must have shape \(4,\)"),
        (lambda p: seqbp.Posterior(SCORES, PARENTS, TABLE), "seqbp.chain or seqbp.tree"),
        (lambda p: seqbp.chain(pd.DataFrame(SCORES, columns=NAMES), TABLE, pd.Series(0, [*"abx"])), "has the labels"),
        (lambda p: seqbp.hmm([1, 0], np.eye(2), np.eye(2), tags={"a", "b"}, words=["x", "y"]), "name their tags"),
    ],
)
def test_what_would_be_misread_is_refused(call, cause):
    with pytest.raises(SeqbpError, match=cause):
        call(the_tree())


def test_a_boolean_mask_names_states():
    mask = np.ones((4, 3), bool)
    mask[1] = False, False, True
    truth = np.array(oracle.tree(np.where(mask, SCORES, -np.inf), PARENTS, [TABLE] * 4).marginals())
    for allowed in mask, np.asfortranarray(mask), {1: mask[1]}, {1: mask[1].tolist()}, {1: dict(enumerate(mask[1]))}:
        assert the_tree().given(allowed).marginals() == approx(truth)
        assert the_tree().probability(allowed) == approx([TRUTH[1, 2]])
    graph = seqbp.FactorGraph()
    graph.add_variable("x", 3)
    assert graph.exact().probability({"x": [False, False, True]}) == approx(1 / 3)


def shuffled(table):
    """Labelled with the states' names, in another order on each axis."""
    if table.ndim == 1:
        return pd.Series(table, NAMES).iloc[[2, 0, 1]]
    return pd.DataFrame(table, NAMES, NAMES).iloc[[1, 2, 0], [2, 1, 0]]


def test_labels_place_the_scores_of_chains_and_trees():
    labelled = pd.DataFrame(SCORES, columns=NAMES)
    assert seqbp.tree(labelled, PARENTS, shuffled(TABLE)).marginals() == approx(TRUTH)
    plain = seqbp.chain(SCORES, TABLE, SCORES[0]).marginals()
    assert seqbp.chain(labelled, [*map(shuffled, TABLE)], shuffled(SCORES[0])).marginals() == approx(plain)
    assert seqbp.chain(SCORES, TABLE, pd.Series(SCORES[0]).iloc[::-1]).marginals() == approx(plain)
    phrase = Tree.fromstring("(S (A x) (B (C y)))")
    positions = [(), (0,), (1,), (1, 0)]
    p = seqbp.label_tree(phrase, NAMES, dict(zip(positions, map(shuffled, SCORES))), shuffled(TABLE))
    phrase[0].clear()
    for position, row in zip(positions, TRUTH):
        assert p.marginals()[position].label() == approx(dict(zip(NAMES, row)))
    assert p.best().leaves() == ["x", "y"]


def test_labels_place_the_probabilities_of_an_hmm():
    tables = [np.exp(each - np.max(each)) for each in (SCORES[0], TABLE, SCORES[1:], SCORES[1])]
    plain = seqbp.hmm(*tables, tags=NAMES, words=NAMES)
    assert seqbp.hmm(*map(shuffled, tables), tags=NAMES, words=NAMES) == plain
    assert seqbp.hmm(*map(shuffled, tables)).log_likelihood([*"abca"]) == approx(plain.log_likelihood([*"abca"]))


def test_labels_place_the_weights_of_graphs():
    prior, rows = (np.exp(each) / np.exp(each).sum(axis=-1, keepdims=True) for each in (SCORES[0], TABLE))
    network = seqbp.BayesianNetwork()
    for name, parents, table in ("x", [], prior), ("y", ["x"], rows):
        network.add_variable(name, NAMES)
        network.add_table(name, parents, shuffled(table))
    graph = network.to_factor_graph()
    graph.add_factor(["y", "x"], shuffled(rows))
    joint = prior[:, None] * rows * rows.T * prior
    assert graph.exact({}, {"y": shuffled(prior)}).joint(["x", "y"]) == approx(joint / joint.sum())
