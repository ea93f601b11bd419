"""JSON Lines: an object for each sentence, with a list for each column."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from seqbp.corpus.sentence import Schema, Sentence, Source, trusted_sentence
from seqbp.corpus.streams import columns as known
from seqbp.corpus.streams.columns import Columns, find_column, parse_heads, plain_name
from seqbp.corpus.streams.lists import as_integers, to_json, with_items
from seqbp.corpus.streams.options import Options
from seqbp.corpus.streams.passages import Passage
from seqbp.corpus.streams.records import Extras, Piece, Record
from seqbp.corpus.streams.sources import TextFile, line_error
from seqbp.corpus.values import Label, as_labels, as_words
from seqbp.errors import SeqbpError

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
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
    kind = OWN_KEYS.get(key)
    return (
        bool(kind)
        and type(value) is list
        and all(kind in (type(each), type(each) is dict and set(each)) for each in value)
    )


class _Keys:
    """Which key holds what, as the first object shows."""

    def __init__(self, where: str, first: dict[str, Any], options: Options) -> None:
        columns = Columns(where, {key: value for key, value in first.items() if isinstance(value, list)}, options)
        names = columns.names
        word = columns.choose_words(preferred="tokens")
        if word is None:
            raise SeqbpError(
                columns.asking('there is no list of words under "tokens"; name its key with `word_column=`')
            )
        candidates = [place for place, name in enumerate(names) if plain_name(name) in known.TAG_NAMES]
        target = columns.choose_target(word, [names.index("tags")] if "tags" in names else candidates)
        self.target = target._replace(name="tags") if target.place is None and target.name == "tag" else target
        self.word, self.schema = names[word], Schema("jsonl", names, names[word], self.target.name)
        places = (find_column(names, *wanted) for wanted in (known.HEAD_NAMES, known.RELATION_NAMES))
        self.head, self.relation = (None if place is None else names[place] for place in places)
        self.has_integer_tags = _has_integers(first.get(self.target.name))
        self.taken = {key for key in OWN_KEYS if not is_own_output(key, first.get(key, []))}  # by the user's own values


def _has_integers(tags: Any) -> bool:
    return isinstance(tags, list) and int in set(map(type, tags))


class _JsonRecord(Record):
    can_rewrite = True

    def __init__(self, sentence: Sentence, line: str, keys: _Keys) -> None:
        super().__init__(sentence, "jsonl", keys.target.name)
        self._line, self._keys = line, keys

    def rewrite(self, tags: Sequence[Label], extras: Extras) -> str:
        """Only the values that change are cut out of the line, so that numbers, escapes and spacing stay."""
        keys, line, old = self._keys, self._line, self.sentence.metadata or {}
        new = {key + "_new" * (key in keys.taken): value for key, value in extras.as_fields().items()}
        if keys.target.refusal and "tags" not in new:
            raise SeqbpError(keys.target.refusal)
        for key in new.keys() & old.keys() & OWN_KEYS.keys():
            if not is_own_output(key, old[key]):
                where = self.sentence.source and self.sentence.source.locate()
                raise SeqbpError(f"{where}: its own {key!r} would be lost; rename that key")
        spans, end = _value_spans(line)
        texts = {key: to_json(value) for key, value in new.items() if old.get(key) != value}
        if not keys.target.refusal:
            start, stop = spans.get(keys.target.name, (0, 0))
            texts[keys.target.name] = with_items(line[start:stop], tags, True, keys.has_integer_tags)
        added = "".join(f", {to_json(key)}: {text}" for key, text in texts.items() if key not in spans)
        line = line[:end] + added + line[end:]
        for key in sorted(texts.keys() & spans.keys(), key=spans.__getitem__, reverse=True):
            line = line[: spans[key][0]] + texts[key] + line[spans[key][1] :]
        return self.before + line + self.after


def _value_spans(line: str) -> tuple[dict[str, tuple[int, int]], int]:
    """Where each key's value lies in the text of an object, and where the last one ends."""
    spans, end = {}, 0
    while key := _KEY.match(line, end):
        end = _decode_at(line, key.end())[1]
        spans[json.loads(key[1]) if "\\" in key[1] else key[1][1:-1]] = key.end(), end
    return spans, end


