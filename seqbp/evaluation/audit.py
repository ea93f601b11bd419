"""Where annotation effort is best spent: likely errors in a corpus, and uncertain sentences of raw text."""

from collections.abc import Iterable
from dataclasses import dataclass
from heapq import nlargest
from typing import Any, NamedTuple

import numpy as np

from seqbp._support.checks import as_count
from seqbp._support.parallel import Workers
from seqbp.corpus.sentence import Sentence
from seqbp.evaluation.cross_validation import held_out_predictions
from seqbp.evaluation.predictions import UNTAGGED, Predictions, check_tagger
from seqbp.tagging.chunks import chunks
from seqbp.tagging.tagger import Tagger

CONTEXT = 5  # words on each side


@dataclass(frozen=True)
class Suspect:
    """A token whose tag the model disputes. `sentence` and `position` count from 0."""

    sentence: int
    position: int
    file: str | None
    line: int | None
    before: str
    word: str
    after: str
    tag: str
    probability: float  # of the corpus's tag
    suggestion: str
    confidence: float  # the probability of the suggestion


def audit(
    corpus: Any, folds: int = 5, *, workers: Workers = 1, progress: bool = False, **options: Any
) -> list[Suspect]:
    """The tokens whose tags a cross-validated tagger disputes, the likeliest errors first. `options` are `train`'s."""
    parts = held_out_predictions(corpus, folds, "viterbi", workers, progress, options)
    return suspects(Predictions.join(parts))


def suspects(predictions: Predictions, limit: int | None = None) -> list[Suspect]:
    """Disputed tokens, by the odds of the suggested tag against the corpus's.

    Tags that no model had learnt come last: the odds say nothing about them.
    """
    answers, tags = predictions.answers, predictions.tags
    disputed = np.flatnonzero((answers.gold != UNTAGGED) & (answers.gold != answers.likeliest))
    confidence = answers.confidence[disputed]
    unlearnt = ~np.isin(answers.gold[disputed], answers.gold[answers.gold_probability > 0])
    ranked = disputed[np.lexsort((-confidence, answers.gold_probability[disputed] / confidence, unlearnt))][:limit]
    found = []
    for token, index in zip(ranked.tolist(), predictions.sentence_of[ranked].tolist()):
        sentence, position = predictions.corpus[index], token - int(predictions.bounds[index])
        words, source = sentence.words, sentence.source
        found.append(
            Suspect(
                sentence=predictions.numbers[index],
                position=position,
                file=source.name if source else None,
                line=int(source.lines[position]) if source and source.lines else None,
                before=" ".join(words[max(position - CONTEXT, 0) : position]),
                word=words[position],
                after=" ".join(words[position + 1 : position + 1 + CONTEXT]),
                tag=tags[answers.gold[token]],
                probability=float(answers.gold_probability[token]),
                suggestion=tags[answers.likeliest[token]],
                confidence=float(answers.confidence[token]),
            )
        )
    return found


class Uncertain(NamedTuple):
    number: int  # its place in the input, from 0
    entropy: float  # in nats
    sentence: Sentence


def most_uncertain(
    tagger: Tagger, sentences: Iterable[Any], count: int | None = None, *, per_word: bool = False
) -> list[Uncertain]:
    """Raw sentences by falling entropy of their tags, or by that for each word: what to annotate next.

    With `count`, only that many are kept, so any amount of text can be searched.
    """
    check_tagger(tagger)

    def scored() -> Iterable[Uncertain]:
        for chunk in chunks(sentences):
            posterior = tagger.posterior_of(chunk)
            rows = zip(posterior.entropy(), posterior.batch.sentences)
            for number, (entropy, sentence) in enumerate(rows, chunk.first - 1):
                yield Uncertain(number, entropy / max(len(sentence), 1) if per_word else entropy, sentence)

    if count is None:
        return sorted(scored(), key=lambda each: -each.entropy)
    return nlargest(as_count(count, "count"), scored(), key=lambda each: each.entropy)
