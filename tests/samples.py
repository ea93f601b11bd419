"""Small inputs that several test files share."""

import subprocess
import sys
from pathlib import Path

import numpy as np

from seqbp.corpus.spans import Scheme

ROOT = Path(__file__).parent.parent
SAMPLE = ROOT / "corpora" / "sample.conllu"
KINDS = {
    "crf": {},
    "hmm2": {"kind": "hmm"},
    "hmm1": {"kind": "hmm", "order": 1},
    "tree": {"kind": "tree"},
    "hmt": {"kind": "hmt"},
}


def pairs(text):
    """A sentence from "word/TAG word/TAG"."""
    return [tuple(token.rsplit("/", 1)) for token in text.split()]


def tags_of(tagged):
    return [tag for _, tag in tagged]


def entity_corpus(scheme="bio", count=120, seed=0):
    """Random sentences with people and places of one to three words. Some names can be either."""
    rng = np.random.default_rng(seed)
    names = {"PER": ["Ann", "Lee", "Jordan", "Paris"], "LOC": ["York", "Port", "Jordan", "Paris"]}
    corpus = []
    for _ in range(count):
        words, tags = [], []
        for _ in range(rng.integers(1, 5)):
            label, size = rng.choice(["PER", "LOC", "O", "O"]), rng.integers(1, 4)
            words += rng.choice(names.get(label, ["saw", "in", "and", "the"]), size).tolist()
            tags += ["O" if label == "O" else f"{'I' if at else 'B'}-{label}" for at in range(size)]
        corpus.append(list(zip(words, Scheme(scheme).repair(tags)[0])))
    return corpus


def run_python(*arguments, **options):
    return subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, cwd=ROOT, **options)
