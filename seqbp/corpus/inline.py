"""A sentence on each line: word/TAG, word_TAG, or words alone."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from seqbp.corpus.cutting import cut_notice, cut_points
from seqbp.corpus.limits import MAX_RUN_LENGTH
from seqbp.corpus.options import Options
from seqbp.corpus.records import Extras, Record, cannot_hold, writable, writable_words
from seqbp.corpus.sentence import Label, Sentence, Source
from seqbp.corpus.sources import TextFile
from seqbp.corpus.target import choose_target

SEPARATORS = {"slash": "/", "underscore": "_"}
# The Penn Treebank's .pos files put brackets round noun phrases and a rule between paragraphs.
PENN_DECORATION = re.compile(r"[\[\]]|={10,}")
_WORDS_BETWEEN_NO_BREAK_SPACES = re.compile(r"\xa0[^\xa0\d]+\xa0")  # not a number such as 1 000 000
_NO_BREAK_SPACE_IN_TAG = {mark: re.compile(f"{mark}[^{mark} \t\xa0]+\xa0") for mark in SEPARATORS.values()}


def split_tokens(line: str) -> list[str]:
    """Unlike str.split, this leaves no-break spaces and U+2028 inside their word."""
    return list(filter(None, line.replace("\t", " ").split(" "))) if line.strip() else []


def _lines(file: TextFile) -> Iterator[tuple[list[str], int, bool]]:
    """Each line's tokens, its number, and whether it has ended: a very long line comes in parts."""
    line = 1
    for chunk in file.chunks(whole_lines=False):
        *whole, rest = chunk.text.split("\n")
        for line, text in enumerate(whole, chunk.line):
            yield split_tokens(text), line, True
        if rest:
            yield split_tokens(rest), chunk.line + len(whole), False
    yield [], line, True


def _penn_lines(file: TextFile) -> Iterator[tuple[list[str], int, bool]]:
    """In a .pos file a sentence runs over several lines, and only a rule surely ends one."""
    for tokens, line, _ in _lines(file):
        kept = [token for token in tokens if not PENN_DECORATION.fullmatch(token)]
        yield kept, line, bool(tokens) and not kept
    yield [], 0, True


def read_inline(format: str, file: TextFile, options: Options) -> Iterator[Record]:
    separator = SEPARATORS.get(format)
    column = None
    if separator is not None and not options.tagging:
        column = choose_target(file.name, ("word", "tag"), 0, [1], options).name
    is_penn = separator is not None and re.search(r"(?m)^\[ \S+/", file.head) is not None
    words: list[str] = []
    tags: list[str] = []
    lines: list[int] = []
    cutting = is_penn
    for tokens, line, ended in (_penn_lines if is_penn else _lines)(file):
        if separator is not None and tokens:
            tokens, new_tags = _split_tags(tokens, separator, file, line)
            tags += new_tags
        elif len(tokens) == 1 and _WORDS_BETWEEN_NO_BREAK_SPACES.search(tokens[0]):
            raise file.error(line, "the tokens have no-break spaces between them; use plain ones, or --from text")
        words += tokens
        lines += [line] * len(tokens)
        if not words or not (ended or len(words) > MAX_RUN_LENGTH):
            continue
        cutting = cutting or len(words) > MAX_RUN_LENGTH
        points = cut_points(words) if cutting else []
        if points and not is_penn:
            options.report_cut(cut_notice(file.name))
        ends = [*points, len(words)] if ended else points
        for start, end in pairwise([0, *ends]):
            source = Source(file.name, lines[start:end])
            yield Record(Sentence(words[start:end], tags[start:end] or None, source=source), format, column)
        del words[: ends[-1]], tags[: ends[-1]], lines[: ends[-1]]
        cutting = is_penn or not ended


def _split_tags(tokens: list[str], separator: str, file: TextFile, line: int) -> tuple[list[str], list[str]]:
    """The tag follows the last separator, so 1/2/CD and //SYM are the words 1/2 and /."""
    words, _, tags = zip(*[token.rpartition(separator) for token in tokens])
    if not (all(words) and all(tags)):
        token = next(token for token, word, tag in zip(tokens, words, tags) if not (word and tag))
        cause = f"{token[:40]!r} is not word{separator}TAG; if the text has no tags, use --from (format=)"
        raise file.error(line, cause)
    if _has_unclear_space(" ".join(tokens), separator):
        raise file.error(line, "a no-break space follows a tag; put a plain space between tokens")
    return list(words), list(tags)


def _has_unclear_space(line: str, separator: str) -> bool:
    return "\xa0" in line and _NO_BREAK_SPACE_IN_TAG[separator].search(line) is not None


def write_inline(format: str, sentence: Sentence, tags: Sequence[Label], extras: Extras) -> str:
    separator = SEPARATORS[format]
    if extras.confidences is not None or extras.cells is not None:
        raise cannot_hold(format, "probabilities", sentence)
    words = writable_words(sentence, format, " \t")
    line = " ".join(map(separator.join, zip(words, writable(tags, format, sentence, f" \t{separator}"))))
    if _has_unclear_space(line, separator):
        raise cannot_hold(format, f"a no-break space after {separator}", sentence)
    return line + "\n"
