"""Training a CRF, from corpus to calibrated model."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from seqbp._kernels.rows import Array
from seqbp.models.crf import defaults
from seqbp.models.crf.calibration import fit_temperature
from seqbp.models.crf.examples import deal_folds, make_training_set
from seqbp.models.crf.inputs import Inputs
from seqbp.models.crf.learner import Learner
from seqbp.models.crf.model import Crf
from seqbp.models.guesser import train_guesser
from seqbp.models.lexicon import Tally, renumber
from seqbp.models.model import TrainingData
from seqbp.models.weights import FeatureWeights

EPOCHS = 8
LAST_PACE = 0.1
LEAST_WEIGHT = 0.03
MODE = 0


def default_templates(inputs: Inputs, word_features: bool = True) -> tuple[str, ...]:
    columns = [template for index in range(len(inputs.columns)) for template in defaults.for_input(index)]
    return (*(defaults.WORDS if word_features else ()), *columns, *(defaults.TREE if inputs.structure.is_tree else ()))


def train_crf(data: TrainingData, inputs: Inputs, templates: tuple[str, ...], rng: np.random.Generator) -> Crf:
    labels = data.labels
    tally = Tally(data.batch.words, labels.tags, labels.observations(), None)
    folds = deal_folds(data.batch)
    training = make_training_set(data, inputs, templates, tally, folds, np.empty(0, np.int64), rng)
    learner = Learner(data, training, rng)
    sentences = data.sentences_with(labels.numbers != len(labels.tags))
    paces = np.linspace(1, LAST_PACE, EPOCHS + 1)
    for epoch in range(EPOCHS):
        learner.learn(sentences, paces[epoch], paces[epoch + 1])
    rows = learner.nodes.rows[:, : len(labels.tags)]
    weights = FeatureWeights.rounded(training.keys, rows, LEAST_WEIGHT).scaled(learner.nodes.presence)
    return Crf(inputs, data.scheme, train_guesser(tally.lexicon, rng), templates, weights, learner.tables, 1.0)
