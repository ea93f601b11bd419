"""What a user knows about the tags. A constrained posterior is the true conditional distribution."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Any, cast

import numpy as np

from seqbp._jit.hashing import KeyTable
from seqbp._support.archive import Parts, Section, require
from seqbp._support.arrays import Array
from seqbp._support.checks import are_booleans, as_mask, members
from seqbp.corpus.sentence import Corpus
from seqbp.corpus.values import candidates
from seqbp.engine.edges.dense import Tables
from seqbp.engine.edges.transitions import Transitions, allowed_pairs
from seqbp.engine.potentials import Potentials
from seqbp.errors import ImpossibleError, SeqbpError, unknown_name
from seqbp.features.batch import Batch
from seqbp.features.spelling import composed, keys_of, look_up, plain
from seqbp.features.structure import ROOT
from seqbp.models.labels import Labels
from seqbp.models.loading import model_fields, read_model
from seqbp.models.model import Model, PrunedPotentials
from seqbp.tagging.spans import SpanEvents

Choice = str | Iterable[str] | Array  # a tag, a set of tags, or a boolean mask of the tagger's
Allowed = Mapping[int, Choice] | Sequence[Choice | None] | None  # for one sentence, by position
Pair = tuple[str | None, str | None]  # (previous, next), where None is an end of the sentence


@dataclass(frozen=True, eq=False)
class ConstrainedModel:
    """A model, and the constraints that hold in every sentence. This is what a `Tagger` has inside."""

    model: Model
    lexicon: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # a word in NFC -> its only tags
    forbidden: tuple[Pair, ...] = ()
    earlier: Mapping[str, "ConstrainedModel"] = field(default_factory=dict)  # what fills the columns that it reads

    def adding(self, lexicon: Mapping[str, Choice] | None, forbidden: Iterable[Pair] = ()) -> "ConstrainedModel":
        """Every constraint holds, so a word that already has an entry keeps only the tags that both allow."""
        if not isinstance(lexicon, Mapping | None) or not all(isinstance(word, str) for word in lexicon or ()):
            raise SeqbpError("a lexicon is a mapping from each word to a tag or a set of tags")
        entries, added = dict(self.lexicon), defaultdict[str, set[str]](set)
        for word, choice in (lexicon or {}).items():  # two spellings can be one word
            spelt = composed(word if self.model.literal else plain(word))
            added[spelt] |= _allowed_tags(choice, self.model.tags, f"the lexicon's entry for {word!r}")
        for word, tags in added.items():
            entries[word] = tuple(sorted(tags.intersection(entries.get(word, tags))))
            if not entries[word]:
                earlier = f"this tagger already limits {word!r} to {self.lexicon[word]}"
                raise ImpossibleError(f"{earlier}, so it cannot be in {tuple(sorted(tags))}")
        pairs = map(self._as_pair, forbidden if isinstance(forbidden, Iterable) else [forbidden])
        return replace(self, lexicon=entries, forbidden=tuple(dict.fromkeys([*self.forbidden, *pairs])))

    def _as_pair(self, pair: Any) -> Pair:
        if not isinstance(pair, tuple | list | np.ndarray) or len(pair) != 2:
            raise SeqbpError(f"forbidden is a list of (previous, next) pairs of tags, and {pair!r} is not one")
        previous, following = (None if tag is None else str(tag) for tag in pair)
        for tag in previous, following:
            if tag is None and self.model.structure.is_tree:
                raise SeqbpError("a tree has no ends, so a forbidden pair is two tags: (head, dependent)")
            if tag is not None and tag not in self.model.tags:
                raise unknown_name("tag", tag, self.model.tags)
        return previous, following

    def saved(self, with_earlier: bool = True) -> dict[str, Any]:
        earlier = {"earlier": saved_stages(self.earlier)} if with_earlier and self.earlier else {}
        return model_fields(self.model) | {"only_tags": self.lexicon, "forbidden": self.forbidden} | earlier

    @staticmethod
    def load(parts: Parts) -> "ConstrainedModel":
        earlier = load_stages(parts.section("earlier")) if "earlier" in parts.header else {}
        model = ConstrainedModel(read_model(parts), earlier=earlier)
        return model.adding(parts.value("only_tags", dict), parts.value("forbidden", list))

    def pair_mask(self) -> Array:
        """The pairs that are not forbidden, as `Transitions.forbidding` takes them."""
        number_of: dict[str | None, int] = {tag: state for state, tag in enumerate(self.model.tags)}
        pairs = [(number_of.get(first), number_of.get(second)) for first, second in self.forbidden]
        mask = allowed_pairs([pair for pair in pairs if pair != (None, None)], len(number_of))
        if self.model.structure.is_tree:  # the edge between two roots joins no head and dependent
            mask = np.repeat(mask[None], len(self.model.structure.type_names), axis=0)
            mask[ROOT] = True
        return mask

    @cached_property
    def _pairs(self) -> Array:
        return self.pair_mask()

    @cached_property
    def _transitions(self) -> Transitions:
        return cast(Any, self.model).transitions.forbidding(self._pairs)

    def without_forbidden(self, potentials: Potentials) -> Potentials:
        if not self.forbidden:
            return potentials
        if not isinstance(potentials, PrunedPotentials):
            return replace(potentials, transitions=self._transitions)
        tags, bounds, tables = potentials.tags, potentials.forest.bounds, cast(Tables, potentials.transitions).tables
        firsts, lasts = bounds[:-1][np.diff(bounds) > 0], bounds[1:][np.diff(bounds) > 0] - 1
        scores = potentials.scores.copy()
        scores[firsts] = np.where(self._pairs[-1, tags[firsts]], scores[firsts], -np.inf)
        scores[lasts] = np.where(self._pairs[tags[lasts], -1], scores[lasts], -np.inf)
        allowed = self._pairs[np.roll(tags, 1, axis=0)[:, :, None], tags[:, None]] if len(tags) else True
        return replace(potentials, scores=scores, transitions=Tables(np.where(allowed, tables, -np.inf)))

    @cached_property
    def tag_names(self) -> Array:
        return np.array(self.model.tags, object)

    @cached_property
    def span_events(self) -> SpanEvents:
        if self.model.scheme is None:
            raise SeqbpError("this tagger's tags do not mark spans, as B-PER, I-PER and O would")
        return SpanEvents(self.model.scheme, self.model.tags)

    @cached_property
    def _entries(self) -> tuple[KeyTable, Labels]:
        """The lexicon's words, and a label for each, with a last one for all other words."""
        index = KeyTable()
        label_of = dict(zip(index.number(keys_of(list(self.lexicon))).tolist(), map(frozenset, self.lexicon.values())))
        return index, Labels.of([[label_of.get(number) for number in range(index.count + 1)]], self.model.tags)

    def labels(self, batch: Batch) -> Labels:
        """What the lexicon allows for each token."""
        index, labels = self._entries
        codes = batch.literal_codes if self.model.literal else batch.codes
        numbers = look_up(codes, len(batch.words), index.table, index.count).numbers
        return Labels(labels.tags, labels.numbers.take(numbers, mode="clip"), labels.masks)

    def mask(self, batch: Batch, allowed: Sequence[Allowed] | None) -> Array | None:
        """The (N, K) mask of the tags that the lexicon and `allowed` leave, or None if they leave all."""
        mask = None if allowed is None else position_mask(batch, allowed, self.model.tags)
        if self.lexicon:
            mask = self.labels(batch).mask() if mask is None else mask & self.labels(batch).mask()
        return mask


