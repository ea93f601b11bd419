"""`seqbp annotate`."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

import click

import seqbp
from seqbp._support.files import not_replaced, suffix_of
from seqbp.cli import common
from seqbp.cli.tagging.parts import read_parts
from seqbp.cli.tagging.request import Request
from seqbp.corpus.formats import prose, read_file
from seqbp.corpus.formats.detection import SUFFIXES, is_conllu
from seqbp.corpus.streams.entries import Item
from seqbp.corpus.streams.options import Options
from seqbp.corpus.streams.sources import TextFile

_INPUTS, _OUTPUTS = ("text", "conllu", "tokens"), ("conllu", "tsv", "csv", "jsonl")


@click.command(cls=common.Command)
@click.argument("files", nargs=-1, metavar="[FILE]...")
@click.option("-m", "--model", default="en", show_default=True, help="A pipeline's or a tagger's file, or en.")
@click.option("--text", help="Annotate this text.")
@click.option("-o", "--output", default="-", metavar="FILE", help="Write here.")
@click.option("--to", type=click.Choice(_OUTPUTS), help="The output format.  [default: by -o, or conllu]")
@click.option("--lines", is_flag=True, help="Each line of raw text is a document.")
@click.option("--confidence", is_flag=True, help="Give each value's probability.")
@click.option("--from", "format", type=click.Choice(_INPUTS), help="The input's format.  [default: text, or conllu]")
@click.option("--encoding", metavar="NAME", help="The input's encoding.  [default: UTF-8]")
@common.tokenizer_options
@common.workers_option
def annotate(format: str | None, encoding: str | None, **given: Any) -> None:
    """Fill every column that a pipeline has, in raw text or CoNLL-U: files, folders, standard input or --text."""
    cutting = common.take(given, common.tokenizer_options)
    request = Request(**given)
    request.to = request.to or _format_for(request.output)

    from seqbp.cli.tagging import annotating, overwriting, worker_processes

    if overwriting.is_in_place(request):
        raise not_replaced(request.output, "it is the input", is_input=True)
    options = Options(
        None, format=format, encoding=encoding, tagging=True, default_columns=["upos"], exact_offsets=False
    )
    nlp, options = common.with_tokenizer(seqbp.pipeline(request.model), options, request.output, **cutting)
    annotator = annotating.Annotator(nlp, request)
    parts = read_parts(request, options, partial(_read, request))
    with closing(worker_processes.render_parts(annotator, parts, request.workers)) as texts:
        checked = overwriting.checked_annotation(annotator.with_header(texts), request, nlp)
        common.write_output(checked, request.output, None)


def _format_for(output: str) -> str:
    if (named := SUFFIXES.get(suffix_of(output), "conllu")) not in (*_OUTPUTS, "columns"):
        raise click.UsageError(f"the name {output} suggests {named}; change its suffix, or choose a format with --to")
    return "conllu" if named == "columns" else named


def _read(request: Request, file: TextFile) -> tuple[str, Iterable[Item]]:
    """Only a suffix, or the ten columns of CoNLL-U, make a file anything but text."""
    format = file.options.format or ("conllu" if is_conllu(file) else SUFFIXES.get(file.suffix, "text"))
    if format not in _INPUTS:
        raise seqbp.SeqbpError(
            f"{file.name}: its name suggests {format}, and annotate reads raw text, CoNLL-U or lines of tokens. "
            "If it is raw text, give `format='text'`; to fill one column of a table of words, use `seqbp tag`"
        )
    if request.lines and format != "text":
        raise seqbp.SeqbpError(f"{file.name}: --lines is for raw text, and this is {format}")
    file.options = replace(file.options, format=format)
    return ("text", prose.read_lines(file)) if request.lines else read_file(file)
