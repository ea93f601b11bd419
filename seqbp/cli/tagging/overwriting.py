"""What `seqbp tag` refuses to write over: anything but the tagger's own kind of tags."""

from collections.abc import Iterator, Sequence
from itertools import chain

from seqbp._support.files import has_contents, not_replaced
from seqbp.corpus.replacing import check_replaces, foreign_tag
from seqbp.corpus.sentence import Sentence
from seqbp.corpus.streams.columns import is_number
from seqbp.corpus.streams.options import Options
from seqbp.corpus.streams.records import Record
from seqbp.corpus.values import candidates
from seqbp.corpus.writing import default_format
from seqbp.errors import SeqbpError
from seqbp.tagging.tagger import Tagger

_WITHOUT_COLUMNS = ("slash", "underscore", "penn", "nltk")
_COMPARED = 2_000_000  # characters of an output, which have the tokens that `check_replaces` reads


def check_copy(records: Sequence[Record], tagger: Tagger) -> None:
    """A copy loses nothing. But a column that the tagger does not name must mostly hold its tags."""
    first = records[0]
    if first.format in _WITHOUT_COLUMNS or (first.column == tagger.column and not is_number(first.column)):
        return
    labels = chain.from_iterable(record.sentence.tags or () for record in records)
    known = [tag in tagger.tags for label in labels for tag in candidates(label) if tag != "O"]
    if 2 * sum(known) < len(known):
        _check_old_tags(records, tagger)


def check_in_place(records: Sequence[Record], tagger: Tagger, to: str | None, column: str | None) -> None:
    """Nothing may be lost but tags that the tagger has too, or a `column` that the user named."""
    first = records[0]
    if to not in (None, first.format) or not all(record.can_rewrite for record in records):
        raise not_replaced(_name(first), "it would lose more than its old tags", is_input=True)
    if column is None:
        _check_old_tags(records, tagger)
    for record in records if to == "jsonl" else ():  # these two keys are written whatever the file's own are
        sentence, own = record.sentence, record.sentence.metadata or {}
        is_free = record.column == "tags" or all(tag in tagger.tags for tag in own.get("tags") or ())
        if not is_free or own.get("tokens", sentence.words) != sentence.words:
            raise not_replaced(
                _name(first), f'it would lose its own "{"tokens" if is_free else "tags"}"', is_input=True
            )


def _check_old_tags(records: Sequence[Record], tagger: Tagger) -> None:
    first = records[0]
    if (found := foreign_tag((record.sentence for record in records), tagger.tags)) is None:
        return
    column, names = first.column or "tag", first.sentence.source.schema.names if first.sentence.source else ()
    other = "predicted" + "_new" * ("predicted" in names)
    way_out = "give -o another file" if first.format in _WITHOUT_COLUMNS else f"keep them with --column {other}"
    way_out = "use --to tsv with another file" if first.format == "conllu" else way_out
    raise SeqbpError(
        f"{_name(first)}: column {column} holds tags or text ({found[:40]!r}, ...) that this model lacks; "
        f"replace them with --column {column}, or {way_out}; for plain text use --from text"
    )


def checked_output(
    texts: Iterator[str],
    path: str,
    tagger: Tagger,
    decode: str,
    formats: tuple[str, str | None],
    options: Options,
    encoding: str | None,
) -> Iterator[str]:
    """The texts of an output that is not an input, once their start shows that it may replace what is there."""
    (source_format, to), start = formats, ""
    if not has_contents(path):
        return texts
    while len(start) < _COMPARED and (text := next(texts, None)) is not None:
        start += text

    def is_tagger_output(sentences: list[Sentence]) -> bool:
        try:
            return tagger.tag_sents(sentences, decode=decode) == sentences
        except SeqbpError:
            return False

    format = to or default_format(source_format)
    if format != source_format:  # the reading options were for another layout
        named = [str(options.column), *options.default_columns, "upos"] if format == "conllu" else ["tags", "tag", "2"]
        options = Options(default_columns=named, known_tags=options.known_tags)
    check_replaces(path, start, format, options, encoding, is_tagger_output)
    return chain([start], texts)


def _name(record: Record) -> str:
    return record.sentence.source.name if record.sentence.source else "the input"
