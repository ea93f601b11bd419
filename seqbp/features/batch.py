"""Sentences laid end to end, as the models read them."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from seqbp._support.arrays import Array
from seqbp.corpus.objects import as_sentence
from seqbp.corpus.sentence import Sentence
from seqbp.errors import SeqbpError
from seqbp.features.spelling import encode


class Batch:
    """`first` is the number that errors give the first sentence, or None if it is the only one."""

    def __init__(self, sentences: Sequence[Any], first: int | None = 1) -> None:
        self.first = first
        self._given = list(sentences)
        self.words: list[str] = []
        self.columns: dict[str, list[str]] = {}  # for all the tokens; these come before the sentences' own
        self.ends = [0]
        for index, sentence in enumerate(self._given):
            if type(sentence) is not list:  # a list of words needs no Sentence, and that is the usual case
                if type(sentence) is not Sentence:
                    self._given[index] = sentence = self._convert(index)
                sentence = sentence.words
            self.words += sentence
            self.ends.append(len(self.words))
        self.bounds = np.array(self.ends)
        try:
            self.codes = encode(self.words, False)  # of their plain spellings
        except TypeError:
            for index, sentence in enumerate(self.sentences):
                self._given[index] = list(sentence.words)
                self._convert(index)
            raise

    def __len__(self) -> int:
        return len(self._given)

    @cached_property
    def literal_codes(self) -> Array:
        """As `codes`, with ligatures and soft hyphens as they are written."""
        return self.codes if "".join(self.words).isascii() else encode(self.words)

    @cached_property
    def sentences(self) -> list[Sentence]:
        sentences = [each if type(each) is Sentence else self._convert(at) for at, each in enumerate(self._given)]
        for sentence in sentences:
            sentence.check_lengths()  # its lists may have been changed, and the kernels check no bounds
        return sentences

    def _convert(self, index: int) -> Sentence:
        try:
            return as_sentence(self._given[index])
        except SeqbpError as error:
            raise SeqbpError(str(error) if self.first is None else f"sentence {self.first + index}: {error}") from None

    def split(self, values: Any) -> list[Any]:
        """Values for each token, cut into sentences."""
        return [values[start:stop] for start, stop in zip(self.ends, self.ends[1:])]

    @cached_property
    def originals(self) -> Array:
        """For each sentence, its number among the distinct ones. Copies, in words and features, share a number."""
        numbers: dict[tuple[Any, ...], int] = {}
        keys = ((*each.words, hash(repr(each.features))) for each in self.sentences)
        return np.array([numbers.setdefault(key, len(numbers)) for key in keys])

    def folds(self, count: int, sentences: Array | slice = slice(None)) -> Array:
        """The fold of each of these sentences. A fold is one run of them, and copies stay together."""
        distinct, ranks = np.unique(self.originals[sentences], return_inverse=True)
        return ranks * count // max(len(distinct), 1)

    def describe(self, index: int) -> str:
        """A sentence as an error names it."""
        sentence = self.sentences[index]
        opening = " ".join(sentence.words[:6])[:60] + (" ..." if len(sentence) > 6 else "")
        name = "the sentence" if self.first is None else f"sentence {self.first + index}"
        place = f"{sentence.source.locate()}: " if sentence.source and sentence.source.lines else ""
        return f"{place}{name} ({opening!r})"

    def describe_token(self, token: int) -> str:
        index = int(np.searchsorted(self.bounds, token, side="right")) - 1
        return f"{self.describe(index)}, position {token - self.ends[index]} ({self.words[token][:40]!r})"
