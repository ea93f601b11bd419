"""Scores from an encoder's vectors, through one hidden layer."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from seqbp._support.archive import MAX_WEIGHT, Parts
from seqbp._support.arrays import Array
from seqbp.errors import SeqbpError
from seqbp.features.batch import Batch
from seqbp.features.structure import Layout, Structure
from seqbp.models.encoders.encoder import Encoder

_AT_ONCE = 8192  # tokens


class Head(NamedTuple):
    """Arrays; or in training, tensors."""

    hidden: Any  # (the encoder's width, unit)
    hidden_bias: Any
    output: Any  # (unit, score)
    output_bias: Any

    def scores(self, vectors: Any, dropout: Callable[[Any], Any] = lambda values: values) -> Any:
        return dropout((dropout(vectors) @ self.hidden + self.hidden_bias).clip(min=0)) @ self.output + self.output_bias


@dataclass(frozen=True, eq=False)
class EncoderScorer:
    name: ClassVar[str] = "encoder"
    encoder: Encoder
    head: Head

    def scores(self, batch: Batch, layout: Layout) -> Array:
        vectors, scores = self.encoder.vectors(batch), np.empty((len(batch.words), len(self.head.output_bias)))
        if vectors.shape[1] != len(self.head.hidden):
            raise SeqbpError("the model is damaged: its weights do not fit its encoder")
        for start in range(0, len(scores), _AT_ONCE):
            scores[start : start + _AT_ONCE] = self.head.scores(vectors[start : start + _AT_ONCE])
        return scores

    def reasons(self, batch: Batch, position: int) -> Iterator[tuple[str, Array]]:
        yield "the encoder", self.scores(batch, Layout(batch.bounds))[position]

    def scaled(self, factor: float) -> Self:
        output, bias = (each * np.float32(factor) for each in (self.head.output, self.head.output_bias))
        return replace(self, head=self.head._replace(output=output, output_bias=bias))

    def saved(self) -> dict[str, Any]:
        return self.encoder.saved() | {f"head_{name}": weights for name, weights in self.head._asdict().items()}

    @staticmethod
    def load(parts: Parts, tags: tuple[str, ...], width: int, structure: Structure) -> "EncoderScorer":
        units = len(parts.array("head_hidden_bias", np.float32, (None,)))
        shapes = zip(Head._fields, [(None, units), (units,), (units, width), (width,)])
        arrays = (parts.array(f"head_{name}", np.float32, shape, -MAX_WEIGHT, MAX_WEIGHT) for name, shape in shapes)
        return EncoderScorer(Encoder.load(parts), Head(*arrays))


def encoder_of(model: Any) -> Encoder | None:
    return next((each.encoder for each in getattr(model, "scorers", ()) if isinstance(each, EncoderScorer)), None)
