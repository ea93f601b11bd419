"""A corpus from a pandas DataFrame or a Hugging Face Dataset. Both are known by their methods, and not imported."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

from seqbp.corpus.formats import offset_spans
from seqbp.corpus.formats.rows import Row
from seqbp.corpus.formats.table.layout import refuse_documents
from seqbp.corpus.sentence import Corpus, Schema, Sentence, Source, SpanFault
from seqbp.corpus.streams import columns as known
from seqbp.corpus.streams.columns import Columns, find_column, plain_name
from seqbp.corpus.streams.options import Options
from seqbp.corpus.tagsets import with_label_names
from seqbp.corpus.values import is_missing
from seqbp.errors import SeqbpError

Table = dict[str, list[Any]]
_SAMPLED_ROWS = 200


def is_frame(source: Any) -> bool:
    return hasattr(source, "column_names") or (hasattr(source, "columns") and hasattr(source, "iloc"))


def read_frame(frame: Any, options: Options) -> Corpus:
    """A row is a word, a sentence with a list in each cell, or a text with spans."""
    name, table = f"the {type(frame).__name__}", _table_of(frame)
    if not any(table.values()):
        return Corpus()
    columns = Columns(name, table, options)
    word = columns.choose_words(preferred="tokens")
    cells = [] if word is None else columns.values[word]
    has_lists = any(_is_list(cell) and all(isinstance(each, str) for each in cell) for cell in cells[:1])
    if not has_lists and any(_is_list(cell) for key in offset_spans.SPAN_KEYS for cell in table.get(key, ())):
        rows = (Row(f"{name}, row {at}", dict(zip(table, row))) for at, row in enumerate(zip(*table.values())))
        corpus = Corpus(column=offset_spans.COLUMN, format=offset_spans.FORMAT)
        corpus.span_faults = faults = list[SpanFault]()
        corpus.extend(list(offset_spans.span_sentences(name, rows, options, faults)))
        return corpus
    if word is None:
        raise columns.refusal("there is no column of words; name it with `word_column=`")
    if not has_lists:
        refuse_documents(Columns(name, {key: own[:_SAMPLED_ROWS] for key, own in table.items()}, options), word)
    tag = columns.choose_target(word, [at for at, each in enumerate(table) if plain_name(each) in known.TAG_NAMES]).name
    schema = Schema("frame", columns.names, columns.names[word], tag)
    for other in table.keys() - {tag}:  # they may be a tagger's inputs
        if (names := _label_names(frame, other)) and all(map(_is_list, table[other])):
            table[other] = [list(map(dict(enumerate(names)).get, cell)) for cell in table[other]]
    parts = _by_row(table, columns.names[word], tag) if has_lists else _by_sentence_id(table, columns)
    corpus = Corpus((_sentence(own, Source(f"{name}, row {at}", (), schema)) for at, own in parts), tag, "frame")
    names = _label_names(frame, tag)
    return with_label_names(corpus, names) if names and options.labels is None else corpus


def _table_of(frame: Any) -> Table:
    if isinstance(frame, Mapping):
        raise SeqbpError(f"this holds several splits; choose one, as in dataset[{next(iter(frame), 'train')!r}]")
    if not hasattr(frame, "to_dict"):
        raise SeqbpError(f"a {type(frame).__name__} cannot be read whole; load the data set without streaming")
    if hasattr(frame, "column_names"):
        return frame.to_dict()
    if len(set(map(str, frame.columns))) < len(frame.columns):
        raise SeqbpError("the DataFrame has two columns of one name")
    return {str(name): values.tolist() for name, values in frame.items()}


def _label_names(frame: Any, column: str) -> list[str] | None:
    feature = frame.features[column] if hasattr(frame, "column_names") else None
    return getattr(getattr(feature, "feature", feature), "names", None)


def _is_list(cell: Any) -> bool:
    return isinstance(cell, list | tuple) or getattr(cell, "ndim", 0) == 1


def _by_row(table: Table, word: str, tag: str) -> Iterator[tuple[int, Table]]:
    for at, row in enumerate(zip(*table.values())):
        cells = dict(zip(table, row))
        size = len(cells[word]) if _is_list(cells[word]) else None
        yield at, {key: own for key, own in cells.items() if key in (word, tag) or (_is_list(own) and len(own) == size)}


def _by_sentence_id(table: Table, columns: Columns) -> Iterator[tuple[int, Table]]:
    """A sentence starts where its id or its document's changes. An id may be on only the first row."""
    places = [find_column(columns.names, *names) for names in (known.SENTENCE_NAMES, known.DOCUMENT_NAMES)]
    if places[0] is None:
        raise columns.refusal("a row for each word needs a column `sentence` that tells the sentences apart")
    starts = {0}
    for ids in (columns.values[place] for place in places if place is not None):
        given = [(at, each) for at, each in enumerate(ids) if not is_missing(each) and each != ""]
        starts.update(at for (_, before), (at, each) in pairwise(given) if each != before)
    for start, stop in pairwise([*sorted(starts), len(columns.values[0])]):
        yield start, {name: values[start:stop] for name, values in table.items()}


def _sentence(own: Mapping[Any, Sequence[Any]], source: Source) -> Sentence:
    words, tags = own[source.schema.word_column], own[source.schema.column]
    try:
        if _is_list(words) and any(map(is_missing, words)):
            raise SeqbpError("a word is missing; pandas reads `NA` and `null` so, unless given keep_default_na=False")
        others = {
            name: list(map(_cell, values)) for name, values in own.items() if values is not words and _is_list(values)
        }
        labels = [None if is_missing(tag) else _whole(tag) for tag in tags] if _is_list(tags) else tags
        return Sentence(words, labels, columns=others, source=source)
    except SeqbpError as error:
        raise SeqbpError(f"{source.name}: {error}") from None


def _whole(value: Any) -> Any:
    """pandas makes floats of a column of integers that has a gap."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _cell(value: Any) -> str:
    return "_" if is_missing(value) else str(_whole(value))
