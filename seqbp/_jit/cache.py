"""Compiled kernels on disk: a file each, named after all that its code depends on, and led by a checksum.

Numba's own cache misses an edit to a callee, runs a damaged file, ignores a read-only folder and makes long paths.
"""

import functools
import hashlib
import os
import pickle
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np

from seqbp._support.files import atomic_write
from seqbp.errors import SeqbpError

MOST_FILES = 400  # in a folder; all the kernels for one processor make about 60
_IMPORT = re.compile(rb"^(?:from|import) (seqbp[\w.]*)(?: import (\([^)]*\)|.*))?", re.MULTILINE)


def file_name(label: str, modules: Iterable[str], *settings: object) -> str:
    """A name that changes with the settings, the libraries, these modules and all of seqbp's that they import."""
    digests: dict[str, bytes] = {}
    waiting = list(modules)
    while waiting:
        if (module := waiting.pop()) not in digests:
            digests[module], imported = read_source(module)
            waiting += imported
    versions = sys.implementation.cache_tag, getattr(sys, "abiflags", ""), numba.__version__, llvmlite.__version__
    key = repr((sorted(digests.items()), versions, np.__version__, settings))
    return f"{label[:24]}-{hashlib.sha256(key.encode()).hexdigest()[:20]}.nbc"


@functools.cache
def read_source(name: str) -> tuple[bytes, list[str]]:
    """A module's digest, and the modules of seqbp that it imports at its top level."""
    module: Any = sys.modules[name]
    source = module.__loader__.get_data(module.__file__)
    imported = []
    for parent, members in _IMPORT.findall(source):
        imported += [parent.decode(), *(f"{parent.decode()}.{each}" for each in re.findall(r"\w+", members.decode()))]
    return hashlib.sha256(source).digest(), [each for each in imported if each in sys.modules]


def folders() -> list[Path]:
    """Each is read, and the first that can be is written."""
    if numba.config.CACHE_DIR:
        return [Path(numba.config.CACHE_DIR, "seqbp")]
    home = os.path.expanduser("~/Library/Caches" if sys.platform == "darwin" else "~/.cache")  # noqa: PTH111 (no error)
    user = Path(os.environ.get("LOCALAPPDATA" if sys.platform == "win32" else "XDG_CACHE_HOME") or home)
    return [Path(__file__).with_name("__pycache__"), *([user / "seqbp"] if user.is_absolute() else [])]


def load(name: str) -> Any:
    """What was pickled under this name, or None if no folder has it whole."""
    for folder in folders():
        with suppress(OSError):
            data = (folder / name).read_bytes()
            if data[:32] == _checksum(name, data[32:]):
                return pickle.loads(data[32:])
    return None


def save(name: str, pickled: bytes) -> None:
    """The oldest files make way, so that those of earlier versions do not pile up."""
    for folder in folders():
        with suppress(OSError, SeqbpError):
            folder.mkdir(parents=True, exist_ok=True)
            with atomic_write(folder / name) as file:
                file.write(_checksum(name, pickled) + pickled)
            for old in sorted(folder.glob("*.nbc"), key=os.path.getmtime)[:-MOST_FILES]:
                old.unlink()
            return


def _checksum(name: str, data: bytes) -> bytes:
    return hashlib.sha256(name.encode() + data).digest()
