"""What the caller asked of a reader."""

import warnings
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

Column = str | int | None


@dataclass(slots=True)
class Options:
    """See `read_corpus` and `open_input`. With `tagging`, the tag column may be empty or absent."""

    column: Column = None
    word_column: Column = None
    header: bool | None = None
    traces: bool | None = None
    # What a tagger remembers. These apply only where a file has such a column.
    default_columns: Sequence[str] = ()
    default_word_column: str | None = None
    known_tags: Collection[str] = ()
    tagging: bool = False
    words_only: bool = False  # a reader may leave out the trees, and the old tags of a column that is named
    on_cut: Callable[[str], object] | None = None
    cut_reported: bool = False

    def report_cut(self, message: str) -> None:
        if not self.cut_reported:
            self.cut_reported = True
            (self.on_cut or warnings.warn)(message)
