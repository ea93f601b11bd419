"""`seqbp annotate` on raw text, and the options that choose a tokeniser."""

import csv
import json
import re
import tracemalloc
from pathlib import Path

import pandas as pd
import pytest

import seqbp
from seqbp.models.segmentation.treebank import written_text
from tests.samples import SAMPLE, pairs
from tests.ud_scorer import validation_errors

TEXT = 'She said "I can\'t go."\r\nIt costs =SUM(A1), 5 €.\r\n\r\n- Tea\r\n- Cake\r\n'


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.txt").write_bytes(TEXT.encode())


def test_text_and_files_give_what_python_gives(run):
    expected = seqbp.pipeline("en")(TEXT).to_conllu(offsets=True)
    assert run("annotate", "--text", TEXT) == expected
    (document,) = seqbp.pipeline("en").pipe({"a.txt": Path("a.txt").read_text("utf-8")})
    assert run("annotate", "a.txt") == document.to_conllu(offsets=True) and document.to_conllu().startswith(
        "# newdoc id = a.txt\n"
    )
    for options in [], ["--confidence"], ["--lines"], ["--no-multiwords"]:
        assert validation_errors(run("annotate", "a.txt", "--encoding", "utf-8", *options)) == []


@pytest.mark.parametrize("name", ["out.tsv", "out.csv"])
def test_a_table_has_offsets_that_slice_the_file(run, name):
    run("annotate", "a.txt", "-o", name, "--confidence", "--no-multiwords")
    table = pd.read_csv(name, sep=None, engine="python", keep_default_na=False)
    assert list(table.columns[:7]) == ["doc", "sentence", "word", "start", "end", "upos", "xpos"]
    text = Path("a.txt").read_text("utf-8")
    assert [text[start:end] for start, end in zip(table.start, table.end)] == list(table.word)
    assert table.lemma_confidence.between(0, 1).all() and list(table.sentence.unique()) == [0, 1, 2, 3]


def test_a_formula_stays_text_in_csv(run):
    rows = list(csv.reader(run("annotate", "--text", "Ask @SUM now", "--to", "csv").splitlines()))
    assert rows[2][2] == "'@SUM"


def test_each_line_is_a_document(run):
    Path("b.txt").write_text("One cat. Two dogs.\n\n  Three mice")
    found = list(map(json.loads, run("annotate", "b.txt", "--lines", "--to", "jsonl").splitlines()))
    assert [(each["doc"], each["sentence"]) for each in found] == [("b.txt:1", 0), ("b.txt:1", 1), ("b.txt:3", 0)]
    assert found[2]["offsets"] == [[2, 7], [8, 12]] and found[2]["lemma"] == ["three", "mouse"]


def test_content_is_not_guessed_but_conllu_keeps_its_tokens(run):
    Path("tagged.txt").write_text("The/DET dog/NOUN\tbarks/VERB\n")
    assert "# text = The/DET dog/NOUN" in run("annotate", "tagged.txt")
    Path("treebank.txt").write_bytes(SAMPLE.read_bytes())
    run("annotate", "treebank.txt", "-o", "out.conllu")
    assert [each.words for each in seqbp.read_corpus("out.conllu")] == [
        each.words for each in seqbp.read_corpus(SAMPLE)
    ]
    Path("a.csv").write_text("word,tag\n")
    assert "--from text" in run("annotate", "a.csv", status=1)
    assert "--lines is for raw text" in run("annotate", "treebank.txt", "--lines", status=1)


@pytest.mark.parametrize("options", [[], ["--lines"], ["--to", "tsv"], ["--confidence"]])
def test_neither_reads_nor_workers_matter(run, sample, monkeypatch, options):
    lines = [each.text + "\n" * (1 + (at % 50 > 40)) for at, each in enumerate(sample)]
    Path("long.txt").write_bytes("".join(lines * 2).replace("\n", "\r\n").encode())
    arguments = "annotate", "long.txt", "a.txt", "-m", "en-ptb", *options
    monkeypatch.setattr("seqbp.models.segmentation.windows.WINDOW", 1500)
    whole = run(*arguments)
    monkeypatch.setattr("seqbp.corpus.streams.sources.CHUNK_LENGTH", 311)
    assert run(*arguments) == run(*arguments, "--workers", 2) == whole


