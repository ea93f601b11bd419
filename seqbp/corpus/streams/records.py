"""A sentence that remembers its place in a file, so that it can be written back with new tags."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

from seqbp.corpus.sentence import Sentence
from seqbp.corpus.streams.limits import check_token_lengths
from seqbp.corpus.values import Label
from seqbp.errors import SeqbpError

TAG_PADDING = " \xa0"


def tag_reader(missing: str) -> Callable[[str], str | None]:
    """A function from a cell to its tag. Its cache makes it quick, and equal tags share one string."""

    @lru_cache(maxsize=4096)
    def read_tag(cell: str) -> str | None:
        tag = cell.strip(TAG_PADDING)
        return None if tag in ("", missing) else tag

    return read_tag


class Extras(NamedTuple):
    """What may be written beside the tags: for each token a confidence, a cell and columns; and JSON fields."""

    confidences: Sequence[float] | None = None
    cells: Sequence[str] | None = None
    fields: Mapping[str, Any] | None = None
    columns: Mapping[str, Sequence[str]] | None = None

    def as_fields(self) -> dict[str, Any]:
        confidences = {} if self.confidences is None else {"confidence": list(map(float, self.confidences))}
        return confidences | dict(self.fields or {})

    def as_columns(self) -> dict[str, Sequence[str]]:
        columns = dict(self.columns or {})
        if self.confidences is not None:
            columns["confidence"] = [f"{value:.4f}" for value in self.confidences]
        if self.cells is not None:
            columns["details"] = self.cells
        return columns


class Record:
    """A sentence of the input. Formats with a place for tags subclass this and define `rewrite`.

    `before` and `after` hold neighbouring text that has no tokens, such as a closing comment.
    """

    can_rewrite = False
    shape: object = None  # files can share one rewritten output only if theirs are equal
    block: object = None  # neighbours that share one can be `joined`
    sentences = 1
    opens_file = False
    before = ""
    after = ""

    def __init__(self, sentence: Sentence, format: str, column: str | None = None) -> None:
        self.sentence = sentence
        self.format = format
        self.column = column

    def __len__(self) -> int:
        return len(self.sentence.words)

    def joined(self, neighbours: Sequence["Record"]) -> "Record":
        """One record for a run of neighbours that starts with this one. Only its tags can be rewritten."""
        raise NotImplementedError

    def rewrite(self, tags: Sequence[Label], extras: Extras) -> str:
        """The text that this sentence was read from, with the given tags."""
        raise NotImplementedError


class Piece(partial[Iterable[Record | str]]):
    """A call that parses some whole sentences. It needs no open file, so another process can make it."""


# What a reader yields. A string is text with no tokens.
Item = Record | str | Piece


def parse_pieces(items: Iterable[Item]) -> Iterator[Record | str]:
    for item in items:
        if isinstance(item, Piece):
            yield from item()
        else:
            yield item


def attach_asides(items: Iterable[Record | str]) -> Iterator[Record | str]:
    """Attach text that has no tokens to the records beside it. It is yielded only if there are none."""
    held: Record | None = None
    between: list[str] = []
    for item in items:
        if isinstance(item, str):
            between.append(item)
            continue
        check_token_lengths(item.sentence)
        if between:
            item.before, between = "".join(between), []
        if held is not None:
            yield held
        held = item
    if held is not None:
        held.after = "".join(between)
        yield held
    elif between:
        yield "".join(between)


def gather_records(items: Iterable[Item]) -> Iterator[Record]:
    """The records of one file."""
    for index, item in enumerate(attach_asides(parse_pieces(items))):
        if not isinstance(item, str):
            item.opens_file = index == 0
            yield item


def cannot_hold(format: str, what: str, sentence: Sentence, position: int = 0) -> SeqbpError:
    where = f"{sentence.source.locate(position)}: " if sentence.source else ""
    return SeqbpError(f"{where}the {format} format cannot hold {what}; use `to='jsonl'`")


def writable_words(sentence: Sentence, format: str, forbidden: str = "\t") -> Sequence[str]:
    return writable(sentence.words, format, sentence, forbidden, padding=" ")


def writable(
    values: Sequence[Label],
    format: str,
    sentence: Sentence,
    forbidden: str = "\t",
    missing: str | None = None,
    padding: str = TAG_PADDING,
    breaks: str = "\n",
) -> Sequence[str]:
    """Return values as the cells of a line-based file, refusing any that would not read back.

    `missing` is how the format spells a missing tag, and `padding` is what its reader strips.
    """
    cells: Sequence[Any] = values
    forbidden += breaks + "\r\0"
    try:
        joined = "".join(cells)
        is_clean = joined.isalnum() or not any(map(joined.__contains__, forbidden + padding))
        if is_clean and all(cells) and missing not in cells:
            return cells
    except TypeError:
        pass  # None or a set of candidates: looked at one by one below
    for position, value in enumerate(values):
        if value is None and missing is not None:
            continue
        if not isinstance(value, str):
            what = "a missing tag" if value is None else f"the candidate tags {sorted(value)}"
            raise cannot_hold(format, what, sentence, position)
        if value in ("", missing) or value != value.strip(padding) or not set(forbidden).isdisjoint(value):
            raise cannot_hold(format, f"the token or tag {value[:40]!r}", sentence, position)
    return [cell or missing or "" for cell in cells]
