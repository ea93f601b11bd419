"""What treebanks show too rarely to be learned, as constraints on the chain. They hold in every language."""

import functools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import regex

from seqbp._jit.hashing import KeyTable
from seqbp._support.arrays import Array, ranges
from seqbp.models.segmentation import pieces as p
from seqbp.models.segmentation.lexicon import match, prefix_keys

_W = rf"[\w--[{p.UNSPACED}]]"
_ENDINGS = r"com|org|net|edu|gov|io|co\.uk|html?|pdf|docx?|xlsx?|csv|txt|jpe?g|gif|png"
# Countries' and other endings that seldom open a sentence whose writer left out the space before it.
_COUNTRIES = "au|br|ch|cn|cz|de|dk|eu|fi|fr|gr|hu|info|jp|kr|ly|nl|nz|pl|pt|ru|tr|tv|ua|uk|vn|za"
_NOT_URL = r"""\s`()<>"“”«»—…\p{Extended_Pictographic}\u3000-\u303f\uff00-\uff65"""
# An address holds brackets only in pairs, and does not end in punctuation. Ideographs can only start a part of it.
_URL_PART = rf"\([^()\s]{{0,99}}\)|(?<=[/=#_])[{p.UNSPACED}]++|(?!\[\d+\])[^{_NOT_URL}{p.UNSPACED}]"
_URL_TAIL = rf"(?:{_URL_PART}){{1,2000}}(?<![.,;:!?'’\[\]*])"
# A rule that can fail late has bounded repeats, to keep time linear.
_PATTERN = rf"""
    (?<!{_W})(?:
        (?i:[a-z]{{2,9}}://|www\.|mailto:(?=\S{{1,64}}@)){_URL_TAIL}
      | {_W}[{_W}.%+'’-]{{0,63}}@{_W}+(?:[.-]{_W}+)*  # a mail address
      | {_W}[{_W}.-]{{0,63}}\.(?:{_ENDINGS})(?:\.[a-z]{{2}})?(?!{_W})(?:/{_URL_TAIL})?  # a site or a file
      | (?:[a-z\d-]{{1,63}}\.){{1,5}}  # any other site, with a path or a country
        (?:[a-z]{{2,6}}/{_URL_TAIL}|(?<=[a-z]{{3}}\.)(?:{_COUNTRIES})(?!{_W}))
      | [@\#](?!\d++\w{{0,2}}+(?!\w)){_W}+  # a mention or a topic, but not @5pm or #1
      | (?<!\S)[@\#](?!\d)\w{{1,20}}(?!\w)  # one in a script without spaces
      | (?:\d{{1,3}}|\d{{0,9}}(?:\p{{L}}|[kcdmµμn]m|mc|ft|yd))[{p.SUPERSCRIPTS}]+  # a power
    )
  | (?P<emoticon>[:;=][-'’]?\)+ | (?<!\w)(?:[:;=]-?[DPOp]\b|<3\b)|[:;]-?\(+(?!\S) | \^_*\^ | -_-)
  | (?<=[^{p.SPACES}{p.LINE_BREAKS}])
    (?P<footnote>\[(?:\d{{1,3}}(?:[,–-]\d{{1,3}})*|[a-z](?=\](?!\w)))\] | [{p.SUPERSCRIPTS}†‡]+)
"""
# Every match of the pattern has one of these, which are far quicker to find.
_CLUE = re.compile(
    rf"""[.:;=@#<^_\[†‡{p.SUPERSCRIPTS}]
    (?: (?<![.:;=<_]) | (?<=\.)[a-z]{{2}} | (?<=[:;=])[-'’/()DPOp] | (?<=[wW]{{3}}\.) | (?<=<)3 | (?<=-_)- )\S*""",
    re.VERBOSE,
)
_LIST_MARKER = re.compile(r"(?:(?P<bullet>[-*+•‣◦▪●])|[–—]|\(?(?P<label>\d{1,3}|[a-zA-Z])[.)])(?=[ \t\xa0])")


class Constraints(NamedTuple):
    allowed: Array  # (gap, state)
    whole: Array  # piece -> whether its token must stay one word
    hidden: Array  # piece -> whether it trails what is before it, unseen by the model, as a footnote mark does


