"""The ways in: a whole corpus for training, or file after file for tagging."""

import os
import reprlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain
from typing import Any

import seqbp
from seqbp._support.collector import collector_paused
from seqbp.corpus.formats import check_format, read_file
from seqbp.corpus.frames import is_frame, read_frame
from seqbp.corpus.nltk_corpora import is_nltk_source, read_nltk
from seqbp.corpus.objects import corpus_of
from seqbp.corpus.sentence import Corpus
from seqbp.corpus.streams.columns import Columns, is_number
from seqbp.corpus.streams.entries import Entry, Item, entries_of
from seqbp.corpus.streams.options import Column, CorpusOrTagger, Options, TextCutter
from seqbp.corpus.streams.sources import TextFile, list_files, open_text
from seqbp.corpus.tagsets import (
    TRACE,
    check_tagset,
    label_names,
    retagged,
    universal_map,
    with_label_names,
    without_traces,
)
from seqbp.corpus.ud.sources import TreebankFile, is_ud_source, treebank_files
from seqbp.errors import SeqbpError


def read_corpus(
    source: str | os.PathLike[str] | Iterable[Any],
    column: Column = None,
    tagset: str | None = None,
    *,
    format: str | None = None,
    encoding: str | None = None,
    like: CorpusOrTagger | None = None,
    default_column: Column = None,
    word_column: Column = None,
    header: bool | None = None,
    traces: bool | None = None,
    source_tagset: str | None = None,
    on_cut: Callable[[str], object] | None = None,
    labels: Sequence[str] | Mapping[int, str] | None = None,
    tokenizer: TextCutter | None = None,
) -> Corpus:
    """Read tagged sentences.

    Args:
        source: A file, a folder, "-" for standard input, "nltk:NAME", an nltk reader, a treebank to download such as
            "ud:French-GSD" (its train split) or "ud:French-GSD/dev@2.16", or a list of those. Or a pandas DataFrame, or
            a Hugging Face `Dataset`.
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
        labels: The names of integer tags, from 0. A `Dataset` has its own.
        tokenizer: The `Tokenizer` for texts whose spans are given by character offsets, as annotation tools export
            them. By default it is that of `like`, or else the English one.

    Returns:
        The sentences, with all that the files hold about them.

    Raises:
        SeqbpError: The source cannot be read, or could be read in two ways. The message names the file and line.

    >>> read_corpus("corpora/sample.conllu", "deprel")[0][:2]
    [('I', 'nsubj'), ("'ve", 'aux')]
    """
    options = Options(column, tagset, format, encoding, word_column, header, traces, source_tagset, on_cut)
    options = options.like(like, default_column)
    options.labels = None if labels is None else label_names(labels)
    if tokenizer is not None and not hasattr(tokenizer, "tokenize_many"):
        raise SeqbpError(f"tokenizer is a Tokenizer, such as one from seqbp.tokenizer, not {tokenizer!r:.80}")
    options.tokenizer = cache(lambda: tokenizer or getattr(like, "tokenizer", None) or seqbp.tokenizer("en"))
    check_tagset(options.tagset)
    check_format(format, tagging=False)
    parts = [_read_part(each, options) for each in _expand(source)]
    corpus = next(filter(None, parts), parts[-1]).holding(chain.from_iterable(parts))
    corpus.skipped = sum(part.skipped for part in parts)
    corpus.treebanks = tuple(dict.fromkeys(treebank for part in parts for treebank in part.treebanks))
    corpus.reading = {name: value for part in reversed(parts) for name, value in part.reading.items()}
    corpus.span_faults = [fault for part in parts for fault in part.span_faults]
    corpus.tokenizer = options.tokenizer() if any(part.format == "spans" for part in parts) else corpus.tokenizer
    if not options.may_be_blank:
        _check_has_tags(corpus, options)
    return corpus


