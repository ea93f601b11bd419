"""CoNLL-U, and its CoNLL-X and CoNLL-U Plus relatives."""

import re
from collections.abc import Iterator, Mapping, Sequence

from seqbp.corpus.heads import parse_heads
from seqbp.corpus.limits import MAX_LINE_LENGTH, too_long
from seqbp.corpus.options import Options
from seqbp.corpus.passages import BLANK_LINES, Passage, paragraphs
from seqbp.corpus.records import Extras, Record, cannot_hold, tag_reader, writable
from seqbp.corpus.sentence import Label, Sentence, Source
from seqbp.corpus.sources import TextFile
from seqbp.corpus.target import Target, choose_target
from seqbp.errors import SeqbpError, unknown_name

NAMES = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_DECLARED_NAMES = re.compile(r"# *global\.columns *= *(ID FORM .*)")
_COMMENTS = re.compile(r"(?:#.*\n|\n)*")
_NOT_A_WORD = re.compile(r" *(?:#|\d+[-.]\d+ *\t)|\s*$")  # comment, range, empty node or blank
_OLD_CONFIDENCE = re.compile(r"(?:^|\|)Confidence=[^|]*")
_IDS = ["1", *(f"\n{number}" for number in range(2, 1000))]


def _split_cells(rows: str) -> list[str]:
    """Every cell, row after row. An id keeps the newline before it, so right ids prove whole rows."""
    return rows.replace("\n", "\t\n").split("\t")


def _is_regular(cells: list[str], width: int, count: int) -> bool:
    return len(cells) == width * count and cells[::width] == _IDS[:count]


_read_tag = tag_reader(missing="_")


class _OtherColumns(Mapping[str, Sequence[str]]):
    """Keeps the rows as one string and splits on use: most columns are never looked at."""

    __slots__ = ("_places", "_rows", "_width")

    def __init__(self, rows: str, width: int, places: dict[str, int]) -> None:
        self._rows, self._width, self._places = rows, width, places

    def __getitem__(self, name: str) -> list[str]:
        return _split_cells(self._rows)[self._places[name] :: self._width]

    def __contains__(self, name: object) -> bool:
        return name in self._places

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)


class _Reader:
    def __init__(self, file: TextFile, options: Options) -> None:
        declared = _DECLARED_NAMES.match(file.head)
        self.file = file
        self.names = tuple(declared[1].lower().split()) if declared else NAMES
        self.width = len(self.names)
        self.places = {name: place for place, name in enumerate(self.names)}
        self.target = self._choose_target(options)
        self.others = {name: at for name, at in self.places.items() if at not in (0, 1, self.target.place)}

    def _choose_target(self, options: Options) -> Target:
        where = self.file.name
        candidates = [place for place in range(2, self.width) if self.names[place] not in ("head", "lemma")]
        target = choose_target(where, self.names, 1, candidates, options)
        if target.name in ("id", "head"):
            raise SeqbpError(f"{where}: the {target.name} column holds no tags; choose another with --column")
        if target.place is None and target.refusal is None:
            unknown = unknown_name("column", target.name, self.names[2:])
            return target._replace(refusal=f"{where}: {unknown} (choose with --column, or use --to)")
        return target

    def parse(self, passage: Passage) -> Record | str:
        if passage.continues:
            raise too_long(f"{self.file.name}, line {passage.line}", "a sentence with no blank line after it")
        text = passage.text
        start = _COMMENTS.match(text).end()  # type: ignore[union-attr]
        rows = text[start:].rstrip("\n")
        cells = _split_cells(rows)
        first = passage.line + text.count("\n", 0, start)
        lines: Sequence[int] = range(first, first + rows.count("\n") + 1)
        if _is_regular(cells, self.width, len(lines)):
            return _ConlluRecord(self._sentence(rows, cells, lines), self, passage, cells, start, len(rows))
        lines, rows = self._word_rows(rows, first)
        if not lines:
            return passage.raw()
        cells = _split_cells(rows)
        if not _is_regular(cells, self.width, len(lines)):
            self._check_rows(rows, lines)
        return _ConlluRecord(self._sentence(rows, cells, lines), self, passage, cells)

    @staticmethod
    def _word_rows(text: str, first: int) -> tuple[list[int], str]:
        rows = text.split("\n")
        kept = [at for at, row in enumerate(rows) if row.partition("\t")[0].isdigit() or not _NOT_A_WORD.match(row)]
        return [first + at for at in kept], "\n".join([rows[at] for at in kept])

    def _check_rows(self, rows: str, lines: Sequence[int]) -> None:
        for expected, (line, row) in enumerate(zip(lines, rows.split("\n")), 1):
            cells = row.split("\t")
            if len(cells) != self.width:
                hint = "; for another format use --from (format=)" if len(cells) < 5 else ""
                cause = f"a CoNLL-U line has {self.width} tab-separated fields, not {len(cells)}{hint}"
                raise self.file.error(line, cause)
            if cells[0].strip(" ") != str(expected):
                hint = "; is a blank line missing before it?" if cells[0] == "1" else ""
                raise self.file.error(line, f"expected word id {expected}, not {cells[0][:20]!r}{hint}")

    def _sentence(self, rows: str, cells: list[str], lines: Sequence[int]) -> Sentence:
        width, source = self.width, Source(self.file.name, lines)
        words = cells[1::width]
        if " " in rows:
            words = [word.strip(" ") for word in words]
        if not all(words):
            raise self.file.error(lines[words.index("")], "the word is empty")
        tag, head, relation = self.target.place, self.places.get("head"), self.places.get("deprel")
        tags = None if tag is None else list(map(_read_tag, cells[tag::width]))
        heads = None if head is None else parse_heads(cells[head::width], source)
        relations = None if relation is None else cells[relation::width]
        if relations and relations.count("_") == len(relations):
            relations = None
        return Sentence(words, tags, heads, relations, _OtherColumns(rows, width, self.others), source=source)


