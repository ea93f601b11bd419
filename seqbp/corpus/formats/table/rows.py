"""The rows of a table: out of a passage, and back into it with new tags."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, compress, pairwise

from seqbp.corpus.formats.table.dialect import numbered_rows
from seqbp.corpus.formats.table.header import ASIDE, BREAK_LINE, MARKUP
from seqbp.corpus.formats.table.layout import TableLayout
from seqbp.corpus.streams.limits import MAX_LINE_LENGTH
from seqbp.corpus.streams.sources import Passage
from seqbp.corpus.tagsets import is_known_tag

_ASIDE_STARTS = "#<%-\xa0\t"
_BAD_QUOTING = 'bad quoting: a quote is left open, or text follows its end; the word " is written """"'


@dataclass(slots=True)
class Rows:
    """The cells of a passage by column. In a `plain` one, joining them again gives back the text."""

    passage: Passage
    lines: Sequence[int]
    columns: Sequence[Sequence[str]]
    plain: bool

    def cut(self, points: Sequence[int]) -> list["Rows"]:
        """Divide before each of the given rows."""
        if not points:
            return [self]
        lengths = [0, *accumulate(map(len, self.passage.text.split("\n")))]
        indexes = [self.lines[point] - self.passage.line for point in points]
        passages = self.passage.split([lengths[index] + index for index in indexes])
        return [
            Rows(passage, self.lines[start:end], [column[start:end] for column in self.columns], self.plain)
            for passage, (start, end) in zip(passages, pairwise([0, *points, len(self.lines)]))
        ]


