"""What `seqbp tag` or `seqbp annotate` was asked for."""

import sys
from dataclasses import dataclass

import click

from seqbp.corpus.raw_documents import ROW_FORMATS

COVERAGE = 0.99
INPUTS = ("text", "conllu", "tokens", *ROW_FORMATS)  # the formats that `seqbp annotate` reads


@dataclass
class Request:
    """The command's options, which its --help explains. Those that do not go together are refused."""

    files: tuple[str, ...]
    model: str
    output: str
    to: str | None
    workers: int
    confidence: bool
    text: str | None = None
    lines: bool = False
    text_column: str | None = None
    id_column: str | None = None
    entities: bool = False
    column: str | None = None
    decode: str = "viterbi"
    keep_tags: bool = False
    lexicon: str | None = None
    forbid: tuple[tuple[str, str], ...] = ()
    marginals: bool = False
    least: float | None = None  # of a marginal that is written
    nbest: int | None = None
    spans: float | None = None  # their least probability
    sets: str | None = None
    coverage: float | None = None
    # These two are found later.
    threshold: float | None = None  # of the tag sets
    in_place: bool = False  # the output replaces the input

    def __post_init__(self) -> None:
        if self.text is not None and self.files:
            raise click.UsageError("give either files or --text, not both")
        if self.text is None and not self.files and (sys.stdin is None or sys.stdin.isatty()):
            raise click.UsageError("give a file, --text, or text on standard input")
        if self.least and not self.marginals:
            raise click.UsageError("--min-probability needs --marginals")
        if self.coverage and not self.sets:
            raise click.UsageError("--coverage needs --sets")
        if self.sets or self.nbest or self.spans:
            if self.to not in (None, "jsonl"):
                raise click.UsageError("--nbest, --spans and --sets need --to jsonl")
            self.to = "jsonl"
