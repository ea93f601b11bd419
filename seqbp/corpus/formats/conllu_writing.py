"""Sentences as CoNLL-U, with all that they hold. A run of like sentences is written a column at a time."""

import re
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain, count, pairwise, starmap
from operator import eq
from typing import Any

from seqbp.corpus.formats.conllu import NAMES, with_confidences, writable_cells
from seqbp.corpus.sentence import Multiword, Schema, Sentence, trusted_sentence
from seqbp.corpus.streams.columns import plain_name
from seqbp.corpus.streams.entries import Extras, Tags, cannot_hold, writable

_SENTENCE_ID = re.compile(r"^(# sent_id = )\d+$", re.MULTILINE)
_NO_SPACE = "SpaceAfter=No"
_SPACING = "_", _NO_SPACE
_EDGE_FROM_EMPTY_NODE = re.compile(r"\|\d+\.\d+:")
_DECLARATION = "# global.columns"
_IDS = list(map(str, range(1, 300)))

Table = dict[str, Sequence[str]]


def likeness(sentence: Sentence) -> tuple[Any, ...]:
    """Sentences can be in one run if this is equal."""
    optional = sentence.tags, sentence.heads, sentence.relations, sentence.offsets
    return type(sentence.columns), *sentence.columns, *[each is None for each in optional]


def write_conllu(
    run: Sequence[Sentence], tags: Tags, extras: Extras, first: int, schema: Schema | None, column: str | None
) -> str:
    """Sentences that count from `first`, in the columns of `schema`. Their tags and extras are given end to end.

    The tags go under `column` if it holds tags, else UPOS. An error gives the right place only in a run of one.
    """
    names, sentence, words = schema.names if schema else NAMES, run[0], _joined(each.words for each in run)
    if lacking := set(extras.columns or ()).difference(names):
        raise cannot_hold("conllu", f"the column {min(lacking)!r}", sentence)
    slices = list(starmap(slice, pairwise(accumulate(map(len, run), initial=0))))
    table: Table = dict.fromkeys(names, ["_"] * len(words))
    table["id"] = _joined(_IDS[:size] if size < len(_IDS) else map(str, range(1, size + 1)) for size in map(len, run))
    table[(schema and schema.word_column) or "form"] = writable(words, "conllu", sentence, "\t\n", padding=" ")
    for name, values in (_known_columns(run, names) | dict(extras.columns or {})).items():
        is_as_read = name != "deprel" and not isinstance(sentence.columns, dict)  # from CoNLL-U, and never changed
        table[name] = values if is_as_read else writable_cells(name, values, sentence, is_target=False)
    if tags and (sentence.tags is not None or any(tags)):
        name = next((each for each in names[2:] if plain_name(each) == plain_name(column) != "head"), "upos")
        table[name] = writable_cells(name, tags, sentence)
    if _EDGE_FROM_EMPTY_NODE.search("|" + "|".join(table.get("deps", ()))):
        table["deps"] = _joined(_edges(each, table, own) for each, own in zip(run, slices))
    spelt = _with_spaces(table["form"], table.get("misc", ()))
    if extras.confidences is not None:
        table["misc"] = with_confidences(table["misc"], extras)
    rows, lines = list(map("\t".join, zip(*table.values()))), []
    for number, sentence, own in zip(count(first), run, slices):
        multiwords = [_spaced(token, sentence) for token in sentence.multiwords]
        lines += _comments(sentence, spelt[own], multiwords, number, names)
        lines += _rows(sentence, rows[own], multiwords, table) if multiwords or sentence.empty_nodes else rows[own]
        lines.append("")
    return "\n".join(lines) + "\n"


def renumbered(text: str, first: int) -> str:
    """Sentences from `write_conllu`, with ids that count from `first`."""
    numbers = count(first)
    return _SENTENCE_ID.sub(lambda match: f"{match[1]}{next(numbers)}", text)


def misc_cells(sentence: Sentence) -> Sequence[str]:
    """Its own, or else its spacing. That of a multiword token is on the token's line."""
    if "misc" in sentence.columns:
        return sentence.columns["misc"]
    if not sentence.offsets:
        return ["_"] * len(sentence)
    starts, ends = zip(*sentence.offsets)
    cells = [*map(_SPACING.__getitem__, map(eq, ends, starts[1:])), _SPACING[not sentence.space_after]]
    for token in sentence.multiwords:
        cells[token.start : token.stop] = "_" * (token.stop - token.start)
    return cells


