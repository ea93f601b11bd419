"""A file as a stream of tokens, with errors that give the line."""

import math
import re
import reprlib
from collections.abc import Iterator
from contextlib import contextmanager

from seqbp.errors import SeqbpError
from seqbp.graphs.checks import check_entries

_NUMBER = re.compile(r"\+?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?|-0+(?:\.0*)?")
_LONGEST_COUNT = 18  # digits


class Scanner:
    """The tokens are what group 1 of `pattern` matches. Its other matches, such as comments, are skipped."""

    def __init__(self, text: str, source: str, pattern: re.Pattern[str]) -> None:
        self._text, self._source = text, source
        self._matches = (match for match in pattern.finditer(text) if match[1])
        self._ahead = next(self._matches, None)
        self._declared = 0
        self.position = self._end = 0  # in the text, of the last token taken

    def peek(self) -> str:
        """The next token, or "" at the end."""
        return self._ahead[1] if self._ahead else ""

    def is_before(self, pattern: re.Pattern[str]) -> bool:
        """Whether the text after the last token taken starts with this."""
        return pattern.match(self._text, self._end) is not None

    def take(self, wanted: str) -> str:
        if self._ahead is None:
            raise self.error(f"the file ends where {wanted} should be")
        token, (self.position, self._end) = self._ahead[1], self._ahead.span()
        self._ahead = next(self._matches, None)
        return token

    def skip(self, token: str) -> bool:
        """Take the next token if it is this one, in any case."""
        return self.peek().lower() == token and bool(self.take(token))

    def expect(self, token: str) -> None:
        if not self.skip(token):
            raise self.unexpected(self.take(repr(token)), repr(token))

    def expect_end(self) -> None:
        if self.peek():
            raise self.unexpected(self.take(""), "the end of the file")

    def count(self, wanted: str, below: int | None = None) -> int:
        token = self.take(wanted)
        if not (token.isascii() and token.isdigit() and len(token) <= _LONGEST_COUNT):
            raise self.unexpected(token, wanted)
        if below is not None and int(token) >= below:
            raise self.unexpected(token, f"{wanted} below {below}")
        return int(token)

    def weight(self) -> float:
        token = self.take("a number")
        if not _NUMBER.fullmatch(token) or (weight := float(token)) == math.inf:
            raise self.unexpected(token, "a finite number that is not negative")
        if weight == 0 and token.lower().partition("e")[0].strip("+-0."):
            raise self.error(f"{reprlib.repr(token)} is too small for float64, and would be read as impossible")
        return weight

    def declare(self, entries: int) -> None:
        """Count entries towards the file's limit, before they are allocated."""
        self._declared += entries
        with self.located():
            check_entries(self._declared, "the file's tables and variables")

    def unexpected(self, token: str, wanted: str) -> SeqbpError:
        return self.error(f"expected {wanted}, not {reprlib.repr(token)}")

    def error(self, cause: str, position: int | None = None, kind: type[SeqbpError] = SeqbpError) -> SeqbpError:
        line = self._text.count("\n", 0, self.position if position is None else position) + 1
        return kind(f"{self._source}, line {line}: {cause}")

    @contextmanager
    def located(self, position: int | None = None) -> Iterator[None]:
        """Give the line to errors from code that knows nothing of files."""
        try:
            yield
        except SeqbpError as error:
            raise self.error(str(error), position, type(error)) from None
