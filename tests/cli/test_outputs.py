"""An output replaces only its own kind of thing, and a model remembers how its corpus was read."""

import json
import os
import shutil
import sys

import pytest

import seqbp
from tests.samples import ROOT, SAMPLE, entity_corpus, pairs


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(SAMPLE, "gold.conllu")
    seqbp.train(entity_corpus(count=20), "hmm").save("ner.seqbp")
    return tmp_path


@pytest.fixture
def refused(run, folder):
    """The command fails, and changes no file."""

    def call(*arguments, status=1):
        before = {path: path.read_bytes() for path in folder.iterdir()}
        message = run(*arguments, status=status)
        assert {path: path.read_bytes() for path in folder.iterdir()} == before
        return message

    return call


OLD_FILES = {
    "notes.txt": "Buy milk and eggs today.\nCall Ann.\n",
    "list.txt": "milk eggs\nbread jam\n",
    "drugs.tsv": "Take\tO\nit\tO\n\n" * 50 + "aspirin\tB-DRUG\n\n",
    "lemmas.tsv": "word\tlemma\ttag\nowls\towl\tNOUN\n\n",
    "own.jsonl": '{"tokens": ["a"], "tags": ["X"], "by": "Ann"}\n',
    "prices.tsv": "The\tDET\t1.5\ndog\tNOUN\t2.5\n\n",
    "trees.txt": "(S (NP (DET The) (NOUN dog)))\n",
    "ranges.conllu": "1-2\tdu" + "\t_" * 8 + "\n1\tde\t_\tADP" + "\t_" * 6 + "\n2\tle\t_\tDET" + "\t_" * 6 + "\n\n",
    "page.html": "<!DOCTYPE html>\n<p>Mine</p>\n",
}


@pytest.mark.parametrize("name", [*OLD_FILES, "gold.conllu"])
def test_no_command_replaces_another_kind_of_file(name, refused, folder):
    for each, text in OLD_FILES.items():
        (folder / each).write_text(text)
    assert "not a seqbp model" in refused("train", "-o", name, SAMPLE)
    assert "not a seqbp report" in refused("evaluate", SAMPLE, "--report", name)
    assert "would be lost" in refused("tag", "--text", "Owls hoot.", "-o", name)
    assert "would be lost" in refused("tag", "--text", "Owls hoot.", "-o", "ner.seqbp")
    assert "would be lost" in refused("evaluate", SAMPLE, "--report", "ner.seqbp")


def test_python_follows_the_same_rule(folder, sample):
    graph = seqbp.FactorGraph()
    graph.add_variable("a", 2)
    shutil.copy(SAMPLE, "gold.uai")
    for write in (
        lambda: seqbp.load("en").save("gold.conllu"),
        lambda: seqbp.write_corpus([pairs("a/X")], "gold.conllu"),
        lambda: seqbp.write_corpus(sample, "ner.seqbp", "tsv"),
        lambda: seqbp.write_graph(graph, "gold.uai"),
        lambda: seqbp.write_evidence({0: 1}, "gold.uai"),
    ):
        with pytest.raises(seqbp.SeqbpError, match="would be lost"):
            write()
    assert (folder / "gold.conllu").read_bytes() == (folder / "gold.uai").read_bytes() == SAMPLE.read_bytes()


def test_one_treebank_does_not_replace_another(refused, run, sample):
    seqbp.write_corpus(sample[:100], "a.conllu")
    seqbp.write_corpus(sample[100:], "b.conllu")
    assert "another text" in refused("tag", "-o", "a.conllu", "b.conllu")
    assert "several inputs" in refused("tag", "a.conllu", "b.conllu", "-o", "a.conllu")
    for source in "a.conllu", "b.conllu":
        run("tag", source, "-o", "out.conllu")


@pytest.mark.parametrize("output", ["out.tsv", "out.txt", "out.csv", "out.jsonl", "out.conllu", "out.conllu.gz"])
def test_an_earlier_output_is_replaced(output, run):
    for options in ["--confidence", "--marginals"], [], ["--decode", "marginal"]:
        run("tag", "--text", f"Owls hoot {len(options)} times, Ann.", "-o", output, *options)
    assert seqbp.read_corpus(output)[0].words[2] == "2"
    for _ in range(2):
        run("evaluate", SAMPLE, "--report", "report.html")


