"""The two operations between a clique's table and a table over fewer variables.

Each entry of the big table matches one entry of the small. The big table is walked in order, in
blocks. If its last axes match consecutive entries, or all match one entry, a block is such a run and
is done in SIMD vectors. Otherwise a list of offsets, the same for every block, gives the matches.
"""

from typing import NamedTuple

from seqbp._jit.policy import helper
from seqbp._jit.simd import LANES, load_part, splat, store, store_part, view
from seqbp._support.arrays import Array
from seqbp.engine.semirings import Semiring

CONSTANT, CONSECUTIVE, SCATTERED = 0, 1, 2  # what a block matches
_SHORTEST_LIST = 48  # entries in a scattered block, to spread the cost of starting one


class Projector(NamedTuple):
    sizes: Array  # variable -> its number of states
    observed: Array  # variable -> its state, or FREE. A small table is read at the observed states
    strides: Array  # space: variable -> its stride in the small table; zero between uses
    offsets: Array  # space: where each block starts in the small table, then the list within a block
    lanes: Array  # space for one SIMD vector


@helper
def multiply_in(
    semiring: Semiring, projector: Projector, clique: Array, big: Array, scope: Array, small: Array
) -> None:
    """big[clique] *= small[scope]."""
    blocks, length, kind = _plan_blocks(projector, clique, scope)
    listed = view(projector.offsets, blocks, length)
    for index in range(blocks):
        block, match = view(big, index * length, length), view(small, projector.offsets[index], length)
        if kind == SCATTERED:
            for at in range(length):
                block[at] = semiring.times(block[at], match[listed[at]])
        else:
            constant = splat(match[0])
            for at in range(0, length, LANES):
                other = constant if kind == CONSTANT else load_part(match, at, 0.0)
                store_part(block, at, semiring.times(load_part(block, at, 0.0), other))


@helper
def sum_onto(semiring: Semiring, projector: Projector, clique: Array, big: Array, scope: Array, small: Array) -> None:
    """small[scope] <- the sum of big[clique] over the variables that are not in `scope`."""
    blocks, length, kind = _plan_blocks(projector, clique, scope)
    listed = view(projector.offsets, blocks, length)
    for at in range(0, len(small), LANES):
        store_part(small, at, splat(semiring.zero))
    for index in range(blocks):
        block, match = view(big, index * length, length), view(small, projector.offsets[index], length)
        if kind == SCATTERED:
            for at in range(length):
                match[listed[at]] = semiring.plus(match[listed[at]], block[at])
        elif kind == CONSECUTIVE:
            for at in range(0, length, LANES):
                store_part(match, at, semiring.plus(load_part(match, at, 0.0), load_part(block, at, 0.0)))
        else:
            total = splat(semiring.zero)
            for at in range(0, length, LANES):
                total = semiring.plus(total, load_part(block, at, semiring.zero))
            store(projector.lanes, 0, total)
            match[0] = semiring.plus(match[0], semiring.total(view(projector.lanes, 0, LANES)))


@helper
def matching_entry(projector: Projector, variables: Array, entry: int, scope: Array) -> int:
    """The entry of the small table that one entry of the big table matches."""
    match = _set_strides(projector, scope)
    for axis in range(len(variables) - 1, -1, -1):
        size = projector.sizes[variables[axis]]
        match += entry % size * projector.strides[variables[axis]]
        entry //= size
    _clear_strides(projector, scope)
    return match


@helper
def _plan_blocks(projector: Projector, variables: Array, scope: Array) -> tuple[int, int, int]:
    """Fill `offsets`. Returns the number of blocks, their length and their kind."""
    first = _set_strides(projector, scope)
    split, length = len(variables), 1
    step = projector.strides[variables[split - 1]] if split else 0
    while split and projector.strides[variables[split - 1]] == step * length:
        split -= 1
        length *= projector.sizes[variables[split]]
    kind = step if step <= CONSECUTIVE and length >= LANES else SCATTERED
    while split and kind == SCATTERED and length < _SHORTEST_LIST:
        split -= 1
        length *= projector.sizes[variables[split]]

    blocks = _list_offsets(projector, view(variables, 0, split), first, projector.offsets)
    if kind == SCATTERED:
        inner = view(variables, split, len(variables) - split)
        _list_offsets(projector, inner, 0, view(projector.offsets, blocks, length))
    _clear_strides(projector, scope)
    return blocks, length, kind


@helper
def _set_strides(projector: Projector, scope: Array) -> int:
    """Returns the offset that the observed states add."""
    offset, stride = 0, 1
    for axis in range(len(scope) - 1, -1, -1):
        projector.strides[scope[axis]] = stride
        offset += stride * max(projector.observed[scope[axis]], 0)
        stride *= projector.sizes[scope[axis]]
    return offset


@helper
def _clear_strides(projector: Projector, scope: Array) -> None:
    for axis in range(len(scope)):
        projector.strides[scope[axis]] = 0


@helper
def _list_offsets(projector: Projector, variables: Array, first: int, offsets: Array) -> int:
    """The offset of each joint state of `variables`, in row-major order. Returns their count."""
    offsets[0], count = first, 1
    for axis in range(len(variables) - 1, -1, -1):
        stride, size = projector.strides[variables[axis]], projector.sizes[variables[axis]]
        for state in range(1, size):
            copy = view(offsets, state * count, count)
            for at in range(count):
                copy[at] = offsets[at] + state * stride
        count *= size
    return count
