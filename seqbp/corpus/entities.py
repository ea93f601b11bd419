"""Spans of words, placed in the raw text that the words were cut from."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise

from seqbp.corpus.sentence import Entity, Sentence


def exact_offsets(sentence: Sentence) -> Sequence[tuple[int, int]]:
    """A word that is a slice of its multiword token, as `John` is of `John's`, gets offsets of its own."""
    offsets = list(sentence.offsets or ())
    for first, stop, form, _ in sentence.multiwords if offsets else ():
        (start, end), words = offsets[first], sentence.words[first:stop]
        if "".join(words) == form and len(form) == end - start:
            offsets[first:stop] = pairwise(accumulate(map(len, words), initial=start))
    return offsets


def has_exact_text(sentence: Sentence) -> bool:
    """Whether its text is the very slice of its document that its offsets span."""
    offsets = sentence.offsets
    return bool(offsets and sentence.text and len(sentence.text) == offsets[-1][1] - offsets[0][0])


def entities_of(sentence: Sentence, column: str, spans: Iterable[tuple[int, int, str, float]]) -> Iterator[Entity]:
    """From the (start, stop, label, probability) of spans of its words."""
    offsets = exact_offsets(sentence)
    for first, stop, label, probability in spans:
        start, end = (offsets[first][0], offsets[stop - 1][1]) if offsets else (None, None)
        if has_exact_text(sentence) and sentence.text:
            text = sentence.text[offsets[first][0] - offsets[0][0] : offsets[stop - 1][1] - offsets[0][0]]
        else:
            text = " ".join(sentence.words[first:stop])
        yield Entity(text, label, start, end, probability, column, range(first, stop))
