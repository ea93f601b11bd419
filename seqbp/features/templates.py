"""Feature templates as model files spell them: `suffix3[0] tags10[+1]`.

Each part is an attribute and the neighbour that it is read from: an offset from -2 to +2, its
`head` in a tree, or the `first` or `last` word of the sentence.
The attributes of words are listed in `attributes.py`. A model may add its own for tokens.
"""

import functools
import re
from collections.abc import Iterable, Sequence

import numpy as np

from seqbp._support.arrays import Array
from seqbp.errors import SeqbpError
from seqbp.features.attributes import KINDS
from seqbp.features.extraction import HEAD, MAX_PARTS, REACH, Templates, Tokens
from seqbp.features.keys import keys_of
from seqbp.features.structure import Layout

NO_ATTRIBUTES = np.empty((0, 0), np.int64)

NEIGHBOURS = ("-2", "-1", "0", "+1", "+2", "head", "first", "last")
_PART = re.compile(rf"([a-z]+[0-9]{{0,2}})\[({'|'.join(map(re.escape, NEIGHBOURS))})\]")


@functools.lru_cache(1024)
def parts_of(template: str) -> list[tuple[int, str]]:
    """(neighbour, attribute) for each part. The template with no parts is the bias."""
    found = [_PART.fullmatch(part) for part in template.split()]
    if len(found) > MAX_PARTS or not all(found):
        raise SeqbpError(f"{template!r} is not a feature template")
    return [(NEIGHBOURS.index(part[2]), part[1]) for part in found if part]


def kind_and_size(attribute: str) -> tuple[str, int]:
    kind = attribute.rstrip("0123456789")
    return kind, int(attribute[len(kind) :] or 0)


def is_word_attribute(attribute: str) -> bool:
    return kind_and_size(attribute)[0] in KINDS


def looks_at_one_word(template: str) -> bool:
    parts = parts_of(template)
    neighbours = {neighbour for neighbour, _ in parts}
    return (
        len(neighbours) <= 1 and max(neighbours, default=0) < HEAD and all(is_word_attribute(name) for _, name in parts)
    )


def word_attributes(templates: Iterable[str]) -> list[str]:
    used = dict.fromkeys(name for template in templates for _, name in parts_of(template))
    return list(filter(is_word_attribute, used))


def compile_attributes(attributes: Sequence[str]) -> Array:
    kinds = [(list(KINDS).index(kind), size) for kind, size in map(kind_and_size, attributes)]
    return np.array(kinds, np.int64).reshape(-1, 2)


def compile_templates(templates: Sequence[str], attributes: Sequence[str]) -> Templates:
    rows = np.full((len(templates), 1 + MAX_PARTS), -1)
    rows[:, 0] = keys_of(templates)
    numbered = [[(attributes.index(name), neighbour) for neighbour, name in parts_of(each)] for each in templates]
    parts = sorted(set().union(*numbered))
    for row, own in zip(rows, numbered):
        row[1 : 1 + len(own)] = list(map(parts.index, own))
    return Templates(rows, np.array([part[::-1] for part in parts], np.int64).reshape(-1, 2))


def tokens_of(words: Array, known: Array, own: Array, layout: Layout, new: Array = NO_ATTRIBUTES) -> Tokens:
    return Tokens(words, known, new, own, layout.bounds, layout.heads)


def by_neighbour(templates: Iterable[str]) -> list[str]:
    return sorted(templates, key=lambda template: [*parts_of(template), (REACH, "")][0][0])
