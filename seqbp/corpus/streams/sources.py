"""Files, folders and standard input, read as passages of whole lines: a Python loop over lines is much slower."""

import codecs
import io
import os
import re
import sys
import warnings
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain, count, pairwise, repeat, zip_longest
from pathlib import Path
from typing import Any, TextIO

from seqbp._support.files import FilePath, open_bytes, suffix_of
from seqbp.corpus.sentence import SpanFault
from seqbp.corpus.streams.limits import MAX_LINE_LENGTH, MAX_RUN_LENGTH
from seqbp.corpus.streams.options import Options, no_tokenizer
from seqbp.errors import SeqbpError, TooLargeError

CHUNK_LENGTH = 1 << 17  # characters; the first chunk is all that format detection sees
# Not str.splitlines, which also breaks at U+0085 and U+2028. Python's csv writes \r\r\n on Windows.
# The byte-order mark of a file that was joined to another counts as part of the ending before it.
JOINED_MARK = re.compile(r"(?<=[\r\n])\ufeff(?![\t ,;])")
LINE_ENDING = re.compile(rf"(?:\r\r\n|\r\n|\r|\n)(?:{JOINED_MARK.pattern})?")
_BLANK_LINES = re.compile(r"\n[ \t\xa0]*\n(?:[ \t\xa0]*\n)*")  # the first one is spelt out for speed
_NOT_CORPUS = re.compile(
    r"(\.|~\$|__MACOSX).*|(README|LICEN[CS]E|COPYING|CONTENTS|CHANGELOG)(\..*)?"
    r"|cats\.txt|Thumbs\.db|desktop\.ini|.*(\.(md|xml|html|pdf|log|py|sh|bak|seqbp)|~)",
    re.IGNORECASE,
)


@dataclass(slots=True)
class Passage:
    """Text whose lines all end in \\n. `endings` are the file's own, and empty if those are \\n too."""

    text: str
    line: int
    endings: Sequence[str] = ()
    continues: bool = False  # the paragraph goes on in the next passage

    @classmethod
    def from_raw(cls, text: str, line: int) -> "Passage":
        if "\r" not in text and "\ufeff" not in text:
            return cls(text, line)
        return cls(LINE_ENDING.sub("\n", text), line, LINE_ENDING.findall(text))

    def restore_endings(self, text: str, lines: slice = slice(None)) -> str:
        """Give an edited copy of this passage, or of some of its `lines`, the line endings that the file has."""
        if not self.endings:
            return text
        return "".join(chain.from_iterable(zip_longest(text.split("\n"), self.endings[lines], fillvalue="")))

    def raw(self) -> str:
        return self.restore_endings(self.text.replace("\0", ""))  # NUL marks a line break inside a cell

    def line_at(self, offset: int) -> int:
        return self.line + self.text.count("\n", 0, offset)

    def lines(self) -> Iterator[tuple[int, str, str]]:
        """Each line's number, its text and its own ending."""
        *whole, last = self.text.split("\n")
        yield from zip(count(self.line), whole, self.endings or repeat("\n"))
        if last:
            yield self.line + len(whole), last, ""

    def followed_by(self, other: "Passage") -> "Passage":
        if not self.text:
            return other
        endings: list[str] = []
        if self.endings or other.endings:
            for part in self, other:
                endings += part.endings or ["\n"] * part.text.count("\n")
        return Passage(self.text + other.text, self.line, endings, other.continues)

    def split(self, offsets: Iterable[int]) -> list["Passage"]:
        """Cut at character offsets. The last piece is what follows the last offset, and may be empty."""
        pieces, line = [], 0
        for start, end in pairwise([0, *offsets, len(self.text)]):
            text = self.text[start:end]
            next_line = line + text.count("\n")
            pieces.append(Passage(text, self.line + line, self.endings[line:next_line]))
            line = next_line
        return pieces


def paragraphs(
    chunks: Iterable[Passage], gap: re.Pattern[str] | None = None, longest: int | None = None
) -> Iterator[Passage]:
    """Yield each paragraph with the `gap` after it. One past `longest` characters, or a chunk, comes in parts.

    Without a `gap`, paragraphs end at blank lines, and all those that end in one chunk are left together.
    """
    rest = Passage("", 1)
    for chunk in chunks:
        joined, start = rest.followed_by(chunk), max(len(rest.text) - 1, 0)
        start = start if gap else max(joined.text.rfind("\n\n", start), start)
        ends = [match.end() for match in (gap or _BLANK_LINES).finditer(joined.text, start)]
        ends = ends if gap else ends[-1:]
        *whole, rest = [joined, Passage("", 1)] if ends == [len(joined.text)] else joined.split(ends)
        yield from whole
        if len(rest.text) > (longest or CHUNK_LENGTH):
            # Holding back the last line lets a gap that follows it be seen. A line break inside a cell ends none.
            last_line = rest.text.replace("\n\0", "  ").rfind("\n", 0, -1) + 1
            part, rest = rest.split([last_line or len(rest.text) - 1])
            part.continues = True
            yield part
    if rest.text:
        yield rest


