"""Working out from a table's first lines how it is divided and what each column is for."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from seqbp.corpus.formats.table import header as headers
from seqbp.corpus.formats.table.dialect import Dialect
from seqbp.corpus.sentence import Schema
from seqbp.corpus.streams import columns as known
from seqbp.corpus.streams.columns import Columns, Target, find_column, plain_name
from seqbp.corpus.streams.options import Options
from seqbp.corpus.streams.sources import TextFile
from seqbp.corpus.tagsets import are_known_tags
from seqbp.errors import SeqbpError

PROBABILITY = re.compile(r"(?:\S+ )?\d\.\d")  # how a cell of confidences or marginals starts
_NUMBERING = re.compile(r"(?:[Ss]entence:? ?)?\d+(?:[-.]\d+)?|")
_LIST_OF_WORDS = re.compile(r"\[\s*(?:['\"].*)?\]", re.DOTALL)
_PROSE = re.compile(r"\S \S+ \S|\w[。，！？]\w")  # three words, or two clauses in a script without spaces
_NLTK_DEPENDENCY_NAMES = ["word", "pos", "head", "deprel"]  # of a .dp file


@dataclass(frozen=True)
class TableLayout:
    """Columns are given by their place from 0. Lines up to `header_line` are not rows."""

    dialect: Dialect
    schema: Schema
    header_line: int
    header: str | None
    word: int
    target: Target
    sentence_id: int | None
    token_id: int | None
    is_ragged: bool  # the columns after the words and the tags may vary
    has_lists: bool  # a row is a sentence, with a list in each cell
    seen_tags: frozenset[str]  # in the first lines


def find_layout(file: TextFile, format: str, options: Options) -> TableLayout:
    lines = [line for _, line in headers.sample_lines(file.head) if not headers.is_comment(line)]
    dialect = _choose_dialect(lines, format, options)
    sample = headers.sample_lines(dialect.mark_breaks_in_cells(file.head)[0] if dialect.is_csv else file.head)
    lines = [line for _, line in sample if not headers.is_comment(line)]
    word_named = options.word_column is not None or options.default_word_column is not None
    is_ragged = word_named and (options.column is not None or bool(options.default_columns)) and not dialect.is_csv
    width = _width(dialect.sample(lines), is_ragged)
    sample = [(at, line) for at, line in sample if not headers.is_comment(line) or _is_row(line, dialect, width)]
    rows = dialect.sample([line for _, line in sample], width)
    header_line, header, names = headers.lines_for_excel(file.head), None, list(map(str, range(1, width + 1)))
    if (at := _header_row(file, sample, rows, format, options)) is not None:
        header_line, header = sample[at]
        names, rows = _header_names(file, header_line, dialect.sample([header])[0]), rows[at + 1 :]
    elif file.suffix == ".dp" and width in (3, 4):
        names = _NLTK_DEPENDENCY_NAMES[:width]
    cells = {name: [row[at].strip() for row in rows if len(row) > at] for at, name in enumerate(names)}
    columns = Columns(file.name, cells, options)

    ids = _id_columns(columns, header is not None, "\n\n" in file.head.strip().replace(" ", ""))
    free = [place for place, values in enumerate(columns.values) if place not in ids and (any(values) or not rows)]
    if (word := columns.choose_words()) is None:
        word = next(iter(free), 0)
    has_lists = bool(rows) and all(map(_LIST_OF_WORDS.fullmatch, columns.values[word]))
    if not has_lists:
        _refuse_documents(columns, word)
    candidates = _tag_candidates(columns, [place for place in free if place != word], header is not None)
    target = columns.choose_target(word, candidates if rows else candidates[:1])
    tags = [] if target.place is None else columns.values[target.place]
    if header is None and len(tags) > 2:
        _refuse_doubtful_table(columns, columns.values[word], tags, sample[0][0])
    ids = [None if place in (word, target.place) else place for place in ids]
    schema = Schema(format, tuple(names), names[word], target.name, *(at if at is None else names[at] for at in ids))
    return TableLayout(
        dialect, schema, header_line, header, word, target, ids[0], ids[1], is_ragged, has_lists, frozenset(tags)
    )


def _choose_dialect(lines: list[str], format: str, options: Options) -> Dialect:
    """Spreadsheets save .csv and .tsv with whichever separator the locale prefers."""
    dialects = {mark: Dialect(mark, lines[0] if lines else "") for mark in ",;\t| "}
    counts = {mark: sum(mark in line.strip(" ") for line in lines) for mark in dialects}
    if format != "columns":
        for mark in ",;\t|":
            rows = dialects[mark].sample(lines[:20])
            if (at := headers.find_header(rows, options)) is not None and len(rows[at]) > 1:
                return dialects[mark]
        commonest = max(",;\t|", key=counts.__getitem__)
        if format == "csv" or (counts[commonest] == len(lines) and not counts["\t"]):
            return dialects[commonest]
    is_even = len(set(map(len, dialects[" "].sample(lines)))) == 1
    by_spaces = counts["\t"] < len(lines) and counts[" "] > (0 if is_even else max(counts["\t"], len(lines) / 2))
    return dialects[" " if by_spaces else "\t"]


def _width(rows: list[list[str]], is_ragged: bool) -> int:
    widths, filled = Counter(map(len, rows)), {sum(map(bool, row)) for row in rows}
    if len(widths) > 1 and len(filled) == 1:  # runs of tabs line the columns up
        return max(filled)
    return max(widths, key=lambda width: (1 if is_ragged else widths[width], width), default=1)


def _is_row(line: str, dialect: Dialect, width: int) -> bool:
    """For a first look at a line that starts with #."""
    return len(dialect.sample([line], width)[0]) == width > 1 and not line.startswith("# ")


