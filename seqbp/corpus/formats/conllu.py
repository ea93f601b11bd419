"""CoNLL-U (Nivre et al., 2016), and its CoNLL-X and CoNLL-U Plus relatives."""

import re
from bisect import bisect
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise, repeat, starmap
from typing import Any

from seqbp.corpus.sentence import Multiword, Schema, Sentence, Source, trusted_sentence
from seqbp.corpus.streams.columns import Columns
from seqbp.corpus.streams.entries import Entry, Extras, Piece, Tags, cannot_hold, parse_heads, tag_reader, writable
from seqbp.corpus.streams.limits import MAX_LINE_LENGTH
from seqbp.corpus.streams.sources import Passage, TextFile, paragraphs

NAMES = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
LISTS = ("feats", "misc")  # here `_` is a value, the empty list, unless the whole column is `_`
_WITHOUT_SPACES = frozenset(NAMES) - {"form", "lemma", "misc"}
_DECLARED_NAMES = re.compile(r"# *global\.columns *= *(ID FORM .*)")
_OLD_CONFIDENCE = re.compile(r"(?:^|\|)Confidence=[01]\.\d{4}(?![^|])")
# A comment, a range, an empty node or white space, after the line break that makes it quick to find.
_NOT_A_WORD = re.compile(r"\n( *(?:#|\d+[-.]\d+ *\t).*|[^\S\n]*)(?![^\n])")
_RANGE = re.compile(r" *(\d{1,9})-(\d{1,9}) *\t")
_EMPTY_NODE = re.compile(r" *\d{1,9}\.\d+ *\t")
_TEXT = re.compile(r"# *text *= ?(.*)")

_TAG_READERS = {False: tag_reader(missing="_"), True: tag_reader(missing="")}


def read_conllu(file: TextFile, format: str) -> Iterator[Piece]:
    layout = _ConlluLayout(file)
    filled_cell = re.compile(rf"(?m)^\d+(?:\t[^\t\n]*){{{(layout.target.place or 1) - 1}}}\t *[^_ \t\n]")
    is_unsure, is_filled = layout.target.name in LISTS and not layout.words_only, False
    held: list[Passage] = []  # until it is known what `_` means
    for passage in paragraphs(file.chunks(), longest=MAX_LINE_LENGTH):
        if passage.continues:
            raise file.too_large(passage.line, "a sentence with no blank line after it")
        held.append(passage)
        is_filled = is_filled or (is_unsure and filled_cell.search(passage.text) is not None)
        holds_too_much = file.options.tagging and sum(len(each.text) for each in held) > MAX_LINE_LENGTH
        if is_filled or not is_unsure or holds_too_much:
            yield from (Piece(_Block, layout, each, is_filled) for each in held)
            held = []
    yield from (Piece(_Block, layout, each, is_filled) for each in held)


class _ConlluLayout:
    """What each column of a file is for."""

    def __init__(self, file: TextFile) -> None:
        self.file, options, declared = file, file.options, _DECLARED_NAMES.match(file.head)
        self.names = names = tuple(declared[1].lower().split()) if declared else NAMES
        self.places = {name: place for place, name in enumerate(names)}
        rows = [row.split("\t") for row in re.findall(r"(?m)^\d+\t.*", file.head[:4000])[:3]]
        sample = {name: [row[at] for row in rows if at < len(row)] for name, at in self.places.items()}
        columns = Columns(file.name, sample, options)
        self.word = columns.choose_words("form") or 1
        candidates = [place for place in range(2, len(columns.names)) if names[place] not in ("head", "lemma")]
        self.target = target = columns.choose_target(self.word, candidates)
        if target.name in ("id", "head"):
            raise columns.refusal(f"the {target.name} column holds no tags; choose another with `column=`")
        cause = f"there is no column {target.name!r}; choose one with `column=`, or use `to='tsv'`"
        self.refusal = target.refusal or columns.refusal(cause)  # if the target has no place
        self.schema = Schema("conllu", names, names[self.word], target.name, token_id="id")
        self.words_only = options.words_only and target.name in (options.column, *options.default_columns)
        self.others = {name: at for name, at in self.places.items() if at not in (0, self.word)}

    def check_rows(self, rows: Sequence[str], lines: Sequence[int]) -> None:
        for expected, (line, row) in enumerate(zip(lines, rows), 1):
            cells = row.split("\t")
            if len(cells) != len(self.names):
                cause = f"a CoNLL-U line has {len(self.names)} tab-separated fields, not {len(cells)}"
                raise self.file.error(line, f"{cause}; if this is another kind of table, use `format='columns'`")
            if cells[0].strip(" ") != str(expected):
                hint = "; is a blank line missing before it?" if cells[0] == "1" else ""
                raise self.file.error(line, f"expected word id {expected}, not {cells[0][:20]!r}{hint}")


