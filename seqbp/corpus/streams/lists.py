"""A list written as text, by JSON, Python or NumPy: its items, and the same text with new ones."""

import ast
import json
import re
from collections.abc import Sequence, Set
from typing import Any

_ITEM = re.compile(r"""('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[^\s,\[\]]+)""")
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")


def _as_json(value: Any) -> Any:
    """Candidate tags become a sorted list, and NumPy's arrays and numbers become Python's."""
    return value.tolist() if hasattr(value, "tolist") else sorted(value) if isinstance(value, Set) else list(value)


_encode = json.JSONEncoder(ensure_ascii=False, default=_as_json).encode


def to_json(value: Any) -> str:
    text = _encode(value)
    if text.isascii():
        return text
    # JSON allows these three raw, but str.splitlines and many editors take them for the end of the line.
    return text.replace("\x85", "\\u0085").replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")


def as_integers(tags: Sequence[Any]) -> list[Any]:
    return [int(tag) if isinstance(tag, str) and _INTEGER.fullmatch(tag) else tag for tag in tags]


def read_list(text: str) -> list[str] | None:
    """The items as strings, "" for a missing one; or None unless the text is a whole, flat list."""
    pieces = _ITEM.split(text)
    if re.sub(r"[\s,]", "", "".join(pieces[::2])) != "[]" or text[:1] + text[-1:] != "[]" or "..." in pieces:
        return None
    try:
        return list(map(_read_item, pieces[1::2]))
    except (ValueError, SyntaxError):
        return None


def _read_item(item: str) -> str:
    if item[0] not in "'\"":
        return "" if item in ("None", "null", "nan") else item
    if "\\" not in item:
        return item[1:-1]
    return json.loads(item) if item[0] == '"' and "\\x" not in item else ast.literal_eval(item)


def with_items(text: str, tags: Sequence[Any], is_json: bool, as_numbers: bool = False) -> str:
    """The list in `text` with these tags. It keeps its spacing, its integers' type, and how an old tag is spelt."""
    pieces = _ITEM.split(text)
    old, spell = pieces[1::2], to_json if is_json else repr
    typed = as_integers(tags) if as_numbers or any(map(_INTEGER.fullmatch, set(old))) else tags
    if len(old) != len(tags) or "".join(pieces[::2]).count("[") != 1:
        return spell(list(typed))
    spelt = {tag: spell(value) for tag, value in dict(zip(tags, typed)).items()}
    pieces[1::2] = [item if "\\" in item and _read_item(item) == tag else spelt[tag] for item, tag in zip(old, tags)]
    return "".join(pieces)
