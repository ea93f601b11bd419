"""Conformal tag sets and confidence thresholds, fitted on tagged text that the tagger has not seen."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from seqbp._support.arrays import Array
from seqbp._support.checks import as_fraction
from seqbp.corpus.ud.sources import with_split
from seqbp.errors import SeqbpError
from seqbp.evaluation.predictions import Answers, predict
from seqbp.tagging.posterior import BatchPosterior
from seqbp.tagging.tagger import AnyCorpus, Sentences, Tagger, Words, map_lattices


@dataclass(frozen=True)
class TagSets:
    """What `seqbp.tag_sets` returns. A word's set has its best tag, and all whose probability reaches `threshold`."""

    tagger: Tagger
    coverage: float
    threshold: float

    def predict(self, words: Words) -> list[set[str]]:
        """A set of tags for each of the `words` of one sentence."""
        return self.predict_sents([words])[0]

    def predict_sents(self, sentences: Sentences) -> list[list[set[str]]]:
        """`predict` for each of the `sentences`, in batches."""
        batches = map_lattices(BatchPosterior, self.tagger, sentences)
        return [list(map(set, sentence)) for batch in batches for sentence in batch.likely_tags(self.threshold)]


def tag_sets(tagger: Tagger, corpus: AnyCorpus, coverage: float = 0.99) -> TagSets:
    """Fit sets of tags that hold the right one, by split conformal prediction (Vovk, Gammerman and Shafer, 2005).

    Args:
        tagger: From `seqbp.train` or `seqbp.load`.
        corpus: Tagged text that the tagger was not trained on, in any form that `train` takes.
        coverage: On text like `corpus`, a word's set holds its right tag at least this often, on average.

    Returns:
        An object whose `predict(words)` gives each word's set, which is never empty.

    Raises:
        SeqbpError: The corpus is too small for this coverage, or too many of its tags are impossible.

    >>> sets = seqbp.tag_sets(seqbp.load("en"), "corpora/sample.conllu", coverage=0.99)
    >>> sets.predict(["The", "dog"])[0]
    {'DET'}
    """
    scored = predict(tagger, with_split(corpus, "dev")).scored
    # A token whose best tag is right is covered under any threshold.
    needed = np.sort(np.where(scored.likeliest == scored.gold, 1.0, scored.gold_probability))
    misses = math.floor((len(needed) + 1) * (1 - as_fraction(coverage, "coverage")) + 1e-9)
    if misses < 1:
        raise SeqbpError(f"a coverage of {coverage} cannot be guaranteed from {len(needed):,} tagged tokens; give more")
    threshold = float(needed[min(misses, len(needed)) - 1])
    if threshold == 0:
        raise SeqbpError(
            f"a coverage of {coverage} is out of reach: {np.mean(needed == 0):.2%} of the tags are impossible"
        )
    return TagSets(tagger, coverage, threshold)


class Threshold(NamedTuple):
    """Accept a word's likeliest tag if its probability is at least `confidence`.

    On the corpus, a share `coverage` of the tokens were accepted, and a share `precision` of those were right.
    """

    confidence: float
    precision: float
    coverage: float


def confidence_threshold(tagger: Tagger, corpus: AnyCorpus, precision: float = 0.99) -> Threshold:
    """Find the lowest probability from which the likeliest tags reach a precision. It is an estimate, not a bound.

    Args:
        tagger: From `seqbp.train` or `seqbp.load`.
        corpus: Tagged text that the tagger was not trained on, in any form that `train` takes.
        precision: The share of the accepted tags that must be right.

    Returns:
        (confidence, precision, coverage): the threshold, and how it did on the corpus.

    Raises:
        SeqbpError: No threshold reaches that precision.

    >>> found = seqbp.confidence_threshold(seqbp.load("en"), "corpora/sample.conllu", precision=0.98)
    >>> found.precision >= 0.98, found.coverage > 0.5
    (True, True)
    """
    return lowest_threshold(predict(tagger, with_split(corpus, "dev")).scored, precision)


def precision_curve(scored: Answers) -> tuple[Array, Array, Array]:
    """The fields of `Threshold` at each distinct confidence, from the highest down."""
    order = np.argsort(-scored.confidence, kind="stable")
    confidence, right = scored.confidence[order], np.cumsum((scored.likeliest == scored.gold)[order])
    last = np.flatnonzero(np.diff(confidence, append=-1.0))
    return confidence[last], right[last] / (last + 1), (last + 1) / len(order)


def lowest_threshold(scored: Answers, precision: float) -> Threshold:
    curve = precision_curve(scored)
    reached = np.flatnonzero(curve[1] >= as_fraction(precision, "precision"))
    if not len(reached):
        raise SeqbpError(f"no threshold reaches a precision of {precision}; the best is {curve[1].max():.4f}")
    return Threshold(*(float(values[reached[-1]]) for values in curve))
