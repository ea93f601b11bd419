"""ln P(labels) for each chain of a batch, and its gradient:

    the counts of states and steps once the labels are given, less those that the model expects.

Both come from the engine's marginals, so a state that nothing can reach has a gradient of zero.
"""

from typing import Any

import numpy as np

from seqbp._support.arrays import Array
from seqbp.engine.potentials import Potentials
from seqbp.errors import ImpossibleError


class Likelihood:
    """`labels` is a state for each token, or a (token, state) mask of candidates. `values` is the result."""

    def __init__(self, posterior: Potentials, labels: Array, with_gradient: bool) -> None:
        self._with_gradient = with_gradient
        bounds = posterior.forest.bounds
        lengths = bounds[1:] - bounds[:-1]
        self._count, self._filled = len(lengths), lengths.nonzero()[0]
        self._owners = np.arange(self._count).repeat(lengths)  # token -> its sequence
        self._firsts, self._lasts = bounds[self._filled], bounds[self._filled + 1] - 1

        # These two are held as expected less observed, which saves a pass to negate them.
        log_z, self._states, self._steps = self._expect(posterior)
        observe = self._observe_path if labels.ndim == 1 else self._observe_candidates
        self.values: Array = observe(posterior, labels) - log_z

    def gradient(self, weights: Array) -> tuple[Array, Array, Array, Array]:
        """Of the sum of weights * values: by the scores, the transitions, the start and the end."""
        scores = self._states * -weights[self._owners, None]
        steps = np.einsum("s,sab->ab", -weights, self._steps)
        return scores, steps, scores[self._firsts].sum(axis=0), scores[self._lasts].sum(axis=0)

    def _expect(self, posterior: Potentials) -> tuple[Array, Any, Any]:
        """Each sequence's steps are counted apart, because the sequences' weights are not known yet."""
        if not self._with_gradient:
            return posterior.log_partition(), None, None
        log_z, marginals, counts = posterior.expected_counts(self._owners, self._count)
        return log_z, marginals, posterior.transitions.pair_marginals(counts)

    def _observe_candidates(self, posterior: Potentials, candidates: Array) -> Array:
        given = posterior.masked(candidates)
        try:
            log_z, states, steps = self._expect(given)
        except ImpossibleError:
            raise _ruled_out(given.possible().argmin()) from None
        if self._with_gradient:
            self._states -= states
            self._steps -= steps
        return log_z

    def _observe_path(self, posterior: Potentials, path: Array) -> Array:
        """A single path needs no sweep: its scores are summed and its steps counted."""
        tables: Any = posterior.transitions
        cells = np.arange(0, posterior.scores.size, tables.states) + path
        steps = path[posterior.forest.above] * tables.states + path
        scores = tables.tables.take(steps)
        scores[self._firsts] = tables.start[path[self._firsts]]
        scores[self._lasts] += tables.end[path[self._lasts]]
        totals = np.bincount(self._owners, scores + posterior.scores.take(cells), self._count)
        if totals.min(initial=0.0) == -np.inf:
            raise _ruled_out(totals.argmin())
        if self._with_gradient:
            taken = np.ones(len(path))
            taken[self._firsts] = 0.0
            self._states.reshape(-1)[cells] -= 1.0
            np.subtract.at(self._steps.reshape(-1), self._owners * tables.states**2 + steps, taken)
        return totals


def _ruled_out(sequence: Any) -> ImpossibleError:
    return ImpossibleError(f"the tags of sequence {sequence} are impossible: a constraint or a -inf rules them out")
