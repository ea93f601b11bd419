"""The parts of tags, such as `Case=Nom` in `Case=Nom|Number=Sing`. Each part has a column of weights."""

import re
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from seqbp._jit.rows import Ragged
from seqbp._support.archive import Parts, require
from seqbp._support.arrays import Array, bounds_of
from seqbp.corpus.tagsets import are_bundles, features_of

WIDTH = 72  # columns
SHARED = 12  # of them are for the parts that have none of their own
STYLES = ("features", "positions", "pieces")
_PIECE = re.compile(r"[^\W_]+|[^\w\s|:.+-]")


@dataclass(frozen=True)
class TagParts:
    """How tags divide, and which parts have a column of their own. A whole tag, after a space, may have one too."""

    style: str
    names: tuple[str, ...]

    @staticmethod
    def of(tags: Sequence[str], counts: Array) -> "TagParts":
        """The commonest parts get the columns, and the commonest tags any that are left."""
        style = "features" if are_bundles(tags) else "positions" if len(set(map(len, tags))) == 1 else "pieces"
        split, frequency = list(map(TagParts(style, ()).split, tags)), Counter[str]()
        for parts, count in zip(split, counts.tolist()):
            frequency.update(dict.fromkeys(parts, count))
        wholes = [f" {tags[tag]}" for tag in np.argsort(-counts, kind="stable") if len(split[tag]) > 1]
        return TagParts(style, tuple([*dict(frequency.most_common()), *wholes][: WIDTH - SHARED]))

    @property
    def width(self) -> int:
        return len(self.names) + SHARED

    def split(self, tag: str) -> list[str]:
        """A bundle has its features, a positional tag its characters, and any other the pieces between its marks."""
        if self.style == "features":
            return features_of(tag) or [tag]
        if self.style == "positions":
            return [f"{at}:{each}" for at, each in enumerate(tag) if each != "-"] or [tag]
        return list(dict.fromkeys(_PIECE.findall(tag))) or [tag]

    def columns(self, tags: Sequence[str]) -> Ragged:
        """Each tag's. A part without its own is spread over two shared ones (Svenstrup et al. 2017)."""
        own, rows = {name: column for column, name in enumerate(self.names)}, []
        for tag in tags:
            rows.append([own[part] for part in [*self.split(tag), f" {tag}"] if part in own])
            for part in (part for part in self.split(tag) if part not in own):
                first, step = divmod(zlib.crc32(part.encode("utf-8", "surrogatepass")), SHARED - 1)
                rows[-1] += len(own) + first % SHARED, len(own) + (first + step + 1) % SHARED
        return Ragged(np.array(list(chain.from_iterable(rows))), bounds_of(list(map(len, rows))))

    def nearest(self, tags: Sequence[str], others: Sequence[str]) -> Array:
        """For each tag, the place of the one among `others` that shares most of its parts, by Jaccard's index."""
        theirs = [{*self.split(other), f" {other}"} for other in others]
        ours = ({*self.split(tag), f" {tag}"} for tag in tags)
        return np.argmax([[len(own & other) / len(own | other) for other in theirs] for own in ours], axis=1)

    def saved(self) -> dict[str, Any]:
        return {"part_style": self.style, "part_names": self.names}

    @staticmethod
    def load(parts: Parts) -> "TagParts":
        style, names = parts.value("part_style", str), parts.strings("part_names")
        require(style in STYLES and len(names) < 1000, "its tags' parts are unknown")
        return TagParts(style, names)
