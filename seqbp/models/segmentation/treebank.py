"""A treebank as running text, with the places where its words, tokens and sentences end."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seqbp._support.arrays import Array, bounds_of
from seqbp.corpus.sentence import Sentence
from seqbp.corpus.written import OPENERS, token_lists
from seqbp.models.segmentation import pieces as p

_NO_SPACE, _SLIP = "SpaceAfter=No", "CorrectSpaceAfter=Yes"
_STOPS, _PARAGRAPH_SHARE = tuple(".!?。"), 0.1
_LOOSE = re.compile(r' (?=[,.;:!?)\]…])|(?<=[(\[]) |(") ([^"]*?) (")')


class Treebank(NamedTuple):
    """Places count only the characters that are not white space."""

    text: str
    token_ends: Array
    sentence_ends: Array
    cuts: Array  # between the words of a token that they spell
    respelt: Array  # the ends of the other multiword tokens
    spellings: dict[str, tuple[str, ...]]  # and their words


def records_spacing(corpus: Sequence[Sentence]) -> bool:
    """Whether some sentence says how it was written, with `SpaceAfter` or its text."""
    return any(sentence.text or _NO_SPACE in "".join(map(str, sentence.columns.get("misc", ()))) for sentence in corpus)


def running_text(corpus: Sequence[Sentence], rng: np.random.Generator) -> Treebank:
    forms: list[str] = []
    texts, lasts, cuts, respelt = [""], [], [], []
    spellings: Counter[tuple[str, tuple[str, ...]]] = Counter()
    for sentence, chance in zip(filter(len, corpus), rng.random(len(corpus)).tolist()):
        tokens, misc, multiwords = token_lists(sentence)
        for at, words in multiwords.items():
            if "".join(words).lower() == tokens[at].lower():
                cuts += [(len(forms) + at, len("".join("".join(words[cut:]).split()))) for cut in range(1, len(words))]
            elif "_" not in words:
                respelt.append(len(forms) + at)
                spellings[tokens[at].lower(), tuple(map(str.lower, words))] += 1
        # Whatever its paragraphs, a treebank must show a stop both at the end of one and inside one.
        has_stop = texts[-1].rstrip().endswith(_STOPS)
        if chance < _PARAGRAPH_SHARE if has_stop else any(line.startswith(OPENERS) for line in sentence.comments):
            texts[-1] += "\n\n"
        texts.append(_written(sentence, tokens, misc))
        forms += tokens
        lasts.append(len(forms) - 1)
    # Some treebanks put a space around every sign, as their users will not.
    if 2 * sum(text.count(" ,") for text in texts) > sum(text.count(",") for text in texts):
        texts[::2] = [_LOOSE.sub(r"\1\2\3", text) for text in texts[::2]]
    is_counted = p.split_pieces("".join(forms))[0].classes > p.PARAGRAPH
    ends = bounds_of(is_counted)[bounds_of(list(map(len, forms)))[1:]]
    owners, tails = np.array(cuts, np.int64).reshape(-1, 2).T
    usual = {form: words for (form, words), _ in reversed(spellings.most_common())}
    return Treebank("".join(texts), ends, ends[lasts], ends[owners] - tails, ends[respelt], usual)


def written_text(sentence: Sentence) -> str:
    return _written(sentence, *token_lists(sentence)[:2])


def _written(sentence: Sentence, tokens: list[str], misc: list[str]) -> str:
    """A sentence's text, with the space that follows it."""
    if _NO_SPACE not in "".join(misc):
        parts = (sentence.text or "").split()
        if "".join(parts) == "".join(tokens).replace(" ", ""):
            return " ".join(parts) + ("" if parts and parts[-1].endswith(tuple("。！？")) else " ")
    return "".join([token if _touches_next(token, cell) else token + " " for token, cell in zip(tokens, misc)])


def _touches_next(token: str, misc: str) -> bool:
    """Words that a typing slip ran together are put apart, or they would teach cutting ordinary words in two."""
    return _NO_SPACE in misc and not (_SLIP in misc and token.isalpha())
