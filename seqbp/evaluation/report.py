"""An evaluation, or two side by side, as one HTML page that runs no scripts and fetches nothing."""

from collections.abc import Sequence
from typing import Any

import jinja2

from seqbp._support.files import REPORT, FilePath, atomic_write, check_output
from seqbp.errors import SeqbpError
from seqbp.evaluation import charts, formatting
from seqbp.evaluation.audit import suspects
from seqbp.evaluation.cross_validation import as_evaluation
from seqbp.evaluation.metrics import Scores
from seqbp.evaluation.pipelines import MEASURES, PipelineEvaluation, shared_columns
from seqbp.evaluation.significance import RESAMPLES, Result, compare, confidence_intervals

ERRORS_SHOWN = 25
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("seqbp.evaluation"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def write_report(
    path: FilePath,
    evaluation: Result | PipelineEvaluation,
    other: Result | PipelineEvaluation | None = None,
    *,
    names: Sequence[str] | None = None,
    title: str = "Evaluation",
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> None:
    """Write one HTML page, with intervals, charts, a confusion matrix and the most confident errors.

    Args:
        path: Where to write. It replaces only an earlier report.
        evaluation: A result of `evaluate` or `cross_validate`. A pipeline's page has a part for each column.
        other: A second result on the same corpus, for the page to compare with the first.
        names: A name for each result.
        title: The page's heading.
        resamples, seed: As in `confidence_intervals`.

    Raises:
        SeqbpError: `path` cannot be written or is some other file, or the results are not on the same corpus.

    >>> seqbp.write_report("report.html", seqbp.evaluate(seqbp.load("en"), "corpora/sample.conllu"))
    """
    results: list[Any] = [evaluation] if other is None else [evaluation, other]
    if names is None:
        names = ["model"] if other is None else ["first model", "second model"]
    if isinstance(names, str) or not isinstance(names, Sequence) or len(names) != len(results):
        raise SeqbpError(f"names must be a list with one name for each result, so {len(results)} here, not {names!r}")
    check_output(path, REPORT)
    drawing, summaries = {"resamples": resamples, "seed": seed}, []
    if all(isinstance(each, PipelineEvaluation) for each in results):
        summaries = [(name, formatting.measure_tables(each), each.notes) for name, each in zip(names, results)]
        columns = []
        for name in shared_columns(results):
            features = [each.per_feature for each in results if name == "feats"]
            own = [each.columns[name] for each in results]
            columns.append(_column(own, names, drawing, features, heading=MEASURES[name], prefix=f"{name}-"))
    else:
        columns = [_column(results, names, drawing, [], heading=title, prefix="")]
    page = _TEMPLATES.get_template("report.html").render(title=title, summaries=summaries, columns=columns)
    with atomic_write(path) as file:
        file.write(page.encode(errors="backslashreplace"))  # a file's name need not be valid Unicode


def _column(results: list[Result], names: Sequence[str], drawing: dict[str, int], features: Any, **words: str) -> str:
    """The part of the page for one column."""
    evaluations = list(map(as_evaluation, results))
    scored = [each.predictions.scored for each in evaluations]
    has_matrix = evaluations[0].predictions.corpus.column not in ("feats", "lemma")  # too many, or too long
    return _TEMPLATES.get_template("column.html").render(
        drawing | words | {"names": names, "formatting": formatting},
        comparison=compare(results[0], results[1], **drawing) if len(results) == 2 else None,
        models=[_describe(name, result, drawing) for name, result in zip(names, results)],
        reliability=charts.Plot(list(map(charts.reliability_points, scored))),
        coverage=charts.coverage_plot(scored),
        matrices=charts.confusion_tables([each.predictions for each in evaluations]) if has_matrix else [],
        per_feature=_side_by_side(features),
        per_span=_side_by_side([each.per_span for each in evaluations]),
        per_tag=_side_by_side([each.per_tag for each in evaluations]),
    )


def _describe(name: str, result: Result, drawing: dict[str, int]) -> dict[str, Any]:
    """What the template knows about one model."""
    return {
        "name": name,
        "evaluation": as_evaluation(result),
        "folds": getattr(result, "folds", []),
        "intervals": confidence_intervals(result, **drawing),
        "errors": suspects(as_evaluation(result).predictions, ERRORS_SHOWN),
    }


def _side_by_side(tables: list[dict[str, Scores]]) -> list[tuple[str, int, list[Scores | None]]]:
    """Each label, its count in the corpus, and every model's scores for it, the commonest label first."""
    support = {label: scores.support for table in tables for label, scores in table.items()}
    labels = sorted(support, key=lambda label: (-support[label], label))
    return [(label, support[label], [table.get(label) for table in tables]) for label in labels]
