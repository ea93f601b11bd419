"""The bundled English models: accuracy, what casing costs them, their size and their speed."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from types import ModuleType

import numpy as np

import seqbp
from benchmarks.timing import Figure, Row, timed
from benchmarks.treebanks import size, treebank
from seqbp.tagging.tokenizers import BUNDLED_FOLDER

SIMPLE = Path(__file__).parents[2] / "tests/tagging/simple_sentences.txt"
CASINGS = {"capitals": str.upper, "title case": str.capitalize, "lower case": str.lower}
SLICE = 1000  # sentences


def rows(data: Path, baselines: ModuleType) -> Iterator[Row | Figure]:
    plain = seqbp.train(treebank(data, "train"))
    for name in "en_ewt", "en_pud":
        for column, result in seqbp.evaluate(seqbp.pipeline("en"), treebank(data, "test", name=name)).columns.items():
            yield Figure(f'`pipeline("en")`, {name}, {column}', f"{result.accuracy:.2%} / {result.ece:.4f}")
    for model, column in ("en", "upos"), ("en-ptb", "xpos"):
        result = seqbp.evaluate(seqbp.load(model), treebank(data, "test", column))
        yield Figure(f'`load("{model}")`, en_ewt', f"{result.accuracy:.2%} / {result.ece:.4f}")
    for name, change in {"as written": str, **CASINGS}.items():
        recased = [replace(each, words=list(map(change, each.words))) for each in treebank(data, "dev")]
        ours, theirs = (f"{seqbp.evaluate(each, recased).accuracy:.2%}" for each in (seqbp.load("en"), plain))
        yield Figure(f"`en`, EWT dev, {name}", ours, theirs)
    yield Figure("`en`, simple sentences that get their verb", *map(_verbs_found, (seqbp.load("en"), plain)))
    yield Figure(
        "All the bundled files", f"{sum(each.stat().st_size for each in BUNDLED_FOLDER.iterdir()) / 1e6:.1f} MB"
    )
    yield _speed(data, plain)


def _verbs_found(tagger: seqbp.Tagger) -> str:
    lines, right = SIMPLE.read_text("utf-8").splitlines()[1:], 0
    for line in lines:
        for sentence in seqbp.tokenize(line.replace("*", "")):
            tags = {start: tag for (start, _), (_, tag) in zip(sentence.offsets, tagger.tag(sentence))}
            right += tags.get(line.index("*")) == "VERB"
    return f"{right} of {len(lines)}"


def _speed(data: Path, plain: seqbp.Tagger) -> Row:
    """The median over slices of Brown, which neither has seen."""
    text, taggers = [list(each.words) for each in seqbp.read_corpus("nltk:brown")], (seqbp.load("en"), plain)
    slices = [text[at : at + SLICE] for at in range(0, len(text), SLICE)]
    rates = [[timed(lambda t=tagger, s=some: t.tag_sents(s))[0] / size(some) for tagger in taggers] for some in slices]
    ours, theirs = 1e6 * np.median(rates[1:], axis=0)
    return Row("`en`, `tag_sents` on a million words", ours, "a CRF trained on EWT alone", theirs, 10**6)
