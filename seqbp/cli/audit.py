"""`seqbp audit`."""

import json
from dataclasses import asdict
from typing import Any

import click

import seqbp
from seqbp.cli import common


@click.command(cls=common.Command)
@click.argument("corpora", nargs=-1, required=True, metavar="CORPUS...")
@common.top_option
@click.option("--folds", type=click.IntRange(2), default=5, show_default=True)
@common.json_option
@common.training_options
@common.workers_option
@common.corpus_options
def audit(corpora: tuple[str, ...], top: int, folds: int, as_json: bool, workers: int, **reading: Any) -> None:
    """List the likely annotation errors of a CORPUS, the likeliest first."""
    training = common.take(reading, common.training_options)
    suspects = seqbp.audit(seqbp.read_corpus(corpora, **reading), folds, workers=workers, progress=True, **training)
    shown = suspects[: top or None]
    if as_json:
        click.echo(json.dumps(list(map(asdict, shown)), indent=2))
        return
    rows = []
    for each in shown:
        place = f"{each.file}:{each.line}" if each.line else f"{each.file}, sentence {each.sentence + 1}"
        context = f"{each.before} [{each.word}] {each.after}".strip()
        rows.append((place, context, f"{each.tag} {each.probability:.2g}", f"{each.suggestion} {each.confidence:.3f}"))
    title = f"{len(shown):,} of {len(suspects):,} disputed tags"
    common.print_table(title, ("place", "context", "tagged", "suggested"), rows, 4)