class _ConlluRecord(Record):
    can_rewrite = True

    def __init__(
        self,
        sentence: Sentence,
        reader: _Reader,
        passage: Passage,
        cells: list[str],
        start: int = 0,
        size: int = 0,
    ) -> None:
        """`start` and `size` locate the word rows in the passage, if nothing comes between them."""
        super().__init__(sentence, "conllu", reader.target.name)
        self._reader, self._passage, self._cells, self._start, self._size = (
            reader,
            passage,
            cells,
            start,
            size,
        )

    def rewrite(self, tags: Sequence[Label], extras: Extras) -> str:
        reader, cells = self._reader, self._cells.copy()
        if reader.target.place is None:
            raise SeqbpError(reader.target.refusal)
        cells[reader.target.place :: reader.width] = writable(tags, "conllu", self.sentence, missing="_")
        if extras.confidences is not None:
            misc = reader.places.get("misc")
            if misc is None or misc == reader.target.place:
                raise cannot_hold("conllu", "confidences without a free MISC column", self.sentence)
            cells[misc :: reader.width] = with_confidences(cells[misc :: reader.width], extras)
        text = self._put_back("\t".join(cells).replace("\t\n", "\n"))
        return self.before + self._passage.restore_endings(text) + self.after

    def _put_back(self, rows: str) -> str:
        text = self._passage.text
        if self._size:
            return text[: self._start] + rows + text[self._start + self._size :]
        lines = text.split("\n")
        for line, row in zip(self.sentence.source.lines, rows.split("\n")):  # type: ignore[union-attr]
            lines[line - self._passage.line] = row
        return "\n".join(lines)


def with_confidences(misc: Sequence[str], extras: Extras) -> list[str]:
    if "Confidence=" in "".join(misc):
        misc = [_OLD_CONFIDENCE.sub("", cell).lstrip("|") for cell in misc]
    return [
        f"Confidence={value}" if cell in ("_", "") else f"{cell}|Confidence={value}"
        for cell, value in zip(misc, extras.as_columns()["confidence"])
    ]


def read_conllu(file: TextFile, options: Options) -> Iterator[Record | str]:
    return map(_Reader(file, options).parse, paragraphs(file.chunks(), BLANK_LINES, MAX_LINE_LENGTH))
