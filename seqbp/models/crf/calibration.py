"""Calibration: one temperature that divides every score, so the model stays one exact distribution."""

import math
from dataclasses import replace
from typing import cast

import numpy as np

from seqbp._support.arrays import Array
from seqbp.engine.edges.dense import Tables
from seqbp.engine.potentials import Potentials

PRIOR_STRENGTH = 30.0  # nats for each squared unit of ln T; it keeps T near 1 when the evidence is thin
_RANGE = math.log(0.5), math.log(3.0)


def fit_temperature(posterior: Potentials, allowed: Array) -> float:
    """The temperature under which the marginals give held-out labels, an (N, K) mask, the least log-loss."""
    from scipy.optimize import minimize_scalar

    tables = cast(Tables, posterior.transitions)

    def loss(log_temperature: float) -> float:
        factor = math.exp(-log_temperature)
        cooled = Tables(tables.tables * factor, tables.start * factor, tables.end * factor)
        marginals = replace(posterior, scores=posterior.scores * factor, transitions=cooled).marginals()
        right = np.einsum("nk,nk->n", marginals, allowed)
        return PRIOR_STRENGTH * log_temperature**2 - np.log(right[right > 0]).sum()

    return math.exp(minimize_scalar(loss, bounds=_RANGE, options={"xatol": 0.005}).x)
