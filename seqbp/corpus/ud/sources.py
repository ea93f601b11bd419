"""From `ud:NAME/SPLIT@RELEASE` to files and a licence."""

import logging
import re
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from seqbp.corpus.sentence import Treebank
from seqbp.corpus.ud import cache
from seqbp.errors import SeqbpError

RELEASE = "2.17"

# The name and the release become part of a URL and of a path, so nothing else may pass.
_SOURCE = re.compile(
    rf"ud:(?:UD_)?(?P<name>[A-Za-z][\w-]{{0,80}})(?:/(?P<split>{cache.SPLIT}))?"
    r"(?:@r?(?P<release>\d{1,3}(?:\.\d{1,3}){1,2}))?",
    re.ASCII,
)
_LICENCE_LINE = re.compile(r"^Licen[sc]e:[ \t]*(\S.*)", re.MULTILINE)
_LICENCE_LENGTH = 300  # characters
_SAMPLED = 2_000  # lines, to tell whether a file has its words
_log = logging.getLogger(__name__)


class TreebankFile(NamedTuple):
    """A CoNLL-U file in the cache, and what it is part of."""

    path: str
    treebank: Treebank


def is_ud_source(source: Any) -> bool:
    return isinstance(source, str) and source.startswith("ud:")


def with_split(source: Any, split: str) -> Any:
    """The source or sources, with this split for each treebank that names none. Anything else is unchanged."""
    if type(source) in (list, tuple) and any(map(is_ud_source, source)):
        return [with_split(each, split) for each in source]
    if not is_ud_source(source) or _parse(source)["split"]:
        return source
    _log.warning("%s names no split, so its %s split is used", source, split)
    name, at, release = source.partition("@")
    return f"{name}/{split}{at}{release}"


def treebank_files(source: str) -> list[TreebankFile]:
    """The files of a split, which are downloaded if need be. The licence is logged."""
    given = _parse(source)
    name, split, release = f"UD_{given['name']}", given["split"] or "train", given["release"] or RELEASE
    folder = cache.folder_of(name, release)
    if is_new := not cache.data_files(folder):
        cache.fetch(name, release, folder)
    files = cache.data_files(folder)
    chosen = [file for file, part in files.items() if f"{part}-".startswith(f"{split}-")]
    if not chosen:
        others = dict.fromkeys(part if "-" in split else part.partition("-")[0] for part in files.values())
        suffix = f"@{release}" if given["release"] else ""
        choices = " or ".join(f"ud:{given['name']}/{other}{suffix}" for other in others)
        raise SeqbpError(f"{name} {release} has no {split} split; name one that it has: {choices}")
    try:
        if not all(map(_has_words, chosen)):
            raise SeqbpError(
                f"{name} {release} ships without its words: they are all `_`. Its README, in {folder}, says how to "
                "get them; then give the restored .conllu files"
            )
        treebank = Treebank(name, release, split, _licence(folder))
    except OSError as error:
        raise SeqbpError(f"cannot read {error.filename or folder}: {error.strerror or error}") from None
    terms = f" (see {folder / cache.LICENCE})" if (folder / cache.LICENCE).is_file() else ""
    level = logging.WARNING if is_new else logging.INFO  # so Python shows it once, and a command every time
    _log.log(level, "%s %s, %s split. Licence: %s%s", *treebank, terms)
    return [TreebankFile(str(file), treebank) for file in chosen]


def _parse(source: str) -> re.Match[str]:
    if not (found := _SOURCE.fullmatch(source)):
        raise SeqbpError(
            f"{source!r} does not name a treebank; write ud:NAME[/SPLIT][@RELEASE], as in ud:French-GSD or "
            "ud:French-GSD/dev@2.16. A split is train, dev or test"
        )
    return found


def _has_words(path: Path) -> bool:
    """Told from the data: a README's `Includes text: no` stays when the words have been restored."""
    with path.open("rb") as file:
        rows = [line.split(b"\t", 2) for line in islice(file, _SAMPLED)]
    blanks = [not row[1].strip(b"_") for row in rows if len(row) == 3 and row[0].isdigit()]
    return 2 * sum(blanks) <= len(blanks)


def _licence(folder: Path) -> str:
    """The `License:` line of the README's metadata, which is at its end; or else the start of LICENSE.txt."""
    *readmes, own = (
        (folder / name).read_text("utf-8-sig", "replace") if (folder / name).is_file() else ""
        for name in (*cache.READMES, cache.LICENCE)
    )
    lines = next(filter(None, map(_LICENCE_LINE.findall, [*readmes, own])), [own])
    text = " ".join("".join(each if each.isprintable() else " " for each in lines[-1]).split())
    return (text if len(text) <= _LICENCE_LENGTH else f"{text[:_LICENCE_LENGTH]}...") or "not stated"
