"""`seqbp tag` replaces tags and nothing else, and writes files that it can read."""

import json

import pytest

import seqbp
from tests.samples import SAMPLE, run_python


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.txt", "1.\tOpen the box.\n2.\tTake out the parts.\n", "would lose more than its old tags"),
        ("a.txt", "Ann:\tHello there.\nBo:\tGood day.\n", "would lose more than its old tags"),
        ("a.txt", "first_name\nlast_name\nzip_code\n", "would lose more than its old tags"),
        ("a.txt", "1/2/2024\n3/4/2024\n", "would lose more than its old tags"),
        ("a.txt", "Call IBM\nEmail HR\nVisit NYC\n", "would lose more than its old tags"),
        ("a.txt", "dogs\tdog\nran\trun\n\n", "column 2 holds"),
        ("a.tsv", "id\ttoken\tspeaker\n1\tThe\tann\n2\tdog\tann\n", "column speaker holds"),
        ("a.tsv", "token\tlemma\tgloss\ndogs\tdog\tdog.PL\n", "column gloss holds"),
        ("a.csv", "word,ner\nAnn,B-PER\nsings,O\n", "column ner holds"),
        ("a.csv", "text,label\nGreat product,pos\nWorks well,pos\n", "whole sentences"),
        ("a.jsonl", '{"tokens": ["Ann", "sings"], "ner_tags": [1, 0]}\n', "column ner_tags holds"),
        ("a.txt", "Owls hoot.  Cats don't.\n", "would lose more than its old tags"),
        ("a.txt", "[ The/DET owl/NOUN ]\nhoots/VERB ./PUNCT\n", "would lose more than its old tags"),
        ("a.txt", "Shopping list\n\n  buy milk and eggs\n", "would lose more than its old tags"),
        ("a.txt", "Austin/TX\nReno/NV\n", "would lose more than its old tags"),
        ("a.txt", "Ann/B-PER sings/O\n", "column tag holds"),
        ("a.conllu", "1\tAnn\t_\tB-PER\t_\t_\t_\t_\t_\t_\n\n", "column upos holds"),
        ("a.mrg", "(S (DT The) (NN dog))\n", "column tag holds"),
        ("a.jsonl", '{"tokens": ["Ann"], "labels": [["B-PER", "B-ORG"]]}\n', "column labels holds"),
        pytest.param("a.csv", "word,label\n" + "dog,\n,\n" * 3000 + "Ann,B-PER\n", "column label holds", id="late"),
    ],
)
def test_what_is_not_a_tag_is_not_overwritten(name, text, cause, run, tmp_path):
    path = tmp_path / name
    path.write_bytes(text.encode())
    assert cause in run("tag", path, "-o", path, status=1)
    assert path.read_text() == text


def test_both_ways_out_of_the_refusal_work(run, tmp_path):
    path = tmp_path / "a.csv"
    path.write_bytes(b"word,ner\nAnn,B-PER\n")
    assert all(f"--column {name}" in run("tag", path, status=1) for name in ("ner", "predicted"))
    assert run("tag", path, "--column", "ner") == "word,ner\nAnn,PROPN\n"
    assert run("tag", path, "--column", "predicted") == "word,ner,predicted\nAnn,B-PER,PROPN\n"


@pytest.mark.parametrize("old", ["X", "_", "-", "?"])
def test_its_own_tags_and_placeholders_are_replaced(old, run, tmp_path):
    (tmp_path / "a.tsv").write_bytes(f"The\t{old}\ndog\t{old}\n\n".encode())
    assert run("tag", tmp_path / "a.tsv") == "The\tDET\ndog\tNOUN\n\n"


@pytest.mark.parametrize("options", [["--nbest", 2], ["--to", "tsv"]])
def test_an_input_is_not_replaced_by_a_poorer_format(options, run, tmp_path):
    path = tmp_path / "a.conllu"
    path.write_bytes(SAMPLE.read_bytes())
    assert "would lose" in run("tag", path, "-o", path, *options, status=1)
    assert path.read_bytes() == SAMPLE.read_bytes()


@pytest.mark.parametrize("suffix", ["conllu", "jsonl", "csv", "tsv", "slash", "conll", "txt", "jsonl.gz"])
def test_an_output_reads_back_under_its_name(suffix, run, tmp_path):
    (tmp_path / "raw.txt").write_text("The dog barks.\n")
    (tmp_path / "a.jsonl").write_text('{"tokens": ["The", "dog", "barks", "."]}\n')
    for source in "raw.txt", "a.jsonl":
        run("tag", tmp_path / source, "-o", tmp_path / f"out.{suffix}")
        assert seqbp.read_corpus(tmp_path / f"out.{suffix}") == [seqbp.load("en").tag(["The", "dog", "barks", "."])]


