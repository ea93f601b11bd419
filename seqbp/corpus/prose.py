"""Raw text, handed to the tokeniser a paragraph at a time."""

from bisect import bisect
from collections.abc import Callable, Iterator, Sequence

from seqbp.corpus.cutting import cut_notice
from seqbp.corpus.limits import MAX_LINE_LENGTH, MAX_RUN_LENGTH, too_long
from seqbp.corpus.options import Options
from seqbp.corpus.passages import BLANK_LINES, LINE_ENDING, paragraphs
from seqbp.corpus.records import Record
from seqbp.corpus.sentence import Sentence, Source
from seqbp.corpus.sources import CHUNK_LENGTH, TextFile

Span = tuple[Sequence[str], Sequence[tuple[int, int]]]  # words and their offsets


def read_text(file: TextFile, options: Options) -> Iterator[Record]:
    """Offsets count characters from the start of the file."""
    split_text = options.split_text or _default_tokeniser()
    text, base, line = "", 0, 1
    for passage in paragraphs(file.chunks(whole_lines=False), BLANK_LINES, CHUNK_LENGTH):
        text += passage.raw()
        if len(text) > MAX_LINE_LENGTH:
            raise too_long(f"{file.name}, line {line}", "a sentence")
        spans = [span for sentence in split_text(text) for span in _bounded(sentence, file, options)]
        # The last sentence of an unfinished paragraph may go on, so it is read again with what follows.
        used = spans.pop()[1][0][0] if passage.continues and spans else len(text)
        line_starts = [match.end() for match in LINE_ENDING.finditer(text, 0, used)]
        for words, offsets in spans:
            source = Source(file.name, [line + bisect(line_starts, start) for start, _ in offsets])
            moved = [(base + start, base + end) for start, end in offsets]
            yield Record(Sentence(words, offsets=moved, source=source), "text")
        text, base, line = text[used:], base + used, line + len(line_starts)


def _default_tokeniser() -> Callable[[str], list[Sentence]]:
    from seqbp.corpus.tokenize import tokenize

    return tokenize


def _bounded(sentence: Sentence, file: TextFile, options: Options) -> Iterator[Span]:
    if sentence.offsets is None:
        raise TypeError("split_text must return sentences with offsets")
    if len(sentence) > MAX_RUN_LENGTH:
        options.report_cut(cut_notice(file.name))
    for start in range(0, len(sentence), MAX_RUN_LENGTH):
        yield sentence.words[start : start + MAX_RUN_LENGTH], sentence.offsets[start : start + MAX_RUN_LENGTH]
