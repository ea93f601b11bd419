"""Padded batches, as neural networks have them, laid end to end for the engine and back again."""

import numpy as np

from seqbp._support.arrays import Array
from seqbp.errors import SeqbpError


class Padding:
    """Where the tokens are in an array of (position, sequence, ...), or (sequence, position, ...).

    A position that the mask turns off is skipped, wherever it is: the tokens on either side are neighbours.
    """

    def __init__(self, shape: tuple[int, ...], mask: Array | None, batch_first: bool) -> None:
        self.shape = shape
        cells = np.arange(shape[0] * shape[1]).reshape(shape)
        if mask is None:
            mask = np.ones(shape, bool)
        elif mask.shape != shape:
            raise SeqbpError(f"mask must have shape {shape}, like the emissions, not {mask.shape}")
        elif mask.dtype != bool and np.any((mask != 0) & (mask != 1)):
            raise SeqbpError("mask must be 1 or True at a token and 0 or False elsewhere, and it has other values")
        mask = mask.astype(bool, copy=False)
        if not batch_first:
            cells, mask = cells.T, mask.T
        self.cells, self.lengths = cells[mask], mask.sum(axis=1)

    def pack(self, padded: Array, name: str, *trailing: int) -> Array:
        """The tokens' entries, one sequence after another. `trailing` is the shape of an entry."""
        if padded.shape != self.shape + trailing:
            raise SeqbpError(f"{name} must have shape {self.shape + trailing}, not {padded.shape}")
        return padded.reshape(-1, *trailing).take(self.cells, axis=0)

    def unpack(self, rows: Array) -> Array:
        """A row for each token, put back in its place, with zeros for the padding."""
        padded = np.zeros(self.shape + rows.shape[1:], rows.dtype)
        padded.reshape(-1, rows.shape[1])[self.cells] = rows
        return padded

    def locate(self, token: int) -> list[int]:
        return list(divmod(int(self.cells[token]), self.shape[1]))
