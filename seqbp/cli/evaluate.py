"""`seqbp evaluate`."""

from pathlib import Path
from typing import Any

import click

import seqbp
from seqbp._support.files import REPORT, check_output
from seqbp.cli import common
from seqbp.corpus.streams.columns import plain_name
from seqbp.corpus.treebank import ANY_TREEBANK, COLUMNS, cells_of
from seqbp.corpus.ud.sources import is_ud_source, with_split


@click.command(cls=common.Command)
@click.argument("corpora", nargs=-1, required=True, metavar="CORPUS...")
@click.option("-m", "--model", "models", multiple=True, help="A model, or two to compare.  [default: en]")
@click.option("--pipeline", is_flag=True, help="Open a tagger, or en, as a pipeline: score it from raw text too.")
@common.json_option
@click.option("--report", metavar="FILE.html", help="Also write a page with intervals, charts and the worst errors.")
@click.option("--precision", type=common.FRACTION, help="Also find the confidence threshold that reaches this.")
@click.option("--folds", type=click.IntRange(2), help="Cross-validate on the corpus, with the training options below.")
@common.training_options
@common.decode_option
@common.workers_option
@common.corpus_options
def evaluate(
    corpora: tuple[str, ...], models: tuple[str, ...], report: str | None, folds: int | None, **options: Any
) -> None:
    """Score a tagger or a pipeline on a tagged CORPUS, compare two, or cross-validate on it."""
    training, reading = common.take(options, common.training_options), common.take(options, common.corpus_options)
    running = {"decode": options["decode"], "workers": options["workers"], "progress": True}
    needs_tagger = reading.get("column") or reading.get("tagset") or options["precision"]
    needs_tagger = needs_tagger or options["decode"] != "viterbi"
    if options["pipeline"] and (folds or needs_tagger):
        raise click.UsageError("--folds, --column, --tagset, --precision and --decode are for taggers, not --pipeline")
    if (folds and models) or (training and not folds):
        raise click.UsageError("give either a model, or --folds with any training options")
    if len(models) > 2:
        raise click.UsageError(f"give one model, or two to compare, not {len(models)}")
    names = [f"{training.get('kind', 'crf')}, cross-validated"] if folds else list(models or ["en"])
    if report == "-":
        raise click.UsageError("--report needs a file name, because the figures go to standard output")
    if report is not None:
        check_output(report, REPORT)

    from seqbp.cli.scores import extras_of, show
    from seqbp.tagging.loading import open_model

    taggers: list[Any] = [] if folds else list(map(seqbp.pipeline if options["pipeline"] else open_model, names))
    are_pipelines = not folds and all(isinstance(each, seqbp.Pipeline) for each in taggers)
    is_whole = are_pipelines and (not needs_tagger or reading.get("column") == "lemma")
    taggers = taggers if is_whole else _taggers_of(taggers, reading.get("column"))
    corpora = corpora if folds else with_split(corpora, "test")
    corpus = seqbp.read_corpus(corpora, like=ANY_TREEBANK if is_whole else (*taggers, None)[0], **reading)
    if is_whole and plain_name(corpus.column) not in COLUMNS and not cells_of(corpus):  # tags under another name
        taggers = _taggers_of(taggers, None)
    results: list[Any] = [seqbp.cross_validate(corpus, folds, **running, **training)] if folds else []
    for name, tagger in zip(names, taggers):
        try:
            results.append(seqbp.evaluate(tagger, corpus, **running))
        except seqbp.SeqbpError as error:
            which = f"both models are scored on the same tags, and for {name}: " if len(names) == 2 else ""
            raise seqbp.SeqbpError(f"{which}{error}") from None
    extras, as_json = [extras_of(result, options["precision"]) for result in results], options["as_json"]
    if report is not None:
        short = [each if is_ud_source(each) else Path(each).name or each for each in corpora]
        files = ", ".join("standard input" if each == "-" else each for each in short)
        seqbp.write_report(report, *results, names=names, title=f"Evaluation on {files}")
    click.echo(common.describe(corpus) + "\n" * (not as_json), err=as_json)
    show(names, results, extras, as_json)


def _taggers_of(models: list[Any], column: str | None) -> list[Any]:
    """Of a pipeline, the tagger for the column that is asked for, or else for that of its rival."""
    column = column or next((each.column for each in models if isinstance(each, seqbp.Tagger)), None)
    return [common.tagger_of(each, column) for each in models]
