"""Fine-tuning. A CRF's gradient by its scores goes back through a head of its own, and then through the encoder.

The CRFs of all a pipeline's columns tune one encoder together. Its table of word pieces stays as it is, so that a piece
which training lacks still means what it did.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from seqbp._support.arrays import Array
from seqbp._support.extras import needs_extra
from seqbp._support.progress import counting
from seqbp.errors import SeqbpError
from seqbp.models.crf.training import Learner
from seqbp.models.encoders.blending import width_of, with_scorers
from seqbp.models.encoders.learner import Adam, Dropout, HeadLearner
from seqbp.models.encoders.network import Network
from seqbp.models.encoders.pieces import Group
from seqbp.models.encoders.source import EXTRA

with needs_extra(EXTRA):
    import torch
    from torch.utils.checkpoint import checkpoint

EPOCHS = 3
RATE, WEIGHT_DECAY, WARM_UP, LONGEST_GRADIENT = 1e-4, 0.01, 0.1, 1.0
BATCH, FEWEST_STEPS = 400, 100  # tokens; in an epoch
LENGTH_NOISE = 0.1  # a batch has sentences of about one length, and so little padding
KEPT_PIECES = 2048  # a step with more runs the encoder twice, in place of keeping its states
SAMPLE = 32  # sentences


class Tuner:
    """`learners` are CRFs over the same sentences. Their own scorers are not used."""

    def __init__(self, network: Network, learners: Sequence[Learner], rng: np.random.Generator) -> None:
        self._network, self._data, self._rng, model = network, learners[0].data, rng, network.model
        model.requires_grad_(True).get_input_embeddings().requires_grad_(False)
        self.weights = {
            name: each for name, each in model.named_parameters() if each.requires_grad and "pooler" not in name
        }
        self._adam = Adam(list(self.weights.values()), RATE, WEIGHT_DECAY)
        sentences = rng.permutation(self._data.sentences_with(np.ones(len(self._data.batch.words))))[:SAMPLE]
        sample = np.concatenate([network.vectors(group) for group in self._groups(sentences)])
        self.heads = [HeadLearner(lambda _: self._vectors, sample, width_of(each), rng) for each in learners]
        self._learners = [with_scorers(learner, [head]) for learner, head in zip(learners, self.heads)]
        self._dropout = Dropout(network.device)
        for module in (each for each in model.modules() if isinstance(each, torch.nn.Dropout)):
            module.register_forward_hook(lambda module, _, values: self._dropout(values, module.p))

    def learn(self, sentences: Array, epochs: int, progress: bool) -> None:
        """The learning rate rises in a line, and then falls in one."""
        lengths = np.diff(self._data.layout.bounds)
        batches = [batch for _ in range(epochs) for batch in self._batches(sentences, lengths[sentences])]
        done = (np.arange(len(batches)) + 0.5) / len(batches)
        with counting(epochs * int(lengths[sentences].sum()), "fine-tuning", progress, "word") as advance:
            for batch, share in zip(batches, np.minimum(done / WARM_UP, (1 - done) / (1 - WARM_UP)).tolist()):
                self.differentiate(batch, share)
                torch.nn.utils.clip_grad_norm_(self.weights.values(), LONGEST_GRADIENT)
                self._adam.step(share)
                advance(int(lengths[batch].sum()))

    def _batches(self, sentences: Array, lengths: Array) -> list[Array]:
        order = np.argsort(lengths * self._rng.lognormal(0, LENGTH_NOISE, len(lengths)))
        size = min(BATCH, 1 + lengths.sum() // FEWEST_STEPS)
        batches = np.split(sentences[order], np.flatnonzero(np.diff(np.cumsum(lengths[order]) // size)) + 1)
        return [batches[at] for at in self._rng.permutation(len(batches))]

    def differentiate(self, sentences: Array, share: float) -> None:
        """Step the CRFs and their heads on some sentences, and leave the gradient on `weights`."""
        tokens, layout = self._data.layout.take(np.sort(sentences))
        groups = self._groups(sentences)
        is_large = sum(group.pieces.size for group in groups) > KEPT_PIECES
        with torch.enable_grad():
            parts = [
                checkpoint(self._forward, group, seed, use_reentrant=False, preserve_rng_state=False)
                if is_large
                else self._forward(group, seed)
                for group, seed in zip(groups, self._seeds(len(groups)))
            ]
            vectors = torch.cat(parts).cpu()[np.argsort(np.concatenate([group.tokens for group in groups]))]
        if not vectors.isfinite().all():
            raise SeqbpError("fine-tuning has diverged; try another seed, or leave this encoder frozen")
        self._vectors = vectors.detach().requires_grad_()  # the heads add their gradients here
        for learner, seed in zip(self._learners, self._seeds(len(self._learners))):
            learner.step(tokens, layout, seed, share)
        vectors.backward(self._vectors.grad)

    def _seeds(self, count: int) -> list[int]:
        return self._rng.integers(2**62, size=count).tolist()

    def _groups(self, sentences: Array) -> list[Group]:
        words, bounds = self._data.batch.words, self._data.layout.bounds
        return list(self._network.groups(words, zip(bounds[sentences].tolist(), bounds[sentences + 1].tolist())))

    def _forward(self, group: Group, seed: int) -> Any:
        self._dropout.generator.manual_seed(seed)
        return self._network.forward(group)

    def finished(self) -> dict[str, Array]:
        """The tuned weights, rounded as a model file keeps them."""
        return {name: each.detach().half().cpu().numpy() for name, each in self.weights.items()}
