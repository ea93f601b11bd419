"""Baum-Welch: EM for HMMs (Baum et al. 1970). Each function returns the new model and the objective before each update.

A table HMM is re-estimated as in the textbook, and its objective is the log-likelihood. A smoothed
HMM keeps what it has already counted, guesses included, as a Dirichlet prior:

    objective = weight * log-likelihood + sum of prior count * ln probability
    probability <- in proportion to prior count + weight * expected count

Neither objective can fall.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from seqbp._jit.hashing import distinct
from seqbp._support.arrays import Array
from seqbp._support.parallel import Workers, place, spread
from seqbp.engine.edges.backoff import Trigrams
from seqbp.engine.edges.transitions import Transitions
from seqbp.engine.potentials import Potentials
from seqbp.features.lexicon import Lexicon, number_words
from seqbp.features.optimiser import sum_by_target
from seqbp.features.structure import ROOT, Layout
from seqbp.models.hmm import counts
from seqbp.models.hmm.counts import last_tokens
from seqbp.models.hmm.model import Hmm, SoftCounts
from seqbp.models.hmm.textbook import TableHmm, log_of
from seqbp.models.labels import Labels

_CHUNK = 2**14  # tokens


class _Part(NamedTuple):
    sentences: Array
    layout: Layout
    words: Array  # the distinct ones
    which: Array  # token -> its place among those
    labels: Labels | None


class ExpectedCounts(NamedTuple):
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
            chunks.append(_Part(part, own, *distinct(words[tokens]), known))
        self.tokens, self._workers, self._steps = int(ends[-1]), workers, steps
        self.words = words[layout.take(sentences)[0]]
        self._words, self._chunks = [chunk.words for chunk in chunks], place(chunks, workers)

    def expect(self, emissions: Array, transitions: Transitions) -> ExpectedCounts:
        """`emissions` is ln P(word | tag), as (word, tag)."""
        tags = emissions.shape[1]
        if self._steps is not None:
            transitions = transitions.forbidding(self._steps)
        total, by_word, bigrams = (
            0.0,
            np.zeros_like(emissions),
            np.zeros((transitions.type_count, tags + 1, tags + 1)),
        )
        for words, part in zip(self._words, spread(_expect, (emissions, transitions), self._chunks, self._workers)):
            total += part.log_likelihood
            sum_by_target(part.emissions, words, by_word)
            bigrams += part.bigrams
        return ExpectedCounts(total, by_word, bigrams)


def _expect(model: tuple[Array, Transitions], chunk: _Part) -> ExpectedCounts:
    (emissions, transitions), layout = model, chunk.layout
    scores = emissions.take(chunk.words, axis=0).take(chunk.which, axis=0)
    posterior = Potentials(
        scores, layout.forest(), transitions, layout.types, lambda index: f"sentence {chunk.sentences[index] + 1}"
    )
    if chunk.labels:
        posterior = posterior.masked(chunk.labels.mask())
    log_z, marginals, raw = posterior.expected_counts(layout.edge_types(), transitions.type_count)

    tags = scores.shape[1]
    by_word, bigrams = np.zeros((len(chunk.words), tags)), np.zeros((len(raw), tags + 1, tags + 1))
    sum_by_target(marginals, chunk.which, by_word)
    steps = transitions.bigram_uses if isinstance(transitions, Trigrams) else transitions.pair_marginals
    bigrams[:, :-1, :-1] = steps(raw)
    if len(layout.heads):  # every root is drawn from the start's row
        bigrams[ROOT] = 0.0
        bigrams[ROOT, -1, :-1] = marginals[layout.heads < 0].sum(axis=0)
    else:
        bigrams[0, -1, :-1] = marginals[layout.bounds[:-1]].sum(axis=0)
        bigrams[0, :-1, -1] = marginals[last_tokens(layout)].sum(axis=0)
    return ExpectedCounts(float(log_z.sum()), by_word, bigrams)


RAW_SHARE = 1e-5  # what all the raw text counts for by default, beside all the tagged text
FIRMNESS = 12.0  # how much more a new word's guess counts against its raw occurrences than against tagged ones
RARE_FIRMNESS = 6000.0  # more again for a rare one, which would only have its own context confirmed
FEWEST_STARTS, MOST_STARTS = 4, 32
_STARTS_BUDGET = 2**21  # tokens times states, summed over the starts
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
    vocabulary, numbers = number_words(words, old)
    lexicon = Lexicon(old.tags, vocabulary, old.entries, old.counts, old.literal)
    soft = hmm.soft._replace(scales=np.append(hmm.soft.scales, np.ones(len(vocabulary) - len(old.words))))
    return replace(hmm, guesser=replace(hmm.guesser, lexicon=lexicon), soft=soft), numbers


def cautious_weight(hmm: Hmm, text: Text) -> float:
    """A weight under which the text mainly settles the tags of new words. More of EM than that often does harm."""
    return min(1.0, RAW_SHARE * float(hmm.guesser.lexicon.counts.sum()) / text.tokens) or 1.0


def best_of_starts(
    hmm: Hmm, text: Text, rounds: Callable[[], Iterable[int]], weight: float, noise: np.random.Generator
) -> tuple[Hmm, list[float]]:
    """EM finds a local maximum, so states that nothing tells apart get several random starts.

    In every other start the states tend to last, because EM seldom gets from states that alternate to those.
    """
    starts = np.clip(_STARTS_BUDGET // (text.tokens * len(hmm.tags)), FEWEST_STARTS, MOST_STARTS)
    runs = (reestimate(hmm, text, rounds(), weight, noise, lasting=start % 2 == 1) for start in range(starts))
    return max(runs, key=lambda run: run[1][-1])


def reestimate(
    hmm: Hmm,
    text: Text,
    rounds: Iterable[int],
    weight: float,
    noise: np.random.Generator | None = None,
    lasting: bool = False,
) -> tuple[Hmm, list[float]]:
    """`noise` starts from random emissions, and `lasting` from states that stay nine times in ten."""
    observed, observed_bigrams = hmm.smoothed_emissions(), counts.smooth_bigrams(hmm.bigrams)
    # A word that only this text has is weighted as the text is, or its guess would swell the open classes.
    is_new = hmm.guesser.lexicon.totals() == 0
    is_new[hmm.soft.cells // len(hmm.tags)] = False
    occurrences = np.bincount(text.words, minlength=len(is_new)).clip(1)
    scales = np.where(is_new, np.minimum(1.0, weight * (FIRMNESS + RARE_FIRMNESS / occurrences**2)), hmm.soft.scales)
    observed *= scales[:, None]
    prior, prior_bigrams = observed.copy(), observed_bigrams + hmm.soft.bigrams
    prior.ravel()[hmm.soft.cells] += hmm.soft.emissions
    emissions = prior * noise.uniform(0.5, 1.5, prior.shape) if noise else prior
    bigrams, history = prior_bigrams.copy(), []
    if lasting:
        bigrams[0, :-1, :-1] += np.diag(9 * bigrams[0, :-1].sum(axis=1))
    for _ in rounds:
        log_emissions, log_bigrams = (np.log(emissions / emissions.sum(axis=0)), counts.log_conditional(bigrams))
        expected = text.expect(log_emissions, hmm.transitions_from(log_bigrams))
        log_prior = np.einsum("wk,wk", prior, log_emissions) + np.sum(prior_bigrams * log_bigrams)
        history.append(weight * expected.log_likelihood + float(log_prior))
        emissions, bigrams = prior + weight * expected.emissions, prior_bigrams + weight * expected.bigrams
        if hmm.order == 2:  # the trigrams stay as they are, and so does P(end | b), which they share in
            kept = prior_bigrams[0, :-1, -1] / prior_bigrams[0, :-1, :-1].sum(axis=1)
            bigrams[0, :-1, -1] = kept * bigrams[0, :-1, :-1].sum(axis=1)

    gained = (emissions - observed).ravel()
    cells = np.flatnonzero(gained > _NEGLIGIBLE * observed.ravel())
    soft = SoftCounts(scales, cells, gained[cells], np.maximum(bigrams - observed_bigrams, 0.0))
    return replace(hmm, soft=soft), history
