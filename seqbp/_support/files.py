"""Opening and writing files.

There is one rule for every output: it replaces a file only when it is whole, and only if that file is the same
kind of thing. `check_output` applies it to what has a signature, and `corpus.replacing` to tagged text.
"""

import gzip
import io
import os
import re
import shutil
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, TextIO, cast

from seqbp.errors import SeqbpError

FilePath = str | os.PathLike[str]

DRAFTS = ".seqbp-*.tmp"  # the name of an output until it is whole
_SIGNATURE_LENGTH = 1 << 16


class Kind(NamedTuple):
    """A kind of file: how a message names it, and a pattern that its first bytes match."""

    name: str
    signature: bytes


MODEL = Kind("a seqbp model", rb"PK\x03\x04.{26}header\.json")
REPORT = Kind("a seqbp report", rb"\s*<!DOCTYPE html>.*default-src 'none'; style-src 'unsafe-inline'")


def suffix_of(path: FilePath) -> str:
    """The suffix in lower case, before any .gz."""
    return Path(os.fspath(path).lower().removesuffix(".gz")).suffix


def _is_gzip(path: FilePath) -> bool:
    return os.fspath(path).lower().endswith(".gz")


def open_bytes(path: FilePath) -> BinaryIO:
    """Open a file to read, through gzip for .gz."""
    return cast(BinaryIO, gzip.open(path) if _is_gzip(path) else Path(path).open("rb"))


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
    draft = target.with_name(DRAFTS.replace("*", os.urandom(8).hex()))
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


def has_contents(path: FilePath) -> bool:
    return os.path.isfile(path) and os.path.getsize(path) > 0  # noqa: PTH113, PTH202


def not_replaced(path: FilePath, cause: str, is_input: bool = False) -> SeqbpError:
    way_out = "Choose another name for the output" + ("" if is_input else ", or remove the file first")
    return SeqbpError(f"{path} would be lost, so it is not replaced: {cause}. {way_out}")


def check_output(path: FilePath, kind: Kind, gzipped: bool = False) -> None:
    """As `check_writable`, and refuse to replace a file of another kind. A `gzipped` kind is so under a .gz name."""
    check_writable(path)
    if not has_contents(path):
        return
    try:
        with open_bytes(path) if gzipped else Path(path).open("rb") as file:
            start = file.read(_SIGNATURE_LENGTH)
    except (OSError, EOFError, zlib.error):
        start = b""
    if not re.match(kind.signature, start, re.DOTALL):
        raise not_replaced(path, f"it is not {kind.name}")


def is_among(path: FilePath, others: Iterable[FilePath]) -> bool:
    """Whether the path is a regular file that one of the others also names."""
    return os.path.isfile(path) and any(map(Path(path).samefile, filter(os.path.isfile, others)))  # noqa: PTH113


@contextmanager
def text_output(path: FilePath, encoding: str | None = None) -> Iterator[TextIO]:
    """Standard output for "-", or else an atomic write, through gzip for .gz. Newlines are not translated."""
    with ExitStack() as stack:
        file: Any = sys.stdout.buffer if path == "-" else stack.enter_context(atomic_write(path))
        if _is_gzip(path):
            file = stack.enter_context(gzip.GzipFile("", "wb", fileobj=file, mtime=0))
        try:
            text = io.TextIOWrapper(file, encoding or "utf-8", newline="")
        except LookupError:
            raise SeqbpError(f"unknown encoding {encoding!r}; try latin-1, cp1252 or utf-16") from None
        stack.callback(text.detach)  # flushes, and leaves the file open
        yield text
