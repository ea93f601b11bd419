"""A corpus's tags as numbers: one tag, a set of candidates or nothing, for each token."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from seqbp._support.arrays import Array
from seqbp.corpus.sentence import Sentence
from seqbp.corpus.spans import Scheme
from seqbp.corpus.values import Label, candidates
from seqbp.errors import SeqbpError, TooLargeError

MAX_TAGS = 1000


@dataclass(frozen=True, eq=False)
class Labels:
    """Token i may take the tags in masks[numbers[i]]. A number below K is that tag, and K is any tag."""

    tags: tuple[str, ...]
    numbers: Array
    masks: Array

    @staticmethod
    def of(sequences: Sequence[Sequence[Label]], tags: tuple[str, ...]) -> "Labels":
        """A label that names none of `tags` says nothing, like a missing one."""
        flat = list(chain.from_iterable(sequences))
        number_of: dict[Label, int] = {tag: number for number, tag in enumerate(tags)}
        masks = [*np.eye(len(tags), dtype=bool), np.ones(len(tags), bool)]
        for label in dict.fromkeys(flat):
            if label not in number_of:
                mask = np.array([tag in candidates(label) for tag in tags])
                size = np.count_nonzero(mask)
                number_of[label] = len(masks) if size > 1 else int(mask.argmax()) if size else len(tags)
                if size > 1:
                    masks.append(mask)
        return Labels(tags, np.fromiter(map(number_of.__getitem__, flat), np.int64, len(flat)), np.array(masks))

    @property
    def certain(self) -> Array:
        return self.numbers < len(self.tags)

    def mask(self, tokens: Array | slice = slice(None)) -> Array:
        return self.masks.take(self.numbers[tokens], axis=0)

    def observations(self) -> tuple[Array, Array, Array]:
        """(token, tag, weight) for each labelled token. Candidates share a weight of one."""
        single, several = np.flatnonzero(self.certain), np.flatnonzero(self.numbers > len(self.tags))
        which, tags = np.nonzero(self.mask(several))
        tokens = np.concatenate([single, several[which]])
        weights = 1 / self.masks.sum(axis=1)[self.numbers[tokens]]
        return tokens, np.concatenate([self.numbers[single], tags]), weights


def tag_sequences(sentences: Iterable[Sentence]) -> list[Sequence[Label]]:
    return [[None] * len(each) if each.tags is None else each.tags for each in sentences]


def find_tags(sequences: Sequence[Sequence[Label]], known: Iterable[str] = ()) -> set[str]:
    """The tags of a corpus, with `known`. Refuses none at all, and a column that cannot be tags."""
    try:
        labels = set(chain.from_iterable(sequences))
        tags = {tag for label in labels for tag in candidates(label)}.union(known)
        "".join(tags)
    except TypeError:
        raise SeqbpError("each tag must be a string, a frozenset of strings or None") from None
    if not labels - {None}:
        raise SeqbpError("the corpus has no tags" if labels else "the corpus is empty: it has no words")
    if len(tags) > MAX_TAGS:
        examples = ", ".join(repr(tag[:20]) for tag in sorted(tags)[len(tags) // 2 :][:3])
        raise TooLargeError(
            f"the tag column has {len(tags):,} distinct values ({examples}, ...), and the limit is "
            f"{MAX_TAGS:,}; it probably holds lemmas or words, so choose another with `column=`"
        )
    return tags


def well_formed_pairs(scheme: Scheme, tags: Sequence[str]) -> Array:
    """The (K + 1, K + 1) mask of well-formed neighbours. Index K is the edge of the sentence."""
    places = [*tags, None]
    return np.array([[scheme.allows(previous, following) for following in places] for previous in places])
