"""A scikit-learn estimator that takes sklearn-crfsuite's inputs."""

import reprlib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import Any, Self

import numpy as np

from seqbp._support.arrays import Array
from seqbp._support.checks import members
from seqbp._support.extras import needs_extra
from seqbp.corpus.sentence import Corpus, Sentence
from seqbp.corpus.values import is_missing
from seqbp.errors import SeqbpError
from seqbp.features.batch import Batch
from seqbp.features.custom import custom_names
from seqbp.models.pruned.model import PrunedCrf
from seqbp.tagging.tagger import Tagger, unwrap
from seqbp.tagging.training import train

with needs_extra("sklearn"):
    from sklearn.base import BaseEstimator
    from sklearn.exceptions import NotFittedError

_PLACEHOLDER = "_"  # a sentence needs words, though the model reads only the features
_ALWAYS_TRUE = ("all_possible_states", "all_possible_transitions")  # options of sklearn-crfsuite
Tokens = Iterable[Mapping[str, Any] | Iterable[str]]  # one sentence: for each token, its features


class UnfittedError(SeqbpError, NotFittedError):
    """The estimator was asked for an answer before `fit`."""


class CRF(BaseEstimator):
    """A chain CRF. X is a list of sentences, each a list of tokens, each a dict of features or a list of names.

    y has a list of labels for each sentence. A label is a string, a frozenset of candidates, or unknown:
    None, "" or NaN. After `fit` there are `classes_`, `tagger_`, `transition_features_` and `state_features_`.

    Args:
        epochs, spans: As in `seqbp.train`.
        random_state: The seed.
        verbose: Whether to show progress on a terminal.

    Raises:
        SeqbpError: An option of CRFsuite is given that this CRF cannot honour, such as `c1`.

    >>> X, y = [[{"word": "the"}, {"word": "dog"}]] * 5, [["DET", "NOUN"]] * 5
    >>> CRF().fit(X, y).predict_single(X[0])
    ['DET', 'NOUN']
    """

    def __init__(
        self,
        *,
        epochs: int | None = None,
        spans: str = "auto",
        random_state: Any = 0,
        verbose: bool = False,
        **others: Any,
    ) -> None:
        self.epochs = epochs
        self.spans = spans
        self.random_state = random_state
        self.verbose = verbose
        if others:
            self.set_params(**others)

    def set_params(self, **params: Any) -> Self:
        """Change parameters, and return the estimator."""
        own = self.get_params()
        for name, value in params.items():
            if name not in own and not (name in _ALWAYS_TRUE and value is True):
                raise SeqbpError(
                    f"this CRF cannot honour {name}={value!r}: it learns every weight, by AdaGrad with dropout, "
                    f"and its parameters are {', '.join(own)}"
                )
        return super().set_params(**{name: params[name] for name in params.keys() & own.keys()})

    def fit(self, X: Iterable[Tokens], y: Any, X_dev: Iterable[Tokens] | None = None, y_dev: Any = None) -> Self:
        """Train, and return the estimator. It is calibrated on the dev set, or without one on part of X."""
        if (X_dev is None) != (y_dev is None):
            raise SeqbpError("give both X_dev and y_dev, or neither")
        corpus = _labelled(X, y)
        self.tagger_ = train(
            corpus,
            word_features=False,
            dev=None if X_dev is None else _labelled(X_dev, y_dev),
            epochs=self.epochs,
            spans=self.spans,
            seed=self.random_state,
            progress=bool(self.verbose),
        )
        self.classes_, self._attributes = list(self.tagger_.tags), custom_names(Batch(corpus))
        for name in "transition_features_", "state_features_":
            self.__dict__.pop(name, None)
        return self

    @cached_property
    def transition_features_(self) -> dict[tuple[str, str], float]:
        """{(label, next label): weight}, for each pair that can occur."""
        source = unwrap(self._fitted())
        weights, tags = _transition_weights(source.model).tolist(), source.model.tags
        pairs = (((a, b), weight) for a, row in zip(tags, weights) for b, weight in zip(tags, row))
        return {pair: weight for pair, weight in pairs if not source.model.scheme or source.model.scheme.allows(*pair)}

    @cached_property
    def state_features_(self) -> dict[tuple[str, str], float]:
        """{(feature, label): weight}, for each weight that is not zero. A number's is for its standardised value."""
        model: Any = unwrap(self._fitted()).model
        own = model.scorers[0].weights
        rows = np.flatnonzero(np.isin(own.keys, list(self._attributes)))
        weights = _by_tag(model, own.quantised[rows] * own.scales[rows, None].astype(float))
        found, tags = np.nonzero(weights)
        names = zip(map(self._attributes.__getitem__, own.keys[rows[found]].tolist()), (model.tags[at] for at in tags))
        return dict(zip(names, weights[found, tags].tolist()))

    def predict(self, X: Iterable[Tokens]) -> Array:
        """For each sentence, a list of its most probable labels, in a flat array that `cross_val_predict` can join."""
        tagged = self._fitted().tag_stream(_sentences(X))
        return np.fromiter(([tag for _, tag in pairs] for pairs in tagged), object)

    def predict_marginals(self, X: Iterable[Tokens]) -> Array:
        """For each sentence, a list with {label: probability} for each token, in an array as from `predict`."""
        tables, tags = self._fitted().marginals_sents(_sentences(X)), self.tagger_.tags
        return np.fromiter(([dict(zip(tags, row)) for row in table.tolist()] for table in tables), object)

    def predict_single(self, xseq: Tokens) -> list[str]:
        """The most probable labels of one sentence."""
        return self.predict([xseq])[0]

    def predict_marginals_single(self, xseq: Tokens) -> list[dict[str, float]]:
        """{label: probability} for each token of one sentence."""
        return self.predict_marginals([xseq])[0]

    def score(self, X: Iterable[Tokens], y: Any) -> float:
        """The accuracy over the tokens that have a single label."""
        corpus = _labelled(X, y)
        pairs = zip(chain.from_iterable(corpus), chain.from_iterable(self._fitted().tag_stream(corpus)))
        right = [gold == predicted for (_, gold), (_, predicted) in pairs if isinstance(gold, str)]
        if not right:
            raise SeqbpError("no token has a single label to be scored against")
        return sum(right) / len(right)

    def _fitted(self) -> Tagger:
        if not hasattr(self, "tagger_"):
            raise UnfittedError("this CRF is not fitted yet; call fit first")
        return self.tagger_


