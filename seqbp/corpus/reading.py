"""The ways in: a whole corpus for training, or a stream of records for tagging."""

import os
import reprlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import nullcontext
from typing import Any, Protocol

from seqbp._support.collector import collector_paused
from seqbp.corpus.formats import check_format, read_file
from seqbp.corpus.nltk_corpora import NltkCorpus, is_nltk_source
from seqbp.corpus.objects import tagged_sentence
from seqbp.corpus.sentence import Corpus, Schema, Sentence
from seqbp.corpus.streams.columns import Columns
from seqbp.corpus.streams.options import Column, Options
from seqbp.corpus.streams.records import Item, Record, gather_records
from seqbp.corpus.streams.sources import TextFile, list_files, open_text
from seqbp.corpus.tagsets import TRACE, check_tagset, retagged, universal_map, without_traces
from seqbp.errors import SeqbpError


class Remembering(Protocol):
    """A corpus or a tagger: it knows how a corpus was read."""

    @property
    def column(self) -> str | None: ...

    @property
    def reading(self) -> Mapping[str, Any]: ...


def options_like(like: Remembering | None, *default_columns: Column, **given: Any) -> Options:
    """The `given` options, and for the rest those that `like` remembers."""
    remembered = like.reading if like is not None else {}
    columns = [getattr(like, "column", None), *default_columns]
    return Options(
        default_columns=[str(column) for column in columns if column is not None],
        default_word_column=remembered.get("word_column"),
        known_tags=frozenset(getattr(like, "tags", ())),
        **given,
    )


def read_corpus(
    source: Any,
    column: Column = None,
    tagset: str | None = None,
    *,
    format: str | None = None,
    encoding: str | None = None,
    like: Remembering | None = None,
    default_column: Column = None,
    word_column: Column = None,
    header: bool | None = None,
    traces: bool | None = None,
    source_tagset: str | None = None,
    on_cut: Callable[[str], object] | None = None,
) -> Corpus:
    """Read tagged sentences.

    Args:
        source: A file, a folder, "-" for standard input, "nltk:NAME", an nltk reader, or a list of those.
        column: The tag column, by name or by number from 1. The default is UPOS or the only tag column.
        tagset: "universal" maps the tags to nltk's 12.
        format: The format's name. By default it is told from the suffix or the first lines.
        encoding: The default is UTF-8.
        like: A tagger or a corpus. What is not given here is as it was for that one's corpus, where the file allows.
        default_column: The tag column to take if `column` is None and the file has it.
        word_column: The column of the words, by name or by number from 1.
        header: Whether a table's first row holds names. By default that is told from the row.
        traces: Whether to keep the -NONE- leaves of Penn trees. By default nltk's are kept, and a file's are not.
        source_tagset: The name of nltk's map from these tags to the universal ones, unless they are UD, Penn or Brown.
        on_cut: Called once with a message if text without sentence breaks is cut. The default warns.

    Returns:
        The sentences, with all that the files hold about them.

    Raises:
        SeqbpError: The source cannot be read, or could be read in two ways. The message names the file and line.

    >>> read_corpus("corpora/sample.conllu", "deprel")[0][:2]
    [('I', 'nsubj'), ("'ve", 'aux')]
    """
    remembered = like.reading if like is not None else {}
    tagset, source_tagset = tagset or remembered.get("tagset"), source_tagset or remembered.get("source_tagset")
    if traces is None and like is not None:
        traces = remembered.get("traces", TRACE in getattr(like, "tags", ()))
    options = options_like(
        like, default_column, column=column, word_column=word_column, header=header, traces=traces, on_cut=on_cut
    )
    check_tagset(tagset)
    check_format(format, options)
    corpus, has_traces = Corpus(), False
    for each in _expand(source):
        part, name, own_tagset = _read_one(each, format, encoding, options)
        part = without_traces(part) if traces is False else part
        has_traces = has_traces or (bool(tagset) and TRACE in part.tagset())
        if tagset:
            part = retagged(part, universal_map(part.tagset(), name, [source_tagset, own_tagset]))
        if not corpus:
            corpus.column, corpus.format, corpus.reading = part.column, part.format, part.reading
        corpus.extend(part)
        corpus.skipped += part.skipped
    _check_has_tags(corpus, options)
    schema = corpus[0].source.schema if corpus and corpus[0].source else Schema("")
    is_placed = word_column is not None or schema.word_column == options.default_word_column
    reading = {"word_column": is_placed and schema.word_column, "tagset": tagset, "traces": has_traces}
    reading |= {"source_tagset": tagset and source_tagset}
    corpus.reading = {**corpus.reading, **{name: value for name, value in reading.items() if value}}
    return corpus


