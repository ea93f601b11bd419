"""`seqbp evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import seqbp
from seqbp._support.files import REPORT, check_output
from seqbp.cli import common

if TYPE_CHECKING:
    from seqbp.evaluation.metrics import Evaluation


@click.command(cls=common.Command)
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
@common.corpus_options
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
    if report == "-":
        raise click.UsageError("--report needs a file name, because the figures go to standard output")
    if report is not None:
        check_output(report, REPORT)

    from seqbp.cli import scores

    results: list[Any]
    taggers = [] if folds else list(map(seqbp.load, names))
    corpus = seqbp.read_corpus(corpora, like=taggers[0] if taggers else None, **reading)
    results = (
        [seqbp.cross_validate(corpus, folds, **running, **training)]
        if folds
        else _score(names, taggers, corpus, running)
    )
    extras = [scores.extras_of(result, precision) for result in results]
    if report is not None:
        from seqbp.evaluation.report import write_report

        write_report(report, *results, names=names, title=f"Evaluation on {', '.join(map(_short_name, corpora))}")
    click.echo(common.describe(corpus) + "\n" * (not as_json), err=as_json)
    if len(results) == 2:
        scores.show_both(names, results, extras, as_json)
    else:
        scores.show_one(results[0], extras[0], as_json)


def _short_name(corpus: str) -> str:
    return "standard input" if corpus == "-" else Path(corpus).name or corpus


def _score(
    models: list[str], taggers: list["seqbp.Tagger"], corpus: "seqbp.Corpus", running: dict[str, Any]
) -> list["Evaluation"]:
    """The corpus is read once, so that two models meet the same gold tags."""
    results = []
    for name, tagger in zip(models, taggers):
        try:
            results.append(seqbp.evaluate(tagger, corpus, **running))
        except seqbp.SeqbpError as error:
            if len(models) == 1:
                raise
            raise seqbp.SeqbpError(f"both models are scored on the same tags, and for {name}: {error}") from None
    return results
