"""Baum-Welch: EM for HMMs. Each function returns the new model and the objective before each update.

A table HMM is re-estimated as in the textbook, and its objective is the log-likelihood. A smoothed
HMM keeps what it has already counted, guesses included, as a Dirichlet prior:

    objective = weight * log-likelihood + sum of prior count * ln probability
    probability <- in proportion to prior count + weight * expected count

Neither objective can fall.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from seqbp._kernels.rows import Array
from seqbp.models.hmm import counts
from seqbp.models.hmm.expectation import Text
from seqbp.models.hmm.model import Hmm, SoftCounts
from seqbp.models.hmm.tables import TableHmm, log_of
from seqbp.models.lexicon import Lexicon, number_words

_NEGLIGIBLE = 1e-3  # a soft count below this share of the word's smoothed count for that tag is not kept


def reestimate_tables(hmm: TableHmm, text: Text, rounds: Iterable[int]) -> tuple[TableHmm, list[float]]:
    history = []
    for _ in rounds:
        expected = text.expect(log_of(hmm.emissions), hmm.transitions)
        history.append(expected.log_likelihood)
        steps, used = hmm.steps.copy(), slice(None if hmm.has_end else -1)
        steps[..., used] = _normalise(expected.bigrams[..., used], 2, steps[..., used])
        hmm = replace(hmm, steps=steps, emissions=_normalise(expected.emissions, 0, hmm.emissions))
    return hmm, history


def _normalise(expected: Array, axis: int, old: Array) -> Array:
    """A state that was never visited keeps its old probabilities."""
    totals = expected.sum(axis=axis, keepdims=True)
    return np.divide(expected, totals, out=old.copy(), where=totals > 0)


def with_words(hmm: Hmm, words: list[str]) -> tuple[Hmm, Array]:
    """The HMM with these words in its lexicon, untagged, and their numbers there."""
    old = hmm.guesser.lexicon
    vocabulary, numbers = number_words(words, old.words)
    lexicon = Lexicon(old.tags, vocabulary, old.entries, old.counts)
    return replace(hmm, guesser=replace(hmm.guesser, lexicon=lexicon)), numbers


def reestimate(
    hmm: Hmm,
    text: Text,
    rounds: Iterable[int],
    weight: float,
    anchors: Array,
    noise: np.random.Generator | None,
) -> tuple[Hmm, list[float]]:
    """`anchors` adds to the prior that many occurrences of each word, tagged as the model tags it alone.

    `noise` starts from random emissions, to tell apart states that nothing else does.
    """
    observed, observed_bigrams = hmm.smoothed_emissions(), counts.smooth_bigrams(hmm.bigrams)
    prior, prior_bigrams = observed.copy(), observed_bigrams + hmm.soft.bigrams
    prior.ravel()[hmm.soft.cells] += hmm.soft.emissions
    prior *= 1 + anchors[:, None] / prior.sum(axis=1, keepdims=True)
    emissions = prior * noise.uniform(0.5, 1.5, prior.shape) if noise else prior
    bigrams, history = prior_bigrams, []
    for _ in rounds:
        log_emissions, log_bigrams = (
            np.log(emissions / emissions.sum(axis=0)),
            counts.log_conditional(bigrams),
        )
        expected = text.expect(log_emissions, hmm.transitions_from(log_bigrams))
        log_prior = np.einsum("wk,wk", prior, log_emissions) + np.sum(prior_bigrams * log_bigrams)
        history.append(weight * expected.log_likelihood + float(log_prior))
        emissions, bigrams = prior + weight * expected.emissions, prior_bigrams + weight * expected.bigrams
        if hmm.order == 2:  # the trigrams stay as they are, and so does P(end | b), which they share in
            kept = prior_bigrams[0, :-1, -1] / prior_bigrams[0, :-1, :-1].sum(axis=1)
            bigrams[0, :-1, -1] = kept * bigrams[0, :-1, :-1].sum(axis=1)

    gained = (emissions - observed).ravel()
    cells = np.flatnonzero(gained > _NEGLIGIBLE * observed.ravel())
    soft = SoftCounts(cells, gained[cells], np.maximum(bigrams - observed_bigrams, 0.0))
    return replace(hmm, soft=soft), history
