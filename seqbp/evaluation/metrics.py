"""`seqbp.evaluate` and its measures. Rates are fractions, and None where there is nothing to count."""

from collections import Counter
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from seqbp._kernels.rows import Array
from seqbp.corpus.spans import read_spans
from seqbp.evaluation.predictions import UNTAGGED, Answers, Predictions, corpus_for, predict
from seqbp.parallel import Workers
from seqbp.tagging.tagger import Tagger

CALIBRATION_BINS = 15
TOP_CONFUSIONS = 10


@dataclass(frozen=True)
class Scores:
    precision: float
    recall: float
    f1: float
    support: int  # how many the corpus has

    @staticmethod
    def of(right: int, predicted: int, gold: int) -> "Scores":
        return Scores(right / max(predicted, 1), right / max(gold, 1), 2 * right / max(predicted + gold, 1), gold)


@dataclass(frozen=True)
class Confusion:
    gold: str
    predicted: str
    count: int


@dataclass(frozen=True)
class Evaluation:
    """Only tokens with a single gold tag count. The attributes are the keys of `seqbp evaluate --json`."""

    tokens: int
    sentences: int
    accuracy: float
    known_accuracy: float | None
    unknown_accuracy: float | None  # on words whose exact form training did not see
    unknown_tokens: int
    sentence_accuracy: float
    log_loss: float | None  # mean -ln P(gold tag), from the marginals, without the `impossible_tokens`
    impossible_tokens: int  # gold tags of probability 0: not in the tag set, or ruled out
    ece: float  # expected calibration error of the top label
    span_precision: float | None
    span_recall: float | None
    span_f1: float | None
    per_tag: dict[str, Scores] = field(repr=False)
    per_span: dict[str, Scores] = field(repr=False)
    confusions: list[Confusion] = field(repr=False)
    predictions: Predictions = field(repr=False, compare=False)

    def as_dict(self) -> dict[str, Any]:
        """Every figure, ready for JSON."""
        figures = asdict(replace(self, predictions=None))  # type: ignore[arg-type]
        del figures["predictions"]
        return figures


def evaluate(
    tagger: Tagger, corpus: Any, *, decode: str = "viterbi", workers: Workers = 1, progress: bool = False
) -> Evaluation:
    """Score a tagger on a tagged corpus, given in any form that `train` takes."""
    return measure(predict(tagger, corpus_for(tagger, corpus), decode, workers, progress))


def measure(predictions: Predictions) -> Evaluation:
    scored, tags = predictions.scored, predictions.tags
    right, possible = scored.gold == scored.predicted, scored.gold_probability[scored.gold_probability > 0]
    sentence_of = predictions.sentence_of[predictions.answers.gold != UNTAGGED]
    sentences, matrix = len(np.unique(sentence_of)), confusion_matrix(predictions)
    per_tag = zip(tags, matrix.diagonal().tolist(), matrix.sum(axis=0).tolist(), matrix.sum(axis=1).tolist())
    spans, per_span = _span_scores(predictions) if predictions.marks_spans else (None, {})
    return Evaluation(
        tokens=len(right),
        sentences=sentences,
        accuracy=float(right.mean()),
        known_accuracy=_mean(right[~scored.unknown]),
        unknown_accuracy=_mean(right[scored.unknown]),
        unknown_tokens=int(scored.unknown.sum()),
        sentence_accuracy=1 - len(np.unique(sentence_of[~right])) / sentences,
        log_loss=_mean(-np.log(possible)),
        impossible_tokens=len(right) - len(possible),
        ece=reliability(scored).error,
        span_precision=spans.precision if spans else None,
        span_recall=spans.recall if spans else None,
        span_f1=spans.f1 if spans else None,
        per_tag={tag: Scores.of(*counts) for tag, *counts in per_tag if any(counts)},
        per_span=per_span,
        confusions=_top_confusions(matrix, tags),
        predictions=predictions,
    )


def confusion_matrix(predictions: Predictions) -> Array:
    """Counts, as [gold, predicted]."""
    scored, size = predictions.scored, len(predictions.tags)
    return np.bincount(scored.gold * size + scored.predicted, minlength=size * size).reshape(size, size)


class Reliability(NamedTuple):
    """For each equal bin of confidence: its tokens, their summed confidence, and how many were right."""

    tokens: Array
    confidence: Array
    right: Array

    @property
    def error(self) -> float:
        return float(np.abs(self.confidence - self.right).sum() / self.tokens.sum())


def reliability(scored: Answers) -> Reliability:
    bins = np.minimum((scored.confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    weights = None, scored.confidence, scored.likeliest == scored.gold
    return Reliability(*(np.bincount(bins, each, CALIBRATION_BINS) for each in weights))


def _mean(values: Array) -> float | None:
    return float(values.mean()) if len(values) else None


def _top_confusions(matrix: Array, tags: tuple[str, ...]) -> list[Confusion]:
    cells = np.argwhere((matrix > 0) & ~np.eye(len(tags), dtype=bool))
    worst = cells[np.argsort(-matrix[tuple(cells.T)], kind="stable")[:TOP_CONFUSIONS]]
    return [Confusion(tags[gold], tags[predicted], int(matrix[gold, predicted])) for gold, predicted in worst]


def _span_scores(predictions: Predictions) -> tuple[Scores, dict[str, Scores]]:
    """As conlleval counts them: a span is right if its label and both ends are. Sentences with gaps are left out."""
    answers, bounds = predictions.answers, predictions.bounds
    gaps = np.isin(predictions.sentence_of, predictions.sentence_of[answers.gold == UNTAGGED])
    names = np.array([*predictions.tags, "O"], object)
    gold, found = (
        set(read_spans(names[np.insert(np.where(gaps, -1, numbers), bounds, -1)].tolist()))
        for numbers in (answers.gold, answers.predicted)
    )
    right, predicted, wanted = (Counter(span.label for span in spans) for spans in (gold & found, found, gold))
    per_label = {
        label: Scores.of(right[label], predicted[label], wanted[label]) for label in sorted(predicted | wanted)
    }
    return Scores.of(right.total(), predicted.total(), wanted.total()), per_label
