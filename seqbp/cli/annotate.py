"""`seqbp annotate`."""

import os
from pathlib import Path
from typing import Any

import click

import seqbp
from seqbp._support.files import not_replaced, suffix_of
from seqbp.cli import common
from seqbp.cli.tagging.request import INPUTS, Request
from seqbp.corpus.formats.detection import SUFFIXES
from seqbp.corpus.raw_documents import row_format
from seqbp.corpus.streams.options import Options

_OUTPUTS = ("conllu", "tsv", "csv", "jsonl")


@click.command(cls=common.Command)
@click.argument("files", nargs=-1, metavar="[FILE]...")
@click.option("-m", "--model", default="en", show_default=True, help="A pipeline's or a tagger's file, or en.")
@click.option("--add", multiple=True, metavar="[NAME=]MODEL", help="A further tagger, such as one of entities.")
@click.option("--text", help="Annotate this text.")
@click.option("-o", "--output", default="-", metavar="FILE|FOLDER/", help="Write here; to a folder, a file for each.")
@click.option("--to", type=click.Choice(_OUTPUTS), help="The output format.  [default: by -o, or conllu]")
@click.option("--confidence", is_flag=True, help="Give each value's probability.")
@click.option("--entities", is_flag=True, help="Write a row for each entity, not for each word.")
@common.document_options
@click.option("--from", "format", type=click.Choice(INPUTS), help="The input's format.  [default: by its suffix]")
@click.option("--encoding", metavar="NAME", help="The input's encoding.  [default: UTF-8]")
@common.tokenizer_options
@common.workers_option
@click.option(
    "--scheduler", metavar="ADDRESS", help="A Dask scheduler, whose workers annotate the files into a folder."
)
def annotate(
    format: str | None, encoding: str | None, add: tuple[str, ...], scheduler: str | None, **given: Any
) -> None:
    """Fill every column that a pipeline has, in documents or CoNLL-U: files, folders, standard input or --text."""
    cutting = common.take(given, common.tokenizer_options)
    request = Request(**given)
    is_folder = request.output.endswith(("/", os.sep)) or Path(request.output).is_dir()
    if scheduler and not is_folder:
        raise click.UsageError("with --scheduler each file gets its own output, so give -o a folder, such as out/")
    request.to = request.to or _format_for("-" if is_folder else request.output, request.entities)
    if request.entities and request.to == "conllu":
        raise click.UsageError("--entities writes a table; choose tsv, csv or jsonl with --to")

    from seqbp.cli.tagging import annotating, documents, folders, overwriting

    if not is_folder and overwriting.is_in_place(request):
        raise not_replaced(request.output, "it is the input", is_input=True)
    options = Options(
        None, format=format, encoding=encoding, tagging=True, default_columns=["upos"], exact_offsets=False
    )
    nlp, options = common.with_tokenizer(_load(request, add), options, request.output, **cutting)
    bad = common.BadDocuments()
    if is_folder:
        folders.annotate_files(nlp, request, options, scheduler, bad.report)
    else:
        annotating.write_annotation(nlp, request, documents.Input(request, options, bad.report).parts())
    bad.check()


def _load(request: Request, added: tuple[str, ...]) -> "seqbp.Pipeline":
    from seqbp.tagging.pipeline import check_spans, column_for

    nlp = seqbp.pipeline(request.model)
    for name, path in map(common.named_file, added):
        tagger = seqbp.load(path)
        nlp = nlp.adding(name or column_for(tagger), tagger)
    if request.entities:
        check_spans(nlp)
    return nlp


def _format_for(output: str, of_entities: bool) -> str:
    default = "tsv" if of_entities else "conllu"
    named = row_format(output) or SUFFIXES.get(suffix_of(output), default)
    if named not in (*_OUTPUTS, "columns"):
        raise click.UsageError(f"the name {output} suggests {named}; change its suffix, or choose a format with --to")
    return default if named == "columns" else named
