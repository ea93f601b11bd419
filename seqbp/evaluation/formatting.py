"""How the figures and a comparison are written, on the page and in the terminal alike."""

from collections.abc import Sequence
from typing import NamedTuple

from seqbp.evaluation.pipelines import MEASURES, PipelineEvaluation
from seqbp.evaluation.significance import Comparison

_LEVEL = 0.05
_SMALLEST_SHOWN = 1e-300  # near here a p-value underflows


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.2%}"


class Figure(NamedTuple):
    label: str
    is_share: bool = True

    def show(self, value: float | None) -> str:
        if self.is_share or value is None:
            return percent(value)
        return f"{value + 0.0:.4f}"  # adding 0 turns -0 into 0

    def show_change(self, value: float) -> str:
        """A change in a share is in percentage points."""
        return f"{100 * value:+.2f}" if self.is_share else f"{value:+.4f}"


FIGURES = {
    "span_f1": Figure("span F1"),
    "span_precision": Figure("span precision"),
    "span_recall": Figure("span recall"),
    "accuracy": Figure("accuracy"),
    "known_accuracy": Figure("known-word accuracy"),
    "unknown_accuracy": Figure("unknown-word accuracy"),
    "sentence_accuracy": Figure("sentence accuracy"),
    "log_loss": Figure("log-loss, nats per token", is_share=False),
    "ece": Figure("calibration error", is_share=False),
}


class Table(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]


def measure_tables(result: PipelineEvaluation) -> list[Table]:
    """A pipeline's scores from raw text, if it has any, and from gold tokens."""
    columns, rows = {MEASURES[name]: each for name, each in result.columns.items()}, []
    for measure, score in result.scores.items():
        own = columns.get(measure)
        details = [percent(own.unknown_accuracy), FIGURES["ece"].show(own.ece)] if own else ["-", "-"]
        rows.append([measure, percent(score), *details])
    raw = [[name, *map(percent, (each.precision, each.recall, each.f1))] for name, each in result.raw_text.items()]
    tables = [
        Table("From raw text", ["measure", "precision", "recall", "F1"], raw),
        Table("From gold tokens", ["measure", "accuracy", "on unknown words", "calibration error"], rows),
    ]
    return [table for table in tables if table.rows]


def verdict(comparison: Comparison, names: Sequence[str]) -> str:
    p_value = comparison.p_value
    shown = f"p = {p_value:.3g}" if p_value >= _SMALLEST_SHOWN else f"p < {_SMALLEST_SHOWN:g}"
    if p_value >= _LEVEL:
        return f"The difference in accuracy is not significant at the {_LEVEL:.0%} level ({shown})."
    winner, loser = reversed(names) if comparison.differences["accuracy"].value > 0 else names
    return f"{winner} is significantly more accurate than {loser} ({shown})."


def evidence(comparison: Comparison, names: Sequence[str]) -> str:
    return (
        f"Exact two-sided permutation test, paired by sentence. Sentences with more tags right by {names[0]}: "
        f"{comparison.first_better:,}; by {names[1]}: {comparison.second_better:,}; tied: {comparison.tied:,}."
    )
