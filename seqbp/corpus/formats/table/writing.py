"""Tables for sentences that came from somewhere else."""

from collections.abc import Mapping, Sequence
from typing import Any

from seqbp.corpus.formats.table.dialect import Dialect, spreadsheet_quoted
from seqbp.corpus.formats.table.header import ASIDE, names_columns
from seqbp.corpus.sentence import Schema, Sentence
from seqbp.corpus.streams.columns import TAG_NAMES, WORD_NAMES, find_column, is_number
from seqbp.corpus.streams.records import Extras, cannot_hold, writable
from seqbp.corpus.tagsets import is_known_tag
from seqbp.corpus.values import Label

_CSV = Dialect(",")
_USUAL = {
    "csv": Schema("csv", ("sentence", "word", "tag"), "word", "tag", "sentence"),
    "tsv": Schema("tsv", ("word", "tag"), "word", "tag"),
}


def write_table(
    format: str, sentence: Sentence, tags: Sequence[Label], extras: Extras, number: int, schema: Schema | None
) -> str:
    """The rows of sentence `number`, from 1. They have the columns of `schema`, or else just words and tags."""
    format = "csv" if format == "csv" else "tsv"
    own = schema or _USUAL[format]
    forbidden, breaks = ("", "") if format == "csv" else ("\t", "\n")
    given: Mapping[Any, Sequence[Label]] = {
        own.sentence_id: [str(number)] * len(sentence),
        **(sentence.columns if schema else {}),
        own.word_column: sentence.words,
        own.column: tags,
    }
    columns = {}
    for name, values in ({name: given[name] for name in own.names} | extras.as_columns()).items():
        if name == own.word_column:  # a word of nothing but spaces reads back too
            checked = [word if word.strip(" ") else "_" * len(word) for word in sentence.words]
            writable(checked, format, sentence, forbidden, padding=" " * (format == "tsv"), breaks=breaks)
        else:
            cells = values if name == own.column else [value or None for value in values]
            values = writable(cells, format, sentence, forbidden, missing="", breaks=breaks)
        columns[name] = values
    rows = list(zip(*columns.values()))
    header = [tuple(columns)] if number == 1 and _needs_header(format, own, schema is None, rows[0], extras) else []
    if format == "csv":
        ending = [] if own.sentence_id else [[""] * len(columns)]
        return "".join(",".join(map(_CSV.spell, row)) + "\n" for row in header + rows + ending)
    text = "\n".join(map("\t".join, header + rows)) + "\n\n"
    if any(map(text.__contains__, ('"', "-DOCSTART-", "%%", " = ", "\t\n", "\t".join(columns)))):
        _refuse_lookalikes(sentence, rows, tuple(columns))
    return "".join(f"{line}\n" for line in sentence.comments if schema) + text


def _needs_header(format: str, schema: Schema, is_usual: bool, row: Sequence[str], extras: Extras) -> bool:
    """Words and tags in TSV go without one, unless the first token could pass for a header or a title."""
    if is_usual and format == "tsv":
        is_named = find_column(row, *WORD_NAMES, *TAG_NAMES) is not None and not is_known_tag(row[1])
        return bool(extras.columns) or not row[1] or names_columns(row) or is_named
    return not all(map(is_number, schema.names))


def _refuse_lookalikes(sentence: Sentence, rows: Sequence[Sequence[str]], names: Sequence[str]) -> None:
    for position, row in enumerate(rows):
        if any(map(spreadsheet_quoted, row)) or ASIDE.fullmatch("\t".join(row)) or row == names:
            what = f"the token {sentence.words[position][:40]!r}, which would be read as markup"
            raise cannot_hold("tsv", what, sentence, position)
