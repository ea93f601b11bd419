"""A sparse table times a vector, in any semiring, eight rows at a time."""

from typing import NamedTuple

import numpy as np

from seqbp._jit.policy import helper
from seqbp._jit.simd import LANES, gather, load, scatter, splat, view
from seqbp._support.arrays import Array, paged_full
from seqbp.engine.semirings import Semiring


class SparseTable(NamedTuple):
    """Rows are in groups of eight. A group has a block of eight weights for each column that any of them uses."""

    rows: Array  # every row, group by group
    starts: Array  # group -> its first block
    columns: Array  # block -> its column
    weights: Array  # (block, lane)


def sparse_table(rows: Array, columns: Array, weights: Array, zero: float, families: Array) -> SparseTable:
    """A square table from its distinct entries. Rows of one family use much the same columns, so they go together."""
    size = len(families)
    order = np.lexsort((np.bincount(rows, minlength=size), families))
    groups, lanes = np.divmod(np.argsort(order)[rows], LANES)
    blocks, block_of = np.unique(groups * size + columns, return_inverse=True)
    table = paged_full((len(blocks), LANES), zero)
    table[block_of, lanes] = weights
    return SparseTable(order, np.searchsorted(blocks, np.arange(size // LANES + 1) * size), blocks % size, table)


@helper
def add_sparse_product(semiring: Semiring, table: SparseTable, vector: Array, result: Array) -> None:
    """result[i] += sum over j of table[i, j] vector[j]."""
    for group in range(len(table.starts) - 1):
        total, other = gather(result, table.rows, group * LANES), splat(semiring.zero)
        for block in range(table.starts[group], table.starts[group + 1]):
            weight = view(vector, view(table.columns, block, 1)[0], 1)[0]
            # Two sums take turns, so that a term need not wait for the one before it.
            total, other = other, semiring.plus(total, semiring.times(weight, load(table.weights, block * LANES)))
        scatter(result, table.rows, group * LANES, semiring.plus(total, other))