@pytest.mark.parametrize("unit", ["It rains. ", "你好。"])
def test_text_without_a_line_break_takes_constant_memory(run, monkeypatch, unit):
    monkeypatch.setattr("seqbp.models.segmentation.windows.WINDOW", 3000)
    monkeypatch.setattr("seqbp.corpus.streams.sources.CHUNK_LENGTH", 3000)
    monkeypatch.setattr("seqbp.corpus.streams.sources.MAX_LINE_LENGTH", 9000)

    def peak(size):
        Path("line.txt").write_text(unit * (size // len(unit)), "utf-8")
        tracemalloc.start()
        try:
            run("annotate", "line.txt", "-m", "en-ptb", "-o", f"{size}.conllu")
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    run("annotate", "a.txt", "-m", "en-ptb")
    assert peak(120_000) < peak(30_000) + 1_000_000


@pytest.mark.parametrize("name", ["out.conllu", "out.tsv", "out.jsonl"])
def test_an_output_replaces_only_its_own_kind(run, name):
    run("annotate", "a.txt", "-o", name)
    run("annotate", "--text", "Other text.", "-o", name)
    assert "Other" in Path(name).read_text("utf-8")
    for own in "My notes\n", SAMPLE.read_text("utf-8"), "doc,sentence,verdict\n1,2,good\n":
        Path(name).write_text(own, "utf-8")
        run("annotate", "a.txt", "-o", name, status=1)
        assert Path(name).read_text("utf-8") == own
    assert "is the input" in run("annotate", "a.txt", "-o", "a.txt", status=1)


@pytest.mark.parametrize("command", ["tag", "annotate", "rank"])
def test_a_model_of_another_language_is_refused_raw_text(run, command):
    seqbp.train([pairs("Le/DET chien/NOUN dort/VERB")]).save("fr")
    message = run(command, "a.txt", "-m", "fr", status=1)
    assert "--from tokens" in message and "--tokenizer" in message
    assert "can't" in run(command, "a.txt", "-m", "fr", "--from", "tokens")
    assert re.search(r"ca\s", run(command, "a.txt", "-m", "fr", "--tokenizer", "en"))


def test_words_to_keep_whole(run):
    Path("words.txt").write_bytes("\ufeffNew York\r\n\r\n  C++ \r\n".encode())
    output = run("tag", "--text", "Use C++ in New York, don't you?", "--keep-whole", "words.txt", "--no-multiwords")
    assert re.findall("(.*)\t", output) == ["Use", "C++", "in", "New York", ",", "don't", "you", "?"]
    assert "one of the inputs" in run("tag", "a.txt", "--keep-whole", "words.txt", "-o", "words.txt", status=1)


def test_tag_uses_the_tokeniser_of_its_model(run, toy, toy_gold):
    run("train", toy / "train.conllu", "-o", "toy", "--kind", "hmm")
    sentence = next(each for each in toy_gold if each.multiwords)
    assert re.findall("(.*)\t", run("tag", "-m", "toy", "--text", written_text(sentence))) == sentence.words
    run("train", toy / "train.conllu", "-o", "toy", "--kind", "hmm", "--tokenizer", "none")
    assert seqbp.load("toy").tokenizer is None


@pytest.mark.parametrize(
    ("name", "own"),
    [
        ("mine.csv", "doc,sentence\nreport1,My own sentence.\n"),
        ("mine.jsonl", '{"doc": "r1", "sentence": 3, "text": "My only copy."}\n'),
        ("mine.jsonl", '{"doc": 1, "sentence": 0, "tokens": [], "upos": []}\n{"label": "good"}\n'),
        ("gold.conllu", "1\tGo\t_\tX\t_\t_\t_\t_\t_\t_\n\n1\tBirds\t_\tX\t_\t_\t_\t_\t_\t_\n\n"),
        ("gold.conllu", "# sent_id = mine-1\n1\tGo\t_\tX\t_\t_\t_\t_\t_\t_\n\n"),
    ],
)
def test_a_users_own_rows_and_sentences_are_not_replaced(run, name, own):
    Path(name).write_text(own)
    run("annotate", "--text", "Go", "-o", name, status=1)
    assert Path(name).read_text() == own


def test_only_the_confidences_of_filled_columns_change(run):
    run("annotate", "--text", "Dogs run", "--confidence", "-o", "first.conllu")
    names = ["Upos", "Feats", "Lemma"]
    assert re.findall(r"Confidence(\w+)", run("annotate", "first.conllu", "-m", "en-ptb")) == names * 2
    assert (
        re.findall(r"Confidence(\w+)", run("annotate", "first.conllu", "-m", "en-ptb", "--confidence"))
        == [*names, "Xpos"] * 2
    )
    again = seqbp.pipeline("en-ptb").annotate(seqbp.read_corpus("first.conllu"))
    assert re.findall(r"Confidence(\w+)", again.to_conllu()) == names * 2


def test_a_table_of_no_words_has_its_header(run):
    assert run("annotate", "--text", " ", "--to", "csv") == "doc,sentence,word,start,end,upos,xpos,feats,lemma\n"
