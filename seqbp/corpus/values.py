"""Users' words and tags, checked and copied into plain lists."""

import reprlib
from collections.abc import Iterable, Mapping, Set
from numbers import Integral, Real
from typing import Any

from seqbp.errors import SeqbpError

# One tag, a set of candidate tags, or None where the tag is missing.
Label = str | frozenset[str] | None


def candidates(label: Label) -> Iterable[str]:
    """The tags that a label names: one, several or none."""
    return (label,) if isinstance(label, str) else label or ()


def tags_in(labels: Iterable[Label]) -> set[str]:
    """All the tags that some labels name."""
    return {tag for label in set(labels) for tag in candidates(label)}


def is_missing(value: Any) -> bool:
    """None, NaN, or pandas' NA, which is known by its name as pandas is optional."""
    return value is None or (isinstance(value, Real) and value != value) or type(value).__name__ == "NAType"


def as_list(values: Any, expected: str) -> list[Any]:
    """A new list of the items of any ordered collection, such as a tuple, an array or a pandas Series."""
    if type(values) is list:
        return values[:]
    if hasattr(values, "columns") and hasattr(values, "shape"):  # a data frame would give its columns' names
        raise SeqbpError(f"{expected}, not a {type(values).__name__}; pass one of its columns")
    if isinstance(values, str | bytes | Mapping | Set) or not isinstance(values, Iterable):
        found = "the string " if isinstance(values, str) else ""
        raise SeqbpError(f"{expected}, not {found}{reprlib.repr(values)}")
    return values.tolist() if getattr(values, "ndim", 0) and hasattr(values, "tolist") else list(values)


def as_words(values: Any) -> list[str]:
    words = as_list(values, "a sentence is a list of words")
    try:
        "".join(words)  # the quickest check that all are strings
    except TypeError:
        position, word = next((at, word) for at, word in enumerate(words, 1) if not isinstance(word, str))
        raise SeqbpError(f"word {position} is {reprlib.repr(word)}, not a string") from None
    return words


def as_labels(values: Any) -> list[Label]:
    tags = as_list(values, "a sentence's tags are a list")
    return tags if set(map(type, tags)) == {str} and all(tags) else list(map(as_label, tags))


def as_label(tag: Any) -> Label:
    """A tag, None for a missing one, or a set of candidates. Integers become strings."""
    if not tag if isinstance(tag, str) else is_missing(tag):
        return None
    if not isinstance(tag, Set | list | tuple):
        return _as_tag(tag)
    if not tag:
        raise SeqbpError("a set of candidate tags is empty; a missing tag is None, or null in JSON")
    return frozenset(map(_as_tag, tag))


def _as_tag(tag: Any) -> str:
    if (isinstance(tag, str) and tag) or (isinstance(tag, Integral) and not isinstance(tag, bool)):
        return str(tag)
    raise SeqbpError(f"the tag {reprlib.repr(tag)} is not a non-empty string or an integer")
