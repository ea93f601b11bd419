"""Raw text, handed to the tokeniser some paragraphs at a time."""

from bisect import bisect
from collections.abc import Iterator

from seqbp.corpus.sentence import Source, trusted_sentence
from seqbp.corpus.streams.entries import Entry, Piece
from seqbp.corpus.streams.limits import MAX_LINE_LENGTH, MAX_RUN_LENGTH
from seqbp.corpus.streams.sources import LINE_ENDING, Passage, TextFile, paragraphs

_TAIL_LENGTH = 2000  # characters: enough for a few sentences, and quick to tokenise


def read_text(file: TextFile, format: str) -> Iterator[Piece]:
    """Offsets count characters from the start of the file."""
    text, base, line = "", 0, 1
    for passage in paragraphs(file.chunks(whole_lines=False)):
        text += passage.raw()
        if len(text) > MAX_LINE_LENGTH:
            raise file.too_large(line, "a sentence")
        # The last sentence of an unfinished paragraph may go on, so it waits for what follows.
        used = _last_sentence_start(file, text) if passage.continues else len(text)
        yield Piece(_entries, file, text[:used], base, line)
        text, base, line = text[used:], base + used, line + Passage.from_raw(text[:used], line).text.count("\n")


def _last_sentence_start(file: TextFile, text: str) -> int:
    tail = max(len(text) - _TAIL_LENGTH, 0)
    starts = [offsets[0][0] for _, offsets in _sentences(file, text[tail:], tail)]
    if len(starts) < 3:  # the first break may be wrong, as the tail can start inside a word
        starts = [offsets[0][0] for _, offsets in _sentences(file, text, 0)]
    return starts[-1] if starts else len(text)


def _entries(file: TextFile, text: str, base: int, line: int) -> Iterator[Entry]:
    breaks = [base + match.end() for match in LINE_ENDING.finditer(text)]
    for words, offsets in _sentences(file, text, base):
        start, end = offsets[0][0], offsets[-1][1]
        lines = [line + bisect(breaks, start)] * len(words)
        if line + bisect(breaks, end) > lines[0]:
            lines = [line + bisect(breaks, at) for at, _ in offsets]
        source, written = Source(file.name, lines), text[start - base : end - base]
        yield Entry(trusted_sentence(words=words, offsets=offsets, source=source, text=written), "text")


def _sentences(file: TextFile, text: str, base: int) -> Iterator[tuple[list[str], list[tuple[int, int]]]]:
    """Their words and offsets."""
    from seqbp.corpus.english.tokenize import cut_text  # NumPy is too slow to import for `seqbp --help`

    for words, offsets in cut_text(text, base):
        if len(words) > MAX_RUN_LENGTH:
            file.report_cut()
        for start in range(0, len(words), MAX_RUN_LENGTH):
            yield words[start : start + MAX_RUN_LENGTH], offsets[start : start + MAX_RUN_LENGTH]
