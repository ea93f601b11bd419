"""What the report's charts show, as numbers. The template turns them into markup."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seqbp._support.arrays import Array
from seqbp.evaluation.calibration import reliability
from seqbp.evaluation.metrics import confusion_matrix
from seqbp.evaluation.predictions import Answers, Predictions
from seqbp.evaluation.promises import precision_curve

MAX_MATRIX_TAGS = 50
_CURVE_POINTS = 300
_TICKS = 5  # steps on an axis
_AXIS_RANGES = 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0  # each divides into round steps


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


def reliability_plot(models: Sequence[Answers]) -> Plot:
    return Plot([_reliability_points(scored) for scored in models])


def _reliability_points(scored: Answers) -> list[Point]:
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
    """The curve thinned to even steps of coverage, with a mark near each tenth."""
    confidence, precision, coverage = precision_curve(scored)
    kept, marked = (np.searchsorted(coverage, np.arange(1, steps + 1) / steps) for steps in (_CURVE_POINTS, 10))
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
    matrices = [confusion_matrix(predictions) for predictions in models]
    tags, pooled = _tags_to_show(models, matrices)
    tables = [_regroup(matrix, predictions.tags, tags, pooled) for predictions, matrix in zip(models, matrices)]
    errors = [table * ~np.diag(np.arange(len(table)) < len(tags)) for table in tables]
    most = max(1, *(int(each[: len(tags), : len(tags)].max()) for each in errors))
    shades = [np.sqrt(np.minimum(each / most, 1)) for each in errors]
    return [Matrix(tags, pooled, table.tolist(), shade.tolist()) for table, shade in zip(tables, shades)]


def _tags_to_show(models: Sequence[Predictions], matrices: Sequence[Array]) -> tuple[list[str], int]:
    """The tags that take part in the most errors, and how many other tags occur."""
    errors: Counter[str] = Counter()
    for predictions, matrix in zip(models, matrices):
        uses = matrix.sum(axis=0) + matrix.sum(axis=1)
        errors.update({predictions.tags[tag]: int(uses[tag] - 2 * matrix[tag, tag]) for tag in np.flatnonzero(uses)})
    shown = sorted(tag for tag, _ in errors.most_common(MAX_MATRIX_TAGS))
    return shown, len(errors) - len(shown)


def _regroup(matrix: Array, tags: Sequence[str], shown: list[str], pooled: int) -> Array:
    place_of = {tag: place for place, tag in enumerate(shown)}
    places = np.array([place_of.get(tag, len(shown)) for tag in tags])
    table = np.zeros((len(shown) + 1, len(shown) + 1), np.int64)
    np.add.at(table, np.ix_(places, places), matrix)
    table[-1, -1] -= matrix.diagonal()[places == len(shown)].sum()
    return table if pooled else table[:-1, :-1]
