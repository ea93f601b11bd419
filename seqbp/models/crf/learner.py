"""Maximum likelihood by stochastic gradient. The gradient of -ln P(labels | words) is

    the expected counts of the features and edges, less those expected once the labels are given,

and both come from the engine's marginals. With complete labels the second are simply counted.
"""

from collections.abc import Iterator

import numpy as np

from seqbp._support.arrays import Array
from seqbp.engine.edges.dense import Tables
from seqbp.engine.potentials import Potentials
from seqbp.features.lexicon import renumber
from seqbp.features.optimiser import Descent, Optimiser
from seqbp.features.scaling import Scaling
from seqbp.features.structure import Layout
from seqbp.models.crf.examples import TrainingSet
from seqbp.models.crf.model import Crf
from seqbp.models.labels import allowed_steps
from seqbp.models.model import TrainingData

DESCENT = Descent(rate=0.085, dropout=0.28, forgetting=0.18, damping=0.01, ignore=0.003)
USUAL_FEATURES, FEW_FEATURES = 60, 15  # for each token
SETTLED = 0.3  # the squared gradient that a trained token stands for
EDGE_RATE = 0.1
MARGIN = 1.0  # nats by which training handicaps the right tags; calibration undoes the boldness that follows
RIVALS = 50  # tags that a token is told apart from in one step
BATCH = 256  # tokens


def gradient(posterior: Potentials, layout: Layout, numbers: Array, masks: Array) -> tuple[Array, Array]:
    """The gradient of the loss by the node scores and by the edge tables. Labels are as in `Labels`."""
    _, nodes, edges = posterior.expectations()
    tags = nodes.shape[1]
    edges = edges.reshape(-1, tags, tags)
    if numbers.max() < tags:
        nodes[np.arange(len(numbers)), numbers] -= 1
        parents = layout.parents()
        np.subtract.at(edges, (layout.edge_types(), numbers[parents], numbers), parents >= 0)
        return nodes, edges
    _, given_nodes, given_edges = posterior.masked(masks[numbers]).expectations()
    return nodes - given_nodes, edges - given_edges


def drop_weak_rivals(scores: Array, allowed: Array) -> None:
    """Rule out the wrong tags that are not among a token's strongest: the sweeps skip what is impossible."""
    if scores.shape[1] > RIVALS:
        bar = np.partition(scores, -RIVALS, axis=1)[:, -RIVALS, None]
        scores[(scores < bar) & ~allowed] = -np.inf


def choose_descent(training: TrainingSet) -> Descent:
    """With fewer features to a token, each must move further, and fewer can be spared."""
    features = max(len(training.examples.features.values) / len(training.rows), 1.0)
    speed, spare = min(max(USUAL_FEATURES / features, 1.0), 5.0), min(features / FEW_FEATURES, 1.0)
    return DESCENT._replace(rate=DESCENT.rate * speed, dropout=DESCENT.dropout * spare)


class Learner:
    def __init__(self, data: TrainingData, training: TrainingSet, rng: np.random.Generator) -> None:
        self.data, self.rows, self.rng = data, training.rows, rng
        tags = len(data.labels.tags)
        self.nodes = Optimiser(training.examples, len(training.keys), tags, choose_descent(training))
        self.tables = np.zeros((len(data.structure.type_names), tags, tags))
        self._squares = np.full_like(self.tables, DESCENT.damping)
        self._steps = allowed_steps(data.scheme, data.labels.tags) if data.scheme else None

    def resume(self, old: Crf, scaling: Scaling) -> None:
        """Start from a trained model's weights, as they were before calibration. Its features come first."""
        tags, count = renumber(old.tags, self.data.labels.tags), len(old.weights.keys)
        factors = old.weights.scales * (old.temperature / self.nodes.presence)
        places, which = scaling.find(old.weights.keys)  # some may have been learnt unscaled
        factors[places] *= np.where(np.isin(scaling.keys[which], old.inputs.scaling.keys), 1.0, scaling.units[which])
        # Each weight moves as slowly as it did when training stopped, or a few new sentences would undo it.
        # The squared gradients were not saved, but features are in order of frequency, which Zipf's law gives.
        settled = SETTLED * float(old.guesser.lexicon.counts.sum())
        self.nodes.resume(tags, old.weights.steps * factors[:, None], settled / (10 + np.arange(count)))
        self.tables[np.ix_(np.arange(len(old.tables)), tags, tags)] = old.tables * old.temperature
        self._squares[: len(old.tables)] += settled / len(tags) ** 2

    def posterior(self, tokens: Array, layout: Layout, seed: int | None = None) -> Potentials:
        tables = Tables(self.tables) if self._steps is None else Tables(self.tables).forbidding(self._steps)
        return Potentials(self.nodes.scores(self.rows[tokens], seed), layout.forest(), tables, layout.types)

    def learn(self, sentences: Array, first_pace: float, last_pace: float) -> None:
        """One pass over some sentences in random order, while the rate falls from one pace to the other."""
        batches, labels = list(self._batches(self.rng.permutation(sentences))), self.data.labels
        for batch, pace in zip(batches, np.linspace(first_pace, last_pace, len(batches)).tolist()):
            tokens, layout = self.data.layout.take(batch)
            posterior = self.posterior(tokens, layout, int(self.rng.integers(2**62)))
            allowed = labels.mask(tokens)
            posterior.scores[:] -= MARGIN * allowed
            if not self.data.scheme:  # a rival span needs all its tags, however weak each is alone
                drop_weak_rivals(posterior.scores, allowed)
            nodes, edges = gradient(posterior, layout, labels.numbers[tokens], labels.masks)
            self.nodes.step(nodes, pace)
            self._squares += edges**2
            self.tables -= EDGE_RATE * pace * edges / np.sqrt(self._squares)

    def _batches(self, sentences: Array) -> Iterator[Array]:
        bounds = self.data.layout.bounds
        ends = np.cumsum(bounds[sentences + 1] - bounds[sentences])
        size = min(BATCH, 1 + bounds[-1] // 100)
        return filter(len, np.split(sentences, np.flatnonzero(np.diff(ends // size)) + 1))
