"""Factor-graph inference against pyAgrum, and how its time grows with the size of a graph.

Reading a file and building either library's network are not timed; fetching the marginals is.
"""

import math
import time
from collections.abc import Callable, Iterator
from functools import partial
from graphlib import TopologicalSorter
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from benchmarks.timing import PATIENCE, Row, fastest, timed
from seqbp.graphs import FactorGraph, read_graph

OBSERVED_SHARE = 0.1
LATER_QUERIES = 5
ENGINES = "LazyPropagation", "ShaferShenoyInference"
HEADLINE_SECONDS = 0.002  # the means cover the networks on which pyAgrum's first query takes longer
PEER_LOOPY_SECONDS = 10.0  # pyAgrum's loopy BP is stopped here, and the row says so


def rows(data: Path, baselines: ModuleType) -> Iterator[Row]:
    folder = data / "networks" / "bif"
    firsts, laters, loopies = [], [], []
    for name in sorted(path.stem for path in folder.glob("*.bif")):
        contest = Contest(name, read_graph(folder / f"{name}.bif"), baselines)
        (first, later), loopy = contest.exact_rows(), contest.loopy_row()
        yield from (first, later, loopy)
        loopies.append(loopy)
        if (first[3] or 0.0) > HEADLINE_SECONDS:
            firsts.append(first)
            laters.append(later)
    for label, group in ("first query", firsts), ("later queries", laters), ("loopy BP", loopies):
        if group:
            ours, theirs = np.exp(np.log(np.array([(row[1], row[3]) for row in group])).mean(axis=0)).tolist()
            yield Row(f"{label}, geometric mean of {len(group)} networks", ours, "pyAgrum", theirs)
    yield from scaling_rows()


class Contest:
    """One network in both libraries, with evidence sets that observe the same variables."""

    def __init__(self, name: str, graph: FactorGraph, baselines: ModuleType) -> None:
        import pyagrum

        self.name, self.graph, self.pyagrum, self.names = name, graph, pyagrum, graph.variables
        self.fetch = baselines.pyagrum_marginals
        self.network = baselines.pyagrum_network(
            {variable: len(graph.states(variable)) for variable in self.names},
            {scope[-1]: (scope[:-1], table) for scope, table, _ in graph.factors},
        )
        count = max(round(OBSERVED_SHARE * len(self.names)), 1)
        observed = np.random.default_rng(0).choice(self.names, count, replace=False).tolist()
        draws = forward_samples(graph, 1 + LATER_QUERIES)
        self.numbered = [{variable: draw[variable] for variable in observed} for draw in draws]
        self.evidence = [{v: graph.states(v)[state] for v, state in case.items()} for case in self.numbered]

    def exact_rows(self) -> tuple[Row, Row]:
        """Each of pyAgrum's figures is that of its faster engine."""
        self._our_queries()(0)  # loads the compiled code
        ours = first_and_later(self._our_queries)
        peers = {engine: first_and_later(partial(self._peer_queries, engine)) for engine in ENGINES}
        first, later = (min(ENGINES, key=lambda engine: peers[engine][at]) for at in range(2))
        return (
            Row(f"{self.name}: first query", ours[0], "pyAgrum", peers[first][0]),
            Row(f"{self.name}: later queries", ours[1], "pyAgrum", peers[later][1]),
        )

    def loopy_row(self) -> Row:
        """Both with their default settings. The error is the mean absolute one over all the marginals."""
        exact = self.graph.exact(self.evidence[0]).marginals()
        our_marginals, their_marginals = self.graph.loopy(self.evidence[0]).marginals(), self._peer_loopy()
        ours, theirs = fastest(lambda: self.graph.copy().loopy(self.evidence[0]).marginals()), fastest(self._peer_loopy)
        our_error = mean_error(our_marginals, exact)
        their_error = mean_error({name: table.toarray() for name, table in their_marginals.items()}, exact)
        stopped = ", stopped early" if theirs >= PEER_LOOPY_SECONDS else ""
        label = f"{self.name}: loopy BP (error {our_error:.3g}; pyAgrum's {their_error:.3g}{stopped})"
        return Row(label, ours, "pyAgrum", theirs)

    def _our_queries(self) -> Callable[[int], Any]:
        graph = self.graph.copy()  # a copy has no flat arrays and no junction tree yet
        return lambda case: graph.exact(self.evidence[case]).marginals()

    def _peer_queries(self, kind: str) -> Callable[[int], Any]:
        engines: list[Any] = []

        def query(case: int) -> Any:
            if not engines:
                engines.append(getattr(self.pyagrum, kind)(self.network))
                return self.fetch(engines[0], self.names, self.numbered[case])
            engines[0].updateEvidence(self.numbered[case])  # keeps its junction tree
            engines[0].makeInference()
            return {name: engines[0].posterior(name) for name in self.names}

        return query

    def _peer_loopy(self) -> Any:
        engine = self.pyagrum.LoopyBeliefPropagation(self.network)
        engine.setMaxTime(PEER_LOOPY_SECONDS)
        return self.fetch(engine, self.names, self.numbered[0])


