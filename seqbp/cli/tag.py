"""`seqbp tag`."""

import codecs
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain, starmap
from typing import Any

import click

import seqbp
from seqbp._support.files import check_writable, is_among, not_replaced, suffix_of, text_output
from seqbp._support.printing import printable
from seqbp.cli import common
from seqbp.cli.tagging.parts import Part, divide
from seqbp.corpus import OUTPUT_FORMATS, Record, read_corpus
from seqbp.corpus.formats.detection import SUFFIXES
from seqbp.corpus.reading import open_files, options_like
from seqbp.corpus.streams.sources import list_files
from seqbp.corpus.writing import format_for_name

_CONTROL = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\r*\n)")
COVERAGE = 0.99


@click.command(cls=common.Command)
@click.argument("files", nargs=-1, metavar="[FILE]...")
@common.model_option
@click.option("--text", help="Tag this raw text.")
@click.option("-o", "--output", default="-", metavar="FILE", help="Write here; it may be the input.")
@click.option("--to", type=click.Choice(OUTPUT_FORMATS), help="The output format.  [default: by -o, or the input's]")
@click.option("--marginals", is_flag=True, help="Give each word's likely tags, with their probabilities.")
@click.option("--min-probability", "least", type=common.FRACTION, help="Leave out lower marginals.")
@click.option("--confidence", is_flag=True, help="Give the probability of each tag that is written.")
@click.option("--nbest", type=click.IntRange(1), metavar="K", help="Give the K best sequences (JSON Lines).")
@click.option(
    "--spans", type=common.FRACTION, metavar="P", help="Give the spans with probability P or more (JSON Lines)."
)
@click.option("--sets", metavar="CORPUS", help="Give tag sets that reach --coverage on this corpus (JSON Lines).")
@click.option("--coverage", type=common.FRACTION, help=f"Of the tag sets.  [default: {COVERAGE}]")
@click.option("--keep-tags", is_flag=True, help="Keep the tags that the input has, and fill in the rest.")
@click.option("--lexicon", metavar="CORPUS", help="Give this file's words only the tags that they have there.")
@click.option("--forbid", nargs=2, multiple=True, metavar="TAG NEXT", help="Never put NEXT straight after TAG.")
@common.decode_option
@common.workers_option
@common.reading_options
def tag(
    files: tuple[str, ...],
    model: str,
    text: str | None,
    output: str,
    sets: str | None,
    coverage: float | None,
    lexicon: str | None,
    forbid: tuple[tuple[str, str], ...],
    workers: int,
    format: str | None,
    encoding: str | None,
    word_column: str | None,
    header: bool | None,
    **wanted: Any,
) -> None:
    """Tag files, or standard input, or --text."""
    if text is not None and files:
        raise click.UsageError("give either files or --text, not both")
    if text is None and not files and (sys.stdin is None or sys.stdin.isatty()):
        raise click.UsageError("give a file, --text, or text on standard input")
    _settle_options(wanted, sets, coverage)
    if output != "-":
        check_writable(output)
        if is_among(output, _files_of(filter(None, [sets, lexicon]))):
            raise not_replaced(output, "it is one of the inputs", is_input=True)

    from seqbp.cli.tagging.overwriting import checked_output
    from seqbp.cli.tagging.rendering import Renderer, Request
    from seqbp.cli.tagging.worker_processes import render_parts
    from seqbp.corpus.english.tokenize import tokenize
    from seqbp.tagging.constraints import lexicon_of
    from seqbp.tagging.tagger import unwrap

    tagger = seqbp.load(model)
    # A lexicon and the corpus for tag sets are read from the tagger's column, or else the one that is written to.
    beside = {"like": tagger, "default_column": wanted["column"], "encoding": encoding}
    if lexicon or forbid:
        entries = lexicon_of(read_corpus(lexicon, on_cut=len, **beside), lexicon) if lexicon else None
        tagger = tagger.constrained(entries, forbid)
    if sets:
        wanted["sets"] = seqbp.tag_sets(tagger, read_corpus(sets, **beside), coverage or COVERAGE).threshold
    in_place = text is None and output != "-" and is_among(output, _files_of(files or "-"))
    if in_place and len(_files_of(files)) > 1:
        raise not_replaced(output, "it is one of several inputs, and would take the text of the others", is_input=True)
    may_write_trees = "jsonl" in (wanted["to"], SUFFIXES.get(suffix_of(output)))
    words_only = not (unwrap(tagger).model.structure.is_tree or wanted["keep_tags"] or may_write_trees or in_place)
    given = {"column": wanted["column"], "word_column": word_column, "header": header}
    options = options_like(tagger, tagging=True, words_only=words_only, **given)
    parts: Iterator[Part]
    if text is None:
        parts = chain.from_iterable(starmap(divide, open_files(files or "-", format, encoding, options)))
    else:
        parts = divide(False, "text", [Record(sentence, "text") for sentence in tokenize(text)])
    first = next(parts, Part("text", [], True))
    if not in_place:
        wanted["to"] = wanted["to"] or format_for_name(output, first.format)
    # A file that is written in its own format keeps its own encoding.
    if wanted["to"] not in (None, first.format if in_place else None):
        encoding = None
    elif first.has_mark and output != "-" and codecs.lookup(encoding or "utf-8").name == "utf-8":
        encoding = "utf-8-sig"
    if in_place and not first.items:
        return
    renderer = Renderer(tagger, Request(**wanted, in_place=in_place))
    with closing(render_parts(renderer, chain([first], parts), workers)) as rendered:
        texts: Iterable[str] = rendered
        if output == "-" and sys.stdout.isatty():  # a token must not drive the terminal
            texts = (_CONTROL.sub(lambda found: printable(found[0]), each) for each in rendered)
        elif output != "-" and not in_place:
            texts = checked_output(
                rendered, output, tagger, wanted["decode"], (first.format, wanted["to"]), options, encoding
            )
        with text_output(output, encoding) as file:
            file.writelines(texts)


def _files_of(sources: Iterable[str]) -> list[str]:
    """Standard input counts, as it may be redirected from a file."""
    return ["/dev/stdin" if file == "-" else file for source in sources for file in list_files(source)]


def _settle_options(wanted: dict[str, Any], sets: str | None, coverage: float | None) -> None:
    if wanted["least"] and not wanted["marginals"]:
        raise click.UsageError("--min-probability needs --marginals")
    if coverage and not sets:
        raise click.UsageError("--coverage needs --sets")
    if sets or wanted["nbest"] or wanted["spans"]:
        if wanted["to"] not in (None, "jsonl"):
            raise click.UsageError("--nbest, --spans and --sets need --to jsonl")
        wanted["to"] = "jsonl"
