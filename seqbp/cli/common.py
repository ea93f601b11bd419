"""Options and output that several commands share."""

import logging
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial, reduce
from pathlib import Path
from typing import Any, TypeVar

import click

import seqbp
from seqbp._support.files import is_among, not_replaced, text_output
from seqbp._support.printing import printable
from seqbp.corpus import INPUT_FORMATS, Corpus
from seqbp.corpus.spans import SCHEMES
from seqbp.corpus.streams.options import Options
from seqbp.corpus.streams.sources import open_text

Model = TypeVar("Model", "seqbp.Tagger", "seqbp.Pipeline")
FRACTION = click.FloatRange(0, 1, min_open=True)
_ARGUMENT = re.compile(r"`([a-z_]+)=([\w'-]*)`")
_CONTROL = re.compile(r"[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\r*\n)")


class Command(click.Command):
    """A command that refuses what click lets pass: an option given twice, and standard input named twice."""

    def parse_args(self, context: click.Context, arguments: list[str]) -> list[str]:
        values, _, given = self.make_parser(context).parse_args(list(arguments))
        for option, count in Counter(given).items():
            if count > 1 and not option.multiple:
                raise click.UsageError(f"{option.opts[-1]} is given {count} times, and takes one value")
        read = [
            values.get(name) for name in ("corpora", "files", "dev", "raw", "sets", "lexicon", "keep_whole", "labelled")
        ]
        names = [name for each in read for name in (each if isinstance(each, list | tuple) else [each])]
        has_input = any(isinstance(values.get(name), str | tuple) for name in ("corpora", "files", "text"))
        if names.count("-") + (not has_input) > 1:
            raise click.UsageError("standard input can be read only once; give a file for the others")
        return super().parse_args(context, arguments)


def _together(*options: Callable[..., Any]) -> Callable[..., Any]:
    return lambda command: reduce(lambda wrapped, option: option(wrapped), reversed(options), command)


def _split(context: click.Context, option: click.Parameter, names: str | None) -> list[str] | None:
    return None if names is None else [name.strip() for name in names.split(",")]


def named_file(given: str) -> tuple[str | None, str]:
    """The two parts of NAME=FILE, where the name may be left out."""
    name, _, path = given.partition("=")
    return (None, given) if not path or Path(given).exists() else (name, path)


def _by_name(context: click.Context, option: click.Parameter, files: tuple[str, ...]) -> dict[str, str] | None:
    named = {name or Path(path).stem: path for name, path in map(named_file, files)}
    if len(named) < len(files):
        raise click.BadParameter("two have the same name; give each its own, as in NAME=FILE")
    return named or None


# These reach a command as keyword arguments of `read_corpus` and `open_input`.
reading_options = _together(
    click.option("--column", metavar="NAME|N", help="The tag column, such as upos, xpos or 3."),
    click.option("--from", "format", type=click.Choice(INPUT_FORMATS), help="The input's format, if it is misjudged."),
    click.option("--encoding", metavar="NAME", help="The input's encoding.  [default: UTF-8]"),
    click.option("--word-column", metavar="NAME|N", help="The column of the words in a table."),
    click.option("--header/--no-header", default=None, help="Whether a table's first row holds names."),
)
corpus_options = _together(
    reading_options,
    click.option("--tagset", type=click.Choice(["universal"]), help="Map the tags to nltk's universal 12."),
    click.option("--source-tagset", metavar="NAME", help="nltk's map for --tagset, such as de-negra."),
    click.option("--labels", metavar="NAME,...", callback=_split, help="The names of integer tags, from 0."),
    click.option("--traces/--no-traces", default=None, help="Whether to keep the -NONE- leaves of Penn trees."),
)
tokenizer_options = _together(
    click.option("--tokenizer", metavar="MODEL", help="Cut raw text with this model's tokeniser."),
    click.option("--keep-whole", metavar="FILE", help="Words, one on each line, that raw text keeps whole."),
    click.option("--multiwords/--no-multiwords", default=None, help="Whether to split tokens such as don't."),
)
document_options = _together(
    click.option("--lines", is_flag=True, help="Each line of raw text is a document."),
    click.option("--text-column", metavar="NAME|N", help="The column of the texts in a table.  [default: text]"),
    click.option("--id-column", metavar="NAME|N", help="The column of their ids.  [default: FILE:ROW]"),
)
model_option = click.option("-m", "--model", default="en", show_default=True, help="A model file, or en or en-ptb.")
decode_option = click.option(
    "--decode",
    type=click.Choice(["viterbi", "marginal"]),
    default="viterbi",
    help="Aim at the likeliest sequence, or at the most right tags.  [default: viterbi]",
)
top_option = click.option("--top", type=click.IntRange(0), default=50, show_default=True, help="How many; 0 is all.")
workers_option = click.option("--workers", type=int, default=1, show_default=True, help="Cores to use; -1 is all.")
json_option = click.option("--json", "as_json", is_flag=True, help="Write JSON.")
training_options = _together(
    click.option("--kind", type=click.Choice(["crf", "hmm", "tree", "hmt"]), help="The model.  [default: crf]"),
    click.option("--order", type=click.IntRange(1, 2), help="Of an HMM.  [default: 2]"),
    click.option("--input", "inputs", multiple=True, metavar="NAME|N", help="A column to read besides the words."),
    click.option(
        "--gazetteer",
        "gazetteers",
        multiple=True,
        metavar="[NAME=]FILE",
        callback=_by_name,
        help="Phrases, one a line.",
    ),
    click.option("--vectors", metavar="FILE", help="Word vectors, as a word2vec or GloVe text file."),
    click.option("--spans", type=click.Choice(["auto", "none", *SCHEMES]), help="The span scheme."),
    click.option("--relations/--no-relations", default=None, help="Whether a tree tagger reads relations."),
    click.option("--epochs", type=click.IntRange(1), help="Passes of a CRF over the corpus."),
    click.option("--seed", type=click.IntRange(0), help="The random seed.  [default: 0]"),
)