class KeptWords:
    """Words that a user wants whole."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = tuple(words)

    @functools.cached_property
    def _index(self) -> tuple[Array, Array, int]:
        """A table of the words and their beginnings; which of its numbers are words; and the most pieces in one."""
        characters, pieces = p.split_pieces("\n\n".join(" ".join(word.split()) for word in self.words))
        bounds, table = np.flatnonzero(pieces.spacing == p.PARAGRAPH), KeyTable()
        numbers = table.number(prefix_keys(characters, pieces, bounds[:-1], np.diff(bounds)))
        is_word = np.isin(np.arange(table.count + 1), numbers[bounds[1:] - 1])  # the last is for ABSENT
        return table.table, is_word, int(np.diff(bounds).max(initial=1))

    def spans(self, characters: p.Characters, pieces: p.Pieces) -> Iterator[tuple[int, int]]:
        """The first and last gap of each occurrence. Of two that overlap, the earlier wins, and then the longer."""
        table, is_word, longest = self._index
        firsts, extras = is_word[match(characters, pieces, table, longest)].nonzero()
        reached = 0
        for first, last in dict(zip(firsts.tolist(), (firsts + extras + 1).tolist())).items():
            if first >= reached:
                reached = last
                yield first, last


def constrain(text: str, characters: p.Characters, pieces: p.Pieces, kept: KeptWords) -> Constraints:
    count = len(pieces.starts)
    found = Constraints(np.ones((count + 1, len(p.STATES)), bool), np.zeros(count, bool), np.zeros(count, bool))
    text = text.replace("\ufeff", " ").replace("\u200b", " ")
    pictures = (pieces.classes == p.EMOJI) | (pieces.classes == p.FLAG)
    found.allowed[:-1, p.INSIDE] = ~pictures
    found.allowed[1:, p.INSIDE] &= ~pictures
    for marker in _list_markers(text, pieces):
        first, last = pieces.starts.searchsorted(marker.span())
        found.allowed[first] = False, False, True
        found.allowed[first + 1 : last + 1, p.SENTENCE_END] = found.allowed[last, p.INSIDE] = False
    if kept.words:
        spans = np.array(list(kept.spans(characters, pieces)), np.int64).reshape(-1, 2)
        _join(found, spans)
        # The dot of a kept abbreviation is no full stop before a small letter or a number.
        lasts = spans[np.isin(pieces.classes.take(spans[:, 1], mode="clip"), [p.LOWER, p.DIGIT]), 1]
        found.allowed[lasts, p.SENTENCE_END] &= ~found.allowed[lasts, p.TOKEN_END]
    if matches := list(_matches(text)):
        spans = pieces.starts.searchsorted([each.span() for each in matches])
        groups = np.array([each.lastgroup for each in matches])
        _join(found, spans[groups != "footnote"])
        for flags, group in (pictures, "emoticon"), (found.hidden, "footnote"):
            flags[ranges(spans[groups == group, 0], np.diff(spans[groups == group])[:, 0])] = True
    if pictures.any():  # those after a stop belong to the sentence that it ends
        trailing = pictures & (pieces.spacing[:-1] < p.LINE)
        anchors = np.maximum.accumulate(np.arange(count) * ~trailing)
        found.hidden[trailing & (pieces.classes[anchors] == p.STOP)] = True
    found.allowed[1:][found.hidden & found.allowed[1:, p.TOKEN_END], p.INSIDE] = False
    found.allowed[pieces.spacing == p.PARAGRAPH] = False, False, True
    return found


def _join(found: Constraints, spans: Array) -> None:
    """Make one word of what is between each pair of gaps."""
    firsts, sizes = spans[:, 0], spans[:, 1] - spans[:, 0]
    found.allowed[spans[found.allowed[spans, p.INSIDE]], p.TOKEN_END] = True
    found.allowed[spans, p.INSIDE] = False
    found.allowed[ranges(firsts + 1, np.maximum(sizes - 1, 0))] = True, False, False
    found.whole[ranges(firsts, sizes)] = True


@functools.cache
def _pattern() -> Any:
    return regex.compile(_PATTERN, regex.VERBOSE | regex.VERSION1)


def _matches(text: str) -> Iterator[Any]:
    reached = 0
    for clue in _CLUE.finditer(text):
        start = max(text.rfind(" ", reached, clue.start()), reached)
        reached = clue.end()
        yield from _pattern().finditer(text, start, reached)


def _list_markers(text: str, pieces: p.Pieces) -> Iterator[re.Match[str]]:
    """A wrapped line too can start with `25.`, or a dash, so those count only after a colon or beside another item."""
    lines = np.flatnonzero(pieces.spacing[:-1] >= p.LINE)
    opens = pieces.spacing[lines] == p.PARAGRAPH
    markers = [
        (marker, (paragraph, int(label) if label.isdecimal() else 1000 + ord(label)), is_first)
        for start, paragraph, is_first in zip(pieces.starts[lines].tolist(), opens.cumsum().tolist(), opens.tolist())
        if (marker := _LIST_MARKER.match(text, start)) and (label := marker["label"] or "-")
    ]
    places = Counter(place for _, place, _ in markers)
    for marker, (paragraph, rank), is_first in markers:
        after_colon = text[max(marker.start() - 20, 0) : marker.start()].rstrip().endswith((":", "："))
        if (
            is_first
            or after_colon
            or marker["bullet"]
            or sum(places[paragraph, rank + step] for step in (-1, 0, 1)) > 1
        ):
            yield marker
