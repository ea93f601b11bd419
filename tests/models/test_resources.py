"""Gazetteers and word vectors."""

import gzip
import random

import numpy as np
import pandas as pd
import pytest

import seqbp
from seqbp import SeqbpError
from seqbp.features.batch import Batch
from seqbp.features.gazetteers import Gazetteers
from seqbp.features.vectors import Vectors
from tests.samples import tags_of

RNG = np.random.default_rng(0)
NAMES = ["".join(RNG.choice(list("bdfgklmnaeiou"), 7)).title() for _ in range(400)]
CITIES = set(NAMES[::2])
VECTORS = RNG.normal(size=(400, 20)) + 2 * np.array([[name in CITIES] for name in NAMES])
RESOURCES = {"gazetteers": {"city": sorted(CITIES)}, "vectors": ([name.lower() for name in NAMES], VECTORS)}


def tagged(names, tags=("B-LOC", "B-PER")):
    """Nothing in a name's spelling or context tells its label."""
    return [[("We", "O"), ("saw", "O"), (name, tags[name not in CITIES])] for name in names]


def accuracy(tagger, corpus):
    return np.mean(
        [found == own for found, own in zip(tagger.tag_sents([[w for w, _ in own] for own in corpus]), corpus)]
    )


@pytest.fixture(scope="module", params=RESOURCES)
def option(request):
    return {request.param: RESOURCES[request.param]}


@pytest.fixture(scope="module")
def informed(option):
    return seqbp.train(tagged(NAMES[:300]), **option)


def test_they_tell_what_the_corpus_cannot(informed):
    assert accuracy(informed, tagged(NAMES[300:])) > 0.95
    assert accuracy(seqbp.train(tagged(NAMES[:300])), tagged(NAMES[300:])) < 0.7


def test_they_are_saved_and_need_no_batch_mates(informed):
    text, loaded = (
        [["We", "saw", name] for name in NAMES[300:]] + [[], NAMES[:3]],
        seqbp.from_bytes(informed.to_bytes()),
    )
    assert all(map(np.array_equal, loaded.marginals_sents(text), map(informed.marginals, text)))


def test_their_reasons_sum_to_the_odds(informed, option):
    words = ["We", "saw", NAMES[300]]
    found, posterior = informed.explain(words, 2, "B-LOC", "B-PER"), informed.posterior(words)
    assert (
        found.reasons[0].name == f"this word {'has its vector' if 'vectors' in option else 'is in the gazetteer city'}"
    )
    odds = posterior.log_prob(["O", "O", "B-LOC"]) - posterior.log_prob(["O", "O", "B-PER"])
    assert found.log_odds == pytest.approx(odds, abs=1e-4)


def test_other_kinds_of_training_keep_them(informed, option):
    further = seqbp.train(tagged(NAMES[:10]) + [[("Acme", "B-ABC")]] * 5, base=informed)
    student = seqbp.train(tagged(NAMES[:50]), teacher=informed, raw=[["We", "saw", n] for n in NAMES[:300]], **option)
    assert accuracy(further, tagged(NAMES[300:])) > 0.95 < accuracy(student, tagged(NAMES[300:]))
    bundles = [[("x", f"Case=C{number}")] for number in range(12)]
    pruned = seqbp.train(bundles + tagged(NAMES[:300], ("Kind=City", "Kind=Person")), **option)
    pruned = seqbp.from_bytes(seqbp.train(bundles, base=pruned).to_bytes())
    assert accuracy(pruned, tagged(NAMES[300:], ("Kind=City", "Kind=Person"))) > 0.9
    for others, cause in ({"kind": "hmm"}, "applies to the kind"), ({"base": informed}, "is set by the tagger"):
        with pytest.raises(SeqbpError, match=cause):
            seqbp.train(tagged(NAMES), **others, **option)


