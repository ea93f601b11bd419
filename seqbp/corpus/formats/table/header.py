"""Recognising a table's header row, and the lines that are not rows at all."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import islice

from seqbp.corpus.formats.table.dialect import numbered_rows
from seqbp.corpus.streams.columns import OTHER_NAMES, TAG_NAMES, WORD_NAMES, find_column, is_number, plain_name
from seqbp.corpus.streams.options import Options
from seqbp.corpus.streams.sources import TextFile
from seqbp.corpus.tagsets import is_known_tag

BREAK_LINE = r"[ \t\xa0]*(?:</?(?:s|p|doc|text)(?: [^<>\n]*)?>[ \t]*|-DOCSTART-.*)?"
ASIDE = re.compile(rf"{BREAK_LINE}|%%(?!\t).*|# [\w.:]+ = .*")  # never a row, even if it would fit
MARKUP = re.compile(r"</?[A-Za-z][^<>\t]*>[ \t]*")
_NOT_SAMPLED = re.compile(rf"{ASIDE.pattern}|{MARKUP.pattern}|[,;]+")
_NAME = re.compile(r"[^\W\d][\w .-]{2,}|ID|id|")
_SAMPLE_SIZE = 1000  # lines
_LONGEST_TITLE = 10  # lines


def lines_for_excel(head: str) -> int:
    """1 if the file starts by naming its separator, as `sep=;` does, and otherwise 0."""
    return int(re.match(r"sep=.\n", head) is not None)


def is_comment(line: str) -> bool:
    """For a first look at a file. A line that starts with # may also be a row."""
    return line.startswith("#")


def sample_lines(head: str) -> list[tuple[int, str]]:
    """The first lines that may be rows, with their numbers."""
    lines = islice(numbered_rows(head), lines_for_excel(head), _SAMPLE_SIZE)
    return [(number, line) for number, line in lines if not _NOT_SAMPLED.fullmatch(line)]


def names_columns(cells: Sequence[str], named: Collection[object] = ()) -> bool:
    """Whether a row names the words and a column of another kind, or one that the caller `named`, and has no tag."""
    names = set(map(plain_name, cells))
    if any(is_known_tag(cell) and cell.isalpha() and plain_name(cell) not in TAG_NAMES for cell in cells[1:]):
        return False
    if not names.isdisjoint(plain_name(name) for name in named if name is not None and not is_number(str(name))):
        return True
    return not names.isdisjoint(WORD_NAMES) and not names.isdisjoint(TAG_NAMES + OTHER_NAMES)


def find_header(rows: Sequence[Sequence[str]], options: Options) -> int | None:
    """Which row surely names the columns. The rows above it are a title, so none of them may be a token."""
    for index, row in enumerate(rows[:_LONGEST_TITLE]):
        if names_columns(row, (options.word_column, options.column, options.default_word_column)):
            is_title = not any(len(above) == len(row) and _has_tag(above, 0, rows, options) for above in rows[:index])
            return index if is_title else None
    return None


def starts_with_header(file: TextFile, line: int, rows: Sequence[Sequence[str]], options: Options) -> bool:
    """For a first row, at `line`, whose names are not known. If it could be a header or a token, that is an error."""
    first, below = rows[0], [row for row in rows[1:] if len(row) == len(rows[0]) and row != rows[0]]
    named = find_column(first, *WORD_NAMES)
    word = find_column(first, options.word_column) if named is None else named
    if not below or _has_tag(first, word or 0, rows, options):
        return False
    # A token has its sentence's next token after it, where a header may have a comment or a blank line.
    following = file.head.split("\n", line + 1)[line]
    if named is not None and (ASIDE.fullmatch(following) or following.startswith("# ")):
        return True
    are_names = all(map(_NAME.fullmatch, first)) and any(first[1:])
    if named is None and not (are_names and any(_is_out_of_place(*column) for column in list(zip(first, *below))[1:])):
        return False
    shown = " ".join(first)[:40]
    raise file.error(line, f"{shown!r} may be a header or a token; say which with `header=True` or `header=False`")


def _has_tag(row: Sequence[str], word: int, rows: Sequence[Sequence[str]], options: Options) -> bool:
    """Whether a cell beside the word is a known tag, or comes again in its column."""
    others = [other for other in rows if len(other) == len(row) and other != row]
    return any(
        is_known_tag(cell, options.known_tags) or any(other[place] == cell for other in others)
        for place, cell in enumerate(row)
        if place != word and cell.strip() and plain_name(cell) not in TAG_NAMES
    )


def _is_out_of_place(top: str, *below: str) -> bool:
    """Whether a value that does not come again is too unlike those below it to be taken for one of them."""
    counts = Counter(below)
    unseen = list(counts.values()).count(1) / len(below)  # Good-Turing: the chance that a token has a new value
    is_longest = len(below) > 2 and len(top) > max(map(len, counts)) + 1
    return plain_name(top) in TAG_NAMES or is_longest or unseen < 0.005
