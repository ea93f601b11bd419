"""Choosing the column that holds the tags, by the same rules in every format."""

from collections.abc import Sequence
from typing import NamedTuple

from seqbp.corpus.options import Column, Options
from seqbp.errors import SeqbpError, unknown_name

POS_NAMES = frozenset({"tag", "tags", "pos", "postag", "postags", "partofspeech", "upos", "upostag", "xpos", "xpostag"})
TAG_NAMES = POS_NAMES | {"label", "labels", "chunk", "chunktag", "chunktags", "ner", "nertag", "nertags"}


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


def find_column(names: Sequence[str], column: Column) -> int | None:
    if is_number(column):
        return int(str(column)) - 1 if 1 <= int(str(column)) <= len(names) else None
    if column in names:
        return names.index(column)
    plain = [plain_name(name) for name in names]
    return plain.index(plain_name(column)) if plain_name(column) in plain else None


def require_column(where: str, names: Sequence[str], column: Column) -> int:
    place = find_column(names, column)
    if place is not None:
        return place
    if is_number(column) or all(map(is_number, names)):
        raise SeqbpError(f"{where}: there is no column {column!r}; give a number from 1 to {len(names)}")
    raise SeqbpError(f"{where}: {unknown_name('column', column, names)}")


def choose_target(where: str, names: Sequence[str], word: int, candidates: Sequence[int], options: Options) -> Target:
    """The column asked for; else the model's, if the file has it; else UPOS or the only candidate."""
    if options.column is not None:
        return _asked_for(where, names, word, options)
    if options.default_column is not None and (target := _remembered(names, word, options)):
        return target
    candidates = [place for place in candidates if plain_name(names[place]) == "upos"] or candidates
    if len(candidates) == 1:
        return Target(names[candidates[0]], candidates[0])
    if candidates:
        listed = ", ".join(names[place] for place in candidates[:10])
        refusal = f"{where}: the tags could be in any of columns {listed}; choose with --column (column=)"
    else:
        refusal = f"{where}: no tag column was found; check --from (format=) and --column (column=)"
    if not options.tagging:
        raise SeqbpError(refusal)
    return Target("tag", refusal=refusal if candidates else None)


def _asked_for(where: str, names: Sequence[str], word: int, options: Options) -> Target:
    column = options.column
    is_new = str(column) == str(len(names) + 1) or not is_number(column)
    if options.tagging and is_new and find_column(names, column) is None:
        return Target(str(column))
    place = require_column(where, names, column)
    if place == word:
        raise SeqbpError(f"{where}: column {column} holds the words, not tags; choose another with --column")
    return Target(names[place], place)


def _remembered(names: Sequence[str], word: int, options: Options) -> Target | None:
    column = options.default_column
    if is_number(column) and not all(map(is_number, names)):
        return None  # a number learnt from a bare column file means nothing among named columns
    place = find_column(names, column)
    if place is not None:
        return None if place == word else Target(names[place], place)
    # A chunker's output gets a column of its own: it must not overwrite the POS tags that it reads.
    if options.tagging and plain_name(column) not in POS_NAMES:
        return Target(str(column))
    return None
