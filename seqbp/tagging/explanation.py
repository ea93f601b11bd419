"""Why a tagger prefers one tag to another."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from seqbp._support.arrays import Array
from seqbp._support.checks import as_count
from seqbp._support.printing import printable
from seqbp.engine.edges.backoff import Trigrams
from seqbp.errors import ImpossibleError, SeqbpError, unknown_name
from seqbp.models.crf.model import Crf
from seqbp.models.model import PrunedPotentials, tags_of_states
from seqbp.models.pruned.model import PrunedCrf
from seqbp.tagging.factors import factors
from seqbp.tagging.lattice import Lattice

_SHOWN = 12


class Reason(NamedTuple):
    """A feature or a transition, and its `weight` in nats: positive for the tag, and negative for its rival."""

    name: str
    weight: float


@dataclass(frozen=True, repr=False)
class Explanation:
    """What `Tagger.explain` returns: the `reasons` for `tag` over `rival` at `word`, the strongest first."""

    word: str
    tag: str
    rival: str
    reasons: tuple[Reason, ...]

    @property
    def log_odds(self) -> float:
        """The sum of the reasons' weights: ln P(tag) / P(rival), with the other words at their best tags."""
        return sum(reason.weight for reason in self.reasons)

    def __repr__(self) -> str:
        shown, rest = list(self.reasons[:_SHOWN]), self.reasons[_SHOWN:]
        shown += [Reason(f"{len(rest)} weaker reasons", sum(reason.weight for reason in rest))] * bool(rest)
        title = f"{self.word!r}: {self.tag} over {self.rival} by {self.log_odds:.2f} nats"
        return "\n".join(map(printable, [title, *(f"{weight:+7.2f}  {name}" for name, weight in shown)]))


def explain(lattice: Lattice, position: int, tag: str | None, rival: str | None) -> Explanation:
    """`lattice` has one sentence."""
    tags = lattice.tags
    if len(tags) < 2 or not lattice.batch.words:
        raise SeqbpError("there is no decision to explain: that takes a word and two tags")
    position = as_count(position, "position", 0, len(lattice.batch.words) - 1)
    for name in tag, rival:
        if name is not None and name not in tags:
            raise unknown_name("tag", name, tags)
    best = tags_of_states(lattice.potentials, lattice.states(exact=True))
    by_probability = [best[position], *np.argsort(-lattice.marginals[position], kind="stable")]
    first = next(each for each in by_probability if tags[each] != rival) if tag is None else tags.index(tag)
    second = next(each for each in by_probability if each != first) if rival is None else tags.index(rival)

    pair = np.array([first, second])
    if isinstance(lattice.potentials, PrunedPotentials):  # the two become this word's candidates
        pinned: list[Any] = [tags[each] for each in best]
        pinned[position] = {tags[first], tags[second]}
        allowed = lattice.source.mask(lattice.batch, None)
        lattice = Lattice(replace(lattice.source, lexicon={}), lattice.batch, [pinned])
        if allowed is not None:
            lattice.potentials = lattice.potentials.masked(lattice.by_state(allowed))
        best, pair = np.zeros_like(best), (lattice.candidates[position] == pair[:, None]).argmax(axis=1)
    terms = [*_word_terms(lattice, position, pair), *_edge_terms(lattice, best, position, pair)]
    if np.any([weights == -np.inf for _, weights in terms], axis=0).all():
        raise ImpossibleError(f"both {tags[first]} and {tags[second]} are ruled out here, so neither is preferred")
    reasons = [Reason(name, float(ours) - float(theirs)) for name, (ours, theirs) in terms if ours != theirs]
    reasons.sort(key=lambda reason: -abs(reason.weight))
    return Explanation(lattice.batch.words[position], tags[first], tags[second], tuple(reasons))


def _word_terms(lattice: Lattice, position: int, pair: Array) -> Iterator[tuple[str, Array]]:
    model, scores = lattice.source.model, lattice.potentials.scores[position, pair]
    if not isinstance(model, Crf | PrunedCrf):
        yield f"emission of {lattice.batch.words[position]}", scores
        return
    yield "the lexicon's constraint", np.where(scores == -np.inf, scores, 0.0)
    reasons = [(name, row[lattice.candidates[position, pair]]) for name, row in model.reasons(lattice.batch, position)]
    yield from reasons
    if isinstance(model, PrunedCrf) and np.isfinite(scores).all():
        yield "the tag dictionary", scores - sum(row for _, row in reasons)


def _edge_terms(lattice: Lattice, best: Array, position: int, pair: Array) -> Iterator[tuple[str, Array]]:
    tags, words, transitions = lattice.tags, lattice.batch.words, lattice.potentials.transitions
    paths = np.tile(best[:, None], 2)
    paths[position] = pair
    if isinstance(transitions, Trigrams):
        padded, table = np.pad(paths, ((1, 1), (0, 0)), constant_values=len(tags)), transitions.following()
        scores = [transitions.bigram[-1, paths[0]], *table[transitions.state_of[padded[:-2], paths], padded[2:]]]
        for later in range(position, min(position + 3, len(scores))):
            yield f"transition into {words[later] if later < len(words) else 'the end'}", scores[later]
        return
    for positions, table in islice(factors(lattice.potentials), len(words), None):
        if position in positions:
            ends = [
                "this word" if each == position else f"{words[each]}/{lattice.names(best)[each]}" for each in positions
            ]
            name = f"transition from {ends[0]} to {ends[1]}" if len(ends) == 2 else "an end of the sentence"
            yield name, table[tuple(paths[list(positions)])]
