"""Training an HMM: counting, on top of an older model's counts if there is one."""

from dataclasses import replace

import numpy as np

from seqbp._support.arrays import Array
from seqbp._support.progress import track
from seqbp.features.guesser import train_guesser
from seqbp.features.lexicon import Lexicon, LexiconCounter, renumber
from seqbp.features.structure import Structure
from seqbp.models.hmm import counts
from seqbp.models.hmm.baum_welch import Text, cautious_weight, reestimate
from seqbp.models.hmm.model import Hmm, SoftCounts
from seqbp.models.labels import Labels, check_dense
from seqbp.models.model import TrainingData

GUESS_COUNT = 0.5  # occurrences that the guess from a word's spelling is worth
GAP_ROUNDS = 2
LONE_COUNT = 0.1  # bigrams that a tag after a gap is worth


def train_hmm(data: TrainingData, order: int, rng: np.random.Generator, old: Hmm | None, progress: bool) -> Hmm:
    """Count what is certain. Baum-Welch then fills in the sentences that have gaps or candidates."""
    check_dense(data.labels.tags, "an HMM")
    hmm, labels = _count(data, order, rng, old), data.labels
    if labels.certain.all():
        return hmm
    hmm = _with_lone_tags(hmm, data)
    lexicon, sentences = hmm.guesser.lexicon, data.sentences_with(~labels.certain)
    numbers = lexicon.find(data.batch).numbers
    text = Text(data.layout, numbers, labels, sentences, 1)
    rounds = track(range(GAP_ROUNDS), "filling gaps", progress, "iteration")
    return reestimate(hmm, text, rounds, cautious_weight(hmm, text))[0]


def _with_lone_tags(hmm: Hmm, data: TrainingData) -> Hmm:
    """A tag after a gap is in no bigram, yet it tells how common that tag is. It counts a little after every tag."""
    labels, parents, tags = data.labels, data.layout.parents(), len(data.labels.tags)
    lone = labels.certain & (parents >= 0) & ~labels.certain[parents]
    seen, bigrams = np.zeros((len(hmm.bigrams), tags + 1)), hmm.soft.bigrams.copy()
    np.add.at(seen, (data.layout.edge_types()[lone], labels.numbers[lone]), 1)
    bigrams[:, :tags] += seen[:, None] * (LONE_COUNT / tags)
    return replace(hmm, soft=hmm.soft._replace(bigrams=bigrams))


def blank_hmm(words: list[str], labels: Labels, rng: np.random.Generator) -> Hmm:
    """An order-1 HMM that knows a tag dictionary, which may be empty, and nothing of tag sequences."""
    check_dense(labels.tags, "an HMM")
    guesser = train_guesser(LexiconCounter(words, labels.tags, labels.observations(), None).lexicon, GUESS_COUNT, rng)
    bigrams = np.zeros((1, len(labels.tags) + 1, len(labels.tags) + 1))
    trigrams = counts.NO_TRIGRAMS, np.empty(0), counts.TRIGRAM_SMOOTHING
    return Hmm(1, Structure(), None, guesser, bigrams, *trigrams, _no_soft_counts(guesser.lexicon, bigrams))


def _no_soft_counts(lexicon: Lexicon, bigrams: Array) -> SoftCounts:
    return SoftCounts(np.ones(len(lexicon.words)), np.empty(0, np.int64), np.empty(0), np.zeros_like(bigrams))


def _count(data: TrainingData, order: int, rng: np.random.Generator, old: Hmm | None) -> Hmm:
    labels, tags = data.labels, len(data.labels.tags)
    counter = LexiconCounter(data.batch.words, labels.tags, labels.observations(), old.guesser.lexicon if old else None)
    bigrams = counts.count_bigrams(data.layout, labels.numbers, tags, len(data.structure.type_names))
    trigrams = counts.list_trigrams(data.layout, labels.numbers, tags) if order == 2 else counts.NO_TRIGRAMS
    trigram_counts = np.ones(len(trigrams))
    soft = _no_soft_counts(counter.lexicon, bigrams)
    if old:
        places = np.append(renumber(old.tags, labels.tags), tags)
        cells = np.ix_(np.arange(len(old.bigrams)), places, places)
        bigrams[cells] += old.bigrams
        soft.bigrams[cells] = old.soft.bigrams
        words, old_tags = np.divmod(old.soft.cells, len(old.tags))
        soft = soft._replace(cells=words * tags + places[old_tags], emissions=old.soft.emissions)
        soft.scales[: len(old.soft.scales)] = old.soft.scales
        soft.scales[counter.numbers] = 1.0  # new tags count in full
        trigrams = np.concatenate([trigrams, places[old.trigrams]])
        trigram_counts = np.concatenate([trigram_counts, old.trigram_counts])
    merged = counts.merge_trigrams(trigrams, trigram_counts, tags)
    guesser = train_guesser(counter.lexicon, GUESS_COUNT, rng)
    return Hmm(order, data.structure, data.scheme, guesser, bigrams, *merged, counts.TRIGRAM_SMOOTHING, soft)
