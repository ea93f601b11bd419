"""Sentences that the teacher has labelled, in a form that is easy to cut up and to keep on disk."""

import gzip
import json
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import seqbp
from seqbp._support.files import text_output
from seqbp.features.batch import Batch
from seqbp.models.distillation.targets import KEPT, LEAST_CHANCE, Likeliest
from seqbp.models.distillation.text import BEST, FIRST, SOFT, TaughtText
from seqbp.tagging.chunks import PIPELINE_TOKENS, chunks

TAGGED = ("upos", "xpos", "feats")
Chances = tuple[tuple[str, float], ...]  # tags and their probabilities, the teacher's choice first


class Word(NamedTuple):
    form: str
    lemma: str
    upos: Chances
    xpos: Chances
    feats: Chances

    def tag(self, column: str) -> str:
        return getattr(self, column)[0][0]


Taught = list[Word]  # a sentence


def certain(tag: str) -> Chances:
    return ((tag, 1.0),)


def label(teacher: seqbp.Pipeline, sentences: Sequence[list[str]]) -> list[Taught]:
    """The encoder runs once for each chunk, and pads little, as its sentences are of like length."""
    order = sorted(range(len(sentences)), key=lambda at: len(sentences[at]))
    found: list[Taught] = []
    for chunk in chunks([sentences[at] for at in order], tokens=PIPELINE_TOKENS // 2):
        document = teacher.annotate(chunk.sentences)
        likely = [teacher.taggers[name].posterior_sents(document).likely_tags(LEAST_CHANCE) for name in TAGGED]
        for sentence, *own in zip(document, *likely):
            chances = (map(_chances, sentence.columns[name], each) for name, each in zip(TAGGED, own))
            found.append(list(map(Word, sentence.words, sentence.columns["lemma"], *chances)))
    return [found[at] for at in np.argsort(order)]


def _chances(best: str, likely: dict[str, float]) -> Chances:
    ranked = {best: LEAST_CHANCE} | {tag: round(chance, 2) for tag, chance in likely.items()}
    return tuple(ranked.items())[:KEPT]


def save(sentences: Iterable[Taught], path: Path) -> None:
    with text_output(path) as file:
        file.writelines(json.dumps(sentence) + "\n" for sentence in sentences)


def load(path: Path) -> list[Taught]:
    shared = cache(lambda value: value)  # most words are alike
    with gzip.open(path, "rt", encoding="utf-8") as file:
        return [
            [shared(Word(form, lemma, *(tuple(map(tuple, each)) for each in tags))) for form, lemma, *tags in sentence]
            for sentence in map(json.loads, file)
        ]


def as_text(sentences: list[Taught], tags: dict[str, tuple[str, ...]]) -> TaughtText:
    """What `train(teacher=..., raw=...)` makes of raw text, for the columns that have these `tags`."""

    @cache
    def row(name: str, chances: Chances) -> list[tuple[int, float]]:
        total = sum(chance for _, chance in chances)
        return [(tags[name].index(tag), chance / total) for tag, chance in chances] + [(0, 0)] * (KEPT - len(chances))

    text = TaughtText(tags)
    for chunk in chunks(sentences):
        words = list(chain.from_iterable(chunk.sentences))
        values: dict[Any, Any] = {(BEST, "lemma"): [word.lemma for word in words]}
        values[FIRST] = [at == 0 for sentence in chunk.sentences for at in range(len(sentence))]
        for name in tags:
            cells = chain.from_iterable(chain.from_iterable(row(name, getattr(word, name)) for word in words))
            numbers, chances = np.fromiter(cells, np.float32).reshape(-1, KEPT, 2).transpose(2, 0, 1)
            values[BEST, name] = [word.tag(name) for word in words]
            values[SOFT, name] = Likeliest(numbers.astype(np.int16), chances.copy())
        text.add(Batch([[word.form for word in sentence] for sentence in chunk.sentences]), values)
    return text
