"""Tagging a file from Python, a sentence at a time: records in, and text out."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any

import seqbp
from seqbp.corpus.reading import open_files
from seqbp.corpus.sentence import Sentence
from seqbp.corpus.streams.entries import Entry, Extras, Tags, entries_of
from seqbp.corpus.streams.options import Column, CorpusOrTagger, Options, TextCutter
from seqbp.corpus.writing import Output
from seqbp.errors import SeqbpError


class Record:
    """A sentence from `open_input`. It remembers its place in the file, so that a `Writer` changes only its tags.

    Attributes:
        sentence: The `Sentence`. The record's length is its number of words.
        format: The name of the format that it was read from.

    >>> next(open_input("corpora/sample.conllu")).format
    'conllu'
    """

    def __init__(self, entry: Entry) -> None:
        self.sentence, self.format, self._entry = entry.sentence, entry.format, entry

    def __len__(self) -> int:
        return len(self.sentence.words)


def open_input(
    source: str | os.PathLike[str] | Iterable[Any],
    column: Column = None,
    format: str | None = None,
    encoding: str | None = None,
    *,
    like: CorpusOrTagger | None = None,
    default_column: Column = None,
    tokenizer: TextCutter | None = None,
    **reading: Any,
) -> Iterator[Record]:
    """Yield the sentences to tag, lazily and in constant memory.

    Args:
        source, column, format, encoding, like, default_column: As in `read_corpus`. But the input needs no tags,
            and a `column` that a table lacks is added to it.
        tokenizer: The `Tokenizer` for raw text. By default it is that of `like`, or else the English one.
        **reading: `word_column`, `header` and `on_cut`, as in `read_corpus`; and `multiwords`, as in
            `Tokenizer.tokenize`.

    Returns:
        A record for each sentence. It has the `sentence`, and a `Writer` can write it back with new tags.

    Raises:
        SeqbpError: The source cannot be read.

    >>> next(open_input("corpora/sample.conllu")).sentence.words[:3]
    ['I', "'ve", 'attached']
    """
    options = Options(column, format=format, encoding=encoding, tagging=True, **reading).like(like, default_column)
    options.tokenizer = cache(lambda: tokenizer or seqbp.tokenizer("en" if like is None else like))  # type: ignore[arg-type]
    for _, _, items in open_files(source, options):
        yield from map(Record, entries_of(items, options.tokenizer))


class Writer:
    """Renders the sentences of one output, in order. The caller writes the text, with no newline translation.

    Args:
        to: A format, or None for the input's own. Input with no place for tags then becomes TSV.
        column: Where the tags go when CoNLL-U is written from another format, such as "xpos". The default is UPOS.

    Raises:
        SeqbpError: The format is unknown.

    >>> Writer("slash").render(Sentence(["Owls", "hoot"]), ["NOUN", "VERB"])
    'Owls/NOUN hoot/VERB\\n'
    """

    def __init__(self, to: str | None = None, column: str | None = None) -> None:
        self._output = Output(to, column)

    def render(
        self,
        item: Record | Sentence,
        tags: Tags,
        confidences: Sequence[float] | None = None,
        *,
        cells: Sequence[str] | None = None,
        fields: Mapping[str, Any] | None = None,
    ) -> str:
        """Give the text for the next sentence.

        Args:
            item: A record from `open_input`, or any sentence.
            tags: A tag for each word.
            confidences: A probability for each word.
            cells: For a table, a last column.
            fields: For JSON Lines, further keys.

        Returns:
            The text, with its line endings.

        Raises:
            SeqbpError: Some values are not one for each word, or the format cannot hold them.
        """
        for values in tags, confidences, cells:
            if values is not None and len(values) != len(item):
                raise SeqbpError(f"a sentence of {len(item)} words was given {len(values)} values")
        entry = item._entry if isinstance(item, Record) else Entry(item, "tokens")
        return self._output.render(entry, tags, Extras(confidences, cells, fields))
