"""Pairing the words of two segmentations of one text, as the CoNLL 2018 shared task does (Zeman et al., 2018).

Without its white space the text is one string, and each token and sentence is a span of it. Two words that are tokens
are paired if their spans are equal. The words of a multiword token have no spans of their own. So in each least stretch
that no multiword token of either side sticks out of, words are paired by the longest common subsequence of their forms.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import NamedTuple

from seqbp.corpus.sentence import Sentence
from seqbp.corpus.written import written_tokens
from seqbp.models.segmentation.pieces import SPACES

Span = tuple[int, int]
_SPACE = re.compile(f"[{SPACES}]+")


class Segmentation(NamedTuple):
    sentences: list[Span]
    tokens: list[Span]
    multiwords: list[Span]
    words: list[Span]  # each has its token's
    forms: list[str]  # of the words, in lower case

    @staticmethod
    def of(sentences: Iterable[Sentence]) -> "Segmentation":
        found, place = Segmentation([], [], [], [], []), 0
        for sentence in filter(len, sentences):
            opening = place
            for form, words, _ in written_tokens(sentence):
                form = _SPACE.sub("", form)
                span, place = (place, place + len(form)), place + len(form)
                found.tokens.append(span)
                found.words.extend(repeat(span, len(words)))
                found.forms.extend(map(str.lower, words if len(words) > 1 else [form]))
                if len(words) > 1:
                    found.multiwords.append(span)
            found.sentences.append((opening, place))
        return found

    def words_inside(self, span: Span) -> range:
        first = bisect_left(self.words, span[0], key=lambda word: word[0])
        return range(first, bisect_right(self.words, span[1], key=lambda word: word[1]))


def align(gold: Segmentation, system: Segmentation) -> list[tuple[int, int]]:
    """The numbers of the (gold, system) words that are paired, in order."""
    pairs, covered = [], set[int]()
    for stretch in _merged(gold.multiwords + system.multiwords):
        ours, theirs = gold.words_inside(stretch), system.words_inside(stretch)
        common = _common_subsequence([gold.forms[at] for at in ours], [system.forms[at] for at in theirs])
        pairs += [(ours[one], theirs[other]) for one, other in common]
        covered.update(ours)
    word_at = {span: at for at, span in enumerate(system.words) if span[0] < span[1]}
    pairs += [(at, word_at[span]) for at, span in enumerate(gold.words) if span in word_at and at not in covered]
    return sorted(pairs)


def _merged(spans: list[Span]) -> list[Span]:
    """The unions of the spans that overlap."""
    merged: list[Span] = []
    for start, stop in sorted(spans):
        if merged and start < merged[-1][1]:
            start, stop = merged[-1][0], max(stop, merged.pop()[1])
        merged.append((start, stop))
    return merged


def _common_subsequence(first: Sequence[str], second: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The places of a longest one. Equal items pair as early as they can, and a tie skips an item of `first`."""
    longest = [[0] * (len(second) + 1) for _ in range(len(first) + 1)]  # of first[i:] and second[j:]
    for i in reversed(range(len(first))):
        for j in reversed(range(len(second))):
            longest[i][j] = max(longest[i + 1][j], longest[i][j + 1], longest[i + 1][j + 1] + (first[i] == second[j]))
    i = j = 0
    while longest[i][j]:
        if first[i] == second[j]:
            yield i, j
            i, j = i + 1, j + 1
        elif longest[i + 1][j] == longest[i][j]:
            i += 1
        else:
            j += 1
