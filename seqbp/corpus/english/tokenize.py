"""Raw English text to sentences of words.

Text is cut at spaces, `word_rules` cuts each run into words, and `sentence_rules` groups those. The rules
see a plain copy of each word and give only places, so the words returned are the user's own characters.
"""

import re
from bisect import bisect
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, pairwise

import numpy as np

from seqbp.corpus.english.sentence_rules import sentence_ends
from seqbp.corpus.english.word_rules import cut_run, is_abbreviation, plain
from seqbp.corpus.sentence import Sentence
from seqbp.errors import SeqbpError

Offsets = list[tuple[int, int]]

_BREAK = r"(?>\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028])"  # as in str.splitlines
_BLANK_LINE = re.compile(rf"(?=[\n-\x1e\x85\u2028\u2029])(?:{_BREAK}[\s\ufeff\u200b]*?{_BREAK}|\u2029)")
_LONGEST_RUN = 10_000  # nltk limits the time of one search, so a run longer than any real word goes in pieces

# Most runs are common words. Long ones would only fill the memory.
_cut_short_run = lru_cache(maxsize=1 << 14)(cut_run)


def tokenize(text: str) -> list[Sentence]:
    """Split English text into sentences of words, each word with its offsets in `text`.

    A blank line always ends a sentence. A single line break is only a space. The words are cut as in the Penn
    Treebank, but keep the text's own characters.

    Args:
        text: The raw text.

    Returns:
        The sentences, which have `words` and `offsets`.

    Raises:
        SeqbpError: The text is not a string.

    >>> [sentence.words for sentence in tokenize("Owls hoot. Cats don't.")]
    [['Owls', 'hoot', '.'], ['Cats', 'do', "n't", '.']]
    """
    return [Sentence(words, offsets=offsets) for words, offsets in cut_text(_checked(text))]


def words_of(text: str) -> Sentence:
    """Split text that is known to be one sentence."""
    words, offsets = _with_full_stop(*_find_words(_checked(text), 0))
    return Sentence(words, offsets=offsets)


def cut_text(text: str, base: int = 0) -> Iterator[tuple[list[str], Offsets]]:
    """Each sentence's words and their offsets, for a text that starts at offset `base`."""
    words, offsets = _find_words(text, base)
    gaps = [bisect(offsets, (base + gap.end(),)) for gap in _BLANK_LINE.finditer(text)]
    for first, stop in pairwise(dict.fromkeys([0, *gaps, len(words)])):
        paragraph, places = words[first:stop], offsets[first:stop]
        plain_words = paragraph if "".join(paragraph).isascii() else list(map(plain, paragraph))
        for start, end in pairwise([0, *sentence_ends(plain_words, places), len(paragraph)]):
            yield _with_full_stop(paragraph[start:end], places[start:end])


def _checked(text: str) -> str:
    if not isinstance(text, str):
        raise SeqbpError(f"the text to tokenise must be a string, not {type(text).__name__}")
    return text


def _find_words(text: str, base: int) -> tuple[list[str], Offsets]:
    """The words hold every character but the spaces, in order, so their lengths tell where they are."""
    text = text.replace("\ufeff", " ").replace("\u200b", " ")  # the byte-order mark and the zero-width space
    by_run = [_cut_short_run(run) if len(run) < 40 else _cut_long_run(run) for run in text.split()]
    words = list(chain.from_iterable(by_run))
    characters = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<U1")
    lengths = np.fromiter(map(len, words), np.intp, len(words))
    starts = base + np.flatnonzero(~np.strings.isspace(characters))[lengths.cumsum() - lengths]
    return words, list(zip(starts.tolist(), (starts + lengths).tolist()))


def _cut_long_run(run: str) -> list[str]:
    return [word for at in range(0, len(run), _LONGEST_RUN) for word in cut_run(run[at : at + _LONGEST_RUN])]


def _with_full_stop(words: list[str], offsets: Offsets) -> tuple[list[str], Offsets]:
    """A sentence that ends in an abbreviation takes the abbreviation's dot as its full stop."""
    if words and is_abbreviation(plain(words[-1])):
        word, (start, end) = words.pop(), offsets.pop()
        dot = word.rindex(".")
        words += word[:dot], word[dot:]
        offsets += (start, start + dot), (start + dot, end)
    return words, offsets
