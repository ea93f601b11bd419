"""A log-linear model over the rules that fit a word, after Lemming (Müller, Cotterell, Fraser and Schütze 2015).

A candidate is a rule and a casing. P(candidate | word, tags) is in proportion to exp(the sum of its features' weights),
and a lemma's probability is the sum over the candidates that give it. Candidate 0 stands for "none of these".
Features are hashed straight into the weights, so their keys and their order are part of the file format.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from seqbp._jit.elementary import softmax
from seqbp._jit.hashing import ABSENT, SEED, find, finish, mix
from seqbp._jit.policy import helper, macro, plain_entry
from seqbp._jit.rows import Ragged, row
from seqbp._jit.simd import view
from seqbp._support.arrays import Array
from seqbp.features.batch import Batch
from seqbp.features.spelling import Alphabet, folded_key, form_key, keys_of, look_up, shape_key
from seqbp.models.lemmas.rules import ANY, KEEP, LONGEST, LOWER, TITLE, Cases, RuleIndex, fits, recase, rewrite

_WEIGHT_STEP = 1 / 16  # the unit of the weights, which training rounds to int8
LEXICON_KEYS = 9
_FEATURES, _FEATURES_OF_NONE = 26, 6
_FAMILIAR = 2  # from this level on, a word is offered only lemmas that are known
_TELLING = 4  # a rule's level of support and the letters that it tests, for it to offer a new lemma
_Keys = tuple[int, ...]
_Features = tuple[tuple[int, int], ...]  # each is a pair of values
_NEGLIGIBLE = 0.005  # a gradient that moves no weight
_AT, _SLASH, _DOT, _W, _ANY = map(ord, "@/.w" + ANY)


class Ranker(NamedTuple):
    """Counts are kept as levels: 0 for none, then roughly their logarithm. They have a row for each training fold."""

    rules: RuleIndex
    support: Array  # (fold, rule) -> the level of the words that it explains; at 0 it is not offered
    lexicon: Array  # one of `_lexicon_keys` -> a column of `levels`
    levels: Array
    letters: Array  # code point -> whether it is a letter that training saw
    weights: Array  # their number is a power of two
    alphabet: Alphabet


class Tokens(NamedTuple):
    words: Ragged  # each ends with a zero, or with the array
    keys: Array  # (token, 3): the keys of its first column and of all its columns, and whether it starts a sentence


def read_tokens(batch: Batch, columns: Sequence[Sequence[str]]) -> tuple[Tokens, Array]:
    """The batch's tokens, and for each a key that it shares with those that the model cannot tell from it."""
    size, numbers = len(batch.words), defaultdict[tuple[str, ...], int](count().__next__)
    tags = np.fromiter(map(numbers.__getitem__, zip(*columns or [[""] * size])), np.int64, size)
    keys = np.zeros((size + 1, 3), np.int64)
    keys[:-1, 0] = keys_of([each[0] for each in numbers])[tags]
    keys[:-1, 1] = keys_of(["\t".join(each) for each in numbers])[tags]
    keys[batch.bounds, 2] = 1
    found = look_up(batch.codes, size)
    return Tokens(Ragged(*found.text), keys), found.keys + 2 * tags + keys[:-1, 2]


class Candidates(NamedTuple):
    """Room for one word's."""

    rules: Array
    casings: Array
    lemmas: Array  # their keys
    features: Array  # (candidate, feature) -> a place in the weights
    chances: Array
    spelling: Array  # of the latest lemma


def room_for(ranker: Ranker, tokens: Tokens) -> Candidates:
    most, longest = 3 * ranker.support.shape[1] + 1, np.diff(tokens.words.starts).max(initial=0) + LONGEST
    rules, casings, lemmas = np.empty((3, most), np.int64)
    features = np.empty((most, _FEATURES), np.int32)
    return Candidates(rules, casings, lemmas, features, np.empty(most), np.empty(longest, np.uint32))


