"""Percentile bootstrap intervals. Whole sentences are resampled, because errors within one go together."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from seqbp._support.arrays import Array
from seqbp._support.checks import as_count, random_generator
from seqbp.evaluation.cross_validation import CrossValidation, as_evaluation
from seqbp.evaluation.metrics import Evaluation
from seqbp.evaluation.tallies import Tallies, figures, tally

RESAMPLES = 2000
_MOST_RESAMPLES = 10**6
_PERCENTILES = 2.5, 97.5
_DRAWS_AT_ONCE = 2**20


@dataclass(frozen=True)
class Interval:
    """A measured value, and the ends of its 95% interval."""

    value: float
    low: float
    high: float

    @staticmethod
    def of(value: float, resampled: Array) -> "Interval":
        defined = resampled[~np.isnan(resampled)]  # a resample may have no unknown word, for one
        low, high = np.percentile(defined, _PERCENTILES).tolist() if len(defined) else (value, value)
        return Interval(value, low, high)


def confidence_intervals(
    evaluation: Evaluation | CrossValidation, *, resamples: int = RESAMPLES, seed: int = 0
) -> dict[str, Interval]:
    """The headline figures with 95% intervals, by attribute name. A figure that is None is left out."""
    evaluation = as_evaluation(evaluation)
    (resampled,) = resample([tally(evaluation.predictions)], resamples, seed)
    values = {name: getattr(evaluation, name) for name in resampled}
    return {name: Interval.of(value, resampled[name]) for name, value in values.items() if value is not None}


def resample(models: list[Tallies], resamples: int, seed: int) -> list[dict[str, Array]]:
    """Each model's figures on every resample. All the models get the same draws, so their figures are paired."""
    blocks = _draw_counts(len(models[0]["tokens"]), as_count(resamples, "resamples", 1, _MOST_RESAMPLES), seed)
    found = [[figures({name: counts @ rows[name] for name in rows}) for rows in models] for counts in blocks]
    return [{name: np.concatenate([part[name] for part in parts]) for name in parts[0]} for parts in zip(*found)]


def _draw_counts(sentences: int, resamples: int, seed: int) -> Iterator[Array]:
    """How often each resample draws each sentence, as (resamples, sentences), a few rows at a time."""
    rng, step = random_generator(seed), max(_DRAWS_AT_ONCE // sentences, 1)
    for done in range(0, resamples, step):
        rows = min(step, resamples - done)
        cells = rng.integers(sentences, size=(rows, sentences)) + sentences * np.arange(rows)[:, None]
        yield np.bincount(cells.ravel(), minlength=cells.size).reshape(cells.shape).astype(float)
