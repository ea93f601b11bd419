"""`seqbp evaluate`."""

import json
from dataclasses import astuple
from typing import TYPE_CHECKING, Any

import click

import seqbp
from seqbp.cli import common
from seqbp.cli.common import percent, print_table

if TYPE_CHECKING:
    from seqbp.evaluation.metrics import Evaluation


@click.command()
@click.argument("corpora", nargs=-1, required=True, metavar="CORPUS...")
@click.option("-m", "--model", help="A model file, or en or en-ptb.  [default: en]")
@common.json_option
@click.option("--precision", type=common.FRACTION, help="Also find the confidence threshold that reaches this.")
@click.option("--folds", type=click.IntRange(2), help="Cross-validate on the corpus, with the training options below.")
@common.training_options
@common.decode_option
@common.workers_option
@common.reading_options
@common.tagset_option
def evaluate(
    corpora: tuple[str, ...],
    model: str | None,
    as_json: bool,
    precision: float | None,
    folds: int | None,
    decode: str,
    workers: int,
    **reading: Any,
) -> None:
    """Score a tagger on a tagged CORPUS, or cross-validate on it."""
    training = common.take_training_options(reading)
    running: dict[str, Any] = {"decode": decode, "workers": workers, "progress": True}
    if (folds and model) or (training and not folds):
        raise click.UsageError("give either a model, or --folds with any training options")
    extras: dict[str, Any] = {}
    if folds:
        validation = seqbp.cross_validate(seqbp.read_corpus(corpora, **reading), folds, **running, **training)
        result, extras["fold_accuracies"] = validation.pooled, [fold.accuracy for fold in validation.folds]
    else:
        tagger = seqbp.load(model or "en")
        result = seqbp.evaluate(tagger, seqbp.read_corpus(corpora, default_column=tagger.column, **reading), **running)
    if precision:
        from seqbp.evaluation.promises import lowest_threshold

        extras["threshold"] = lowest_threshold(result.predictions.scored, precision)._asdict()
    if as_json:
        click.echo(json.dumps(result.as_dict() | extras, indent=2))
    else:
        _print(result, extras)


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
    print_table(f"{result.tokens:,} tokens in {result.sentences:,} sentences", ("", ""), rows)

    for name, table in ("span", result.per_span), ("tag", result.per_tag):
        if table:
            scores = [(key, *map(percent, astuple(each)[:3]), f"{each.support:,}") for key, each in table.items()]
            print_table(f"By {name}", (name, "precision", "recall", "F1", "count"), scores)
    if result.confusions:
        print_table("Commonest confusions", ("gold", "predicted", "count"), map(astuple, result.confusions), 2)