def saved_stages(stages: Mapping[str, ConstrainedModel]) -> Section:
    return Section({column: Section(stage.saved(with_earlier=False)) for column, stage in stages.items()})


def load_stages(parts: Parts, first: Mapping[str, ConstrainedModel] = {}) -> dict[str, ConstrainedModel]:
    """The `first` stages and then the saved ones. Each may read the columns of those before it."""
    stages = dict(first)
    for column in parts.header:
        require(column not in stages, "it has a column twice")
        stages[column] = replace(ConstrainedModel.load(parts.section(column)), earlier=dict(stages))
    return stages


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


def position_mask(batch: Batch, allowed: Sequence[Allowed], tags: tuple[str, ...], is_query: bool = False) -> Array:
    """The (N, K) mask of `allowed`. An empty set of tags is an error in a constraint, and in a query is impossible."""
    flat: list[Any] = [None] * len(batch.words)
    for index, (start, stop, given) in enumerate(zip(batch.ends, batch.ends[1:], allowed)):
        if isinstance(given, Mapping):
            for position, choice in given.items():
                if not isinstance(position, int | np.integer) or not 0 <= position < stop - start:
                    words = f"its {stop - start} words count from 0"
                    raise SeqbpError(f"{batch.describe(index)} has no position {position!r}: {words}")
                flat[start + position] = choice
        elif isinstance(given, Sequence | np.ndarray) and not isinstance(given, str) and len(given) == stop - start:
            flat[start:stop] = given.tolist() if isinstance(given, np.ndarray) else given
        elif given is not None:
            raise SeqbpError(f"{batch.describe(index)}: expected {{position: tags}}, or an entry for each word")
    known, empty = set(tags), []
    for token, choice in enumerate(flat):
        if choice is not None and not (isinstance(choice, str) and choice in known):
            flat[token] = _as_set(choice, tags)
            if is_query and not flat[token]:
                empty.append(token)
            elif not (flat[token] and flat[token] <= known):  # only a fault pays for describing its token
                _allowed_tags(flat[token], tags, batch.describe_token(token))
    mask = Labels.of([flat], tags).mask()
    mask[empty] = False
    return mask


def _allowed_tags(choice: Choice, tags: Sequence[str], where: str) -> frozenset[str]:
    """Refuses an unknown tag, and no tag at all."""
    chosen = _as_set(choice, tags)
    if unknown := chosen.difference(tags):
        raise SeqbpError(f"{where}: {unknown_name('tag', min(unknown), tags)}")
    if not chosen:
        raise ImpossibleError(f"{where}: no tag is allowed")
    return chosen


def _as_set(choice: Any, tags: Sequence[str]) -> frozenset[str]:
    """Tags are strings, so a number stands for its digits, as it does in training. Booleans are a mask of `tags`."""
    listed = members(choice)
    if are_booleans(listed) and np.ndim(choice) == 1:
        return frozenset(compress(tags, as_mask(choice, "a mask of tags", tags)))
    return frozenset(map(str, listed))
