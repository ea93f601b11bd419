"""Baum-Welch's E-step: the expected counts of emissions and transitions in raw or partly tagged text."""

from typing import NamedTuple

import numpy as np

from seqbp._jit.hashing import distinct
from seqbp._support.arrays import Array
from seqbp._support.parallel import Workers, place, spread
from seqbp.engine.edges.backoff import Trigrams
from seqbp.engine.edges.transitions import Transitions
from seqbp.engine.potentials import Potentials
from seqbp.features.learning import sum_by_target
from seqbp.features.structure import ROOT, Layout
from seqbp.models.hmm.counts import last_tokens
from seqbp.models.labels import Labels

_CHUNK = 2**14  # tokens


class Chunk(NamedTuple):
    sentences: Array
    layout: Layout
    words: Array  # the distinct ones
    which: Array  # token -> its place among those
    labels: Labels | None


class Counts(NamedTuple):
    log_likelihood: float
    emissions: Array  # (word, tag)
    bigrams: Array  # (type, K + 1, K + 1)


class Text:
    """Sentences cut into fixed chunks, so that the sums do not depend on the number of workers.

    `labels` and the mask of `steps` are what is known about the text's tags.
    """

    def __init__(
        self,
        layout: Layout,
        words: Array,
        labels: Labels,
        sentences: Array,
        workers: Workers,
        steps: Array | None = None,
    ) -> None:
        ends = np.cumsum(np.diff(layout.bounds)[sentences])
        chunks = []
        for part in np.split(sentences, np.flatnonzero(np.diff(ends // _CHUNK)) + 1):
            tokens, own = layout.take(part)
            numbers = labels.numbers[tokens]
            known = None if np.all(numbers == len(labels.tags)) else Labels(labels.tags, numbers, labels.masks)
            chunks.append(Chunk(part, own, *distinct(words[tokens]), known))
        self.tokens, self._workers, self._steps = int(ends[-1]), workers, steps
        self.words = words[layout.take(sentences)[0]]
        self._words, self._chunks = [chunk.words for chunk in chunks], place(chunks, workers)

    def expect(self, emissions: Array, transitions: Transitions) -> Counts:
        """`emissions` is ln P(word | tag), as (word, tag)."""
        tags = emissions.shape[1]
        if self._steps is not None:
            transitions = transitions.forbidding(self._steps)
        total, by_word, bigrams = (
            0.0,
            np.zeros_like(emissions),
            np.zeros((transitions.type_count, tags + 1, tags + 1)),
        )
        for words, counts in zip(self._words, spread(_expect, (emissions, transitions), self._chunks, self._workers)):
            total += counts.log_likelihood
            sum_by_target(counts.emissions, words, by_word)
            bigrams += counts.bigrams
        return Counts(total, by_word, bigrams)


def _expect(model: tuple[Array, Transitions], chunk: Chunk) -> Counts:
    (emissions, transitions), layout = model, chunk.layout
    scores = emissions.take(chunk.words, axis=0).take(chunk.which, axis=0)
    posterior = Potentials(
        scores, layout.forest(), transitions, layout.types, lambda index: f"sentence {chunk.sentences[index] + 1}"
    )
    if chunk.labels:
        posterior = posterior.masked(chunk.labels.mask())
    log_z, marginals, tallies = posterior.expected_counts(layout.edge_types(), transitions.type_count)

    tags = scores.shape[1]
    by_word, bigrams = np.zeros((len(chunk.words), tags)), np.zeros((len(tallies), tags + 1, tags + 1))
    sum_by_target(marginals, chunk.which, by_word)
    steps = transitions.bigram_uses if isinstance(transitions, Trigrams) else transitions.pair_marginals
    bigrams[:, :-1, :-1] = steps(tallies)
    if len(layout.heads):  # every root is drawn from the start's row
        bigrams[ROOT] = 0.0
        bigrams[ROOT, -1, :-1] = marginals[layout.heads < 0].sum(axis=0)
    else:
        bigrams[0, -1, :-1] = marginals[layout.bounds[:-1]].sum(axis=0)
        bigrams[0, :-1, -1] = marginals[last_tokens(layout)].sum(axis=0)
    return Counts(float(log_z.sum()), by_word, bigrams)
