"""Working out from a table's first lines how it is divided and what each column is for."""

import re
from collections import Counter
from itertools import pairwise

from seqbp.corpus.formats.table.dialect import Dialect
from seqbp.corpus.formats.table.header import EXCEL_LINE, find_header, sample_lines, sure_header
from seqbp.corpus.sentence import Schema
from seqbp.corpus.streams import columns as known
from seqbp.corpus.streams.columns import Columns, find_column, plain_name
from seqbp.corpus.streams.sources import TextFile
from seqbp.corpus.tagsets import are_known_tags

_PROBABILITY = re.compile(r"(?:\S+ )?\d\.\d")  # how a cell of confidences or marginals starts
_NUMBERING = re.compile(r"(?:[Ss]entence:? ?)?\d+(?:[-.]\d+)?|")
_LIST_OF_WORDS = re.compile(r"\[\s*(?:['\"].*)?\]", re.DOTALL)
_PROSE = re.compile(r"\S \S+ \S|\w[。，！？]\w")  # three words, or two clauses in a script without spaces
_NLTK_DEPENDENCY_NAMES = ["word", "pos", "head", "deprel"]  # of a .dp file


class TableLayout:
    """Columns are given by their place from 0. Lines up to `header_line` are not rows."""

    def __init__(self, file: TextFile, format: str) -> None:
        self.file, self.dialect, options = file, _choose_dialect(file, format), file.options
        are_named = (options.word_column or options.default_word_column) and (options.column or options.default_columns)
        self.is_ragged = bool(are_named) and not self.dialect.is_csv  # the columns after the words and tags may vary
        self.header_line = int(bool(EXCEL_LINE.match(file.head)))
        self.header: str | None = None
        columns = self._read_first_rows(format)
        self._choose_columns(columns)
        self.first_tags = [] if self.target.place is None else columns.values[self.target.place]
        if not self.header and len(self.first_tags) > 2:
            self._refuse_doubtful(columns)
        id_names = (None if at is None else columns.names[at] for at in (self.sentence_id, self.token_id))
        self.schema = Schema(format, columns.names, columns.names[self.word], self.target.name, *id_names)

    def _choose_columns(self, columns: Columns) -> None:
        """The ids; the words, which are else the first column that is free; and the tags."""
        ids = self._find_ids(columns)
        free = [at for at, each in enumerate(columns.values) if at not in ids and (any(each) or not columns.values[0])]
        word = columns.choose_words()
        self.word = next(iter(free), 0) if word is None else word
        words = columns.values[self.word]
        self.has_lists = bool(words) and all(map(_LIST_OF_WORDS.fullmatch, words))  # each row is a sentence
        if not self.has_lists:
            refuse_documents(columns, self.word)
        self.target = self._choose_target(columns, [place for place in free if place != self.word])
        self.sentence_id, self.token_id = (None if at in (self.word, self.target.place) else at for at in ids)

    def _read_first_rows(self, format: str) -> Columns:
        """Find the header, and give the cells below it by column."""
        file, dialect = self.file, self.dialect
        head = dialect.mark_breaks_in_cells(file.head)[0] if dialect.is_csv else file.head
        width = _width(list(map(dialect.sample, sample_lines(head).values())), self.is_ragged)
        sample = sample_lines(head, lambda line: line[1:2] != " " and len(dialect.sample(line, width)) == width > 1)
        rows, self._first_line = [dialect.sample(line, width) for line in sample.values()], min(sample, default=1)
        names = _NLTK_DEPENDENCY_NAMES[:width] if file.suffix == ".dp" and width in (3, 4) else [""] * width
        at = find_header(file, format, rows, self._first_line) if rows and file.options.header is not False else None
        if at is not None:
            self.header_line, self.header = list(sample.items())[at]
            names, rows = dialect.sample(self.header), rows[at + 1 :]
        names = [name.strip() or str(number) for number, name in enumerate(names, 1)]
        name, count = Counter(names).most_common(1)[0]
        if count > 1:
            raise file.error(self.header_line, f"the header has {count} columns named {name[:40]!r}")
        cells = {name: [row[at].strip() for row in rows if len(row) > at] for at, name in enumerate(names)}
        return Columns(file.name, cells, file.options)

    def _find_ids(self, columns: Columns) -> tuple[int | None, int | None]:
        """The sentence id and the token id. A column of plain numbers is the first if its values repeat."""
        sentence_id, place = (find_column(columns.names, *names) for names in (known.SENTENCE_NAMES, known.ID_NAMES))
        first, *others = columns.values
        # Numbers with nothing but tags beside them are words.
        is_beside_words = len(others) > 1 or (others and columns.options.tagging and not are_known_tags(others[0]))
        if not self.header and is_beside_words and any(first) and all(map(_NUMBERING.fullmatch, first)):
            place = 0
        if sentence_id is not None or place is None:
            return sentence_id, place
        has_gaps, ids = "\n\n" in self.file.head.strip().replace(" ", ""), columns.values[place]
        firsts = ("0", "1") if has_gaps else ()  # these repeat after a sentence of one word
        repeats = sum(later in ("", earlier) and later not in firsts for earlier, later in pairwise(ids))
        return (place, None) if 3 * repeats > len(ids) else (None, place)

    def _choose_target(self, columns: Columns, free: list[int]) -> known.Target:
        """Among the columns that have a name for tags, or else those that are `free` and hold nothing else."""
        names = list(map(plain_name, columns.names))
        free = [at for at in free if names[at] not in known.KNOWN_NAMES and not (self.header and names[at].isdecimal())]
        free = [at for at in free if not all(map(_PROBABILITY.match, columns.values[at]))]
        candidates = [at for at, name in enumerate(names) if name in known.TAG_NAMES] or free
        return columns.choose_target(self.word, candidates if columns.values[self.word] else candidates[:1])

    def _refuse_doubtful(self, columns: Columns) -> None:
        """Without a header, a title reads as an untagged token, and swapped columns read as words."""
        words, tags, options = columns.values[self.word], self.first_tags, columns.options
        if options.header is None and not options.tagging and not tags[0] and len(tags) > 5 and all(tags[3:]):
            cause = "only the first row has no tag; remove it if it is a title, or use `header=False`"
            raise self.file.error(self._first_line, cause)
        are_swapped = are_known_tags(words, options.known_tags) and not are_known_tags(tags, options.known_tags)
        if are_swapped and any(tags) and options.word_column is None:
            raise columns.refusal("the column of words seems to hold tags; place the words with `word_column=`")


