"""The commands, run as a user runs them."""

import gzip
import json
import signal
import subprocess
import sys

import pytest
from pytest import approx

import seqbp
from seqbp.cli import main
from seqbp.graphs import write_graph
from seqbp.tagging.tagger import unwrap
from tests.samples import ROOT, SAMPLE, entity_corpus, run_python, tags_of


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def test_train_evaluate_and_tag(run, tmp_path, sample):
    model = tmp_path / "model"
    said = run("train", SAMPLE, "-o", model, "--kind", "hmm", "--column", "deprel")
    assert f"conllu, column deprel, 200 sentences, {sum(map(len, sample)):,} tokens" in said
    tagger = seqbp.load(model)
    assert json.loads(run("evaluate", SAMPLE, "-m", model, "--json")) == seqbp.evaluate(tagger, SAMPLE).as_dict()
    assert all(title in run("evaluate", SAMPLE, "-m", model) for title in ("accuracy", "By tag", "confusions"))
    rows = json_lines(run("tag", SAMPLE, "-m", model, "--to", "jsonl"))
    assert [list(zip(row["tokens"], row["tags"])) for row in rows] == tagger.tag_sents(sample)


def test_the_bundled_models_tag_raw_text(run):
    rows = [line.split("\t") for line in run("tag", "--text", "Time flies like an arrow.", "--marginals").splitlines()]
    assert [row[0] for row in rows if row[0]] == ["Time", "flies", "like", "an", "arrow", "."]
    assert rows[3][1] == "DET" and rows[3][2].startswith(("DET 0.9", "DET 1.0"))
    assert run("tag", "-m", "en-ptb", "--text", "I can't go.", "--to", "slash") == "I/PRP ca/MD n't/RB go/VB ./.\n"
    for name in "en", "en-ptb":
        assert "CC BY-SA 4.0" in seqbp.load(name).about["licence"]


