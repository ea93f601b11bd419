"""The headline figures as ratios of sums over sentences, so that resampling the sentences is a matrix product."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from seqbp._kernels.rows import Array
from seqbp.corpus.spans import read_spans
from seqbp.errors import SeqbpError
from seqbp.evaluation.cross_validation import CrossValidation
from seqbp.evaluation.metrics import Evaluation, reliability
from seqbp.evaluation.predictions import UNTAGGED, Answers, Predictions

Tallies = dict[str, Array]  # the first axis is over sentences, or over resamples of them


def as_evaluation(result: Any) -> Evaluation:
    if isinstance(result, CrossValidation):
        return result.pooled
    if not isinstance(result, Evaluation):
        raise SeqbpError(f"expected a result of seqbp.evaluate or seqbp.cross_validate, not a {type(result).__name__}")
    return result


def scored_sentences(predictions: Predictions) -> Array:
    """The sentences that have a gold tag, in the corpus's order, which cross-validation does not keep."""
    scored = np.unique(predictions.sentence_of[predictions.answers.gold != UNTAGGED])
    return scored[np.argsort(np.asarray(predictions.numbers)[scored])]


def tally(predictions: Predictions) -> Tallies:
    """What `figures` needs to know about each of the `scored_sentences`."""
    scored, size = predictions.scored, len(predictions.corpus)
    sentence_of = predictions.sentence_of[predictions.answers.gold != UNTAGGED]
    right, possible = scored.gold == scored.predicted, scored.gold_probability > 0
    by_token = {
        "tokens": np.ones(len(right)),
        "right": right,
        "unknown": scored.unknown,
        "unknown_right": right & scored.unknown,
        "possible": possible,
        "loss": -np.log(np.where(possible, scored.gold_probability, 1.0)),
    }
    tallies: Tallies = {name: np.bincount(sentence_of, values, size) for name, values in by_token.items()}
    tallies |= {"sentences": np.ones(size), "flawless": tallies["right"] == tallies["tokens"]}
    sentences = _split(scored, np.searchsorted(sentence_of, np.arange(size + 1)))
    tallies["overconfidence"] = np.array([bins.confidence - bins.right for bins in map(reliability, sentences)])
    if predictions.marks_spans:
        spans = [_count_spans(each, predictions.tags) for each in _split(predictions.answers, predictions.bounds)]
        tallies |= dict(zip(("right_spans", "found_spans", "gold_spans"), np.array(spans).T))
    kept = scored_sentences(predictions)
    return {name: values[kept].astype(float) for name, values in tallies.items()}


def figures(sums: Tallies) -> dict[str, Array]:
    """The figures of an `Evaluation`, for each row of summed tallies. NaN is where there is nothing to count."""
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
        ratios["span_precision"] = right, np.maximum(found, 1)
        ratios["span_recall"] = right, np.maximum(gold, 1)
        ratios["span_f1"] = 2 * right, np.maximum(found + gold, 1)
    return {name: part / np.where(whole > 0, whole, np.nan) for name, (part, whole) in ratios.items()}


def _split(answers: Answers, bounds: Array) -> Iterator[Answers]:
    for start, stop in pairwise(bounds.tolist()):
        yield Answers(*(values[start:stop] for values in answers))


def _count_spans(sentence: Answers, tags: tuple[str, ...]) -> tuple[int, int, int]:
    if UNTAGGED in sentence.gold:  # `evaluate` leaves such a sentence out of its span scores
        return 0, 0, 0
    gold, found = (set(read_spans([tags[each] for each in row])) for row in (sentence.gold, sentence.predicted))
    return len(gold & found), len(found), len(gold)
