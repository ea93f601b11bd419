"""What a user knows about the tags. A constrained posterior is the true conditional distribution."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from seqbp._jit.hashing import KeyTable
from seqbp._support.arrays import Array
from seqbp._support.checks import are_booleans, as_mask, members
from seqbp.corpus.sentence import Corpus
from seqbp.corpus.values import candidates
from seqbp.engine.potentials import Potentials
from seqbp.errors import ImpossibleError, SeqbpError, unknown_name
from seqbp.features.batch import Batch
from seqbp.features.spelling import composed, keys_of, look_up
from seqbp.models.labels import Labels

# For one sentence: {position: a tag or a set of tags}, or a list with None where anything goes.
Allowed = Mapping[int, Any] | Sequence[Any] | None


@dataclass(frozen=True)
class Rules:
    """Constraints on every sentence, in a form that a model file can hold."""

    tags: tuple[str, ...]
    lexicon: tuple[tuple[str, tuple[str, ...]], ...] = ()
    forbidden: tuple[tuple[str | None, str | None], ...] = ()

    def adding(self, lexicon: Mapping[str, Any] | None, forbidden: Iterable[Any]) -> "Rules":
        """Every constraint holds, so a word that already has an entry keeps only the tags that both allow."""
        items = lexicon.items() if isinstance(lexicon, Mapping) else ()
        if not isinstance(lexicon, Mapping | None) or not all(isinstance(word, str) for word, _ in items):
            raise SeqbpError("a lexicon is a mapping from each word to a tag or a set of tags")
        added = [(word, tag_set(label, self.tags, f"the lexicon's entry for {word!r}")) for word, label in items]
        entries = _by_word(self.lexicon)
        for word, tags in _by_word(added).items():
            earlier = entries.get(word, tags)
            entries[word] = tuple(tag for tag in tags if tag in earlier)
            if not entries[word]:
                raise ImpossibleError(f"this tagger already limits {word!r} to {earlier}, so it cannot be in {tags}")
        pairs = [self._pair(pair) for pair in (forbidden if isinstance(forbidden, Iterable) else [forbidden])]
        return Rules(self.tags, tuple(entries.items()), tuple(dict.fromkeys([*self.forbidden, *pairs])))

    def _pair(self, pair: Any) -> tuple[str | None, str | None]:
        if not isinstance(pair, tuple | list | np.ndarray) or len(pair) != 2:
            raise SeqbpError(f"forbidden is a list of (previous, next) pairs of tags, and {pair!r} is not one")
        previous, following = (None if tag is None else str(tag) for tag in pair)
        for tag in previous, following:
            if tag is not None and tag not in self.tags:
                raise unknown_name("tag", tag, self.tags)
        return previous, following

    @cached_property
    def steps(self) -> Array:
        """The (K + 1, K + 1) mask of the steps that are not forbidden."""
        steps, places = np.ones((len(self.tags) + 1,) * 2, bool), [*self.tags, None]
        for previous, following in self.forbidden:
            steps[places.index(previous), places.index(following)] = False
        return steps

    @cached_property
    def _entries(self) -> tuple[KeyTable, Labels]:
        """The words, and a label for each, with a last one for all other words."""
        index = KeyTable()
        numbers = index.number(keys_of([word for word, _ in self.lexicon]))
        labels = [frozenset[str]()] * index.count
        for number, (_, tags) in zip(numbers.tolist(), self.lexicon):  # two spellings can be one word in NFC
            labels[number] = labels[number].union(tags)
        return index, Labels.of([labels, [None]], self.tags)

    def labels(self, batch: Batch) -> Labels:
        """What the lexicon allows for each token."""
        index, labels = self._entries
        numbers = look_up(batch.codes, len(batch.words), index.table, index.count).numbers
        return Labels(self.tags, labels.numbers.take(numbers, mode="clip"), labels.masks)

    def mask(self, batch: Batch, allowed: Sequence[Allowed] | None) -> Array | None:
        """The (N, K) mask of the tags that the lexicon and `allowed` leave, or None if they leave all."""
        mask = None if allowed is None else position_mask(batch, allowed, self.tags)
        if self.lexicon:
            mask = self.labels(batch).mask() if mask is None else mask & self.labels(batch).mask()
        return mask


def _by_word(entries: Iterable[tuple[str, Iterable[str]]]) -> dict[str, tuple[str, ...]]:
    """Two spellings can be one word in NFC."""
    found: dict[str, tuple[str, ...]] = {}
    for spelling, tags in entries:
        word = composed(spelling)
        found[word] = tuple(sorted({*found.get(word, ()), *tags}))
    return found


def lexicon_of(corpus: Corpus, source: str) -> dict[str, set[str]]:
    """Each word of a tagged file, with all the tags that it has there."""
    lexicon: dict[str, set[str]] = {}
    for sentence in corpus:
        for word, label in sentence:
            if label:
                lexicon.setdefault(word, set()).update(candidates(label))
    if not lexicon:
        raise SeqbpError(f"the lexicon {source} is empty")
    if all(len(word) > 1 and word.endswith((":", "=")) for word in lexicon):
        raise SeqbpError(f"{source}: {next(iter(lexicon))!r} is not a word; put only a tab between a word and its tag")
    return lexicon


def tag_set(label: Any, tags: Sequence[str], where: str) -> frozenset[str]:
    listed = _as_set(label, tags)
    for tag in sorted(listed):
        if tag not in tags:
            raise SeqbpError(f"{where}: {unknown_name('tag', tag, tags)}")
    if not listed:
        raise ImpossibleError(f"{where}: no tag is allowed")
    return listed


def _as_set(label: Any, tags: Sequence[str]) -> frozenset[str]:
    """Tags are strings, so a number stands for its digits, as it does in training. Booleans are a mask of `tags`."""
    listed = members(label)
    if are_booleans(listed) and np.ndim(label) == 1:
        return frozenset(compress(tags, as_mask(label, "a mask of tags", tags)))
    return frozenset(map(str, listed))


def position_mask(batch: Batch, allowed: Sequence[Allowed], tags: tuple[str, ...], is_query: bool = False) -> Array:
    """An empty set of tags is an error in a constraint, and in a query has probability 0."""
    flat: list[Any] = [None] * len(batch.words)
    for index, (start, stop, given) in enumerate(zip(batch.ends, batch.ends[1:], allowed)):
        if isinstance(given, Mapping):
            for position, label in given.items():
                if not isinstance(position, int | np.integer) or not 0 <= position < stop - start:
                    raise SeqbpError(
                        f"{batch.describe(index)} has no position {position!r}: its {stop - start} words count from 0"
                    )
                flat[start + position] = label
        elif isinstance(given, Sequence | np.ndarray) and not isinstance(given, str) and len(given) == stop - start:
            flat[start:stop] = given.tolist() if isinstance(given, np.ndarray) else given
        elif given is not None:
            raise SeqbpError(f"{batch.describe(index)}: expected {{position: tags}}, or an entry for each word")
    known, empty = set(tags), []
    for token in [token for token, label in enumerate(flat) if label is not None]:
        if not (isinstance(flat[token], str) and flat[token] in known):
            flat[token] = _as_set(flat[token], tags)
            if is_query and not flat[token]:
                empty.append(token)
            elif not (flat[token] and flat[token] <= known):
                tag_set(flat[token], tags, batch.describe_token(token))
    mask = Labels.of([flat], tags).mask()
    mask[empty] = False
    return mask


def name_the_contradiction(posterior: Potentials, batch: Batch, mask: Array) -> ImpossibleError | None:
    """An error for the first token whose constraint leaves nothing possible, given those before it."""

    def fails(count: int) -> bool:
        return not posterior.masked(mask | (np.arange(len(mask)) >= count)[:, None]).possible().all()

    count = bisect_left(range(len(mask) + 1), True, key=fails)
    if not 0 < count <= len(mask):
        return None
    return ImpossibleError(f"{batch.describe_token(count - 1)}: the constraints leave no possible tag")
