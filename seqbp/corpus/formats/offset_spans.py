"""Texts with spans given by character offsets, as annotation tools export them. They become sentences with BIO tags.

doccano        {"text": ..., "label": [[0, 3, "PER"]]}, or "entities": [{"start_offset", "end_offset", "label"}]
Prodigy        {"text": ..., "spans": [{"start", "end", "label"}], "answer": "accept"}
Label Studio   {"data": {"text": ...}, "annotations": [{"result": [{"value": {"start", "end", "labels"}}]}]}
"""

import re
import reprlib
import warnings
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate, pairwise
from numbers import Integral
from typing import Any, NamedTuple

from seqbp.corpus.entities import exact_offsets, has_exact_text
from seqbp.corpus.formats.rows import Row, json_rows
from seqbp.corpus.sentence import Schema, Sentence, Source, SpanFault, trusted_sentence
from seqbp.corpus.spans import OUTSIDE, Scheme
from seqbp.corpus.streams.entries import Entry, Tags, cannot_hold
from seqbp.corpus.streams.lists import to_json
from seqbp.corpus.streams.options import Options
from seqbp.corpus.streams.sources import TextFile
from seqbp.corpus.values import is_missing
from seqbp.errors import SeqbpError

FORMAT, COLUMN = "spans", "ner"
SPAN_KEYS = ("spans", "entities", "label", "labels", "annotations", "completions")
_STARTS, _ENDS, _LABELS = ("start", "start_offset"), ("end", "end_offset"), ("label", "labels")
# What became of a span, or of a whole text.
WIDENED = "widened to whole words, for not falling on word boundaries"
OVERLAPPING = "left out, for overlapping a span at least as long"
MISPLACED = "left out, for being blank, outside the text or not at the given offsets"
UNANNOTATED = "left out, for being rejected, skipped or not yet annotated"
DISPUTED = "taken with only the first of several annotations"
_OF_TEXTS = (UNANNOTATED, DISPUTED)
_SPACE = re.compile(r"\s|\\n")  # Label Studio spells out a span's line breaks
_AT_ONCE = 200  # texts


class Mark(NamedTuple):
    """A span as the file gives it."""

    start: int
    end: int
    label: str
    text: Any = None


class Annotated(NamedTuple):
    row: Row
    text: str
    marks: list[Mark]


def read_offset_spans(file: TextFile, format: str) -> Iterator[Entry]:
    if file.options.tagging:
        raise SeqbpError(f"{file.name} holds whole texts, not words; `seqbp annotate` takes those")
    for sentence in span_sentences(file.name, json_rows(file), file.options, file.span_faults):
        yield Entry(sentence, FORMAT, COLUMN)


def span_sentences(
    name: str, rows: Iterable[Row | SeqbpError], options: Options, faults: list[SpanFault]
) -> Iterator[Sentence]:
    """Whatever is not taken as it stands is added to `faults`, and summed up in one warning."""
    if options.column not in (None, COLUMN, *SPAN_KEYS):
        raise SeqbpError(f"{name} has spans, whose tags are the column {COLUMN}; there is no column {options.column!r}")
    texts = [each for row in rows if (each := _annotated(row, faults))]
    if not any(each.marks for each in texts):
        raise SeqbpError(
            f"{name}: no text has a span under any of {', '.join(SPAN_KEYS)}, and there is no list of words; "
            "to tag whole texts, use `seqbp annotate` or seqbp.read_documents"
        )
    for start in range(0, len(texts), _AT_ONCE):
        some = texts[start : start + _AT_ONCE]
        cut = options.tokenizer().tokenize_many([each.text for each in some], multiwords=True, exact_offsets=True)
        for each, sentences in zip(some, cut):
            yield from _tagged(each, sentences, faults)
    if faults:
        warnings.warn(_summary(name, sum(len(each.marks) for each in texts), faults), stacklevel=2)


def _annotated(row: Row | SeqbpError, faults: list[SpanFault]) -> Annotated | None:
    if isinstance(row, SeqbpError):
        raise row
    values, text = row.values, _text_of(row)
    items = [item for key in SPAN_KEYS for item in _listed(values.get(key))]
    is_done = is_missing(values.get("answer")) or values["answer"] not in ("reject", "ignore")
    if isinstance(values.get("data"), Mapping):  # Label Studio, where each annotator has a result
        results = [each["result"] for each in items if _has(each, "result") and not each.get("was_cancelled")]
        is_done, items = bool(results), _listed(next(iter(results), None))
        if len(results) > 1:
            faults.append(SpanFault(row.place, DISPUTED, text))
    if not is_done:
        faults.append(SpanFault(row.place, UNANNOTATED, text))
        return None
    return Annotated(row, text, list(dict.fromkeys(mark for item in items for mark in _marks(item, row.place))))


def _has(item: Any, *keys: str) -> bool:
    return isinstance(item, Mapping) and any(key in item for key in keys)


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0 else []


def _text_of(row: Row) -> str:
    """Under "text"; or else "data" is the text, or holds it as "text" or as its only string."""
    data = row.values.get("text", row.values.get("data"))
    if isinstance(data, Mapping):
        strings = [each for each in data.values() if isinstance(each, str)]
        data = data.get("text", strings[0] if len(strings) == 1 else None)
    if not isinstance(data, str):
        raise SeqbpError(
            f'{row.place}: there is no string under "text"; if these are lists of words, put one object on each line'
        )
    return data


