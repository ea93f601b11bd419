"""Files that have a document in each row: CSV, JSON Lines, a JSON array, or Parquet.

A row that cannot be read is yielded as its error, so that the caller may go on with the others.
"""

import csv
import json
import re
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from seqbp._support.extras import needs_extra
from seqbp.corpus.formats.table.header import EXCEL_LINE
from seqbp.corpus.streams.columns import find_column
from seqbp.corpus.streams.limits import MAX_ARRAY_LENGTH, MAX_LINE_LENGTH
from seqbp.corpus.streams.options import Column
from seqbp.corpus.streams.sources import TextFile
from seqbp.errors import SeqbpError

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\0"  # no text holds one
_TITLE_LINES = 9  # that may come above the header
_PARQUET_ROWS = 1024  # that are read at once


class Row(NamedTuple):
    place: str  # as a message names it
    values: dict[str, Any]


def csv_rows(file: TextFile, text_column: Column) -> Iterator[Row | SeqbpError]:
    """The header, as a row of empty cells, and then the rows. Spreadsheets leave out empty cells and add empty rows."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))
    lines = (line + ending for chunk in file.chunks() for _, line, ending in chunk.lines())
    first = list(islice(lines, _TITLE_LINES + 1))
    if not "".join(first).strip():
        return
    start, mark = _find_header(first, text_column)
    is_padded = f"{mark} " in first[start]
    reader = csv.reader(chain(first[start:], lines), delimiter=mark, skipinitialspace=is_padded, strict=True)
    line = start + 1
    try:
        names = [name.strip() or str(number) for number, name in enumerate(next(reader), 1)]
        if (wanted := find_column(names, text_column)) is not None and names.count(names[wanted]) > 1:
            raise file.error(line, f"the header has {names.count(names[wanted])} columns named {names[wanted][:40]!r}")
        yield Row(file.name, dict.fromkeys(names, ""))
        line = start + reader.line_num + 1
        for cells in reader:
            is_cut = wanted is not None and len(cells) <= wanted and len(names) > 1 and "".join(cells).strip()
            if is_cut or "".join(cells[len(names) :]).strip():
                counts = f"the row that starts {cells[0][:30]!r} has {len(cells)} cells, and the header {len(names)}"
                yield file.error(line, f"{counts}; a text with a line break or {mark!r} in it goes in quotes")
            elif len(cells) > 1 or "".join(cells).strip() or len(names) == 1:
                yield Row(f"{file.name}, line {line}", dict(zip(names, cells)))
            line = start + reader.line_num + 1
    except csv.Error as error:
        cause = "a quoted cell ends with a quote, and any quote inside it is written twice"
        raise file.error(line, f"this row and those after it cannot be read ({error}); {cause}") from None


def _find_header(lines: list[str], text_column: Column) -> tuple[int, str]:
    """The first line that names the text column, or else the first of all; and the separator that cuts it most."""
    found = []
    for at, line in enumerate(lines):
        if line.strip() and not EXCEL_LINE.match(line.strip() + "\n"):
            for mark in _NO_SEPARATOR + _SEPARATORS:
                names = [name.strip() for name in next(csv.reader([line], delimiter=mark, skipinitialspace=True))]
                found.append((find_column(names, text_column) is not None, -at, len(names), mark))
    _, at, _, mark = max(found, key=lambda each: each[:3], default=(0, 0, 0, _NO_SEPARATOR))
    return -at, mark


def json_rows(file: TextFile) -> Iterator[Row | SeqbpError]:
    """An object on each line, or one array of objects."""
    if re.match(r"\s*\[", file.head):
        yield from (_row(f"{file.name}, item {number}", each) for number, each in enumerate(_array(file), 1))
        return
    for number, line, _ in chain.from_iterable(chunk.lines() for chunk in file.chunks()):
        if line.strip():
            try:
                values = json.loads(line)
            except (ValueError, RecursionError) as error:
                yield file.error(number, f"not JSON ({getattr(error, 'msg', error)}); each line holds one whole object")
            else:
                yield _row(f"{file.name}, line {number}", values)


def _array(file: TextFile) -> list[Any]:
    parts, size = [], 0
    for chunk in file.chunks(whole_lines=False, whole_words=False):
        parts.append(chunk.text)
        if (size := size + len(chunk.text)) > MAX_ARRAY_LENGTH:
            raise file.too_large(1, "the JSON array", MAX_ARRAY_LENGTH)
    try:
        return json.loads("".join(parts))
    except (ValueError, RecursionError) as error:
        raise file.error(getattr(error, "lineno", 1), f"not JSON ({getattr(error, 'msg', error)})") from None


def _row(place: str, values: Any) -> Row | SeqbpError:
    return Row(place, values) if isinstance(values, dict) else SeqbpError(f"{place}: expected a JSON object")


def parquet_rows(path: str, name: str, choose: Callable[[Row], list[str]]) -> Iterator[Row]:
    """As `csv_rows`. Given the header, `choose` says which columns to read."""
    with needs_extra("parquet"):
        import pyarrow
        import pyarrow.parquet

    try:
        with open(path, "rb") as stream:  # noqa: PTH123 (given a name, pyarrow would fetch a URL)
            file = pyarrow.parquet.ParquetFile(stream)
            yield (header := Row(name, dict.fromkeys(file.schema_arrow.names, "")))
            batches = file.iter_batches(_PARQUET_ROWS, columns=sorted(set(choose(header))))
            for number, values in enumerate(chain.from_iterable(batch.to_pylist() for batch in batches), 1):
                yield Row(f"{name}, row {number}", values)
    except (OSError, UnicodeError, pyarrow.ArrowException) as error:
        raise SeqbpError(f"cannot read {name} as Parquet: {getattr(error, 'strerror', None) or error}") from None