@macro
def _word(words: Ragged, token: int) -> Array:
    return view(words.values, words.starts[token], words.starts[token + 1] - words.starts[token] - 1)


@helper
def _lower_key(cases: Cases, word: Array) -> int:
    key = SEED
    for code in word:
        key = mix(key, recase(cases.lower, code))
    return finish(key)


@helper
def _lexicon_keys(word: int, lower: int, tag: int, tags: int, lemma: int, lower_lemma: int) -> _Keys:
    """What the lexicon counts. In order: the word, alone and with its tag; the lemma, alone, with the tag and in its
    own case; and the two together, alone, with the tag, with all the tags, and with the tag in their own cases.
    """
    tagged, known = mix(lower, tag), mix(1, lower_lemma)
    return (
        lower, tagged, known, mix(known, tag), mix(2, lemma),
        mix(known, lower), mix(known, tagged), mix(mix(known, lower), tags), mix(mix(word, tag), lemma),
    )  # fmt: skip


@plain_entry
def fill_lexicon_keys(cases: Cases, tokens: Tokens, lemmas: Ragged, chosen: Array, keys: Array) -> None:
    """keys[i] <- what the token chosen[i] adds to the lexicon."""
    for index, token in enumerate(chosen):
        word, lemma, (tag, tags, _) = _word(tokens.words, token), _word(lemmas, token), tokens.keys[token]
        own = _lexicon_keys(
            form_key(word), _lower_key(cases, word), tag, tags, form_key(lemma), _lower_key(cases, lemma)
        )
        for at in range(LEXICON_KEYS):
            keys[index, at] = own[at]


@helper
def _level(ranker: Ranker, fold: int, key: int) -> int:
    number = find(ranker.lexicon, key)
    return 0 if number == ABSENT else np.int64(ranker.levels[fold, number])  # type: ignore[return-value]


@helper
def _is_editable(ranker: Ranker, word: Array) -> bool:
    """Whether a word has a familiar letter, and is not a web or mail address."""
    familiar = False
    for at, code in enumerate(word):
        if code in (_ANY, _AT) or (at > 0 and code == word[at - 1] == _SLASH):
            return False
        familiar |= code < len(ranker.letters) and ranker.letters[code]
    return familiar and not (len(word) > 4 and word[0] == word[1] == word[2] == _W and word[3] == _DOT)


class _Token(NamedTuple):
    """What all the candidates of a token share. Apart from the word, these are keys and levels."""

    word: Array
    fold: int
    tag: int
    tags: int
    is_first: int
    exact: int
    lower: int
    seen: int
    seen_tagged: int
    shape: int
    prefix: int
    endings: tuple[int, int, int]


@macro
def _describe(ranker: Ranker, tokens: Tokens, token: int, fold: int) -> _Token:
    word, (tag, tags, is_first), abc = _word(tokens.words, token), tokens.keys[token], ranker.alphabet
    exact, lower, size = form_key(word), _lower_key(ranker.rules.cases, word), len(word)
    seen, seen_tagged = _level(ranker, fold, lower), _level(ranker, fold, mix(lower, tag))
    shape, prefix = shape_key(abc, word, 2), folded_key(abc, word, 0, 2)
    endings = _before(abc, word, size, 2), _before(abc, word, size, 3), _before(abc, word, size, 5)
    return _Token(word, fold, tag, tags, is_first, exact, lower, seen, seen_tagged, shape, prefix, endings)


@helper
def _before(abc: Alphabet, word: Array, stop: int, count: int) -> int:
    return folded_key(abc, word, stop - count, stop)


@helper
def _score(ranker: Ranker, features: _Features, places: Array) -> float:
    """The sum of the features' weights, whose places are noted for `learn`."""
    total = 0.0
    for at in range(len(features)):
        first, second = features[at]
        places[at] = (mix(first + (at << 40), second) >> 24) & (len(ranker.weights) - 1)
        total += ranker.weights[places[at]]
    return total * _WEIGHT_STEP


