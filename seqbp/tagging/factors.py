"""One sentence's distribution as a list of factors, which is how a factor graph and an explanation see it."""

from collections.abc import Iterator, Sequence

import numpy as np

from seqbp._support.arrays import Array
from seqbp.engine.edges.backoff import Trigrams
from seqbp.engine.edges.dense import Tables
from seqbp.engine.potentials import Potentials
from seqbp.errors import TooLargeError
from seqbp.models.model import PrunedPotentials

MAX_TRIGRAM_TAGS = 150


def state_names(potentials: Potentials, tags: Sequence[str]) -> list[Sequence[str]]:
    """For each word, all the tags or else its candidates."""
    if not isinstance(potentials, PrunedPotentials):
        return [tags] * len(potentials.scores)
    return [[tags[tag] for tag in row[:count]] for row, count in zip(potentials.tags, potentials.counts)]


def factors(potentials: Potentials, sizes: Sequence[int] = ()) -> Iterator[tuple[tuple[int, ...], Array]]:
    """(positions, their scores): one for each word, then those of the edges, which share their tables.

    `sizes` are the words' numbers of candidates, to leave out a pruned CRF's padding.
    """
    if isinstance(potentials, PrunedPotentials) and sizes:
        yield from ((at, table[tuple(slice(sizes[each]) for each in at)]) for at, table in factors(potentials))
        return
    transitions, (nodes, above, _) = potentials.transitions, potentials.forest
    yield from (((position,), scores) for position, scores in enumerate(potentials.scores))
    if len(nodes) and isinstance(transitions, Trigrams):
        yield from _trigram_factors(transitions, len(nodes))
    elif len(nodes) and isinstance(transitions, Tables):
        for node, scores in (nodes[0], transitions.start), (nodes[-1], transitions.end):
            if scores.any():
                yield (int(node),), scores
        tables, types = list(transitions.tables), potentials.edge_types()
        for parent, node in zip(nodes[above[1:]].tolist(), nodes[1:].tolist()):
            yield (parent, node), tables[types[node]]


def _trigram_factors(trigrams: Trigrams, length: int) -> Iterator[tuple[tuple[int, ...], Array]]:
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