def test_entities_of_another_kind_are_not_replaced_among_mostly_outside_tags(refused, folder):
    (folder / "a.tsv").write_text(OLD_FILES["drugs.tsv"] + "Ann\tB-PER\n\n" * 9)
    assert "'B-DRUG'" in refused("tag", "a.tsv", "-m", "ner.seqbp", "-o", "a.tsv")


def test_a_lines_own_spans_are_kept(run, refused, folder):
    path, own = folder / "g.jsonl", '{"tokens": ["Ann"], "spans": [{"start": 0, "end": 3, "label": "PER"}]}\n'
    path.write_text(own)
    for _ in range(2):
        run("tag", path, "-m", "ner.seqbp", "--spans", 0.1, "-o", path)
    row = json.loads(path.read_text())
    assert (row["spans"], row["spans_new"][0]["stop"]) == (json.loads(own)["spans"], 1)
    path.write_text('{"tokens": ["in"], "spans": []}\n' + own)
    assert "line 2: its own 'spans'" in refused("tag", path, "-m", "ner.seqbp", "--spans", 0.1, "-o", path)


def test_integer_tags_stay_integers(run, folder):
    shutil.copy(ROOT / "tests/corpus/faults/integer-tags.jsonl", "a.jsonl")
    text = (folder / "a.jsonl").read_text()
    run("train", "a.jsonl", "-o", "m.seqbp", "--kind", "hmm")
    (folder / "a.jsonl").write_text(text.replace("[1,2,0]", "[0,null,0]"))
    run("tag", "a.jsonl", "-m", "m.seqbp", "-o", "a.jsonl")
    assert (folder / "a.jsonl").read_text() == text


def test_a_model_remembers_where_its_words_were(run, folder):
    text = "en\tThe\tDET\nen\tdog\tNOUN\n\nen\tbarks\tVERB\n\n" * 5
    (folder / "a.tsv").write_text(text)
    said = run("train", "a.tsv", "--word-column", 2, "--column", 3, "--kind", "hmm", "-o", "m.seqbp")
    assert "It starts: The/DET dog/NOUN barks/VERB" in said and "markup: 0." in said
    assert seqbp.evaluate(seqbp.load("m.seqbp"), "a.tsv").accuracy == 1
    assert "It starts: The/DET" in run("evaluate", "a.tsv", "-m", "m.seqbp")
    run("tag", "a.tsv", "-m", "m.seqbp", "-o", "a.tsv")
    assert (folder / "a.tsv").read_text() == text
    run("train", "a.tsv", "--continue", "m.seqbp", "-o", "m.seqbp")
    assert seqbp.load("m.seqbp").reading == {"word_column": "2"}


def test_a_model_remembers_its_tagset(run, folder):
    (folder / "a.tsv").write_text("The\tDT\ndogs\tNNS\n\nbark\tVBP\n\n" * 5)
    run("train", "a.tsv", "--tagset", "universal", "--kind", "hmm", "-o", "m.seqbp")
    tagger = seqbp.load("m.seqbp")
    assert seqbp.evaluate(tagger, "a.tsv").accuracy == seqbp.evaluate(tagger, [pairs("The/DT dogs/NNS")]).accuracy == 1


def test_both_sides_are_mapped_and_traces_are_left_out(run, data):
    brown = json.loads(run("evaluate", "nltk:brown:ca01", "--tagset", "universal", "--json"))
    assert brown["accuracy"] > 0.9 and brown["impossible_tokens"] == 0 and "PROPN" not in brown["per_tag"]
    for options in ["-m", "en-ptb"], ["--tagset", "universal"]:
        penn = json.loads(run("evaluate", "nltk:treebank:wsj_000*", *options, "--json"))
        words = [tag for each in seqbp.read_corpus("nltk:treebank:wsj_000*") for tag in each.tags if tag != "-NONE-"]
        assert penn["tokens"] == len(words) and penn["accuracy"] > 0.87