def read_jsonl(file: TextFile, options: Options) -> Iterator[Piece | str]:
    keys = None
    for chunk in file.chunks():
        for number, line, _ in chunk.lines() if keys is None else ():
            if line.strip():
                keys = _Keys(f"{file.name}, line {number}", _parse(file.name, number, line), options)
                break
        yield chunk.raw() if keys is None else Piece(_records, file.name, chunk, keys, options)


def _records(name: str, chunk: Passage, keys: _Keys, options: Options) -> Iterator[Record | str]:
    for number, line, ending in chunk.lines():
        if not line.strip():
            yield line + ending
            continue
        values = _parse(name, number, line)
        try:
            words, tags = _words_and_tags(values, keys, options)
        except SeqbpError as error:
            raise line_error(name, number, str(error)) from None
        source = Source(name, [number] * max(len(words), 1), keys.schema)
        yield _JsonRecord(_sentence(words, tags, values, keys, source), line + ending, keys)


def _parse(name: str, number: int, line: str) -> dict[str, Any]:
    try:
        values = json.loads(line)
    except (ValueError, RecursionError) as error:
        cause = f"not JSON ({getattr(error, 'msg', error)}); each line must hold one whole object"
        raise line_error(name, number, cause) from None
    if not isinstance(values, dict):
        raise line_error(name, number, 'expected an object such as {"tokens": [...], "tags": [...]} on each line')
    if "\\u" in line and _LONE_SURROGATE.search(to_json(values)):
        raise line_error(name, number, "a \\u escape is half of a surrogate pair, which is not a character")
    return values


def _words_and_tags(values: dict[str, Any], keys: _Keys, options: Options) -> tuple[Sequence[str], list[Label] | None]:
    if keys.word not in values:
        raise SeqbpError(f"the object has no {keys.word!r}")
    words, tags = as_words(values[keys.word]), values.get(keys.target.name)
    if options.tagging and tags in (None, []):
        return words, None
    if not isinstance(tags, list):
        raise SeqbpError(f"the object has no list {keys.target.name!r}")
    if len(tags) != len(words):
        raise SeqbpError(f"{len(words)} words have {len(tags)} tags in {keys.target.name!r}")
    return words, as_labels(tags)


def _sentence(
    words: Sequence[str], tags: list[Label] | None, values: dict[str, Any], keys: _Keys, source: Source
) -> Sentence:
    lists = {key: cells for key, cells in values.items() if type(cells) is list and len(cells) == len(words)}
    columns = {
        key: cells if kinds == {str} else ["_" if cell is None else str(cell) for cell in cells]
        for key, cells in lists.items()
        if key != keys.word and ((kinds := set(map(type, cells))) <= {str, int, type(None)} or key == keys.head)
    }
    # pandas writes 3 as 3.0.
    heads = (
        parse_heads([cell.removesuffix(".0") for cell in columns[keys.head]], source) if keys.head in columns else None
    )
    text = values.get("text")
    return trusted_sentence(
        words=words,
        tags=tags,
        heads=heads,
        relations=columns.get(keys.relation or ""),
        columns=columns,
        source=source,
        text=text if isinstance(text, str) else None,
        metadata=values,
    )


def write_jsonl(sentence: Sentence, tags: Sequence[Label], extras: Extras, schema: Schema | None) -> str:
    """With the `schema` that it was read by, the sentence's own object, with its words and tags as they are now."""
    values: Mapping[Any, Any]
    if schema and (old := sentence.metadata):
        typed = as_integers(tags) if _has_integers(old.get(schema.column or "")) else tags
        values = {**old, schema.word_column: sentence.words, schema.column: typed}
    else:
        heads = sentence.heads and list(map(int, sentence.heads))
        optional = {"offsets": sentence.offsets, "heads": heads, "relations": sentence.relations}
        values = {"tokens": sentence.words, "tags": tags} | {
            key: each for key, each in optional.items() if each is not None
        }
    return to_json({**values, **(extras.columns or {}), **extras.as_fields()}) + "\n"
