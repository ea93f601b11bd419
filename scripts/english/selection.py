"""Choosing the raw sentences that are worth the teacher's time: those that a student is least sure of."""

import gzip
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import numpy as np

import seqbp
from seqbp.tagging.chunks import chunks

SHARES = {
    "questions": 0.44, "wikipedia": 0.25, "stories": 0.08, "news": 0.07, "novels": 0.07, "dialogue": 0.05,
    "recipes": 0.04,
}  # fmt: skip
LONGEST = 60  # words
OVERHEAD = 4  # words that a sentence costs besides its own, so that scraps are not all that is chosen

Pool = dict[str, list[list[str]]]  # each genre's sentences, in the order of its text


def read_pool(folder: Path, gold: Iterable[seqbp.Sentence]) -> Pool:
    """The distinct sentences that are in no `gold` split, in any case or spacing."""
    seen, pool = {_key(sentence.words) for sentence in gold}, Pool()
    for genre in SHARES:
        pool[genre] = []
        with gzip.open(folder / f"{genre}.txt.gz", "rt", encoding="utf-8") as file:
            for sentence in seqbp.tokenizer("en").stream(iter(lambda: file.read(2**20), "")):
                if len(sentence) <= LONGEST and (key := _key(sentence.words)) not in seen:
                    seen.add(key)
                    pool[genre].append(list(sentence.words))
    return pool


def _key(words: Iterable[str]) -> str:
    return "".join(words).lower()


def hardest(student: seqbp.Tagger, pool: Pool, taken: dict[str, list[int]], words: int) -> dict[str, list[int]]:
    """For each genre, the numbers of the sentences that have the most expected errors for their cost."""
    chosen = {}
    for genre, sentences in pool.items():
        tables = chain.from_iterable(student.marginals_sents(chunk.sentences) for chunk in chunks(sentences))
        errors = np.array([len(table) - table.max(axis=1).sum() for table in tables])
        lengths = np.array(list(map(len, sentences)))
        order = np.argsort(-errors / (lengths + OVERHEAD), kind="stable")
        order = order[~np.isin(order, taken[genre])]
        chosen[genre] = sorted(order[: np.cumsum(lengths[order]).searchsorted(SHARES[genre] * words)].tolist())
    return chosen
