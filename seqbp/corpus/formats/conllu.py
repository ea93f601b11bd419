"""CoNLL-U, and its CoNLL-X and CoNLL-U Plus relatives."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import lru_cache
from itertools import chain, pairwise, repeat, starmap
from typing import Any

from seqbp.corpus.sentence import Multiword, Schema, Sentence, Source, trusted_sentence
from seqbp.corpus.streams.columns import Columns, parse_heads
from seqbp.corpus.streams.limits import MAX_LINE_LENGTH, too_long
from seqbp.corpus.streams.options import Options
from seqbp.corpus.streams.passages import Passage, from_bytes, paragraph_runs, with_endings
from seqbp.corpus.streams.records import Extras, Piece, Record, cannot_hold, tag_reader, writable
from seqbp.corpus.streams.sources import TextFile, line_error
from seqbp.corpus.values import Label
from seqbp.errors import SeqbpError

NAMES = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
LISTS = ("feats", "misc")  # here `_` is a value, the empty list, unless the whole column is `_`
_WITHOUT_SPACES = frozenset(NAMES) - {"form", "lemma", "misc"}
_DECLARED_NAMES = re.compile(r"# *global\.columns *= *(ID FORM .*)")
_OLD_CONFIDENCE = re.compile(r"(?:^|\|)Confidence=[01]\.\d{4}(?![^|])")
_RANGE = re.compile(r" *(\d{1,9})-(\d{1,9}) *")
_EMPTY_NODE = re.compile(r" *\d{1,9}\.\d+ *")
_TEXT = re.compile(r"# *text *= ?(.*)")

_TAG_READERS = {False: tag_reader(missing="_"), True: tag_reader(missing="")}


@lru_cache(maxsize=1)  # a sentence's columns are asked for one after another
def _cells(text: bytes) -> list[list[str]]:
    return [row.split("\t") for row in from_bytes(text).split("\n")]


class _Unparsed(Mapping[str, Sequence[str]]):
    """A sentence's columns and its lines that are not words. Most are never looked at, so they are split on use."""

    __slots__ = ("_first", "_lines", "_places", "_text")

    def __init__(self, text: bytes, first: int, lines: Sequence[int], places: dict[str, int]) -> None:
        self._text, self._first, self._lines, self._places = text, first, lines, places

    def __getitem__(self, name: str) -> list[str]:
        place, rows = self._places[name], _cells(self._text)
        return [rows[line - self._first][place] for line in self._lines]

    def __contains__(self, name: object) -> bool:
        return name in self._places

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

    @property
    def comments(self) -> list[str]:
        return ["\t".join(row) for row in _cells(self._text) if row[0].lstrip(" ").startswith("#")]

    @property
    def text(self) -> str | None:
        return next((found[1] for found in map(_TEXT.fullmatch, self.comments) if found), None)

    @property
    def empty_nodes(self) -> list[str]:
        return ["\t".join(row) for row in _cells(self._text) if _EMPTY_NODE.fullmatch(row[0])]

    @property
    def multiwords(self) -> list[Multiword]:
        found = []
        for row in _cells(self._text):
            if len(row) > 1 and (ids := _RANGE.fullmatch(row[0])):
                cells = {name: row[at] for name, at in self._places.items() if 1 < at < len(row) and row[at] != "_"}
                found.append(Multiword(int(ids[1]) - 1, int(ids[2]), row[1], cells))
        return found


