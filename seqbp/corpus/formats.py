"""The readers by format name."""

from collections.abc import Iterator

from seqbp.corpus.conllu import read_conllu
from seqbp.corpus.options import Options
from seqbp.corpus.records import Record, gather_records
from seqbp.corpus.sources import open_text


def read_file(path: str, format: str | None, encoding: str | None, options: Options) -> Iterator[Record]:
    with open_text(path, encoding) as file:
        yield from gather_records(read_conllu(file, options))
