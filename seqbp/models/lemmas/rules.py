"""Edit rules, which turn a word into its lemma.

A rule is a source pattern and a target pattern. The source matches the word in lower case, and the target's wildcards
copy what the source's matched, in order. Wildcards left over drop their characters. With * for STEM and ? for ANY:

    *ies -> *y      ge*t -> *en      *ä??e -> *a??      *??? -> *      went -> go
"""

import functools
import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from seqbp._jit.hashing import KeyTable
from seqbp._jit.policy import helper
from seqbp._jit.rows import Ragged, row
from seqbp._support.arrays import Array, bounds_of
from seqbp.features.spelling import alphabet, code_points, look_up

Rule = tuple[str, str]
STEM, ANY = "\0", "\ufffd"  # one character or more, and exactly one; no word that is edited has either
WILDCARD = re.compile(f"[{STEM}{ANY}]")
IDENTITY: Rule = (STEM, STEM)
LONGEST = 64  # characters in a pattern
LOWER, KEEP, TITLE = range(3)  # the casings of a rule's result
_STEM, _ANY = ord(STEM), ord(ANY)


class Cases(NamedTuple):
    lower: Array  # code point -> its lower case; curly quotes become straight
    upper: Array


@functools.cache
def cases(dotless: bool) -> Cases:
    """With `dotless`, I is the capital of the dotless i, and İ that of i, as in Turkish."""
    folded, classes = alphabet()
    upper = np.arange(len(folded), dtype=np.uint32)
    lower = np.where(classes == ord("d"), upper, folded)
    capitals = np.flatnonzero(classes == ord("X"))[::-1]  # so that k gets K, and not the Kelvin sign
    upper[lower[capitals]] = capitals
    if dotless:
        lower[ord("I")], upper[ord("ı")], upper[ord("i")] = map(ord, "ıIİ")
    return Cases(lower, upper)


@helper
def recase(table: Array, code: int) -> int:
    return table[code] if code < len(table) else code


def plain_rule(word: str, lemma: str, folded_word: str, folded_lemma: str, upper: Array) -> Rule:
    """A change of suffix that gives the lemma in one of the casings, or else a rule for this word alone."""
    stem = len(list(takewhile(bool, map(str.__eq__, folded_word, folded_lemma))))
    if stem == len(word) < len(lemma):  # an addition keeps the last letter as its condition, or it would fit any word
        stem -= 1
    title = chr(upper[first] if (first := ord(folded_lemma[0])) < len(upper) else first) + folded_lemma[1:]
    if stem and lemma in (folded_lemma, word[:stem] + folded_lemma[stem:], title):
        return STEM + folded_word[stem:], STEM + folded_lemma[stem:]
    return folded_word, lemma


def aligned_rules(word: str, lemma: str) -> list[Rule]:
    """A rule for each run that the two share: that run is the STEM, and the other runs are copied letter by letter."""
    if word.startswith(lemma[:-1]) or max(len(word), len(lemma)) > LONGEST:
        return []
    steps = SequenceMatcher(None, word, lemma).get_opcodes()
    pieces = [(ANY * (b - a),) * 2 if step == "equal" else (word[a:b], lemma[c:d]) for step, a, b, c, d in steps]
    anchored = [[*pieces[:at], IDENTITY, *pieces[at + 1 :]] for at, step in enumerate(steps) if step[0] == "equal"]
    return [("".join(source for source, _ in each), "".join(target for _, target in each)) for each in anchored]


def truncation(rule: Rule) -> list[Rule]:
    """A plain rule's twin that drops any suffix of that length, for the chains of suffixes that training lacks."""
    source, target = rule
    if source[0] == STEM and len(target) <= 2 and len(source) > len(target):
        return [(source[: len(target)] + ANY * (len(source) - len(target)), target)]
    return []


def truncates(rule: Rule) -> bool:
    """Whether it drops characters unread. Such a rule proposes only lemmas that are known."""
    return rule[0].count(ANY) > rule[1].count(ANY)


def is_rule(rule: object) -> bool:
    """Whether `rewrite` can apply this safely, and will give a lemma."""
    if not isinstance(rule, list | tuple) or len(rule) != 2:
        return False
    if not all(type(pattern) is str and 0 < len(pattern) <= LONGEST for pattern in rule):
        return False
    source, target = ("".join(WILDCARD.findall(pattern)) for pattern in rule)
    return source.startswith(target) and source.count(STEM) <= 1


class RuleIndex(NamedTuple):
    patterns: Ragged  # row 2r is rule r's source, and row 2r + 1 its target
    suffixes: Array  # the key of a source's literal end, read backwards -> a row of `groups`
    groups: Ragged  # of rules
    truncates: Array  # for each rule
    cases: Cases


def index_rules(rules: Sequence[Rule], dotless: bool) -> RuleIndex:
    patterns = [pattern for rule in rules for pattern in rule]
    ends = "\0".join(WILDCARD.split(source)[-1][::-1] for source, _ in rules)
    suffixes = KeyTable(len(rules))
    groups = suffixes.number(look_up(code_points(ends), len(rules)).keys)
    return RuleIndex(
        Ragged(code_points("".join(patterns)), bounds_of(list(map(len, patterns)))),
        suffixes.table,
        Ragged(np.argsort(groups, kind="stable"), bounds_of(np.bincount(groups))),
        np.array(list(map(truncates, rules))),
        cases(dotless),
    )


@helper
def fits(index: RuleIndex, rule: int, word: Array) -> bool:
    source, shift = row(index.patterns, 2 * rule), 0
    if len(source) > len(word):
        return False
    for at, symbol in enumerate(source):
        if symbol == _STEM:
            shift = len(word) - len(source)
        elif symbol != _ANY and symbol != recase(index.cases.lower, word[at + shift]):
            return False
    return len(source) + shift == len(word)


@helper
def rewrite(index: RuleIndex, rule: int, casing: int, word: Array, lemma: Array) -> int:
    """Write the result of a rule that fits the word into `lemma`, and return its length."""
    source, target = row(index.patterns, 2 * rule), row(index.patterns, 2 * rule + 1)
    matched = shift = length = 0
    for symbol in target:
        if symbol != _STEM and symbol != _ANY:
            lemma[length] = symbol
            length += 1
            continue
        while source[matched] != symbol:
            matched += 1
        span = len(word) - len(source) + 1 if symbol == _STEM else 1
        for at in range(span):
            lemma[length + at] = word[matched + shift + at]
        matched, shift, length = matched + 1, shift + span - 1, length + span
    if casing != KEEP:
        for at in range(length):
            lemma[at] = recase(index.cases.lower, lemma[at])
    if casing == TITLE:
        lemma[0] = recase(index.cases.upper, lemma[0])
    return length
