"""Products of a row and a K x K table, in any semiring."""

from seqbp._jit.policy import helper
from seqbp._jit.rows import fill
from seqbp._jit.simd import LANES, lane_count, load, splat, store, view
from seqbp._support.arrays import Array
from seqbp.engine.semirings import Semiring


@helper
def vector_times_table(semiring: Semiring, vector: Array, table: Array, result: Array) -> None:
    """result[j] = sum over i of vector[i] table[i, j]. Nearly all the time of a sweep is spent here.

    Where most states are impossible their rows are skipped. Both ways add the same terms in the same order.
    """
    if _is_dense(semiring, view(vector, 0, len(table))):
        _sum_by_columns(semiring, vector, table, result)
        return
    fill(view(result, 0, table.shape[1]), semiring.zero)
    for i in range(len(table)):
        if vector[i] > semiring.zero:
            add_multiple(semiring, vector[i], table[i], result)


@helper
def _is_dense(semiring: Semiring, vector: Array) -> bool:
    """Whether over a third of the states seem possible. Usually all are, and the two ends save counting."""
    if min(vector[0], vector[len(vector) - 1]) > semiring.zero:
        return True
    count = 0
    for at in range(0, len(vector), LANES):
        count += lane_count(load(vector, at) > semiring.zero)
    return 3 * count > len(vector)


@helper
def add_multiple(semiring: Semiring, weight: float, values: Array, total: Array) -> None:
    for at in range(0, len(values), LANES):
        store(total, at, semiring.plus(load(total, at), semiring.times(weight, load(values, at))))


@helper
def _sum_by_columns(semiring: Semiring, vector: Array, table: Array, result: Array) -> None:
    """Four lanes' worth of columns at a time, so that their sums stay in registers."""
    rows, width = table.shape
    for at in range(0, width, 4 * LANES):
        count = min((width - at) // LANES, 4)
        a = b = c = d = splat(semiring.zero)
        for i in range(rows):
            weight, entries = splat(vector[i]), view(table, i * width + at, width - at)
            a = semiring.accumulate(a, semiring.times(weight, load(entries, 0)))
            if count > 1:
                b = semiring.accumulate(b, semiring.times(weight, load(entries, LANES)))
            if count > 2:
                c = semiring.accumulate(c, semiring.times(weight, load(entries, 2 * LANES)))
            if count > 3:
                d = semiring.accumulate(d, semiring.times(weight, load(entries, 3 * LANES)))
        store(result, at, a)
        if count > 1:
            store(result, at + LANES, b)
        if count > 2:
            store(result, at + 2 * LANES, c)
        if count > 3:
            store(result, at + 3 * LANES, d)


@helper
def add_joint(semiring: Semiring, left: Array, table: Array, right: Array, counts: Array) -> None:
    """counts[i, j] += left[i] table[i, j] right[j], as a plain probability."""
    rows, width = table.shape
    for i in range(rows):
        weight = left[i]
        if weight > semiring.zero:
            entries, totals = table[i], view(counts, i * width, width)
            for at in range(0, width, LANES):
                joint = semiring.times(semiring.times(weight, load(entries, at)), load(right, at))
                store(totals, at, load(totals, at) + semiring.to_probability(joint))
