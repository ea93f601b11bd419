"""From words to the engine and back: a batch's constrained potentials, and decoding them."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from seqbp._support.arrays import Array
from seqbp.engine.beam import best_by_beam
from seqbp.engine.potentials import Potentials
from seqbp.errors import ImpossibleError, unknown_name
from seqbp.features.batch import Batch
from seqbp.tagging.constraints import Allowed, ConstrainedModel

DECODERS = ("viterbi", "marginal")


class Lattice:
    """The tags that each token of a batch can take, with their scores and those of their pairs.

    Arrays cover all the batch's tokens, end to end. Users see it through `BatchPosterior` and `TagPosterior`.
    """

    def __init__(self, source: ConstrainedModel, batch: Batch, allowed: Sequence[Allowed] | None = None) -> None:
        self.source, self.batch, self.tags = source, batch, source.model.tags
        self._unmasked = source.model.potentials(batch)
        if source.forbidden:
            self._unmasked = replace(self._unmasked, transitions=source.transitions)
        self._mask = source.mask(batch, allowed)
        self.potentials = self._unmasked if self._mask is None else self._unmasked.masked(self._mask)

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
    def marginals(self) -> Array:
        """P(token i has tag k), as (N, K). It is shared, so do not change it."""
        return self.ask(Potentials.marginals)

    def decode(self, decoder: str = "viterbi", exact: bool = False) -> Array:
        """Every token's best tag, as a number. Unless `exact`, an order-2 HMM uses its beam."""
        if decoder == "viterbi":
            return self.ask(Potentials.best if exact else best_by_beam)
        if decoder != "marginal":
            raise unknown_name("decoder", decoder, DECODERS)
        if self.source.support is None:
            return self.marginals.argmax(axis=1)
        # Posterior decoding: the most right tags in expectation, among the sequences that are possible.
        possible = np.where(self.potentials.scores > -np.inf, self.marginals, -np.inf)
        return replace(self.potentials, scores=possible, transitions=self.source.support).best()

    def names(self, states: Array) -> list[Any]:
        """Tag numbers as tags, in lists nested as the array is."""
        return self.source.tag_names[states].tolist()


def _contradicts(unmasked: Potentials, mask: Array, token: int) -> bool:
    """Whether the mask's rows up to this token's leave some sentence impossible."""
    return not unmasked.masked(mask | (np.arange(len(mask)) > token)[:, None]).possible().all()
