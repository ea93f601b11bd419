"""`seqbp annotate` on tables and folders of documents, and a round of `seqbp rank`."""

import io
import json
import os
import re
from pathlib import Path

import pandas as pd
import pytest

import seqbp
from tests.samples import ROOT, SAMPLE, entity_corpus

REVIEWS = ROOT / "corpora/reviews.csv", "--text-column", "review", "--id-column", "id"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def texts(sample):
    Path("texts/inner").mkdir(parents=True)
    for number, name in enumerate(["a.txt", "b.txt", "inner/a.txt", "inner/c.txt"]):
        Path("texts", name).write_text("\n".join(each.text for each in sample[number::20]), "utf-8-sig", newline="\r\n")
    return sorted(map(str, Path("texts").rglob("*.txt")))


def frame(text):
    return pd.read_csv(io.StringIO(text), sep="\t", keep_default_na=False)


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_every_format_has_the_ids_and_offsets_of_the_table(run):
    table = seqbp.pipeline("en").table(seqbp.read_documents(REVIEWS[0], "review", "id"))
    pd.testing.assert_frame_equal(frame(run("annotate", *REVIEWS, "--to", "tsv", "--confidence")), table, atol=1e-4)
    objects = list(map(json.loads, run("annotate", *REVIEWS, "--to", "jsonl").splitlines()))
    places = [(each["doc"], each["sentence"], *offsets) for each in objects for offsets in each["offsets"]]
    assert places == list(zip(table.doc, table.sentence, table.start, table.end))
    conllu = run("annotate", *REVIEWS)
    assert re.findall("# newdoc id = (.*)", conllu) == ["r1", "r2", "r3", "r5", "r6"]
    assert re.findall(r"TokenRange=(\d+):(\d+)", conllu) == [(str(a), str(b)) for a, b in zip(table.start, table.end)]


def test_offsets_slice_what_python_reads_however_a_file_is_read(run, texts, monkeypatch):
    output = run("annotate", "texts", "--to", "tsv", "--no-multiwords")
    table, read = frame(output), {name: Path(name).read_text("utf-8-sig") for name in texts}
    assert [read[row.doc][row.start : row.end] for row in table.itertuples()] == list(table.word)
    monkeypatch.setattr("seqbp.tagging.chunks.CHARACTERS", 100)
    assert run("annotate", "texts", "--to", "tsv", "--no-multiwords", "--workers", 2) == output
    monkeypatch.setattr("seqbp.corpus.streams.sources.CHUNK_LENGTH", 97)
    assert run("annotate", "texts", "--to", "tsv", "--no-multiwords") == output


def test_a_bad_document_is_named_and_loses_no_other(run, texts):
    Path("a.jsonl").write_text('{"id": "x", "text": 5}\n{"id": "=y", "text": "Good."}\n{"id": "=y", "text": "Twin."}\n')
    message = run("annotate", "a.jsonl", "--id-column", "id", "-o", "out.csv", status=1)
    assert "document 'x' is not a string" in message and "the id '=y' too" in message and "2 in all" in message
    assert list(pd.read_csv("out.csv").doc) == ["'=y"] * 2
    Path("texts/b.txt").write_bytes("café".encode("latin-1"))
    assert "b.txt: not utf-8" in run("annotate", "texts", "-o", "out.csv", status=1)
    assert pd.read_csv("out.csv").doc.nunique() == 3
    assert "--text-column" in run("annotate", REVIEWS[0], "-o", "out.csv", status=1)
    assert pd.read_csv("out.csv").doc.nunique() == 3


def test_entities(run):
    seqbp.train(entity_corpus()).save("ner")
    text = "Ann saw the York"
    expected = seqbp.pipeline("ner").entity_table({"--text": text})
    for model in ["-m", "ner"], ["--add", "ner"]:
        pd.testing.assert_frame_equal(frame(run("annotate", "--text", text, *model, "--entities")), expected, atol=1e-4)
    found = json.loads(run("annotate", "--text", text, "--add", "name=ner", "--to", "jsonl"))
    assert [(each["text"], each["column"]) for each in found["entities"]] == [("Ann", "name"), ("York", "name")]
    assert run("annotate", "--text", text, "-m", "ner") == seqbp.pipeline("ner")(text).to_conllu(offsets=True)
    for output in ["out.conllu"], ["out.jsonl"], ["out.csv", "--entities"]:
        for _ in range(2):
            run("annotate", "--text", text, "--add", "ner", "-o", *output)
    assert run("annotate", "out.conllu", "--add", "ner") == Path("out.conllu").read_text()
    assert "finds no entities" in run("annotate", "--text", text, "--entities", status=1)