def test_features_are_scored_as_the_ud_scorer_scores_them(run, data, folder):
    from tests.ud_scorer import official_scores

    test = data / "ud/fr_sequoia-ud-test.conllu"
    run("train", data / "ud/fr_sequoia-ud-dev.conllu", "--column", "feats", "--kind", "hmm", "-o", "m.seqbp")
    run("tag", test, "-m", "m.seqbp", "-o", "out.conllu")
    tagger = seqbp.load("m.seqbp")
    assert tagger.tag([","]) == [(",", "_")]
    assert seqbp.evaluate(tagger, test).accuracy == pytest.approx(official_scores(test, "out.conllu")["UFeats"].f1)
    shutil.copy(data / "ud/fr_sequoia-ud-dev.conllu", "dev.conllu")
    run("tag", "dev.conllu", "-m", "m.seqbp", "--keep-tags", "-o", "dev.conllu")
    assert (folder / "dev.conllu").read_bytes() == (data / "ud/fr_sequoia-ud-dev.conllu").read_bytes()


def test_an_option_is_given_once_and_standard_input_is_read_once(refused):
    assert "--column is given 2 times" in refused(
        "train", SAMPLE, "-o", "m", "--column", "a", "--column", "b", status=2
    )
    assert "--model is given 2 times" in refused("tag", SAMPLE, "-m", "en", "-m", "en-ptb", status=2)
    assert "only once" in refused("tag", "--lexicon", "-", status=2)


@pytest.mark.skipif(sys.platform == "win32", reason="names a pipe and a terminal as files")
def test_a_piped_lexicon_is_read_once(run):
    reading, writing = os.pipe()
    os.write(writing, b"word,pos,chunk\ndog,VERB,O\n")
    os.close(writing)
    assert run("tag", "--text", "dog", "--lexicon", f"/dev/fd/{reading}", "--column", "pos") == "dog\tVERB\n\n"


def test_a_token_cannot_drive_the_terminal(run, folder, monkeypatch):
    (folder / "a.tok").write_text("a\x1b[2Jb \x9b1m\n", "utf-8")
    assert "a\x1b[2Jb\t" in run("tag", "a.tok")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert [line.split("\t")[0] for line in run("tag", "a.tok").splitlines()] == [r"a\x1b[2Jb", r"\x9b1m", ""]


def test_a_message_names_the_commands_options(refused, folder):
    (folder / "a.tsv").write_text("Token\tUD_POS\nThe\tDET\ndog\tNOUN\n")
    assert "with --header or --no-header" in refused("train", "a.tsv", "-o", "m")


def test_the_advice_about_a_lexicon_works(refused, run, folder):
    (folder / "a.tsv").write_text("Token\tUD_POS\ndog\tVERB\ncat\tNOUN\n")
    message = refused("tag", "--text", "dog", "--lexicon", "a.tsv")
    assert "headed `word` and `tag`" in message and "--header" not in message
    (folder / "a.tsv").write_text("word\ttag\ndog\tVERB\ncat\tNOUN\n")
    assert run("tag", "--text", "dog", "--lexicon", "a.tsv") == "dog\tVERB\n\n"


def test_the_corpuss_word_column_does_not_make_a_table_of_raw_prose(run, folder):
    (folder / "a.tsv").write_text("DET\tthe\nNOUN\tdog\n\n")
    (folder / "raw.txt").write_text("the cat sat\none cow ate\n")
    run("train", "a.tsv", "--word-column", 2, "--kind", "hmm", "--raw", "raw.txt", "-o", "m.seqbp")
    (folder / "b.tsv").write_text("DET\tone\nNOUN\tsat\n\n")
    assert seqbp.evaluate(seqbp.load("m.seqbp"), "b.tsv").unknown_tokens == 0


def test_from_applies_to_text(run):
    assert run("tag", "--text", "don't go.", "--from", "tokens").split()[::2] == ["don't", "go."]
