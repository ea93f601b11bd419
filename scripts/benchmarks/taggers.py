"""Training, tagging and every posterior query on English-EWT: trained on train, run on test."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any

import numpy as np

import seqbp
from benchmarks.timing import Figure, Row, compare, fastest, timed
from benchmarks.treebanks import size, treebank, words_of

MODELS = (
    ("CRF", {}, "CRFsuite", "Crfsuite"),
    ("HMM, order 2", {"kind": "hmm"}, "TnT", "Tnt"),
    ("HMM, order 1", {"kind": "hmm", "order": 1}, "rustling", "RustlingHmm"),
)


def rows(data: Path, baselines: ModuleType) -> Iterator[Row | Figure]:
    for column in "upos", "xpos":
        train, test = [list(each) for each in treebank(data, "train", column)], treebank(data, "test", column)
        for model, options, peer_name, peer_class in MODELS:
            label, make_peer = f"{model}, {column.upper()}", partial(getattr(baselines, peer_class), train)
            tagger = seqbp.train(train, **options)
            seconds, peer = timed(make_peer)
            seconds = seconds if model == "CRF" else fastest(make_peer)
            yield Row(
                f"{label}: train", fastest(partial(seqbp.train, train, **options)), peer_name, seconds, size(train)
            )
            yield from _tagging(label, tagger, words_of(test), peer_name, peer)
            right = np.mean([a == b for pair in zip(peer.tag_sents(words_of(test)), test) for a, b in zip(*pair)])
            yield Figure(
                f"{label}: accuracy", f"{seqbp.evaluate(tagger, test).accuracy:.2%}", f"{peer_name} {right:.2%}"
            )
    yield from _queries(data)


def _tagging(label: str, tagger: seqbp.Tagger, text: list[list[str]], name: str, peer: Any) -> Iterator[Row]:
    def row(what: str, ours: Any, theirs: Any = None) -> Row:
        return compare(f"{label}: {what}", ours, size(text), **({name: theirs} if theirs else {}))

    yield row("`tag_sents`", partial(tagger.tag_sents, text), partial(peer.tag_sents, text))
    yield row(
        "`tag`, a sentence a call", lambda: list(map(tagger.tag, text)), lambda: [peer.tag_sents([s]) for s in text]
    )
    marginals = partial(peer.marginals_sents, text) if hasattr(peer, "marginals_sents") else None
    yield row("`marginals_sents`", partial(tagger.marginals_sents, text), marginals)


def _queries(data: Path) -> Iterator[Row]:
    """Everything else, with the default CRF for UPOS."""
    train, test = treebank(data, "train"), treebank(data, "test")
    tagger, tree, text = seqbp.train(train), seqbp.train(train, "tree"), words_of(test)
    pins = [{0: sentence.tags[0]} for sentence in test]
    ruled = tagger.constrained({"the": "DET", "can": {"AUX", "NOUN"}}, [("DET", "VERB")])
    with TemporaryDirectory() as folder:
        path = Path(folder, "model")
        on_text = {
            "CRF, UPOS: `tag_sents` with a pin in each sentence": lambda: tagger.tag_sents(text, allowed=pins),
            "the same with a lexicon and a forbidden step": lambda: ruled.tag_sents(text, allowed=pins),
            "`posterior_sents`: `best`": lambda: tagger.posterior_sents(text).best(),
            "`posterior_sents`: `top_k(10)`": lambda: tagger.posterior_sents(text).top_k(10),
            "`posterior_sents`: `sample(10)`": lambda: tagger.posterior_sents(text).sample(10),
            "`posterior_sents`: `entropy`": lambda: tagger.posterior_sents(text).entropy(),
            "`posterior_sents`: `log_prob`": lambda: tagger.posterior_sents(text).log_prob(pins),
            "`posterior(words).best()`, a sentence a call": lambda: [tagger.posterior(s).best() for s in text],
            "`posterior(words).top_k(10)`, a sentence a call": lambda: [tagger.posterior(s).top_k(10) for s in text],
            "`factor_graph`, a sentence a call": lambda: list(map(tagger.factor_graph, text)),
            "`evaluate`": lambda: seqbp.evaluate(tagger, test),
            "`audit` of the test split": lambda: seqbp.audit(test),
            "tree CRF: `tag_sents`": lambda: tree.tag_sents(test),
        }
        for label, work in on_text.items():
            yield compare(label, work, size(text))
        yield compare("`tag_sents` on the test split ten times", partial(tagger.tag_sents, text * 10), 10 * size(text))
        yield compare("`save`", partial(tagger.save, path))
        yield compare("`load`, and a first sentence", lambda: seqbp.load(path).tag(text[0]))
