"""Users' own features, read as CRFsuite reads them: a string is a feature of value 1, and a number is a value."""

import reprlib
from collections.abc import Mapping
from contextlib import suppress
from itertools import chain, compress, repeat
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from seqbp._jit.rows import Ragged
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


def custom_features(batch: Batch) -> tuple[Ragged, Array]:
    """The keys and values of each token's features."""
    tokens = _tokens(batch)
    if set(map(type, tokens)) == {dict}:  # usually flat and plain, which needs no Python step for each feature
        names, values = list(chain.from_iterable(tokens)), list(chain.from_iterable(map(dict.values, tokens)))
        if set(map(type, names)) <= {str} and set(map(type, values)) <= _PLAIN:
            with suppress(OverflowError):
                return keys_and_values(Listed(names, values, bounds_of(list(map(len, tokens)))))
    return keys_and_values(list_features(batch))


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