def _header_row(
    file: TextFile, sample: list[tuple[int, str]], rows: list[list[str]], format: str, options: Options
) -> int | None:
    if options.header is False or not rows:
        return None
    if (at := headers.find_header(rows, options)) is not None:
        return at
    if options.header or len(rows[0]) == 1:
        return 0 if options.header or (format != "columns" and plain_name(rows[0][0]) in known.WORD_NAMES) else None
    return 0 if headers.starts_with_header(file, sample[0][0], rows, options) else None


def _header_names(file: TextFile, line: int, cells: list[str]) -> list[str]:
    names = [cell.strip() or str(number) for number, cell in enumerate(cells, 1)]
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise file.error(line, f"the header has {count} columns named {name[:40]!r}")
    return names


def _id_columns(columns: Columns, has_header: bool, has_gaps: bool) -> list[int | None]:
    """The sentence id and the token id. A column of plain numbers is the first if its values repeat."""
    sentence_id, place = (find_column(columns.names, *names) for names in (known.SENTENCE_NAMES, known.ID_NAMES))
    if sentence_id is not None:
        return [sentence_id, place]
    first, *others = columns.values
    # Numbers with nothing but tags beside them are words.
    is_beside_words = len(others) > 1 or (others and columns.options.tagging and not are_known_tags(others[0]))
    if not has_header and is_beside_words and any(first) and all(map(_NUMBERING.fullmatch, first)):
        place = 0
    if place is None:
        return [None, None]
    firsts = ("0", "1") if has_gaps else ()  # these repeat after a sentence of one word
    repeats = sum(later in ("", earlier) and later not in firsts for earlier, later in pairwise(columns.values[place]))
    return [place, None] if 3 * repeats > len(columns.values[place]) else [None, place]


def _tag_candidates(columns: Columns, free: list[int], has_header: bool) -> list[int]:
    names = columns.names
    return [place for place, name in enumerate(names) if plain_name(name) in known.TAG_NAMES] or [
        place
        for place in free
        if not (has_header and names[place].isdecimal())
        and plain_name(names[place]) not in known.WORD_NAMES + known.OTHER_NAMES
        and not all(map(PROBABILITY.match, columns.values[place]))
    ]


def _refuse_documents(columns: Columns, word: int) -> None:
    """A column that a header calls `word`, `token` or `form` is trusted. Any other must not hold running text."""
    name, cells = columns.names[word], columns.values[word]
    if plain_name(name) in set(known.WORD_NAMES) - {"text"}:
        return
    share = 2 if name.isdecimal() else 4
    is_spaced = not name.isdecimal() and 2 * sum(" " in cell for cell in cells) > len(cells)
    if is_spaced or share * sum(bool(_PROSE.search(cell)) for cell in cells) > len(cells):
        cause = (
            f"column {name} holds whole sentences or documents, but a table has one token on each row; save them "
            "as a text file with a blank line after each, or if they are tokens, head their column `word`"
        )
        raise SeqbpError(columns.asking(cause))


def _refuse_doubtful_table(columns: Columns, words: Sequence[str], tags: Sequence[str], line: int) -> None:
    """Without a header, a title reads as an untagged token, and swapped columns read as words."""
    options = columns.options
    if options.header is None and not options.tagging and not tags[0] and len(tags) > 5 and all(tags[3:]):
        cause = "only the first row has no tag; remove it if it is a title, or use `header=False`"
        raise SeqbpError(f"{columns.where}, line {line}: {cause}")
    are_swapped = are_known_tags(words, options.known_tags) and not are_known_tags(tags, options.known_tags)
    if are_swapped and any(tags) and options.word_column is None:
        raise SeqbpError(columns.asking("the column of words seems to hold tags; place the words with `word_column=`"))