def test_the_commands_take_files(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    seqbp.write_corpus(tagged(NAMES[:300]), "train.tsv")
    (tmp_path / "city.txt").write_bytes(("\ufeff" + " \r\n\r\n".join(CITIES)).encode())
    (tmp_path / "v.vec").write_text("".join(f"{name} {' '.join(map(str, row))}\n" for name, row in zip(NAMES, VECTORS)))
    run("train", "train.tsv", "--gazetteer", "city.txt", "--vectors", "v.vec", "-o", "model")
    (tmp_path / "city.txt").unlink()
    assert f"{NAMES[300]}\tB-LOC" in run("tag", "-m", "model", "--from", "tokens", "--text", f"We saw {NAMES[300]}")
    assert tags_of(seqbp.load("model").tag(["We", "saw", NAMES[301]]))[2] == "B-PER"


def test_matches_are_those_of_a_search_of_every_span():
    rng, words = random.Random(0), ["New", "new", "York", "-", "7", "8", "北", "京"]
    lists = {name: [rng.choices(words, k=rng.randint(1, 4)) for _ in range(25)] for name in "ab"}
    sentences = [rng.choices(words, k=rng.randint(0, 9)) for _ in range(150)]
    rows, numbers = Gazetteers.of(lists).rows(batch := Batch(sentences))
    for sentence, found in zip(sentences, batch.split(np.pad(rows, ((0, 1), (0, 0)))[numbers])):
        expected = np.zeros((len(sentence), 2, 2, 4))
        for a, b, which, casing in np.ndindex(len(sentence), len(sentence), 2, 2):
            fold = str.lower if casing else str
            if a <= b and fold("".join(sentence[a : b + 1])) in {fold("".join(each)) for each in lists["ab"[which]]}:
                expected[range(a, b + 1), which, casing, [0] if a == b else [1, *[2] * (b - a - 1), 3]] = 1
        assert np.array_equal(found, expected.reshape(-1, 16))


def test_a_phrase_matches_however_it_is_cut():
    cuts = [["St.", "John", "’s"], ["St", ".", "John's"], ["St. John's"], ["ST.", "JOHN'S"]]
    assert (Gazetteers.of({"city": ["St. John's"]}).rows(Batch(cuts))[1] >= 0).all()


@pytest.mark.parametrize(
    "content",
    [
        "a 1 0 0\n. . . 0 2 0\n7 0 0 -3e0\n",
        "\ufeff3 3\r\na 1.0 0 0 \r\n\r\n. . . 0 2 0 \r\n7 0 0 -3 ",
        "a\t1\t0\t0\n. . .\t0\t2\t0\n7\t0\t0\t-3\n",
    ],
)
def test_every_form_of_vectors_is_read_alike(content, tmp_path):
    words, array = ["a", ". . .", "7"], np.diag([1, 2, -3])
    (tmp_path / "v.gz").write_bytes(gzip.compress(content.encode()))
    centred = array - array.mean(axis=0)
    for given in tmp_path / "v.gz", (words, array), dict(zip(words, array)), pd.DataFrame(array, words):
        rows, numbers = Vectors.of(given).rows(Batch([["A", "b", *words[1:]]]))
        assert numbers[1] == -1
        assert np.allclose(rows[numbers[[0, 2, 3]]], centred / np.linalg.norm(centred, axis=1)[:, None], atol=0.01)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a 1 2\nb 1\n", "line 2: expected a word and then 2 numbers"),
        ("a 1 2\nb 1 2 3\n", "line 2: expected"),
        ("a 1 2\nb 1 nan\n", "line 2: expected"),
        ("a 0,5 0,2\n", "line 1: expected"),
        ("3 2\na 1 2\n", "promises 3 words"),
        ("9999999 300\n", "past the limit"),
        ("", "no vectors"),
    ],
)
def test_a_bad_file_of_vectors_names_its_cause(content, cause, tmp_path):
    (tmp_path / "v.txt").write_text(content)
    with pytest.raises(SeqbpError, match=cause):
        Vectors.of(tmp_path / "v.txt")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"vectors": VECTORS}, r"\(words, array\)"),
        ({"vectors": (NAMES[:3], VECTORS)}, "3 words for an array of shape"),
        ({"vectors": {"a": [np.inf]}}, "'a' has a value that is not a finite"),
        ({"gazetteers": ["York"]}, "gazetteers are like"),
        ({"gazetteers": {"city": []}}, "has no phrases"),
        ({"gazetteers": {"city": [3]}}, "not a phrase"),
        ({"gazetteers": {"city": "York"}}, "cannot read York"),
    ],
)
def test_bad_arguments_are_refused(options, cause):
    with pytest.raises(SeqbpError, match=cause):
        seqbp.train(tagged(NAMES[:5]), **options)
