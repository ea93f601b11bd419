"""Second-order edges over a few candidate tags for each word: the beam of the order-2 HMM's `tag`.

A node's state is a pair of candidates, (the previous word's, its own), numbered own * before + previous
where `before` counts the previous word's. It runs under max-sum only.
"""

from typing import NamedTuple

import numpy as np

from seqbp._jit.policy import methods, plain_entry
from seqbp._jit.rows import Ragged, fill, row, whole_lanes
from seqbp._jit.simd import LANES, lane_count, lane_max, load, load_part, maximum, splat, store_part, view, where
from seqbp._support.arrays import Array
from seqbp.engine.semirings import MaxSum
from seqbp.engine.sweeps import LAST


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
                steps, best = self.following[self.state_of[first[a], second[b]]], -np.inf
                for c in range(len(own)):
                    best = semiring.plus(best, steps[own[c]] + belief[c * len(second) + b])
                parent[b * len(first) + a] += best
        return 0.0

    def options(self, semiring: MaxSum, node: int, above: int, belief: Array, weights: Array) -> int:
        index = self.list_of[node]
        first, second, own = row(self.lists, index - 2), row(self.lists, index - 1), row(self.lists, index)
        b, a = above // len(first), above % len(first)
        steps, count = self.following[self.state_of[first[a], second[b]]], whole_lanes(len(own))
        for c in range(count):
            weights[c] = steps[own[c]] + belief[c * len(second) + b] if c < len(own) else -np.inf
        return count

    def state(self, node: int, above: int, option: int) -> int:
        return option * self.list_size(node, 1) + above // self.list_size(node, 2)

    def label(self, node: int, state: int) -> int:
        return row(self.lists, self.list_of[node])[state // self.list_size(node, 1)]


@plain_entry
def drop_unlikely(scores: Array, log_priors: Array, margin: float, bounds: Array, kept: Array) -> None:
    """Copy the scores, with -inf for the tags that a word alone puts more than `margin` behind its best.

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
            bar = -np.inf if lane_count(ruled_out) else lane_max(top) - margin
            for at in range(0, len(own), LANES):
                lanes = load_part(own, at, -np.inf)
                store_part(kept[node], at, where(lanes + load(log_priors, at) < bar, -np.inf, lanes))


@plain_entry
def make_shortlists(
    marginals: Array, least: float, exact_cost: int, bounds: Array, lists: Ragged, list_of: Array, best: Array
) -> None:
    """List, for each node, the tags whose marginal is at least `least` times its best.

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
            bar = lane_max(top) * least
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
