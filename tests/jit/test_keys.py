"""Model files hold keys, so compiled code must give exactly those of Python's own integers, on any machine."""

import numpy as np
import pytest

import seqbp
from seqbp._jit.hashing import distinct
from seqbp.features.spelling import encode, look_up
from seqbp.tagging.tagger import unwrap

SEED, MASK = 0x2545F4914F6CDD1D, 2**64 - 1
WORDS = ["", "a", "The", "McDonald's", "3.14", "(", "Zürich", "unheard-of-word", "the"]


def mix(key, value):
    key = ((key ^ value) * 0x5851F42D4C957F2D) & MASK
    return key ^ (key >> 29)


def key_of(text):
    key = SEED
    for character in text:
        key = mix(key, ord(character))
    return mix(key, SEED)


def folded(word):
    return "".join("0" if each.isdigit() else each.lower() for each in word)


def classes(word):
    return "".join("X" if c.isupper() else "x" if c.islower() else "d" if c.isdigit() else c for c in word)


def shape(word):
    return "".join(each for each, before in zip(classes(word), "\0" + classes(word)) if each != before)


@pytest.mark.parametrize(
    ("attribute", "expected"),
    {
        "form": key_of,
        "lower": lambda word: key_of(folded(word)),
        "prefix2": lambda word: key_of(folded(word)[:2]) if len(word) >= 2 else 0,
        "suffix3": lambda word: key_of(folded(word)[-3:]) if len(word) >= 3 else 0,
        "inner1": lambda word: key_of(folded(word)[-4:-1]) if len(word) >= 4 else 0,
        "shape1": lambda word: key_of(shape(word)),
        "initial1": lambda word: key_of(classes(word[:1])),
        "initial": lambda word: 0x7FFFFFFC00000000,
        "length12": lambda word: mix(min(len(word), 12), SEED),
        "seen1": lambda word: mix(int(word in ("a", "The", "the")), SEED),
    }.items(),
)
def test_attributes_have_their_keys(attribute, expected):
    guesser = unwrap(seqbp.train([[("a", "D"), ("The", "D"), ("the", "E")]], "hmm")).model.guesser
    keys = guesser.describer([attribute]).describe(look_up(encode(WORDS), len(WORDS)).text, np.arange(len(WORDS)))[0]
    assert [key & MASK for key in keys[:, 0].tolist()] == list(map(expected, WORDS))


@pytest.mark.parametrize("count", [0, 1, 5000])
def test_distinct_agrees_with_numpy(count):
    values = np.random.default_rng(0).integers(-50, 3000, count) * 2**20
    assert all(map(np.array_equal, distinct(values), np.unique(values, return_inverse=True)))
