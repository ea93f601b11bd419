"""Cutting a table into sentences."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise

from seqbp.corpus.formats.table.header import sample_lines
from seqbp.corpus.formats.table.layout import TableLayout
from seqbp.corpus.formats.table.rows import RowParser, Rows
from seqbp.corpus.sentence import Source, trusted_sentence
from seqbp.corpus.streams.columns import DOCUMENT_NAMES, HEAD_NAMES, RELATION_NAMES, find_column
from seqbp.corpus.streams.entries import Entry, Extras, Tags, parse_heads, tag_reader, writable
from seqbp.corpus.streams.limits import MAX_LINE_LENGTH, MAX_RUN_LENGTH, cut_points
from seqbp.corpus.streams.lists import read_list, with_items
from seqbp.corpus.streams.sources import Passage, TextFile, paragraphs

_NO_GAP = re.compile(r"(?!)")
_LINE = re.compile(r"[^\r\n\ufeff]+")
_LONGEST_LONE_SENTENCE = 200  # tokens; a longer one is a text that happens to end in a blank line

_read_tag = tag_reader(missing="")


def read_table(file: TextFile, format: str) -> Iterator[Entry | str]:
    return _Table(TableLayout(file, format)).entries()


class _Table:
    def __init__(self, layout: TableLayout) -> None:
        self.file, self.layout, self.parser = layout.file, layout, RowParser(layout)
        self._shape = layout.dialect.separator, layout.schema.names, layout.header
        self._gap = re.compile(rf"\n(?:(?:{self.parser.break_line})\n)+")
        self._ids_mark_sentences = layout.sentence_id is not None
        self._document_id, self._head, self._relation = (
            find_column(layout.schema.names, *wanted) for wanted in (DOCUMENT_NAMES, HEAD_NAMES, RELATION_NAMES)
        )

    def entries(self) -> Iterator[Entry | str]:
        gap = self._gap if self.layout.sentence_id is None else _NO_GAP
        unfinished, cutting = Passage("", 1), self._lacks_breaks()
        for passage in paragraphs(self.parser.chunks(), gap):
            rows = self.parser.parse(unfinished.followed_by(passage))
            sentences = self._sentences(rows, cutting) if rows.lines else [rows]
            unfinished = sentences.pop().passage if passage.continues and rows.lines else Passage("", 1)
            cutting = passage.continues and (cutting or len(rows.lines) > MAX_RUN_LENGTH)
            if len(unfinished.text) > MAX_LINE_LENGTH:
                raise self.file.too_large(unfinished.line, "a sentence")
            yield from map(self._entry, sentences)

    def _lacks_breaks(self) -> bool:
        """Whether the file's beginning is a single run of rows."""
        head = self.file.head.split("\n", self.layout.header_line)[-1]
        first, *others = self._gap.split("\n" + head.lstrip("\n"), maxsplit=3)
        runs = [run for run in [first, *others] if sample_lines(run)]
        is_closed = bool(others) and not others[-1].strip()
        return len(runs) == 1 and (not is_closed or runs[0].count("\n") > _LONGEST_LONE_SENTENCE)

    def _sentences(self, rows: Rows, cutting: bool) -> list[Rows]:
        layout = self.layout
        if layout.has_lists:
            return rows.cut(range(1, len(rows.lines)))
        if layout.sentence_id is not None:
            points = self._starts_by_id(rows.columns, layout.sentence_id)
        else:
            points = [] if layout.token_id is None else _restarts(rows.columns[layout.token_id])
        self._ids_mark_sentences |= bool(points)
        sentences, cutting = rows.cut(points), cutting and not self._ids_mark_sentences
        if not cutting and len(rows.lines) <= MAX_RUN_LENGTH:
            return sentences
        return [part for each in sentences for part in self._cut_run(each, cutting)]

    def _starts_by_id(self, columns: Sequence[Sequence[str]], sentence_id: int) -> list[int]:
        """Sentence ids may start again in each document, so that two neighbours share one."""
        points = set(_changes(columns[sentence_id]))
        if self._document_id is not None:
            points.update(_changes(columns[self._document_id]))
        if self.layout.token_id is not None:
            ids = columns[self.layout.token_id]
            restarts = pairwise([0, *_restarts(ids)])
            points.update(stop for start, stop in restarts if _counts_up(ids[start:stop]))
        return sorted(points)

    def _cut_run(self, rows: Rows, cutting: bool) -> list[Rows]:
        points = cut_points(rows.columns[self.layout.word]) if cutting or len(rows.lines) > MAX_RUN_LENGTH else []
        if points:
            self.file.report_cut()
        return rows.cut(points)

    def _entry(self, rows: Rows) -> Entry | str:
        layout, columns, lines, asides = self.layout, rows.columns, rows.lines, self.parser.asides(rows)
        self.file.skipped += len(asides)
        if not lines:
            return rows.passage.raw()
        if layout.has_lists:
            columns = self._lists([cell for (cell,) in columns], lines[0])
            lines = [lines[0]] * max(len(columns[0]), 1)
        source, named = Source(self.file.name, lines, layout.schema), dict(zip(layout.schema.names, columns))
        sentence = trusted_sentence(
            words=named.pop(layout.schema.names[layout.word]),
            tags=None if layout.target.place is None else list(map(_read_tag, columns[layout.target.place])),
            heads=None if self._head is None else parse_heads(columns[self._head], source),
            relations=None if self._relation is None else columns[self._relation],
            columns=named,
            source=source,
            comments=asides and [line for line in asides if line.startswith("#")],
        )
        return Entry(sentence, layout.schema.format, layout.target.name, partial(self._rewrite, rows), self._shape)

    def _lists(self, cells: list[str], line: int) -> list[list[str]]:
        """The columns of a sentence that is one row. Each word gets a copy of a cell that is not a list of its size."""
        layout, lists = self.layout, list(map(read_list, cells))
        if (words := lists[layout.word]) is None or not all(words):
            raise self.file.error(line, f"{cells[layout.word][:40]!r} is not a whole list of words")
        fits, place = [each is not None and len(each) == len(words) for each in lists], layout.target.place
        if place is not None and cells[place].strip() and not fits[place]:
            raise self.file.error(line, f"{cells[place][:40]!r} is not a list of {len(words)} tags, one for each word")
        return [each if fit and each else [cell] * len(words) for each, fit, cell in zip(lists, fits, cells)]

    def _rewrite(self, rows: Rows, entry: Entry, tags: Tags, extras: Extras) -> str:
        layout, target = self.layout, self.layout.target
        if target.refusal:
            raise target.refusal
        cells = self._cells(rows, entry, tags, target.place)
        added = {target.name: cells} if target.place is None else {}
        for name, values in extras.as_columns().items():
            while name in layout.schema.names:  # the user's own, or left by an earlier run
                name += "_new"
            added[name] = self._cells(rows, entry, values)
        widened = partial(_LINE.sub, lambda line: self.parser.widen(line[0], list(added)))
        return widened(entry.before) + self.parser.rewrite(rows, cells, added) + widened(entry.after)

    def _cells(self, rows: Rows, entry: Entry, values: Tags, place: int | None = None) -> Sequence[str]:
        """A cell for each row, to go in the column at `place` or else in a new one."""
        if not self.layout.has_lists:
            missing = None if self.layout.dialect.separator == " " else ""
            return writable(values, entry.format, entry.sentence, self.layout.dialect.forbidden, missing)
        old = "" if place is None else rows.columns[place][0]
        return [with_items(old, values, is_json="'" not in old + rows.columns[self.layout.word][0][:2])]


def _changes(ids: Sequence[str]) -> list[int]:
    """Where a new sentence id appears. An empty cell continues the sentence above it."""
    points, current = [], ids[0]
    for position, value in enumerate(ids):
        if value != current and value.strip():
            points += [position] * (_plain_id(value) != _plain_id(current))
            current = value
    return points


def _plain_id(value: str) -> str:
    """One id may be typed in two ways, or come from a spreadsheet as `3.0`."""
    return unicodedata.normalize("NFKC", value).strip().removesuffix(".0")


def _restarts(ids: Sequence[str]) -> list[int]:
    if ids[0] not in ("0", "1") or ids.count(ids[0]) == 1:
        return []
    return [position for position, value in enumerate(ids) if position and value == ids[0]]


def _counts_up(ids: Sequence[str]) -> bool:
    """Whether two or more ids, from 0 or 1, are places in a sentence and not some other numbers."""
    return len(ids) > 1 and list(ids) == list(map(str, range(int(ids[0]), int(ids[0]) + len(ids))))
