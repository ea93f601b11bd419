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
        self._latest: tuple[Any, Any, Tagged] = None, None, []

    def tag(self, tokens: Any) -> Tagged:
        return self.tagger.tag(tokens)

    def tag_sents(self, sentences: Iterable[Any]) -> list[Tagged]:
        return self.tagger.tag_sents(sentences)

    def choose_tag(self, tokens: Sequence[str], index: int, history: Any) -> str:
        """nltk asks a backoff word by word, with one growing `history` for a sentence, so its tags are kept."""
        latest_tokens, latest_history, tagged = self._latest
        is_next_word = tokens is latest_tokens and history is latest_history and 0 < len(history or ()) == index
        if not is_next_word and [word for word, _ in tagged] != list(tokens):
            tagged = self.tag(tokens)
        self._latest = tokens, history, tagged
        return tagged[index][1]

    def __repr__(self) -> str:
        return f"<NltkTagger of {self.tagger!r}>"