def _read_part(source: Any, options: Options) -> Corpus:
    """One source's sentences, with the tags that were asked for. They remember what a tagger will need."""
    name, own_tagset = "the corpus", None
    if is_nltk_source(source):
        corpus, name, own_tagset = read_nltk(source, options)
    elif isinstance(source, TreebankFile):
        corpus, name = _read_whole_file(source.path, _for_treebank(options)), source.treebank.name
        corpus.treebanks = (source.treebank,)
    elif isinstance(source, str):
        corpus, name = _read_whole_file(source, options), source
    elif is_frame(source):
        corpus = read_frame(source, options)
    elif options.column is not None:
        raise SeqbpError("(word, tag) pairs have no columns to choose from; pass a file or an nltk reader")
    else:
        corpus = source if isinstance(source, Corpus) else corpus_of(source)
    is_numbered = options.default_labels and all(map(is_number, corpus.tagset()))
    if names := options.labels or (is_numbered and options.default_labels):
        corpus = with_label_names(corpus, names)
    corpus = without_traces(corpus) if options.traces is False else corpus
    if options.tagset:
        tags = corpus.tagset()
        corpus = retagged(corpus, universal_map(tags, name, [options.source_tagset, own_tagset]))
        reading = {"tagset": options.tagset, "source_tagset": options.source_tagset, "traces": TRACE in tags}
        corpus.reading = {**corpus.reading, **{key: value for key, value in reading.items() if value}}
    return corpus


def _for_treebank(options: Options) -> Options:
    """A format or an encoding is meant for the user's own files."""
    return replace(options, format="conllu", encoding=None)


def _read_whole_file(path: str, options: Options) -> Corpus:
    with open_text(path, options) as file, collector_paused():
        corpus = Corpus()
        for entry in entries_of(read_file(file)[1]):
            corpus.column, corpus.format = entry.column, entry.format
            corpus.append(entry.sentence)
    corpus.skipped, corpus.span_faults = file.skipped, file.span_faults
    words = corpus and corpus[0].source and corpus[0].source.schema.word_column
    if words and (options.word_column is not None or words == options.default_word_column):
        corpus.reading = {"word_column": words}
    return corpus


def _check_has_tags(corpus: Corpus, options: Options) -> None:
    if corpus.column is not None and any(corpus) and not any(any(each.tags or ()) for each in corpus):
        first = corpus[0]
        columns = Columns(first.source.name if first.source else "the corpus", first.columns, options)
        raise columns.refusal(f"column {corpus.column} has no tags; choose another with `column=`")


def as_corpus(corpus: Any, like: CorpusOrTagger | None = None) -> Corpus:
    """Whatever `train` and `evaluate` take: a Corpus, a source for `read_corpus`, or any sentences."""
    if isinstance(corpus, Corpus):
        return corpus
    is_read = is_frame(corpus) or _names_sources(corpus, must_exist=True)
    return read_corpus(corpus, like=like) if is_read else corpus_of(corpus)


def open_files(
    source: Any, options: Options, read: Callable[[TextFile], tuple[str, Iterable[Item]]] = read_file
) -> Iterator[tuple[bool, str, Iterable[Item]]]:
    """For each input: whether it has a byte-order mark, its format and its contents. It is open until the next."""
    check_format(options.format, options.tagging)
    for each in _expand(source):
        if is_nltk_source(each):
            corpus = read_nltk(each, options)[0]
            yield False, "nltk", (Entry(sentence, "nltk", corpus.column) for sentence in corpus)
        elif isinstance(each, TreebankFile):
            with open_text(each.path, _for_treebank(options)) as file:
                yield file.has_mark, *read(file)
        elif isinstance(each, str):
            with open_text(each, options) as file:
                yield file.has_mark, *read(file)
        else:
            raise SeqbpError(f"expected a file, a folder, '-', 'ud:NAME' or 'nltk:NAME', not {reprlib.repr(each)}")


def _is_source(item: Any) -> bool:
    return is_nltk_source(item) or isinstance(item, str | os.PathLike)


def _names_sources(item: Any, must_exist: bool = False) -> bool:
    if _is_source(item):
        return True
    if type(item) not in (list, tuple) or not item or not all(map(_is_source, item)):
        return False
    # Among sentences, a list of strings is more often text that was not split than a list of files.
    first = item[0]
    is_named = is_nltk_source(first) or is_ud_source(first)
    return not must_exist or type(first) is not str or is_named or os.path.exists(first)  # noqa: PTH110


def _expand(source: Any) -> list[Any]:
    """File names, treebanks' files and nltk sources, one by one; or the sentences themselves as a single item."""
    if not _is_source(source) and isinstance(source, Iterator):
        source = list(source)  # such as Path.glob
    if not _names_sources(source):
        return [source]
    sources = [source] if _is_source(source) else source
    return [found for each in sources for found in _parts_of(each)]


def _parts_of(source: Any) -> list[Any]:
    if is_ud_source(source):
        return treebank_files(source)
    return [source] if is_nltk_source(source) else list_files(source)
