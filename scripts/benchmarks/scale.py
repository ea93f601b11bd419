"""Large corpora and large tag sets, each in a process of its own so that its peak memory is its own."""

import gzip
import json
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType

from benchmarks.timing import Figure, Row, run_python

PROGRAM = """
import json, sys, time, seqbp
(train, test), options = ({corpora}), {options}
seqbp.train(train[:200], **options).tag_sents(test[:9])
began = time.perf_counter()
tagger = seqbp.train(train, **options)
tagger.tag_sents(test[:9])
trained = time.perf_counter()
tagged = tagger.tag_sents(test)
seconds = trained - began, time.perf_counter() - trained
right = [a == b for pair in zip(tagged, test) for a, b in zip(*pair)]
json.dump([*seconds, sum(map(len, train)), len(right), len(tagger.tags), sum(right)], open(sys.argv[1], "w"))
"""
# Every tenth sentence of Brown is held out.
BROWN = "[s for at, s in enumerate(seqbp.read_corpus('nltk:brown')) if at % 10], seqbp.read_corpus('nltk:brown')[::10]"
# The same, with a bundle of each tag, its word's last letter and its length: a stand-in for a rich morphology.
WITH_FEATURES = (
    "[[seqbp.Sentence(s.words, [f'End={ord(w[-1]) % 37}|Length={min(len(w), 20)}|Tag={sum(map(ord, t)) % 499}'"
    f" for w, t in s]) for s in part] for part in ({BROWN})]"
)


def rows(data: Path, baselines: ModuleType) -> Iterator[Row | Figure]:
    train, test = (repr(str(data / f"ud/en_ewt-ud-{split}.conllu")) for split in ("train", "test"))
    for copies in 1, 10:
        corpora = f"seqbp.read_corpus([{train}] * {copies}), seqbp.read_corpus({test})"
        yield next(_run(f"CRF, 4 epochs, EWT train x {copies}", corpora, {"epochs": 4}))
    for kind in "hmm", "crf":
        yield from _run(f"{kind.upper()}, Brown", BROWN, {"kind": kind})
    yield from _run("CRF, Brown with made-up features", WITH_FEATURES, {})
    with TemporaryDirectory() as folder:
        text = " ".join(gzip.decompress((data / "raw-english/novels.txt.gz").read_bytes()).decode().split()).encode()
        for megabytes in 20, 200:
            (path := Path(folder, "line.txt")).write_bytes(b" ".join([text] * (megabytes * 10**6 // len(text) + 1)))
            seconds, peak = run_python("-m", "seqbp", "annotate", path, "-m", "en-ptb")
            yield Row(f"`seqbp annotate -m en-ptb`, {megabytes} MB with no line break", seconds, peak_bytes=peak)


def _run(label: str, corpora: str, options: dict[str, object]) -> Iterator[Row | Figure]:
    with TemporaryDirectory() as folder:
        results = Path(folder, "results")
        _, peak = run_python("-c", PROGRAM.format(corpora=corpora, options=options), results)
        training, tagging, train_tokens, test_tokens, tags, right = json.loads(results.read_text())
    yield Row(f"{label}, {tags} tags: train", training, tokens=train_tokens, peak_bytes=peak)
    yield Row(f"{label}: `tag_sents`", tagging, tokens=test_tokens)
    yield Figure(f"{label}: accuracy on every tenth sentence", f"{right / test_tokens:.2%}")
