"""A sentence as CoNLL-U, with all that it holds."""

import re
from collections.abc import Sequence
from itertools import count, pairwise

from seqbp.corpus.formats.conllu import NAMES, with_confidences, writable_cells
from seqbp.corpus.sentence import Schema, Sentence
from seqbp.corpus.streams.columns import plain_name
from seqbp.corpus.streams.entries import Extras, Tags, cannot_hold, writable

_SENTENCE_ID = re.compile(r"^(# sent_id = )\d+$", re.MULTILINE)
_NO_SPACE = "SpaceAfter=No"
_EDGE_FROM_EMPTY_NODE = re.compile(r"\|\d+\.\d+:")
_DECLARATION = "# global.columns"


def write_conllu(
    sentence: Sentence, tags: Tags, extras: Extras, number: int, schema: Schema | None, column: str | None
) -> str:
    """Sentence `number`, from 1, in the columns of `schema`. The tags go under `column` if it holds tags, else UPOS."""
    names = schema.names if schema else NAMES
    if lacking := set(extras.columns or ()).difference(names):
        raise cannot_hold("conllu", f"the column {min(lacking)!r}", sentence)
    table: dict[str, Sequence[str]] = dict.fromkeys(names, ["_"] * len(sentence))
    table["id"] = list(map(str, range(1, len(sentence) + 1)))
    table[(schema and schema.word_column) or "form"] = writable(sentence.words, "conllu", sentence, "\t\n", padding=" ")
    for name, values in (_known_columns(sentence, names) | dict(extras.columns or {})).items():
        is_as_read = name != "deprel" and not isinstance(sentence.columns, dict)  # from CoNLL-U, and never changed
        table[name] = values if is_as_read else writable_cells(name, values, sentence, is_target=False)
    if tags and (sentence.tags is not None or any(tags)):
        name = next((each for each in names[2:] if plain_name(each) == plain_name(column) != "head"), "upos")
        table[name] = writable_cells(name, tags, sentence)
    if not sentence.empty_nodes and _EDGE_FROM_EMPTY_NODE.search("|" + "|".join(table.get("deps", ()))):
        table["deps"] = ["_" if "_" in edge else ":".join(edge) for edge in zip(table["head"], table["deprel"])]
    comments = _comments(sentence, table, number, names)
    if extras.confidences is not None:
        table["misc"] = with_confidences(table["misc"], extras)
    return "\n".join([*comments, *_rows(sentence, table)]) + "\n\n"


def renumbered(text: str, first: int) -> str:
    """Sentences from `write_conllu`, with ids that count from `first`."""
    numbers = count(first)
    return _SENTENCE_ID.sub(lambda match: f"{match[1]}{next(numbers)}", text)


def _known_columns(sentence: Sentence, names: Sequence[str]) -> dict[str, Sequence[str]]:
    known = {name: sentence.columns[name] for name in sentence.columns if name in names[1:]}
    if sentence.heads is not None:
        known["head"] = list(map(str, sentence.heads))
    if sentence.relations is not None:
        known["deprel"] = sentence.relations
    if sentence.offsets is not None and "misc" not in known:
        gaps = ("_" if end < start else _NO_SPACE for (_, end), (start, _) in pairwise(sentence.offsets))
        known["misc"] = [*gaps, "_"]
    return known


def _rows(sentence: Sentence, table: dict[str, Sequence[str]]) -> list[str]:
    """A multiword token stands before its first word, and an empty node after the word that its id names."""
    rows = list(map("\t".join, zip(*table.values())))
    others = [(int(line.partition(".")[0]), line) for line in sentence.empty_nodes]
    for token in sentence.multiwords:
        cells = {**token.columns, "id": f"{token.start + 1}-{token.stop}", "form": token.form}
        others.append(
            (token.start, "\t".join(writable([cells.get(name, "_") for name in table], "conllu", sentence, "\t\n")))
        )
    for place, line in reversed(sorted(others, key=lambda other: other[0])):  # noqa: C413 (ties keep their order)
        rows.insert(place, line)
    return rows


def _comments(sentence: Sentence, table: dict[str, Sequence[str]], number: int, names: Sequence[str]) -> list[str]:
    """One that was read from CoNLL-U has just its own. Any other gets the two that UD requires."""
    comments = [each if each.lstrip(" ").startswith("#") else f"# {each}" for each in sentence.comments]
    writable(comments, "conllu", sentence, forbidden="\n", padding="")
    if number == 1 and tuple(names) != NAMES and not "".join(comments[:1]).startswith(_DECLARATION):
        comments.insert(0, f"{_DECLARATION} = {' '.join(names).upper()}")
    if sentence.source and sentence.source.schema.format == "conllu":
        return comments
    given = {each.partition("=")[0].strip("# ") for each in comments}
    required = {"sent_id": number, "text": _text(sentence, table["form"], table["misc"])}
    return comments + [f"# {key} = {value}" for key, value in required.items() if key not in given]


def _text(sentence: Sentence, words: Sequence[str], misc: Sequence[str]) -> str:
    tokens = list(zip(words, misc))
    for token in reversed(sentence.multiwords):
        tokens[token.start : token.stop] = [(token.form, token.columns.get("misc", "_"))]
    return "".join(form if _NO_SPACE in cell.split("|") else f"{form} " for form, cell in tokens).removesuffix(" ")
