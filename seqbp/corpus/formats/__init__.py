"""The file formats, with a module for each.

To add one, write a reader that yields an `Entry` for each sentence, list it here, and give its suffixes to
`detection`. To write it too, add it to `corpus.writing`.
"""

from collections.abc import Callable, Iterable

from seqbp.corpus.formats import conllu, detection, inline, jsonl, offset_spans, penn, prose
from seqbp.corpus.formats.table.reading import read_table
from seqbp.corpus.streams.entries import Item
from seqbp.corpus.streams.sources import TextFile
from seqbp.errors import SeqbpError, unknown_name

# Each is given the file and the format's name.
_READERS: dict[str, Callable[[TextFile, str], Iterable[Item]]] = {
    "conllu": conllu.read_conllu,
    **dict.fromkeys(["columns", "csv", "tsv"], read_table),
    **dict.fromkeys(["slash", "underscore", "tokens"], inline.read_inline),
    "jsonl": jsonl.read_jsonl,
    "spans": offset_spans.read_offset_spans,
    "penn": penn.read_penn,
    "text": prose.read_text,
}
INPUT_FORMATS = tuple(_READERS)
CORPUS_FORMATS = tuple(name for name in _READERS if name not in ("tokens", "text"))


def read_file(file: TextFile) -> tuple[str, Iterable[Item]]:
    """A file's format, and what that format's reader finds in it."""
    if file.is_blank:
        return "text", ()
    format = file.options.format or detection.detect_format(file)
    check_format(format, file.options.tagging)
    return format, _READERS[format](file, format)


def check_format(format: str | None, tagging: bool) -> None:
    if format is not None and format not in INPUT_FORMATS:
        raise unknown_name("format", format, INPUT_FORMATS)
    if format is not None and format not in CORPUS_FORMATS and not tagging:
        raise SeqbpError(f"the {format} format has no tags; a corpus is one of: {', '.join(CORPUS_FORMATS)}")
