"""Beam search for the order-2 HMM's `tag`: the taggers' one approximation.

It is coarse-to-fine (Charniak and Johnson, 2005). First-order marginals give each word a shortlist of tags, and
Viterbi runs on `ShortlistEdges`, an edge kind for max-sum only. A node's state there is a pair of candidates, (the
previous word's, its own), numbered own * before + previous, where `before` counts the previous word's.
"""

from typing import Any, NamedTuple

import numpy as np

from seqbp._jit.policy import methods, plain_entry
from seqbp._jit.rows import Ragged, fill, row, whole_lanes
from seqbp._jit.simd import LANES, lane_count, lane_max, load, load_part, maximum, splat, store_part, view, where
from seqbp._support.arrays import Array
from seqbp.engine import passes
from seqbp.engine.edges.backoff import Trigrams
from seqbp.engine.edges.transitions import LAST
from seqbp.engine.potentials import Potentials
from seqbp.engine.semirings import MAX_SUM, MaxSum

MARGIN = 13.0  # nats behind the best tag of a word without context
LEAST = 2e-4  # of the best tag's probability under the bigram model


def best_by_beam(potentials: Potentials) -> Array:
    """As `potentials.best()`. A sentence is decoded exactly if its lists are too long to gain, or fail it."""
    scores, forest, trigrams = potentials.scores, potentials.forest, potentials.transitions
    if not isinstance(trigrams, Trigrams):
        return potentials.best()
    count = len(scores) + len(forest.bounds)
    lists = Ragged(np.empty(scores.size + len(forest.bounds), np.int16), np.empty(count, np.int64))
    list_of, best, likely = np.empty(len(scores), np.int64), passes.unsolved(forest), scores
    if not trigrams.forbids_pairs:
        likely = np.empty(scores.shape)
        _drop_unlikely(scores, trigrams.log_priors, forest.bounds, likely)
    rough = Potentials(likely, forest, trigrams.first_order, describe=potentials.describe).marginals()
    _make_shortlists(rough, trigrams.count_size, forest.bounds, lists, list_of, best)
    edges: Any = ShortlistEdges(scores, lists, list_of, trigrams.state_of, trigrams.dense)
    states = np.empty((1, len(scores)), np.int64)
    passes.backtrace_pass(MAX_SUM, edges, forest, best, states, passes.NO_UNIFORMS)
    if passes.lowest(best) > -np.inf:
        return states[0]
    return potentials.finish_best(np.where(best > -np.inf, best, np.nan), states)


@methods
class ShortlistEdges(NamedTuple):
    scores: Array  # (node, tag)
    lists: Ragged  # the candidates; before each sentence comes a list that holds the start alone
    list_of: Array  # node -> its list
    state_of: Array  # (a, b) -> row of `following`
    following: Array  # ln P(c | a, b); the last row is for the first tag

    def list_size(self, node: int, back: int) -> int:
        """The number of candidates of the word `back` places before this one."""
        index = max(self.list_of[node] - back, 0)
        return self.lists.starts[index + 1] - self.lists.starts[index]

    def belief_width(self, node: int) -> int:
        return whole_lanes(self.list_size(node, 1) * self.list_size(node, 0))

    def message_width(self, node: int) -> int:
        return 0  # the backtrace needs only the beliefs

    def load(self, semiring: MaxSum, node: int, side: int, belief: Array) -> float:
        before, own = row(self.lists, self.list_of[node] - 1), row(self.lists, self.list_of[node])
        boundary = len(self.state_of) - 1
        fill(belief, -np.inf)
        for c in range(len(own)):
            for b in range(len(before)):
                score = self.scores[node, own[c]]
                if before[b] == boundary:
                    score += self.following[-1, own[c]]
                if side & LAST:
                    score += self.following[self.state_of[before[b], own[c]], boundary]
                belief[c * len(before) + b] = score
        return 0.0

    def send_up(self, semiring: MaxSum, node: int, belief: Array, message: Array, parent: Array) -> float:
        index = self.list_of[node]
        first, second, own = row(self.lists, index - 2), row(self.lists, index - 1), row(self.lists, index)
        for b in range(len(second)):
            for a in range(len(first)):
                following, best = self.following[self.state_of[first[a], second[b]]], -np.inf
                for c in range(len(own)):
                    best = semiring.plus(best, following[own[c]] + belief[c * len(second) + b])
                parent[b * len(first) + a] += best
        return 0.0

    def options(self, semiring: MaxSum, node: int, above: int, belief: Array, weights: Array) -> int:
        index = self.list_of[node]
        first, second, own = row(self.lists, index - 2), row(self.lists, index - 1), row(self.lists, index)
        b, a = above // len(first), above % len(first)
        following, count = self.following[self.state_of[first[a], second[b]]], whole_lanes(len(own))
        for c in range(count):
            weights[c] = following[own[c]] + belief[c * len(second) + b] if c < len(own) else -np.inf
        return count

    def state(self, node: int, above: int, option: int) -> int:
        return option * self.list_size(node, 1) + above // self.list_size(node, 2)

    def label(self, node: int, state: int) -> int:
        return row(self.lists, self.list_of[node])[state // self.list_size(node, 1)]


@plain_entry
def _drop_unlikely(scores: Array, log_priors: Array, bounds: Array, kept: Array) -> None:
    """Copy the scores, with -inf for the tags that a word alone puts more than MARGIN behind its best.

    A sentence with a constraint keeps them all, as that may force an unlikely tag on another word.
    """
    for sentence in range(len(bounds) - 1):
        first, end = bounds[sentence], bounds[sentence + 1]
        every, ruled_out = view(scores, first * scores.shape[1], (end - first) * scores.shape[1]), splat(False)
        for at in range(0, len(every), LANES):
            ruled_out = ruled_out | (load_part(every, at, 0.0) == -np.inf)
        for node in range(first, end):
            own, top = scores[node], splat(-np.inf)
            for at in range(0, len(own), LANES):
                top = maximum(top, load_part(own, at, -np.inf) + load(log_priors, at))
            bar = -np.inf if lane_count(ruled_out) else lane_max(top) - MARGIN
            for at in range(0, len(own), LANES):
                vector = load_part(own, at, -np.inf)
                store_part(kept[node], at, where(vector + load(log_priors, at) < bar, -np.inf, vector))


@plain_entry
def _make_shortlists(
    marginals: Array, exact_cost: int, bounds: Array, lists: Ragged, list_of: Array, best: Array
) -> None:
    """List, for each node, the tags whose marginal is at least LEAST times its best.

    A sentence whose lists would cost more than `exact_cost` a word gets a `best` of -inf, and no lists.
    """
    tags, count, index = marginals.shape[1], 0, 0
    for sentence in range(len(bounds) - 1):
        lists.starts[index], lists.values[count] = count, tags
        count, index, first = count + 1, index + 1, index + 1
        cost, before, pairs = 0, 1, 1
        for node in range(bounds[sentence], bounds[sentence + 1]):
            lists.starts[index], list_of[node] = count, index
            top = splat(0.0)
            for at in range(0, tags, LANES):
                top = maximum(top, load_part(marginals[node], at, 0.0))
            bar = lane_max(top) * LEAST
            for tag in range(tags):
                lists.values[count] = tag
                count += marginals[node, tag] >= bar
            size = count - lists.starts[index]
            cost, before, pairs, index = cost + pairs * size, size, before * size, index + 1
        if cost > exact_cost * (index - first):
            best[sentence], count = -np.inf, lists.starts[first]
            for emptied in range(first, index):
                lists.starts[emptied] = count
    lists.starts[index] = count
