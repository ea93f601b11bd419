"""One run of belief propagation: its messages, its schedules, and what is read from them."""

import numpy as np

from seqbp._jit.policy import entry
from seqbp._jit.rows import Ragged
from seqbp._support.arrays import Array
from seqbp._support.checks import check_size
from seqbp.errors import unknown_name
from seqbp.graphs.approximate.updates import Messages, Progress, UpdateRule, propagate
from seqbp.graphs.flat import NONE, Wiring, filled
from seqbp.graphs.problem import Problem

_SCHEDULES = "sequential", "flooding"
_UNSEEN = -2


class Propagation:
    def __init__(self, problem: Problem, root: int = 0) -> None:
        self.problem, self.factors, self.wiring = problem, problem.graph.factors, problem.graph.wiring
        self.order, self.came_by = _breadth_first(self.factors.scopes, self.wiring, root)
        priors, slots = problem.log_priors(), int(self.wiring.slots[-1])
        check_size(3 * slots, "the messages of this graph", "use fewer states or factors")
        totals, space = np.zeros(len(self.wiring.table_sizes)), [np.empty(self.wiring.room) for _ in range(4)]
        self.messages = Messages(priors, priors.copy(), np.zeros(slots), np.zeros(slots), totals, *space)

    def has_cycles(self) -> bool:
        return bool(np.count_nonzero(self.came_by >= 0) < len(self.wiring.factor_of))

    def schedule(self, name: str) -> Array:
        """Sequential goes in to the root and back out, which solves a tree in one iteration.

        In flooding all the variables send and then all the factors, so news travels one factor at a time.
        """
        if name not in _SCHEDULES:
            raise unknown_name("schedule", name, _SCHEDULES)
        if name == "flooding":
            return np.arange(len(self.order))
        return np.concatenate([self.order[::-1], self.order])

    def repeat(self, schedule: Array, rule: UpdateRule) -> Progress:
        return propagate(self.factors, self.wiring, self.messages, schedule, rule)

    def finish(self, rule: UpdateRule) -> tuple[Array, float]:
        """The normalised beliefs and the Bethe ln Z. Raises if the messages prove that nothing is possible.

        ln Z = the sum over factors and variables of ln(total belief), less that over edges
        (Yedidia, Freeman and Weiss, 2005).
        """
        # Full damping gives new totals and the same messages.
        self.repeat(self.schedule("flooding"), UpdateRule(rule.maximise, 1.0, rule.keep_scale))
        messages, sizes, starts = self.messages, self.factors.sizes, self.factors.state_starts[:-1]
        variables = np.logaddexp.reduceat(messages.beliefs, starts)
        edges = np.logaddexp.reduceat(messages.to_factor + messages.to_variable, self.wiring.slots[:-1])
        nodes = self.problem.possible(variables.sum() + messages.totals.sum())
        # Beliefs that diverged are too far from zero for their log sum to keep any digits, so sum again.
        beliefs = np.exp(messages.beliefs - variables.repeat(sizes))
        return beliefs / np.add.reduceat(beliefs, starts).repeat(sizes), float(nodes - edges.sum())

    def decode(self, stages: int = 1) -> Array:
        """Decimation: fix the variables from the root outwards, each given those before it: ties stay consistent.

        Between stages, an iteration of max-sum carries the choices so far round the cycles.
        """
        variables = len(self.factors.sizes)
        turns = np.argsort(self.order)[:variables]
        # Each variable's turn comes just after its factors have sent again.
        nodes = np.concatenate([variables + self.wiring.factor_of, np.arange(variables)])
        schedule = nodes[np.argsort(np.concatenate([turns[self.factors.scopes.values], turns]), kind="stable")]
        ends = np.flatnonzero(schedule < variables) + 1
        for stage, part in enumerate(np.split(schedule, ends[np.arange(1, stages) * variables // stages])):
            if stage:
                self.repeat(self.schedule("sequential"), UpdateRule(maximise=True))
            self.repeat(part, UpdateRule(maximise=True, decide=True))
        return np.flatnonzero(self.messages.priors == 0) - self.factors.state_starts[:-1]


@entry
def _breadth_first(scopes: Ragged, wiring: Wiring, root: int) -> tuple[Array, Array]:
    """All the nodes, from `root` outwards and then piece by piece, and the edge that led to each."""
    variables = len(wiring.edges_of.starts) - 1
    count = variables + len(wiring.table_sizes)
    order, came_by = filled(count, 0), filled(count, _UNSEEN)
    listed = unseen = 0
    for place in range(count):
        if place == listed:
            while came_by[root] != _UNSEEN:
                root, unseen = unseen, unseen + 1
            order[listed], came_by[root] = root, NONE
            listed += 1
        node = order[place]
        starts, index = (wiring.edges_of.starts, node) if node < variables else (scopes.starts, node - variables)
        for at in range(starts[index], starts[index + 1]):
            edge = wiring.edges_of.values[at] if node < variables else at
            other = variables + wiring.factor_of[edge] if node < variables else scopes.values[edge]
            if came_by[other] == _UNSEEN:
                order[listed], came_by[other] = other, edge
                listed += 1
    return order, came_by