class TextFile:
    """An open file, read once from start to end with some options. `head` is its beginning, to tell its format by."""

    def __init__(self, name: str, stream: TextIO, options: Options) -> None:
        self.name, self.suffix, self.options, self._stream = name, suffix_of(name), options, stream
        first = self._read()
        self._first = first.removeprefix("\ufeff")
        self.has_mark = len(self._first) < len(first)  # of byte order
        end = len(first) == CHUNK_LENGTH and self._first.rfind("\n") + 1
        self.head = Passage.from_raw(self._first[: end or None], 1).text  # whole lines, if there are any
        self.is_short = len(first) < CHUNK_LENGTH  # it has all been read
        self.is_blank = self.is_short and not self._first.strip()
        self.skipped = 0  # lines so far that were not blank, and held neither a token nor the header
        self.span_faults: list[SpanFault] = []
        self._refuse_binary(Passage(self.head, 1))

    def __getstate__(self) -> dict[str, Any]:
        """Another process that parses a piece of the file needs no more than this."""
        return {"name": self.name, "options": replace(self.options, tokenizer=no_tokenizer), "skipped": 0}

    def error(self, line: int, cause: str) -> SeqbpError:
        return SeqbpError(f"{self.name}, line {line}: {cause}")

    def too_large(self, line: int, what: str, limit: int = MAX_LINE_LENGTH, unit: str = "characters") -> TooLargeError:
        cause = f"{what} runs past the limit of {limit:,} {unit}; break it up, or check the format (`format=`)"
        return TooLargeError(str(self.error(line, cause)))

    def report_cut(self) -> None:
        """Say, once for all the files, that sentences had to be cut."""
        if not self.options.cut_reported:
            self.options.cut_reported = True
            how = f"at sentence-final punctuation, or else every {MAX_RUN_LENGTH:,} tokens"
            (self.options.on_cut or warnings.warn)(f"{self.name}: no sentence breaks, so the text was cut {how}")

    def chunks(self, *, whole_lines: bool = True, whole_words: bool = True) -> Iterator[Passage]:
        """Yield the text in order. Without `whole_lines`, a very long line is broken after a space, or anywhere."""
        line, text = 1, self._first
        while text:
            ahead = self._read()
            end = self._last_break(text, whole_lines) if ahead else len(text)
            end = end if end or whole_words else len(text) - 2
            if len(text) - end > MAX_LINE_LENGTH:
                raise self.too_large(line, "the line")
            text += ahead
            end += bool(end and JOINED_MARK.match(text, end))
            chunk = Passage.from_raw(text[:end], line)
            self._refuse_binary(chunk)
            if end:
                yield chunk
            line += chunk.text.count("\n")
            text = text[end:]

    def _refuse_binary(self, chunk: Passage) -> None:
        if (position := chunk.text.find("\0")) >= 0:
            cause = "a NUL character: this is not text, or it needs `encoding=`, as UTF-16 does"
            raise self.error(chunk.line_at(position), cause)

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


def list_files(path: FilePath, with_notice: bool = False) -> list[str]:
    """The file itself, or the corpus files under a folder in name order. The notice counts the visible others."""
    name = os.fspath(path)
    if not name:
        raise SeqbpError("the file name is empty")
    if name == "-" or not os.path.isdir(name):  # noqa: PTH112 (Path.is_dir raises on an overlong name)
        return [name]
    found, others = [], []
    for file in filter(Path.is_file, sorted(Path(name).rglob("*"))):
        if not any(map(_NOT_CORPUS.fullmatch, parts := file.relative_to(name).parts)):
            found.append(str(file))
        elif not any(part.startswith(".") for part in parts):
            others.append(str(file))
    examples = ", ".join(others[:3]) + ", ..." * (len(others) > 3)
    if not found:
        raise SeqbpError(
            f"{name}: the folder holds no corpus files" + f"; to read {examples}, name them" * bool(others)
        )
    if others and with_notice:
        warnings.warn(
            f"files not read, for their names: {len(others):,} ({examples}); to read one, name it", stacklevel=2
        )
    return found


@contextmanager
def open_text(path: str, options: Options) -> Iterator[TextFile]:
    codec = codec_name(options.encoding)
    if path == "-":
        stream = io.TextIOWrapper(sys.stdin.buffer, codec, newline="")
        try:
            yield TextFile("standard input", stream, options)
        finally:
            stream.detach()  # closing the wrapper would close standard input
        return
    try:
        stream = io.TextIOWrapper(open_bytes(path), codec, newline="")
    except (OSError, ValueError) as error:
        raise SeqbpError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None
    with stream:
        yield TextFile(path, stream, options)


def codec_name(encoding: str | None) -> str:
    """Python's own name for an encoding. A byte-order mark is left for `TextFile` to find."""
    try:
        "a".encode(encoding or "utf-8")  # unlike lookup, this refuses codecs that are not for text
    except (LookupError, ValueError):
        raise SeqbpError(f"unknown encoding {encoding!r}; try latin-1, cp1252 or utf-16") from None
    return codecs.lookup(encoding or "utf-8").name.removesuffix("-sig")
