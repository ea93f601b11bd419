"""Running a pass in rescaled probabilities, and again in log space where that was unsafe."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from seqbp._jit.rows import Ragged
from seqbp._support.arrays import Array
from seqbp.engine.forest import Forest
from seqbp.engine.semirings import LOG_SUM_PRODUCT, SUM_PRODUCT, Semiring

NO_MARGINALS = np.empty((0, 0))
NO_COUNTS = Ragged(np.empty(0), np.empty(0, np.int64))
NO_UNIFORMS = np.empty((1, 0))


def unsolved(forest: Forest) -> Array:
    """A `log_z` for a pass to fill."""
    log_z = np.empty(len(forest.bounds) - 1)
    log_z.fill(np.nan)
    return log_z


def lowest(log_z: Array) -> float:
    """NaN if any tree is unsolved, and otherwise -inf if any is impossible. `argmin` costs less to call than `min`."""
    return log_z[log_z.argmin()] if len(log_z) else 0.0


def sum_product(run: Callable[..., None], edges: Callable[[Semiring], Any], forest: Forest, *outputs: Any) -> Array:
    """Run a pass and return each tree's ln Z. `edges` gives None for a semiring that cannot hold them."""
    log_z = unsolved(forest)
    for semiring in SUM_PRODUCT, LOG_SUM_PRODUCT:
        compiled = edges(semiring)
        if compiled is not None:
            run(semiring, compiled, forest, log_z, *outputs)
            if not math.isnan(lowest(log_z)):
                break
    return log_z
