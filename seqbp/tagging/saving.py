"""What taggers and pipelines have in common: each is its model file, and is saved, compared and pickled as that."""

import hashlib
import io
from functools import cached_property
from typing import Any

from seqbp._support.archive import Parts, read_archive, write_archive
from seqbp._support.files import MODEL, FilePath, atomic_write, check_output


class Saveable:
    def _fields(self) -> dict[str, Any]:
        raise NotImplementedError

    @staticmethod
    def _read(parts: Parts) -> Any:
        raise NotImplementedError

    def save(self, path: FilePath) -> None:
        """Write one file at `path`. It replaces an old model only when it is whole, and never anything else."""
        check_output(path, MODEL)
        with atomic_write(path) as file:
            file.write(self.to_bytes())

    def to_bytes(self, compress: bool = True) -> bytes:
        """The contents of a model file, for `seqbp.from_bytes`. Without `compress` it is larger and quicker."""
        write_archive(file := io.BytesIO(), self._fields(), compress)
        return file.getvalue()

    def __getstate__(self) -> bytes:
        return self.to_bytes(compress=False)

    def __setstate__(self, data: bytes) -> None:
        vars(self).update(vars(self._read(read_archive(io.BytesIO(data), "the data"))))

    @cached_property
    def _digest(self) -> bytes:
        return hashlib.sha256(self.to_bytes(compress=False)).digest()

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Saveable) and self._digest == other._digest)

    def __hash__(self) -> int:
        return hash(self._digest)
