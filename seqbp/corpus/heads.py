"""The head column of a dependency tree."""

from collections.abc import Sequence

from seqbp.corpus.sentence import Source
from seqbp.errors import SeqbpError

_SMALL_NUMBERS = {str(number): number for number in range(1000)}  # three times faster than int()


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