class _ConlluLayout:
    """What each column of a file is for."""

    def __init__(self, file: TextFile, options: Options) -> None:
        declared = _DECLARED_NAMES.match(file.head)
        self.file_name = file.name
        self.names = names = tuple(declared[1].lower().split()) if declared else NAMES
        self.shape = None if names == NAMES else names  # None, as for CoNLL-U that is written afresh
        self.width = len(names)
        self.places = {name: place for place, name in enumerate(names)}
        rows = [row.split("\t") for row in re.findall(r"(?m)^\d+\t.*", file.head[:4000])[:3]]
        columns = Columns(
            file.name, {name: [row[at] for row in rows if at < len(row)] for name, at in self.places.items()}, options
        )
        self.word = columns.choose_words("form") or 1
        candidates = [place for place in range(2, self.width) if names[place] not in ("head", "lemma")]
        self.target = target = columns.choose_target(self.word, candidates)
        if target.name in ("id", "head"):
            raise SeqbpError(columns.asking(f"the {target.name} column holds no tags; choose another with `column=`"))
        if target.place is None and target.refusal is None:
            cause = f"there is no column {target.name!r}; choose one with `column=`, or use `to='tsv'`"
            self.target = target._replace(refusal=columns.asking(cause))
        self.schema = Schema("conllu", names, names[self.word], target.name, token_id="id")
        self.words_only = options.words_only and target.name in (options.column, *options.default_columns)
        self.others = {name: at for name, at in self.places.items() if at not in (0, self.word)}

    def parse(self, passage: Passage, is_filled: bool) -> Iterable[Record | str]:
        return _Block(self, passage, is_filled).records()

    def check_rows(self, rows: Sequence[str], lines: Sequence[int]) -> None:
        for expected, (line, row) in enumerate(zip(lines, rows), 1):
            cells = row.split("\t")
            if len(cells) != self.width:
                hint = "; if this is another kind of table, use `format='columns'`"
                cause = f"a CoNLL-U line has {self.width} tab-separated fields, not {len(cells)}{hint}"
                raise line_error(self.file_name, line, cause)
            if cells[0].strip(" ") != str(expected):
                hint = "; is a blank line missing before it?" if cells[0] == "1" else ""
                raise line_error(self.file_name, line, f"expected word id {expected}, not {cells[0][:20]!r}{hint}")


class _Block:
    """Many whole sentences. Each column is read once for all of them, and then shared out."""

    def __init__(self, layout: _ConlluLayout, passage: Passage, is_filled: bool) -> None:
        from seqbp.corpus.formats.conllu_lines import Lines  # NumPy is too slow to import for `seqbp --help`

        self.layout, self._passage, self._read_tag = layout, passage, _TAG_READERS[is_filled]
        self._lines = Lines(passage.text)
        self._slices = list(starmap(slice, pairwise(self._lines.bounds.tolist())))
        self._first_lines: list[int] = self._lines.first_lines.tolist()
        self._templates: dict[tuple[int, ...], list[bytes]] = {}

    def records(self) -> Iterable[Record | str]:
        if not self._slices:
            return [self._passage.raw()]
        return map(_ConlluRecord, self._sentences(), repeat(self), range(len(self._slices)))

    def _sentences(self) -> list[Sentence]:
        layout, found, first_line = self.layout, self._lines, self._passage.line
        numbers = (found.rows + first_line).tolist()
        lines = self._by_sentence(numbers)
        for index in found.doubtful(layout.width):
            layout.check_rows(found.whole_lines(found.rows[self._slices[index]]), lines[index])
        words = found.column(layout.word, padding=" ")
        if not all(words):
            raise line_error(layout.file_name, numbers[words.index("")], "the word is empty")
        sources = list(map(Source, repeat(layout.file_name), lines, repeat(layout.schema)))
        firsts = map(first_line.__add__, self._first_lines)
        unparsed = map(_Unparsed, found.sentence_texts(), firsts, lines, repeat(layout.others))
        optional = (each or repeat(None) for each in (self._tags(), self._heads(sources), self._relations()))
        return [
            trusted_sentence(words=words, columns=columns, source=source, tags=tags, heads=heads, relations=relations)
            for words, columns, source, tags, heads, relations in zip(
                self._by_sentence(words), unparsed, sources, *optional
            )
        ]

    def _by_sentence(self, values: list[Any]) -> list[Any]:
        return list(map(values.__getitem__, self._slices))

    def _tags(self) -> list[list[Label]] | None:
        if self.layout.target.place is None or self.layout.words_only:
            return None
        return self._by_sentence(list(map(self._read_tag, self._lines.column(self.layout.target.place))))

    def _heads(self, sources: list[Source]) -> list[list[int] | None] | None:
        if (place := self.layout.places.get("head")) is None:
            return None
        numbers, doubtful = self._lines.heads(place)
        cells = self._lines.column(place) if doubtful else []
        parsed = {index: parse_heads(cells[self._slices[index]], sources[index]) for index in doubtful}
        if self.layout.words_only:
            return None
        return [parsed.get(index, heads) for index, heads in enumerate(self._by_sentence(numbers.tolist()))]

    def _relations(self) -> list[list[str] | None] | None:
        if (place := self.layout.places.get("deprel")) is None or self.layout.words_only:
            return None
        relations = self._by_sentence(self._lines.column(place))
        return [None if each[0] == "_" and each.count("_") == len(each) else each for each in relations]

    def splice(self, first: int, stop: int, columns: Mapping[int, Sequence[str]]) -> str:
        """The text of some sentences, with new cells in the columns at the given places."""
        places = tuple(sorted(columns))
        if places not in self._templates:
            self._templates[places] = self._lines.templates(places)
        gaps = from_bytes(b"".join(self._templates[places][first:stop])).split("\0")
        pieces = ["\t"] * (3 * len(gaps) - 2)  # a gap, a tab, a cell, and so on
        pieces[::3] = gaps
        for order, place in enumerate(places):
            pieces[3 * order + 2 :: 3 * len(places)] = columns[place]
        text = "".join(pieces)
        if not self._passage.endings:
            return text
        return with_endings(text, self._passage.endings[self._first_lines[first] : self._first_lines[stop]])