def _choose_dialect(file: TextFile, format: str) -> Dialect:
    """Spreadsheets save .csv and .tsv with whichever separator the locale prefers."""
    lines = list(sample_lines(file.head).values())
    dialects = {mark: Dialect(mark, lines[0] if lines else "") for mark in ",;\t| "}
    counts = {mark: sum(mark in line.strip(" ") for line in lines) for mark in dialects}
    if format != "columns":
        for mark in ",;\t|":
            rows = list(map(dialects[mark].sample, lines[:20]))
            if (at := sure_header(file, rows)) is not None and len(rows[at]) > 1:
                return dialects[mark]
        commonest = max(",;\t|", key=counts.__getitem__)
        if format == "csv" or (counts[commonest] == len(lines) and not counts["\t"]):
            return dialects[commonest]
    if counts["\t"] == len(lines):
        return dialects["\t"]
    is_even = len({len(dialects[" "].sample(line)) for line in lines}) == 1
    return dialects[" " if counts[" "] > (0 if is_even else max(counts["\t"], len(lines) / 2)) else "\t"]


def _width(rows: list[list[str]], is_ragged: bool) -> int:
    widths, filled = Counter(map(len, rows)), {sum(map(bool, row)) for row in rows}
    if len(widths) > 1 and len(filled) == 1:  # runs of tabs line the columns up
        return max(filled)
    return max(widths, key=lambda width: (1 if is_ragged else widths[width], width), default=1)


def refuse_documents(columns: Columns, word: int) -> None:
    """A column that a header calls `word`, `token` or `form` is trusted. Any other must not hold running text."""
    name, cells = columns.names[word], list(map(str, columns.values[word]))
    if plain_name(name) in set(known.WORD_NAMES) - {"text"}:
        return
    is_bare = name.isdecimal() and len(columns.names) > 1  # names and Vietnamese words have spaces too
    is_spaced = not is_bare and 2 * sum(" " in cell for cell in cells) > len(cells)
    if is_spaced or (2 if is_bare else 4) * sum(bool(_PROSE.search(cell)) for cell in cells) > len(cells):
        raise columns.refusal(
            f"column {name} holds whole sentences or documents, not tokens; give those to "
            "`seqbp annotate` or seqbp.read_documents, or if they are tokens, name their column `word`"
        )
