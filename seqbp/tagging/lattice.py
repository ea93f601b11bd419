"""From words to the engine and back: a batch's constrained potentials, and decoding them."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain
from typing import Any

import numpy as np

from seqbp._support.arrays import Array
from seqbp._support.checks import check_size
from seqbp.engine.beam import best_by_beam
from seqbp.engine.potentials import Potentials
from seqbp.errors import ImpossibleError, unknown_name
from seqbp.features.batch import Batch
from seqbp.features.structure import ROOT
from seqbp.models.labels import Labels
from seqbp.models.model import PrunedPotentials, tags_of_states
from seqbp.models.pruned.model import PrunedCrf
from seqbp.tagging.constraints import Allowed, ConstrainedModel

DECODERS = ("viterbi", "marginal")


class Lattice:
    """The tags that each token of a batch can take, with their scores and those of their pairs.

    Arrays cover all the batch's tokens, end to end. Users see it through `BatchPosterior` and `TagPosterior`.
    """

    def __init__(
        self,
        source: ConstrainedModel,
        batch: Batch,
        allowed: Sequence[Allowed] | None = None,
        wanted: Labels | None = None,
    ) -> None:
        """Under a pruned CRF, the best of each token's `wanted` tags is one of its candidates."""
        self.source, self.batch, self.tags, model = source, batch, source.model.tags, source.model
        for column, stage in source.earlier.items():
            if column not in batch.columns:
                batch.columns[column] = _given_or_predicted(column, stage, batch)
        mask = source.mask(batch, allowed) if source.lexicon or allowed is not None else None
        if isinstance(model, PrunedCrf):
            self._unmasked = _over_candidates(source, model, batch, mask, wanted)
        else:
            self._unmasked = source.without_forbidden(model.potentials(batch))
        self._mask = None if mask is None else self.by_state(mask)
        self.potentials = self._unmasked if self._mask is None else self._unmasked.masked(self._mask)

    @property
    def candidates(self) -> Array:
        """The tag number of each (token, state)."""
        if isinstance(self._unmasked, PrunedPotentials):
            return self._unmasked.tags
        return np.broadcast_to(np.arange(len(self.tags)), self._unmasked.scores.shape)

    def is_candidate(self, tokens: Array, states: Array) -> Array | slice:
        """An index that leaves out the states that are only padding."""
        return states < self._unmasked.counts[tokens] if isinstance(self._unmasked, PrunedPotentials) else slice(None)

    def by_state(self, values: Array) -> Array:
        """(token, tag) values as (token, state)."""
        is_pruned = isinstance(self._unmasked, PrunedPotentials)
        return np.take_along_axis(values, self.candidates, axis=1) if is_pruned else values

    def ask(self, query: Callable[..., Any], *arguments: Any) -> Any:
        """query(potentials, *arguments). A contradiction is traced to the first token whose constraint causes it."""
        try:
            return query(self.potentials, *arguments)
        except ImpossibleError:
            if self._mask is None or not self._unmasked.possible().all():
                raise
        token = bisect_left(range(len(self._mask)), True, key=partial(_contradicts, self._unmasked, self._mask))
        raise ImpossibleError(f"{self.batch.describe_token(token)}: the constraints leave no possible tag")

    @cached_property
    def state_marginals(self) -> Array:
        """P(token i is in state s). It is shared, so do not change it."""
        return self.ask(Potentials.marginals)

    @property
    def marginals(self) -> Array:
        """P(token i has tag k), as (N, K). It may be shared, so do not change it."""
        if not isinstance(self.potentials, PrunedPotentials):
            return self.state_marginals
        check_size(len(self.batch.words) * len(self.tags), "these marginals", "use likely_tags")
        marginals, tokens = np.zeros((len(self.batch.words), len(self.tags))), np.arange(len(self.batch.words))
        np.add.at(marginals, (tokens[:, None], self.candidates), self.state_marginals)
        return marginals

    def edge_marginals(self) -> Array:
        by_state, tags = self.ask(Potentials.edge_marginals), self.candidates
        if not isinstance(self.potentials, PrunedPotentials):
            by_state[np.flatnonzero(self.potentials.types == ROOT)] = 0.0
            return by_state
        check_size(len(tags) * len(self.tags) ** 2, "these edge marginals", "ask for the probability of each pair")
        marginals, tokens = np.zeros((len(tags), len(self.tags), len(self.tags))), np.arange(len(tags))
        np.add.at(marginals, (tokens[:, None, None], tags[tokens - 1, :, None], tags[:, None]), by_state)
        return marginals

    def states(self, decoder: str = "viterbi", exact: bool = False) -> Array:
        """Every token's best state. Unless `exact`, an order-2 HMM uses its beam."""
        if decoder == "viterbi":
            return self.ask(Potentials.best if exact else best_by_beam)
        if decoder != "marginal":
            raise unknown_name("decoder", decoder, DECODERS)
        if not (self.source.forbidden or self.source.model.scheme or self.source.model.kind == "table"):
            return self.state_marginals.argmax(axis=1)
        # Posterior decoding: the most right tags in expectation, among the sequences that are possible.
        possible = np.where(self.potentials.scores > -np.inf, self.state_marginals, -np.inf)
        return replace(self.potentials, scores=possible, transitions=self.potentials.transitions.support()).best()

    def states_among(self, wanted: Labels) -> Array:
        """The best sequence of `wanted` tags. They give way to a word's lexicon entry, and to forbidden pairs."""
        mask = wanted.among(self.candidates) & (self.potentials.scores > -np.inf)
        mask |= ~mask.any(axis=1, keepdims=True)
        if self.source.forbidden:
            mask[_in_impossible(self.potentials.masked(mask), self.batch)] = True
        return self.potentials.masked(mask).best()

    def names(self, states: Array) -> list[Any]:
        """states[..., token] as tags, in lists nested as the array is."""
        return self.source.tag_names[tags_of_states(self.potentials, states)].tolist()

    def confidences(self, states: Array) -> Array:
        """The probability of each token's state."""
        return self.state_marginals[np.arange(len(states)), states]


