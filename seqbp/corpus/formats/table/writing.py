"""Tables for sentences that came from somewhere else."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from seqbp.corpus.formats.table.dialect import Dialect, spreadsheet_quoted
from seqbp.corpus.formats.table.header import ASIDE, names_columns
from seqbp.corpus.sentence import Schema, Sentence
from seqbp.corpus.streams.columns import TAG_NAMES, WORD_NAMES, find_column, is_number
from seqbp.corpus.streams.entries import Extras, Tags, cannot_hold, writable
from seqbp.corpus.tagsets import is_known_tag

_TABS = Dialect("\t")
csv_cell = lru_cache(maxsize=1 << 14)(Dialect(",").spell)


@lru_cache(maxsize=1 << 14)
def tsv_cell(value: str) -> str:
    """Quoted where pandas and spreadsheets need that, for a table that is theirs to read."""
    return _TABS.spell(value, quoted=any(map(value.__contains__, '"\t\r\n')))


def write_csv(sentence: Sentence, tags: Tags, extras: Extras, number: int, schema: Schema | None) -> str:
    """The rows of sentence `number`, from 1. They have the columns of `schema`, or else that number, words and tags."""
    columns = _columns("csv", sentence, tags, extras, schema)
    columns = columns if schema else {"sentence": [str(number)] * len(tags), **columns}
    rows = list(map(",".join, zip(*(map(csv_cell, cells) for cells in columns.values()))))
    if number == 1 and not (schema and all(map(is_number, schema.names))):
        rows.insert(0, ",".join(map(csv_cell, columns)))
    if schema and not schema.sentence_id:
        rows.append("," * (len(columns) - 1))
    return "\n".join(rows) + "\n"


def write_tsv(sentence: Sentence, tags: Tags, extras: Extras, number: int, schema: Schema | None) -> str:
    """As `write_csv`, but a blank line ends the sentence."""
    columns = _columns("tsv", sentence, tags, extras, schema)
    header, text = "\t".join(columns), "\n".join(map("\t".join, zip(*columns.values()))) + "\n\n"
    if any(map(text.__contains__, ('"', "-DOCSTART-", "%%", " = ", "\t\n", header))):
        for position, row in enumerate(text[:-2].split("\n")):
            if row == header or ASIDE.fullmatch(row) or ('"' in row and any(map(spreadsheet_quoted, row.split("\t")))):
                what = f"the token {sentence.words[position][:40]!r}, which would be read as markup"
                raise cannot_hold("tsv", what, sentence, position)
    if number == 1 and _needs_header([cells[0] for cells in columns.values()], extras, schema):
        text = f"{header}\n{text}"
    return "".join(f"{line}\n" for line in sentence.comments) + text if schema else text


def _columns(format: str, sentence: Sentence, tags: Tags, extras: Extras, schema: Schema | None) -> dict[str, Any]:
    """The cells of each column, once it is sure that they will read back."""
    words, (forbidden, padding) = sentence.words, ("\t\n", " ") if format == "tsv" else ("", "")
    # A word of nothing but spaces reads back too.
    checked = [word if word.strip(" ") else "_" * len(word) for word in words] if " " in "".join(words) else words
    writable(checked, format, sentence, forbidden, padding=padding)
    columns: dict[Any, Tags] = {"word": words, "tag": tags}
    if schema:
        columns = {name: sentence.columns.get(name, words) for name in schema.names} | {schema.column: tags}
    columns |= extras.as_columns()
    for name, cells in columns.items():
        if cells is not words:
            columns[name] = writable(cells, format, sentence, forbidden, missing="")
    return columns


def _needs_header(row: Sequence[str], extras: Extras, schema: Schema | None) -> bool:
    """Words and tags in TSV go without one, unless the first token could pass for a header or a title."""
    if schema:
        return not all(map(is_number, schema.names))
    is_named = find_column(row, *WORD_NAMES, *TAG_NAMES) is not None and not is_known_tag(row[1])
    return bool(extras.columns) or not row[1] or names_columns(row) or is_named
