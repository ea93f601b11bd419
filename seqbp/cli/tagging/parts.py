"""An input in parts that are tagged one after another, or by several processes at once."""

import io
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby, starmap
from typing import Any, NamedTuple

from seqbp.cli.tagging.request import Request
from seqbp.corpus.formats import read_file
from seqbp.corpus.reading import open_files
from seqbp.corpus.streams.entries import Entry, Item, Piece, parse_items
from seqbp.corpus.streams.options import Options, TextCutter
from seqbp.corpus.streams.sources import TextFile

_PIECES = 4  # in a part: enough to outweigh the cost of sending it to a process
_TOKENS = 7200  # in a part that has been parsed already


class Part(NamedTuple):
    """Whole sentences of one file. A portable part is pieces of text, which are cheap to send to a process."""

    format: str
    items: list[Any]
    opens_file: bool
    is_portable: bool = False
    has_mark: bool = False  # the file starts with a byte-order mark

    def read(self, tokenizer: Callable[[], TextCutter]) -> Iterable[Entry | str]:
        """The entries; or, if there are none, the text."""
        return parse_items(self.items, tokenizer) if self.is_portable else self.items


def read_parts(request: Request, options: Options) -> Iterator[Part]:
    """The parts of `--text`, or else of the files, or else of standard input."""
    if request.text is not None:
        return divide(False, *read_file(TextFile("--text", io.StringIO(request.text, newline=""), options)))
    return chain.from_iterable(starmap(divide, open_files(request.files or "-", options)))


def divide(has_mark: bool, format: str, items: Iterable[Item]) -> Iterator[Part]:
    """The parts of one file."""
    opens_file = True
    for is_portable, run in groupby(items, lambda item: isinstance(item, Piece)):
        for batch in _batches(run if is_portable else parse_items(run)):
            yield Part(format, batch, opens_file, is_portable, has_mark)
            opens_file = False


def _batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    batch, size, is_first = [], 0, True
    for item in items:
        batch.append(item)
        size += _TOKENS // _PIECES if isinstance(item, Piece) else len(item) + 1
        # No worker starts before the first part is done, so that is one piece.
        if size >= _TOKENS or (is_first and isinstance(item, Piece)):
            yield batch
            batch, size, is_first = [], 0, False
    if batch:
        yield batch
