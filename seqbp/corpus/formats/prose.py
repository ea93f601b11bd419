"""Raw text, in pieces that a tokeniser can turn into sentences anywhere."""

from bisect import bisect
from collections.abc import Iterable, Iterator
from typing import Any

from seqbp.corpus.sentence import Sentence, Source
from seqbp.corpus.streams.entries import Entry, RawPiece
from seqbp.corpus.streams.limits import MAX_RUN_LENGTH
from seqbp.corpus.streams.options import TextCutter
from seqbp.corpus.streams.sources import LINE_ENDING, TextFile


def read_text(file: TextFile, format: str, parts: Iterable[str] | None = None) -> Iterator[RawPiece]:
    """Offsets count characters from the start of the file, or of `parts` that stand for its text."""
    breaks: list[int] = []  # the offsets at which lines start, from the latest window on

    def texts() -> Iterator[str]:
        start = 0
        for text in parts or (chunk.raw() for chunk in file.chunks(whole_lines=False, whole_words=False)):
            breaks.extend(start + ending.end() for ending in LINE_ENDING.finditer(text))
            start += len(text)
            yield text

    line = 1
    for window in file.options.tokenizer().windows(texts()):
        passed = bisect(breaks, window.start)
        line, breaks[:passed] = line + passed, []
        yield RawPiece(_entries, file, window, line, breaks[: bisect(breaks, window.start + len(window.text))])


def _entries(file: TextFile, window: Any, line: int, breaks: list[int], tokenizer: TextCutter) -> Iterator[Entry]:
    sentence: Any
    for sentence in tokenizer.sentences(window, **file.options.splitting):
        first, last = (line + bisect(breaks, sentence.offsets[at][0]) for at in (0, -1))
        lines = [first] * len(sentence) if first == last else [line + bisect(breaks, at) for at, _ in sentence.offsets]
        yield _entry(file, sentence, lines)


def _entry(file: TextFile, sentence: Sentence, lines: list[int]) -> Entry:
    if len(lines) >= MAX_RUN_LENGTH:
        file.report_cut()
    vars(sentence)["source"] = Source(file.name, lines)
    return Entry(sentence, "text")
