"""The readers by format name."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial

from seqbp.corpus.conllu import read_conllu
from seqbp.corpus.detection import detect_format
from seqbp.corpus.inline import read_inline
from seqbp.corpus.jsonl import read_jsonl
from seqbp.corpus.options import Options
from seqbp.corpus.penn import read_penn
from seqbp.corpus.prose import read_text
from seqbp.corpus.records import Item
from seqbp.corpus.sources import TextFile, open_text
from seqbp.corpus.tables import read_table
from seqbp.errors import SeqbpError, unknown_name

_READERS: dict[str, Callable[[TextFile, Options], Iterator[Item]]] = {
    "conllu": read_conllu,
    "columns": partial(read_table, "columns"),
    "csv": partial(read_table, "csv"),
    "tsv": partial(read_table, "tsv"),
    "slash": partial(read_inline, "slash"),
    "underscore": partial(read_inline, "underscore"),
    "jsonl": read_jsonl,
    "penn": read_penn,
    "tokens": partial(read_inline, "tokens"),
    "text": read_text,
}
INPUT_FORMATS = tuple(_READERS)
CORPUS_FORMATS = tuple(name for name in _READERS if name not in ("tokens", "text"))


@contextmanager
def open_file(
    path: str, format: str | None, encoding: str | None, options: Options
) -> Iterator[tuple[str, Iterable[Item]]]:
    """A file's format, and what that format's reader finds in it."""
    if format is not None and format not in INPUT_FORMATS:
        raise unknown_name("format", format, INPUT_FORMATS)
    if format is not None and format not in CORPUS_FORMATS and not options.tagging:
        raise SeqbpError(f"the {format} format has no tags; a corpus is one of: {', '.join(CORPUS_FORMATS)}")
    with open_text(path, encoding) as file:
        if file.is_blank:
            yield "text", ()
        else:
            format = format or detect_format(file, options.tagging)
            yield format, _READERS[format](file, options)
