"""A factor graph as flat arrays. Variables, states and factors are numbers from 0."""

from typing import NamedTuple

from seqbp._jit.rows import Ragged
from seqbp._support.arrays import Array

FREE = -1  # in an array of each variable's observed state: not observed


class Factors(NamedTuple):
    """Tables are row-major, with their largest entry scaled to one. Factors may share a table."""

    sizes: Array  # variable -> its number of states
    state_starts: Array  # variable -> its first place in an array over all variables' states
    scopes: Ragged  # factor -> its variables; an index into `scopes.values` is an edge
    table_starts: Array  # factor -> its table's first place in `scores` and `weights`
    log_scales: Array  # factor -> the score that was taken out of its table
    floors: Array  # factor -> its table's lowest finite score
    scores: Array
    weights: Array  # exp(scores); read only where the floor shows that nothing underflowed


class Wiring(NamedTuple):
    """The edges between variables and factors. Variable v is node v, and factor f is node V + f."""

    edges_of: Ragged  # variable -> its edges
    factor_of: Array  # edge -> its factor
    strides: Array  # edge -> the step in the factor's table from one state of the variable to the next
    slots: Array  # edge -> its first place in an array of messages
    table_sizes: Array  # factor -> its number of entries
