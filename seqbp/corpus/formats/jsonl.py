"""JSON Lines: an object for each sentence, with a list for each column."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache, partial
from typing import Any

from seqbp.corpus.formats.table.layout import refuse_documents
from seqbp.corpus.sentence import Schema, Sentence, Source, trusted_sentence
from seqbp.corpus.streams.columns import HEAD_NAMES, RELATION_NAMES, TAG_NAMES, Columns, find_column, plain_name
from seqbp.corpus.streams.entries import Entry, Extras, Piece, Tags, parse_heads, place_of
from seqbp.corpus.streams.lists import as_integers, to_json, with_items
from seqbp.corpus.streams.sources import Passage, TextFile
from seqbp.corpus.values import as_labels, as_words
from seqbp.errors import SeqbpError

LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_KEY = re.compile(r'\s*[{,]\s*("(?:[^"\\]|\\.)*+")\s*:\s*')
_decode_at = json.JSONDecoder().raw_decode
# What seqbp writes under each of its own keys is a list of these: a type, or an object with these keys.
OWN_KEYS: dict[str, Any] = {
    "confidence": float,
    "marginals": dict,
    "sets": list,
    "offsets": list,
    "nbest": {"tags", "probability"},
    "spans": {"start", "stop", "label", "probability"},
}


def is_own_output(key: str, value: Any) -> bool:
    """Whether a value is the kind of thing that seqbp writes under that key."""
    if key not in OWN_KEYS or type(value) is not list:
        return False
    return all(OWN_KEYS[key] in (type(each), type(each) is dict and set(each)) for each in value)


def read_jsonl(file: TextFile, format: str) -> Iterator[Piece | str]:
    keys = None
    for chunk in file.chunks():
        keys = keys or next((_Keys(file, number, line) for number, line, _ in chunk.lines() if line.strip()), None)
        yield Piece(keys.entries, chunk) if keys else chunk.raw()


class _Keys:
    """Which key holds what, as a file's first object shows. Every line is read and rewritten by them."""

    def __init__(self, file: TextFile, number: int, line: str) -> None:
        self.file, first = file, _parse(file, number, line)
        lists = {key: value for key, value in first.items() if isinstance(value, list)}
        columns, names = Columns(f"{file.name}, line {number}", lists, file.options), tuple(lists)
        if not lists:
            cause = "the object has no list of words; whole texts are for `seqbp annotate`"
            raise file.error(number, cause)
        if (word := columns.choose_words(preferred="tokens")) is None:
            raise columns.refusal('there is no list of words under "tokens"; name its key with `word_column=`')
        refuse_documents(columns, word)
        candidates = [place for place, name in enumerate(names) if plain_name(name) in TAG_NAMES]
        tag, place, self.refusal = columns.choose_target(word, [names.index("tags")] if "tags" in names else candidates)
        self.word, self.tag = names[word], "tags" if place is None and tag == "tag" else tag
        self.schema = Schema("jsonl", names, self.word, self.tag)
        places = (find_column(names, *wanted) for wanted in (HEAD_NAMES, RELATION_NAMES))
        self.head, self.relation = (None if place is None else names[place] for place in places)
        self.has_integer_tags = _has_integers(first.get(self.tag))
        self.taken = {key for key in OWN_KEYS if not is_own_output(key, first.get(key, []))}  # by the user's own values

    def entries(self, chunk: Passage) -> Iterator[Entry | str]:
        for number, line, ending in chunk.lines():
            if line.strip():
                sentence = self._sentence(_parse(self.file, number, line), number)
                yield Entry(sentence, "jsonl", self.tag, partial(self._rewrite, line + ending))
            else:
                yield line + ending

    def _sentence(self, values: dict[str, Any], line: int) -> Sentence:
        try:
            words, tags = self._words_and_tags(values)
        except SeqbpError as error:
            raise self.file.error(line, str(error)) from None
        columns: dict[Any, list[str]] = {}
        for key, cells in values.items():
            if key != self.word and type(cells) is list and len(cells) == len(words):
                kinds = set(map(type, cells))
                if kinds <= {str, int, type(None)} or (key == self.head and kinds.isdisjoint([list, dict])):
                    columns[key] = cells if kinds == {str} else list(map(_as_cell, cells))
        source = Source(self.file.name, [line] * max(len(words), 1), self.schema)
        heads = parse_heads(columns[self.head], source) if self.head in columns else None
        text = values["text"] if isinstance(values.get("text"), str) else None
        known = {"heads": heads, "relations": columns.get(self.relation), "text": text, "metadata": values}
        return trusted_sentence(words=words, tags=tags, columns=columns, source=source, **known)

    def _words_and_tags(self, values: dict[str, Any]) -> tuple[list[str], Tags | None]:
        if self.word not in values:
            raise SeqbpError(f"the object has no {self.word!r}")
        words, tags = as_words(values[self.word]), values.get(self.tag)
        if self.file.options.tagging and tags in (None, []):
            return words, None
        if not isinstance(tags, list):
            raise SeqbpError(f"the object has no list {self.tag!r}")
        if len(tags) != len(words):
            raise SeqbpError(f"{len(words)} words have {len(tags)} tags in {self.tag!r}")
        return words, as_labels(tags)

    def _rewrite(self, line: str, entry: Entry, tags: Tags, extras: Extras) -> str:
        """Only the values that change are cut out of the line, so that numbers, escapes and spacing stay."""
        old = entry.sentence.metadata or {}
        new = {key + "_new" * (key in self.taken): value for key, value in extras.as_fields().items()}
        if self.refusal and "tags" not in new:
            raise self.refusal
        for key in new.keys() & old.keys() & OWN_KEYS.keys():
            if not is_own_output(key, old[key]):
                raise SeqbpError(f"{place_of(entry.sentence)}its own {key!r} would be lost; rename that key")
        places, end = _value_places(line)
        texts = {key: to_json(value) for key, value in new.items() if old.get(key) != value}
        if not self.refusal:
            texts[self.tag] = with_items(line[places.get(self.tag, slice(0))], tags, True, self.has_integer_tags)
        added = "".join(f", {to_json(key)}: {text}" for key, text in texts.items() if key not in places)
        line = line[:end] + added + line[end:]
        for key in sorted(texts.keys() & places.keys(), key=lambda key: -places[key].start):
            line = line[: places[key].start] + texts[key] + line[places[key].stop :]
        return entry.before + line + entry.after


