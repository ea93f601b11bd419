"""Stochastic gradient descent on feature weights: AdaGrad (Duchi et al. 2011) with feature and word dropout."""

from typing import Any, NamedTuple

import numpy as np

from seqbp._jit.hashing import mix, scramble
from seqbp._jit.policy import helper, plain_entry
from seqbp._jit.rows import Ragged, padded_width
from seqbp._jit.simd import LANES, convert, load, load_part, prefetch, square_root, store, view
from seqbp._support.arrays import Array, paged_full
from seqbp.features.scoring import add_rows, clear, write_scores

_LINE = 16  # float32s in a cache line
ALL_ONES = np.empty(0, np.float32)
NONE_REMEMBERED = np.empty(0, np.int64)


class Examples(NamedTuple):
    """Each token's features."""

    features: Ragged
    values: Array  # beside features.values; empty if every value is 1
    remembered: Array  # token -> how many of its first features recall its word from training; or empty


class AdaGradSettings(NamedTuple):
    rate: float
    dropout: float
    word_dropout: float  # the chance that a token is shown as if its word were new
    initial_accumulator: float  # the squared gradient that every weight starts with
    ignore: float  # a token whose errors are all below this is passed over


class Optimiser:
    """Alternate `scores` and `step`. It knows features and tags, and nothing of chains."""

    def __init__(self, examples: Examples, features: int, tags: int, settings: AdaGradSettings) -> None:
        self.tags, self.settings = tags, settings
        self.rows = paged_full((features, padded_width(tags)), 0, np.float32)
        self._squares = paged_full(self.rows.shape, settings.initial_accumulator, np.float32)
        self._spare = paged_full(self.rows.shape[1:], 0, np.float32)
        self.turn_to(examples)

    def turn_to(self, examples: Examples) -> None:
        """Go on with other tokens."""
        self.examples, self._kept, self._sizes = examples, examples, np.diff(examples.features.starts)

    def restart(self) -> None:
        self.rows.fill(0)
        self._squares.fill(self.settings.initial_accumulator)

    def resume(self, tags: Array, rows: Array, squares: Array) -> None:
        """Start the first features from `rows`, which cover some tags. Another tag starts as a typical one."""
        self.rows[: len(rows), : self.tags] = np.median(rows, axis=1, keepdims=True)
        self.rows[: len(rows), tags] = rows
        self._squares[: len(rows)] += squares[:, None]

    def scores(self, tokens: Array, seed: int | None = None) -> Array:
        """The tokens' scores: under a dropout drawn from `seed`, or without one their expectation."""
        room = int(self._sizes[tokens].sum()) + 1
        features = Ragged(np.empty(room, np.int32), np.empty(len(tokens) + 1, np.int64))
        values = np.empty(room, np.float32) if len(self.examples.values) else ALL_ONES
        self._kept = Examples(features, values, NONE_REMEMBERED)
        chances = (0.0, 0.0) if seed is None else (self.settings.dropout, self.settings.word_dropout)
        drop_features(self.examples, tokens, *chances, seed or 0, self._kept)
        scores = np.empty((len(tokens), self.tags))
        score_examples(self._kept, self.rows, self._spare, scores)
        return scores * self.presence if seed is None else scores

    def step(self, errors: Array, decay: float) -> None:
        """Follow the gradient of the last `scores`: errors[token, tag] = predicted - observed."""
        rate = self.settings.rate * decay
        adagrad_step(self._kept, errors, self.settings.ignore, rate, self.rows, self._squares, self._spare)

    @property
    def presence(self) -> float:
        """What the weights are multiplied by once every feature is present."""
        return 1 - self.settings.dropout


class DenseAdaGrad:
    """The same for a small array, all of which moves at every step."""

    def __init__(self, shape: tuple[int, ...], rate: float, initial_accumulator: float = 0.01) -> None:
        self._shape, self._rate, self._initial = shape, rate, initial_accumulator
        self.restart()

    def restart(self) -> None:
        self.weights, self._squares = np.zeros(self._shape), np.full(self._shape, self._initial)

    def resume(self, cells: Any, weights: Array, squares: float) -> None:
        self.weights[cells] = weights
        self._squares[: len(weights)] += squares

    def step(self, gradient: Array, decay: float) -> None:
        self._squares += gradient**2
        self.weights -= self._rate * decay * gradient / np.sqrt(self._squares)


