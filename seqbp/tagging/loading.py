"""Opening a model file, or one of the bundled models."""

import functools
import io
import os
from pathlib import Path

from seqbp._support.files import FilePath
from seqbp.errors import SeqbpError
from seqbp.tagging.table_hmm import TableTagger
from seqbp.tagging.tagger import Tagger, read_tagger

BUNDLED = ("en", "en-ptb")
BUNDLED_FOLDER = Path(__file__).parent / "bundled"


def load(path: FilePath) -> Tagger:
    """Open a saved tagger. A model file holds only data, so opening one runs no code.

    Args:
        path: A file from `Tagger.save`, or a bundled English model: "en" for UD tags, or "en-ptb" for Penn tags.
            "./en" is a file.

    Returns:
        The tagger, with its constraints.

    Raises:
        SeqbpError: The file cannot be opened, is not a model, or is damaged.

    >>> seqbp.load("en-ptb").tag(["The", "dog"])
    [('The', 'DT'), ('dog', 'NN')]
    """
    if isinstance(path, str) and path in BUNDLED:
        return _load_bundled(path)
    if not isinstance(path, str | os.PathLike):
        raise SeqbpError(f"a model is named by its path, not by {path!r}")
    try:
        with Path(path).open("rb") as file:
            return _as_its_kind(read_tagger(file, os.fspath(path)))
    except OSError as error:
        hint = f" (the bundled models are {' and '.join(BUNDLED)})" if isinstance(error, FileNotFoundError) else ""
        raise SeqbpError(f"cannot open the model {path}: {error.strerror}{hint}") from None


def from_bytes(data: bytes) -> Tagger:
    """Open a tagger that is in memory.

    Args:
        data: The result of `Tagger.to_bytes`, or the contents of a model file.

    Returns:
        The tagger, with its constraints.

    Raises:
        SeqbpError: The data is not a model, or is damaged.

    >>> tagger = seqbp.train([[("The", "DET"), ("dog", "NOUN")]], "hmm")
    >>> seqbp.from_bytes(tagger.to_bytes()) == tagger
    True
    """
    return _as_its_kind(read_tagger(io.BytesIO(data), "the data"))


@functools.cache
def _load_bundled(name: str) -> Tagger:
    return load(BUNDLED_FOLDER / f"{name}.seqbp")


def _as_its_kind(tagger: Tagger) -> Tagger:
    return TableTagger(**vars(tagger)) if tagger.kind == "table" else tagger
