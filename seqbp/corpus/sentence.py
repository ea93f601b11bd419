"""The one sentence type, and a corpus of them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, NamedTuple, Self, overload

from seqbp.corpus.values import Label, as_labels, as_list, as_words, candidates, tags_in
from seqbp.errors import SeqbpError

# A token's custom features: names, or a mapping from name to a string, a flag or a number.
TokenFeatures = Mapping[str, Any] | Iterable[str]

_SHOWN = 6  # tokens, in a preview


class Schema(NamedTuple):
    """A file's format, the names of its columns, and which of them were read as what."""

    format: str
    names: tuple[str, ...] = ()
    word_column: str | None = None
    column: str | None = None  # of the tags
    sentence_id: str | None = None
    token_id: str | None = None


class Source(NamedTuple):
    """Where a sentence came from: a file or corpus name, each token's line if there are lines, and its schema."""

    name: str
    lines: Sequence[int] = ()
    schema: Schema = Schema("")

    def locate(self, position: int = 0) -> str:
        """The place of the token at `position`, as a message names it."""
        return f"{self.name}, line {self.lines[position]}" if self.lines else self.name


class Treebank(NamedTuple):
    """A split of a Universal Dependencies treebank, and its licence as the treebank states it."""

    name: str
    release: str
    split: str
    licence: str


class Multiword(NamedTuple):
    """A written token, such as French `du`, that stands for the words from `start` to `stop - 1`."""

    start: int
    stop: int
    form: str
    columns: Mapping[str, str] = {}  # its own cells, such as {"misc": "SpaceAfter=No"}


class Entity(NamedTuple):
    """A span that a pipeline found, such as a name or a chunk.

    Attributes:
        text: As it was written.
        label: Such as "PER".
        start, end: Its offsets in the document's text, or None if the words were given without one.
        probability: That exactly these words are a span with this label.
        column: The name of the pipeline's column that it is from.
        positions: Those of its words in their sentence.
    """

    text: str
    label: str
    start: int | None
    end: int | None
    probability: float
    column: str
    positions: range


class SpanFault(NamedTuple):
    """A span of an export, or a whole text, that could not be taken as it stood: where, why, and what it was."""

    place: str
    cause: str
    text: str
    start: int | None = None
    end: int | None = None
    label: str | None = None


class _OnDemand:
    """The default of a field that a reader may leave unparsed, for its `columns` object to supply."""

    def __init__(self, default: object) -> None:
        self._default = default

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, sentence: "Sentence | None", owner: type) -> Any:
        return self._default if sentence is None else getattr(sentence.columns, self._name, self._default)


@dataclass(frozen=True, eq=False)
class Sentence(Sequence[tuple[str, Label]]):
    """Words, and whatever else is known about them. It reads as a sequence of (word, tag) pairs.

    Each value for the words may be a list, a tuple, an array or a pandas Series. It is checked and copied.

    Args:
        words: The words, as strings.
        tags: For each word a tag, a set of candidate tags, or None if it is missing.
        heads: Each word's head in a dependency tree. Words count from 1, and 0 marks a root.
        relations: Each word's relation to its head.
        columns: Values for the words by column name. A file gives all its columns but that of the words.
        features: For each word, its custom features.
        offsets: Each word's (start, end), in characters, in the raw text that it was cut from.
        source: Where it was read from.
        text: The sentence as it was written.
        multiwords: Its multiword tokens.
        comments: Its comment lines, each with its `#`.
        empty_nodes: The CoNLL-U lines of its empty nodes.
        metadata: The JSON object that it was read from.
        confidence: For each column that a pipeline filled, the probability of each word's value.
        space_after: False if the next sentence follows it in raw text with no white space between.
        entities: From a pipeline with taggers of spans, the spans that their tags mark.

    Raises:
        SeqbpError: A word is not a string, or some values are not one for each word.

    >>> sentence = Sentence(["Owls", "hoot"], ["NOUN", None], columns={"lemma": ["owl", "hoot"]})
    >>> list(sentence), sentence.columns["lemma"]
    ([('Owls', 'NOUN'), ('hoot', None)], ['owl', 'hoot'])
    """

    words: Sequence[str]
    tags: Sequence[Label] | None = None
    heads: Sequence[int] | None = None
    relations: Sequence[str] | None = None
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    features: Sequence[TokenFeatures] | None = None
    offsets: Sequence[tuple[int, int]] | None = None
    source: Source | None = None
    text: str | None = _OnDemand(None)  # type: ignore[assignment]
    multiwords: Sequence[Multiword] = _OnDemand(())  # type: ignore[assignment]
    comments: Sequence[str] = _OnDemand(())  # type: ignore[assignment]
    empty_nodes: Sequence[str] = _OnDemand(())  # type: ignore[assignment]
    metadata: Mapping[str, Any] | None = None
    confidence: Mapping[str, Sequence[float]] | None = None
    space_after: bool = True
    entities: Sequence[Entity] = ()

    def __post_init__(self) -> None:
        fields = vars(self)
        fields["words"] = as_words(self.words)
        if self.tags is not None:
            fields["tags"] = as_labels(self.tags)
        for name in "heads", "relations", "features", "offsets":
            if fields[name] is not None:
                fields[name] = as_list(fields[name], f"a sentence's {name} are a list")
        if not hasattr(self.columns, "items"):
            raise SeqbpError("a sentence's columns are a mapping from each name to a list of values")
        fields["columns"] = {name: as_list(each, f"column {name!r} is a list") for name, each in self.columns.items()}
        self.check_lengths()
        for name, values in self.columns.items():
            if len(values) != len(self):
                raise SeqbpError(f"a sentence of {len(self)} words has {len(values)} values in column {name!r}")

    def check_lengths(self) -> None:
        """Raise `SeqbpError` unless the tags, heads, relations, features and offsets are one for each word."""
        for name in "tags", "heads", "relations", "features", "offsets":
            if (values := getattr(self, name)) is not None and len(values) != len(self.words):
                raise SeqbpError(f"a sentence of {len(self.words)} words has {len(values)} {name}")

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[tuple[str, Label]]:
        return zip(self.words, [None] * len(self) if self.tags is None else self.tags)

    @overload
    def __getitem__(self, index: int) -> tuple[str, Label]: ...
    @overload
    def __getitem__(self, index: slice) -> list[tuple[str, Label]]: ...
    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return list(self)[index]
        return self.words[index], None if self.tags is None else self.tags[index]

    def __eq__(self, other: object) -> bool:
        """Sentences compare as their (word, tag) pairs, so one equals its nltk form."""
        return list(self) == list(other) if isinstance(other, Sentence | list | tuple) else NotImplemented

    def __repr__(self) -> str:
        return f"Sentence({list(self.words) if self.tags is None else list(self)!r})"


