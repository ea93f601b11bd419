"""Training a CRF: softmax-margin (Gimpel and Smith 2010) by stochastic gradient, then temperature scaling."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from seqbp._support.arrays import Array
from seqbp._support.progress import track
from seqbp.engine.edges.transitions import Tables
from seqbp.engine.likelihood import loss_gradient
from seqbp.engine.potentials import Potentials
from seqbp.features.batch import Batch
from seqbp.features.inputs import Inputs
from seqbp.features.lexicon import renumber
from seqbp.features.structure import Layout
from seqbp.models.crf.model import Crf
from seqbp.models.crf.scorers import ScorerLearner
from seqbp.models.crf.template_learner import SETTINGS, TemplateLearner
from seqbp.models.labels import Labels, tag_sequences, well_formed_pairs
from seqbp.models.model import TrainingData

EPOCHS, FEWEST_EPOCHS = 8, 4
EPOCH_BUDGET = 4_000_000  # tokens; a large corpus gets fewer epochs
BATCH = 256  # tokens
LAST_DECAY = 0.05  # the learning rate falls in a line to this share of the first
EDGE_RATE = 0.1
MARGIN = 1.0  # nats that training takes from the right tags; calibration undoes the boldness that follows
RIVALS = 50  # tags that a token is told apart from in one step

HELD_OUT_SHARE, HELD_OUT_TOKENS, HELD_OUT_RUNS = 0.1, 15_000, 5
FEWEST_TO_CALIBRATE = 50  # sentences
EPOCHS_WITH_ALL, CATCH_UP = 3, 2  # the last epochs see the held-out sentences too, this many times each
PRIOR_STRENGTH = 30.0  # nats for each squared unit of ln T; it keeps T near 1 when the evidence is thin
_LOG_TEMPERATURES = math.log(0.5), math.log(3.0)


@dataclass(frozen=True)
class Plan:
    inputs: Inputs
    templates: tuple[str, ...]
    epochs: int | None = None
    dev: Batch | None = None
    old: Crf | None = None
    progress: bool = False


class Learner:
    """The scorers and the edges' tables, as training moves them."""

    def __init__(self, data: TrainingData, plan: Plan, rng: np.random.Generator) -> None:
        self.data, self.rng, old, tags = data, rng, plan.old, data.labels.tags
        templates = TemplateLearner(data, plan.inputs, plan.templates, rng, old.scorers[0] if old else None)
        self.scorers: Sequence[ScorerLearner] = [templates]
        self.tables = np.zeros((len(data.structure.type_names), len(tags), len(tags)))
        self._squares = np.full_like(self.tables, SETTINGS.initial_accumulator)
        self._pairs = well_formed_pairs(data.scheme, tags) if data.scheme else None
        if old:
            places = renumber(old.tags, tags)
            self.tables[np.ix_(np.arange(len(old.tables)), places, places)] = old.tables * old.temperature
            self._squares[: len(old.tables)] += templates.resume(old.scorers[0], old.temperature) / len(places) ** 2

    def potentials(self, tokens: Array, layout: Layout, seed: int | None = None) -> Potentials:
        tables = Tables(self.tables) if self._pairs is None else Tables(self.tables).forbidding(self._pairs)
        first, *others = (scorer.scores(tokens, seed) for scorer in self.scorers)
        return Potentials(sum(others, first), layout.forest(), tables, layout.types)

    def learn(self, sentences: Array, first_decay: float, last_decay: float) -> None:
        """One pass over some sentences in random order."""
        bounds, sentences = self.data.layout.bounds, self.rng.permutation(sentences)
        ends, size = np.cumsum(bounds[sentences + 1] - bounds[sentences]), min(BATCH, 1 + bounds[-1] // 100)
        batches = list(filter(len, np.split(sentences, np.flatnonzero(np.diff(ends // size)) + 1)))
        for batch, decay in zip(batches, np.linspace(first_decay, last_decay, len(batches)).tolist()):
            self._step(*self.data.layout.take(batch), decay)

    def _step(self, tokens: Array, layout: Layout, decay: float) -> None:
        potentials, labels = self.potentials(tokens, layout, int(self.rng.integers(2**62))), self.data.labels
        scores, allowed, path = potentials.scores, labels.mask(tokens), labels.numbers[tokens]
        scores -= MARGIN * allowed
        # The sweeps skip what is ruled out. A rival span needs all its tags, however weak each is alone.
        if scores.shape[1] > RIVALS and not self.data.scheme:
            scores[(scores < np.partition(scores, -RIVALS, axis=1)[:, -RIVALS, None]) & ~allowed] = -np.inf
        observed = path if path.max() < len(labels.tags) else allowed
        _, by_node, by_edge = loss_gradient(potentials, observed, layout.edge_types(), len(self.tables))
        for scorer in self.scorers:
            scorer.step(by_node, decay)
        self._squares += by_edge**2
        self.tables -= EDGE_RATE * decay * by_edge / np.sqrt(self._squares)

    def finished(self) -> Crf:
        scorers = tuple(scorer.finished() for scorer in self.scorers)
        return Crf(self.data.labels.tags, self.data.structure, self.data.scheme, scorers, self.tables)


def train_crf(data: TrainingData, plan: Plan, rng: np.random.Generator) -> Crf:
    """Without a dev set, some sentences are held out until the temperature is known, then learnt too."""
    labels, old, learner = data.labels, plan.old, Learner(data, plan, rng)
    sentences = data.sentences_with(labels.numbers != len(labels.tags))
    epochs = plan.epochs or min(max(EPOCH_BUDGET // len(labels.numbers), FEWEST_EPOCHS), EPOCHS)
    held_out = _hold_out(data, sentences) if plan.dev is None and epochs > 1 else sentences[:0]
    decays, rest = np.linspace(1, LAST_DECAY, epochs + 1), np.setdiff1d(sentences, held_out)
    temperature, epochs_before = old.temperature if old else 1.0, max(epochs - EPOCHS_WITH_ALL, 1)
    for epoch in track(range(epochs), "training", plan.progress, "epoch"):
        learner.learn(rest, decays[epoch], decays[epoch + 1])
        if epoch + 1 == epochs_before and len(held_out):
            tokens, layout = data.layout.take(held_out)
            fitted = fit_temperature(learner.potentials(tokens, layout), labels.mask(tokens))
            temperature = max(fitted, temperature) if old else fitted  # the old model may know these sentences
            rest = np.concatenate([rest, *[held_out] * CATCH_UP])
    model = learner.finished()
    del learner  # its weights are most of the memory
    if plan.dev is not None:
        answers = Labels.of(tag_sequences(plan.dev.sentences), labels.tags).mask()
        temperature = fit_temperature(model.potentials(plan.dev), answers)
    return model.cooled(temperature)


def fit_temperature(potentials: Potentials, allowed: Array) -> float:
    """The divisor of all scores that gives held-out labels, an (N, K) mask, the least log-loss (Guo et al. 2017)."""
    from scipy.optimize import minimize_scalar

    tables: Any = potentials.transitions

    def loss(log_temperature: float) -> float:
        factor = math.exp(-log_temperature)
        cooled = Tables(tables.tables * factor, tables.start * factor, tables.end * factor)
        marginals = replace(potentials, scores=potentials.scores * factor, transitions=cooled).marginals()
        right = np.einsum("nk,nk->n", marginals, allowed)
        return PRIOR_STRENGTH * log_temperature**2 - np.log(right[right > 0]).sum()

    return math.exp(minimize_scalar(loss, bounds=_LOG_TEMPERATURES, options={"xatol": 0.005}).x)


def _hold_out(data: TrainingData, sentences: Array) -> Array:
    """Runs of sentences from all over the corpus, with every copy of them."""
    originals = data.batch.originals[sentences]
    count = len(np.unique(originals))
    if count < FEWEST_TO_CALIBRATE:
        return sentences[:0]
    share = min(HELD_OUT_SHARE, HELD_OUT_TOKENS / np.count_nonzero(data.labels.numbers != len(data.labels.tags)))
    ranks = np.unique(originals, return_inverse=True)[1]
    return sentences[ranks % max(count // HELD_OUT_RUNS, 10) < share * max(count // HELD_OUT_RUNS, 10)]
