"""Counts of tag sequences, and their smoothing by Witten and Bell (1991). Tag K is the edge of the sentence."""

import numpy as np

from seqbp._support.arrays import Array
from seqbp.engine.edges.transitions import Tables
from seqbp.engine.edges.trigrams import Trigrams
from seqbp.features.lexicon import unique_pairs
from seqbp.features.structure import ROOT, Layout

TRIGRAM_SMOOTHING = 5.0  # Witten-Bell's own value is 1; tags repay more
NO_TRIGRAMS = np.empty((0, 3), np.int64)


def count_bigrams(layout: Layout, gold: Array, tags: int, types: int) -> Array:
    """counts[type, parent's tag, tag], over the edges whose two ends have a `gold` tag below K."""
    known = np.append(gold < tags, True)
    above = layout.heads if len(layout.heads) else layout.parents()
    cells = (layout.edge_types() * (tags + 1) + np.append(gold, tags)[above]) * (tags + 1) + gold
    counts = np.bincount(cells[known[:-1] & known[above]], minlength=types * (tags + 1) ** 2)
    counts = counts.reshape(types, tags + 1, tags + 1).astype(np.float64)
    if not len(layout.heads):
        last = gold[last_tokens(layout)]
        counts[0, :, tags] = np.bincount(last[last < tags], minlength=tags + 1)
    return counts


def last_tokens(layout: Layout) -> Array:
    return layout.bounds[1:][np.diff(layout.bounds) > 0] - 1


def list_trigrams(layout: Layout, gold: Array, tags: int) -> Array:
    """Every (a, b, c) of certain tags, where a may be the start and c the end."""
    before, after = np.append(np.where(gold < tags, gold, -1), tags), np.arange(1, len(gold) + 1)
    after[last_tokens(layout)] = -1
    triples = np.stack([before[layout.parents()], before[:-1], before[after]], axis=1)
    return triples[(triples >= 0).all(axis=1)]


def merge_trigrams(triples: Array, counts: Array, tags: int) -> tuple[Array, Array]:
    """The distinct triples, sorted, with their summed counts."""
    merged, which = unique_pairs(triples[:, 0] * (tags + 1) + triples[:, 1], triples[:, 2], tags + 1)
    distinct = np.stack([*np.divmod(merged[:, 0], tags + 1), merged[:, 1]], axis=1)
    return distinct, np.bincount(which, counts).astype(np.float64)


def smooth_bigrams(counts: Array) -> Array:
    """Each parent tag b gets D(b) more counts, shared out as P(type, c), where D(b) counts its followers."""
    outcomes = counts.sum(axis=1, keepdims=True)
    outcomes += 1 / outcomes.shape[-1]
    followers = np.maximum(np.count_nonzero(counts, axis=(0, 2), keepdims=True), 1)
    return counts + followers * outcomes / outcomes.sum()


def log_conditional(counts: Array) -> Array:
    """ln P(type, c | b)."""
    return np.log(counts / counts.sum(axis=(0, 2), keepdims=True))


def tree_tables(bigram: Array) -> Tables:
    """A further root scores as the first does, whatever the tag of the root that it hangs from."""
    tables, start = bigram[:, :-1, :-1].copy(), bigram[ROOT, -1, :-1]
    tables[ROOT] = start
    return Tables(tables, start)


def trigram_tables(bigram: Array, triples: Array, counts: Array, smoothing: float) -> Trigrams:
    """P(c | a, b) = (n(a, b, c) + s D(a, b) P(c | b)) / (n(a, b) + s D(a, b))."""
    pairs, pair_of = unique_pairs(triples[:, 0], triples[:, 1], len(bigram[0]))
    spare = smoothing * np.bincount(pair_of)
    totals = np.bincount(pair_of, counts) + spare
    listed = np.stack([pair_of, triples[:, 2]], axis=1)
    return Trigrams(bigram[0], pairs, np.log(spare / totals), listed, np.log(counts / totals[pair_of]))
