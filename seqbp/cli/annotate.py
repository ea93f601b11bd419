"""`seqbp annotate`."""

from collections.abc import Iterator
from contextlib import closing
from itertools import starmap
from typing import Any

import click

import seqbp
from seqbp._support.files import not_replaced
from seqbp.cli import common
from seqbp.cli.tagging.parts import Part, divide
from seqbp.cli.tagging.request import Request
from seqbp.corpus.reading import open_files
from seqbp.corpus.streams.options import Options


@click.command(cls=common.Command)
@click.argument("files", nargs=-1, metavar="[FILE]...")
@click.option("-m", "--model", default="en", show_default=True, help="A pipeline's or a tagger's file, or en.")
@click.option("-o", "--output", default="-", metavar="FILE", help="Write here.")
@click.option("--confidence", is_flag=True, help="Give each value's probability, in MISC.")
@click.option("--encoding", metavar="NAME", help="The input's encoding.  [default: UTF-8]")
@common.workers_option
def annotate(encoding: str | None, **given: Any) -> None:
    """Fill every column that a pipeline has, in CoNLL-U files or standard input. All else is kept."""
    request = Request(**given, to="conllu")

    from seqbp.cli.tagging import annotating, overwriting, worker_processes

    if overwriting.is_in_place(request):
        raise not_replaced(request.output, "it is the input, and would lose its own annotation", is_input=True)
    nlp = seqbp.pipeline(request.model)
    options = Options(None, format="conllu", encoding=encoding, tagging=True, default_columns=["upos"])
    annotator = annotating.Annotator(nlp, request)
    with closing(worker_processes.render_parts(annotator, _read_parts(request, options), request.workers)) as texts:
        common.write_output(overwriting.checked_annotation(texts, request, nlp), request.output, None)


def _read_parts(request: Request, options: Options) -> Iterator[Part]:
    for parts in starmap(divide, open_files(request.files or "-", options)):
        yield from parts
