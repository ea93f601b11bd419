"""What the report's charts show, as numbers. The template turns them into markup."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seqbp.evaluation.conformal import precision_curve
from seqbp.evaluation.metrics import reliability
from seqbp.evaluation.predictions import Answers, Predictions

MAX_MATRIX_TAGS = 50
_CURVE_POINTS = 300
_TICKS = 5  # intervals on an axis
_AXIS_RANGES = 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0  # each divides into round intervals


class Point(NamedTuple):
    x: float
    y: float
    note: str = ""
    radius: float = 0.0


class Plot(NamedTuple):
    """A series for each model. x runs from 0 to 1, and y from `floor` to 1."""

    series: list[list[Point]]
    floor: float = 0.0

    def height_of(self, y: float) -> float:
        return (y - self.floor) / (1 - self.floor)

    def ticks(self) -> list[tuple[float, str, str]]:
        """A share of the way along both axes, and the label of each there."""
        shares = np.linspace(0, 1, _TICKS + 1).tolist()
        return [(at, f"{at:.0%}", f"{100 * (self.floor + at * (1 - self.floor)):.4g}%") for at in shares]


def reliability_points(scored: Answers) -> list[Point]:
    """A dot for each bin of confidence that has any tokens."""
    points = []
    for tokens, confidence, right in zip(*(values[0].tolist() for values in reliability(scored))):
        if tokens:
            note = f"{tokens:,} tokens: {confidence / tokens:.1%} confident, {right / tokens:.1%} right"
            radius = 2 + 7 * math.log1p(tokens) / math.log1p(len(scored.gold))  # the top bin dwarfs the others
            points.append(Point(confidence / tokens, right / tokens, note, radius))
    return points


def coverage_plot(models: Sequence[Answers]) -> Plot:
    series = [_coverage_points(scored) for scored in models]
    lowest = min(point.y for points in series for point in points)
    return Plot(series, 1 - next(size for size in _AXIS_RANGES if 1 - size <= lowest))


def _coverage_points(scored: Answers) -> list[Point]:
    """The curve thinned to even spaces of coverage, with a mark near each tenth."""
    confidence, precision, coverage = precision_curve(scored)
    kept, marked = (np.searchsorted(coverage, np.arange(1, count + 1) / count) for count in (_CURVE_POINTS, 10))
    points = []
    for at in np.union1d(kept, marked).tolist():
        note = f"confidence at least {confidence[at]:.4f}: {coverage[at]:.1%} kept, {precision[at]:.2%} right"
        points.append(Point(float(coverage[at]), float(precision[at]), note, 3.0 if at in marked else 0.0))
    return points


class Matrix(NamedTuple):
    """Counts as [gold, predicted]. If any tags are `pooled`, they share a last row and column."""

    tags: list[str]
    pooled: int
    counts: list[list[int]]  # the pooled tags' own cell holds only their errors
    shades: list[list[float]]  # from 0 to 1, and 0 on the diagonal, which would drown the errors


def confusion_tables(models: Sequence[Predictions]) -> list[Matrix]:
    """A matrix for each model, with the same tags and on one scale."""
    confusions = [predictions.confusions() for predictions in models]
    errors: Counter[str] = Counter()  # that each tag takes part in
    for (gold, predicted), count in sum(confusions, Counter()).items():
        errors.update(dict.fromkeys((gold, predicted), count if gold != predicted else 0))
    tags = sorted(sorted(errors, key=lambda tag: (-errors[tag], tag))[:MAX_MATRIX_TAGS])
    place_of, pooled = {tag: place for place, tag in enumerate(tags)}, len(errors) - len(tags)
    size = len(tags) + bool(pooled)
    tables = np.zeros((len(models), size, size), np.int64)
    for table, counts in zip(tables, confusions):
        for (gold, predicted), count in counts.items():
            if gold != predicted or gold in place_of:
                table[place_of.get(gold, -1), place_of.get(predicted, -1)] += count
    wrong = tables * ~np.diag(np.arange(size) < len(tags))
    shades = np.sqrt(np.minimum(wrong / wrong[:, : len(tags), : len(tags)].max(initial=1), 1))
    return [Matrix(tags, pooled, table.tolist(), shade.tolist()) for table, shade in zip(tables, shades)]