def trusted_sentence(base: Sentence | None = None, /, **fields: Any) -> Sentence:
    """A sentence, or a changed copy of `base`, from lists that seqbp made itself. Nothing is checked or copied."""
    sentence = object.__new__(Sentence)
    fields.setdefault("columns", {} if base is None else base.columns)
    object.__setattr__(sentence, "__dict__", fields if base is None else vars(base) | fields)
    return sentence


class Corpus(list[Sentence]):
    """A list of sentences that remembers how it was read. Slices and sums remember too.

    Args:
        sentences: The sentences.
        column: The name of the column that the tags came from.
        format: The name of the format.

    Attributes:
        reading: The other options of `read_corpus` that a tagger trained on it remembers.
        skipped: How many lines were not blank, and held neither a token nor the header: comments, titles, markup,
            and the ranges and empty nodes of CoNLL-U.
        treebanks: The `name`, `release`, `split` and `licence` of each `ud:` source. A model records them.
        tokenizer: The `Tokenizer` that cut its texts into words, if they came with spans. A model carries it.
        span_faults: A `SpanFault` for each of those spans or texts that was changed or left out.

    >>> Corpus([Sentence(["Hi", "!"], ["INTJ", "PUNCT"])], "upos").summary()
    'column upos, 1 sentences, 2 tokens, 2 tags'
    """

    treebanks: tuple[Treebank, ...] = ()  # unpickling calls `extend` before it sets the attributes
    tokenizer: Any = None
    span_faults: Sequence[SpanFault] = ()

    def __init__(
        self, sentences: Iterable[Sentence] = (), column: str | None = None, format: str | None = None
    ) -> None:
        super().__init__(sentences)
        self.column, self.format = column, format
        self.reading: Mapping[str, Any] = {}
        self.skipped = 0
        self.treebanks = getattr(sentences, "treebanks", ())

    def holding(self, sentences: Iterable[Sentence]) -> Self:
        """A new corpus of the given `sentences` that remembers what this one does."""
        other = type(self)(sentences)
        vars(other).update(vars(self))
        return other

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return self.holding(found) if isinstance(index, slice) else found

    def __add__(self, other: Any) -> Any:
        both = self.holding(self)
        both.extend(other)
        return both

    def __iadd__(self, other: Any) -> Any:
        self.extend(other)
        return self

    def extend(self, sentences: Iterable[Sentence]) -> None:
        """Add the `sentences`, and their `treebanks` if they are a corpus."""
        super().extend(sentences)
        self.treebanks = tuple(dict.fromkeys([*self.treebanks, *getattr(sentences, "treebanks", ())]))

    def tagset(self) -> set[str]:
        """The tags that occur, as tags or among candidates."""
        return tags_in(chain.from_iterable(sentence.tags or () for sentence in self))

    def summary(self) -> str:
        """What was read, in a line."""
        counts = f"{len(self):,} sentences, {sum(map(len, self)):,} tokens, {len(self.tagset()):,} tags"
        return ", ".join(filter(None, [self.format, self.column and f"column {self.column}", counts]))

    def preview(self) -> str:
        """The first words with their tags, in a line."""
        pairs = islice(chain.from_iterable(self), _SHOWN)
        return " ".join(f"{word[:20]}/{'|'.join(sorted(candidates(label)))[:30]}" for word, label in pairs)