class _ConlluRecord(Record):
    can_rewrite = True
    format = "conllu"
    block: _Block

    def __init__(self, sentence: Sentence, block: _Block, index: int) -> None:
        self.sentence, self.column, self.shape = sentence, block.layout.target.name, block.layout.shape
        self.block, self._index = block, index

    def joined(self, neighbours: Sequence[Record]) -> Record:
        sentences = [record.sentence for record in neighbours]
        lines = list(chain.from_iterable([each.source.lines for each in sentences if each.source]))
        words = list(chain.from_iterable([each.words for each in sentences]))
        whole = copy(self)
        whole.sentence = trusted_sentence(words=words, source=Source(self.block.layout.file_name, lines))
        whole.sentences, whole.after = len(neighbours), neighbours[-1].after
        return whole

    def rewrite(self, tags: Sequence[Label], extras: Extras) -> str:
        layout = self.block.layout
        if layout.target.place is None:
            raise SeqbpError(layout.target.refusal)
        columns = {layout.target.place: writable_tags(layout.target.name, tags, self.sentence)}
        if extras.confidences is not None:
            if "misc" not in layout.others or layout.target.name == "misc":
                raise cannot_hold("conllu", "confidences without a free MISC column", self.sentence)
            columns[layout.others["misc"]] = with_confidences(self.sentence.columns["misc"], extras)
        return self.before + self.block.splice(self._index, self._index + self.sentences, columns) + self.after


def writable_column(
    name: str, values: Sequence[Label], sentence: Sentence, missing: str | None = None
) -> Sequence[str]:
    return writable(values, "conllu", sentence, "\t " if name in _WITHOUT_SPACES else "\t", missing)


def writable_tags(name: str, tags: Sequence[Label], sentence: Sentence) -> Sequence[str]:
    if name in (*LISTS, "lemma"):
        return writable_column(name, [tag or "_" for tag in tags], sentence)
    return writable_column(name, tags, sentence, missing="_")


def with_confidences(misc: Sequence[str], extras: Extras) -> list[str]:
    if "Confidence=" in "".join(misc):
        misc = [_OLD_CONFIDENCE.sub("", cell).lstrip("|") for cell in misc]
    return [
        f"Confidence={value}" if cell in ("_", "") else f"{cell}|Confidence={value}"
        for cell, value in zip(misc, extras.as_columns()["confidence"])
    ]


def read_conllu(file: TextFile, options: Options) -> Iterator[Piece]:
    layout = _ConlluLayout(file, options)
    filled_cell = re.compile(rf"(?m)^\d+(?:\t[^\t\n]*){{{(layout.target.place or 1) - 1}}}\t *[^_ \t\n]")
    is_unsure, is_filled = layout.target.name in LISTS and not layout.words_only, False
    held: list[Passage] = []  # until it is known what `_` means
    for passage in paragraph_runs(file.chunks(), MAX_LINE_LENGTH):
        if passage.continues:
            raise too_long(f"{file.name}, line {passage.line}", "a sentence with no blank line after it")
        held.append(passage)
        is_filled = is_filled or (is_unsure and filled_cell.search(passage.text) is not None)
        if is_filled or not is_unsure or (options.tagging and sum(len(each.text) for each in held) > MAX_LINE_LENGTH):
            yield from (Piece(layout.parse, each, is_filled) for each in held)
            held = []
    yield from (Piece(layout.parse, each, is_filled) for each in held)
