"""Text as pieces, which no token boundary cuts: runs of letters or of digits, and single signs.

In a script without spaces, each letter with its marks is a piece. Gap g lies before piece g.
"""

import functools
import unicodedata
from typing import NamedTuple

import numpy as np
import regex

from seqbp._jit.policy import helper, plain_entry
from seqbp._support.arrays import Array
from seqbp.corpus.streams.limits import MAX_TOKEN_LENGTH
from seqbp.features.spelling import code_points, string_of

INSIDE, TOKEN_END, SENTENCE_END = STATES = range(3)  # what a gap can be
JOINED, SPACE, LINE, PARAGRAPH = range(4)  # what a gap holds; the last three are classes of characters too
MARK, LOWER, TITLE, UPPER, CASELESS, DIGIT, HAN, HIRAGANA, KATAKANA, SOUTHEAST_ASIAN = range(4, 14)
SUPERSCRIPT, EMOJI, FLAG, STOP, SIGN, OPENING, CLOSING, QUOTE = range(14, 22)

SPACES, LINE_BREAKS = r"\s\x1f\ufeff\u200b", r"\n\r\v\f\x1c-\x1e\x85\u2028"  # the latter as in str.splitlines
UNSPACED = r"\p{Ideographic}\p{Hiragana}\p{Katakana}ー\p{Line_Break=SA}"
SUPERSCRIPTS = "⁰¹²³⁴-⁹⁺⁻"
_CLASSES = {  # a later class wins, and what is in none is a SIGN
    CASELESS: r"\p{L}₀-₉",
    LOWER: r"\p{Ll}",
    TITLE: r"\p{Lu}\p{Lt}",
    DIGIT: r"\p{Nd}",
    HAN: r"\p{Ideographic}",
    HIRAGANA: r"\p{Hiragana}",
    KATAKANA: r"\p{Katakana}ー",
    SOUTHEAST_ASIAN: r"\p{Line_Break=SA}",
    SUPERSCRIPT: SUPERSCRIPTS,
    EMOJI: r"\p{Extended_Pictographic}",
    FLAG: r"\p{Regional_Indicator}",
    STOP: r"\p{Sentence_Terminal}…",
    OPENING: r"\p{Ps}«",
    CLOSING: r"\p{Pe}»",
    QUOTE: "\"'“”„‘’",
    MARK: r"\p{M}\p{Cf}\p{Emoji_Modifier}\u1160-\u11ffะาำະາຳ",  # with the letters that cannot start a syllable
    SPACE: SPACES,
    LINE: LINE_BREAKS,
    PARAGRAPH: r"\u2029",
}
_ALIKE = {"'": "‘’ʼ´`", '"': "“”„", "-": "‐‑", "σ": "ς", "": "\u00ad\u200c\u200d\u200e\u200f\u2060\ufe0f"}
_PLANES, _TAG_PLANE = 0x20000, 14  # above the first two planes there are only ideographs, and the marks of plane 14
_BASE = np.uint64(0x9E3779B97F4A7C15)
_INVERSE = np.uint64(pow(int(_BASE), -1, 2**64))


class Characters(NamedTuple):
    """A text with its polynomial hashes (Karp and Rabin 1987), which give any span's key in constant time.

    A mark adds to the term of its letter, and a run of spaces is one term. So keys ignore case, Unicode
    normalisation, the style of quotes and where lines were wrapped.
    """

    codes: Array
    classes: Array
    sums: Array  # of value * base^position, over the characters before each
    inverses: Array  # base^-position

    def keys(self, starts: Array, stops: Array) -> Array:
        return ((self.sums[stops] - self.sums[starts]) * self.inverses[starts]).view(np.int64)


class Pieces(NamedTuple):
    starts: Array
    stops: Array
    classes: Array
    sizes: Array  # in characters, marks apart
    spacing: Array  # of the gap before each, and of the last gap


@helper
def span_key(characters: Characters, start: int, stop: int) -> int:
    """One of `Characters.keys`."""
    return np.int64((characters.sums[stop] - characters.sums[start]) * characters.inverses[start])  # type: ignore[return-value]


@helper
def advance(characters: Characters, at: int, step: int, limit: int) -> int:
    """The offset one character and its marks away from `at`, in the direction `step`, and not beyond `limit`."""
    at += step if at != limit else 0
    while at != limit and characters.classes[at] == MARK:
        at += step
    return at


