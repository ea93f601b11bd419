"""A treebank as running text, with the places where its words, tokens and sentences end."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from seqbp._support.arrays import Array
from seqbp.corpus.sentence import Sentence
from seqbp.models.segmentation import pieces as p

_NO_SPACE = "SpaceAfter=No"
_PARAGRAPH_SHARE = 0.1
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
    forms: list[list[str]] = []
    texts, breaks, cuts, respelt, count = [], [], [], [], 0
    spellings: Counter[tuple[str, tuple[str, ...]]] = Counter()
    for sentence in filter(len, corpus):
        tokens, misc = list(sentence.words), list(sentence.columns.get("misc") or [""] * len(sentence))
        count += len(tokens) - sum(each.stop - each.start - 1 for each in sentence.multiwords)
        for start, stop, form, cells in reversed(sentence.multiwords):
            words, token = tokens[start:stop], count - 1 - len(tokens) + stop
            if "".join(words).lower() == form.lower():
                cuts += [(token, len("".join(words[at:]))) for at in range(1, len(words))]
            elif "_" not in words:
                respelt.append(token)
                spellings[form.lower(), tuple(map(str.lower, words))] += 1
            tokens[start:stop], misc[start:stop] = [form], [cells.get("misc", "")]
        forms.append(tokens)
        texts.append(_written(sentence, tokens, misc))
        breaks.append(any(each.startswith(("# newpar", "# newdoc")) for each in sentence.comments))
    # Some treebanks put a space around every sign, as their users will not.
    if 2 * sum(text.count(" ,") for text in texts) > sum(text.count(",") for text in texts):
        texts[::2] = [_LOOSE.sub(r"\1\2\3", text) for text in texts[::2]]
    # Every treebank must show a stop both at the end of a paragraph and inside one.
    for at, chance in enumerate(rng.random(len(texts) - 1).tolist()):
        if chance < _PARAGRAPH_SHARE if texts[at].rstrip().endswith(tuple(".!?。")) else breaks[at + 1]:
            texts[at] += "\n\n"
    characters, _ = p.split_pieces("\u2029".join(chain.from_iterable(forms)) + "\u2029")
    token_ends = (characters.classes > p.PARAGRAPH).cumsum()[characters.classes == p.PARAGRAPH]
    owners, tails = np.array(cuts, np.int64).reshape(-1, 2).T
    return Treebank(
        "".join(texts),
        token_ends,
        token_ends[np.cumsum(list(map(len, forms))) - 1],
        token_ends[owners] - tails,
        token_ends[respelt],
        {form: words for (form, words), _ in reversed(spellings.most_common())},
    )


def _written(sentence: Sentence, tokens: list[str], misc: list[str]) -> str:
    """A sentence's text, with the space that follows it."""
    if _NO_SPACE not in "".join(misc):
        parts = (sentence.text or "").split()
        if "".join(parts) == "".join(tokens).replace(" ", ""):
            return " ".join(parts) + ("" if parts and parts[-1].endswith(tuple("。！？")) else " ")
    return "".join([token if _NO_SPACE in cell else token + " " for token, cell in zip(tokens, misc)])
