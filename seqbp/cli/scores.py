"""What `seqbp evaluate` prints, as tables or as JSON. It is imported only when that command runs."""

import json
from dataclasses import astuple
from typing import Any

import click

from seqbp._support.printing import printable
from seqbp.cli.common import print_table
from seqbp.evaluation.conformal import lowest_threshold
from seqbp.evaluation.cross_validation import CrossValidation, as_evaluation
from seqbp.evaluation.formatting import FIGURES, evidence, measure_tables, percent, verdict
from seqbp.evaluation.metrics import Evaluation, Scores
from seqbp.evaluation.pipelines import MEASURES, PipelineEvaluation, shared_columns
from seqbp.evaluation.significance import compare


def extras_of(result: Evaluation | CrossValidation, precision: float | None) -> dict[str, Any]:
    """The keys of the output that are not attributes of an `Evaluation`."""
    extras: dict[str, Any] = {}
    if isinstance(result, CrossValidation):
        extras["fold_accuracies"] = [fold.accuracy for fold in result.folds]
    if precision:
        extras["threshold"] = lowest_threshold(as_evaluation(result).predictions.scored, precision)._asdict()
    return extras


def show(names: list[str], results: list[Any], extras: list[dict[str, Any]], as_json: bool) -> None:
    """One result, or two and their comparison."""
    if isinstance(results[0], PipelineEvaluation):
        return _show_pipelines(names, results, as_json)
    results = list(map(as_evaluation, results))
    if not as_json:
        return _print(results[0], extras[0]) if len(results) == 1 else _print_comparison(names, results, extras)
    figures = [result.as_dict() | more for result, more in zip(results, extras)]
    if len(results) == 2:
        models = [{"model": name} | each for name, each in zip(names, figures)]
        figures = [{"models": models, "comparison": compare(*results).as_dict()}]
    click.echo(json.dumps(figures[0], indent=2))


def _show_pipelines(names: list[str], results: list[PipelineEvaluation], as_json: bool) -> None:
    columns = {name: [each.columns[name] for each in results] for name in shared_columns(results)}
    comparisons = {name: compare(*pair) for name, pair in columns.items() if len(pair) == 2}
    if as_json:
        models = [{"model": name} | result.as_dict() for name, result in zip(names, results)]
        both = {"models": models, "comparisons": {name: each.as_dict() for name, each in comparisons.items()}}
        return click.echo(json.dumps(both if len(results) == 2 else results[0].as_dict(), indent=2))
    for name, result in zip(names, results):
        for title, header, rows in measure_tables(result):
            print_table(f"{title}: {name}", header, rows)
        _print_scores("feature", result.per_feature)
        if result.notes:
            click.echo("\n".join(result.notes) + "\n")
    for column, comparison in comparisons.items():
        click.echo(printable(f"{MEASURES[column]}, from gold tokens: {verdict(comparison, names)}"))


def _print_scores(unit: str, table: dict[str, Scores]) -> None:
    if table:
        scores = [(key, *map(percent, astuple(each)[:3]), f"{each.support:,}") for key, each in table.items()]
        print_table(f"By {unit}", (unit, "precision", "recall", "F1", "count"), scores)


def _print_comparison(names: list[str], results: list[Evaluation], extras: list[dict[str, Any]]) -> None:
    comparison, rows = compare(*results), []
    for key, figure in FIGURES.items():
        values, change = [getattr(result, key) for result in results], ["-", "-"]
        if key in comparison.differences:
            value, low, high = map(figure.show_change, astuple(comparison.differences[key]))
            change = [value, f"{low} to {high}"]
        if values != [None, None]:
            rows.append([figure.label, *map(figure.show, values), *change])
    if any(result.impossible_tokens for result in results):
        rows.append(["impossible tags, not in log-loss", *(f"{result.impossible_tokens:,}" for result in results)])
    if thresholds := [each["threshold"] for each in extras if each]:
        rows.append(["confidence for the precision", *(f"{each['confidence']:.4f}" for each in thresholds)])
        rows.append(["  tokens that have it", *(percent(each["coverage"]) for each in thresholds)])
    print_table(_size(results[0]), ["", *map(printable, names), "difference", "95% interval"], rows)
    for line in verdict(comparison, names), evidence(comparison, names):
        click.echo(printable(line))


def _size(result: Evaluation) -> str:
    return f"{result.tokens:,} tokens in {result.sentences:,} sentences"


def _print(result: Evaluation, extras: dict[str, Any]) -> None:
    rows = [
        ("accuracy", percent(result.accuracy)),
        ("  on known words", percent(result.known_accuracy)),
        (f"  on unknown words ({result.unknown_tokens:,})", percent(result.unknown_accuracy)),
        ("sentence accuracy", percent(result.sentence_accuracy)),
        ("log-loss, nats per token", FIGURES["log_loss"].show(result.log_loss)),
        *[("  leaving out impossible tags", f"{result.impossible_tokens:,}")] * bool(result.impossible_tokens),
        ("calibration error", FIGURES["ece"].show(result.ece)),
    ]
    if result.span_f1 is not None:
        spans = {"precision": result.span_precision, "recall": result.span_recall, "F1": result.span_f1}
        rows += [(f"span {name}", percent(value)) for name, value in spans.items()]
    rows += [(f"accuracy on fold {at}", percent(each)) for at, each in enumerate(extras.get("fold_accuracies", ()), 1)]
    if found := extras.get("threshold"):
        rows += [(f"confidence for a precision of {percent(found['precision'])}", f"{found['confidence']:.4f}")]
        rows += [("  tokens that have it", percent(found["coverage"]))]
    print_table(_size(result), ("", ""), rows)

    _print_scores("span", result.per_span)
    _print_scores("tag", result.per_tag)
    if result.confusions:
        print_table("Commonest confusions", ("gold", "predicted", "count"), map(astuple, result.confusions), 2)
