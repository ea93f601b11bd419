"""The distribution over a forest's states, and every query on it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from seqbp._jit.rows import Ragged
from seqbp._support.arrays import Array, paged_empty, paged_full
from seqbp._support.checks import as_count, check_size, random_generator
from seqbp.engine import running
from seqbp.engine.edges.transitions import ONE_TYPE, Transitions
from seqbp.engine.forest import Forest, tree_of_nodes
from seqbp.engine.k_best import ranking_pass
from seqbp.engine.passes import backtrace_pass, marginal_pass
from seqbp.engine.semirings import MAX_SUM, Semiring
from seqbp.errors import ImpossibleError

_FAR = 1e4  # nats
_TALLY_BUDGET = 2**20  # numbers of per-tree counts held at once


@dataclass(slots=True, eq=False)
class Potentials:
    """P(states) in proportion to exp(the nodes' scores + the edges' scores), for each sequence or tree of a forest.

    This is what a model makes of text, and what the engine answers queries on. Its arrays are not checked.
    """

    scores: Array  # (node, state)
    forest: Forest
    transitions: Transitions
    types: Array = field(default_factory=lambda: ONE_TYPE)  # node -> the type of its edge
    describe: Callable[[int], str] = "sequence {}".format  # names a sequence in an error

    def marginals(self) -> Array:
        """P(node i is in state k), as (N, K)."""
        marginals = paged_empty(self.scores.shape)
        self._possible(self.sweep(marginals))
        return marginals

    def edge_marginals(self) -> Array:
        """P(parent's state, node's state), as (N, K, K), and zero at a root."""
        nodes = len(self.scores)
        check_size(nodes * self.transitions.count_size, "these edge marginals", "use summed=True")
        return self.transitions.pair_marginals(self.expected_counts(np.arange(nodes), nodes)[2])

    def expectations(self) -> tuple[Array, Array, Array]:
        """What learning needs, in one pass: ln Z, the marginals and the summed edge marginals."""
        log_z, marginals, counts = self.expected_counts(self.edge_types(), self.transitions.type_count)
        pairs = self.transitions.pair_marginals(counts)
        return log_z, marginals, pairs if len(self.types) or len(pairs) > 1 else pairs[0]

    def log_partition(self) -> Array:
        """ln Z, the log of the summed weight of all assignments, for each sequence."""
        return self._possible(self.sweep())

    def best(self) -> Array:
        """The most probable states, as (N,). A tie goes to the lowest state, from the root down."""
        return self.finish_best(running.unsolved(self.forest), np.empty((1, len(self.scores)), np.int64))

    def finish_best(self, best: Array, states: Array) -> Array:
        """Decode into `states` the sequences whose `best` score is still NaN."""
        backtrace_pass(MAX_SUM, self.edges(MAX_SUM), self.forest, best, states, running.NO_UNIFORMS)
        self._possible(best)
        return states[0]

    def ranked(self, k: int) -> tuple[Array, list[list[float]]]:
        """`top_k` as states[rank, node], and for each sequence the probabilities of the ranks that it has."""
        nodes, bounds = len(self.scores), self.forest.bounds
        longest = int(np.diff(bounds).max(initial=0))
        k = min(as_count(k, "k", 1), self.scores.shape[1] ** min(longest, 64))
        check_size(k * (nodes + len(bounds) + 5 * longest), f"the {k} best", "ask for fewer")
        best, regrets = running.unsolved(self.forest), np.full((len(bounds) - 1, k), np.inf)
        states = np.zeros((k, nodes), np.int64)
        centred, log_z = self._centred()
        ranking_pass(MAX_SUM, centred.edges(MAX_SUM), self.forest, best, states, regrets)
        probabilities = np.exp(np.minimum((best - log_z)[:, None] - regrets, 0.0))
        found = np.count_nonzero(regrets < np.inf, axis=1).tolist()
        return states, [row[:count] for row, count in zip(probabilities.tolist(), found)]

    def sample(self, n: int, seed: int | None = 0) -> Array:
        """n independent exact samples, as (n, N)."""
        shape = as_count(n, "n"), len(self.scores)
        check_size(2 * shape[0] * shape[1], f"{n} samples", "draw them in parts, with different seeds")
        states, uniforms = np.empty(shape, np.int64), random_generator(seed).random(shape)
        self._possible(running.sum_product(backtrace_pass, self.edges, self.forest, states, uniforms))
        return states

    def log_share(self, allowed: Array) -> Array:
        """ln P(every node is in a state that the (N, K) mask allows) = ln Z(allowed) - ln Z."""
        centred, log_z = self._centred()
        return np.minimum(centred.masked(allowed).sweep() - log_z, 0.0)

    def possible(self) -> Array:
        """Whether each sequence has any assignment at all. This query alone never raises."""
        return self.sweep() > -np.inf

    def masked(self, allowed: Array) -> "Potentials":
        """The conditional distribution, given an (N, K) mask of the allowed states."""
        return replace(self, scores=np.where(allowed, self.scores, -np.inf))

    def entropy(self) -> Array:
        """The entropy of each sequence in nats: ln Z less the expected score."""
        centred, log_z = self._centred()
        return np.maximum(log_z - centred._expected_scores(), 0.0)

    def _expected_scores(self) -> Array:
        edge_scores, root_scores = map(_finite, self.transitions.linear_scores())
        nodes, _, bounds = self.forest
        trees, filled = tree_of_nodes(self.forest), np.flatnonzero(np.diff(bounds))
        is_last = np.zeros(len(nodes), np.int64)
        is_last[nodes[bounds[filled + 1] - 1]] = 1

        # Each tree has its own counts, so they are taken a group of trees at a time.
        group = max(min(_TALLY_BUDGET // edge_scores.size, len(bounds) - 1), 1)
        slots = ((trees % group) * 2 + is_last) * self.transitions.type_count + self.edge_types()
        starts, marginals = slots * self.transitions.count_size, paged_empty(self.scores.shape)
        expected = np.zeros(len(bounds) - 1)
        for first in range(0, len(expected), group):
            part = self.forest._replace(bounds=bounds[first : first + group + 1])
            counts = paged_full((len(part.bounds) - 1, edge_scores.size), 0.0, np.float64)
            running.sum_product(marginal_pass, self.edges, part, marginals, Ragged(counts.ravel(), starts))
            expected[first : first + group] = np.einsum("ts,s->t", counts, edge_scores.ravel())

        roots = nodes[bounds[filled]]
        expected[filled] += np.einsum("tk,tk->t", marginals[roots], root_scores[is_last[roots]])
        return expected + np.bincount(trees, np.einsum("nk,nk->n", marginals, _finite(self.scores)), len(expected))

    def expected_counts(self, slots: Array, slot_count: int) -> tuple[Array, Array, Array]:
        """ln Z, the marginals, and raw edge counts: node i's edge is added to row slots[i]."""
        size = self.transitions.count_size
        marginals, counts = paged_empty(self.scores.shape), paged_full((slot_count, size), 0.0, np.float64)
        return self._possible(self.sweep(marginals, Ragged(counts.ravel(), slots * size))), marginals, counts

    def edge_types(self) -> Array:
        return self.types if len(self.types) else np.zeros(len(self.scores), np.int64)

    def _centred(self) -> tuple["Potentials", Array]:
        """The same distribution and its ln Z, without offsets so large that differences of scores lose their digits."""
        log_z = self.log_partition()
        far = np.abs(log_z) > _FAR
        if not far.any():
            return self, log_z
        offsets = np.where(far[tree_of_nodes(self.forest)], self.scores.max(axis=1), 0.0)
        centred = replace(self, scores=self.scores - offsets[:, None])
        return centred, centred.log_partition()

    def edges(self, semiring: Semiring) -> Any:
        if 2 * len(self.scores) * self.transitions.width > 2**24:
            longest = int(np.diff(self.forest.bounds).max())
            what = f"exact inference on a sequence of {longest:,} positions"
            check_size(2 * longest * self.transitions.width, what, "cut it into shorter ones")
        return self.transitions.edges(semiring, self.scores, self.types)

    def sweep(self, marginals: Array = running.NO_MARGINALS, counts: Ragged = running.NO_COUNTS) -> Array:
        return running.sum_product(marginal_pass, self.edges, self.forest, marginals, counts)

    def _possible(self, log_z: Array) -> Array:
        if running.lowest(log_z) == -np.inf:
            name = self.describe(int(log_z.argmin()))
            raise ImpossibleError(f"{name} is impossible: every assignment has probability 0")
        return log_z


def _finite(scores: Array) -> Array:
    """What is impossible has no weight in an expectation: 0 * -inf counts as 0."""
    return np.where(scores > -np.inf, scores, 0.0)
