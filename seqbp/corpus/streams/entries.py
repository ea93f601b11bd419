"""What readers yield: sentences that remember their place in a file, so that they can be written back with new tags."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain
from typing import Any, NamedTuple

from seqbp.corpus.sentence import Sentence, Source
from seqbp.corpus.streams.limits import MAX_TOKEN_LENGTH
from seqbp.corpus.streams.options import TextCutter, no_tokenizer
from seqbp.corpus.values import Label
from seqbp.errors import SeqbpError, TooLargeError

Tags = Sequence[Label]

_TAG_PADDING = " \xa0"
_SMALL_NUMBERS = {str(number): number for number in range(1000)}  # three times faster than int()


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


@dataclass(slots=True, eq=False)
class Entry:
    """A sentence of the input.

    If its format has a place for tags, `rewrite` gives the text that it was read from, with new ones.
    Neighbours that share one `rewrite` can be rewritten as if they were one sentence.
    """

    sentence: Sentence
    format: str
    column: str | None = None
    rewrite: Callable[["Entry", Tags, Extras], str] | None = None
    shape: object = None  # files can share one rewritten output only if theirs are equal
    opens_file: bool = False
    place: tuple[Any, int] | None = None  # its document's id and its own number there, if the reader knows them
    # Neighbouring text that has no tokens, such as a closing comment.
    before: str = ""
    after: str = ""

    def __len__(self) -> int:
        return len(self.sentence.words)

    @property
    def file_name(self) -> str:
        return self.sentence.source.name if self.sentence.source else "the input"


class Piece(partial[Iterable[Entry | str]]):
    """A call that parses some whole sentences. It needs no open file, so another process can make it."""


class RawPiece(Piece):
    """One of raw text. It is called with the tokeniser, which is too large to travel with every piece."""


# What a reader yields. A string is text with no tokens.
Item = Entry | str | Piece


def parse_items(items: Iterable[Item], tokenizer: Callable[[], TextCutter] = no_tokenizer) -> Iterator[Entry | str]:
    """The entries, with the text that has no tokens attached to them. That is yielded only if there are none."""
    held: Entry | None = None
    between: list[str] = []
    for item in chain.from_iterable(_parsed(each, tokenizer) for each in items):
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


def _parsed(item: Item, tokenizer: Callable[[], TextCutter]) -> Iterable[Entry | str]:
    return item(tokenizer()) if isinstance(item, RawPiece) else item() if isinstance(item, Piece) else (item,)


def entries_of(items: Iterable[Item], tokenizer: Callable[[], TextCutter] = no_tokenizer) -> Iterator[Entry]:
    """The entries of one file."""
    for index, item in enumerate(parse_items(items, tokenizer)):
        if isinstance(item, Entry):
            item.opens_file = index == 0
            yield item


def check_token_lengths(sentence: Sentence) -> None:
    # Joining is several times cheaper than measuring each word, and nearly always settles it.
    if len("".join(sentence.words)) > MAX_TOKEN_LENGTH and len(word := max(sentence.words, key=len)) > MAX_TOKEN_LENGTH:
        cause = f"a token of {len(word):,} characters is past the limit of {MAX_TOKEN_LENGTH:,}; remove it"
        raise TooLargeError(f"{place_of(sentence, sentence.words.index(word))}{cause}, or check the format (`format=`)")


def tag_reader(missing: str) -> Callable[[str], str | None]:
    """A function from a cell to its tag. Its cache makes it quick, and equal tags share one string."""

    @lru_cache(maxsize=4096)
    def read_tag(cell: str) -> str | None:
        tag = cell.strip(_TAG_PADDING)
        return None if tag in ("", missing) else tag

    return read_tag


def parse_heads(cells: Sequence[str], source: Source) -> list[int] | None:
    """The heads as numbers, or None if any is missing. Cycles are left for the tree tagger to refuse."""
    try:
        heads = list(map(_SMALL_NUMBERS.__getitem__, cells))
        if max(heads, default=0) <= len(cells):
            return heads
    except KeyError:
        if "_" in cells or not any(cells):
            return None
    for position, cell in enumerate(cells):
        if not (cell.strip().isdecimal() and len(cell) < 10 and int(cell) <= len(cells)):
            cause = f"the head {cell[:20]!r} is not a number from 0 to {len(cells)}, the sentence's length"
            raise SeqbpError(f"{source.locate(position)}: {cause}")
    return list(map(int, cells))


def place_of(sentence: Sentence, position: int = 0) -> str:
    """How a message about a token starts."""
    return f"{sentence.source.locate(position)}: " if sentence.source else ""


def cannot_hold(format: str, what: str, sentence: Sentence, position: int = 0) -> SeqbpError:
    return SeqbpError(f"{place_of(sentence, position)}the {format} format cannot hold {what}; use `to='jsonl'`")


def writable(
    values: Tags,
    format: str,
    sentence: Sentence,
    forbidden: str,
    missing: str | None = None,
    padding: str = _TAG_PADDING,
) -> Sequence[str]:
    """Return values as the cells of a file, refusing any that would not read back.

    A cell cannot hold the `forbidden` characters. `missing` is how the format spells a missing tag, and `padding`
    is what its reader strips.
    """
    cells: Sequence[Any] = values
    forbidden += "\r\0"
    try:
        joined = "".join(cells)
        is_clean = joined.isalnum() or not any(map(joined.__contains__, forbidden))
        for mark in filter(joined.__contains__, padding):  # it may be inside a cell
            edged = "\0".join(["", *cells, ""])
            is_clean = is_clean and f"\0{mark}" not in edged and f"{mark}\0" not in edged
        if is_clean and all(cells) and not (missing and missing in cells):
            return cells
    except TypeError:
        pass  # None or a set of candidates: looked at one by one below
    for position, value in enumerate(values):
        if not value and missing is not None:
            continue
        if not isinstance(value, str):
            what = "a missing tag" if value is None else f"the candidate tags {sorted(value)}"
            raise cannot_hold(format, what, sentence, position)
        if value in ("", missing) or value != value.strip(padding) or not set(forbidden).isdisjoint(value):
            raise cannot_hold(format, f"the token or tag {value[:40]!r}", sentence, position)
    return [cell or missing or "" for cell in cells]
