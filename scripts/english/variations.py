"""Kinds of text that people type and edited prose lacks, made out of the teacher's sentences and with its labels."""

import random
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence

from english.taught import Taught, Word, certain

# How many of each are made, for each taught sentence.
CLAUSES, IMPERATIVES, MENTIONS, EMOJI = 0.30, 0.12, 0.015, 0.06
RECASINGS: dict[Callable[[str], str], float] = {str.upper: 0.025, str.lower: 0.025, str.capitalize: 0.035}

# Patterns are matched against a letter for each word.
_LETTERS = {
    "DT": "d", "PRP$": "d", "JJ": "a", "NN": "n", "NNS": "s", "NNP": "p", "PRP": "o", "IN": "i", "RB": "r", "RP": "r",
}  # fmt: skip
_NOUN_PHRASE = "(?:d?a?[ns]|p|o)(?![nsp])"
_COMPLEMENT = re.compile(rf"(?:{_NOUN_PHRASE})?(?:i{_NOUN_PHRASE})?(?:r(?![arid]))?")
_SUBJECT = re.compile(r"(?<![dansp])(?:da?n|d?a?s|n(?=V)|p(?=V))(?![nsp])")
_AGREEING = {"VBZ": ("NN", "NNP"), "VBP": ("NNS",), "VBD": ("NN", "NNS", "NNP")}
_SURE = 0.9
_STOP = Word(".", ".", certain("PUNCT"), certain("."), certain("_"))
_IMPERATIVE = certain("Mood=Imp|VerbForm=Fin")
_PICTURES = [*range(0x2600, 0x27C0), *range(0x1F300, 0x1FB00), *list(range(0x1F600, 0x1F650)) * 4]  # faces are common
_MODIFIERS = ("", "", "", "", "\ufe0f", "\U0001f3fd")


def with_variations(sentences: Sequence[Taught], seed: int = 0) -> list[Taught]:
    """The sentences in order. What is made from one comes right after it, and so is in the same fold."""
    rng, found = random.Random(seed), list[Taught]()
    letters = ["".join(map(_letter, sentence)) for sentence in sentences]
    clauses, names = _clauses(sentences, letters, rng), sorted({word.lemma for each in sentences for word in each})
    names = [name for name in names if name.isascii() and name.isalpha()]
    pictures = [chr(code) for code in _PICTURES if unicodedata.category(chr(code)) == "So"]
    for number, sentence in enumerate(sentences):
        if rng.random() < MENTIONS:
            sentence = _with_mention(sentence, rng.choice(names), rng)
        if rng.random() < EMOJI:
            sentence = _with_emoji(sentence, rng.choices(pictures, k=rng.choice([1, 1, 2, 3])), rng)
        found += sentence, *clauses[number]
        found += [
            _recased(each, change)
            for each in (sentence, *clauses[number])
            for change, share in RECASINGS.items()
            if rng.random() < share
        ]
    return found


def _letter(word: Word) -> str:
    if word.xpos[0][1] < _SURE or not word.form.isalpha():
        return "-"
    if word.tag("upos") == "VERB":
        return "V" if word.tag("xpos") in _AGREEING else "B" if word.tag("xpos") == "VB" else "-"
    return "-" if word.tag("upos") in ("SCONJ", "PART") else _LETTERS.get(word.tag("xpos"), "-")


def _clauses(sentences: Sequence[Taught], letters: Sequence[str], rng: random.Random) -> defaultdict[int, list[Taught]]:
    """Short clauses, by the sentence that their verb is from. A subject is from any sentence, and agrees."""
    subjects = defaultdict[str, list[Taught]](list)
    for sentence, own in zip(sentences, letters):
        for match in _SUBJECT.finditer(own):
            subjects[sentence[match.end() - 1].tag("xpos")].append(sentence[match.start() : match.end()])
    found = defaultdict[int, list[Taught]](list)
    for letter, share in ("V", CLAUSES), ("B", IMPERATIVES):
        for number, at in _verbs(sentences, letters, letter, round(share * len(sentences)), rng):
            verb, end = sentences[number][at], _COMPLEMENT.match(letters[number], at + 1).end()  # type: ignore[union-attr]
            rest = sentences[number][at + 1 : end]
            if letter == "B":
                clause = [verb._replace(feats=_IMPERATIVE), *rest] if rest else []
            else:
                has_object = bool(rest) and letters[number][at + 1] not in "ir"
                subject = rng.choice(subjects[rng.choice(_AGREEING[verb.tag("xpos")])])
                clause = [*subject, _agreeing(verb, subject[-1]), *rest * (has_object or rng.random() < 0.4)]
            if clause:
                clause = [word if word.tag("upos") == "PROPN" or word.form == "I" else _lower(word) for word in clause]
                clause[0] = clause[0]._replace(form=clause[0].form[0].upper() + clause[0].form[1:])
                found[number].append(clause + [_STOP] * (rng.random() < 0.9))
    return found


def _verbs(
    sentences: Sequence[Taught], letters: Sequence[str], letter: str, count: int, rng: random.Random
) -> Iterator[tuple[int, int]]:
    """Places of verbs. A verb is drawn by the cube root of its frequency, so that rare ones are heard too."""
    places = [(number, match.start()) for number, own in enumerate(letters) for match in re.finditer(letter, own)]
    forms = [sentences[number][at].form.lower() for number, at in places]
    counts = Counter(forms)
    return iter(rng.choices(places, [counts[form] ** (-2 / 3) for form in forms], k=count))


def _agreeing(verb: Word, subject: Word) -> Word:
    number, tense = "Plur" if subject.tag("xpos") == "NNS" else "Sing", "Past" if verb.tag("xpos") == "VBD" else "Pres"
    return verb._replace(feats=certain(f"Mood=Ind|Number={number}|Person=3|Tense={tense}|VerbForm=Fin"))


def _lower(word: Word) -> Word:
    return word._replace(form=word.form.lower())


def _recased(sentence: Taught, change: Callable[[str], str]) -> Taught:
    """A clitic such as `n't` starts no written word, and so takes no initial capital."""
    is_title = change is str.capitalize
    return [word if is_title and word.form == "n't" else word._replace(form=change(word.form)) for word in sentence]


def _with_mention(sentence: Taught, name: str, rng: random.Random) -> Taught:
    """In place of a name, or else before the sentence."""
    form = f"@{name}" + rng.choice(["", "", "", "_uk", str(rng.randrange(100))])
    mention = Word(form, form, certain("PROPN"), certain("NNP"), certain("Number=Sing"))
    names = [at for at, word in enumerate(sentence) if word.tag("xpos") == "NNP"]
    if not names or rng.random() < 0.5:
        return [mention, *sentence]
    at = rng.choice(names)
    return [*sentence[:at], mention, *sentence[at + 1 :]]


def _with_emoji(sentence: Taught, pictures: list[str], rng: random.Random) -> Taught:
    """Mostly at the end, with or without the final mark. They are labelled as the treebank labels emoticons."""
    forms = [picture + rng.choice(_MODIFIERS) for picture in pictures]
    emoji = [Word(form, form, certain("SYM"), certain("NFP"), certain("_")) for form in forms]
    if rng.random() < 0.25:
        at = rng.randrange(len(sentence))
        return [*sentence[:at], *emoji, *sentence[at:]]
    return [*sentence[: -1 if sentence[-1].tag("xpos") == "." and rng.random() < 0.7 else None], *emoji]
