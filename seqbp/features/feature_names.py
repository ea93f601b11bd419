"""Features in words, for explanations: `suffix2[+1]` is "the next word ends in 'ke'"."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from seqbp._jit.hashing import ABSENT, find_all
from seqbp._support.arrays import Array
from seqbp.features.attributes import TagCounts
from seqbp.features.guesser import Guesser
from seqbp.features.spelling import Text, alphabet
from seqbp.features.templates import NEIGHBOURS, kind_and_size

SUBJECTS = dict(
    zip(
        NEIGHBOURS,
        (
            *("the second word before", "the word before", "this word", "the next word", "the second word after"),
            *("its head", "the first word", "the last word"),
        ),
    )
)
_INITIALS = {"X": "a capital", "x": "a small letter", "d": "a digit", "o": "a letter without case"}
_RANKS = {1: "likeliest", 2: "second likeliest", 3: "third likeliest"}


class WordFacts(NamedTuple):
    """What a model knows of a word outside any context. Each mapping is from tags, the largest value first."""

    word: str
    own: dict[str, float]  # how often training saw it
    any_case: dict[str, float]
    chances: dict[str, float]

    @staticmethod
    def of(words: Sequence[str], text: Text, guesser: Guesser) -> list["WordFacts"]:
        keys, smoothed = guesser.describer(["form", "lower"]).describe(text, np.arange(len(words)))
        tags, (forms, folded) = guesser.lexicon.tags, guesser.lexicon.compiled
        counts = _counts(forms, keys[:, 0], len(tags)), _counts(folded, keys[:, 1], len(tags))
        tables = *counts, smoothed / smoothed.sum(axis=1, keepdims=True)
        return [WordFacts(word, *(_ranked(tags, table[at]) for table in tables)) for at, word in enumerate(words)]

    def predicate(self, attribute: str) -> str:
        """What the attribute says of the word."""
        (kind, size), word, lower = kind_and_size(attribute), self.word, self.word.lower()
        if len(word) < (needed := {"prefix": size, "suffix": size, "inner": size + 3}.get(kind, 0)):
            return f"has under {needed} characters"
        match kind:
            case "form":
                return f"is written {word!r}"
            case "lower":
                return f"is {lower!r}"
            case "prefix":
                return f"starts with {lower[:size]!r}"
            case "suffix":
                return f"ends in {lower[len(lower) - size :]!r}"
            case "inner":
                return f"has {lower[-size - 3 : len(lower) - size]!r} before its last {size} characters"
            case "shape":
                return f"has the shape {_shape(word, size)!r}"
            case "initial":
                return (
                    f"starts with {_INITIALS.get(start := _shape(word[:size], size), repr(start))}"
                    if size
                    else "is any"
                )
            case "length":
                return f"has {min(len(word), size)}{' or more' * (len(word) >= size)} characters"
            case "seen":
                times = f" {sum(self.own.values()):,.0f} times" * (size > 1)
                return f"was seen in training{times}" if self.own else "is new"
            case "tags":
                return f"was {_usual(self.own, size)} in training"
            case "casings":
                return f"was {_usual(self.any_case, size)} in training, in any case"
            case "others":
                others = {tag: count - self.own.get(tag, 0) for tag, count in self.any_case.items()}
                return f"was {_usual(others, size)} in training, in other cases"
            case "guess" if 0 < size <= len(self.chances):
                tag, chance = list(self.chances.items())[size - 1]
                return f"has {tag} as its {_RANKS.get(size, f'{size}th likeliest')} tag out of context ({chance:.0%})"
            case "likely":
                likely = [tag for tag, chance in self.chances.items() if chance > 0.1][:size]
                return f"is {' or '.join(likely) or 'doubtful'} out of context"
            case "stem" | "tail":
                return f"{'starts' if kind == 'stem' else 'ends'} with the known word that {word!r} does"
            case "ending":
                return f"has the ending of {word!r} after a known stem"
        return f"has the {attribute} of {word!r}"


def joined(parts: Sequence[tuple[str, str | None]]) -> str:
    """From (neighbour, predicate). None says that the sentence has no such word."""
    clauses = []
    for neighbour, run in groupby(parts, lambda part: part[0]):
        predicates = list(dict.fromkeys(predicate or "is absent" for _, predicate in run))
        clauses.append(f"{SUBJECTS[neighbour]} {' and '.join(predicates)}")
    return ", and ".join(clauses) or "bias"


def _counts(counts: TagCounts, keys: Array, tags: int) -> Array:
    find_all(counts.table, numbers := keys.copy())
    table = np.zeros((len(keys), tags))
    for row, number in zip(table, numbers.tolist()):
        entries = slice(0) if number == ABSENT else slice(*counts.starts[number : number + 2])
        row[counts.tags[entries]] = counts.counts[entries]
    return table


def _ranked(tags: Sequence[str], values: Array) -> dict[str, float]:
    return {tags[at]: float(values[at]) for at in np.argsort(-values, kind="stable") if values[at] > 0}


def _usual(counts: dict[str, float], size: int) -> str:
    total = sum(counts.values())
    return " or ".join(tag for tag, count in counts.items() if count * size >= total > 0.5) or "unknown"


def _shape(word: str, longest_run: int) -> str:
    classes = alphabet().classes
    symbols = (chr(classes[ord(each)]) if ord(each) < len(classes) else "o" for each in word)
    return "".join(symbol * min(len(list(run)), longest_run) for symbol, run in groupby(symbols))
