"""Second-order edges for a backed-off trigram table, at K^2 plus the trigrams seen for each step.

    P(c | a, b) = backoff(a, b) bigram(b, c) + extra(a, b, c)

A state is a pair of tags (a, b) that training saw. All the unseen pairs that end in b behave alike,
so they share one state, b's hub. Hubs come first, and a hub's number is its tag. An edge is then

    a dense table from hub to hub,
    arcs from hubs (a bigram) and from pairs (an extra) to other states, and
    a link from each pair to its hub, with the backoff weight.

Under max-sum an arc from a pair holds the whole P(c | a, b), which beats the way through the hub.
"""

from typing import NamedTuple

from seqbp._jit.policy import methods
from seqbp._jit.rows import divide, fill, load_scores, multiply
from seqbp._jit.simd import LANES, gather, load, load_part, store, store_part, view
from seqbp._support.arrays import Array
from seqbp.engine.products import add_joint, vector_times_table
from seqbp.engine.semirings import Semiring
from seqbp.engine.sparse import SparseTable, add_sparse_product


@methods
class BackoffEdges(NamedTuple):
    scores: Array  # (node, tag)
    no_bias: Array  # a row of zeros, one for each hub
    tag_of: Array  # state -> its last tag
    state_of: Array  # (tag, next tag) -> state
    boundary: Array  # (side, state) weights
    bigram: Array  # (tag, next tag) weights
    down: Array  # bigram, where it leads to a hub
    up: Array  # the same, transposed
    backoff: Array  # state -> weight of its link; one at a hub
    arc_starts: Array  # state -> its first arc
    arc_sources: Array
    arc_targets: Array
    arc_weights: Array
    arcs_up: SparseTable  # the same arcs, as [source, target]
    arcs_down: SparseTable  # and as [target, source]

    def belief_width(self, node: int) -> int:
        return len(self.tag_of)

    def message_width(self, node: int) -> int:
        return len(self.tag_of)

    def load(self, semiring: Semiring, node: int, side: int, belief: Array) -> float:
        log_scale = load_scores(semiring, self.scores[node], self.no_bias, view(belief, 0, len(self.no_bias)))
        for at in range(len(belief) - LANES, -1, -LANES):  # hubs last, as the pairs read them
            store(belief, at, semiring.times(gather(belief, self.tag_of, at), load(self.boundary[side], at)))
        return log_scale + semiring.rescale(belief)

    def send_up(self, semiring: Semiring, node: int, belief: Array, message: Array, parent: Array) -> float:
        fill(message, semiring.zero)
        vector_times_table(semiring, belief, self.up, message)
        add_sparse_product(semiring, self.arcs_up, belief, message)
        for at in range(len(self.no_bias), len(message), LANES):
            by_link = semiring.times(load(self.backoff, at), gather(message, self.tag_of, at))
            store(message, at, semiring.plus(load(message, at), by_link))
        multiply(semiring, parent, message, parent)
        return 0.0

    def divide_out(self, semiring: Semiring, node: int, parent: Array, message: Array) -> None:
        """Also passes each pair's share along its link, so that a hub holds all that goes through it."""
        divide(semiring, parent, message, message)
        for state in range(len(self.no_bias), len(message)):
            hub = self.tag_of[state]
            message[hub] = semiring.plus(message[hub], semiring.times(self.backoff[state], message[state]))

    def send_down(self, semiring: Semiring, node: int, outside: Array, belief: Array, spare: Array) -> None:
        fill(spare, semiring.zero)
        vector_times_table(semiring, outside, self.down, spare)
        add_sparse_product(semiring, self.arcs_down, outside, spare)
        multiply(semiring, belief, spare, belief)

    def add_expected_counts(self, semiring: Semiring, node: int, outside: Array, belief: Array, counts: Array) -> None:
        """Counts are laid out as the dense table, then the arcs."""
        add_joint(semiring, outside, self.down, belief, counts)
        arcs = view(counts, self.down.size, self.arc_starts[-1])
        for at in range(0, len(arcs), LANES):
            weights = semiring.times(gather(outside, self.arc_sources, at), load(self.arc_weights, at))
            joint = semiring.times(weights, gather(belief, self.arc_targets, at))
            store_part(arcs, at, load_part(arcs, at, 0.0) + semiring.to_probability(joint))

    def report(self, semiring: Semiring, node: int, belief: Array, marginals: Array) -> None:
        for tag in range(marginals.shape[1]):
            marginals[node, tag] = semiring.to_probability(belief[tag])
        for state in range(len(self.no_bias), len(belief)):
            marginals[node, self.tag_of[state]] += semiring.to_probability(belief[state])

    def options(self, semiring: Semiring, node: int, above: int, belief: Array, weights: Array) -> int:
        """One option for each next tag."""
        previous, hubs = self.tag_of[above], len(self.no_bias)
        for tag in range(hubs):
            weights[tag] = semiring.times(self.backoff[above], self.bigram[previous, tag])
        if above >= hubs:
            for arc in range(self.arc_starts[above], self.arc_starts[above + 1]):
                tag = self.tag_of[self.arc_targets[arc]]
                weights[tag] = semiring.plus(weights[tag], self.arc_weights[arc])
        for tag in range(hubs):
            weights[tag] = semiring.times(weights[tag], belief[self.state_of[previous, tag]])
        return hubs

    def state(self, node: int, above: int, option: int) -> int:
        return self.state_of[self.tag_of[above], option]

    def label(self, node: int, state: int) -> int:
        return self.tag_of[state]