class _Block:
    """Many whole sentences, which it yields as entries. Each column is read once for all, and then shared out."""

    def __init__(self, layout: _ConlluLayout, passage: Passage, is_filled: bool) -> None:
        from seqbp.corpus.formats.conllu_lines import Lines  # NumPy is too slow to import for `seqbp --help`

        self._layout, self._passage, self._read_tag = layout, passage, _TAG_READERS[is_filled]
        self._lines = Lines(passage.text, _NOT_A_WORD)
        self._slices = list(starmap(slice, pairwise(self._lines.bounds.tolist())))
        self._first_lines: list[int] = self._lines.first_lines.tolist()
        self._templates: dict[tuple[int, ...], list[bytes]] = {}
        layout.file.skipped += self._lines.skipped

    def __iter__(self) -> Iterator[Entry | str]:
        if not self._slices:
            return iter([self._passage.raw()])
        names, column, rewrite = self._layout.names, self._layout.target.name, self._rewrite
        shape = None if names == NAMES else names  # None, as for CoNLL-U that is written afresh
        return map(Entry, self._sentences(), *map(repeat, ("conllu", column, rewrite, shape)))

    def _sentences(self) -> list[Sentence]:
        layout, found, width = self._layout, self._lines, len(self._layout.names)
        numbers = (found.rows + self._passage.line).tolist()
        lines = self._by_sentence(numbers)
        for index in found.doubtful(width):
            layout.check_rows(found.whole_lines(found.rows[self._slices[index]]), lines[index])
        words = found.column(layout.word, padding=" ")
        if not all(words):
            raise layout.file.error(numbers[words.index("")], "the word is empty")
        sources = list(map(Source, repeat(layout.file.name), lines, repeat(layout.schema)))
        unparsed = map(_Unparsed, found.sentence_texts(), repeat(layout.others), repeat(width))
        optional = (each or repeat(None) for each in (self._tags(), self._heads(sources), self._relations()))
        return [
            trusted_sentence(words=words, columns=columns, source=source, tags=tags, heads=heads, relations=relations)
            for words, columns, source, tags, heads, relations in zip(
                self._by_sentence(words), unparsed, sources, *optional
            )
        ]

    def _by_sentence(self, values: list[Any]) -> list[Any]:
        return list(map(values.__getitem__, self._slices))

    def _tags(self) -> list[Tags] | None:
        if self._layout.target.place is None or self._layout.words_only:
            return None
        return self._by_sentence(list(map(self._read_tag, self._lines.column(self._layout.target.place))))

    def _heads(self, sources: list[Source]) -> list[list[int] | None] | None:
        if (place := self._layout.places.get("head")) is None:
            return None
        numbers, doubtful = self._lines.heads(place)
        cells = self._lines.column(place) if doubtful else []
        parsed = {index: parse_heads(cells[self._slices[index]], sources[index]) for index in doubtful}
        if self._layout.words_only:
            return None
        return [parsed.get(index, heads) for index, heads in enumerate(self._by_sentence(numbers.tolist()))]

    def _relations(self) -> list[list[str] | None] | None:
        if (place := self._layout.places.get("deprel")) is None or self._layout.words_only:
            return None
        relations = self._by_sentence(self._lines.column(place))
        return [None if each[0] == "_" and each.count("_") == len(each) else each for each in relations]

    def _rewrite(self, entry: Entry, tags: Tags, extras: Extras) -> str:
        layout, sentence = self._layout, entry.sentence
        if layout.target.place is None:
            raise layout.refusal
        columns = {layout.target.place: writable_cells(layout.target.name, tags, sentence)} if tags else {}
        for name, values in (extras.columns or {}).items():
            if name not in layout.others:
                raise layout.file.error(1, f"the file's `global.columns` has no {name.upper()}; add that column")
            columns[layout.others[name]] = writable_cells(name, values, sentence, is_target=False)
        if extras.confidences is not None:
            if "misc" not in layout.others or layout.target.name == "misc":
                raise cannot_hold("conllu", "confidences without a free MISC column", sentence)
            columns[layout.others["misc"]] = with_confidences(sentence.columns["misc"], extras)
        assert sentence.source
        first, last = (bisect(self._first_lines, sentence.source.lines[at] - self._passage.line) for at in (0, -1))
        return entry.before + self._splice(first - 1, last, columns) + entry.after

    def _splice(self, first: int, stop: int, columns: Mapping[int, Sequence[str]]) -> str:
        """The text of some sentences, with new cells in the columns at the given places."""
        places = tuple(sorted(columns))
        if places not in self._templates:
            self._templates[places] = self._lines.templates(places)
        gaps = b"".join(self._templates[places][first:stop]).decode(errors="surrogatepass").split("\0")
        pieces = ["\t"] * (3 * len(gaps) - 2)  # a gap, a tab, a cell, and so on
        pieces[::3] = gaps
        for order, place in enumerate(places):
            pieces[3 * order + 2 :: 3 * len(places)] = columns[place]
        return self._passage.restore_endings("".join(pieces), slice(self._first_lines[first], self._first_lines[stop]))


