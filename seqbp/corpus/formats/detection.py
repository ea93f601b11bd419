"""Telling a file's format from its suffix, or else from a signature in its first lines."""

import re
from collections.abc import Sequence

from seqbp.corpus.formats.inline import PENN_DECORATION, SEPARATORS, split_tokens
from seqbp.corpus.formats.table.dialect import Dialect
from seqbp.corpus.formats.table.header import is_comment, names_columns, sample_lines
from seqbp.corpus.streams.columns import OTHER_NAMES, TAG_NAMES, WORD_NAMES, is_number, plain_name
from seqbp.corpus.streams.options import Options
from seqbp.corpus.streams.sources import TextFile
from seqbp.corpus.tagsets import are_known_tags
from seqbp.errors import SeqbpError

SUFFIXES = {
    ".conllu": "conllu", ".conllup": "conllu", ".csv": "csv", ".tsv": "tsv", ".tab": "tsv",
    ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl", ".mrg": "penn", ".ptb": "penn",
    ".conll": "columns", ".iob": "columns", ".iob2": "columns", ".bio": "columns", ".bmes": "columns",
    ".tt": "columns", ".dp": "columns", ".slash": "slash", ".tok": "tokens",
}  # fmt: skip

# Ten fields, of which the first is 1 and the seventh a head.
_CONLLU_ROW = re.compile(r"1\t(?:[^\t]*\t){5}(?:\d+|_)(?:\t[^\t]*){3}")
_PENN_START = re.compile(
    r"\s*(?:(?:\*x\*|#).*\n\s*)*"  # a banner or comments
    r"(?:\(\s*(?:[^\s()]+\s*)?)+\((?P<tag>[^\s()]+) +[^\s()]+ *\)\s*[()]",  # open brackets, down to the first leaf
    re.ASCII,
)


def detect_format(file: TextFile, options: Options) -> str:
    """Without a signature, text to be tagged is raw text, and a corpus is a table."""
    named = SUFFIXES.get(file.suffix)
    lines = [line for _, line in sample_lines(file.head) if not is_comment(line)]
    is_conllu = file.head.startswith("# global.columns") or any(map(_CONLLU_ROW.fullmatch, lines[:3]))
    if is_conllu and named in (None, "columns", "tsv"):
        return "conllu"
    if named:
        return named
    if re.match(r'\s*\[?\s*\{\s*"[^"\n]*"\s*:', file.head):
        return "jsonl"
    for separator, format in (",", "csv"), (";", "csv"), ("\t", "columns"), (" ", "columns"):
        rows = Dialect(separator).sample(lines)
        if len(rows) > 1 and len(set(map(len, rows))) == 1 and names_columns(rows[0]) and _lacks_prose(rows[0]):
            return format
    rows = list(map(split_tokens, lines))
    if inline := _inline_format(file, rows, options):
        return inline
    if _PENN_START.match(file.head[:2000]):
        return "penn"
    return "text" if options.tagging and not _is_table(lines, rows, options) else "columns"


def _lacks_prose(header: Sequence[str]) -> bool:
    """A line of prose may mention a word and a tag, but it has other words too."""
    return 2 * sum(plain_name(cell) in WORD_NAMES + TAG_NAMES + OTHER_NAMES for cell in header) > len(header)


def _inline_format(file: TextFile, rows: Sequence[Sequence[str]], options: Options) -> str | None:
    """Nearly every token has the separator. In text to be tagged, known tags must also follow it."""
    tokens = [token for row in rows for token in row if not PENN_DECORATION.fullmatch(token)]
    fitting = []
    for format, mark in SEPARATORS.items():
        tags = [token.rpartition(mark)[2] for token in tokens if mark in token[1:-1]]
        spellings = tags, list(map(str.upper, tags))  # Brown's tags are in lower case
        are_known = len(set(tags)) > 1 and any(are_known_tags(each, options.known_tags) for each in spellings)
        is_tagged = are_known or not options.tagging
        fitting += [format] * (is_tagged and len(tags) > 0.6 * len(tokens))
    if len(fitting) > 1:
        raise SeqbpError(f"{file.name}: this could be read as {' or as '.join(fitting)}; choose with `format=`")
    return fitting[0] if fitting else None


def _is_table(lines: Sequence[str], rows: Sequence[Sequence[str]], options: Options) -> bool:
    """The caller speaks of its columns, or tabs alone divide every line, or one column holds known tags."""
    if options.word_column is not None or options.header is not None or is_number(options.column):
        return True
    if len(lines) > 1 and all("\t" in line.strip() and " " not in line for line in lines):
        return True
    columns = list(zip(*(line.split("\t") if "\t" in line else row for line, row in zip(lines, rows))))
    is_regular = len(set(map(len, rows))) == 1 or all("\t" in line for line in lines)
    return is_regular and any(are_known_tags(list(map(str.strip, column)), options.known_tags, 2) for column in columns)