def test_a_file_called_en_needs_a_path(sample_taggers, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sample_taggers["hmm1"].save("en")
    assert (seqbp.load("en").kind, seqbp.load("./en").kind) == ("crf", "hmm")


@pytest.mark.parametrize(
    ("name", "encoding"), [("in.conllu", "utf-8"), ("in.conllu.gz", "utf-8"), ("in.conllu", "cp1252")]
)
def test_tagging_a_file_in_place_changes_only_its_tags(run, tmp_path, name, encoding):
    template = "# café\r\n1\tThe\tthe\t{}\tDT\t_\t2\tdet\t_\t_\r\n2\tcafé\tcafé\t{}\tNN\t_\t0\troot\t_\tA=b\r\n\r\n"
    path, (pack, unpack) = tmp_path / name, (gzip.compress, gzip.decompress) if name.endswith("gz") else (bytes, bytes)
    path.write_bytes(pack(template.format("_", "X").encode(encoding)))
    run("tag", path, "-o", path, "--encoding", encoding)
    assert unpack(path.read_bytes()).decode(encoding) == template.format("DET", "NOUN")


def test_tags_of_another_kind_are_not_overwritten_unasked(run, tmp_path):
    seqbp.train(entity_corpus(count=20), "hmm").save(tmp_path / "model")
    assert "column upos holds tags" in run("tag", SAMPLE, "-m", tmp_path / "model", status=1)
    assert "\tB-" in run("tag", SAMPLE, "-m", tmp_path / "model", "--column", "xpos")


def test_a_file_without_a_header_gives_its_inputs_in_order(run, tmp_path):
    model, named, bare = tmp_path / "model", tmp_path / "named.tsv", tmp_path / "bare.conll"
    named.write_text("word\tpos\tchunk\n" + "x\tN\tB-NP\nx\tV\tO\n\nx\tV\tO\nx\tN\tB-NP\n\n" * 9)
    bare.write_text("x V\nx N\n\n")
    run("train", named, "--column", "chunk", "--input", "pos", "-o", model)
    assert run("tag", bare, "-m", model).split() == ["x", "V", "O", "x", "N", "B-NP"]


def test_a_failure_leaves_the_output_whole(run, tmp_path):
    path, text = tmp_path / "in.conllu", SAMPLE.read_bytes() + b"1\tcut short\n"
    path.write_bytes(text)
    assert "line" in run("tag", path, "-o", path, status=1)
    assert path.read_bytes() == text and len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize("command", [["train"], ["tag", "--text", "a", "--lexicon"]])
def test_a_file_in_an_input_folder_is_not_replaced(run, tmp_path, command):
    path = tmp_path / "in.conllu"
    path.write_bytes(SAMPLE.read_bytes())
    assert "would be lost" in run(*command, tmp_path, "-o", path, status=1)
    assert path.read_bytes() == SAMPLE.read_bytes()


def test_a_model_in_the_corpus_folder_can_be_trained_again(run, tmp_path):
    (tmp_path / "in.conllu").write_bytes(SAMPLE.read_bytes())
    for _ in range(2):
        assert "200 sentences" in run("train", tmp_path, "--kind", "hmm", "-o", tmp_path / "my.seqbp")


def test_a_network_cannot_drive_the_terminal(run, tmp_path):
    graph = seqbp.FactorGraph()
    graph.add_variable("a\x1bc", ["x", "y"])
    graph.add_factor(["a\x1bc"], [0.25, 0.75])
    write_graph(graph, tmp_path / "net.bif")
    assert run("infer", tmp_path / "net.bif").startswith(r"a\x1bc  x=0.25  y=0.75")


def test_constraints_and_confidence(run, tmp_path):
    path = tmp_path / "in.conllu"
    rows = [("1", "The", "VERB"), ("2", "dog", "_"), ("3", "barks", "_")]
    path.write_text("".join(f"{at}\t{word}\t_\t{tag}\t_\t_\t_\t_\t_\t_\n" for at, word, tag in rows))
    (tmp_path / "words.tsv").write_text("dog\tADJ\ndog\tNOUN\n")
    out = run(
        "tag", path, "--keep-tags", "--confidence", "--lexicon", tmp_path / "words.tsv", "--forbid", "VERB", "NOUN"
    )
    cells = [line.split("\t") for line in out.splitlines()]
    assert [(row[3], row[9]) for row in cells[:2]] == [("VERB", "Confidence=1.0000"), ("ADJ", "Confidence=1.0000")]


def test_json_lines_carry_the_whole_posterior(run, tmp_path):
    model, corpus, words = tmp_path / "model", tmp_path / "names.jsonl", ["Jordan", "Paris", "saw", "York"]
    seqbp.write_corpus(entity_corpus(), corpus)
    assert "mark spans (bio)" in run("train", corpus, "-o", model)
    options = "--marginals", "--nbest", 3, "--spans", 0.1, "--sets", corpus, "--coverage", 0.95, "--decode", "marginal"
    (row,) = json_lines(run("tag", "-m", model, "--text", " ".join(words), *options))
    p = seqbp.load(model).posterior(words)
    assert row["tags"] == p.best("marginal") and row["offsets"][1] == [7, 12]
    assert [[each[tag] for tag in p.tags] for each in row["marginals"]] == approx(p.marginals())
    assert [(each["tags"], each["probability"]) for each in row["nbest"]] == p.top_k(3)
    assert row["spans"] == [span._asdict() for span in p.spans(0.1)]
    assert list(map(set, row["sets"])) == seqbp.tag_sets(seqbp.load(model), corpus, 0.95).predict(words)
    assert "span F1" in run("evaluate", corpus, "-m", model)


def test_continuing_and_raw_text(run, tmp_path):
    model, raw = tmp_path / "model", tmp_path / "raw.txt"
    raw.write_text("The wombat sleeps. A wombat digs.")
    run("train", SAMPLE, "-o", model, "--kind", "hmm")
    run("train", SAMPLE, "-o", model, "--continue", model, "--raw", raw)
    tagger = seqbp.load(model)
    assert tagger.about["sentences"] == 400 and "wombat" in unwrap(tagger).model.guesser.lexicon.words
    assert tags_of(tagger.tag(["The", "wombat"])) == ["DET", "NOUN"]


def test_audit_rank_and_cross_validation(run, tmp_path):
    found = json.loads(run("audit", SAMPLE, "--kind", "hmm", "--top", 3, "--json"))
    assert [each["line"] for each in found] == [each.line for each in seqbp.audit(SAMPLE, kind="hmm")[:3]]
    assert f"sample.conllu:{found[0]['line']}" in run("audit", SAMPLE, "--kind", "hmm")
    figures = json.loads(run("evaluate", SAMPLE, "--folds", 3, "--kind", "hmm", "--precision", 0.95, "--json"))
    assert len(figures["fold_accuracies"]) == 3 and figures["threshold"]["precision"] >= 0.95
    (tmp_path / "raw.txt").write_text("I am .\nblick [bold]florp \x1b[31m zib\n")
    ranked = run("rank", tmp_path / "raw.txt", "--from", "tokens")
    assert ranked.index(r"blick [bold]florp \x1b[31m zib") < ranked.index("I am .")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train {empty} -o {out}", "the corpus is empty"),
        ("train {sample} -o {out} --column xpos", "column xpos has no tags"),
        ("train {sample} -o {out} --column nope", "no column 'nope'"),
        ("train {sample} -o {out}/in/nowhere", "does not exist"),
        ("train {empty} -o {sample}", "would be lost"),
        ("train {sample} -o {out} --raw {sample}", "--raw needs"),
        ("train {sample}", "Missing option"),
        ("train nltk:alpino -o {out}", "nltk.downloader alpino"),
        ("tag absent.txt", "cannot read absent.txt"),
        ("tag {sample} -m {sample}", "not a seqbp model"),
        ("tag {sample} --nbest 2 --to tsv", "need --to jsonl"),
        ("tag {sample} --spans 0.5", "do not mark spans"),
        ("tag {sample} --encoding klingon", "unknown encoding"),
        ("evaluate {sample} --column deprel", "are not the tagger's"),
        ("evaluate {empty}", "the corpus is empty"),
        ("infer absent.bif", "absent.bif"),
        ("frobnicate", "No such command"),
    ],
)
def test_a_mistake_is_one_line(capsys, tmp_path, arguments, cause):
    (tmp_path / "empty.conllu").touch()
    places = {"sample": SAMPLE, "empty": tmp_path / "empty.conllu", "out": tmp_path / "out"}
    assert main([each.format(**places) for each in arguments.split()]) != 0
    out, err = capsys.readouterr()
    assert not out and err.count("\n") == 1 and cause in err and not places["out"].exists()


