"""What training saw of each word, under its key, and where such words occur in a text."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from seqbp._jit.hashing import ABSENT, KeyTable, find
from seqbp._jit.policy import plain_entry
from seqbp._support.archive import Parts
from seqbp._support.arrays import Array, ranges
from seqbp.models.segmentation.pieces import PARAGRAPH, Characters, Pieces, span_key

LONGEST = 16  # pieces of a word that can be looked up
WHOLE, CASE, OPENER, WORD = range(4)  # the columns of `levels`
NEVER_SPLIT = 4  # the level of a common WORD that was never a multiword token
_MOST = 2**31 - 1


@dataclass(frozen=True, eq=False)
class Counts:
    """A row of counts for each key."""

    keys: Array
    rows: Array

    @cached_property
    def table(self) -> Array:
        return KeyTable.of(self.keys).table

    def saved(self, name: str) -> dict[str, Array]:
        return {f"{name}_keys": self.keys, f"{name}_counts": self.rows.clip(0, _MOST).astype(np.int32)}

    @staticmethod
    def load(parts: Parts, name: str, width: int) -> "Counts":
        keys = parts.array(f"{name}_keys", np.int64, (None,))
        return Counts(keys, parts.array(f"{name}_counts", np.int32, (len(keys), width), 0, _MOST))


def levels(counts: Array) -> Array:
    """What features see of counts[..., word, :], as small numbers. 0 means that there is no evidence.

    The counts are of a word: anywhere; as a token; first in a sentence; elsewhere in one with a capital, and without;
    and as a syntactic word.
    """
    seen, token, first, capital, lower, word = np.moveaxis(counts.astype(np.float32), -1, 0)

    def share(part: Array, total: Array, evidence: Array) -> Array:
        grade = np.digitize(part / np.maximum(total, 1), [0.001, 0.25, 0.6, 0.9])
        return (1 + 2 * grade + (evidence > 2)) * (evidence > 0)

    inner, capitalised = capital + lower, first + capital
    columns = share(token, seen, seen), share(capital, inner, inner), share(first, capitalised, capitalised)
    frequency = np.where(word >= np.maximum(token, 8), NEVER_SPLIT, np.digitize(word, [1, 2, 5]))
    return np.stack([*columns, frequency], axis=-1).astype(np.uint8)


def prefix_keys(characters: Characters, pieces: Pieces, firsts: Array, sizes: Array) -> Array:
    """The keys that a table needs for `match` to find some runs of pieces."""
    return characters.keys(pieces.starts[firsts].repeat(sizes), pieces.stops[ranges(firsts, sizes)])


def match(characters: Characters, pieces: Pieces, table: Array, longest: int = LONGEST) -> Array:
    """found[piece, n] is the table's number for the n + 1 pieces from there on, or ABSENT."""
    found = np.full((len(pieces.starts), longest), ABSENT, np.int32)
    _match(characters, pieces, table, found)
    return found


@plain_entry
def _match(characters: Characters, pieces: Pieces, table: Array, found: Array) -> None:
    for first in range(len(found)):
        for last in range(first, first + found.shape[1]):
            number = find(table, span_key(characters, pieces.starts[first], pieces.stops[last]))
            found[first, last - first] = number
            if number == ABSENT or pieces.spacing[last + 1] == PARAGRAPH:
                break
