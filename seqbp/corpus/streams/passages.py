"""Runs of whole lines. Readers work on these, since a Python loop over lines is several times slower."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count, pairwise, repeat, zip_longest

# Not str.splitlines, which also breaks at U+0085 and U+2028. Python's csv writes \r\r\n on Windows.
# The byte-order mark of a file that was joined to another counts as part of the ending before it.
JOINED_MARK = r"\ufeff(?![\t ,;])"
LINE_ENDING = re.compile(rf"(?:\r\r\n|\r\n|\r|\n)(?:{JOINED_MARK})?")
BLANK_LINES = re.compile(r"\n[ \t\xa0]*\n(?:[ \t\xa0]*\n)*")  # the first one is spelt out for speed


def to_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")  # a few codecs, such as UTF-7, let half a pair through


def from_bytes(data: bytes) -> str:
    return data.decode("utf-8", "surrogatepass")


def with_endings(text: str, endings: Sequence[str]) -> str:
    if not endings:
        return text
    return "".join(chain.from_iterable(zip_longest(text.split("\n"), endings, fillvalue="")))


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

    def restore_endings(self, text: str) -> str:
        """Give an edited copy of this passage the line endings that the file has."""
        return with_endings(text, self.endings)

    def raw(self) -> str:
        return self.restore_endings(self.text.replace("\0", ""))  # NUL marks a line break inside a cell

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


def paragraphs(chunks: Iterable[Passage], gap: re.Pattern[str], longest: int) -> Iterator[Passage]:
    """Yield each paragraph with the gap after it. One past `longest` characters comes in several parts."""
    return _cut(chunks, lambda text, start: [match.end() for match in gap.finditer(text, start)], longest)


def paragraph_runs(chunks: Iterable[Passage], longest: int) -> Iterator[Passage]:
    """As `paragraphs` between blank lines, but with all those that end in one chunk left together."""
    return _cut(chunks, _last_blank_line, longest)


def _last_blank_line(text: str, start: int) -> list[int]:
    near_the_end = max(text.rfind("\n\n", start), start)
    return [match.end() for match in BLANK_LINES.finditer(text, near_the_end)][-1:]


def _cut(chunks: Iterable[Passage], find_ends: Callable[[str, int], list[int]], longest: int) -> Iterator[Passage]:
    rest = Passage("", 1)
    for chunk in chunks:
        searched = max(len(rest.text) - 1, 0)
        joined = rest.followed_by(chunk)
        ends = find_ends(joined.text, searched)
        *whole, rest = [joined, Passage("", 1)] if ends == [len(joined.text)] else joined.split(ends)
        yield from whole
        if len(rest.text) > longest:
            # Holding back the last line lets a gap that follows it be seen.
            last_line = rest.text.rfind("\n", 0, -1) + 1
            part, rest = rest.split([last_line or len(rest.text) - 1])
            part.continues = True
            yield part
    if rest.text:
        yield rest
