"""Learning the head that turns an encoder's vectors into scores. The CRF gives the gradient by those scores."""

from collections.abc import Callable
from typing import Any

import numpy as np

from seqbp._support.arrays import Array
from seqbp._support.extras import needs_extra
from seqbp.models.encoders.scorer import Head
from seqbp.models.encoders.source import EXTRA

with needs_extra(EXTRA):
    import torch

UNITS = 256
RATE, WEIGHT_DECAY, DROPOUT = 2e-3, 0.05, 0.35
RESUMED_RATE = 0.1  # of the usual one
_LEAST_SPREAD = 0.01


class Dropout:
    """With a generator of its own, as PyTorch's global one belongs to the user."""

    def __init__(self, device: Any) -> None:
        self.generator = torch.Generator(device)

    def __call__(self, values: Any, chance: float) -> Any:
        draws = torch.rand(values.shape, generator=self.generator, device=values.device)
        return values * (draws >= chance) / (1 - chance)


class Adam:
    """AdamW (Loshchilov and Hutter 2019) at a share of its rate that each step is told."""

    def __init__(self, weights: list[Any], rate: float, weight_decay: float) -> None:
        self._rate, self._adam = rate, torch.optim.AdamW(weights, rate, weight_decay=weight_decay, fused=True)

    def step(self, share: float) -> None:
        self._adam.param_groups[0]["lr"] = self._rate * share
        self._adam.step()
        self._adam.zero_grad()


class HeadLearner:
    """`read` gives some tokens' vectors. They are standardised as a `sample` is, which ends up in the weights."""

    def __init__(self, read: Callable[[Array], Any], sample: Array, width: int, rng: np.random.Generator) -> None:
        self._read, self._width, self._rng, self._dropout = read, width, rng, Dropout("cpu")
        sample = sample.astype(np.float32)
        self._centre, self._spread = sample.mean(axis=0), sample.std(axis=0).clip(_LEAST_SPREAD)
        self.restart()

    def restart(self) -> None:
        hidden = self._rng.normal(0, len(self._centre) ** -0.5, (len(self._centre), UNITS))
        self._start(Head(hidden, np.zeros(UNITS), np.zeros((UNITS, self._width)), np.zeros(self._width)), RATE)

    def resume(self, old: Head, places: Array) -> None:
        """Go on from a head whose scores belong in these `places`. Another starts as a typical one."""
        outputs = np.vstack([old.output, old.output_bias])
        wider = np.repeat(np.median(outputs, axis=1, keepdims=True), self._width, axis=1)
        wider[:, places] = outputs
        hidden, bias = old.hidden * self._spread[:, None], old.hidden_bias + self._centre @ old.hidden
        self._start(Head(hidden, bias, wider[:-1], wider[-1]), RATE * RESUMED_RATE)

    def _start(self, head: Head, rate: float) -> None:
        self.weights = Head(*(torch.from_numpy(each.astype(np.float32)).requires_grad_() for each in head))
        self._adam = Adam(list(self.weights), rate, WEIGHT_DECAY)

    def scores(self, tokens: Array, seed: int | None) -> Array:
        with torch.set_grad_enabled(seed is not None):
            centre, spread = torch.from_numpy(self._centre), torch.from_numpy(self._spread)
            vectors = (torch.as_tensor(self._read(tokens)).float() - centre) / spread
            if seed is None:
                return self.weights.scores(vectors).double().numpy()
            self._dropout.generator.manual_seed(seed)
            self._scores = self.weights.scores(vectors, lambda values: self._dropout(values, DROPOUT))
        return self._scores.detach().double().numpy()

    def step(self, errors: Array, decay: float) -> None:
        self._scores.backward(torch.from_numpy(errors).float())
        self._adam.step(decay)

    def finished(self) -> Head:
        head = Head(*(each.detach().numpy().copy() for each in self.weights))
        hidden = head.hidden / self._spread[:, None]
        return head._replace(hidden=hidden, hidden_bias=head.hidden_bias - self._centre @ hidden)
