"""Flat dicts are read in bulk, and must give what the same features give one by one."""

import enum

import numpy as np
import pytest

import seqbp
from seqbp.features.batch import Batch
from seqbp.features.custom import custom_features
from seqbp.features.spelling import keys_of

Named = enum.Enum("Named", {"A": "a"}, type=str)


@pytest.mark.parametrize("mate", [{"plain": 1}, {"nested": {"x": None}}])
@pytest.mark.parametrize(
    ("features", "expected"),
    [
        ({"w": "e\u0301", "n": 2.5, "t": True, "e": ""}, {"w:é": 1, "n": 2.5, "t": 1, "e:": 1}),
        ({"a\0": "b\0", "f": np.float32(-3)}, {"a\ufffd:b\ufffd": 1, "f": -3}),
        ({Named.A: "b", 7: 1}, {"Named.A:b": 1, "7": 1}),
        ({"k": Named.A}, {"k:Named.A": 1}),
        ({}, {}),
    ],
)
def test_keys_and_values_do_not_depend_on_batch_mates(features, expected, mate):
    keyed, values = custom_features(Batch([seqbp.Sentence(["x", "y"], features=[features, mate])]))
    assert keyed.values[: keyed.starts[1]].tolist() == keys_of(list(expected)).tolist()
    assert values[: keyed.starts[1]].tolist() == list(expected.values())


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e16, 10**400])
def test_a_number_out_of_range_is_named(value):
    with pytest.raises(seqbp.SeqbpError, match=r"position 0.*'size'"):
        custom_features(Batch([seqbp.Sentence(["x"], features=[{"size": value}])]))
