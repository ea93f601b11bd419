"""Whether two taggers differ on one corpus by more than chance."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from seqbp._support.arrays import Array
from seqbp.errors import SeqbpError
from seqbp.evaluation.bootstrap import RESAMPLES, Interval, resample
from seqbp.evaluation.cross_validation import CrossValidation, as_evaluation
from seqbp.evaluation.metrics import Evaluation
from seqbp.evaluation.predictions import Predictions
from seqbp.evaluation.tallies import tally


@dataclass(frozen=True)
class Comparison:
    p_value: float  # of the difference in accuracy: an exact, two-sided permutation test, paired by sentence
    first_better: int  # sentences in which the first model has more tags right
    second_better: int
    tied: int
    differences: dict[str, Interval]  # second minus first, for each headline figure, by a paired bootstrap

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


def compare(
    first: Evaluation | CrossValidation,
    second: Evaluation | CrossValidation,
    *,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> Comparison:
    """Compare two results on the same corpus. `resamples` and `seed` affect the intervals, and not the p-value."""
    first, second = as_evaluation(first), as_evaluation(second)
    _check_paired(first.predictions, second.predictions)
    tallies = [tally(first.predictions), tally(second.predictions)]
    before, after = resample(tallies, resamples, seed)
    differences = {
        name: Interval.of(getattr(second, name) - getattr(first, name), after[name] - before[name])
        for name in before
        if None not in (getattr(first, name), getattr(second, name))
    }
    gains = (tallies[1]["right"] - tallies[0]["right"]).astype(np.int64)
    worse, tied, better = np.bincount(np.sign(gains) + 1, minlength=3).tolist()
    return Comparison(sign_flip_p_value(gains), worse, better, tied, differences)


def sign_flip_p_value(gains: Array) -> float:
    """P(|sum| is at least the observed one) if each whole number in `gains` takes its sign from a fair coin.

    The gains of one size add that size times a binomial count to the total of the positive ones,
    so the distribution of that total is a convolution, and nothing has to be sampled.
    """
    from scipy.stats import binom

    smaller_side = int(min(gains[gains > 0].sum(), -gains[gains < 0].sum()))
    if not gains.sum():
        return 1.0
    lowest, chances = 0, np.ones(1)  # chances[i] is P(total = lowest + i)
    for size, count in zip(*np.unique(np.abs(gains[gains != 0]), return_counts=True)):
        fewest, heads = _without_zero_tails(binom.pmf(np.arange(count + 1), count, 0.5))
        skipped, chances = _without_zero_tails(_convolve_spaced(chances, heads, size))
        lowest += fewest * size + skipped
    return min(2 * float(chances[: max(smaller_side - lowest + 1, 0)].sum()), 1.0)


def _without_zero_tails(chances: Array) -> tuple[int, Array]:
    """Tails that have underflowed are most of a large corpus's distribution. Also returns how many led it."""
    first, last = np.flatnonzero(chances)[[0, -1]].tolist()
    return first, chances[first : last + 1]


def _convolve_spaced(chances: Array, other: Array, spacing: int) -> Array:
    """The distribution of X + spacing * Y. An FFT would lose the small tails, which are what is wanted."""
    total = np.zeros(len(chances) + spacing * (len(other) - 1))
    for offset in range(min(spacing, len(chances))):
        total[offset::spacing] = np.convolve(chances[offset::spacing], other)
    return total


def _check_paired(first: Predictions, second: Predictions) -> None:
    cause = "a paired test needs both models scored on the same corpus"
    ours, theirs = first.scored_sentences.tolist(), second.scored_sentences.tolist()
    if len(ours) != len(theirs):
        raise SeqbpError(f"{cause}, but one has {len(ours):,} tagged sentences and the other {len(theirs):,}")
    for one, other in zip(ours, theirs):
        if first.corpus[one] != second.corpus[other]:
            raise SeqbpError(f"{cause}, but the words or gold tags of sentence {first.numbers[one] + 1} differ")