def test_standard_input_and_help_without_heavy_imports():
    assert run_python("-m", "seqbp", "tag", "--to", "slash", input="The dog barked.").stdout.startswith(
        "The/DET dog/NOUN"
    )
    imported = run_python("-X", "importtime", "-m", "seqbp", "--help").stderr
    assert "click" in imported and not any(name in imported for name in ("numpy", "numba", "nltk\n", "scipy", "rich"))


@pytest.mark.parametrize("interrupt", [False, True])
def test_a_closed_pipe_or_ctrl_c_ends_quietly(run, interrupt):
    run("tag", SAMPLE)  # compiles
    command = [sys.executable, "-m", "seqbp", "tag", *[SAMPLE] * 50]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, cwd=ROOT) as process:
        process.stdout.readline()
        if interrupt:
            process.send_signal(signal.SIGINT)
            process.stdout.read()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 130 if interrupt else 141)


def test_raw_tables_have_their_words_in_the_corpuss_column(run, tmp_path):
    (tmp_path / "a.tsv").write_text("DET\tthe\nNOUN\tdog\n\n")
    (tmp_path / "raw.tsv").write_text("DET\tthe\nNOUN\tzebra\n\n")
    options = ["--word-column", 2, "--kind", "hmm", "--raw", tmp_path / "raw.tsv", "-o", tmp_path / "model"]
    run("train", tmp_path / "a.tsv", *options)
    assert set(unwrap(seqbp.load(tmp_path / "model")).model.guesser.lexicon.words) == {"the", "dog", "zebra"}
