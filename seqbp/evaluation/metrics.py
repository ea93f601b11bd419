"""`seqbp.evaluate` and its measures. Rates are fractions, and None where there is nothing to count."""

from collections import Counter
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from seqbp._support.arrays import Array
from seqbp._support.parallel import Workers
from seqbp.evaluation.predictions import Predictions, corpus_for, predict, scored_as
from seqbp.evaluation.spans import SpanMatch
from seqbp.evaluation.tallies import figures, tally
from seqbp.tagging.tagger import Tagger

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
        plain = asdict(replace(self, predictions=None))  # type: ignore[arg-type]
        del plain["predictions"]
        return plain


def evaluate(
    tagger: Tagger, corpus: Any, *, decode: str = "viterbi", workers: Workers = 1, progress: bool = False
) -> Evaluation:
    """Score a tagger on a tagged corpus, given in any form that `train` takes."""
    corpus = corpus_for(tagger, corpus, coarse=True)
    return measure(predict(tagger, corpus, decode, workers, progress, table=scored_as(corpus, tagger.tags)))


def measure(predictions: Predictions) -> Evaluation:
    sums = {name: values.sum(axis=0) for name, values in tally(predictions).items()}
    rates: dict[str, Any] = dict.fromkeys(("span_precision", "span_recall", "span_f1"))
    rates |= {name: None if np.isnan(rate) else float(rate) for name, rate in figures(sums).items()}
    matrix, tags = confusion_matrix(predictions), predictions.tags
    per_tag = zip(tags, matrix.diagonal().tolist(), matrix.sum(axis=0).tolist(), matrix.sum(axis=1).tolist())
    return Evaluation(
        **rates,
        tokens=int(sums["tokens"]),
        sentences=int(sums["sentences"]),
        unknown_tokens=int(sums["unknown"]),
        impossible_tokens=int(sums["tokens"] - sums["possible"]),
        per_tag={tag: Scores.of(*counts) for tag, *counts in per_tag if any(counts)},
        per_span=_scores_by_label(predictions.spans) if predictions.marks_spans else {},
        confusions=_top_confusions(matrix, tags),
        predictions=predictions,
    )


def confusion_matrix(predictions: Predictions) -> Array:
    """Counts, as [gold, predicted]."""
    scored, size = predictions.scored, len(predictions.tags)
    return np.bincount(scored.gold * size + scored.predicted, minlength=size * size).reshape(size, size)


def _top_confusions(matrix: Array, tags: tuple[str, ...]) -> list[Confusion]:
    cells = np.argwhere((matrix > 0) & ~np.eye(len(tags), dtype=bool))
    worst = cells[np.argsort(-matrix[tuple(cells.T)], kind="stable")[:TOP_CONFUSIONS]]
    return [Confusion(tags[gold], tags[predicted], int(matrix[gold, predicted])) for gold, predicted in worst]


def _scores_by_label(spans: SpanMatch) -> dict[str, Scores]:
    right, found, gold = (Counter(each.labels) for each in spans)
    return {label: Scores.of(right[label], found[label], gold[label]) for label in sorted(found | gold)}
