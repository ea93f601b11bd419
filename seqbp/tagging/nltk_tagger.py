"""seqbp as an nltk tagger."""

from collections.abc import Iterable, Sequence
from typing import Any

from nltk.tag.sequential import SequentialBackoffTagger


class NltkTagger(SequentialBackoffTagger):
    """What `Tagger.to_nltk` returns: a `TaggerI`, to which nltk adds `accuracy`, `confusion` and the rest.

    It derives from the sequential kind so that it can also be the `backoff` of nltk's own taggers.
    """

    def __init__(self, tagger: Any) -> None:
        super().__init__()
        self.tagger = tagger
        self._latest: tuple[Any, Any, list[tuple[str, str]]] = None, None, []

    def tag(self, tokens: Sequence[str]) -> list[tuple[str, str]]:
        """[(word, tag), ...] for a list of words."""
        return self.tagger.tag(tokens)

    def tag_sents(self, sentences: Iterable[Sequence[str]]) -> list[list[tuple[str, str]]]:
        """`tag` for each sentence, in batches."""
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
