"""Saving and loading, whole and damaged."""

import contextlib
import io
import json
import os
import zipfile

import numpy as np
import pytest

import seqbp
from seqbp._support import archive
from tests.samples import ROOT

FIXTURES = sorted(ROOT.glob("tests/tagging/format_*/*.seqbp"))  # each saved by its own version, and never again


def repacked(tagger, change):
    """The tagger's file after change(header, arrays)."""
    parts = archive.read_archive(io.BytesIO(tagger.to_bytes(compress=False)), "test")
    change(parts.header, parts.arrays)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as packed:
        packed.writestr("header.json", json.dumps(parts.header))
        for name, array in parts.arrays.items():
            with packed.open(f"{name}.npy", "w") as entry:
                np.save(entry, array)
    return file.getvalue()


def test_a_saved_tagger_gives_the_same_answers(tagger, sample, tmp_path):
    constrained = tagger.constrained({"the": {"DET", "X"}}, [("DET", "DET")])
    constrained.save(tmp_path / "model")
    loaded = seqbp.load(tmp_path / "model")
    assert (loaded, loaded.column, loaded.about["tokens"]) == (constrained, "upos", sum(map(len, sample[:160])))
    assert all(map(np.array_equal, loaded.marginals_sents(sample), constrained.marginals_sents(sample)))


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_failed_save_leaves_the_old_model_whole(sample_taggers, tmp_path, monkeypatch, failure):
    def fail(_):
        raise failure

    sample_taggers["hmm1"].save(tmp_path / "model")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises((KeyboardInterrupt, seqbp.SeqbpError)):
        sample_taggers["crf"].save(tmp_path / "model")
    assert seqbp.load(tmp_path / "model") == sample_taggers["hmm1"]
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_files_that_are_not_whole_models(sample_taggers, tmp_path, monkeypatch):
    tagger = sample_taggers["crf"]
    whole = tagger.to_bytes()
    for data, message in [
        (b"", "not a seqbp model"),
        (whole[: len(whole) // 2], "not a seqbp model, or is damaged"),
        (whole[:-2000] + bytes(50) + whole[-1950:], "damaged"),
        (repacked(tagger, lambda header, _: header.update(version=99)), "version 99, .* upgrade seqbp"),
        (repacked(tagger, lambda _, arrays: arrays.update(tables=np.array([print]))), "allow_pickle"),
        (repacked(tagger, lambda _, arrays: arrays["lexicon_entries"].fill(10**6)), "lexicon_entries is out of range"),
    ]:
        (tmp_path / "bad").write_bytes(data)
        with pytest.raises(seqbp.SeqbpError, match=f"bad.*{message}"):
            seqbp.load(tmp_path / "bad")
    with pytest.raises(seqbp.SeqbpError, match="cannot open the model"):
        seqbp.load(tmp_path / "absent")
    with pytest.raises(seqbp.SeqbpError, match="does not exist"):
        tagger.save(tmp_path / "absent" / "model")
    monkeypatch.setattr(archive, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(seqbp.TooLargeError, match="would unpack to"):
        seqbp.from_bytes(whole)


def mutate(rng, header, arrays):
    junk = [
        None,
        0,
        -1,
        2,
        1e300,
        0.5,
        True,
        "",
        "x",
        "bio",
        "hmm",
        "tree",
        [],
        ["a"],
        [[]],
        {},
        {"a": 1},
        ["lower[head]"],
    ]
    name = rng.choice([*header, *arrays, *arrays])
    if name in header:
        old = header[name]
        header[name] = old[1:] if isinstance(old, list) and rng.random() < 0.5 else junk[rng.integers(len(junk))]
        return
    array, how = arrays[name].copy(), rng.integers(6)
    if how < 3 and array.size:
        values = [-1, 0, 1, 17, 18, 127] if array.dtype.kind == "i" else [np.nan, np.inf, -1, 0, 1e-300, 999, 1e14]
        array.ravel()[rng.integers(array.size) if how else slice(None)] = rng.choice(values)
    arrays[name] = array if how < 3 else [array[1:], array.T[::-1], array.astype(np.float16)][how - 3]


@pytest.mark.filterwarnings("ignore:overflow encountered in cast")
def test_a_mutated_model_works_or_is_refused(tagger, sample):
    rng, opened = np.random.default_rng(0), 0
    for _ in range(120):
        with contextlib.suppress(seqbp.SeqbpError):
            model = seqbp.from_bytes(repacked(tagger, lambda *parts: mutate(rng, *parts)))
            assert np.allclose(model.marginals(sample[170]).sum(axis=1), 1)
            opened += len(model.tag(sample[170])) > 0
    assert 5 < opened < 100


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_model_of_each_format_still_gives_its_answers(path):
    sentence = seqbp.Sentence(
        ["The", "Zürich", "trains", "don’t", "re-stop", "2x", "."],
        heads=[3, 3, 5, 5, 0, 5, 5],
        relations=["det", "compound", "nsubj", "aux", "root", "obl:new", "punct"],
        columns={"hint": list("abcabca")},
        features=[{"size": 2.0, "kind": "x"}] * 7,
    )
    expected = json.loads((path.parent / "answers.json").read_text("utf-8"))[path.stem]
    opened = seqbp.load(path)
    for tagger in opened, seqbp.from_bytes(opened.to_bytes()):
        np.testing.assert_allclose(tagger.marginals(sentence).max(axis=1), expected, atol=1e-5)


def test_the_current_format_has_a_fixture_of_each_kind():
    current = [path for path in FIXTURES if path.parent.name == f"format_{archive.VERSION}"]
    assert {seqbp.load(path).kind for path in current} == {"crf", "hmm", "tree", "hmt", "table"}


@pytest.mark.parametrize("path", sorted(ROOT.glob("tests/tagging/format_*/pipeline.model")))
def test_a_pipeline_of_each_format_still_gives_its_answers(path):
    expected, nlp = json.loads((path.parent / "answers.json").read_text("utf-8"))["pipeline"], seqbp.pipeline(path)
    document, boundaries = nlp(expected["text"]), nlp.tokenizer.boundaries(expected["text"])
    assert [each.words for each in document] == expected["words"]
    assert [each.columns for each in document] == expected["columns"]
    confidence = [p for each in document for column in each.confidence.values() for p in column]
    assert confidence == pytest.approx(expected["confidence"], abs=1e-5)
    assert [each.token + each.sentence for each in boundaries] == pytest.approx(expected["boundaries"], abs=1e-5)


@pytest.mark.parametrize("path", sorted(ROOT.glob("tests/tagging/format_*/entities.model")))
def test_a_pipeline_with_an_added_tagger_still_gives_its_answers(path):
    expected = json.loads((path.parent / "answers.json").read_text("utf-8"))["entities"]
    found = seqbp.pipeline(path).annotate([expected["words"]]).entities
    assert [[each.text, each.label, pytest.approx(each.probability, abs=1e-5)] for each in found] == expected["found"]
