"""The distribution over a forest's states, and every query on it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from seqbp._kernels.algebras import MAX_SUM, Algebra
from seqbp._kernels.forest import Forest
from seqbp._kernels.passes import backtrace_pass, marginal_pass
from seqbp._kernels.ranking import ranking_pass
from seqbp._kernels.rows import Array, Ragged, paged_empty, paged_full
from seqbp.errors import ImpossibleError, SeqbpError
from seqbp.inference import engine, messages
from seqbp.inference.checks import (
    are_booleans,
    as_count,
    as_indices,
    as_mask,
    as_scores,
    check_size,
    members,
    random_generator,
)
from seqbp.inference.forest import tree_of_nodes
from seqbp.inference.transitions import ONE_TYPE, Transitions

_FAR = 1e4  # nats
_TALLY_BUDGET = 2**20  # numbers of per-tree counts held at once


@dataclass(frozen=True, eq=False, repr=False)
class Posterior:
    """P(states) in proportion to exp(the nodes' scores + the edges' scores), for each sequence or tree.

    Make one with `seqbp.chain` or `seqbp.tree`. Each query runs when it is asked and returns new
    arrays. If some sequence has no possible states, every query raises `ImpossibleError`.
    """

    scores: Array
    forest: Forest
    transitions: Transitions
    types: Array = field(default_factory=lambda: ONE_TYPE)
    describe: Callable[[int], str] = "sequence {}".format

    def __post_init__(self) -> None:
        if not isinstance(self.forest, Forest) or not hasattr(self.transitions, "tally_size"):
            raise SeqbpError("make a Posterior with seqbp.chain or seqbp.tree")
        nodes, states = len(self.forest.nodes), self.transitions.states
        vars(self)["scores"] = as_scores(self.scores, "scores", (nodes, states))
        if self.types is not ONE_TYPE:
            vars(self)["types"] = as_indices(self.types, "types", 0, self.transitions.type_count - 1)
            if len(self.types) not in (0, nodes):
                raise SeqbpError(f"there are {nodes} nodes but {len(self.types)} types")

    def __repr__(self) -> str:
        nodes, states = self.scores.shape
        return f"<Posterior of {len(self.forest.bounds) - 1} sequences or trees, {nodes} nodes, {states} states>"

    def marginals(self) -> Array:
        """P(node i is in state k), as (N, K)."""
        marginals = paged_empty(self.scores.shape)
        self._possible(self._sweep(marginals))
        return marginals

    def edge_marginals(self, summed: bool = False) -> Array:
        """P(parent's state, node's state), as (N, K, K), and zero at a root.

        `summed` adds them up without building that: (K, K), or (type, K, K) if edges have types.
        """
        if summed:
            return self.expectations()[2]
        nodes = len(self.scores)
        check_size(nodes * self.transitions.tally_size, "these edge marginals", "use summed=True")
        return self.transitions.pair_marginals(self._tally(np.arange(nodes), nodes)[2])

    def expectations(self) -> tuple[Array, Array, Array]:
        """What learning needs, in one pass: ln Z, the marginals and the summed edge marginals."""
        log_z, marginals, counts = self._tally(self.edge_types(), self.transitions.type_count)
        pairs = self.transitions.pair_marginals(counts)
        return log_z, marginals, pairs if len(self.types) or len(pairs) > 1 else pairs[0]

    def log_partition(self) -> Array:
        """ln Z, the log of the summed weight of all assignments, for each sequence."""
        return self._possible(self._sweep())

    def best(self) -> Array:
        """The most probable states, as (N,). A tie goes to the lowest state, from the root down."""
        return self._finish_best(engine.unsolved(self.forest), np.empty((1, len(self.scores)), np.int64))

    def _finish_best(self, best: Array, states: Array) -> Array:
        """Decode into `states` the sequences whose `best` score is still NaN."""
        backtrace_pass(MAX_SUM, self._edges(MAX_SUM), self.forest, best, states, engine.NO_UNIFORMS)
        self._possible(best)
        return states[0]

    def top_k(self, k: int) -> list[list[tuple[Array, float]]]:
        """For each sequence, its k most probable (states, probability), without impossible ones."""
        states, probabilities = self.ranked(k)
        nodes, ends = self.forest.nodes, self.forest.bounds.tolist()
        if np.any(nodes[1:] < nodes[:-1]):  # group the nodes by tree, each tree's in their own order
            states = states[:, np.argsort(tree_of_nodes(self.forest), kind="stable")]
        return [list(zip(states[:, first:end], row)) for first, end, row in zip(ends, ends[1:], probabilities)]

    def ranked(self, k: int) -> tuple[Array, list[list[float]]]:
        """`top_k` as states[rank, node], and for each sequence the probabilities of the ranks that it has."""
        nodes, bounds = len(self.scores), self.forest.bounds
        longest = int(np.diff(bounds).max(initial=0))
        k = min(as_count(k, "k", 1), self.scores.shape[1] ** min(longest, 64))
        check_size(k * (nodes + len(bounds) + 5 * longest), f"the {k} best", "ask for fewer")
        best, regrets = engine.unsolved(self.forest), np.full((len(bounds) - 1, k), np.inf)
        states = np.zeros((k, nodes), np.int64)
        centred, log_z = self._centred()
        ranking_pass(MAX_SUM, centred._edges(MAX_SUM), self.forest, best, states, regrets)
        probabilities = np.exp(np.minimum((best - log_z)[:, None] - regrets, 0.0))
        found = np.count_nonzero(regrets < np.inf, axis=1).tolist()
        return states, [row[:count] for row, count in zip(probabilities.tolist(), found)]

    def sample(self, n: int, seed: int | None = 0) -> Array:
        """n independent exact samples, as (n, N)."""
        shape = as_count(n, "n"), len(self.scores)
        check_size(2 * shape[0] * shape[1], f"{n} samples", "draw them in parts, with different seeds")
        states, uniforms = np.empty(shape, np.int64), random_generator(seed).random(shape)
        self._possible(engine.sum_product(backtrace_pass, self._edges, self.forest, states, uniforms))
        return states

    def log_prob(self, states: Any) -> Array:
        """ln P(states) for each sequence, from one state for every node."""
        nodes, count = self.scores.shape
        pinned = as_indices(states, "states", 0, count - 1, nodes)
        return self.log_share(pinned[:, None] == np.arange(count))

    def probability(self, assignment: Mapping[int, Any]) -> Array:
        """For each sequence, the joint probability of {node: a state or a set of states}."""
        return np.exp(self.log_share(self._mask(assignment)))

    def log_share(self, allowed: Array) -> Array:
        """ln P(every node is in a state that the (N, K) mask allows) = ln Z(allowed) - ln Z."""
        centred, log_z = self._centred()
        return np.minimum(centred.masked(allowed)._sweep() - log_z, 0.0)

    def possible(self) -> Array:
        """Whether each sequence has any assignment at all. This query alone never raises."""
        return self._sweep() > -np.inf

    def given(self, allowed: Any = None, forbidden: Iterable[tuple[int, int]] = ()) -> "Posterior":
        """The conditional distribution, given the `allowed` states and that no edge is a `forbidden` pair.

        `allowed` is an (N, K) boolean mask, or {node: a state, a set of states or a (K,) boolean mask}.
        """
        count = self.scores.shape[1]
        steps = np.ones((count + 1, count + 1), bool)
        for pair in forbidden:
            steps[tuple(as_indices(pair, "a forbidden pair", 0, count - 1, 2))] = False
        transitions = self.transitions if steps.all() else self.transitions.forbidding(steps)
        return self.masked(self._mask({} if allowed is None else allowed))._with(transitions=transitions)

    def masked(self, allowed: Array) -> "Posterior":
        """The conditional distribution, given an (N, K) mask of the allowed states."""
        mask = as_mask(allowed, "the mask", *map(range, self.scores.shape))
        return self._with(scores=np.where(mask, self.scores, -np.inf))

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
        starts, marginals = slots * self.transitions.tally_size, paged_empty(self.scores.shape)
        expected = np.zeros(len(bounds) - 1)
        for first in range(0, len(expected), group):
            part = self.forest._replace(bounds=bounds[first : first + group + 1])
            counts = paged_full((len(part.bounds) - 1, edge_scores.size), 0.0, np.float64)
            engine.sum_product(marginal_pass, self._edges, part, marginals, Ragged(counts.ravel(), starts))
            expected[first : first + group] = np.einsum("ts,s->t", counts, edge_scores.ravel())

        roots = nodes[bounds[filled]]
        expected[filled] += np.einsum("tk,tk->t", marginals[roots], root_scores[is_last[roots]])
        return expected + np.bincount(trees, np.einsum("nk,nk->n", marginals, _finite(self.scores)), len(expected))

    def forward(self, *, maximise: bool = False, log: bool = False) -> Array:
        """On a chain, alpha[i, k]: the weight of all paths from the start to state k at i, its score included.

        `maximise` gives that of the best such path, which is Viterbi's table. `log` gives natural logs.
        """
        return messages.trellis(self, maximise, log, 0)

    def backward(self, *, maximise: bool = False, log: bool = False) -> Array:
        """On a chain, beta[i, k]: the weight of all paths from state k at i to the end, without i's score."""
        return messages.trellis(self, maximise, log, 1)

    def _tally(self, slots: Array, slot_count: int) -> tuple[Array, Array, Array]:
        """ln Z, the marginals, and raw edge counts: node i's edge is added to row slots[i]."""
        size = self.transitions.tally_size
        marginals, counts = paged_empty(self.scores.shape), paged_full((slot_count, size), 0.0, np.float64)
        return self._possible(self._sweep(marginals, Ragged(counts.ravel(), slots * size))), marginals, counts

    def edge_types(self) -> Array:
        return self.types if len(self.types) else np.zeros(len(self.scores), np.int64)

    def _with(self, **parts: Any) -> "Posterior":
        return unchecked_posterior(**vars(self) | parts)

    def _centred(self) -> tuple["Posterior", Array]:
        """The same distribution and its ln Z, without offsets so large that differences of scores lose their digits."""
        log_z = self.log_partition()
        far = np.abs(log_z) > _FAR
        if not far.any():
            return self, log_z
        offsets = np.where(far[tree_of_nodes(self.forest)], self.scores.max(axis=1), 0.0)
        centred = self._with(scores=self.scores - offsets[:, None])
        return centred, centred.log_partition()

    def _edges(self, algebra: Algebra) -> Any:
        if 2 * len(self.scores) * self.transitions.width > 2**24:
            longest = int(np.diff(self.forest.bounds).max())
            what = f"exact inference on a sequence of {longest:,} positions"
            check_size(2 * longest * self.transitions.width, what, "cut it into shorter ones")
        return self.transitions.edges(algebra, self.scores, self.types)

    def _sweep(self, marginals: Array = engine.NO_MARGINALS, counts: Ragged = engine.NO_COUNTS) -> Array:
        return engine.sum_product(marginal_pass, self._edges, self.forest, marginals, counts)

    def _possible(self, log_z: Array) -> Array:
        if engine.lowest(log_z) == -np.inf:
            name = self.describe(int(log_z.argmin()))
            raise ImpossibleError(f"{name} is impossible: every assignment has probability 0")
        return log_z

    def _mask(self, allowed: Any) -> Array:
        nodes, count = self.scores.shape
        if not isinstance(allowed, Mapping):
            return as_mask(allowed, "what is not a mapping from node to states", range(nodes), range(count))
        mask = np.ones((nodes, count), bool)
        for key, states in allowed.items():
            node, name = as_count(key, "a node", 0, nodes - 1), f"the states of node {key}"
            if are_booleans(listed := members(states)):
                mask[node] = as_mask(states if np.ndim(states) else listed, name, range(count))
            else:
                mask[node] = False
                mask[node, as_indices(listed, name, 0, count - 1)] = True
        return mask


def unchecked_posterior(
    scores: Array,
    forest: Forest,
    transitions: Transitions,
    types: Array = ONE_TYPE,
    describe: Callable[[int], str] = "sequence {}".format,
) -> Posterior:
    """Without the constructor's copies and checks, for contiguous arrays that seqbp itself has just made."""
    posterior = object.__new__(Posterior)
    vars(posterior).update(scores=scores, forest=forest, transitions=transitions, types=types, describe=describe)
    return posterior


def _finite(scores: Array) -> Array:
    """What is impossible has no weight in an expectation: 0 * -inf counts as 0."""
    return np.where(scores > -np.inf, scores, 0.0)
