"""A pipeline's scores from gold tokens and from raw text, its report, and auditing FEATS."""

import json
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

import seqbp
from seqbp.corpus.tagsets import scored_features
from seqbp.corpus.written import text_of
from tests import toy_language
from tests.evaluation.test_report import MARKUP, parse, part, rows, text
from tests.samples import tags_of
from tests.ud_scorer import assert_official, official_scores_of_texts

MEASURES = ["UPOS", "XPOS", "UFeats", "AllTags", "Lemmas"]
GOLD = toy_language.treebank(80, seed=1)


@pytest.fixture(scope="module")
def result(toy_nlp, toy):
    return seqbp.evaluate(toy_nlp, toy / "test.conllu")


@pytest.fixture
def read(tmp_path):
    def written(conllu):
        (tmp_path / "gold.conllu").write_text(conllu, "utf-8")
        return seqbp.read_corpus(tmp_path / "gold.conllu")

    return written


def check(nlp, gold, corpus, raw):
    result = seqbp.evaluate(nlp, corpus)
    official = official_scores_of_texts(gold, nlp.annotate(corpus).to_conllu())
    assert result.scores == approx({name: official[name].f1 for name in result.scores}, abs=1e-12)
    assert list(result.raw_text) == ["Tokens", "Sentences", "Words", *result.scores]
    assert_official(result.raw_text, gold, nlp(raw).to_conllu())
    return result


@pytest.mark.parametrize("blanks", [(), ("lemma",), ("upos", "xpos", "feats", "lemma")], ids=len)
def test_scores_equal_the_official_ones(toy_nlp, read, blanks):
    gold = toy_language.with_cells(GOLD, lambda cell, line: cell if line % 7 else "_", *blanks)
    gold = toy_language.with_cells(gold, lambda cell, line: "|".join(cell.split("|")[:: (-1) ** line]), "feats")
    result = check(toy_nlp, gold, read(gold), text_of(read(gold)))
    assert list(result.scores) == MEASURES and result.notes == []
    assert result.raw_text["Sentences"].f1 < 1 and 0.7 < result.scores["AllTags"] < 1


@pytest.mark.parametrize("name", ["fr_sequoia", "tr_imst", "vi_vtb"])
def test_scores_equal_the_official_ones_on_treebanks(data, name, read):
    blocks = (data / f"ud/{name}-ud-test.conllu").read_text("utf-8").split("\n\n")
    train, gold = ("\n\n".join(own) + "\n\n" for own in (blocks[:80], blocks[80:200]))
    written = " ".join(re.findall(r"(?m)^# text *= *(.*)", gold))
    assert text_of(read(gold)).split() == written.split()
    result = check(seqbp.train_pipeline(read(train)), gold, read(gold), text_of(read(gold)))
    assert 0.3 < result.raw_text["Words"].f1 < 1 and "AllTags" in result.scores


def test_each_feature_is_scored_apart(result, toy_nlp, toy_gold):
    right, found, gold = Counter(), Counter(), Counter()
    for sentence, answer in zip(toy_gold, toy_nlp.annotate(toy_gold)):
        for cells in zip(sentence.columns["feats"], answer.columns["feats"]):
            ours, theirs = (dict(each.split("=") for each in cell.split("|") if cell != "_") for cell in cells)
            gold.update(list(ours)), found.update(list(theirs))
            right.update(name for name in ours if ours[name] == theirs.get(name))
    assert list(result.per_feature) == ["Case", "Class", "Definite", "Degree", "Number", "Tense"]
    for name, scores in result.per_feature.items():
        expected = right[name] / found[name], right[name] / gold[name], gold[name]
        assert (scores.precision, scores.recall, scores.support) == approx(expected)


def test_each_column_has_its_evaluation(result, toy_nlp, toy, toy_gold):
    document, seen = toy_nlp.annotate(toy_gold), {w for s in seqbp.read_corpus(toy / "train.conllu") for w in s.words}
    assert [each.accuracy for each in result.columns.values()] == [result.scores[m] for m in MEASURES if m != "AllTags"]
    for name in "upos", "xpos", "lemma":
        own = result.columns[name]
        assert own.predictions.scored.confidence == approx(np.concatenate([s.confidence[name] for s in document]))
        assert own.unknown_tokens == sum(word not in seen for each in toy_gold for word in each.words)
    assert json.loads(json.dumps(result.as_dict(), allow_nan=False))["raw_text"]["Words"]["support"] == own.tokens
    with pytest.raises(seqbp.SeqbpError, match=r"result\.columns\['lemma'\]"):
        seqbp.confidence_intervals(result)
    with pytest.raises(seqbp.SeqbpError, match="evaluate one of its taggers"):
        seqbp.evaluate(toy_nlp, toy_gold, decode="marginal")


