"""The headline figures as ratios of sums over sentences, so that resampling the sentences is a matrix product."""

import numpy as np

from seqbp._support.arrays import Array
from seqbp.evaluation.calibration import reliability
from seqbp.evaluation.predictions import UNTAGGED, Predictions

Tallies = dict[str, Array]  # the first axis is over sentences, or over resamples of them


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
    bins = reliability(scored, sentence_of, size)
    tallies["overconfidence"] = bins.confidence - bins.right
    if predictions.marks_spans:
        for name, spans in zip(("right_spans", "found_spans", "gold_spans"), predictions.spans):
            tallies[name] = np.bincount(spans.sentences, minlength=size)
    return {name: values[predictions.scored_sentences].astype(float) for name, values in tallies.items()}


def figures(sums: Tallies) -> dict[str, Array]:
    """The figures of an `Evaluation`, from summed tallies or rows of them. NaN is where there is nothing to count."""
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
