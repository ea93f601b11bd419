"""Training a CRF: softmax-margin (Gimpel and Smith 2010) by stochastic gradient, then temperature scaling."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from seqbp._support.arrays import Array
from seqbp._support.progress import track
from seqbp.engine.edges.dense import Tables
from seqbp.engine.likelihood import loss_gradient
from seqbp.engine.potentials import Potentials
from seqbp.features.batch import Batch
from seqbp.features.inputs import Inputs
from seqbp.features.lexicon import renumber
from seqbp.features.optimiser import DenseAdaGrad
from seqbp.features.structure import Layout
from seqbp.models.crf.model import Crf
from seqbp.models.crf.scorers import ScorerLearner
from seqbp.models.crf.template_learner import TemplateLearner
from seqbp.models.crf.window_scorer import Resource, window_learners
from seqbp.models.labels import Labels, tag_sequences, well_formed_pairs
from seqbp.models.model import PrunedPotentials, TrainingData, tags_of_states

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
_LOG_TEMPERATURES = math.log(0.5), math.log(4.0)
_LEAST_DOUBT = 1e-4
JACKKNIFE_FOLDS, JACKKNIFE_EPOCHS = 4, 2


@dataclass(frozen=True)
class Plan:
    inputs: Inputs
    templates: tuple[str, ...]
    epochs: int | None = None
    dev: Batch | None = None
    old: Any = None  # a CRF to go on from
    progress: bool = False
    label: str = "training"
    resources: tuple[Resource, ...] = ()
    template_learner: Callable[..., TemplateLearner] = TemplateLearner


class Learner:
    """The scorers and the edges' tables, as training moves them."""

    most_epochs = EPOCHS

    def __init__(self, data: TrainingData, plan: Plan, rng: np.random.Generator) -> None:
        self.data, self.rng, old, tags = data, rng, plan.old, data.labels.tags
        known, scorer = (tags, data.labels.observations()), old.scorers[0] if old else None
        templates = plan.template_learner(data, plan.inputs, plan.templates, rng, scorer, known, len(tags))
        places, temperature = renumber(old.tags if old else (), tags), old.temperature if old else 1.0
        windows = window_learners(plan.resources, data, len(tags), old, temperature, places)
        self.scorers: Sequence[ScorerLearner] = [templates, *windows]
        self.edges = DenseAdaGrad((len(data.structure.type_names), len(tags), len(tags)), EDGE_RATE)
        self._pairs = well_formed_pairs(data.scheme, tags) if data.scheme else None
        if old:
            settled = templates.resume(old.scorers[0], old.temperature, places) / len(places) ** 2
            self.edges.resume(np.ix_(np.arange(len(old.tables)), places, places), old.tables * old.temperature, settled)

    def restart(self) -> None:
        self.edges.restart()
        for scorer in self.scorers:
            scorer.restart()

    def turn_to(self, data: TrainingData, plan: Plan) -> None:
        """Go on with other sentences, once the scorers have."""
        self.data = data

    def node_scores(self, tokens: Array, seed: int | None) -> Array:
        return reduce(np.add, [scorer.scores(tokens, seed) for scorer in self.scorers])

    def potentials(self, tokens: Array, layout: Layout, seed: int | None = None) -> Potentials:
        tables = (
            Tables(self.edges.weights) if self._pairs is None else Tables(self.edges.weights).forbidding(self._pairs)
        )
        return Potentials(self.node_scores(tokens, seed), layout.forest(), tables, layout.types)

    def learn(self, sentences: Array, epoch: int, epochs: int) -> None:
        """One pass over some sentences in random order, while the learning rate falls."""
        bounds, sentences = self.data.layout.bounds, self.rng.permutation(sentences)
        ends, size = np.cumsum(bounds[sentences + 1] - bounds[sentences]), min(BATCH, 1 + bounds[-1] // 100)
        batches = list(filter(len, np.split(sentences, np.flatnonzero(np.diff(ends // size)) + 1)))
        first, last = np.linspace(1, LAST_DECAY, epochs + 1)[epoch : epoch + 2]
        for batch, decay in zip(batches, np.linspace(first, last, len(batches)).tolist()):
            self.step(*self.data.layout.take(batch), int(self.rng.integers(2**62)), decay)

    def step(self, tokens: Array, layout: Layout, seed: int, decay: float) -> None:
        potentials, labels = self.potentials(tokens, layout, seed), self.data.labels
        scores, allowed, path = potentials.scores, labels.mask(tokens), labels.numbers[tokens]
        soft = labels.take(tokens).soft()
        scores -= MARGIN * (allowed if soft is None else soft)
        # The sweeps skip what is ruled out. A rival span needs all its tags, however weak each is alone.
        if scores.shape[1] > RIVALS and not self.data.scheme:
            scores[(scores < np.partition(scores, -RIVALS, axis=1)[:, -RIVALS, None]) & ~allowed] = -np.inf
        observed = soft if soft is not None else path if path.max() < len(labels.tags) else allowed
        _, by_node, by_edge = loss_gradient(potentials, observed, layout.edge_types(), len(self.edges.weights))
        for scorer in self.scorers:
            scorer.step(by_node, decay)
        self.edges.step(by_edge, decay)

    def finished(self) -> Any:
        scorers = tuple(scorer.finished() for scorer in self.scorers)
        return Crf(self.data.labels.tags, self.data.structure, self.data.scheme, scorers, self.edges.weights)


def train_crf(learner: Learner, plan: Plan) -> Any:
    """Without a dev set, some sentences are held out until the temperature is known, then learnt too."""
    data, labels, old = learner.data, learner.data.labels, plan.old
    sentences = data.sentences_with(labels.numbers != len(labels.tags))
    epochs = plan.epochs or default_epochs(len(labels.numbers), learner.most_epochs)
    held_out = hold_out(data, sentences) if plan.dev is None and epochs > 1 else sentences[:0]
    rest, temperature = np.setdiff1d(sentences, held_out), old.temperature if old else 1.0
    for epoch in track(range(epochs), plan.label, plan.progress, "epoch"):
        learner.learn(rest, epoch, epochs)
        if epoch + 1 == max(epochs - EPOCHS_WITH_ALL, 1) and len(held_out):
            tokens, layout = data.layout.take(held_out)
            fitted = fit_temperature(learner.potentials(tokens, layout), labels.take(tokens))
            temperature = max(fitted, temperature) if old else fitted  # the old model may know these sentences
            rest = np.concatenate([rest, *[held_out] * CATCH_UP])
    model = learner.finished()
    if plan.dev is not None:
        answers = Labels.of(tag_sequences(plan.dev.sentences), labels.tags)
        temperature = fit_temperature(model.potentials(plan.dev), answers)
    return model.cooled(temperature)


def default_epochs(tokens: int, most: int) -> int:
    return min(max(EPOCH_BUDGET // tokens, FEWEST_EPOCHS), most)


def jackknife(learner: Learner, plan: Plan) -> Array:
    """Each token's tag number, by weights that were learnt without its fold. The learner is left untrained."""
    data = learner.data
    folds, predicted = data.batch.folds(JACKKNIFE_FOLDS), np.zeros(len(data.batch.words), np.int64)
    labelled = data.sentences_with(data.labels.numbers != len(data.labels.tags))
    for fold in track(np.unique(folds), f"{plan.label}, jackknifing", plan.progress, "fold"):
        rest = labelled[folds[labelled] != fold]
        for epoch in range(JACKKNIFE_EPOCHS):
            learner.learn(rest if len(rest) else labelled, epoch, JACKKNIFE_EPOCHS)
        tokens, layout = data.layout.take(np.flatnonzero(folds == fold))
        potentials = learner.potentials(tokens, layout)
        predicted[tokens] = tags_of_states(potentials, potentials.best())
        learner.restart()
    return predicted


def fit_temperature(potentials: Potentials, labels: Labels) -> float:
    """The divisor of all scores that gives held-out labels the least log-loss (Guo et al. 2017).

    A right tag may be missing from a token's candidates. So there the loss is only on whether the likeliest is right.
    """
    from scipy.optimize import minimize_scalar

    tables: Any = potentials.transitions
    allowed = labels.among(potentials.tags) if isinstance(potentials, PrunedPotentials) else labels.mask()

    def loss(log_temperature: float) -> float:
        factor = math.exp(-log_temperature)
        cooled = Tables(tables.tables * factor, tables.start * factor, tables.end * factor)
        marginals = replace(potentials, scores=potentials.scores * factor, transitions=cooled).marginals()
        right = np.einsum("nk,nk->n", marginals, allowed)
        if isinstance(potentials, PrunedPotentials):
            is_right = allowed[np.arange(len(allowed)), marginals.argmax(axis=1)]
            right = np.where(is_right, right, (1 - marginals.max(axis=1)).clip(_LEAST_DOUBT))
        return PRIOR_STRENGTH * log_temperature**2 - np.log(right[right > 0]).sum()

    return math.exp(minimize_scalar(loss, bounds=_LOG_TEMPERATURES, options={"xatol": 0.005}).x)


def hold_out(data: TrainingData, sentences: Array) -> Array:
    """Runs of sentences from all over the corpus, with every copy of them."""
    originals = data.batch.originals[sentences]
    count = len(np.unique(originals))
    if count < FEWEST_TO_CALIBRATE:
        return sentences[:0]
    share = min(HELD_OUT_SHARE, HELD_OUT_TOKENS / np.count_nonzero(data.labels.numbers != len(data.labels.tags)))
    ranks = np.unique(originals, return_inverse=True)[1]
    return sentences[ranks % max(count // HELD_OUT_RUNS, 10) < share * max(count // HELD_OUT_RUNS, 10)]