def _by_tag(model: Any, weights: Array) -> Array:
    """A pruned CRF's weights are for the parts of tags."""
    return model.by_tag(weights) if isinstance(model, PrunedCrf) else weights


def _transition_weights(model: Any) -> Array:
    if isinstance(model, PrunedCrf):
        return model.by_tag(model.by_tag(model.table).T).T * model.temperature  # which each sum divided by
    return model.tables[0]


def _sentences(X: Any) -> list[Sentence]:
    return [Sentence([_PLACEHOLDER] * len(tokens), features=tokens) for tokens in _lists(X, "X", "tokens' features")]


def _labelled(X: Any, y: Any) -> Corpus:
    sentences, labels = _sentences(X), _lists(y, "y", "labels")
    if len(sentences) != len(labels):
        raise SeqbpError(f"X has {len(sentences)} sentences, but y has {len(labels)}")
    for index, (sentence, tags) in enumerate(zip(sentences, labels)):
        if len(sentence) != len(tags):
            raise SeqbpError(f"X[{index}] has {len(sentence)} tokens, but y[{index}] has {len(tags)} labels")
    return Corpus(replace(sentence, tags=list(map(_label, tags))) for sentence, tags in zip(sentences, labels))


def _label(label: Any) -> Any:
    """None for every way that a table says "missing"."""
    if isinstance(label, str):
        return label if label.strip() else None
    if is_missing(label):
        return None
    if not all(isinstance(each, str) for each in members(label)):  # 1 would come back as "1", which is not equal to it
        raise SeqbpError(f"each label must be a string, a frozenset of strings or None, not {reprlib.repr(label)}")
    return label


def _lists(sentences: Any, name: str, contents: str) -> list[list[Any]]:
    rows = _as_list(sentences, name, "sentences")
    return [_as_list(row, f"{name}[{index}]", contents) for index, row in enumerate(rows)]


def _as_list(items: Any, name: str, contents: str) -> list[Any]:
    if isinstance(items, str | bytes | Mapping) or not isinstance(items, Iterable):
        raise SeqbpError(f"{name} must be a list of {contents}, not {reprlib.repr(items)}")
    return list(items)
