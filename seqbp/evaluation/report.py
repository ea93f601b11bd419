"""An evaluation, or two side by side, as one HTML page that runs no scripts and fetches nothing."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jinja2

from seqbp._support.files import REPORT, FilePath, atomic_write, check_output
from seqbp.errors import SeqbpError
from seqbp.evaluation import charts, wording
from seqbp.evaluation.audit import Suspect, suspects
from seqbp.evaluation.bootstrap import RESAMPLES, Interval, confidence_intervals
from seqbp.evaluation.cross_validation import CrossValidation, as_evaluation
from seqbp.evaluation.metrics import Evaluation, Scores
from seqbp.evaluation.significance import compare

ERRORS_SHOWN = 25
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("seqbp.evaluation"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


class _Model(NamedTuple):
    name: str
    evaluation: Evaluation
    folds: list[Evaluation]
    intervals: dict[str, Interval]
    errors: list[Suspect]


def write_report(
    path: FilePath,
    evaluation: Evaluation | CrossValidation,
    other: Evaluation | CrossValidation | None = None,
    *,
    names: Sequence[str] | None = None,
    title: str = "Evaluation",
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> None:
    """Write the report on a result of `evaluate` or `cross_validate`. It replaces only an earlier report.

    With `other`, a second result on the same corpus, the page compares the two. `names` has one for each result.
    """
    results = [evaluation] if other is None else [evaluation, other]
    check_output(path, REPORT)
    names, drawing = _model_names(names, len(results)), {"resamples": resamples, "seed": seed}
    comparison = None if other is None else compare(evaluation, other, **drawing)
    models = [_describe(name, result, drawing) for name, result in zip(names, results)]
    page = _TEMPLATES.get_template("report.html").render(
        title=title, names=names, comparison=comparison, wording=wording, **drawing, **_sections(models)
    )
    with atomic_write(path) as file:
        file.write(page.encode(errors="backslashreplace"))  # a file's name need not be valid Unicode


def _model_names(names: Sequence[str] | None, count: int) -> Sequence[str]:
    if names is None:
        return ["model"] if count == 1 else ["first model", "second model"]
    if isinstance(names, str) or not isinstance(names, Sequence) or len(names) != count:
        raise SeqbpError(f"names must be a list with one name for each result, so {count} here, not {names!r}")
    return names


def _describe(name: str, result: Evaluation | CrossValidation, drawing: dict[str, int]) -> _Model:
    evaluation, folds = as_evaluation(result), result.folds if isinstance(result, CrossValidation) else []
    intervals = confidence_intervals(evaluation, **drawing)
    return _Model(name, evaluation, folds, intervals, suspects(evaluation.predictions, ERRORS_SHOWN))


def _sections(models: list[_Model]) -> dict[str, Any]:
    predictions = [model.evaluation.predictions for model in models]
    scored = [each.scored for each in predictions]
    return {
        "models": models,
        "figures": {name: each for name, each in wording.FIGURES.items() if any(name in m.intervals for m in models)},
        "reliability": charts.reliability_plot(scored),
        "coverage": charts.coverage_plot(scored),
        "matrices": charts.confusion_tables(predictions),
        "per_span": _side_by_side([model.evaluation.per_span for model in models]),
        "per_tag": _side_by_side([model.evaluation.per_tag for model in models]),
    }


def _side_by_side(tables: list[dict[str, Scores]]) -> list[tuple[str, int, list[Scores | None]]]:
    """Each label, its count in the corpus, and every model's scores for it, the commonest label first."""
    support = {label: scores.support for table in tables for label, scores in table.items()}
    labels = sorted(support, key=lambda label: (-support[label], label))
    return [(label, support[label], [table.get(label) for table in tables]) for label in labels]
