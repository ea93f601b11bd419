"""`seqbp evaluate`."""

import json
from dataclasses import astuple
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import seqbp
from seqbp.cli import common
from seqbp.cli.common import percent, print_table
from seqbp.corpus.sources import list_files
from seqbp.files import FilePath, check_output

if TYPE_CHECKING:
    from seqbp.evaluation.cross_validation import CrossValidation
    from seqbp.evaluation.metrics import Evaluation
    from seqbp.evaluation.significance import Comparison


@click.command()
@click.argument("corpora", nargs=-1, required=True, metavar="CORPUS...")
@click.option(
    "-m",
    "--model",
    "models",
    multiple=True,
    help="A model file, or en or en-ptb. Give it twice to compare two.  [default: en]",
)
@common.json_option
@click.option("--report", metavar="FILE.html", help="Also write a page with intervals, charts and the worst errors.")
@click.option("--precision", type=common.FRACTION, help="Also find the confidence threshold that reaches this.")
@click.option("--folds", type=click.IntRange(2), help="Cross-validate on the corpus, with the training options below.")
@common.training_options
@common.decode_option
@common.workers_option
@common.reading_options
@common.tagset_option
def evaluate(
    corpora: tuple[str, ...],
    models: tuple[str, ...],
    as_json: bool,
    report: str | None,
    precision: float | None,
    folds: int | None,
    decode: str,
    workers: int,
    **reading: Any,
) -> None:
    """Score a tagger on a tagged CORPUS, compare two, or cross-validate on it."""
    training = common.take_training_options(reading)
    running: dict[str, Any] = {"decode": decode, "workers": workers, "progress": True}
    if (folds and models) or (training and not folds):
        raise click.UsageError("give either a model, or --folds with any training options")
    if len(models) > 2:
        raise click.UsageError(f"give one model, or two to compare, not {len(models)}")
    names = [f"{training.get('kind', 'crf')}, cross-validated"] if folds else list(models or ["en"])
    if report is not None:
        _check_report(report, corpora, [] if folds else names)

    results: list[Any]
    if folds:
        results = [seqbp.cross_validate(seqbp.read_corpus(corpora, **reading), folds, **running, **training)]
    else:
        results = _score(names, corpora, reading, running)
    extras = [_extras(result, precision) for result in results]
    if report is not None:
        from seqbp.evaluation.report import write_report

        write_report(report, *results, names=names, title=f"Evaluation on {', '.join(map(_short_name, corpora))}")
    if len(results) == 2:
        _show_both(names, results, extras, as_json)
    else:
        _show_one(results[0], extras[0], as_json)


def _check_report(report: str, corpora: tuple[str, ...], models: list[str]) -> None:
    from seqbp.tagging.loading import BUNDLED, BUNDLED_FOLDER

    if report == "-":
        raise click.UsageError("--report needs a file name, because the figures go to standard output")
    # Standard input may be redirected from a file.
    inputs: list[FilePath] = ["/dev/stdin" if file == "-" else file for each in corpora for file in list_files(each)]
    check_output(report, inputs + [BUNDLED_FOLDER / f"{name}.seqbp" if name in BUNDLED else name for name in models])


def _short_name(corpus: str) -> str:
    return "standard input" if corpus == "-" else Path(corpus).name or corpus


def _score(
    models: list[str], corpora: tuple[str, ...], reading: dict[str, Any], running: dict[str, Any]
) -> list["Evaluation"]:
    """The corpus is read once, so that two models meet the same gold tags."""
    taggers = list(map(seqbp.load, models))
    corpus = seqbp.read_corpus(corpora, default_column=taggers[0].column, **reading)
    results = []
    for name, tagger in zip(models, taggers):
        try:
            results.append(seqbp.evaluate(tagger, corpus, **running))
        except seqbp.SeqbpError as error:
            if len(models) == 1:
                raise
            raise seqbp.SeqbpError(f"both models are scored on the same tags, and for {name}: {error}") from None
    return results


def _extras(result: "Evaluation | CrossValidation", precision: float | None) -> dict[str, Any]:
    from seqbp.evaluation.cross_validation import CrossValidation
    from seqbp.evaluation.promises import lowest_threshold

    extras: dict[str, Any] = {}
    if isinstance(result, CrossValidation):
        extras["fold_accuracies"] = [fold.accuracy for fold in result.folds]
        result = result.pooled
    if precision:
        extras["threshold"] = lowest_threshold(result.predictions.scored, precision)._asdict()
    return extras


def _show_one(result: "Evaluation | CrossValidation", extras: dict[str, Any], as_json: bool) -> None:
    from seqbp.evaluation.tallies import as_evaluation

    result = as_evaluation(result)
    if as_json:
        click.echo(json.dumps(result.as_dict() | extras, indent=2))
    else:
        _print(result, extras)


def _show_both(names: list[str], results: list["Evaluation"], extras: list[dict[str, Any]], as_json: bool) -> None:
    from seqbp.evaluation.significance import compare

    comparison = compare(*results)
    if as_json:
        models = [{"model": name} | result.as_dict() | more for name, result, more in zip(names, results, extras)]
        click.echo(json.dumps({"models": models, "comparison": comparison.as_dict()}, indent=2))
    else:
        _print_comparison(names, results, extras, comparison)


def _print_comparison(
    names: list[str], results: list["Evaluation"], extras: list[dict[str, Any]], comparison: "Comparison"
) -> None:
    from seqbp.evaluation.wording import FIGURES, evidence, verdict

    rows = []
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
    print_table(_size(results[0]), ["", *map(common.printable, names), "difference", "95% interval"], rows)
    for line in verdict(comparison, names), evidence(comparison, names):
        click.echo(common.printable(line))


def _size(result: "Evaluation") -> str:
    return f"{result.tokens:,} tokens in {result.sentences:,} sentences"


def _print(result: "Evaluation", extras: dict[str, Any]) -> None:
    rows = [
        ("accuracy", percent(result.accuracy)),
        ("  on known words", percent(result.known_accuracy)),
        (f"  on unknown words ({result.unknown_tokens:,})", percent(result.unknown_accuracy)),
        ("sentence accuracy", percent(result.sentence_accuracy)),
        ("log-loss, nats per token", "-" if result.log_loss is None else f"{result.log_loss:.4f}"),
        *[("  leaving out impossible tags", f"{result.impossible_tokens:,}")] * bool(result.impossible_tokens),
        ("calibration error", f"{result.ece:.4f}"),
    ]
    if result.span_f1 is not None:
        spans = {"precision": result.span_precision, "recall": result.span_recall, "F1": result.span_f1}
        rows += [(f"span {name}", percent(value)) for name, value in spans.items()]
    rows += [(f"accuracy on fold {at}", percent(each)) for at, each in enumerate(extras.get("fold_accuracies", ()), 1)]
    if found := extras.get("threshold"):
        rows += [(f"confidence for a precision of {percent(found['precision'])}", f"{found['confidence']:.4f}")]
        rows += [("  tokens that have it", percent(found["coverage"]))]
    print_table(_size(result), ("", ""), rows)

    for name, table in ("span", result.per_span), ("tag", result.per_tag):
        if table:
            scores = [(key, *map(percent, astuple(each)[:3]), f"{each.support:,}") for key, each in table.items()]
            print_table(f"By {name}", (name, "precision", "recall", "F1", "count"), scores)
    if result.confusions:
        print_table("Commonest confusions", ("gold", "predicted", "count"), map(astuple, result.confusions), 2)