@helper
def _value(examples: Examples, at: int) -> Any:
    return examples.values[at] if len(examples.values) else np.float32(1.0)


@helper
def _fetch(rows: Array, number: int) -> None:
    for at in range(0, min(rows.shape[1], 4 * _LINE), _LINE):
        prefetch(rows[number], at)


@helper
def _below(chance: float, state: int) -> tuple[bool, int]:
    """Whether a random number is below `chance`, and the next state of its generator."""
    return (state >> 48) & 0xFFFF < int(chance * 2**16), scramble(state) ^ 0x14057B7EF767814F


@plain_entry
def drop_features(
    examples: Examples, tokens: Array, dropout: float, word_dropout: float, seed: int, kept: Examples
) -> None:
    """Copy the features of some tokens into `kept`, leaving each out with probability `dropout`.

    With probability `word_dropout`, a token also loses all that is `remembered` of its word.
    """
    features, count, state = examples.features, 0, mix(seed, 0)
    for index in range(len(tokens)):
        coming = features.starts[tokens[min(index + 4, len(tokens) - 1)]]
        for line in range(4):
            prefetch(features.values, coming + line * _LINE)
        kept.features.starts[index] = count
        start, stop = features.starts[tokens[index]], features.starts[tokens[index] + 1]
        forgotten, state = _below(word_dropout, state)
        start += examples.remembered[tokens[index]] if forgotten else 0
        numbers, taken = view(features.values, start, stop - start), 0
        target = view(kept.features.values, count, stop - start)
        for at in range(len(numbers)):
            view(target, taken, 1)[0] = numbers[at]
            if len(examples.values):
                kept.values[count + taken] = examples.values[start + at]
            dropped, state = _below(dropout, state)
            taken += not dropped
        count += taken
    kept.features.starts[len(tokens)] = count


@plain_entry
def score_examples(examples: Examples, weights: Array, total: Array, scores: Array) -> None:
    """scores[token] <- the sum over its features of value * row. `total` is a spare row."""
    numbers, starts = examples.features
    for token in range(len(scores)):
        start, stop = starts[token], starts[token + 1]
        for at in range(stop, starts[min(token + 2, len(scores))]):
            _fetch(weights, numbers[at])
        values = view(examples.values, start, stop - start if len(examples.values) else 0)
        clear(total)
        add_rows(weights, view(numbers, start, stop - start), values, total)
        write_scores(total, scores[token])


@plain_entry
def adagrad_step(
    examples: Examples, errors: Array, ignore: float, rate: float, weights: Array, squares: Array, error: Array
) -> None:
    """For each feature of each token, with gradient g = value * errors[token]:

    squares += g^2;  weights -= rate * g / sqrt(squares)

    A token whose errors are all below `ignore` is passed over: most are, once the model is any good.
    """
    numbers, starts = examples.features
    for token in range(len(errors)):
        worst = 0.0
        for tag in range(errors.shape[1]):
            worst = max(worst, abs(errors[token, tag]))
        if worst < ignore:
            continue
        for lane in range(0, len(error), LANES):
            store(error, lane, convert(load_part(errors[token], lane, 0.0), error))
        for at in range(starts[token], starts[token + 1]):
            _fetch(squares, numbers[at])
        for at in range(starts[token], starts[token + 1]):
            _update(weights[numbers[at]], squares[numbers[at]], error, _value(examples, at), rate)


@helper
def _update(row: Array, squares: Array, error: Array, value: float, rate: float) -> None:
    for lane in range(0, len(error), LANES):
        gradient = load(error, lane) * value
        summed = load(squares, lane) + gradient * gradient
        store(squares, lane, summed)
        store(row, lane, load(row, lane) - gradient * rate / square_root(summed))


@plain_entry
def sum_by_target(rows: Array, targets: Array, totals: Array) -> None:
    """totals[targets[i]] += rows[i], for each i."""
    for index in range(len(rows)):
        source, total = rows[index], totals[targets[index]]
        for tag in range(len(source)):
            total[tag] += source[tag]
