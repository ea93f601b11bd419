"""Accuracy with a pretrained encoder, on test splits and with the default settings. It downloads 1.1 GB once."""

from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

import numpy as np

import seqbp
from benchmarks.timing import Figure
from benchmarks.treebanks import OTHERS, treebank

ENCODER = "FacebookAI/xlm-roberta-base"
TUNED_ON = "vi_vtb"
MEASURES = {"UPOS": "upos", "UFeats": "feats"}


def rows(data: Path, baselines: ModuleType) -> Iterator[Figure]:
    yield from frozen(data)
    yield fine_tuned(data)


def frozen(data: Path) -> Iterator[Figure]:
    """Pipelines on gold tokens: accuracy / calibration error."""
    found: dict[str, list[tuple[float, float]]] = {measure: [] for measure in MEASURES}
    for name in OTHERS:
        nlp = seqbp.train_pipeline(treebank(data, "train", name=name), encoder=ENCODER, tokenizer=False)
        columns = seqbp.evaluate(nlp, treebank(data, "test", name=name)).columns
        for measure, column in MEASURES.items():
            if column in columns:
                found[measure].append((columns[column].accuracy, columns[column].ece))
                yield _figure(f"Frozen, {name}, {measure}", *found[measure][-1])
    for measure, results in found.items():
        yield _figure(f"Frozen, mean {measure} of {len(results)}", *np.mean(results, axis=0))


def fine_tuned(data: Path) -> Figure:
    tagger = seqbp.train(treebank(data, "train", name=TUNED_ON), encoder=ENCODER, fine_tune=True, tokenizer=False)
    result = seqbp.evaluate(tagger, treebank(data, "test", name=TUNED_ON))
    return _figure(f"Fine-tuned, {TUNED_ON}, UPOS", result.accuracy, result.ece)


def _figure(label: str, accuracy: float, error: float) -> Figure:
    return Figure(label, f"{accuracy:.2%} / {error:.4f}")
