"""Training a CRF, from corpus to calibrated model."""

from dataclasses import dataclass, replace

import numpy as np

from seqbp._support.arrays import Array
from seqbp._support.progress import track
from seqbp.features import defaults
from seqbp.features.batch import Batch
from seqbp.features.guesser import train_guesser
from seqbp.features.lexicon import Tally
from seqbp.features.weights import FeatureWeights
from seqbp.models.crf.calibration import fit_temperature
from seqbp.models.crf.examples import GUESS_COUNT, deal_folds, make_training_set
from seqbp.models.crf.inputs import Inputs
from seqbp.models.crf.learner import Learner
from seqbp.models.crf.model import Crf
from seqbp.models.labels import Labels, tag_sequences
from seqbp.models.model import TrainingData

EPOCHS = 8
EPOCH_BUDGET = 4_000_000  # tokens; a large corpus gets fewer epochs, down to FEWEST_EPOCHS
FEWEST_EPOCHS = 4
LAST_PACE = 0.05
LEAST_WEIGHT = 0.15  # a feature is dropped if its largest weight is below this / sqrt(its count)

HELD_OUT_SHARE, HELD_OUT_TOKENS, HELD_OUT_RUNS = 0.1, 15_000, 5
FEWEST_TO_CALIBRATE = 50  # sentences
EPOCHS_WITH_ALL, CATCH_UP = 3, 2  # the last epochs see the held-out sentences too, this many times each


@dataclass(frozen=True)
class Plan:
    inputs: Inputs
    templates: tuple[str, ...]
    epochs: int | None = None
    dev: Batch | None = None
    old: Crf | None = None
    progress: bool = False


def default_templates(inputs: Inputs, word_features: bool = True) -> tuple[str, ...]:
    words = defaults.WORDS if word_features else ()
    columns = [template for index in range(len(inputs.columns)) for template in defaults.for_input(index)]
    return (*words, *columns, *(defaults.TREE if inputs.structure.is_tree else ()))


def train_crf(data: TrainingData, plan: Plan, rng: np.random.Generator) -> Crf:
    """Without a dev set, some sentences are held out until the temperature is known, then learnt too."""
    labels, old = data.labels, plan.old
    tally = Tally(data.batch.words, labels.tags, labels.observations(), old.guesser.lexicon if old else None)
    old_keys = old.weights.keys if old else np.empty(0, np.int64)
    training = make_training_set(data, plan.inputs, plan.templates, tally, deal_folds(data.batch), old_keys, rng)
    learner = Learner(data, training, rng)
    if old:
        learner.resume(old, plan.inputs.scaling)

    sentences = data.sentences_with(labels.numbers != len(labels.tags))
    epochs = plan.epochs or min(max(EPOCH_BUDGET // len(labels.numbers), FEWEST_EPOCHS), EPOCHS)
    held_out = _hold_out(data, sentences) if plan.dev is None and epochs > 1 else sentences[:0]
    paces, rest = np.linspace(1, LAST_PACE, epochs + 1), np.setdiff1d(sentences, held_out)
    temperature, epochs_before = old.temperature if old else 1.0, max(epochs - EPOCHS_WITH_ALL, 1)
    for epoch in track(range(epochs), "training", plan.progress, "epoch"):
        learner.learn(rest, paces[epoch], paces[epoch + 1])
        if epoch + 1 == epochs_before and len(held_out):
            tokens, layout = data.layout.take(held_out)
            fitted = fit_temperature(learner.posterior(tokens, layout), labels.mask(tokens))
            temperature = max(fitted, temperature) if old else fitted  # the old model may know these sentences
            rest = np.concatenate([rest, *[held_out] * CATCH_UP])

    least = np.where(
        np.arange(len(training.keys)) < len(old_keys), 0.0, LEAST_WEIGHT / np.sqrt(training.counts.clip(1))
    )
    rows = learner.nodes.rows[:, : len(labels.tags)]
    weights = FeatureWeights.rounded(training.keys, rows, least, learner.nodes.presence)
    tables, guesser = learner.tables, train_guesser(tally.lexicon, GUESS_COUNT, rng, needed=bool(plan.templates))
    del learner, training, rows
    model = Crf(plan.inputs, data.scheme, guesser, plan.templates, weights, tables, 1.0)
    if plan.dev is not None:
        answers = Labels.of(tag_sequences(plan.dev.sentences), labels.tags).mask()
        temperature = fit_temperature(model.posterior(plan.dev), answers)
    return replace(model, weights=weights.scaled(1 / temperature), tables=tables / temperature, temperature=temperature)


def _hold_out(data: TrainingData, sentences: Array) -> Array:
    """Runs of sentences from all over the corpus, with every copy of them."""
    originals = data.batch.originals[sentences]
    count = len(np.unique(originals))
    if count < FEWEST_TO_CALIBRATE:
        return sentences[:0]
    share = min(HELD_OUT_SHARE, HELD_OUT_TOKENS / np.count_nonzero(data.labels.numbers != len(data.labels.tags)))
    ranks = np.unique(originals, return_inverse=True)[1]
    return sentences[ranks % max(count // HELD_OUT_RUNS, 10) < share * max(count // HELD_OUT_RUNS, 10)]
