"""The file formats, with a module for each.

To add one, write a reader that yields a `Record` for each sentence, list it here, and give its suffixes to
`detection`. To write it too, add it to `corpus.writing`.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from seqbp.corpus.formats.conllu import read_conllu
from seqbp.corpus.formats.detection import detect_format
from seqbp.corpus.formats.inline import read_inline
from seqbp.corpus.formats.jsonl import read_jsonl
from seqbp.corpus.formats.penn import read_penn
from seqbp.corpus.formats.prose import read_text
from seqbp.corpus.formats.table.reading import read_table
from seqbp.corpus.streams.options import Options
from seqbp.corpus.streams.records import Item
from seqbp.corpus.streams.sources import TextFile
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


def read_file(file: TextFile, format: str | None, options: Options) -> tuple[str, Iterable[Item]]:
    """A file's format, and what that format's reader finds in it."""
    if file.is_blank:
        return "text", ()
    format = format or detect_format(file, options)
    check_format(format, options)
    return format, _READERS[format](file, options)


def check_format(format: str | None, options: Options) -> None:
    if format is not None and format not in INPUT_FORMATS:
        raise unknown_name("format", format, INPUT_FORMATS)
    if format is not None and format not in CORPUS_FORMATS and not options.tagging:
        raise SeqbpError(f"the {format} format has no tags; a corpus is one of: {', '.join(CORPUS_FORMATS)}")