def test_a_format_from_the_name_is_the_same_as_from_to(run, tmp_path):
    run("tag", SAMPLE, "-o", tmp_path / "a.jsonl")
    written = (tmp_path / "a.jsonl").read_text("utf-8")
    assert written == run("tag", SAMPLE, "--to", "jsonl")
    assert "heads" in json.loads(written.split("\n")[0])


def test_a_lexicon_and_tag_sets_are_read_with_the_commands_column_and_encoding(run, tmp_path):
    path = tmp_path / "a.csv"
    path.write_bytes("word,pos,chunk\ncafé,VERB,O\n\n".encode("cp1252"))
    options = [path, "--column", "pos", "--encoding", "cp1252", "--to", "jsonl"]
    assert json.loads(run("tag", *options, "--lexicon", path))["tags"] == ["VERB"]
    assert "VERB" in json.loads(run("tag", *options, "--sets", path, "--coverage", 0.5))["sets"][0]


@pytest.mark.parametrize(("text", "cause"), [("", "is empty"), ("bark: NOUN\ntea: X\n", "'bark:' is not a word")])
def test_a_lexicon_that_could_match_nothing_is_refused(text, cause, run, tmp_path):
    (tmp_path / "lexicon.tsv").write_text(text)
    assert cause in run("tag", "--text", "bark", "--lexicon", tmp_path / "lexicon.tsv", status=1)


def test_an_option_that_would_do_nothing_is_refused(run):
    assert "needs --marginals" in run("tag", "--text", "a", "--min-probability", 0.1, status=2)
    assert "needs --sets" in run("tag", "--text", "a", "--coverage", 0.9, status=2)
    assert "cannot be -" in run("train", SAMPLE, "-o", "-", status=2)


def test_a_copy_gets_the_same_protection_for_its_columns(run, tmp_path):
    (tmp_path / "a.txt").write_text("dogs\tdog\nran\trun\n\n")
    assert "column 2 holds" in run("tag", tmp_path / "a.txt", status=1)


@pytest.mark.parametrize("text", ["The/at dog/nn ./.", "THE/DET DOG/NOUN"])
def test_a_short_line_of_known_tags_is_tagged_afresh(text, run, tmp_path):
    (tmp_path / "a.txt").write_text(text, "utf-8")
    (row,) = map(json.loads, run("tag", tmp_path / "a.txt", "--to", "jsonl").splitlines())
    assert row["tokens"] == [token.split("/")[0] for token in text.split()]


def test_a_file_keeps_its_format_in_its_own_place_whatever_its_name(run, tmp_path):
    path = tmp_path / "a.conll"
    path.write_bytes(b"The/X dog/X\n")
    run("tag", path, "--from", "slash", "-o", path)
    assert path.read_bytes() == b"The/DET dog/NOUN\n"


def test_a_suffix_alone_does_not_drop_a_tables_columns(run, tmp_path):
    (tmp_path / "a.csv").write_text("word,lemma,tag\ndogs,dog,X\n")
    assert "would not keep all" in run("tag", tmp_path / "a.csv", "-o", tmp_path / "a.tsv", status=1)


def test_a_json_objects_other_keys_are_kept(run, tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_text('{"tokens": ["Ann"], "upos": ["X"], "tags": ["B-PER"], "confidence": "high"}\n')
    assert 'its own "tags"' in run("tag", path, "--nbest", 2, "-o", path, status=1)
    run("tag", path, "--confidence", "-o", path)
    row = json.loads(path.read_text())
    assert (row["upos"], row["tags"], row["confidence"], len(row["confidence_new"])) == (
        ["PROPN"],
        ["B-PER"],
        "high",
        1,
    )


def test_a_lexicon_is_read_from_the_models_column_first(run, tmp_path):
    path = tmp_path / "a.conllu"
    path.write_text("1\tdog\t_\tVERB\tVB\t_\t_\t_\t_\t_\n\n")
    assert "\tVERB\tVERB\t" in run("tag", path, "--column", "xpos", "--lexicon", path)


def test_a_corpus_for_tag_sets_says_when_it_is_cut(tmp_path):
    path = tmp_path / "a.tsv"
    path.write_text("The\tDET\ndog\tNOUN\n.\tPUNCT\n" * 5)
    done = run_python("-m", "seqbp", "tag", "--text", "a", "--sets", path, "--coverage", 0.5, check=True)
    assert "no sentence breaks" in done.stderr
