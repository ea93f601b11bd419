"""Which tokeniser a model gets: one learnt from its corpus, the bundled one if it is English, or none."""

import functools
import warnings
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from seqbp._support.archive import read_archive
from seqbp._support.arrays import Array
from seqbp.corpus.sentence import Corpus, Sentence
from seqbp.errors import SeqbpError
from seqbp.models.segmentation.tokenizer import Tokenizer, read_tokenizer, times_seen
from seqbp.models.segmentation.training import train_tokenizer
from seqbp.models.segmentation.treebank import records_spacing, written_text

BUNDLED_FOLDER = Path(__file__).parent / "bundled"
Vocabulary = tuple[Sequence[str], Array]  # words, and how often each was seen

_TELLING_WORDS = 1000  # the commonest of a vocabulary
_COMMON_IN_ENGLISH = 3  # times that the bundled tokeniser's treebank has a word
_FEWEST = 5000  # words of English that can teach another style
_SAMPLE, _DISAGREEMENT = 400, 0.012  # sentences; the share of their words that treebanks alike in style differ on


def tokenize(text: str) -> list[Sentence]:
    """Split English text into sentences of words, each word with its offsets in `text`.

    A blank line always ends a sentence, and a single line break is a space. The words are cut as in the UD English Web
    Treebank, and keep the text's own characters. For other languages and more options, see `seqbp.tokenizer`.

    Args:
        text: The raw text.

    Returns:
        The sentences, which have `words`, `offsets` and `text`.

    Raises:
        SeqbpError: The text is not a string.

    >>> [sentence.words for sentence in seqbp.tokenize("Owls hoot. Cats don't.")]
    [['Owls', 'hoot', '.'], ['Cats', 'do', "n't", '.']]
    """
    return english().tokenize(text, exact_offsets=True)


@functools.cache
def english() -> Tokenizer:
    with (BUNDLED_FOLDER / "en-tokenizer.seqbp").open("rb") as file:
        return required(read_tokenizer(read_archive(file, file.name)))


def english_for(words: Sequence[str], counts: Array) -> Tokenizer | None:
    """The bundled tokeniser, if most of the running text of a vocabulary is common English words."""
    commonest = np.argsort(-counts, kind="stable")[:_TELLING_WORDS].tolist()
    lettered = [at for at in commonest if any(map(str.isalpha, words[at]))]
    # Single letters and very short words are alike in many languages, so a word counts by its length.
    weights = {at: counts[at] * min(len(words[at]), 4) for at in lettered}
    plain = [at for at in lettered if words[at].isascii() and words[at].isalpha() and len(words[at]) < 100]
    seen = times_seen(english(), [words[at] for at in plain]).tolist()
    share = sum(weights[at] for at, times in zip(plain, seen) if times >= _COMMON_IN_ENGLISH)
    return english() if 2 * share > sum(weights.values()) else None


def vocabulary_of(corpus: Corpus) -> Vocabulary:
    counts = Counter(chain.from_iterable(sentence.words for sentence in corpus))
    return list(counts), np.array(list(counts.values()))


def required(tokenizer: Tokenizer | None) -> Tokenizer:
    if tokenizer is None:
        raise SeqbpError(
            "this model cannot take raw text: it has no tokeniser, and its words are not English. Give it words that "
            "are already split (`format='tokens'`), lend it another model's tokeniser (`tokenizer=`), or train it "
            "on CoNLL-U that records its spacing"
        )
    return tokenizer


def check_choice(tokenizer: object) -> None:
    if not isinstance(tokenizer, Tokenizer | bool):
        raise SeqbpError(f"tokenizer is True, False or a Tokenizer from seqbp.tokenizer, not {tokenizer!r}")


def own_tokenizer(
    choice: Tokenizer | bool,
    corpus: Corpus,
    vocabulary: Vocabulary,
    rng: np.random.Generator,
    base: Tokenizer | None = None,
    thorough: bool = False,
) -> Tokenizer | None:
    """What a model of this corpus carries. English carries only what the bundled tokeniser has to unlearn for it."""
    if isinstance(choice, Tokenizer):
        return choice
    if choice and corpus.tokenizer:  # it made the corpus's words
        if corpus.tokenizer is english() and not english_for(*vocabulary):
            warnings.warn(
                "the texts do not look English, but were cut into words as English is, and the model will cut raw text "
                "so too; to cut them otherwise, read them with `tokenizer=`",
                stacklevel=3,
            )
        elif corpus.tokenizer is english():
            return None
        return corpus.tokenizer
    has_forms = corpus.reading.get("word_column", "form") == "form" or corpus.format != "conllu"
    if not (choice and has_forms and records_spacing(corpus)):
        return base
    if base is None and (base := english_for(*vocabulary)) and (vocabulary[1].sum() < _FEWEST or _agrees(base, corpus)):
        return None
    return train_tokenizer(corpus, rng, base=base, thorough=thorough)


def _agrees(tokenizer: Tokenizer, corpus: Corpus) -> bool:
    sample = list(filter(len, corpus[:: 1 + len(corpus) // _SAMPLE]))
    missed = 0
    for gold, found in zip(sample, tokenizer.tokenize_many(map(written_text, sample))):
        missed += (Counter(gold.words) - Counter(chain.from_iterable(each.words for each in found))).total()
    return missed <= _DISAGREEMENT * sum(map(len, sample))
