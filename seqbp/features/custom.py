"""Custom features, read as CRFsuite reads them: a string is a feature of value 1, and a number is a value.

Numbers are standardised, so that neither their origin nor their unit matters.
"""

import reprlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, compress, repeat
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from seqbp._jit.hashing import representatives
from seqbp._jit.rows import Ragged
from seqbp._support.archive import Parts, require
from seqbp._support.arrays import Array, bounds_of
from seqbp.errors import SeqbpError
from seqbp.features.batch import Batch
from seqbp.features.spelling import encode, pair_keys

MAX_VALUE = 1e15
NO_FEATURES = Ragged(np.empty(0, np.int64), np.empty(0, np.int64)), np.empty(0, np.float32)
_PLAIN = {str, bool, int, float, np.float64, np.float32}


class Listed(NamedTuple):
    """A batch's features, end to end. Token t has those from starts[t] to starts[t + 1]."""

    names: list[Any]
    values: list[Any]
    starts: Array

    def name(self, at: int) -> str:
        """As CRFsuite names it."""
        return f"{self.names[at]}:{self.values[at]}" if isinstance(self.values[at], str) else self.names[at]


def custom_features(batch: Batch) -> tuple[Ragged, Array]:
    """The keys and values of each token's features."""
    return _listed_and_keyed(batch)[1]


def custom_names(batch: Batch) -> dict[int, str]:
    """The name of each distinct feature, by its key."""
    listed, (features, _) = _listed_and_keyed(batch)
    places = representatives(features.values)[0]
    return {key: listed.name(at) for key, at in zip(features.values[places].tolist(), places.tolist())}


def _listed_and_keyed(batch: Batch) -> tuple[Listed, tuple[Ragged, Array]]:
    tokens = _tokens(batch)
    if set(map(type, tokens)) == {dict}:  # usually flat and plain, which needs no Python step for each feature
        names, values = list(chain.from_iterable(tokens)), list(chain.from_iterable(map(dict.values, tokens)))
        if set(map(type, names)) <= {str} and set(map(type, values)) <= _PLAIN:
            with suppress(OverflowError):
                return (listed := Listed(names, values, bounds_of(list(map(len, tokens))))), keys_and_values(listed)
    return (listed := list_features(batch)), keys_and_values(listed)


def keys_and_values(features: Listed) -> tuple[Ragged, Array]:
    """Raises OverflowError for a number out of range, which `list_features` can name."""
    names, given, starts = features
    has_text = np.frombuffer(bytes(map(isinstance, given, repeat(str))), bool)
    texts, numbers = (list(compress(given, mask.tobytes())) for mask in (has_text, ~has_text))
    keys, values = np.empty(len(names), np.int64), np.ones(len(names))
    values[~has_text] = np.fromiter(numbers, np.float64, len(numbers))
    if not np.abs(values).max(initial=0.0) <= MAX_VALUE:
        raise OverflowError
    pair_keys(encode(names), encode(texts), has_text, keys)
    return Ragged(keys, starts), values


def _tokens(batch: Batch) -> list[Any]:
    for index, sentence in enumerate(batch.sentences):
        if sentence.features is None and len(sentence):
            raise SeqbpError(
                f"{batch.describe(index)} has no features, and this tagger is trained with them; "
                "give it Sentence(words, features=[...])"
            )
    return list(chain.from_iterable(sentence.features or () for sentence in batch.sentences))


def list_features(batch: Batch) -> Listed:
    """Nested features made flat, and every value checked."""
    names: list[str] = []
    values: list[Any] = []
    starts = [0]
    for token, features in enumerate(_tokens(batch)):
        try:
            _add_features(features, "", names, values)
        except SeqbpError as error:
            raise SeqbpError(f"{batch.describe_token(token)}: {error}") from None
        starts.append(len(names))
    return Listed(names, values, np.array(starts))


def _add_features(features: Any, prefix: str, names: list[str], values: list[Any]) -> None:
    if type(features) is not dict and not isinstance(features, Mapping):
        listed = _names(features)
        names += [prefix + name for name in listed] if prefix else listed
        values += [1.0] * len(listed)
        return
    for name, value in features.items():
        if isinstance(value, str):
            names.append(f"{prefix}{name}")
            values.append(f"{value}")
        elif isinstance(value, (int, float, np.bool_, Real)):
            if not abs(value if type(value) is int else float(value)) <= MAX_VALUE:
                raise SeqbpError(f"the feature {name!r} is {value!s:.20}, not a number within ±{MAX_VALUE:g}")
            names.append(f"{prefix}{name}")
            values.append(float(value))
        elif value is not None:
            _add_features(value, f"{prefix}{name}:", names, values)


