"""What the caller asked of a reader."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

from seqbp.corpus.sentence import Sentence
from seqbp.corpus.tagsets import TRACE
from seqbp.errors import SeqbpError

Column = str | int | None


class CorpusOrTagger(Protocol):
    """Both remember how a corpus was read."""

    @property
    def column(self) -> str | None: ...

    @property
    def reading(self) -> Mapping[str, Any]: ...


class TextCutter(Protocol):
    """What a reader needs of a `Tokenizer`."""

    def windows(self, chunks: Iterable[str]) -> Iterator[Any]: ...
    def sentences(self, window: Any, *, multiwords: bool, exact_offsets: bool) -> list[Sentence]: ...
    def tokenize_many(self, texts: Iterable[str], *, multiwords: bool, exact_offsets: bool) -> list[list[Sentence]]: ...


def no_tokenizer() -> TextCutter:
    raise SeqbpError("raw text has no tags")


@dataclass(slots=True)
class Options:
    """The arguments of `read_corpus`, which explains them, and what follows from them."""

    column: Column = None
    tagset: str | None = None
    format: str | None = None
    encoding: str | None = None
    word_column: Column = None
    header: bool | None = None
    traces: bool | None = None
    source_tagset: str | None = None
    on_cut: Callable[[str], object] | None = None
    labels: Sequence[str] | None = None
    # These apply only where a file has such a column.
    default_labels: Sequence[str] | None = None  # and only if its tags are integers
    default_columns: Sequence[str] = ()
    default_word_column: str | None = None
    known_tags: Collection[str] = ()  # a tagger's own
    tagging: bool = False  # the tag column may be empty or absent
    words_only: bool = False  # a reader may leave out the trees, and the old tags of a column that is named
    cut_reported: bool = False
    may_be_blank: bool = False  # other columns are wanted too, so the tag column need have no tags
    # For raw text. The tokeniser is asked for only when there is some, since a model may have none.
    tokenizer: Callable[[], TextCutter] = no_tokenizer
    multiwords: bool = True
    exact_offsets: bool = True

    @property
    def splitting(self) -> dict[str, bool]:
        return {"multiwords": self.multiwords, "exact_offsets": self.exact_offsets}

    def like(self, other: CorpusOrTagger | None, default_column: Column = None) -> "Options":
        """These options, with what the `other` remembers in place of those that were not given."""
        remembered = {} if other is None else other.reading
        columns, tags = [getattr(other, "column", None), default_column], frozenset(getattr(other, "tags", ()))
        return replace(
            self,
            tagset=self.tagset or remembered.get("tagset"),
            source_tagset=self.source_tagset or remembered.get("source_tagset"),
            traces=self.traces if other is None or self.traces is not None else remembered.get("traces", TRACE in tags),
            default_columns=[str(column) for column in columns if column is not None],
            default_labels=remembered.get("labels"),
            default_word_column=remembered.get("word_column"),
            known_tags=tags,
            may_be_blank=remembered.get("may_be_blank", False),
        )
