"""The boundary: kernels check nothing, so every array that reaches one is made safe here."""

import operator
import reprlib
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from seqbp._support.arrays import Array, paged_empty
from seqbp.errors import SeqbpError, TooLargeError

MAX_SCORE = 1e290  # sums of scores up to this size cannot overflow
MAX_BYTES = 8 * 2**30


def as_numbers(values: Any, name: str, *axes: Sequence[Any] | None, logs: bool = False) -> Array:
    """A private, contiguous float64 copy. `axes` name the places on each axis, for values that have labels."""
    numbers = _as_array(values, name, axes)
    if logs and numbers.dtype == bool:
        raise SeqbpError(f"{name} must be natural logs, not booleans; np.where(mask, 0, -np.inf) makes them of a mask")
    copy = paged_empty(numbers.shape)
    try:
        copy[...] = numbers
    except (TypeError, ValueError, OverflowError) as error:
        raise _not_numbers(name, error) from None
    return copy


def as_mask(values: Any, name: str, *axes: Sequence[Any]) -> Array:
    """Booleans, with a place for each name on each axis."""
    mask, shape = _as_array(values, name, axes), tuple(map(len, axes))
    if mask.dtype != bool or mask.shape != shape:
        raise SeqbpError(f"{name} must be booleans of shape {shape}, not {mask.dtype} of shape {mask.shape}")
    return np.ascontiguousarray(mask)


def members(choice: Any) -> list[Any]:
    """One state or several, as a list. Of {state: weight}, those that have any."""
    if isinstance(choice, Mapping):
        return [state for state, weight in choice.items() if weight]
    return list(choice) if np.iterable(choice) and not isinstance(choice, str) else [choice]


def are_booleans(values: Sequence[Any]) -> bool:
    return len(values) > 0 and all(isinstance(value, bool | np.bool_) for value in values)


def labels_of(values: Any) -> list[list[Any]]:
    """The labels on each axis of a pandas Series or DataFrame. Other values have none."""
    return [list(axis) for axis in values.axes] if hasattr(values, "iloc") else []


def _as_array(values: Any, name: str, axes: Sequence[Sequence[Any] | None] = ()) -> Array:
    """A plain array of the same meaning, which `np.asarray` alone is not: it drops masks and labels."""
    if type(values) is not np.ndarray:
        if isinstance(values, list | tuple) and values and not np.isscalar(values[0]):
            values = [_as_array(row, name, axes[1:]) for row in values]
        elif isinstance(values, np.ndarray) and np.ma.is_masked(values):
            raise SeqbpError(f"{name} has masked entries; say what they stand for with its `filled` method")
        elif axes and len(labels := labels_of(values)) == len(axes):
            values = values.iloc[tuple(_places(own, names, name) for own, names in zip(labels, axes))]
        try:
            values = np.asarray(values)
        except (TypeError, ValueError, RuntimeError) as error:
            raise _not_numbers(name, error) from None
    if values.dtype.kind not in "biufO":
        raise _not_numbers(name, f"it holds {values.dtype.name}")
    return values


def _places(labels: list[Any], names: Sequence[Any] | None, what: str) -> list[int] | slice:
    """Where each name is among the labels. The labels 0, 1, 2, ... are pandas' default, and may name nothing."""
    places = {str(label): place for place, label in enumerate(labels)}
    if names is not None and len(names) == len(labels) == len(places) and places.keys() == set(map(str, names)):
        return [places[str(name)] for name in names]
    if names is None or labels == list(range(len(labels))):
        return slice(None)
    raise SeqbpError(f"{what} has the labels {reprlib.repr(labels)}, and needs {reprlib.repr(names)} in any order")


def _not_numbers(name: str, cause: object) -> SeqbpError:
    return SeqbpError(f"{name} must be a rectangular array of real numbers: {cause}")


def as_scores(values: Any, name: str, shape: tuple[int, ...] | None = None, axes: Sequence[Any] = ()) -> Array:
    scores = as_numbers(values, name, *axes, logs=True)
    if shape is not None and scores.shape != shape:
        raise SeqbpError(f"{name} must have shape {shape}, not {scores.shape}")
    if scores.size and not scores.item(scores.argmax()) <= MAX_SCORE:  # argmax finds NaN too, and is cheaper to call
        at = np.argwhere(~(scores <= MAX_SCORE))[0].tolist()
        raise SeqbpError(f"{name}{at} is {scores[tuple(at)]}; a score is a natural log up to {MAX_SCORE:g}, or -inf")
    return scores


def as_indices(values: Any, name: str, low: int, high: int, length: int | None = None) -> Array:
    """A private 1-D int64 copy, with every value in low..high."""
    numbers = _as_array(values, name)
    if numbers.dtype == bool:
        raise SeqbpError(f"{name} must be whole numbers, not booleans")
    if numbers.dtype.kind not in "iu":
        numbers = as_numbers(numbers, name)
        if np.any(numbers != np.floor(numbers)):
            raise SeqbpError(f"{name} must be whole numbers")
    if numbers.ndim != 1 or length not in (None, len(numbers)):
        wanted = "be a flat list" if length is None else f"have shape ({length},)"
        raise SeqbpError(f"{name} must {wanted}, not shape {numbers.shape}")
    if len(numbers) and not low <= numbers[numbers.argmin()] <= numbers[numbers.argmax()] <= high:
        at = np.flatnonzero((numbers < low) | (numbers > high))[0]
        raise SeqbpError(f"{name}[{at}] is {numbers[at]:g}, outside {low}..{high}")
    return np.array(numbers, dtype=np.int64)


def as_count(value: Any, name: str, least: int = 0, most: int | None = None) -> int:
    try:
        count = operator.index(value)
    except TypeError:
        raise SeqbpError(f"{name} must be a whole number, not {value!r}") from None
    if count < least or (most is not None and count > most):
        wanted = f"at least {least}" if most is None else f"in {least}..{most}"
        raise SeqbpError(f"{name} must be {wanted}, not {count}")
    return count


def as_fraction(value: Any, name: str) -> float:
    if not (isinstance(value, Real) and 0 < float(value) <= 1):
        raise SeqbpError(f"{name} must be a number above 0 and at most 1, not {value!r}")
    return float(value)


def random_generator(seed: Any) -> np.random.Generator:
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise SeqbpError(f"seed must be a whole number from 0, not {seed!r}") from None


def check_size(numbers: int, what: str, way_out: str) -> None:
    """Refuse to allocate more than MAX_BYTES of 8-byte numbers."""
    if 8 * numbers > MAX_BYTES:
        size, limit = 8 * numbers / 2**30, MAX_BYTES // 2**30
        raise TooLargeError(f"{what} would take {size:,.1f} GiB, and the limit is {limit} GiB; {way_out}")
