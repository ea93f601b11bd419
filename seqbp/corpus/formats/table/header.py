"""Recognising a table's header row, and the lines that are not rows at all."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from itertools import islice

from seqbp.corpus.formats.table.dialect import numbered_rows
from seqbp.corpus.streams.columns import KNOWN_NAMES, TAG_NAMES, WORD_NAMES, find_column, is_number, plain_name
from seqbp.corpus.streams.sources import TextFile
from seqbp.corpus.tagsets import is_known_tag

BREAK_LINE = r"[ \t\xa0]*(?:</?(?:s|p|doc|text)(?: [^<>\n]*)?>[ \t]*|-DOCSTART-.*)?"
ASIDE = re.compile(rf"{BREAK_LINE}|%%(?!\t).*|# [\w.:]+ = .*")  # never a row, even if it would fit
MARKUP = re.compile(r"</?[A-Za-z][^<>\t]*>[ \t]*")
EXCEL_LINE = re.compile(r"sep=.\n")  # names the separator, at the start of a file
_NOT_SAMPLED = re.compile(rf"{ASIDE.pattern}|{MARKUP.pattern}|[,;]+")
_NAME = re.compile(r"[^\W\d][\w .-]{2,}|ID|id|")
_SAMPLE_SIZE = 1000  # lines
_LONGEST_TITLE = 10  # lines


def sample_lines(head: str, is_row: Callable[[str], bool] = lambda _: False) -> dict[int, str]:
    """The first lines that may be rows, by number. One that starts with # is a comment, unless it `is_row`."""
    lines = islice(numbered_rows(head), bool(EXCEL_LINE.match(head)), _SAMPLE_SIZE)
    return {at: line for at, line in lines if not _NOT_SAMPLED.fullmatch(line) and (line[0] != "#" or is_row(line))}


def names_columns(cells: Sequence[str], named: Collection[object] = ()) -> bool:
    """Whether a row names the words and a column of another kind, or one that the caller `named`, and has no tag."""
    if any(is_known_tag(cell) and cell.isalpha() and plain_name(cell) not in TAG_NAMES for cell in cells[1:]):
        return False
    names, asked = set(map(plain_name, cells)), {plain_name(name) for name in named if name and not is_number(name)}
    return bool(names & asked or (names & set(WORD_NAMES) and names & KNOWN_NAMES.difference(WORD_NAMES)))


def sure_header(file: TextFile, rows: list[list[str]]) -> int | None:
    """Which row surely names the columns. The rows above it are a title, so none of them may be a token."""
    named = file.options.word_column, file.options.column, file.options.default_word_column
    for index, row in enumerate(rows[:_LONGEST_TITLE]):
        if names_columns(row, named):
            is_title = not any(len(above) == len(row) and _has_tag(file, above, 0, rows) for above in rows[:index])
            return index if is_title else None
    return None


def find_header(file: TextFile, format: str, rows: list[list[str]], line: int) -> int | None:
    """Which of the rows, the first of them at `line`, is the header. If one could be either, that is an error."""
    if (index := sure_header(file, rows)) is not None or file.options.header:
        return index or 0
    first, below = rows[0], [row for row in rows[1:] if len(row) == len(rows[0]) and row != rows[0]]
    named = find_column(first, *WORD_NAMES)
    if len(first) == 1:
        return None if format == "columns" else named
    word = find_column(first, file.options.word_column) if named is None else named
    if not below or _has_tag(file, first, word or 0, rows):
        return None
    # A token has its sentence's next token after it, where a header may have a comment or a blank line.
    following = file.head.split("\n", line + 1)[line]
    if named is not None and (ASIDE.fullmatch(following) or following.startswith("# ")):
        return 0
    are_names = all(map(_NAME.fullmatch, first)) and any(first[1:])
    if named is None and not (are_names and any(_is_out_of_place(*column) for column in list(zip(first, *below))[1:])):
        return None
    shown = " ".join(first)[:40]
    raise file.error(line, f"{shown!r} may be a header or a token; say which with `header=True` or `header=False`")


def _has_tag(file: TextFile, row: list[str], word: int, rows: list[list[str]]) -> bool:
    """Whether a cell beside the word is a known tag, or comes again in its column."""
    others = [other for other in rows if len(other) == len(row) and other != row]
    return any(
        is_known_tag(cell, file.options.known_tags) or any(other[place] == cell for other in others)
        for place, cell in enumerate(row)
        if place != word and cell.strip() and plain_name(cell) not in TAG_NAMES
    )


def _is_out_of_place(top: str, *below: str) -> bool:
    """Whether a value that does not come again is too unlike those below it to be taken for one of them."""
    counts = Counter(below)
    unseen = list(counts.values()).count(1) / len(below)  # Good-Turing (Good, 1953): the chance of a new value
    is_longest = len(below) > 2 and len(top) > max(map(len, counts)) + 1
    return plain_name(top) in TAG_NAMES or is_longest or unseen < 0.005