def with_offsets(sentence: Sentence) -> Sentence:
    """A sentence of raw text with each token's offsets in MISC, as UDPipe writes them."""
    if not sentence.offsets or "misc" in sentence.columns:
        return sentence
    ranges = [f"TokenRange={start}:{end}" for start, end in sentence.offsets]
    cells = [own if cell == "_" else f"{cell}|{own}" for cell, own in zip(misc_cells(sentence), ranges)]
    multiwords = []
    for token in (_spaced(each, sentence) for each in sentence.multiwords):
        misc = f"{token.columns.get('misc', '_')}|{ranges[token.start]}".removeprefix("_|")
        multiwords.append(token._replace(columns={**token.columns, "misc": misc}))
        cells[token.start : token.stop] = "_" * (token.stop - token.start)
    return trusted_sentence(sentence, columns={**sentence.columns, "misc": cells}, multiwords=multiwords)


def with_items(misc: Sequence[str], column: str, values: Sequence[str], sentence: Sentence) -> list[str]:
    """MISC cells with a column that CoNLL-U has no place for, as in `Ner=B-PER`, in place of any old values."""
    key = f"{column.title()}="
    if key in "".join(misc):
        misc = ["|".join(item for item in cell.split("|") if not item.startswith(key)) or "_" for cell in misc]
    values = writable(values, "conllu", sentence, "|\t\n")
    return [key + value if cell == "_" else f"{cell}|{key}{value}" for cell, value in zip(misc, values)]


def _spaced(token: Multiword, sentence: Sentence) -> Multiword:
    if token.columns or not (offsets := sentence.offsets):
        return token
    touches = (
        offsets[token.stop - 1][1] == offsets[token.stop][0] if offsets[token.stop :] else not sentence.space_after
    )
    return token._replace(columns={"misc": _NO_SPACE}) if touches else token


def _joined(parts: Iterable[Any]) -> list[Any]:
    return list(chain.from_iterable(parts))


def _known_columns(run: Sequence[Sentence], names: Sequence[str]) -> Table:
    first, present = run[0], [name for name in run[0].columns if name in names[1:]]
    by_sentence = [[each.columns[name] for name in present] for each in run]
    known: Table = dict(zip(present, map(_joined, zip(*by_sentence))))
    if first.heads is not None:
        known["head"] = list(map(str, _joined(each.heads for each in run)))
    if first.relations is not None:
        known["deprel"] = _joined(each.relations for each in run)
    if first.offsets is not None and "misc" not in known:
        known["misc"] = _joined(map(misc_cells, run))
    return known


def _edges(sentence: Sentence, table: Table, own: slice) -> Sequence[str]:
    """Its DEPS; or the basic tree, if they name an empty node that is not there."""
    if sentence.empty_nodes or not _EDGE_FROM_EMPTY_NODE.search("|" + "|".join(table["deps"][own])):
        return table["deps"][own]
    return ["_" if "_" in edge else ":".join(edge) for edge in zip(table["head"][own], table["deprel"][own])]


def _rows(sentence: Sentence, rows: list[str], multiwords: Sequence[Multiword], names: Iterable[str]) -> list[str]:
    """A multiword token stands before its first word, and an empty node after the word that its id names."""
    others = [(int(line.partition(".")[0]), line) for line in sentence.empty_nodes]
    for token in multiwords:
        cells = {**token.columns, "id": f"{token.start + 1}-{token.stop}", "form": token.form}
        row = writable([cells.get(name, "_") for name in names], "conllu", sentence, "\t\n")
        others.append((token.start, "\t".join(row)))
    for place, line in reversed(sorted(others, key=lambda other: other[0])):  # noqa: C413 (ties keep their order)
        rows.insert(place, line)
    return rows


def _with_spaces(forms: Sequence[str], misc: Sequence[str]) -> list[str]:
    touches = (_NO_SPACE in cell and _NO_SPACE in cell.split("|") for cell in misc)
    return [form if is_joined else form + " " for form, is_joined in zip(forms, touches)]


def _comments(
    sentence: Sentence, spelt: list[str], multiwords: Sequence[Multiword], number: int, names: Sequence[str]
) -> list[str]:
    """One that was read from CoNLL-U has just its own. Any other gets the two that UD requires."""
    if comments := [each if each.lstrip(" ").startswith("#") else f"# {each}" for each in sentence.comments]:
        writable(comments, "conllu", sentence, forbidden="\n", padding="")
    if number == 1 and tuple(names) != NAMES and not "".join(comments[:1]).startswith(_DECLARATION):
        comments.insert(0, f"{_DECLARATION} = {' '.join(names).upper()}")
    if sentence.source and sentence.source.schema.format == "conllu":
        return comments
    for token in reversed(multiwords):
        spelt[token.start : token.stop] = _with_spaces([token.form], [token.columns.get("misc", "_")])
    given = {each.partition("=")[0].strip("# ") for each in comments}
    required = {"sent_id": number, "text": "".join(spelt).removesuffix(" ")}
    return comments + [f"# {key} = {value}" for key, value in required.items() if key not in given]