@helper
def _features(
    ranker: Ranker, token: _Token, rule: int, cut: int, casing: int, lemma: Array, keys: _Keys
) -> tuple[float, _Features]:
    """A candidate's prior score and features. The rule's literal end starts at `cut`; `keys` are the lemma's."""
    abc, word, fold, tag, size = ranker.alphabet, token.word, token.fold, token.tag, len(lemma)
    known, as_tag, cased = _level(ranker, fold, keys[2]), 0, 0
    pair = pair_tag = pair_tags = pair_cased = 0
    if known:
        as_tag, cased = _level(ranker, fold, keys[3]), _level(ranker, fold, keys[4])
        pair = _level(ranker, fold, keys[5]) if token.seen else 0
    if pair:
        pair_tag, pair_tags = _level(ranker, fold, keys[6]), _level(ranker, fold, keys[7])
        pair_cased = _level(ranker, fold, keys[8])
    edit, case, cutting = finish(rule), mix(casing, token.shape), tag + ranker.rules.truncates[rule]
    prior = float((cased > 0) + (pair_tag > 0) + (pair_cased > 0))  # a tiny corpus cannot teach trust in the lexicon
    return prior, (
        # The rule, with the tags and the word's spelling
        (edit, 0), (edit, tag), (edit, token.tags), (edit, token.prefix), (mix(edit, tag), token.endings[1]),
        (edit, token.endings[2]), (edit, _before(abc, word, cut, 1)), (edit, _before(abc, word, cut, 2)),
        (tag + ranker.support[fold, rule], int(cut == len(word))),
        (cutting, folded_key(abc, word, size, size + 2)), (cutting, folded_key(abc, word, size, size + 4)),
        # The casing
        (edit, case), (case, token.is_first), (case + token.is_first, tag),
        # The lemma's spelling
        (tag, _before(abc, lemma, size, 2)), (tag, _before(abc, lemma, size, 3)), (0, _before(abc, lemma, size, 4)),
        (tag + min(size, 10), min(known, 1)),
        # The lexicon
        (edit, min(known, 1) + min(as_tag, 1)), (known << 8, min(size, 6)), (as_tag << 8, min(known, 1)),
        (mix(cased << 8, casing), known), (pair << 8, token.seen), (pair_tag << 8, token.seen_tagged), (pair_tags, 0),
        (pair_cased << 8, pair_tag),
    )  # fmt: skip


@helper
def _offer(ranker: Ranker, token: _Token, rule: int, cut: int, found: Candidates, total: int) -> int:
    """Add the rule's distinct casings after the `total` candidates so far, with their scores. Returns the new total."""
    # A rule that few words have, and that tests few letters, fits by chance.
    lower_lemma, is_idle = 0, rule > 0 and ranker.support[token.fold, rule] + len(token.word) - cut < _TELLING
    for casing in (LOWER, KEEP, TITLE):
        lemma = view(found.spelling, 0, rewrite(ranker.rules, rule, casing, token.word, found.spelling))
        key = form_key(lemma)
        if casing == LOWER:
            lower_lemma = key
        elif key == lower_lemma or key == found.lemmas[total - 1]:
            continue
        keys = _lexicon_keys(token.exact, token.lower, token.tag, token.tags, key, lower_lemma)
        known = _level(ranker, token.fold, keys[2])
        if not known and (token.seen_tagged >= _FAMILIAR or ranker.rules.truncates[rule] or is_idle):
            break
        prior, features = _features(ranker, token, rule, cut, casing, lemma, keys)
        found.chances[total] = prior + _score(ranker, features, found.features[total])
        found.rules[total], found.casings[total], found.lemmas[total] = rule, casing, key
        total += 1
        if token.exact == token.lower and rule and not known:  # nothing suggests a capital
            break
    return total


