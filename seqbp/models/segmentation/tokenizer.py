"""The tokeniser as users see it: text of any length in, sentences out."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, compress, pairwise
from typing import Any, NamedTuple

import numpy as np

from seqbp._jit.policy import plain_entry
from seqbp._support.archive import Parts
from seqbp._support.arrays import Array, bounds_of
from seqbp._support.collector import collector_paused
from seqbp.corpus.sentence import Multiword, Sentence, trusted_sentence
from seqbp.errors import SeqbpError
from seqbp.models.segmentation import pieces as p
from seqbp.models.segmentation.constraints import KeptWords
from seqbp.models.segmentation.model import Passage, Segmenter
from seqbp.models.segmentation.multiwords import Tokens

WINDOW = 2**17  # characters that are tokenised at once
_MARGIN = 1000  # characters at the end of a window, whose tokens wait for more context
_LONGEST_KEPT = 100  # characters
_BREAK = rf"[{p.LINE_BREAKS}\u2029]"
_BLANK_LINE = re.compile(rf"{_BREAK}(?:(?<=\u2029)|(?:(?<=\r)\n)?+[{p.SPACES}]*?{_BREAK})")
_SPACES = re.compile(f"[{p.SPACES}]*")


class Boundary(NamedTuple):
    """A place where a token could end, with the probabilities that one does and that a sentence does."""

    offset: int
    token: float
    sentence: float


class _Window(NamedTuple):
    text: str
    base: int  # its offset
    opens: bool  # whether it starts a paragraph
    passage: Passage
    tokens: Tokens  # those that are final


@dataclass(frozen=True, eq=False, repr=False)
class Tokenizer:
    """Cuts raw text into sentences and words, as the treebank that it was trained on does.

    It is immutable, and threads can share it. Every character but white space is in exactly one token. A blank line
    always ends a sentence, and a single line break is a space unless a list item follows. Web and mail addresses,
    @mentions and emoji stay whole. A token is cut at 10,000 characters, and a sentence at 10,000 tokens or about
    130,000 characters.
    """

    _model: Segmenter
    _kept: KeptWords

    def __repr__(self) -> str:
        return f"<Tokenizer that knows {np.count_nonzero(self._model.words.rows[:, 1]):,} tokens>"

    @property
    def kept(self) -> tuple[str, ...]:
        """The words that were given to `keeping`."""
        return self._kept.words

    def tokenize(self, text: str, *, multiwords: bool = True, exact_offsets: bool = False) -> list[Sentence]:
        """Split a text into sentences of words.

        Args:
            text: The text.
            multiwords: Whether to split a token such as `don't` or French `du` into its syntactic words.
            exact_offsets: Whether such words get their own offsets where they are slices of the token, as `do` and
                `n't` are. Otherwise they share the token's.

        Returns:
            The sentences, with `words`, `offsets`, `multiwords` and `text`. The first of a paragraph has the comment
            `# newpar`. A word has the text's own characters, but white space inside it becomes one space.

        Raises:
            SeqbpError: The text is not a string.
        """
        return list(self.stream([text], multiwords=multiwords, exact_offsets=exact_offsets))

    def tokenize_many(
        self, texts: Iterable[str], *, multiwords: bool = True, exact_offsets: bool = False
    ) -> list[list[Sentence]]:
        """What `tokenize` returns for each of some texts, with the same options. It is far faster on short ones."""
        if isinstance(texts, str):
            raise SeqbpError("the texts to tokenise must be a list of strings; for one text, use `tokenize`")
        texts = list(map(_checked, texts))
        origins = bounds_of([len(text) + 1 for text in texts])
        results: list[list[Sentence]] = [[] for _ in texts]
        for window in self._windows(["\u2029".join(texts)]):
            owners = origins.searchsorted(window.tokens.starts + window.base, "right") - 1
            sentences = self._sentences(window, window.base - origins[owners], multiwords, exact_offsets)
            for owner, sentence in zip(owners[window.tokens.is_last].tolist(), sentences):
                results[owner].append(sentence)
        return results

    def stream(
        self, chunks: Iterable[str], *, multiwords: bool = True, exact_offsets: bool = False
    ) -> Iterator[Sentence]:
        """Yield what `tokenize` would return for the chunks joined, with the same options, in constant memory.

        The chunks may be cut anywhere. Offsets count from the start of the first.
        """
        for window in self._windows(chunks):
            yield from self._sentences(window, window.base, multiwords, exact_offsets)

    def boundaries(self, text: str) -> list[Boundary]:
        """How sure the tokeniser is of each place where a token could end.

        Args:
            text: The text.

        Returns:
            For each such place, its `offset` (just after a character that is not a space), the probability that a
            `token` ends there, and the probability that a `sentence` does. Cuts in multiword tokens are not listed.

        Raises:
            SeqbpError: The text is not a string.
        """
        found: list[Boundary] = []
        for _, base, _, passage, tokens in self._windows([text]):
            marginals = np.eye(len(p.STATES))[passage.fixed_states()]
            marginals[passage.nodes] = self._model.potentials(passage).marginals()
            stops = passage.pieces.stops[passage.pieces.stops <= tokens.stops[-1]]
            _, token, sentence = marginals[1 : len(stops) + 1].T
            found += map(Boundary, (stops + base).tolist(), (token + sentence).clip(0, 1).tolist(), sentence.tolist())
        return found

    def keeping(self, words: Iterable[str]) -> "Tokenizer":
        """A tokeniser that also keeps some words whole, and is saved with them.

        Args:
            words: Words such as `C++`, `approx.` or `New York`. They match in any case, but never a part of a run of
                letters in a script with spaces.

        Raises:
            SeqbpError: A word is not a string of 1 to 100 characters.
        """
        if isinstance(words, str) or not isinstance(words, Iterable):
            raise SeqbpError(f"the words to keep whole must be a list of strings, not {type(words).__name__}")
        words = list(words)
        for word in words:
            if not isinstance(word, str) or _SPACES.fullmatch(word) or len(word) > _LONGEST_KEPT:
                raise SeqbpError(f"a word to keep whole is a string of 1 to {_LONGEST_KEPT} characters: {word!r:.120}")
        return Tokenizer(self._model, KeptWords(list(dict.fromkeys([*self.kept, *map(str, words)]))))

    def saved(self) -> dict[str, Any]:
        """The fields of a model file. Their names all start with `tokenizer_`."""
        return {**self._model.saved(), "tokenizer_kept": list(self.kept)}

    @staticmethod
    def load(parts: Parts) -> "Tokenizer":
        """The tokeniser that `saved` these parts. Raises `SeqbpError` if they are damaged."""
        return Tokenizer(Segmenter.load(parts), KeptWords([])).keeping(parts.strings("tokenizer_kept"))

    def _windows(self, chunks: Iterable[str]) -> Iterator[_Window]:
        """Whole paragraphs, which are independent, or else the whole sentences in a window of a long one.

        Such a window starts where its paragraph or the last window's sentences end, however the text was read.
        """
        text, base, opens = "", 0, True
        for chunk in chain(map(_checked, chunks), ["\u2029"]):
            text, at = text + chunk, 0
            while len(text) - at >= WINDOW or _BLANK_LINE.search(text, max(at, len(text) - len(chunk) - 3)):
                start = _SPACES.match(text, at, at + WINDOW).end()  # type: ignore[union-attr]
                if start > at:
                    opens, at = opens or bool(_BLANK_LINE.search(text, at, start)), start
                    continue
                end = min(at + WINDOW, len(text))
                stop = _paragraphs_end(text, max(at, end - 5 * _MARGIN), end) or _paragraphs_end(text, at, end)
                part = text[at : stop or end]
                passage = Passage.of(part, self._kept)
                tokens = self._model.tokens(passage) if stop else _final(self._model.tokens(passage))
                yield _Window(part, base + at, opens, passage, tokens)
                opens, at = bool(stop), stop or at + int(tokens.stops[-1])
            text, base = text[at:], base + at

    @collector_paused()
    def _sentences(self, window: _Window, shift: Array | int, multiwords: bool, exact: bool) -> list[Sentence]:
        """`shift` is added to the tokens' offsets."""
        text, _, opens, (characters, pieces, *_), tokens = window
        spelt = np.empty(len(text) + len(tokens.starts), np.uint32)
        words = p.string_of(spelt[: _spell(characters, tokens, spelt)]).split("\n")
        offsets = list(zip((tokens.starts + shift).tolist(), (tokens.stops + shift).tolist()))
        bounds = np.concatenate([[0], tokens.is_last.nonzero()[0] + 1])
        starts, stops = tokens.starts[bounds[:-1]], tokens.stops[tokens.is_last]
        sentences = [
            trusted_sentence(words=words[first:last], offsets=offsets[first:last], text=text[start:stop])
            for (first, last), start, stop in zip(pairwise(bounds.tolist()), starts.tolist(), stops.tolist())
        ]
        are_first = pieces.spacing[pieces.starts.searchsorted(starts)] == p.PARAGRAPH
        are_first[0] = opens
        for sentence in compress(sentences, are_first.tolist()):
            vars(sentence)["comments"] = ["# newpar"]
        if multiwords:
            self._split(sentences, bounds, window, exact)
        return sentences

    def _split(self, sentences: list[Any], bounds: Array, window: _Window, exact: bool) -> None:
        """Replace the multiword tokens by their words. Counting from a sentence's end, the next one stays in place."""
        characters, tokens = window.passage.characters, window.tokens
        chosen, places = self._model.cuts(characters, tokens)
        if not len(chosen):
            return
        cuts: dict[int, list[int]] = {}
        for token, place in zip(chosen.tolist(), (places - tokens.starts[chosen]).tolist()):
            cuts.setdefault(token, []).append(place)
        split = np.array(list(cuts))
        ends, keys = bounds.searchsorted(split, "right"), characters.keys(tokens.starts[split], tokens.stops[split])
        for end, back, key, inner in zip(ends.tolist(), (bounds[ends] - split).tolist(), keys.tolist(), cuts.values()):
            sentence = sentences[end - 1]
            at = len(sentence.words) - back
            form, (start, stop) = sentence.words[at], sentence.offsets[at]
            if inner[0] in (0, stop - start):
                words, spans = _in_case_of(form, self._model.spellings.get(key, [form])), []
            else:
                spans = list(pairwise([0, *sorted(inner), len(form)]))
                words = [form[first:last] for first, last in spans]
            if len(words) > 1 and " " not in form:
                own = exact and [(start + first, start + last) for first, last in spans]
                sentence.words[at : at + 1], sentence.offsets[at : at + 1] = words, own or [(start, stop)] * len(words)
                vars(sentence).setdefault("multiwords", []).append(Multiword(at, at + len(words), form))


def _checked(text: str) -> str:
    if not isinstance(text, str):
        raise SeqbpError(f"the text to tokenise must be a string, not {type(text).__name__}")
    return text


def _paragraphs_end(text: str, start: int, stop: int) -> int:
    """Where the last blank line in a span ends, or 0."""
    return max(map(re.Match.end, _BLANK_LINE.finditer(text, start, stop)), default=0)


def _final(tokens: Tokens) -> Tokens:
    """The sentences that end well before their window does, or else as much of the first as does."""
    count = max(int(tokens.stops.searchsorted(WINDOW - _MARGIN)), 1)
    count = int(tokens.is_last[:count].nonzero()[0].max(initial=-1)) + 1 or count
    tokens.is_last[count - 1] = True
    return Tokens(*(row[:count] for row in tokens))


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
