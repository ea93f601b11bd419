"""The measures of one column of tags.

Each headline figure is a ratio of sums over sentences, so that resampling the sentences is a matrix product.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from seqbp._support.arrays import Array
from seqbp.evaluation.predictions import Answers, Predictions

TOP_CONFUSIONS = 10
BINS = 15  # of confidence


@dataclass(frozen=True)
class Scores:
    """How well one thing, such as a tag or a label of spans, was found. `support` is how many the corpus has."""

    precision: float
    recall: float
    f1: float
    support: int

    @staticmethod
    def of(right: int, found: int, gold: int) -> "Scores":
        """From how many were `found`, how many of those are `right`, and how many the corpus has."""
        return Scores(right / max(found, 1), right / max(gold, 1), 2 * right / max(found + gold, 1), gold)


@dataclass(frozen=True)
class Confusion:
    """The `count` of tokens with the tag `gold` that were tagged `predicted`."""

    gold: str
    predicted: str
    count: int


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """What `seqbp.evaluate` returns. Rates are fractions, and None where there is nothing to count.

    Attributes:
        tokens, sentences: How many were scored. Only tokens with a single gold tag count.
        accuracy, sentence_accuracy: Of the decoded tags.
        known_accuracy, unknown_accuracy, unknown_tokens: A word is unknown if training did not see its exact form.
        log_loss: The mean of -ln P(gold tag), from the marginals, without the `impossible_tokens`.
        impossible_tokens: Gold tags of probability 0: not in the tag set, or ruled out.
        ece: The expected calibration error of each word's likeliest tag (Naeini, Cooper and Hauskrecht, 2015).
        span_precision, span_recall, span_f1: For span tags, as conlleval counts them.
        per_tag, per_span: The `Scores` of each tag, and of each label of spans.
        confusions: The ten commonest errors.
        predictions: The answers for each token, which intervals, comparisons and reports are made from.
    """

    tokens: int
    sentences: int
    accuracy: float
    known_accuracy: float | None
    unknown_accuracy: float | None
    unknown_tokens: int
    sentence_accuracy: float
    log_loss: float | None
    impossible_tokens: int
    ece: float
    span_precision: float | None = None
    span_recall: float | None = None
    span_f1: float | None = None
    per_tag: dict[str, Scores] = field(repr=False)
    per_span: dict[str, Scores] = field(repr=False)
    confusions: list[Confusion] = field(repr=False)
    predictions: Predictions = field(repr=False, compare=False)

    def as_dict(self) -> dict[str, Any]:
        """Every attribute but `predictions`, ready for JSON."""
        plain = asdict(replace(self, predictions=None))  # type: ignore[arg-type]
        del plain["predictions"]
        return plain


def measure(predictions: Predictions, by_tag: bool = True) -> Evaluation:
    sums = {name: values.sum(axis=0) for name, values in sentence_counts(predictions).items()}
    rates: dict[str, Any] = {name: None if np.isnan(rate) else float(rate) for name, rate in figures(sums).items()}
    scored, pairs = predictions.scored, predictions.confusions().most_common()
    right = scored.gold[scored.gold == scored.predicted]
    counts = (np.bincount(numbers).tolist() for numbers in (right, scored.predicted, scored.gold))
    tags = [Counter(dict(zip(predictions.tags, each))) for each in counts]
    spans = [Counter(span.label for _, span in each) for each in predictions.spans.values()]
    return Evaluation(
        **rates,
        tokens=int(sums["tokens"]),
        sentences=int(sums["sentences"]),
        unknown_tokens=int(sums["unknown"]),
        impossible_tokens=int(sums["tokens"] - sums["possible"]),
        per_tag=scores_by_label(*tags) if by_tag else {},
        per_span=scores_by_label(*spans) if spans else {},
        confusions=[Confusion(gold, tag, count) for (gold, tag), count in pairs if gold != tag][:TOP_CONFUSIONS],
        predictions=predictions,
    )


def scores_by_label(right: Counter[str], found: Counter[str], gold: Counter[str]) -> dict[str, Scores]:
    return {label: Scores.of(right[label], found[label], gold[label]) for label in sorted(found | gold)}


def reliability(scored: Answers, group_of: Array | int = 0, groups: int = 1) -> list[Array]:
    """For each group and each equal bin of confidence: its tokens, their summed confidence, and how many were right.

    Each has the shape (groups, BINS). `group_of` has each token's group; by default they are all in one.
    """
    cells = group_of * BINS + np.minimum((scored.confidence * BINS).astype(int), BINS - 1)
    weights = None, scored.confidence, scored.likeliest == scored.gold
    return [np.bincount(cells, each, groups * BINS).reshape(groups, BINS) for each in weights]


def sentence_counts(predictions: Predictions) -> dict[str, Array]:
    """What `figures` needs to know, with a row for each scored sentence, in the corpus's order."""
    scored, size = predictions.scored, len(predictions.corpus)
    right, possible = scored.gold == scored.predicted, scored.gold_probability > 0
    by_token = {
        "tokens": None,
        "right": right,
        "unknown": scored.unknown,
        "unknown_right": right & scored.unknown,
        "possible": possible,
        "loss": -np.log(np.where(possible, scored.gold_probability, 1.0)),
    }
    counts: dict[str, Array] = {name: np.bincount(scored.sentence, values, size) for name, values in by_token.items()}
    _, confidence, correct = reliability(scored, scored.sentence, size)
    counts |= {"sentences": np.ones(size), "flawless": counts["right"] == counts["tokens"]}
    counts["overconfidence"] = confidence - correct
    for name, spans in predictions.spans.items():
        counts[f"{name}_spans"] = np.bincount([sentence for sentence, _ in spans], minlength=size)
    return {name: values[counts["tokens"] > 0].astype(float) for name, values in counts.items()}


def figures(sums: Mapping[str, Array]) -> dict[str, Array]:
    """The rates of an `Evaluation`, from summed counts or rows of them. NaN is where there is nothing to count."""
    ratios = {
        "accuracy": (sums["right"], sums["tokens"]),
        "known_accuracy": (sums["right"] - sums["unknown_right"], sums["tokens"] - sums["unknown"]),
        "unknown_accuracy": (sums["unknown_right"], sums["unknown"]),
        "sentence_accuracy": (sums["flawless"], sums["sentences"]),
        "log_loss": (sums["loss"], sums["possible"]),
        "ece": (np.abs(sums["overconfidence"]).sum(axis=-1), sums["tokens"]),
    }
    if "right_spans" in sums:
        right, found, gold = sums["right_spans"], sums["found_spans"], sums["gold_spans"]
        least = found + gold > 0  # as in conlleval, finding none of the spans has a precision of 0
        ratios["span_precision"] = right, np.maximum(found, least)
        ratios["span_recall"] = right, np.maximum(gold, least)
        ratios["span_f1"] = 2 * right, found + gold
    return {name: part / np.where(whole > 0, whole, np.nan) for name, (part, whole) in ratios.items()}
