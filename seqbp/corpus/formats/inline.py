"""A sentence on each line: word/TAG, word_TAG, or words alone."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from seqbp.corpus.sentence import Sentence, Source, trusted_sentence
from seqbp.corpus.streams.columns import only_tag_column
from seqbp.corpus.streams.cutting import cut_notice, cut_points
from seqbp.corpus.streams.limits import MAX_RUN_LENGTH
from seqbp.corpus.streams.options import Options
from seqbp.corpus.streams.passages import Passage
from seqbp.corpus.streams.records import Extras, Item, Piece, Record, cannot_hold, writable, writable_words
from seqbp.corpus.streams.sources import TextFile, line_error
from seqbp.corpus.values import Label

SEPARATORS = {"slash": "/", "underscore": "_"}
# The Penn Treebank's .pos files put brackets round noun phrases and a rule between paragraphs.
PENN_DECORATION = re.compile(r"[\[\]]|={10,}")
_TOKEN = re.compile(r"(?!\ufeff\Z)[^ \t\r\n]+")
_WORDS_BETWEEN_NO_BREAK_SPACES = re.compile(r"\xa0[^\xa0\d]+\xa0")  # not a number such as 1 000 000
_NO_BREAK_SPACE_IN_TAG = {mark: re.compile(f"{mark}[^{mark} \t\xa0]+\xa0") for mark in SEPARATORS.values()}


def split_tokens(line: str) -> list[str]:
    """Unlike str.split, this leaves no-break spaces and U+2028 inside their word."""
    return list(filter(None, line.replace("\t", " ").split(" "))) if line.strip() else []


def _lines(chunks: Iterable[Passage]) -> Iterator[tuple[list[str], int, bool, str]]:
    """Each line's tokens, its number, whether it has ended, and its text: a very long line comes in parts."""
    for chunk in chunks:
        for line, text, ending in chunk.lines():
            yield split_tokens(text), line, bool(ending), text + ending
    yield [], 0, True, ""


def _penn_lines(chunks: Iterable[Passage]) -> Iterator[tuple[list[str], int, bool, str]]:
    """In a .pos file a sentence runs over several lines, and only a rule surely ends one."""
    for tokens, line, _, _ in _lines(chunks):
        kept = [token for token in tokens if not PENN_DECORATION.fullmatch(token)]
        yield kept, line, bool(tokens) and not kept, ""
    yield [], 0, True, ""


def read_inline(format: str, file: TextFile, options: Options) -> Iterator[Item]:
    has_tags = format in SEPARATORS
    column = only_tag_column(file.name, options) if has_tags else None
    is_penn = has_tags and re.search(r"(?m)^\[ \S+/", file.head) is not None
    parser, chunks = _Parser(file.name, format, column, is_penn, options), file.chunks(whole_lines=False)
    if is_penn:
        yield from parser.parse(chunks)
    for chunk in chunks:
        if chunk.text.endswith("\n"):
            yield Piece(parser.parse, [chunk])
        else:
            yield from parser.parse(_until_a_line_ends(chunk, chunks))


def _until_a_line_ends(first: Passage, others: Iterator[Passage]) -> Iterator[Passage]:
    yield first
    for chunk in others:
        yield chunk
        if chunk.text.endswith("\n"):
            return


class _TaggedLine(Record):
    can_rewrite = True

    def __init__(self, sentence: Sentence, format: str, line: str) -> None:
        super().__init__(sentence, format, "tag")
        self._line = line

    def rewrite(self, tags: Sequence[Label], extras: Extras) -> str:
        tokens = iter(write_inline(self.format, self.sentence, tags, extras)[:-1].split(" "))
        return self.before + _TOKEN.sub(lambda _: next(tokens), self._line) + self.after


class _Parser(NamedTuple):
    name: str
    format: str
    column: str | None
    is_penn: bool
    options: Options

    def parse(self, chunks: Iterable[Passage]) -> Iterator[Record | str]:
        words: list[str] = []
        tags: list[str] = []
        lines: list[int] = []
        cutting, whole = self.is_penn, ""
        for tokens, line, ended, text in (_penn_lines if self.is_penn else _lines)(chunks):
            new_words, new_tags = self._words_and_tags(tokens, line)
            words += new_words
            tags += new_tags
            lines += [line] * len(tokens)
            whole += text
            if not words and self.column and whole:
                yield whole
                whole = ""
            if not words or not (ended or len(words) > MAX_RUN_LENGTH):
                continue
            if cutting or len(words) > MAX_RUN_LENGTH:
                starts, cutting = [0, *self._cut_points(words)], True
                for start, end in pairwise(starts):
                    yield self._record(words[start:end], tags[start:end], lines[start:end])
                del words[: starts[-1]], tags[: starts[-1]], lines[: starts[-1]]
            if ended:
                yield self._record(words, tags, lines, "" if cutting else whole)
                words, tags, lines = [], [], []
            cutting, whole = self.is_penn or not ended, ""

    def _words_and_tags(self, tokens: list[str], line: int) -> tuple[Sequence[str], Sequence[str]]:
        if self.format in SEPARATORS and tokens:
            return _split_tags(tokens, SEPARATORS[self.format], self.name, line)
        if len(tokens) == 1 and _WORDS_BETWEEN_NO_BREAK_SPACES.search(tokens[0]):
            cause = "the tokens have no-break spaces between them; use plain ones, or `format='text'`"
            raise line_error(self.name, line, cause)
        return tokens, ()

    def _cut_points(self, words: list[str]) -> list[int]:
        points = cut_points(words)
        if points and not self.is_penn:
            self.options.report_cut(cut_notice(self.name))
        return points

    def _record(self, words: list[str], tags: list[str], lines: list[int], line: str = "") -> Record:
        sentence = trusted_sentence(words=words, tags=tags or None, source=Source(self.name, lines))
        return _TaggedLine(sentence, self.format, line) if tags and line else Record(sentence, self.format, self.column)


def _split_tags(tokens: list[str], separator: str, name: str, line: int) -> tuple[Sequence[str], Sequence[str]]:
    """The tag follows the last separator, so 1/2/CD and //SYM are the words 1/2 and /."""
    words, _, tags = zip(*[token.rpartition(separator) for token in tokens])
    if not (all(words) and all(tags)):
        token = next(token for token, word, tag in zip(tokens, words, tags) if not (word and tag))
        cause = f"{token[:40]!r} is not word{separator}TAG; if this is another format, name it with `format=`"
        raise line_error(name, line, cause)
    if _has_unclear_space(" ".join(tokens), separator):
        raise line_error(name, line, "a no-break space follows a tag; put a plain space between tokens")
    return words, tags


def _has_unclear_space(line: str, separator: str) -> bool:
    return "\xa0" in line and _NO_BREAK_SPACE_IN_TAG[separator].search(line) is not None


def write_inline(format: str, sentence: Sentence, tags: Sequence[Label], extras: Extras) -> str:
    separator = SEPARATORS[format]
    if extras.as_columns():
        raise cannot_hold(format, "probabilities or further columns", sentence)
    words = writable_words(sentence, format, " \t")
    line = " ".join(map(separator.join, zip(words, writable(tags, format, sentence, f" \t{separator}"))))
    if _has_unclear_space(line, separator):
        raise cannot_hold(format, f"a no-break space after {separator}", sentence)
    return line + "\n"
