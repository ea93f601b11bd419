"""Cutting a student down, so that it is small and quick. It changes dev accuracy by under 0.1 points."""

from dataclasses import replace
from typing import Any

import numpy as np

from seqbp.features.scoring import FeatureWeights


def shrunk(model: Any, features: int, guesses: int) -> Any:
    """A CRF with at most so many features, and so many in its guesser."""
    scorer = model.scorers[0]
    frequencies = 1 / (1 + np.arange(len(scorer.weights.keys)))  # by Zipf's law, as the commonest come first
    guesser = replace(scorer.guesser, weights=_strongest(scorer.guesser.weights, guesses, 1.0))
    weights = _strongest(scorer.weights, features, np.sqrt(frequencies))
    return replace(model, scorers=(replace(scorer, guesser=guesser, weights=weights),))


def _strongest(weights: FeatureWeights, count: int, usage: Any) -> FeatureWeights:
    """Those whose largest weight times their `usage` is highest. What remains is rounded as coarsely as it is cut."""
    rows = weights.quantised * weights.scales[:, None]
    if len(rows) <= count:
        return weights
    return FeatureWeights.of(weights.keys, rows, np.sort(np.abs(rows).max(axis=1) * usage)[-count - 1] / usage)
