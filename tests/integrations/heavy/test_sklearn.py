import pickle
import runpy
from itertools import pairwise

import numpy as np
import pytest
import sklearn_crfsuite
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn_crfsuite.metrics import flat_accuracy_score

import seqbp
from seqbp import SeqbpError
from seqbp.integrations.sklearn import CRF
from seqbp.models.crf import training
from seqbp.tagging.tagger import unwrap
from tests.samples import entity_corpus, tags_of


def inputs(corpus):
    def features(words):
        return [
            {"bias": 1.0, "word": word.lower(), "end": word[-2:], "title": word.istitle(), "near": {"left": left}}
            for left, word in zip(["", *words], words)
        ]

    return [features([word for word, _ in sentence]) for sentence in corpus], list(map(tags_of, corpus))


@pytest.fixture(scope="module")
def seen(sample):
    return inputs(sample[:160])


@pytest.fixture(scope="module")
def unseen(sample):
    return inputs(sample[160:])


@pytest.fixture(scope="module")
def fitted(seen):
    return CRF(epochs=8).fit(*seen)


def test_it_is_as_accurate_as_sklearn_crfsuite_on_ewt(data, ewt):
    features = runpy.run_path(str(data / "baselines.py"))["strong_features"]
    train, dev = (([features(s.words) for s in ewt[part]], [s.tags for s in ewt[part]]) for part in ("train", "dev"))
    # The peer takes too long to train here. It scores 0.9505; the benchmark runs both.
    assert CRF().fit(*train).score(*dev) > 0.9495


def test_answers_have_sklearn_crfsuites_form(fitted, seen, unseen):
    (X, y), theirs = unseen, sklearn_crfsuite.CRF(max_iterations=5).fit(*seen)
    assert fitted.classes_ == sorted(theirs.classes_)
    assert fitted.score(X, y) == pytest.approx(flat_accuracy_score(y, fitted.predict(X)))
    ours, expected = ([list(map(sorted, tokens)) for tokens in crf.predict_marginals(X)] for crf in (fitted, theirs))
    assert ours == expected


def test_marginals_follow_the_frequencies():
    X = [[{"kind": "even", "id": str(number)}] for number in range(400)]
    y = [["A" if draw < 0.8 else "B"] for draw in np.random.default_rng(0).random(400)]
    (token,) = CRF().fit(X, y).predict_marginals_single([{"kind": "even"}])
    assert token == pytest.approx({"A": 0.8, "B": 0.2}, abs=0.1)
    assert sum(token.values()) == pytest.approx(1)


def test_clone_and_pickle(fitted, seen, unseen):
    expected = fitted.predict_marginals(unseen[0]).tolist()
    for copy in pickle.loads(pickle.dumps(fitted)), clone(fitted).fit(*seen):
        assert copy.predict_marginals(unseen[0]).tolist() == expected
    assert clone(fitted).set_params(random_state=1).fit(*seen).predict_marginals(unseen[0]).tolist() != expected


def test_model_selection(seen):
    search = GridSearchCV(CRF(), {"epochs": [1, 8]}, cv=2, error_score="raise").fit(*seen)
    assert search.best_params_ == {"epochs": 8}
    predicted = cross_val_predict(CRF(epochs=8), *seen, cv=2)
    assert flat_accuracy_score(seen[1], predicted) == pytest.approx(search.best_score_, abs=0.01)


def test_only_sentences_with_the_same_features_are_copies(monkeypatch):
    originals, hold_out = [], training.hold_out
    monkeypatch.setattr(
        training, "hold_out", lambda data, *rest: originals.extend(data.batch.originals) or hold_out(data, *rest)
    )
    CRF().fit([[["a"]], [["b"]], [["a"]], [["c"]]], [["A"], ["B"], ["A"], ["B"]])
    assert originals == [0, 1, 0, 2]


def test_lists_of_names_mean_what_dicts_do():
    y = [["A", "B"], [], ["B", None]]
    as_dicts = [[{"w": "a"}, {"w": ["b", "c"]}], [], [{"w": "b"}, {"x": True}]]
    as_lists = [[["w:a"], ["w:b", "w:c"]], [], [["w:b"], ["x"]]]
    first, second = (CRF().fit(X, y).predict_marginals(X).tolist() for X in (as_dicts, as_lists))
    assert first == second


