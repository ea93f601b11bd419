"""seqbp as an nltk tagger."""

from collections.abc import Iterable
from typing import Any

from nltk.tag.api import TaggerI

from seqbp.tagging.tagger import Tagged, Tagger


class NltkTagger(TaggerI):
    """What `Tagger.to_nltk` returns. nltk adds `accuracy`, `confusion` and the rest."""

    def __init__(self, tagger: Tagger) -> None:
        self.tagger = tagger

    def tag(self, tokens: Any) -> Tagged:
        return self.tagger.tag(tokens)

    def tag_sents(self, sentences: Iterable[Any]) -> list[Tagged]:
        return self.tagger.tag_sents(sentences)
