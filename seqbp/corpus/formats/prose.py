"""Raw text, handed to the tokeniser some paragraphs at a time."""

from bisect import bisect
from collections.abc import Iterator, Sequence

from seqbp.corpus.sentence import Schema, Source, trusted_sentence
from seqbp.corpus.streams.cutting import cut_notice
from seqbp.corpus.streams.limits import MAX_LINE_LENGTH, MAX_RUN_LENGTH, too_long
from seqbp.corpus.streams.options import Options
from seqbp.corpus.streams.passages import LINE_ENDING, Passage, paragraph_runs
from seqbp.corpus.streams.records import Piece, Record
from seqbp.corpus.streams.sources import CHUNK_LENGTH, TextFile

Span = tuple[Sequence[str], Sequence[tuple[int, int]]]  # words and their offsets

_SCHEMA = Schema("text")
_TAIL_LENGTH = 2000  # characters: enough for a few sentences, and quick to tokenise


def read_text(file: TextFile, options: Options) -> Iterator[Piece]:
    """Offsets count characters from the start of the file."""
    text, base, line = "", 0, 1
    for passage in paragraph_runs(file.chunks(whole_lines=False), CHUNK_LENGTH):
        text += passage.raw()
        if len(text) > MAX_LINE_LENGTH:
            raise too_long(f"{file.name}, line {line}", "a sentence")
        # The last sentence of an unfinished paragraph may go on, so it waits for what follows.
        used = _last_sentence_start(text, file.name, options) if passage.continues else len(text)
        whole = Passage.from_raw(text[:used], line)
        yield Piece(_records, whole, base, file.name, options)
        text, base, line = text[used:], base + used, line + whole.text.count("\n")


def _last_sentence_start(text: str, name: str, options: Options) -> int:
    tail = max(len(text) - _TAIL_LENGTH, 0)
    spans = list(_spans(text[tail:], tail, name, options))
    if len(spans) < 3:  # the first break may be wrong, as the tail can start inside a word
        spans = list(_spans(text, 0, name, options))
    return spans[-1][1][0][0] if spans else len(text)


def _records(passage: Passage, base: int, name: str, options: Options) -> Iterator[Record]:
    text = passage.raw()
    line_starts = [base + match.end() for match in LINE_ENDING.finditer(text)]
    for words, offsets in _spans(text, base, name, options):
        source = Source(name, _lines(offsets, line_starts, passage.line), _SCHEMA)
        written = text[offsets[0][0] - base : offsets[-1][1] - base]
        yield Record(trusted_sentence(words=words, offsets=offsets, source=source, text=written), "text")


def _lines(offsets: Sequence[tuple[int, int]], line_starts: list[int], first: int) -> list[int]:
    """Each word's line."""
    lines: list[int] = []
    while len(lines) < len(offsets):
        line = bisect(line_starts, offsets[len(lines)][0])
        stop = bisect(offsets, (line_starts[line],), len(lines) + 1) if line < len(line_starts) else len(offsets)
        lines += [first + line] * (stop - len(lines))
    return lines


def _spans(text: str, base: int, name: str, options: Options) -> Iterator[Span]:
    from seqbp.corpus.english.tokenize import cut_text  # NumPy is too slow to import for `seqbp --help`

    for words, offsets in cut_text(text, base):
        if len(words) <= MAX_RUN_LENGTH:
            yield words, offsets
            continue
        options.report_cut(cut_notice(name))
        for start in range(0, len(words), MAX_RUN_LENGTH):
            yield words[start : start + MAX_RUN_LENGTH], offsets[start : start + MAX_RUN_LENGTH]