def forward_samples(graph: FactorGraph, count: int) -> list[dict[str, int]]:
    """Each variable drawn given its parents, so that any part of a sample is possible evidence."""
    tables = {scope[-1]: (scope[:-1], table) for scope, table, _ in graph.factors}
    random = np.random.default_rng(0)
    samples: list[dict[str, int]] = [{} for _ in range(count)]
    for name in TopologicalSorter({name: parents for name, (parents, _) in tables.items()}).static_order():
        parents, table = tables[name]
        for sample in samples:
            sample[name] = int(random.choice(table.shape[-1], p=table[tuple(map(sample.get, parents))]))
    return samples


def mean_error(marginals: dict[str, Any], exact: dict[str, Any]) -> float:
    return float(np.abs(np.concatenate([marginals[name] - exact[name] for name in exact])).mean())


def first_and_later(start: Callable[[], Callable[[int], Any]]) -> tuple[float, float]:
    """The seconds for a fresh solver's first query, and the mean for its later ones: the best of a few."""
    first = later = math.inf
    began = time.perf_counter()
    for _ in range(7):
        query = start()
        seconds = [timed(partial(query, 0))[0]]
        seconds += [timed(partial(query, 1 + case))[0] for case in range(LATER_QUERIES if seconds[0] < PATIENCE else 1)]
        first, later = min(first, seconds[0]), min(later, float(np.mean(seconds[1:])))
        if time.perf_counter() - began > PATIENCE:
            break
    return first, later


def scaling_rows() -> Iterator[Row]:
    """Building and solving, at a quarter of the size and in full: linear time gives a ratio near 4."""
    for label, solve, size in (
        ("chain", solve_chain, 100_000),
        ("star", solve_star, 10_000),
        ("grid", solve_grid, 90_000),
    ):
        solve(16)
        for variables in size // 4, size:
            yield Row(f"{label} of {variables:,} variables, built and solved", fastest(partial(solve, variables)))


def solve_chain(size: int) -> Any:
    return pairwise_graph(size, [(at, at + 1) for at in range(size - 1)]).exact().marginals()


def solve_star(size: int) -> Any:
    return pairwise_graph(size + 1, [(0, leaf + 1) for leaf in range(size)]).exact().marginals()


def solve_grid(size: int) -> Any:
    """A fixed number of iterations, so that only the size differs."""
    side = math.isqrt(size)
    links = [(at, at + 1) for at in range(side**2) if (at + 1) % side] + [
        (at, at + side) for at in range(side**2 - side)
    ]
    return pairwise_graph(side**2, links).loopy(max_iterations=10, tolerance=0.0).marginals()


def pairwise_graph(size: int, links: list[tuple[int, int]]) -> FactorGraph:
    graph, tables = FactorGraph(), np.random.default_rng(0).uniform(0.5, 1.5, (len(links), 2, 2))
    graph.add_variables(range(size), 2)
    graph.add_factor_stack(links, tables)
    return graph
