"""A mapping whose values are kept in a temporary file."""

import os
import pickle
import tempfile
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from seqbp.errors import SeqbpError


class Spool:
    """The file is private to this process, and goes when it is closed or the process ends."""

    def __init__(self) -> None:
        with _explained():
            self._file = tempfile.TemporaryFile(prefix="seqbp-")  # noqa: SIM115
        self._offsets: dict[Hashable, int] = {}

    def __setitem__(self, key: Hashable, value: Any) -> None:
        data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
        with _explained():
            self._offsets[key] = self._file.seek(0, os.SEEK_END)
            self._file.write(data)
            self._file.flush()

    def __getitem__(self, key: Hashable) -> Any:
        self._file.seek(self._offsets[key])
        return pickle.load(self._file)

    def close(self) -> None:
        with suppress(OSError):  # a write that failed has been reported
            self._file.close()


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SeqbpError(f"cannot write a temporary file: {error.strerror}; set TMPDIR to a folder with room") from None
