"""The corpora that the sections use."""

from functools import cache
from pathlib import Path

import seqbp

OTHERS = ("af_afribooms", "fr_sequoia", "hu_szeged", "tr_imst", "vi_vtb")


@cache
def treebank(data: Path, split: str, column: str = "upos", name: str = "en_ewt") -> seqbp.Corpus:
    return seqbp.read_corpus(data / "ud" / f"{name}-ud-{split}.conllu", column)


def words_of(corpus: seqbp.Corpus) -> list[list[str]]:
    return [list(sentence.words) for sentence in corpus]


def size(corpus: list) -> int:
    return sum(map(len, corpus))