def _over_candidates(
    source: ConstrainedModel, model: PrunedCrf, batch: Batch, mask: Array | None, wanted: Labels | None
) -> Potentials:
    """A constrained token's candidates are the best of its allowed tags.

    If forbidden pairs then leave a sentence no sequence, its other tokens get the best of all the tags.
    """
    labels = wanted or Labels.free(model.tags, len(batch.words))
    is_limited: Any = np.zeros(len(batch.words), bool)
    if mask is not None:
        is_limited = mask.any(axis=1) & ~mask.all(axis=1)  # `Lattice.ask` names a token that has no tag left
        labels = labels.with_sets(is_limited, mask[is_limited])
    potentials = source.without_forbidden(model.potentials(batch, labels, is_limited))
    if source.forbidden and (is_stuck := _in_impossible(potentials, batch) & ~is_limited).any():
        labels = labels.with_sets(is_stuck, labels.masks[:1])
        return source.without_forbidden(model.potentials(batch, labels, is_limited | is_stuck))
    return potentials


def _given_or_predicted(column: str, stage: ConstrainedModel, batch: Batch) -> list[str]:
    """A sentence's own values of a column, or those of the stage that fills it where the sentence has none."""
    given = [sentence.columns.get(column, ()) for sentence in batch.sentences]
    has_values = [
        len(own) == len(sentence) and not set(own) <= {"_", ""} for own, sentence in zip(given, batch.sentences)
    ]
    if not all(has_values):
        lattice = Lattice(stage, batch)
        predicted = batch.split(lattice.names(lattice.states()))
        given = [own if has else other for own, has, other in zip(given, has_values, predicted)]
    return list(chain.from_iterable(given))


def _in_impossible(potentials: Potentials, batch: Batch) -> Array:
    """Whether each token is in a sentence that has no possible sequence."""
    return np.repeat(~potentials.possible(), np.diff(batch.bounds))


def _contradicts(unmasked: Potentials, mask: Array, token: int) -> bool:
    """Whether the mask's rows up to this token's leave some sentence impossible."""
    return not unmasked.masked(mask | (np.arange(len(mask)) > token)[:, None]).possible().all()
