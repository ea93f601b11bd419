"""Training a lemmatiser. Its rules and counts are jackknifed, so that it meets new words as it will in use."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from seqbp._jit.hashing import distinct, representatives
from seqbp._jit.rows import Ragged
from seqbp._support.arrays import Array
from seqbp._support.progress import track
from seqbp.errors import SeqbpError
from seqbp.features.batch import Batch
from seqbp.features.spelling import encode, look_up, string_of
from seqbp.models.lemmas import ranker, rules
from seqbp.models.lemmas.model import COLUMNS, Lemmatizer

_FOLDS, _EPOCHS, _RATE, _INITIAL_ACCUMULATOR = 10, 4, 0.2, 0.3
_WEIGHTS = 2**18
_LEVELS = np.rint(1.5 * np.log1p(np.arange(400))).astype(np.uint8)  # a count -> 0, 1, 2, 2, 2, 3, ... 9
# Letters also match by chance, so a general rule has to explain some words; one that tests no letter, a share of all.
_LEAST_WORDS, _LEAST_SHARE = 3, 0.002


def train_lemmatizer(
    batch: Batch,
    lemmas: Sequence[str | None],
    columns: Mapping[str, Sequence[str]],
    rng: np.random.Generator,
    progress: bool = False,
) -> Lemmatizer:
    """The lemmas and the predicted columns are flat over the batch's tokens. A missing lemma is None."""
    names = tuple(name for name in COLUMNS if name in columns)
    given = np.flatnonzero(list(map(bool, lemmas)))
    if not len(given):
        raise SeqbpError("the corpus has no lemmas to learn from")
    tokens, token_keys = ranker.read_tokens(batch, [columns[name] for name in names])
    targets = look_up(encode([lemma or "" for lemma in lemmas], literal=False), len(lemmas))
    folds = batch.folds(_FOLDS).repeat(np.diff(batch.bounds))[given]

    words, spelt = (string_of(codes).split("\0") for codes in (batch.codes, targets.text.codes))
    numbers: dict[tuple[str, str], int] = {}
    pair_of = np.array([numbers.setdefault((words[at], spelt[at]), len(numbers)) for at in given.tolist()])
    pairs = list(numbers)
    initials = Counter(word[:1] + lemma[0] for word, lemma in pairs)
    dotless = initials["Iı"] + initials["İi"] > initials["Ii"]
    found, support = _find_rules(pairs, _jackknifed(pair_of, folds) > 0, rules.cases(dotless))
    letters = "".join(filter(str.isalpha, set("".join(word for word, _ in pairs))))
    letters = "".join(sorted(set(letters + letters.swapcase())))

    keys = np.empty((len(given), ranker.LEXICON_KEYS), np.int64)
    ranker.fill_lexicon_keys(rules.cases(dotless), tokens, Ragged(*targets.text), given, keys)
    keys, key_of = distinct(keys.ravel())
    counts = _jackknifed(key_of, folds.repeat(ranker.LEXICON_KEYS))
    support, levels = _LEVELS.take(support, mode="clip"), _LEVELS.take(counts, mode="clip")
    weights = np.zeros(_WEIGHTS, np.float32)
    learner = Lemmatizer(names, found, dotless, letters, support, keys, levels, weights)

    # Like tokens of a fold count as the root of their number, which their lemmas share in proportion.
    _, group_of = distinct(token_keys[given] + (folds << 40))
    places, example_of = representatives(targets.keys[given] + group_of)
    examples = np.stack([given, folds, targets.keys[given]], axis=1)[places]
    shares = np.bincount(example_of) / np.sqrt(np.bincount(group_of)[group_of[places]])
    squares, room = np.full_like(weights, _INITIAL_ACCUMULATOR), ranker.room_for(learner._ranker, tokens)
    for epoch in track(range(_EPOCHS), "lemmas", progress, "epoch"):
        order, rate = rng.permutation(len(examples)), _RATE * (1 - epoch / _EPOCHS)
        ranker.learn(learner._ranker, tokens, examples[order], shares[order], rate, squares, room)
    quantised = np.clip(np.rint(weights), -127, 127).astype(np.int8)
    return replace(learner, _support=support[-1:].copy(), _levels=levels[-1:].copy(), _weights=quantised)


def _jackknifed(numbers: Array, folds: Array) -> Array:
    """(fold, number) -> how often the number occurs outside the fold. A last row has the totals."""
    width = numbers.max() + 1
    counts = np.bincount(folds * width + numbers, minlength=(_FOLDS + 1) * width).reshape(-1, width)
    return np.subtract(counts.sum(axis=0), counts, out=counts)


def _find_rules(pairs: list[tuple[str, str]], present: Array, cases: rules.Cases) -> tuple[list[rules.Rule], Array]:
    """The rules of these (word, lemma) pairs, and (fold, rule) -> how many of the pairs `present` there have it."""
    characters = set(map(ord, "".join(map("".join, pairs))))
    lower = {code: int(cases.lower[code]) for code in characters if code < len(cases.lower)}
    plain: dict[rules.Rule, list[int]] = defaultdict(list, {rules.IDENTITY: []})
    general: dict[rules.Rule, list[int]] = defaultdict(list)
    for number, (word, lemma) in enumerate(pairs):
        folded = word.translate(lower), lemma.translate(lower)
        if rules.ANY not in word + lemma:
            plain[rule := rules.plain_rule(word, lemma, *folded, cases.upper)].append(number)
            for other in {*rules.aligned_rules(*folded), *rules.truncation(rule)} - {rule}:
                general[other].append(number)
    support = {rule: present[:, numbers].sum(axis=1) for rule, numbers in plain.items()}
    support[rules.IDENTITY] += 1
    for rule, numbers in sorted(general.items()):
        is_blind = not rules.WILDCARD.sub("", rule[0]) and not rules.truncates(rule)
        least = max(_LEAST_WORDS, is_blind * _LEAST_SHARE * len(pairs))
        if len(numbers) >= least:
            counts = present[:, numbers].sum(axis=1)
            support[rule] = support.get(rule, 0) + counts * (counts >= least)
    found = list(filter(rules.is_rule, support))
    return found, np.stack([support[rule] for rule in found], axis=1)
