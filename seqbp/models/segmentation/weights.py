"""Features hashed into a table of fixed size (Weinberger et al. 2009).

A slot has the log odds of INSIDE and of SENTENCE_END, each against TOKEN_END.
"""

from collections.abc import Sequence

import numpy as np

from seqbp._jit.hashing import mix, scramble
from seqbp._jit.policy import helper, plain_entry
from seqbp._support.arrays import Array
from seqbp.models.segmentation.pieces import INSIDE, SENTENCE_END

SLOTS = 2**20
NO_DROPOUT = np.empty(0, np.int64)
_NEGLIGIBLE = 0.005  # an error
QUANTUM = 1 / 32  # every score is a multiple, so sums are exact and no paragraph sways the next


def quantised(scores: Array) -> Array:
    return np.rint(scores / QUANTUM) * QUANTUM


def parse_templates(names: Sequence[str], templates: str) -> Array:
    """Each template's four attributes, by number. It is filled up with the first attribute."""
    rows = [[names.index(name) for name in template.split("+")] for template in templates.split()]
    return np.array([row + [0] * (4 - len(row)) for row in rows])


@helper
def fill_slots(templates: Array, attributes: Array, seed: int, slots: Array) -> None:
    for index in range(len(templates)):
        key = scramble(seed + index)
        for part in range(4):
            key = mix(key, attributes[templates[index, part]])
        slots[index] = (key >> 20) & (SLOTS - 1)


@plain_entry
def add_scores(weights: Array, slots: Array, rows: Array, masks: Array, factor: float, scores: Array) -> None:
    """scores[i] += factor * the weights in slots[rows[i]], unless that row is negative.

    The bits of masks[i] say which of the slots dropout has left. Without masks, all count.
    """
    for index in range(len(rows)):
        if rows[index] >= 0:
            row, mask, inside, end = slots[rows[index]], masks[index] if len(masks) else -1, 0, 0
            for at in range(len(row)):
                inside += (mask >> at & 1) * weights[row[at], 0]
                end += (mask >> at & 1) * weights[row[at], 1]
            scores[index, INSIDE] += factor * inside
            scores[index, SENTENCE_END] += factor * end


@plain_entry
def adagrad_step(weights: Array, slots: Array, rows: Array, masks: Array, errors: Array, rate: float) -> None:
    """Follow the gradient of `add_scores` (Duchi et al. 2011). A slot's last two numbers sum its squared gradients."""
    for index in range(len(rows)):
        for column in range(2):
            error, row = np.float32(errors[index, SENTENCE_END if column else INSIDE]), slots[rows[index]]
            for at in range(len(row) if rows[index] >= 0 and abs(error) > _NEGLIGIBLE else 0):
                gradient, slot = error * np.float32(masks[index] >> at & 1), weights[row[at]]
                slot[2 + column] += gradient * gradient
                slot[column] -= np.float32(rate) * gradient / np.sqrt(slot[2 + column])
