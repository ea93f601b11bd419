"""Scores from knowledge that a user brings, such as gazetteers or word vectors. Each gives a word a row of numbers.

score(token, tag) = the sum over the offsets -1, 0 and +1 of row(token + offset) . weights[:, offset, tag]
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from seqbp._jit.policy import plain_entry
from seqbp._jit.rows import pad
from seqbp._support.archive import MAX_WEIGHT, Parts
from seqbp._support.arrays import Array
from seqbp.features.batch import Batch
from seqbp.features.feature_names import SUBJECTS
from seqbp.features.gazetteers import Gazetteers
from seqbp.features.optimiser import DenseAdaGrad
from seqbp.features.scoring import add_rows
from seqbp.features.structure import Layout, Structure
from seqbp.features.templates import NEIGHBOURS, REACH
from seqbp.features.vectors import Vectors
from seqbp.models.model import TrainingData

Resource = Gazetteers | Vectors
OFFSETS = (-1, 0, 1)
SETTLED = 100.0  # the squared gradient behind a trained weight, which slows it when training goes on


def _windows(resource: Resource, batch: Batch) -> tuple[Array, Array]:
    """The rows, and that of each (token, offset). It is -1 where a word has none, and beyond the sentence."""
    rows, numbers = resource.rows(batch)
    around = np.full((len(numbers) + 2, len(OFFSETS)), -1)
    around[2:, 0], around[1:-1, 1], around[:-2, 2] = numbers, numbers, numbers
    around[batch.bounds + 1, 0] = around[batch.bounds, 2] = -1
    return rows, around[1:-1]


@dataclass(frozen=True, eq=False)
class WindowScorer:
    resource: Resource
    weights: Array  # (place in a row, offset, tag)

    @property
    def name(self) -> str:
        return self.resource.name

    @cached_property
    def _padded(self) -> Array:
        return pad(self.weights.reshape(len(self.weights), -1), 0, np.float32)

    def scores(self, batch: Batch, layout: Layout) -> Array:
        (rows, around), width = _windows(self.resource, batch), self.weights.shape[2]
        products = np.zeros((len(rows) + 1, self._padded.shape[1]), np.float32)
        _multiply(rows, self._padded, np.arange(len(self.weights)), products)
        before, own, after = (products[around[:, at], at * width : (at + 1) * width] for at in range(len(OFFSETS)))
        return (before + own + after).astype(float)

    def reasons(self, batch: Batch, position: int) -> Iterator[tuple[str, Array]]:
        rows, around = _windows(self.resource, batch)
        stops = np.cumsum(list(self.resource.groups.values())).tolist()
        for at, offset in enumerate(OFFSETS):
            for name, start, stop in zip(self.resource.groups, [0, *stops], stops) if around[position, at] >= 0 else ():
                scores = rows[around[position, at], start:stop] @ self.weights[start:stop, at].astype(float)
                yield f"{SUBJECTS[NEIGHBOURS[REACH + offset]]} {name}", scores

    def scaled(self, factor: float) -> Self:
        return replace(self, weights=(self.weights * factor).astype(np.float32))

    def saved(self) -> dict[str, Any]:
        return self.resource.saved() | {f"{self.name}_weights": self.weights}

    @staticmethod
    def load(
        kind: type[Resource], parts: Parts, tags: Sequence[str], width: int, structure: Structure
    ) -> "WindowScorer":
        resource = kind.load(parts)
        shape = sum(resource.groups.values()), len(OFFSETS), width
        return WindowScorer(resource, parts.array(f"{kind.name}_weights", np.float32, shape, -MAX_WEIGHT, MAX_WEIGHT))


@plain_entry
def _multiply(rows: Array, weights: Array, places: Array, products: Array) -> None:
    """products += rows @ weights. Unlike with BLAS, a row's rounding does not depend on the others."""
    for row in range(len(rows)):
        add_rows(weights, places, rows[row], products[row])


class WindowLearner:
    """In training, a word loses its row with the resource's `dropout` chance, as if it were not listed."""

    def __init__(self, resource: Resource, data: TrainingData, width: int) -> None:
        self._resource = resource
        self._optimiser = DenseAdaGrad((len(OFFSETS), sum(resource.groups.values()), width), resource.rate)
        self.turn_to(data)

    def turn_to(self, data: TrainingData) -> None:
        rows, self._around = _windows(self._resource, data.batch)
        self._rows = np.pad(rows, ((0, 1), (0, 0)))

    def resume(self, old: WindowScorer, temperature: float, places: Array) -> None:
        self._optimiser.resume((..., places), old.weights.transpose(1, 0, 2) * temperature, SETTLED)

    def restart(self) -> None:
        self._optimiser.restart()

    def scores(self, tokens: Array, seed: int | None) -> Array:
        around, weights = self._around[tokens], self._optimiser.weights
        if seed is not None:
            around[np.random.default_rng(seed).random(len(tokens)) < self._resource.dropout] = -1
        self._inputs = self._rows[around].reshape(len(tokens), -1)
        return (self._inputs @ weights.reshape(-1, weights.shape[2]).astype(np.float32)).astype(float)

    def step(self, errors: Array, decay: float) -> None:
        gradient = self._inputs.T @ errors.astype(np.float32)
        self._optimiser.step(gradient.reshape(self._optimiser.weights.shape), decay)

    def finished(self) -> WindowScorer:
        return WindowScorer(
            self._resource, np.ascontiguousarray(self._optimiser.weights.transpose(1, 0, 2), np.float32)
        )


def window_learners(
    resources: Sequence[Resource], data: TrainingData, width: int, old: Any, temperature: float, places: Array
) -> list[WindowLearner]:
    """They go on from those of any `old` CRF, whose scores times `temperature` belong in these `places`."""
    learners = [WindowLearner(resource, data, width) for resource in resources]
    for learner, scorer in zip(learners, windows_of(old)):
        learner.resume(scorer, temperature, places)
    return learners


def windows_of(model: Any) -> list[WindowScorer]:
    return [each for each in getattr(model, "scorers", ()) if isinstance(each, WindowScorer)]
