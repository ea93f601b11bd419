"""The tokeniser as users see it: text of any length in, sentences out."""

import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from seqbp._jit.hashing import ABSENT
from seqbp._support.archive import Parts, write_archive
from seqbp._support.arrays import Array, bounds_of
from seqbp._support.collector import collector_paused
from seqbp._support.files import MODEL, FilePath, atomic_write, check_output
from seqbp.corpus.sentence import Sentence
from seqbp.errors import SeqbpError
from seqbp.models.segmentation import lexicon
from seqbp.models.segmentation import pieces as p
from seqbp.models.segmentation.constraints import KeptWords
from seqbp.models.segmentation.model import Passage, Segmenter
from seqbp.models.segmentation.windows import SPACES, Tokenised, Window, sentences_of, windows

KIND = "tokenizer"
_LONGEST_KEPT = 100  # characters


class Boundary(NamedTuple):
    """A place where a token could end, with the probabilities that one does and that a sentence does."""

    offset: int
    token: float
    sentence: float


@dataclass(frozen=True, eq=False, repr=False)
class Tokenizer:
    """Cuts raw text into sentences and words, as the treebank that it was trained on does.

    It is immutable, and threads can share it. Every character but white space is in exactly one token. A blank line
    always ends a sentence, and a single line break is a space unless a list item follows. Web and mail addresses,
    @mentions and emoji stay whole. A token is cut at 10,000 characters, and a sentence at 10,000 tokens or about
    130,000 characters.

    Get one from `seqbp.tokenizer`, or from the `tokenizer` of a tagger or a pipeline.

    >>> [sentence.words for sentence in seqbp.tokenizer("en").keeping(["C++"]).tokenize("I don't know C++.")]
    [['I', 'do', "n't", 'know', 'C++', '.']]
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
            exact_offsets: Whether words that are slices of their token, as `do` and `n't` are, become tokens with
                offsets of their own. Otherwise they share the token's offsets, and it is among the `multiwords`.

        Returns:
            The sentences, with `words`, `offsets`, `multiwords` and `text`. The first of a paragraph has the comment
            `# newpar`. A word has the text's own characters, but white space inside it becomes one space.

        Raises:
            SeqbpError: The text is not a string.
        """
        with collector_paused():
            return list(self.stream([text], multiwords=multiwords, exact_offsets=exact_offsets))

    def tokenize_many(
        self, texts: Iterable[str], *, multiwords: bool = True, exact_offsets: bool = False
    ) -> list[list[Sentence]]:
        """What `tokenize` returns for each of some texts, with the same options. It is far faster on short ones."""
        if isinstance(texts, str) or not isinstance(texts, Iterable):
            raise SeqbpError("the texts to tokenise must be a list of strings; for one text, use `tokenize`")
        texts = list(map(_checked, texts))
        origins = bounds_of([len(text) + 1 for text in texts])
        results: list[list[Sentence]] = [[] for _ in texts]
        for window in self.windows(["\u2029".join(texts)]):
            found = Tokenised.of(self._model, self._kept, window)
            owners = origins.searchsorted(found.tokens.starts + window.start, "right") - 1
            sentences = sentences_of(self._model, found, window.start - origins[owners], multiwords, exact_offsets)
            for owner, sentence in zip(owners[found.tokens.is_last].tolist(), sentences):
                results[owner].append(sentence)
        return results

    def stream(
        self, chunks: Iterable[str], *, multiwords: bool = True, exact_offsets: bool = False
    ) -> Iterator[Sentence]:
        """Yield what `tokenize` would return for the chunks joined, with the same options, in constant memory.

        The chunks may be cut anywhere. Offsets count from the start of the first.
        """
        for window in self.windows(chunks):
            yield from self.sentences(window, multiwords=multiwords, exact_offsets=exact_offsets)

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
        for part, base, _, tokens in self.windows([text]):
            passage = Passage.of(part, self._kept)
            marginals = np.eye(len(p.STATES))[passage.fixed_states()]
            marginals[passage.nodes] = self._model.potentials(passage).marginals()
            stops = passage.pieces.stops[passage.pieces.stops <= (tokens.stops[-1] if tokens else len(part))]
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
            if not isinstance(word, str) or SPACES.fullmatch(word) or len(word) > _LONGEST_KEPT:
                raise SeqbpError(f"a word to keep whole is a string of 1 to {_LONGEST_KEPT} characters: {word!r:.120}")
        return Tokenizer(self._model, KeptWords(list(dict.fromkeys([*self.kept, *map(str, words)]))))

    def save(self, path: FilePath) -> None:
        """Write one file at `path`, for `seqbp.tokenizer`. It replaces an old model, and never anything else."""
        check_output(path, MODEL)
        with atomic_write(path) as file:
            write_archive(data := io.BytesIO(), {"kind": KIND} | tokenizer_fields(self), compress=True)
            file.write(data.getvalue())

    def windows(self, chunks: Iterable[str]) -> Iterator[Window]:
        """The first half of `stream`: yield parts of the text that other processes can give to `sentences`."""
        if not isinstance(chunks, Iterable):
            raise SeqbpError(f"a text comes as strings, or as an open file, and not as a {type(chunks).__name__}")
        return windows(self._model, self._kept, map(_checked, chunks))

    def sentences(self, window: Window, *, multiwords: bool = True, exact_offsets: bool = False) -> list[Sentence]:
        """The second half of `stream`: the sentences of one of the `windows`, with the options of `tokenize`."""
        found = Tokenised.of(self._model, self._kept, window)
        return sentences_of(self._model, found, window.start, multiwords, exact_offsets)


def tokenizer_fields(tokenizer: Tokenizer | None) -> dict[str, Any]:
    """Those of a model file. Their names all start with `tokenizer_`."""
    return {**tokenizer._model.saved(), "tokenizer_kept": list(tokenizer.kept)} if tokenizer else {}


def read_tokenizer(parts: Parts) -> Tokenizer | None:
    if not any(name.startswith("tokenizer_") for name in [*parts.header, *parts.arrays]):
        return None
    return Tokenizer(Segmenter.load(parts), KeptWords([])).keeping(parts.strings("tokenizer_kept"))


def times_seen(tokenizer: Tokenizer, words: Sequence[str]) -> Array:
    """How often training saw each of these runs of letters, in any case."""
    known = tokenizer._model.words
    numbers = lexicon.match(*p.split_pieces(" ".join(words)), known.table, 1)[:, 0]
    return np.where(numbers == ABSENT, 0, known.rows[numbers, 0])


def _checked(text: str) -> str:
    if not isinstance(text, str):
        raise SeqbpError(f"the text to tokenise must be a string, not {type(text).__name__}")
    return text
