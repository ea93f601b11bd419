"""Whole pipelines beside UDPipe 1, by the official scorer: on gold tokens and on raw text."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType

import numpy as np

import seqbp
from benchmarks import udpipe
from benchmarks.timing import Figure, Row, timed
from benchmarks.treebanks import size, treebank

TREEBANKS = ("en_ewt", "af_afribooms", "fr_sequoia", "hu_szeged", "tr_imst", "vi_vtb")  # the last has no features
BESIDE_UDPIPE = ("fr_sequoia", "hu_szeged", "tr_imst")
GOLD, RAW = ("UPOS", "XPOS", "UFeats", "Lemmas"), ("Words", "Sentences", "UPOS")
SLICES = 3  # of each of dev and test


def rows(data: Path, baselines: ModuleType) -> Iterator[Row | Figure]:
    seqbp.train_pipeline(treebank(data, "dev", name="tr_imst")[:200])("Bir.")  # loads the kernels
    on_gold, on_raw = {}, {}
    for name in TREEBANKS:
        train, gold = data / f"ud/{name}-ud-train.conllu", _read(data, name, "test")
        began, text = time.process_time(), baselines.raw_text(gold)
        nlp, seconds = seqbp.train_pipeline(train), time.process_time() - began
        peer, peer_seconds = udpipe.trained(train, baselines) if name in BESIDE_UDPIPE else (None, None)
        yield Row(f"{name}: train", seconds, peer and "UDPipe 1", peer_seconds, nlp.about["tokens"])
        yield _speed(name, nlp, peer, data, baselines)
        test = treebank(data, "test", name=name)
        on_gold[name] = baselines.ud_scores(gold, nlp.annotate(test).to_conllu())
        on_raw[name] = baselines.ud_scores(gold, nlp(text).to_conllu())
        shown = [each if each != "XPOS" or "xpos" in nlp.columns else "" for each in GOLD]
        theirs = peer and [
            baselines.ud_scores(gold, each) for each in (udpipe.on_gold_tokens(peer, gold), peer.to_conllu(text))
        ]
        yield Figure(f"{name}, gold tokens", _listed(on_gold[name], shown), _listed(theirs[0], shown) if peer else "")
        yield Figure(f"{name}, raw text", _listed(on_raw[name], RAW), _listed(theirs[1], RAW) if peer else "")
        errors = " / ".join(f"{each.ece:.3f}" for each in seqbp.evaluate(nlp, test).columns.values())
        yield Figure(f"{name}: calibration error of {', '.join(nlp.columns)}", errors)
        yield Figure(f"{name}: model file", f"{_file_size(nlp) / 1e6:.1f} MB")
    means = {key: np.mean([on_gold[name][key] for name in TREEBANKS[:-1]]) for key in GOLD}
    yield Figure("Mean without vi_vtb, gold tokens", _listed(means, ["UPOS", "", "UFeats", "Lemmas"]))
    yield Figure("Mean, raw text", _listed({key: np.mean([each[key] for each in on_raw.values()]) for key in RAW}, RAW))
    for name, split in ("th_tud", "train"), ("zh_gsdsimp", "dev"):
        nlp, gold = seqbp.train_pipeline(data / f"ud/{name}-ud-{split}.conllu"), _read(data, name, "test")
        scores = baselines.ud_scores(gold, nlp(baselines.raw_text(gold)).to_conllu())
        yield Figure(f"{name}, trained on {split}, raw text", _listed(scores, RAW))
    for name in "en_ewt", "en_pud":
        gold = _read(data, name, "test")
        scores = baselines.ud_scores(gold, seqbp.pipeline("en")(baselines.raw_text(gold)).to_conllu())
        yield Figure(f'`pipeline("en")` on {name}, raw text', _listed(scores, RAW))
    for name in "fr_sequoia", "vi_vtb":
        corpus = treebank(data, "train", name=name)
        bare, whole = (
            min(timed(lambda c=corpus, o=own: seqbp.train(c, tokenizer=o))[0] for _ in range(3))
            for own in (False, True)
        )
        yield Figure(f"{name}: the time that a tokeniser adds to training a plain CRF", f"{whole / bare - 1:.0%}")


def _speed(name: str, nlp: seqbp.Pipeline, peer: object, data: Path, baselines: ModuleType) -> Row:
    """The median over different slices of text. Each is seen once, by one and then the other."""
    ours, theirs = (lambda text: nlp(text).to_conllu()), getattr(peer, "to_conllu", len)
    rates: dict[Callable[[str], object], list[float]] = {ours: [], theirs: []}
    for work in rates:
        work(treebank(data, "train", name=name)[0].text)
    for split in "dev", "test":
        blocks, corpus = _read(data, name, split).strip().split("\n\n"), treebank(data, split, name=name)
        for part in np.array_split(np.arange(len(blocks)), SLICES):
            own = slice(part[0], part[-1] + 1)
            text = baselines.raw_text("\n\n".join(blocks[own]))
            for work, found in rates.items():
                found.append(timed(lambda work=work, text=text: work(text))[0] / size(corpus[own]))
    seconds, peer_seconds = (10_000 * float(np.median(each)) for each in rates.values())
    label = f"{name}: 10,000 words of raw text to CoNLL-U"
    return Row(label, seconds, "UDPipe 1", peer_seconds, 10_000) if peer else Row(label, seconds, tokens=10_000)


def _read(data: Path, name: str, split: str) -> str:
    return (data / f"ud/{name}-ud-{split}.conllu").read_text("utf-8")


def _listed(scores: dict[str, float], names: list[str] | tuple[str, ...]) -> str:
    return " / ".join(f"{scores[name]:.2f}" if name else "-" for name in names)


def _file_size(nlp: seqbp.Pipeline) -> int:
    with TemporaryDirectory() as folder:
        nlp.save(path := Path(folder, "model"))
        return path.stat().st_size
