"""One run of belief propagation: its messages, its schedules, and what is read from them."""

import numpy as np

from seqbp._support.arrays import Array
from seqbp._support.checks import check_size
from seqbp.errors import unknown_name
from seqbp.graphs.approximate.propagation import Messages, Rule, propagate
from seqbp.graphs.approximate.wiring import breadth_first
from seqbp.graphs.model import Problem

SCHEDULES = "sequential", "flooding"


class Propagation:
    def __init__(self, problem: Problem, root: int = 0) -> None:
        self.problem, self.factors, self.wiring = problem, problem.model.factors, problem.model.wiring
        self.order, self.came_by = breadth_first(self.factors.scopes, self.wiring, root)
        priors, slots = problem.log_priors(), int(self.wiring.slots[-1])
        check_size(3 * slots, "the messages of this graph", "use fewer states or factors")
        totals = np.zeros(len(self.wiring.table_sizes))
        self.messages = Messages(priors, priors.copy(), np.zeros(slots), np.zeros(slots), totals)

    def has_cycles(self) -> bool:
        return bool(np.count_nonzero(self.came_by >= 0) < len(self.wiring.factor_of))

    def schedule(self, name: str) -> Array:
        """Sequential goes in to the root and back out, which solves a tree in one round.

        In flooding all the variables send and then all the factors, so news travels one factor a round.
        """
        if name not in SCHEDULES:
            raise unknown_name("schedule", name, SCHEDULES)
        if name == "flooding":
            return np.arange(len(self.order))
        return np.concatenate([self.order[::-1], self.order])

    def repeat(self, schedule: Array, rule: Rule, most: int = 1, tolerance: float = 0.0) -> tuple[int, float]:
        return propagate(self.factors, self.wiring, self.messages, schedule, rule, most, tolerance)

    def finish(self, rule: Rule) -> tuple[Array, float]:
        """The normalised beliefs and the Bethe ln Z. Raises if the messages prove that nothing is possible.

        ln Z = the sum over factors and variables of ln(total belief), less that over edges.
        """
        self.repeat(self.schedule("flooding"), rule._replace(damping=1.0))  # new totals, the same messages
        messages, factors = self.messages, self.factors
        variables = _log_sums(messages.beliefs, factors.state_starts)
        edges = _log_sums(messages.to_factor + messages.to_variable, self.wiring.slots)
        nodes = variables.sum() + messages.totals.sum()
        if nodes == -np.inf:
            raise self.problem.impossible()
        # Beliefs that diverged are too far from zero for their log sum to keep any digits, so sum again.
        beliefs = np.exp(messages.beliefs - variables.repeat(factors.sizes))
        beliefs /= np.add.reduceat(beliefs, factors.state_starts[:-1]).repeat(factors.sizes)
        return beliefs, float(nodes - edges.sum())

    def decode(self, stages: int = 1) -> Array:
        """Fix the variables from the root outwards, each given those before it: ties stay consistent.

        Between stages, a round of max-sum carries the choices so far round the cycles.
        """
        variables = len(self.factors.sizes)
        turns = np.argsort(self.order)[:variables]
        # Each variable's turn comes just after its factors have sent again.
        nodes = np.concatenate([variables + self.wiring.factor_of, np.arange(variables)])
        schedule = nodes[np.argsort(np.concatenate([turns[self.factors.scopes.values], turns]), kind="stable")]
        ends = np.flatnonzero(schedule < variables) + 1
        for stage, part in enumerate(np.split(schedule, ends[np.arange(1, stages) * variables // stages])):
            if stage:
                self.repeat(self.schedule("sequential"), Rule(maximise=True))
            self.repeat(part, Rule(maximise=True, decide=True))
        return np.flatnonzero(self.messages.priors == 0) - self.factors.state_starts[:-1]


def _log_sums(scores: Array, starts: Array) -> Array:
    return np.logaddexp.reduceat(scores, starts[:-1])