class RowParser:
    """Reads and rewrites the rows of one file."""

    def __init__(self, layout: TableLayout) -> None:
        self.file, self.layout, self.dialect, self.width = layout.file, layout, layout.dialect, len(layout.schema.names)
        empty_row = f' *(?:"")? *(?:{re.escape(self.dialect.separator)} *(?:"")? *){{{self.width - 1}}}'
        self._empty_row = re.compile(empty_row)
        self.break_line = f"{BREAK_LINE}|{empty_row}" if self.dialect.is_csv else BREAK_LINE
        self._aside = re.compile(self.break_line) if self.dialect.is_csv else ASIDE
        self._marks = [*self.dialect.special, "<", "%%", "#", "\xa0", "-DOCSTART-", *filter(None, [layout.header])]
        self._needed = max(layout.word, layout.target.place or 0) + 1  # cells

    def chunks(self) -> Iterator[Passage]:
        """The file's chunks. None ends inside a quoted cell."""
        held = Passage("", 1)
        for chunk in self.file.chunks():
            held, is_open = held.followed_by(chunk), False
            if self.dialect.is_csv and '"' in held.text:
                marked, is_open = self.dialect.mark_breaks_in_cells(held.text)
                held.text = held.text if is_open else marked
            if not is_open or len(held.text) > MAX_LINE_LENGTH // 10:
                yield held
                held = Passage("", 1)
        if held.text:
            yield held

    def parse(self, passage: Passage) -> Rows:
        rows = self._parse_plain(passage) or self._parse_by_line(passage)
        ids = rows.columns[self.layout.token_id] if rows.lines and self.layout.token_id is not None else ()
        if not ids or "".join(ids).isdecimal() or not (others := _ranges_and_empty_nodes(ids)):
            return rows
        kept = [at not in others for at in range(len(ids))]
        columns = [list(compress(column, kept)) for column in rows.columns]
        return Rows(passage, list(compress(rows.lines, kept)), columns, plain=False)

    def _parse_plain(self, passage: Passage) -> Rows | None:
        """Split the whole passage at once, if it is nothing but rows with single separators."""
        text, separator = passage.text.rstrip("\n"), self.dialect.separator
        if passage.line <= self.layout.header_line or any(map(text.__contains__, self._marks)):
            return None
        # Each newline becomes a cell of its own, and must then turn up after every `width` cells.
        cells = text.replace("\n", f"{separator}\n{separator}").split(separator)
        count, stride = text.count("\n") + 1, self.width + 1
        if len(cells) != count * stride - 1 or cells[self.width :: stride].count("\n") != count - 1:
            return None
        columns = [cells[place::stride] for place in range(self.width)]
        if not all(cells if separator == " " else columns[self.layout.word]):
            return None
        return Rows(passage, range(passage.line, passage.line + count), columns, plain=True)

    def _parse_by_line(self, passage: Passage) -> Rows:
        lines: list[int] = []
        rows = []
        layout, dialect, width = self.layout, self.dialect, self.width
        for number, row in numbered_rows(passage.text, passage.line):
            if number <= layout.header_line or row == layout.header:
                continue
            cells = row.split(dialect.separator)
            is_whole = len(cells) == width and (cells[layout.word] if dialect.is_csv else all(cells))
            if not is_whole or row[0] in _ASIDE_STARTS or not dialect.special.isdisjoint(row):
                cells = [] if self._aside.fullmatch(row) else self._cells(number, row, is_first=not lines)
            if cells:
                lines.append(number)
                rows.append(cells)
        return Rows(passage, lines, [list(column) for column in zip(*rows)], plain=False)

    def _cells(self, number: int, row: str, is_first: bool) -> list[str]:
        """A row's cells, or none if it is a comment or markup."""
        cells = self.dialect.split(self._with_space_token(row), self.width)
        if row[0] in "#<" and self._is_aside(row, cells, is_first):
            return []
        if cells and len(cells) != self.width:
            cells = self._fitted(number, row, cells)
        if not cells or ("\n" in row and self._hides_rows(row, cells)):
            raise self.file.error(number, _BAD_QUOTING)
        if not cells[self.layout.word]:
            raise self.file.error(number, "the word is empty")
        if cells[self.layout.word] == "\0":
            cells[self.layout.word] = " "
        return cells

    def _with_space_token(self, row: str) -> str:
        """Between spaces, a token that is itself a space shows only as a gap before its tag. NUL stands in for it."""
        if row.startswith("  ") and self.dialect.separator == " " and self.layout.word == 0:
            cells = ["\0", *row.split()]
            if len(cells) == self.width and self._has_tag(cells):
                return "\0" + row[1:]
        return row

    def _has_tag(self, cells: Sequence[str]) -> bool:
        place = self.layout.target.place
        return place is not None and place < len(cells) and is_known_tag(cells[place], self.layout.first_tags)

    def _is_aside(self, row: str, cells: list[str], is_first: bool) -> bool:
        """`#` and `<b>` can also be words, so such a line is a token if it fits the table."""
        if row[0] == "<":
            return len(cells) != self.width and MARKUP.fullmatch(row) is not None
        if self.layout.token_id == 0 or self.layout.sentence_id == 0:
            return len(cells) != self.width or self.dialect.separator == " "
        if len(cells) == self.width:  # above a sentence, `# newdoc` has no tag
            return is_first and row.startswith("# ") and self.dialect.separator == " " and not self._has_tag(cells)
        return not (self.layout.is_ragged and self._has_tag(cells))

    def _fitted(self, number: int, row: str, cells: list[str]) -> list[str]:
        """A row may leave out cells that follow its word and its tag, if a header or the caller placed those."""
        layout = self.layout
        may_be_short = layout.is_ragged or (layout.header and self.dialect.separator != " ")
        may_be_long = layout.is_ragged and not layout.header and layout.target.place is not None
        if len(cells) >= self._needed and (may_be_short if len(cells) < self.width else may_be_long):
            return (cells + [""] * self.width)[: self.width]
        cause = f"expected {self.width} columns, found {len(cells)} in {row[:40]!r}"
        if len(cells) >= self._needed and not (layout.header or self.dialect.is_csv):
            cause += "; if only unused columns vary, give both `word_column=` and `column=`"
        raise self.file.error(number, f"{cause}; if this is no table, use `format=`")

    def _hides_rows(self, row: str, cells: list[str]) -> bool:
        """Two stray quotes in the column of words would make one word of all the rows between them."""
        lines = row.split("\n")
        are_whole = all(line.count(self.dialect.separator) >= self.width - 1 for line in (lines[0], lines[-1]))
        return are_whole and "\n" in cells[self.layout.word] and not self.layout.has_lists

    def asides(self, rows: Rows) -> Sequence[str]:
        """The lines that are not blank, and hold neither a token nor the header."""
        if rows.plain or len(rows.lines) > rows.passage.text.rstrip("\n").count("\n"):
            return ()
        taken, blank = set(rows.lines), f' \t\xa0"{self.dialect.separator}'
        lines = numbered_rows(rows.passage.text, rows.passage.line)
        return [row for at, row in lines if at not in taken and row != self.layout.header and row.strip(blank)]

    def rewrite(self, rows: Rows, tags: Sequence[str], added: Mapping[str, Sequence[str]]) -> str:
        """The passage with `tags` in the target column, and the `added` columns after the last."""
        dialect, place = self.dialect, self.layout.target.place
        new = {*tags, *(cell for cells in added.values() for cell in cells)} if dialect.is_csv else ()
        if rows.plain and all(dialect.spell(cell) == cell for cell in new):
            columns, text = [*rows.columns, *added.values()], rows.passage.text
            if place is not None:
                columns[place] = tags
            text = "\n".join(map(dialect.separator.join, zip(*columns))) + text[len(text.rstrip("\n")) :]
            return rows.passage.restore_endings(text)
        texts = {at: self.widen(row, list(added)) for at, row in numbered_rows(rows.passage.text, rows.passage.line)}
        for number, tag, *cells in zip(rows.lines, tags, *added.values()):
            row = dialect.edit(self._with_space_token(texts[number]), self.width, place, tag, cells)
            texts[number] = row.replace("\0", " ")
        return rows.passage.restore_endings("\n".join(texts.values()))

    def widen(self, row: str, names: Sequence[str]) -> str:
        """Make room for new columns in the header, and in a row of empty cells that ends a sentence."""
        if row == self.layout.header:
            return self.dialect.edit(row, self.width, None, "", names)
        is_empty = names and self.dialect.is_csv and row and self._empty_row.fullmatch(row)
        return row + self.dialect.separator * len(names) if is_empty else row


def _ranges_and_empty_nodes(ids: Sequence[str]) -> set[int]:
    """As in CoNLL-U, the row `2-3` before row 2 and the row `2.1` after it are not words."""
    found, last = set(), "0"
    for at, (id, following) in enumerate(pairwise([*ids, ""])):
        is_range = "-" in id and id.partition("-")[0] == following
        if is_range or ("." in id and id.partition(".")[0] == last and "1" in ids):
            found.add(at)
        else:
            last = id
    return found
