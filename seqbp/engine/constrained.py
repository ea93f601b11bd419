"""The probabilities of spans, such as named entities, by constrained forward-backward (Culotta and McCallum, 2004).

A step of `distribute` is linear in the parent's marginal. So start from the marginal of the node before the span, and
step down, keeping only the pairs of tags that open it, then only those that continue it. What does not continue has
ended there. The mass that is kept bounds every longer span, so a walk stops when that is below the threshold.
"""

from typing import NamedTuple

import numpy as np

from seqbp._jit.policy import entry, helper
from seqbp._jit.rows import Ragged, copy, fill, row
from seqbp._support.arrays import Array
from seqbp.engine.edges.transitions import Edges
from seqbp.engine.forest import Forest, Tree
from seqbp.engine.passes import collect_tree, make_space, tree_at
from seqbp.engine.semirings import Semiring
from seqbp.engine.sweeps import finish_belief


class SpanSearch(NamedTuple):
    """The spans that are wanted, in the order of their starts, and room for those that are found."""

    starts: Array
    stops: Array  # 0 for any
    labels: Array
    threshold: float
    members: Ragged  # label -> its tags
    continues: Array  # [tag, next tag]: whether they are in one span
    found: Array  # rows of (which of the wanted, stop, probability)
    filled: Array  # one number: the rows in use. The search ends when there is no room


@entry
def constrained_pass(
    semiring: Semiring, edges: Edges, forest: Forest, log_z: Array, search: SpanSearch, no_counts: Ragged
) -> None:
    """Run `distribute` a place at a time, and follow each wanted span from the place before it."""
    space = make_space(edges, forest)
    rows = np.empty((4, len(space.spare)))
    wanted, starts = 0, search.starts
    for index in range(len(log_z)):
        if collect_tree(semiring, edges, forest, index, space, log_z):
            tree = tree_at(forest, index, space)
            for place in range(len(tree.nodes)):
                finish_belief(semiring, edges, tree, place, no_counts)
                while wanted < len(starts) and starts[wanted] <= tree.nodes[min(place + 1, len(tree.nodes) - 1)]:
                    if starts[wanted] >= tree.nodes[0]:
                        _follow(semiring, edges, tree, search, wanted, rows)
                    wanted += 1


@helper
def _follow(semiring: Semiring, edges: Edges, tree: Tree, search: SpanSearch, wanted: int, rows: Array) -> None:
    """Each turn goes from `before`, the mass that is kept at the last place, to `kept`, a tag of the label at a time.

    The beliefs and messages from the start on are still as `collect` left them, and only copies change.
    """
    before, kept, part, outside = rows[0], rows[1], rows[2], rows[3]
    first, stop = search.starts[wanted] - tree.nodes[0], search.stops[wanted] - tree.nodes[0]
    tags, continues = row(search.members, search.labels[wanted]), search.continues
    copy(row(tree.beliefs, max(first - 1, 0)), before)
    for place in range(first, len(tree.nodes) + 1):
        ended, node = semiring.zero, tree.nodes[0] + place
        fill(kept, semiring.zero)
        if place == len(tree.nodes):
            ended = semiring.total(before)
        for at in range(len(tags) if place < len(tree.nodes) else 0):
            tag = tags[at]
            copy(before, part)
            if place:
                for state in range(len(part)):
                    own = min(edges.label(node - 1, state), len(continues) - 1)  # the padding has no mass
                    if continues[own, tag] if place == first else own != tag:
                        part[state] = semiring.zero
                copy(row(tree.messages, place), outside)
                edges.divide_out(semiring, node, part, outside)
                copy(row(tree.beliefs, place), part)
                edges.send_down(semiring, node, outside, part, tree.spare)
            for state in range(len(part)):
                own = min(edges.label(node, state), len(continues) - 1)
                if own == tag if place == first else continues[tag, own]:
                    kept[state] = semiring.plus(kept[state], part[state])
                else:
                    ended = semiring.plus(ended, part[state])
        filled, probability = search.filled[0], np.exp(semiring.to_log(ended))
        if filled == len(search.found):
            return
        if place > first and probability >= search.threshold and (stop <= 0 or place == stop):
            found = search.found[filled]
            found[0], found[1], found[2] = wanted, node, min(probability, 1.0)
            search.filled[0] += 1
        if place == stop > 0 or np.exp(semiring.to_log(semiring.total(kept))) < search.threshold * (1 - 1e-9):
            return
        copy(kept, before)
