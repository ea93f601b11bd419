"""How one row of a table divides into cells: at tabs, at runs of spaces, or as CSV."""

import re
from collections.abc import Iterable, Sequence
from itertools import accumulate

_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
# Each raw cell starts with its separator, so that together they are the whole row.
_BETWEEN_SPACES = re.compile(r"[ \t]+[^ \t]+(?:[ \t]+$)?")
_BETWEEN_TABS = re.compile(r"\t[^\t]*")
_BETWEEN_RUNS_OF_TABS = re.compile(r"\t[\t ]*[^\t ][^\t]*(?:[\t ]+$)?")
# What a spreadsheet would calculate, after any apostrophes. A number, a run of signs and -LRB- are not formulas.
_FORMULA = re.compile(r"'*\s*(?!-[\d.,]+\Z|-(?:[LR][RSC]B|NONE)-\Z|[-=+@]+\Z)[-=+@]")


def numbered_rows(text: str, line: int = 1) -> Iterable[tuple[int, str]]:
    """Each row with the number of its first line. A line break that is marked as inside a cell ends no row."""
    if "\0" not in text:
        return enumerate(text.split("\n"), line)
    rows = [row.replace("\0", "") for row in re.split(r"\n(?!\0)", text)]
    return zip(accumulate((1 + row.count("\n") for row in rows), initial=line), rows)


def spreadsheet_quoted(cell: str) -> bool:
    """Whether a cell's quotes are those that a spreadsheet adds around a quote or a comma."""
    match = _QUOTED.fullmatch(cell)
    return match is not None and ('"' in match[1] or "," in match[1])


class Dialect:
    """Outside CSV a quote is usually a word, unless every cell of the `first_line` is quoted, as R writes them."""

    def __init__(self, separator: str, first_line: str = "") -> None:
        self.separator, self.is_csv = separator, separator not in " \t"
        self.forbidden = "\n" if self.is_csv else separator + "\t\n"  # what a new cell cannot hold
        self._padding = " " if self.is_csv else " \t"
        mark = re.escape(separator)
        in_csv = re.compile(rf'{mark} *+(?:"(?:[^"]++|"")*+" *(?={mark}|\Z)|(?!")[^{mark}]*)')
        self._cell = {" ": _BETWEEN_SPACES, "\t": _BETWEEN_TABS}.get(separator, in_csv)
        cells = [cell[1:].strip(self._padding) for cell in self._cell.findall(separator + first_line)]
        self._all_quoted = len(cells) > 1 and all(map(_QUOTED.fullmatch, cells)) and set(cells) != {'""'}
        self._quotes_cells = self.is_csv or self._all_quoted
        # What rules out a plain split at the separator.
        self.special = frozenset("\t" + '"' * self._all_quoted if separator == " " else ' "' + "'" * self.is_csv)

    def mark_breaks_in_cells(self, text: str) -> tuple[str, bool]:
        """CSV with a NUL, which no text holds, after each line break in a cell; and whether it ends inside a cell."""
        pieces = re.split(rf'((?<![^\n{re.escape(self.separator)}]) *"(?:[^"]++|"")*+)("|\Z)', text)
        for at in range(1, len(pieces), 3):  # text, a quoted cell, its closing quote, and so on
            if pieces[at + 1]:
                pieces[at] = pieces[at].replace("\n", "\n\0")
        return "".join(pieces), len(pieces) > 1 and not pieces[-2]

    def _raw_cells(self, row: str, width: int) -> list[str]:
        """There are none if the quoting is bad. In a row with too many tabs, a run of them is one gap."""
        row = self.separator + row
        cells = self._cell.findall(row)
        if self.is_csv and sum(map(len, cells)) != len(row):
            return []
        if self.separator == "\t" and len(cells) > width == len(aligned := _BETWEEN_RUNS_OF_TABS.findall(row)):
            return aligned if any(map(str.strip, cells[width:])) else cells
        return cells

    def _value(self, raw: str) -> str:
        cell = raw[1:].strip(self._padding)
        if cell[:1] == '"' and (_QUOTED.fullmatch(cell) if self._quotes_cells else spreadsheet_quoted(cell)):
            cell = cell[1:-1].replace('""', '"')
        if self.is_csv and cell[:1] == "'" and _FORMULA.match(cell):
            return cell[1:]
        return raw[1:] if raw[1:].isspace() else cell

    def split(self, row: str, width: int = 0) -> list[str]:
        """The cells, without their padding and quotes. A cell of nothing but spaces keeps them."""
        cells = list(map(self._value, self._raw_cells(row, width)))
        return cells[:width] if width and not "".join(cells[width:]).strip() else cells

    def sample(self, row: str, width: int = 0) -> list[str]:
        """For a first look at a file. The reader reports a bad row when it comes to it."""
        return self.split(row, width) or row.split(self.separator)

    def spell(self, value: str, quoted: bool = False) -> str:
        """A value as a cell. In CSV, an apostrophe before a formula makes a spreadsheet show it as text."""
        if self.is_csv and not value.isalnum():
            value = "'" * bool(_FORMULA.match(value)) + value
            quoted = quoted or value != value.strip(" ") or any(map(value.__contains__, f'"\r\n{self.separator}'))
        return '"' + value.replace('"', '""') + '"' if quoted else value

    def edit(self, row: str, width: int, place: int | None, value: str, added: Sequence[str]) -> str:
        """The row with `value` at `place` and further cells after its last. Nothing else in it changes."""
        cells = self._raw_cells(row, width)
        if added and self.separator != " ":  # a short row has left out its last cells
            cells += [self.separator] * (width - len(cells))
        if place is not None and (old := self._value(cells[place])).strip() != value:
            text = cells[place][1:].strip(self._padding)
            value = old.replace(old.strip(), value) if old.strip() else value  # with any padding inside its quotes
            new = self.spell(value, quoted=text != old and text[:1] == '"' and self._quotes_cells)
            cells[place] = cells[place][0] + cells[place][1:].replace(text, new, 1)
        if added:
            last = max(width, len(self.split(row, width))) - 1
            cells.insert(last + 1, "".join(self.separator + self.spell(each, self._all_quoted) for each in added))
        return "".join(cells)[1:]
