"""Seeded small graphs with zeros, ties and several pieces, each with its enumeration."""

import numpy as np

from seqbp.graphs import FactorGraph
from tests.oracle import Enumeration


def random_scores(random, shape, style):
    if style == "ties":
        scores = np.log(random.integers(1, 3, shape))
    else:
        scores = random.normal(size=shape) * {"mild": 1, "wide": 60, "extreme": 900}[style]
    return np.where(random.random(shape) < 0.12, -np.inf, scores)


def random_scopes(random, count, cycles):
    if cycles:
        widths = random.integers(0, min(count, 3) + 1, random.integers(2 * count + 1))
        return [random.permutation(count)[:width].tolist() for width in widths]
    order, scopes, placed = random.permutation(count).tolist(), [[]], 1
    while placed < count:
        new = order[placed : placed + random.integers(1, 3)]
        old = [order[random.integers(placed)]] if random.random() < 0.8 else []
        scopes.append(random.permutation(old + new).tolist())
        placed += len(new)
    return scopes + [[variable] for variable in order if random.random() < 0.5]


class Case:
    def __init__(self, seed, cycles=True):
        random = self.random = np.random.default_rng(seed)
        self.sizes = random.choice([1, 2, 2, 3, 3, 4, 9], random.integers(1, 8)).tolist()
        while np.prod(self.sizes) > 700:
            self.sizes.pop()
        style = ["mild", "ties", "wide", "extreme"][seed % 4]
        self.scopes = random_scopes(random, len(self.sizes), cycles)
        self.tables = [random_scores(random, [self.sizes[v] for v in scope], style) for scope in self.scopes]
        self.evidence = self.some_states(0.2)
        self.soft = {v: random.random(size) for v, size in enumerate(self.sizes) if random.random() < 0.1}
        self.graph = FactorGraph()
        for variable, size in enumerate(self.sizes):
            self.graph.add_variable(variable, size)
        for scope, table in zip(self.scopes, self.tables):
            log = style == "extreme" or random.random() < 0.5
            self.graph.add_factor(scope, table if log else np.exp(table), log=log)
        self.oracle = Enumeration(self.sizes, self.score)

    def some_states(self, share):
        chosen = [v for v in range(len(self.sizes)) if self.random.random() < share]
        return {v: int(self.random.integers(self.sizes[v])) for v in chosen}

    def score(self, states):
        if any(states[v] != state for v, state in self.evidence.items()):
            return -np.inf
        soft = sum(np.log(weights[states[v]]) for v, weights in self.soft.items())
        return soft + sum(t[tuple(states[v] for v in scope)] for scope, t in zip(self.scopes, self.tables))

    def assert_marginals(self, result, tolerance=1e-10):
        for ours, true in zip(result.marginals().values(), self.oracle.marginals(), strict=True):
            np.testing.assert_allclose(ours, true, atol=tolerance, rtol=0)

    def assert_best(self, result):
        assert self.score(result.best()) >= self.oracle.scores.max() - 1e-9


def pairwise(count, links, table):
    graph = FactorGraph()
    for variable in range(count):
        graph.add_variable(variable, len(table))
    for link in links:
        graph.add_factor(link, table)
    return graph


def grid(side, table):
    links = [(at, at + 1) for at in range(side**2) if (at + 1) % side]
    return pairwise(side**2, links + [(at, at + side) for at in range(side**2 - side)], table)