@pytest.mark.parametrize("missing", ["", " ", np.nan, np.float32("nan"), type("NAType", (), {})()])
def test_an_empty_label_is_unknown(missing):
    X = [[{"w": "a"}, {"w": "b"}, {"w": "c"}]] * 5
    crf = CRF().fit(X, [["A", "B", missing]] * 5)
    assert crf.tagger_ == CRF().fit(X, [["A", "B", None]] * 5).tagger_
    assert crf.score(X, [["A", missing, missing]] * 5) == 1


def test_changing_classes_does_not_change_the_model():
    X, y = inputs(entity_corpus())
    crf = CRF().fit(X, y)
    before = crf.predict_marginals(X).tolist()
    crf.classes_.remove("O")
    crf.classes_.reverse()
    assert crf.predict_marginals(X).tolist() == before


def test_a_dev_set_calibrates(fitted, seen, unseen):
    calibrated = clone(fitted).fit(*seen, *unseen).tagger_
    assert unwrap(calibrated).model.temperature not in (1.0, unwrap(fitted.tagger_).model.temperature)


def test_spans_are_well_formed():
    X, y = inputs(entity_corpus())
    (first, _), *_ = CRF().fit(X, y).predict_marginals([X[0][:1] * 2])
    assert first["I-PER"] == first["I-LOC"] == 0


@pytest.mark.parametrize("option", [{"c1": 0.1}, {"algorithm": "lbfgs"}, {"all_possible_transitions": False}])
def test_a_parameter_that_is_not_honoured_is_refused(option):
    for call in CRF, CRF(all_possible_transitions=True).set_params:
        with pytest.raises(SeqbpError, match=f"cannot honour {next(iter(option))}"):
            call(**option)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([], []), "empty"),
        (([[{}]], []), "X has 1 sentences, but y has 0"),
        (([[{}]], [["A", "B"]]), r"y\[0\] has 2 labels"),
        (([{"w": "a"}], [["A"]]), r"X\[0\] must be a list"),
        (([[{}]], ["A"]), r"y\[0\] must be a list"),
        (([["word"]], [["A"]]), "a dict or a list of strings"),
        (([[{"x": np.nan}]], [["A"]]), "'x' is nan"),
        (([[{"x": 10**400}]], [["A"]]), "not a number within"),
        (([[{}]], [[1]]), "must be a string"),
        (([[{}]], [[frozenset([1, 2])]]), "must be a string"),
        (([[{}]], [["A"]], [[{}]]), "y_dev"),
    ],
)
def test_bad_input_is_refused(arguments, cause):
    with pytest.raises(SeqbpError, match=cause):
        CRF().fit(*arguments)


def test_it_must_be_fitted_first():
    with pytest.raises(NotFittedError, match="call fit"):
        CRF().predict([[{}]])


def test_the_weights_give_the_odds_of_two_sequences(sample):
    X = [
        [{"word": word.lower(), "title": word.istitle(), "ends": [word[-2:]]} for word in each.words] for each in sample
    ]
    crf = CRF().fit(X, [each.tags for each in sample])
    copy = pickle.loads(pickle.dumps(crf))

    def score(tags):
        named = [[f"word:{x['word']}", f"ends:{x['ends'][0]}", *["title"] * x["title"]] for x in X[0]]
        states = sum(copy.state_features_.get((name, tag), 0) for own, tag in zip(named, tags) for name in own)
        return states + sum(map(copy.transition_features_.get, pairwise(tags)))

    first, second = sample[0].tags, sample[0].tags[::-1]
    posterior = crf.tagger_.posterior(seqbp.Sentence(["_"] * len(first), features=X[0]))
    assert score(first) - score(second) == pytest.approx(posterior.log_prob(first) - posterior.log_prob(second), 1e-4)
    assert len(crf.transition_features_) == 17**2
    assert ("O", "I-X") not in crf.fit([[["a"], ["b"], ["c"]]] * 5, [["B-X", "I-X", "O"]] * 5).transition_features_
    assert not hasattr(CRF(), "state_features_")


def test_a_pruned_crf_has_weights_for_whole_labels():
    crf = CRF().fit([[[f"f{n}"]] * 2 for n in range(12)] * 9, [[f"A={n}|B={n % 2}"] * 2 for n in range(12)] * 9)
    assert max(crf.classes_, key=lambda tag: crf.state_features_.get(("f3", tag), 0)) == "A=3|B=1"
    assert len(crf.transition_features_) == 12**2
