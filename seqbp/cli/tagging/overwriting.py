"""What `seqbp tag` and `seqbp annotate` refuse to write over: anything but the model's own kind of annotation."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain

from seqbp._support.files import check_writable, has_contents, is_among, not_replaced
from seqbp.cli.tagging.request import Request
from seqbp.corpus.replacing import COMPARED_TOKENS, MULTIWORDS, Contents, check_replaces, real_tags
from seqbp.corpus.streams.entries import Entry
from seqbp.corpus.streams.options import Options
from seqbp.corpus.streams.sources import list_files, open_text
from seqbp.corpus.treebank import COLUMNS
from seqbp.corpus.values import candidates
from seqbp.corpus.writing import default_format
from seqbp.errors import SeqbpError
from seqbp.tagging.pipeline import Pipeline
from seqbp.tagging.tables import ENTITY_COLUMNS, PLACE_COLUMNS
from seqbp.tagging.tagger import Tagger

_WITHOUT_COLUMNS = ("slash", "underscore", "penn", "nltk")
_COMPARED = 2_000_000  # characters of an output, which have the tokens that `check_replaces` reads


def is_in_place(request: Request) -> bool:
    """Whether the output is the input. It may be no other file that the command reads."""
    if request.output == "-":
        return False
    check_writable(request.output)
    if is_among(request.output, _files_of(filter(None, [request.sets, request.lexicon]))):
        raise not_replaced(request.output, "it is one of the inputs", is_input=True)
    inputs = _files_of(request.files or "-") if request.text is None else []
    if is_among(request.output, inputs) and len(inputs) > 1:
        raise not_replaced(request.output, "it is one of several inputs, and would take their text", is_input=True)
    return is_among(request.output, inputs)


def _files_of(sources: Iterable[str]) -> list[str]:
    """Standard input counts, as it may be redirected from a file."""
    return ["/dev/stdin" if file == "-" else file for source in sources for file in list_files(source)]


def check_copy(entries: Sequence[Entry], tagger: Tagger) -> None:
    """A copy loses nothing. But a column that the tagger does not name must mostly hold its tags."""
    first = entries[0]
    if first.format in _WITHOUT_COLUMNS or (first.column == tagger.column and not str(first.column).isdecimal()):
        return
    labels = chain.from_iterable(entry.sentence.tags or () for entry in entries)
    known = [tag in tagger.tags for label in labels for tag in candidates(label) if tag != "O"]
    if 2 * sum(known) < len(known):
        _check_old_tags(entries, tagger)


def check_in_place(entries: Sequence[Entry], tagger: Tagger, request: Request) -> None:
    """Nothing may be lost but tags that the tagger has too, or a column that the user named."""
    if request.to not in (None, entries[0].format) or not all(entry.rewrite for entry in entries):
        raise not_replaced(request.output, "it would lose more than its old tags", is_input=True)
    if request.column is None:
        _check_old_tags(entries, tagger)
    for entry in entries if request.to == "jsonl" else ():  # these two keys are written whatever the file's own are
        own, words = entry.sentence.metadata or {}, entry.sentence.words
        tags = own.get("tags") or []
        if entry.column != "tags" and not (isinstance(tags, list) and all(tag in tagger.tags for tag in tags)):
            raise not_replaced(request.output, 'it would lose its own "tags"', is_input=True)
        if own.get("tokens", words) != words:
            raise not_replaced(request.output, 'it would lose its own "tokens"', is_input=True)


def _check_old_tags(entries: Sequence[Entry], tagger: Tagger) -> None:
    if not (foreign := real_tags(entry.sentence for entry in entries).difference(tagger.tags)):
        return
    first = entries[0]
    column, other = first.column or "tag", "predicted" + "_new" * ("predicted" in first.sentence.columns)
    way_out = "give -o another file" if first.format in _WITHOUT_COLUMNS else f"keep them with --column {other}"
    way_out = "use --to tsv with another file" if first.format == "conllu" else way_out
    raise SeqbpError(
        f"{first.file_name}: column {column} holds tags or text ({min(foreign)[:40]!r}, ...) that this model lacks; "
        f"replace them with --column {column}, or {way_out}; for plain text use --from text"
    )


def checked_output(
    texts: Iterator[str], request: Request, tagger: Tagger, read: str, options: Options
) -> Iterator[str]:
    """The output's texts, once their start shows that it may replace what is there. `read` is the input's format."""
    if request.output == "-" or request.in_place or not has_contents(request.output):
        return texts
    start, format = _start_of(texts), request.to or default_format(read)
    if format != read:  # the reading options were for another layout
        named = [str(options.column), *options.default_columns, "upos"] if format == "conllu" else ["tags", "tag", "2"]
        options = Options(encoding=options.encoding, default_columns=named, known_tags=options.known_tags)
    old, new = check_replaces(request.output, start, format, options, [MULTIWORDS] * (read == "text"))
    if foreign := old.tags.difference(new.tags, tagger.tags):
        raise not_replaced(request.output, f"it holds what this tagger lacks, such as {min(foreign)[:40]!r}")
    if old.parts and not _is_same_text(old, new) and not _was_tagged_by(tagger, request.decode, old):
        raise not_replaced(request.output, "it holds the annotation of another text")
    return chain([start], texts)


def checked_annotation(texts: Iterator[str], request: Request, nlp: Pipeline) -> Iterator[str]:
    """The same for `seqbp annotate`, which replaces what it made itself, or an annotation of the same text."""
    if request.output == "-" or not has_contents(request.output):
        return texts
    start, own = _start_of(texts), {MULTIWORDS, *(f"the column {name}" for name in nlp.columns)}
    own |= {"the column misc"} if set(nlp.columns) - set(COLUMNS) else set()
    if request.to != "conllu":
        if not start:
            raise not_replaced(request.output, "the input has no words")
        if not _is_own_table(request.output, start, nlp):
            raise not_replaced(request.output, "it is not a table that `seqbp annotate` wrote with these columns")
        return chain([start], texts)
    old, new = check_replaces(request.output, start, "conllu", Options(default_columns=[*nlp.columns, "upos"]), own)
    if not _is_same_text(old, new):
        again = nlp.annotate(old.sentences)
        names = [name for name in nlp.columns if name in COLUMNS] or nlp.columns
        if any(a.columns.get(name) != b.columns[name] for a, b in zip(old.sentences, again) for name in names):
            raise not_replaced(request.output, "it holds the annotation of another text")
    return chain([start], texts)


def _is_own_table(path: str, start: str, nlp: Pipeline) -> bool:
    """Whether the file has all the names that place a word, and only annotation that an output that starts so has."""

    def names(line: str) -> set[str]:
        return set(json.loads(line) if line.startswith("{") else re.split("[,\t]", line))

    with suppress(ValueError), open_text(path, Options()) as file:
        lines, new = file.head.strip().split("\n"), names(start.partition("\n")[0])
        is_json = lines[0].startswith("{")
        places = {"doc", "sentence", "tokens"} if is_json else set(PLACE_COLUMNS)
        old = list(map(names, lines if is_json else lines[:1]))
        are_words = (places < each <= new and not each.isdisjoint(nlp.columns) for each in old)
        return file.is_blank or all(are_words) or all(each == new == set(ENTITY_COLUMNS) for each in old)
    return False


def _start_of(texts: Iterator[str]) -> str:
    start = ""
    while len(start) < _COMPARED and (text := next(texts, None)) is not None:
        start += text
    return start


def _is_same_text(old: Contents, new: Contents) -> bool:
    """Whether the output has all of the old file's text, as far as both were read."""
    before, after = ("".join(word for sentence in each.sentences for word in sentence.words) for each in (old, new))
    return after.startswith(before) or (sum(map(len, new.sentences)) >= COMPARED_TOKENS and before.startswith(after))


def _was_tagged_by(tagger: Tagger, decode: str, old: Contents) -> bool:
    with suppress(SeqbpError):
        return tagger.tag_sents(old.sentences, decode=decode) == old.sentences
    return False