def test_workers_and_empty_sentences_change_nothing(toy_nlp, toy_gold):
    corpus = [*toy_gold] * 4
    expected = seqbp.evaluate(toy_nlp, corpus).as_dict()
    assert seqbp.evaluate(toy_nlp, [seqbp.Sentence([]), *corpus], workers=2).as_dict() == expected


def test_a_stage_gets_no_help_from_gold_columns(toy_nlp, toy, toy_gold):
    feats, corpus = toy_nlp.taggers["feats"], seqbp.read_corpus(toy / "test.conllu", "feats")
    bare = corpus.holding(seqbp.Sentence(each.words, each.tags) for each in corpus)
    result = seqbp.evaluate(feats, toy / "test.conllu")
    assert result == seqbp.evaluate(feats, bare)
    assert seqbp.confidence_threshold(feats, corpus, 0.95) == seqbp.confidence_threshold(feats, bare, 0.95)
    found = [tag for each in feats.tag_sents(bare) for tag in tags_of(each)]
    gold = [tag for each in corpus for tag in each.tags]
    assert result.accuracy == np.equal(*(list(map(scored_features, each)) for each in (found, gold))).mean()


def test_what_is_not_scored_is_noted(toy_nlp, toy_gold, read, result):
    lacking = seqbp.evaluate(toy_nlp, read(toy_language.without(GOLD, "feats", "lemma")))
    assert lacking.scores == {name: result.scores[name] for name in ("UPOS", "XPOS")} and lacking.per_feature == {}
    assert [note.split()[0] for note in lacking.notes] == ["UFeats", "Lemmas", "AllTags"]
    foreign = read(toy_language.with_cells(GOLD, lambda cell, _: f"other-{cell}", "xpos"))
    assert list(seqbp.evaluate(toy_nlp, foreign).raw_text)[3:] == ["UPOS", "UFeats", "Lemmas"]
    assert "XPOS was not scored: most of the corpus's values" in seqbp.evaluate(toy_nlp, foreign).notes[0]
    with pytest.raises(seqbp.SeqbpError, match="not the xpos tagger's"):
        seqbp.evaluate(toy_nlp, [seqbp.Sentence(["le"], columns={"xpos": ["DT"]})])
    with pytest.raises(seqbp.SeqbpError, match="no values in any of the pipeline's columns"):
        seqbp.evaluate(toy_nlp, [[("le", "DET")]])


def test_all_tags_is_left_out_where_the_official_one_would_count_an_unfilled_column(toy_gold):
    result = seqbp.evaluate(seqbp.train_pipeline(toy_gold[:10], columns=["upos", "feats"]), toy_gold)
    assert list(result.scores) == ["UPOS", "UFeats"] and result.notes[0].startswith("AllTags was not scored")


def test_raw_text_needs_spacing_and_a_tokeniser(toy_nlp, toy_gold, read, result):
    for nlp, corpus, cause in [
        (toy_nlp, read(GOLD.replace("SpaceAfter=No", "_")), "the corpus does not record its spacing"),
        (replace(toy_nlp, _tokenizer=None), toy_gold, "the model has no tokeniser"),
    ]:
        found = seqbp.evaluate(nlp, corpus)
        assert found.scores == result.scores and found.raw_text == {}
        assert len(found.notes) == 1 and found.notes[0].startswith(f"Raw text was not scored: {cause}")


@pytest.mark.parametrize("options", [{"kind": "tree"}, {"inputs": ["xpos"]}], ids=["a tree", "a column"])
def test_a_tagger_that_reads_more_than_words_is_scored_on_gold_tokens(toy_gold, options, tmp_path):
    tagger = seqbp.train(toy_gold[:20], **options)
    tagger.save(tmp_path / "model")
    result = seqbp.evaluate(seqbp.pipeline(tmp_path / "model"), toy_gold)
    assert result.scores == {"UPOS": seqbp.evaluate(tagger, toy_gold).accuracy}
    assert result.raw_text == {} and result.notes[0].startswith("Raw text was not scored")


