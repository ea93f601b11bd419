"""`train --pipeline`, and `evaluate`, `audit`, `rank` and `tag` with a pipeline."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import seqbp
from seqbp.corpus.written import text_of
from tests import toy_language
from tests.samples import ROOT, tags_of


@pytest.fixture(autouse=True)
def folder(toy, tmp_path, monkeypatch):
    shutil.copytree(toy, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    Path("small.conllu").write_text(toy_language.treebank(10), "utf-8")


def cells(output):
    return [re.split(r" {2,}", line.strip()) for line in output.split("\n")]


def test_training(run):
    assert "Saved the pipeline for upos, xpos, feats, lemma to a." in run(
        "train", "small.conllu", "--pipeline", "-o", "a"
    )
    assert seqbp.pipeline("a") == seqbp.train_pipeline("small.conllu")
    run(
        "train", "small.conllu", "--pipeline", "--columns", "UPOS,lemma", "--dev", "test.conllu", "--seed", 3, "-o", "a"
    )
    expected = seqbp.train_pipeline("small.conllu", columns=["upos", "lemma"], dev="test.conllu", seed=3)
    assert seqbp.pipeline("a") == expected
    Path("lemmas.conllu").write_text(toy_language.without(toy_language.treebank(10), "upos", "xpos", "feats"), "utf-8")
    assert "pipeline for lemma to" in run("train", "lemmas.conllu", "--pipeline", "-o", "a")
    assert list(json.loads(run("evaluate", "lemmas.conllu", "-m", "a", "--json"))["scores"]) == ["Lemmas"]


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("train small.conllu -o a --pipeline --kind hmm", 2, "--pipeline takes only"),
        ("train small.conllu -o a --columns upos", 2, "--columns needs --pipeline"),
        ("train small.conllu -o a --pipeline --columns feat", 1, "did you mean 'feats'"),
        ("train small.conllu -o test.conllu --pipeline", 1, "test.conllu"),
        ("evaluate test.conllu -m nlp.seqbp --pipeline --column upos", 2, "for taggers, not --pipeline"),
        ("evaluate test.conllu --pipeline --folds 2", 2, "for taggers, not --pipeline"),
        ("tag test.conllu -m nlp.seqbp --column lemma", 1, "use `seqbp annotate`"),
        ("rank test.conllu -m nlp.seqbp --column lemma", 1, "lemmas do not come from a tagger"),
    ],
)
def test_mistakes(run, command, status, message):
    assert message in run(*command.split(), status=status) and not Path("a").exists()


def test_evaluating(run, toy_nlp):
    result = seqbp.evaluate(toy_nlp, "test.conllu")
    assert json.loads(run("evaluate", "test.conllu", "-m", "nlp.seqbp", "--json")) == result.as_dict()
    shown = cells(run("evaluate", "test.conllu", "-m", "nlp.seqbp", "--report", "report.html"))
    for name, each in result.raw_text.items():
        assert [name, f"{each.precision:.2%}", f"{each.recall:.2%}", f"{each.f1:.2%}"] in shown
    gold_tokens = [row[:2] for row in shown[shown.index(["From gold tokens: nlp.seqbp"]) :]]
    assert all([name, f"{score:.2%}"] in gold_tokens for name, score in result.scores.items())
    assert ["Case", f"{result.per_feature['Case'].precision:.2%}"] in gold_tokens
    assert "From raw text" in Path("report.html").read_text("utf-8")


def test_evaluating_says_why_raw_text_was_not_scored(run):
    Path("loose.conllu").write_text(toy_language.treebank(10).replace("SpaceAfter=No", "_"), "utf-8")
    shown, cause = run("evaluate", "loose.conllu", "-m", "nlp.seqbp"), "the corpus does not record its spacing"
    assert cause in shown and "From raw text" not in shown and "From gold tokens" in shown
    assert cause in json.loads(run("evaluate", "loose.conllu", "-m", "nlp.seqbp", "--json"))["notes"][0]


def test_evaluating_one_tagger_of_a_pipeline(run, toy_nlp, toy_gold):
    def figures(*options, corpus="test.conllu"):
        return json.loads(run("evaluate", corpus, "-m", "nlp.seqbp", "--json", *options))

    upos = toy_nlp.taggers["upos"]
    assert figures("--column", "FEATS") == seqbp.evaluate(toy_nlp.taggers["feats"], "test.conllu").as_dict()
    assert figures("--decode", "marginal") == seqbp.evaluate(upos, toy_gold, decode="marginal").as_dict()
    assert figures("--precision", 0.9)["threshold"]["precision"] >= 0.9
    assert "." in figures("--tagset", "universal")["per_tag"]
    assert "Lemmas" in figures("--column", "lemma")["scores"]
    Path("pairs.tsv").write_text("".join("".join(f"{w}\t{t}\n" for w, t in each) + "\n" for each in toy_gold), "utf-8")
    assert figures(corpus="pairs.tsv")["accuracy"] == seqbp.evaluate(upos, toy_gold).accuracy


def test_a_plain_tagger_is_scored_from_raw_text_on_request(run):
    run("train", "small.conllu", "--kind", "hmm", "-o", "tagger")
    plain, whole = (
        json.loads(run("evaluate", "test.conllu", "-m", "tagger", "--json", *more)) for more in ([], ["--pipeline"])
    )
    assert whole["scores"] == {"UPOS": plain["accuracy"]}
    assert list(whole["raw_text"]) == ["Tokens", "Sentences", "Words", "UPOS"]


def test_comparing(run):
    run("train", "small.conllu", "--pipeline", "--columns", "feats,lemma", "-o", "small")
    both = "evaluate", "test.conllu", "-m", "small", "-m", "nlp.seqbp"
    assert "UFeats, from gold tokens: nlp.seqbp is significantly more accurate than small" in run(*both)
    found = json.loads(run(*both, "--json", "--report", "report.html"))
    assert list(found["comparisons"]) == ["feats", "lemma"] and all(each["raw_text"] for each in found["models"])
    run("train", "small.conllu", "--column", "xpos", "--kind", "hmm", "-o", "small")
    assert all("NN" in each["per_tag"] for each in json.loads(run(*both, "--json"))["models"])


def test_auditing_features(run):
    found = json.loads(run("audit", "test.conllu", "--column", "feats", "--folds", 2, "--top", 3, "--json"))
    expected = seqbp.audit(seqbp.read_corpus("test.conllu", "feats"), 2)[:3]
    assert found == list(map(vars, expected)) and len(found) == 3
    assert f"test.conllu:{expected[0].line}" in run("audit", "test.conllu", "--column", "feats", "--folds", 2)


@pytest.mark.parametrize("column", [None, "feats"])
def test_ranking_and_tagging_raw_text(run, toy_nlp, toy_gold, column):
    Path("raw.txt").write_text(text := text_of(toy_gold), "utf-8")
    tagger, sentences = toy_nlp.taggers[column or "upos"], toy_nlp.tokenizer.tokenize(text)
    arguments = "raw.txt", "-m", "nlp.seqbp", *["--column", column] * bool(column)
    found = json.loads(run("rank", *arguments, "--top", 3, "--json"))
    expected = seqbp.most_uncertain(tagger, sentences, 3)
    assert [(each["sentence"], each["entropy"]) for each in found] == [each[:2] for each in expected]
    lines = list(map(json.loads, run("tag", *arguments, "--to", "jsonl", "--marginals", "--nbest", 2).splitlines()))
    assert [each["tags"] for each in lines] == list(map(tags_of, tagger.tag_sents(sentences)))
    assert all(each["nbest"][0]["tags"] == each["tags"] for each in lines)


def test_tagging_fills_one_column(run, toy_nlp, toy_gold):
    run("tag", "test.conllu", "-m", "nlp.seqbp", "--column", "feats", "-o", "out.conllu")
    assert seqbp.read_corpus("out.conllu", "feats") == toy_nlp.taggers["feats"].tag_sents(toy_gold)
    old, new = (toy_language.without(Path(f"{name}.conllu").read_text("utf-8"), "feats") for name in ("test", "out"))
    assert old == new
    assert run("tag", "test.conllu", "-m", "nlp.seqbp", "--column", "feats", "--keep-tags") == toy_language.treebank(
        80, 1
    )


@pytest.mark.skipif(not (shutil.which("sh") and shutil.which("awk")), reason="the recipe needs sh and awk")
def test_the_manuals_recipe_runs_the_official_scorer(run, toy_nlp, toy_gold):
    (recipe,) = (
        block
        for block in re.findall(r"```sh\n(.*?)```", (ROOT / "docs/evaluation.md").read_text("utf-8"), re.DOTALL)
        if "awk" in block
    )
    Path("raw.txt").write_text(text_of(toy_gold), "utf-8")
    Path("nlp.seqbp").rename("my.seqbp")
    annotate, rest = recipe.split("\n", 1)
    run(*annotate.split()[1:])
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    table = subprocess.check_output(["sh", "-ec", rest], text=True, env=os.environ | {"PATH": path})
    official = {row[0].strip(): row[3].strip() for line in table.split("\n") if len(row := line.split("|")) > 3}
    ours = {name: f"{100 * each.f1:.2f}" for name, each in seqbp.evaluate(toy_nlp, toy_gold).raw_text.items()}
    assert len(ours) == 8 and ours.items() <= official.items()
