"""Accuracy and speed with a pretrained encoder, on test splits and with the default settings."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from types import ModuleType

import numpy as np
from build_bundled_models import WORK, Build

import seqbp
from benchmarks.timing import Figure, timed
from benchmarks.treebanks import OTHERS, treebank, words_of
from seqbp.features.batch import Batch
from seqbp.models.encoders.scorer import encoder_of
from seqbp.tagging.tagger import unwrap

ENCODER = "FacebookAI/xlm-roberta-base"
MEASURES = {"UPOS": "upos", "UFeats": "feats"}
SLICES = 3


def rows(data: Path, baselines: ModuleType) -> Iterator[Figure]:
    yield from frozen(data)
    yield entities()
    yield from fine_tuned(data)
    yield overhead(data)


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


def entities() -> Figure:
    tagger = seqbp.train(seqbp.read_corpus("nltk:conll2002:esp.train", "ner"), encoder=ENCODER)
    result = seqbp.evaluate(tagger, "nltk:conll2002:esp.testb")
    return _figure("Frozen, conll2002 Spanish NER (testb), span F1", result.span_f1, result.ece)


def fine_tuned(data: Path) -> Iterator[Figure]:
    """The teacher of the bundled models. It is trained only if their work folder lacks it."""
    teacher = Build(data, WORK).teacher
    for name in "en_ewt", "en_pud":
        test = [seqbp.Sentence(each.words, columns=_tags_of(each)) for each in treebank(data, "test", name=name)]
        for column, result in seqbp.evaluate(teacher, test).columns.items():
            yield _figure(f"Fine-tuned, {name}, {column}", result.accuracy, result.ece)


def _tags_of(sentence: seqbp.Sentence) -> dict[str, list[str]]:
    """Without the spacing, so that the encoder does not run over the raw text as well."""
    return {name: list(sentence.columns[name]) for name in ("upos", "xpos", "feats", "lemma")}


def overhead(data: Path) -> Figure:
    """The transformer alone gets a whole slice sorted by length, in batches that are padded beforehand."""
    import torch

    tagger, text = Build(data, WORK).teacher.taggers["upos"], words_of(treebank(data, "test"))
    network, ours, alone = encoder_of(unwrap(tagger).model).network(), 0.0, 0.0
    tagger.tag_sents(text[:20])
    for some in (text[at::SLICES] for at in range(SLICES)):
        batch = Batch(some)
        groups = network.groups(batch.words, pairwise(batch.ends))
        inputs = [[torch.as_tensor(each, dtype=torch.int64) for each in group[:2]] for group in groups]
        with torch.no_grad():
            alone += sum(timed(lambda each=each: network.model(*each))[0] for each in inputs)
        ours += timed(lambda some=some: tagger.tag_sents(some))[0]
    rate = sum(map(len, text)) / ours
    return Figure(
        "`tag_sents` on EWT test: words a second / its time over the transformer's own",
        f"{rate:,.0f} / {ours / alone:.2f}",
    )


def _figure(label: str, accuracy: float, error: float) -> Figure:
    return Figure(label, f"{accuracy:.2%} / {error:.4f}")
