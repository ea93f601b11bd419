"""The scores of the gaps between pieces. A gap is inside a token, or ends a token, or ends a sentence.

A gap's kind is the shape of the piece on each side, and whether there is a space. Most kinds are settled, as a space
between two small letters is in English, and are scored by their counts. Only the others get features.
"""

from typing import NamedTuple

import numpy as np

from seqbp._jit.hashing import ABSENT, find, mix
from seqbp._jit.policy import helper, plain_entry
from seqbp._support.arrays import Array
from seqbp.models.segmentation import lexicon
from seqbp.models.segmentation import pieces as p
from seqbp.models.segmentation.weights import fill_slots, parse_templates, quantised

# w is a piece and s its shape, counted from the gap. The rest are explained where they are filled in.
_ATTRIBUTES = """
    space w-3 w-2 w-1 w1 w2 w3 s-3 s-2 s-1 s1 s2 s3 kind left right word-1 word1 ending case-1 case1 opener
    ends starts spans spans-1 spans1 whole-1 whole1 quoted bracketed distance
""".split()  # noqa: SIM905
TEMPLATES = parse_templates(
    _ATTRIBUTES,
    """
    kind w-1 w1 w-2 w2 w-2+w-1 w-1+w1 w1+w2 w-3+w-2+w-1 w-2+w-1+w1 w-1+w1+w2 w1+w2+w3
    s-1+s1 s-2+s-1+s1 s-1+s1+s2 s-3+s-2+s-1+s1 s-1+s1+s2+s3 s-2+s-1+s1+s2 w-1+s1+s2 s-2+s-1+w1 w-2+kind w2+kind
    left right left+s1 word-1+kind word1+s-1 ending+kind
    case1+kind opener+kind case1+opener+s-1 case-1+case1+kind case1+opener+spans-1+kind
    ends starts spans ends+starts ends+spans starts+spans ends+starts+spans spans+kind spans-1+spans+spans1
    w-1+spans w1+spans w-1+starts w1+ends whole-1+whole1+spans w-1+whole1 w1+whole-1
    quoted+kind quoted+s-2+kind bracketed+kind distance+kind
    """,
)
EDGE_TYPES = 11 * (p.QUOTE + 1)  # by the piece between two gaps: its class, and how often it is a token
_REACH, _LONGEST_CHUNK, _LONGEST_ASIDE = 3, 8, 80  # pieces
_FEWEST_TO_SETTLE, _SETTLED_SHARE = 100, 0.998
_SURE, _NEVER = 10.0, -32.0  # nats


class Kinds(NamedTuple):
    table: Array
    scores: Array  # (kind, state)
    is_open: Array  # whether it gets features


class Gaps(NamedTuple):
    scores: Array  # (gap, state), before features
    types: Array  # of the edge from the gap before
    rows: Array  # gap -> its row of `slots`, or ABSENT
    slots: Array


def kind_keys(characters: p.Characters, pieces: p.Pieces) -> Array:
    """Each gap's kind, of which the lowest bit says whether there is a space. A sign's shape is the sign itself."""
    shapes = np.zeros(len(pieces.spacing) + 1, np.int64)
    signs = characters.keys(pieces.starts, np.minimum(pieces.starts + 3, pieces.stops))
    shapes[1:-1] = np.where(pieces.classes < p.STOP, pieces.classes, signs)
    return (shapes[:-1] * 0x2545F4914F6CDD1D + shapes[1:]) * 0x5851F42D4C957F2E + (pieces.spacing > p.JOINED)


def settle(counts: lexicon.Counts) -> Kinds:
    totals = counts.rows.sum(axis=1, keepdims=True)
    settled = (totals >= _FEWEST_TO_SETTLE) & (counts.rows.max(axis=1, keepdims=True) >= _SETTLED_SHARE * totals)
    scores = settled * quantised(np.log((counts.rows + 0.01) / (totals + 0.03)))
    # A token with a space, or a sentence that ends without one, needs a precedent.
    kinds, states = np.arange(len(scores)), np.where(counts.keys & 1, p.INSIDE, p.SENTENCE_END)
    scores[kinds, states] += _NEVER * (counts.rows[kinds, states] == 0)
    return Kinds(counts.table, scores, ~settled[:, 0])


