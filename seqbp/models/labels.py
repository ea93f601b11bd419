"""A corpus's tags as numbers: one tag, a set of candidates or nothing, for each token."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from seqbp._support.arrays import Array
from seqbp.corpus.sentence import Sentence
from seqbp.corpus.spans import Scheme
from seqbp.corpus.tagsets import are_bundles
from seqbp.corpus.values import Label, candidates
from seqbp.errors import SeqbpError, TooLargeError

MAX_TAGS = 10_000
MAX_DENSE_TAGS = 1000  # for a model that scores every tag of every token
_SAMPLE = 10_000  # tokens
_NOVELTY = 0.05  # the share of tokens whose tag occurs once


@dataclass(frozen=True, eq=False)
class Labels:
    """A token's number is below K for that one tag. From K on it is the set masks[number - K], and K is any tag."""

    tags: tuple[str, ...]
    numbers: Array
    masks: Array

    @staticmethod
    def of(sequences: Sequence[Sequence[Label]], tags: tuple[str, ...]) -> "Labels":
        """A label that names none of `tags` says nothing, like a missing one."""
        flat, size = list(chain.from_iterable(sequences)), len(tags)
        number_of: dict[Label, int] = {tag: number for number, tag in enumerate(tags)}
        masks = [np.ones(size, bool)]
        for label in dict.fromkeys(flat):
            if label not in number_of:
                named = [number_of[tag] for tag in candidates(label) if number_of.get(tag, size) < size]
                number_of[label] = size + len(masks) if len(named) > 1 else named[0] if named else size
                if len(named) > 1:
                    masks.append(np.bincount(named, minlength=size) > 0)
        return Labels(tags, np.fromiter(map(number_of.__getitem__, flat), np.int64, len(flat)), np.array(masks))

    @staticmethod
    def free(tags: tuple[str, ...], count: int) -> "Labels":
        return Labels(tags, np.full(count, len(tags)), np.ones((1, len(tags)), bool))

    def with_sets(self, tokens: Array, masks: Array) -> "Labels":
        """With new sets for the tokens of a mask: a row of `masks` for each, or one for all."""
        numbers = self.numbers.copy()
        numbers[tokens] = len(self.tags) + len(self.masks) + np.arange(len(masks))
        return Labels(self.tags, numbers, np.vstack([self.masks, masks]))

    @property
    def certain(self) -> Array:
        return self.numbers < len(self.tags)

    def take(self, tokens: Array) -> "Labels":
        return Labels(self.tags, self.numbers[tokens], self.masks)

    def mask(self, tokens: Array | slice = slice(None)) -> Array:
        """Whether each token may take each tag, as (N, K)."""
        numbers, size = self.numbers[tokens], len(self.tags)
        mask, sets = numbers[:, None] == np.arange(size), np.flatnonzero(numbers >= size)
        mask[sets] = self.masks[numbers[sets] - size]
        return mask

    def among(self, tags: Array) -> Array:
        """Whether each token may take each of its own row of tags."""
        numbers = self.numbers[:, None] - len(self.tags)
        return np.where(numbers < 0, tags == self.numbers[:, None], self.masks[numbers.clip(0), tags])

    def soft(self, tags: Array | None = None) -> Array | None:
        """Each token's probability of every tag, or of its own row of `tags`, if the labels are a teacher's."""
        return None

    def observations(self) -> tuple[Array, Array, Array]:
        """(token, tag, weight) for each labelled token. Candidates share a weight of one."""
        single, several = np.flatnonzero(self.certain), np.flatnonzero(self.numbers > len(self.tags))
        which, tags = np.nonzero(self.mask(several))
        tokens = np.concatenate([single, several[which]])
        weights = 1 / np.append(np.ones(len(self.tags)), self.masks.sum(axis=1))[self.numbers[tokens]]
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
        raise _too_many(tags, f"the limit is {MAX_TAGS:,}; it probably holds")
    return tags


def refuse_open_class(words: Sequence[str], sequences: Sequence[Sequence[Label]], tags: set[str]) -> None:
    """Very many tags are believed only if they are unlike the words, and new ones have nearly stopped coming."""
    if len(tags) <= MAX_DENSE_TAGS or are_bundles(list(tags)):
        return
    labels = list(chain.from_iterable(sequences))
    alike = sum(str(tag)[:2].lower() == word[:2].lower() for word, tag in zip(words[:_SAMPLE], labels))
    singles = list(Counter(labels).values()).count(1)
    if 2 * alike > min(len(words), _SAMPLE) or singles > _NOVELTY * len(labels):
        raise _too_many(tags, f"past the limit of {MAX_DENSE_TAGS:,} they must be a closed set; it seems to hold")


def _too_many(tags: set[str], cause: str) -> TooLargeError:
    examples = ", ".join(repr(tag[:20]) for tag in sorted(tags)[len(tags) // 2 :][:3])
    return TooLargeError(
        f"the tag column has {len(tags):,} distinct values ({examples}, ...), and {cause} lemmas or words, so choose "
        "another with `column=`; lemmas are learnt by a pipeline"
    )


def check_dense(tags: Sequence[str], what: str) -> None:
    if len(tags) > MAX_DENSE_TAGS:
        limit = f"the limit for {what} is {MAX_DENSE_TAGS:,}"
        raise TooLargeError(f"there are {len(tags):,} tags, and {limit}; a plain CRF takes up to {MAX_TAGS:,}")


def well_formed_pairs(scheme: Scheme, tags: Sequence[str]) -> Array:
    """The (K + 1, K + 1) mask of well-formed neighbours. Index K is the edge of the sentence."""
    places = [*tags, None]
    return np.array([[scheme.allows(previous, following) for following in places] for previous in places])
