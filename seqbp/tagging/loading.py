"""Opening a model file, or one of the bundled models."""

import functools
import io
import os
from pathlib import Path
from typing import IO

from seqbp._support.archive import read_archive, require
from seqbp._support.files import FilePath
from seqbp.errors import SeqbpError
from seqbp.models.loading import read_model
from seqbp.tagging.constraints import Rules
from seqbp.tagging.table_hmm import TableTagger
from seqbp.tagging.tagger import Tagger

BUNDLED = ("en", "en-ptb")
BUNDLED_FOLDER = Path(__file__).parent / "bundled"
_READING = {"word_column": str, "tagset": str, "source_tagset": str, "traces": bool}


def load(path: FilePath) -> Tagger:
    """Open a saved tagger. The strings "en" and "en-ptb" are the bundled ones; "./en" is a file."""
    if isinstance(path, str) and path in BUNDLED:
        return _load_bundled(path)
    if not isinstance(path, str | os.PathLike):
        raise SeqbpError(f"a model is named by its path, not by {path!r}")
    try:
        with Path(path).open("rb") as file:
            return _read(file, os.fspath(path))
    except OSError as error:
        hint = f" (the bundled models are {' and '.join(BUNDLED)})" if isinstance(error, FileNotFoundError) else ""
        raise SeqbpError(f"cannot open the model {path}: {error.strerror}{hint}") from None


def from_bytes(data: bytes) -> Tagger:
    """The inverse of `Tagger.to_bytes`."""
    return _read(io.BytesIO(data), "the data")


@functools.cache
def _load_bundled(name: str) -> Tagger:
    return load(BUNDLED_FOLDER / f"{name}.seqbp")


def _read(file: IO[bytes], name: str) -> Tagger:
    parts = read_archive(file, name)
    try:
        model = read_model(parts)
        rules = Rules(model.tags).adding(parts.value("only_tags", dict), parts.value("forbidden", list))
        column, about = parts.value("column", str, type(None)), parts.value("about", dict)
        reading = parts.value("reading", dict) if parts.header["version"] >= 3 else {}
        require(all(type(value) is _READING.get(name) for name, value in reading.items()), "its reading is unknown")
    except SeqbpError as error:
        raise SeqbpError(f"{name} is a damaged model: {error}") from None
    return (TableTagger if model.kind == "table" else Tagger)(model, rules, column, about, reading)
