"""A tagger's distribution as an ordinary factor graph, and a table HMM as a Bayesian network."""

from collections.abc import Iterator, Sequence

import numpy as np

from seqbp._support.arrays import Array
from seqbp.engine.edges.backoff import Trigrams
from seqbp.engine.edges.dense import Tables
from seqbp.engine.potentials import Potentials
from seqbp.errors import TooLargeError
from seqbp.graphs import BayesianNetwork, FactorGraph
from seqbp.tagging.table_hmm import HmmTables

MAX_TRIGRAM_TAGS = 150
Term = tuple[tuple[int, ...], Array]  # some positions, and their scores


def factor_graph(posterior: Potentials, tags: Sequence[str]) -> FactorGraph:
    """For one sentence: a factor for each word, then those of the edges, which share their tables."""
    graph = FactorGraph()
    for position in range(len(posterior.scores)):
        graph.add_variable(position, tags)
    words = [((position,), scores) for position, scores in enumerate(posterior.scores)]
    graph.add_factors([*words, *transition_terms(posterior)], log=True)
    return graph


def transition_terms(posterior: Potentials) -> Iterator[Term]:
    transitions, (nodes, above, _) = posterior.transitions, posterior.forest
    if len(nodes) and isinstance(transitions, Trigrams):
        yield from _trigram_terms(transitions, len(nodes))
    elif len(nodes) and isinstance(transitions, Tables):
        for node, scores in (nodes[0], transitions.start), (nodes[-1], transitions.end):
            if scores.any():
                yield (int(node),), scores
        tables, types = list(transitions.tables), posterior.edge_types()
        for parent, node in zip(nodes[above[1:]].tolist(), nodes[1:].tolist()):
            yield (parent, node), tables[types[node]]


def _trigram_terms(trigrams: Trigrams, length: int) -> Iterator[Term]:
    if trigrams.tags > MAX_TRIGRAM_TAGS:
        raise TooLargeError(
            f"an order-2 factor graph over {trigrams.tags} tags needs a table of {trigrams.tags**3:,} entries, "
            f"and the limit is {MAX_TRIGRAM_TAGS} tags; use posterior(), or an order-1 HMM or a CRF"
        )
    table = trigrams.following()[trigrams.state_of]  # [a or the start, b, c or the end]
    inner = np.ascontiguousarray(table[:-1, :, :-1])
    yield (0,), trigrams.bigram[-1, :-1]
    if length == 1:
        yield (0,), table[-1, :, -1]
        return
    yield (0, 1), table[-1, :, :-1]
    for first in range(length - 2):
        yield (first, first + 1, first + 2), inner
    yield (length - 2, length - 1), table[:-1, :, -1]


def unroll(tables: HmmTables, tags: Sequence[str], words: Sequence[str], length: int) -> BayesianNetwork:
    """With stop probabilities, each step also has a variable stop0, stop1, ... that is "no" or "yes"."""
    network, steps = BayesianNetwork(), tables.transitions
    if tables.end is not None:  # the next tag is drawn given that the sequence goes on
        going = 1 - tables.end[:, None]
        steps = np.divide(steps, going, out=np.full_like(steps, 1 / len(tags)), where=going > 0)
    for step in range(length):
        tag = f"tag{step}"
        network.add_variable(tag, tags)
        network.add_table(tag, [f"tag{step - 1}"] if step else [], steps if step else tables.start)
        network.add_variable(f"word{step}", words)
        network.add_table(f"word{step}", [tag], tables.emissions)
        if tables.end is not None:
            network.add_variable(f"stop{step}", ["no", "yes"])
            network.add_table(f"stop{step}", [tag], np.stack([1 - tables.end, tables.end], axis=1))
    return network