def _marks(item: Any, place: str) -> list[Mark]:
    """One for each label of a span. A class of the whole text, or a relation, has none."""
    item = item["value"] if _has(item, "value") else item
    if _has(item, *_STARTS):
        start, end, labels = (
            next((item[key] for key in keys if key in item), None) for keys in (_STARTS, _ENDS, _LABELS)
        )
    elif parts := _listed(item):
        start, end, labels = parts if len(parts) == 3 else (None, None, None)
    else:
        return []
    labels = _listed(labels) or [labels]
    are_numbers = all(isinstance(each, Integral) and not isinstance(each, bool) for each in (start, end))
    if not (are_numbers and all(isinstance(each, str | Integral) and str(each).strip() for each in labels)):
        raise SeqbpError(
            f"{place}: a span has a whole number for its start and its end, and a label: {reprlib.repr(item)}"
        )
    text = item.get("text") if isinstance(item, Mapping) and isinstance(item.get("text"), str) else None
    return [Mark(int(start), int(end), str(label).strip(), text) for label in labels]  # type: ignore[arg-type]


def _located(text: str, mark: Mark) -> tuple[int, int] | None:
    """A span that has its own text shows whether its offsets count characters, or UTF-16 units as browsers do."""
    if not 0 <= mark.start < mark.end:
        return None
    if mark.text is None:
        return (mark.start, mark.end) if mark.end <= len(text) else None

    def places() -> Iterator[tuple[int, int]]:
        yield mark.start, mark.end
        units = text.encode("utf-16-le", "surrogatepass")
        start, end = (len(units[: 2 * at].decode("utf-16-le", "replace")) for at in (mark.start, mark.end))
        yield start, end

    return next((at for at in places() if _SPACE.sub("", text[slice(*at)]) == _SPACE.sub("", mark.text)), None)


def _tagged(annotated: Annotated, sentences: list[Sentence], faults: list[SpanFault]) -> Iterator[Sentence]:
    """Longer spans are placed first. A span that runs over a sentence break joins the two sentences."""
    row, text, marks = annotated
    words, offsets = ([each for own in sentences for each in getattr(own, name)] for name in ("words", "offsets"))
    starts, ends, tags = [at for at, _ in offsets], [at for _, at in offsets], [OUTSIDE] * len(words)
    for mark in sorted(marks, key=lambda mark: mark.start - mark.end):
        start, end = _located(text, mark) or (0, 0)
        first, stop, fault = bisect_right(ends, start), bisect_left(starts, end), None
        if first >= stop:
            fault = MISPLACED
        elif tags[first:stop].count(OUTSIDE) < stop - first:
            fault = OVERLAPPING
        else:
            tags[first:stop] = [f"B-{mark.label}"] + [f"I-{mark.label}"] * (stop - first - 1)
            fault = WIDENED if starts[first] < start or ends[stop - 1] > end else None
        if fault:
            faults.append(SpanFault(row.place, fault, mark.text or text[mark.start : mark.end], *mark[:3]))
    firsts = [bisect_left(starts, own.offsets[0][0]) for own in sentences if own.offsets]
    source = Source(row.place, (), Schema(FORMAT, column=COLUMN))
    for first, stop in pairwise([*(at for at in firsts if not tags[at].startswith("I-")), len(words)]):
        own, written = slice(first, stop), text[starts[first] : ends[stop - 1]]
        yield trusted_sentence(
            words=words[own], tags=tags[own], offsets=offsets[own], text=written, source=source, metadata=row.values
        )


def _summary(name: str, count: int, faults: list[SpanFault]) -> str:
    first = {fault.cause: fault for fault in reversed(faults)}
    parts = (
        f"{times:,} {'text' if cause in _OF_TEXTS else 'span'}{'s' * (times > 1)} {cause} "
        f"({first[cause].place.removeprefix(f'{name}, ')}: {first[cause].text[:40]!r}{', ...' * (times > 1)})"
        for cause, times in Counter(fault.cause for fault in faults).items()
    )
    return f"{name} has {count:,} spans. {'; '.join(parts)}. The corpus's `span_faults` lists them all"


def write_offset_spans(sentence: Sentence, tags: Tags) -> str:
    """A sentence as one text, in doccano's form. Without a text of its own, its words are joined by spaces."""
    offsets, text = exact_offsets(sentence), sentence.text
    if not has_exact_text(sentence):
        text, ends = " ".join(sentence.words), accumulate(len(word) + 1 for word in sentence.words)
        offsets = [(end - 1 - len(word), end - 1) for word, end in zip(sentence.words, ends)]
    scheme = Scheme.for_tags(tags)
    if foreign := [tag for tag in tags if tag not in (OUTSIDE, "o") and not scheme.label_of(tag)]:
        raise cannot_hold(FORMAT, f"the tag {foreign[0]!r}, which marks no labelled span", sentence)
    spans = scheme.read(tags)
    placed = [
        [offsets[first][0] - offsets[0][0], offsets[stop - 1][1] - offsets[0][0], label] for first, stop, label in spans
    ]
    return to_json({"text": text, "label": placed}) + "\n"