def take(options: dict[str, Any], group: Callable[..., Any]) -> dict[str, Any]:
    """Remove a `group`, such as `training_options`, from a command's options, and return those that were given."""
    taken = {str(option.name): options.pop(str(option.name)) for option in group(click.Command("")).params}
    return {name: value for name, value in taken.items() if value not in (None, ())}


def load_tagger(model: str, column: str | None) -> "seqbp.Tagger":
    from seqbp.tagging.loading import open_model

    return tagger_of(open_model(model), column)


def tagger_of(found: "seqbp.Tagger | seqbp.Pipeline", column: str | None) -> "seqbp.Tagger":
    """Of a pipeline, the tagger for this column, and by default the first."""
    if isinstance(found, seqbp.Tagger):
        return found
    if column == "lemma" or not found.taggers:
        raise seqbp.SeqbpError("lemmas do not come from a tagger; use `seqbp annotate`")
    if str(column) in found.taggers:
        return found.taggers[str(column)]
    if str(column).lower() in {"upos", "xpos", "feats"} - set(found.columns):
        raise seqbp.SeqbpError(f"this pipeline has no {column}; it fills {', '.join(found.columns)}")
    return found.taggers.get(str(column).lower()) or next(iter(found.taggers.values()))


def with_tokenizer(
    model: Model,
    options: Options,
    output: str = "-",
    tokenizer: str | None = None,
    keep_whole: str | None = None,
    multiwords: bool = True,
) -> tuple[Model, Options]:
    """The model with the tokeniser that `tokenizer_options` ask for, and the options that read raw text with it."""
    if tokenizer or keep_whole:
        chosen = seqbp.tokenizer(tokenizer or model)
        if keep_whole:
            if output != "-" and is_among(output, [keep_whole]):
                raise not_replaced(output, "it is one of the inputs", is_input=True)
            with open_text(keep_whole, Options(encoding=options.encoding)) as file:
                lines = "".join(chunk.text for chunk in file.chunks()).split("\n")
            chosen = chosen.keeping(filter(None, map(str.strip, lines)))
        model = replace(model, _tokenizer=chosen)
    return model, replace(options, tokenizer=partial(seqbp.tokenizer, model), multiwords=multiwords)


class BadDocuments:
    """Each is reported as it is met. The command does the rest, and then fails."""

    count = 0

    def report(self, error: Exception) -> None:
        self.count += 1
        note(f"seqbp: left out: {error}")

    def check(self) -> None:
        if self.count:
            raise seqbp.SeqbpError(f"the output lacks what is reported above ({self.count:,} in all), and has the rest")


def write_output(texts: Iterable[str], path: str, encoding: str | None) -> None:
    if path == "-" and sys.stdout.isatty():  # a token must not drive the terminal
        texts = (_CONTROL.sub(lambda found: printable(found[0]), text) for text in texts)
    with text_output(path, encoding) as file:
        file.writelines(texts)


def describe(corpus: Corpus) -> str:
    """What was read, so that a wrong column shows at a glance."""
    lines = [f"Read {corpus.summary()}.", f"It starts: {corpus.preview()}"]
    if corpus.format != "nltk":  # nltk does not say what it skips
        lines.append(f"Lines skipped as comments, ranges, empty nodes, titles or markup: {corpus.skipped:,}.")
    return "\n".join(map(printable, lines))


def note(message: str) -> None:
    """Write a line to stderr. Where the library names an argument, as in `column=`, a command names its option."""
    click.echo(printable(_ARGUMENT.sub(_as_option, message)), err=True)


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(f"seqbp: {record.getMessage().removeprefix('seqbp: ')}")


@contextmanager
def showing_notices() -> Iterator[None]:
    """While a command runs, what the library logs, such as a treebank's licence, goes to stderr."""
    log, handler = logging.getLogger("seqbp"), _Notices()
    level = log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.setLevel(level)
        log.removeHandler(handler)


def _as_option(argument: re.Match[str]) -> str:
    name, value = argument[1].replace("_", "-").replace("format", "from"), argument[2].strip("'")
    return {"True": f"--{name}", "False": f"--no-{name}"}.get(value) or f"--{name} {value}".strip()


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]], text_columns: int = 1) -> None:
    """The first `text_columns` are set to the left and the others, numbers, to the right."""
    from rich import box
    from rich.console import Console
    from rich.table import Table

    rule = box.SIMPLE_HEAD if any(header) else None
    table = Table(box=rule, show_header=any(header), show_edge=False, pad_edge=False)
    for place, name in enumerate(header):
        table.add_column(name, justify="left" if place < text_columns else "right", overflow="fold")
    for row in rows:
        table.add_row(*map(printable, row))
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 10_000  # a row stays on one line for the next program
    console.print(printable(title), style="bold")
    console.print(table)
    console.print()