def test_a_pipeline_of_lemmas_alone(toy_gold):
    nlp = seqbp.train_pipeline(toy_gold[:30], columns="lemma")
    result = seqbp.evaluate(nlp, toy_gold)
    assert list(result.scores) == ["Lemmas"] and 0.7 < result.raw_text["Lemmas"].f1 <= result.scores["Lemmas"] + 0.01


def test_an_audit_finds_planted_features(toy):
    corpus, planted = seqbp.read_corpus(toy / "train.conllu", "feats"), set()
    for index in range(0, len(corpus), 15):
        tags = corpus[index].tags
        at = next(at for at, tag in enumerate(tags) if "Class" in tag)
        tags[at] = "Definite=Def|Number=Sing"  # no noun has that
        planted.add((index, at))
    suspects = seqbp.audit(corpus, 3)
    ranks = [rank for rank, each in enumerate(suspects) if (each.sentence, each.position) in planted]
    assert len(ranks) == 10 and np.median(ranks) < len(suspects) / 8  # free word order makes the other disputes
    assert all(each.probability > 0 for each in suspects)
    lines = (toy / "train.conllu").read_text("utf-8").split("\n")
    assert all(lines[each.line - 1].split("\t")[1] == each.word and each.tag != each.suggestion for each in suspects)


def page_of(folder, *results, **options):
    seqbp.write_report(folder / "report.html", *results, resamples=50, **options)
    return parse((folder / "report.html").read_text("utf-8"))


def test_the_report_has_every_column(result, tmp_path):
    page, words, case = page_of(tmp_path, result), result.raw_text["Sentences"], result.per_feature["Case"]
    summary = rows(part(page, "columns"))
    assert ["Sentences", f"{words.precision:.2%}", f"{words.recall:.2%}", f"{words.f1:.2%}"] in summary
    assert ["AllTags", f"{result.scores['AllTags']:.2%}", "-", "-"] in summary
    for name, own in result.columns.items():
        assert f"accuracy{own.accuracy:.2%}" in text(part(page, f"{name}-figures"))
    expected = ["Case", str(case.support), f"{case.precision:.2%}", f"{case.recall:.2%}", f"{case.f1:.2%}", ""]
    assert expected in rows(part(page, "feats-by-feature"))
    worst = result.columns["feats"].confusions[0]
    assert rows(part(page, "feats-confusions"))[1] == [worst.gold, worst.predicted, str(worst.count)]
    ids = [each.get("id") for each in page.iter() if each.get("id")]
    assert len(ids) == len(set(ids))


def test_the_report_compares_pipelines_on_their_shared_columns(result, toy_gold, tmp_path):
    small = seqbp.evaluate(seqbp.train_pipeline(toy_gold[:2], columns=["upos", "lemma"], tokenizer=False), toy_gold)
    page = page_of(tmp_path, small, result, names=["small", "large"])
    assert "large is significantly more accurate than small" in text(part(page, "lemma-figures"))
    assert part(page, "feats-figures") is None and small.notes[0] in text(part(page, "columns"))
    with pytest.raises(seqbp.SeqbpError, match="a pipeline has a result for each column"):
        page_of(tmp_path, result, result.columns["upos"])


def test_users_text_stays_text_in_the_report(tmp_path):
    bundle = "<i>x</i>=<script>1</script>"

    def sentence(*values):
        columns = {"upos": ["X", "Y"], "xpos": [MARKUP, "b"], "feats": [bundle, "Case=<b>"], "lemma": [MARKUP, "b"]}
        return seqbp.Sentence(values, columns=columns, source=seqbp.corpus.Source(MARKUP, [1, 2]))

    nlp = seqbp.train_pipeline([sentence(MARKUP, "b")] * 3)
    result = seqbp.evaluate(nlp, [sentence(MARKUP, "b"), sentence("b", MARKUP)])
    page = page_of(tmp_path, replace(result, notes=[MARKUP]), result, names=[MARKUP, "b"], title=MARKUP)
    assert {each.tag for each in page.iter()}.isdisjoint({"script", "i"})
    assert text(part(page, "columns")).count(MARKUP) == 2 and "<i>x</i>" in text(part(page, "feats-by-feature"))
    assert MARKUP in text(part(page, "lemma-confusions")) and MARKUP in text(part(page, "xpos-confusions"))