def test_a_folder_of_outputs_is_the_same_for_any_workers(run, texts, monkeypatch):
    monkeypatch.setattr("seqbp.cli.tagging.folders._TASK_BYTES", 1)
    for name, workers in ("one/", 1), ("two/", 2):
        run("annotate", "texts", "-o", name, "--workers", workers)
    assert contents("one") == contents("two")
    assert Path("one/inner/a.txt.conllu").read_text("utf-8") == run("annotate", Path("texts/inner/a.txt"))


def test_a_rerun_does_only_what_is_not_finished(run, texts):
    arguments = "annotate", "texts", "-o", "texts/out/", "--to", "tsv", "-m", "en-ptb"
    Path("texts/bad.jsonl").write_text('{"text": "Good"}\n{"text": 5}\n')
    assert "bad.jsonl:2" in run(*arguments, status=1) and "Good" in Path("texts/out/bad.jsonl.tsv").read_text()
    assert "4 of the 5 files are finished" in (message := run(*arguments, status=1)) and "bad.jsonl:2" in message
    Path("texts/out/a.txt.tsv").write_text("My corrections")
    Path("texts/out/b.txt.tsv").unlink()
    Path("texts/out/.seqbp-0123.tmp").write_text("half")
    for name in "bad.jsonl", "inner/c.txt":
        Path("texts", name).write_text('{"text": "Mended"}\n')
    os.utime("texts/out/inner/c.txt.tsv", (0, 0))
    run(*arguments)
    found = contents("texts/out")
    assert len(found) == 6 and found["a.txt.tsv"] == b"My corrections" and found["b.txt.tsv"]
    assert sum(b"Mended" in each for each in found.values()) == 2
    assert "other settings (confidence)" in run(*arguments, "--confidence", status=1)
    assert "other settings (model)" in run(*arguments[:-2], status=1)


def test_a_folder_that_is_not_its_own_is_refused(run, texts):
    assert "holds other files" in run("annotate", "texts/a.txt", "-o", "texts/inner", status=1)
    assert "in the folder of outputs" in run("annotate", "texts", "-o", "texts", status=1)
    assert "2 inputs would be written" in run("annotate", "texts/a.txt", "texts/inner/a.txt", "-o", "out/", status=1)
    assert "give -o a folder" in run("annotate", "texts", "--scheduler", "tcp://127.0.0.1:1", status=2)


@pytest.mark.parametrize("name", ["next.conllu", "next.tsv", "next.csv", "next.jsonl"])
def test_a_round_of_rank_label_and_retrain(run, sample, name):
    seqbp.write_corpus(sample[:100], "done.conllu")
    Path("raw.txt").write_text("\n\n".join(each.text for each in sample[:130] * 2), "utf-8")
    run("train", "done.conllu", "-o", "model", "--kind", "hmm")
    arguments = "rank", "raw.txt", "-m", "model", "--labelled", "done.conllu", "--top", 20
    run(*arguments, "-o", name)
    tagger, chosen = seqbp.load("model"), seqbp.read_corpus(name)
    assert chosen == tagger.tag_sents(chosen) and len({tuple(each.words) for each in chosen}) == 20
    assert [each.words for each in chosen] == [each["tokens"] for each in json.loads(run(*arguments, "--json"))]
    rest = json.loads(run(*arguments, "--labelled", name, "--json"))
    new = {"".join(each["tokens"]) for each in rest} | {"".join(each.words) for each in chosen}
    assert len(new) == 20 + len(rest) and new.isdisjoint("".join(each.words) for each in sample[:100])
    assert "120 sentences" in run("train", "done.conllu", name, "-o", "model", "--kind", "hmm")
    assert "may hold corrections" in run(*arguments, "-o", name, status=1)


def test_rank_reads_documents_and_writes_for_an_annotation_tool(run):
    seqbp.train(entity_corpus()).save("ner")
    run("rank", *REVIEWS, "-m", "ner", "--top", 0, "-o", "next.jsonl", "--to", "spans")
    chosen = seqbp.read_corpus("next.jsonl")
    assert chosen == seqbp.load("ner").tag_sents(chosen) and chosen.format == "spans"
    assert json.loads(run("rank", *REVIEWS, "-m", "ner", "--labelled", "next.jsonl", "--json")) == []
    assert json.loads(run("rank", *REVIEWS, "--json"))[0]["place"].startswith("r")
    assert "\tnsubj\t" in run("rank", SAMPLE, "--to", "conllu")
