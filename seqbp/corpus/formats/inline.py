"""A sentence on each line: word/TAG, word_TAG, or words alone."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, pairwise

from seqbp.corpus.sentence import Sentence, Source, trusted_sentence
from seqbp.corpus.streams.columns import check_only_tag_column
from seqbp.corpus.streams.entries import Entry, Extras, Item, Piece, Tags, cannot_hold, writable
from seqbp.corpus.streams.limits import MAX_RUN_LENGTH, cut_points
from seqbp.corpus.streams.sources import Passage, TextFile

SEPARATORS = {"slash": "/", "underscore": "_"}
# The Penn Treebank's .pos files put brackets round noun phrases and a rule between paragraphs.
PENN_DECORATION = re.compile(r"[\[\]]|={10,}")
_TOKEN = re.compile(r"(?!\ufeff\Z)[^ \t\r\n]+")
_WORDS_BETWEEN_NO_BREAK_SPACES = re.compile(r"\xa0[^\xa0\d]+\xa0")  # not a number such as 1 000 000
_NO_BREAK_SPACE_IN_TAG = {mark: re.compile(f"{mark}[^{mark} \t\xa0]+\xa0") for mark in SEPARATORS.values()}


def split_tokens(line: str) -> list[str]:
    """Unlike str.split, this leaves no-break spaces and U+2028 inside their word."""
    return list(filter(None, line.replace("\t", " ").split(" "))) if line.strip() else []


def read_inline(file: TextFile, format: str) -> Iterator[Item]:
    chunks = file.chunks(whole_lines=False)
    if format in SEPARATORS:
        check_only_tag_column(file.name, file.options)
        if re.search(r"(?m)^\[ \S+/", file.head):
            yield from _parse(file, format, chunks, is_penn=True)
    for chunk in chunks:
        if chunk.text.endswith("\n"):
            yield Piece(_parse, file, format, [chunk])
        else:
            yield from _parse(file, format, _until_a_line_ends(chunk, chunks))


def _until_a_line_ends(first: Passage, others: Iterator[Passage]) -> Iterator[Passage]:
    for chunk in chain([first], others):
        yield chunk
        if chunk.text.endswith("\n"):
            return


def _lines(file: TextFile, chunks: Iterable[Passage], is_penn: bool) -> Iterator[tuple[list[str], int, bool, str]]:
    """Each line's tokens, its number, whether it ends a sentence, and its text. A very long line comes in parts."""
    for chunk in chunks:
        for line, text, ending in chunk.lines():
            tokens = split_tokens(text)
            if is_penn:  # a sentence runs over several lines, and only a rule surely ends one
                kept = [token for token in tokens if not PENN_DECORATION.fullmatch(token)]
                is_rule = bool(tokens) and not kept
                file.skipped += is_rule
                yield kept, line, is_rule, ""
            else:
                yield tokens, line, bool(ending), text + ending
    yield [], 0, True, ""


def _parse(file: TextFile, format: str, chunks: Iterable[Passage], is_penn: bool = False) -> Iterator[Entry | str]:
    words: list[str] = []
    tags: list[str] = []
    lines: list[int] = []
    cutting, whole = is_penn, ""

    def entry(words: list[str], tags: list[str], lines: list[int], text: str = "") -> Entry:
        sentence = trusted_sentence(words=words, tags=tags or None, source=Source(file.name, lines))
        return Entry(sentence, format, "tag" if tags else None, partial(_rewrite, text) if tags and text else None)

    for tokens, line, ended, text in _lines(file, chunks, is_penn):
        new_words, new_tags = _words_and_tags(file, format, tokens, line)
        words += new_words
        tags += new_tags
        lines += [line] * len(tokens)
        whole += text
        if not words and whole and format in SEPARATORS:
            yield whole
            whole = ""
        if not words or not (ended or len(words) > MAX_RUN_LENGTH):
            continue
        if cutting or len(words) > MAX_RUN_LENGTH:
            starts, cutting = [0, *cut_points(words)], True
            if len(starts) > 1 and not is_penn:
                file.report_cut()
            for start, end in pairwise(starts):
                yield entry(words[start:end], tags[start:end], lines[start:end])
            del words[: starts[-1]], tags[: starts[-1]], lines[: starts[-1]]
        if ended:
            yield entry(words, tags, lines, "" if cutting else whole)
            words, tags, lines = [], [], []
        cutting, whole = is_penn or not ended, ""


def _words_and_tags(file: TextFile, format: str, tokens: list[str], line: int) -> tuple[Sequence[str], Sequence[str]]:
    """The tag follows the last separator, so 1/2/CD and //SYM are the words 1/2 and /."""
    if not (separator := SEPARATORS.get(format)) or not tokens:
        if len(tokens) == 1 and _WORDS_BETWEEN_NO_BREAK_SPACES.search(tokens[0]):
            raise file.error(line, "the tokens have no-break spaces between them; use plain ones, or `format='text'`")
        return tokens, ()
    words, _, tags = zip(*[token.rpartition(separator) for token in tokens])
    if not (all(words) and all(tags)):
        token = next(token for token, word, tag in zip(tokens, words, tags) if not (word and tag))
        raise file.error(line, f"{token[:40]!r} is not word{separator}TAG; for another format, use `format=`")
    if _has_unclear_space(" ".join(tokens), separator):
        raise file.error(line, "a no-break space follows a tag; put a plain space between tokens")
    return words, tags


def _has_unclear_space(line: str, separator: str) -> bool:
    return "\xa0" in line and _NO_BREAK_SPACE_IN_TAG[separator].search(line) is not None


def _rewrite(line: str, entry: Entry, tags: Tags, extras: Extras) -> str:
    tokens = iter(write_inline(entry.format, entry.sentence, tags, extras)[:-1].split(" "))
    return entry.before + _TOKEN.sub(lambda _: next(tokens), line) + entry.after


def write_inline(format: str, sentence: Sentence, tags: Tags, extras: Extras) -> str:
    separator = SEPARATORS[format]
    if extras.as_columns():
        raise cannot_hold(format, "probabilities or further columns", sentence)
    words = writable(sentence.words, format, sentence, " \t\n", padding="")
    line = " ".join(map(separator.join, zip(words, writable(tags, format, sentence, f" \t\n{separator}"))))
    if _has_unclear_space(line, separator):
        raise cannot_hold(format, f"a no-break space after {separator}", sentence)
    return line + "\n"
