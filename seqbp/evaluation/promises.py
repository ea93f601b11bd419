"""Thresholds with a promise, fitted on tagged text that the tagger has not seen."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from seqbp._support.arrays import Array
from seqbp._support.checks import as_fraction
from seqbp.errors import SeqbpError
from seqbp.evaluation.predictions import Answers, corpus_for, predict
from seqbp.tagging.chunks import chunks
from seqbp.tagging.tagger import Tagger


@dataclass(frozen=True)
class TagSets:
    """For each word, the tags whose probability reaches `threshold`, and always the best one."""

    tagger: Tagger
    coverage: float
    threshold: float

    def predict(self, words: Any) -> list[set[str]]:
        return self.predict_sents([words])[0]

    def predict_sents(self, sentences: Iterable[Any]) -> list[list[set[str]]]:
        batches = (self.tagger.posterior_of(chunk).likely_tags(self.threshold) for chunk in chunks(sentences))
        return [list(map(set, sentence)) for batch in batches for sentence in batch]


def tag_sets(tagger: Tagger, corpus: Any, coverage: float = 0.99) -> TagSets:
    """Split conformal prediction: on text like `corpus`, the sets hold the right tag at least that often."""
    scored = predict(tagger, corpus_for(tagger, corpus)).scored
    # A token whose best tag is right is covered under any threshold.
    needed = np.sort(np.where(scored.likeliest == scored.gold, 1.0, scored.gold_probability))
    misses = math.floor((len(needed) + 1) * (1 - as_fraction(coverage, "coverage")) + 1e-9)
    if misses < 1:
        raise SeqbpError(f"a coverage of {coverage} cannot be promised from {len(needed):,} tagged tokens; give more")
    threshold = float(needed[min(misses, len(needed)) - 1])
    if threshold == 0:
        raise SeqbpError(
            f"a coverage of {coverage} is out of reach: {np.mean(needed == 0):.2%} of the tags are impossible"
        )
    return TagSets(tagger, coverage, threshold)


class Threshold(NamedTuple):
    """Accept a word's likeliest tag if its probability is at least `confidence`."""

    confidence: float
    precision: float  # the share of the accepted tags that were right
    coverage: float  # the share of the tokens that were accepted


def confidence_threshold(tagger: Tagger, corpus: Any, precision: float = 0.99) -> Threshold:
    """The lowest threshold at which the accepted tags of `corpus` reach that precision."""
    return lowest_threshold(predict(tagger, corpus_for(tagger, corpus)).scored, precision)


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