@helper
def _propose(ranker: Ranker, tokens: Tokens, number: int, fold: int, found: Candidates) -> int:
    """Find a token's candidates and their probabilities. Returns their number; 1 means that the word is left alone."""
    rules, token = ranker.rules, _describe(ranker, tokens, number, fold)
    word, seen = token.word, token.seen
    if not seen and not _is_editable(ranker, word):
        return 1
    none = (
        (-1, 0), (-1 - (seen << 8), token.seen_tagged), (-1 - (min(seen, 1) << 8), token.tag), (-1, token.tags),
        (-1, token.shape), (-1, token.endings[0]),
    )  # fmt: skip
    found.chances[0], found.lemmas[0] = _score(ranker, none, found.features[0]), 0
    total, suffix = 1, SEED
    for cut in range(len(word), max(len(word) - LONGEST, 0) - 1, -1):
        if cut < len(word):
            suffix = mix(suffix, recase(rules.cases.lower, word[cut]))
        group = find(rules.suffixes, finish(suffix))
        if group != ABSENT:
            for rule in row(rules.groups, group):
                needless = rules.truncates[rule] and seen >= _FAMILIAR
                if ranker.support[fold, rule] and not needless and fits(rules, rule, word):
                    total = _offer(ranker, token, rule, cut, found, total)
    chances = view(found.chances, 0, total)
    softmax(chances, chances)
    return total


@plain_entry
def rank(
    ranker: Ranker,
    tokens: Tokens,
    chosen: Array,
    threshold: float,
    most: int,
    found: Candidates,
    out: tuple[Array, ...],
) -> tuple[int, int]:
    """Write out each chosen token's best lemma, and up to `most` in all that reach the threshold, the likeliest first.

    `out` takes their code points with a zero after each, their places in `chosen` and their probabilities. A word that
    is left alone gets an empty lemma. Returns the numbers of code points and of lemmas.
    """
    (codes, owners, probabilities), chances = out, found.chances
    end = lemmas = 0
    for index, token in enumerate(chosen):
        total = _propose(ranker, tokens, token, 0, found)
        for later in range(2, total):
            for earlier in range(1, later):
                if found.lemmas[earlier] == found.lemmas[later]:
                    chances[earlier], chances[later] = chances[earlier] + chances[later], 0.0
                    break
        for place in range(min(max(total - 1, 1), most)):
            best, chance = 0, 1.0 if total == 1 else -1.0
            for candidate in range(1, total):
                if chances[candidate] > chance:
                    best, chance = candidate, chances[candidate]
            if place and chance < threshold:
                break
            if best:
                word, rest = _word(tokens.words, token), view(codes, end, len(codes) - end)
                end += rewrite(ranker.rules, found.rules[best], found.casings[best], word, rest)
            codes[end], owners[lemmas], probabilities[lemmas], chances[best] = 0, index, min(chance, 1.0), -1.0
            end, lemmas = end + 1, lemmas + 1
    return end, lemmas


@plain_entry
def learn(
    ranker: Ranker, tokens: Tokens, examples: Array, shares: Array, rate: float, squares: Array, found: Candidates
) -> None:
    """AdaGrad on -log P(lemma), where a row of `examples` is a token, its fold and its lemma's key.

    A candidate's gradient is P(candidate) - P(candidate | lemma). If none gives the lemma, "none of these" is right.
    """
    for index in range(len(examples)):
        (token, fold, lemma), weight = examples[index], shares[index]
        total, right = _propose(ranker, tokens, token, fold, found), 0.0
        if total == 1:
            continue
        for candidate in range(1, total):
            right += found.chances[candidate] if found.lemmas[candidate] == lemma else 0.0
        if right == 0:
            lemma, right = 0, found.chances[0]
        for candidate in range(total):
            chance = found.chances[candidate]
            gradient = weight * (chance - chance / right if found.lemmas[candidate] == lemma else chance)
            if abs(gradient) > _NEGLIGIBLE:
                for place in view(found.features[candidate], 0, _FEATURES if candidate else _FEATURES_OF_NONE):
                    squares[place] += gradient * gradient
                    ranker.weights[place] -= rate / _WEIGHT_STEP * gradient / np.sqrt(squares[place])
