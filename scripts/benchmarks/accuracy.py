"""Accuracy, calibration and the other measures of quality, on test splits and with the default settings."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from types import ModuleType

import numpy as np

import seqbp
from benchmarks.timing import Figure
from benchmarks.treebanks import OTHERS, size, treebank, words_of
from seqbp.evaluation.metrics import Evaluation


def rows(data: Path, baselines: ModuleType) -> Iterator[Figure]:
    yield from _treebanks(data, baselines)
    for label, column, train, test in (
        ("conll2000 chunking", "chunk", "conll2000:train.txt", "conll2000:test.txt"),
        ("conll2002 Spanish NER (testb)", "ner", "conll2002:esp.train", "conll2002:esp.testb"),
    ):
        tagger = seqbp.train(seqbp.read_corpus(f"nltk:{train}", column), inputs=["pos"])
        yield Figure(f"{label}, with POS as input: span F1", f"{seqbp.evaluate(tagger, f'nltk:{test}').span_f1:.2%}")
    yield from _raw_text(data)
    yield from _posteriors(data)


def _summary(result: Evaluation) -> str:
    return f"{result.accuracy:.2%} / {result.unknown_accuracy:.1%} / {result.log_loss:.3f} / {result.ece:.4f}"


def _treebanks(data: Path, baselines: ModuleType) -> Iterator[Figure]:
    def score(name: str, column: str = "upos", **options: object) -> Evaluation:
        tagger = seqbp.train(treebank(data, "train", column, name), **options)
        return seqbp.evaluate(tagger, treebank(data, "test", column, name))

    for model, options in ("CRF", {}), ("HMM", {"kind": "hmm"}):
        for column in "upos", "xpos":
            yield Figure(f"{model}, EWT {column.upper()}", _summary(score("en_ewt", column, **options)))
        results = {name: score(name, **options) for name in OTHERS}
        for name, result in results.items() if model == "CRF" else ():
            test, peer = treebank(data, "test", "upos", name), baselines.Crfsuite(treebank(data, "train", "upos", name))
            right = [a == b for pair in zip(peer.tag_sents(words_of(test)), test) for a, b in zip(*pair)]
            yield Figure(f"CRF, {name}", _summary(result), f"CRFsuite {np.mean(right):.2%}")
        accuracy, error = np.mean([(result.accuracy, result.ece) for result in results.values()], axis=0)
        yield Figure(f"{model}, mean of the five other treebanks", f"{accuracy:.2%} / - / - / {error:.4f}")
    yield Figure("Tree CRF, EWT UPOS, gold heads and relations", _summary(score("en_ewt", kind="tree")))
    yield Figure("Tree CRF, EWT UPOS, gold heads only", _summary(score("en_ewt", kind="tree", relations=False)))
    yield Figure("Hidden Markov tree, EWT UPOS, gold heads and relations", _summary(score("en_ewt", kind="hmt")))


def _raw_text(data: Path) -> Iterator[Figure]:
    """A word is right if its place in its `# text` line is, and a tag if the word is right too."""
    texts = re.findall(r"^# text = (.*)$", (data / "ud/en_ewt-ud-test.conllu").read_text("utf-8"), re.MULTILINE)
    cut = [[word for sentence in seqbp.tokenize(text) for word in sentence.words] for text in texts]

    def placed(tagged: list) -> set[tuple[int, int, int, str]]:
        found = set()
        for number, sentence in enumerate(tagged):
            ends = np.cumsum([len("".join(word.split())) for word, _ in sentence]).tolist()
            found |= {(number, start, end, tag) for start, end, (_, tag) in zip([0, *ends], ends, sentence)}
        return found

    for name, column in ("en", "upos"), ("en-ptb", "xpos"):
        gold, ours = placed(treebank(data, "test", column)), placed(seqbp.load(name).tag_sents(cut))
        words = {each[:3] for each in gold} & {each[:3] for each in ours}
        scores = (f"{2 * len(right) / (len(gold) + len(ours)):.2%}" for right in (words, gold & ours))
        yield Figure(f"`{name}` from EWT's raw sentences: tokenisation F1 / tagging F1", " / ".join(scores))


def _posteriors(data: Path) -> Iterator[Figure]:
    train, dev, test = (treebank(data, split) for split in ("train", "dev", "test"))
    rng, tagger = np.random.default_rng(0), seqbp.load("en")
    sets = seqbp.tag_sets(tagger, dev, 0.99).predict_sents(test)
    pairs = [(tag in each, len(each)) for sentence, own in zip(test, sets) for tag, each in zip(sentence.tags, own)]
    yield Figure("99% tag sets, fitted on dev: coverage / mean size", "{:.2%} / {:.3f}".format(*np.mean(pairs, axis=0)))

    blanked = [replace(each, tags=[None if rng.random() < 0.7 else tag for tag in each.tags]) for each in train]
    for kind in "crf", "hmm":
        accuracy = seqbp.evaluate(seqbp.train(blanked, kind), test).accuracy
        yield Figure(f"{kind.upper()}, EWT UPOS with 70% of the tags blanked", f"{accuracy:.2%}")

    shuffled = [train[at] for at in rng.permutation(len(train))]
    for count in 100, 6000:
        base = seqbp.train(shuffled[:count], "hmm")
        before, after = (
            seqbp.evaluate(each, test).accuracy for each in (base, seqbp.baum_welch(shuffled[count:], base))
        )
        yield Figure(f"HMM on {count:,} EWT sentences, then Baum-Welch on the rest", f"{before:.2%}, then {after:.2%}")

    def spoil(tag: str) -> str:
        return str(rng.choice([other for other in tagger.tags if other != tag])) if rng.random() < 0.01 else tag

    noisy = [replace(each, tags=list(map(spoil, each.tags))) for each in train]
    changed = {(s, at) for s, each in enumerate(train) for at, tag in enumerate(each.tags) if tag != noisy[s].tags[at]}
    top = {(each.sentence, each.position) for each in seqbp.audit(noisy)[: size(train) // 100]}
    yield Figure(
        "Audit: random changes to 1% of EWT train that are in its top 1%", f"{len(top & changed) / len(changed):.1%}"
    )

    hmm = seqbp.train(treebank(data, "train", "xpos"), "hmm")
    by_beam = [tag for sentence in hmm.tag_sents(test) for _, tag in sentence]
    differ = np.count_nonzero(np.concatenate(hmm.posterior_sents(test).best()) != by_beam)
    yield Figure("Order-2 HMM, EWT XPOS: tags where the beam is not exact", f"{differ} of {size(test):,}")
