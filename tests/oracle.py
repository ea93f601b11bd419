"""Inference by listing every assignment. It imports nothing from seqbp."""

import itertools

import numpy as np
from scipy.special import logsumexp


class Enumeration:
    """The distribution in proportion to exp(score(assignment)), over variables with `sizes` states."""

    def __init__(self, sizes, score):
        self.sizes = list(sizes)
        self.assignments = list(itertools.product(*map(range, self.sizes)))
        self.scores = np.array([score(assignment) for assignment in self.assignments], dtype=float)
        self.possible = bool(np.isfinite(self.scores).any())
        if self.possible:
            self.log_z = float(logsumexp(self.scores))
            self.probabilities = np.exp(self.scores - self.log_z)
            self.table = self.probabilities.reshape(self.sizes)

    def score(self, assignment):
        return self.scores.reshape(self.sizes)[tuple(assignment)]

    def joint(self, *variables):
        return np.einsum(self.table, range(len(self.sizes)), variables)

    def marginals(self):
        return [self.joint(variable) for variable in range(len(self.sizes))]

    def probability(self, allowed):
        """P(each variable of `allowed` is in its set of states)."""
        fits = [all(assignment[v] in states for v, states in allowed.items()) for assignment in self.assignments]
        return self.probabilities[fits].sum()

    def entropy(self):
        kept = self.probabilities > 0
        return float(-self.probabilities[kept] @ (self.scores[kept] - self.log_z))

    def ranked_scores(self):
        return np.sort(self.scores[np.isfinite(self.scores)])[::-1]

    def given(self, keep):
        """The conditional distribution on the assignments for which `keep` is true."""
        return Enumeration(self.sizes, lambda states: self.score(states) if keep(states) else -np.inf)


def chain(scores, transitions, start, end):
    def score(states):
        steps = sum(transitions[a][b] for a, b in itertools.pairwise(states))
        return start[states[0]] + sum(scores[i][s] for i, s in enumerate(states)) + steps + end[states[-1]]

    return Enumeration([len(start)] * len(scores), score)


def tree(scores, parents, tables):
    """`tables[i]` joins node i to its parent."""

    def score(states):
        edges = sum(tables[i][states[p]][states[i]] for i, p in enumerate(parents) if p >= 0)
        return edges + sum(scores[i][s] for i, s in enumerate(states))

    return Enumeration([len(scores[0])] * len(scores), score)


def second_order_chain(scores, log_next):
    """`log_next(a, b, c)` scores tag c after a and b. Tag K stands for the start and the end."""
    edge = len(scores[0])

    def score(states):
        tags = [edge, edge, *states, edge]
        steps = sum(log_next(*tags[i : i + 3]) for i in range(len(states) + 1))
        return steps + sum(scores[i][s] for i, s in enumerate(states))

    return Enumeration([edge] * len(scores), score)
