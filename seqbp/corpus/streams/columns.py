"""Which column holds what, by the same rules in every format."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from seqbp.corpus.sentence import Source
from seqbp.corpus.streams.options import Column, Options
from seqbp.errors import SeqbpError

# Names are compared in their plain form. Where a file has several of one kind, the earliest here is taken.
WORD_NAMES = ("word", "token", "form", "wordform", "words", "tokens", "text")
POS_NAMES = ("tag", "tags", "pos", "postag", "postags", "partofspeech", "upos", "upostag", "xpos", "xpostag")
TAG_NAMES = (*POS_NAMES, "label", "labels", "chunk", "chunktag", "chunktags", "ner", "nertag", "nertags")
HEAD_NAMES = ("head", "heads")
RELATION_NAMES = ("deprel", "deprels", "relation", "relations", "rel", "dep")
ID_NAMES = ("id", "tokenid", "wordid", "index", "idx", "position", "sid")
SENTENCE_NAMES = tuple(
    stem + ending for ending in ("id", "idx", "index", "no", "nr", "num", "number", "") for stem in ("sentence", "sent")
)
DOCUMENT_NAMES = ("docid", "documentid", "textid", "fileid", "doc", "document")
OTHER_NAMES = (*HEAD_NAMES, *RELATION_NAMES, *ID_NAMES, *SENTENCE_NAMES, "lemma")

_OR_FORMAT = ", or if this is no table of words and tags, name its format with `format=`"
_SMALL_NUMBERS = {str(number): number for number in range(1000)}  # three times faster than int()


class Target(NamedTuple):
    """The tag column. `place` is None if the file lacks it; `refusal` says why it cannot be written."""

    name: str
    place: int | None = None
    refusal: str | None = None


def plain_name(name: object) -> str:
    """A column name without case or punctuation, so that `Sentence #` is `sentence`."""
    return "".join(filter(str.isalnum, str(name).casefold()))


def is_number(column: Column) -> bool:
    return str(column).removeprefix("-").isdecimal() and len(str(column)) < 10


def find_column(names: Sequence[str], *wanted: Column) -> int | None:
    """The place of the first of the `wanted` that is there, each a name or a number from 1."""
    plain = list(map(plain_name, names))
    for column in wanted:
        if is_number(column):
            if 1 <= int(str(column)) <= len(names):
                return int(str(column)) - 1
        elif column in names:
            return names.index(column)
        elif column is not None and plain_name(column) in plain:
            return plain.index(plain_name(column))
    return None


class Columns:
    """A file's columns, with their first values, for choosing among."""

    def __init__(self, where: str, sample: Mapping[str, Sequence[Any]], options: Options) -> None:
        self.where, self.options = where, options
        self.names, self.values = tuple(sample), list(sample.values())

    def asking(self, cause: str) -> str:
        """A message that asks for a column shows what each holds."""
        starts = (" ".join(" ".join(str(cell)[:16].split()) for cell in cells[:3]) for cells in self.values[:20])
        shown = "; ".join(f"{name[:30]} ({start})" if start else name[:30] for name, start in zip(self.names, starts))
        return f"{self.where}: {cause}. The columns are: {shown or 'none'}"

    def require(self, column: Column) -> int:
        if (place := find_column(self.names, column)) is None:
            raise SeqbpError(
                self.asking(f"there is no column {column!r}; give a name, or a number from 1 to {len(self.names)}")
            )
        return place

    def remembered(self, *columns: str | None) -> int | None:
        """A number that was learnt from a file without a header means nothing among named columns."""
        is_bare = all(map(is_number, self.names))
        return find_column(self.names, *(column for column in columns if is_bare or not is_number(column)))

    def choose_words(self, preferred: str | None = None) -> int | None:
        """The column asked for; else the tagger's, if the file has it; else one with a name for words."""
        if self.options.word_column is not None:
            return self.require(self.options.word_column)
        return self.remembered(self.options.default_word_column, preferred, *WORD_NAMES)

    def choose_target(self, word: int, candidates: Sequence[int]) -> Target:
        """The column asked for; else the tagger's, if the file has it; else UPOS or the only candidate."""
        if self.options.column is not None:
            return self._asked_for(word, self.options.column)
        if (place := self.remembered(*self.options.default_columns)) not in (None, word):
            return Target(self.names[place], place)
        # A chunker's output gets a column of its own: it must not overwrite the POS tags that it reads.
        for own in self.options.default_columns[:1] if self.options.tagging and place is None else ():
            if plain_name(own) not in POS_NAMES and (all(map(is_number, self.names)) or not is_number(own)):
                return Target(own)
        candidates = [place for place in candidates if plain_name(self.names[place]) == "upos"] or candidates
        if len(candidates) == 1:
            return Target(self.names[candidates[0]], candidates[0])
        if candidates:
            listed = ", ".join(self.names[place] for place in candidates[:10])
            refusal = self.asking(f"the tags could be in any of columns {listed}; choose with `column=`{_OR_FORMAT}")
        else:
            refusal = self.asking(f"no tag column was found; name one with `column=`{_OR_FORMAT}")
        if not self.options.tagging:
            raise SeqbpError(refusal)
        return Target("tag", refusal=refusal if candidates else None)

    def _asked_for(self, word: int, column: Column) -> Target:
        is_new = str(column) == str(len(self.names) + 1) or not is_number(column)
        if self.options.tagging and is_new and find_column(self.names, column) is None:
            return Target(str(column))
        if (place := self.require(column)) == word:
            cause = f"column {column} holds the words; choose another with `column=`, or move those with `word_column=`"
            raise SeqbpError(self.asking(cause))
        return Target(self.names[place], place)


def only_tag_column(where: str, options: Options) -> str:
    """For a format that has just words and tags. Asking it for any other column is an error."""
    if not options.tagging:
        Columns(where, {"word": (), "tag": ()}, options).choose_target(0, [1])
    return "tag"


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
