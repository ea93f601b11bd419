"""seqbp as an nltk tagger."""

from collections.abc import Iterable, Sequence
from typing import Any

from nltk.tag.sequential import SequentialBackoffTagger

from seqbp.tagging.tagger import Tagged, Tagger


class NltkTagger(SequentialBackoffTagger):
    """What `Tagger.to_nltk` returns: a `TaggerI`, to which nltk adds `accuracy`, `confusion` and the rest.

    It derives from the sequential kind so that it can also be the `backoff` of nltk's own taggers.
    """

    def __init__(self, tagger: Tagger) -> None:
        super().__init__()
        self.tagger = tagger
        self._latest: tuple[list[str], Tagged] = [], []

    def tag(self, tokens: Any) -> Tagged:
        return self.tagger.tag(tokens)

    def tag_sents(self, sentences: Iterable[Any]) -> list[Tagged]:
        return self.tagger.tag_sents(sentences)

    def choose_tag(self, tokens: Sequence[str], index: int, history: Any) -> str:
        """nltk asks a backoff word by word, so the latest sentence's tags are kept."""
        words, tagged = self._latest
        if words != list(tokens):
            words, tagged = self._latest = list(tokens), self.tag(tokens)
        return tagged[index][1]

    def __repr__(self) -> str:
        return f"<NltkTagger of {self.tagger!r}>"
