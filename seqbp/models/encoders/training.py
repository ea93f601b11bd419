"""What training does first when it is given an encoder: find it, tune it if asked, and run it over the corpus once."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from seqbp.errors import SeqbpError
from seqbp.features.batch import Batch
from seqbp.models.crf.training import Learner, hold_out
from seqbp.models.encoders.blending import Encoded
from seqbp.models.encoders.encoder import Encoder
from seqbp.models.encoders.source import Source


def check_encoder(encoder: Any, fine_tune: Any, teacher: Any) -> None:
    if encoder is not None and teacher is not None:
        raise SeqbpError("a student has no encoder; train the teacher with `encoder=`, and then the student without")
    if not isinstance(fine_tune, bool | np.bool_):
        raise SeqbpError(f"fine_tune must be True or False, not {fine_tune!r}")
    if fine_tune and encoder is None:
        raise SeqbpError("`fine_tune=True` needs `encoder=`, such as FacebookAI/xlm-roberta-base")


def encode_corpus(
    encoder: Any, batch: Batch, tuning: Iterable[Learner] | None, epochs: int | None, has_dev: bool, progress: bool
) -> Encoded | None:
    """`encoder` is a name, a folder, an old model's `Encoder` or None. The CRFs of `tuning` fine-tune it."""
    if encoder is None:
        return None
    if not isinstance(encoder, Encoder):
        from seqbp.models.encoders import network  # noqa: F401, so that a missing library is named before a download

        source, folder = Source.find(encoder)
        encoder = (
            Encoder.pretrained(source, folder)
            if tuning is None
            else _tuned(source, folder, list(tuning), epochs, has_dev, progress)
        )
    return Encoded(encoder, encoder.encode(batch, np.float16, progress))


def _tuned(
    source: Source, folder: Path, learners: list[Learner], epochs: int | None, has_dev: bool, progress: bool
) -> Encoder:
    """It never sees the tags that calibration holds out: it would learn them too well."""
    from seqbp.models.encoders.network import Network
    from seqbp.models.encoders.tuning import EPOCHS, Tuner

    labelled = [
        (each.data, each.data.sentences_with(each.data.labels.numbers != len(each.data.labels.tags)))
        for each in learners
    ]
    sentences = np.unique(np.concatenate([own for _, own in labelled]))
    if not has_dev:
        sentences = np.setdiff1d(sentences, np.concatenate([hold_out(data, own) for data, own in labelled]))
    network = Network(folder, (), {}, trainable=True)
    tuner = Tuner(network, learners, learners[0].rng)
    tuner.learn(sentences, epochs or EPOCHS, progress)
    return Encoder.of(source, network.layers, tuner.finished())