def _names(features: Any) -> list[str]:
    if not isinstance(features, (str, bytes)):
        try:
            # A set is sorted, as its order changes between runs.
            names = sorted(features) if isinstance(features, (set, frozenset)) else list(features)
            "".join(names)  # the quickest check that all are strings
            return names
        except TypeError:
            pass
    raise SeqbpError(f"features are a dict or a list of strings, not {reprlib.repr(features)}")


_REACH = 4  # a unit is at most this many median deviations, however far the outliers lie
_MANY_ZEROS = 0.25  # with this share, 0 stands for "no value"
_GIVEN, _ZERO = 0x1D8E4E27C47D124F, 0x2127599BF4325C37  # turn a feature's key into those of its indicators


@dataclass(frozen=True, eq=False)
class Scaling:
    """The value x of the feature keys[f] is read as z = (x - centres[f]) / units[f], and past ±1 as ±(1 + ln |z|).

    Centring needs an intercept, so each brings an indicator feature: "is given", or "is zero" if zero stands apart.
    Flags, whose values are 0 and 1, are not among `keys`, which are sorted.
    """

    keys: Array = field(default_factory=lambda: np.empty(0, np.int64))
    centres: Array = field(default_factory=lambda: np.empty(0))
    units: Array = field(default_factory=lambda: np.empty(0))
    zero_apart: Array = field(default_factory=lambda: np.empty(0, bool))

    def saved(self) -> dict[str, Array]:
        return {f"numeric_{name}": value for name, value in vars(self).items()}

    @staticmethod
    def load(parts: Parts) -> "Scaling":
        keys = parts.array("numeric_keys", np.int64, (None,))
        require(bool(np.all(keys[1:] > keys[:-1])), "its numeric features are not sorted")
        centres = parts.array("numeric_centres", np.float64, keys.shape, -MAX_VALUE, MAX_VALUE)
        units = parts.array("numeric_units", np.float64, keys.shape, np.nextafter(0, 1), 2 * MAX_VALUE)
        return Scaling(keys, centres, units, parts.array("numeric_zero_apart", bool, keys.shape))

    def extended(self, keys: Array, values: Array, learnt: Array) -> "Scaling":
        """With the new numeric features among these. One that is already `learnt` unscaled keeps its origin."""
        new = np.setdiff1d(keys[(values != 0) & (values != 1)], self.keys)
        if not len(new):
            return self
        chosen = np.isin(keys, new)
        groups, values = np.searchsorted(new, keys[chosen]), values[chosen]
        zero_apart = np.bincount(groups, values == 0) > _MANY_ZEROS * np.bincount(groups)
        counted = (values != 0) | ~zero_apart[groups]
        groups, values = groups[counted], values[counted]
        centres = np.where(np.isin(new, learnt), 0.0, _medians(groups, values, len(new)))
        deviations, largest = np.abs(values - centres[groups]), np.zeros(len(new))
        np.maximum.at(largest, groups, deviations)
        units = np.minimum(largest, _REACH * _medians(groups[deviations > 0], deviations[deviations > 0], len(new)))
        units = np.where(units > 0, units, np.abs(centres))
        pairs = zip((self.keys, self.centres, self.units, self.zero_apart), (new, centres, units, zero_apart))
        fields = list(map(np.concatenate, pairs))
        return Scaling(*(each[np.argsort(fields[0])] for each in fields))

    def find(self, keys: Array) -> tuple[Array, Array]:
        """Where the numeric features are among `keys`, and which ones they are."""
        places = np.flatnonzero(np.isin(keys, self.keys))
        return places, np.searchsorted(self.keys, keys[places])

    def apply(self, features: Ragged, values: Array) -> tuple[Ragged, Array]:
        """The features with their values standardised, and an indicator after each numeric one."""
        if not len(self.keys):
            return features, values.astype(np.float32)
        places, which = self.find(features.values)
        is_zero, units = self.zero_apart[which] & (values[places] == 0), self.units[which]
        offsets = np.where(is_zero, 0.0, values[places] - self.centres[which])
        scaled, sizes = values.astype(np.float32), np.abs(offsets)
        beyond = np.log(np.maximum(sizes, units)) - np.log(units)
        scaled[places] = np.sign(offsets) * (np.minimum(sizes, units) / units + beyond)
        keys = np.insert(features.values, places + 1, self.keys[which] ^ np.where(is_zero, _ZERO, _GIVEN))
        starts = features.starts + np.searchsorted(places, features.starts)
        return Ragged(keys, starts), np.insert(scaled, places + 1, 1.0)


def _medians(groups: Array, values: Array, count: int) -> Array:
    """The median of each group's values, or 0 if it has none."""
    ordered, bounds = np.append(values[np.lexsort((values, groups))], 0.0), bounds_of(np.bincount(groups, None, count))
    middle = bounds[:-1] + bounds[1:]
    return np.where(np.diff(bounds) > 0, (ordered[(middle - 1) // 2] + ordered[middle // 2]) / 2, 0.0)
