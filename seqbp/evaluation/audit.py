"""Where annotation effort is best spent: likely errors in a corpus, and uncertain sentences of raw text."""

from collections.abc import Iterator
from dataclasses import dataclass
from heapq import nlargest
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from seqbp._support.checks import as_count
from seqbp._support.parallel import Workers
from seqbp.corpus.reading import as_corpus
from seqbp.corpus.sentence import Corpus, Sentence
from seqbp.corpus.written import token_lists
from seqbp.evaluation.cross_validation import held_out_predictions
from seqbp.evaluation.predictions import Predictions
from seqbp.features.spelling import composed
from seqbp.tagging.lattice import Lattice
from seqbp.tagging.posterior import BatchPosterior
from seqbp.tagging.tagger import AnyCorpus, Sentences, Tagger, map_lattices

CONTEXT = 5  # words on each side


@dataclass(frozen=True)
class Suspect:
    """A token whose tag the model disputes.

    Attributes:
        sentence, position: Its place in the corpus, counting from 0.
        file, line: Where it was read from, if that is known.
        before, word, after: The token, with up to five words on each side.
        tag, probability: The corpus's tag, and its probability under the model.
        suggestion, confidence: The model's likeliest tag, and its probability.
    """

    sentence: int
    position: int
    file: str | None
    line: int | None
    before: str
    word: str
    after: str
    tag: str
    probability: float
    suggestion: str
    confidence: float


def audit(
    corpus: AnyCorpus, folds: int = 5, *, workers: Workers = 1, progress: bool = False, **options: Any
) -> list[Suspect]:
    """Find likely annotation errors: the tokens whose tags a cross-validated tagger disputes.

    Args:
        corpus: In any form that `train` takes.
        folds, workers, progress, **options: As in `cross_validate`.

    Returns:
        The disputed tokens, by falling odds of the suggested tag against the corpus's.

    Raises:
        SeqbpError: As in `cross_validate`.

    >>> corpus = [[("the", "VERB" if n == 3 else "DET"), (str(n), "NUM")] for n in range(20)]
    >>> [(each.sentence, each.word, each.tag, each.suggestion) for each in seqbp.audit(corpus, kind="hmm")]
    [(3, 'the', 'VERB', 'DET')]
    """
    return suspects(held_out_predictions(corpus, folds, "viterbi", workers, progress, options, is_audit=True)[0])


def suspects(predictions: Predictions, limit: int | None = None) -> list[Suspect]:
    """Disputed tokens, by the odds of the suggested tag against the corpus's.

    Tags that no model had learnt come last: the odds say nothing about them.
    """
    scored = predictions.scored
    unlearnt = ~np.isin(scored.gold, scored.gold[scored.gold_probability > 0])
    ranked = np.lexsort((-scored.confidence, scored.gold_probability / scored.confidence, unlearnt))
    disputed = ranked[(scored.gold != scored.likeliest)[ranked]]
    return [_suspect(predictions, token) for token in disputed[:limit].tolist()]


def _suspect(predictions: Predictions, token: int) -> Suspect:
    scored = predictions.scored
    index, position = int(scored.sentence[token]), int(scored.position[token])
    words, source = predictions.corpus[index].words, predictions.corpus[index].source
    return Suspect(
        sentence=index,
        position=position,
        file=source.name if source else None,
        line=int(source.lines[position]) if source and source.lines else None,
        before=" ".join(words[max(position - CONTEXT, 0) : position]),
        word=words[position],
        after=" ".join(words[position + 1 : position + 1 + CONTEXT]),
        tag=predictions.tags[scored.gold[token]],
        probability=float(scored.gold_probability[token]),
        suggestion=predictions.tags[scored.likeliest[token]],
        confidence=float(scored.confidence[token]),
    )


class Uncertain(NamedTuple):
    """A `sentence`, its `number` in the input from 0, and the `entropy` of its tags in nats."""

    number: int
    entropy: float
    sentence: Sentence


def most_uncertain(
    tagger: Tagger,
    sentences: Sentences,
    count: int | None = None,
    *,
    per_word: bool = False,
    labelled: AnyCorpus | None = None,
) -> list[Uncertain]:
    """Choose what to annotate next, by uncertainty sampling with sequence entropy (Settles and Craven, 2008).

    Args:
        tagger: From `seqbp.train` or `seqbp.load`.
        sentences: Lists of words.
        count: How many to keep, so that any amount of text can be searched. By default all are kept.
        per_word: Whether to divide each entropy by the sentence's length.
        labelled: The corpus so far, which may be empty. With it, a sentence that it has is left out, however it is
            cut into words, and so is a repeat of an earlier one.

    Returns:
        (number, entropy, sentence) for each, by falling entropy.

    Raises:
        SeqbpError: A sentence is not a list of words, or `count` is negative.

    >>> text = [["The", "dog", "."], ["Blick", "flarps", "zorg"]]
    >>> seqbp.most_uncertain(seqbp.load("en"), text, 1)[0].number
    1
    """
    scored = chain.from_iterable(map_lattices(_entropies, tagger, sentences))
    ranked: Iterator[Uncertain] = (
        Uncertain(number, entropy / max(len(sentence), 1) if per_word else entropy, sentence)
        for number, (entropy, sentence) in enumerate(scored)
    )
    if labelled is not None:
        ranked = _new(ranked, as_corpus(labelled, tagger))
    if count is None:
        return sorted(ranked, key=lambda each: -each.entropy)
    return nlargest(as_count(count, "count"), ranked, key=lambda each: each.entropy)


def _new(ranked: Iterator[Uncertain], labelled: Corpus) -> Iterator[Uncertain]:
    """Only hashes are kept, so that any amount of text can be searched."""
    seen = {hash("")}.union(*map(_spellings, labelled))
    for each in ranked:
        if seen.isdisjoint(own := _spellings(each.sentence)):
            seen |= own
            yield each


def _spellings(sentence: Sentence) -> set[int]:
    """Of its words, and of its written tokens, without spaces."""
    return {hash(composed("".join("".join(each).split()))) for each in (sentence.words, token_lists(sentence)[0])}


def _entropies(lattice: Lattice) -> list[tuple[float, Sentence]]:
    return list(zip(BatchPosterior(lattice).entropy(), lattice.batch.sentences))