def describe_gaps(characters: p.Characters, pieces: p.Pieces, kinds: Kinds, matches: Array, levels: Array) -> Gaps:
    """`levels` has a lexicon for each equal part of the text. In training, each is counted on the other parts."""
    count = len(pieces.spacing)
    slots, words = np.empty((count, len(TEMPLATES)), np.int32), np.zeros((count + 1, 6), np.int64)
    gaps = Gaps(np.zeros((count, len(p.STATES))), np.zeros(count, np.int64), np.full(count, ABSENT), slots)
    _look_up(matches, levels, words)
    gaps.types[1:] = 11 * pieces.classes + words[:-2, lexicon.WHOLE]
    attributes = np.empty(len(_ATTRIBUTES), np.int64)
    _describe(characters, pieces, kind_keys(characters, pieces), kinds, words, TEMPLATES, attributes, gaps)
    return gaps


_ENDS, _STARTS, _SPANS = range(3, 6)


@plain_entry
def _look_up(matches: Array, levels: Array, words: Array) -> None:
    """words[i] <- three levels of piece i, and the best known token that ends at, starts at and spans gap i."""
    for first in range(len(matches)):
        known = levels[first * len(levels) // len(matches)]
        for size in range(1, matches.shape[1] + 1):
            number = matches[first, size - 1]
            if number == ABSENT:
                break
            if size == 1:
                for column in range(_ENDS):
                    words[first, column] = known[number, column]
            whole = known[number, lexicon.WHOLE]
            if whole > 2:  # it has been a token
                code = 8 * ((whole + 1) // 2) + min(size, 5)  # the surest, and of those the longest
                words[first, _STARTS] = max(words[first, _STARTS], code)
                words[first + size, _ENDS] = max(words[first + size, _ENDS], code)
                for gap in range(first + 1, first + size):
                    words[gap, _SPANS] = max(words[gap, _SPANS], code)


@helper
def _usual_state(characters: p.Characters, pieces: p.Pieces, gap: int) -> int:
    """The state of a gap whose kind training never saw."""
    left, right, is_spaced = pieces.classes[gap - 1], pieces.classes[gap], pieces.spacing[gap] != p.JOINED
    needs_no_space = characters.codes[pieces.starts[gap - 1]] >= 0x3000 and right <= p.OPENING and right != p.SIGN
    if left == p.STOP and right not in (p.LOWER, p.STOP, p.CLOSING) and (is_spaced or needs_no_space):
        return p.SENTENCE_END
    is_one_script = max(left, right) <= p.DIGIT or (min(left, right) >= p.HAN and max(left, right) < p.SUPERSCRIPT)
    return p.INSIDE if is_one_script and not is_spaced else p.TOKEN_END


@plain_entry
def _describe(
    characters: p.Characters,
    pieces: p.Pieces,
    keys: Array,
    kinds: Kinds,
    words: Array,
    templates: Array,
    attributes: Array,
    gaps: Gaps,
) -> None:
    row, last_stop, quote, bracket = 0, 0, -_LONGEST_ASIDE, -_LONGEST_ASIDE  # the gaps after the latest of each
    for gap in range(1, len(keys) - 1):
        left, before, after = pieces.classes[gap - 1], pieces.spacing[gap - 1], pieces.spacing[gap]
        if after == p.PARAGRAPH:
            last_stop, quote, bracket = gap, -_LONGEST_ASIDE, -_LONGEST_ASIDE
            continue
        if left == p.QUOTE and characters.codes[pieces.starts[gap - 1]] not in (0x27, 0x2018, 0x2019):
            opens = before > p.JOINED if (before > p.JOINED) != (after > p.JOINED) else gap - quote >= _LONGEST_ASIDE
            quote = gap if opens else -_LONGEST_ASIDE
        elif left in (p.OPENING, p.CLOSING):
            bracket = gap if left == p.OPENING else -_LONGEST_ASIDE
        kind = find(kinds.table, keys[gap])
        if kind == ABSENT:
            gaps.scores[gap, _usual_state(characters, pieces, gap)] = _SURE
        else:
            for state in range(3):
                gaps.scores[gap, state] = kinds.scores[kind, state]
            if kinds.is_open[kind]:
                _fill_attributes(characters, pieces, keys, words, gap, attributes)
                attributes[-3], attributes[-2] = gap - quote < _LONGEST_ASIDE, gap - bracket < _LONGEST_ASIDE
                attributes[-1] = int(np.log2(min(gap - last_stop, 32)))
                fill_slots(templates, attributes, 0, gaps.slots[row])
                gaps.rows[gap], row = row, row + 1
        if left == p.STOP and after:
            last_stop = gap


@helper
def _fill_attributes(
    characters: p.Characters, pieces: p.Pieces, keys: Array, words: Array, gap: int, attributes: Array
) -> None:
    """All but the last three, in the order of their names."""
    starts, stops, spacing = pieces.starts, pieces.stops, pieces.spacing
    before = _fill_side(characters, pieces, gap, -1, attributes)
    after = _fill_side(characters, pieces, gap, 1, attributes)
    first, last = gap - 1, gap  # of the pieces between the spaces on either side
    while spacing[first] == p.JOINED and gap - first < _LONGEST_CHUNK:
        first -= 1
    while spacing[last + 1] == p.JOINED and last - gap < _LONGEST_CHUNK:
        last += 1
    ending = p.advance(characters, p.advance(characters, stops[before], -1, starts[before]), -1, starts[before])
    values = (
        keys[gap],
        p.span_key(characters, starts[first], stops[gap - 1]),
        p.span_key(characters, starts[gap], stops[last]),
        p.span_key(characters, starts[before], stops[before]),
        p.span_key(characters, starts[after], stops[after]),
        p.span_key(characters, ending, stops[before]),
        16 * pieces.classes[before] + words[before, lexicon.CASE],
        16 * pieces.classes[after] + words[after, lexicon.CASE],
        16 * pieces.classes[after] + words[after, lexicon.OPENER],
        words[gap, _ENDS],
        words[gap, _STARTS],
        words[gap, _SPANS],
        words[gap - 1, _SPANS],
        words[gap + 1, _SPANS],
        words[gap - 1, lexicon.WHOLE],
        words[gap, lexicon.WHOLE],
    )
    attributes[0] = spacing[gap] > p.JOINED
    for index in range(len(values)):
        attributes[1 + 4 * _REACH + index] = values[index]


@helper
def _fill_side(characters: p.Characters, pieces: p.Pieces, gap: int, step: int, attributes: Array) -> int:
    """Fill in the w and s of one side. Returns the nearest of those pieces that is no sign, or else the nearest."""
    nearest = piece = gap if step > 0 else gap - 1
    is_outside = False
    for distance in range(_REACH):
        place, key, shape = _REACH + 1 + distance if step > 0 else _REACH - distance, 0, 0
        if not is_outside:
            kind, beyond = pieces.classes[piece], pieces.spacing[piece + (step > 0)]
            key = p.span_key(characters, pieces.starts[piece], pieces.stops[piece])
            size = min(pieces.sizes[piece], 5 if kind == p.DIGIT else 3 if kind == p.TITLE else 1)
            shape = mix(key if kind >= p.STOP else 8 * kind + size, p.SPACE if beyond == p.LINE else beyond)
            nearest = piece if pieces.classes[nearest] >= p.STOP > kind else nearest
            piece, is_outside = piece + step, beyond == p.PARAGRAPH
        attributes[place], attributes[place + 2 * _REACH] = key, shape
    return nearest
