"""Text of any length as windows that are tokenised apart, and a window's tokens as sentences."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, compress, pairwise
from typing import Any, NamedTuple

import numpy as np

from seqbp._jit.policy import plain_entry
from seqbp._support.arrays import Array
from seqbp._support.collector import collector_paused
from seqbp.corpus.sentence import Multiword, Sentence, trusted_sentence
from seqbp.features.spelling import string_of
from seqbp.models.segmentation import pieces as p
from seqbp.models.segmentation.constraints import KeptWords
from seqbp.models.segmentation.model import Passage, Segmenter
from seqbp.models.segmentation.multiwords import Tokens

WINDOW = 2**17  # characters that are tokenised at once
_MARGIN = 1000  # characters at the end of a window, whose tokens wait for more context
_BREAK = rf"[{p.LINE_BREAKS}\u2029]"
_BLANK_LINE = re.compile(rf"{_BREAK}(?:(?<=\u2029)|(?:(?<=\r)\n)?+[{p.SPACES}]*?{_BREAK})")
SPACES = re.compile(f"[{p.SPACES}]*")


class Window(NamedTuple):
    """Whole paragraphs, which are independent; or else a part of a long one, with its whole sentences' `tokens`."""

    text: str
    start: int  # its offset
    opens: bool  # whether it starts a paragraph
    tokens: Tokens | None = None


def windows(model: Segmenter, kept: KeptWords, chunks: Iterable[str]) -> Iterator[Window]:
    """A window starts where a paragraph or the last window's sentences end, however the text was read."""
    text, base, opens = "", 0, True
    for chunk in chain(chunks, ["\u2029"]):
        text, at = text + chunk, 0
        while len(text) - at >= WINDOW or _BLANK_LINE.search(text, max(at, len(text) - len(chunk) - 3)):
            start = SPACES.match(text, at, at + WINDOW).end()  # type: ignore[union-attr]
            if start > at:
                opens, at = opens or bool(_BLANK_LINE.search(text, at, start)), start
                continue
            end = min(at + WINDOW, len(text))
            if stop := _paragraphs_end(text, max(at, end - 5 * _MARGIN), end) or _paragraphs_end(text, at, end):
                yield Window(text[at:stop], base + at, opens)
                opens, at = True, stop
            else:
                tokens = _final(model.tokens(Passage.of(text[at:end], kept)))
                yield Window(text[at:end], base + at, opens, tokens)
                opens, at = False, at + int(tokens.stops[-1])
        text, base = text[at:], base + at


def _paragraphs_end(text: str, start: int, stop: int) -> int:
    """Where the last blank line in a span ends, or 0."""
    return max(map(re.Match.end, _BLANK_LINE.finditer(text, start, stop)), default=0)


def _final(tokens: Tokens) -> Tokens:
    """The sentences that end well before their window does, or else as much of the first as does."""
    count = max(int(tokens.stops.searchsorted(WINDOW - _MARGIN)), 1)
    count = int(tokens.is_last[:count].nonzero()[0].max(initial=-1)) + 1 or count
    tokens.is_last[count - 1] = True
    return Tokens(*(row[:count] for row in tokens))


class Tokenised(NamedTuple):
    window: Window
    characters: p.Characters
    pieces: p.Pieces
    tokens: Tokens

    @staticmethod
    def of(model: Segmenter, kept: KeptWords, window: Window) -> "Tokenised":
        if window.tokens is not None:
            return Tokenised(window, *p.split_pieces(window.text), window.tokens)
        passage = Passage.of(window.text, kept)
        return Tokenised(window, passage.characters, passage.pieces, model.tokens(passage))


@collector_paused()
def sentences_of(model: Segmenter, found: Tokenised, shift: Array | int, multiwords: bool, exact: bool) -> list[Any]:
    """`shift` is added to the tokens' offsets."""
    (text, _, opens, _), characters, pieces, tokens = found
    spelt = np.empty(len(text) + len(tokens.starts), np.uint32)
    words = string_of(spelt[: _spell(characters, tokens, spelt)]).split("\n")
    offsets = list(zip((tokens.starts + shift).tolist(), (tokens.stops + shift).tolist()))
    bounds = np.concatenate([[0], tokens.is_last.nonzero()[0] + 1])
    starts, stops = tokens.starts[bounds[:-1]], tokens.stops[tokens.is_last]
    sentences = [
        trusted_sentence(words=words[first:last], offsets=offsets[first:last], text=text[start:stop])
        for (first, last), start, stop in zip(pairwise(bounds.tolist()), starts.tolist(), stops.tolist())
    ]
    before, after = (pieces.spacing[pieces.starts.searchsorted(places)] for places in (starts, stops))
    for sentence in compress(sentences, [opens, *(before[1:] == p.PARAGRAPH).tolist()]):
        vars(sentence)["comments"] = ["# newpar"]
    for sentence in compress(sentences, (after == p.JOINED).tolist()):
        vars(sentence)["space_after"] = False
    if multiwords:
        _split(model, sentences, bounds, found, exact)
    return sentences


def _split(model: Segmenter, sentences: list[Sentence], bounds: Array, found: Tokenised, exact: bool) -> None:
    """Replace the multiword tokens by their words. Counting from a sentence's end, the next one stays in place."""
    characters, tokens = found.characters, found.tokens
    chosen, places = model.cuts(characters, tokens)
    if not len(chosen):
        return
    cuts: dict[int, list[int]] = {}
    for token, place in zip(chosen.tolist(), (places - tokens.starts[chosen]).tolist()):
        cuts.setdefault(token, []).append(place)
    split = np.array(list(cuts))
    ends, keys = bounds.searchsorted(split, "right"), characters.keys(tokens.starts[split], tokens.stops[split])
    for end, back, key, inner in zip(ends.tolist(), (bounds[ends] - split).tolist(), keys.tolist(), cuts.values()):
        sentence: Any = sentences[end - 1]
        at = len(sentence.words) - back
        form, (start, stop) = sentence.words[at], sentence.offsets[at]
        if inner[0] in (0, stop - start):
            words, spans = _in_case_of(form, model.spellings.get(key, [form])), []
        else:
            spans = list(pairwise([0, *sorted(inner), len(form)]))
            words = [form[first:last] for first, last in spans]
        if len(words) > 1 and " " not in form:
            own = exact and [(start + first, start + last) for first, last in spans]
            sentence.words[at : at + 1], sentence.offsets[at : at + 1] = words, own or [(start, stop)] * len(words)
            if not own:
                vars(sentence).setdefault("multiwords", []).append(Multiword(at, at + len(words), form))


def _in_case_of(form: str, words: Any) -> list[str]:
    if form.isupper() and len(form) > 1:
        return [word.upper() for word in words]
    return [word.capitalize() if at == 0 and form[0].isupper() else word for at, word in enumerate(words)]


@plain_entry
def _spell(characters: p.Characters, tokens: Tokens, spelt: Array) -> int:
    """Write the tokens on a line each, with one space for each run of white space. Returns the length."""
    count = 0
    for token in range(len(tokens.starts)):
        for at in range(tokens.starts[token], tokens.stops[token]):
            is_space = characters.classes[at] <= p.PARAGRAPH
            spelt[count] = 32 if is_space else characters.codes[at]
            count += not (is_space and characters.classes[at - 1] <= p.PARAGRAPH)
        spelt[count] = 10
        count += 1
    return count - 1