def _parse(file: TextFile, number: int, line: str) -> dict[str, Any]:
    try:
        values = json.loads(line)
    except (ValueError, RecursionError) as error:
        cause = f"not JSON ({getattr(error, 'msg', error)}); each line must hold one whole object"
        raise file.error(number, cause) from None
    if not isinstance(values, dict):
        raise file.error(number, 'expected an object such as {"tokens": [...], "tags": [...]} on each line')
    if "\\u" in line and LONE_SURROGATE.search(to_json(values)):
        raise file.error(number, "a \\u escape is half of a surrogate pair, which is not a character")
    return values


def _value_places(line: str) -> tuple[dict[str, slice], int]:
    """Where each key's value lies in the text of an object, and where the last one ends."""
    places, end = {}, 0
    while key := _KEY.match(line, end):
        end = _decode_at(line, key.end())[1]
        places[json.loads(key[1]) if "\\" in key[1] else key[1][1:-1]] = slice(key.end(), end)
    return places, end


@lru_cache(maxsize=4096, typed=True)
def _as_cell(value: float | str | None) -> str:
    """pandas writes 3 as 3.0."""
    return "_" if value is None else value if isinstance(value, str) else str(value).removesuffix(".0")


def _has_integers(tags: Any) -> bool:
    return isinstance(tags, list) and int in set(map(type, tags))


def write_jsonl(sentence: Sentence, tags: Tags, extras: Extras, schema: Schema | None) -> str:
    """With the `schema` that it was read by, the sentence's own object, with its words and tags as they are now."""
    values: Mapping[Any, Any]
    if schema and (old := sentence.metadata):
        typed = as_integers(tags) if _has_integers(old.get(schema.column or "")) else tags
        values = {**old, schema.word_column: sentence.words, schema.column: typed}
    else:
        heads = sentence.heads and list(map(int, sentence.heads))
        optional = {"offsets": sentence.offsets, "heads": heads, "relations": sentence.relations}
        values = {"tokens": sentence.words, "tags": tags, **{key: each for key, each in optional.items() if each}}
    return to_json({**values, **(extras.columns or {}), **extras.as_fields()}) + "\n"
