"""The example scripts and the README's picture, run as a user runs them but on small inputs."""

import re
import runpy
import sys
from xml.etree import ElementTree

import pytest

import seqbp
from tests.samples import ROOT, pairs


@pytest.fixture
def run(monkeypatch, capsys):
    def call(script, *arguments):
        monkeypatch.setattr(sys, "argv", [script, *map(str, arguments)])
        runpy.run_path(str(ROOT / "scripts" / script), run_name="__main__")
        return capsys.readouterr().out

    return call


@pytest.fixture
def splits(sample, tmp_path):
    """The files of what `sample_taggers` were trained on, and of the rest."""
    paths = tmp_path / "train.conllu", tmp_path / "test.conllu"
    for path, corpus in zip(paths, (sample[:160], sample[160:])):
        seqbp.write_corpus(corpus, path)
    return paths


def test_tagging_a_parsed_corpus(run, splits, sample, sample_taggers):
    said = run("examples/parsed_corpus.py", *splits)
    chain, tree = (seqbp.evaluate(sample_taggers[kind], sample[160:]).accuracy for kind in ("crf", "tree"))
    assert re.search(f"chain +{chain:.2%}", said) and re.search(f"heads and relations +{tree:.2%}", said)
    assert said.count(" becomes ") == 3


def test_a_skip_chain_settles_a_name_by_its_other_mention(run, tmp_path):
    frames = {"PER": "mr/O {}/B-PER spoke/O", "LOC": "in/O {}/B-LOC today/O"}

    def mentions(names):
        """Each name in a context that gives its type, and then in one that does not."""
        typed = zip(names, ["PER", "LOC"] * len(names))
        return [
            pairs(frame.format(name)) for name, label in typed for frame in (frames[label], f"see/O {{}}/B-{label}")
        ]

    names = [f"N{number:03}" for number in range(200)]
    corpora = {"train": mentions(names[:20] * 2) + mentions(names[1:21] * 2), "dev": mentions(names[100:120])}
    corpora["test"] = mentions(names[150:170])
    for name, corpus in corpora.items():
        seqbp.write_corpus(corpus, tmp_path / f"{name}.tsv")
    said = run("examples/skip_chain.py", *(tmp_path / f"{name}.tsv" for name in corpora))
    chain, skip_chain = map(float, re.findall(r"test span F1.*: ([\d.]+)%", said))
    assert chain < 90 and skip_chain == 100


def test_chain_and_tree_together(run, splits, sample, sample_taggers):
    limit, too_wide, right, words = 200_000, 0, 0, 0
    taggers = sample_taggers["crf"], sample_taggers["tree"]
    for sentence in sample[160:]:
        graph = taggers[0].factor_graph(sentence)
        for factor in taggers[1].factor_graph(sentence).factors:
            graph.add_factor(*factor)
        try:
            marginals = graph.exact(max_bytes=limit).marginals()
        except seqbp.TooLargeError:
            too_wide += 1
            continue
        right += sum(taggers[0].tags[marginals[at].argmax()] == tag for at, tag in enumerate(sentence.tags))
        words += len(sentence)
    said = run("examples/chain_and_tree.py", *splits, "--max-bytes", limit)
    assert 0 < too_wide < 40 and f"40 sentences: {too_wide} too wide" in said
    assert re.search(f"both, exact +- +{right / words:.2%}", said)


def test_the_picture_shows_the_bundled_models_posterior(run, tmp_path):
    paths = tmp_path / "first.svg", tmp_path / "second.svg"
    for path in paths:
        run("draw_posterior.py", path)
    assert paths[0].read_bytes() == paths[1].read_bytes() and paths[0].stat().st_size < 30_000
    texts = ElementTree.parse(paths[0]).findall("{*}text")
    x_of, y_of = ({each.text: each.get(axis) for each in texts} for axis in "xy")
    shown = {(each.get("x"), each.get("y")): each.text for each in texts}
    words = ["Time", "flies", "like", "an", "arrow", "."]
    for word, likely in zip(words, seqbp.load("en").posterior(words).likely_tags()):
        assert all(shown[x_of[tag], y_of[word]] == f"{probability:.2f}" for tag, probability in likely.items())
