"""Opening a model file, or one of the bundled models."""

import functools
import io
import os
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, TypeVar

from seqbp._support.archive import read_archive
from seqbp._support.checks import random_generator
from seqbp._support.files import FilePath, suffix_of
from seqbp.corpus.reading import read_corpus
from seqbp.corpus.sentence import Corpus
from seqbp.corpus.ud.sources import is_ud_source
from seqbp.errors import SeqbpError
from seqbp.models.encoders.scorer import encoder_of
from seqbp.models.segmentation.tokenizer import KIND as TOKENIZER
from seqbp.models.segmentation.tokenizer import Tokenizer, read_tokenizer
from seqbp.tagging.pipeline import KIND, Pipeline, pipeline_of, read_pipeline
from seqbp.tagging.table_hmm import TableTagger
from seqbp.tagging.tagger import Tagger, read_tagger, unwrap
from seqbp.tagging.tokenizers import BUNDLED_FOLDER, english, english_for, own_tokenizer, required, vocabulary_of

BUNDLED = {"en": "upos", "en-ptb": "xpos"}  # these taggers are also stages of the bundled pipeline
PIPELINE_PART = BUNDLED_FOLDER / "en-pipeline.part"  # the rest of it
Opened = TypeVar("Opened", bound=Tagger | Pipeline)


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
    return _as_tagger(open_model(path), path)


def pipeline(path: FilePath | Tagger) -> Pipeline:
    """Open a saved pipeline. A model file holds only data, so opening one runs no code.

    Args:
        path: A file from `Pipeline.save`, or "en" for the bundled English one. A `Tagger`, or any other that
            `load` takes, gives a pipeline of one column.

    Returns:
        The pipeline.

    Raises:
        SeqbpError: The file cannot be opened, is not a model, or is damaged.

    >>> seqbp.pipeline("en")("The mice ran.")[0].columns["lemma"]
    ['the', 'mouse', 'run', '.']
    """
    if isinstance(path, Tagger):
        return pipeline_of(path)
    model = _bundled_pipeline() if isinstance(path, str) and path == "en" else open_model(path)
    return model if isinstance(model, Pipeline) else pipeline_of(model)


def tokenizer(source: FilePath | Tagger | Pipeline | Corpus = "en") -> Tokenizer:
    """Get a model's tokeniser, or learn one from a treebank.

    Args:
        source: A tagger, a pipeline, the file of either or of `Tokenizer.save`, or "en" for the bundled English
            tokeniser. Or a treebank: a .conllu file, "ud:NAME", or a `Corpus` that records its spacing.

    Returns:
        The tokeniser.

    Raises:
        SeqbpError: The file cannot be opened; or the source has no tokeniser, and its words are not English.

    >>> seqbp.tokenizer("en").tokenize("I can't.", multiwords=False)[0].words
    ['I', "can't", '.']
    """
    if isinstance(source, str | os.PathLike) and (suffix_of(source) == ".conllu" or is_ud_source(source)):
        source = read_corpus(source)
    if isinstance(source, Corpus):
        words = vocabulary_of(source)
        return required(own_tokenizer(True, source, words, random_generator(0), thorough=True) or english_for(*words))
    if isinstance(source, str) and source in BUNDLED:
        return english()
    model = source if isinstance(source, Tagger | Pipeline) else _open(source)
    return model if isinstance(model, Tokenizer) else required(model.tokenizer)


def open_model(path: FilePath) -> Tagger | Pipeline:
    return _with_encoders(_not_tokenizer(_open(path), path))


def _with_encoders(model: Opened) -> Opened:
    """Any encoder is loaded now, so that a fault in it shows as the model is opened."""
    for tagger in model.taggers.values() if isinstance(model, Pipeline) else [model]:
        if encoder := encoder_of(unwrap(tagger).model):
            encoder.network()
    return model


def _open(path: FilePath) -> Tagger | Pipeline | Tokenizer:
    if isinstance(path, str) and path in BUNDLED:
        return _load_bundled(path)
    if not isinstance(path, str | os.PathLike):
        raise SeqbpError(f"a model is named by its path, not by {path!r}")
    try:
        with Path(path).open("rb") as file:
            return _read_model(file, os.fspath(path))
    except OSError as error:
        hint = f" (the bundled models are {' and '.join(BUNDLED)})" if isinstance(error, FileNotFoundError) else ""
        raise SeqbpError(f"cannot open the model {path}: {error.strerror}{hint}") from None


def from_bytes(data: bytes) -> Any:
    """Open a tagger or a pipeline that is in memory.

    Args:
        data: The result of `to_bytes`, or the contents of a model file.

    Returns:
        The `Tagger` or the `Pipeline`, with its constraints.

    Raises:
        SeqbpError: The data is not a model, or is damaged.

    >>> tagger = seqbp.train([[("The", "DET"), ("dog", "NOUN")]], "hmm")
    >>> seqbp.from_bytes(tagger.to_bytes()) == tagger
    True
    """
    return _with_encoders(_not_tokenizer(_read_model(io.BytesIO(data), "the data"), "the data"))


@functools.cache
def _load_bundled(name: str) -> Tagger | Pipeline:
    return open_model(BUNDLED_FOLDER / f"{name}.seqbp")


@functools.cache
def _bundled_pipeline() -> Pipeline:
    taggers = {column: unwrap(load(name)) for name, column in BUNDLED.items()}
    taggers["xpos"] = replace(taggers["xpos"], earlier={"upos": taggers["upos"]})
    with PIPELINE_PART.open("rb") as file:
        return read_pipeline(read_archive(file, file.name), taggers)


def _read_model(file: IO[bytes], name: str) -> Tagger | Pipeline | Tokenizer:
    parts = read_archive(file, name)
    try:
        if parts.header.get("kind") == KIND:
            return read_pipeline(parts)
        if parts.header.get("kind") == TOKENIZER and (found := read_tokenizer(parts)):
            return found
        tagger = read_tagger(parts)
    except SeqbpError as error:
        raise SeqbpError(f"{name} is a damaged model: {error}") from None
    return TableTagger(**vars(tagger)) if tagger.kind == "table" else tagger


def _not_tokenizer(model: Tagger | Pipeline | Tokenizer, name: FilePath) -> Tagger | Pipeline:
    if isinstance(model, Tokenizer):
        raise SeqbpError(f"{name} is only a tokeniser; open it with seqbp.tokenizer")
    return model


def _as_tagger(model: Tagger | Pipeline | Tokenizer, name: FilePath) -> Tagger:
    model = _not_tokenizer(model, name)
    if isinstance(model, Pipeline):
        raise SeqbpError(f"{name} is a pipeline; open it with seqbp.pipeline, whose `taggers` has one for each column")
    return model
