"""What gives a CRF's tokens their scores.

To add a scorer, write a `Scorer` and its `ScorerLearner`, list it in `SCORERS`, and start its learner in `training`.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Protocol, Self

from seqbp._support.archive import Parts, require
from seqbp._support.arrays import Array
from seqbp.features.batch import Batch
from seqbp.features.gazetteers import Gazetteers
from seqbp.features.structure import Layout, Structure
from seqbp.features.vectors import Vectors
from seqbp.models.crf.template_scorer import TemplateScorer
from seqbp.models.crf.window_scorer import WindowScorer


class Scorer(Protocol):
    @property
    def name(self) -> str:
        """In model files."""

    def scores(self, batch: Batch, layout: Layout) -> Array:
        """A new (token, tag) array."""

    def reasons(self, batch: Batch, position: int) -> Iterator[tuple[str, Array]]:
        """Named rows that sum to one token's scores."""

    def scaled(self, factor: float) -> Self:
        """The scorer whose scores are these times `factor`."""

    def saved(self) -> dict[str, Any]:
        """Its fields of a model file. The static method `load` reads them."""


class ScorerLearner(Protocol):
    def scores(self, tokens: Array, seed: int | None) -> Array:
        """For some tokens of the training corpus: under a dropout drawn from `seed`, or with None as in tagging."""

    def step(self, errors: Array, decay: float) -> None:
        """Descend along the gradient by the last scores, at `decay` times the learning rate."""

    def restart(self) -> None:
        """Forget all that it has learnt."""

    def finished(self) -> Any:
        """The trained scorer."""


Scorers = tuple[TemplateScorer, *tuple[Scorer, ...]]  # the first has the lexicon
# What loads each. `models.loading` adds those of other folders.
SCORERS: dict[str, Callable[..., Any]] = {TemplateScorer.name: TemplateScorer.load}
SCORERS |= {kind.name: partial(WindowScorer.load, kind) for kind in (Gazetteers, Vectors)}


def total_scores(scorers: Scorers, batch: Batch, layout: Layout) -> Array:
    total = scorers[0].scores(batch, layout)
    for scorer in scorers[1:]:
        total += scorer.scores(batch, layout)
    return total


def saved_scorers(scorers: Scorers) -> dict[str, Any]:
    fields = {name: value for scorer in scorers for name, value in scorer.saved().items()}
    return {"scorers": [scorer.name for scorer in scorers]} | fields


def load_scorers(parts: Parts, tags: tuple[str, ...], width: int, structure: Structure) -> Scorers:
    """`tags` are the lexicon's, and `width` is the number of a token's scores."""
    require(bool(tags), "its lexicon has no tags")
    names = parts.strings("scorers") if parts.version >= 3 else (TemplateScorer.name,)
    require(names[:1] == (TemplateScorer.name,) and set(names) <= SCORERS.keys(), "its scorers are unknown")
    return tuple(SCORERS[name](parts, tags, width, structure) for name in names)
