"""Finding and decoding input: files, folders, gzip and standard input."""

import codecs
import io
import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from seqbp._support.files import FilePath, open_bytes, suffix_of
from seqbp.corpus.streams.limits import MAX_LINE_LENGTH, too_long
from seqbp.corpus.streams.passages import JOINED_MARK, Passage
from seqbp.errors import SeqbpError

CHUNK_LENGTH = 1 << 17  # characters; the first chunk is all that format detection sees
_MARK_AT_LINE_START = re.compile(rf"(?<=[\r\n]){JOINED_MARK}")
_NOT_CORPUS = re.compile(
    r"(\.|~\$|__MACOSX).*|(README|LICEN[CS]E|COPYING|CONTENTS|CHANGELOG)(\..*)?"
    r"|cats\.txt|Thumbs\.db|desktop\.ini|.*(\.(md|xml|html|pdf|log|py|sh|bak|seqbp)|~)",
    re.IGNORECASE,
)


def list_files(path: FilePath) -> list[str]:
    """The file itself, or the corpus files under a folder in name order."""
    name = os.fspath(path)
    if not name:
        raise SeqbpError("the file name is empty")
    if name == "-" or not os.path.isdir(name):  # noqa: PTH112 (Path.is_dir raises on an overlong name)
        return [name]
    found = [
        str(file)
        for file in sorted(Path(name).rglob("*"))
        if file.is_file() and not any(map(_NOT_CORPUS.fullmatch, file.relative_to(name).parts))
    ]
    if not found:
        raise SeqbpError(f"{name}: the folder holds no corpus files")
    return found


def line_error(name: str, line: int, cause: str) -> SeqbpError:
    return SeqbpError(f"{name}, line {line}: {cause}")


class TextFile:
    """An open file, read once from start to end. `head` is its beginning, to tell its format by."""

    def __init__(self, name: str, stream: TextIO, suffix: str | None = None) -> None:
        self.name, self._stream = name, stream
        self.suffix = suffix_of(name) if suffix is None else suffix
        first = self._read()
        self._first = first.removeprefix("\ufeff")
        self.has_mark = len(self._first) < len(first)  # of byte order
        end = len(first) == CHUNK_LENGTH and self._first.rfind("\n") + 1
        self.head = Passage.from_raw(self._first[: end or None], 1).text  # whole lines, if there are any
        self.is_blank = len(first) < CHUNK_LENGTH and not self._first.strip()
        self.skipped = 0  # lines so far that its reader took for comments, titles or markup
        self._refuse_binary(Passage(self.head, 1))

    def error(self, line: int, cause: str) -> SeqbpError:
        return line_error(self.name, line, cause)

    def chunks(self, *, whole_lines: bool = True) -> Iterator[Passage]:
        """Yield the text in order. Without `whole_lines`, a very long line is broken after a space."""
        line, text = 1, self._first
        while text:
            ahead = self._read()
            end = self._last_break(text, whole_lines) if ahead else len(text)
            if len(text) - end > MAX_LINE_LENGTH:
                raise too_long(f"{self.name}, line {line}", "the line")
            text += ahead
            end += bool(end and _MARK_AT_LINE_START.match(text, end))
            chunk = Passage.from_raw(text[:end], line)
            self._refuse_binary(chunk)
            if end:
                yield chunk
            line += chunk.text.count("\n")
            text = text[end:]

    def _refuse_binary(self, chunk: Passage) -> None:
        if (position := chunk.text.find("\0")) >= 0:
            cause = "a NUL character: this is not text, or it needs `encoding=`, as UTF-16 does"
            raise self.error(chunk.line + chunk.text.count("\n", 0, position), cause)

    @staticmethod
    def _last_break(text: str, whole_lines: bool) -> int:
        # Stopping at a paragraph's end, if one is near, spares the readers from joining and cutting again.
        if (gap := text.rfind("\n\n", -CHUNK_LENGTH // 8)) >= 0:
            return gap + 2
        # A \r among the last two characters may be the start of a longer line ending.
        end = text.rfind("\n") + 1 or text.rfind("\r", 0, -2) + 1
        return end if end or whole_lines else text.rfind(" ") + 1

    def _read(self) -> str:
        try:
            return self._stream.read(CHUNK_LENGTH)
        except UnicodeError as error:
            encoding = self._stream.encoding
            raise SeqbpError(
                f"{self.name}: not {encoding} text ({getattr(error, 'reason', error)}); "
                "name its encoding with `encoding=`, such as latin-1 or utf-16"
            ) from None
        except (OSError, EOFError, zlib.error) as error:
            raise SeqbpError(f"cannot read {self.name}: {error}") from None


@contextmanager
def open_text(path: str, encoding: str | None) -> Iterator[TextFile]:
    codec = _codec(encoding)
    if path == "-":
        stream = io.TextIOWrapper(sys.stdin.buffer, codec, newline="")
        try:
            yield TextFile("standard input", stream)
        finally:
            stream.detach()  # closing the wrapper would close standard input
        return
    try:
        stream = io.TextIOWrapper(open_bytes(path), codec, newline="")
    except (OSError, ValueError) as error:
        raise SeqbpError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None
    with stream:
        yield TextFile(path, stream)


def _codec(encoding: str | None) -> str:
    try:
        "a".encode(encoding or "utf-8")  # unlike lookup, this refuses codecs that are not for text
    except (LookupError, ValueError):
        raise SeqbpError(f"unknown encoding {encoding!r}; try latin-1, cp1252 or utf-16") from None
    name = codecs.lookup(encoding or "utf-8").name
    return name.removesuffix("-sig")