@functools.cache
def _alphabet() -> tuple[Array, Array]:
    """Each code point's class, and its value: the sum of a random number for each part of its plain form."""
    codes, classes = np.arange(_PLANES, dtype=np.uint32), np.full(_PLANES, SIGN, np.uint8)
    everything = string_of(codes)
    for number, members in _CLASSES.items():
        for run in regex.finditer(f"[{members}]+", everything):
            classes[run.start() : run.end()] = number
    codes[(classes <= PARAGRAPH) | (codes == 0)] = ord(" ")
    plain = string_of(np.column_stack([codes, 0 * codes]).ravel()).lower()
    for usual, others in _ALIKE.items():
        plain = regex.sub(f"[{others}]", usual, plain)
    parts = code_points(unicodedata.normalize("NFD", "\0" + plain)) * _BASE
    values = np.add.reduceat((parts ^ parts >> 29) * _BASE, np.flatnonzero(parts == 0)[:-1])
    values[ord("…")] = (values[ord(".")] * _BASE ** np.arange(3, dtype=np.uint64)).sum()
    return classes, values


def split_pieces(text: str) -> tuple[Characters, Pieces]:
    codes = code_points(text)
    characters = Characters(codes, np.empty(len(codes), np.uint8), *np.zeros((2, len(codes) + 1), np.uint64))
    rows = np.empty((len(Pieces._fields), len(codes) + 1), np.int64)
    count = _scan(*_alphabet(), characters, Pieces(*rows))
    return characters, Pieces(*rows[:, :count])._replace(spacing=rows[-1, : count + 1])


@plain_entry
def _scan(classes: Array, values: Array, characters: Characters, pieces: Pieces) -> int:
    """Fill in all but the codes, and return the number of pieces."""
    codes, last, spacing, power, inverse = characters.codes, -1, PARAGRAPH, _BASE, _INVERSE
    for at in range(len(codes)):
        code = codes[at]
        kind = classes[code] if code < _PLANES else MARK if code >> 16 == _TAG_PLANE else HAN
        value = values[code] if code < _PLANES else np.uint64(code) * _BASE
        if kind <= PARAGRAPH and spacing:
            value = np.uint64(0)
        elif kind != MARK:
            power, inverse = power * _BASE, inverse * _INVERSE
        characters.classes[at], characters.inverses[at] = kind, inverse
        characters.sums[at + 1] = characters.sums[at] + value * power
        if kind <= PARAGRAPH:
            is_second_break = kind == LINE and spacing == LINE and (codes[at - 1] != 13 or code != 10)
            spacing = PARAGRAPH if is_second_break else max(spacing, kind)
            continue
        if spacing or at - pieces.starts[last] == MAX_TOKEN_LENGTH or not _continues(codes, at, kind, pieces, last):
            last += 1
            pieces.starts[last], pieces.sizes[last], pieces.spacing[last] = at, 0, spacing
            pieces.classes[last] = SIGN if kind == MARK else kind
        elif kind == TITLE and pieces.sizes[last] == 1 and pieces.classes[last] == TITLE:
            pieces.classes[last] = UPPER
        pieces.sizes[last] += kind != MARK
        pieces.stops[last], spacing = at + 1, JOINED
    pieces.spacing[last + 1] = PARAGRAPH
    return last + 1


@helper
def _continues(codes: Array, at: int, kind: int, pieces: Pieces, last: int) -> bool:
    """Whether a character of the class `kind` belongs to the piece just before it."""
    current = pieces.classes[last]
    if kind <= CASELESS:
        return kind == MARK or current <= CASELESS
    if kind == EMOJI:
        return current == EMOJI and codes[at - 1] == 0x200D  # the zero-width joiner
    if kind == FLAG:
        return current == FLAG and pieces.sizes[last] == 1
    if kind == SOUTHEAST_ASIAN:  # some Thai and Lao vowels are written before their consonant
        return 0xE40 <= codes[at - 1] <= 0xE44 or 0xEC0 <= codes[at - 1] <= 0xEC4
    if STOP <= kind <= SIGN:
        return codes[at] == codes[at - 1]
    return kind == current and kind in (DIGIT, SUPERSCRIPT)
