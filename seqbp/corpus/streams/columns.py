"""Which column holds what, by the same rules in every format."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from seqbp.corpus.streams.options import Column, Options
from seqbp.errors import SeqbpError

# Names are compared in their plain form. Where a file has several of one kind, the earliest here is taken.
WORD_NAMES = ("word", "token", "form", "wordform", "words", "tokens", "text")
POS_NAMES = ("tag", "tags", "pos", "postag", "postags", "partofspeech", "upos", "upostag", "xpos", "xpostag")
TAG_NAMES = (*POS_NAMES, "label", "labels", "chunk", "chunktag", "chunktags", "ner", "nertag", "nertags")
HEAD_NAMES = ("head", "heads")
RELATION_NAMES = ("deprel", "deprels", "relation", "relations", "rel", "dep")
ID_NAMES = ("id", "tokenid", "wordid", "index", "idx", "position", "sid")
_NUMBER_NAMES = ("id", "idx", "index", "no", "nr", "num", "number", "")
SENTENCE_NAMES = tuple(stem + ending for ending in _NUMBER_NAMES for stem in ("sentence", "sent"))
DOCUMENT_NAMES = ("docid", "documentid", "textid", "fileid", "doc", "document")
KNOWN_NAMES = {*WORD_NAMES, *TAG_NAMES, *HEAD_NAMES, *RELATION_NAMES, *ID_NAMES, *SENTENCE_NAMES, "lemma"}


class Target(NamedTuple):
    """The tag column. `place` is None if the file lacks it; `refusal` says why it cannot be written."""

    name: str
    place: int | None = None
    refusal: SeqbpError | None = None


def plain_name(name: object) -> str:
    """A column name without case or punctuation, so that `Sentence #` is `sentence`."""
    return "".join(filter(str.isalnum, str(name).casefold()))


def is_number(column: object) -> bool:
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

    def refusal(self, cause: str) -> SeqbpError:
        """An error that asks for a column shows what each holds."""
        starts = (" ".join(" ".join(str(cell)[:16].split()) for cell in cells[:3]) for cells in self.values[:20])
        shown = "; ".join(f"{name[:30]} ({start})" if start else name[:30] for name, start in zip(self.names, starts))
        return SeqbpError(f"{self.where}: {cause}. The columns are: {shown or 'none'}")

    def require(self, column: Column) -> int:
        if (place := find_column(self.names, column)) is None:
            raise self.refusal(f"there is no column {column!r}; give a name, or a number from 1 to {len(self.names)}")
        return place

    def choose_words(self, preferred: str | None = None) -> int | None:
        """The column asked for; else the tagger's, if the file has it; else one with a name for words."""
        if self.options.word_column is not None:
            return self.require(self.options.word_column)
        return find_column(self.names, *self._usable(self.options.default_word_column, preferred), *WORD_NAMES)

    def choose_target(self, word: int, candidates: Sequence[int]) -> Target:
        """The column asked for; else the tagger's, if the file has it; else UPOS or the only candidate."""
        names, options = self.names, self.options
        if options.column is not None:
            return self._asked_for(word, options.column)
        if (place := find_column(names, *self._usable(*options.default_columns))) not in (None, word):
            return Target(names[place], place)
        # A chunker's output gets a column of its own: it must not overwrite the POS tags that it reads.
        own = self._usable(*options.default_columns[:1])
        if options.tagging and place is None and own and plain_name(own[0]) not in POS_NAMES:
            return Target(own[0])
        candidates = [place for place in candidates if plain_name(names[place]) == "upos"] or candidates
        if len(candidates) == 1:
            return Target(names[candidates[0]], candidates[0])
        listed = ", ".join(names[place] for place in candidates[:10])
        cause = f"the tags could be in any of columns {listed}" if candidates else "no tag column was found"
        refusal = self.refusal(f"{cause}; choose with `column=`, or if this is no table, with `format=`")
        if not options.tagging:
            raise refusal
        return Target("tag", refusal=refusal if candidates else None)

    def _usable(self, *remembered: str | None) -> list[str]:
        """A number that was learnt from a file without a header means nothing among named columns."""
        return [each for each in remembered if each and (not is_number(each) or all(map(is_number, self.names)))]

    def _asked_for(self, word: int, column: Column) -> Target:
        is_new = str(column) == str(len(self.names) + 1) or not is_number(column)
        if self.options.tagging and is_new and find_column(self.names, column) is None:
            return Target(str(column))
        if (place := self.require(column)) == word:
            raise self.refusal(f"column {column} holds the words; choose another `column=`, or another `word_column=`")
        return Target(self.names[place], place)


def check_only_tag_column(where: str, options: Options) -> None:
    """For a format that has just words and tags. Asking a corpus in it for any other column is an error."""
    if not options.tagging:
        Columns(where, {"word": (), "tag": ()}, options).choose_target(0, [1])