class _Unparsed(Mapping[str, Sequence[str]]):
    """A sentence's columns and its lines that are not words. Most are never looked at, so they are split on use."""

    __slots__ = ("_places", "_text", "_width")

    def __init__(self, text: bytes, places: dict[str, int], width: int) -> None:
        self._text, self._places, self._width = text, places, width

    def __getitem__(self, name: str) -> list[str]:
        return _cells_and_other_lines(self._text)[0][self._places[name] :: self._width]

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

    @property
    def comments(self) -> list[str]:
        return [line for line in _cells_and_other_lines(self._text)[1] if line.lstrip(" ").startswith("#")]

    @property
    def text(self) -> str | None:
        return next((found[1] for found in map(_TEXT.fullmatch, self.comments) if found), None)

    @property
    def empty_nodes(self) -> list[str]:
        return list(filter(_EMPTY_NODE.match, _cells_and_other_lines(self._text)[1]))

    @property
    def multiwords(self) -> list[Multiword]:
        found = []
        for ids in filter(None, map(_RANGE.match, _cells_and_other_lines(self._text)[1])):
            row = ids.string.split("\t")
            cells = {name: row[at] for name, at in self._places.items() if 1 < at < len(row) and row[at] != "_"}
            found.append(Multiword(int(ids[1]) - 1, int(ids[2]), row[1], cells))
        return found


@lru_cache(maxsize=1)  # a sentence's columns are asked for one after another
def _cells_and_other_lines(text: bytes) -> tuple[list[str], list[str]]:
    pieces = _NOT_A_WORD.split("\n" + text.decode(errors="surrogatepass"))
    return "".join(pieces[::2])[1:].replace("\n", "\t").split("\t"), pieces[1::2]


def writable_cells(name: str, tags: Tags, sentence: Sentence, is_target: bool = True) -> Sequence[str]:
    """The cells of a column. In the target column `_` is a missing tag, except where it is a value."""
    forbidden = "\t\n " if name in _WITHOUT_SPACES else "\t\n"
    if is_target and name not in (*LISTS, "lemma"):
        return writable(tags, "conllu", sentence, forbidden, missing="_")
    return writable(tags if all(tags) else [tag or "_" for tag in tags], "conllu", sentence, forbidden)


def without_confidences(misc: Sequence[str], names: Iterable[str]) -> Sequence[str]:
    """MISC cells without the probabilities that a pipeline gave for these columns."""
    if "Confidence" not in "".join(misc):
        return misc
    stale = tuple(f"Confidence{name.title()}=" for name in names)
    return ["|".join(item for item in cell.split("|") if not item.startswith(stale)) or "_" for cell in misc]


def may_have_confidences(sentence: Sentence) -> bool:
    """It spares splitting the columns."""
    return not isinstance(sentence.columns, _Unparsed) or b"Confidence" in sentence.columns._text


def with_confidences(misc: Sequence[str], extras: Extras) -> list[str]:
    if "Confidence=" in "".join(misc):
        misc = [_OLD_CONFIDENCE.sub("", cell).lstrip("|") for cell in misc]
    return [
        f"Confidence={value}" if cell in ("_", "") else f"{cell}|Confidence={value}"
        for cell, value in zip(misc, extras.as_columns()["confidence"])
    ]
