"""`seqbp tag`."""

import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain
from typing import Any

import click

import seqbp
from seqbp._support import files
from seqbp.cli import common
from seqbp.cli.tagging.parts import Part, read_parts
from seqbp.cli.tagging.request import COVERAGE, Request
from seqbp.corpus.formats.detection import SUFFIXES
from seqbp.corpus.reading import read_corpus
from seqbp.corpus.streams.options import Options
from seqbp.corpus.streams.sources import codec_name
from seqbp.corpus.ud.sources import with_split
from seqbp.corpus.writing import OUTPUT_FORMATS, format_for_name

# Advice that would not work for --lexicon and --sets: these options are for the text that is tagged.
_ADVICE = re.compile(r";[^;]*`(?:column|word_column|header|format)=[^.]*")


@click.command(cls=common.Command)
@click.argument("files", nargs=-1, metavar="[FILE]...")
@common.model_option
@click.option("--text", help="Tag this text. It is raw, unless --from says otherwise.")
@click.option("-o", "--output", default="-", metavar="FILE", help="Write here; it may be the input.")
@click.option("--to", type=click.Choice(OUTPUT_FORMATS), help="The output format.  [default: by -o, or the input's]")
@click.option("--marginals", is_flag=True, help="Give each word's likely tags, with their probabilities.")
@click.option("--min-probability", "least", type=common.FRACTION, help="Leave out lower marginals.")
@click.option("--confidence", is_flag=True, help="Give the probability of each tag that is written.")
@click.option("--nbest", type=click.IntRange(1), metavar="K", help="Give the K best sequences (JSON Lines).")
@click.option("--spans", type=common.FRACTION, metavar="P", help="Give spans of probability P or more (JSON Lines).")
@click.option("--sets", metavar="CORPUS", help="Give tag sets that reach --coverage on this corpus (JSON Lines).")
@click.option("--coverage", type=common.FRACTION, help=f"Of the tag sets.  [default: {COVERAGE}]")
@click.option("--keep-tags", is_flag=True, help="Keep the tags that the input has, and fill in the rest.")
@click.option("--lexicon", metavar="CORPUS", help="Give this file's words only the tags that they have there.")
@click.option("--forbid", nargs=2, multiple=True, metavar="TAG NEXT", help="Never put NEXT straight after TAG.")
@common.decode_option
@common.workers_option
@common.reading_options
@common.tokenizer_options
def tag(**given: Any) -> None:
    """Tag files, or standard input, or --text."""
    reading, cutting = common.take(given, common.reading_options), common.take(given, common.tokenizer_options)
    options, request = Options(tagging=True, **reading), Request(column=reading.get("column"), **given)

    from seqbp.cli.tagging import overwriting, rendering, worker_processes

    request.in_place = overwriting.is_in_place(request)
    tagger, options = common.with_tokenizer(_load_tagger(request, options), options, request.output, **cutting)
    options = replace(options.like(tagger), words_only=_needs_only_words(request, tagger))
    parts = _read_parts(request, options)
    first = next(parts, Part("text", [], True))
    if request.in_place and not first.items:
        return
    if not request.in_place:
        request.to = request.to or format_for_name(request.output, first.format)
    options = replace(options, encoding=_output_encoding(request, options, first))
    renderer = rendering.Renderer(tagger, request)
    with closing(worker_processes.render_parts(renderer, chain([first], parts), request.workers)) as texts:
        checked = overwriting.checked_output(texts, request, tagger, first.format, options)
        common.write_output(checked, request.output, options.encoding)


def _load_tagger(request: Request, options: Options) -> "seqbp.Tagger":
    """The model, with its constraints. The request gets the threshold of its tag sets."""
    from seqbp.tagging.constraints import lexicon_of

    def read(name: str, **more: Any) -> seqbp.Corpus:
        """From the tagger's column, or else the one that is written to."""
        try:
            return read_corpus(name, like=tagger, default_column=options.column, encoding=options.encoding, **more)
        except seqbp.SeqbpError as error:
            raise seqbp.SeqbpError(_ADVICE.sub("; make it a table headed `word` and `tag`", str(error), 1)) from None

    tagger, lexicon, forbid = common.load_tagger(request.model, request.column), request.lexicon, request.forbid
    if lexicon or forbid:
        entries = lexicon_of(read(lexicon, on_cut=len), lexicon) if lexicon else None
        tagger = tagger.constrained(entries, forbid)
    if request.sets:
        held_out = read(with_split(request.sets, "dev"))
        request.threshold = seqbp.tag_sets(tagger, held_out, request.coverage or COVERAGE).threshold
    return tagger


def _needs_only_words(request: Request, tagger: "seqbp.Tagger") -> bool:
    """Whether the reader may save the time of finding the trees and the old tags."""
    from seqbp.tagging.tagger import unwrap

    may_write_trees = "jsonl" in (request.to, SUFFIXES.get(files.suffix_of(request.output)))
    return not (unwrap(tagger).model.structure.is_tree or request.keep_tags or may_write_trees or request.in_place)


def _read_parts(request: Request, options: Options) -> Iterator[Part]:
    if request.text is not None:
        options = replace(options, format=options.format or "text")
    return read_parts(request, options)


def _output_encoding(request: Request, options: Options, first: Part) -> str | None:
    """A file that is written in its own format keeps its own encoding, and its byte-order mark."""
    if request.to not in (None, first.format if request.in_place else None):
        return None
    keeps_mark = first.has_mark and request.output != "-" and codec_name(options.encoding) == "utf-8"
    return "utf-8-sig" if keeps_mark else options.encoding
