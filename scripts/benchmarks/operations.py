"""What the grid times: each public operation on one amount of text, with the peers that do the same."""

import io
from collections.abc import Callable, Iterator, Mapping
from contextlib import redirect_stderr, redirect_stdout
from functools import cache, partial
from operator import methodcaller
from pathlib import Path
from typing import Any, NamedTuple

import conllu
import numpy as np
import sklearn_crfsuite
import spacy
import torch
import torchcrf

import seqbp
from benchmarks.adapters import CRFSUITE_SETTINGS, as_dicts, decode, learn
from benchmarks.brown import KINDS, MOST_PEER_TAGS, TagSet
from benchmarks.chains import Problem, hmmlearn_baum_welch
from seqbp.cli import main
from seqbp.integrations import sklearn as estimator
from seqbp.integrations import torch as layer

Work = Callable[[], Any]
TORCH_BATCH = 8  # sentences; the peer keeps K x K numbers for each of their tokens


class Operation(NamedTuple):
    label: str
    ours: Work
    peers: Mapping[str, Work] = {}


class Case:
    def __init__(self, tags: TagSet, amount: str, folder: Path) -> None:
        self.tags, self.crf, self.folder = tags, tags.taggers["CRF"], folder
        self.gold, self.train = tags.text(amount), tags.train(amount)
        self.text = [[word for word, _ in each] for each in self.gold]
        self.is_corpus = len(self.gold) > 1  # one sentence cannot hold all the tags, so nothing is trained on it
        self.text_file, self.train_file, self.model = folder / "text.conllu", folder / "train.conllu", folder / "model"
        seqbp.write_corpus(self.gold, self.text_file)
        seqbp.write_corpus(self.train, self.train_file)
        self.crf.save(self.model)

    def operations(self) -> Iterator[Operation]:
        for group in self._files, self._training, self._tagging, self._queries, self._graphs, self._arrays:
            yield from group()
        for group in self._commands, self._pipelines, self._estimator, self._torch:
            yield from group()

    def _files(self) -> Iterator[Operation]:
        parse = {"conllu": lambda: conllu.parse(self.text_file.read_text("utf-8"))}
        yield Operation("`read_corpus`", partial(seqbp.read_corpus, self.text_file), parse)
        yield Operation("`write_corpus`", partial(seqbp.write_corpus, self.gold, self.folder / "written.conllu"))

    def _training(self) -> Iterator[Operation]:
        if not self.is_corpus:
            return
        trained: dict[str, seqbp.Tagger] = {}
        for kind, (name, peer) in self.tags.trainers(self.train).items():
            peers = {name: peer} if kind != "CRF" or self.tags.count <= MOST_PEER_TAGS else {}
            yield Operation(f"`train`, {kind}", partial(self._train, kind, trained), peers)
        start, peer = hmmlearn_baum_welch(self.text, self.tags.count)
        once = partial(seqbp.baum_welch, self.text, start, iterations=1)
        yield Operation("`baum_welch`, one iteration", once, {"hmmlearn": partial(peer, 1)})
        yield Operation("`audit`", partial(seqbp.audit, self.train))
        tagger, path = trained.get("CRF") or seqbp.train(self.train, epochs=1), self.folder / "saved"
        yield Operation("`save`", partial(tagger.save, path))
        yield Operation("`load`, and a first sentence", lambda: seqbp.load(path).tag(self.text[0]))

    def _train(self, kind: str, trained: dict[str, seqbp.Tagger]) -> None:
        trained[kind] = seqbp.train(self.train, **KINDS[kind])

    def _tagging(self) -> Iterator[Operation]:
        for query in "tag_sents", "marginals_sents":
            for kind, tagger in self.tags.taggers.items():
                name, peer = self.tags.peers[kind]
                peers = {name: partial(getattr(peer, query), self.text)} if hasattr(peer, query) else {}
                yield Operation(f"`{query}`, {kind}", partial(getattr(tagger, query), self.text), peers)
        yield Operation("`evaluate`", partial(seqbp.evaluate, self.crf, self.gold))

    def _queries(self) -> Iterator[Operation]:
        pins = [{0: each[0][1]} for each in self.gold]
        yield Operation("`tag_sents` with pins", partial(self.crf.tag_sents, self.text, allowed=pins))
        queries = {
            "best": methodcaller("best"),
            "top_k(10)": methodcaller("top_k", 10),
            "sample(10)": methodcaller("sample", 10),
            "entropy": methodcaller("entropy"),
            "log_prob": methodcaller("log_prob", pins),
            "likely_tags": methodcaller("likely_tags"),
        }
        for name, ask in queries.items():
            yield Operation(f"posterior `{name}`", lambda ask=ask: ask(self.crf.posterior_sents(self.text)))
        yield self._each_sentence("posterior `edge_marginals`", lambda s: self.crf.posterior(s).edge_marginals())
        yield self._each_sentence("`explain`", lambda words: self.crf.explain(words, 0))

    def _graphs(self) -> Iterator[Operation]:
        graph = self.crf.factor_graph
        yield self._each_sentence("`factor_graph`", graph)
        yield self._each_sentence("`factor_graph` and `exact`", lambda words: graph(words).exact().marginals())
        yield self._each_sentence("`factor_graph` and `loopy`", lambda words: graph(words).loopy().marginals())

    def _each_sentence(self, label: str, work: Callable[[list[str]], Any]) -> Operation:
        """These answers can be large, so each is dropped before the next."""
        return Operation(label, lambda: sum(work(words) is None for words in self.text))

    def _arrays(self) -> Iterator[Operation]:
        problem = Problem(self.tags.count, np.array(list(map(len, self.text))))
        for query in "marginals", "best":
            ask = methodcaller(query)
            yield Operation(f"`chain` {query}", partial(problem.chain, ask), problem.peers(query, self.tags.baselines))
            yield Operation(f"`tree` {query}", partial(problem.tree, ask))

    def _commands(self) -> Iterator[Operation]:
        """Each has its own output, as a file is replaced only by one of its kind."""
        model = "-m", self.model
        tag = partial(_command, "tag", self.text_file, *model, "-o")
        yield Operation("`seqbp tag`", partial(tag, self.folder / "tagged"))
        marginals = "--marginals", "--min-probability", "0.01", "--to", "jsonl"
        yield Operation("`seqbp tag --marginals`", partial(tag, self.folder / "marginals", *marginals))
        yield Operation("`seqbp evaluate`", partial(_command, "evaluate", self.text_file, *model))
        if self.is_corpus:
            yield Operation("`seqbp train`", partial(_command, "train", self.train_file, "-o", self.folder / "trained"))
            yield Operation("`seqbp audit --kind hmm`", partial(_command, "audit", self.train_file, "--kind", "hmm"))

    def _pipelines(self) -> Iterator[Operation]:
        crfsuite = {"CRFsuite": partial(self.tags.peers["CRF"][1].tag_sents, self.text)}
        yield Operation("nltk `tag_sents`", partial(self.crf.to_nltk().tag_sents, self.text), crfsuite)
        vocabulary, ours, theirs = _spacy_taggers(self.tags)
        docs = [spacy.tokens.Doc(vocabulary, words) for words in self.text]
        yield Operation("spaCy `pipe`", lambda: list(ours.pipe(docs)), {"spaCy": lambda: list(theirs.pipe(docs))})

    def _estimator(self) -> Iterator[Operation]:
        X, name = as_dicts(self.gold, self.tags.baselines)[0], "sklearn-crfsuite"
        if self.is_corpus:
            data, peer = as_dicts(self.train, self.tags.baselines), sklearn_crfsuite.CRF(**CRFSUITE_SETTINGS)
            peers = {name: partial(peer.fit, *data)} if self.tags.count <= MOST_PEER_TAGS else {}
            yield Operation("scikit-learn `fit`", partial(estimator.CRF().fit, *data), peers)
        for query in "predict", "predict_marginals":
            ours, theirs = (partial(getattr(fitted, query), X) for fitted in _estimators(self.tags))
            yield Operation(f"scikit-learn `{query}`", ours, {name: theirs})

    def _torch(self) -> Iterator[Operation]:
        count, batches = self.tags.count, []
        for first in range(0, len(self.text), TORCH_BATCH):
            lengths = torch.tensor(list(map(len, self.text[first : first + TORCH_BATCH])))
            mask = torch.arange(lengths.max())[:, None] < lengths
            emissions = torch.randn(*mask.shape, count, requires_grad=True)
            batches.append((emissions, torch.randint(count, mask.shape), mask))

        def run(step: Callable[..., None], crf: Any) -> None:
            for batch in batches:
                step(crf, *batch)

        for label, step in ("forward and backward", learn), ("`decode`", decode):
            ours, theirs = (partial(run, step, crf) for crf in (layer.CRF(count), torchcrf.CRF(count)))
            yield Operation(f"PyTorch {label}", ours, {"pytorch-crf": theirs})


def _command(*arguments: Any) -> None:
    with redirect_stdout(io.TextIOWrapper(io.BytesIO())), redirect_stderr(io.StringIO()) as errors:
        if main(list(map(str, arguments))):
            raise RuntimeError(errors.getvalue())


@cache
def _spacy_taggers(tags: TagSet) -> tuple[Any, Any, Any]:
    """spaCy's own tagger is left untrained: its default network takes as long whatever its weights are."""
    nlp = spacy.blank("en")
    ours, theirs = nlp.add_pipe("seqbp"), nlp.add_pipe("tagger", config={"overwrite": True})
    ours.tagger = tags.taggers["CRF"]
    for tag in ours.tagger.tags:
        theirs.add_label(tag)
    nlp.initialize()
    return nlp.vocab, ours, theirs


@cache
def _estimators(tags: TagSet) -> tuple[Any, Any]:
    ours = estimator.CRF(epochs=2).fit(*as_dicts(tags.train("usual"), tags.baselines))
    return ours, sklearn_crfsuite.CRF(**CRFSUITE_SETTINGS).fit(*as_dicts(tags.crfsuite_corpus, tags.baselines))
