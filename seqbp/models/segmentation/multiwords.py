"""Where a token may be cut into syntactic words, and the features that decide it.

A candidate is a place that cuts off a known affix, as in `do|n't`. It can also be a whole token whose words are spelt
otherwise, as `du` is `de le`, and then its place is the token's edge.
"""

from typing import NamedTuple

import numpy as np

from seqbp._jit.hashing import ABSENT, find
from seqbp._jit.policy import helper, plain_entry
from seqbp._support.arrays import Array
from seqbp.models.segmentation import lexicon
from seqbp.models.segmentation.pieces import Characters, advance, span_key
from seqbp.models.segmentation.weights import fill_slots, parse_templates

LONGEST_AFFIX = 12  # characters
_TEMPLATES = parse_templates(
    "none affix token more1 more2 more3 stem known size case previous next before after".split(),  # noqa: SIM905
    """
    affix affix+token more1+size more2+size more3+size affix+stem+known stem+known+size affix+case
    affix+previous affix+next affix+before affix+after next+size+known token+next more1+size+known
    affix+previous+next affix+before+after
    """,
)
_SEED = 1000  # keeps these features apart from the gaps'


class Tokens(NamedTuple):
    starts: Array
    stops: Array
    is_last: Array  # in its sentence
    is_whole: Array  # whether it must stay one word


class Affixes(NamedTuple):
    # The keys of the productive affixes; affix ^ token for the others; ~token for one spelt otherwise than its words
    table: Array
    step: int  # -1 where they are suffixes, and 1 where they are prefixes


class Candidates(NamedTuple):
    tokens: Array
    places: Array
    slots: Array


def find_candidates(
    characters: Characters, tokens: Tokens, affixes: Affixes, words: Array, levels: Array
) -> Candidates:
    """`words` is the lexicon's table, and `levels` is as for `describe_gaps`."""
    found = np.empty((2, len(characters.codes)), np.int64)
    count = _find(characters, tokens, affixes, words, levels, found)
    candidates = Candidates(found[0, :count], found[1, :count], np.empty((count, len(_TEMPLATES)), np.int32))
    _describe(characters, tokens, affixes.step, words, levels, _TEMPLATES, np.zeros(14, np.int64), candidates)
    return candidates


@helper
def _key(characters: Characters, one: int, other: int) -> int:
    return span_key(characters, min(one, other), max(one, other))


@helper
def _edges(tokens: Tokens, token: int, step: int) -> tuple[int, int]:
    """The edge where a token's affixes are, and its other one."""
    start, stop = tokens.starts[token], tokens.stops[token]
    return (start, stop) if step > 0 else (stop, start)


@plain_entry
def _find(characters: Characters, tokens: Tokens, affixes: Affixes, words: Array, levels: Array, found: Array) -> int:
    count = 0
    for token in range(len(tokens.starts)):
        outer, inner = _edges(tokens, token, affixes.step)
        known, place = levels[outer * len(levels) // len(characters.sums)], outer
        whole = _key(characters, outer, inner)
        if tokens.is_whole[token] or _level(words, known, whole) == lexicon.NEVER_SPLIT:
            continue
        for size in range(LONGEST_AFFIX + 1):
            key = _key(characters, outer, place) if size else ~whole
            found[0, count], found[1, count] = token, place
            count += max(find(affixes.table, key), find(affixes.table, key ^ whole)) != ABSENT
            place = advance(characters, place, affixes.step, inner)
            if place == inner:
                break
    return count


@helper
def _level(words: Array, levels: Array, key: int) -> int:
    number = find(words, key)
    return 0 if number == ABSENT else levels[number, lexicon.WORD]


@plain_entry
def _describe(
    characters: Characters,
    tokens: Tokens,
    step: int,
    words: Array,
    levels: Array,
    templates: Array,
    attributes: Array,
    candidates: Candidates,
) -> None:
    for index in range(len(candidates.tokens)):
        token, place = candidates.tokens[index], candidates.places[index]
        outer, inner = _edges(tokens, token, step)
        known, further, size = levels[outer * len(levels) // len(characters.sums)], outer, 0
        while further != place:
            further, size = advance(characters, further, step, inner), size + 1
        attributes[2] = _key(characters, outer, inner)
        attributes[1] = _key(characters, outer, place) if size else ~attributes[2]
        for more in range(3, 6):
            further = advance(characters, further, step, inner)
            attributes[more] = _key(characters, outer, further)
        attributes[6] = _level(words, known, _key(characters, place, inner))
        attributes[7], attributes[8] = _level(words, known, attributes[2]), size
        attributes[9] = characters.classes[tokens.starts[token]]
        for side in range(2):  # the neighbour in the sentence, and its last two characters
            other, attributes[10 + side], attributes[12 + side] = token - 1 + 2 * side, 0, 0
            if other >= 0 and not tokens.is_last[token - 1 + side]:
                start, stop = tokens.starts[other], tokens.stops[other]
                ending = advance(characters, advance(characters, stop, -1, start), -1, start)
                attributes[10 + side] = span_key(characters, start, stop)
                attributes[12 + side] = span_key(characters, ending, stop)
        fill_slots(templates, attributes, _SEED, candidates.slots[index])
