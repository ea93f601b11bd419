"""An encoder as models hold it: where its files are, any tuned weights, and the vectors that it gives to words."""

import hashlib
import shutil
import tempfile
import threading
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

import numpy as np

from seqbp._support.archive import SHARED, Parts, require
from seqbp._support.arrays import Array
from seqbp._support.progress import counting
from seqbp.errors import TooLargeError
from seqbp.features.batch import Batch
from seqbp.models.encoders.source import Source

if TYPE_CHECKING:
    from seqbp.models.encoders.network import Network

IN_MEMORY = 2**27  # bytes of vectors; more go to a temporary file
SORTED_TOGETHER = 4096  # sentences
_LARGEST = float(np.finfo(np.float16).max)
_in_use = WeakValueDictionary[tuple[Any, ...], "Encoder"]()
_loading = threading.Lock()


class Encoder:
    """Get one from `of`, so that all the models with the same encoder share its network and its last run."""

    def __init__(self, source: Source, layers: tuple[int, ...], tuned: Mapping[str, Array], digest: str) -> None:
        self.source, self.layers, self.tuned, self._digest = source, layers, tuned, digest
        self._network: Network | None = None
        self._last = threading.local()

    @staticmethod
    def of(source: Source, layers: tuple[int, ...], tuned: Mapping[str, Array]) -> "Encoder":
        total = hashlib.sha256()
        for name, weights in tuned.items():
            total.update(name.encode() + weights.tobytes())
        digest = total.hexdigest()[:16]
        return _in_use.setdefault((source, layers, digest), Encoder(source, layers, tuned, digest))

    @staticmethod
    def pretrained(source: Source, folder: Path) -> "Encoder":
        """`folder` has just been found to hold its files."""
        from seqbp.models.encoders.network import Network

        with _loading:
            network = Network(folder, (), {})
            encoder = Encoder.of(source, network.layers, {})
            encoder._network = encoder._network or network
        return encoder

    def __reduce__(self) -> tuple[Any, ...]:
        return Encoder.of, (self.source, self.layers, self.tuned)

    def network(self) -> "Network":
        """It is loaded when it is first needed, and downloaded if need be."""
        if self._network is None:
            from seqbp.models.encoders.network import Network

            with _loading:
                self._network = self._network or Network(self.source.folder(), self.layers, self.tuned)
        return self._network

    def vectors(self, batch: Batch) -> Array:
        """(token, width). Each thread keeps its last, which a pipeline's next stage will ask for."""
        if getattr(self._last, "text", None) != (batch.words, batch.ends):
            self._last.vectors, self._last.text = self.encode(batch, np.float32), (batch.words, batch.ends)
        return self._last.vectors

    def encode(self, batch: Batch, dtype: Any, progress: bool = False) -> Array:
        network = self.network()
        vectors = _room_for((len(batch.words), network.width), dtype)
        with counting(len(vectors), "encoding", progress, "word") as advance:
            for first, last in pairwise([*range(0, len(batch), SORTED_TOGETHER), len(batch)]):
                for group in network.groups(batch.words, pairwise(batch.ends[first : last + 1])):
                    vectors[group.tokens] = network.vectors(group)
                    advance(len(group.tokens))
        return vectors

    def saved(self) -> dict[str, Any]:
        """A file holds tuned weights once, however many of its stages use them."""
        own = {"encoder_layers": self.layers, "encoder_tuned": list(self.tuned), "encoder_digest": self._digest}
        return self.source.saved() | own | {f"{SHARED}{self._digest}/{name}": each for name, each in self.tuned.items()}

    @staticmethod
    def load(parts: Parts) -> "Encoder":
        layers, digest = tuple(parts.value("encoder_layers", list)), parts.value("encoder_digest", str)
        require(bool(layers) and all(type(each) is int and each > 0 for each in layers), "its layers are unknown")
        tuned = {}
        for name in parts.strings("encoder_tuned"):
            entry = f"{SHARED}{digest}/{name}"
            tuned[name] = parts.array(entry, np.float16, np.shape(parts.arrays.get(entry, ())), -_LARGEST, _LARGEST)
        encoder = Encoder.of(Source.load(parts), layers, tuned)
        require(encoder._digest == digest, "its tuned weights do not match their digest")
        return encoder


def _room_for(shape: tuple[int, int], dtype: Any) -> Array:
    if (size := shape[0] * shape[1] * np.dtype(dtype).itemsize) <= IN_MEMORY:
        return np.empty(shape, dtype)
    if size > (free := shutil.disk_usage(folder := tempfile.gettempdir()).free):
        raise TooLargeError(
            f"the encoder's vectors would take {size / 2**30:,.1f} GiB, and {folder} has {free / 2**30:,.1f} GiB "
            "free; name another folder in TMPDIR, or give less text"
        )
    with tempfile.TemporaryFile() as file:  # the map outlives it
        return np.memmap(file, dtype, "w+", shape=shape)
