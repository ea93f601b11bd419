"""How much of a figure, or of the difference between two taggers, may be chance.

Whole sentences are resampled or permuted, because the errors within one go together.
"""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from seqbp._support.arrays import Array
from seqbp._support.checks import as_count, random_generator
from seqbp.errors import SeqbpError
from seqbp.evaluation.cross_validation import CrossValidation, as_evaluation
from seqbp.evaluation.metrics import Evaluation, figures, sentence_counts
from seqbp.evaluation.predictions import Predictions

Result = Evaluation | CrossValidation
RESAMPLES = 2000
_MOST_RESAMPLES = 10**6
_DRAWS_AT_ONCE = 2**20


@dataclass(frozen=True)
class Interval:
    """A measured `value`, and the ends of its 95% interval."""

    value: float
    low: float
    high: float


def confidence_intervals(evaluation: Result, *, resamples: int = RESAMPLES, seed: int = 0) -> dict[str, Interval]:
    """Give the headline figures 95% intervals, by the percentile bootstrap (Efron, 1979).

    They allow for the choice of test sentences, and not for chance in training.

    Args:
        evaluation: A result of `evaluate` or `cross_validate`.
        resamples: How many times the sentences are drawn again.
        seed: Of those draws.

    Returns:
        {the name of an attribute of the evaluation: its value, low and high}. A figure that is None is left out.

    Raises:
        SeqbpError: `evaluation` is not such a result, or `resamples` is outside 1 to 1,000,000.

    >>> result = seqbp.evaluate(seqbp.load("en"), "corpora/sample.conllu")
    >>> accuracy = seqbp.confidence_intervals(result)["accuracy"]
    >>> accuracy.low < result.accuracy < accuracy.high
    True
    """
    evaluation = as_evaluation(evaluation)
    (resampled,) = resample([sentence_counts(evaluation.predictions)], resamples, seed)
    values = {name: getattr(evaluation, name) for name in resampled}
    return {name: _interval(value, resampled[name]) for name, value in values.items() if value is not None}


def resample(models: list[dict[str, Array]], resamples: int, seed: int) -> list[dict[str, Array]]:
    """From each model's `sentence_counts`, its figures on every resample. All get the same draws, so are paired."""
    resamples, rng = as_count(resamples, "resamples", 1, _MOST_RESAMPLES), random_generator(seed)
    size, blocks = len(models[0]["tokens"]), []
    at_once = max(_DRAWS_AT_ONCE // size, 1)
    for done in range(0, resamples, at_once):
        draws = rng.integers(size, size=(min(at_once, resamples - done), size))
        times = np.array([np.bincount(row, minlength=size) for row in draws], float)  # [resample, sentence]
        blocks.append([figures({name: times @ rows for name, rows in counts.items()}) for counts in models])
    return [{name: np.concatenate([part[name] for part in parts]) for name in parts[0]} for parts in zip(*blocks)]


def _interval(value: float, resampled: Array) -> Interval:
    defined = resampled[~np.isnan(resampled)]  # a resample may have no unknown word, for one
    low, high = np.percentile(defined, [2.5, 97.5]).tolist() if len(defined) else (value, value)
    return Interval(value, low, high)


@dataclass(frozen=True)
class Comparison:
    """What `seqbp.compare` returns.

    Attributes:
        p_value: Of the difference in accuracy, by an exact, two-sided permutation test that is paired by sentence.
        first_better, second_better, tied: The sentences in which each model has more tags right, and the rest.
        differences: For each headline figure, the second's less the first's, with a paired bootstrap interval.
    """

    p_value: float
    first_better: int
    second_better: int
    tied: int
    differences: dict[str, Interval]

    def as_dict(self) -> dict[str, Any]:
        """Every attribute, ready for JSON."""
        return asdict(self)


def compare(first: Result, second: Result, *, resamples: int = RESAMPLES, seed: int = 0) -> Comparison:
    """Test whether two taggers differ by more than chance, by an exact paired permutation test (Fisher, 1935).

    Args:
        first, second: Results of `evaluate` or `cross_validate` on the same corpus.
        resamples, seed: As in `confidence_intervals`. They affect the intervals, and not the p-value.

    Returns:
        The p-value of the difference in accuracy, and each figure's difference with its interval.

    Raises:
        SeqbpError: The results are not on the same words and gold tags.

    >>> corpus = seqbp.read_corpus("corpora/sample.conllu")
    >>> small, large = (seqbp.evaluate(seqbp.train(corpus[:size], "hmm"), corpus[150:]) for size in (5, 150))
    >>> seqbp.compare(small, large).p_value < 0.05
    True
    """
    first, second = as_evaluation(first), as_evaluation(second)
    _check_paired(first.predictions, second.predictions)
    counts = [sentence_counts(first.predictions), sentence_counts(second.predictions)]
    before, after = resample(counts, resamples, seed)
    differences = {
        name: _interval(getattr(second, name) - getattr(first, name), after[name] - before[name])
        for name in before
        if None not in (getattr(first, name), getattr(second, name))
    }
    gains = (counts[1]["right"] - counts[0]["right"]).astype(np.int64)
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
    ours, theirs = np.unique(first.scored.sentence).tolist(), np.unique(second.scored.sentence).tolist()
    if len(ours) != len(theirs):
        raise SeqbpError(f"{cause}, but one has {len(ours):,} tagged sentences and the other {len(theirs):,}")
    for one, other in zip(ours, theirs):
        if first.corpus[one] != second.corpus[other]:
            raise SeqbpError(f"{cause}, but the words or gold tags of sentence {one + 1} differ")
