"""Training an HMM: counting, on top of an older model's counts if there is one."""

import numpy as np

from seqbp.models.guesser import train_guesser
from seqbp.models.hmm import counts
from seqbp.models.hmm.model import Hmm, SoftCounts
from seqbp.models.lexicon import Tally, renumber
from seqbp.models.model import TrainingData


def count_hmm(data: TrainingData, order: int, rng: np.random.Generator, old: Hmm | None = None) -> Hmm:
    labels, tags = data.labels, len(data.labels.tags)
    tally = Tally(data.batch.words, labels.tags, labels.observations(), old.guesser.lexicon if old else None)
    bigrams = counts.count_bigrams(data.layout, labels.numbers, tags, len(data.structure.type_names))
    trigrams = counts.list_trigrams(data.layout, labels.numbers, tags) if order == 2 else counts.NO_TRIGRAMS
    trigram_counts = np.ones(len(trigrams))
    soft = SoftCounts(np.empty(0, np.int64), np.empty(0), np.zeros_like(bigrams))
    if old:
        places = np.append(renumber(old.tags, labels.tags), tags)
        cells = np.ix_(np.arange(len(old.bigrams)), places, places)
        bigrams[cells] += old.bigrams
        soft.bigrams[cells] = old.soft.bigrams
        words, old_tags = np.divmod(old.soft.cells, len(old.tags))
        soft = SoftCounts(words * tags + places[old_tags], old.soft.emissions, soft.bigrams)
        trigrams = np.concatenate([trigrams, places[old.trigrams]])
        trigram_counts = np.concatenate([trigram_counts, old.trigram_counts])
    merged = counts.merge_trigrams(trigrams, trigram_counts, tags)
    guesser = train_guesser(tally.lexicon, rng)
    return Hmm(order, data.structure, data.scheme, guesser, bigrams, *merged, counts.TRIGRAM_SMOOTHING, soft)
