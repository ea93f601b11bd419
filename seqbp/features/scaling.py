"""Standardising users' numeric features, so that neither their origin nor their unit matters."""

from dataclasses import dataclass, field

import numpy as np

from seqbp._jit.rows import Ragged
from seqbp._support.arrays import Array, bounds_of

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
