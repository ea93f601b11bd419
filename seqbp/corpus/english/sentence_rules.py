"""Where English sentences end. nltk's Punkt proposes the places."""

import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

from seqbp.corpus.english.word_rules import EMOTICON, STOPS, TITLES, is_abbreviation

# These are abbreviations only when a number follows.
_BEFORE_NUMBERS = ("no", "nos", "fig", "p", "ch", "sec", "art")
# After an abbreviation, a capital shows a new sentence only on a word that is seldom a name.
_SENTENCE_STARTERS = """
    i you he she it we they there this that these those the a an my your his her its our their
    and but so or if when while as however then also in on at for what who why how where please
"""
_TITLES = frozenset(TITLES.split())
_TELLING_LENGTH = 40  # characters of a word that are enough for Punkt


def sentence_ends(words: list[str], offsets: list[tuple[int, int]]) -> Iterator[int]:
    """Punkt's proposals, moved past closing punctuation, without those where the sentence goes on.

    The words are the plain ones of a paragraph. Its own end is not listed.
    """

    def is_unspaced(place: int) -> bool:
        return offsets[place - 1][1] == offsets[place][0]

    start = end = 0
    for proposal in [place for place, word in enumerate(words[:-1], 1) if word[-1] in STOPS]:
        if proposal <= end or not _punkt_breaks(*map(_for_punkt, words[proposal - 1 : proposal + 1])):
            continue
        end = proposal
        while end < len(words) and _trails(words[end], is_unspaced(end)):
            end += 1
        is_list_number = end == start + 2 and words[start].isdigit() and words[end - 1] == "."
        if end < len(words) and not is_list_number and not _goes_on(words, end, is_unspaced(end)):
            yield end
            start = end


def _for_punkt(word: str) -> str:
    """Punkt's view of a word: every run of stops is a full stop, and every abbreviation is "etc."."""
    if word[0] in STOPS and word[-1] in STOPS:
        return "."
    if is_abbreviation(word):
        return "title" if word[:-1].lower() in _TITLES else "etc."
    return word[:_TELLING_LENGTH]


@lru_cache(maxsize=1 << 12)
def _punkt_breaks(stop: str, following: str) -> bool:
    """Punkt decides by a stop and the word after it."""
    return len(next(_punkt().sentences_from_tokens([stop, following]))) == 1


def _trails(word: str, is_unspaced: bool) -> bool:
    """Whether a word after a stop still belongs to that sentence, as a closing quote or a smiley does."""
    first = word[0]
    closes = first in ")]}" or (is_unspaced and first in "\"'»」』）*>")
    is_emoji = first >= "\u2600" and unicodedata.category(first) == "So"
    return closes or is_emoji or word == "." or bool(EMOTICON.fullmatch(word))


def _goes_on(words: list[str], end: int, is_unspaced: bool) -> bool:
    """Whether the sentence continues at `words[end]`, in spite of the stop before it."""
    last, first = words[end - 1], words[end][0]
    if first.isdigit():
        is_numbering = end > 1 and words[end - 2].lower() in _BEFORE_NUMBERS
        return last == "." and (is_unspaced or is_numbering)
    # Casual writers start sentences in lower case, so that counts only after a doubtful stop.
    is_doubtful = is_unspaced or last.startswith(("..", "…", '"', "'", ")", "]"))
    return first in ",;:" or (is_doubtful and first.islower())


@cache
def _punkt() -> Any:
    from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer

    parameters = PunktParameters()
    parameters.abbrev_types = {"etc"}
    parameters.sent_starters = set(_SENTENCE_STARTERS.split())
    parameters.ortho_context = Counter()  # Punkt's own would keep every word that is looked up
    return PunktSentenceTokenizer(parameters)