def _read_one(
    source: Any, format: str | None, encoding: str | None, options: Options
) -> tuple[Corpus, str, str | None]:
    """A source's sentences, its name, and the name of its tag set if it knows that."""
    if is_nltk_source(source):
        reader = NltkCorpus(source)
        return reader.read(options), reader.name, reader.tagset
    if isinstance(source, str):
        with open_text(source, encoding) as file:
            return _collect(file, gather_records(read_file(file, format, options)[1])), source, None
    if options.column is not None:
        raise SeqbpError("(word, tag) pairs have no columns to choose from; pass a file or an nltk reader")
    return source if isinstance(source, Corpus) else _from_sentences(source), "the corpus", None


def as_corpus(corpus: Any, like: Remembering | None = None) -> Corpus:
    """Whatever `train` and `evaluate` take: a Corpus, a source for `read_corpus`, or any sentences."""
    if isinstance(corpus, Corpus):
        return corpus
    return read_corpus(corpus, like=like) if _names_sources(corpus, must_exist=True) else _from_sentences(corpus)


def open_input(
    source: Any,
    column: Column = None,
    format: str | None = None,
    encoding: str | None = None,
    *,
    like: Remembering | None = None,
    default_column: Column = None,
    word_column: Column = None,
    header: bool | None = None,
    on_cut: Callable[[str], object] | None = None,
) -> Iterator[Record]:
    """Yield the sentences to tag, lazily and in constant memory.

    Args:
        source, column, format, encoding, like, default_column, word_column, header, on_cut: As in `read_corpus`.
            But the input needs no tags, and a `column` that a table lacks is added to it.

    Returns:
        A record for each sentence. It has the `sentence`, and a `Writer` can write it back with new tags.

    Raises:
        SeqbpError: The source cannot be read.

    >>> next(open_input("corpora/sample.conllu")).sentence.words[:3]
    ['I', "'ve", 'attached']
    """
    given = {"column": column, "word_column": word_column, "header": header, "on_cut": on_cut}
    for _, _, items in open_files(source, format, encoding, options_like(like, default_column, tagging=True, **given)):
        yield from gather_records(items)


def open_files(
    source: Any, format: str | None, encoding: str | None, options: Options
) -> Iterator[tuple[bool, str, Iterable[Item]]]:
    """For each input: whether it has a byte-order mark, its format and its contents. It is open until the next."""
    check_format(format, options)
    for each in _expand(source):
        if is_nltk_source(each):
            corpus = NltkCorpus(each).read(options)
            yield False, "nltk", (Record(sentence, "nltk", corpus.column) for sentence in corpus)
        elif isinstance(each, str):
            with open_text(each, encoding) as file:
                yield file.has_mark, *read_file(file, format, options)
        else:
            raise SeqbpError(f"expected a file, a folder, '-' or 'nltk:NAME', not {reprlib.repr(each)}")


def _is_source(item: Any) -> bool:
    return is_nltk_source(item) or isinstance(item, str | os.PathLike)


def _names_sources(item: Any, must_exist: bool = False) -> bool:
    if _is_source(item):
        return True
    if type(item) not in (list, tuple) or not item or not all(map(_is_source, item)):
        return False
    # Among sentences, a list of strings is more often text that was not split than a list of files.
    first = item[0]
    return not must_exist or type(first) is not str or is_nltk_source(first) or os.path.exists(first)  # noqa: PTH110


def _expand(source: Any) -> list[Any]:
    """File names and nltk sources, one by one; or the sentences themselves as a single item."""
    if not _is_source(source) and isinstance(source, Iterator):
        source = list(source)  # such as Path.glob
    if not _names_sources(source):
        return [source]
    sources = [source] if _is_source(source) else source
    return [found for each in sources for found in ([each] if is_nltk_source(each) else list_files(each))]


def _collect(file: TextFile, records: Iterable[Record]) -> Corpus:
    corpus = Corpus()
    with collector_paused():
        for record in records:
            if record.opens_file:
                corpus.column, corpus.format = record.column, record.format
            corpus.append(record.sentence)
    corpus.skipped = file.skipped
    return corpus


def _from_sentences(sentences: Any) -> Corpus:
    if isinstance(sentences, Sentence):
        raise SeqbpError("a corpus is a list of sentences; put this single sentence in a list")
    if isinstance(sentences, bytes | Mapping) or hasattr(sentences, "columns") or not hasattr(sentences, "__iter__"):
        found = f"a {type(sentences).__name__}" if hasattr(sentences, "columns") else reprlib.repr(sentences)
        raise SeqbpError(f"a corpus is a path or a list of tagged sentences, not {found}")
    corpus = Corpus()
    with collector_paused() if type(sentences) is list else nullcontext():  # a generator may make cycles
        for number, sentence in enumerate(sentences, 1):
            try:
                corpus.append(tagged_sentence(sentence))
            except SeqbpError as error:
                raise SeqbpError(f"sentence {number}: {error}") from None
    return corpus


def _check_has_tags(corpus: Corpus, options: Options) -> None:
    if corpus.column is not None and any(corpus) and not any(any(each.tags or ()) for each in corpus):
        first = corpus[0]
        columns = Columns(first.source.name if first.source else "the corpus", first.columns, options)
        raise SeqbpError(columns.asking(f"column {corpus.column} has no tags; choose another with `column=`"))
