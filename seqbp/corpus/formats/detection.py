"""Telling a file's format from its suffix, or else from a signature in its first lines."""

import json
import re
from contextlib import suppress

from seqbp.corpus.formats.inline import PENN_DECORATION, SEPARATORS, split_tokens
from seqbp.corpus.formats.table.dialect import Dialect
from seqbp.corpus.formats.table.header import names_columns, sample_lines
from seqbp.corpus.streams.columns import KNOWN_NAMES, WORD_NAMES, find_column, is_number, plain_name
from seqbp.corpus.streams.sources import TextFile
from seqbp.corpus.tagsets import are_known_tags
from seqbp.errors import SeqbpError

SUFFIXES = {
    ".conllu": "conllu", ".conllup": "conllu", ".csv": "csv", ".tsv": "tsv", ".tab": "tsv",
    ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl", ".mrg": "penn", ".ptb": "penn",
    ".conll": "columns", ".iob": "columns", ".iob2": "columns", ".bio": "columns", ".bmes": "columns",
    ".tt": "columns", ".dp": "columns", ".slash": "slash", ".tok": "tokens",
}  # fmt: skip

_CONLLU_ROW = re.compile(r"1\t(?:[^\t]*\t){5}(?:\d+|_)(?:\t[^\t]*){3}")  # ten fields: the id 1, and a head
_JSON_START = re.compile(r'\s*\[?\s*\{\s*"[^"\n]*"\s*:')
_LIST_OF_WORDS = re.compile(rf'"(?:{"|".join(WORD_NAMES)})"\s*:\s*\[\s*"')
# A banner or comments, and then open brackets down to the first leaf.
_PENN_START = re.compile(r"(?a)\s*(?:(?:\*x\*|#).*\n\s*)*(?:\(\s*(?:[^\s()]+\s*)?)+\([^\s()]+ +[^\s()]+ *\)\s*[()]")


def detect_format(file: TextFile) -> str:
    """Without a signature, text to be tagged is raw text, and a corpus is a table."""
    named, lines = SUFFIXES.get(file.suffix), list(sample_lines(file.head).values())
    if is_conllu(file) and named in (None, "columns", "tsv"):
        return "conllu"
    if named == "jsonl" or (not named and _JSON_START.match(file.head)):
        return "spans" if _has_whole_texts(file) else "jsonl"
    if named:
        return named
    for separator, format in (",", "csv"), (";", "csv"), ("\t", "columns"), (" ", "columns"):
        if _has_header(lines, Dialect(separator)):
            return format
    if fitting := [format for format, separator in SEPARATORS.items() if _is_inline(file, lines, separator)]:
        if len(fitting) > 1:
            raise SeqbpError(f"{file.name}: this could be read as {' or as '.join(fitting)}; choose with `format=`")
        return fitting[0]
    if _PENN_START.match(file.head[:2000]):
        return "penn"
    return "text" if file.options.tagging and not _is_table(file, lines) else "columns"


def is_conllu(file: TextFile) -> bool:
    lines = list(sample_lines(file.head).values())
    return file.head.startswith("# global.columns") or any(map(_CONLLU_ROW.fullmatch, lines[:3]))


def _has_whole_texts(file: TextFile) -> bool:
    """A JSON array; or a first object with a text, and no list of words."""
    with suppress(ValueError, RecursionError):
        first = file.head.lstrip()[:1] == "[" or json.loads(file.head.lstrip().partition("\n")[0])
        if isinstance(first, dict):
            lists = [key for key, own in first.items() if type(own) is list and set(map(type, own)) <= {str}]
            has_words = find_column(lists, file.options.word_column, file.options.default_word_column, *WORD_NAMES)
            return has_words is None and isinstance(first.get("text", first.get("data")), str | dict)
        return first is True
    is_cut = not file.is_short and "\n" not in file.head  # the first object is too long to be seen whole
    return is_cut and '"text"' in file.head and not _LIST_OF_WORDS.search(file.head)


def _has_header(lines: list[str], dialect: Dialect) -> bool:
    """A line of prose may mention a word and a tag, but it has other words too, and the next lines do not fit it."""
    first = dialect.sample(lines[0]) if len(lines) > 1 else []
    are_names = names_columns(first) and 2 * sum(plain_name(cell) in KNOWN_NAMES for cell in first) > len(first)
    return are_names and all(len(dialect.sample(line)) == len(first) for line in lines)


def _is_inline(file: TextFile, lines: list[str], separator: str) -> bool:
    """Most tokens have the separator. In text to be tagged, known tags must also follow it, in any case."""
    tokens = [token for line in lines[:100] for token in split_tokens(line) if not PENN_DECORATION.fullmatch(token)]
    tags = [token.rpartition(separator)[2] for token in tokens if separator in token[1:-1]]
    are_known = any(are_known_tags(each, file.options.known_tags) for each in (tags, list(map(str.upper, tags))))
    return len(tags) > 0.6 * len(tokens) and (not file.options.tagging or (are_known and len(set(tags)) > 1))


def _is_table(file: TextFile, lines: list[str]) -> bool:
    """The caller speaks of its columns, or tabs alone divide every line, or one column holds known tags."""
    options, has_tabs = file.options, all("\t" in line for line in lines)
    if options.word_column is not None or options.header or is_number(options.column):
        return True
    if len(lines) > 1 and all("\t" in line.strip() and " " not in line for line in lines):
        return True
    rows = [[cell.strip() for cell in line.split("\t")] if has_tabs else split_tokens(line) for line in lines]
    columns = zip(*rows) if has_tabs or len(set(map(len, rows))) == 1 else ()
    # Spaces divide prose too, and a few of its words are spelt as tags. Real tags come again.
    repeating = (column for column in columns if has_tabs or len(set(column)) < len(column))
    return any(are_known_tags(column, options.known_tags, kinds=2) for column in repeating)
