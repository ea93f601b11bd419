"""Writing a file so that a failure or an interrupt leaves the old one whole."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from seqbp.errors import SeqbpError

FilePath = str | os.PathLike[str]


def check_writable(path: FilePath) -> None:
    """Refuse a path that cannot be written, before any work is spent on its contents."""
    target = Path(path).resolve()
    if target.is_dir():
        raise SeqbpError(f"cannot write {path}: it is a folder")
    if not target.parent.is_dir():
        raise SeqbpError(f"cannot write {path}: the folder {Path(path).parent} does not exist")
    if not os.access(target if target.exists() else target.parent, os.W_OK):
        raise SeqbpError(f"cannot write {path}: permission denied")


@contextmanager
def atomic_write(path: FilePath) -> Iterator[BinaryIO]:
    """Yield a binary file that replaces `path` only when the block has run to its end."""
    check_writable(path)
    if Path(path).exists() and not Path(path).is_file():  # a device or a pipe must not be replaced
        with Path(path).open("wb") as file:
            yield file
        return
    target = Path(path).resolve()
    draft = target.with_name(f".seqbp-{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise SeqbpError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        draft.unlink(missing_ok=True)
