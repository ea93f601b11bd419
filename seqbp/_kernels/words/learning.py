"""The two halves of a gradient step on the feature weights: scoring with dropout, and AdaGrad."""

from typing import Any, NamedTuple

import numpy as np

from seqbp._kernels.hashing import mix
from seqbp._kernels.jit import helper, plain_entry
from seqbp._kernels.lanes import LANES, convert, load, load_part, prefetch, square_root, store, store_part
from seqbp._kernels.rows import Array, Ragged
from seqbp._kernels.words.features import add_row, clear

_LINE = 16  # float32s in a cache line
_AHEAD = 12  # rows


class Examples(NamedTuple):
    """Each token's features."""

    features: Ragged
    values: Array  # beside features.values; empty if every value is 1
    remembered: Array  # token -> how many of its first features recall its word from training; or empty


@helper
def _value(examples: Examples, at: int) -> Any:
    return examples.values[at] if len(examples.values) else np.float32(1.0)


@helper
def _fetch(rows: Array, number: int) -> None:
    for at in range(0, min(rows.shape[1], 4 * _LINE), _LINE):
        prefetch(rows[number], at)


@helper
def _chance(seed: int, at: int) -> float:
    return ((mix(mix(seed, at), 0) >> 40) & 0xFFFF) / 2**16


@plain_entry
def drop_features(
    examples: Examples, tokens: Array, dropout: float, forgetting: float, seed: int, kept: Examples
) -> None:
    """Copy the features of some tokens into `kept`, leaving each out with probability `dropout`.

    With probability `forgetting`, a token also loses all that is `remembered` of its word.
    """
    features, count = examples.features, 0
    for index in range(len(tokens)):
        kept.features.starts[index] = count
        start, stop = features.starts[tokens[index]], features.starts[tokens[index] + 1]
        if len(examples.remembered) and _chance(~seed, index) < forgetting:
            start += examples.remembered[tokens[index]]
        for at in range(start, stop):
            kept.features.values[count] = features.values[at]
            if len(examples.values):
                kept.values[count] = examples.values[at]
            count += _chance(seed, at) >= dropout
    kept.features.starts[len(tokens)] = count


@plain_entry
def score_examples(examples: Examples, weights: Array, total: Array, scores: Array) -> None:
    """scores[token] <- the sum over its features of value * row. `total` is a spare row."""
    numbers, starts = examples.features
    for token in range(len(scores)):
        clear(total)
        for at in range(starts[token], starts[token + 1]):
            _fetch(weights, numbers[min(at + _AHEAD, starts[len(scores)] - 1)])
            add_row(total, weights[numbers[at]], _value(examples, at))
        for at in range(0, scores.shape[1], LANES):
            store_part(scores[token], at, convert(load(total, at), scores))


@plain_entry
def adagrad_step(
    examples: Examples,
    errors: Array,
    ignore: float,
    rate: float,
    weights: Array,
    squares: Array,
    error: Array,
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
def add_rows(rows: Array, targets: Array, totals: Array) -> None:
    """totals[targets[i]] += rows[i], for each i."""
    for index in range(len(rows)):
        source, total = rows[index], totals[targets[index]]
        for tag in range(len(source)):
            total[tag] += source[tag]
